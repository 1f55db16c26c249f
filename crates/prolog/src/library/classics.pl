% Predicates of older programs and textbooks, and small helpers.

gensym(Base, Name) :- atom_concat('$gensym ', Base, Key), flag(Key, Old, Old + 1), New is Old + 1, atom_concat(Base, New, Name).
concat_atom(Parts, Atom) :- atomic_list_concat(Parts, Atom).
concat_atom(Parts, Between, Atom) :- atomic_list_concat(Parts, Between, Atom).
numbervars(Term) :- numbervars(Term, 0, _).
random(Low, High, Value) :-
    ( integer(Low), integer(High) -> Last is High - 1, random_between(Low, Last, Value) ; Value is Low + (High - Low) * random_float ).
sub_term(Term, Term).
sub_term(Part, Term) :- compound(Term), Term =.. [_|Args], member(Arg, Args), sub_term(Part, Arg).

option(Option, Options) :-
    Option =.. [Name, Value], Open =.. [Name, Own],
    ( memberchk(Open, Options) -> true ; memberchk(Name=Own, Options) ), Value = Own.
option(Option, Options, Default) :-
    Option =.. [Name, Value], Open =.. [Name, Own], ( option(Open, Options) -> Value = Own ; Value = Default ).

% No topic is ever turned on.
debug(_, _, _).

see(File) :- open(File, read, Stream), set_input(Stream).
seen :- current_input(Stream), set_input(user_input), close(Stream).
tell(File) :- open(File, write, Stream), set_output(Stream).
told :- current_output(Stream), set_output(user_output), close(Stream).

writef(Text) :- writef(Text, []).
writef(Text, Args) :- atom_chars(Text, Chars), '$writef'(Chars, Args).
'$writef'([], _).
'$writef'(['%', How|Chars], [Arg|Args]) :- memberchk(How-Goal, [w-write, d-write, p-print]), !, call(Goal, Arg), '$writef'(Chars, Args).
'$writef'([\, How|Chars], Args) :- memberchk(How, [n, l]), !, nl, '$writef'(Chars, Args).
'$writef'([Char|Chars], Args) :- put_char(Char), '$writef'(Chars, Args).

% The recorded database. Only the name and arity of a compound key count.
recorda(Key, Term) :- recorda(Key, Term, _).
recordz(Key, Term) :- recordz(Key, Term, _).
recorda(Key, Term, Reference) :- '$new_record'(Key, Term, Reference, Record), asserta(Record).
recordz(Key, Term, Reference) :- '$new_record'(Key, Term, Reference, Record), assertz(Record).
'$new_record'(Key, Term, '$record'(Id), '$recorded'(Own, Id, Term)) :-
    ( var(Key) -> instantiation_error(Key) ; '$record_key'(Key, Own) ), flag('$record', Id, Id + 1).
'$record_key'(Key, Own) :- ( compound(Key) -> functor(Key, Name, Arity), functor(Own, Name, Arity) ; Own = Key ).
recorded(Key, Term) :- recorded(Key, Term, _).
recorded(Key, Term, '$record'(Id)) :- '$record_key'(Key, Own), '$clause'('$recorded'(Own, Id, Term), true, _).
erase(Reference) :-
    must_be(ground, Reference),
    ( Reference = '$record'(Id), retract('$recorded'(_, Id, _)) -> true ; existence_error(db_reference, Reference) ).

select_option(Option, Options, Rest) :-
    Option =.. [Name, Value], Open =.. [Name, Own],
    ( selectchk(Open, Options, Rest) -> true ; selectchk(Name=Own, Options, Rest) ), Value = Own.
select_option(Option, Options, Rest, Default) :-
    Option =.. [Name, Value], Open =.. [Name, Own], ( select_option(Open, Options, Rest) -> Value = Own ; Value = Default, Rest = Options ).

term_variables(Term, Variables, Tail) :- term_variables(Term, Own), append(Own, Tail, Variables).
contains_term(Part, Term) :- sub_term(Part, Term), !.
contains_var(Part, Term) :- sub_term(Own, Term), Own == Part, !.
free_of_term(Part, Term) :- \+ contains_term(Part, Term).
free_of_var(Part, Term) :- \+ contains_var(Part, Term).
random_select(X, List, Rest) :- length(List, N), N > 0, At is random(N), nth0(At, List, X, Rest).
maybe :- random(2) =:= 0.
maybe(Chance) :- random_float < Chance.

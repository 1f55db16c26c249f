% Loading programs: directives, and grammar rules.

'$load'(Stream) :-
    '$loading'(Outer), '$load_clauses'(Stream),
    (   nb_current('$later', Later), nb_setval('$later', []), reverse(Later, Goals),
        member(Place-Goal, Goals),
        '$loading'(Place), catch('$directive'(Goal), Ball, '$load_error'(Ball)), fail
    ;   '$loading'(Outer)
    ).
'$load_clauses'(Stream) :- repeat, catch('$load_next'(Stream), Ball, ('$load_error'(Ball), fail)), !.

% Succeeds at the end of the stream.
'$load_next'(Stream) :-
    (   '$load_until'(Stream, Term)
    ->  expand_term(Term, Expanded),
        ( is_list(Expanded) -> member(One, Expanded) ; One = Expanded ),
        (   ( One = (:- Goal) ; One = (?- Goal) )
        ->  ( nonvar(Goal), '$branches'(Goal, _) -> '$conditional'(Goal, Stream) ; '$directive'(Goal) )
        ;   '$add_clause'(One)
        ),
        fail
    ;   true
    ).

'$directive'(Goal) :-
    (   nonvar(Goal), Goal = include(File), \+ is_list(File) -> '$with_program'(File, false, S, '$load_clauses'(S))
    ;   call(Goal) -> true
    ;   format(string(Text), 'this directive failed: ~q', [Goal]), '$warn'(Text)
    ).

% Conditional loading. An `else` or an `elif` that is met in passing ends the branch that was taken.
'$branches'(if(_), 1).
'$branches'(elif(_), 0).
'$branches'(else, 0).
'$branches'(endif, -1).
'$conditional'(if(Test), Stream) :- !,
    (   catch(Test, Ball, ('$load_error'(Ball), fail)) -> true
    ;   '$skip_branch'(Stream, 0, Next), ( Next = elif(Other) -> '$conditional'(if(Other), Stream) ; true )
    ).
'$conditional'(endif, _) :- !.
'$conditional'(_, Stream) :- '$skip_branch'(Stream, 0, Next), '$conditional'(Next, Stream).
'$skip_branch'(Stream, Depth, Next) :-
    catch(read(Stream, Term), error(syntax_error(_), _), true),
    (   Term == end_of_file -> throw(error(syntax_error('this `:- if` has no `:- endif`'), _))
    ;   nonvar(Term), Term = (:- Goal), nonvar(Goal), '$branches'(Goal, Change)
    ->  ( Depth == 0, Change =< 0 -> Next = Goal ; Inner is Depth + Change, '$skip_branch'(Stream, Inner, Next) )
    ;   '$skip_branch'(Stream, Depth, Next)
    ).

expand_term(Term, Expanded) :-
    (   '$predicate'(term_expansion(_, _), Kind, _, _), Kind \== undefined, call(term_expansion, Term, Own) -> true
    ;   Own = Term
    ),
    ( nonvar(Own), Own = (_ --> _) -> dcg_translate_rule(Own, Expanded) ; Expanded = Own ).

[File|Files] :- consult([File|Files]).
consult(Files) :- '$each_spec'(Files, File), '$with_program'(File, true, S, '$load'(S)), fail.
consult(_).
ensure_loaded(Files) :-
    '$each_spec'(Files, File),
    (   File = library(Name) -> '$library'(Name)
    ;   '$clause'('$loaded'(File), true, _) -> true
    ;   assertz('$loaded'(File)), consult(File)
    ),
    fail.
ensure_loaded(_).
use_module(Files) :- ensure_loaded(Files).
use_module(File, _) :- ensure_loaded(File).
'$with_program'(File, Replaces, Stream, Goal) :-
    ( nb_current('$depth', Outer) -> Depth is Outer + 1 ; Outer = 0, Depth = 1 ),
    ( Depth < 64 -> true ; throw(error(resource_error(files_that_load_each_other), _)) ),
    '$open_program'(File, Replaces, Stream), b_setval('$depth', Depth),
    call_cleanup(Goal, close(Stream)), !, b_setval('$depth', Outer).

'$library'(Name) :-
    (   memberchk(Name, [lists, apply, aggregate, assoc, pairs, ordsets, error, yall, tabling, between, random, readutil,
                         strings, apply_macros, debug, solution_sequences, statistics, dcgs, format, iso_ext,
                         dcg/basics, gensym, option, occurs, writef, heaps, ugraphs])
    ->  true
    ;   memberchk(Name, [dif, freeze, when]) -> '$enable_waking'
    ;   Name == clpfd -> '$fd_enable', '$fd_operators'
    ;   existence_error(library, Name)
    ).

% Each item of a list or a conjunction.
'$each_spec'(Specs, One) :-
    (   var(Specs) -> instantiation_error(Specs)
    ;   Specs = [_|_] -> member(Own, Specs), '$each_spec'(Own, One)
    ;   Specs = (A, B) -> ( '$each_spec'(A, One) ; '$each_spec'(B, One) )
    ;   Specs \== [], One = Specs
    ).

dynamic(Specs) :- \+ ( '$each_spec'(Specs, One), \+ '$dynamic'(One) ).
discontiguous(Specs) :- \+ ( '$each_spec'(Specs, One), \+ '$declare'(One) ).
multifile(Specs) :- discontiguous(Specs).
table(Specs) :- \+ ( '$each_spec'(Specs, One), \+ '$table'(One) ).
askable(Specs) :-
    \+ ( '$each_spec'(Specs, One), '$declare'(One), One = Name/Arity, functor(Head, Name, Arity),
         \+ '$add_clause'((Head :- '$ask'(Head))) ).
module(_, Exports) :- \+ ( member(op(Priority, Specifier, Name), Exports), \+ op(Priority, Specifier, Name) ).
initialization(Goal) :-
    '$loading'(Place), ( nb_current('$later', Later) -> true ; Later = [] ), nb_setval('$later', [Place-Goal|Later]).
initialization(Goal, When) :-
    ( When == now -> '$directive'(Goal) ; When == main -> initialization((Goal -> halt ; halt(1))) ; initialization(Goal) ).

% Hints to other systems, and to the compiler of if-then rules.
single_valued(_).
conclusion(_).
meta_predicate(_).
public(_).
mode(_).
style_check(_).
encoding(utf8).

% Grammar rules.

dcg_translate_rule((Head --> Body), (Goal :- Code)) :-
    (   nonvar(Head), Head = (Plain, Back)
    ->  '$extended'(Plain, S0, S, Goal), '$grammar'(Body, S0, S1, First), '$grammar'(Back, S, S1, Second),
        Code = (First, Second)
    ;   '$extended'(Head, S0, S, Goal), '$grammar'(Body, S0, S, Code)
    ).
'$extended'(Term, S0, S, Goal) :- must_be(callable, Term), Term =.. Parts, append(Parts, [S0, S], All), Goal =.. All.

'$grammar'(Body, S0, S, phrase(Body, S0, S)) :- var(Body), !.
'$grammar'((A, B), S0, S, (First, Second)) :- !, '$grammar'(A, S0, S1, First), '$grammar'(B, S1, S, Second).
'$grammar'((A ; B), S0, S, (First ; Second)) :- !, '$grammar'(A, S0, S, First), '$grammar'(B, S0, S, Second).
'$grammar'('|'(A, B), S0, S, Code) :- !, '$grammar'((A ; B), S0, S, Code).
'$grammar'((A -> B), S0, S, (First -> Second)) :- !, '$grammar'(A, S0, S1, First), '$grammar'(B, S1, S, Second).
'$grammar'((A *-> B), S0, S, (First *-> Second)) :- !, '$grammar'(A, S0, S1, First), '$grammar'(B, S1, S, Second).
'$grammar'(\+ A, S0, S, (\+ Code, S0 = S)) :- !, '$grammar'(A, S0, _, Code).
'$grammar'({Goal}, S0, S, (Goal, S0 = S)) :- !.
'$grammar'({}, S0, S, S0 = S) :- !.
'$grammar'(!, S0, S, (!, S0 = S)) :- !.
'$grammar'([], S0, S, S0 = S) :- !.
'$grammar'([X|Xs], S0, S, S0 = List) :- !, must_be(list, [X|Xs]), append([X|Xs], S, List).
'$grammar'(Text, S0, S, Code) :- string(Text), !, string_codes(Text, Codes), '$grammar'(Codes, S0, S, Code).
'$grammar'(Body, S0, S, Goal) :- '$extended'(Body, S0, S, Goal).

phrase(Body, List) :- phrase(Body, List, []).
phrase(Body, List, Rest) :-
    (   var(Body) -> instantiation_error(Body)
    ;   member(X, [List, Rest]), X \= [], X \= [_|_] -> type_error(list, X)
    ;   '$grammar'(Body, S0, S, Goal), S0 = List, S = Rest, call(Goal)
    ).

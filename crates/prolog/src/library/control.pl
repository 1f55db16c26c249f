% Control, and the predicates that the compiler inlines, for when they are called as terms.
%
% A goal that the library passes to another predicate is looked up among the user's. So such a
% goal must be one of ISO's, or have a name that starts with $.

true.
otherwise.
fail :- fail.
false :- fail.
!.
(A, B) :- call((A, B)).
(A ; B) :- call((A ; B)).
(A -> B) :- call((A -> B)).
(A *-> B) :- call((A *-> B)).
'|'(A, B) :- call((A ; B)).
_:Goal :- call(Goal).
% In ISO Prolog, this is no predicate.
_^Goal :-
    (   \+ '$is_iso' -> call(Goal)
    ;   current_prolog_flag(unknown, error) -> existence_error(procedure, (^)/2)
    ;   current_prolog_flag(unknown, warning), '$warn'('(^)/2 is not defined'), fail
    ).
\+ Goal :- \+ call(Goal).
not(Goal) :- \+ call(Goal).
tnot(Goal) :- \+ call(Goal).
once(Goal) :- call(Goal), !.
ignore(Goal) :- ( call(Goal) -> true ; true ).
forall(Condition, Action) :- \+ ( call(Condition), \+ call(Action) ).
apply(Goal, Extra) :- Call =.. [call, Goal|Extra], call(Call).
repeat.
repeat :- repeat.
halt :- halt(0).

A = B :- A = B.
A == B :- A == B.
A \== B :- A \== B.
A is B :- A is B.
A < B :- A < B.
A > B :- A > B.
A =< B :- A =< B.
A >= B :- A >= B.
A =:= B :- A =:= B.
A =\= B :- A =\= B.
var(X) :- var(X).
nonvar(X) :- nonvar(X).
atom(X) :- atom(X).
integer(X) :- integer(X).
float(X) :- float(X).
number(X) :- number(X).
atomic(X) :- atomic(X).
compound(X) :- compound(X).
callable(X) :- callable(X).

setup_call_cleanup(Setup, Goal, Cleanup) :-
    must_be(callable, Cleanup), once(Setup),
    '$level'(Level), '$guard'(Cleanup), call(Goal), '$unguard'(Level).
call_cleanup(Goal, Cleanup) :- setup_call_cleanup(true, Goal, Cleanup).
assertion(Goal) :- ( \+ \+ call(Goal) -> true ; throw(error(assertion_failed(Goal), _)) ).

limit(Count, Goal) :-
    Count > 0, Seen = count(0), call(Goal),
    arg(1, Seen, Before), Now is Before + 1, nb_setarg(1, Seen, Now),
    ( Now >= Count -> ! ; true ).

% Errors.

instantiation_error(_) :- throw(error(instantiation_error, _)).
type_error(Type, X) :- throw(error(type_error(Type, X), _)).
domain_error(Domain, X) :- throw(error(domain_error(Domain, X), _)).
existence_error(Kind, X) :- throw(error(existence_error(Kind, X), _)).
permission_error(Action, Kind, X) :- throw(error(permission_error(Action, Kind, X), _)).

must_be(Type, X) :-
    (   is_of_type(Type, X) -> true
    ;   var(X) -> instantiation_error(X)
    ;   Type == var -> throw(error(uninstantiation_error(X), _))
    ;   Type == ground -> instantiation_error(X)
    ;   Type == list, '$skip_list'(_, X, Tail), var(Tail) -> instantiation_error(X)
    ;   Type = list(Each) -> must_be(list, X), \+ ( member(Item, X), \+ must_be(Each, Item) )
    ;   memberchk(Type, [nonneg, positive_integer]), \+ integer(X) -> type_error(integer, X)
    ;   compound(Type) -> domain_error(Type, X)
    ;   type_error(Type, X)
    ).

is_of_type(any, _) :- !.
is_of_type(boolean, X) :- !, ( X == true -> true ; X == false ).
is_of_type(nonneg, X) :- !, integer(X), X >= 0.
is_of_type(positive_integer, X) :- !, integer(X), X > 0.
is_of_type(list, X) :- !, is_list(X).
is_of_type(list(Type), X) :- !, is_list(X), \+ ( member(Item, X), \+ is_of_type(Type, Item) ).
is_of_type(oneof(Items), X) :- !, nonvar(X), memberchk(X, Items).
is_of_type(between(Low, High), X) :- !, number(X), X >= Low, X =< High.
is_of_type(string, X) :- !, string(X).
is_of_type(Type, X) :-
    (   memberchk(Type, [atom, atomic, callable, compound, float, ground, integer, nonvar, number, var])
    ->  call(Type, X)
    ;   existence_error(type, Type)
    ).

% Fails with ISO's error unless X is a variable or of the type.
'$may_be'(Type, X) :- ( var(X) -> true ; must_be(Type, X) ).
'$may_be_length'(X) :-
    ( var(X) -> true ; \+ integer(X) -> type_error(integer, X) ; X < 0 -> domain_error(not_less_than_zero, X) ; true ).

% Terms.

arg(N, Term, Arg) :- ( nonvar(N) -> '$arg'(N, Term, Arg) ; '$each_arg'(N, Term, Arg) ).
'$each_arg'(N, Term, Arg) :-
    ( '$is_iso' -> instantiation_error(N) ; must_be(compound, Term) ),
    functor(Term, _, Arity), between(1, Arity, N), '$arg'(N, Term, Arg).

A \=@= B :- \+ A =@= B.
unify_with_occurs_check(A, B) :- A = B, acyclic_term(A).
cyclic_term(Term) :- \+ acyclic_term(Term).
duplicate_term(Term, Copy) :- copy_term(Term, Copy).
subsumes_term(General, Specific) :-
    \+ \+ ( term_variables(Specific, Before), General = Specific,
            term_variables(Before, After), Before == After ).
compound_name_arguments(Term, Name, Args) :- '$may_be'(compound, Term), Term =.. [Name|Args].
compound_name_arity(Term, Name, Arity) :- '$may_be'(compound, Term), functor(Term, Name, Arity).
numbervars(Term, Start, End) :- must_be(integer, Start), term_variables(Term, Vs), '$number_each'(Vs, Start, End).
'$number_each'([], N, N).
'$number_each'(['$VAR'(N)|Vs], N, End) :- Next is N + 1, '$number_each'(Vs, Next, End).

% Integers.

between(Low, High, X) :-
    (   integer(Low), integer(High), var(X) -> Low =< High, '$count_up'(Low, High, X)
    ;   must_be(integer, Low),
        ( High == inf -> true ; High == infinite -> true ; must_be(integer, High) ),
        ( var(X) -> '$count_up'(Low, High, X) ; must_be(integer, X), X >= Low, X =< High )
    ).
'$count_up'(Low, High, X) :-
    ( Low == High -> X = Low ; X = Low ; Next is Low + 1, '$count_up'(Next, High, X) ).

succ(A, B) :-
    (   integer(A), A >= 0, var(B) -> B is A + 1
    ;   '$may_be'(nonneg, A), must_be(nonneg, B), B > 0, A is B - 1
    ).
plus(A, B, C) :- ( var(C) -> C is A + B ; var(B) -> B is C - A ; A is C - B ).
divmod(A, B, Quotient, Remainder) :- Quotient is A div B, Remainder is A mod B.

random(X) :- X is random_float.
random_between(Low, High, X) :- Low =< High, X is Low + random(High - Low + 1).
random_member(X, List) :- length(List, N), N > 0, At is random(N), nth0(At, List, X).
random_permutation(List, Shuffled) :-
    map_list_to_pairs('$random_key', List, Pairs), keysort(Pairs, Sorted), pairs_values(Sorted, Shuffled).
'$random_key'(_, Key) :- Key is random_float.
set_random(seed(Seed)) :- '$seed'(Seed).

% The program.

clause(Head, Body) :-
    '$predicate'(Head, Kind, _, _),
    (   ( Kind == builtin ; Kind == static, '$is_iso' )
    ->  functor(Head, Name, Arity), permission_error(access, private_procedure, Name/Arity)
    ;   '$may_be'(callable, Body), '$clause'(Head, Body, _)
    ).
retractall(Head) :- '$modifiable'(Head), ( retract((Head :- _)), fail ; true ).
abolish(Name, Arity) :- abolish(Name/Arity).

current_predicate(Indicator) :-
    (   nonvar(Indicator), Indicator = _:Plain -> current_predicate(Plain)
    ;   Indicator = Name/Arity, ( var(Name) ; atom(Name) ), ( var(Arity) ; integer(Arity), Arity >= 0 )
    ->  '$predicates'(All), member(Indicator, All), functor(Head, Name, Arity),
        '$predicate'(Head, Kind, _, Count), ( Kind == (dynamic) -> true ; Count > 0 )
    ;   type_error(predicate_indicator, Indicator)
    ).
current_predicate(Name, Head) :-
    ( nonvar(Head) -> functor(Head, Name, Arity) ; true ),
    current_predicate(Name/Arity), functor(Head, Name, Arity).

predicate_property(Head, Property) :-
    ( var(Head) -> current_predicate(_, Head) ; true ),
    '$predicate'(Head, Kind, Tabling, Count), Kind \== undefined,
    (   Property = defined
    ;   Kind == builtin, Property = built_in
    ;   ( Kind == (dynamic) -> Property = (dynamic) ; Property = static )
    ;   Tabling \== plain, Property = tabled
    ;   Kind \== builtin, Property = number_of_clauses(Count)
    ).

listing :- listing(_/_).
listing(Spec) :-
    ( Spec = Name/Arity -> true ; Spec = Name//Own -> Arity is Own + 2 ; Name = Spec ),
    (   current_predicate(Name/Arity), functor(Head, Name, Arity),
        ( '$predicate'(Head, (dynamic), _, _) -> format(':- dynamic ~q.~n~n', [Name/Arity]) ; true ),
        ( '$clause'(Head, Body, _), portray_clause((Head :- Body)), fail ; nl ),
        fail
    ;   true
    ).

flag(Key, Old, New) :-
    format(atom(Name), '$flag ~q', [Key]),
    ( nb_current(Name, Held) -> Old = Held ; Old = 0 ),
    ( atom(New) -> Value = New ; Value is New ), nb_setval(Name, Value).

% The system.

current_prolog_flag(Flag, Value) :-
    '$flags'(Flags),
    (   var(Flag) -> member(Flag-Value, Flags)
    ;   must_be(atom, Flag), memberchk(Flag-Own, Flags) -> Value = Own
    ;   memberchk(iso-true, Flags) -> domain_error(prolog_flag, Flag)
    ).

current_op(Priority, Specifier, Name) :-
    (   nonvar(Priority), \+ ( integer(Priority), between(0, 1200, Priority) )
    ->  domain_error(operator_priority, Priority)
    ;   \+ memberchk(Specifier, [fx, fy, xf, yf, xfx, xfy, yfx])
    ->  domain_error(operator_specifier, Specifier)
    ;   '$may_be'(atom, Name), '$operators'(All), member(op(Priority, Specifier, Name), All)
    ).

statistics(Key, Value) :-
    '$usage'(Seconds, Steps, Bytes),
    (   memberchk(Key, [cputime, process_cputime]) -> Value = Seconds
    ;   Key == inferences -> Value = Steps
    ;   memberchk(Key, [stack, globalused]) -> Value = Bytes
    ;   memberchk(Key, [runtime, walltime])
    ->  Now is truncate(1000 * Seconds), flag(statistics(Key), Before, Now),
        Since is Now - Before, Value = [Now, Since]
    ;   domain_error(statistics_key, Key)
    ).

time(Goal) :-
    '$usage'(Start, Before, _), ( call(Goal) -> Result = true ; Result = false ),
    '$usage'(End, After, _), Steps is After - Before,
    format(user_error, '% ~D inferences in ~3f seconds~n', [Steps, End - Start]), Result == true.

print_message(Kind, Message) :-
    (   memberchk(Kind, [error, warning])
    ->  ( Message = format(Pattern, Args) -> true ; Pattern = '~q', Args = [Message] ),
        format(string(Text), Pattern, Args), '$warn'(Text)
    ;   true
    ).

% Lambdas, which are copied for each call but for the variables before a slash.

'>>'(P, G) :- '$lambda'(P, G, []).
'>>'(P, G, A) :- '$lambda'(P, G, [A]).
'>>'(P, G, A, B) :- '$lambda'(P, G, [A, B]).
'>>'(P, G, A, B, C) :- '$lambda'(P, G, [A, B, C]).
'>>'(P, G, A, B, C, D) :- '$lambda'(P, G, [A, B, C, D]).
'>>'(P, G, A, B, C, D, E) :- '$lambda'(P, G, [A, B, C, D, E]).
'$lambda'(Parameters, Goal, Args) :-
    copy_term(Parameters-Goal, Own-Body),
    ( nonvar(Own), Own = Free/List -> Parameters = Free/_ ; List = Own ),
    '$bind_parameters'(List, Args, Extra), apply(Body, Extra).
'$bind_parameters'([], Extra, Extra).
'$bind_parameters'([Parameter|List], Args, Extra) :-
    ( Args = [Arg|Rest] -> Parameter = Arg, '$bind_parameters'(List, Rest, Extra) ; Extra = [] ).

% The host's predicates, and questions for the user, who is asked nothing twice.

'$host'(Id, Goal) :- '$call_host'(Id, Goal, Solutions), member(Goal, Solutions).

'$ask'(Goal) :-
    (   '$clause'('$told'(Asked, Known), true, _), subsumes_term(Asked, Goal) -> Solutions = Known
    ;   ( nb_current('$because', Because) -> true ; Because = [] ),
        '$question'(Goal, Because, Solutions), assertz('$told'(Goal, Solutions))
    ),
    member(Goal, Solutions).

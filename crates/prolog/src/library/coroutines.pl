% Goals that wait for variables. Each is waiting(IsDone, Goal, Shown), and runs once.

'$suspend'(Variables, Goal, Shown) :- '$wait_on_each'(Variables, waiting(_, Goal, Shown)).
'$wait_on_each'([], _).
'$wait_on_each'([Variable|Others], Waiting) :- '$wait_on'(Variable, Waiting), '$wait_on_each'(Others, Waiting).

% Its last call wakes whatever these goals have bound.
'$wake_each'([]) :- otherwise.
'$wake_each'([NewestFirst|Lists]) :- reverse(NewestFirst, Goals), '$resume_each'(Goals), '$wake_each'(Lists).
'$resume_each'([]).
'$resume_each'([waiting(IsDone, Goal, _)|Others]) :-
    ( var(IsDone) -> IsDone = true, call(Goal) ; true ), '$resume_each'(Others).

% The built-in one would not wake anything.
A \= B :- \+ A = B.

freeze(Variable, Goal) :- '$freeze'(Variable, Goal).
'$freeze'(Variable, Goal) :-
    ( var(Variable) -> '$suspend'([Variable], '$freeze'(Variable, Goal), freeze(Variable, Goal)) ; call(Goal) ).

% Two terms cannot become identical before the first pair of their parts does.
dif(A, B) :- '$dif'(A, B).
'$dif'(A, B) :- A \== B, ( '$first_binding'(A, B, Pair) -> '$suspend'(Pair, '$dif'(A, B), dif(A, B)) ; true ).

?=(A, B) :- \+ '$first_binding'(A, B, _).

when(Condition, Goal) :- '$when'(Condition, Goal).
'$when'(Condition, Goal) :-
    '$awaited'(Condition, Variables),
    ( Variables == [] -> call(Goal) ; '$suspend'(Variables, '$when'(Condition, Goal), when(Condition, Goal)) ).

% Variables of which one must be bound before a condition can hold; none, if it does.
'$awaited'(Condition, Variables) :-
    (   var(Condition) -> instantiation_error(Condition)
    ;   Condition = nonvar(X) -> ( var(X) -> Variables = [X] ; Variables = [] )
    ;   Condition = ground(X) -> ( term_variables(X, [First|_]) -> Variables = [First] ; Variables = [] )
    ;   Condition = ?=(A, B) -> ( '$first_binding'(A, B, Pair) -> Variables = Pair ; Variables = [] )
    ;   Condition = (A, B) -> '$awaited'(A, Own), '$awaited'(B, Other), ( Own == [] -> Variables = Other ; Variables = Own )
    ;   Condition = (A ; B)
    ->  '$awaited'(A, Own), '$awaited'(B, Other),
        ( ( Own == [] ; Other == [] ) -> Variables = [] ; append(Own, Other, Variables) )
    ;   domain_error(when_condition, Condition)
    ).

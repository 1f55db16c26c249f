% All the solutions of a goal.

findall(Template, Goal, List) :- '$partial_list'(List), findall(Template, Goal, List, []).
% The negation lets tabling see that the goal's answers must be complete.
findall(Template, Goal, List, Tail) :-
    '$open_bag', \+ ( call(Goal), '$add_to_bag'(Template) ), '$close_bag'(List, Tail).

bagof(Template, Goal, Bag) :-
    '$partial_list'(Bag),
    '$quantified'(Goal, Template, Plain, Bound),
    term_variables(Bound, Hidden), term_variables(Hidden-Plain, All), append(Hidden, Free, All),
    (   Free == []
    ->  findall(Template, Plain, Found), Found \== [], Bag = Found
    ;   findall(Free-Template, Plain, Pairs),
        (   ground(Pairs) -> keysort(Pairs, Sorted), group_pairs_by_key(Sorted, Groups)
        ;   '$by_variant'(Pairs, Groups)
        ),
        member(Free-Bag, Groups)
    ).
setof(Template, Goal, Set) :- '$partial_list'(Set), bagof(Template, Goal, Bag), sort(Bag, Set).

'$quantified'(Goal, Before, Plain, Bound) :-
    (   var(Goal) -> instantiation_error(Goal)
    ;   Goal = Some^Inner -> '$quantified'(Inner, Before-Some, Plain, Bound)
    ;   Goal = _:Inner -> '$quantified'(Inner, Before, Plain, Bound)
    ;   Plain = Goal, Bound = Before
    ).

% Groups the pairs whose keys are variants, and unifies those keys.
'$by_variant'(Pairs, Groups) :-
    map_list_to_pairs('$witness_key', Pairs, Keyed), keysort(Keyed, Sorted),
    group_pairs_by_key(Sorted, Together), maplist('$variant_group', Together, Unsorted),
    keysort(Unsorted, Groups).
'$witness_key'(Witness-_, Key) :- '$variant_key'(Witness, Key).
'$variant_group'(_-Pairs, Witness-Bag) :- pairs_keys_values(Pairs, Keys, Bag), maplist(=(Witness), Keys).

aggregate_all(Spec, Goal, Result) :-
    (   Spec == count
    ->  Total = total(0),
        \+ ( call(Goal), '$arg'(1, Total, Before), After is Before + 1, nb_setarg(1, Total, After), fail ),
        '$arg'(1, Total, Result)
    ;   '$aggregated'(Spec, Item), findall(Item, Goal, Items), '$aggregate'(Spec, Items, Result)
    ).
aggregate(Spec, Goal, Result) :-
    '$aggregated'(Spec, Item), bagof(Item, Goal, Items), '$aggregate'(Spec, Items, Result).

'$aggregated'(Spec, Item) :-
    (   var(Spec) -> instantiation_error(Spec)
    ;   memberchk(Spec-Own, [count-1, count(_)-1, sum(X)-X, bag(X)-X, set(X)-X, max(X)-X, min(X)-X,
                             max(X, W)-(X-W), min(X, W)-(X-W)])
    ->  Item = Own
    ;   domain_error(aggregate_spec, Spec)
    ).
'$aggregate'(count, Items, Count) :- length(Items, Count).
'$aggregate'(count(_), Items, Count) :- length(Items, Count).
'$aggregate'(sum(_), Items, Sum) :- sum_list(Items, Sum).
'$aggregate'(bag(_), Items, Items).
'$aggregate'(set(_), Items, Set) :- sort(Items, Set).
'$aggregate'(max(_), Items, Max) :- ( '$evaluable'(Items) -> max_list(Items, Max) ; max_member(Max, Items) ).
'$aggregate'(min(_), Items, Min) :- ( '$evaluable'(Items) -> min_list(Items, Min) ; min_member(Min, Items) ).
'$aggregate'(max(_, _), Items, max(X, W)) :- maplist('$valued', Items, Pairs), sort(1, @>=, Pairs, [X-W|_]).
'$aggregate'(min(_, _), Items, min(X, W)) :- maplist('$valued', Items, Pairs), sort(1, @=<, Pairs, [X-W|_]).
'$evaluable'([First|_]) :- catch(_ is First, error(type_error(_, _), _), fail).
'$valued'(X-W, Value-W) :- ( '$evaluable'([X]) -> Value is X ; Value = X ).

distinct(Goal) :- distinct(Goal, Goal).
distinct(Witness, Goal) :-
    flag('$distinct', Id, Id + 1),
    call_cleanup(( Goal, '$is_new'(Id, Witness) ), retractall('$seen'(_, Id, _))).
'$is_new'(Id, Witness) :-
    '$variant_key'(Witness, Key), \+ '$clause'('$seen'(Key, Id, _), true, _), assertz('$seen'(Key, Id, Witness)).

aggregate_all(Spec, Witness, Goal, Result) :-
    '$aggregated'(Spec, Item), findall(Witness-Item, Goal, Pairs), sort(Pairs, Distinct),
    pairs_values(Distinct, Items), '$aggregate'(Spec, Items, Result).

% The goal's own variables are shared between its instances.
foreach(Generator, Goal) :-
    term_variables(Generator, Own), term_variables(Own-Goal, All), append(Own, Shared, All),
    findall(Shared-Goal, Generator, Instances), '$each_instance'(Instances, Shared).
'$each_instance'([], _).
'$each_instance'([Shared-Goal|Instances], Shared) :- call(Goal), '$each_instance'(Instances, Shared).

call_nth(Goal, Nth) :-
    Count = count(0), call(Goal), '$arg'(1, Count, Before), Own is Before + 1, nb_setarg(1, Count, Own),
    ( nonvar(Nth) -> Own =:= Nth, ! ; Nth = Own ).

order_by(Orders, Goal) :-
    findall(Orders-Goal, Goal, Found), length(Orders, Count), '$by_keys'(Count, Orders, Found, Sorted),
    member(Orders-Goal, Sorted).
% Sorting is stable, so the last key goes first.
'$by_keys'(0, _, Sorted, Sorted) :- !.
'$by_keys'(At, Orders, Found, Sorted) :-
    nth1(At, Orders, Order), ( Order = asc(_) -> How = (@=<) ; Order = desc(_) -> How = (@>=) ; domain_error(order_specifier, Order) ),
    map_list_to_pairs('$order_key'(At), Found, Keyed), sort(1, How, Keyed, Ranked), pairs_values(Ranked, Next),
    Before is At - 1, '$by_keys'(Before, Orders, Next, Sorted).
'$order_key'(At, Orders-_, Key) :- nth1(At, Orders, Key).

offset(Count, Goal) :- call_nth(Goal, Nth), Nth > Count.

findnsols(Count, Template, Goal, List) :-
    must_be(nonneg, Count), copy_term(Template-Goal, Own-Copy), flag('$batch', Id, Id + 1),
    ( Count == 0 -> List = [] ; call_cleanup('$batch'(Count, Own, Copy, Id, List), retractall('$found'(Id, _))) ).
% A goal that leaves no choice has no empty batch after its last.
'$batch'(Count, Template, Goal, Id, List) :-
    (   '$level'(Before), call_nth(Goal, Nth), '$level'(After), assertz('$found'(Id, Template)),
        Nth mod Count =:= 0, ( Before == After -> ! ; true )
    ;   true
    ),
    findall(Own, retract('$found'(Id, Own)), List).

% An interpreter, which counts a call of a library predicate as one level. Reached holds the deepest since the last solution.
call_with_depth_limit(Goal, Limit, Result) :-
    must_be(integer, Limit), Reached = reached(1),
    (   '$level'(Before), '$limited_call'(Goal, 1, Limit-Reached), '$level'(After),
        '$arg'(1, Reached, Depth), nb_setarg(1, Reached, 1), ( Before == After -> ! ; true ), Result = Depth
    ;   '$arg'(1, Reached, Depth), Depth > Limit, Result = depth_limit_exceeded
    ).
'$limited_call'(Goal, Depth, Bound) :- must_be(callable, Goal), '$level'(Level), '$body'(Goal, Level, Body), '$limited'(Body, Depth, Bound).
'$limited'(true, _, _) :- !.
'$limited'(A = B, _, _) :- !, A = B.
'$limited'('$cut'(Level), _, _) :- !, '$run'('$cut'(Level)).
'$limited'((A, B), D, Bound) :- !, '$limited'(A, D, Bound), '$limited'(B, D, Bound).
'$limited'((If -> A ; B), D, Bound) :- !, ( '$limited_call'(If, D, Bound) -> '$limited'(A, D, Bound) ; '$limited'(B, D, Bound) ).
'$limited'((If *-> A ; B), D, Bound) :- !, ( '$limited_call'(If, D, Bound) *-> '$limited'(A, D, Bound) ; '$limited'(B, D, Bound) ).
'$limited'((A ; B), D, Bound) :- !, ( '$limited'(A, D, Bound) ; '$limited'(B, D, Bound) ).
'$limited'((If -> A), D, Bound) :- !, ( '$limited_call'(If, D, Bound) -> '$limited'(A, D, Bound) ).
'$limited'((If *-> A), D, Bound) :- !, '$limited_call'(If, D, Bound), '$limited'(A, D, Bound).
'$limited'(\+ Goal, D, Bound) :- !, \+ '$limited_call'(Goal, D, Bound).
'$limited'(_:Goal, D, Bound) :- !, '$limited_call'(Goal, D, Bound).
'$limited'(Goal, Depth, Limit-Reached) :-
    ( '$arg'(1, Reached, Deepest), Depth > Deepest -> nb_setarg(1, Reached, Depth) ; true ),
    Depth =< Limit, Next is Depth + 1, '$predicate'(Goal, Kind, Tabling, _),
    (   Kind == builtin -> '$limited_builtin'(Goal, Next, Limit-Reached)
    ;   ( Kind == undefined ; Tabling \== plain ) -> call(Goal)
    ;   '$level'(Level), '$clause'(Goal, Stored, _), '$body'(Stored, Level, Body), '$limited'(Body, Next, Limit-Reached)
    ).
% The goals that these take are held to the limit too.
'$limited_builtin'(Goal, Depth, Bound) :-
    (   '$unwrapped'(Goal, Inner) -> '$limited_call'(Inner, Depth, Bound)
    ;   functor(Goal, Name, Arity),
        memberchk(Name/Arity-Places, [once/1-[1], ignore/1-[1], not/1-[1], forall/2-[1, 2], findall/3-[2], catch/3-[1, 3]])
    ->  Goal =.. [Name|Args], foldl('$limited_argument'(Places, Depth, Bound), Args, Held, 1, _), apply(Name, Held)
    ;   call(Goal)
    ).
'$limited_argument'(Places, Depth, Bound, Arg, Held, At, Next) :-
    Next is At + 1, ( memberchk(At, Places) -> Held = '$limited_call'(Arg, Depth, Bound) ; Held = Arg ).

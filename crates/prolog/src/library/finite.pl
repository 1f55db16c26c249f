% Constraints over integers, with the names and operators of SWI-Prolog's library(clpfd).

'$fd_operators' :-
    op(760, yfx, #<==>), op(750, xfy, #==>), op(750, yfx, #<==), op(740, yfx, #\/), op(730, yfx, #\), op(720, yfx, #/\),
    op(710, fy, #\), op(700, xfx, [#>, #<, #>=, #=<, #=, #\=, in, ins]), op(450, xfx, ..).

#=(A, B) :- ( var(A), var(B) -> A = B, '$fd'(in(A, '..'(inf, sup))) ; '$fd'(#=(A, B)) ).
#\=(A, B) :- '$fd'(#\=(A, B)).
#<(A, B) :- '$fd'(#<(A, B)).
#>(A, B) :- '$fd'(#>(A, B)).
#=<(A, B) :- '$fd'(#=<(A, B)).
#>=(A, B) :- '$fd'(#>=(A, B)).
#\(A) :- '$fd'(#\(A)).
#\(A, B) :- '$fd'(#\(A, B)).
#/\(A, B) :- '$fd'(#/\(A, B)).
#\/(A, B) :- '$fd'(#\/(A, B)).
#==>(A, B) :- '$fd'(#==>(A, B)).
#<==(A, B) :- '$fd'(#<==(A, B)).
#<==>(A, B) :- '$fd'(#<==>(A, B)).
in(X, Domain) :- '$may_be'(integer, X), '$fd'(in(X, Domain)).
ins(Xs, Domain) :- must_be(list, Xs), '$fd_each_in'(Xs, Domain).
'$fd_each_in'([], _).
'$fd_each_in'([X|Xs], Domain) :- in(X, Domain), '$fd_each_in'(Xs, Domain).

'$fd_integers'(Xs) :- must_be(list, Xs), maplist('$may_be'(integer), Xs).
'$fd_related'(Relation, A, B) :-
    (   var(Relation) -> instantiation_error(Relation)
    ;   memberchk(Relation, [#=, #\=, #<, #>, #=<, #>=]) -> Constraint =.. [Relation, A, B], '$fd'(Constraint)
    ;   domain_error(clpfd_relation, Relation)
    ).
'$fd_fold'([], _, Empty, Empty).
'$fd_fold'([X|Xs], Name, _, Whole) :- foldl('$fd_join'(Name), Xs, X, Whole).
'$fd_join'(Name, X, Before, After) :- After =.. [Name, Before, X].

sum(Xs, Relation, Total) :- '$fd_integers'(Xs), '$fd_fold'(Xs, +, 0, Sum), '$fd_related'(Relation, Sum, Total).
scalar_product(Weights, Xs, Relation, Total) :-
    must_be(list(integer), Weights), '$fd_integers'(Xs), maplist('$fd_join'(*), Xs, Weights, Terms),
    '$fd_fold'(Terms, +, 0, Sum), '$fd_related'(Relation, Sum, Total).
chain(Xs, Relation) :-
    '$fd_integers'(Xs), ( Xs = [First|Rest] -> foldl('$fd_link'(Relation), Rest, First, _) ; true ).
'$fd_link'(Relation, Next, Before, Next) :- '$fd_related'(Relation, Before, Next).
lex_chain(Lists) :-
    must_be(list, Lists), maplist('$fd_integers', Lists),
    ( Lists = [First|Rest] -> foldl('$fd_lex_link', Rest, First, _) ; true ).
'$fd_lex_link'(Next, Before, Next) :- '$fd_lex'(Before, Next, Constraint), '$fd'(Constraint).
'$fd_lex'([], [], 1).
'$fd_lex'([A|As], [B|Bs], #/\(#=<(A, B), #\/(#<(A, B), Rest))) :- '$fd_lex'(As, Bs, Rest).

all_different(Xs) :- '$fd_integers'(Xs), '$fd'(all_different(Xs)).
all_distinct(Xs) :- '$fd_integers'(Xs), '$fd'(all_distinct(Xs)).
circuit(Xs) :- '$fd_integers'(Xs), length(Xs, N), ins(Xs, '..'(1, N)), all_different(Xs), '$fd'(circuit(Xs)).
element(Index, Xs, Value) :-
    '$fd_integers'([Index, Value|Xs]), length(Xs, N), in(Index, '..'(1, N)),
    '$fd_fold'(Xs, min, 0, Least), '$fd_fold'(Xs, max, 0, Most), #>=(Value, Least), #=<(Value, Most),
    '$fd'(element(Index, Xs, Value)).
tuples_in(Tuples, Rows) :-
    must_be(list(list(integer)), Rows), must_be(list, Tuples), maplist('$fd_tuple_in'(Rows), Tuples).
'$fd_tuple_in'(All, Tuple) :-
    '$fd_integers'(Tuple), include('$fd_as_long'(Tuple), All, Rows), transpose(Rows, Columns),
    maplist('$fd_among', Tuple, Columns), '$fd'(tuples_in([Tuple], Rows)).
'$fd_as_long'(A, B) :- same_length(A, B).
'$fd_among'(X, Values) :- '$fd_fold'(Values, \/, '..'(1, 0), Domain), in(X, Domain).

global_cardinality(Xs, Counts) :-
    '$fd_integers'(Xs), pairs_keys_values(Counts, Keys, Each), must_be(list(integer), Keys),
    maplist('$fd_is_among'(Keys), Xs), maplist('$fd_count'(Xs), Keys, Each), length(Xs, N), sum(Each, #=, N).
'$fd_is_among'(Values, X) :- '$fd_among'(X, Values).
'$fd_count'(Xs, Key, Count) :- maplist('$fd_is'(Key), Xs, Marks), sum(Marks, #=, Count).
'$fd_is'(Key, X, Mark) :- '$fd'(#<==>(Mark, #=(X, Key))).

cumulative(Tasks) :- cumulative(Tasks, []).
cumulative(Tasks, Options) :-
    must_be(list, Tasks), option(limit(Limit), Options, 1), maplist('$fd_task', Tasks, Unnamed),
    '$fd'(cumulative(Unnamed, [limit(Limit)])).
'$fd_task'(Task, task(Start, Duration, End, Demand, 0)) :-
    (   nonvar(Task), Task = task(Start, Duration, End, Demand, _)
    ->  '$fd_integers'([Start, Duration, End, Demand]), #>=(Duration, 0), #>=(Demand, 0), #=(End, Start + Duration)
    ;   type_error(task, Task)
    ).
serialized(Starts, Durations) :- maplist('$fd_unit_task', Starts, Durations, Tasks), cumulative(Tasks),
    maplist('$fd_not_amid'(Tasks), Tasks).
'$fd_unit_task'(Start, Duration, task(Start, Duration, _, 1, _)).
% A task of no duration uses nothing, but still may not fall inside another.
'$fd_not_amid'(Tasks, task(Start, Duration, _, _, _)) :-
    ( fd_inf(Duration, 0) -> maplist('$fd_outside'(Start), Tasks) ; true ).
'$fd_outside'(Time, task(Start, _, End, _, _)) :- '$fd'(#\/(#=<(Time, Start), #>=(Time, End))).

zcompare(Order, A, B) :-
    '$fd'(#<==>(Below, #<(A, B))), '$fd'(#<==>(Above, #>(A, B))), #=(Sign, Above - Below),
    when(( nonvar(Order) ; nonvar(Sign) ), '$fd_sign'(Order, Sign)).
'$fd_sign'(Order, Sign) :- memberchk(Order-Sign, [(<)-(-1), (=)-0, (>)-1]).

transpose(Rows, Columns) :-
    must_be(list(list), Rows),
    ( Rows = [First|_] -> maplist('$fd_as_long'(First), Rows), foldl('$fd_column', First, Columns, Rows, _) ; Columns = [] ).
'$fd_column'(_, Column, Rows, Rests) :- maplist('$fd_head', Rows, Column, Rests).
'$fd_head'([First|Rest], First, Rest).

% What is known of a variable.

fd_dom(X, Domain) :- '$may_be'(integer, X), '$fd_facts'(X, Domain, _, _, _).
fd_inf(X, Least) :- '$may_be'(integer, X), '$fd_facts'(X, _, Least, _, _).
fd_sup(X, Most) :- '$may_be'(integer, X), '$fd_facts'(X, _, _, Most, _).
fd_size(X, Size) :- '$may_be'(integer, X), '$fd_facts'(X, _, _, _, Size).

% Search.

indomain(X) :- label([X]).
label(Xs) :- labeling([], Xs).
labeling(Options, Xs) :-
    must_be(list, Options), '$fd_integers'(Xs), maplist('$fd_option', Options), maplist('$fd_finite', Xs),
    (   memberchk(down, Options) -> Direction = down ; Direction = up ),
    (   member(Pick, [ff, ffc, min, max]), memberchk(Pick, Options) -> Order = any ; Order = Direction ),
    convlist('$fd_cost', Options, Costs), '$fd_cheapest'(Costs, Xs, Order, Direction).
'$fd_option'(Option) :-
    (   var(Option) -> instantiation_error(Option)
    ;   memberchk(Option, [leftmost, ff, ffc, min, max, up, down, step, enum, bisect, min(_), max(_)]) -> true
    ;   domain_error(labeling_option, Option)
    ).
'$fd_finite'(X) :- ( fd_size(X, sup) -> instantiation_error(X) ; true ).
'$fd_cost'(min(Cost), Cost).
'$fd_cost'(max(Gain), -Gain).

'$fd_cheapest'([], Xs, Order, Direction) :- '$fd_label'(Xs, Order, Direction).
'$fd_cheapest'([Expression|Costs], Xs, Order, Direction) :-
    #=(Cost, Expression), '$fd_finite'(Cost), '$fd_rising'(Cost, Xs), '$fd_cheapest'(Costs, Xs, Order, Direction).
'$fd_rising'(Cost, Xs) :-
    (   integer(Cost) -> true
    ;   term_variables([Cost|Xs], Open), '$fd_first'(Open, least, Found),
        ( Found == refused -> fd_inf(Cost, Least) ; Found = [Least|_] ),
        ( Cost = Least ; #>(Cost, Least), '$fd_rising'(Cost, Xs) )
    ).

% The solver is not needed for one variable, and refuses very large numbers.
% Few programs want a second solution, so a search is kept open only from then on.
'$fd_label'(Xs, Order, Direction) :-
    term_variables(Xs, Open),
    (   Open == [] -> true
    ;   Open = [_, _|_], '$fd_first'(Open, Order, First), First \== refused
    ->  First \== none,
        (   Open = First
        ;   setup_call_cleanup('$fd_begin'(Open, Order, Search), '$fd_each'(Search, Later), '$fd_end'(Search)),
            Later \== First, Open = Later
        )
    ;   Open = [X|Rest], '$fd_each_value'(Direction, X), '$fd_label'(Rest, Order, Direction)
    ).
'$fd_first'(Open, How, Found) :- '$fd_begin'(Open, How, Search), '$fd_next'(Search, Found), '$fd_end'(Search).
'$fd_each'(Search, Values) :-
    '$fd_next'(Search, Found),
    (   Found == refused -> throw(error(resource_error(constraint_solver), _))
    ;   Found \== none, ( Values = Found ; '$fd_each'(Search, Values) )
    ).
'$fd_each_value'(Direction, X) :-
    (   integer(X) -> true
    ;   '$fd_facts'(X, _, Least, Most, _), ( Direction == up -> Value = Least ; Value = Most ),
        ( X = Value ; #\=(X, Value), '$fd_each_value'(Direction, X) )
    ).

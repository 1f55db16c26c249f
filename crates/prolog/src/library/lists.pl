% Lists, pairs, ordered sets, and predicates that apply a goal to each item.

is_list(List) :- '$skip_list'(_, List, Tail), Tail == [].
length(List, N) :-
    '$skip_list'(Known, List, Tail),
    (   Tail == [], var(N) -> N = Known
    ;   nonvar(N), \+ integer(N) -> type_error(integer, N)
    ;   Tail == [] -> N = Known
    ;   nonvar(Tail) -> type_error(list, List)
    ;   integer(N) -> '$may_be_length'(N), More is N - Known, More >= 0, '$fresh_list'(More, Tail)
    ;   Tail == N -> throw(error(resource_error(infinite_list), _))
    ;   '$lengthen'(Tail, Known, N)
    ).
'$lengthen'([], N, N).
'$lengthen'([_|Tail], Known, N) :- Next is Known + 1, '$lengthen'(Tail, Next, N).

% Looking one cell ahead leaves no choice at the last item.
member(X, [Item|Items]) :- '$member'(Items, Item, X).
'$member'(_, X, X).
'$member'([Item|Items], _, X) :- '$member'(Items, Item, X).
memberchk(X, [Item|Items]) :- ( X = Item -> true ; memberchk(X, Items) ).

append([], List, List).
append([Item|Items], List, [Item|Rest]) :- append(Items, List, Rest).
append(Lists, Whole) :- must_be(list, Lists), '$append_all'(Lists, Whole).
'$append_all'([], []).
'$append_all'([List|Lists], Whole) :- append(List, Rest, Whole), '$append_all'(Lists, Rest).
prefix(Part, Whole) :- append(Part, _, Whole).

select(X, [X|Items], Items).
select(X, [Item|Items], [Item|Rest]) :- select(X, Items, Rest).
select(X, [X|Items], Y, [Y|Items]).
select(X, [Item|Items], Y, [Item|Rest]) :- select(X, Items, Y, Rest).
selectchk(X, List, Rest) :- select(X, List, Own), !, Rest = Own.
selectchk(X, List, Y, Other) :- select(X, List, Y, Other), !.
proper_length(List, N) :- is_list(List), length(List, N).
nextto(X, Y, [X, Y|_]).
nextto(X, Y, [_|Items]) :- nextto(X, Y, Items).
last([Item|Items], Last) :- '$last'(Items, Item, Last).
'$last'([], Last, Last).
'$last'([Item|Items], _, Last) :- '$last'(Items, Item, Last).
same_length([], []).
same_length([_|As], [_|Bs]) :- same_length(As, Bs).
reverse(List, Reversed) :- '$reverse'(List, [], Reversed, Reversed).
'$reverse'([], Done, Done, []).
'$reverse'([Item|Items], Done, Reversed, [_|Bound]) :- '$reverse'(Items, [Item|Done], Reversed, Bound).
permutation(List, Other) :-
    ( is_list(List) -> same_length(List, Other) ; same_length(Other, List) ), '$permute'(List, Other).
'$permute'([], []).
'$permute'([A|As], [Item|Items]) :- select(Item, [A|As], Rest), '$permute'(Rest, Items).

nth0(At, List, Item) :- '$nth'(At, 0, List, Item).
nth1(At, List, Item) :- '$nth'(At, 1, List, Item).
'$nth'(At, First, List, Item) :-
    (   integer(At) -> Skipped is At - First, ( Skipped >= 0 -> '$at'(Skipped, List, Item) ; must_be(nonneg, At), fail )
    ;   '$may_be'(integer, At), List = [Own|Items], '$each_at'(Items, Own, Item, First, At)
    ).
'$at'(Skipped, [Own|Items], Item) :- ( Skipped == 0 -> Item = Own ; Next is Skipped - 1, '$at'(Next, Items, Item) ).
'$each_at'(_, Item, Item, At, At).
'$each_at'([Own|Items], _, Item, Here, At) :- Next is Here + 1, '$each_at'(Items, Own, Item, Next, At).
nth0(At, List, Item, Rest) :-
    (   var(At) -> append(Before, [Item|After], List), append(Before, After, Rest), length(Before, At)
    ;   length(Before, At), append(Before, [Item|After], List), append(Before, After, Rest)
    ).
nth1(At, List, Item, Rest) :-
    ( var(At) -> nth0(Own, List, Item, Rest), At is Own + 1 ; At > 0, Own is At - 1, nth0(Own, List, Item, Rest) ).

flatten(Nested, Flat) :- '$flatten'(Nested, Own, []), Flat = Own.
'$flatten'(X, List, Tail) :-
    (   X == [] -> List = Tail
    ;   nonvar(X), X = [Item|Items] -> '$flatten'(Item, List, Rest), '$flatten'(Items, Rest, Tail)
    ;   List = [X|Tail]
    ).
numlist(Low, High, List) :- must_be(integer, Low), must_be(integer, High), Low =< High, '$numbers'(Low, High, List).
'$numbers'(Low, High, [Low|Rest]) :- ( Low =:= High -> Rest = [] ; Next is Low + 1, '$numbers'(Next, High, Rest) ).

sum_list(List, Sum) :- '$sum'(List, 0, Sum).
sumlist(List, Sum) :- sum_list(List, Sum).
'$sum'([], Sum, Sum).
'$sum'([X|Xs], Before, Sum) :- After is Before + X, '$sum'(Xs, After, Sum).
max_list([X|Xs], Max) :- First is X, foldl('$max', Xs, First, Max).
min_list([X|Xs], Min) :- First is X, foldl('$min', Xs, First, Min).
'$max'(X, Before, After) :- After is max(Before, X).
'$min'(X, Before, After) :- After is min(Before, X).
max_member(Max, [X|Xs]) :- foldl('$further'(>), Xs, X, Max).
min_member(Min, [X|Xs]) :- foldl('$further'(<), Xs, X, Min).
max_member(AtMost, Max, [X|Xs]) :- foldl('$most'(AtMost), Xs, X, Max).
min_member(AtMost, Min, [X|Xs]) :- foldl('$least'(AtMost), Xs, X, Min).
'$most'(AtMost, X, Before, After) :- ( call(AtMost, X, Before) -> After = Before ; After = X ).
'$least'(AtMost, X, Before, After) :- ( call(AtMost, Before, X) -> After = Before ; After = X ).
'$further'(Order, X, Before, After) :- ( compare(Order, X, Before) -> After = X ; After = Before ).

delete([], _, []).
delete([X|Xs], Gone, Rest) :- ( X \= Gone -> Rest = [X|More] ; Rest = More ), delete(Xs, Gone, More).
subtract([], _, []).
subtract([X|Xs], Gone, Rest) :- ( memberchk(X, Gone) -> Rest = More ; Rest = [X|More] ), subtract(Xs, Gone, More).
intersection([], _, []).
intersection([X|Xs], Other, Both) :- ( memberchk(X, Other) -> Both = [X|More] ; Both = More ), intersection(Xs, Other, More).
union(A, B, Either) :- subtract(A, B, Own), append(Own, B, Either).
subset([], _).
subset([X|Xs], Set) :- memberchk(X, Set), subset(Xs, Set).
is_set(List) :- is_list(List), sort(List, Set), same_length(List, Set).
list_to_set(List, Set) :-
    must_be(list, List), foldl('$numbered', List, Pairs, 0, _),
    sort(1, @<, Pairs, Firsts), sort(2, @<, Firsts, Ordered), pairs_keys(Ordered, Set).
'$numbered'(X, X-At, At, Next) :- Next is At + 1.
clumped(Items, Counts) :-
    pairs_keys(Pairs, Items), group_pairs_by_key(Pairs, Groups), maplist('$counted', Groups, Counts).
'$counted'(Key-Values, Key-Count) :- length(Values, Count).

predsort(Order, List, Sorted) :- length(List, N), '$predsort'(N, Order, List, _, Own), !, Sorted = Own.
'$predsort'(0, _, Rest, Rest, []) :- !.
'$predsort'(1, _, [X|Rest], Rest, [X]) :- !.
'$predsort'(N, Order, List, Rest, Sorted) :-
    First is N // 2, Second is N - First,
    '$predsort'(First, Order, List, Middle, As), '$predsort'(Second, Order, Middle, Rest, Bs),
    '$merge'(As, Bs, Order, Sorted).
'$merge'([], Bs, _, Bs) :- !.
'$merge'(As, [], _, As) :- !.
'$merge'([A|As], [B|Bs], Order, Merged) :-
    call(Order, Result, A, B), !,
    (   Result == (<) -> Merged = [A|Rest], '$merge'(As, [B|Bs], Order, Rest)
    ;   Result == (>) -> Merged = [B|Rest], '$merge'([A|As], Bs, Order, Rest)
    ;   Result == (=) -> '$merge'([A|As], Bs, Order, Merged)
    ).

maplist(_, []).
maplist(G, [A|As]) :- call(G, A), maplist(G, As).
maplist(_, [], []).
maplist(G, [A|As], [B|Bs]) :- call(G, A, B), maplist(G, As, Bs).
maplist(_, [], [], []).
maplist(G, [A|As], [B|Bs], [C|Cs]) :- call(G, A, B, C), maplist(G, As, Bs, Cs).
maplist(_, [], [], [], []).
maplist(G, [A|As], [B|Bs], [C|Cs], [D|Ds]) :- call(G, A, B, C, D), maplist(G, As, Bs, Cs, Ds).
foldl(_, [], V, V).
foldl(G, [A|As], V0, V) :- call(G, A, V0, V1), foldl(G, As, V1, V).
foldl(_, [], [], V, V).
foldl(G, [A|As], [B|Bs], V0, V) :- call(G, A, B, V0, V1), foldl(G, As, Bs, V1, V).
foldl(_, [], [], [], V, V).
foldl(G, [A|As], [B|Bs], [C|Cs], V0, V) :- call(G, A, B, C, V0, V1), foldl(G, As, Bs, Cs, V1, V).
scanl(_, [], V, [V]).
scanl(G, [A|As], V0, [V0|Vs]) :- call(G, A, V0, V1), scanl(G, As, V1, Vs).
include(G, List, In) :- partition(G, List, In, _).
exclude(G, List, Out) :- partition(G, List, _, Out).
partition(_, [], [], []).
partition(G, [X|Xs], In, Out) :-
    ( call(G, X) -> In = [X|Ins], Out = Outs ; In = Ins, Out = [X|Outs] ), partition(G, Xs, Ins, Outs).
partition(_, [], [], [], []).
partition(G, [X|Xs], Less, Equal, Greater) :-
    call(G, X, Order),
    (   Order == (<) -> Less = [X|Rest], partition(G, Xs, Rest, Equal, Greater)
    ;   Order == (=) -> Equal = [X|Rest], partition(G, Xs, Less, Rest, Greater)
    ;   must_be(oneof([<, =, >]), Order), Greater = [X|Rest], partition(G, Xs, Less, Equal, Rest)
    ).
convlist(_, [], []).
convlist(G, [X|Xs], Results) :- ( call(G, X, Y) -> Results = [Y|Rest] ; Results = Rest ), convlist(G, Xs, Rest).

pairs_keys_values([], [], []).
pairs_keys_values([K-V|Pairs], [K|Ks], [V|Vs]) :- pairs_keys_values(Pairs, Ks, Vs).
pairs_keys(Pairs, Keys) :- pairs_keys_values(Pairs, Keys, _).
pairs_values(Pairs, Values) :- pairs_keys_values(Pairs, _, Values).
map_list_to_pairs(G, List, Pairs) :- maplist(G, List, Keys), pairs_keys_values(Pairs, Keys, List).
transpose_pairs(Pairs, Sorted) :-
    pairs_keys_values(Pairs, Keys, Values), pairs_keys_values(Flipped, Values, Keys), keysort(Flipped, Sorted).
group_pairs_by_key([], []).
group_pairs_by_key([K-V|Pairs], [K-[V|Vs]|Groups]) :- '$same_key'(Pairs, K, Vs, Rest), group_pairs_by_key(Rest, Groups).
'$same_key'(Pairs, K, Vs, Rest) :-
    ( Pairs = [Own-V|More], Own == K -> Vs = [V|Others], '$same_key'(More, K, Others, Rest) ; Vs = [], Rest = Pairs ).

list_to_ord_set(List, Set) :- sort(List, Set).
is_ordset(List) :- is_list(List), sort(List, Set), List == Set.
ord_empty([]).
ord_memberchk(X, [Item|Items]) :- ( X @> Item -> ord_memberchk(X, Items) ; X == Item ).
ord_union(A, B, Set) :- '$ordered'(A, B, kept(1, 1, 1), Set).
ord_intersection(A, B, Set) :- '$ordered'(A, B, kept(0, 1, 0), Set).
ord_subtract(A, B, Set) :- '$ordered'(A, B, kept(1, 0, 0), Set).
ord_symdiff(A, B, Set) :- '$ordered'(A, B, kept(1, 0, 1), Set).
ord_union(Sets, Set) :- append(Sets, All), sort(All, Set).
ord_union(A, B, Set, New) :- ord_union(A, B, Set), ord_subtract(B, A, New).
ord_intersect(A, B) :- \+ ord_disjoint(A, B).
ord_selectchk(X, Set, Rest) :- ord_memberchk(X, Set), ord_del_element(Set, X, Rest).
ord_add_element(Set, X, More) :- ord_union(Set, [X], More).
ord_insert(Set, X, More) :- ord_union(Set, [X], More).
ord_del_element(Set, X, Less) :- ord_subtract(Set, [X], Less).
ord_subset(A, B) :- ord_subtract(A, B, []).
ord_disjoint(A, B) :- ord_intersection(A, B, []).
% Kept says whether to keep what is only in the first set, in both, and only in the second.
'$ordered'([], Bs, kept(_, _, Keep), Set) :- !, ( Keep == 1 -> Set = Bs ; Set = [] ).
'$ordered'(As, [], kept(Keep, _, _), Set) :- !, ( Keep == 1 -> Set = As ; Set = [] ).
'$ordered'([A|As], [B|Bs], Kept, Set) :-
    (   A == B -> Kept = kept(_, Keep, _), X = A, Left = As, Right = Bs
    ;   A @< B -> Kept = kept(Keep, _, _), X = A, Left = As, Right = [B|Bs]
    ;   Kept = kept(_, _, Keep), X = B, Left = [A|As], Right = Bs
    ),
    ( Keep == 1 -> Set = [X|Rest] ; Set = Rest ), '$ordered'(Left, Right, Kept, Rest).

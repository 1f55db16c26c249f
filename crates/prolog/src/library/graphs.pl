% Heaps, and graphs as ordered lists of Vertex-Neighbours.

% A pairing heap is heap(Tree, Size), and its tree nil or t(Key, Priority, Children).
empty_heap(heap(nil, 0)).
singleton_heap(heap(t(Key, Priority, []), 1), Priority, Key).
heap_size(heap(_, Size), Size).
min_of_heap(heap(t(Key, Priority, _), _), Priority, Key).
add_to_heap(Heap, Priority, Key, More) :- singleton_heap(One, Priority, Key), merge_heaps(Heap, One, More).
merge_heaps(heap(A, M), heap(B, N), heap(Tree, Size)) :- '$meld'(A, B, Tree), Size is M + N.
get_from_heap(heap(t(Key, Priority, Children), Size), Priority, Key, heap(Tree, Less)) :- '$meld_all'(Children, Tree), Less is Size - 1.
delete_from_heap(Heap, Priority, Key, Less) :-
    get_from_heap(Heap, P, K, Rest),
    ( K = Key, P = Priority -> Less = Rest ; delete_from_heap(Rest, Priority, Key, Own), add_to_heap(Own, P, K, Less) ).
list_to_heap(Pairs, Heap) :- foldl('$add_pair', Pairs, heap(nil, 0), Heap).
'$add_pair'(Priority-Key, Before, After) :- add_to_heap(Before, Priority, Key, After).
heap_to_list(Heap, Pairs) :-
    ( get_from_heap(Heap, Priority, Key, Rest) -> Pairs = [Priority-Key|More], heap_to_list(Rest, More) ; Pairs = [] ).
'$meld'(nil, Tree, Tree) :- !.
'$meld'(Tree, nil, Tree) :- !.
'$meld'(A, B, Tree) :-
    A = t(K, P, As), B = t(L, Q, Bs), ( P @< Q -> Tree = t(K, P, [B|As]) ; Tree = t(L, Q, [A|Bs]) ).
'$meld_all'([], nil).
'$meld_all'([A|Trees], Tree) :-
    ( Trees = [B|Rest] -> '$meld'(A, B, Pair), '$meld_all'(Rest, Others), '$meld'(Pair, Others, Tree) ; Tree = A ).

vertices_edges_to_ugraph(Vertices, Edges, Graph) :-
    pairs_keys_values(Edges, Froms, Tos), append([Vertices, Froms, Tos], All), sort(All, Set), sort(Edges, Sorted),
    foldl('$adjacent', Set, Graph, Sorted, []).
'$adjacent'(Vertex, Vertex-Next, Edges, Rest) :- '$same_key'(Edges, Vertex, Next, Rest).
vertices(Graph, Vertices) :- pairs_keys(Graph, Vertices).
edges(Graph, Edges) :- foldl('$edges_from', Graph, Edges, []).
'$edges_from'(From-Next, Edges, Tail) :- foldl('$edge'(From), Next, Edges, Tail).
'$edge'(From, To, [From-To|Tail], Tail).
neighbours(Vertex, Graph, Next) :- member(Own-Found, Graph), Own == Vertex, !, Next = Found.
neighbors(Vertex, Graph, Next) :- neighbours(Vertex, Graph, Next).

add_vertices(Graph, Vertices, More) :- vertices_edges_to_ugraph(Vertices, [], New), ugraph_union(Graph, New, More).
add_edges(Graph, Edges, More) :- vertices_edges_to_ugraph([], Edges, New), ugraph_union(Graph, New, More).
ugraph_union(A, B, Graph) :-
    append(A, B, Both), vertices(Both, Vertices), edges(Both, Edges), vertices_edges_to_ugraph(Vertices, Edges, Graph).
del_edges(Graph, Edges, Less) :-
    vertices(Graph, Vertices), edges(Graph, All), sort(Edges, Gone), ord_subtract(All, Gone, Kept),
    vertices_edges_to_ugraph(Vertices, Kept, Less).
del_vertices(Graph, Vertices, Less) :- sort(Vertices, Gone), convlist('$without_vertices'(Gone), Graph, Less).
'$without_vertices'(Gone, Vertex-Next, Vertex-Kept) :- \+ ord_memberchk(Vertex, Gone), ord_subtract(Next, Gone, Kept).
transpose_ugraph(Graph, Turned) :-
    vertices(Graph, Vertices), edges(Graph, Edges), transpose_pairs(Edges, Back), vertices_edges_to_ugraph(Vertices, Back, Turned).

reachable(Vertex, Graph, Reached) :- list_to_assoc(Graph, Map), '$reach'([Vertex], Map, t, Reached).
transitive_closure(Graph, Closure) :- list_to_assoc(Graph, Map), maplist('$closed'(Map), Graph, Closure).
'$closed'(Map, Vertex-Next, Vertex-Reached) :- '$reach'(Next, Map, t, Reached).
'$reach'([], _, Seen, Reached) :- assoc_to_keys(Seen, Reached).
'$reach'([Vertex|Waiting], Map, Seen, Reached) :-
    (   get_assoc(Vertex, Seen, _) -> '$reach'(Waiting, Map, Seen, Reached)
    ;   get_assoc(Vertex, Map, Next), append(Next, Waiting, More), put_assoc(Vertex, Seen, true, Now), '$reach'(More, Map, Now, Reached)
    ).

% Fails if there is a cycle. Counts holds the edges that still lead to each vertex.
top_sort(Graph, Sorted) :-
    pairs_values(Graph, Nexts), append(Nexts, Tos), msort(Tos, Ordered), clumped(Ordered, Pairs), list_to_assoc(Pairs, Counts),
    vertices(Graph, Vertices), assoc_to_keys(Counts, Entered), ord_subtract(Vertices, Entered, Free),
    list_to_assoc(Graph, Map), '$top_sort'(Free, Map, Counts, Own), same_length(Own, Graph), Sorted = Own.
'$top_sort'([], _, _, []).
'$top_sort'([Vertex|Free], Map, Counts, [Vertex|Sorted]) :-
    get_assoc(Vertex, Map, Next), foldl('$release', Next, Free-Counts, More-Lower), '$top_sort'(More, Map, Lower, Sorted).
'$release'(Vertex, Free-Counts, More-Lower) :-
    get_assoc(Vertex, Counts, Count), Less is Count - 1, put_assoc(Vertex, Counts, Less, Lower),
    ( Less == 0 -> More = [Vertex|Free] ; More = Free ).

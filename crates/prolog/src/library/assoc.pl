% Association lists, as AVL trees: t is empty, and a node is t(Key, Value, Height, Left, Right).

empty_assoc(t).
get_assoc(Key, t(Own, Held, _, Left, Right), Value) :-
    ( Key == Own -> Value = Held ; Key @< Own -> get_assoc(Key, Left, Value) ; get_assoc(Key, Right, Value) ).

put_assoc(Key, t, Value, t(Key, Value, 1, t, t)).
put_assoc(Key, t(K, V, Height, Left, Right), Value, Tree) :-
    (   Key == K -> Tree = t(K, Value, Height, Left, Right)
    ;   Key @< K -> put_assoc(Key, Left, Value, New), '$balanced'(K, V, New, Right, Tree)
    ;   put_assoc(Key, Right, Value, New), '$balanced'(K, V, Left, New, Tree)
    ).

del_assoc(Key, t(K, V, _, Left, Right), Value, Tree) :-
    (   Key @< K -> del_assoc(Key, Left, Value, New), '$balanced'(K, V, New, Right, Tree)
    ;   Key @> K -> del_assoc(Key, Right, Value, New), '$balanced'(K, V, Left, New, Tree)
    ;   Value = V,
        ( del_min_assoc(Right, Next, Held, New) -> '$balanced'(Next, Held, Left, New, Tree) ; Tree = Left )
    ).
del_min_assoc(t(K, V, _, Left, Right), Key, Value, Tree) :-
    (   Left == t -> Key = K, Value = V, Tree = Right
    ;   del_min_assoc(Left, Key, Value, New), '$balanced'(K, V, New, Right, Tree)
    ).
del_max_assoc(Tree, Key, Value, Rest) :- max_assoc(Tree, Key, Value), del_assoc(Key, Tree, _, Rest).

'$height'(t, 0).
'$height'(t(_, _, Height, _, _), Height).
'$node'(K, V, Left, Right, t(K, V, Height, Left, Right)) :-
    '$height'(Left, A), '$height'(Right, B), Height is max(A, B) + 1.

'$balanced'(K, V, Left, Right, Tree) :-
    '$height'(Left, A), '$height'(Right, B),
    (   A > B + 1
    ->  Left = t(K1, V1, _, Outer, Inner),
        (   '$height'(Outer, H), H > B -> '$node'(K, V, Inner, Right, New), '$node'(K1, V1, Outer, New, Tree)
        ;   Inner = t(K2, V2, _, Low, High),
            '$node'(K1, V1, Outer, Low, L), '$node'(K, V, High, Right, R), '$node'(K2, V2, L, R, Tree)
        )
    ;   B > A + 1
    ->  Right = t(K1, V1, _, Inner, Outer),
        (   '$height'(Outer, H), H > A -> '$node'(K, V, Left, Inner, New), '$node'(K1, V1, New, Outer, Tree)
        ;   Inner = t(K2, V2, _, Low, High),
            '$node'(K, V, Left, Low, L), '$node'(K1, V1, High, Outer, R), '$node'(K2, V2, L, R, Tree)
        )
    ;   Height is max(A, B) + 1, Tree = t(K, V, Height, Left, Right)
    ).

list_to_assoc(Pairs, Tree) :-
    pairs_keys(Pairs, Keys), ( is_set(Keys) -> true ; domain_error(unique_key_pairs, Pairs) ),
    foldl('$put_pair', Pairs, t, Tree).
ord_list_to_assoc(Pairs, Tree) :- list_to_assoc(Pairs, Tree).
'$put_pair'(Key-Value, Before, After) :- put_assoc(Key, Before, Value, After).

assoc_to_list(Tree, Pairs) :- '$assoc_pairs'(Tree, Pairs, []).
'$assoc_pairs'(t, Tail, Tail).
'$assoc_pairs'(t(K, V, _, Left, Right), Pairs, Tail) :- '$assoc_pairs'(Left, Pairs, [K-V|Rest]), '$assoc_pairs'(Right, Rest, Tail).
assoc_to_keys(Tree, Keys) :- assoc_to_list(Tree, Pairs), pairs_keys(Pairs, Keys).
assoc_to_values(Tree, Values) :- assoc_to_list(Tree, Pairs), pairs_values(Pairs, Values).
gen_assoc(Key, Tree, Value) :- assoc_to_list(Tree, Pairs), member(Key-Value, Pairs).
min_assoc(t(K, V, _, Left, _), Key, Value) :- ( Left == t -> Key = K, Value = V ; min_assoc(Left, Key, Value) ).
max_assoc(t(K, V, _, _, Right), Key, Value) :- ( Right == t -> Key = K, Value = V ; max_assoc(Right, Key, Value) ).
map_assoc(_, t, t).
map_assoc(G, t(K, V, Height, Left, Right), t(K, New, Height, L, R)) :-
    map_assoc(G, Left, L), call(G, V, New), map_assoc(G, Right, R).

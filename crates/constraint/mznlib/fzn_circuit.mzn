% FlatZinc's arrays begin at 1, so the first index is passed beside them.
predicate gumption_circuit(array[int] of var int: x, int: first);

predicate fzn_circuit(array[int] of var int: x) =
    if length(x) = 0 then true else gumption_circuit(x, min(index_set(x))) endif;

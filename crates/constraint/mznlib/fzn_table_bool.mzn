include "fzn_table_int.mzn";

predicate fzn_table_bool(array[int] of var bool: x, array[int, int] of bool: t) =
    gumption_table([bool2int(b) | b in x], [bool2int(cell) | cell in array1d(t)]);

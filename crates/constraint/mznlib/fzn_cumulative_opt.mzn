predicate gumption_cumulative_opt(array[int] of var int: s, array[int] of var int: d,
    array[int] of var int: r, array[int] of var bool: present, var int: b);

predicate fzn_cumulative_opt(array[int] of var opt int: s, array[int] of var int: d,
                             array[int] of var int: r, var int: b) =
    gumption_cumulative_opt([deopt(start) | start in s], d, r, [occurs(start) | start in s], b);

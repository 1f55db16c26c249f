predicate gumption_disjunctive_opt(array[int] of var int: s, array[int] of var int: d,
                                   array[int] of var bool: present);

predicate fzn_disjunctive_opt(array[int] of var opt int: s, array[int] of var int: d) =
    gumption_disjunctive_opt([deopt(start) | start in s], d, [occurs(start) | start in s]);

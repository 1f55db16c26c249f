include "fzn_table_int.mzn";

% A table of moves for each symbol, which keeps every state and symbol supported.
predicate fzn_regular(array[int] of var int: x, int: Q, int: S, array[int, int] of int: d,
                      int: q0, set of int: F) =
    let {
        array[int] of var int: word = array1d(x);
        array[0..length(x)] of var 1..Q: state;
        array[int] of int: moves =
            [[q, s, d[q, s]][part] | q in 1..Q, s in 1..S where d[q, s] > 0, part in 1..3];
    } in state[0] = q0 /\ state[length(x)] in F /\
        forall(i in 1..length(x))(gumption_table([state[i - 1], word[i], state[i]], moves));

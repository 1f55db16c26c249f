% Each letter is a different digit.
:- use_module(library(clpfd)).

puzzle([S, E, N, D] + [M, O, R, E] = [M, O, N, E, Y]) :-
    Digits = [S, E, N, D, M, O, R, Y],
    Digits ins 0..9,
    all_different(Digits),
    S #\= 0, M #\= 0,
    1000*(S + M) + 100*(E + O) + 10*(N + R) + D + E #= 10000*M + 1000*O + 100*N + 10*E + Y,
    label(Digits).

% Adds up three million integers, with constraints in place of `is`.
:- use_module(library(clpfd)).

total(0, Sum, Sum) :- !.
total(N, Before, Sum) :- N #> 0, M #= N - 1, After #= Before + N, total(M, After, Sum).

work(Sum) :- total(3000000, 0, Sum).

% Lists every five digits whose sum is at most 30.
:- use_module(library(clpfd)).

work(Count) :- length(Digits, 5), Digits ins 0..9, sum(Digits, #=<, 30), aggregate_all(count, label(Digits), Count).

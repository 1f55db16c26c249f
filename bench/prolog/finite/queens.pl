% Every placing of ten queens, and one of sixty.
:- use_module(library(clpfd)).

queens(N, Queens) :- length(Queens, N), Queens ins 1..N, safe(Queens), labeling([ff], Queens).
safe([]).
safe([Queen|Others]) :- foldl(apart(Queen), Others, 1, _), safe(Others).
apart(A, B, Gap, Next) :- A #\= B, abs(A - B) #\= Gap, Next #= Gap + 1.

work(Count) :- aggregate_all(count, queens(10, _), Count), once(queens(60, _)).

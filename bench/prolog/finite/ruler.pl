% The shortest Golomb ruler with eight marks.
:- use_module(library(clpfd)).

gaps([], []).
gaps([Mark|Later], Gaps) :- maplist(gap(Mark), Later, Own), gaps(Later, Rest), append(Own, Rest, Gaps).
gap(From, To, Gap) :- Gap #= To - From.

work(Length) :-
    length(Marks, 8), Marks = [0|_], Marks ins 0..64, chain(Marks, #<), gaps(Marks, Gaps), all_different(Gaps),
    last(Marks, Length), labeling([min(Length)], Marks).

% Runs each case of the files iso*.pl twice: called as a term, and compiled as the body of a clause.
:- dynamic(total/1).
total(0).

term_expansion('==>'(Case, Expected), [(compiled(N, Variables) :- Goal), case(N, Goal, Variables, Text, Expected)]) :-
    retract(total(Last)), N is Last + 1, assertz(total(N)),
    ( Case = prints(Goal, Text) -> true ; Goal = Case ), term_variables(Goal, Variables).

wrong(Called, Found, Printed) :-
    case(N, Goal, Variables, Text, Expected), member(Called-Run, [called(Goal)-Goal, compiled(Goal)-compiled(N, Variables)]),
    ( Expected = (Template = _) -> true ; Template = yes ),
    with_output_to(atom(Printed), catch(findall(Template, Run, Found), Ball, Found = thrown(Ball))),
    \+ ( Text = Printed, agrees(Expected, Found) ).

agrees(yes, [_|_]).
agrees(no, []).
agrees(_ = Solutions, Found) :- Solutions =@= Found.
agrees(error(Formal), thrown(error(Own, _))) :- subsumes_term(Formal, Own).
agrees(throws(Ball), thrown(Ball)).

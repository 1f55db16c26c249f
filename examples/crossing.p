% A farmer takes a wolf, a goat and a cabbage over a river, at most one at a time. Left alone, the
% wolf eats the goat and the goat eats the cabbage. at(F, W, G, C, Plan) gives the bank of each.
fof(banks, axiom, across(near, far) & across(far, near)).
fof(start, axiom, at(near, near, near, near, start)).

fof(alone, axiom, ! [A, B, P] :
    ((across(A, B) & at(A, B, A, B, P)) => at(B, B, A, B, alone(P)))).
fof(alone_from_the_others, axiom, ! [A, B, P] :
    ((across(A, B) & at(A, A, B, A, P)) => at(B, A, B, A, alone(P)))).
fof(goat, axiom, ! [A, B, W, C, P] :
    ((across(A, B) & at(A, W, A, C, P)) => at(B, W, B, C, goat(P)))).
fof(wolf, axiom, ! [A, B, G, C, P] :
    ((across(A, B) & across(G, C) & at(A, A, G, C, P)) => at(B, B, G, C, wolf(P)))).
fof(cabbage, axiom, ! [A, B, W, G, P] :
    ((across(A, B) & across(W, G) & at(A, W, G, A, P)) => at(B, W, G, B, cabbage(P)))).

fof(how, question, ? [Plan] : at(far, far, far, far, Plan)).

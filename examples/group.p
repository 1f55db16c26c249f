% A group in which everything is its own inverse is commutative.
fof(identity, axiom, ! [X] : times(e, X) = X).
fof(associative, axiom, ! [X, Y, Z] : times(times(X, Y), Z) = times(X, times(Y, Z))).
fof(own_inverse, hypothesis, ! [X] : times(X, X) = e).
fof(commutative, conjecture, ! [X, Y] : times(X, Y) = times(Y, X)).

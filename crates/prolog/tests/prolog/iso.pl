% Cases for what ISO/IEC 13211-1 says of each control construct and built-in, by its section.
%
% Goal ==> yes, no, an error's first argument after `error`, a ball after `throws`, or Template = Solutions.
% `Goal prints Text` also holds the output. Arithmetic, streams and syntax have files of their own.
:- op(1200, xfx, ==>).
:- op(1150, fx, [error, throws]).
:- op(1150, xfx, prints).
:- dynamic((cat/0, dog/0, legs/2, insect/1, twice/1, made/1, made/2, old/2, loop/1, limbs/2)).

cat.
dog :- true.
legs(A, 6) :- insect(A).
legs(A, 7) :- A, call(A).
insect(ant).
insect(bee).
twice(!) :- write('C ').
twice(true) :- write('Moss ').
elk(X) :- moose(X).
a(1).
a(2).
b(X) :- Y = (write(X), X), call(Y).
pair(1, f(_)).
pair(2, f(_)).
link(1, 1). link(1, 1). link(1, 2). link(2, 1). link(2, 2). link(2, 2).
goal((twice(_), !)).
goal(write('Three ')).
thrower(X) :- Y is X * 2, throw(test(Y)).
tosser(X) :- X = Y, throw(Y).
car(X) :- X = 1, throw(X).
g :- catch(p, _, write(h2)), throw(c).
p.
p :- throw(b).
among(X, [X|_]).
among(X, [_|Xs]) :- among(X, Xs).
every(_, []).
every(Test, [X|Xs]) :- call(Test, X), every(Test, Xs).
trip(1, 1). trip(1, 2). trip(1, 1). trip(2, 2). trip(2, 1). trip(2, 2).
with_unknown(Value, Goal) :- setup_call_cleanup(set_prolog_flag(unknown, Value), once(Goal), set_prolog_flag(unknown, error)).

% Only ISO's own arities are barred to a program.
number(mine) --> [].
sort(mine, _, _, _).
findall(mine, _, _, _).

% 7.8 Control constructs.
true ==> yes.
fail ==> no.
call(!) ==> yes.
call(fail) ==> no.
call((fail, _)) ==> no.
call((fail, call(1))) ==> no.
b(_) ==> error instantiation_error.
b(3) prints '' ==> error type_error(callable, (write(3), 3)).
Z = !, call((Z = !, a(X), Z)) ==> X = [1].
call((Z = !, a(X), Z)) ==> X = [1, 2].
call((write(3), _)) prints '3' ==> error instantiation_error.
call((write(3), call(1))) prints '3' ==> error type_error(callable, 1).
call(_) ==> error instantiation_error.
call(1) ==> error type_error(callable, 1).
call((fail, 1)) ==> error type_error(callable, (fail, 1)).
call((write(3), 1)) prints '' ==> error type_error(callable, (write(3), 1)).
call((1 ; true)) ==> error type_error(callable, (1 ; true)).
! ==> yes.
(!, fail ; true) ==> no.
(call(!), fail ; true) ==> yes.
twice(_), !, write('Forwards '), fail prints 'C Forwards ' ==> no.
(! ; write('No ')), write('Cut '), fail prints 'Cut ' ==> no.
twice(_), (write('No ') ; !), write('Cut '), fail prints 'C No Cut Cut ' ==> no.
twice(_), (!, fail ; write('No ')) prints 'C ' ==> no.
twice(X), call(X), write('On '), fail prints 'C On Moss On ' ==> no.
goal(X), call(X), write('On '), fail prints 'C On Three On ' ==> no.
twice(_), \+ \+ !, write('On '), fail prints 'C On Moss On ' ==> no.
twice(_), once(!), write('On '), fail prints 'C On Moss On ' ==> no.
twice(_), call(!), write('On '), fail prints 'C On Moss On ' ==> no.
X = 1, var(X) ==> no.
var(X), X = 1 ==> X = [1].
X = true, call(X) ==> X = [true].
fail, call(3) ==> no.
(true ; fail) ==> yes.
((!, fail) ; true) ==> no.
(! ; call(3)) ==> yes.
((X = 1, !) ; X = 2) ==> X = [1].
(X = 1 ; X = 2), (true ; !) ==> X = [1, 1].
(true -> true) ==> yes.
(true -> fail) ==> no.
(fail -> true) ==> no.
(true -> X = 1) ==> X = [1].
((X = 1 ; X = 2) -> true) ==> X = [1].
(true -> (X = 1 ; X = 2)) ==> X = [1, 2].
(true -> true ; fail) ==> yes.
(fail -> true ; true) ==> yes.
(true -> fail ; fail) ==> no.
(fail -> true ; fail) ==> no.
(true -> X = 1 ; X = 2) ==> X = [1].
(fail -> X = 1 ; X = 2) ==> X = [2].
(true -> (X = 1 ; X = 2) ; true) ==> X = [1, 2].
((X = 1 ; X = 2) -> true ; true) ==> X = [1].
((!, fail) -> true ; true) ==> yes.
((! -> fail), true ; true) ==> yes.
catch(thrower(5), test(Y), true) ==> Y = [10].
catch(tosser(3), Z, true) ==> Z = [3].
catch(true, _, 3) ==> yes.
catch(true, _, write(demoen)), throw(bla) ==> throws bla.
catch(car(_), Y, true) ==> Y = [1].
catch(number_chars(_, ['1', a, '0']), error(syntax_error(_), _), fail) ==> no.
catch(g, C, write(h1)) prints h1 ==> C = [c].
catch(throw(_), error(Y, _), true) ==> Y = [instantiation_error].
catch(a(X), _, true), X > 1 ==> X = [2].
catch(1, error(E, _), true) ==> E = [type_error(callable, 1)].
catch(throw(a), b, true) ==> throws a.

% 8.2 Unification.
1 = 1 ==> yes.
X = 1 ==> X = [1].
X = Y ==> X-Y = [A-A].
_ = _ ==> yes.
X = Y, X = abc ==> Y = [abc].
f(X, def) = f(def, Y) ==> X-Y = [def-def].
1 = 2 ==> no.
1 = 1.0 ==> no.
g(X) = f(X) ==> no.
g(X) = f(f(X)) ==> no.
f(1, X) = f(2, a(X)) ==> no.
f(X, 1) = f(a(X)) ==> no.
f(X, Y, X) = f(a(X), a(Y), Y, 2) ==> no.
X = a(X) ==> yes.
f(X, 1) = f(a(X), 2) ==> no.
f(1, X, 1) = f(2, a(X), 2) ==> no.
f(X, Y, X, 1) = f(a(X), a(Y), Y, 2) ==> no.
unify_with_occurs_check(1, 1) ==> yes.
unify_with_occurs_check(X, 1) ==> X = [1].
unify_with_occurs_check(X, Y), unify_with_occurs_check(_, _) ==> X-Y = [A-A].
unify_with_occurs_check(f(X, 1), f(a(X))) ; unify_with_occurs_check(f(X, Y, X), f(a(X), a(Y), Y, 2)) ==> no.
unify_with_occurs_check(f(X, 1), f(a(X), 2)) ; unify_with_occurs_check(f(1, X, 1), f(2, a(X), 2)) ==> no.
unify_with_occurs_check(g(X), f(f(X))) ; unify_with_occurs_check(f(1, X), f(2, a(X))) ==> no.
unify_with_occurs_check(X, Y), unify_with_occurs_check(X, abc) ==> Y = [abc].
unify_with_occurs_check(f(X, def), f(def, Y)) ==> X-Y = [def-def].
unify_with_occurs_check(1, 2) ==> no.
unify_with_occurs_check(1, 1.0) ==> no.
unify_with_occurs_check(g(X), f(X)) ==> no.
unify_with_occurs_check(X, a(X)) ==> no.
unify_with_occurs_check(f(1, X), f(1, a(X))) ==> no.
unify_with_occurs_check(f(X, Y, X, 1), f(a(X), a(Y), Y, 2)) ==> no.
1 \= 1 ==> no.
_ \= 1 ==> no.
_ \= _ ==> no.
f(_, def) \= f(def, _) ==> no.
1 \= 2 ==> yes.
1 \= 1.0 ==> yes.
g(X) \= f(X) ==> yes.
g(X) \= f(f(X)), f(X, 1) \= f(a(X)), f(X, Y, X) \= f(a(X), a(Y), Y, 2) ==> yes.
f(1, X, 1) \= f(2, a(X), 2), f(X, Y, X, 1) \= f(a(X), a(Y), Y, 2) ==> yes.
X \= a(X) ; f(2, X) \= f(2, a(X)) ==> no.
subsumes_term(a, a) ==> yes.
subsumes_term(X, f(X)) ==> no.
f(X, 1) \= f(a(X), 2) ==> X = [_].
subsumes_term(f(_, _), f(Z, Z)) ==> yes.
subsumes_term(f(Z, Z), f(_, _)) ==> no.
subsumes_term(g(X), g(f(X))) ==> no.
subsumes_term(X, Y), subsumes_term(Y, f(X)) ==> yes.

% 8.3 Types.
var(foo) ==> no.
var(_) ==> yes.
foo = X, var(X) ==> no.
atom(atom), atom('string'), atom([]) ==> yes.
atom(a(b)) ; atom(_) ; atom(6) ; atom(3.3) ==> no.
integer(3), integer(-3), integer(123456789012345678901234567890) ==> yes.
integer(3.3) ; integer(_) ; integer(atom) ==> no.
float(3.3), float(-3.3) ==> yes.
float(3) ; float(atom) ; float(_) ==> no.
atomic(atom), atomic(6), atomic(3.3) ==> yes.
atomic(a(b)) ; atomic(_) ==> no.
compound(-a), compound(a(b)), compound([a]), compound(-(1)) ==> yes.
compound(33.3) ; compound(-33.3) ; compound(_) ; compound(a) ; compound([]) ==> no.
nonvar(33.3), nonvar(foo), nonvar(a(b)), X = foo, nonvar(X) ==> yes.
nonvar(_) ==> no.
number(3), number(3.3), number(-3) ==> yes.
number(a) ; number(_) ==> no.
callable(a), callable((1, 2)) ==> yes.
callable(3) ; callable(_) ==> no.
ground(3), \+ ground(a(1, _)) ==> yes.
acyclic_term(a(1, _)), X = f(X), \+ acyclic_term(X) ==> yes.

% 8.4 Comparing terms.
1.0 @=< 1, 1.0 @< 1, 2.0 @< 1 ==> yes.
1 \== 1 ==> no.
aardvark @=< zebra, short @=< short, short @=< shorter ==> yes.
short @>= shorter ==> no.
foo(a, b) @< north(a) ==> no.
foo(b) @> foo(a), foo(a, _) @< foo(b, _) ==> yes.
X @=< X, X == X, _ \== _ ==> yes.
X @< Y, Y @< X ; foo(X, a) @< foo(Y, b), Y @< X ==> no.
( X @=< Y ; Y @=< X ) ==> yes.
X == Y, X = Y ==> no.
_ == _ ==> no.
compare(O, 3, 5) ==> O = [<].
compare(O, d, d) ==> O = [=].
compare(O, O, <) ==> O = [<].
compare(<, <, <) ==> no.
compare(1 + 2, 3, 3.0) ==> error type_error(atom, 1 + 2).
compare(>=, 3, 3.0) ==> error domain_error(order, >=).
sort([1, 1], L) ==> L = [[1]].
sort([1 + 1, z, a, V, 1, 2, V, 1, 7.0, 8.0, 1 + 2, 8.0, -a, -X, a], L), X = x ==> L = [[_, 7.0, 8.0, 1, 2, a, z, -x, -a, 1 + 1, 1 + 2]].
sort([X, 1], [1, 1]) ==> X = [1].
sort([1, 1], [1, 1]) ==> no.
sort([V], V) ==> yes.
sort([f(U), U, U, f(V), f(U), V], L), ( L == [U, V, f(U), f(V)] ; L == [V, U, f(V), f(U)] ) ==> yes.
sort([a], [b|c]) ==> error type_error(list, [b|c]).
keysort([1-1, 1-1], L) ==> L = [[1-1, 1-1]].
Pairs = [1-2|Pairs], keysort(Pairs, _) ==> error type_error(list, _).
keysort([V-V], V) ==> yes.
keysort([a-1], [b]) ==> error type_error(pair, b).
sort(_, _) ==> error instantiation_error.
sort([a|b], _) ==> error type_error(list, [a|b]).
keysort([2-99, 1-a, 3-f(_), 1-z, 1-a, 2-44], L) ==> L = [[1-a, 1-z, 1-a, 2-99, 2-44, 3-f(_)]].
keysort([X-1, 1-1], [2-1, 1-1]) ==> X = [2].
keysort([a], _) ==> error type_error(pair, a).

% 8.5 Making and taking apart.
functor(foo(a, b, c), foo, 3) ==> yes.
functor(foo(a, b, c), X, Y) ==> X/Y = [foo/3].
functor(X, foo, 3) ==> X = [foo(_, _, _)].
functor(X, foo, 0) ==> X = [foo].
functor(mats(A, B), A, B) ==> A-B = [mats-2].
functor(foo(a), foo, 2) ; functor(foo(a), fo, 1) ==> no.
functor(1, X, Y) ==> X/Y = [1/0].
functor(X, 1.1, 0) ==> X = [1.1].
functor([_|_], '.', 2), functor([], [], 0) ==> yes.
functor(_, _, 3) ==> error instantiation_error.
functor(_, foo, _) ==> error instantiation_error.
functor(_, foo, a) ==> error type_error(integer, a).
functor(_, 1.5, 1) ==> error type_error(atom, 1.5).
functor(_, foo(a), 1) ==> error type_error(atomic, foo(a)).
current_prolog_flag(max_arity, Most), N is Most + 1, functor(_, foo, N) ==> error representation_error(max_arity).
functor(_, foo, -1) ==> error domain_error(not_less_than_zero, -1).
arg(1, foo(a, b), X) ==> X = [a].
arg(1, foo(a, b), a), arg(1, foo(X), u(X)) ==> yes.
arg(-3, foo(a), _) ==> error domain_error(not_less_than_zero, -3).
arg(1, foo(X, b), a) ==> X = [a].
arg(1, foo(X, b), Y) ==> X-Y = [A-A].
arg(1, foo(a, b), b) ; arg(0, foo(a, b), foo) ; arg(3, foo(3, 4), _) ==> no.
arg(_, foo(a, b), a) ==> error instantiation_error.
arg(1, _, a) ==> error instantiation_error.
arg(0, atom, _) ==> error type_error(compound, atom).
arg(0, 3, _) ==> error type_error(compound, 3).
arg(a, foo(a), _) ==> error type_error(integer, a).
foo(a, b) =.. L ==> L = [[foo, a, b]].
T =.. [foo, a, b] ==> T = [foo(a, b)].
foo(X, b) =.. [foo, a, Y] ==> X-Y = [a-b].
1 =.. [1] ==> yes.
foo(a, b) =.. [foo, a, b], f(X) =.. [f, u(X)] ==> yes.
foo(a, b) =.. [foo, b, a] ==> no.
_ =.. _ ==> error instantiation_error.
_ =.. [foo, a|_] ==> error instantiation_error.
_ =.. [foo|bar] ==> error type_error(list, [foo|bar]).
_ =.. [_, bar] ==> error instantiation_error.
_ =.. [3, 1] ==> error type_error(atom, 3).
_ =.. [1.1, foo] ==> error type_error(atom, 1.1).
_ =.. [a(b), 1] ==> error type_error(atom, a(b)).
_ =.. [f(a)] ==> error type_error(atomic, f(a)).
_ =.. 4 ==> error type_error(list, 4).
_ =.. [] ==> error domain_error(non_empty_list, []).
copy_term(X, Y) ==> X-Y = [_-_].
copy_term(_, 3), copy_term(_, a) ==> yes.
copy_term(a + X, X + b) ==> X = [a].
copy_term(X + X + Y, A + B + B) ==> A-B-X-Y = [C-C-_-_].
copy_term(a, b) ==> no.
copy_term(_, _), copy_term(two(X, X), two(Y, f(Y))) ==> yes.
term_variables(t, L) ==> L = [[]].
term_variables(A + B / C / B - D, L) ==> [A, B, C, D]-L = [[P, Q, R, S]-[P, Q, R, S]].
S = B + T, T = A * B, term_variables(S, L) ==> A-B-L = [P-Q-[Q, P]].
T = A * B, S = B + T, term_variables(S, L) ==> A-B-L = [P-Q-[Q, P]].
term_variables(X + L, L) ==> X = [_].
copy_term(a + X, X + b), copy_term(a + X, X + b) ==> no.
term_variables(A + B + B, L) ==> A-B-L = [X-Y-[X, Y]].
term_variables(t, [x, y|a]) ==> error type_error(list, [x, y|a]).
term_variables(A + B + B, [B|L]) ==> A-L = [X-[X]].

% 8.8 and 8.9: clauses.
clause(cat, true), clause(dog, true) ==> yes.
clause(legs(I, 6), B) ==> I-B = [A-insect(A)].
clause(legs(C, 7), B) ==> C-B = [A-(call(A), call(A))].
clause(insect(I), T) ==> I-T = [ant-true, bee-true].
clause(x, _) ==> no.
clause(legs(A, 6), insect(f(A))) ==> yes.
clause(_, _) ==> error instantiation_error.
clause(4, _) ==> error type_error(callable, 4).
clause(f(_), 5) ==> error type_error(callable, 5).
clause(elk(_), _) ==> error permission_error(access, private_procedure, elk/1).
clause(atom(_), _) ==> error permission_error(access, private_procedure, atom/1).
current_predicate(dog/0) ==> yes.
current_predicate(current_predicate/_) ==> no.
current_predicate(elk/A) ==> A = [1].
current_predicate(foo/_) ==> no.
current_predicate(Name/1), among(Name, [elk, insect]) ==> Name = [insect, elk].
( retract(never(_)) ; clause(never(_), _) ; current_predicate(never/1) ) ==> no.
current_predicate(4) ==> error type_error(predicate_indicator, 4).
current_predicate(dog) ==> error type_error(predicate_indicator, dog).
current_predicate(0/dog) ==> error type_error(predicate_indicator, 0/dog).
asserta(made(1)), asserta(made(2)), assertz(made(3)), retract(made(X)) ==> X = [2, 1, 3].
assertz((made(X, 1) :- X)), retract((made(Y, 1) :- B)) ==> Y-B = [A-call(A)].
assertz((made(X) :- X -> call(X))), retract((made(Y) :- B)) ==> Y-B = [A-(call(A) -> call(A))].
asserta(_) ==> error instantiation_error.
asserta(4) ==> error type_error(callable, 4).
assertz(4) ==> error type_error(callable, 4).
assertz((foo :- 4)) ==> error type_error(callable, 4).
assertz((atom(_) :- true)) ==> error permission_error(modify, static_procedure, atom/1).
asserta((made(X) :- X, call(X))), retract((made(Y) :- B)) ==> Y-B = [A-(call(A), call(A))].
asserta((made(X) :- X, call(X))), retract((made(Y) :- Y, call(Y))) ==> yes.
asserta((foo :- 4)) ==> error type_error(callable, 4).
asserta((atom(_) :- true)) ==> error permission_error(modify, static_procedure, atom/1).
assertz(_) ==> error instantiation_error.
assertz((4 :- true)) ==> error type_error(callable, 4).
assertz(elk(1)) ==> error permission_error(modify, static_procedure, elk/1).
assertz(made(octopus, 8)), retract(made(octopus, 8)), \+ retract(made(octopus, _)) ==> yes.
assertz((limbs(A, 6) :- insect(A))), asserta((limbs(B, 4) :- animal(B))), assertz(limbs(spider, 8)), assertz((limbs(C, 2) :- bird(C))),
    \+ retract(limbs(spider, 6)), retract((limbs(D, 2) :- Body)), Body == bird(D), retract((limbs(X, N) :- Z)) ==> X-N-Z = [P-4-animal(P), Q-6-insect(Q), spider-8-true].
retract((limbs(_, _) :- _)) ==> no.
retractall(made(_)), assertz(made(ant)), assertz(made(bee)), retract(made(I)), write(I), retractall(made(_)), fail prints antbee ==> no.
retractall(insect(spider)), insect(X) ==> X = [ant, bee].
assertz(made(ant)), assertz(made(bee)), retract(made(I)), write(I), retract(made(bee)), fail prints antbee ==> no.
assertz(loop(1)), loop(X), Y is X + 1, assertz(loop(Y)), retract(loop(X)), retract(loop(Y)) ==> Y = [2].
assertz((made(A) :- call(A) -> call(A))), retract((made(C) :- A1 -> B)) ==> C-A1-B = [X-call(X)-call(X)].
retract((_ :- in_eec(_))) ==> error instantiation_error.
retract((4 :- _)) ==> error type_error(callable, 4).
retract((atom(X) :- X == '[]')) ==> error permission_error(modify, static_procedure, atom/1).
assertz(made(1)), assertz((made(2) :- a)), retractall(made(_)), clause(made(_), _) ==> no.
retractall(fresh(_)), \+ fresh(_) ==> yes.
retractall(3) ==> error type_error(callable, 3).
retractall(retractall(_)) ==> error permission_error(modify, static_procedure, retractall/1).
assertz(old(1, 2)), abolish(old/2), old(_, _) ==> error existence_error(procedure, old/2).
abolish(foo/_) ==> error instantiation_error.
abolish(never/2) ==> yes.
assertz(old(1, 1)), assertz(old(2, 2)), old(X, _), abolish(old/2) ==> X = [1, 2].
current_prolog_flag(max_arity, Most), N is Most + 1, abolish(foo/N) ==> error representation_error(max_arity).
number(X, [], []), sort(Y, _, _, _), findall(Z, _, _, _) ==> [X, Y, Z] = [[mine, mine, mine]].
abolish(_/2) ==> error instantiation_error.
abolish(foo) ==> error type_error(predicate_indicator, foo).
abolish(foo(_)) ==> error type_error(predicate_indicator, foo(_)).
abolish(foo/a) ==> error type_error(integer, a).
abolish(5/2) ==> error type_error(atom, 5).
abolish(foo/(-1)) ==> error domain_error(not_less_than_zero, -1).
abolish(abolish/1) ==> error permission_error(modify, static_procedure, abolish/1).
abolish(elk/1) ==> error permission_error(modify, static_procedure, elk/1).

% 8.10 All solutions.
findall(X, (X = 1 ; X = 2), S) ==> S = [[1, 2]].
findall(X + _, X = 1, S) ==> S = [[1 + _]].
findall(_, fail, L) ==> L = [[]].
findall(X, (X = 1 ; X = 1), S) ==> S = [[1, 1]].
findall(X, (X = 2 ; X = 1), [1, 2]) ==> no.
findall(X, (X = 1 ; X = 2), [X, Y]) ==> X-Y = [1-2].
findall(_, _, _) ==> error instantiation_error.
findall(_, 4, _) ==> error type_error(callable, 4).
findall(X, X = 1, [a|b]) ==> error type_error(list, [a|b]).
bagof(X, (X = 1 ; X = 2), X) ==> X = [[1, 2]].
bagof(X, (X = 1 ; X = 2), S) ==> S = [[1, 2]].
with_unknown(warning, bagof(X, (Y^(X = 1 ; Y = 2) ; X = 3), S)) ==> S = [[3]].
bagof(X, (Y^(X = 1 ; Y = 2) ; X = 3), _) ==> error existence_error(procedure, (^)/2).
bagof(X, (X = Y ; X = Z), S) ==> Y-Z-S = [A-B-[A, B]].
bagof(_, fail, _) ==> no.
bagof(1, (Y = 1 ; Y = 2), L) ==> Y-L = [1-[1], 2-[1]].
bagof(f(X, Y), (X = a ; Y = b), L) ==> L = [[f(a, _), f(_, b)]].
bagof(X, Y^((X = 1, Y = 1) ; (X = 2, Y = 2)), S) ==> S = [[1, 2]].
bagof(X, Y^((X = 1 ; Y = 1) ; (X = 2, Y = 2)), S) ==> S = [[1, _, 2]].
bagof(X, (X = Y ; X = Z ; Y = 1), S) ==> Y-Z-S = [A-B-[A, B], 1-_-[_]].
bagof(X, pair(X, Y), L) ==> Y-L = [f(_)-[1, 2]].
bagof(X, link(X, Y), L) ==> Y-L = [1-[1, 1, 2], 2-[1, 2, 2]].
bagof(_, _^_, _) ==> error instantiation_error.
bagof(_, 1, _) ==> error type_error(callable, 1).
setof(X, (X = 2 ; X = 1 ; X = 2), S) ==> S = [[1, 2]].
setof(X, (X = 1 ; X = 2), X) ==> X = [[1, 2]].
setof(X, (X = 2 ; X = 2), S) ==> S = [[2]].
setof(X, (X = Y ; X = Z), S), ( S == [Y, Z] ; S == [Z, Y] ) ==> yes.
setof(X, Y^((X = 1, Y = 1) ; (X = 2, Y = 2)), S) ==> S = [[1, 2]].
with_unknown(warning, setof(X, (Y^(X = 1 ; Y = 2) ; X = 3), S)) ==> S = [[3]].
setof(X, (X = Y ; X = Z ; Y = 1), S), length(S, N) ==> Y-N = [_-2, 1-1].
setof(X, pair(X, Y), L) ==> Y-L = [f(_)-[1, 2]].
setof(X, among(X, [f(U, b), f(V, c)]), L), ( L == [f(U, b), f(V, c)] ; L == [f(V, c), f(U, b)] ) ==> yes.
setof(X, among(X, [V, U, f(U), f(V)]), [a, b, f(a), f(b)]), sort([U, V], L) ==> L = [[a, b]].
setof(X, among(X, [V, U, f(U), f(V)]), [a, b, f(b), f(a)]) ==> no.
setof(X, some(U, V)^among(X, [V, U, f(U), f(V)]), [a, b, f(b), f(a)]) ==> yes.
setof(X-Xs, setof(Y, link(X, Y), Xs), L) ==> Y-L = [_-[1-[1, 2], 2-[1, 2]]].
setof(X-Xs, bagof(Y, trip(X, Y), Xs), L) ==> L = [[1-[1, 2, 1], 2-[2, 1, 2]]].
setof(X, X^(true ; 4), _) ==> error type_error(callable, (true ; 4)).
setof(X, X = 1, [_|1]) ==> error type_error(list, [_|1]).
setof(_, fail, _) ==> no.
setof(1, (Y = 2 ; Y = 1), L) ==> Y-L = [1-[1], 2-[1]].
setof(f(X, Y), (X = a ; Y = b), L) ==> L = [[f(_, b), f(a, _)]].
setof(X, Y^((X = 1 ; Y = 1) ; (X = 2, Y = 2)), S) ==> S = [[_, 1, 2]].
setof(X, among(X, [f(U, b), f(V, c)]), [f(a, c), f(a, b)]), U = V ==> no.
setof(X, among(X, [f(b, U), f(c, V)]), [f(b, a), f(c, a)]) ==> U-V = [a-a].
setof(X, among(X, [V, U, f(U), f(V)]), L), length(L, N) ==> N = [4].
setof(X, link(X, Y), L) ==> Y-L = [1-[1, 2], 2-[1, 2]].
setof(X-Xs, Y^setof(Y, link(X, Y), Xs), L) ==> L = [[1-[1, 2], 2-[1, 2]]].
setof(X-Xs, bagof(Y, link(X, Y), Xs), L) ==> L = [[1-[1, 1, 2], 2-[1, 2, 2]]].

% 8.15 Logic and control.
\+ true ==> no.
\+ ! ==> no.
\+ (!, false) ==> yes.
(X = 1 ; X = 2), \+ (!, fail) ==> X = [1, 2].
\+ 4 = 5 ==> yes.
\+ 3 ==> error type_error(callable, 3).
\+ _ ==> error instantiation_error.
\+ X = f(X) ==> no.
once(X = f(X)) ==> yes.
once(3) ==> error type_error(callable, 3).
once(_) ==> error instantiation_error.
limit(3, repeat), write(on), fail prints ononon ==> no.
false ==> no.
once(!), (X = 1 ; X = 2) ==> X = [1, 2].
once(repeat) ==> yes.
once(fail) ==> no.
repeat, !, fail ==> no.
call(integer, 3), call(functor(F, c), 0), call(call(call(atom_concat, pro), log), A) ==> F-A = [c-prolog].
call(;, X = 1, Y = 2) ==> X-Y = [1-_, _-2].
call(;, (true -> fail), _ = 1) ==> no.
every(>(3), [1, 2]), \+ every(>(3), [1, 2, 3]) ==> yes.
limit(3, every(=(X), Xs)) ==> X-Xs = [_-[], A-[A], B-[B, B]].
call(',', fail, 3) ==> error type_error(callable, (fail, 3)).
call(',', C = !, (X = 1, C ; X = 2)) ==> X = [1, 2].
unknown(1) ==> error existence_error(procedure, unknown/1).

% 8.16 Atoms and numbers as text.
atom_length('enchanted evening', N), atom_length('enchanted\
 evening', M), atom_length('', Z), atom_length('Bartók', U) ==> [N, M, Z, U] = [[17, 17, 0, 6]].
atom_length(scarlet, 5) ==> no.
atom_length(_, 4) ==> error instantiation_error.
atom_length(1.23, _) ==> error type_error(atom, 1.23).
atom_length(atom, '4') ==> error type_error(integer, '4').
atom_length(atom, -4) ==> error domain_error(not_less_than_zero, -4).
atom_concat(hello, ' world', S) ==> S = ['hello world'].
atom_concat(T, ' world', 'small world') ==> T = [small].
atom_concat(hello, ' world', 'small world') ==> no.
atom_concat(A, B, ab) ==> A+B = [''+ab, a+b, ab+''].
atom_concat(small, _, _) ==> error instantiation_error.
atom_concat(f(a), b, _) ==> error type_error(atom, f(a)).
sub_atom(abracadabra, 0, 5, _, S) ==> S = [abrac].
sub_atom(abracadabra, _, 5, 0, S) ==> S = [dabra].
sub_atom(abracadabra, 3, L, 3, S) ==> L-S = [5-acada].
sub_atom(abracadabra, B, 2, A, ab) ==> B-A = [0-9, 7-2].
sub_atom('Banana', 3, 2, _, S) ==> S = [an].
sub_atom(charity, _, 3, _, S) ==> S = [cha, har, ari, rit, ity].
sub_atom(ab, B, L, _, S) ==> B-L-S = [0-0-'', 0-1-a, 0-2-ab, 1-0-'', 1-1-b, 2-0-''].
sub_atom(_, 3, 2, _, _) ==> error instantiation_error.
sub_atom(f(a), 2, 2, _, _) ==> error type_error(atom, f(a)).
sub_atom(banana, _, _, _, 2) ==> error type_error(atom, 2).
sub_atom(banana, a, 2, _, _) ==> error type_error(integer, a).
sub_atom(banana, 2, -3, _, _) ==> error domain_error(not_less_than_zero, -3).
sub_atom(ab, 3, 0, _, _) ; sub_atom(ab, 0, 3, _, _) ; sub_atom(ab, _, _, 3, _) ==> no.
sub_atom('Pécs', B, 2, _, S) ==> B-S = [0-'Pé', 1-éc, 2-cs].
atom_chars('', A), atom_chars([], B), atom_chars('''', C), atom_chars(ant, D) ==> [A, B, C, D] = [[[], ['[', ']'], [''''], [a, n, t]]].
atom_chars(S, [s, o, p]) ==> S = [sop].
atom_chars('North', ['N'|X]) ==> X = [[o, r, t, h]].
atom_chars(soap, [s, o, p]) ==> no.
atom_chars(_, _) ==> error instantiation_error.
atom_chars(_, [a, _]) ==> error instantiation_error.
atom_chars(_, [a, f(b)]) ==> error type_error(character, f(b)).
atom_chars(_, iso) ==> error type_error(list, iso).
atom_chars(f(a), _) ==> error type_error(atom, f(a)).
atom_chars(abc, foo) ==> error type_error(list, foo).
atom_chars(ab, [_, f(b)]) ==> error type_error(character, f(b)).
atom_codes('''', A), atom_codes(ant, B) ==> A-B = [[39]-[97, 110, 116]].
atom_codes(_, [1, a]) ==> error type_error(integer, a).
atom_codes(1, _) ==> error type_error(atom, 1).
char_code(C, 163) ==> C = ['\xa3\'].
atom_codes('', A), atom_codes([], B), atom_codes(S, "sop"), atom_codes('North', [0'N|X]) ==> [A, B, S, X] = [[[], "[]", sop, "orth"]].
atom_codes(soap, "sop") ==> no.
atom_codes(_, _) ==> error instantiation_error.
atom_codes(_, [-1]) ==> error representation_error(character_code).
char_code(a, C), char_code(S, 99), char_code(T, 0'c), char_code(b, 0'b) ==> [C, S, T] = [[97, c, c]].
char_code(ab, _) ==> error type_error(character, ab).
char_code(_, _) ==> error instantiation_error.
char_code(_, -2) ==> error representation_error(character_code).
number_chars(33, A), number_chars(33.0, B), number_chars(3.3, ['3', '.', '3', 'E', +, '0']) ==> A-B = [['3', '3']-['3', '3', '.', '0']].
number_chars(A, [-, '2', '5']), number_chars(B, ['\n', ' ', '3']), number_chars(C, ['0', x, f]), number_chars(D, ['0', '''', a]), number_chars(E, ['4', '2', '.', '0', e, -, '1']) ==> [A, B, C, D, E] = [[-25, 3, 15, 97, 4.2]].
number_chars(_, ['3', ' ']) ==> error syntax_error(_).
number_chars(33, ['3', '3']), number_chars(A, ['3', '.', '3', 'E', +, '0']), number_chars(B, ['4', '.', '2']) ==> A-B = [3.3-4.2].
number_codes(33, "33"), number_codes(33.0, A), number_codes(B, "-25"), number_codes(C, "0'a"), number_codes(D, "42.0e-1") ==> [A, B, C, D] = [["33.0", -25, 97, 4.2]].
number_codes(A, "- 1"), number_codes(B, "/**/ '-'2"), number_codes(1.0e100, C) ==> [A, B, C] = [[-1, -2, "1.0e100"]].
among(Codes, ["+1", "1e9", "1_000", "2'1", "-/**/1", "1.", ""]), catch(number_codes(_, Codes), error(syntax_error(_), _), fail) ==> no.
number_chars(1, [[]|_]) ==> error type_error(character, []).
number_chars(_, _) ==> error instantiation_error.
number_chars(a, _) ==> error type_error(number, a).
number_chars(_, ['4', 2]) ==> error type_error(character, 2).
number_codes(33, A), number_codes(33.0, "3.3E+01"), number_codes(B, " 3"), number_codes(C, "0xf"), number_codes(D, "4.2") ==> [A, B, C, D] = [["33", 3, 15, 4.2]].
number_codes(_, "a") ==> error syntax_error(_).

% 8.17 Flags.
set_prolog_flag(unknown, fail), ( nothing_at_all -> X = called ; X = failed ), set_prolog_flag(unknown, error) ==> X = [failed].
set_prolog_flag(_, off) ==> error instantiation_error.
set_prolog_flag(5, decimals) ==> error type_error(atom, 5).
set_prolog_flag(date, 'July 1988') ==> error domain_error(prolog_flag, date).
set_prolog_flag(debug, trace) ==> error domain_error(flag_value, debug + trace).
set_prolog_flag(max_arity, 40) ==> error permission_error(modify, flag, max_arity).
current_prolog_flag(debug, off), current_prolog_flag(bounded, B) ==> B = [false].
current_prolog_flag(5, _) ==> error type_error(atom, 5).
findall(F, current_prolog_flag(F, _), Fs), among(F, [bounded, integer_rounding_function, char_conversion, debug, max_arity, unknown, double_quotes]), \+ among(F, Fs) ==> no.
current_prolog_flag(warning, _) ==> error domain_error(prolog_flag, warning).
halt(a) ==> error type_error(integer, a).
halt(_) ==> error instantiation_error.

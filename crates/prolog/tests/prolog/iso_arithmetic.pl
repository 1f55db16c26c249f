% More cases, in the form that iso.pl explains.

near(Expression, Wanted) :- Value is Expression, float(Value), abs(Value - Wanted) < 1.0e-4.
fault(Expression, Formal) :- catch(( _ is Expression, Formal = none ), error(Formal, _), true).
unary(Name) :- among(Name, [-, +, abs, sign, float, floor, round, ceiling, truncate, sin, cos, tan, asin, acos, atan, exp, log, sqrt, \]).
binary(Name) :- among(Name, [+, -, *, /, //, mod, rem, div, **, ^, max, min, atan2, >>, <<, /\, \/, xor]).

% 8.6 and 8.7, and 9: arithmetic.
X is 3 + 11.0 ==> X = [14.0].
X = 1 + 2, Y is X * 3 ==> Y = [9].
foo is 77 ==> no.
77 is _ ==> error instantiation_error.
1.0 is 1 ==> no.
0 =\= 1, 0 < 1, 0 =< 1, 1.0 =:= 1, 1.0 >= 1, 3 * 2 =:= 7 - 1 ==> yes.
0 =:= 1 ; 0 > 1 ; 0 >= 1 ; 1.0 < 1 ; 3 * 2 =\= 7 - 1 ==> no.
_ =:= 5 ==> error instantiation_error.
_ < 5 ==> error instantiation_error.
X is 7 + 35, Y is 0 + (3.2 + 11), Z is -(3 - 11) ==> [X, Y, Z] = [[42, 14.2, 8]].
_ is foo + 77 ==> error type_error(evaluable, foo/0).
X is 7 - 35, Y is 20 - (3 + 11), Z is 7 * 35, W is 1.5 * (3.2 + 11) ==> [X, Y, Z, W] = [[-28, 6, 245, 21.299999999999997]].
X is 7 // 35, Y is 7.0 / 35, Z is 140 // (3 + 11), W is 7 // -3, V is -7 // 3, U is 4 / 2 ==> [X, Y, Z, W, V, U] = [[0, 0.2, 10, -2, -2, 2.0]].
_ is 1 // 0 ==> error evaluation_error(zero_divisor).
_ is 1 / 0 ==> error evaluation_error(zero_divisor).
X is 7 mod 3, Y is 0 mod 14, Z is 7 mod -2, W is -7 rem 2, V is -7 div 2 ==> [X, Y, Z, W, V] = [[1, 0, -1, -1, -4]].
_ is 7.5 mod 2 ==> error type_error(integer, 7.5).
_ is 7 mod 0 ==> error evaluation_error(zero_divisor).
A is floor(7.4), B is floor(-0.4), C is round(7.5), D is round(-0.6), E is ceiling(-0.5), F is truncate(-0.5) ==> [A, B, C, D, E, F] = [[7, -1, 8, -1, 0, 0]].
_ is round(_) ==> error instantiation_error.
A is float(7), B is float(5 // 3), C is abs(3 - 11), D is abs(3.5 - 11.0), E is sign(-2.5) ==> [A, B, C, D, E] = [[7.0, 1.0, 8, 7.5, -1.0]].
A is float_integer_part(-2.5), B is float_fractional_part(-2.5) ==> A-B = [-2.0 - -0.5].
current_prolog_flag(max_integer, M), X is M + 1, Y is -M - 2, Z is M * 2 ==> [X, Y, Z] = [[9223372036854775808, -9223372036854775809, 18446744073709551614]].
_ is 1.0e308 * 10 ==> error evaluation_error(float_overflow).
A is 5 ** 3, B is -5.0 ** 3, C is 5 ** -1, D is 0.0 ** 0, E is 5 ** 3.0 ==> [A, B, C, D, E] = [[125.0, -125.0, 0.2, 1.0, 125.0]].
A is 0 ^ 0, B is 3 ^ 1.0, C is 3 ^ 27, D is 1 ^ -1, E is 2 ^ -1.0 ==> [A, B, C, D, E] = [[1, 3.0, 7625597484987, 1, 0.5]].
_ is 2 ^ -1 ==> error type_error(float, 2).
A is sin(0), B is cos(0), C is atan(0), D is exp(0), E is log(1), F is sqrt(1.21) ==> [A, B, C, D, E, F] = [[0.0, 1.0, 0.0, 1.0, 0.0, 1.1]].
abs(4 * atan(1.0) - pi) < 1.0e-15, abs(2 * asin(1) - acos(-1)) < 1.0e-15, abs(tan(0.5) - 0.5463) < 1.0e-4, atan2(1, 0) =:= pi / 2 ==> yes.
_ is log(0) ==> error evaluation_error(undefined).
_ is sqrt(-1.0) ==> error evaluation_error(undefined).
_ is asin(2) ==> error evaluation_error(undefined).
_ is atan2(0, 0) ==> error evaluation_error(undefined).
_ is sin(foo) ==> error type_error(evaluable, foo/0).
A is max(2, 3), B is min(2.0, 3), C is + 7 ==> [A, B, C] = [[3, 2.0, 7]].
A is 16 >> 2, B is 19 >> 2, C is -16 >> 2, D is 19 << 2, E is -16 << 2 ==> [A, B, C, D, E] = [[4, 4, -4, 76, -64]].
A is 10 /\ 12, B is -10 /\ 12, C is 10 \/ 12, D is -10 \/ 12, E is \ \ 10, F is \ 10, G is xor(10, 12) ==> [A, B, C, D, E, F, G] = [[8, 4, 14, -2, 10, -11, 6]].
_ is 1.0 >> 2 ==> error type_error(integer, 1.0).
_ is \ 2.5 ==> error type_error(integer, 2.5).
3 is 3, \+ 3 is 3.0 ==> yes.
1.0 =< 1, 3 * 2 >= 7 - 1, 3 * 2 =< 7 - 1 ==> yes.
1.0 =\= 1 ; 1.0 > 1 ; 3 * 2 < 7 - 1 ; 3 * 2 > 7 - 1 ==> no.
setof(E, Op^X^(among(Op, [=:=, =\=, <, >, =<, >=]), catch(call(Op, X, 5), error(E, _), true)), Es) ==> Es = [[instantiation_error]].
setof(E, F^T^X^(( unary(F), T =.. [F, X] ; binary(F), ( T =.. [F, 77, X] ; T =.. [F, X, 2] ) ), fault(T, E)), Es) ==> Es = [[instantiation_error]].
setof(E, F^T^(( unary(F), T =.. [F, foo] ; binary(F), ( T =.. [F, foo, 77] ; T =.. [F, 3, foo] ) ), fault(T, E)), Es) ==> Es = [[type_error(evaluable, foo/0)]].
setof(E, F^T^(among(F, [//, mod, rem, div, >>, <<, /\, \/, xor]), T =.. [F, 1.0, 2], fault(T, E)), Es) ==> Es = [[type_error(integer, 1.0)]].
setof(E, F^T^(among(F, [floor, round, ceiling, truncate, float_integer_part, float_fractional_part]), T =.. [F, 3], fault(T, E)), Es) ==> Es = [[type_error(float, 3)]].
A is 0 + (3 + 11), B is -(7), C is 0 * (3 + 11), D is abs(7), E is 0 // (3 + 11), F is -5 // 3, G is 1 // -12 ==> [A, B, C, D, E, F, G] = [[14, -7, 0, 7, 0, -1, 0]].
near(-(3.2 - 11), 7.8), near(0 - (3.2 + 11), -14.2), near(20.164 / (3.2 + 11), 1.42), near(float(7.3), 7.3), near(abs(3.2 - 11.0), 7.8) ==> yes.
A is 7 / 35, B is 140 / (3 + 11), C is 0 / (3 + 11), D is -5 / 2, E is 1 / -10 ==> [A, B, C, D, E] = [[0.2, 10.0, 0.0, -2.5, -0.1]].
A is round(7.6), B is round(-2.5), C is round(0.49999999999999994) ==> [A, B, C] = [[8, -2, 0]].
current_prolog_flag(max_integer, M), R is float(M) * 2, X is floor(R), Y is -1 - M - 1 ==> X-Y = [18446744073709551616 - -9223372036854775809].
A is sin(0.0), B is cos(0.0), C is atan(0.0), D is exp(0.0), E is log(1.0), F is sqrt(0.0), G is sqrt(1) ==> [A, B, C, D, E, F, G] = [[0.0, 1.0, 0.0, 1.0, 0.0, 0.0, 1.0]].
Pi is atan(1.0) * 4, near(Pi, 3.14159), near(sin(Pi / 2.0), 1), near(cos(Pi / 2.0), 0), near(exp(1.0), 2.71828), near(log(2.71828), 1) ==> yes.
near(asin(0), 0), near(acos(0) * 2, pi), near(acos(1), 0), near(atan2(0, -1), pi), near(atan2(0, 1), 0) ==> yes.
among(T, [log(0.0), acos(1.5), -1.0 ** 0.5]), fault(T, E) ==> E = [evaluation_error(undefined), evaluation_error(undefined), evaluation_error(undefined)].
A is 3 ^ 3, B is 2 ^ -1.5, C is 0.0 ^ 0, D is -1 ^ -1, near(B, 0.35355) ==> [A, C, D] = [[27, 1.0, -1]].
A is max(2.0, 3), B is max(2, 3.0), C is min(2, 3), D is min(2, 3.0), max(0, 0.0) =:= 0, min(0, 0.0) =:= 0 ==> [A, B, C, D] = [[3, 3.0, 2, 2]].
A is 16 << 2, B is (17 * 256 + 125) /\ 255, C is 125 \/ 255, D is xor(125, 255), E is xor(-10, 12) ==> [A, B, C, D, E] = [[64, 125, 255, 130, -6]].

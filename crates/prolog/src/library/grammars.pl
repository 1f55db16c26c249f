% The nonterminals of library(dcg/basics), over codes.

eos([], []).
remainder(Rest, Rest, []).
string([], S, S).
string([Code|Codes], [Code|S0], S) :- string(Codes, S0, S).
string_without(Ends, Codes, S0, S) :-
    ( string(Ends) -> string_codes(Ends, List) ; List = Ends ), '$run'('$is_none_of'(List), Codes, S0, S).
'$is_none_of'(List, Code) :- \+ memberchk(Code, List).
'$is_of'(Type, Code) :- code_type(Code, Type).

% The longest run of codes that pass a test.
'$run'(Test, [Code|Codes], [Code|S0], S) :- call(Test, Code), !, '$run'(Test, Codes, S0, S).
'$run'(_, [], S, S).

blank([Code|S], S) :- nonvar(Code), code_type(Code, space).
blanks(S0, S) :- ( blank(S0, S1) -> blanks(S1, S) ; S = S0 ).
white([Code|S], S) :- nonvar(Code), code_type(Code, white).
whites(S0, S) :- ( white(S0, S1) -> whites(S1, S) ; S = S0 ).
nonblank(Code, [Code|S], S) :- code_type(Code, graph).
nonblanks(Codes, S0, S) :- '$run'('$is_of'(graph), Codes, S0, S).
eol(S0, S) :- ( S0 = [10|S1] -> S = S1 ; S0 = [13, 10|S1] -> S = S1 ; eos(S0, S) ).
blanks_to_nl(S0, S) :- ( S0 = [10|S1] -> S = S1 ; blank(S0, S1) -> blanks_to_nl(S1, S) ; eos(S0, S) ).
digit(Code, [Code|S], S) :- code_type(Code, digit).
digits(Codes, S0, S) :- '$run'('$is_of'(digit), Codes, S0, S).

% With a value, these write it.
integer(Value, S0, S) :- nonvar(Value), !, '$written'(Value, S0, S).
integer(Value, S0, S) :- '$signed'(Codes, S0, S), number_codes(Value, Codes).
float(Value, S0, S) :- nonvar(Value), !, '$written'(Value, S0, S).
float(Value, S0, S) :- number(Value, S0, S), float(Value).
number(Value, S0, S) :- nonvar(Value), !, '$written'(Value, S0, S).
number(Value, S0, S) :-
    '$signed'(Whole, S0, S1),
    ( S1 = [0'.|T1], digits([D|Ds], T1, S2) -> Part = [0'., D|Ds] ; S2 = S1, Part = [] ),
    (   S2 = [E|T2], memberchk(E, [0'e, 0'E]), '$signed'(Power, T2, S3)
    ->  ( Part == [] -> Point = [0'., 0'0] ; Point = Part ), append([Whole, Point, [0'e|Power]], Codes), S = S3
    ;   append(Whole, Part, Codes), S = S2
    ),
    number_codes(Value, Codes).
'$written'(Value, S0, S) :- '$convert'(codes, Value, Codes), append(Codes, S, S0).
'$signed'(Codes, S0, S) :-
    ( S0 = [0'-|S1] -> Codes = [0'-, D|Ds] ; S0 = [0'+|S1] -> Codes = [D|Ds] ; S1 = S0, Codes = [D|Ds] ),
    digits([D|Ds], S1, S).

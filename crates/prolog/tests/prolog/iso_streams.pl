% More cases, in the form that iso.pl explains. The file `f` is one that the test's host keeps in memory.

% Goal reads the text, which is the current input and has the alias `from`. Left is what it leaves, or `past`.
on(Text, Goal) :- on(Text, Goal, _).
on(Text, Goal, Left) :- atom_codes(Text, Codes), reading(text, Codes, Goal, Rest), ( Rest == past -> Left = past ; atom_codes(Left, Rest) ).
reading(Type, Codes, Goal, Left) :-
    writing(binary, every(put_byte, Codes), _), open(f, read, S, [alias(from), type(Type), eof_action(error)]), set_input(S),
    call_cleanup(( Goal, !, ( stream_property(S, end_of_stream(past)) -> Left = past ; left(Type, S, Left) ) ), close(S)).
% Goal writes to the current output, which has the alias `to`.
writing(Type, Goal, Codes) :-
    current_output(Old), open(f, write, S, [alias(to), type(Type)]), set_output(S), call_cleanup(once(Goal), ( close(S), set_output(Old) )),
    open(f, read, T, [type(binary)]), left(binary, T, Codes), close(T).
left(Type, S, Codes) :-
    ( Type == text -> get_code(S, Code) ; get_byte(S, Code) ), ( Code == -1 -> Codes = [] ; Codes = [Code|Rest], left(Type, S, Rest) ).

converting(Pairs, Goal) :- setup_call_cleanup(every(conversion(on), Pairs), once(Goal), every(conversion(off), Pairs)).
conversion(on, From-To) :- char_conversion(From, To).
conversion(off, From-_) :- char_conversion(From, From).

% Each of the seven kinds of operator has its own name while Goal runs.
with_operators(Goal) :- Kinds = [fx, fy, xfx, xfy, yfx, xf, yf], setup_call_cleanup(every(own_operator(100), Kinds), once(Goal), every(own_operator(0), Kinds)).
own_operator(Priority, Kind) :- op(Priority, Kind, Kind).
is_read(Text) :- catch(on(Text, read(_)), error(syntax_error(_), _), fail).

% 6 Syntax.
on('f(:-, ;, [:-, :-|:-]). f('','', a). [a, '',''|v]. [a, b|'','']. ', (read(A), read(B), read(C), read(D))) ==> [A, B, C, D] = [[f(:-, ;, [:-, :-|:-]), f(',', a), [a, ','|v], [a, b|',']]].
on('.(a, .(b, [])). .(a, b). ''{}''('',''(a, b)). "jim". "". ', (read(A), read(B), read(C), read(D), read(E))) ==> [A, B, C, D, E] = [[[a, b], [a|b], {a, b}, [106, 105, 109], []]].
among(Flag, [chars, atom, codes]), set_prolog_flag(double_quotes, Flag), on('"jim"-"". ', read(T)) ==> T = [[j, i, m]-[], jim-'', [106, 105, 109]-[]].
among(Text, ['f(,,a).', '[a,,|v].', '[a,b|,].', 'f(a:-b).', '- = - .', '(a|b).', '`a`.', '1_000.', '1e9.', '''\t''.', '''\\e''.']), is_read(Text) ==> no.
with_operators(( among(Text, ['fx fx 1.', '1 xf xf.', '1 xfx 2 xfx 3.']), is_read(Text) )) ==> no.
with_operators(every(is_read, ['fx (fx 1).', '(1 xf) xf.', '(1 xfx 2) xfx 3.', '1 xfx (2 xfx 3).'])) ==> yes.
with_operators(on('[fy fy 1, 1 xfy 2 xfy 3, 1 xfy 2 yfx 3, fy 2 yf, 1 yf yf, 1 yfx 2 yfx 3].', read(T))) ==> T = [[fy(fy(1)), xfy(1, xfy(2, 3)), xfy(1, yfx(2, 3)), fy(yf(2)), yf(yf(1)), yfx(yfx(1, 2), 3)]].
with_operators(writeq([yfx(fy(1), 2), yfx(1, (a, b)), yfx(a, -1), -(yf(a)), -(a ^ 2), 1.0e100, '\0\'])) prints '[(fy 1)yfx 2,1 yfx (a,b),a yfx-1,- (a yf),- (a^2),1.0e100,''\\x0\\'']' ==> yes.
on('X \\== table, public = xor.', read(T)) ==> T = [(_ \== (table), (public) = (xor))].
setup_call_cleanup(op(1105, xfy, '|'), on('(a|b).', read(T)), op(0, xfy, '|')) ==> T = ['|'(a, b)].

% 8.11 Streams.
current_input(S), stream_property(S, alias(A)) ==> A = [user_input].
current_output(foo) ==> error domain_error(stream, foo).
set_input(_) ==> error instantiation_error.
set_input(user_output) ==> error permission_error(input, stream, user_output).
set_output(user_input) ==> error permission_error(output, stream, user_input).
set_output(nowhere) ==> error existence_error(stream, nowhere).
open(f, write, S, [alias(editor)]), write(editor, 'a. '), close(S), open(f, append, T), write(T, 'b.'), close(T), open(f, read, U), read(U, X), read(U, Y), read(U, Z), close(U) ==> [X, Y, Z] = [[a, b, end_of_file]].
open(f, write, S, [type(binary)]), put_byte(S, 200), close(S), open(f, read, T, [type(binary)]), peek_byte(T, A), get_byte(T, B), get_byte(T, C), close(T) ==> [A, B, C] = [[200, 200, -1]].
open(f, write, S), close(S), open(f, read, T, [alias(spent)]), get_char(T, _), call_cleanup(get_char(spent, _), close(T)) ==> error permission_error(input, past_end_of_stream, spent).
open(f, write, S), write(S, xy), close(S), open(f, read, T, [reposition(true)]), stream_property(T, position(P)), get_char(T, A), set_stream_position(T, P), get_char(T, B), get_char(T, _), at_end_of_stream(T), close(T) ==> A-B = [x-x].
open(f, write, S), findall(M-F, (stream_property(S, mode(M)), stream_property(S, file_name(F))), L), close(S) ==> L = [[write-f]].
open(f, write, S), close(S), write(S, a) ==> error existence_error(stream, _).
open(_, read, _) ==> error instantiation_error.
open(f, 1, _) ==> error type_error(atom, 1).
open(f, red, _) ==> error domain_error(io_mode, red).
open(f, read, s) ==> error uninstantiation_error(s).
open(f(1), read, _) ==> error domain_error(source_sink, f(1)).
open(f, write, _, [bar]) ==> error domain_error(stream_option, bar).
open(f, write, _, [alias(user_input)]) ==> error permission_error(open, source_sink, alias(user_input)).
open(absent, read, _) ==> error existence_error(source_sink, absent).
close(_) ==> error instantiation_error.
close(user_output, [foo]) ==> error domain_error(close_option, foo).
close(user_error), flush_output(user_error), flush_output ==> yes.
flush_output(user_input) ==> error permission_error(output, stream, user_input).
stream_property(foo, _) ==> error domain_error(stream, foo).
stream_property(_, foo) ==> error domain_error(stream_property, foo).
on('', (current_input(S), stream_property(S, file_name(F)), stream_property(S, input))) ==> F = [f].
writing(text, (current_output(S), findall(T, stream_property(T, output), Ts), among(S, Ts), length(Ts, N), N >= 3), _) ==> yes.
on(a, (\+ at_end_of_stream, get_char(_), at_end_of_stream(from))) ==> yes.
set_stream_position(user_input, foo) ==> error domain_error(stream_position, foo).
on(a, (current_input(S), stream_property(S, position(P)), set_stream_position(user_input, P))) ==> error permission_error(reposition, stream, user_input).

% 8.12 and 8.13: characters and bytes.
on('qwe', (get_char(A), get_code(B), peek_char(C), peek_code(D))) ==> [A, B, C, D] = [[q, 0'w, e, 0'e]].
on('qwe', (\+ get_char(p), get_char(X))) ==> X = [w].
on('', (peek_char(A), peek_code(B), get_char(C))) ==> [A, B, C] = [[end_of_file, -1, end_of_file]].
get_char(user_output, _) ==> error permission_error(input, stream, user_output).
get_char(1) ==> error type_error(in_character, 1).
get_code(a) ==> error type_error(integer, a).
peek_code(-2) ==> error representation_error(in_character_code).
put_char(t), put_code(0'a), nl, put_char('\'') prints 'ta\n\'' ==> yes.
put_char(_) ==> error instantiation_error.
put_char(1) ==> error type_error(character, 1).
put_char(_, a) ==> error instantiation_error.
put_code(-1) ==> error representation_error(character_code).
nl(user_input) ==> error permission_error(output, stream, user_input).
get_byte(user_input, _) ==> error permission_error(input, text_stream, user_input).
get_byte(user_input, 256) ==> error type_error(in_byte, 256).
put_byte(user_output, 65) ==> error permission_error(output, text_stream, user_output).
put_byte(256) ==> error type_error(byte, 256).
among(How, [get_char, get_code, peek_char, peek_code]), on(pen, call(How, X), Left) ==> X-Left = [p-en, 0'p-en, p-pen, 0'p-pen].
among(How, [get_char, get_code, peek_char, peek_code]), on('''a''', call(How, from, X), Left) ==> X-Left = [''''-'a''', 39-'a''', ''''-'''a''', 39-'''a'''].
among(How-X, [get_char-q, get_code-0'q, peek_char-q, peek_code-0'q]), on(pen, \+ call(How, from, X), Left) ==> Left = [en, en, pen, pen].
among(How, [get_char, get_code, peek_char, peek_code]), on('', call(How, from, X), Left) ==> X-Left = [end_of_file-past, -1-past, end_of_file-'', -1-''].
on('', (get_char(_), peek_char(from, _))) ==> error permission_error(input, past_end_of_stream, from).
among(How, [get_code, peek_char, peek_code, get_byte, peek_byte, read]), catch(call(How, user_output, _), error(permission_error(input, stream, user_output), _), fail) ==> no.
among(How, [get_byte, peek_byte]), reading(binary, [7, 200], call(How, X), Left) ==> X-Left = [7-[200], 7-[7, 200]].
among(How, [get_byte, peek_byte]), reading(binary, [7, 200], call(How, from, X), Left) ==> X-Left = [7-[200], 7-[7, 200]].
among(How, [get_byte, peek_byte]), reading(binary, [7, 200], \+ call(How, from, 8), Left) ==> Left = [[200], [7, 200]].
among(How, [get_byte, peek_byte]), reading(binary, [], call(How, from, X), Left) ==> X-Left = [-1-past, -1-[]].
reading(binary, [7], get_char(from, _), _) ==> error permission_error(input, binary_stream, from).
writing(text, (put_char(a), put_char(to, 'B'), put_code(0'c), put_code(to, 0'd), nl, nl(to)), Codes) ==> Codes = ["aBcd\n\n"].
writing(binary, (put_byte(7), put_byte(to, 200)), Bytes) ==> Bytes = [[7, 200]].
writing(binary, write(to, a), _) ==> error permission_error(output, binary_stream, to).
among(How, [put_char, put_code, put_byte]), catch(call(How, nowhere, _), error(E, _), true) ==> E = [instantiation_error, instantiation_error, instantiation_error].
among(How, [put_char, put_code, put_byte]), catch(call(How, user_output, ty), error(type_error(Type, ty), _), true) ==> Type = [character, integer, byte].
nl(_) ==> error instantiation_error.

% 8.14 Reading and writing terms.
on('term1. term2. ', (read(A), read(B))) ==> A-B = [term1-term2].
on('foo(A+Roo, A+_). ', read_term(T, [variables(V), variable_names(N), singletons(S)])) ==> T-V-N-S = [foo(A+B, A+C)-[A, B, C]-['A' = A, 'Roo' = B]-['Roo' = B]].
on('3.1. term2. ', (\+ read(4.1), read(T))) ==> T = [term2].
on('foo 123. term2. ', (catch(read(_), error(syntax_error(_), _), true), read(T))) ==> T = [term2].
on('3.1', read(_)) ==> error syntax_error(_).
on('3.1', catch(read(_), error(syntax_error(_), _), true), Left) ==> Left = [past].
on('one. two.', read(from, one), Left) ==> Left = [' two.'].
on('% nothing', read(T), Left) ==> T-Left = [end_of_file-past].
writing(text, (write_term(to, [1, 2], []), write_term(to, 'a b', []), writeq(to, 'a b'), write_canonical(to, 1 + 2)), Codes) ==> Codes = ["[1,2]a b'a b'+(1,2)"].
read_term(_, [bar]) ==> error domain_error(read_option, bar).
write_term([1, 2, 3], []) prints '[1,2,3]' ==> yes.
write_canonical([1, 2]) prints '\'.\'(1,\'.\'(2,[]))' ==> yes.
write_term('1<2', []), writeq('1<2') prints '1<2\'1<2\'' ==> yes.
writeq('$VAR'(0)), write_term('$VAR'(1), [numbervars(false)]), write_term('$VAR'(51), [numbervars(true)]) prints 'A$VAR(1)Z1' ==> yes.
writeq([- 1, -(1), -(-(1)), 1 - -1, -a, -(-a), -(-), \+ (a, b), (a :- b, c), f((a, b)), {a, b}, 2 * (1 + 3), 1 mod 2, - (1 ^ 2)]) prints '[-1,- (1),- - (1),1- -1,-a,- -a,- (-),\\+ (a,b),(a:-b,c),f((a,b)),{a,b},2*(1+3),1 mod 2,- (1^2)]' ==> yes.
write_term(1, [quoted(maybe)]) ==> error domain_error(write_option, quoted(maybe)).
write_term(1, [_]) ==> error instantiation_error.
write_term(1, 2) ==> error type_error(list, 2).
op(30, xfy, ++), current_op(P, T, ++), op(0, xfy, ++), \+ current_op(_, _, ++) ==> P-T = [30-xfy].
op(30, xfy, ++), op(40, yfx, ++), current_op(P, T, ++), op(0, yfx, ++) ==> P-T = [40-yfx].
op(max, xfy, ++) ==> error type_error(integer, max).
op(-30, xfy, ++) ==> error domain_error(operator_priority, -30).
op(1201, xfy, ++) ==> error domain_error(operator_priority, 1201).
op(30, _, ++) ==> error instantiation_error.
op(30, yfy, ++) ==> error domain_error(operator_specifier, yfy).
op(30, xfy, 0) ==> error type_error(list, 0).
op(30, xfy, [a, 1]) ==> error type_error(atom, 1).
op(50, yf, *) ==> error permission_error(create, operator, *).
op(0, yfx, ++), \+ current_op(_, _, ++) ==> yes.
op(30, xfy, ++), op(40, xfx, ++), current_op(P, T, ++), op(0, xfx, ++) ==> P-T = [40-xfx].
op(30, xfy, ++), call_cleanup(op(50, yf, ++), op(0, xfy, ++)) ==> error permission_error(create, operator, ++).
op(1000, xfy, ',') ==> error permission_error(modify, operator, ',').
current_op(P, xfy, O), among(O, [;, ->, ',', ^]) ==> P-O = [1000-(','), 1050-(->), 1100-(;), 200-(^)].
current_op(1201, _, _) ==> error domain_error(operator_priority, 1201).
current_op(_, yfy, _) ==> error domain_error(operator_specifier, yfy).
current_op(_, _, 5) ==> error type_error(atom, 5).
char_conversion(&, ','), current_char_conversion(&, X), char_conversion(&, &), current_char_conversion(&, Y) ==> X-Y = [(',')-(&)].
char_conversion(_, a) ==> error instantiation_error.
char_conversion(ab, a) ==> error representation_error(character).
converting([(&)-(',')], on('a&b. &', read(T), Left)) ==> T-Left = [(a, b)-' &'].
converting([(^)-''''], on('^b+c^. ^', read(T), Left)) ==> T-Left = ['b+c'-' ^'].
converting(['A'-a], on('''A+c''+A.', read(T))) ==> T = ['A+c'+a].
converting([(&)-(','), (^)-'''', 'A'-a], on('A&A. ''AAA''. ^A&A^.', (read(X), read(Y), read(Z)))) ==> [X, Y, Z] = [[(a, a), 'AAA', 'a,a']].
converting([(&)-(','), (&)-(&)], on('& .', read(T))) ==> T = [&].
converting(['%'-(+)], on('0''%%"%"%1.', read(T))) ==> T = [37 + [37] + 1].
converting([x-é], on('f(x, ''x''). x', read(T), Left)) ==> T-Left = [f(é, x)-' x'].
converting([x-y], (set_prolog_flag(char_conversion, off), on('x.', read(A)), set_prolog_flag(char_conversion, on), on('x.', read(B)))) ==> A-B = [x-y].
length(Xs, 400), every(=(x), Xs), writing(text, (write(Xs), write('. x')), Codes), converting([x-é], reading(text, Codes, read(T), Left)), every(==(é), T), length(T, N) ==> N-Left = [400-" x"].
converting(['A'-a, á-a], setof(C, current_char_conversion(C, a), Cs)) ==> Cs = [['A', a, á]].

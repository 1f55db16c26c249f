% Atoms, strings and streams.

atom_concat(A, B, Whole) :- '$concatenation'(atom, A, B, Whole).
string_concat(A, B, Whole) :- '$concatenation'(string, A, B, Whole).
text_concat(A, B, Whole) :-
    ( member(X, [A, B, Whole]), string(X) -> string_concat(A, B, Whole) ; atom_concat(A, B, Whole) ).
'$concatenation'(Form, A, B, Whole) :-
    (   nonvar(A), nonvar(B) -> '$concat'(Form, A, B, Whole)
    ;   nonvar(B) -> '$part'(Form, Whole, Length, _, 0, B), '$slice'(Form, Whole, 0, Length, A)
    ;   '$part'(Form, Whole, 0, Length, Rest, A), '$slice'(Form, Whole, Length, Rest, B)
    ).

sub_atom(Whole, Before, Length, After, Part) :- '$part'(atom, Whole, Before, Length, After, Part).
sub_string(Whole, Before, Length, After, Part) :- '$part'(string, Whole, Before, Length, After, Part).
'$part'(Form, Whole, Before, Length, After, Part) :-
    '$text_length'(Form, Whole, Size),
    '$may_be_length'(Before), '$may_be_length'(Length), '$may_be_length'(After),
    ( var(Part) -> true ; '$text_length'(Form, Part, Length) ),
    (   nonvar(Before) -> true
    ;   nonvar(Length), nonvar(After) -> Before is Size - Length - After, Before >= 0
    ;   nonvar(Part) -> '$occurrence'(Whole, Part, 0, Before)
    ;   between(0, Size, Before)
    ),
    Rest is Size - Before,
    ( nonvar(Length) -> true ; nonvar(After) -> Length is Rest - After, Length >= 0 ; between(0, Rest, Length) ),
    After is Rest - Length, After >= 0,
    (   var(Part) -> '$slice'(Form, Whole, Before, Length, Part)
    ;   '$convert'(string, Part, Text), '$slice'(string, Whole, Before, Length, Text)
    ).
'$text_length'(atom, Text, Length) :- atom_length(Text, Length).
'$text_length'(string, Text, Length) :- string_length(Text, Length).
'$occurrence'(Whole, Part, From, At) :-
    '$find'(Whole, Part, From, First), ( At = First ; Next is First + 1, '$occurrence'(Whole, Part, Next, At) ).

atomic_list_concat(List, Atom) :- atomic_list_concat(List, '', Atom).
atomic_list_concat(List, Separator, Atom) :-
    (   ground(List) -> '$join'(atom, List, Separator, Joined), ( var(Atom) -> Atom = Joined ; '$convert'(atom, Atom, Joined) )
    ;   atom_length(Separator, 0) -> instantiation_error(List)
    ;   '$split'(Atom, Separator, List)
    ).
atomics_to_string(List, String) :- '$join'(string, List, '', String).

atom_number(Atom, Number) :-
    ( nonvar(Atom) -> '$number'(Atom, Number) ; must_be(number, Number), '$convert'(atom, Number, Atom) ).
number_string(Number, String) :-
    (   nonvar(String) -> split_string(String, "", " \t\r\n", [Bare]), '$number'(Bare, Number)
    ;   must_be(number, Number), '$convert'(string, Number, String)
    ).
name(X, Codes) :-
    (   nonvar(X) -> '$convert'(codes, X, Codes)
    ;   atom_codes(Atom, Codes), ( '$number'(Atom, Number) -> X = Number ; X = Atom )
    ).
string_upper(Text, Upper) :- upcase_atom(Text, Atom), atom_string(Atom, Upper).
string_lower(Text, Lower) :- downcase_atom(Text, Atom), atom_string(Atom, Lower).
string_code(At, Text, Code) :- '$may_be_length'(At), At > 0, Before is At - 1, '$slice'(codes, Text, Before, 1, [Code]).
normalize_space(Sink, Text) :-
    split_string(Text, " \t\r\n", " \t\r\n", Words), '$join'(string, Words, ' ', Joined), format(Sink, '~a', [Joined]).

term_to_atom(Term, Atom) :- '$term_text'(Term, Atom, atom(Atom)).
term_string(Term, String) :- '$term_text'(Term, String, string(String)).
'$term_text'(Term, Text, Sink) :- ( var(Text) -> format(Sink, '~q', [Term]) ; read_term_from_atom(Text, Term, []) ).
atom_to_term(Atom, Term, Names) :- read_term_from_atom(Atom, Term, [variable_names(Names)]).

char_type(Char, Type) :- '$character_type'(char, Char, Type).
code_type(Code, Type) :- '$character_type'(code, Code, Type).
'$character_type'(Form, X, Type) :-
    (   var(X), compound(Type), '$arg'(1, Type, Other), nonvar(Other), '$cased'(Type, Other, Own)
    ->  '$as_code'(Form, X, Own), '$code_type'(Type, Form, Own)
    ;   var(X) -> between(0, 255, Code), '$code_type'(Type, Form, Code), '$as_code'(Form, X, Code)
    ;   '$as_code'(Form, X, Code), '$code_type'(Type, Form, Code)
    ).
'$cased'(upper(_), Other, Own) :- '$as_code'(code, Other, Code), '$recased'(upcase_atom, Code, Own).
'$cased'(to_upper(_), Other, Own) :- '$cased'(upper(_), Other, Own).
'$cased'(to_lower(_), Other, Own) :- '$cased'(lower(_), Other, Own).
'$cased'(lower(_), Other, Own) :- '$as_code'(code, Other, Code), '$recased'(downcase_atom, Code, Own).
'$code_type'(digit(Weight), _, Code) :- !, Code >= 0'0, Code =< 0'9, Weight is Code - 0'0.
'$code_type'(xdigit(Weight), _, Code) :- !, Code < 128, atom_codes(Text, [0'0, 0'x, Code]), '$number'(Text, Weight).
'$code_type'(upper(X), Form, Code) :- !, '$is_class'(Code, upper), '$recased'(downcase_atom, Code, Own), '$as_code'(Form, X, Own).
'$code_type'(lower(X), Form, Code) :- !, '$is_class'(Code, lower), '$recased'(upcase_atom, Code, Own), '$as_code'(Form, X, Own).
'$code_type'(to_lower(X), Form, Code) :- !, '$case_of'(to_lower(X), upcase_atom, Form, Code).
'$code_type'(to_upper(X), Form, Code) :- !, '$case_of'(to_upper(X), downcase_atom, Form, Code).
'$code_type'(end_of_file, _, Code) :- !, Code =:= -1.
'$code_type'(Class, _, Code) :- Code >= 0, '$is_class'(Code, Class).
% As in SWI-Prolog, the character is what the type's argument becomes in that case.
'$case_of'(Type, Back, Form, Code) :-
    '$arg'(1, Type, X),
    ( '$recased'(Back, Code, Own), '$as_code'(Form, X, Own) -> true ; '$cased'(Type, X, Code) ).
'$recased'(How, Code, Own) :-
    char_code(Char, Code), ( How == upcase_atom -> upcase_atom(Char, New) ; downcase_atom(Char, New) ),
    ( atom_codes(New, [One]) -> Own = One ; Own = Code ).
'$as_code'(Form, X, Code) :-
    (   integer(X) -> Code = X
    ;   X == end_of_file -> Code = -1
    ;   nonvar(X) -> string_codes(X, [Code])
    ;   Form == char -> char_code(X, Code)
    ;   X = Code
    ).

format(Sink, Pattern, Args) :-
    (   compound(Sink), Sink \= '$stream'(_) -> with_output_to(Sink, '$format'(Pattern, Args))
    ;   '$format'(Sink, Pattern, Args)
    ).
'$format'(Pattern, Args) :- format(Pattern, Args).
% For ~@. The result stays unbound only if the query is stopped.
'$output_of'(Goal, Result) :- ( catch('$written_by'(Goal, Result), Ball, Result = thrown(Ball)) -> true ; Result = failed ).
'$written_by'(Goal, String) :- findall(Own, with_output_to(string(Own), Goal), [String]).

with_output_to(Sink, Goal) :-
    must_be(compound, Sink), Sink =.. [Form, Out|Tail], current_output(Old), '$capture'(Stream),
    set_output(Stream),
    ( catch(Goal, Ball, true) -> Succeeded = true ; Succeeded = false ),
    '$captured'(Stream, Text), set_output(Old), close(Stream),
    ( nonvar(Ball) -> throw(Ball) ; Succeeded == true ),
    '$convert'(Form, Text, Own), ( Tail = [Rest] -> append(Own, Rest, Out) ; Out = Own ).

read_line_to_codes(Stream, Codes) :-
    get_code(Stream, First), ( First == -1 -> Codes = -1 ; '$line'(First, Stream, Own), Codes = Own ).
read_line_to_string(Stream, String) :-
    read_line_to_codes(Stream, Codes), ( Codes == -1 -> String = end_of_file ; string_codes(String, Codes) ).
'$line'(Code, Stream, Codes) :-
    (   ( Code == 10 ; Code == -1 ) -> Codes = []
    ;   ( peek_code(Stream, -1) -> Next = -1 ; get_code(Stream, Next) ),
        ( Code == 13, Next == 10 -> Codes = [] ; Codes = [Code|Rest], '$line'(Next, Stream, Rest) )
    ).

read_stream_to_codes(Stream, Codes) :- '$read_until'(Stream, [], -1, _, Own), Codes = Own.
read_string(Stream, Length, String) :-
    ( var(Length) -> Most = -1 ; must_be(nonneg, Length), Most = Length ),
    '$read_until'(Stream, [], Most, _, Codes), string_codes(Own, Codes), String = Own,
    ( var(Length) -> length(Codes, Length) ; true ).
read_string(Stream, Separators, Padding, Separator, String) :-
    string_codes(Separators, Ends), string_codes(Padding, Skipped), '$skip_codes'(Stream, Skipped),
    '$read_until'(Stream, Ends, -1, End, Codes), string_codes(Whole, Codes),
    split_string(Whole, "", Padding, [String]), Separator = End.
'$skip_codes'(Stream, Codes) :-
    ( peek_code(Stream, Code), memberchk(Code, Codes) -> get_code(Stream, _), '$skip_codes'(Stream, Codes) ; true ).
% Up to so many codes, if that is not negative. The end of the stream is never passed.
'$read_until'(Stream, Ends, Most, End, Codes) :-
    (   ( Most == 0 ; peek_code(Stream, -1) ) -> End = -1, Codes = []
    ;   get_code(Stream, Code), Less is Most - 1,
        ( memberchk(Code, Ends) -> End = Code, Codes = [] ; Codes = [Code|Rest], '$read_until'(Stream, Ends, Less, End, Rest) )
    ).

exists_file(File) :-
    must_be(atomic, File), catch(open(File, read, Stream, [type(binary)]), error(_, _), fail), close(Stream).
read_file_to_codes(File, Codes, _) :- open(File, read, Stream), read_stream_to_codes(Stream, Own), close(Stream), Codes = Own.
read_file_to_string(File, String, Options) :- read_file_to_codes(File, Codes, Options), string_codes(Own, Codes), String = Own.
read_file_to_terms(File, Terms, _) :- open(File, read, Stream), call_cleanup('$read_terms'(Stream, Own), close(Stream)), Terms = Own.
'$read_terms'(Stream, Terms) :- read(Stream, Term), ( Term == end_of_file -> Terms = [] ; Terms = [Term|Rest], '$read_terms'(Stream, Rest) ).

stream_property(Stream, Property) :-
    (   Stream \= '$stream'(_) -> domain_error(stream, Stream)
    ;   \+ memberchk(Property, [input, output, file_name(_), mode(_), alias(_), position(_),
                                end_of_stream(_), eof_action(_), reposition(_), type(_)])
    ->  domain_error(stream_property, Property)
    ;   '$stream_properties'(All), member(Stream-Property, All)
    ).

current_char_conversion(From, To) :-
    ( member(X, [From, To]), nonvar(X), \+ '$is_char'(X) -> type_error(character, X) ; true ),
    '$conversions'(Pairs),
    (   member(From-To, Pairs)
    ;   From = To, ( var(From) -> between(0, 255, Code), char_code(From, Code) ; true ), \+ memberchk(From-_, Pairs)
    ).
'$is_char'(X) :- atom(X), atom_length(X, 1).

% The names of Edinburgh Prolog.
put(Code) :- ( integer(Code) -> put_code(Code) ; put_char(Code) ).
get0(Code) :- get_code(Code).
get(Code) :- get_code(Own), ( Own >= 0, Own =< 32 -> get(Code) ; Code = Own ).
ttyflush :- flush_output(user_output).
display(Term) :- write_term(Term, [ignore_ops(true)]).

% Goals on which gumption and SWI-Prolog must print the same: each one's solutions, or its error.
:- use_module(library(dcg/basics)).
:- dynamic(fact/2).
:- table path/2, even/1, odd/1, cheapest(_, _, min), sentence//0.

edge(a, b, 1). edge(b, c, 5). edge(c, a, 1). edge(a, c, 9). edge(c, d, 2).
path(X, Y) :- path(X, Z), edge(Z, Y, _).
path(X, Y) :- edge(X, Y, _).
even(0).
even(N) :- odd(M), M < 9, N is M + 1.
odd(N) :- even(M), N is M + 1.
cheapest(X, Y, C) :- edge(X, Y, C).
cheapest(X, Y, C) :- cheapest(X, Z, A), edge(Z, Y, B), C is A + B.
sentence --> sentence, [and], sentence.
sentence --> [it].
greeting(Name) --> "hi", blanks, word(Codes), { atom_codes(Name, Codes) }.
blanks --> " ", !, blanks.
blanks --> [].
word([C|Cs]) --> [C], { code_type(C, alpha) }, ( word(Cs) -> [] ; { Cs = [] } ).
peek(X), [X] --> [X].
by_length(Order, A, B) :- atom_length(A, X), atom_length(B, Y), compare(Order, X, Y).
double(X, Y) :- Y is 2 * X.
nat(0).
nat(s(X)) :- nat(X).
down(N) :- N > 0, !, M is N - 1, down(M).
down(0).
endless :- endless.
graph(G) :- vertices_edges_to_ugraph([z], [a-c, a-b, b-d, c-d, e-a, a-b], G).
heap(H) :- list_to_heap([3-c, 1-a, 4-d, 1-b, 2-e], H).

:- if(fail).
branch(1).
:- if(true).
branch(2).
:- else.
branch(3) is no clause.
:- endif.
:- elif(true).
branch(4).
:- elif(true).
branch(5).
:- else.
branch(6).
:- endif.

main :- goal(Template, Goal), catch(findall(Template, Goal, All), error(Error, _), All = Error),
    \+ \+ ( numbervars(Goal-All, 0, _), print(All), nl ), fail.
main.

goal(X, X is E) :- member(E, [2**100, 7/2, 8/2, -7//2, -7 mod 2, 7 rem -2, 2** -1, 2**0.5, 10**15*1.0, 10.0**14, 1.0e-5, 1/3.0, max(1,1.0),
    truncate(1.0e20), gcd(12,18), msb(1000), 1<<70, -(2**70)>>68, 2**64//3, (2**64) mod 7,
    integer(2.5), sign(-3), e, 2^0, cosh(0), 9007199254740993-1, -(-9223372036854775808), abs(-9223372036854775808),
    1152921504606846975+1, 3037000500*3037000500, "a"+0, [0'b]+0, foo+1, 1/0, 0/0.0, float(2**80), (2**200)/(2**199), 1.0e100]).
goal(O, compare(O, A, B)) :- member(A-B, [1-1.0, 2-1.5, a-"a", f(x)-"z", f(b)-g(a), g(a)-f(a,a), 'B'-a]).
goal(S, format(string(S), F, A)) :- member(F-A, ["~w and ~q"-['a b','a b'], "~a~t~10|~w"-[ab,c], "~t~w~10|"-[right], "~t~w~t~11|!"-[mid],
    "~`-t~20|"-[], "~w~t~8+~w~t~8+~w"-[a,b,c], "~2f ~0f ~4f"-[3.14159,2.7,10], "~e ~3e"-[1234.5,0.00012], "~d ~2d ~D"-[42,314,1234567],
    "~8r ~16r ~16R"-[64,255,255], "~c~c~3c"-[104,105,0'!], "~s"-[[104,105]], "~~ ~i~w"-[a,b], "~*c"-[3,0'x], "a~nb~2n"-[], "~w"-hello, "~p"-['A'],
    "~2d"-[-5], "~20f"-[0.1], "~2f"-[100000000000000000000000]]).
goal(S, with_output_to(string(S), writeq(T))) :- member(T, [a+b*c, (a+b)*c, -(1), -(-(1)), 1-(2-3), 1-2-3, 2**3, a=b, [a|b], 'hello world', [], '{}'(x), {a,b},
    f(:-), f((a:-b)), (a:-b,c;d->e), \+a, -a, - - a, 1.0e10, "s\"t", 'it''s', '\n', f(','), (a,b), [(a,b)], a- -1, 1*(2+3), f(;), 'X', aB, é, [-], -(3)*2, -(a)*2, a:b:c, '']).
goal(T, term_to_atom(T, A)) :- member(A, ['foo(X, Y, X)', '0''a', '0x1F', '1.5e3', '"ab"', '`ab`', '[1,2|T]', 'a:-b,c', '- 1', '-1', '\\+ a', 'f(- , a)', '1_000', '2''101', '\'\\x41\\\\u00e9\'']).
goal(L, G) :- member(L-G, [X-append(X,_,[1,2]), X-append([[1],[2,3]],X), X-nth0(1,[a,b],X), I-X-nth1(I,[a,b],X), R-nth1(2,R,x,[a,b]), I-R-nth0(I,[a,b],_,R),
    X-last([1,2],X), X-reverse([1,2,3],X), X-reverse(X,[1,2]), X-permutation([1,2,3],X), X-R-select(X,[1,2],R), X-select(b,[a,b],x,X), X-selectchk(a,[a,b,a],X),
    X-flatten([a,[b,[c],[]],_],X), X-sum_list([1,2.5],X), X-max_list([1,3,2],X), X-min_list([],X), X-max_member(X,[a,f(x),3]), X-min_member(X,[a,3]), X-numlist(1,4,X),
    X-delete([a,f(1),a],a,X), X-subtract([1,2,3],[2],X), X-intersection([1,2,3],[3,1],X), X-union([1,2],[2,3],X), X-list_to_set([b,a,b,1,1.0],X), X-sumlist([],X),
    X-msort([b,a,b],X), X-sort(0,@>=,[1,3,2,3],X), X-sort(1,@<,[f(2,a),f(1,b),f(2,c)],X), X-predsort(by_length,[ccc,a,bb,dd],X), X-length(X,2), X-length([a|b],X),
    X-length(X,-1), X-(length(X,N),(N>=2->!;true)), X-pairs_keys([a-1],X), X-transpose_pairs([a-2,b-1],X), X-group_pairs_by_key([a-1,a-2,b-3],X), X-clumped([a,a,b],X),
    X-Y-nextto(X,Y,[1,2,3]), X-sumlist([a],X), X-maplist(double,[1,2],X), X-maplist([A,B]>>(B is A+1),[1,2],X), X-foldl([A,B,C]>>(C is A+B),[1,2,3],0,X),
    X-include([A]>>(A>1),[1,2,3],X), X-exclude(==(a),[a,b],X), X-Y-partition([A]>>(A<2),[1,2],X,Y), X-convlist([A,B]>>(A>1,B=A),[1,2],X), X-scanl([A,B,C]>>(C is A+B),[1,2],0,X),
    X-ord_union([a,c],[b,c],X), X-ord_subtract([a,b,c],[b],X), X-ord_intersection([a,b],[b,c],X), X-ord_add_element([a,c],b,X), X-ord_symdiff([a,b],[b,c],X),
    X-(numlist(1,40,Ns),foldl([K,A,B]>>(V is K*17 mod 41,put_assoc(V,A,K,B)),Ns,t,T),del_assoc(17,T,_,U),assoc_to_list(U,X)), X-(list_to_assoc([b-1,a-2],T),max_assoc(T,X,_)),
    X-between(1,3,X), X-between(3,1,X), X-between(a,1,X), X-succ(X,4), X-succ(X,0), X-succ(a,X), X-plus(1,X,3), X-limit(2,between(1,inf,X)), X-distinct(X,member(X,[a,b,a])),
    N-X-arg(N,f(a,b),X), X-(T=f(1),setarg(1,T,2),X=T), X-(T=f(1),(setarg(1,T,2),fail;X=T)), X-(T=f(1),(nb_setarg(1,T,g(2)),fail;X=T)), X-(nb_setval(k,f(1)),nb_getval(k,X)),
    X-(b_setval(v,1),(b_setval(v,2),fail;b_getval(v,X))), X-(T=f(_,_),numbervars(T,0,X)), X-(member(X,[1,2])*->true;X=0), X-(fail*->X=1;X=0), X-ignore(fail), X-forall(fail,X),
    X-aggregate_all(count,edge(_,_,_),X), X-aggregate_all(sum(C),edge(_,_,C),X), X-aggregate_all(max(C,A-B),edge(A,B,C),X), X-aggregate_all(min(C),fail,X),
    X-aggregate_all(set(A),edge(A,_,_),X), A-X-aggregate(count,B^C^edge(A,B,C),X), X-findall(A,member(A,[1]),X,[end]),
    X-atom_string(abc,X), X-atom_length(123,X), X-atom_chars(X,['1']), X-atom_number('0x1A',X), X-atom_number(abc,X), X-number_string(X,"42"), X-atom_to_term('p(A,B)',_,X),
    X-atomic_list_concat([a,1,"s"],X), X-atomic_list_concat([a,b],', ',X), X-atomic_list_concat(X,',','a,,b'), X-atomic_list_concat([_],X), X-upcase_atom('aé',X), X-string_upper("ab",X),
    X-split_string("a, b ,c",","," ",X), X-split_string("/a//b/","/","",X), X-split_string("  a  b "," "," ",X), X-split_string(" x ",""," ",X), X-string_concat(a,1,X), X-Y-string_concat(X,Y,"ab"),
    X-sub_string("hello",1,3,_,X), X-sub_atom(héhé,X,_,_,é), X-string_chars(X,[a,b]), X-string_codes("ab",X), X-string_code(2,"abc",X), X-string_length(abc,X), X-term_string(f(a,"s"),X),
    X-name(X,[0'1]), X-char_type(X,digit(5)), X-char_type('A',upper(X)), X-char_type(X,upper(a)), X-char_type(a,lower(X)), X-code_type(0'f,xdigit(X)), X-normalize_space(atom(X),'  a   b '),
    X-text_to_string(hello,X), X-must_be(positive_integer,0), X-must_be(list,[a|_]), X-(copy_term([A,B,A],X)),
    X-phrase(greeting(X),`hi  bob`), X-R-phrase(peek(X),[a,b],R), X-phrase(([a];[b]),X), X-phrase(sentence,[it,and,it,and,it]), X-phrase(1,X),
    X-phrase((blanks,integer(X),whites,eos),` -12 `), X-R-phrase(number(X),`1.5e2x`,R), X-phrase(float(X),`3`), X-phrase(integer(42),X), X-R-phrase(digits(X),`12a`,R),
    X-Y-phrase((string(X),`,`,remainder(Y)),`a,b,c`), X-R-phrase(string_without(",",X),`ab,c`,R), X-R-phrase((nonblanks(X),blanks_to_nl),`ab \nc`,R), X-phrase((digit(X),eol),`7\r\n`),
    X-Y-(gensym(g,X),gensym(g,Y)), X-concat_atom([a,b],-,X), X-sub_term(X,f(a,g(b))), X-option(a(X),[b(1),a=2]), X-option(c(X),[b(1)],none), X-with_output_to(atom(X),writef('%w and %w\\n',[a,f(b)])),
    X-foreach(member(Y,[1,2]),memberchk(Y-X,[1-a,2-a])), X-foreach(member(Y,[1,2]),X=Y), X-call_nth(member(X,[a,b,c]),2), X-N-call_nth(member(X,[a,b]),N),
    X-Y-order_by([desc(X),asc(Y)],member(X-Y,[1-b,2-a,1-a])), X-aggregate_all(count,Y,member(Y,[a,b,a]),X), X-(X=f(_,_),numbervars(X)), X-random(3,4,X),
    X-setof(Y,path(a,Y),X), X-setof(N,even(N),X), X-setof(Y-C,cheapest(a,Y,C),X), X-(\+path(d,_),X=none),
    X-(assertz(fact(1,a)),assertz(fact(2,b)),fact(N,_),M is N+2,assertz(fact(M,c)),X=N), X-(retract(fact(X,c))), X-predicate_property(fact(_,_),number_of_clauses(X)),
    X-with_output_to(atom(X),setup_call_cleanup(write(s),write(g),write(c))), X-with_output_to(atom(X),(setup_call_cleanup(true,member(_,[1,2]),write(c)),write(a),!,write(b))),
    X-with_output_to(atom(X),catch(call_cleanup(throw(x),write(c)),x,write(r))), X-with_output_to(atom(X),(call_cleanup(fail,write(c));write(f))),
    X-(A=f(A),B=f(f(B)),A==B,X=same), X-(A=[1|A],\+is_list(A),cyclic_term(A),copy_term(A,B),A=B,X=ok), X-(flag(k,_,5),flag(k,X,X))]).
goal(L, G) :- member(L-G, [X-branch(X), X-exists_file('no such file'), X-exists_file('.'),
    X-(recordz(k,a),recordz(k,f(_)),recorda(k,c),recorded(k,X)), X-(once(recorded(k,a,R)),erase(R),recorded(k,X)), X-(recordz(g(1),v,R),recorded(g(2),X),recorded(_,X,R)), X-recorded(none,X), X-recordz(_,X),
    X-R-call_with_depth_limit(nat(X),3,R), R-call_with_depth_limit(true,5,R), R-call_with_depth_limit(fail,5,R), R-call_with_depth_limit(endless,50,R),
    R-call_with_depth_limit(down(3),9,R), R-call_with_depth_limit(down(9),3,R), R-call_with_depth_limit(nat(s(a)),9,R), R-call_with_depth_limit(once(endless),9,R),
    X-findnsols(2,A,member(A,[a,b,c,d]),X), X-findnsols(2,A,member(A,[a,b,c]),X), X-findnsols(2,_,fail,X), X-findnsols(0,A,nat(A),X), X-once(findnsols(2,A,nat(A),X)), X-offset(1,member(X,[a,b,c])),
    X-(heap(H),heap_to_list(H,X)), P-K-N-(heap(H),add_to_heap(H,0,z,I),get_from_heap(I,P,K,J),heap_size(J,N)), P-K-(heap(H),min_of_heap(H,P,K)), X-(empty_heap(H),get_from_heap(H,X,_,_)),
    P-X-(heap(H),delete_from_heap(H,P,c,I),heap_size(I,X)), X-(heap(H),singleton_heap(I,9,y),merge_heaps(H,I,J),heap_to_list(J,X)),
    X-graph(X), X-Y-(graph(G),vertices(G,X),edges(G,Y)), X-(graph(G),neighbours(a,G,X)), X-(graph(G),reachable(b,G,X)), X-(graph(G),transitive_closure(G,X)), X-(graph(G),transpose_ugraph(G,X)),
    X-(graph(G),top_sort(G,X)), X-(graph(G),add_edges(G,[d-e],H),top_sort(H,X)), X-(graph(G),add_edges(G,[d-y],X)), X-(graph(G),add_vertices(G,[y,a],X)), X-(graph(G),del_vertices(G,[b,z],X)),
    X-(graph(G),del_edges(G,[a-b,z-a],X)), X-(graph(G),ugraph_union(G,[a-[z],z-[]],X)),
    X-Y-N-(open_string("héllo",S),read_string(S,2,X),read_string(S,N,Y)), X-C-Y-D-(open_string(" a b ,c ",S),read_string(S,","," ",C,X),read_string(S,","," ",D,Y)), X-(open_string("ab",S),read_stream_to_codes(S,X)),
    X-format(atom(X),"~@ ~t~@~8|~w",[write(a),print('B'),c]), X-format(atom(X),"~W",[f('A'),[quoted(true)]]), X-format(atom(X),"~@",[fail]), X-format(atom(_),"~@",[X=1]),
    X-char_type(a,to_lower(X)), X-char_type('A',to_upper(X)), X-char_type(X,to_lower('A')), X-code_type(X,to_upper(0'a)), X-(member(X-Y,[a-a,a-'A','A'-a,'A'-'A']),char_type(X,to_lower(Y))),
    X-max_member(@=<,X,[b,c,a]), X-min_member(@=<,X,[b,a,c]), X-selectchk(a,[b,a,a],x,X), X-proper_length([a|_],X), X-(member(X,[[a,b],[b,a]]),is_ordset(X)), X-Y-ord_union([a],[a,b],X,Y),
    X-ord_intersect([a,b],[b]), X-ord_selectchk(b,[a,b],X), X-(list_to_assoc([b-1,a-2],T),del_max_assoc(T,X,_,_)), X-Y-select_option(a(X),[b(1),a(2)],Y), X-Y-select_option(c(X),[b(1)],Y,none),
    X-term_variables(f(_,_),X,[end]), X-contains_term(g(X),f(g(1))), X-(free_of_var(X,f(_)),free_of_term(b,f(a))), X-Y-random_select(X,[a],Y), X-maybe(0), X-string_code(-1,"a",X),
    X-sub_atom(ab,X,_,_,''), X-sub_string("añb語",X,1,_,"語"), X-msort(["é","z","a"],X), X-(string_concat("é","a",S),sub_string(S,1,1,_,X),X=="a")]).

use gumption_core::{
    Run,
    random::{Generator, IndexedRandom, Rng, generator},
};

use crate::{answers, program};

const FINITE: &str = ":- use_module(library(clpfd)).\n";

fn check(text: &str, cases: &[(&str, &str)]) {
    let mut machine = program(text);
    for (goal, wanted) in cases {
        assert_eq!(answers(&mut machine, goal).join(" ; "), *wanted, "{goal}");
        // As a clause, the goal is compiled and not interpreted.
        let text = format!("{text}\ncompiled :- {goal}.");
        let count = answers(&mut program(&text), "compiled").len();
        assert_eq!(count, wanted.split_terminator(" ; ").count(), "{goal}");
    }
}

#[test]
fn goals_wake_before_anything_can_tell() {
    let text = "first(a) :- !. first(b). :- dynamic(stored/1). stored(a) :- !. stored(b).
        :- table tabled/1. tabled(a).";
    check(
        text,
        &[
            ("dif(X, a), first(X)", "X = b"),
            ("dif(X, a), stored(X)", "X = b"),
            ("dif(X, a), memberchk(X, [a, b])", "X = b"),
            ("dif(X, a), (X = a -> Y = 1 ; Y = 2), X = c", "X = c, Y = 2"),
            ("dif(X, a), X \\= a", "dif(X, a)"),
            ("dif(X, Y), X = Y", ""),
            ("dif(f(X, Y), f(A, B)), X = A, Y = B", ""),
            ("dif(f(X, Y), f(1, 2)), X = 1, Y = 3", "X = 1, Y = 3"),
            ("dif(X, a), findall(X, member(X, [a, b]), L), X = c", "X = c, L = [b]"),
            ("freeze(X, member(Y, [1, 2])), X = a", "X = a, Y = 1 ; X = a, Y = 2"),
            ("freeze(X, Y = 1), freeze(Y, Z = 2), X = 0, Z == 2", "X = 0, Y = 1, Z = 2"),
            ("freeze(X, fail), freeze(Y, true), X = Y, garbage_collect, \\+ Y = 1, fail", ""),
            ("catch((freeze(X, throw(up)), X = 1), B, true)", "B = up"),
            ("when(ground(X + Y), Z is X + Y), Y = 2, X = 1", "X = 1, Y = 2, Z = 3"),
            ("when((nonvar(X) ; ?=(Y, 1)), Z = go), Y = 2", "Y = 2, Z = go"),
            (
                "dif(X, a), catch(tabled(X), error(type_error(T, _), _), X = b)",
                "X = b, T = free_of_attvar",
            ),
        ],
    );
}

#[test]
fn the_usual_programs_give_their_published_answers() {
    let text = format!(
        "{FINITE}
        money([S,E,N,D] + [M,O,R,E] = [M,O,N,E,Y]) :-
            All = [S,E,N,D,M,O,R,Y], All ins 0..9, all_different(All), M #\\= 0, S #\\= 0,
            1000*S + 100*E + 10*N + D + 1000*M + 100*O + 10*R + E #= 10000*M + 1000*O + 100*N + 10*E + Y,
            label(All).
        queens(N, Qs) :- length(Qs, N), Qs ins 1..N, safe(Qs).
        safe([]). safe([Q|Qs]) :- foldl(apart(Q), Qs, 1, _), safe(Qs).
        apart(Q, R, D, Next) :- Q #\\= R, abs(Q - R) #\\= D, Next #= D + 1.
        factorial(0, 1).
        factorial(N, F) :- N #> 0, M #= N - 1, F #= N * G, factorial(M, G)."
    );
    check(
        &text,
        &[
            ("money(P)", "P = ([9, 5, 6, 7]+[1, 0, 8, 5] = [1, 0, 6, 5, 2])"),
            ("aggregate_all(count, (queens(8, _Q), labeling([ff], _Q)), N)", "N = 92"),
            ("once((queens(8, Q), label(Q)))", "Q = [1, 5, 8, 6, 3, 7, 2, 4]"),
            ("factorial(25, F)", "F = 15511210043330985984000000"),
            ("factorial(N, 720)", "N = 6"),
            ("factorial(N, 7)", ""),
            ("X #> 3, X #< 5", "X = 4"),
            ("X in 1..9, X #\\= 4, fd_size(X, S)", "S = 8, X in 1..3\\/5..9"),
            ("2^X #= 1024, label([X])", "X = 10"),
            ("3^X #= 80", ""),
            ("X * X #= 144, X #> 0", "X = 12"),
            ("X in 1..3, Y in 3..5, X = Y", "X = 3, Y = 3"),
            ("X #> 5, (X = 3 -> Y = no ; Y = yes)", "Y = yes, X in 6..sup"),
            ("X in 0..3, B #<==> (X #> 5)", "B = 0, X in 0..3"),
            ("X in 0..9, element(I, [4, 12, 7], X), I #> 1", "X = 7, I = 3"),
            ("X in 1..3, labeling([max(X mod 3)], [X])", "X = 2 ; X = 1 ; X = 3"),
            ("length(_L, 5), aggregate_all(count, (circuit(_L), label(_L)), N)", "N = 24"),
            ("tuples_in([[X, Y]], [[1, 2], [3, 4]]), X #> 1", "X = 3, Y = 4"),
            ("global_cardinality([A, B, 1], [1-1, 2-N])", "A = 2, B = 2, N = 2"),
            (
                "findall(A-B, ([A, B] ins 0..1, serialized([A, B], [2, 0]), label([A, B])), _L), length(_L, N)",
                "N = 3",
            ),
            ("[A, B] ins 0..2, serialized([A, B], [2, 3]), label([A, B])", "A = 0, B = 2"),
            ("[A, B] ins 0..1, lex_chain([[1, A], [B, 0]]), label([A, B])", "A = 0, B = 1"),
            ("zcompare(O, X, 2), X = 5", "O = >, X = 5"),
            (
                "[X, Y] ins 9999999999..10000000000, X #\\= Y, labeling([down], [X, Y])",
                "X = 10000000000, Y = 9999999999 ; X = 9999999999, Y = 10000000000",
            ),
            ("length(_L, 12), _L ins 1..11, all_different(_L), label(_L)", ""),
            ("catch(label([_]), error(E, _), true)", "E = instantiation_error"),
            ("catch(_ #= 0.5, error(E, _), true)", "E = domain_error(clpfd_expression, 0.5)"),
        ],
    );
}

fn expression(rng: &mut Generator, depth: u32) -> String {
    if depth == 0 || rng.random_ratio(1, 4) {
        return (*["X", "Y", "Z", "X", "Y", "0", "1", "2", "(-3)"].choose(rng).unwrap()).into();
    }
    let (a, b) = (expression(rng, depth - 1), expression(rng, depth - 1));
    match *["+", "-", "*", "//", "div", "mod", "rem", "^", "min", "max", "abs", ""]
        .choose(rng)
        .unwrap()
    {
        "" => format!("(-({a}))"),
        "abs" => format!("abs({a})"),
        "^" => format!("({a} ^ {})", expression(rng, 0)),
        name @ ("min" | "max") => format!("{name}({a}, {b})"),
        name => format!("({a} {name} {b})"),
    }
}

/// A constraint, and a plain goal that tests it.
fn condition(rng: &mut Generator, depth: u32) -> (String, String) {
    if depth == 0 || rng.random_ratio(1, 2) {
        let relations = [("#=", "=:="), ("#\\=", "=\\="), ("#<", "<"), ("#>=", ">=")];
        let ((own, plain), [a, b]) =
            (relations.choose(rng).unwrap(), [2, 1].map(|depth| expression(rng, depth)));
        return match rng.random_ratio(1, 8) {
            true => ("(Y in -1..0 \\/ 3)".into(), "memberchk(Y, [-1, 0, 3])".into()),
            false => (format!("({a} {own} {b})"), format!("catch({a} {plain} {b}, _, fail)")),
        };
    }
    let [(a, p), (b, q)] = [0; 2].map(|_| condition(rng, depth - 1));
    match rng.random_range(0..7) {
        0 => (format!("(#\\ {a})"), format!("(\\+ {p})")),
        1 => (format!("({a} #/\\ {b})"), format!("({p}, {q})")),
        2 => (format!("({a} #\\/ {b})"), format!("({p} -> true ; {q})")),
        3 => (format!("({a} #==> {b})"), format!("({p} -> {q} ; true)")),
        4 => (format!("({a} #<== {b})"), format!("({q} -> {p} ; true)")),
        5 => (format!("({a} #\\ {b})"), format!("({p} -> \\+ {q} ; {q})")),
        _ => (format!("({a} #<==> {b})"), format!("({p} -> {q} ; \\+ {q})")),
    }
}

#[test]
fn labelling_and_narrowing_agree_with_trying_every_value() {
    // Under ISO, a power that is a fraction is an error.
    let mut machine =
        program(&format!("{FINITE} :- set_prolog_flag(iso, true). v(X) :- between(-3, 3, X)."));
    let (mut total, run) = (0, Run::default());
    for seed in 0..250 {
        let rng = &mut generator(seed);
        let [(a, p), (b, q)] = [2, 0].map(|depth| condition(rng, depth));
        let mut all = |goal: String| {
            let goal = format!("findall([X, Y, Z], ({goal}), L)");
            let first = machine.ask(&goal, &run).unwrap().next().unwrap();
            first.unwrap_or_else(|error| panic!("{goal}: {error}")).get("L").unwrap().clone()
        };
        let wanted = all(format!("v(X), v(Y), v(Z), {p}, {q}"));
        for way in [
            format!("[X, Y, Z] ins -3..3, {a}, {b}, label([X, Y, Z])"),
            format!("{a}, {b}, v(X), v(Y), v(Z)"),
            format!("{a}, X #> -4, Y #< 4, Z in -3..3, {b}, v(X), v(Y), v(Z)"),
        ] {
            assert_eq!(all(way.clone()), wanted, "{way}");
        }
        total += wanted.items().unwrap().len();
    }
    assert!(total > 10_000, "{total}");
}

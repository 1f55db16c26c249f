use gumption_core::{
    Run,
    random::{Generator, IndexedRandom, Rng, generator},
};
use gumption_datalog::Database;
use gumption_prolog::Machine;
use gumption_term::Source;

use crate::{answers, program};

fn term(rng: &mut Generator, depth: u32) -> String {
    match rng.random_range(0..if depth == 0 { 7 } else { 10 }) {
        0..5 => (*["A", "B", "C", "D", "E", "_"].choose(rng).unwrap()).into(),
        5 | 6 => (*["1", "2", "a", "[]", "0.5"].choose(rng).unwrap()).into(),
        7 => format!("[{}|{}]", term(rng, depth - 1), term(rng, depth - 1)),
        8 => format!("f({})", term(rng, depth - 1)),
        _ => format!("g({}, {}, {})", term(rng, depth - 1), term(rng, depth - 1), term(rng, 0)),
    }
}

/// A body that calls only the predicates below `level`.
fn body(rng: &mut Generator, level: usize, depth: u32) -> String {
    let [a, b, c] = [1, 1, 0].map(|depth| term(rng, depth));
    let kind = rng.random_range(0..if depth == 0 { 10 } else { 19 });
    let mut inner = || body(rng, level, depth.saturating_sub(1));
    match kind {
        0..3 if level > 0 => format!("p{}({a}, {b}, {c})", (level - 1).saturating_sub(kind % 2)),
        0..4 => format!("member({c}, [1, 2, {a}])"),
        4 => format!("{a} = {b}"),
        5 => "!".into(),
        6 => format!("nonvar({c})"),
        7 => format!("{c} \\== {a}"),
        8 => format!("(integer(A), integer(B) -> {c} is A * 2 - B, A + 1 >= B ; true)"),
        9 => "garbage_collect".into(),
        10..15 => format!("({}, {})", inner(), inner()),
        15 => format!("({} ; {})", inner(), inner()),
        16 => format!("({} -> {} ; {})", inner(), inner(), inner()),
        17 => format!("({} *-> {} ; {})", inner(), inner(), inner()),
        _ => format!("\\+ {}", inner()),
    }
}

/// The count of a goal's first answers, or its error, which both ways of running it must give.
fn agreed_answers(machine: &mut Machine, goal: &str, text: &str) -> usize {
    let [plain, proved] = [Machine::ask, Machine::why].map(|begin| {
        let found = begin(machine, goal, &Run::default()).unwrap().take(40);
        Vec::from_iter(found.map(|own| own.ok().map(|own| own.bindings)))
    });
    assert_eq!(plain, proved, "{goal}\n{text}");
    plain.iter().flatten().count()
}

#[test]
fn compiled_code_agrees_with_the_interpreter_of_proofs() {
    let mut total = 0;
    for seed in 0..600 {
        let rng = &mut generator(seed);
        let clause = |at: usize| {
            format!(
                "p{}({}, {}, {}) :- {}.\n",
                at / 3,
                term(rng, 1),
                term(rng, 0),
                term(rng, 1),
                body(rng, at / 3, 3)
            )
        };
        let text = String::from_iter((0..9).map(clause));
        let mut machine = program(&text);
        for goal in ["p2(X, Y, Z)", "p2(1, Y, [2|Z])", "p1(X, X, 2)"] {
            total += agreed_answers(&mut machine, goal, &text);
        }
    }
    assert!(total > 2000, "{total}");
}

#[test]
fn a_choice_is_left_out_only_where_it_could_give_nothing() {
    let heads =
        ["A", "B", "C", "A", "B", "0", "1", "[1|C]", "[2|C]", "[C|D]", "f(C, D)", "f(D, f(A, D))"];
    let guards = [
        "true",
        "A < B",
        "A >= B",
        "A =:= B",
        "A > 0",
        "A =< 0",
        "A =\\= 1",
        "A = [1|D]",
        "A = [2|D]",
        "B = f(C, 1)",
        "C = 1",
    ];
    let values =
        ["X", "Y", "X", "0", "1", "2", "0.5", "[1, 2]", "[2]", "[Y]", "f(X, 1)", "f(1, Y)"];
    let mut total = 0;
    for seed in 0..400 {
        let rng = &mut generator(seed);
        let mut pick = |from: &[&'static str]| *from.choose(rng).unwrap();
        let text = String::from_iter((0..4).map(|at| {
            let [a, b] = ["A", "B"].map(|own| {
                let other = pick(&heads);
                pick(&[own, other])
            });
            let (guard, neck) = (pick(&guards), pick(&["!", "true"]));
            format!("p({a}, {b}, N) :- {guard}, {neck}, N = {at}.\n")
        }));
        let mut machine = program(&text);
        for _ in 0..25 {
            let goal = format!("p({}, {}, N)", pick(&values), pick(&values));
            total += agreed_answers(&mut machine, &goal, &text);
        }
    }
    assert!(total > 5000, "{total}");
}

#[test]
fn tabling_agrees_with_bottom_up_evaluation() {
    let mut total = 0;
    for seed in 0..200 {
        let rng = &mut generator(seed);
        let mut text = String::from(":- table p0/2, p1/2, p2/2, p3/2.\n");
        text.extend(
            (0..10)
                .map(|_| format!("e({}, {}).\n", rng.random_range(0..7), rng.random_range(0..7))),
        );
        // The first two predicates are one stratum, which the others may negate and count.
        for head in (0..10).map(|at| at % 4) {
            let names = ["e", "e", "p0", "p1", "p2", "p3"];
            let [a, b] = [0; 2].map(|_| names[rng.random_range(0..if head < 2 { 4 } else { 6 })]);
            let join = ["X, Y), $(Y, Z", "Y, X), $(Y, Z", "X, Z), $(Y, X", "Z, X), $(Y, Y"]
                .choose(rng)
                .unwrap()
                .replace('$', b);
            let tests =
                ["true", "X < Z", "\\+ p0(Z, X)", "aggregate_all(count, p1(X, _), N), N < 3"];
            text += &format!(
                "p{head}(X, Z) :- {a}({join}), {}.\n",
                tests[rng.random_range(0..if head < 2 { 2 } else { 4 })]
            );
        }
        let (mut machine, mut database) = (program(&text), Database::default());
        database.load(Source { name: "test.pl", text: &text }, &Run::default()).unwrap();
        for goal in ["p3(X, Y)", "p2(1, Y)", "p1(X, X)", "p0(X, Y)"] {
            let forward = database.query(goal, &Run::default()).unwrap().to_string();
            let mut backward = answers(&mut machine, goal);
            backward.sort();
            assert_eq!(backward.join("\n"), forward.replace("false", ""), "{goal}\n{text}");
            let proved =
                machine.why(goal, &Run::default()).unwrap().map(|own| own.unwrap().proof.unwrap());
            // No proof may rest on its own conclusion.
            assert_eq!(
                proved
                    .filter(|own| own.steps.iter().all(|step| !step.premises.contains(&0)))
                    .count(),
                backward.len()
            );
            total += backward.len();
        }
    }
    assert!(total > 2000, "{total}");
}

#[test]
fn a_cursor_sees_the_clauses_as_they_were_when_it_began() {
    for seed in 0..100 {
        let (rng, mut machine) = (&mut generator(seed), program(":- dynamic(f/2)."));
        let (mut model, mut cursors, run) = (Vec::<(i64, i64)>::new(), Vec::new(), Run::default());
        for serial in 0..300 {
            let key = rng.random_range(0..4);
            match rng.random_range(0..12) {
                kind @ 0..5 => {
                    // The key 0 stands for a variable.
                    let first = if key == 0 { "_".into() } else { key.to_string() };
                    answers(
                        &mut machine,
                        &format!(
                            "assert{}(f({first}, {serial}))",
                            if kind == 0 { "a" } else { "z" }
                        ),
                    );
                    model.insert(if kind == 0 { 0 } else { model.len() }, (key, serial));
                }
                5 | 6 if !model.is_empty() => {
                    let gone = model.remove(rng.random_range(0..model.len())).1;
                    assert_eq!(answers(&mut machine, &format!("retract(f(_, {gone}))")), ["true"]);
                }
                7 => {
                    let goal = machine.syntax().read_goal(&format!(
                        "N = begun ; f({}, N)",
                        if key == 0 { "_".into() } else { key.to_string() }
                    ));
                    cursors.push((machine.begin(&goal.unwrap(), false), None, key));
                    machine.next_answer(cursors[cursors.len() - 1].0, &run).unwrap();
                }
                _ if let Some((query, seen, key)) = cursors.last_mut() => {
                    let matching = || {
                        Vec::from_iter(
                            model
                                .iter()
                                .rev()
                                .filter(|own| own.0 == *key || own.0 * *key == 0)
                                .map(|own| own.1),
                        )
                    };
                    let wanted = seen.get_or_insert_with(matching).pop();
                    let found = machine.next_answer(*query, &run).unwrap();
                    assert_eq!(found.map(|own| own.bindings[0].1.clone()), wanted.map(Into::into));
                    cursors.pop_if(|_| wanted.is_none());
                }
                _ => {}
            }
        }
    }
}

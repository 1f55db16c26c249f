//! Problems whose answers are known.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use gumption_core::{Cancel, Run, Threads, random::generator};

use super::{parse, prove, prove_with, saturate};
use crate::{
    Included, Options, Problem, Status, Szs, clausify::Clauses, relevance::Reach,
    schedule::Progress, strategy::Strategy,
};

const GROUP: &str = "cnf(identity, axiom, m(e, X) = X). cnf(inverse, axiom, m(i(X), X) = e).
                     cnf(associative, axiom, m(m(X, Y), Z) = m(X, m(Y, Z))).";
/// Its models are infinite, and no ordering saturates it.
const ENDLESS: &str = "cnf(a, axiom, t(i(i(i(X, Y), Z), i(i(Z, X), i(U, X))))).
                       cnf(b, axiom, ~t(i(X, Y)) | ~t(X) | t(Y)). cnf(c, negated_conjecture, ~t(i(a, b))).";

fn status(text: &str) -> Szs {
    prove(text).szs
}

#[test]
fn groups_are_completed_and_their_laws_proved() {
    let claim = |law: &str| status(&format!("{GROUP} fof(c, conjecture, ![X, Y]: {law})."));
    assert_eq!(claim("i(m(X, Y)) = m(i(Y), i(X))"), Szs::Theorem);
    assert_eq!(claim("m(X, Y) = m(Y, X)"), Szs::CounterSatisfiable);
    assert_eq!(status(GROUP), Szs::Satisfiable);
}

#[test]
fn a_ring_in_which_squares_change_nothing_commutes() {
    let ring = "cnf(a, axiom, m(X, Y) = m(Y, X)). cnf(b, axiom, t(t(X, Y), Z) = t(X, t(Y, Z))).
                cnf(c, axiom, t(X, m(Y, Z)) = m(t(X, Y), t(X, Z))). cnf(d, axiom, t(m(X, Y), Z) = m(t(X, Z), t(Y, Z))).
                cnf(e, hypothesis, t(X, X) = X). cnf(f, negated_conjecture, t(a, b) != t(b, a)).";
    let outcome = prove(&format!("{GROUP}{ring}"));
    assert_eq!(outcome.szs, Szs::Unsatisfiable);
    assert_eq!(outcome, prove(&format!("{GROUP}{ring}")), "one thread repeats itself");
    let on_three = Threads::unshared(3)
        .unwrap()
        .install(|| parse(&format!("{GROUP}{ring}")).prove(&Options::default(), &Run::default()));
    assert_eq!(on_three.unwrap().szs, Szs::Unsatisfiable);
}

#[test]
fn contradictory_axioms_are_told_from_theorems() {
    assert_eq!(
        status("fof(a, axiom, ![X]: p(X)). fof(b, axiom, ~p(c)). fof(c, conjecture, q)."),
        Szs::ContradictoryAxioms
    );
    // The shortest proof here uses the conjecture.
    let hidden = "fof(a, axiom, q). fof(b, axiom, ![X]: (p(X) | p(f(X)))). fof(c, axiom, ![X, Y]: (~p(X) | ~p(Y))).";
    assert_eq!(status(&format!("{hidden} fof(d, conjecture, q).")), Szs::ContradictoryAxioms);
    assert_eq!(
        status("fof(a, axiom, p). fof(b, conjecture, p). fof(c, conjecture, q)."),
        Szs::CounterSatisfiable
    );
}

#[test]
fn nested_equivalences_give_few_clauses_and_go_to_the_sat_engine() {
    let chain = (0..60).fold("$true".to_string(), |inner, at| format!("(p{} <=> {inner})", at / 2));
    let problem = parse(&format!("fof(c, conjecture, {chain})."));
    assert!(Clauses::new(&problem, false, false, &Run::default()).unwrap().clauses.len() < 600);
    let outcome = prove_with(&problem, &Options::default());
    assert_eq!((outcome.szs, outcome.method), (Szs::Theorem, Some("sat")));
}

#[test]
fn distinct_objects_and_integers_differ_and_nothing_is_guessed_of_fractions() {
    let claim = |text: &str| status(&format!("fof(c, conjecture, {text})."));
    assert_eq!(claim("\"a\" != \"b\" & 1 != 2 & \"1\" != 1 & +1 = 1 & -0 = 0"), Szs::Theorem);
    assert_eq!(claim("(p(1) & p(2)) => ~?[X]: ![Y]: Y = X"), Szs::Theorem);
    assert_eq!(claim("\"a\" != a"), Szs::CounterSatisfiable);
    assert_eq!(claim("1/2 != 2/4"), Szs::GaveUp);
    assert_eq!(claim("p(0.5) => p(0.50)"), Szs::GaveUp);
    let many: String = (0..200).map(|own| format!("fof(a, axiom, p({own})).")).collect();
    assert_eq!(
        status(&format!("{many} fof(c, conjecture, f(3) = 3 => f(3) != 150).")),
        Szs::Theorem
    );
    assert_eq!(status(&format!("{many} fof(c, conjecture, f(3) = 3).")), Szs::GaveUp);
}

#[test]
fn a_question_gets_its_witnesses() {
    let sum = "fof(zero, axiom, ![X]: add(z, X) = X). fof(next, axiom, ![X, Y]: add(s(X), Y) = s(add(X, Y))).";
    let outcome = prove(&format!("{sum} fof(q, question, ?[X]: add(s(z), X) = s(s(s(z))))."));
    assert_eq!((outcome.szs, &outcome.answers), (Szs::Theorem, &vec![vec!["s(s(z))".to_string()]]));
    assert!(outcome.to_string().contains("% SZS answers Tuple [[s(s(z))]|_] for test"));

    let either = parse("fof(a, axiom, r(a, b) | r(b, c)). fof(c, conjecture, ?[X, Y]: r(X, Y)).");
    assert!(prove_with(&either, &Options::default()).answers.is_empty());
    let mut answers = prove_with(&either, &Options { answer: true, ..Options::default() }).answers;
    answers.sort();
    assert_eq!(answers, [["a", "b"], ["b", "c"]]);
    assert_eq!(
        status("fof(a, axiom, p(a)). fof(q, question, ?[X]: ~p(X))."),
        Szs::CounterSatisfiable
    );
}

#[test]
fn a_search_that_left_axioms_out_never_claims_a_model() {
    let problem =
        parse("fof(a, axiom, ![X]: p(X)). fof(b, axiom, ~p(c)). fof(c, conjecture, q(d)).");
    let whole = Strategy::random(&mut generator(0));
    let partial = Strategy { relevance: Some(Reach { tolerance: 1.0, depth: 9 }), ..whole };
    assert_eq!(
        [whole, partial].map(|own| saturate(&problem, own, u64::MAX).0),
        [Progress::Refuted, Progress::Spent]
    );
}

#[test]
fn the_few_axioms_that_matter_are_found_in_a_large_theory() {
    let noise = (0..2000).map(|own| {
        format!("fof(n{own}, axiom, ![X, Y]: g{own}(g{}(X, Y), X) = g{own}(Y, X)).", own / 2)
    });
    let outcome = prove(&format!(
        "{}{GROUP} fof(c, conjecture, ![X]: i(i(X)) = X).",
        noise.collect::<String>()
    ));
    assert_eq!(outcome.szs, Szs::Theorem);
    assert_eq!(outcome.used, ["identity", "inverse", "associative", "c"]);
}

#[test]
fn an_endless_search_ends_with_its_time_its_memory_or_its_user() {
    let (problem, start, cancel) = (parse(ENDLESS), Instant::now(), Cancel::default());
    let timed = problem
        .prove(&Options::default(), &Run::default().within(Duration::from_millis(100)))
        .unwrap();
    assert_eq!((timed.szs, timed.status), (Szs::Timeout, Status::Stopped));
    assert!(start.elapsed() < Duration::from_secs(2));
    assert_eq!(prove_with(&problem, &Options { memory: 1, ..Options::default() }).szs, Szs::GaveUp);
    cancel.cancel();
    assert_eq!(
        problem.prove(&Options::default(), &Run::default().cancelled_by(cancel)).unwrap().szs,
        Szs::User
    );
}

#[test]
fn conformance_no_tptp_problem_gets_a_wrong_status() {
    let Some(folder) = std::env::var_os("GUMPTION_DATA").map(|own| PathBuf::from(own).join("tptp"))
    else {
        return;
    };
    let read = |name: &str| std::fs::read_to_string(folder.join(name)).unwrap();
    let mut unsolved = Vec::new();
    for row in read("index.tsv").lines() {
        let (name, known) = row.split_once('\t').unwrap();
        let run = Run::default().within(Duration::from_secs(2));
        let mut fetch = |path: &str, _: &str| Ok(Included { name: path.into(), text: read(path) });
        let Some(problem) = name
            .ends_with(".p")
            .then(|| Problem::read(name, &read(name), &mut fetch, &run).unwrap())
        else {
            continue;
        };
        let outcome = problem.prove(&Options::default(), &run).unwrap();
        match outcome.status {
            Status::Stopped => unsolved.push(name.to_string()),
            _ => assert!(
                known.starts_with(&format!("{:?}", outcome.szs)),
                "{name}: {:?}",
                outcome.szs
            ),
        }
    }
    assert!(unsolved.len() <= 12, "{unsolved:?}");
}

#[test]
fn claims_that_may_mislead_are_noted_or_refused() {
    let note = |text: &str| prove(&format!("fof(a, axiom, p(a)). {text}")).notes.concat();
    assert!(note("fof(q, question, p(a)).").contains("`q` does not begin with `?[X]:`"));
    assert!(note("fof(c, conjecture, p(a)). fof(d, conjecture, p(b)).").contains("all of them"));
    assert_eq!(note("fof(q, question, ?[X]: p(X))."), "");
    let error = |text| crate::Problem::parse("test.p", text).unwrap_err().to_string();
    assert!(error("cnf(q, question, p(X)).").contains("fof(name, question, ?[X]: p(X))"));
    assert!(error("fof(a, axiom, $distinct(a, b)).").contains("\"distinct objects\""));
}

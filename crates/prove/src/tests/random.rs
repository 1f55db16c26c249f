//! Random problems, decided by trying every small structure.

use gumption_core::{
    Race, Run,
    random::{Generator, generator},
};

use super::{
    models::{GENERAL, Language, has_model},
    parse, saturate,
};
use crate::{
    Options, Problem, Status, check::check, clausify::Clauses, derivation::Derivation,
    ground::Grounding, schedule::Progress, strategy::Strategy,
};

/// Whether the SAT engine refutes the problem, if it takes it.
fn by_grounding(problem: &Problem, splits: bool) -> Option<Option<Derivation>> {
    let race = Race::new(&Run::default());
    let mut grounding =
        Grounding::plan(Clauses::new(problem, false, splits, &race).unwrap().into())?;
    grounding.build(&race).unwrap();
    Some(grounding.decide(&race).unwrap())
}

/// Whether each of several methods refutes a problem, leaving out those that do not finish.
fn verdicts(text: &str, rng: &mut Generator) -> Vec<bool> {
    let problem = parse(text);
    let mut findings: Vec<_> =
        [false, true].into_iter().filter_map(|own| by_grounding(&problem, own)).collect();
    for _ in 0..3 {
        let (progress, proof) = saturate(&problem, Strategy::random(rng), 100_000);
        findings
            .extend(matches!(progress, Progress::Refuted | Progress::Satisfied).then_some(proof));
    }
    for proof in findings.iter().flatten() {
        assert!(check(&problem, proof, &Run::default()).is_ok(), "{text}");
    }
    findings.iter().map(Option::is_some).collect()
}

/// Where a model must be small if there is one, every method has to agree with brute force.
fn agree_exactly(largest: usize, problem: impl Fn(&mut Generator) -> String) {
    let (mut rng, mut counts) = (generator(1), [0; 2]);
    for _ in 0..super::rounds(150) {
        let text = problem(&mut rng);
        let is_refutable = !has_model(&parse(&text), largest);
        for verdict in verdicts(&text, &mut rng) {
            assert_eq!(verdict, is_refutable, "{text}");
            counts[usize::from(verdict)] += 1;
        }
    }
    assert!(counts.iter().all(|&own| own > 80), "{counts:?}");
}

#[test]
fn monadic_formulas_agree_with_brute_force() {
    let language =
        Language { atoms: &["p(_)", "q(_)", "p(_)", "s"], terms: &[], variables: &["X", "Y", "Z"] };
    agree_exactly(4, |rng| language.formulas(4, rng));
}

#[test]
fn monadic_formulas_with_equality_agree_with_brute_force() {
    // Two variables can count up to two things with the property, and two without.
    let language = Language { atoms: &["p(_)", "_ = _"], terms: &[], variables: &["X", "Y"] };
    agree_exactly(4, |rng| language.formulas(4, rng));
}

#[test]
fn clauses_without_functions_agree_with_brute_force() {
    let language = Language {
        atoms: &["p(_)", "q(_)", "_ = _", "_ = _"],
        terms: &["a", "b", "c"],
        variables: &["X", "Y"],
    };
    agree_exactly(3, |rng| language.clauses(5, rng));
    let with_objects = Language { terms: &["1", "\"b\"", "c"], ..language };
    agree_exactly(3, |rng| with_objects.clauses(4, rng));
}

#[test]
fn ground_equations_agree_with_brute_force() {
    let terms = &["a", "b", "f(a)", "f(b)"];
    let language = Language { atoms: &["_ = _"], terms, variables: &[] };
    agree_exactly(4, |rng| language.clauses(6, rng));
}

#[test]
fn nothing_with_a_model_is_refuted_and_no_strategy_saturates_what_another_refutes() {
    let equations =
        Language { atoms: &["_ = _"], terms: &["a", "b", "f(_)", "f(_)", "g(_,_)"], ..GENERAL };
    let (mut rng, mut counts) = (generator(2), [0; 2]);
    for round in 0..super::rounds(300) {
        let text = match round % 3 {
            0 => GENERAL.formulas(4, &mut rng),
            1 => GENERAL.clauses(6, &mut rng),
            _ => equations.clauses(4, &mut rng),
        };
        let verdicts = verdicts(&text, &mut rng);
        assert!(verdicts.windows(2).all(|own| own[0] == own[1]), "{text}");
        assert!(!(verdicts.contains(&true) && has_model(&parse(&text), 2)), "{text}");
        verdicts.iter().for_each(|&own| counts[usize::from(own)] += 1);
    }
    assert!(counts.iter().all(|&own| own > 100), "{counts:?}");
}

#[test]
fn the_whole_schedule_agrees_with_brute_force() {
    let language = Language { atoms: &["p(_)", "q(_)"], terms: &[], variables: &["X", "Y"] };
    let mut rng = generator(3);
    for _ in 0..super::rounds(60) {
        let text = language.formulas(4, &mut rng);
        let expected =
            if has_model(&parse(&text), 4) { Status::Impossible } else { Status::Solved };
        assert_eq!(
            super::prove_with(&parse(&text), &Options::default()).status,
            expected,
            "{text}"
        );
    }
}

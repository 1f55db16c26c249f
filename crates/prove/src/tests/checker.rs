//! Proofs with something wrong, which the checker must reject.

use gumption_core::{
    Run,
    random::{Generator, IndexedRandom, Rng, generator},
};

use super::{
    models::{GENERAL, Structure},
    parse, saturate,
};
use crate::{
    Problem,
    check::check,
    derivation::{Derivation, Rule, Step},
    strategy::Strategy,
    syntax::{Formula, Mode, Term},
};

fn corrupt_term(term: &mut Term, rng: &mut Generator) {
    match term {
        Term::App(_, arguments) if !arguments.is_empty() && rng.random() => {
            let at = rng.random_range(0..arguments.len());
            corrupt_term(&mut arguments[at], rng);
        }
        _ => *term = Term::Var(rng.random_range(0..3)),
    }
}

fn corrupt_formula(formula: &mut Formula, rng: &mut Generator) {
    let (parts, flip) =
        (formula.parts().len(), |mode| if mode == Mode::All { Mode::Any } else { Mode::All });
    if parts > 0 && rng.random_bool(0.6) {
        return corrupt_formula(&mut formula.parts_mut()[rng.random_range(0..parts)], rng);
    }
    match (formula, rng.random_range(0..3)) {
        (Formula::Join(_, parts), 0) if !parts.is_empty() => _ = parts.pop(),
        (Formula::Join(mode, _) | Formula::Bind(mode, ..), 1) => *mode = flip(*mode),
        (Formula::Bind(outer, x, body), 0) if matches!(**body, Formula::Bind(..)) => {
            if let Formula::Bind(inner, y, _) = &mut **body {
                (*outer, *x, *inner, *y) = (*inner, *y, *outer, *x);
            }
        }
        (Formula::Implies(sides), 0) => sides.reverse(),
        (Formula::Equal(sides), 0 | 1) => corrupt_term(&mut sides[0], rng),
        (Formula::Atom(Term::App(_, arguments)), 0 | 1) => corrupt_term(&mut arguments[0], rng),
        (other, _) => *other = std::mem::take(other).signed(false),
    }
}

fn is_accepted(problem: &Problem, proof: &Derivation) -> bool {
    check(problem, proof, &Run::default()).is_ok()
}

/// A change may happen to be harmless, so the test is that no accepted step is false.
#[test]
fn a_corrupted_step_is_rejected_unless_it_still_follows() {
    let (mut rng, mut caught) = (generator(4), 0);
    for _ in 0..super::rounds(600) {
        let problem = parse(&GENERAL.formulas(4, &mut rng));
        let Some(proof) = saturate(&problem, Strategy::random(&mut rng), 50_000).1 else {
            continue;
        };
        let is_consequence = |own: &usize| {
            !matches!(
                proof.steps[*own].rule,
                Rule::Input(_) | Rule::Negate | Rule::Define | Rule::Skolemize(_)
            )
        };
        let consequences: Vec<usize> = (0..proof.steps.len()).filter(is_consequence).collect();
        for _ in 0..20 {
            let (mut wrong, at) = (proof.clone(), *consequences.choose(&mut rng).unwrap());
            let step = &mut wrong.steps[at];
            let has_bare_atom = step
                .formula
                .has(&|own| matches!(own, Formula::Atom(Term::App(_, own)) if own.is_empty()));
            match has_bare_atom || rng.random_bool(0.2) {
                true => _ = step.premises.pop(),
                false => corrupt_formula(&mut step.formula, &mut rng),
            }
            let Step { formula, premises, .. } = &wrong.steps[at];
            let is_false = (0..30).any(|_| {
                let structure =
                    Structure::new(&wrong.symbols, 2, |values| rng.random_range(0..values));
                premises.iter().all(|own| structure.satisfies(&wrong.steps[own.step].formula))
                    && !structure.satisfies(formula)
            });
            if is_false {
                assert_eq!(
                    check(&problem, &wrong, &Run::default()),
                    Err(at),
                    "{:?}",
                    wrong.steps[at]
                );
                caught += 1;
            }
        }
    }
    assert!(caught > 500, "{caught}");
}

/// A theorem whose proof has definitions and Skolem functions, and that proof.
fn rich_proof() -> (Problem, Derivation) {
    let problem = parse(
        "fof(serial, axiom, ![X]: ?[Y]: r(X, Y)).
         fof(parity, conjecture, ![X]: ?[Y]: (r(X, Y) & ((a <=> (b <=> (c <=> (d <=> (e <=> f)))))
                                                     <=> (f <=> (e <=> (d <=> (c <=> (b <=> a)))))))).",
    );
    let proof = saturate(&problem, Strategy::random(&mut generator(0)), u64::MAX).1.unwrap();
    assert!(is_accepted(&problem, &proof));
    (problem, proof)
}

/// The step at which the check fails once the first step that `change` takes has been changed.
fn is_caught_where_changed(change: impl Fn(&mut Step, &Derivation) -> bool) -> bool {
    let (problem, proof) = rich_proof();
    let mut wrong = proof.clone();
    let at = wrong.steps.iter_mut().position(|step| change(step, &proof)).unwrap();
    check(&problem, &wrong, &Run::default()) == Err(at)
}

/// Replaces the first Skolem term throughout a step that introduces it.
fn change_witness(step: &mut Step, change: impl Fn(&Term) -> Term) -> bool {
    fn replace(formula: &mut Formula, old: &Term, new: &Term) {
        if let Formula::Atom(Term::App(_, arguments)) = formula {
            arguments.iter_mut().filter(|own| *own == old).for_each(|own| *own = new.clone());
        }
        formula.parts_mut().iter_mut().for_each(|part| replace(part, old, new));
    }
    let Rule::Skolemize(witnesses) = &mut step.rule else { return false };
    let new = change(&witnesses[0]);
    replace(&mut step.formula, &witnesses[0], &new);
    witnesses[0] = new;
    true
}

#[test]
fn a_skolem_function_must_be_new_and_must_take_the_variables_that_it_depends_on() {
    assert!(!is_caught_where_changed(|step, _| change_witness(step, Term::clone)));
    assert!(is_caught_where_changed(|step, _| change_witness(step, |own| Term::over(
        own.symbol().unwrap(),
        &[]
    ))));
    assert!(is_caught_where_changed(|step, _| change_witness(step, |_| Term::over(0, &[0]))));
}

#[test]
fn a_definition_must_be_new_and_must_not_be_circular() {
    let define = |sides: fn(Formula) -> [Formula; 2]| {
        is_caught_where_changed(|step, _| {
            step.rule == Rule::Define && {
                let name = step.formula.prefix(Mode::All).1.parts()[0].clone();
                step.formula = Formula::Iff(Box::new(sides(name)));
                true
            }
        })
    };
    assert!(!define(|name| [name, Formula::default()]));
    assert!(define(|name| [name.clone(), name.signed(false)]));
    assert!(define(|_| [Formula::Atom(Term::over(1, &[])), Formula::default()]));
}

#[test]
fn only_the_problems_formulas_are_assumed_and_the_conjecture_only_as_false() {
    assert!(is_caught_where_changed(|step, _| {
        step.formula = Formula::Join(Mode::Any, Vec::new());
        matches!(step.rule, Rule::Input(_))
    }));
    assert!(is_caught_where_changed(|step, proof| {
        step.rule == Rule::Negate && {
            step.formula = proof.steps[step.premises[0].step].formula.clone();
            true
        }
    }));
    let problem = parse("fof(c, conjecture, $false).");
    let mut proof = Derivation::default();
    proof.push(problem.statements[0].formula.clone(), Rule::Input(0), &[]);
    assert!(!is_accepted(&problem, &proof));
    proof.push(Formula::Join(Mode::Any, Vec::new()), Rule::Infer("copy"), &[0]);
    assert!(!is_accepted(&problem, &proof));
}

#[test]
fn a_proof_must_end_in_falsehood_and_cite_only_earlier_steps() {
    let (problem, mut proof) = rich_proof();
    let last = proof.steps.pop().unwrap();
    assert!(!is_accepted(&problem, &proof));
    proof.push(last.formula, last.rule, &[proof.steps.len()]);
    assert!(!is_accepted(&problem, &proof));
}

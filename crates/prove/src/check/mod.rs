//! Replays a proof from the problem's own formulas.
//!
//! This module shares the syntax trees with the prover and nothing else. It has no unification,
//! ordering or search: the proof says which instances to take.

mod congruence;
mod formulas;

use foldhash::{HashMap, HashSet};
use gumption_core::Run;

use self::{congruence::Congruence, formulas::*};
use crate::{
    derivation::{Derivation, Rule, Step},
    syntax::{Formula, Mode, Problem, Sort, Symbol, Term},
};

/// What a proof shows.
#[derive(Debug, PartialEq)]
pub(crate) struct Verdict {
    /// Whether it needs the conjecture to be false.
    pub denies_claim: bool,
    /// Tuples of which at least one answers the question.
    pub answers: Vec<Vec<Term>>,
}

struct Checker<'a> {
    problem: &'a Problem,
    proof: &'a Derivation,
    /// The symbols beyond the problem's that have appeared.
    seen: HashSet<Symbol>,
    answer: Option<Symbol>,
    denies_claim: bool,
    run: &'a Run,
}

/// The verdict, or the number of the first step that does not hold or that time ran out on.
pub(crate) fn check(problem: &Problem, proof: &Derivation, run: &Run) -> Result<Verdict, usize> {
    let seen = HashSet::default();
    let mut checker = Checker { problem, proof, seen, answer: None, denies_claim: false, run };
    for (index, step) in proof.steps.iter().enumerate() {
        let is_ordered = step.premises.iter().all(|own| own.step < index);
        if run.is_over() || !is_ordered || !checker.holds(step) {
            return Err(index);
        }
        checker.seen.extend(step.formula.symbols());
    }
    let last = proof.steps.len().saturating_sub(1);
    let conclusion = proof.steps.last().filter(|own| !checker.is_claim(own));
    let literals = conclusion.and_then(|own| own.formula.literals()).ok_or(last)?;
    let answers = literals.into_iter().map(|literal| match literal {
        (true, Formula::Atom(Term::App(symbol, tuple))) if checker.answer == Some(*symbol) => {
            Ok(tuple.clone())
        }
        _ => Err(last),
    });
    Ok(Verdict { denies_claim: checker.denies_claim, answers: answers.collect::<Result<_, _>>()? })
}

impl Checker<'_> {
    fn is_claim(&self, step: &Step) -> bool {
        matches!(step.rule, Rule::Input(index) if self.problem.statements[index].is_claim())
    }

    /// Whether nothing so far says anything about a symbol, which from now on is taken.
    fn take_fresh(&mut self, symbol: Symbol) -> bool {
        symbol as usize >= self.problem.symbols.len()
            && self.proof.symbols[symbol as usize].sort != Sort::Object
            && self.seen.insert(symbol)
    }

    fn holds(&mut self, step: &Step) -> bool {
        let proof = self.proof;
        let premises: Vec<&Step> = step.premises.iter().map(|own| &proof.steps[own.step]).collect();
        let denies = matches!(step.rule, Rule::Negate | Rule::Ask(_));
        if premises.iter().any(|own| self.is_claim(own) != denies) {
            return false;
        }
        let (after, before): (_, Vec<_>) =
            (&step.formula, premises.iter().map(|own| &own.formula).collect());
        let is_sentence = |own: &Formula| is_well_scoped(own, &mut HashSet::default());
        match (&step.rule, &before[..]) {
            (Rule::Input(index), []) => {
                self.problem.statements.get(*index).is_some_and(|own| own.formula == *after)
            }
            (Rule::Infer(_), _) => {
                let mut congruence = Congruence::new(&proof.symbols);
                let mut instances = before.iter().zip(&step.premises);
                instances.all(|(clause, own)| congruence.assume(clause, &own.bindings).is_some())
                    && congruence.entails(after, self.run)
            }
            (Rule::Distribute, [before]) => {
                after.literals().is_some_and(|own| is_falsified(before, &own.into_iter().collect()))
            }
            _ if !is_sentence(after) || !before.iter().all(|own| is_sentence(own)) => false,
            (Rule::Negate | Rule::Ask(_), _) => self.is_denial(step),
            (Rule::Define, []) => definition(after)
                .is_some_and(|(name, used)| !used.contains(&name) && self.take_fresh(name)),
            (Rule::Direction, [before]) => is_direction(after, before),
            (Rule::Fold, [before, definitions @ ..]) => {
                let names = definitions.iter().filter_map(|own| match own.prefix(Mode::All).1 {
                    Formula::Iff(sides) => Some((&sides[0], &sides[1])),
                    _ => None,
                });
                premises[1..].iter().all(|own| own.rule == Rule::Define)
                    && unfolds(after, before, &names.collect())
            }
            (Rule::NegationNormalForm, [before]) => {
                is_normal_form(after, before, true, &mut HashMap::default())
            }
            (Rule::Miniscope, [before]) => has_same_prenex_form(after, before, self.run),
            (Rule::Skolemize(witnesses), [before]) => {
                witnesses.iter().all(|own| own.symbol().is_some_and(|own| self.take_fresh(own)))
                    && is_skolem_form(after, before, &mut witnesses.iter(), &mut HashMap::default())
            }
            _ => false,
        }
    }

    /// Whether a step denies just what the problem claims, and is the first to do so.
    fn is_denial(&mut self, step: &Step) -> bool {
        let claims = self.problem.statements.iter().filter(|own| own.is_claim());
        let claims: Vec<Formula> = claims.map(|own| own.formula.clone()).collect();
        if std::mem::replace(&mut self.denies_claim, true) || claims.len() != step.premises.len() {
            return false;
        }
        let (has_claims, claim) = (!claims.is_empty(), Formula::join(Mode::All, claims));
        let Rule::Ask(answer) = step.rule else {
            return has_claims && step.formula == claim.signed(false);
        };
        self.answer = Some(answer);
        let (wanted, body) = claim.prefix(Mode::Any);
        let sides = Box::new([body.clone(), Formula::Atom(Term::over(answer, &wanted))]);
        has_claims
            && self.take_fresh(answer)
            && step.formula == Formula::Implies(sides).bound(Mode::All, &wanted)
    }
}

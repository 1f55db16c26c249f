//! Turns lemmas into exact chains of resolution.
//!
//! The hints of a lemma may prove a shorter clause than was claimed. Later chains then need fewer
//! premises, and some steps are no longer needed at all.

use foldhash::HashMap;
use gumption_core::{Result, Run};

use super::{Premise, Refutation, Step, faulty, justify::Lemma};
use crate::cnf::{Cnf, Literal, slot};

pub(super) fn tighten(formula: &Cnf, lemmas: Vec<Lemma>, run: &Run) -> Result<Refutation> {
    let mut steps: Vec<Step> = vec![];
    let mut derived = HashMap::default();
    let mut marks = vec![false; formula.slots()];
    for lemma in lemmas {
        run.check()?;
        let hints = lemma.hints.iter().map(|name| {
            match derived.get(name).copied().unwrap_or(Premise::Input(*name)) {
                premise @ Premise::Input(at) => (premise, formula.clause(at as usize)),
                premise @ Premise::Step(at) => (premise, &steps[at as usize].clause[..]),
            }
        });
        let step = resolve(&propagate(&lemma.clause, hints, &mut marks)?, &mut marks);
        let is_last = step.clause.is_empty();
        if let ([only], false) = (&step.premises[..], is_last) {
            derived.insert(lemma.name, *only);
            continue;
        }
        derived.insert(lemma.name, Premise::Step(steps.len() as u32));
        steps.push(step);
        if is_last {
            break;
        }
    }
    Ok(trim(formula.len(), steps))
}

/// A premise, and the literal that it forces unless it is the conflict.
type Link<'a> = (Premise, &'a [Literal], Option<Literal>);

/// The hints that force something once `clause` is false, as far as the first conflict.
fn propagate<'a>(
    clause: &[Literal],
    hints: impl Iterator<Item = (Premise, &'a [Literal])>,
    is_false: &mut [bool],
) -> Result<Vec<Link<'a>>> {
    clause.iter().for_each(|&literal| is_false[slot(literal)] = true);
    let mut links: Vec<Link> = vec![];
    for (premise, hint) in hints {
        let unit = hint.iter().copied().find(|&literal| !is_false[slot(literal)]);
        let Some(unit) = unit else {
            let forced = links.iter().filter_map(|link| link.2.map(|unit| -unit));
            clause.iter().copied().chain(forced).for_each(|own| is_false[slot(own)] = false);
            links.push((premise, hint, None));
            return Ok(links);
        };
        if !std::mem::replace(&mut is_false[slot(-unit)], true) {
            links.push((premise, hint, Some(unit)));
        }
    }
    Err(faulty())
}

/// Resolves the conflict with each link that it depends on, from the last to the first.
fn resolve(links: &[Link], is_present: &mut [bool]) -> Step {
    let mut step = Step { clause: vec![], premises: vec![] };
    for &(premise, clause, unit) in links.iter().rev() {
        if unit.is_none_or(|unit| std::mem::take(&mut is_present[slot(-unit)])) {
            step.premises.push(premise);
            for &literal in clause.iter().filter(|&&literal| Some(literal) != unit) {
                if !std::mem::replace(&mut is_present[slot(literal)], true) {
                    step.clause.push(literal);
                }
            }
        }
    }
    step.clause.retain(|&literal| std::mem::take(&mut is_present[slot(literal)]));
    step.clause.sort_unstable_by_key(|&literal| slot(literal));
    step.clause.shrink_to_fit();
    step
}

/// Keeps what the last step depends on.
fn trim(inputs: usize, steps: Vec<Step>) -> Refutation {
    let (mut is_core, mut is_used) = (vec![false; inputs], vec![false; steps.len()]);
    for (index, step) in steps.iter().enumerate().rev() {
        is_used[index] |= index + 1 == steps.len();
        for premise in if is_used[index] { &step.premises[..] } else { &[] } {
            match *premise {
                Premise::Input(at) => is_core[at as usize] = true,
                Premise::Step(at) => is_used[at as usize] = true,
            }
        }
    }
    let (mut kept, mut places) = (vec![], vec![]);
    for (mut step, is_used) in steps.into_iter().zip(is_used) {
        places.push(kept.len() as u32);
        for premise in &mut step.premises {
            if let Premise::Step(at) = premise {
                *at = places[*at as usize];
            }
        }
        kept.extend(is_used.then_some(step));
    }
    Refutation { inputs, core: (0..inputs).filter(|&at| is_core[at]).collect(), steps: kept }
}

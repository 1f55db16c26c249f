//! A product times a whole polynomial, thinned by thresholded least squares (Brunton and others, 2016).
//!
//! It finds sums whose terms explain little until they are all there, which greedy steps pass by.

use gumption_core::random::SliceRandom;

use super::pieces::Pieces;
use crate::{
    algebra::{Base, Sum, Term},
    fit::{Effort, Fitter, Sample},
};

const MOST_TERMS: usize = 56;
const MOST_DEGREE: usize = 7;
/// The most inputs that have a whole quadratic of so many terms.
const MOST_INPUTS: usize = 9;

/// The product comes from the parent. Nothing unless the loss is well below `bar`.
pub(super) fn polynomial(
    parent: &Sum,
    bar: f64,
    pieces: &mut Pieces,
    sample: &Sample,
    fitter: &mut Fitter,
) -> Option<Sum> {
    let mut carrier = if pieces.chance(0.2) { Vec::new() } else { pieces.borrowed(parent) };
    if pieces.chance(0.5) {
        carrier.retain(|own| own.power.is_unit());
    }
    let (mut inputs, is_apart) = (Vec::from_iter(0..pieces.domains.len()), pieces.chance(0.5));
    inputs.retain(|&input| !is_apart || carrier.iter().all(|own| own.base != Base::Input(input)));
    inputs.shuffle(&mut pieces.rng);
    inputs.truncate(MOST_INPUTS);

    // Each monomial is made once, by multiplying only with inputs from its last one on.
    let (mut terms, mut newest) = (vec![(Term::new(0.0, carrier), 0)], 0);
    for _ in 0..pieces.one_of(&[2, 3, MOST_DEGREE]) {
        let mut higher = Vec::new();
        for (term, last) in &terms[newest..] {
            for (at, &input) in inputs.iter().enumerate().skip(*last) {
                let factors = [&term.factors[..], &[Base::Input(input).to(1.0)]].concat();
                higher.push((Term::new(0.0, factors), at));
            }
        }
        if terms.len() + higher.len() > MOST_TERMS.min(sample.rows * 3 / 4) {
            break;
        }
        newest = terms.len();
        terms.append(&mut higher);
    }
    let mut child = Sum { terms: terms.into_iter().map(|own| own.0).collect() };
    child.each_term(&mut |term| term.weight.is_free = false);
    child.terms.iter_mut().for_each(|term| term.weight.is_free = true);
    loop {
        let bowl = fitter.fit(&mut child, sample, Effort { steps: 1, ..Effort::QUICK })?;
        let spare = sample.rows.checked_sub(child.terms.len())? as f64;
        (bowl.loss * sample.rows as f64 / spare < 0.2 * bar
            && child.freedom() == child.terms.len())
        .then_some(())?;
        let costs = child
            .terms
            .iter()
            .zip(bowl.stiffness())
            .map(|(term, own)| own * term.weight.value.powi(2));
        let mut weak = Vec::from_iter(
            costs.enumerate().filter(|own| own.1 <= 9.0 * bowl.loss / spare + 1e-24),
        );
        if weak.is_empty() {
            return Some(child);
        }
        // Terms that stand in for each other all look weak, so only the weakest go at once.
        weak.sort_by(|a, b| a.1.total_cmp(&b.1));
        weak.truncate(weak.len().div_ceil(3));
        let mut places = 0..;
        child.terms.retain(|_| places.next().is_some_and(|at| weak.iter().all(|own| own.0 != at)));
    }
}

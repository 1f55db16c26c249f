//! From the search's front to formulas fit to print, and the choice among them.
//!
//! The choice is by description length (Rissanen, 1978): the errors, the symbols and the free
//! constants each cost nats. Terms are dropped, spellings tried and constants snapped to simple
//! values for as long as that does not rise.

use std::f64::consts::FRAC_PI_2;

use gumption_core::Run;

use crate::{
    algebra::{Base, Function, Number, Sum, simple_fraction},
    fit::{Bowl, Effort, Fitter, Sample},
    search::{Scored, Task},
};

/// The nats that it takes to name one symbol among a dozen.
const SYMBOL: f64 = 2.5;
/// What a free constant costs beyond its digits, since the search has tried it in many places.
const CONSTANT: f64 = 2.0;
/// With more rows than this, a gain that is real may still be too small to be worth reading.
const MOST_EVIDENCE: f64 = 2000.0;

/// Without the term whose loss would cost least, by Wald's test. `rank` weaker ones are passed over.
///
/// A weight may be ill determined because the fixed one beside it is negligible, so there may be
/// a second formula, without that one.
pub(crate) fn weakest_dropped(formula: &Sum, bowl: &Bowl, rank: usize) -> Vec<Sum> {
    let (mut stiffness, mut costs) = (bowl.stiffness().into_iter(), Vec::new());
    formula.clone().each_term(&mut |term| {
        if term.weight.is_free {
            costs.push((term.weight, stiffness.next().unwrap_or(0.0) * term.weight.value.powi(2)));
        }
        term.factors.iter().filter(|own| own.power.is_free).for_each(|_| _ = stiffness.next());
    });
    costs.sort_by(|a, b| a.1.total_cmp(&b.1));
    let Some(&(weakest, _)) = costs.get(rank).filter(|own| own.1 < 0.5) else { return Vec::new() };
    let mut options = Vec::new();
    for (place, site) in formula.sums().into_iter().enumerate().filter(|own| own.1.terms.len() > 1)
    {
        if let Some(at) = site.terms.iter().position(|own| own.weight == weakest) {
            let leader =
                site.terms.iter().position(|own| !own.weight.is_free).filter(|_| place > 0);
            for at in [at].into_iter().chain(leader) {
                options.push(formula.clone());
                options.last_mut().map(|own| own.site(place).terms.remove(at));
            }
        }
    }
    options
}

/// To so many significant digits.
fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

/// Simple values that a constant with this standard error may well have, the simplest first.
fn simple_values(value: f64, error: f64, is_phase: bool) -> Vec<f64> {
    let (size, reach) = (value.abs(), 4.0 * error + 1e-9 * value.abs());
    let on_grid = |step: f64| Some((size / step).round() * step).filter(|_| reach < step / 8.0);
    let fraction = simple_fraction(size, reach).filter(|_| reach < 1e-5 * size);
    let options = [
        Some(0.0).filter(|_| size < 1e-3),
        is_phase.then(|| (size / FRAC_PI_2).round() * FRAC_PI_2),
        Some(1.0).filter(|_| reach < 0.5 || (size - 1.0).abs() < 0.1),
        on_grid(1.0).filter(|&own| own > 0.0 && own < 1e4),
        on_grid(0.5).filter(|&own| own > 0.0 && own < 10.0),
        fraction.map(|(top, bottom, power)| top * std::f64::consts::PI.powi(power) / bottom),
    ];
    let mut options =
        Vec::from_iter(options.into_iter().flatten().filter(|own| (own - size).abs() <= reach));
    options.dedup();
    options.into_iter().map(|own| own.copysign(value)).collect()
}

/// Each free number, and whether it is the phase of a wave.
fn free_numbers(formula: &Sum) -> Vec<(f64, bool)> {
    let phase = |base: &Base| match base {
        Base::Call(Function::Sin | Function::Cos, inner) => {
            inner.terms.first().filter(|own| own.factors.is_empty()).map(|own| own.weight)
        }
        _ => None,
    };
    let (phases, mut all) =
        (Vec::from_iter(formula.factors().filter_map(|own| phase(&own.base))), Vec::new());
    formula
        .clone()
        .each_number(&mut |own| all.extend(own.is_free.then(|| (own.value, phases.contains(own)))));
    all
}

/// With the free number at this place fixed at a value.
fn pinned(formula: &Sum, place: usize, value: f64) -> Sum {
    let (mut other, mut count) = (formula.clone(), 0);
    other.each_number(&mut |own| {
        count += usize::from(own.is_free);
        if own.is_free && count == place + 1 {
            *own = Number::fixed(value);
        }
    });
    other
}

pub(crate) struct Simplifier<'a> {
    task: &'a Task,
    fitter: Fitter,
    run: &'a Run,
    /// The rows, discounted if a few of them carry most of the error.
    evidence: f64,
}

impl<'a> Simplifier<'a> {
    pub fn new(task: &'a Task, run: &'a Run) -> Self {
        let mut fitter = Fitter::default();
        fitter.run = run.clone();
        Self { task, fitter, run, evidence: (task.judge.rows as f64).min(MOST_EVIDENCE) }
    }

    /// Discounts the rows by how heavy the tails of this formula's errors are.
    pub fn weigh_evidence(&mut self, best: &Sum) {
        let (errors, rows) =
            (self.fitter.errors(best, &self.task.judge), self.task.judge.rows as f64);
        let moment = |power| errors.iter().map(|own| own.powi(power)).sum::<f64>() / rows;
        // The mean squared error varies as it would on so many rows of normal noise.
        let kurtosis = (moment(4) / moment(2).powi(2)).max(3.0);
        self.evidence = self.evidence.min((2.0 * rows / (kurtosis - 1.0)).max(30.0));
    }

    /// The nats that it takes to describe the target by this formula, less a constant.
    pub fn length(&self, formula: &Sum, loss: f64) -> f64 {
        let (rows, free) = (self.evidence, formula.freedom() as f64);
        // Few rows are too easily threaded, by Hurvich and Tsai's correction.
        let threading = free * (free + 1.0) / (self.task.judge.rows as f64 - free - 1.0).max(0.5);
        let fit = 0.5 * rows * loss.max(self.task.floor).ln() + threading;
        fit + SYMBOL * formula.size() as f64 + (0.5 * rows.ln() + CONSTANT) * free
    }

    fn fitted(&mut self, formula: Sum, effort: Effort) -> Option<(Sum, Bowl)> {
        let mut formula = formula.tidy(&self.task.domains);
        (formula.keeps_to(&self.task.operators) && !self.run.is_over()).then_some(())?;
        self.fitter.fit(&mut formula, &self.task.judge, effort).map(|bowl| (formula, bowl))
    }

    /// The first of the options whose description is shorter than the present one's.
    fn improved(
        &mut self,
        present: &(Sum, Bowl),
        options: impl IntoIterator<Item = Sum>,
    ) -> Option<(Sum, Bowl)> {
        let length = self.length(&present.0, present.1.loss);
        options.into_iter().find_map(|own| {
            self.fitted(own, Effort::PATIENT)
                .filter(|own| self.length(&own.0, own.1.loss) < length - 0.01)
        })
    }

    /// The shortest spellings that are one or two steps away, and shorter.
    fn respelled(&self, formula: &Sum) -> Vec<Sum> {
        const BEAM: usize = 6;
        let mut near = formula.spellings(&self.task.domains);
        near.sort_by_key(Sum::size);
        let far = Vec::from_iter(
            near.iter().take(BEAM).flat_map(|own| own.spellings(&self.task.domains)),
        );
        near.extend(far.into_iter().chain([formula.unrooted(&self.task.domains)]));
        near.retain(|own| own.size() < formula.size());
        near.sort_by_key(Sum::size);
        near.truncate(2);
        near
    }

    fn snapped(&self, (formula, bowl): &(Sum, Bowl)) -> Vec<Sum> {
        let variance = bowl.loss.max(self.task.floor) / self.evidence;
        let numbers = free_numbers(formula).into_iter().zip(bowl.stiffness()).enumerate();
        let mut options = Vec::new();
        for (place, ((value, is_phase), stiffness)) in numbers {
            let values = simple_values(value, (variance / stiffness).sqrt(), is_phase);
            options.extend(
                values.into_iter().map(|own| (own.abs() != 1.0, pinned(formula, place, own))),
            );
        }
        options.sort_by_key(|own| own.0);
        options.into_iter().map(|own| own.1).collect()
    }

    /// As simple as it can be made at no cost.
    pub fn refined(&mut self, scored: &Scored) -> Option<Scored> {
        let mut best = self.fitted(scored.formula.clone(), Effort::THOROUGH)?;
        loop {
            let (formula, bowl) = &best;
            let smaller = (0..2).flat_map(|rank| weakest_dropped(formula, bowl, rank));
            let next = self
                .improved(&best, smaller)
                .or_else(|| self.improved(&best, self.respelled(formula)))
                .or_else(|| self.improved(&best, self.snapped(&best)))
                .or_else(|| self.improved(&best, [formula.clone()]));
            match next {
                Some(next) => best = next,
                None => break,
            }
        }
        let loss = self.task.with_hazard(&best.0, best.1.loss);
        Some(Scored::new(best.0, loss))
    }

    /// With every constant that is near a half or a whole fixed there, whatever that costs.
    pub fn blunted(&mut self, formula: &Sum) -> Option<Scored> {
        let mut other = formula.clone();
        other.each_number(&mut |own| {
            let near = (2.0 * own.value).round() / 2.0;
            if near.abs() <= 4.0 && (own.value - near).abs() < 0.02 * near.abs() {
                *own = Number::fixed(near);
            }
        });
        (other.size() < formula.size()).then_some(())?;
        let (other, bowl) = self.fitted(other, Effort::PATIENT)?;
        let loss = self.task.with_hazard(&other, bowl.loss);
        Some(Scored::new(other, loss))
    }

    /// Fits the free constants to these rows, and cuts each to the digits that matter.
    pub fn polish(&mut self, formula: &mut Sum, sample: &Sample) -> Option<()> {
        let mut fitted = formula.clone();
        (!self.run.is_over())
            .then(|| self.fitter.fit(&mut fitted, sample, Effort { steps: 6, gain: 1e-7 }))??;
        let (judged, free) = (self.fitter.loss(&fitted, &self.task.judge), fitted.freedom());
        let slack =
            if judged <= self.task.floor { (3.0 * judged).max(1e-27) } else { 2e-4 * judged };
        // All are cut to the same digits first, and then each to fewer if it can be.
        let alone = (0..free).map(|own| (own..own + 1, 3..7));
        for (places, mut digits) in [(0..free, 3..17)].into_iter().chain(alone) {
            let shorter = digits.find_map(|digits| {
                let (mut other, mut count) = (fitted.clone(), 0);
                other.each_number(&mut |own| {
                    if own.is_free && places.contains(&count) {
                        own.value = rounded(own.value, digits);
                    }
                    count += usize::from(own.is_free);
                });
                ((self.fitter.loss(&other, &self.task.judge) - judged).abs() <= slack)
                    .then_some(other)
            });
            fitted = shorter.unwrap_or(fitted);
        }
        *formula = fitted;
        Some(())
    }
}

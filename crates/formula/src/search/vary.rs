//! Mutation and crossover of formulas: changes that are made blindly, and then fitted.

use gumption_core::random::{IndexedRandom, SliceRandom, normal};

use super::pieces::Pieces;
use crate::algebra::{Base, Domain, Factor, Function, Number, Sum, Term};

/// The most inputs whose exponents are set free in one term.
const MOST_RELAXED: usize = 10;

impl Pieces {
    /// The place of one of a formula's sums, often the outermost.
    pub fn place(&mut self, formula: &Sum) -> usize {
        if self.chance(0.25) { 0 } else { self.below(formula.sums().len()) }
    }

    /// One of a sum's terms, or sometimes all of them as one.
    pub fn term<'a>(&mut self, site: &'a mut Sum) -> &'a mut Term {
        if site.terms.is_empty() || (site.terms.len() > 1 && self.chance(0.25)) {
            *site = Base::Group(std::mem::take(site)).to(1.0).into();
        }
        let at = self.below(site.terms.len());
        &mut site.terms[at]
    }

    /// All or some of the factors of any term.
    pub fn borrowed(&mut self, donor: &Sum) -> Vec<Factor> {
        let place = self.place(donor);
        let term = donor.sums()[place].terms.choose(&mut self.rng);
        let mut factors = term.map_or(Vec::new(), |own| own.factors.clone());
        match self.below(4) {
            0 => factors.retain(|own| own.base.inner().is_some()),
            1 => factors.retain(|_| self.chance(0.5)),
            _ => {}
        }
        factors
    }

    /// Changes a term's factors, and its weight so that it stays about as large.
    fn reshape(
        &mut self,
        term: &mut Term,
        change: impl FnOnce(&mut Self, &mut Vec<Factor>) -> Option<()>,
    ) -> Option<()> {
        let before = self.usual(term);
        change(self, &mut term.factors)?;
        term.weight.value *= before / self.usual(term);
        Some(())
    }

    /// A child that takes a term, some factors or a whole sum from `mate`.
    pub fn cross(&mut self, child: &mut Sum, mate: &Sum) -> Option<()> {
        let (place, factors) = (self.place(child), self.borrowed(mate));
        let site = child.site(place);
        match self.below(4) {
            0 => *site = mate.sums()[self.place(mate)].clone(),
            1 => site.terms.push(Term::new(0.0, factors)),
            kind => {
                let term = self.term(site);
                self.reshape(term, |pieces, own| {
                    own.retain(|_| kind == 2 || pieces.chance(0.5));
                    own.extend(factors);
                    Some(())
                })?;
            }
        }
        Some(())
    }

    /// One random change. Nothing if it does not apply.
    pub fn mutate(&mut self, child: &mut Sum) -> Option<()> {
        let (place, kind) = (self.place(child), self.below(20));
        if kind == 0 {
            *child = child.spellings(&self.domains).choose(&mut self.rng)?.clone();
            return Some(());
        }
        let lent = self.borrowed(child);
        let site = child.site(place);
        match kind {
            1 if site.terms.len() > 1 => _ = site.terms.remove(self.below(site.terms.len())),
            1 | 2 => site
                .terms
                .push(Term::new(0.0, if self.chance(0.5) { Vec::new() } else { self.monomial() })),
            3 => site.each_term(&mut |own| own.weight.value *= (0.7 * normal(&mut self.rng)).exp()),
            _ => {
                let term = self.term(site);
                self.reshape(term, |pieces, factors| match kind {
                    4 => pieces.word().map(|word| factors.extend(word)),
                    5..8 => {
                        factors.push(
                            pieces
                                .input()
                                .to(pieces.power(&[1., 1., -1., -1., 2., -2., 0.5, -0.5])),
                        );
                        Some(())
                    }
                    8..12 => {
                        let (argument, is_swapped) = (pieces.monomial(), pieces.chance(0.3));
                        factors.retain(|own| !is_swapped || own.base.inner().is_none());
                        factors.extend(
                            (is_swapped && pieces.chance(0.5))
                                .then(|| pieces.word())
                                .flatten()
                                .into_iter()
                                .flatten(),
                        );
                        factors.push(pieces.curve(argument));
                        Some(())
                    }
                    12..15 => pieces.wrap(factors, lent),
                    _ => pieces.alter(factors),
                })?;
            }
        }
        Some(())
    }

    /// Puts some of a term's factors, or those `lent`, into a function or a binomial.
    fn wrap(&mut self, factors: &mut Vec<Factor>, lent: Vec<Factor>) -> Option<()> {
        let share = self.one_of(&[0.0, 0.5, 1.0]);
        let taken = Vec::from_iter(factors.extract_if(.., |_| self.chance(share)));
        let taken =
            Some(if taken.is_empty() { lent } else { taken }).filter(|own| !own.is_empty())?;
        factors.push(match self.function().filter(|_| self.chance(0.7)) {
            Some(function) => self.call(function, taken),
            None => {
                let term = self.sized(taken, 1.0);
                self.binomial(term)
            }
        });
        Some(())
    }

    /// Removes one factor, or changes its power, its input or its function.
    fn alter(&mut self, factors: &mut Vec<Factor>) -> Option<()> {
        let at = (!factors.is_empty()).then(|| self.below(factors.len()))?;
        let Factor { base, power } = factors.swap_remove(at);
        match (self.below(6), base) {
            (0, _) => {}
            (1..3, base) => {
                let other =
                    [power.value + self.sign(), -power.value, 2.0 * power.value, power.value / 2.0];
                factors.push(base.to((2.0 * self.one_of(&other)).round() / 2.0));
            }
            (_, Base::Input(_)) => factors.push(Factor { base: self.input(), power }),
            (3, Base::Call(_, inner)) => factors.push(Factor { base: Base::Group(inner), power }),
            (4, Base::Call(function, inner)) => {
                let call = Term::new(1.0, vec![Base::Call(function, inner).to(1.0)]);
                let terms = vec![Term::constant(self.one_of(&[0.0, 1.0, -1.0])), call];
                factors.push(Base::Group(Sum { terms }).to(self.power(&[power.value, -1.0])));
            }
            (_, Base::Group(inner) | Base::Call(_, inner)) => {
                factors.push(Factor { base: Base::Call(self.function()?, inner), power });
            }
        }
        Some(())
    }

    /// A factor or a term whose form is random, and whose argument is a power law still to be fitted.
    pub fn template(&mut self, child: &mut Sum) -> Option<()> {
        if child.freedom() > 4 || self.chance(0.3) {
            let mut term = child.terms.choose(&mut self.rng)?.clone();
            term.factors.retain(|own| own.base.inner().is_none());
            *child = term.into();
        }
        let (place, word) = (self.place(child), self.word().filter(|_| self.chance(0.4)));
        let (site, start) = (child.site(place), word.unwrap_or_else(|| self.monomial()));
        if self.chance(0.25) {
            site.terms.push(Term::new(0.0, start));
            return Some(());
        }
        let term = self.term(site);
        self.reshape(term, |pieces, factors| {
            factors.push(match pieces.function().filter(|_| pieces.chance(0.5)) {
                Some(function) if pieces.chance(0.4) => {
                    let function = if pieces.chance(0.6) { Function::Exp } else { function };
                    pieces.shifted(function, start)
                }
                Some(function) => pieces.call(function, start),
                None => {
                    let size = pieces.one_of(&[0.0, 0.1, 1.0]);
                    let inner =
                        if size == 0.0 { Term::new(0.0, start) } else { pieces.sized(start, size) };
                    pieces.binomial(inner)
                }
            });
            Some(())
        })
    }

    /// Sets free the exponents of positive inputs, present or not, in a `share` of the terms.
    pub fn relax(&mut self, formula: &mut Sum, share: f64) {
        let is_positive = |&input: &usize| matches!(self.domains[input], Domain::Positive(_));
        let mut inputs = Vec::from_iter((0..self.domains.len()).filter(is_positive));
        inputs.shuffle(&mut self.rng);
        inputs.truncate(MOST_RELAXED);
        let frees_brackets = self.chance(0.3);
        formula.each_term(&mut |term| {
            if !term.weight.is_free || !self.chance(share) {
                return;
            }
            for factor in &mut term.factors {
                factor.power.is_free |= frees_brackets && matches!(factor.base, Base::Group(_));
            }
            for &input in &inputs {
                match term.factors.iter_mut().find(|own| own.base == Base::Input(input)) {
                    Some(factor) => factor.power.is_free = true,
                    None => term
                        .factors
                        .push(Factor { base: Base::Input(input), power: Number::free(0.0) }),
                }
            }
        });
    }

    /// Fixes each free exponent that lies within `reach` of a multiple of `step`. Says how many stay free.
    pub fn round(&mut self, formula: &mut Sum, step: f64, reach: f64) -> usize {
        let mut left = 0;
        formula.each_term(&mut |term| {
            if term.factors.iter().all(|own| !own.power.is_free) {
                return;
            }
            self.reshape(term, |_, factors| {
                for Factor { power, .. } in factors.iter_mut().filter(|own| own.power.is_free) {
                    let near = (power.value / step).round() * step;
                    if (power.value - near).abs() <= reach {
                        *power = Number::fixed(near)
                    } else {
                        left += 1
                    }
                }
                Some(())
            });
        });
        left
    }
}

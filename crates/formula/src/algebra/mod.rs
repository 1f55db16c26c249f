//! Formulas in a normal form: a weighted sum of products of powers.
//!
//! The base of a power is an input, a sum in brackets, or a function of a sum. Every constant thus
//! has one place where it can stand, and the many trees that spell one product are one formula.

mod operators;
mod print;
mod rewrite;
mod tidy;

use std::ops::{Add, Mul};

use gumption_core::random::mix;
pub(crate) use operators::each_row;
pub use operators::{Function, Operator};
pub(crate) use print::simple_fraction;
pub use print::{Notation, Symbol};
use serde::{Deserialize, Serialize};

/// A higher power is of no use in a law, and overflows soon.
pub(crate) const MOST_POWER: f64 = 12.0;

/// What is known of an input on every training row.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Domain {
    Any,
    /// With the mean of its logarithm.
    Positive(f64),
    /// Zero or one.
    Flag,
}

/// A weight or an exponent.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Number {
    pub value: f64,
    /// Whether least squares may move it.
    pub is_free: bool,
}

impl Number {
    pub const fn free(value: f64) -> Self {
        Self { value, is_free: true }
    }

    pub const fn fixed(value: f64) -> Self {
        Self { value, is_free: false }
    }

    pub fn is(self, value: f64) -> bool {
        self == Self::fixed(value)
    }

    pub fn is_unit(self) -> bool {
        self.is(1.0) || self.is(-1.0)
    }

    /// Whether it is fixed at a multiple of `step`.
    pub fn is_multiple_of(self, step: f64) -> bool {
        !self.is_free && (self.value / step).fract() == 0.0
    }

    pub fn map(self, change: impl FnOnce(f64) -> f64) -> Self {
        Self { value: change(self.value), ..self }
    }
}

impl Add for Number {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { value: self.value + other.value, is_free: self.is_free || other.is_free }
    }
}

impl Mul for Number {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self { value: self.value * other.value, is_free: self.is_free || other.is_free }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Base {
    Input(usize),
    Group(Sum),
    Call(Function, Sum),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Factor {
    pub base: Base,
    pub power: Number,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Term {
    pub weight: Number,
    pub factors: Vec<Factor>,
}

/// A formula over numbered inputs.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Sum {
    pub(crate) terms: Vec<Term>,
}

impl Base {
    pub fn inner(&self) -> Option<&Sum> {
        match self {
            Self::Input(_) => None,
            Self::Group(sum) | Self::Call(_, sum) => Some(sum),
        }
    }

    pub fn inner_mut(&mut self) -> Option<&mut Sum> {
        match self {
            Self::Input(_) => None,
            Self::Group(sum) | Self::Call(_, sum) => Some(sum),
        }
    }

    pub fn to(self, power: f64) -> Factor {
        Factor { base: self, power: Number::fixed(power) }
    }

    /// Inputs sort first, in their own order, then brackets, then calls.
    fn shape(&self) -> u64 {
        match self {
            Self::Input(input) => *input as u64,
            Self::Group(sum) => 1 << 59 | sum.shape() >> 5,
            Self::Call(function, sum) => (2 + *function as u64) << 59 | sum.shape() >> 5,
        }
    }
}

impl Factor {
    fn value(&self, inputs: &[f64]) -> f64 {
        let base = match &self.base {
            Base::Input(input) => inputs[*input],
            Base::Group(sum) => sum.value(inputs),
            Base::Call(function, sum) => function.of(sum.value(inputs)),
        };
        match self.power.value {
            1.0 => base,
            -1.0 => base.recip(),
            2.0 => base * base,
            power => base.powf(power),
        }
    }

    fn size(&self) -> usize {
        let base = match &self.base {
            Base::Input(_) => 1,
            Base::Group(sum) => sum.size(),
            Base::Call(_, sum) => 1 + sum.size(),
        };
        base + match self.power {
            power if power.is_unit() => 0,
            power if power.is_multiple_of(1.0) || power.value.abs() == 0.5 => 1,
            power if !power.is_free => 2,
            _ => 3,
        }
    }
}

impl Term {
    pub fn new(weight: f64, factors: Vec<Factor>) -> Self {
        Self { weight: Number::free(weight), factors }
    }

    pub fn constant(value: f64) -> Self {
        Self::new(value, Vec::new())
    }

    /// Its value without its weight.
    pub fn product(&self, inputs: &[f64]) -> f64 {
        self.factors.iter().map(|factor| factor.value(inputs)).product()
    }

    fn size(&self) -> usize {
        let has_top = self.factors.iter().any(|factor| factor.power.value > 0.0);
        let weight = if self.weight.is_unit() && has_top { 0 } else { 2 };
        self.factors.iter().map(|factor| factor.size() + 1).sum::<usize>() + weight - 1
    }

    pub fn shape(&self) -> u64 {
        self.factors.iter().fold(0, |hash, Factor { base, power }| {
            mix(mix(hash, base.shape()), if power.is_free { 1 } else { power.value.to_bits() })
        })
    }
}

impl From<Term> for Sum {
    fn from(term: Term) -> Self {
        Self { terms: vec![term] }
    }
}

impl From<Factor> for Sum {
    fn from(factor: Factor) -> Self {
        Term::new(1.0, vec![factor]).into()
    }
}

impl Sum {
    /// Its value at one point, in plain arithmetic: NaN or infinite where it is not defined.
    pub fn value(&self, inputs: &[f64]) -> f64 {
        self.terms.iter().fold(0.0, |sum, term| sum + term.weight.value * term.product(inputs))
    }

    /// Its inputs, constants and operators, counted. A square or a root is one operator.
    pub fn size(&self) -> usize {
        self.terms.iter().map(|term| term.size() + 1).sum::<usize>().max(2) - 1
    }

    /// The inputs that it reads, ascending.
    pub fn inputs(&self) -> Vec<usize> {
        let input = |factor: &Factor| match factor.base {
            Base::Input(input) => Some(input),
            _ => None,
        };
        let mut inputs = Vec::from_iter(self.factors().filter_map(input));
        inputs.sort_unstable();
        inputs.dedup();
        inputs
    }

    /// A hash of everything but the values of its weights.
    pub(crate) fn shape(&self) -> u64 {
        self.terms.iter().fold(0, |hash, term| hash.wrapping_add(mix(term.shape(), 0)))
    }

    /// Itself and the sums within it, each before its own.
    pub(crate) fn sums(&self) -> Vec<&Sum> {
        fn collect<'a>(sum: &'a Sum, all: &mut Vec<&'a Sum>) {
            all.push(sum);
            sum.children().for_each(|inner| collect(inner, all));
        }
        let mut all = Vec::new();
        collect(self, &mut all);
        all
    }

    pub(crate) fn children(&self) -> impl Iterator<Item = &Sum> {
        self.terms.iter().flat_map(|term| &term.factors).filter_map(|own| own.base.inner())
    }

    /// The sum at this place among [`Sum::sums`].
    pub(crate) fn site(&mut self, mut place: usize) -> &mut Sum {
        fn find<'a>(sum: &'a mut Sum, left: &mut usize) -> Option<&'a mut Sum> {
            if *left == 0 {
                return Some(sum);
            }
            *left -= 1;
            let factors = sum.terms.iter_mut().flat_map(|term| &mut term.factors);
            factors.filter_map(|own| own.base.inner_mut()).find_map(|inner| find(inner, left))
        }
        find(self, &mut place).expect("the place is one of its sums")
    }

    /// Its factors at every depth.
    pub(crate) fn factors(&self) -> impl Iterator<Item = &Factor> {
        self.sums().into_iter().flat_map(|sum| &sum.terms).flat_map(|term| &term.factors)
    }

    /// Visits its terms at every depth, each before those within it.
    pub(crate) fn each_term(&mut self, visit: &mut dyn FnMut(&mut Term)) {
        for term in &mut self.terms {
            visit(term);
            let inner = term.factors.iter_mut().filter_map(|own| own.base.inner_mut());
            inner.for_each(|sum| sum.each_term(visit));
        }
    }

    /// Visits each term's weight, then its exponents, in the order of [`Sum::each_term`].
    pub(crate) fn each_number(&mut self, visit: &mut dyn FnMut(&mut Number)) {
        self.each_term(&mut |term| {
            visit(&mut term.weight);
            term.factors.iter_mut().for_each(|factor| visit(&mut factor.power));
        });
    }

    /// How many of its numbers least squares may move.
    pub(crate) fn freedom(&self) -> usize {
        let of_factor = |own: &Factor| {
            usize::from(own.power.is_free) + own.base.inner().map_or(0, Self::freedom)
        };
        let of_term = |own: &Term| {
            usize::from(own.weight.is_free) + own.factors.iter().map(of_factor).sum::<usize>()
        };
        self.terms.iter().map(of_term).sum()
    }

    /// How deeply its brackets and calls are nested.
    pub(crate) fn depth(&self) -> usize {
        self.children().map(|inner| inner.depth() + 1).max().unwrap_or(0)
    }

    /// Whether it can be written with these operators.
    pub(crate) fn keeps_to(&self, operators: &[Operator]) -> bool {
        let has = |operator| operators.contains(&operator);
        self.factors().all(|Factor { base, power }| {
            let is_root = power.is_multiple_of(0.5) && has(Operator::Sqrt);
            power.value.abs() <= MOST_POWER
                && (power.value > 0.0 || has(Operator::Div))
                && (power.is_multiple_of(1.0) || is_root || has(Operator::Pow))
                && !matches!(base, Base::Call(function, _) if !has(Operator::Call(*function)))
        })
    }
}

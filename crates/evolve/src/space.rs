//! What is searched: variables of mixed kinds, laid end to end as one vector of numbers.

use std::ops::Range;

use gumption_core::{
    Error, Result, ensure,
    random::{Generator, Rng, SliceRandom},
};
use serde::{Deserialize, Serialize};

const MOST_NUMBERS: usize = 1_000_000;
/// Up to here, every whole number and every half is an `f64`.
const LARGEST_INTEGER: u64 = 1 << 51;
const LARGEST_REAL: f64 = 1e300;

/// One part of a space. Ranges include both ends.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Variable {
    /// A number in a range.
    Real(f64, f64),
    /// A positive one, searched by its logarithm.
    LogReal(f64, f64),
    /// Any number. The range says only where the search begins.
    Unbounded(f64, f64),
    /// A whole number in a range.
    Integer(i64, i64),
    /// A positive one, searched by its logarithm.
    LogInteger(i64, i64),
    /// One of so many unordered choices, numbered from 0.
    Category(usize),
    /// So many zeros and ones.
    Bits(usize),
    /// The numbers from 0 to one less than this, in any order.
    Permutation(usize),
}

impl Variable {
    /// How many numbers of a point it takes.
    pub fn width(self) -> usize {
        if let Self::Bits(length) | Self::Permutation(length) = self { length } else { 1 }
    }

    /// Fails if it has no values, or cannot be searched.
    pub fn check(self) -> Result<()> {
        let Gene { low, high, is_log, .. } = self.gene();
        if let Self::Category(count) | Self::Bits(count) | Self::Permutation(count) = self {
            let is_allowed = (1..=MOST_NUMBERS).contains(&count);
            ensure!(is_allowed, Usage, "its size must be 1 to {MOST_NUMBERS}, and is {count}");
            return Ok(());
        }
        let is_whole = matches!(self, Self::Integer(..) | Self::LogInteger(..));
        let limit = if is_whole { LARGEST_INTEGER as f64 } else { LARGEST_REAL };
        let is_finite = low.abs() <= limit && high.abs() <= limit;
        ensure!(is_finite, Usage, "its ends must be numbers within ±{limit:.1e}");
        ensure!(low < high || (is_whole && low == high), Usage, "{low} is not below {high}");
        ensure!(!is_log || low > 0.0, Usage, "a logarithmic range must begin above 0");
        Ok(())
    }

    fn gene(self) -> Gene {
        let (kind, low, high) = match self {
            Self::Real(low, high) | Self::LogReal(low, high) => (Kind::Real, low, high),
            Self::Unbounded(low, high) => (Kind::Unbounded, low, high),
            Self::Integer(low, high) | Self::LogInteger(low, high) => {
                (Kind::Integer, low as f64, high as f64)
            }
            Self::Category(count) => (Kind::Category, 0.0, count as f64 - 1.0),
            Self::Bits(_) => (Kind::Category, 0.0, 1.0),
            Self::Permutation(length) => (Kind::Place, 0.0, length as f64 - 1.0),
        };
        let is_log = matches!(self, Self::LogReal(..) | Self::LogInteger(..));
        let half = if matches!(kind, Kind::Real | Kind::Unbounded) { 0.0 } else { 0.5 };
        let [origin, end] = [low - half, high + half].map(|x| if is_log { x.ln() } else { x });
        Gene { kind, low, high, is_log, origin, span: end - origin }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Real,
    Unbounded,
    Integer,
    Category,
    /// A position in a permutation.
    Place,
}

/// One number of a point, and its map to the interval from 0 to 1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Gene {
    pub kind: Kind,
    pub low: f64,
    pub high: f64,
    is_log: bool,
    origin: f64,
    span: f64,
}

impl Gene {
    pub fn is_continuous(&self) -> bool {
        matches!(self.kind, Kind::Real | Kind::Unbounded)
    }

    pub fn is_numeric(&self) -> bool {
        self.is_continuous() || self.kind == Kind::Integer
    }

    /// How many values a discrete gene has.
    pub fn count(&self) -> usize {
        (self.high - self.low) as usize + 1
    }

    pub fn unit(&self, value: f64) -> f64 {
        (if self.is_log { value.ln() } else { value } - self.origin) / self.span
    }

    /// The allowed value that is nearest to `unit`, whatever that is.
    pub fn value(&self, unit: f64) -> f64 {
        let value = self.origin + unit * self.span;
        let value = if self.is_log { value.exp() } else { value };
        // Unlike `clamp`, these never give NaN.
        match self.kind {
            Kind::Unbounded => value.max(-LARGEST_REAL).min(LARGEST_REAL + self.span),
            Kind::Real => value.max(self.low).min(self.high),
            _ => value.round().max(self.low).min(self.high) + 0.0,
        }
    }
}

/// The variables of a search. A *point* of it has the numbers of each in turn.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Variable>", into = "Vec<Variable>")]
pub struct Space {
    variables: Vec<Variable>,
    pub(crate) genes: Vec<Gene>,
    /// Where each permutation lies.
    pub(crate) orders: Vec<Range<usize>>,
}

impl TryFrom<Vec<Variable>> for Space {
    type Error = Error;

    fn try_from(variables: Vec<Variable>) -> Result<Self> {
        Self::new(variables)
    }
}

impl From<Space> for Vec<Variable> {
    fn from(space: Space) -> Self {
        space.variables
    }
}

impl Space {
    /// A space of any variables.
    pub fn new(variables: Vec<Variable>) -> Result<Self> {
        ensure!(!variables.is_empty(), Usage, "there is nothing to vary");
        let (mut genes, mut orders) = (Vec::new(), Vec::new());
        for (at, variable) in variables.iter().enumerate() {
            variable.check().map_err(|cause| Error::Usage(format!("variable {at}: {cause}")))?;
            let end = genes.len() + variable.width();
            ensure!(end <= MOST_NUMBERS, Usage, "a space has at most {MOST_NUMBERS} numbers");
            orders.extend(matches!(variable, Variable::Permutation(_)).then_some(genes.len()..end));
            genes.resize(end, variable.gene());
        }
        Ok(Self { variables, genes, orders })
    }

    /// So many numbers, each in the same range.
    pub fn reals(count: usize, low: f64, high: f64) -> Result<Self> {
        Self::new(vec![Variable::Real(low, high); count])
    }

    /// So many numbers without bounds, whose search begins in a range.
    pub fn unbounded(count: usize, low: f64, high: f64) -> Result<Self> {
        Self::new(vec![Variable::Unbounded(low, high); count])
    }

    /// Its variables.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// How many numbers a point has.
    pub fn width(&self) -> usize {
        self.genes.len()
    }

    /// Whether `point` is one of its points.
    pub fn contains(&self, point: &[f64]) -> bool {
        let is_allowed = |(gene, &value): (&Gene, &f64)| match gene.kind {
            Kind::Unbounded => value.is_finite(),
            kind => {
                (gene.low..=gene.high).contains(&value)
                    && (kind == Kind::Real || value.fract() == 0.0)
            }
        };
        let has_each_once = |order: &Range<usize>| {
            let mut seen = vec![false; order.len()];
            point[order.clone()].iter().all(|&x| !std::mem::replace(&mut seen[x as usize], true))
        };
        point.len() == self.width()
            && self.genes.iter().zip(point).all(is_allowed)
            && self.orders.iter().all(has_each_once)
    }

    pub(crate) fn sample(&self, rng: &mut Generator) -> Vec<f64> {
        self.decode(&Vec::from_iter(self.genes.iter().map(|_| rng.random())))
    }

    /// A Latin hypercube: points that cover each variable's range evenly.
    pub(crate) fn spread(&self, count: usize, rng: &mut Generator) -> Vec<Vec<f64>> {
        let (mut units, mut strata) = (vec![Vec::new(); count], Vec::from_iter(0..count));
        for _ in &self.genes {
            strata.shuffle(rng);
            for (unit, &stratum) in units.iter_mut().zip(&strata) {
                unit.push((stratum as f64 + rng.random::<f64>()) / count as f64);
            }
        }
        units.iter().map(|unit| self.decode(unit)).collect()
    }

    /// The point for a place in the unit cube. A permutation sorts its items by their coordinates.
    pub(crate) fn decode(&self, unit: &[f64]) -> Vec<f64> {
        let mut point = Vec::from_iter(self.genes.iter().zip(unit).map(|(gene, &u)| gene.value(u)));
        for order in &self.orders {
            let (items, keys) = (&mut point[order.clone()], &unit[order.clone()]);
            items.iter_mut().enumerate().for_each(|(at, item)| *item = at as f64);
            items.sort_by(|&a, &b| keys[a as usize].total_cmp(&keys[b as usize]));
        }
        point
    }

    /// A place in the unit cube that decodes to `point`.
    pub(crate) fn encode(&self, point: &[f64]) -> Vec<f64> {
        let mut unit = Vec::from_iter(self.genes.iter().zip(point).map(|(gene, &x)| gene.unit(x)));
        for order in &self.orders {
            for (at, &item) in point[order.clone()].iter().enumerate() {
                unit[order.start + item as usize] = (at as f64 + 0.5) / order.len() as f64;
            }
        }
        unit
    }
}

//! Functions of one or two features, whose sum is a linear or an additive model.

use serde::{Deserialize, Serialize};

use crate::{bins::key_index, packed};

/// How a number is tamed before it is multiplied.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Scaling {
    /// The middle, and the distance from it at which tails begin to be drawn in.
    pub tails: Option<(f64, f64)>,
    /// What is then subtracted.
    pub centre: f64,
    /// What the rest is multiplied by.
    pub factor: f64,
    /// No result goes beyond these.
    pub limits: [f64; 2],
}

impl Scaling {
    /// Products and squares of cells within this size stay finite.
    pub const LARGEST: f64 = 1e100;
    /// Leaves every ordinary number as it is.
    pub const NONE: Self =
        Self { tails: None, centre: 0.0, factor: 1.0, limits: [-Self::LARGEST, Self::LARGEST] };

    /// With tails, the signed logarithm of one more than the scaled distance from their middle.
    #[inline(always)]
    pub fn draw_in(value: f64, tails: Option<(f64, f64)>) -> f64 {
        let value = value.clamp(-Self::LARGEST, Self::LARGEST);
        let Some((middle, spread)) = tails else { return value };
        let distance = (value - middle) / spread;
        (1.0 + distance.abs()).min(Self::LARGEST).ln().copysign(distance)
    }

    /// The tamed number.
    #[inline(always)]
    pub fn apply(&self, value: f64) -> f64 {
        let scaled = (Self::draw_in(value, self.tails) - self.centre) * self.factor;
        scaled.max(self.limits[0]).min(self.limits[1])
    }
}

/// How a feature's values fall into numbered cells.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cells {
    /// Cell 0 if it is missing, else one more than the number of these ascending edges below it.
    Edges(#[serde(with = "packed")] Vec<f64>),
    /// The cell is looked up.
    Keys {
        /// The known values, ascending.
        #[serde(with = "packed")]
        keys: Vec<f64>,
        /// The cell of each key, then of a missing value, then of any other.
        #[serde(with = "packed")]
        cells: Vec<u32>,
    },
}

impl Cells {
    /// A cell for each key, one for a missing value and one for any other.
    pub fn of_keys(keys: Vec<f64>) -> Self {
        Self::Keys { cells: (0..keys.len() as u32 + 2).collect(), keys }
    }

    /// The cell of a value.
    #[inline]
    pub fn of(&self, value: f64) -> usize {
        match self {
            Self::Edges(_) if value.is_nan() => 0,
            Self::Edges(edges) => 1 + edges.partition_point(|&edge| edge < value),
            Self::Keys { keys, cells } => cells[key_index(keys, value)] as usize,
        }
    }

    /// The number of cells.
    pub fn count(&self) -> usize {
        match self {
            Self::Edges(edges) => edges.len() + 2,
            Self::Keys { cells, .. } => cells.iter().max().map_or(0, |&last| last as usize + 1),
        }
    }
}

/// One side of a table.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    /// The feature.
    pub feature: usize,
    /// Its cells.
    pub cells: Cells,
}

/// Finds a row's cell in a table with these axes, given the row's cell of each feature.
#[inline]
pub fn place(axes: &[Axis]) -> impl Fn(&dyn Fn(usize) -> f64) -> usize {
    let width = axes.get(1).map_or(1, |second| second.cells.count());
    move |cell_of| {
        let cells = axes.iter().map(|Axis { feature, cells }| cells.of(cell_of(*feature)));
        cells.fold(0, |place, cell| place * width + cell)
    }
}

/// A function that gives a number for each score. Numbers for one place lie side by side.
#[derive(Debug, Clone, PartialEq)]
pub enum Term {
    /// A multiple of a number; zero if it is missing.
    Line {
        /// The feature.
        feature: usize,
        /// What is done to it first.
        scaling: Scaling,
        /// The multiple.
        slopes: Vec<f64>,
    },
    /// Straight pieces between two or more knots, level beyond them; zero if the number is missing.
    Curve {
        /// The feature.
        feature: usize,
        /// The knots, ascending.
        knots: Vec<f64>,
        /// The height at each.
        heights: Vec<f64>,
    },
    /// A table with one axis or two.
    Table {
        /// The axes. The last one's cells change fastest.
        axes: Vec<Axis>,
        /// The value of each cell.
        values: Vec<f64>,
    },
}

impl Term {
    /// The knot after a value's piece, and how far along that piece the value lies.
    #[inline(always)]
    pub fn piece(knots: &[f64], value: f64) -> (usize, f64) {
        let above = knots.partition_point(|&knot| knot < value).clamp(1, knots.len() - 1);
        let (low, high) = (knots[above - 1], knots[above]);
        (above, ((value - low) / (high - low)).clamp(0.0, 1.0))
    }

    /// The features that it reads.
    pub fn features(&self) -> Vec<usize> {
        match self {
            Self::Line { feature, .. } | Self::Curve { feature, .. } => vec![*feature],
            Self::Table { axes, .. } => axes.iter().map(|axis| axis.feature).collect(),
        }
    }

    /// Adds its value to the scores, given the cell of each feature.
    pub fn add(&self, cell_of: impl Fn(usize) -> f64, scores: &mut [f64]) {
        let width = scores.len();
        let mut add = |values: &[f64], place: usize, factor: f64| {
            let terms = scores.iter_mut().zip(&values[place * width..]);
            terms.for_each(|(score, value)| *score += factor * value);
        };
        match self {
            Self::Line { feature, .. } | Self::Curve { feature, .. }
                if cell_of(*feature).is_nan() => {}
            Self::Line { feature, scaling, slopes } => {
                add(slopes, 0, scaling.apply(cell_of(*feature)));
            }
            Self::Curve { feature, knots, heights } => {
                let (above, share) = Self::piece(knots, cell_of(*feature));
                add(heights, above - 1, 1.0 - share);
                add(heights, above, share);
            }
            Self::Table { axes, values } => add(values, place(axes)(&cell_of), 1.0),
        }
    }
}

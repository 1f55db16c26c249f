//! What gives any row its cluster, whichever method found them.

use gumption_core::{Result, Run};
use gumption_model::{Matrix, Row, file::intact, packed};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Mixture, NOISE, Points, Space, Splits, axes::Axes, nearest};

const FEW_EXAMPLES: usize = 500;

/// How a point gets a label.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Assigner {
    Centres(#[serde(with = "packed")] Vec<f64>),
    Mixture(Mixture),
    Splits(Splits),
    /// The label is the place of the nearest example, unless that is out of reach.
    Examples {
        #[serde(with = "packed")]
        cells: Vec<f64>,
        reach: Option<f64>,
    },
}

impl Assigner {
    pub fn assign(&self, points: Points, run: &Run) -> Result<Vec<u32>> {
        match self {
            Self::Centres(cells) => nearest(Points::new(cells, points.dimensions())?, points, run),
            Self::Mixture(mixture) => Ok(mixture.posterior(points, false, run)?.labels),
            Self::Splits(splits) => splits.assign(points),
            Self::Examples { cells, reach } => {
                let found = Points::new(cells, points.dimensions())?.neighbours(points, 1, run)?;
                let is_far = |distance: f64| reach.is_some_and(|reach| distance > reach);
                Ok(found
                    .iter()
                    .map(|own| if is_far(own.distance) { NOISE } else { own.index })
                    .collect())
            }
        }
    }
}

/// Clusters that any row of the same features can be given to.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Grouping {
    pub(super) space: Space,
    /// What a wide space is reduced to.
    pub(super) axes: Option<Axes>,
    pub(super) assigner: Assigner,
    /// The cluster that each of the assigner's labels stands for.
    #[serde(with = "packed")]
    pub(super) numbers: Vec<u32>,
}

/// Does `work` on the points, or on their places along any axes.
pub fn along<T>(
    axes: Option<&Axes>,
    points: Points,
    work: impl FnOnce(Points) -> Result<T>,
) -> Result<T> {
    let Some(axes) = axes else { return work(points) };
    let mut cells = vec![0.0; points.count() * axes.count()];
    let places = cells.par_chunks_mut(axes.count()).with_min_len(64).enumerate();
    places.for_each(|(row, place)| axes.project(Row::Dense(points.row(row)), place));
    work(Points::new(&cells, axes.count())?)
}

impl Grouping {
    /// The number of clusters.
    pub fn clusters(&self) -> usize {
        self.numbers.iter().filter(|&&own| own != NOISE).max().map_or(0, |&last| last as usize + 1)
    }

    /// How features become points.
    pub fn space(&self) -> &Space {
        &self.space
    }

    /// Each row's cluster, or [`NOISE`].
    pub fn assign(&self, x: &Matrix, run: &Run) -> Result<Vec<u32>> {
        let mut labels = self.space.each(x, run, |points| {
            along(self.axes.as_ref(), points, |points| self.assigner.assign(points, run))
        })?;
        super::relabel(&mut labels, &self.numbers);
        Ok(labels)
    }

    /// Keeps half of any examples, to be quicker, unless they are few. Returns whether it did.
    pub(super) fn thin(&mut self) -> bool {
        let count = self.numbers.len();
        let Assigner::Examples { cells, .. } = &mut self.assigner else { return false };
        if count >= 2 * FEW_EXAMPLES {
            cells.truncate(cells.len() / count * (count / 2));
            self.numbers.truncate(count / 2);
        }
        self.numbers.len() < count
    }

    /// Checks one that came from a file, for rows of so many features.
    pub fn validate(&self, features: usize) -> Result<()> {
        self.space.validate(features)?;
        let dimensions = self.space.dimensions();
        let is_whole = self.axes.as_ref().is_none_or(|axes| axes.suits(dimensions));
        intact(is_whole && self.clusters() <= self.numbers.len(), "its clusters make no sense")?;
        let origin = vec![0.0; self.axes.as_ref().map_or(dimensions, Axes::count)];
        let trial = self.assigner.assign(Points::new(&origin, origin.len())?, &Run::default());
        intact(trial.is_ok(), "its clusters do not suit its columns")
    }
}

//! The cells of one table, and the cell of each training row.

use gumption_core::{Result, Run, check_memory};
use gumption_model::{
    Feature, Fold,
    bins::Binning,
    form::{Axis, Cells},
};
use rayon::prelude::*;

/// Edges are chosen from about this many rows.
const SAMPLE_ROWS: usize = 100_000;
/// Of a sparse table, only so many of the fullest columns are spread out.
const MOST_SPARSE_COLUMNS: usize = 1000;

#[derive(Debug, Clone)]
pub struct Grid {
    /// One, or two for a pair.
    pub axes: Vec<Axis>,
    pub codes: Vec<u16>,
    /// The weight of the rows in each cell.
    pub weights: Vec<f64>,
}

impl Grid {
    fn new(axes: Vec<Axis>, codes: Vec<u16>, row_weights: &[f32]) -> Self {
        let mut weights = vec![0.0; axes.iter().map(|axis| axis.cells.count()).product()];
        for (&code, &weight) in codes.iter().zip(row_weights) {
            weights[usize::from(code)] += f64::from(weight);
        }
        Self { axes, codes, weights }
    }

    /// A grid for each column that varies, with at most `bins` bins; for `levels`, see [`commonest`].
    pub fn of_columns(
        fold: &Fold,
        bins: usize,
        levels: (usize, f64),
        row_weights: &[f32],
        run: &Run,
    ) -> Result<Vec<Self>> {
        let Fold { data, train, .. } = *fold;
        let mut features: Vec<usize> = (0..data.x.columns()).collect();
        if data.x.is_sparse() {
            let stored = data.stored_cells();
            features.sort_by_key(|&feature| std::cmp::Reverse(stored[feature]));
            features.truncate(MOST_SPARSE_COLUMNS);
        }
        check_memory("binning the table", 4.0 * (train.len() * features.len()) as f64)?;
        let grids = features.into_par_iter().map(|feature| {
            run.check()?;
            let values = train.iter().map(|&row| data.x.row(row as usize).get(feature));
            let values: Vec<f64> = values.collect();
            let cells = match data.signature.features[feature] {
                Feature::Number => {
                    let sample = values.iter().copied().step_by(values.len().div_ceil(SAMPLE_ROWS));
                    Cells::Edges(Binning::quantile_edges(sample.collect(), 0, bins))
                }
                Feature::Category(count) => commonest(&values, count as usize, levels),
            };
            let codes = values.iter().map(|&value| cells.of(value) as u16).collect();
            Ok(Self::new(vec![Axis { feature, cells }], codes, row_weights))
        });
        let mut grids: Vec<Self> = grids.collect::<Result<_>>()?;
        grids.retain(Self::varies);
        Ok(grids)
    }

    /// The same column with each cell moved to `places[cell]`. A number's must keep their order.
    pub fn regrouped(&self, places: &[u32], row_weights: &[f32]) -> Self {
        let cells = match &self.axes[0].cells {
            Cells::Edges(edges) => {
                let kept = edges.iter().zip(places[1..].windows(2)).filter(|(_, p)| p[0] != p[1]);
                Cells::Edges(kept.map(|(&edge, _)| edge).collect())
            }
            Cells::Keys { keys, cells } => Cells::Keys {
                keys: keys.clone(),
                cells: cells.iter().map(|&cell| places[cell as usize]).collect(),
            },
        };
        let codes = self.codes.iter().map(|&code| places[usize::from(code)] as u16).collect();
        Self::new(vec![Axis { feature: self.axes[0].feature, cells }], codes, row_weights)
    }

    /// The table of two columns.
    pub fn crossed(&self, other: &Self, row_weights: &[f32]) -> Self {
        let width = other.weights.len() as u16;
        let codes = self.codes.iter().zip(&other.codes).map(|(a, b)| a * width + b).collect();
        Self::new([&self.axes[..], &other.axes].concat(), codes, row_weights)
    }

    /// Whether its rows are in more than one cell.
    pub fn varies(&self) -> bool {
        self.weights.iter().filter(|&&weight| weight > 0.0).count() > 1
    }

    /// Whether it is a column whose cells have no order.
    pub fn is_nominal(&self) -> bool {
        matches!(self.axes[..], [Axis { cells: Cells::Keys { .. }, .. }])
    }
}

/// Cell 0 for a missing value, cell 1 for rare and unknown levels, then one for each of the
/// `most` commonest levels that have the `least` share of the rows.
fn commonest(values: &[f64], levels: usize, (most, least): (usize, f64)) -> Cells {
    let mut counts = vec![0; levels];
    for value in values.iter().filter(|value| !value.is_nan()) {
        counts.get_mut(*value as usize).into_iter().for_each(|count| *count += 1);
    }
    let mut kept: Vec<usize> =
        (0..levels).filter(|&level| counts[level] as f64 > least * values.len() as f64).collect();
    kept.sort_by_key(|&level| std::cmp::Reverse(counts[level]));
    kept.truncate(most);
    kept.sort_unstable();
    let cells = (2..2 + kept.len() as u32).chain([0, 1]).collect();
    Cells::Keys { keys: kept.into_iter().map(|level| level as f64).collect(), cells }
}

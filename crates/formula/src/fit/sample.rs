//! Rows laid out for vector code.

use crate::algebra::Domain;

/// A formula's intermediate values for so many rows stay in the cache.
const BATCH_ROWS: usize = 512;
/// A batch is padded to a multiple of so many rows, with rows that count for nothing.
pub(super) const LANES: usize = 4;

/// Rows of inputs, each with a target and a weight.
#[derive(Debug, Clone, Default)]
pub(crate) struct Points {
    pub width: usize,
    /// Row after row.
    pub cells: Vec<f64>,
    pub y: Vec<f64>,
    pub weights: Vec<f64>,
}

impl Points {
    pub fn len(&self) -> usize {
        self.y.len()
    }

    pub fn row(&self, row: usize) -> &[f64] {
        &self.cells[row * self.width..][..self.width]
    }

    pub fn select(&self, rows: impl Iterator<Item = usize>) -> Self {
        let mut chosen = Self { width: self.width, ..Self::default() };
        for row in rows {
            chosen.cells.extend(self.row(row));
            chosen.y.push(self.y[row]);
            chosen.weights.push(self.weights[row]);
        }
        chosen
    }

    /// Of the errors of some predictions.
    pub fn root_mean_square(&self, predictions: &[f64]) -> f64 {
        let halves = self.y.iter().zip(predictions).map(|(y, own)| y / 2.0 - own / 2.0);
        let [mean, spread] =
            Self { y: halves.collect(), weights: self.weights.clone(), ..Self::default() }
                .moments();
        (2.0 * mean.hypot(spread)).min(f64::MAX)
    }

    /// The weighted mean and standard deviation of the target, without overflow.
    pub fn moments(&self) -> [f64; 2] {
        let largest = self.y.iter().fold(f64::MIN_POSITIVE, |most, y| y.abs().max(most));
        let total: f64 = self.weights.iter().sum();
        let average = |of: &dyn Fn(f64) -> f64| {
            let pairs = self.y.iter().zip(&self.weights);
            pairs.map(|(y, weight)| weight * of(y / largest)).sum::<f64>() / total
        };
        let mean = average(&|y| y);
        [mean * largest, average(&|y| (y - mean).powi(2)).sqrt() * largest]
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Batch {
    /// A column of ones, each input, then each input's centred logarithm or zeros.
    pub columns: Vec<f64>,
    pub y: Vec<f64>,
    /// What each error is multiplied by before it is squared.
    pub scales: Vec<f64>,
}

/// Rows on which a loss is the share of the target's variance that a formula leaves.
#[derive(Debug, Clone)]
pub(crate) struct Sample {
    pub batches: Vec<Batch>,
    pub domains: Vec<Domain>,
    pub rows: usize,
}

impl Sample {
    pub fn new(points: &Points, domains: &[Domain]) -> Self {
        let [mean, spread] = points.moments();
        let spread = [spread, mean.abs()].into_iter().find(|own| own.is_normal()).unwrap_or(1.0);
        let total: f64 = points.weights.iter().sum();
        let batch = |start: usize| {
            let end = points.len().min(start + BATCH_ROWS);
            let rows = (start..end.next_multiple_of(LANES)).map(|row| row.min(end - 1));
            let cells = |input: usize| rows.clone().map(move |row| points.row(row)[input]);
            let mut columns = vec![1.0; rows.len()];
            columns.extend((0..points.width).flat_map(cells));
            for (input, domain) in domains.iter().enumerate() {
                columns.extend(cells(input).map(|cell| match domain {
                    Domain::Positive(centre) => cell.ln() - centre,
                    _ => 0.0,
                }));
            }
            let mut scales = Vec::from_iter(
                points.weights[start..end].iter().map(|own| (own / total).sqrt() / spread),
            );
            scales.resize(rows.len(), 0.0);
            Batch { columns, y: rows.map(|row| points.y[row]).collect(), scales }
        };
        let batches = (0..points.len()).step_by(BATCH_ROWS).map(batch).collect();
        Self { batches, domains: domains.to_vec(), rows: points.len() }
    }
}

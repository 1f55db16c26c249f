//! Sums over rows from which every metric but AUC follows, and which can be subtracted.

use super::{BLOCKS, Metric, Truth};
use crate::Task;

/// As in scikit-learn's older releases and most benchmarks.
const LEAST_PROBABILITY: f64 = 1e-15;

/// The total weight, the summed loss, and the target's first two moments; then, for each class,
/// the weight of the rows that are in it, that were decided to be, and both.
#[derive(Debug, Clone)]
pub struct Tally(Vec<f64>);

const HEAD: usize = 4;

impl Tally {
    /// The tally of each block, and of all rows.
    pub fn by_block(
        truth: &Truth,
        metric: Metric,
        outputs: &[f64],
        decisions: &[u32],
    ) -> (Vec<Self>, Self) {
        let classes = if metric.is_share() { truth.task.outputs() } else { 0 };
        let mut blocks = vec![Self(vec![0.0; HEAD + 3 * classes]); BLOCKS];
        // Moments about a value of the target do not cancel, however far it is from zero.
        let origin = truth.y.first().copied().unwrap_or(0.0);
        for (row, outputs) in outputs.chunks(truth.task.outputs()).enumerate() {
            let (y, weight) = (truth.y[row], truth.weights[row]);
            let sums = &mut blocks[usize::from(truth.blocks[row])].0;
            sums[0] += weight;
            if classes > 0 {
                let (class, decision) = (y as usize, decisions[row] as usize);
                sums[HEAD + 3 * class] += weight;
                sums[HEAD + 3 * decision + 1] += weight;
                sums[HEAD + 3 * class + 2] += if class == decision { weight } else { 0.0 };
            } else {
                sums[1] += weight * row_loss(metric, y, outputs);
                sums[2] += weight * (y - origin);
                sums[3] += weight * (y - origin).powi(2);
            }
        }
        let all = (0..blocks[0].0.len()).map(|at| blocks.iter().map(|block| block.0[at]).sum());
        let all = Self(all.collect());
        (blocks, all)
    }

    pub fn without(&self, part: &Self) -> Self {
        Self(self.0.iter().zip(&part.0).map(|(all, part)| all - part).collect())
    }

    pub fn score(&self, truth: &Truth, metric: Metric) -> Option<f64> {
        let (weight, loss) = (Some(self.0[0]).filter(|&weight| weight > 0.0)?, self.0[1]);
        let classes = self.0[HEAD..].as_chunks::<3>().0;
        let ratio = |part: f64, whole: f64| if whole > 0.0 { part / whole } else { 0.0 };
        let of_class = |&[actual, decided, right]: &[f64; 3]| match metric {
            Metric::Precision => ratio(right, decided),
            Metric::F1 => ratio(2.0 * right, actual + decided),
            _ => ratio(right, actual),
        };
        let mean = |counts: fn(&&[f64; 3]) -> bool| {
            let counted = classes.iter().filter(counts);
            counted.clone().map(of_class).sum::<f64>() / counted.count() as f64
        };
        Some(match metric {
            Metric::Rmse => (loss.max(0.0) / weight).sqrt(),
            Metric::R2 => {
                1.0 - loss / Some(self.0[3] - self.0[2].powi(2) / weight).filter(|&v| v > 0.0)?
            }
            Metric::Accuracy => {
                (1.0 - truth.unknown_share) * classes.iter().map(|class| class[2]).sum::<f64>()
                    / weight
            }
            Metric::BalancedAccuracy => mean(|class| class[0] > 0.0),
            _ if !metric.is_share() => loss / weight,
            _ if truth.task == Task::Classes(2) => of_class(&classes[truth.positive]),
            _ => mean(|class| class[0] + class[1] > 0.0),
        })
    }
}

fn row_loss(metric: Metric, y: f64, outputs: &[f64]) -> f64 {
    let residual = y - outputs[0];
    match metric {
        Metric::LogLoss => -outputs[y as usize].max(LEAST_PROBABILITY).ln(),
        Metric::Mae => residual.abs(),
        Metric::Quantile(level) => (level * residual).max((level - 1.0) * residual),
        Metric::Poisson if y == 0.0 => -2.0 * residual,
        Metric::Poisson => 2.0 * (y * (y / outputs[0].max(f64::MIN_POSITIVE)).ln() - residual),
        _ => residual * residual,
    }
}

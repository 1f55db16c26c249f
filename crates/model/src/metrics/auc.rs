//! The area under the ROC curve, as the share of pairs in the right order; a tie counts a half.
//!
//! One sort for each class gives the area both with all rows and without each block.

use super::{BLOCKS, Truth};
use crate::Task;

/// The area without each block, then with all rows.
pub fn without_each_block(truth: &Truth, outputs: &[f64]) -> Vec<Option<f64>> {
    let classes = if truth.task == Task::Classes(2) { 1..2 } else { 0..truth.task.outputs() };
    let areas: Vec<_> = classes.map(|class| against_the_rest(truth, outputs, class)).collect();
    let mean = |variant: usize| {
        let known: Vec<f64> =
            areas.iter().map(|area| area[variant]).filter(|a| !a.is_nan()).collect();
        (!known.is_empty()).then(|| known.iter().sum::<f64>() / known.len() as f64)
    };
    (0..=BLOCKS).map(mean).collect()
}

/// NaN where the class or the rest has no rows.
fn against_the_rest(truth: &Truth, outputs: &[f64], class: usize) -> [f64; BLOCKS + 1] {
    let probabilities = outputs.iter().skip(class).step_by(truth.task.outputs());
    // Probabilities are never negative, so they order as their bits do.
    let mut rows: Vec<(u64, usize)> = probabilities.map(|p| p.abs().to_bits()).zip(0..).collect();
    let fold = |row: usize| truth.fold_starts.partition_point(|&start| start <= row);
    let [mut right, mut all] = [[0.0; BLOCKS + 1]; 2];
    for rows in rows.chunk_by_mut(|a, b| fold(a.1) == fold(b.1)) {
        rows.sort_unstable_by_key(|row| row.0);
        let [pairs, positives, negatives] = count_pairs(truth, rows, class);
        for variant in 0..=BLOCKS {
            right[variant] += pairs[variant];
            all[variant] += positives[variant] * negatives[variant];
        }
    }
    std::array::from_fn(|variant| right[variant] / all[variant])
}

/// The weight of the pairs in the right order, of the class's rows and of the other rows.
fn count_pairs(truth: &Truth, ranked: &[(u64, usize)], class: usize) -> [[f64; BLOCKS + 1]; 3] {
    let [mut pairs, mut positives, mut negatives] = [[0.0; BLOCKS + 1]; 3];
    for tied in ranked.chunk_by(|a, b| a.0 == b.0) {
        let mut weights = [[0.0; BLOCKS + 1]; 2];
        for &(_, row) in tied {
            let side = &mut weights[usize::from(truth.y[row] as usize == class)];
            for (variant, weight) in side.iter_mut().enumerate() {
                *weight += if variant == usize::from(truth.blocks[row]) {
                    0.0
                } else {
                    truth.weights[row]
                };
            }
        }
        for variant in 0..=BLOCKS {
            pairs[variant] +=
                weights[1][variant] * (negatives[variant] + weights[0][variant] / 2.0);
            negatives[variant] += weights[0][variant];
            positives[variant] += weights[1][variant];
        }
    }
    [pairs, positives, negatives]
}

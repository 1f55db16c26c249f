//! Sums over a group of cases, and the smoothed outputs that they give.
//!
//! A tally is a slice: the number of cases, their weight, and then the weight of each class or the
//! weighted sum of the target.

use gumption_model::Task;

/// The place of the number of cases.
pub const CASES: usize = 0;
/// The place of their weight.
pub const WEIGHT: usize = 1;
/// The place of the first sum.
pub const SUMS: usize = 2;

pub fn empty(outputs: usize) -> Vec<f64> {
    vec![0.0; SUMS + outputs]
}

#[inline]
pub fn add_case(tally: &mut [f64], y: f64, weight: f64) {
    tally[CASES] += 1.0;
    tally[WEIGHT] += weight;
    match &mut tally[SUMS..] {
        [sum] => *sum += weight * y,
        classes => classes[y as usize] += weight,
    }
}

#[inline]
pub fn add(tally: &mut [f64], other: &[f64]) {
    tally.iter_mut().zip(other).for_each(|(sum, other)| *sum += other);
}

/// Writes the tally of the cases of `whole` that are not in `part`.
#[inline]
pub fn write_rest(rest: &mut [f64], whole: &[f64], part: &[f64]) {
    rest.iter_mut().zip(whole).zip(part).for_each(|((rest, whole), part)| *rest = whole - part);
}

/// The place of the first of the largest values.
pub fn largest(values: &[f64]) -> usize {
    (0..values.len()).fold(0, |best, at| if values[at] > values[best] { at } else { best })
}

/// The number of classes that have any weight.
pub fn classes_present(tally: &[f64]) -> usize {
    tally[SUMS..].iter().filter(|&&weight| weight > 0.0).count()
}

/// The fall in Gini impurity, or in variance, when `left` is split from the rest of `whole`.
#[inline]
pub fn gain(left: &[f64], whole: &[f64]) -> f64 {
    let share = left[WEIGHT] / whole[WEIGHT];
    if !(share > 0.0 && share < 1.0) {
        return 0.0;
    }
    let sums = left[SUMS..].iter().zip(&whole[SUMS..]);
    let excess = sums.map(|(left, all)| ((left - share * all) / whole[WEIGHT]).powi(2));
    excess.sum::<f64>() / (share * (1.0 - share))
}

/// Whether a tally from a file has the right length and finite numbers.
pub fn is_valid(tally: &[f64], task: Task) -> bool {
    tally.len() == SUMS + task.outputs() && tally.iter().all(|sum| sum.is_finite())
}

const MOST_DOUBT: f64 = 0.5;

/// Draws the outputs of a small group towards those of the group around it.
#[derive(Debug, Clone)]
pub struct Smoother {
    /// The outputs of all the cases.
    pub average: Vec<f64>,
    /// The weight of an average case.
    pub unit: f64,
    /// The weight that the surrounding group counts for.
    prior: f64,
    /// The share of the average in the probabilities of a model that is never wrong in training.
    doubt: f64,
}

impl Smoother {
    /// One whose prior counts for so many average cases of `all`.
    pub fn new(all: &[f64], cases: f64) -> Self {
        let (unit, outputs) = (all[WEIGHT] / all[CASES], all.len() - SUMS);
        // A class not yet seen keeps a little probability.
        let unseen = if outputs == 1 { 0.0 } else { unit };
        let shares = all[SUMS..].iter().map(|sum| sum + unseen / outputs as f64);
        let average = shares.map(|sum| sum / (all[WEIGHT] + unseen)).collect();
        Self {
            average,
            unit,
            prior: cases * unit,
            doubt: (2.0 / all[CASES].sqrt()).min(MOST_DOUBT),
        }
    }

    /// The same for a model that is expected to be wrong about this share of new cases.
    pub fn expecting(self, errors: f64) -> Self {
        let by_chance = 1.0 - self.average.iter().map(|share| share * share).sum::<f64>();
        Self { doubt: (self.doubt + errors / by_chance).min(MOST_DOUBT), ..self }
    }

    /// Turns the outputs of the surrounding group into those of the group with this tally, given
    /// the weight of the cases that show the two to differ.
    #[inline]
    pub fn refine(&self, estimate: &mut [f64], tally: &[f64], evidence: f64) {
        if evidence > 0.0 {
            let trust = evidence / (evidence + self.prior);
            for (output, sum) in estimate.iter_mut().zip(&tally[SUMS..]) {
                *output += trust * (sum / tally[WEIGHT] - *output);
            }
        }
    }

    /// Tempers the probabilities of an exact fit, then moves just enough of them to the class
    /// that it names to make that clearly the likeliest.
    pub fn commit(&self, probabilities: &mut [f64], class: usize) {
        const LEAD: f64 = 0.02;
        let pairs = probabilities.iter_mut().zip(&self.average);
        pairs.for_each(|(probability, average)| {
            *probability += self.doubt * (average - *probability)
        });
        let others = probabilities.iter().enumerate().filter(|other| other.0 != class);
        let lead = probabilities[class] - others.fold(0.0, |most, other| other.1.max(most));
        if lead < LEAD {
            let moved = (LEAD - lead) / (1.0 - lead);
            probabilities.iter_mut().for_each(|probability| *probability *= 1.0 - moved);
            probabilities[class] += moved;
        }
    }
}

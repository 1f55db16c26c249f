//! Intervals and sets of classes that hold the truth in a stated share of new rows.
//!
//! Vovk, Gammerman and Shafer (2005), "Algorithmic learning in a random world": if a new row is like
//! the n measured ones, its error is within their ⌈(n + 1)·coverage⌉-th smallest with at least that
//! chance. A number's errors are ranked apart for each band of predictions, so that intervals are
//! wide only where errors are.

use gumption_core::{Result, ensure, words::counted};
use gumption_model::{Task, file::intact, packed};
use serde::{Deserialize, Serialize};

/// The errors kept for each band, evenly spaced in rank.
const KEPT_ERRORS: usize = 1000;
const FEWEST_BAND_ROWS: usize = 1000;
const MOST_BANDS: usize = 10;
/// After so many targets with no negative one, the next is negative less than once in as many.
const FEWEST_UNSIGNED_ROWS: usize = 200;

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Band {
    /// The lowest prediction in it.
    from: f64,
    rows: usize,
    /// Whether the target is like a count: never negative, in many rows.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    stops_at_zero: bool,
    /// Ascending: distances from the truth, or minus the probabilities of the true classes.
    #[serde(with = "packed")]
    errors: Vec<f32>,
}

/// How wrong a model was on rows from which it did not learn.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Errors(Vec<Band>);

/// How far predictions must reach for one coverage.
#[derive(Debug, Clone)]
pub struct Reach {
    /// Each band's lowest prediction, and its error.
    bands: Vec<(f64, f64)>,
    lowest: f64,
}

impl Errors {
    /// From each row's target and outputs.
    pub fn measure(task: Task, y: &[f64], outputs: &[f64]) -> Self {
        let rows = y.iter().zip(outputs.chunks(task.outputs())).map(|(&y, outputs)| match task {
            Task::Regression => (outputs[0], (y - outputs[0]).abs()),
            Task::Classes(_) => (0.0, -outputs[y as usize]),
        });
        let mut rows: Vec<(f64, f64)> = rows.collect();
        let size = FEWEST_BAND_ROWS.max(rows.len() / MOST_BANDS);
        rows.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let stops_at_zero = task == Task::Regression
            && y.len() >= FEWEST_UNSIGNED_ROWS
            && y.iter().all(|&y| y >= 0.0);
        let (mut bands, mut rest) = (Vec::new(), &rows[..]);
        while let Some(&(from, _)) = rest.first() {
            // Equal predictions stay in one band, and the last band takes what would be left over.
            let end = rest.partition_point(|row| row.0 <= rest[size.min(rest.len()) - 1].0);
            let band;
            (band, rest) = rest.split_at(if rest.len() - end < size { rest.len() } else { end });
            let mut errors = Vec::from_iter(band.iter().map(|row| (row.1 as f32).next_up()));
            errors.sort_unstable_by(f32::total_cmp);
            let kept = band.len().min(KEPT_ERRORS);
            let errors = (1..=kept).map(|at| errors[(at * band.len()).div_ceil(kept) - 1]);
            bands.push(Band { from, rows: band.len(), stops_at_zero, errors: errors.collect() });
        }
        Self(bands)
    }

    /// A bound on the bytes that those of so many rows take in a file.
    pub fn most_bytes(task: Task, rows: usize) -> usize {
        let bands = if task == Task::Regression {
            (rows / FEWEST_BAND_ROWS).clamp(1, MOST_BANDS)
        } else {
            1
        };
        bands * (4 * rows.min(KEPT_ERRORS) + 80)
    }

    /// Whether nothing was measured.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The reach for a coverage, unless too few rows were measured to promise it.
    pub fn reach(&self, coverage: f64) -> Result<Reach> {
        let is_share = coverage > 0.0 && coverage < 1.0;
        ensure!(is_share, Usage, "the coverage must be between 0 and 1, as in 0.9");
        ensure!(
            !self.is_empty(),
            Input,
            "this model's errors have not been measured\n\
             help: calibrate it on rows from which it did not learn, as with `gumption update --calibrate`"
        );
        let limit = |Band { from, rows, errors, .. }: &Band| {
            let rank = (((*rows as f64 + 1.0) * coverage - 1e-9).ceil() as usize).max(1);
            ensure!(
                rank <= *rows,
                Input,
                "errors measured on {} are too few to promise a coverage of {coverage}; \
                 the most is {}",
                counted(*rows, "row"),
                (1e4 * *rows as f64 / (*rows as f64 + 1.0)).floor() / 1e4
            );
            let at = (rank as u128 * errors.len() as u128).div_ceil(*rows as u128) as usize;
            Ok((*from, errors[at - 1].into()))
        };
        let lowest = if self.0[0].stops_at_zero { 0.0 } else { f64::NEG_INFINITY };
        Ok(Reach { bands: self.0.iter().map(limit).collect::<Result<_>>()?, lowest })
    }

    /// Checks errors that came from a file.
    pub fn validate(&self) -> Result<()> {
        intact(self.0.iter().all(|band| !band.errors.is_empty()), "its errors are missing")
    }
}

impl Reach {
    /// The interval about a predicted number.
    pub fn interval(&self, prediction: f64) -> [f64; 2] {
        let band = self.bands.partition_point(|band| band.0 <= prediction).saturating_sub(1);
        let error = self.bands[band].1;
        [(prediction - error).max(self.lowest.min(prediction)), prediction + error]
    }

    /// The classes that cannot be ruled out, the likeliest first. The one decided on is among them.
    pub fn classes(&self, probabilities: &[f64], decided: u32) -> Vec<u32> {
        let is_in =
            |&class: &u32| class == decided || -probabilities[class as usize] <= self.bands[0].1;
        let mut classes: Vec<u32> = (0..probabilities.len() as u32).filter(is_in).collect();
        classes.sort_by(|&a, &b| probabilities[b as usize].total_cmp(&probabilities[a as usize]));
        classes
    }
}

#[cfg(test)]
mod tests {
    use gumption_core::random::{self, Rng};

    use super::*;

    #[test]
    fn a_count_has_no_negative_limit() {
        let lower = |first: f64| {
            let y = Vec::from_iter((0..300).map(|at| first + f64::from(at)));
            Errors::measure(Task::Regression, &y, &[1.0; 300]).reach(0.5).unwrap().interval(1.0)[0]
                .round()
        };
        assert_eq!([lower(0.0), lower(-1.0)], [0.0, -147.0]);
    }

    #[test]
    fn the_limit_is_the_conformal_rank_of_the_errors() {
        let y: Vec<f64> = (1..=19).map(f64::from).collect();
        let errors = Errors::measure(Task::Regression, &y, &[0.0; 19]);
        let half_width =
            |coverage| errors.reach(coverage).map(|reach| reach.interval(0.0)[1].round());
        assert_eq!(
            [0.5, 0.9, 0.95].map(|coverage| half_width(coverage).unwrap()),
            [10.0, 18.0, 19.0]
        );
        assert!(half_width(0.96).unwrap_err().to_string().contains("the most is 0.95"));
    }

    #[test]
    fn intervals_cover_both_quiet_and_noisy_rows() {
        let mut rng = random::generator(1);
        let mut draw = || {
            let prediction: f64 = rng.random_range(1.0..10.0);
            (prediction + prediction * random::normal(&mut rng), prediction)
        };
        let (y, outputs): (Vec<f64>, Vec<f64>) = (0..20_000).map(|_| draw()).unzip();
        let reach = Errors::measure(Task::Regression, &y, &outputs).reach(0.9).unwrap();
        let mut tallies = [[0.0; 2]; 3];
        for (y, prediction) in (0..30_000).map(|_| draw()) {
            let ([low, high], tally) =
                (reach.interval(prediction), &mut tallies[(prediction as usize - 1) / 3]);
            *tally = [tally[0] + f64::from((low..=high).contains(&y)), tally[1] + 1.0];
        }
        assert!(tallies.iter().all(|[hits, rows]| (hits / rows - 0.9).abs() < 0.02), "{tallies:?}");
    }
}

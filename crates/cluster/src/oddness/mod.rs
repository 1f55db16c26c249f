//! How odd a row is, and which of its columns make it so.
//!
//! Three methods see different things: the distance to the nearest rows finds what lies between
//! groups, an isolation forest what lies outside them all, and the tails of each column one
//! extreme cell. Their scores are standardised and added.

mod reasons;
mod tails;

use std::{fmt, str::FromStr, sync::OnceLock};

use gumption_core::{Result, Run, ensure};
use gumption_model::{Encoder, Matrix, file::intact, packed};
use gumption_numeric::neighbours::Neighbour;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Forest, Isolation, Map, Points, Space, foreseen, points::draw, space::Purpose};
pub use reasons::Reason;
use tails::Tails;

const TREES: usize = 200;
const NEIGHBOURS: usize = 20;
/// The steps in which the training rows' scores are kept, for ranks.
const QUANTILES: usize = 2000;
/// A short budget shrinks the sample and the forest, but no further.
const LEAST_SAMPLE: usize = 50;
const LEAST_TREES: usize = 20;

/// A way to tell how odd a row is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sign {
    /// The mean distance to its nearest rows.
    Neighbours,
    /// How soon random cuts isolate it.
    Isolation,
    /// How rare each of its cells is, as in Li and others (2022), "ECOD".
    Tails,
}

impl Sign {
    /// Every method.
    pub const ALL: [Self; 3] = [Self::Neighbours, Self::Isolation, Self::Tails];

    fn weight(self) -> f64 {
        if self == Self::Neighbours { 3.0 } else { 1.0 }
    }
}

impl fmt::Display for Sign {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl FromStr for Sign {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        crate::named(word, &Self::ALL)
    }
}

/// The settings of the search for anomalies.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AnomalyOptions {
    /// The methods to combine; all if it is empty.
    pub methods: Vec<Sign>,
    /// The rows that others are compared with.
    pub sample: usize,
}

impl Default for AnomalyOptions {
    fn default() -> Self {
        Self { methods: Vec::new(), sample: 4000 }
    }
}

/// One method, and the mean and deviation of its scores in training.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Gauge {
    sign: Sign,
    mean: f64,
    deviation: f64,
}

/// What scores any row of the same features.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Detector {
    space: Space,
    /// The points of the sample.
    #[serde(with = "packed")]
    examples: Vec<f64>,
    forest: Forest,
    gauges: Vec<Gauge>,
    #[serde(with = "packed")]
    quantiles: Vec<f64>,
    #[serde(skip)]
    tails: OnceLock<Tails>,
}

/// For one row, a score by each of a detector's methods.
pub type Signs = [f64; Sign::ALL.len()];

impl AnomalyOptions {
    /// A detector, and what its methods make of the rows that it learned from.
    pub fn fit(&self, encoder: &Encoder, x: &Matrix, run: &Run) -> Result<(Detector, Vec<Signs>)> {
        ensure!(self.sample >= 10, Usage, "the sample needs 10 rows or more");
        ensure!(x.rows() >= 4, Input, "4 rows or more are needed, and n_samples={}", x.rows());
        let space = Space::fit(encoder, x, Purpose::Anomalies, run)?;
        let examples =
            space.place(&x.select(&draw(x.rows(), self.sample, &mut run.rng(4))), run)?;
        let points = Points::new(&examples, space.dimensions())?;
        let forest = Isolation { trees: TREES, ..Isolation::default() }.fit_cutting(
            points,
            &by_variance(points),
            run,
        )?;
        let signs = Sign::ALL
            .into_iter()
            .filter(|own| self.methods.is_empty() || self.methods.contains(own));
        let gauges = signs.map(|sign| Gauge { sign, mean: 0.0, deviation: 1.0 }).collect();
        let mut detector = Detector {
            space,
            examples,
            forest,
            gauges,
            quantiles: Vec::new(),
            tails: OnceLock::new(),
        };
        while detector.sample() >= 2 * LEAST_SAMPLE {
            let cost = foreseen(x, run, |x| detector.signs(x, run))?;
            if run.remaining().is_none_or(|left| cost < left.mul_f64(0.7)) {
                break;
            }
            detector.examples.truncate(detector.sample() / 2 * detector.space.dimensions());
            detector.forest.keep((2 * detector.forest.trees() / 3).max(LEAST_TREES));
            detector.tails.take();
        }
        let mut signs = detector.signs(x, run)?;
        for (at, gauge) in detector.gauges.iter_mut().enumerate() {
            // One wild row must not silence a method about all the others.
            let mut scores: Vec<f64> = signs.iter().map(|own| own[at]).collect();
            let cap =
                *scores.select_nth_unstable_by(x.rows() - 2 - x.rows() / 1000, f64::total_cmp).1;
            let capped = || signs.iter().map(|own| own[at].min(cap));
            gauge.mean = capped().sum::<f64>() / signs.len() as f64;
            let squares: f64 = capped().map(|own| (own - gauge.mean).powi(2)).sum();
            gauge.deviation = (squares / signs.len() as f64).sqrt().max(1e-2);
            signs.iter_mut().for_each(|own| own[at] = (own[at] - gauge.mean) / gauge.deviation);
        }
        let mut scores: Vec<f64> = signs.iter().map(|own| detector.score(own)).collect();
        scores.par_sort_unstable_by(f64::total_cmp);
        let steps = QUANTILES.min(scores.len());
        detector.quantiles =
            (1..=steps).map(|step| scores[step * scores.len() / steps - 1]).collect();
        Ok((detector, signs))
    }
}

/// Each coordinate as often as it deserves to be cut. Were all cut alike, a table's rare flags
/// would take most of the cuts, and make an anomaly of every row that raises one.
fn by_variance(points: Points) -> Vec<u32> {
    let mean = points.mean();
    let variance = |j: usize| points.rows().map(|row| (row[j] - mean[j]).powi(2)).sum::<f64>();
    let variances: Vec<f64> = (0..mean.len()).map(variance).collect();
    let unit = variances.iter().copied().fold(1e-300, f64::max) / 40.0;
    (0..)
        .zip(variances)
        .flat_map(|(j, own)| std::iter::repeat_n(j, (own / unit).ceil().max(1.0) as usize))
        .collect()
}

impl Detector {
    /// Its methods.
    pub fn methods(&self) -> impl Iterator<Item = Sign> {
        self.gauges.iter().map(|gauge| gauge.sign)
    }

    /// The number of rows that it compares others with.
    pub fn sample(&self) -> usize {
        self.examples.len() / self.space.dimensions()
    }

    fn examples(&self) -> Result<Points<'_>> {
        Points::new(&self.examples, self.space.dimensions())
    }

    fn tails(&self) -> &Tails {
        self.tails.get_or_init(|| Tails::new(&self.space, &self.examples))
    }

    /// A list for each point. Its first may be the point itself, and so never counts.
    fn neighbours(&self, points: Points, run: &Run) -> Result<(Vec<Neighbour>, usize)> {
        let listed = NEIGHBOURS.min(self.sample() / 12).max(2) + 1;
        Ok((self.examples()?.neighbours(points, listed, run)?, listed))
    }

    fn signs_of(&self, points: Points, run: &Run) -> Result<Vec<Signs>> {
        let mut all = vec![Signs::default(); points.count()];
        for (at, gauge) in self.gauges.iter().enumerate() {
            let scores: Vec<f64> = match gauge.sign {
                Sign::Neighbours => {
                    let (lists, listed) = self.neighbours(points, run)?;
                    let mean = |list: &[Neighbour]| {
                        list[1..].iter().map(|own| own.distance).sum::<f64>() / (listed - 1) as f64
                    };
                    lists.chunks(listed).map(mean).collect()
                }
                Sign::Isolation => self.forest.scores(points, run)?,
                Sign::Tails => {
                    let (tails, rows) =
                        (self.tails(), points.cells().par_chunks(points.dimensions()));
                    rows.with_min_len(64).map(|point| tails.surprises(point).sum()).collect()
                }
            };
            all.iter_mut()
                .zip(scores)
                .for_each(|(own, score)| own[at] = (score - gauge.mean) / gauge.deviation);
        }
        Ok(all)
    }

    /// Each row's score by each of its methods, in deviations above the training rows' mean.
    pub fn signs(&self, x: &Matrix, run: &Run) -> Result<Vec<Signs>> {
        self.space.each(x, run, |points| self.signs_of(points, run))
    }

    /// Their weighted mean.
    pub fn score(&self, signs: &Signs) -> f64 {
        let weights = self.methods().map(Sign::weight);
        weights.zip(signs).map(|(weight, own)| weight * own).sum::<f64>()
            / self.methods().map(Sign::weight).sum::<f64>()
    }

    /// The share of the training rows that have a lower score.
    pub fn rank(&self, score: f64) -> f64 {
        self.quantiles.partition_point(|&own| own < score) as f64 / self.quantiles.len() as f64
    }

    /// The score that this share of the training rows do not exceed.
    pub fn quantile(&self, share: f64) -> f64 {
        let steps = self.quantiles.len();
        self.quantiles[((share * steps as f64).round() as usize).clamp(1, steps) - 1]
    }

    /// Some rows on a plane.
    pub fn map(&self, x: &Matrix, rows: Vec<u32>, run: &Run) -> Result<Map> {
        let cells = self.space.place(&x.select(&rows), run)?;
        Map::of(Points::new(&cells, self.space.dimensions())?, rows, run)
    }

    /// Checks one that came from a file, for rows of so many features.
    pub fn validate(&self, features: usize) -> Result<()> {
        self.space.validate(features)?;
        self.forest.validate()?;
        let is_sane = |own: &Gauge| own.mean.abs() < 1e100 && own.deviation > 1e-6;
        let is_whole = self.examples().is_ok()
            && self.sample() >= 3
            && self.forest.dimensions() == self.space.dimensions()
            && (1..=Sign::ALL.len()).contains(&self.gauges.len())
            && !self.quantiles.is_empty();
        intact(is_whole && self.gauges.iter().all(is_sane), "its scores make no sense")
    }
}

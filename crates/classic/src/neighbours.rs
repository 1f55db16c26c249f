//! The k nearest neighbours vote or are averaged.
//!
//! Cover and Hart (1967), "Nearest neighbor pattern classification". The search is exact; see
//! [`gumption_numeric::neighbours`]. One search of the validation rows measures every k.

use std::sync::OnceLock;

use gumption_core::{
    Result, Run, ensure,
    random::{Generator, Rng},
};
use gumption_model::{
    Cost, Fit, Fold, Learner, Matrix, Predictor, Readability, Shape, Signature, Task, file::intact,
    packed,
};
use gumption_numeric::neighbours::{Index, Metric, Neighbour};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    Preprocess,
    design::{self, Design, Encoder, dense_cells, is_tame, rows_of},
    output, require,
};

/// The values of k on the dial.
const COUNTS: [usize; 13] = [1, 2, 3, 4, 6, 8, 11, 16, 23, 32, 45, 64, 100];
/// The smoothings on the dial, for each k.
const SMOOTHINGS: [f64; 4] = [0.01, 0.08, 0.5, 3.0];

/// How much each neighbour counts, besides the weight of its row.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Votes {
    /// All the same.
    Uniform,
    /// One over its distance. Neighbours at no distance leave the others no say.
    Distance,
    /// One over its squared distance plus a tenth of the farthest one's, so none has all the say.
    #[default]
    Soft,
}

/// Predicts from the nearest training rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Neighbours {
    /// The number of neighbours. If unset it is on the dial, or 5 without validation rows.
    pub k: Option<usize>,
    /// How much each counts.
    pub votes: Votes,
    /// The power of the Minkowski distance: 1 or 2.
    pub p: u32,
    /// How many neighbours' worth of the overall average joins each vote, so that no probability
    /// is zero. If unset it is on the dial, or 0.5 without validation rows.
    pub smoothing: Option<f64>,
    /// How far columns that say more about the target are stretched, from 0 (not at all) to 1.
    pub relevance: f64,
    /// How columns are prepared.
    pub preprocess: Preprocess,
}

impl Default for Neighbours {
    fn default() -> Self {
        let (votes, preprocess) = Default::default();
        Self { k: None, votes, p: 2, smoothing: None, relevance: 0.0, preprocess }
    }
}

impl Learner for Neighbours {
    type Model = NeighboursModel;
    const NAME: &'static str = "neighbours";
    const FAMILY: &'static str = "neighbours";
    const READABILITY: Readability = Readability::Medium;
    const UPDATABLE: bool = true;
    const HAS_FORM: bool = false;

    fn check(&self, _: &Shape) -> Result<()> {
        ensure!(self.p == 1 || self.p == 2, Usage, "p must be 1 or 2, not {}", self.p);
        require::positive("k", self.k.map(|k| k as f64))?;
        require::not_negative("smoothing", self.smoothing)?;
        require::share("relevance", self.relevance)
    }

    fn cost(&self, shape: &Shape) -> Cost {
        let (rows, dimensions) = (shape.rows as f64, design::dimensions(shape));
        let scan = rows * (0.05 + dimensions / 50.0);
        let has_tree = Index::uses_tree(shape.rows, dimensions as usize);
        let query = 65_000.0 + if has_tree { scan.min(300.0 * dimensions.exp2()) } else { scan };
        let seconds = self.preprocess.seconds(shape) + 1e-9 * rows / 5.0 * query;
        Cost { seconds, bytes: rows * (32.0 * dimensions + 400.0) }
    }

    fn fit(&self, fold: &Fold, run: &Run) -> Result<Fit<NeighboursModel>> {
        let (design, task) = (Design::compact(fold, self.preprocess, run)?, fold.data.task());
        let cells = dense_cells(&design.x);
        let scales = design::relevance(&design, task, &cells, self.relevance, run)?;
        let (is_open, mean_weight) = (!fold.validation.is_empty(), design.mean_weight());
        let counts = self.k.map_or(if is_open { COUNTS.to_vec() } else { vec![5] }, |k| vec![k]);
        let open_smoothings = if is_open { SMOOTHINGS.to_vec() } else { vec![0.5] };
        let smoothings = self.smoothing.map_or(open_smoothings, |smoothing| vec![smoothing]);
        let weights = design.weights.iter().map(|weight| weight / mean_weight);
        let mut model = NeighboursModel {
            encoder: design.encoder.clone(),
            task,
            votes: self.votes,
            manhattan: self.p == 1,
            rounds: self.preprocess != Preprocess::Off,
            scales,
            points: Vec::new(),
            targets: design.y.clone(),
            weights: if fold.data.weights.is_some() { weights.collect() } else { Vec::new() },
            mean_weight: fold.data.weights.is_some().then_some(mean_weight),
            average: fold.data.average(fold.train),
            dial: counts.iter().flat_map(|&k| smoothings.iter().map(move |&s| (k, s))).collect(),
            index: OnceLock::new(),
        };
        model.points = model.place(copy_in_parallel(&cells));
        // A tree is slow to build and must heed the deadline. A scan is laid out on its first use.
        if is_open || Index::uses_tree(design.y.len(), model.scales.len()) {
            model.index = model.build_index(run)?.into();
        }

        let held_out = rows_of(&fold.data.x, fold.validation);
        // Blocks are short enough for the deadline to be checked every few milliseconds.
        let block = (300_000_000 / model.points.len()).clamp(6, 120);
        let found = (0..held_out.rows()).into_par_iter().step_by(block).map(|start| {
            run.check()?;
            Ok(model
                .neighbours(&held_out.slice(start..held_out.rows().min(start + block)), model.k()))
        });
        let found = found.collect::<Result<Vec<_>>>()?.concat();
        let curve = output::curve(fold, model.dial.len(), run, |step, out| {
            model.vote(&found, model.dial[step], out);
        })?;
        Ok(Fit { model, curve, cut_short: None })
    }

    fn portfolio(_: &Shape) -> Vec<(u32, Self)> {
        let with = |p, relevance| Self { p, relevance, ..Self::default() };
        vec![(30, with(1, 1.0)), (50, with(2, 0.5))]
    }

    fn vary(&self, _: &Shape, rng: &mut Generator) -> Option<Self> {
        let preprocess =
            if rng.random_bool(0.3) { Preprocess::Standard } else { Preprocess::Robust };
        Some(Self {
            p: rng.random_range(1..=2),
            relevance: rng.random(),
            preprocess,
            ..self.clone()
        })
    }
}

/// Without preprocessing, this copy is most of a fit.
fn copy_in_parallel(cells: &[f64]) -> Vec<f64> {
    let (runs, rest) = cells.as_chunks::<32>();
    let mut copy = Vec::with_capacity(runs.len() + 1);
    copy.par_extend(runs.par_iter().with_min_len(2048).copied());
    let mut copy = copy.into_flattened();
    copy.extend(rest);
    copy
}

/// The training rows, indexed for search.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct NeighboursModel {
    encoder: Encoder,
    task: Task,
    votes: Votes,
    manhattan: bool,
    /// Whether points are rounded to single precision, which halves the file.
    rounds: bool,
    #[serde(with = "packed")]
    scales: Vec<f64>,
    #[serde(with = "narrow")]
    points: Vec<f64>,
    #[serde(with = "narrow")]
    targets: Vec<f64>,
    /// Relative to their mean; empty if all are equal.
    #[serde(with = "narrow")]
    weights: Vec<f64>,
    /// That mean, if rows had weights.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    mean_weight: Option<f64>,
    #[serde(with = "packed")]
    average: Vec<f64>,
    /// The k and the smoothing at each step. The last step predicts.
    dial: Vec<(usize, f64)>,
    #[serde(skip)]
    index: OnceLock<Index>,
}

impl NeighboursModel {
    /// The number of neighbours that vote.
    pub fn k(&self) -> usize {
        self.dial[self.dial.len() - 1].0.min(self.targets.len())
    }

    /// The `k` nearest training rows (all, if there are fewer) of each row, nearest first.
    ///
    /// An index counts among the rows that the model was fitted on. Ties go to the earlier row.
    pub fn neighbours(&self, x: &Matrix, k: usize) -> Vec<Neighbour> {
        let queries = self.place(dense_cells(&self.encoder.transform(x)).into_owned());
        self.index().search(&self.points, &queries, k)
    }

    fn place(&self, mut cells: Vec<f64>) -> Vec<f64> {
        if self.rounds || self.scales.iter().any(|&scale| scale != 1.0) {
            for (cell, scale) in cells.iter_mut().zip(self.scales.iter().cycle()) {
                *cell = if self.rounds { f64::from((*cell * scale) as f32) } else { *cell * scale };
            }
        }
        cells
    }

    fn build_index(&self, run: &Run) -> Result<Index> {
        let metric = if self.manhattan { Metric::Manhattan } else { Metric::Euclidean };
        Index::new(&self.points, self.scales.len(), metric, run)
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| self.build_index(&Run::default()).expect("there is no deadline"))
    }

    /// Writes each row's outputs from the first `k` of the neighbours found for it.
    fn vote(&self, found: &[Neighbour], (k, smoothing): (usize, f64), out: &mut [f64]) {
        for (found, out) in found.chunks(self.k()).zip(out.chunks_mut(self.average.len())) {
            let found = &found[..k.min(found.len())];
            let (nearest, farthest) = (found[0].distance, found[found.len() - 1].distance);
            let (mut total, mut squares) = (0.0, 0.0);
            out.fill(0.0);
            for &Neighbour { index, distance } in found {
                let vote = match self.votes {
                    Votes::Distance if distance > 0.0 => nearest / distance,
                    Votes::Soft if farthest > 0.0 => ((distance / farthest).powi(2) + 0.1).recip(),
                    _ => 1.0,
                } * self.weights.get(index as usize).unwrap_or(&1.0);
                let target = self.targets[index as usize];
                match self.task {
                    Task::Regression => out[0] += vote * target,
                    Task::Classes(_) => out[target as usize] += vote,
                }
                (total, squares) = (total + vote, squares + vote * vote);
            }
            // Unequal votes are worth fewer neighbours than equal ones.
            let prior = smoothing * squares / total;
            for (out, average) in out.iter_mut().zip(&self.average) {
                *out = (*out + prior * average) / (total + prior);
            }
            if smoothing > 0.0 && self.task != Task::Regression {
                out.iter_mut().for_each(|p| *p = p.max(output::LEAST_PROBABILITY));
            }
        }
    }
}

impl Predictor for NeighboursModel {
    fn predict(&self, x: &Matrix, out: &mut [f64]) {
        self.vote(&self.neighbours(x, self.k()), self.dial[self.dial.len() - 1], out);
    }

    fn settle(&mut self, step: usize) {
        self.dial = vec![self.dial[step.min(self.dial.len() - 1)]];
    }

    fn learn_more(&mut self, fold: &Fold, _: f64, run: &Run) -> Result<()> {
        let (Fold { data, train, .. }, rows) = (*fold, self.targets.len());
        let unit = self.mean_weight.unwrap_or(1.0);
        let old = if self.weights.is_empty() { rows as f64 } else { self.weights.iter().sum() };
        let share = fold.weight() / (fold.weight() + old * unit);
        let averages = self.average.iter_mut().zip(data.average(train));
        averages.for_each(|(mean, own)| *mean += share * (own - *mean));
        if !self.weights.is_empty() || data.weights.is_some() {
            self.weights.resize(rows, 1.0);
            self.weights.extend(train.iter().map(|&row| data.weight(row) / unit));
        }
        let cells = dense_cells(&self.encoder.transform(&data.x.select(train))).into_owned();
        self.points.extend(self.place(cells));
        self.targets.extend(train.iter().map(|&row| data.y[row as usize]));
        self.index.take();
        run.check()
    }

    fn validate(&self, signature: &Signature) -> Result<()> {
        self.encoder.validate(signature)?;
        let (rows, outputs) = (self.targets.len(), signature.task.outputs());
        intact(
            self.task == signature.task && self.average.len() == outputs,
            "it is for another task",
        )?;
        let is_class = |&target: &f64| (target as usize) < outputs;
        let fits = rows > 0
            && self.scales.len() == self.encoder.width().max(1)
            && self.points.len() == rows * self.scales.len()
            && is_tame(&self.scales)
            && self.points.iter().all(|cell| cell.is_finite())
            && (self.task == Task::Regression || self.targets.iter().all(is_class));
        intact(fits, "its rows do not fit its columns")?;
        intact(!self.dial.is_empty() && self.dial.iter().all(|step| step.0 > 0), "it has no k")?;
        self.index();
        Ok(())
    }
}

/// Stores numbers in single precision whenever that loses nothing.
mod narrow {
    use gumption_model::packed;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    #[derive(Serialize, Deserialize)]
    #[serde(rename_all = "snake_case")]
    enum Stored {
        Single(#[serde(with = "packed")] Vec<f32>),
        Double(#[serde(with = "packed")] Vec<f64>),
    }

    pub fn serialize<S: Serializer>(values: &[f64], serializer: S) -> Result<S::Ok, S::Error> {
        let narrowed =
            values.iter().map(|&value| Some(value as f32).filter(|&v| f64::from(v) == value));
        let stored = narrowed.collect::<Option<_>>().map(Stored::Single);
        stored.unwrap_or_else(|| Stored::Double(values.to_vec())).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(source: D) -> Result<Vec<f64>, D::Error> {
        Ok(match Stored::deserialize(source)? {
            Stored::Single(values) => values.into_iter().map(f64::from).collect(),
            Stored::Double(values) => values,
        })
    }
}

//! Kernel support vector machines for classes and for numbers.
//!
//! Cortes and Vapnik (1995), "Support-vector networks". Time grows with about the square of the
//! rows. Rising values of `c` reuse the multipliers and the cached kernel of the one before.

use std::sync::OnceLock;

use gumption_core::{
    Result, Run,
    random::{Generator, Rng, SliceRandom, nudge},
};
use gumption_model::{Cost, Fit, Fold, Learner, Readability, Shape, Task};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    model::{KernelModel, Machine, Placement, couple, pairs},
    rows::{Kernel, Rows},
    smo::{Budget, Smo},
};
use crate::{
    Preprocess,
    algebra::Centred,
    design::{self, Design, dense_cells, rows_of},
    output::{self, Calibration},
    require,
};

/// The dial's values of `c`, for rows of average weight: the first, their ratio and their number.
const DIAL: (f64, f64, usize) = (0.5, 4.0, 6);
/// The dial ends once one value of `c` has taken this many steps for each row.
const STEPS_A_ROW: usize = 2;
/// The portfolio takes no smaller sample than this.
const LEAST_SAMPLE: usize = 4000;

/// The rule for the kernel's `gamma`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gamma {
    /// Two over the mean distance between rows, as the kernel measures it.
    #[default]
    Spread,
    /// One over the number of columns times the variance of all cells.
    Scale,
    /// One over the number of columns.
    Auto,
    /// This number.
    #[serde(untagged)]
    Value(f64),
}

/// A support vector machine with a kernel, by default the Gaussian one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RbfSvm {
    /// The price of the loss. If unset it is on the dial, or 1 without validation rows.
    pub c: Option<f64>,
    /// The kernel.
    pub kernel: Kernel,
    /// How fast the kernel falls with distance.
    pub gamma: Gamma,
    /// A factor on `gamma`.
    pub sharpness: f64,
    /// How far columns that say more about the target are stretched, from 0 (not at all) to 1.
    pub relevance: f64,
    /// The error that costs nothing in regression: in standard deviations of the target, or in
    /// its own units without preprocessing.
    pub epsilon: f64,
    /// How columns are prepared.
    pub preprocess: Preprocess,
    /// The violation of optimality at which to stop; ten times this on the dial.
    pub tolerance: f64,
    /// The most steps for one machine and one value of `c`.
    pub max_iterations: usize,
    /// Learn from a random sample of this many rows, if there are more.
    pub max_rows: Option<usize>,
    /// The megabytes of kernel rows that each thread keeps; shrinking can take as much again.
    pub cache_size: f64,
}

impl Default for RbfSvm {
    fn default() -> Self {
        Self {
            c: None,
            kernel: Kernel::Rbf,
            gamma: Gamma::Spread,
            sharpness: 1.0,
            relevance: 0.0,
            epsilon: 0.1,
            preprocess: Preprocess::Robust,
            tolerance: 1e-3,
            max_iterations: 10_000_000,
            max_rows: None,
            cache_size: 200.0,
        }
    }
}

impl Learner for RbfSvm {
    type Model = KernelModel;
    const NAME: &'static str = "rbf_svm";
    const FAMILY: &'static str = "svm";
    const READABILITY: Readability = Readability::Low;
    const HAS_FORM: bool = false;

    fn check(&self, _: &Shape) -> Result<()> {
        if let Gamma::Value(gamma) = self.gamma {
            require::not_negative("gamma", gamma)?;
        }
        require::positive("c", self.c)?;
        require::positive("max_rows", self.max_rows.map(|rows| rows as f64))?;
        require::positive("sharpness", self.sharpness)?;
        require::share("relevance", self.relevance)?;
        require::not_negative("epsilon", self.epsilon)?;
        require::positive("tolerance", self.tolerance)?;
        require::positive("cache_size", self.cache_size)
    }

    fn cost(&self, shape: &Shape) -> Cost {
        let rows = shape.rows.min(self.max_rows.unwrap_or(usize::MAX)) as f64;
        let dimensions = design::dimensions(shape);
        let (machines, classes) = (pairs(shape.task).count() as f64, shape.task.outputs().max(2));
        let members = 2.0 * rows / classes as f64;
        let overflow = (2.0 * members * members / (self.cache_size * 1e6)).clamp(1.0, 4.0);
        // Noise leaves more multipliers free in regression; many classes are mostly far apart.
        let passes = if self.c.is_some() { 0.3 } else { 1.0 }
            * match shape.task {
                Task::Regression => 7.0,
                Task::Classes(classes) => 4.0 / classes as f64,
            };
        let per_pair = passes + overflow * (0.2 + dimensions / 60.0);
        let training = machines * members * (members * per_pair + 1000.0 * passes);
        let calibrating = 200.0 * machines + 2000.0 * f64::from(shape.task != Task::Regression);
        let validation =
            shape.rows as f64 / 5.0 * (rows * (0.3 + dimensions / 100.0) + calibrating);
        let cache = (2e6 * self.cache_size).min(4.0 * members * members);
        Cost {
            seconds: self.preprocess.seconds(shape) + 1e-9 * (training + validation),
            bytes: cache + rows * (32.0 * dimensions + 10.0 * machines),
        }
    }

    fn fit(&self, fold: &Fold, run: &Run) -> Result<Fit<KernelModel>> {
        let mut train = fold.train.to_vec();
        if let Some(most) = self.max_rows.filter(|&most| most < train.len()) {
            train = train.partial_shuffle(&mut run.rng(1), most).0.to_vec();
            train.sort_unstable();
        }
        let fold = &Fold { train: &train, ..*fold };
        let (design, task) = (Design::compact(fold, self.preprocess, run)?, fold.data.task());
        let cells = dense_cells(&design.x);
        let (placement, gamma) = self.placement(&design, task, &cells, run)?;
        let points = placement.place(&cells);
        let is_path = self.c.is_none() && !fold.validation.is_empty();
        let job = Job { settings: self, design: &design, task, points: &points, is_path, run };
        let paths = Vec::from_iter(pairs(task)).into_par_iter().map(|pair| job.solve(pair));
        let paths: Vec<Vec<Machine>> = paths.collect::<Result<_>>()?;
        let steps = paths.iter().map(Vec::len).max().unwrap_or(1);
        let at =
            |step: usize| paths.iter().map(|path| path[step.min(path.len() - 1)].clone()).collect();
        let mut model = KernelModel {
            encoder: design.encoder.clone(),
            task,
            kernel: self.kernel,
            gamma,
            placement,
            points,
            rows: fold.train.to_vec(),
            path: (0..steps).map(at).collect(),
            calibration: Calibration::MARGIN,
            panels: OnceLock::new(),
        };
        model.prune();

        let values = model.path_values(&rows_of(&fold.data.x, fold.validation), run)?;
        let calibrations = Calibration::steps(task);
        let mut curve = output::curve(fold, steps * calibrations, run, |step, out| {
            couple(task, Calibration::at(step % calibrations), &values[step / calibrations], out);
        })?;
        output::repeat_last_run(&mut curve, calibrations, if is_path { DIAL.2 } else { 1 });
        Ok(Fit { model, curve, cut_short: None })
    }

    fn portfolio(shape: &Shape) -> Vec<(u32, Self)> {
        // A large table gets the largest sample that its time allows; the folds each draw their own.
        let mut samples = std::iter::successors(Some(shape.rows), |rows| Some(rows * 4 / 5));
        let within =
            |rows| Self { max_rows: (rows < shape.rows).then_some(rows), ..Self::default() };
        let affordable = |&rows: &usize| {
            rows <= LEAST_SAMPLE || within(rows).cost(shape).seconds <= shape.seconds
        };
        let rows = samples.find(affordable).unwrap_or(shape.rows);
        // Many rows in few dimensions can fill a narrow kernel; few rows in many need a wide one.
        let crowding = rows as f64 / design::dimensions(shape).max(1.0);
        let usual = (crowding / 200.0).sqrt().clamp(0.2, 2.0);
        let delay = if rows * 2 < shape.rows { 25 } else { 0 };
        let entries = [
            (18, Kernel::Rbf, 1.0, 0.5),
            (21, Kernel::Laplacian, 1.0, 0.5),
            (34, Kernel::Rbf, 0.3, 0.0),
            (43, Kernel::Laplacian, 0.4, 1.0),
            (54, Kernel::Rbf, 3.0, 0.0),
        ];
        let entries = entries.map(|(place, kernel, factor, relevance)| {
            (place + delay, Self { kernel, sharpness: usual * factor, relevance, ..within(rows) })
        });
        entries.to_vec()
    }

    fn vary(&self, _: &Shape, rng: &mut Generator) -> Option<Self> {
        let other = if self.kernel == Kernel::Rbf { Kernel::Laplacian } else { Kernel::Rbf };
        Some(Self {
            kernel: if rng.random_bool(0.15) { other } else { self.kernel },
            sharpness: nudge(rng, self.sharpness, 0.7, 0.02, 30.0),
            relevance: (self.relevance + rng.random_range(-0.35..0.35)).clamp(0.0, 1.0),
            epsilon: nudge(rng, self.epsilon, 0.6, 0.02, 0.5),
            preprocess: if rng.random_bool(0.3) {
                Preprocess::Standard
            } else {
                Preprocess::Robust
            },
            ..self.clone()
        })
    }
}

impl RbfSvm {
    /// Centres the points, where single precision is best, and scales `gamma` into them.
    fn placement(
        &self,
        design: &Design,
        task: Task,
        cells: &[f64],
        run: &Run,
    ) -> Result<(Placement, f64)> {
        let dimensions = design.x.columns().max(1);
        let mut scales = design::relevance(design, task, cells, self.relevance, run)?;
        let rows = Centred::new(&design.x, &design.weights, true, run)?;
        let variances: Vec<f64> =
            rows.squares(run)?.iter().map(|square| square / rows.total).collect();
        let spread: f64 = match self.gamma {
            Gamma::Value(gamma) => gamma.recip(),
            Gamma::Auto => dimensions as f64,
            Gamma::Scale => {
                let mean = rows.centre.iter().sum::<f64>() / dimensions as f64;
                rows.centre
                    .iter()
                    .zip(&variances)
                    .map(|(c, variance)| variance + (c - mean).powi(2))
                    .sum()
            }
            Gamma::Spread if self.kernel == Kernel::Laplacian => {
                let sample = cells.chunks(dimensions).step_by(design.x.rows() / 500 + 1);
                let gaps = sample
                    .clone()
                    .zip(sample.clone().cycle().skip(sample.len() / 2 + 1))
                    .map(|(a, b)| {
                        (0..dimensions).map(|j| scales[j] * (a[j] - b[j]).abs()).sum::<f64>()
                    });
                gaps.sum::<f64>() / (2 * sample.len()) as f64
            }
            Gamma::Spread => {
                variances.iter().zip(&scales).map(|(v, scale)| v * scale * scale).sum()
            }
        };
        let gamma = self.sharpness / if spread > 1e-300 { spread } else { 1.0 };
        let factor = match self.kernel {
            Kernel::Rbf => gamma.sqrt(),
            Kernel::Laplacian => gamma,
            Kernel::Linear => 1.0,
        };
        let mut centre = rows.centre;
        centre.resize(dimensions, 0.0);
        scales.iter_mut().for_each(|scale| *scale *= factor.max(1e-150));
        Ok((Placement { centre, scales }, gamma))
    }
}

struct Job<'a> {
    settings: &'a RbfSvm,
    design: &'a Design<'a>,
    task: Task,
    points: &'a [f32],
    is_path: bool,
    run: &'a Run,
}

impl Job<'_> {
    /// One pair's machine for each value of `c`. The path ends by the training rows alone.
    fn solve(&self, (first, second): (usize, usize)) -> Result<Vec<Machine>> {
        let Self { settings, design, task, points, is_path, run } = *self;
        run.check()?;
        let is_regression = task == Task::Regression;
        let is_scaled = is_regression && settings.preprocess != Preprocess::Off;
        let (mean, unit) = if is_scaled { design.target_moments() } else { (0.0, 1.0) };
        let c = if is_path { DIAL.0 / design.mean_weight() } else { settings.c.unwrap_or(1.0) };
        let (mut members, mut targets, mut bounds) = (Vec::new(), Vec::new(), Vec::new());
        for ((at, &y), weight) in (0..).zip(&design.y).zip(&design.weights) {
            let (target, range) = match y as usize {
                _ if is_regression => ((y - mean) / unit, [-c * weight, c * weight]),
                class if class == first => (-1.0, [-c * weight, 0.0]),
                class if class == second => (1.0, [0.0, c * weight]),
                _ => continue,
            };
            members.push(at);
            targets.push(target);
            bounds.push(range);
        }
        let (dimensions, cache) = (design.x.columns().max(1), (settings.cache_size * 1e6) as usize);
        let rows = Rows::new(settings.kernel, points, dimensions, members.clone(), cache);
        let epsilon = if is_regression { settings.epsilon } else { 0.0 };
        let mut smo = Smo::new(rows, targets.clone(), bounds, epsilon);

        let tolerance = settings.tolerance * if is_path { 10.0 } else { 1.0 };
        let mut path = Vec::new();
        loop {
            let mut budget = Budget { steps: settings.max_iterations, run };
            let converged = smo.solve(tolerance, &mut budget)?;
            let iterations = settings.max_iterations - budget.steps;
            let support = members.iter().zip(&smo.multipliers).filter(|(_, value)| **value != 0.0);
            let (vectors, multipliers) = support.map(|(&at, value)| (at, value * unit)).unzip();
            let intercept = smo.intercept() * unit + mean;
            path.push(Machine { vectors, multipliers, intercept, iterations, converged });
            let is_dear = iterations > 5000 + STEPS_A_ROW * members.len();
            if !is_path || path.len() == DIAL.2 || is_dear || smo.bounded_share() == 0.0 {
                return Ok(path);
            }
            smo.widen(DIAL.1, &targets);
        }
    }
}

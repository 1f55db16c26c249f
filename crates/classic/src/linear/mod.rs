//! Linear models, and the walk along a path of penalties that all of them share.

pub mod elastic_net;
mod further;
pub mod logistic;
pub mod smooth;
pub mod sparse;
pub mod squares;

use gumption_core::{
    Error, Result, Run, ensure,
    random::{Generator, IndexedRandom},
};
use gumption_model::{
    Fit, Fold, Matrix, Predictor, Shape, Signature, Task,
    file::intact,
    form::{Body, Form, Step},
    packed,
};
use gumption_numeric::vector::largest;
use serde::{Deserialize, Serialize};

use crate::{
    Preprocess, algebra,
    design::{Design, Encoder, is_tame},
    output::{self, Calibration},
};

/// Rows are encoded this many at a time, to stay in cache.
const BLOCK_ROWS: usize = 256;

/// The coefficients for one penalty.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Solution {
    /// Laid out as in [`algebra`].
    #[serde(with = "packed")]
    pub coefficients: Vec<f64>,
    pub iterations: usize,
    pub converged: bool,
}

/// A weighted sum of the design's columns for each score.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LinearModel {
    encoder: Encoder,
    task: Task,
    /// From the strongest penalty to the weakest. The last one predicts.
    path: Vec<Solution>,
    calibration: Calibration,
    /// Whether the dial has a run of calibrations for each penalty.
    calibrates: bool,
}

impl LinearModel {
    fn solution(&self) -> &Solution {
        &self.path[self.path.len() - 1]
    }

    /// For each column of the design in turn, one coefficient for each of [`Task::scores`].
    /// Without preprocessing, those columns are the table's.
    pub fn coefficients(&self) -> &[f64] {
        &self.solution().coefficients[..self.encoder.width() * self.task.scores()]
    }

    /// The intercept of each score.
    pub fn intercepts(&self) -> &[f64] {
        &self.solution().coefficients[self.encoder.width() * self.task.scores()..]
    }

    /// The solver's iterations: 1 for a direct solution.
    pub fn iterations(&self) -> usize {
        self.solution().iterations
    }

    /// False if the solver ran out of iterations.
    pub fn converged(&self) -> bool {
        self.solution().converged
    }

    /// Writes [`Task::scores`] decision values for each row. With two classes, positive favours
    /// the second.
    pub fn decision_values(&self, x: &Matrix, out: &mut [f64]) {
        let k = self.task.scores();
        for (start, out) in (0..).step_by(BLOCK_ROWS).zip(out.chunks_mut(BLOCK_ROWS * k)) {
            let block = x.slice(start..start + out.len() / k);
            let coefficients = &self.solution().coefficients;
            // A wild cell shows in the scores, which are far fewer to look through.
            if self.encoder.is_off() {
                algebra::scores(&block, coefficients, k, out);
                if is_tame(out) {
                    continue;
                }
            }
            algebra::scores(&self.encoder.transform(&block), coefficients, k, out);
        }
    }
}

impl Predictor for LinearModel {
    fn predict(&self, x: &Matrix, out: &mut [f64]) {
        let mut scores = vec![0.0; x.rows() * self.task.scores()];
        self.decision_values(x, &mut scores);
        self.calibration.apply(self.task, &scores, out);
    }

    fn settle(&mut self, mut step: usize) {
        if std::mem::take(&mut self.calibrates) {
            let run = Calibration::steps(self.task);
            (self.calibration, step) = (Calibration::at(step % run), step / run);
        }
        self.path = vec![self.path.swap_remove(step.min(self.path.len() - 1))];
    }

    fn learn_more(&mut self, fold: &Fold, earlier: f64, run: &Run) -> Result<()> {
        self.step_further(fold, earlier, run)
    }

    fn form(&self) -> Option<Form> {
        let (mut link, scores) = (Vec::new(), self.task.scores());
        let Calibration { slope, offset } = self.calibration;
        if self.task != Task::Regression {
            link = vec![Step::to_probabilities(scores), Step::AtLeast(output::LEAST_PROBABILITY)];
        }
        let coefficients: Vec<f64> = self.coefficients().iter().map(|own| slope * own).collect();
        let base = self.intercepts().iter().map(|own| slope * own + offset).collect();
        Some(Form { base, body: Body::Terms(self.encoder.terms(&coefficients, scores)), link })
    }

    fn validate(&self, signature: &Signature) -> Result<()> {
        self.encoder.validate(signature)?;
        intact(self.task == signature.task && !self.path.is_empty(), "it is for another task")?;
        let count = (self.encoder.width() + 1) * self.task.scores();
        let fits = |step: &Solution| step.coefficients.len() == count && step.is_finite();
        intact(self.path.iter().all(fits), "its coefficients do not fit its columns")
    }
}

impl Solution {
    fn is_finite(&self) -> bool {
        largest(&self.coefficients).is_finite()
    }
}

/// A geometric run of penalties, on the scale of the summed loss.
pub(crate) fn penalties(design: &Design, highest_a_row: f64) -> Vec<f64> {
    let mean_weight = design.mean_weight();
    let size = design.x.rows().max(design.x.values().len() / design.x.rows());
    let all = std::iter::successors(Some(highest_a_row * size as f64), |last| Some(last / 2.5));
    all.take_while(|&penalty| penalty > 3e-4).map(|penalty| penalty * mean_weight).collect()
}

/// Solves for each penalty in turn, measuring it on the validation rows, until the curve turns.
///
/// If the scores are `margins` of classes, every penalty is tried with every calibration.
pub(crate) fn follow_path(
    fold: &Fold,
    design: &Design,
    penalties: &[f64],
    margins: bool,
    run: &Run,
    mut solve: impl FnMut(f64) -> Result<Solution>,
) -> Result<Fit<LinearModel>> {
    let task = fold.data.task();
    let calibration = if margins { Calibration::MARGIN } else { Calibration::NONE };
    let calibrates = margins && !fold.validation.is_empty();
    let calibrations = if calibrates { Calibration::steps(task) } else { 1 };
    let held_out = design.encoder.held_out(fold, run)?;
    let mut scores = vec![0.0; held_out.rows() * task.scores()];

    let (mut path, mut curve, mut cut_short) = (Vec::new(), Vec::new(), None);
    for (done, &penalty) in (0..).zip(penalties) {
        let is_limit = fold.step_limit == Some(done);
        let step = if is_limit { Err(Error::Stopped) } else { solve(penalty) };
        let step = step.and_then(|solution| {
            ensure!(
                solution.is_finite(),
                Unsupported,
                "the numbers are too large to fit; scale them"
            );
            algebra::scores(&held_out, &solution.coefficients, task.scores(), &mut scores);
            curve.extend(output::curve(fold, calibrations, run, |at, out| {
                let calibration = if calibrates { Calibration::at(at) } else { calibration };
                calibration.apply(task, &scores, out);
            })?);
            Ok(solution)
        });
        match step {
            Ok(solution) => path.push(solution),
            Err(Error::Stopped) if done > 0 => cut_short = Some(done),
            Err(error) => return Err(error),
        }
        if cut_short.is_some() || (!calibrates && has_turned(&curve)) {
            break;
        }
    }
    if calibrates {
        output::repeat_last_run(&mut curve, calibrations, penalties.len());
    }
    let model =
        LinearModel { encoder: design.encoder.clone(), task, path, calibration, calibrates };
    Ok(Fit { model, curve, cut_short })
}

/// Whether the loss has clearly risen, or has levelled out after its fall.
fn has_turned(curve: &[f64]) -> bool {
    let [.., a, b, c, d] = *curve else { return false };
    let lowest = curve.iter().copied().fold(f64::MAX, f64::min);
    let has_risen = b < c && c < d && (d > 1.05 * lowest || (a < b && d > 1.01 * lowest));
    has_risen || ((b - d).abs() < 2e-4 * d && (c - d).abs() <= (b - c).abs())
}

/// The preprocessing worth trying for a linear model, with places in the queue from best to last.
pub(crate) fn preprocessing_queue(shape: &Shape, places: [u32; 4]) -> Vec<(u32, Preprocess)> {
    use Preprocess::{Additive, Levels, Robust, Standard};
    if shape.features == shape.categories {
        return vec![(places[0], Robust)];
    }
    // Curves need rows to learn from, sparse counts have no room for them, and each class has its own.
    let is_roomy = shape.density > 0.1 && shape.rows > 30 * shape.features;
    let order = if is_roomy && shape.task.scores() <= 10 {
        [Additive, Levels, Robust, Standard]
    } else {
        [Robust, Additive, Levels, Standard]
    };
    places.into_iter().zip(order).collect()
}

pub(crate) fn any_preprocessing(rng: &mut Generator) -> Preprocess {
    use Preprocess::{Additive, Levels, Robust, Standard};
    [Standard, Robust, Additive, Levels].choose(rng).copied().unwrap_or_default()
}

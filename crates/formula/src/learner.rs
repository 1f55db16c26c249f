//! The settings of a search for a formula, and its steps from a table to a model.

use std::time::Duration;

use gumption_core::{Error, Result, Run, ensure, random::Generator};
use gumption_model::{Cost, Dataset, Fit, Fold, Learner, Predictor, Readability, Shape};
use serde::{Deserialize, Serialize};

use crate::{
    Candidate, FormulaModel, Operator, Progress, Variable,
    finish::{polished, refined},
    inputs::{fitted_points, points_of, variables_of},
    search::{Task, search},
};

const MOST_SIZE: usize = 200;
const MOST_ISLANDS: usize = 256;

/// Symbolic regression.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Formula {
    /// What a formula may use besides sums, products and whole powers.
    pub operators: Vec<Operator>,
    /// The most inputs, constants and operators in a formula.
    pub max_size: usize,
    /// The most generations. In each, every island has forty children.
    pub generations: u32,
    /// The populations that evolve apart, and so the most threads that can help.
    pub islands: usize,
    /// How far past the training targets, in their own range, an inexact formula may predict.
    pub margin: f64,
}

impl Default for Formula {
    fn default() -> Self {
        Self {
            operators: Operator::usual(),
            max_size: 60,
            generations: 4,
            islands: 8,
            margin: 10.0,
        }
    }
}

/// What a search found.
#[derive(Debug, Clone)]
pub struct Discovery {
    /// The front, and the choice from it.
    pub model: FormulaModel,
    /// The work that was done.
    pub progress: Progress,
    /// Whether the run ended the search.
    pub is_cut: bool,
    /// The rows that the constants were fitted to.
    pub rows: usize,
}

impl Formula {
    /// Rejects settings that make no sense.
    pub fn validate(&self) -> Result<()> {
        ensure!(
            (1..=MOST_SIZE).contains(&self.max_size),
            Usage,
            "max_size must be 1 to {MOST_SIZE}"
        );
        ensure!(
            (1..=MOST_ISLANDS).contains(&self.islands),
            Usage,
            "islands must be 1 to {MOST_ISLANDS}"
        );
        ensure!(self.generations > 0, Usage, "generations must be at least 1");
        ensure!(self.margin >= 0.0, Usage, "margin must be zero or more");
        Ok(())
    }

    /// Searches on some `rows`, on the current thread pool, and gives the best so far when the run ends.
    ///
    /// Rows that are `held_out` then score the front, and only after that help to fit its constants.
    pub fn discover(
        &self,
        data: &Dataset,
        rows: &[u32],
        held_out: &[u32],
        run: &Run,
        tell: &(dyn Fn(Progress) + Sync),
    ) -> Result<Discovery> {
        self.validate()?;
        ensure!(!rows.is_empty(), Input, "there are no rows to learn from");
        let mut variables = variables_of(data, rows, run)?;
        let mut task = Task::new(fitted_points(&mut variables, data, rows, run), self);
        run.check()?;
        let finishing = Duration::from_secs_f64(0.2 + 3e-6 * task.points.len() as f64);
        let searching = run.remaining().map(|left| left - left.mul_f64(0.25).min(finishing));
        let searching = run.within(searching.unwrap_or(Duration::MAX));
        let (found, progress, is_cut) =
            search(&task, self.islands, self.generations, &searching, tell);
        // Whoever pressed Ctrl-C would rather wait a moment than read a raw formula.
        let grace = Run::seeded(run.seed()).within(Duration::from_millis(200));
        let run = if run.is_cancelled() { &grace } else { run };

        let ranked = refined(&task, &found, &run.share(0.5));
        let mut ranked =
            polished(&task, ranked, &run.share(if held_out.is_empty() { 1.0 } else { 0.4 }));
        if !held_out.is_empty() {
            let (x, mut out) = (data.x.select(held_out), vec![0.0; held_out.len()]);
            let truth = points_of(&[], data, held_out);
            for candidate in &mut ranked {
                self.model(&task, &variables, vec![candidate.clone()]).predict(&x, &mut out);
                candidate.held_out_error = Some(truth.root_mean_square(&out));
            }
            task = Task::new(
                fitted_points(&mut variables, data, &[rows, held_out].concat(), run),
                self,
            );
            ranked = polished(&task, ranked, run);
        }
        Ok(Discovery {
            model: self.model(&task, &variables, ranked),
            progress,
            is_cut,
            rows: task.points.len(),
        })
    }

    /// The first of the `ranked` is the one that predicts.
    fn model(&self, task: &Task, variables: &[Variable], ranked: Vec<Candidate>) -> FormulaModel {
        let ([low, high], mean) = (task.range, task.points.moments()[0]);
        let margin = (self.margin * (high - low)).max(0.0);
        let limits = [(low - margin).max(f64::MIN), (high + margin).min(f64::MAX)];
        let best = ranked[0].formula.size();
        let mut front = ranked;
        front.sort_by_key(|own| own.formula.size());
        // Polishing may have left one no better than a smaller one.
        let mut least = f64::INFINITY;
        front.retain(|own| {
            let is_kept = own.unexplained < least || own.formula.size() == best;
            least = least.min(if own.is_exact { 0.0 } else { own.unexplained });
            is_kept
        });
        let chosen = front.partition_point(|own| own.formula.size() < best);
        FormulaModel { variables: variables.to_vec(), front, chosen, mean, limits }
    }
}

/// The seconds of one island's generation.
fn step_seconds(shape: &Shape) -> f64 {
    1.5e-3 + 8e-6 * shape.rows.min(1000) as f64
}

impl Learner for Formula {
    type Model = FormulaModel;
    const NAME: &'static str = "formula";
    const FAMILY: &'static str = "formula";
    const READABILITY: Readability = Readability::High;
    const HAS_FORM: bool = false;

    fn check(&self, shape: &Shape) -> Result<()> {
        self.validate()?;
        ensure!(
            shape.task == gumption_model::Task::Regression,
            Unsupported,
            "it predicts only numbers"
        );
        ensure!(shape.ordinary() > 0, Unsupported, "it needs columns other than text");
        Ok(())
    }

    fn cost(&self, shape: &Shape) -> Cost {
        let (rows, steps) =
            (shape.rows.min(1 << 18) as f64, f64::from(self.generations) * self.islands as f64);
        let seconds = steps * step_seconds(shape)
            + 1e-5 * rows
            + 1e-4 * (shape.features as f64 + rows.min(2000.0));
        Cost { seconds, bytes: 2e7 + 32.0 * rows * shape.features.min(24) as f64 }
    }

    fn fit(&self, fold: &Fold, run: &Run) -> Result<Fit<FormulaModel>> {
        let generations = fold.step_limit.map_or(self.generations, |own| own.min(self.generations));
        let found = Self { generations, ..self.clone() }.discover(
            fold.data,
            fold.train,
            &[],
            run,
            &|_| {},
        )?;
        // Only whole generations, wholly finished, could be repeated.
        if run.is_over() || (found.is_cut && found.progress.generations == 0) {
            return Err(Error::Stopped);
        }
        let is_short = found.is_cut || generations < self.generations;
        let cut_short =
            is_short.then_some(if found.is_cut { found.progress.generations } else { generations });
        Ok(Fit { cut_short, ..Fit::plain(found.model) })
    }

    fn portfolio(shape: &Shape) -> Vec<(u32, Self)> {
        let quick = Self { margin: 0.5, ..Self::default() };
        let affordable = 0.5 * shape.seconds / (quick.islands as f64 * step_seconds(shape));
        vec![(55, Self { generations: (affordable as u32).clamp(2, 60), ..quick })]
    }

    fn vary(&self, _: &Shape, _: &mut Generator) -> Option<Self> {
        None
    }
}

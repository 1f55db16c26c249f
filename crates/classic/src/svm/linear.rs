//! Linear support vector machines, each class against the rest.
//!
//! Hsieh et al. (2008), "A dual coordinate descent method for large-scale linear SVM", with
//! shrinking: O(cells) a sweep. A squared loss on a narrow table is far quicker to minimise
//! directly, so that case goes to [`crate::linear::smooth`].

use std::hint::select_unpredictable as select;

use gumption_core::{
    Result, Run, ensure,
    random::{Generator, SliceRandom},
    vectorized,
};
use gumption_model::{Cost, Fit, Fold, Learner, Matrix, Readability, Shape, Task};
use gumption_numeric::vector::shrink;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::lanes::{Cells, Machines};
use crate::{
    LinearModel, Preprocess,
    algebra::{Effort, add_row, row_dot},
    design::Design,
    linear::{
        Solution, follow_path,
        logistic::{smooth_cost, stopping},
        smooth::{Loss, Smooth, affords_hessian},
    },
    require,
};

/// The values of `c` on the dial, for rows of average weight.
const DIAL: [f64; 5] = [0.003, 0.015, 0.075, 0.4, 2.0];

/// The greatest squared length of a row that single precision is trusted with.
const LONGEST_SINGLE_ROW: f32 = 16.0;

/// What a row pays for falling short of the margin, or for an error beyond `epsilon`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SvmLoss {
    /// The amount itself.
    #[serde(alias = "epsilon_insensitive")]
    Hinge,
    /// Its square.
    #[default]
    #[serde(alias = "squared_epsilon_insensitive")]
    SquaredHinge,
}

/// Minimises `c` times the summed loss plus `|w|²/2`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LinearSvm {
    /// The price of the loss. If unset it is on the dial, or 1 without validation rows.
    pub c: Option<f64>,
    /// The loss.
    pub loss: SvmLoss,
    /// Whether the penalty is `|w|₁` instead, which needs the squared loss.
    pub l1: bool,
    /// The error that costs nothing in regression: in standard deviations of the target, or in
    /// its own units without preprocessing.
    pub epsilon: f64,
    /// How columns are prepared.
    pub preprocess: Preprocess,
    /// Whether to add a constant.
    pub fit_intercept: bool,
    /// The value of the column that carries the constant: the larger, the less it is penalised.
    pub intercept_scaling: f64,
    /// The largest gradient at which to stop.
    pub tolerance: f64,
    /// The most sweeps or steps for one value of `c`.
    pub max_iterations: usize,
}

impl Default for LinearSvm {
    fn default() -> Self {
        Self {
            c: None,
            loss: SvmLoss::SquaredHinge,
            l1: false,
            epsilon: 0.0,
            preprocess: Preprocess::Robust,
            fit_intercept: true,
            intercept_scaling: 1.0,
            tolerance: 1e-4,
            max_iterations: 1000,
        }
    }
}

impl Learner for LinearSvm {
    type Model = LinearModel;
    const NAME: &'static str = "linear_svm";
    const FAMILY: &'static str = "svm";
    const READABILITY: Readability = Readability::Medium;
    const UPDATABLE: bool = true;

    fn check(&self, _: &Shape) -> Result<()> {
        ensure!(!self.l1 || self.loss == SvmLoss::SquaredHinge, Usage, "l1 needs the squared loss");
        require::positive("c", self.c)?;
        require::positive("intercept_scaling", self.intercept_scaling)?;
        require::not_negative("epsilon", self.epsilon)?;
        require::not_negative("tolerance", self.tolerance)
    }

    fn cost(&self, shape: &Shape) -> Cost {
        let steps = if self.c.is_some() { 1.0 } else { DIAL.len() as f64 };
        let (effort, k) = (self.preprocess.effort(shape), shape.task.scores());
        let cost = smooth_cost(shape, self.preprocess, 1.5 * steps, self.l1);
        if self.is_primal(effort, k) {
            return cost;
        }
        let sweeps = if self.loss == SvmLoss::Hinge { 100.0 } else { 30.0 } * steps * k as f64;
        Cost { seconds: self.preprocess.seconds(shape) + sweeps * effort.pass(1), ..cost }
    }

    fn fit(&self, fold: &Fold, run: &Run) -> Result<Fit<LinearModel>> {
        let mut design = Design::new(fold, self.preprocess, run)?;
        let (task, k) = (fold.data.task(), fold.data.task().scores());
        let is_scaled = task == Task::Regression && self.preprocess != Preprocess::Off;
        let (mean, unit) = if is_scaled { design.target_moments() } else { (0.0, 1.0) };
        let mean = if self.fit_intercept { mean } else { 0.0 };
        design.y.iter_mut().for_each(|y| *y = (*y - mean) / unit);
        let is_path = self.c.is_none() && !fold.validation.is_empty();
        let path = if is_path {
            DIAL.map(|c| c / design.mean_weight()).to_vec()
        } else {
            vec![self.c.unwrap_or(1.0)]
        };
        let follow = |solve: &mut dyn FnMut(f64) -> Result<Solution>| {
            follow_path(fold, &design, &path, task != Task::Regression, run, |c| {
                let mut solution = solve(c)?;
                solution.coefficients.iter_mut().for_each(|value| *value *= unit);
                solution.coefficients[design.x.columns() * k] += mean;
                Ok(solution)
            })
        };

        if self.is_primal(Effort::of(&design.x), k) {
            let loss = match task {
                Task::Regression => Loss::SquaredExcess(self.epsilon),
                Task::Classes(_) => Loss::SquaredHinge,
            };
            let intercept = self.fit_intercept.then_some(self.intercept_scaling.powi(-2));
            let mut objective = Smooth::new(&design, loss, k, intercept, run);
            let mut coefficients = vec![0.0; (design.x.columns() + 1) * k];
            let stop = stopping(self.tolerance, self.max_iterations, is_path);
            return follow(&mut |c| {
                let penalty = if self.l1 { [c.recip(), 0.0] } else { [0.0, c.recip()] };
                objective.solve(&mut coefficients, penalty, stop)
            });
        }
        if let Some(cells) = self.in_single_precision(&design, task).filter(|_| !is_path) {
            return follow(&mut |c| self.solve_in_lanes(&cells, &design, task, c, run));
        }
        // The dual gradient is in units of the margin, so a path can stop much earlier.
        let tolerance = if is_path { self.tolerance.max(0.05) } else { self.tolerance };
        let settings = Self { tolerance, ..self.clone() };
        let mut duals: Vec<_> =
            (0..k).map(|at| Dual::new(&settings, &design, task, at, run)).collect();
        follow(&mut |c| {
            let outcomes = duals.par_iter_mut().map(|dual| descend(dual, c, run));
            let outcomes: Vec<Option<usize>> = outcomes.collect::<Result<_>>()?;
            let column = |j: usize| duals.iter().map(move |dual| dual.coefficients[j]);
            let sweeps = outcomes.iter().map(|sweeps| sweeps.unwrap_or(self.max_iterations));
            Ok(Solution {
                coefficients: (0..=design.x.columns()).flat_map(column).collect(),
                iterations: sweeps.max().unwrap_or(0),
                converged: outcomes.iter().all(Option::is_some),
            })
        })
    }

    fn portfolio(shape: &Shape) -> Vec<(u32, Self)> {
        // For numbers it differs little from ridge. On sparse counts it is often the best there is.
        let place = match shape.task {
            Task::Regression => 60,
            Task::Classes(_) if shape.density < 0.1 => 20,
            Task::Classes(_) => 45,
        };
        vec![(place, Self::default())]
    }

    fn vary(&self, _: &Shape, _: &mut Generator) -> Option<Self> {
        None
    }
}

impl LinearSvm {
    fn is_primal(&self, effort: Effort, k: usize) -> bool {
        let is_narrow = affords_hessian(effort, k) || effort.rows > 10.0 * effort.columns;
        self.loss == SvmLoss::SquaredHinge && (self.l1 || is_narrow)
    }

    /// The rows with their constant, if [`super::lanes`] can solve this problem to its tolerance.
    fn in_single_precision(&self, Design { x, .. }: &Design, task: Task) -> Option<Cells> {
        let suits = self.loss == SvmLoss::SquaredHinge && self.tolerance >= 1e-5 && x.is_sparse();
        let mut cells = (suits && task != Task::Regression).then(|| Cells::new(x.columns() + 1))?;
        cells.cells.reserve(x.values().len() + x.rows());
        for row in x.iter() {
            row.for_each(|column, cell| cells.put(column, cell as f32));
            cells.put(x.columns(), f32::from(self.fit_intercept) * self.intercept_scaling as f32);
            cells.end_row();
        }
        cells.lengths().iter().all(|&length| length <= LONGEST_SINGLE_ROW).then_some(cells)
    }

    fn solve_in_lanes(
        &self,
        x: &Cells,
        design: &Design,
        task: Task,
        c: f64,
        run: &Run,
    ) -> Result<Solution> {
        let costs = design.weights.iter().map(|weight| (c * weight) as f32).collect();
        let (tolerance, most_sweeps) = (self.tolerance as f32, self.max_iterations);
        let machines =
            Machines { x, y: &design.y, task, costs, offsets: &[], tolerance, most_sweeps };
        let blocks = machines
            .solve(run, |own| (own.first, own.lanes, own.coefficients.to_vec(), own.sweeps))?;
        let (k, mut coefficients) = (task.scores(), vec![0.0; x.width * task.scores()]);
        coefficients.par_chunks_mut(k).enumerate().with_min_len(4096).for_each(|(column, out)| {
            for (first, lanes, own, _) in &blocks {
                let own = &own[column * lanes..][..*lanes];
                out[*first..].iter_mut().zip(own).for_each(|(out, &own)| *out = own.into());
            }
        });
        coefficients[(x.width - 1) * k..].iter_mut().for_each(|own| *own *= self.intercept_scaling);
        let iterations = blocks.iter().map(|own| own.3.unwrap_or(most_sweeps)).max().unwrap_or(0);
        Ok(Solution {
            coefficients,
            iterations,
            converged: blocks.iter().all(|own| own.3.is_some()),
        })
    }
}

/// One machine, whose coefficients are the sum of the rows times their multipliers.
struct Dual<'a> {
    settings: &'a LinearSvm,
    x: &'a Matrix<'a>,
    weights: &'a [f64],
    is_regression: bool,
    targets: Vec<f64>,
    multipliers: Vec<f64>,
    /// The square of the constant column, and the squared length of each row with it.
    constant: f64,
    lengths: Vec<f64>,
    coefficients: Vec<f64>,
    rng: Generator,
}

impl<'a> Dual<'a> {
    fn new(
        settings: &'a LinearSvm,
        design: &'a Design,
        task: Task,
        score: usize,
        run: &Run,
    ) -> Self {
        let Design { x, y, weights, .. } = design;
        let is_regression = task == Task::Regression;
        let class = (score + usize::from(task == Task::Classes(2))) as f64;
        let target = |&y: &f64| if is_regression { y } else { f64::from(y == class) * 2.0 - 1.0 };
        let constant = f64::from(settings.fit_intercept) * settings.intercept_scaling.powi(2);
        let lengths = x.iter().map(|row| {
            let mut length = constant;
            row.for_each(|_, cell| length += cell * cell);
            length
        });
        Self {
            settings,
            x,
            weights,
            is_regression,
            targets: y.iter().map(target).collect(),
            multipliers: vec![0.0; y.len()],
            constant,
            lengths: lengths.collect(),
            coefficients: vec![0.0; x.columns() + 1],
            rng: run.rng(1 + score as u64),
        }
    }

    /// The lowest and highest value of each multiplier, and the curvature that its loss adds.
    fn limits(&self, c: f64) -> Vec<[f64; 3]> {
        let limits = self.targets.iter().zip(self.weights).map(|(&target, weight)| {
            let (bound, softness) = match self.settings.loss {
                SvmLoss::Hinge => (c * weight, 0.0),
                SvmLoss::SquaredHinge => (f64::INFINITY, 0.5 / (c * weight)),
            };
            match self.is_regression {
                true => [-bound, bound, softness],
                false if target > 0.0 => [0.0, bound, softness],
                false => [-bound, 0.0, softness],
            }
        });
        limits.collect()
    }

    /// Minimises over one multiplier. Returns its projected gradient, which is the more negative the
    /// more firmly it is held in place.
    #[inline(always)]
    fn update(&mut self, i: usize, [low, high, softness]: [f64; 3]) -> f64 {
        let (row, target, old) = (self.x.row(i), self.targets[i], self.multipliers[i]);
        let width = if self.is_regression { self.settings.epsilon } else { 0.0 };
        let bend = (self.lengths[i] + softness).max(f64::MIN_POSITIVE);
        let (slopes, intercept) = self.coefficients.split_at_mut(self.x.columns());
        let pull = target - row_dot(row, slopes) - intercept[0] - softness * old;
        let up = pull - select(old >= 0.0, width, -width);
        let down = -pull - select(old <= 0.0, width, -width);
        let violation = select(old < high, up, f64::MIN).max(select(old > low, down, f64::MIN));
        if violation > 0.0 {
            let new = (shrink(bend * old + pull, width) * bend.recip()).max(low).min(high);
            add_row(slopes, new - old, row);
            intercept[0] += (new - old) * self.constant;
            self.multipliers[i] = new;
        }
        violation
    }
}

vectorized! {
    /// Sweeps in random order. Returns the number of sweeps, if they were enough.
    fn descend(dual: &mut Dual, c: f64, run: &Run) -> Result<Option<usize>> {
        let (all, limits) = (0..dual.x.rows() as u32, dual.limits(c));
        let (mut active, mut firmly) = (Vec::from_iter(all.clone()), f64::MAX);
        for sweep in 1..=dual.settings.max_iterations {
            let (was_whole, mut worst, mut kept) = (active.len() == all.len(), 0.0f64, 0);
            active.shuffle(&mut dual.rng);
            for at in 0..active.len() {
                if at % 1024 == 0 {
                    run.check()?;
                }
                let violation = dual.update(active[at] as usize, limits[active[at] as usize]);
                (worst, active[kept]) = (worst.max(violation), active[at]);
                kept += usize::from(violation >= -firmly);
            }
            active.truncate(kept);
            firmly = worst;
            if worst <= dual.settings.tolerance {
                if was_whole {
                    return Ok(Some(sweep));
                }
                (active, firmly) = (all.clone().collect(), f64::MAX);
            }
        }
        Ok(None)
    }
}

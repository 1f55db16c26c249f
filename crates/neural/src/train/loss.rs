//! Losses, each with its gradient.

use gumption_core::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::{
    engine::{Grid, Plan, Sink::RowSums},
    formula::{SUM, formulas},
    layers::{Value, softmax_totals},
};

/// What training makes small, as a mean over examples and their outputs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Loss {
    /// The last axis holds scores for classes, and each target is the index of one.
    CrossEntropy,
    /// Each output is the log odds of a target between 0 and 1.
    Logistic,
    /// The squared error.
    Squared,
    /// The absolute error.
    Absolute,
    /// Each output times its target, which is thereby a gradient that the caller worked out.
    Linear,
}

formulas! {
    CROSS_ENTROPY(score, class; largest, total, target, weight) -> (gradient, loss) {
        let (is_target, surprise) = (-(class - target).abs() + 0.5, total.ln() - (score - largest));
        let share = (-surprise).at_least(score.constant(-50.0)).exp();
        [(share - is_target.gate(score.constant(1.0))) * weight, is_target.gate(surprise * weight)]
    }
    LOGISTIC_LOSS(y, target; weight) -> (gradient, loss) {
        [(y.logistic() - target) * weight, (y.softplus() - y * target) * weight]
    }
    SQUARED_LOSS(y, target; weight) -> (gradient, loss) {
        [(y - target) * weight * 2.0, (y - target) * (y - target) * weight]
    }
    ABSOLUTE_LOSS(y, target; weight) -> (gradient, loss) {
        [(y - target).if_positive(weight, (target - y).gate(-weight)), (y - target).abs() * weight]
    }
    LINEAR_LOSS(y, target; weight) -> (gradient, loss) { [target * weight, y * target * weight] }
}

impl Loss {
    /// The targets that an example with outputs of this shape has.
    pub fn targets(self, output: &[usize]) -> usize {
        output[..output.len() - usize::from(self == Self::CrossEntropy)].iter().product()
    }

    /// Rejects targets that it has no meaning for.
    pub(crate) fn check(self, targets: &[f32], output: &[usize]) -> Result<()> {
        let classes = output[output.len() - 1];
        for (at, &target) in targets.iter().enumerate() {
            let row = || at / self.targets(output) + 1;
            let is_class = target.fract() == 0.0 && (0.0..classes as f32).contains(&target);
            ensure!(
                self != Self::CrossEntropy || is_class,
                Input,
                "the class in row {} is {target}, and the network has {classes} outputs, numbered from 0",
                row()
            );
            ensure!(
                self != Self::Logistic || (0.0..=1.0).contains(&target),
                Input,
                "the target in row {} is {target}; it must be 0 to 1",
                row()
            );
        }
        Ok(())
    }

    /// The weights that such an example needs: each is its share of the batch, over its targets.
    pub(crate) fn weights(self, output: &[usize]) -> usize {
        if self == Self::CrossEntropy { self.targets(output) } else { 1 }
    }

    /// Fills any gradient of `y`, and adds the loss to the cells of the grid that it returns.
    pub(crate) fn measure(self, plan: &mut Plan, y: &Value, targets: Grid, weights: Grid) -> Grid {
        let weights = weights.with_width(1);
        let (losses, total) = (plan.like(weights), plan.like(weights));
        let width = y.cells.cells() / weights.rows;
        let (outputs, sinks) = (
            y.cells.with_width(width),
            [y.gradient.map(|dy| dy.with_width(width)).into(), RowSums(losses)],
        );
        let formula = match self {
            Self::CrossEntropy => None,
            Self::Logistic => Some(LOGISTIC_LOSS),
            Self::Squared => Some(SQUARED_LOSS),
            Self::Absolute => Some(ABSOLUTE_LOSS),
            Self::Linear => Some(LINEAR_LOSS),
        };
        if let Some(formula) = formula {
            plan.map(formula, [outputs, targets.with_width(width)], [weights], sinks);
        } else {
            let ([largest, sum], classes) = (
                softmax_totals(plan, outputs),
                plan.constants((0..width).map(|at| at as f32).collect()),
            );
            plan.map(
                CROSS_ENTROPY,
                [outputs, classes],
                [largest, sum, targets.with_width(1), weights],
                sinks,
            );
        }
        plan.map(SUM, [total, losses], [], [total.into()]);
        total
    }
}

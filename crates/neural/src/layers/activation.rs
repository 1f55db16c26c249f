//! Activations. Each gives its slope with its value, so one backward formula serves them all.

use std::f32::consts::{FRAC_1_SQRT_2, TAU};

use gumption_core::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::pass::{Pass, Value};
use crate::{
    engine::{Grid, Plan, Sink},
    formula::{COPY, Formula, PRODUCT, formulas},
    tensor::Start,
};

/// A function of one cell. Each is PyTorch's of the same name, with its default settings.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Activation {
    Identity,
    /// PyTorch's `Sigmoid`.
    Logistic,
    Tanh,
    Relu,
    /// With a slope of 0.2 below zero.
    LeakyRelu,
    Selu,
    Gelu,
    Silu,
    Mish,
}

formulas! {
    IDENTITY(x, bias) -> (y, slope) { [x + bias, x.constant(1.0)] }
    LOGISTIC(x, bias) -> (y, slope) {
        let y = (x + bias).logistic();
        [y, y * y.rest()]
    }
    TANH(x, bias) -> (y, slope) {
        let y = (x + bias).tanh();
        [y, (y * y).rest()]
    }
    RELU(x, bias) -> (y, slope) {
        let x = x + bias;
        [x.at_least(x.constant(0.0)), x.gate(x.constant(1.0))]
    }
    LEAKY_RELU(x, bias) -> (y, slope) {
        let slope = (x + bias).if_positive(x.constant(1.0), x.constant(0.2));
        [(x + bias) * slope, slope]
    }
    SELU(x, bias) -> (y, slope) {
        const SCALE: f32 = 1.050_701;
        const FLOOR: f32 = SCALE * 1.673_263_2;
        let x = x + bias;
        let curve = x.at_least(x.constant(-40.0)).exp() * FLOOR;
        [x.if_positive(x * SCALE, curve - FLOOR), x.if_positive(x.constant(SCALE), curve)]
    }
    /// The normal tail is formula 7.1.26 of Abramowitz and Stegun, good to 1e-7.
    GELU(x, bias) -> (y, slope) {
        let x = x + bias;
        let bell = (x * x * -0.5).at_least(x.constant(-40.0)).exp();
        let t = (x.abs() * (0.327_591_1 * FRAC_1_SQRT_2) + 1.0).inverse();
        let series = (((t * 1.061_405_4 - 1.453_152_1) * t + 1.421_413_8) * t - 0.284_496_72) * t + 0.254_829_6;
        let tail = series * t * bell * 0.5;
        let below = x.if_positive(tail.rest(), tail);
        [x * below, below + x * bell * TAU.sqrt().recip()]
    }
    SILU(x, bias) -> (y, slope) {
        let x = x + bias;
        let share = x.logistic();
        [x * share, share * (x * share.rest() + 1.0)]
    }
    MISH(x, bias) -> (y, slope) {
        let x = x + bias;
        let grown = x.at_most(x.constant(20.0)).at_least(x.constant(-40.0)).exp();
        let top = grown * (grown + 2.0);
        let scale = (top + 2.0).inverse();
        [x * (top * scale), top * scale + x * ((grown * scale) * ((grown + 1.0) * scale)) * 4.0]
    }
    CHAIN(dy, slope) -> (dx, to_bias) { [dy * slope; 2] }
    BLENDED(x, activated, share) -> (y) { [x + (activated - x) * share] }
    BLENDED_BACK(dy, x, activated, slope, share) -> (dx, to_share) {
        [dy * ((slope - 1.0) * share + 1.0), dy * (activated - x)]
    }
    ADD_GUMBEL(x, uniform; sharpness) -> (y) { [(x - (-uniform.ln()).ln()) * sharpness] }
    EXPONENTIAL(x; largest) -> (grown) { [(x - largest).at_least(x.constant(-50.0)).exp()] }
    PROBABILITY(x; largest, total) -> (share) { [(x - largest).at_least(x.constant(-50.0)).exp() / total] }
    SOFTMAX_BACK(dy, y; along, sharpness) -> (dx) { [(dy - along) * y * sharpness] }
}

impl Activation {
    /// Every one.
    pub const ALL: [Self; 9] = [
        Self::Identity,
        Self::Logistic,
        Self::Tanh,
        Self::Relu,
        Self::LeakyRelu,
        Self::Selu,
        Self::Gelu,
        Self::Silu,
        Self::Mish,
    ];

    fn formula(self) -> Formula<2, 0, 2> {
        [IDENTITY, LOGISTIC, TANH, RELU, LEAKY_RELU, SELU, GELU, SILU, MISH][self as usize]
    }

    pub(super) fn is_rising(self) -> bool {
        !matches!(self, Self::Gelu | Self::Silu | Self::Mish)
    }
}

/// Each row's largest score, and the sum of the exponentials of its scores less that.
pub(crate) fn softmax_totals(plan: &mut Plan, scores: Grid) -> [Grid; 2] {
    let [largest, total] = [(); 2].map(|()| plan.grid(scores.rows, 1));
    plan.map(COPY, [scores], [], [Sink::RowMaxima(largest)]);
    plan.map(EXPONENTIAL, [scores], [largest], [Sink::RowSums(total)]);
    [largest, total]
}

impl Pass<'_> {
    pub(super) fn activation(&mut self, x: Value, activation: Activation) -> Value {
        let (y, slope) = (self.in_place(&x), x.gradient.map(|dx| self.plan.like(dx)));
        let bias = x.bias.map_or_else(|| self.plan.grid(1, x.channels()), |bias| bias.cells);
        self.plan.map(activation.formula(), [x.cells, bias], [], [y.cells.into(), slope.into()]);
        self.backward(slope, |plan, slope| {
            let (dy, to_bias) = (
                y.gradient.expect("it has a slope"),
                x.bias.map_or(Sink::Nowhere, |bias| Sink::ColumnSums(bias.gradient)),
            );
            plan.map(CHAIN, [dy, slope], [], [dy.into(), to_bias]);
        });
        y
    }

    pub(super) fn blended(&mut self, x: Value, activation: Activation) -> Result<Value> {
        let share = self.vector("weight", x.channels(), Start::Constant(1.0))?;
        let (y, zeros) = (self.output(x.shape.clone(), true)?, self.plan.grid(1, x.channels()));
        let (activated, slope) = (self.plan.like(x.cells), y.gradient.map(|dy| self.plan.like(dy)));
        self.plan.map(activation.formula(), [x.cells, zeros], [], [activated.into(), slope.into()]);
        self.plan.map(BLENDED, [x.cells, activated, share.cells], [], [y.cells.into()]);
        self.backward(y.gradient, |plan, dy| {
            let cells = [dy, x.cells, activated, slope.expect("it has a gradient"), share.cells];
            plan.map(
                BLENDED_BACK,
                cells,
                [],
                [x.gradient.into(), Sink::ColumnSums(share.gradient)],
            );
        });
        Ok(y)
    }

    pub(super) fn softmax(&mut self, x: Value, gumbel: Option<f32>) -> Result<Value> {
        ensure!(gumbel.is_none_or(|own| own > 0.0), Usage, "its temperature must be above zero");
        let (y, mut scores, sampling) = (self.in_place(&x), x.cells, gumbel.zip(self.learning));
        let [sharpness] =
            self.plan.scalars([sampling.map_or(1.0, |(temperature, _)| temperature.recip())]);
        if let Some((_, learning)) = sampling {
            let uniform = self.plan.noise(learning.seed, scores.rows, scores.columns);
            self.plan.map(ADD_GUMBEL, [scores, uniform], [sharpness], [y.cells.into()]);
            scores = y.cells;
        }
        let totals = softmax_totals(self.plan, scores);
        self.plan.map(PROBABILITY, [scores], totals, [y.cells.into()]);
        self.backward(y.gradient, |plan, dy| {
            let along = plan.grid(dy.rows, 1);
            plan.map(PRODUCT, [dy, y.cells], [], [Sink::RowSums(along)]);
            plan.map(SOFTMAX_BACK, [dy, y.cells], [along, sharpness], [dy.into()]);
        });
        Ok(Value { is_spare: false, ..y })
    }
}

//! Batch and layer normalisation, with PyTorch's constants, and a learned scale.

use gumption_core::{Result, ensure};

use super::pass::{Parameter, Pass, Value};
use crate::{
    engine::Sink::{ColumnSums, RowSums},
    formula::{PRODUCT, SCALED, formulas},
    tensor::Start,
};

const EPSILON: f32 = 1e-5;
/// The share of the way that running statistics move to each batch's.
const MOMENTUM: f32 = 0.1;

formulas! {
    /// Sums taken about one of the values lose no digits to a large mean.
    MOMENTS(x, origin) -> (gap, square) { [x - origin, (x - origin) * (x - origin)] }
    BATCH_STATISTICS(gaps, squares, origin, usual_mean, usual_variance; share) -> (mean, scale, usual_mean, usual_variance) {
        let gap = gaps * share;
        let (mean, variance) = (origin + gap, (squares * share - gap * gap).at_least(gap.constant(0.0)));
        [
            mean,
            (variance + EPSILON).sqrt().inverse(),
            usual_mean + (mean - usual_mean) * MOMENTUM,
            usual_variance + (variance / share.rest() - usual_variance) * MOMENTUM,
        ]
    }
    SCALE_OF(variance) -> (scale) { [(variance + EPSILON).sqrt().inverse()] }
    BATCH_NORM(x, mean, scale, weight, bias) -> (y) { [(x - mean) * scale * weight + bias] }
    BATCH_NORM_SUMS(dy, x, mean, scale) -> (to_weight, to_bias) { [dy * (x - mean) * scale, dy] }
    BATCH_NORM_BACK(dy, x, mean, scale, weight, to_weight, to_bias; share) -> (dx) {
        [(dy - (to_bias + (x - mean) * scale * to_weight) * share) * (scale * weight)]
    }
    SQUARED_GAP(x; mean, share) -> (square) { [(x - mean) * (x - mean) * share] }
    LAYER_NORM(x, weight, bias; mean, scale) -> (y, standard) {
        let standard = (x - mean) * scale;
        [standard * weight + bias, standard]
    }
    LAYER_NORM_SUMS(dy, standard) -> (to_weight, to_bias) { [dy * standard, dy] }
    LAYER_NORM_MEANS(dy, standard, weight; share) -> (mean, along) {
        [dy * weight * share, dy * weight * standard * share]
    }
    LAYER_NORM_BACK(dy, standard, weight; mean, along, scale) -> (dx) {
        [(dy * weight - mean - standard * along) * scale]
    }
    SCALE_BACK(dy, x, weight) -> (dx, to_weight) { [dy * weight, dy * x] }
}

impl Pass<'_> {
    fn weight_and_bias(&mut self, x: &Value) -> Result<[Parameter; 2]> {
        Ok([
            self.vector("weight", x.channels(), Start::Constant(1.0))?,
            self.vector("bias", x.channels(), Start::Constant(0.0))?,
        ])
    }

    pub(super) fn batch_norm(&mut self, x: Value) -> Result<Value> {
        let [weight, bias] = self.weight_and_bias(&x)?;
        let usual_mean = self.vector("running_mean", x.channels(), Start::Constant(0.0))?.cells;
        let usual_variance = self.vector("running_var", x.channels(), Start::Constant(1.0))?.cells;
        let [mean, scale] = [(); 2].map(|()| self.plan.like(usual_mean));
        if self.learning.is_none() {
            let y = self.in_place(&x);
            self.plan.map(SCALE_OF, [usual_variance], [], [scale.into()]);
            self.plan.map(
                BATCH_NORM,
                [x.cells, usual_mean, scale, weight.cells, bias.cells],
                [],
                [y.cells.into()],
            );
            return Ok(y);
        }
        ensure!(x.cells.rows > 1, Usage, "it needs a batch of at least two");
        let (y, origin) = (self.output(x.shape.clone(), true)?, x.cells.row(0));
        let share = self.plan.scalars([(x.cells.rows as f32).recip()]);
        self.plan.map(MOMENTS, [x.cells, origin], [], [ColumnSums(mean), ColumnSums(scale)]);
        let statistics = [mean, scale, usual_mean, usual_variance];
        self.plan.map(
            BATCH_STATISTICS,
            [mean, scale, origin, usual_mean, usual_variance],
            share,
            statistics.map(Into::into),
        );
        self.plan.map(
            BATCH_NORM,
            [x.cells, mean, scale, weight.cells, bias.cells],
            [],
            [y.cells.into()],
        );
        self.backward(y.gradient, |plan, dy| {
            plan.map(
                BATCH_NORM_SUMS,
                [dy, x.cells, mean, scale],
                [],
                [ColumnSums(weight.gradient), ColumnSums(bias.gradient)],
            );
            if let Some(dx) = x.gradient {
                plan.map(
                    BATCH_NORM_BACK,
                    [dy, x.cells, mean, scale, weight.cells, weight.gradient, bias.gradient],
                    share,
                    [dx.into()],
                );
            }
        });
        Ok(y)
    }

    pub(super) fn layer_norm(&mut self, x: Value) -> Result<Value> {
        let ([weight, bias], y) = (self.weight_and_bias(&x)?, self.output(x.shape.clone(), true)?);
        let [mean, scale, along] = [(); 3].map(|()| self.plan.grid(x.cells.rows, 1));
        let ([share], standard) =
            (self.plan.scalars([(x.channels() as f32).recip()]), self.in_place(&x).cells);
        self.plan.map(SCALED, [x.cells], [share], [RowSums(mean)]);
        self.plan.map(SQUARED_GAP, [x.cells], [mean, share], [RowSums(scale)]);
        self.plan.map(SCALE_OF, [scale], [], [scale.into()]);
        self.plan.map(
            LAYER_NORM,
            [x.cells, weight.cells, bias.cells],
            [mean, scale],
            [y.cells.into(), standard.into()],
        );
        self.backward(y.gradient, |plan, dy| {
            plan.map(
                LAYER_NORM_SUMS,
                [dy, standard],
                [],
                [ColumnSums(weight.gradient), ColumnSums(bias.gradient)],
            );
            if let Some(dx) = x.gradient {
                plan.map(
                    LAYER_NORM_MEANS,
                    [dy, standard, weight.cells],
                    [share],
                    [RowSums(mean), RowSums(along)],
                );
                plan.map(
                    LAYER_NORM_BACK,
                    [dy, standard, weight.cells],
                    [mean, along, scale],
                    [dx.into()],
                );
            }
        });
        Ok(y)
    }

    pub(super) fn scale(&mut self, x: Value) -> Result<Value> {
        let (weight, y) = (
            self.vector("weight", x.channels(), Start::Constant(1.0))?,
            self.output(x.shape.clone(), true)?,
        );
        self.plan.map(PRODUCT, [x.cells, weight.cells], [], [y.cells.into()]);
        self.backward(y.gradient, |plan, dy| {
            plan.map(
                SCALE_BACK,
                [dy, x.cells, weight.cells],
                [],
                [x.gradient.into(), ColumnSums(weight.gradient)],
            );
        });
        Ok(y)
    }
}

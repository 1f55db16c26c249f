//! Layers that disturb examples while training, and otherwise do nothing.

use gumption_core::{Result, ensure};

use super::pass::{Pass, Value};
use crate::{
    engine::{Gather, Op},
    formula::{ADD_NOISE, formulas},
};

formulas! {
    DROPOUT(x, uniform; rate, strength) -> (y) { [(uniform - rate * strength).gate(x / (rate * strength).rest())] }
    /// The pixel that each pixel of a moved picture shows. The edges are drawn out.
    MOVED(row, column; first, down, across, coin, choices, mirrors, last_row, last_column) -> (pixel) {
        let zero = row.constant(0.0);
        let column = (mirrors - coin).if_positive(last_column - column, column);
        let row = (row + ((down - 0.5) * choices).round()).at_least(zero).at_most(last_row);
        let column = (column + ((across - 0.5) * choices).round()).at_least(zero).at_most(last_column);
        [first + row * (last_column + 1.0) + column]
    }
}

impl Pass<'_> {
    pub(super) fn dropout(&mut self, x: Value, rate: f32) -> Result<Value> {
        ensure!((0.0..1.0).contains(&rate), Usage, "its rate must be at least 0 and below 1");
        let Some(learning) = self.learning.filter(|_| rate > 0.0) else { return Ok(x) };
        let (y, uniform) =
            (self.in_place(&x), self.plan.noise(learning.seed, x.cells.rows, x.channels()));
        let scalars = [self.plan.scalars([rate])[0], learning.strength];
        self.plan.map(DROPOUT, [x.cells, uniform], scalars, [y.cells.into()]);
        self.backward(y.gradient, |plan, dy| {
            plan.map(DROPOUT, [dy, uniform], scalars, [dy.into()])
        });
        Ok(y)
    }

    pub(super) fn noise(&mut self, x: Value, spread: f32) -> Result<Value> {
        ensure!(spread >= 0.0 && spread.is_finite(), Usage, "its spread must be zero or more");
        let Some(learning) = self.learning.filter(|_| spread > 0.0) else { return Ok(x) };
        let [first, second] =
            [(); 2].map(|()| self.plan.noise(learning.seed, x.cells.rows, x.channels()));
        let (y, [spread]) = (self.in_place(&x), self.plan.scalars([spread]));
        self.plan.map(
            ADD_NOISE,
            [x.cells, first, second],
            [spread, learning.strength],
            [y.cells.into()],
        );
        Ok(y)
    }

    pub(super) fn jitter(&mut self, x: Value, shift: usize, mirror: bool) -> Result<Value> {
        let &[height, width] = x.places() else {
            return Err(gumption_core::Error::Usage("it needs [height, width, channels]".into()));
        };
        ensure!(shift < height.max(width), Usage, "its shift must be less than the picture's size");
        let Some(learning) = self.learning else { return Ok(x) };
        ensure!(x.cells.rows <= 1 << 24, Usage, "a batch may have up to 2^24 pixels");
        let (y, pixels) = (self.output(x.shape.clone(), x.gradient.is_some())?, height * width);
        let plan = &mut *self.plan;
        let mut counting = |count: usize, value: &dyn Fn(usize) -> usize| {
            plan.constants((0..count).map(|at| value(at) as f32).collect())
        };
        let places = [counting(pixels, &|at| at / width), counting(pixels, &|at| at % width)];
        let first = counting(self.batch, &|at| at * pixels).with_width(1);
        let [down, across, coin] = plan.noise(learning.seed, self.batch, 3).bands();
        let [choices, mirrors, last_row, last_column] = plan.scalars([
            (2 * shift + 1) as f32,
            if mirror { 0.5 } else { 0.0 },
            (height - 1) as f32,
            (width - 1) as f32,
        ]);
        let codes = plan.grid(self.batch, pixels);
        plan.map(
            MOVED,
            places,
            [first, down, across, coin, choices, mirrors, last_row, last_column],
            [codes.into()],
        );
        plan.gather(Gather {
            from: x.cells,
            from_bytes: false,
            codes,
            codes_are_bits: false,
            to: y.cells,
        });
        self.backward(x.gradient, |plan, dx| {
            plan.clear(dx);
            plan.extend([Op::Scatter {
                from: y.gradient.expect("its input has one"),
                codes,
                to: dx,
            }]);
        });
        Ok(y)
    }
}

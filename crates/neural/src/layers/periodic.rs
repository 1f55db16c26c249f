//! Periodic embeddings of numbers, as in RealMLP (Holzmüller, Grinsztajn and Steinwart, 2024).
//!
//! The work is done with a feature to a row, so that vectors run along the batch.

use std::f32::consts::{PI, TAU};

use gumption_core::{Result, ensure};

use super::pass::{Parameter, Pass, Value};
use crate::{
    engine::{Grid, Sink::RowSums},
    formula::formulas,
    tensor::Start,
};

const SUMS: usize = 3;
const MOST_WAVES: usize = 256;
/// The spread of the first frequencies, in turns for each unit.
const FREQUENCY: f32 = 0.1;

formulas! {
    ADD_WAVE(x, a, b, c; frequency, phase, to_a, to_b, to_c) -> (a, b, c) {
        let wave = x.mul_add(frequency, phase * TAU.recip()).turned().0;
        [wave.mul_add(to_a, a), wave.mul_add(to_b, b), wave.mul_add(to_c, c)]
    }
    WAVE_BACK(x, dx, da, db, dc; frequency, phase, to_a, to_b, to_c) -> (dx, to_frequency, to_phase, to_a, to_b, to_c) {
        let (wave, sine) = x.mul_add(frequency, phase * TAU.recip()).turned();
        let to_angle = -da.mul_add(to_a, db.mul_add(to_b, dc * to_c)) * sine;
        [dx + to_angle * frequency * TAU, to_angle * x * TAU, to_angle, da * wave, db * wave, dc * wave]
    }
}

impl Pass<'_> {
    pub(super) fn periodic(&mut self, x: Value, waves: usize) -> Result<Value> {
        ensure!(x.shape.len() == 1, Usage, "it needs [features]");
        ensure!(waves <= MOST_WAVES, Usage, "it may have up to {MOST_WAVES} waves");
        let (features, batch) = (x.channels(), self.batch);
        let mut tensor = |name, shape: &[usize], start| {
            self.parameter(name, shape, [1, 1, shape.iter().product()], start)
        };
        let frequency = tensor("frequency", &[waves, features], Start::Normal(FREQUENCY))?;
        let phase = tensor("phase", &[waves, features], Start::Uniform(PI))?;
        let weight = tensor(
            "weight",
            &[waves, SUMS, features],
            Start::Uniform((waves as f32).sqrt().recip()),
        )?;
        let y = self.output(vec![(1 + SUMS) * features], true)?;

        let lanes = self.plan.lanes((features * batch / 1024).min(features).min(4));
        let own = |lane: usize| crate::engine::share(features, lanes, lane);
        let quarters = |turned: Grid, lane| -> [Grid; 4] {
            std::array::from_fn(|at| {
                turned.rows(at * features..(at + 1) * features).rows(own(lane))
            })
        };
        let of_wave = |wave: usize, lane, part: fn(Parameter) -> Grid| {
            let row = |tensor, at| {
                part(tensor).with_width(features).row(at).with_width(1).rows(own(lane))
            };
            [
                row(frequency, wave),
                row(phase, wave),
                row(weight, SUMS * wave),
                row(weight, SUMS * wave + 1),
                row(weight, SUMS * wave + 2),
            ]
        };
        let (turned, zeros) =
            (self.plan.grid((1 + SUMS) * features, batch), self.plan.grid(1, batch));
        self.plan.swap(x.cells, [batch, features, 1], turned.rows(0..features));
        self.plan.fork(lanes, |plan, lane| {
            let [x, a, b, c] = quarters(turned, lane);
            for wave in 0..waves {
                let cells = if wave == 0 { [x, zeros, zeros, zeros] } else { [x, a, b, c] };
                plan.map(
                    ADD_WAVE,
                    cells,
                    of_wave(wave, lane, |own| own.cells),
                    [a, b, c].map(Into::into),
                );
            }
        });
        self.plan.swap(turned, [turned.rows, batch, 1], y.cells);
        self.backward(y.gradient, |plan, dy| {
            let back = plan.like(turned);
            plan.swap(dy, [batch, back.rows, 1], back);
            plan.fork(lanes, |plan, lane| {
                let ([cells, ..], [dx, da, db, dc]) =
                    (quarters(turned, lane), quarters(back, lane));
                for wave in 0..waves {
                    let [first, second, third, fourth, fifth] =
                        of_wave(wave, lane, |own| own.gradient).map(RowSums);
                    let sinks =
                        [x.gradient.map(|_| dx).into(), first, second, third, fourth, fifth];
                    plan.map(
                        WAVE_BACK,
                        [cells, dx, da, db, dc],
                        of_wave(wave, lane, |own| own.cells),
                        sinks,
                    );
                }
            });
            x.gradient.inspect(|&dx| plan.swap(back.rows(0..features), [features, batch, 1], dx));
        });
        Ok(y)
    }
}

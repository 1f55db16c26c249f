//! Dense layers, convolutions and embeddings.
//!
//! A convolution lays each window out as a row and multiplies. The CPU does so a few pictures at a
//! time, so that the rows stay in its cache.

use gumption_core::Result;

use super::{
    pass::{Parameter, Pass, Value, cells_in},
    window::Windows,
};
use crate::{
    engine::{Gather, Grid, Op, Plan, Product, Reduction, Sharing, Sink, Taps, share},
    formula::{PRODUCT, formulas},
    tensor::Start,
};

/// The cells of laid-out windows that the CPU works on at once.
const CACHED_CELLS: usize = 1 << 16;
/// A lane of a convolution has at least this many terms.
const LANE_TERMS: usize = 1 << 19;
const MOST_LANES: usize = 8;

formulas! {
    WEIGHT_NORM(direction, length, squares) -> (weight) { [direction * length / squares.sqrt()] }
    WEIGHT_NORM_BACK(gradient, direction, length, squares, along) -> (to_direction) {
        [(gradient - direction * along / squares) * length / squares.sqrt()]
    }
    LENGTH_BACK(along, squares) -> (to_length) { [along / squares.sqrt()] }
}

impl Pass<'_> {
    /// The weights and the bias of `shape[0]` sums, each over the rest of the shape.
    fn sums(
        &mut self,
        shape: &[usize],
        has_bias: bool,
        weight_norm: bool,
    ) -> Result<(Parameter, Option<Parameter>)> {
        let (outputs, inputs) = (cells_in(&shape[..1])?, cells_in(&shape[1..])?);
        let (stored, start) = (
            [inputs / shape[1], shape[1], outputs],
            Start::Uniform((inputs as f32).sqrt().recip()),
        );
        let name = if weight_norm { "parametrizations.weight.original1" } else { "weight" };
        let mut weight = self.parameter(name, shape, stored, start)?;
        if weight_norm {
            let (direction, mut lengths) = (weight, vec![1; shape.len()]);
            lengths[0] = outputs;
            let length = self.parameter(
                "parametrizations.weight.original0",
                &lengths,
                [1, 1, outputs],
                Start::Lengths,
            )?;
            let [squares, along] = [(); 2].map(|()| self.plan.grid(1, outputs));
            weight = Parameter { cells: self.plan.like(direction.cells), ..direction };
            self.plan.map(PRODUCT, [direction.cells; 2], [], [Sink::ColumnSums(squares)]);
            self.plan.map(
                WEIGHT_NORM,
                [direction.cells, length.cells, squares],
                [],
                [weight.cells.into()],
            );
            self.backward(self.learning.map(|_| weight.gradient), |plan, gradient| {
                plan.map(PRODUCT, [gradient, direction.cells], [], [Sink::ColumnSums(along)]);
                plan.map(LENGTH_BACK, [along, squares], [], [length.gradient.into()]);
                plan.map(
                    WEIGHT_NORM_BACK,
                    [gradient, direction.cells, length.cells, squares, along],
                    [],
                    [gradient.into()],
                );
            });
        }
        Ok((weight, has_bias.then(|| self.vector("bias", outputs, start)).transpose()?))
    }

    pub(super) fn dense(
        &mut self,
        x: Value,
        units: usize,
        has_bias: bool,
        weight_norm: bool,
    ) -> Result<Value> {
        let (weight, bias) = self.sums(&[units, x.channels()], has_bias, weight_norm)?;
        let y = self.output([x.places(), &[units]].concat(), true)?;
        self.plan.product(Product::new(x.cells, weight.cells, y.cells));
        self.backward(y.gradient, |plan, dy| {
            plan.product(Product::new(x.cells, dy, weight.gradient).turning_left());
            if let Some(dx) = x.gradient {
                plan.product(Product::new(dy, weight.cells, dx).turning_right());
            }
        });
        Ok(Value { bias, ..y })
    }

    pub(super) fn convolution(
        &mut self,
        x: Value,
        filters: usize,
        [kernel, stride, padding]: [usize; 3],
        has_bias: bool,
        weight_norm: bool,
    ) -> Result<Value> {
        let windows = Windows::sliding(x.places(), kernel, stride, padding)?;
        let shape = [&[filters, x.channels()], &vec![kernel; x.places().len()][..]].concat();
        let (weight, bias) = self.sums(&shape, has_bias, weight_norm)?;
        let y = self.output([&windows.made[..], &[filters]].concat(), true)?;
        let (batch, pixels, depth) = (self.batch, y.cells.rows / self.batch, weight.cells.rows);
        let laid_out = cells_in(&[pixels, depth])?;

        let lanes =
            self.plan.lanes((y.cells.cells() * depth / LANE_TERMS).min(batch).min(MOST_LANES));
        let at_once = if self.plan.sharing == Sharing::Gpu {
            batch
        } else {
            (CACHED_CELLS / laid_out).clamp(1, batch.div_ceil(lanes))
        };
        let rooms: Vec<Grid> =
            (0..lanes).map(|_| self.plan.grid(at_once * pixels, depth)).collect();
        let table = windows.table(self.plan);
        // Each turn of a lane has the rows of its pictures in any grid, and room for their windows.
        let (turns, x_cells) = (
            |lane: usize| {
                let (own, room) = (share(batch, lanes, lane), rooms[lane]);
                own.clone().step_by(at_once).map(move |first| {
                    let last = own.end.min(first + at_once);
                    let part = move |grid: Grid| {
                        grid.rows(first * (grid.rows / batch)..last * (grid.rows / batch))
                    };
                    (last - first, part, room.rows(0..(last - first) * pixels))
                })
            },
            x.cells,
        );
        let lay_out = |plan: &mut Plan, pictures, from, to| {
            plan.taps(Taps { pictures, from, table, reduction: Reduction::None, to })
        };

        self.plan.fork(lanes, |plan, lane| {
            for (pictures, part, rows) in turns(lane) {
                lay_out(plan, pictures, part(x_cells), rows);
                plan.product(Product::new(rows, weight.cells, part(y.cells)));
            }
        });
        self.backward(y.gradient, |plan, dy| {
            let partials = plan.partials(lanes, weight.gradient);
            let back = x
                .gradient
                .map(|dx| (dx, windows.inverse_table(plan, false), plan.grid(filters, depth)));
            back.inspect(|&(.., turned)| plan.swap(weight.cells, [depth, filters, 1], turned));
            plan.fork(lanes, |plan, lane| {
                for (turn, (pictures, part, rows)) in turns(lane).enumerate() {
                    if lanes * at_once < batch {
                        lay_out(plan, pictures, part(x_cells), rows);
                    }
                    let own = partials.row(lane).with_width(filters);
                    plan.product(Product::new(rows, part(dy), own).turning_left().adding(turn > 0));
                    if let Some((dx, table, turned)) = back {
                        plan.product(Product::new(part(dy), turned, rows));
                        let from = rows.with_width(dx.columns);
                        plan.taps(Taps {
                            pictures,
                            from,
                            table,
                            reduction: Reduction::Sum(1.0),
                            to: part(dx),
                        });
                    }
                }
            });
            plan.add_up(partials, weight.gradient);
        });
        Ok(Value { bias, ..y })
    }

    pub(super) fn embedding(&mut self, x: Value, levels: usize, width: usize) -> Result<Value> {
        cells_in(&[levels])?;
        let vectors = self.parameter(
            "weight",
            &[levels, width],
            [1, 1, levels.saturating_mul(width)],
            Start::Normal(1.0),
        )?;
        let y = self.output([&x.shape[..], &[width]].concat(), true)?;
        let from = vectors.cells.with_width(width);
        self.plan.gather(Gather {
            from,
            from_bytes: false,
            codes: x.cells,
            codes_are_bits: false,
            to: y.cells,
        });
        self.backward(y.gradient, |plan, dy| {
            let to = vectors.gradient.with_width(width);
            plan.clear(to);
            plan.extend([Op::Scatter { from: dy, codes: x.cells, to }]);
            x.gradient.inspect(|&dx| plan.clear(dx));
        });
        Ok(y)
    }
}

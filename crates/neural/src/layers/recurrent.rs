//! Recurrent layers, with PyTorch's equations and order of gates, trained back through every step.
//!
//! Each lane takes some sequences through all their steps, with the rows of a step side by side.
//! The inputs of all steps are then one product, as are the gradients of the weights.

use gumption_core::{Error, Result, ensure};
use serde::{Deserialize, Serialize};

use super::pass::{Parameter, Pass, Value, cells_in};
use crate::{
    engine::{Grid, Plan, Product, Sink, share},
    formula::{SUM, formulas},
    tensor::Start,
};

const MOST_STEPS: usize = 20_000;
/// A lane has at least this many sequences, or twice as many if there are more than two lanes.
const LANE_ROWS: usize = 16;

/// How a recurrent layer updates its state.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cell {
    /// Elman's: the tanh of a weighted sum.
    Simple,
    /// A gated recurrent unit.
    Gru,
    /// Long short-term memory.
    Lstm,
}

formulas! {
    SIMPLE(sum, bias) -> (state) { [(sum + bias).tanh()] }
    SIMPLE_BACK(gradient, state) -> (sum) { [gradient * (state * state).rest()] }
    LSTM(i, f, g, o, i_bias, f_bias, g_bias, o_bias, memory) -> (i, f, g, o, memory, state) {
        let (i, f) = ((i + i_bias).logistic(), (f + f_bias).logistic());
        let (g, o) = ((g + g_bias).tanh(), (o + o_bias).logistic());
        let memory = f * memory + i * g;
        [i, f, g, o, memory, o * memory.tanh()]
    }
    LSTM_BACK(gradient, carried, i, f, g, o, before, after) -> (i, f, g, o, carried) {
        let (gradient, shown) = (gradient.flushed(), after.tanh());
        let memory = (carried + gradient * o * (shown * shown).rest()).flushed();
        [
            memory * g * i * i.rest(),
            memory * before * f * f.rest(),
            memory * i * (g * g).rest(),
            gradient * shown * o * o.rest(),
            memory * f,
        ]
    }
    GRU(r, z, n, r_inner, z_inner, n_inner, r_bias, z_bias, n_bias, inner_bias, before) -> (r, z, n, n_inner, state) {
        let (r, z) = ((r + r_inner + r_bias).logistic(), (z + z_inner + z_bias).logistic());
        let n_inner = n_inner + inner_bias;
        let n = (n + n_bias + r * n_inner).tanh();
        [r, z, n, n_inner, n + z * (before - n)]
    }
    GRU_BACK(gradient, carried, r, z, n, n_inner, before) -> (r, z, n, r_inner, z_inner, n_inner, carried) {
        let gradient = (gradient + carried).flushed();
        let to_n = gradient * z.rest() * (n * n).rest();
        let (to_r, to_z) = (to_n * n_inner * r * r.rest(), gradient * (before - n) * z * z.rest());
        [to_r, to_z, to_n, to_r, to_z, to_n * r, gradient * z]
    }
}

/// What all lanes share.
struct Weights {
    cell: Cell,
    input: Parameter,
    inner: Parameter,
    biases: [Parameter; 2],
    both_biases: Grid,
    zeros: Grid,
}

/// One lane's sequences. The sums are overwritten by the gates, and those by their gradients.
struct Lane {
    count: usize,
    inputs: Grid,
    sums: Grid,
    /// The sums over the state: apart for a GRU, and otherwise added to `sums`.
    inner_sums: Grid,
    /// These two begin with a step of zeros.
    states: Grid,
    memories: Grid,
}

impl Lane {
    fn new(plan: &mut Plan, weights: &Weights, count: usize, steps: usize) -> Self {
        let Grid { rows: units, columns: gates, .. } = weights.inner.cells;
        let (inputs, sums) =
            (plan.grid(steps * count, weights.input.cells.rows), plan.grid(steps * count, gates));
        let inner_sums = if weights.cell == Cell::Gru { plan.like(sums) } else { sums };
        let states = plan.grid((steps + 1) * count, units);
        let memories = if weights.cell == Cell::Lstm { plan.like(states) } else { states };
        Self { count, inputs, sums, inner_sums, states, memories }
    }

    fn at(&self, grid: Grid, step: usize) -> Grid {
        grid.rows(step * self.count..(step + 1) * self.count)
    }

    fn forward(&self, plan: &mut Plan, weights: &Weights, step: usize) {
        let [sums, inner, before] =
            [self.sums, self.inner_sums, self.states].map(|own| self.at(own, step));
        let state = self.at(self.states, step + 1);
        plan.product(Product::new(before, weights.inner.cells, inner).adding(sums == inner));
        match weights.cell {
            Cell::Simple => plan.map(SIMPLE, [sums, weights.both_biases], [], [state.into()]),
            Cell::Lstm => {
                let ([i, f, g, o], [a, b, c, d]) = (sums.bands(), weights.both_biases.bands());
                let [before, after] = [step, step + 1].map(|step| self.at(self.memories, step));
                plan.map(
                    LSTM,
                    [i, f, g, o, a, b, c, d, before],
                    [],
                    [i, f, g, o, after, state].map(Into::into),
                );
            }
            Cell::Gru => {
                let ([r, z, n], [a, b, c], [r_bias, z_bias, _]) =
                    (sums.bands(), inner.bands(), weights.both_biases.bands());
                let [n_bias, inner_bias] = weights.biases.map(|own| own.cells.bands::<3>()[2]);
                let cells = [r, z, n, a, b, c, r_bias, z_bias, n_bias, inner_bias, before];
                plan.map(GRU, cells, [], [r, z, n, c, state].map(Into::into));
            }
        }
    }

    /// `carried` is what reaches this step from the next other than through the weights.
    fn backward(
        &self,
        plan: &mut Plan,
        cell: Cell,
        step: usize,
        gradient: Grid,
        [carried, carry]: [Grid; 2],
    ) {
        let sums = self.at(self.sums, step);
        match cell {
            Cell::Simple => {
                plan.map(SIMPLE_BACK, [gradient, self.at(self.states, step + 1)], [], [sums.into()])
            }
            Cell::Lstm => {
                let ([i, f, g, o], [before, after]) =
                    (sums.bands(), [step, step + 1].map(|step| self.at(self.memories, step)));
                plan.map(
                    LSTM_BACK,
                    [gradient, carried, i, f, g, o, before, after],
                    [],
                    [i, f, g, o, carry].map(Into::into),
                );
            }
            Cell::Gru => {
                let ([r, z, n], [a, b, c]) = (sums.bands(), self.at(self.inner_sums, step).bands());
                let cells = [gradient, carried, r, z, n, c, self.at(self.states, step)];
                plan.map(GRU_BACK, cells, [], [r, z, n, a, b, c, carry].map(Into::into));
            }
        }
    }
}

impl Pass<'_> {
    fn recurrent_weights(&mut self, cell: Cell, channels: usize, units: usize) -> Result<Weights> {
        let gates = cells_in(&[[1, 3, 4][cell as usize], units])?;
        let start = Start::Uniform((units as f32).sqrt().recip());
        let input =
            self.parameter("weight_ih_l0", &[gates, channels], [1, channels, gates], start)?;
        let inner = self.parameter("weight_hh_l0", &[gates, units], [1, units, gates], start)?;
        let biases =
            [self.vector("bias_ih_l0", gates, start)?, self.vector("bias_hh_l0", gates, start)?];
        let (both_biases, zeros) = (self.plan.grid(1, gates), self.plan.grid(1, units));
        self.plan.map(SUM, biases.map(|own| own.cells), [], [both_biases.into()]);
        Ok(Weights { cell, input, inner, biases, both_biases, zeros })
    }

    pub(super) fn recurrent(
        &mut self,
        x: Value,
        cell: Cell,
        units: usize,
        sequences: bool,
    ) -> Result<Value> {
        let [steps, channels] = x.shape[..] else {
            return Err(Error::Usage("it needs [steps, channels]".into()));
        };
        ensure!(
            steps <= MOST_STEPS,
            Usage,
            "it may take up to {MOST_STEPS} steps\nhelp: pool first"
        );
        let weights = self.recurrent_weights(cell, channels, units)?;
        let y = self.output(if sequences { vec![steps, units] } else { vec![units] }, true)?;
        let batch = self.batch;
        let count = self.plan.lanes((batch / LANE_ROWS).min(2).max(batch / LANE_ROWS / 2));
        let lanes: Vec<Lane> = (0..count)
            .map(|at| Lane::new(self.plan, &weights, share(batch, count, at).len(), steps))
            .collect();
        let part =
            |grid: Grid, at| grid.with_width(grid.cells() / batch).rows(share(batch, count, at));

        self.plan.fork(count, |plan, at| {
            let lane = &lanes[at];
            plan.swap(part(x.cells, at), [lane.count, steps, channels], lane.inputs);
            plan.product(Product::new(lane.inputs, weights.input.cells, lane.sums));
            (0..steps).for_each(|step| lane.forward(plan, &weights, step));
            match sequences {
                true => plan.swap(
                    lane.states.rows(lane.count..lane.states.rows),
                    [steps, lane.count, units],
                    part(y.cells, at),
                ),
                false => plan.copy(lane.at(lane.states, steps), part(y.cells, at)),
            }
        });
        self.backward(y.gradient, |plan, dy| {
            let Weights { input, inner, biases: [input_bias, inner_bias], .. } = weights;
            let (totals, gates) = (
                [input, inner, input_bias, inner_bias].map(|own| own.gradient),
                inner.cells.columns,
            );
            let (partials, turned) =
                (totals.map(|total| plan.partials(count, total)), plan.grid(gates, units));
            plan.swap(inner.cells, [units, gates, 1], turned);
            plan.fork(count, |plan, at| {
                let (lane, carry) = (&lanes[at], plan.grid(lanes[at].count, units));
                let all = sequences.then(|| plan.grid(steps * lane.count, units));
                all.inspect(|&all| plan.swap(part(dy, at), [lane.count, steps, units], all));
                let gradient = |step| all.map_or(part(dy, at), |all| lane.at(all, step));
                for step in (0..steps).rev() {
                    let carried = if step + 1 == steps { weights.zeros } else { carry };
                    lane.backward(plan, cell, step, gradient(step), [carried, carry]);
                    if step > 0 {
                        plan.product(
                            Product::new(
                                lane.at(lane.inner_sums, step),
                                turned,
                                gradient(step - 1),
                            )
                            .adding(sequences),
                        );
                    }
                }
                let [to_input, to_inner, to_bias, to_inner_bias] =
                    partials.map(|own| own.row(at).with_width(gates));
                plan.product(Product::new(lane.inputs, lane.sums, to_input).turning_left());
                plan.product(
                    Product::new(lane.states.rows(0..lane.sums.rows), lane.inner_sums, to_inner)
                        .turning_left(),
                );
                plan.copy(lane.sums, Sink::ColumnSums(to_bias));
                match cell {
                    Cell::Gru => plan.copy(lane.inner_sums, Sink::ColumnSums(to_inner_bias)),
                    _ => plan.copy(to_bias, to_inner_bias),
                }
                if let Some(dx) = x.gradient {
                    plan.product(Product::new(lane.sums, input.cells, lane.inputs).turning_right());
                    plan.swap(lane.inputs, [steps, lane.count, channels], part(dx, at));
                }
            });
            partials
                .into_iter()
                .zip(totals)
                .for_each(|(partials, total)| plan.add_up(partials, total));
        });
        Ok(y)
    }
}

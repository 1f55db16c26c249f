//! A network's weights on a machine, and the step that moves them.

use std::ops::Range;

use gumption_core::{Result, ensure};

use super::{Optimiser, Schedule, Training};
use crate::{
    Network,
    engine::{ALIGNMENT, Grid, Plan, Sink},
    formula::{BLEND_IN, COPY, PRODUCT, formulas},
    layers::{Learning, Pass},
};

formulas! {
    ADAM(weight, gradient, mean, square; clipped, l2, decay, factor, rate, shrink, first, second, unbias_first, unbias_second, epsilon) -> (weight, mean, square) {
        let gradient = (gradient * clipped + weight * l2).flushed();
        let mean = (mean * first + gradient * first.rest()).flushed();
        let square = square * second + gradient * gradient * second.rest() + 1e-30;
        let step = mean * (rate * factor * unbias_first) / (square.sqrt() * unbias_second + epsilon);
        [(weight * (decay * shrink).rest() - step).flushed(), mean, square]
    }
    SGD(weight, gradient, velocity; clipped, l2, decay, factor, rate, shrink, momentum, looks_ahead) -> (weight, velocity) {
        let gradient = gradient * clipped + weight * l2;
        let velocity = (velocity * momentum + gradient).flushed();
        let step = looks_ahead.if_positive(gradient + velocity * momentum, velocity);
        [(weight * (decay * shrink).rest() - step * (rate * factor)).flushed(), velocity]
    }
    CLIPPED(squares; longest) -> (factor) { [(longest / (squares.sqrt() + 1e-6)).at_most(longest.constant(1.0))] }
}

/// The numbers that change with each step.
#[derive(Debug, Clone, Copy)]
pub(super) struct Controls {
    pub seed: Grid,
    pub strength: Grid,
    rate: Grid,
    shrink: Grid,
    unbias: [Grid; 2],
    averaged_share: Grid,
}

impl Controls {
    pub const CELLS: usize = 7;

    pub fn new(cells: Grid) -> Self {
        let [seed, strength, rate, shrink, first, second, averaged_share] = cells.bands();
        Self { seed, strength, rate, shrink, unbias: [first, second], averaged_share }
    }

    /// Their values for a step, counted from 0, when this share of all is `done`.
    pub fn values(training: &Training, seed: u32, step: u32, done: f64) -> [f32; Self::CELLS] {
        let (warm_up, steps) = (f64::from(training.warm_up), f64::from(step) + 1.0);
        let factor = if done < warm_up {
            done / warm_up
        } else {
            training.schedule.at((done - warm_up) / (1.0 - warm_up))
        };
        let rate = training.rate * factor as f32;
        let strength = if training.fading {
            Schedule::Cosine.at((2.0 * done - 1.0).max(0.0)) as f32
        } else {
            1.0
        };
        let betas =
            if let Optimiser::Adam { betas, .. } = training.optimiser { betas } else { [0.0; 2] };
        let [first, second] = betas.map(|beta| (1.0 - f64::from(beta).powf(steps)).recip() as f32);
        let averaged_share =
            training.averaging.map_or(1.0, |span| (1.0 + span * step as f32).recip());
        [
            f32::from_bits(seed),
            strength,
            rate,
            rate * strength,
            first,
            second.sqrt(),
            averaged_share,
        ]
    }
}

/// One network's place in a plan.
#[derive(Debug, Clone, Copy)]
pub(super) struct Store {
    /// A row each for the weights, the optimiser's two moments, and any average.
    pub state: Grid,
    gradients: Grid,
    controls: Controls,
}

impl Store {
    pub fn new(
        plan: &mut Plan,
        network: &Network,
        training: &Training,
        controls: Controls,
    ) -> Self {
        let state = plan.grid(3 + usize::from(training.averaging.is_some()), network.weights.len());
        Self { state, gradients: plan.like(state.row(0)), controls }
    }

    pub fn weights(self) -> Grid {
        self.state.row(0)
    }

    /// The weights that are validated and returned.
    pub fn kept(self) -> Grid {
        self.state.row(if self.state.rows > 3 { 3 } else { 0 })
    }

    pub fn pass(self, plan: &mut Plan, batch: usize) -> Pass<'_> {
        let Controls { seed, strength, .. } = self.controls;
        Pass::new(
            plan,
            batch,
            self.weights(),
            Some(Learning { gradients: self.gradients, seed, strength }),
        )
    }

    /// Lists the operations that take one step down the gradients.
    pub fn descend(self, plan: &mut Plan, network: &Network, training: &Training) -> Result<()> {
        let Controls { rate, shrink, unbias, averaged_share, .. } = self.controls;
        let [clipped] = plan.scalars([1.0]);
        if let Some(longest) = training.clip {
            let (all, lanes, longest) = (
                self.gradients.with_width(ALIGNMENT),
                plan.grid(1, ALIGNMENT),
                plan.scalars([longest]),
            );
            plan.map(PRODUCT, [all, all], [], [Sink::ColumnSums(lanes)]);
            plan.map(COPY, [lanes], [], [Sink::RowSums(clipped)]);
            plan.map(CLIPPED, [clipped], longest, [clipped.into()]);
        }
        for (cells, constants) in groups(network, training)? {
            let ([l2, decay, factor], gradient) =
                (plan.scalars(constants), self.gradients.columns(cells.clone()));
            let [weight, mean, square] =
                [0, 1, 2].map(|row| self.state.row(row).columns(cells.clone()));
            match training.optimiser {
                Optimiser::Sgd { momentum, nesterov } => {
                    let [momentum, looks_ahead] = plan.scalars([momentum, nesterov.into()]);
                    let scalars = [clipped, l2, decay, factor, rate, shrink, momentum, looks_ahead];
                    plan.map(SGD, [weight, gradient, mean], scalars, [weight.into(), mean.into()]);
                }
                Optimiser::Adam { betas, epsilon } => {
                    let [first, second, epsilon] = plan.scalars([betas[0], betas[1], epsilon]);
                    let scalars = [
                        clipped, l2, decay, factor, rate, shrink, first, second, unbias[0],
                        unbias[1], epsilon,
                    ];
                    plan.map(
                        ADAM,
                        [weight, gradient, mean, square],
                        scalars,
                        [weight, mean, square].map(Into::into),
                    );
                }
            }
        }
        if training.averaging.is_some() {
            plan.map(
                BLEND_IN,
                [self.kept(), self.weights()],
                [averaged_share],
                [self.kept().into()],
            );
        }
        Ok(())
    }
}

/// Runs of weights that are treated alike, each with its L2 penalty, its decay and its factor on the rate.
fn groups(network: &Network, training: &Training) -> Result<Vec<(Range<usize>, [f32; 3])>> {
    let tensors = &network.outline.tensors;
    ensure!(!tensors.is_empty(), Usage, "the network has no weights to learn");
    let mut groups: Vec<(Range<usize>, [f32; 3])> = Vec::new();
    for tensor in tensors {
        let decays = f32::from(tensor.decays());
        let [rate, decay] = training.factors.get(&tensor.name).copied().unwrap_or([1.0, decays]);
        let (constants, end) = (
            [training.l2 * decays, training.weight_decay * decay, rate],
            tensor.cells().end.next_multiple_of(ALIGNMENT),
        );
        match groups.last_mut() {
            Some((cells, same)) if *same == constants => cells.end = end,
            _ => groups.push((tensor.at..end, constants)),
        }
    }
    Ok(groups)
}

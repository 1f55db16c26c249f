//! One forward and backward pass, for those who want the gradients themselves.

use gumption_core::{Result, ensure};

use super::Loss;
use crate::{
    Device, Network, Weights,
    engine::Plan,
    layers::{Learning, Pass},
    tensor,
};

/// What a training pass over one batch finds.
#[derive(Debug, Clone)]
pub struct Gradients {
    /// The network's outputs, with dropout and the batch's own statistics.
    pub outputs: Vec<f32>,
    /// Their loss.
    pub loss: f64,
    /// Its gradient with respect to the inputs.
    pub inputs: Vec<f32>,
    /// The same for the weights, in the layout of [`Network::weights`].
    pub weights: Weights,
}

impl Network {
    /// The gradients of a loss on one batch. Random layers draw the same numbers every time.
    pub fn gradients(
        &self,
        inputs: &[f32],
        targets: &[f32],
        loss: Loss,
        device: Device,
    ) -> Result<Gradients> {
        let (batch, each) = (self.examples_in(inputs.len())?, loss.targets(self.output()));
        ensure!(batch > 0, Input, "there are no examples");
        ensure!(
            targets.len() == batch * each,
            Input,
            "{batch} examples need {} targets, and there are {}",
            batch * each,
            targets.len()
        );
        loss.check(targets, self.output())?;
        let mut plan = Plan::new(device.into());
        let shares = vec![((batch * each) as f32).recip(); batch * loss.weights(self.output())];
        let [weights, x, targets, shares] =
            [self.weights.clone(), inputs.into(), targets.into(), shares]
                .map(|own| plan.constants(own));
        let (gradients, dx, [seed, strength]) =
            (plan.like(weights), plan.like(x), plan.scalars([1.0; 2]));
        let mut pass =
            Pass::new(&mut plan, batch, weights, Some(Learning { gradients, seed, strength }));
        let y = pass.through(&self.architecture().layers, self.input_in(x, Some(dx)))?;
        let backward = pass.into_backward();
        let total = loss.measure(&mut plan, &y, targets, shares);
        plan.extend(backward);
        let program = plan.finish();
        let mut machine = plan.load([&[]; 2])?;
        machine.run(program)?;
        Ok(Gradients {
            outputs: machine.copy_of(y.cells)?,
            loss: machine.copy_of(total)?.into_iter().map(f64::from).sum(),
            inputs: machine.copy_of(dx)?,
            weights: tensor::export(&self.outline.tensors, &machine.copy_of(gradients)?),
        })
    }
}

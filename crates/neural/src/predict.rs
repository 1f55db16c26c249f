//! A network's outputs.

use gumption_core::{Result, Run};
use rayon::prelude::*;

use crate::{
    Device, Network,
    engine::{Block, Grid, Machine, Plan, Program, Sharing},
    layers::Pass,
    train::largest_of,
};

/// The memory that one batch should take, in cells, on one core and on a GPU.
const BATCH_CELLS: [usize; 2] = [1 << 20, 1 << 27];
const MOST_ROWS: [usize; 2] = [256, 4096];

/// A network made ready to answer again and again with no allocation, on the calling thread.
pub struct Runner<'a> {
    machine: Box<dyn Machine + 'a>,
    program: Program,
    inputs: Grid,
    outputs: Grid,
}

impl Runner<'_> {
    /// Writes the outputs of any number of examples.
    ///
    /// # Panics
    /// If the two slices are not for the same whole number of examples.
    pub fn run(&mut self, inputs: &[f32], outputs: &mut [f32]) -> Result<()> {
        assert_eq!(inputs.len() * self.outputs.cells(), outputs.len() * self.inputs.cells());
        for (inputs, outputs) in
            inputs.chunks(self.inputs.cells()).zip(outputs.chunks_mut(self.outputs.cells()))
        {
            self.machine.write(self.inputs, inputs)?;
            self.machine.run(self.program)?;
            self.machine.read(self.outputs, outputs)?;
        }
        Ok(())
    }
}

impl Network {
    /// The batch in which so many examples are best predicted.
    pub fn batch_for(&self, examples: usize, device: Device) -> usize {
        let most = (BATCH_CELLS[device as usize] / self.outline.cells)
            .clamp(1, MOST_ROWS[device as usize]);
        examples.div_ceil(examples.div_ceil(most).max(1)).max(1)
    }

    /// A runner that works on `batch` examples at a time.
    pub fn runner(&self, batch: usize, device: Device) -> Result<Runner<'_>> {
        let mut plan =
            Plan::new(if device == Device::Cuda { Sharing::Gpu } else { Sharing::OneThread });
        let (inputs, weights) = (
            plan.grid(batch.max(1), self.inputs()),
            Grid::new(Block::Given, 0, 1, self.weights.len()),
        );
        let x = self.input_in(inputs, None);
        let outputs = Pass::new(&mut plan, inputs.rows, weights, None)
            .through(&self.architecture().layers, x)?
            .cells;
        if outputs.start == inputs.start {
            // A GPU cannot replay a program that does nothing.
            plan.copy(outputs, outputs);
        }
        let program = plan.finish();
        Ok(Runner {
            machine: plan.load([bytemuck::cast_slice(&self.weights), &[]])?,
            program,
            inputs,
            outputs,
        })
    }

    /// The outputs of examples that follow one another in `inputs`.
    pub fn predict(&self, inputs: &[f32], device: Device, run: &Run) -> Result<Vec<f32>> {
        let (count, width) = (self.examples_in(inputs.len())?, self.inputs());
        self.predict_each(count, device, run, &|at, out| {
            out.copy_from_slice(&inputs[at * width..][..width])
        })
    }

    /// The outputs of `count` examples, each of which `fill` writes when it is needed.
    pub fn predict_each(
        &self,
        count: usize,
        device: Device,
        run: &Run,
        fill: &(dyn Fn(usize, &mut [f32]) + Sync),
    ) -> Result<Vec<f32>> {
        let (batch, mut outputs) =
            (self.batch_for(count, device), vec![0.0; count * self.outputs()]);
        let batches = count.div_ceil(batch);
        let lanes =
            if device == Device::Cuda || batches <= 1 { 1 } else { rayon::current_num_threads() };
        let length = batches.div_ceil(lanes).max(1) * batch;
        let lane = |(lane, outputs): (usize, &mut [f32])| {
            let (mut runner, mut inputs) =
                (self.runner(batch, device)?, vec![0.0; batch * self.inputs()]);
            for (turn, outputs) in outputs.chunks_mut(batch * self.outputs()).enumerate() {
                run.check()?;
                let inputs = &mut inputs[..outputs.len() / self.outputs() * self.inputs()];
                (lane * length + turn * batch..)
                    .zip(inputs.chunks_mut(self.inputs()))
                    .for_each(|(at, own)| fill(at, own));
                largest_of(inputs, self.inputs(), ("an input", lane * length + turn * batch))?;
                runner.run(inputs, outputs)?;
            }
            Ok(())
        };
        match lanes {
            1 => outputs.chunks_mut(length * self.outputs()).enumerate().try_for_each(lane),
            _ => outputs.par_chunks_mut(length * self.outputs()).enumerate().try_for_each(lane),
        }
        .map(|()| outputs)
    }
}

//! Kernel machines that share their support vectors.
//!
//! Several classes have a machine for each pair, coupled as in Price et al. (1995), "Pairwise
//! neural network classifiers with probabilistic outputs". A row costs O(vectors · dimensions).

use std::sync::OnceLock;

use gumption_core::{Result, Run, vectorized};
use gumption_model::{Matrix, Predictor, Signature, Task, file::intact, packed};
use gumption_numeric::{
    panels::{LANES, Lanes, Panels, TILE},
    vector::exp,
};
use serde::{Deserialize, Serialize};

use super::rows::Kernel;
use crate::{
    design::{Encoder, dense_cells},
    output::{Calibration, LEAST_PROBABILITY},
};

/// With fewer rows than this, lanes are better filled with support vectors than with rows.
const FEW_ROWS: usize = 8;
/// The support vectors whose kernel values stay in the first-level cache.
const BLOCK: usize = 24 * TILE;

/// One decision function: a weighted sum of kernel values, plus a constant.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Machine {
    /// Ascending places among the model's support vectors.
    #[serde(with = "packed")]
    pub vectors: Vec<u32>,
    /// The signed multiplier of each.
    #[serde(with = "packed")]
    pub multipliers: Vec<f64>,
    /// The constant, with the origin at the centre of the points.
    pub(super) intercept: f64,
    /// The solver's steps.
    pub iterations: usize,
    /// False if they ran out.
    pub converged: bool,
}

/// Takes design rows to the points that the kernel sees.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Placement {
    #[serde(with = "packed")]
    pub centre: Vec<f64>,
    #[serde(with = "packed")]
    pub scales: Vec<f64>,
}

impl Placement {
    pub fn place(&self, cells: &[f64]) -> Vec<f32> {
        let mut points = Vec::with_capacity(cells.len());
        for row in cells.chunks_exact(self.centre.len()) {
            let moved = row.iter().zip(&self.centre).zip(&self.scales);
            points.extend(moved.map(|((cell, centre), scale)| {
                ((cell - centre) * scale).clamp(-1e15, 1e15) as f32
            }));
        }
        points
    }
}

/// A fitted kernel machine.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct KernelModel {
    pub(super) encoder: Encoder,
    pub(super) task: Task,
    pub(super) kernel: Kernel,
    pub(super) gamma: f64,
    pub(super) placement: Placement,
    #[serde(with = "packed")]
    pub(super) points: Vec<f32>,
    #[serde(with = "packed")]
    pub(super) rows: Vec<u32>,
    /// The machines for each value of `c` on the dial. The last ones predict.
    pub(super) path: Vec<Vec<Machine>>,
    pub(super) calibration: Calibration,
    #[serde(skip)]
    pub(super) panels: OnceLock<Panels>,
}

/// The classes of each machine: (0, 1), (0, 2) and so on. One machine serves regression.
pub(super) fn pairs(task: Task) -> impl Iterator<Item = (usize, usize)> {
    let classes = task.outputs().max(2);
    (0..classes).flat_map(move |first| (first + 1..classes).map(move |second| (first, second)))
}

/// One row of [`KernelModel::class_votes`].
fn vote(task: Task, values: &[f64], out: &mut [f64]) {
    out.fill(0.0);
    for ((first, second), value) in pairs(task).zip(values) {
        (out[first], out[second]) = (out[first] - value, out[second] + value);
    }
    out.iter_mut().for_each(|margin| *margin /= 3.0 * (margin.abs() + 1.0));
    for ((first, second), &value) in pairs(task).zip(values) {
        out[if value > 0.0 { second } else { first }] += 1.0;
    }
}

impl KernelModel {
    /// The machines: one for regression, else one for each pair of classes in the order (0, 1),
    /// (0, 2), …, (1, 2), …, with positive values for the *second* class.
    pub fn machines(&self) -> &[Machine] {
        &self.path[self.path.len() - 1]
    }

    /// The constant of each machine.
    pub fn intercepts(&self) -> Vec<f64> {
        let Placement { centre, scales } = &self.placement;
        // Only the linear kernel depends on where the origin is.
        let shift = |at: u32| -> f64 {
            let point = self.points[at as usize * centre.len()..].iter().zip(centre).zip(scales);
            point.map(|((&cell, centre), scale)| f64::from(cell) * centre * scale).sum()
        };
        let constant = |machine: &Machine| {
            let terms = machine.vectors.iter().zip(&machine.multipliers);
            let terms = terms.filter(|_| self.kernel == Kernel::Linear);
            terms.fold(machine.intercept, |sum, (&at, multiplier)| sum - multiplier * shift(at))
        };
        self.machines().iter().map(constant).collect()
    }

    /// The row of the dataset that each support vector came from, ascending.
    pub fn support_rows(&self) -> &[u32] {
        &self.rows
    }

    /// The support vectors as rows of the design, one after another, to single precision.
    pub fn support_vectors(&self) -> Vec<f64> {
        let Placement { centre, scales } = &self.placement;
        let cells = self.points.iter().zip(centre.iter().zip(scales).cycle());
        cells.map(|(&cell, (centre, scale))| f64::from(cell) / scale + centre).collect()
    }

    /// The value of `gamma` that was used.
    pub fn gamma(&self) -> f64 {
        self.gamma
    }

    /// Writes the value of each of [`KernelModel::machines`] for each row.
    pub fn decision_values(&self, x: &Matrix, out: &mut [f64]) {
        let machines: Vec<&Machine> = self.machines().iter().collect();
        for (start, out) in (0..).step_by(LANES).zip(out.chunks_mut(LANES * machines.len())) {
            self.decide(&machines, &x.slice(start..start + out.len() / machines.len()), out);
        }
    }

    /// For classes, writes the number of machines that each class wins in each row, plus less than
    /// a third that grows with its summed margins and so breaks ties.
    pub fn class_votes(&self, x: &Matrix, out: &mut [f64]) {
        let (classes, machines) = (self.task.outputs().max(2), self.machines().len());
        let mut values = vec![0.0; x.rows() * machines];
        self.decision_values(x, &mut values);
        for (values, out) in values.chunks(machines).zip(out.chunks_exact_mut(classes)) {
            vote(self.task, values, out);
        }
    }

    /// The decision values of rows at each value of `c`, from one evaluation of the kernel.
    pub(super) fn path_values(&self, x: &Matrix, run: &Run) -> Result<Vec<Vec<f64>>> {
        let machines: Vec<&Machine> = self.path.iter().flatten().collect();
        let mut values = vec![Vec::new(); self.path.len()];
        for start in (0..x.rows()).step_by(LANES) {
            run.check()?;
            let block = x.slice(start..x.rows().min(start + LANES));
            let mut out = vec![0.0; block.rows() * machines.len()];
            self.decide(&machines, &block, &mut out);
            for (at, run) in out.chunks(self.machines().len()).enumerate() {
                values[at % self.path.len()].extend_from_slice(run);
            }
        }
        Ok(values)
    }

    /// Up to a panel of rows. Both ways add the same terms in the same order.
    fn decide(&self, machines: &[&Machine], x: &Matrix, out: &mut [f64]) {
        let dimensions = self.placement.centre.len();
        let queries = self.placement.place(&dense_cells(&self.encoder.transform(x)));
        if x.rows() < FEW_ROWS {
            let mut kernel = vec![Lanes::default(); self.panels().count()];
            for (query, out) in queries.chunks(dimensions).zip(out.chunks_mut(machines.len())) {
                self.kernel.evaluate(self.panels(), query, &mut kernel);
                let kernel: &[f32] = bytemuck::cast_slice(&kernel);
                for (machine, out) in machines.iter().zip(out) {
                    let terms = machine.vectors.iter().zip(&machine.multipliers);
                    *out = terms.fold(machine.intercept, |sum, (&at, multiplier)| {
                        sum + multiplier * f64::from(kernel[at as usize])
                    });
                }
            }
            return;
        }
        let queries =
            Panels::new(dimensions, queries.chunks(dimensions).map(|q| q.iter().copied()));
        let mut sums: Vec<_> =
            machines.iter().map(|machine| (0, [machine.intercept; LANES])).collect();
        // Many machines each have few of a block's vectors, so they take longer blocks.
        let block = BLOCK * machines.len().div_ceil(16);
        let mut kernel = vec![Lanes::default(); block.min(self.rows.len())];
        for (start, vectors) in (0..).step_by(block).zip(self.points.chunks(block * dimensions)) {
            let kernel = &mut kernel[..vectors.len() / dimensions];
            self.kernel.evaluate(&queries, vectors, kernel);
            add_terms(machines, start, kernel, &mut sums);
        }
        for (row, out) in out.chunks_mut(machines.len()).enumerate() {
            out.iter_mut().zip(&sums).for_each(|(out, (_, sums))| *out = sums[row]);
        }
    }

    pub(super) fn panels(&self) -> &Panels {
        let dimensions = self.placement.centre.len();
        let points = self.points.chunks_exact(dimensions).map(|point| point.iter().copied());
        self.panels.get_or_init(|| Panels::new(dimensions, points))
    }

    /// Drops the points that no machine uses.
    pub(super) fn prune(&mut self) {
        let mut used = vec![false; self.rows.len()];
        let machines = self.path.iter().flatten();
        machines.flat_map(|machine| &machine.vectors).for_each(|&at| used[at as usize] = true);
        let (mut places, mut points, mut rows) = (Vec::new(), Vec::new(), Vec::new());
        for (at, point) in self.points.chunks_exact(self.placement.centre.len()).enumerate() {
            places.push(rows.len() as u32);
            if used[at] {
                points.extend_from_slice(point);
                rows.push(self.rows[at]);
            }
        }
        let machines = self.path.iter_mut().flatten();
        machines.flat_map(|machine| &mut machine.vectors).for_each(|at| *at = places[*at as usize]);
        (self.points, self.rows, self.panels) = (points, rows, OnceLock::new());
        self.panels();
    }
}

vectorized! {
    /// Adds each machine's terms for a block of vectors, going on from its count of terms done.
    fn add_terms(machines: &[&Machine], start: usize, kernel: &[Lanes], sums: &mut [(usize, [f64; LANES])]) {
        for (machine, (done, total)) in machines.iter().zip(sums) {
            let mut sums = *total;
            for (&at, multiplier) in machine.vectors[*done..].iter().zip(&machine.multipliers[*done..]) {
                let Some(values) = kernel.get(at as usize - start) else { break };
                for (sum, value) in sums.iter_mut().zip(values.0) {
                    *sum += multiplier * f64::from(value);
                }
                *done += 1;
            }
            *total = sums;
        }
    }

    /// Writes the outputs for rows of decision values.
    pub(super) fn couple(task: Task, calibration: Calibration, values: &[f64], out: &mut [f64]) {
        let classes = task.outputs();
        if classes <= 2 {
            return calibration.apply(task, values, out);
        }
        let mut odds = vec![0.0; classes * (classes - 1) / 2];
        for (values, out) in values.chunks_exact(odds.len()).zip(out.chunks_exact_mut(classes)) {
            for (odds, value) in odds.iter_mut().zip(values) {
                *odds = exp((calibration.slope * value).clamp(-100.0, 100.0));
            }
            // A class's probability is one over one plus the odds of each other class against it.
            out.fill(1.0);
            let mut rest = &odds[..];
            for first in 0..classes {
                let own;
                (own, rest) = rest.split_at(classes - first - 1);
                out[first] += own.iter().sum::<f64>();
                out[first + 1..].iter_mut().zip(own).for_each(|(sum, odds)| *sum += odds.recip());
            }
            let total: f64 = out.iter().map(|sum| sum.recip()).sum();
            out.iter_mut().for_each(|sum| *sum = (*sum * total).recip().max(LEAST_PROBABILITY));
        }
    }
}

/// Gives the class that wins the vote the highest probability, which in a close race it can lack.
fn follow_votes(task: Task, values: &[f64], out: &mut [f64]) {
    let (classes, mut votes) = (task.outputs(), vec![0.0; task.outputs()]);
    let top =
        |row: &[f64]| (0..classes).rev().max_by(|&a, &b| row[a].total_cmp(&row[b])).unwrap_or(0);
    for (values, out) in values.chunks(classes * (classes - 1) / 2).zip(out.chunks_mut(classes)) {
        vote(task, values, &mut votes);
        out.swap(top(&votes), top(out));
    }
}

impl Predictor for KernelModel {
    fn predict(&self, x: &Matrix, out: &mut [f64]) {
        let outputs = self.task.outputs();
        for (start, out) in (0..).step_by(LANES).zip(out.chunks_mut(LANES * outputs)) {
            let mut values = vec![0.0; out.len() / outputs * self.machines().len()];
            self.decision_values(&x.slice(start..start + out.len() / outputs), &mut values);
            couple(self.task, self.calibration, &values, out);
            if outputs > 2 && self.calibration == Calibration::MARGIN {
                follow_votes(self.task, &values, out);
            }
        }
    }

    fn settle(&mut self, step: usize) {
        let run = Calibration::steps(self.task);
        self.calibration = Calibration::at(step % run);
        self.path = vec![self.path.swap_remove((step / run).min(self.path.len() - 1))];
        self.prune();
    }

    fn validate(&self, signature: &Signature) -> Result<()> {
        self.encoder.validate(signature)?;
        intact(self.task == signature.task && !self.path.is_empty(), "it is for another task")?;
        let (Placement { centre, scales }, dimensions) =
            (&self.placement, self.encoder.width().max(1));
        let sizes = [centre.len(), scales.len(), self.points.len()];
        let fits = sizes == [dimensions, dimensions, dimensions * self.rows.len()];
        intact(fits, "its support vectors do not fit its columns")?;
        let is_whole = |Machine { vectors, multipliers, .. }: &Machine| {
            vectors.len() == multipliers.len()
                && vectors.is_sorted()
                && vectors.last().is_none_or(|&last| (last as usize) < self.rows.len())
        };
        let count = pairs(self.task).count();
        let fits = self.path.iter().all(|step| step.len() == count && step.iter().all(is_whole));
        intact(fits, "its machines do not fit its support vectors")?;
        self.panels();
        Ok(())
    }
}

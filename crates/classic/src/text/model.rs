//! A fitted text machine, and the one way in which it learns, at first and later.
//!
//! Later rows move the coefficients as little as will fit them. As in Crammer, Kulesza and Dredze
//! (2009), "Adaptive regularization of weight vectors", each moves the less the more has been seen
//! of it: a new word is learned at once, and a few rows cannot undo a common one.

use gumption_core::{Result, Run, ensure};
use gumption_model::{
    Dataset, Fold, Matrix, Predictor, Row, Signature, Task, file::intact, packed, pick,
};
use serde::{Deserialize, Serialize};

use super::{
    TextSvm,
    anchor::Anchor,
    weights::{Entry, Weights},
};
use crate::{
    design::{Design, Encoder},
    output::Calibration,
    svm::lanes::{Block, Cells, Machines},
};

/// In units of the margin. A smaller one changes no answer.
const TOLERANCE: f32 = 0.05;
/// Among very many rows the last few to settle matter little, so there are only about so many visits.
const MOST_VISITS: usize = 2_000_000;
const SWEEPS: [usize; 2] = [12, 200];
/// Among many classes, a coefficient of less than this is not worth its room.
const LEAST_COEFFICIENT: f32 = 0.01;
/// A wild cell counts as no more than this, so that single precision holds every score.
const LARGEST_CELL: f64 = 1e6;
const BLOCK_ROWS: usize = 256;

/// Coefficients on its *cells*: the design of the ordinary columns, the terms, and a constant.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TextModel {
    encoder: Encoder,
    ordinary: usize,
    task: Task,
    presence: bool,
    /// The price of the loss for a weight of 1.
    c: f64,
    /// What a score of 0 stands for, and a step of 1.
    scale: [f64; 2],
    weights: Weights,
    /// The factor on each cell when it next learns.
    #[serde(with = "packed")]
    pub(super) freedom: Vec<f32>,
    /// One for each of two classes, or else one for all the rows.
    anchors: Vec<Anchor>,
    calibration: Calibration,
}

/// Some rows without the columns from `count` on.
pub(super) fn first_columns(x: &Matrix, count: usize) -> Matrix<'static> {
    let mut first = Matrix::empty(count, false);
    for row in x.iter() {
        let (columns, cells) = row.within(&(0..count));
        first.push(if let Row::Dense(all) = row {
            Row::Dense(&all[..count])
        } else {
            Row::Sparse(columns, cells)
        });
    }
    first
}

impl TextModel {
    pub(super) fn untrained(settings: &TextSvm, design: &Design, data: &Dataset) -> Self {
        let (task, ordinary) = (data.task(), data.ordinary());
        let width = design.encoder.width() + data.x.columns() - ordinary + 1;
        Self {
            encoder: design.encoder.clone(),
            ordinary,
            task,
            presence: settings.presence,
            c: settings.c / design.mean_weight(),
            scale: if task == Task::Regression {
                design.target_moments().into()
            } else {
                [0.0, 1.0]
            },
            weights: Weights::zeros(width, task.scores()),
            freedom: vec![1.0; width],
            anchors: vec![Anchor::default(); if task == Task::Classes(2) { 2 } else { 1 }],
            calibration: Calibration::MARGIN,
        }
    }

    pub(super) fn cells(&self, x: &Matrix) -> Cells {
        let (first, start) = (first_columns(x, self.ordinary), self.encoder.width());
        let mut cells = Cells::new(self.freedom.len());
        cells.cells.reserve(x.values().len() + x.rows());
        let tame = |cell: f64| {
            if cell.is_nan() { 0.0 } else { cell.clamp(-LARGEST_CELL, LARGEST_CELL) as f32 }
        };
        for (design, row) in self.encoder.transform(&first).iter().zip(x.iter()) {
            design.for_each(|at, cell| cells.put(at, tame(cell)));
            row.for_each(|feature, cell| {
                if feature >= self.ordinary && cell > 0.0 {
                    let cell = if self.presence { 1.0 } else { tame(cell) };
                    cells.put(start + feature - self.ordinary, cell);
                }
            });
            cells.put(self.freedom.len() - 1, 1.0);
            cells.end_row();
        }
        cells
    }

    fn raw_scores(&self, cells: &Cells) -> Vec<f32> {
        let mut scores = Vec::new();
        for row in cells.rows() {
            let start = scores.len();
            scores.resize(start + self.task.scores(), 0.0);
            self.weights.add_row(row, &mut scores[start..]);
        }
        scores
    }

    /// Each row's value, or its [`Task::scores`] margins. Of two classes, positive favours the second.
    pub fn scores(&self, x: &Matrix) -> Vec<f64> {
        let blocks = (0..x.rows()).step_by(BLOCK_ROWS).flat_map(|start| {
            self.raw_scores(&self.cells(&x.slice(start..x.rows().min(start + BLOCK_ROWS))))
        });
        blocks.map(|score| self.scale[0] + self.scale[1] * f64::from(score)).collect()
    }

    /// The log odds that a margin of 1 stands for.
    pub fn slope(&self) -> f64 {
        self.calibration.slope
    }

    /// Moves the coefficients to fit some rows, each cell's by its `factors`.
    pub(super) fn learn(
        &mut self,
        cells: &Cells,
        factors: &[f32],
        mut y: Vec<f64>,
        weights: &[f64],
        run: &Run,
    ) -> Result<()> {
        let (scores, [centre, unit]) = (self.task.scores(), self.scale);
        y.iter_mut().for_each(|y| *y = ((*y - centre) / unit).clamp(-LARGEST_CELL, LARGEST_CELL));
        let (mut x, mut offsets, rows) = (cells.scaled(factors), self.raw_scores(cells), y.len());
        let mut costs = Vec::from_iter(weights.iter().map(|weight| (self.c * weight) as f32));
        // An anchor is a row that lies just on its margin, or its target, and resists any move across.
        for (at, anchor) in self.anchors.iter().enumerate().filter(|own| own.1.weight > 0.0) {
            anchor.row().for_each(|(cell, mean)| x.put(cell, mean * factors[cell]));
            x.end_row();
            let (target, score) = match self.task {
                Task::Regression => (0, 0.0),
                Task::Classes(2) => (at, 2.0 * at as f32 - 1.0),
                Task::Classes(none_of_them) => (none_of_them, -1.0),
            };
            y.push(target as f64);
            offsets.extend(std::iter::repeat_n(score, scores));
            costs.push((self.c * anchor.weight) as f32);
        }
        let machines = Machines {
            x: &x,
            y: &y,
            task: self.task,
            costs,
            offsets: &offsets,
            tolerance: TOLERANCE,
            most_sweeps: (MOST_VISITS / y.len().max(1)).clamp(SWEEPS[0], SWEEPS[1]),
        };
        let least = if scores > 8 { LEAST_COEFFICIENT } else { 0.0 };
        let entries = machines.solve(run, |Block { first, lanes, coefficients, .. }| {
            let mut entries: Vec<Entry> = Vec::new();
            for ((at, own), factor) in (0..).zip(coefficients.chunks_exact(lanes)).zip(factors) {
                let own = (first as u16..).zip(own).filter(|own| own.1.abs() > least);
                entries.extend(own.map(|(score, value)| (at, score, value * factor)));
            }
            entries
        })?;
        self.weights.add(&entries);
        ensure!(
            self.weights.fit(cells.width, scores),
            Unsupported,
            "the numbers are too large to fit"
        );

        // The curvature of the loss, in which about this share of the rows take part.
        let share =
            if self.task == Task::Regression { 1.0 } else { (2.0 / scores as f32).min(0.3) };
        let mut bends = vec![1.0; cells.width];
        for (row, cost) in x.rows().zip(&machines.costs).take(rows) {
            row.iter()
                .for_each(|&(at, cell)| bends[at as usize] += 2.0 * share * cost * cell * cell);
        }
        self.freedom.iter_mut().zip(bends).for_each(|(own, bend): (_, f32)| *own /= bend.sqrt());
        let is_one = self.anchors.len() == 1;
        for (at, anchor) in self.anchors.iter_mut().enumerate() {
            let own = cells.rows().zip(weights.iter().copied()).zip(&y);
            anchor.add(
                cells.width,
                own.filter(|own| is_one || *own.1 as usize == at).map(|own| own.0),
            );
        }
        Ok(())
    }
}

impl Predictor for TextModel {
    fn predict(&self, x: &Matrix, out: &mut [f64]) {
        self.calibration.apply(self.task, &self.scores(x), out);
    }

    fn settle(&mut self, step: usize) {
        self.calibration = Calibration::at(step);
    }

    fn learn_more(&mut self, Fold { data, train, .. }: &Fold, _: f64, run: &Run) -> Result<()> {
        let weights: Vec<f64> = train.iter().map(|&row| data.weight(row)).collect();
        let (cells, factors) = (self.cells(&data.x.select(train)), self.freedom.clone());
        self.learn(&cells, &factors, pick(&data.y, train), &weights, run)
    }

    fn validate(&self, Signature { features, task }: &Signature) -> Result<()> {
        intact(self.task == *task && self.ordinary <= features.len(), "it is for another task")?;
        let ordinary = Signature { features: features[..self.ordinary].into(), task: *task };
        self.encoder.validate(&ordinary)?;
        let width = self.encoder.width() + features.len() - self.ordinary + 1;
        let fits = self.freedom.len() == width && self.weights.fit(width, task.scores());
        let fits = fits && self.anchors.iter().all(|own| own.fits(width));
        intact(fits, "its coefficients do not fit its terms")
    }
}

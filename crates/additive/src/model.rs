//! The fitted sum of tables.

use gumption_core::Result;
use gumption_model::{
    Matrix, Predictor, Signature, Task,
    file::intact,
    form::{Axis, Body, Cells, Form, Step, Term, place},
    packed,
};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Table {
    pub axes: Vec<Axis>,
    /// Laid out as in [`Term::Table`].
    #[serde(with = "packed")]
    pub values: Vec<f32>,
}

/// A fitted additive model. Each table averages zero over the training rows.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct AdditiveModel {
    pub(crate) task: Task,
    pub(crate) base: Vec<f64>,
    /// What the tables' values are multiplied by.
    pub(crate) scale: f64,
    /// The one that matters most comes first.
    pub(crate) tables: Vec<Table>,
}

impl AdditiveModel {
    fn link(&self) -> Option<Step> {
        (self.task != Task::Regression).then(|| Step::to_probabilities(self.base.len()))
    }
}

impl Predictor for AdditiveModel {
    fn predict(&self, x: &Matrix, out: &mut [f64]) {
        let width = self.base.len();
        let mut all = self.base.repeat(x.rows());
        for Table { axes, values } in &self.tables {
            let place = place(axes);
            for (row, scores) in x.iter().zip(all.chunks_exact_mut(width)) {
                let values = &values[place(&|feature| row.get(feature)) * width..];
                scores.iter_mut().zip(values).for_each(|(s, &v)| *s += self.scale * f64::from(v));
            }
        }
        let mut row = Vec::new();
        for (scores, out) in all.chunks(width).zip(out.chunks_mut(self.task.outputs())) {
            scores.clone_into(&mut row);
            self.link().inspect(|link| link.apply(&mut row));
            out.copy_from_slice(&row);
        }
    }

    fn form(&self) -> Option<Form> {
        let terms = self.tables.iter().map(|Table { axes, values }| Term::Table {
            axes: axes.clone(),
            values: values.iter().map(|&value| self.scale * f64::from(value)).collect(),
        });
        let link = self.link().into_iter().collect();
        Some(Form { base: self.base.clone(), body: Body::Terms(terms.collect()), link })
    }

    fn validate(&self, signature: &Signature) -> Result<()> {
        let scores = signature.task.scores();
        intact(self.task == signature.task && self.base.len() == scores, "it is for another task")?;
        let is_axis = |Axis { feature, cells }: &Axis| {
            *feature < signature.features.len()
                && match cells {
                    Cells::Edges(_) => true,
                    Cells::Keys { keys, cells } => cells.len() == keys.len() + 2,
                }
        };
        let fits = |Table { axes, values }: &Table| {
            let cells = axes.iter().try_fold(scores, |n, axis| n.checked_mul(axis.cells.count()));
            (1..=2).contains(&axes.len()) && axes.iter().all(is_axis) && cells == Some(values.len())
        };
        intact(self.tables.iter().all(fits), "a shape does not fit its columns")
    }
}

//! The rows whose targets a model that never saw them believes least.
//!
//! Classes are ranked by the margin of Northcutt, Jiang and Chuang (2021), "Confident learning".

use gumption_model::Task;

use crate::Validation;

impl Validation {
    /// Up to `most` rows whose answer is not their target, the surest first.
    ///
    /// Each comes with its likeliest class or its value, and by how much that beats its target.
    pub fn suspects(&self, most: usize) -> Vec<(usize, f64, f64)> {
        let task = self.truth.task;
        let rows = self.outputs.chunks(task.outputs()).zip(&self.truth.y).enumerate();
        let rows = rows.filter_map(|(row, (outputs, &y))| {
            let (class, &top) = outputs.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1))?;
            Some(match task {
                Task::Regression => (row, top, (top - y).abs()),
                Task::Classes(_) => (row, class as f64, top - outputs[y as usize]),
            })
        });
        let mut rows: Vec<_> = rows.filter(|row| row.2 > 0.0).collect();
        rows.sort_by(|a, b| b.2.total_cmp(&a.2));
        rows.truncate(most);
        rows
    }
}

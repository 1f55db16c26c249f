//! What a search has found: its best point, its front, its archive and its course.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Axis, Score, pareto};

/// A point and its score.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Scored {
    /// The number of its trial.
    pub id: u64,
    /// The point.
    pub point: Vec<f64>,
    /// The score.
    pub score: Score,
}

/// The best feasible point in each cell of a grid of behaviours.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Archive {
    pub elites: Vec<Scored>,
    /// Each filled cell's place among the elites.
    pub cells: BTreeMap<Vec<u32>, usize>,
}

fn cell(score: &Score, axes: &[Axis]) -> Vec<u32> {
    axes.iter().zip(&score.behaviour).map(|(axis, &x)| axis.cell(x)).collect()
}

impl Archive {
    /// The elite of the cell in which `score` falls.
    pub fn holder(&self, score: &Score, axes: &[Axis]) -> Option<&Scored> {
        self.cells.get(&cell(score, axes)).map(|&at| &self.elites[at])
    }

    fn offer(&mut self, new: &Scored, axes: &[Axis]) {
        let at = *self.cells.entry(cell(&new.score, axes)).or_insert(self.elites.len());
        match self.elites.get_mut(at) {
            None => self.elites.push(new.clone()),
            Some(old) if is_better(new, old) => old.clone_from(new),
            Some(_) => {}
        }
    }
}

fn is_better(new: &Scored, old: &Scored) -> bool {
    new.score.rank(&old.score).then(new.id.cmp(&old.id)).is_lt()
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Record {
    pub best: Option<Scored>,
    /// The count of trials and the loss at each improvement, thinned to one in a thousandth part.
    pub curve: Vec<(u64, f64)>,
    /// The front when it was last pruned, and the feasible points since.
    pub contenders: Vec<Scored>,
    pub archive: Archive,
}

impl Record {
    /// Takes in a trial. Trials must come in the order of their ids.
    pub fn note(&mut self, new: &Scored, axes: &[Axis], front_size: usize) {
        if !new.score.is_failed() && self.best.as_ref().is_none_or(|best| is_better(new, best)) {
            self.best = Some(new.clone());
            if new.score.is_feasible() {
                if matches!(self.curve[..], [.., (before, _), _] if before + before / 1000 > new.id)
                {
                    self.curve.pop();
                }
                self.curve.push((new.id + 1, new.score.loss()));
            }
        }
        if new.score.is_feasible() && !axes.is_empty() {
            self.archive.offer(new, axes);
        }
        if new.score.is_feasible() && new.score.losses.len() > 1 {
            self.contenders.push(new.clone());
            if self.contenders.len() >= 4 * front_size {
                self.contenders = pareto::front(std::mem::take(&mut self.contenders), front_size);
            }
        }
    }
}

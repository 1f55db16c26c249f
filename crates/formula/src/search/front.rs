//! The formulas that nothing smaller matches.

use crate::algebra::Sum;

#[derive(Debug, Clone)]
pub(crate) struct Scored {
    pub formula: Sum,
    pub size: usize,
    pub loss: f64,
}

impl Scored {
    pub fn new(formula: Sum, loss: f64) -> Self {
        Self { size: formula.size(), formula, loss }
    }
}

/// By rising size and falling loss.
#[derive(Debug, Clone, Default)]
pub(crate) struct Front(pub Vec<Scored>);

impl Front {
    /// The least loss of those that are no larger than this.
    pub fn loss_at(&self, size: usize) -> f64 {
        self.0.iter().rev().find(|own| own.size <= size).map_or(f64::INFINITY, |own| own.loss)
    }

    /// Takes a formula unless another is as small and as good, and says whether it did.
    pub fn offer(&mut self, new: Scored) -> bool {
        const TIE: f64 = 1.0 - 1e-6;
        let is_taken = new.loss < TIE * self.loss_at(new.size);
        if is_taken {
            self.0.retain(|own| own.size < new.size || own.loss < TIE * new.loss);
            self.0.insert(self.0.partition_point(|own| own.size < new.size), new);
        }
        is_taken
    }
}

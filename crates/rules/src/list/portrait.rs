//! One short rule for each class, which stands alone and need not be right about every row.

use gumption_core::{Result, Run};
use gumption_model::{Fold, form::Condition};

use super::{
    cover::{Conjunction, covered},
    fit::rounded,
    search::{Counts, Search},
    table::{Clause, Table},
};
use crate::{conditions::merged, rows::Rows};

/// What a condition must add to F1 to be worth reading.
const WORTH: f64 = 0.015;
/// What each bit of a condition costs, in rows, so that none is spent on a few rows of a small class.
const ROWS_A_BIT: f64 = 0.2;
/// The starts from which a rule is grown: what precision counts for in each, against recall.
const LEANINGS: [f64; 3] = [1.0, 0.1, 0.01];

/// For each of the first `classes`, at most so many conditions that together have a high F1.
pub fn portraits(
    fold: &Fold,
    classes: usize,
    most: usize,
    run: &Run,
) -> Result<Vec<Vec<Condition>>> {
    let (table, weights) = (Table::new(fold, run)?, vec![1.0; fold.train.len()]);
    let portrait = |class: usize| {
        let is_member = |at: usize| fold.data.y[fold.train[at] as usize] == class as f64;
        let members = Rows::such_that(weights.len(), is_member);
        let search = Search::new(&table, &members, &weights, 1.0, run);
        let mut painter = Painter { search, members: members.count() as f64, most };
        let mut best = (Vec::new(), 0.0);
        for leaning in LEANINGS {
            let mut rule = Vec::new();
            for leaning in [leaning, 1.0] {
                rule = painter.improve(rule, leaning)?;
            }
            let value = painter.value(&rule, 1.0);
            best = if value > best.1 { (rule, value) } else { best };
        }
        let conditions = best.0.iter().map(|clause| {
            let condition = table.condition(clause.literal);
            let cell = |&row: &u32| fold.data.x.row(row as usize).get(condition.feature);
            rounded(condition.clone(), fold.train.iter().map(cell))
        });
        Ok(merged(conditions))
    };
    (0..classes).map(portrait).collect()
}

struct Painter<'a> {
    search: Search<'a>,
    members: f64,
    most: usize,
}

/// The weighted harmonic mean of precision and recall.
fn f_score(passing: Counts, members: f64, leaning: f64) -> f64 {
    (1.0 + leaning) * passing.right / (leaning * passing.total() + members).max(1e-9)
}

impl Painter<'_> {
    fn value(&self, rule: &Conjunction, leaning: f64) -> f64 {
        let passing = self.search.count(&covered(rule, &self.search.table.all));
        // The first condition is free, or a small class might get none.
        let cost = |clause: &Clause| {
            WORTH
                + ROWS_A_BIT * self.search.table.column(clause.literal).bits / self.members.max(1.0)
        };
        f_score(passing, self.members, leaning)
            - leaning * rule.iter().skip(1).map(cost).sum::<f64>()
    }

    /// Drops, exchanges or adds one condition at a time while that raises the rule's value.
    fn improve(&mut self, mut rule: Conjunction, leaning: f64) -> Result<Conjunction> {
        let (table, members) = (self.search.table, self.members);
        let (mut at, mut unchanged) = (0, 0);
        while unchanged <= rule.len() {
            // The place after the last condition stands for adding one.
            at %= rule.len() + 1;
            let mut rest = rule.clone();
            rest.drain(at..rule.len().min(at + 1));
            let mut options = vec![rest.clone()];
            let score = |passing, _, _| f_score(passing, members, leaning);
            if rest.len() < self.most
                && let Some((literal, _)) =
                    self.search.best(&covered(&rest, &table.all), 0.0, score)?
            {
                rest.insert(at, table.clause(literal));
                options.push(rest);
            }
            (at, unchanged) = (at + 1, unchanged + 1);
            for option in options {
                if self.value(&option, leaning) > self.value(&rule, leaning) + 1e-9 {
                    (rule, unchanged) = (option, 0);
                }
            }
        }
        Ok(rule)
    }
}

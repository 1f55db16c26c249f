//! One rule: grown, pruned and polished.
//!
//! Polishing goes beyond RIPPER: conditions are dropped, exchanged and added on all the rule's rows
//! while the description shortens. One broad rule then does the work of several.

use gumption_core::{Result, random::Rng};

use super::{
    cover::{Conjunction, Coverer, covered, error_bits},
    search::Counts,
};
use crate::{rows::Rows, tally::largest};

/// A rule is grown on no more rows than it takes to have this many, and this many positives.
const GROWING_ROWS: [f64; 2] = [20_000.0, 2_000.0];
/// Differences of fewer bits are rounding.
const NEGLIGIBLE_BITS: f64 = 1e-6;

/// What a new rule is pruned for. A broad first rule can hide several exact ones, and precise rules
/// can splinter a broad one, so a class is learned from both starts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Aim {
    /// The fewest errors; it is then polished.
    Broad,
    /// The highest precision, as in the paper.
    Precise,
}

impl Coverer<'_> {
    /// Grows a rule on some of the rows, and prunes it on the rest.
    pub fn propose(&mut self, start: Conjunction, aim: Aim, rows: &Rows) -> Result<Conjunction> {
        let sizes = [rows.count(), rows.clone().and(self.search.positives).count()];
        let [enough, enough_positives] = [0, 1].map(|at| GROWING_ROWS[at] / sizes[at] as f64);
        let share = enough.max(enough_positives).min(2.0 / 3.0);
        let mut growing = rows.emptied();
        rows.iter().for_each(|row| growing.flip_if(row, self.rng.random::<f64>() < share));
        let mut rule = self.grow(start, &growing)?;
        self.prune(&mut rule, aim, rows.clone().without(&growing));
        if aim == Aim::Broad { self.polish(rule, rows) } else { Ok(rule) }
    }

    /// Adds the literal with the best FOIL gain until no negative row is left.
    fn grow(&mut self, mut rule: Conjunction, rows: &Rows) -> Result<Conjunction> {
        let mut rows = covered(&rule, rows);
        while self.has_room(&rule) {
            let before = self.search.count(&rows);
            if before.right == 0.0 || before.wrong == 0.0 {
                break;
            }
            let scale = before.total() / before.right;
            let foil_gain = |after: Counts, _, to_beat: f64| {
                // ln x ≤ x − 1 spares most of the logarithms.
                let (lifted, total) = (after.right * scale, after.total());
                let may_win = after.right * (lifted - total) > to_beat * total;
                if may_win { after.right * (lifted / total).ln() } else { 0.0 }
            };
            let Some((literal, _)) = self.search.best(&rows, 0.0, foil_gain)? else { break };
            let clause = self.search.table.clause(literal);
            rows = rows.and(&clause.rows);
            rule.push(clause);
        }
        Ok(rule)
    }

    /// Cuts a rule to the first conditions that do best on these rows.
    fn prune(&self, rule: &mut Conjunction, aim: Aim, mut rows: Rows) {
        let mut values = Vec::new();
        for clause in rule.iter() {
            rows = rows.and(&clause.rows);
            let counts = self.search.count(&rows);
            values.push(if aim == Aim::Broad { counts.profit() } else { counts.precision() });
        }
        rule.truncate(largest(&values) + 1);
    }

    /// Drops, exchanges or adds one condition at a time while that shortens the description.
    pub fn polish(&mut self, mut rule: Conjunction, rows: &Rows) -> Result<Conjunction> {
        let (all, by_others) = (self.all, self.all - self.search.count(rows));
        let penalty = self.settings.penalty;
        let (mut at, mut unchanged) = (0, 0);
        while !rule.is_empty() && unchanged <= rule.len() {
            // The place after the last condition stands for adding one.
            at %= rule.len() + 1;
            let mut rest = rule.clone();
            if at < rule.len() {
                rest.remove(at);
            }
            let now = self.bits_with(&rule, rows) - NEGLIGIBLE_BITS;
            let dropped = if rest.is_empty() { now } else { self.bits_with(&rest, rows) };
            let (kept, candidates) = (self.rule_bits(&rest), covered(&rest, rows));
            let mut record = (0.0, 0.0);
            let brevity = |passing: Counts, bits: f64, _| {
                // A literal that is no shorter and no better than an earlier one needs no logarithms.
                if passing.profit() <= 0.0 || passing.profit() <= record.0 && bits >= record.1 {
                    return f64::MIN;
                }
                record = (passing.profit(), bits);
                -(kept + penalty * bits + error_bits(all, by_others + passing))
            };
            let best = match self.has_room(&rest) {
                true => self.search.best(&candidates, -now.min(dropped), brevity)?,
                false => None,
            };
            if let Some((literal, _)) = best {
                rest.insert(at, self.search.table.clause(literal));
                (rule, at, unchanged) = (rest, at + 1, 1);
            } else if dropped < now {
                (rule, unchanged) = (rest, 0);
            } else {
                (at, unchanged) = (at + 1, unchanged + 1);
            }
        }
        Ok(rule)
    }

    fn has_room(&self, rule: &Conjunction) -> bool {
        self.settings.max_conditions.is_none_or(|most| rule.len() < most)
    }
}

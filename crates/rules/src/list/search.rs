//! The best literal to add to a rule, from one histogram of the rows that it covers.

use std::ops::{Add, Sub};

use gumption_core::{Result, Run};
use gumption_model::bins::MISSING;

use super::table::{Ask, Column, Literal, Table, check_now_and_then};
use crate::rows::Rows;

/// The weight of the rows that a rule should cover, and of those that it should not.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Counts {
    pub right: f64,
    pub wrong: f64,
}

impl Counts {
    pub fn total(self) -> f64 {
        self.right + self.wrong
    }

    /// The share that is right, by Laplace's estimate.
    pub fn precision(self) -> f64 {
        (self.right + 1.0) / (self.total() + 2.0)
    }

    /// The errors that covering these rows saves.
    pub fn profit(self) -> f64 {
        self.right - self.wrong
    }
}

impl Add for Counts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { right: self.right + other.right, wrong: self.wrong + other.wrong }
    }
}

impl Sub for Counts {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { right: self.right - other.right, wrong: self.wrong - other.wrong }
    }
}

/// One class against the rest.
pub struct Search<'a> {
    pub table: &'a Table,
    pub positives: &'a Rows,
    pub run: &'a Run,
    /// What each row counts for, in multiples of a power of two, so that sums are exact.
    counts: Vec<Counts>,
    /// What every positive and every negative row counts for, if they are alike.
    uniform: Option<Counts>,
    histogram: Vec<Counts>,
}

impl<'a> Search<'a> {
    /// Negative rows count for `discount` times their weight, which is about one.
    pub fn new(
        table: &'a Table,
        positives: &'a Rows,
        weights: &[f64],
        discount: f64,
        run: &'a Run,
    ) -> Self {
        const GRAIN: f64 = (1 << 20) as f64;
        let exact = |weight: f64| (weight * GRAIN).round() / GRAIN;
        let both = |weight: f64| Counts { right: exact(weight), wrong: exact(weight * discount) };
        let counts = weights.iter().enumerate().map(|(row, &weight)| {
            if positives.contains(row) {
                Counts { wrong: 0.0, ..both(weight) }
            } else {
                Counts { right: 0.0, ..both(weight) }
            }
        });
        let uniform = weights.iter().all(|&weight| weight == weights[0]).then(|| both(weights[0]));
        let histogram = vec![Counts::default(); table.slots];
        Self { table, positives, run, counts: counts.collect(), uniform, histogram }
    }

    pub fn count(&self, rows: &Rows) -> Counts {
        let Some(each) = self.uniform else {
            return rows.iter().fold(Counts::default(), |sum, row| sum + self.counts[row]);
        };
        let (all, right) = (rows.count(), rows.clone().and(self.positives).count());
        Counts { right: each.right * right as f64, wrong: each.wrong * (all - right) as f64 }
    }

    /// The literal with the highest score above `floor`, and that score.
    ///
    /// `score` is given the counts of those of `rows` that pass, the literal's bits, and the score
    /// to beat, so that it can give up early.
    pub fn best(
        &mut self,
        rows: &Rows,
        floor: f64,
        mut score: impl FnMut(Counts, f64, f64) -> f64,
    ) -> Result<Option<(Literal, f64)>> {
        let mut total = Counts::default();
        for (step, row) in rows.iter().enumerate() {
            check_now_and_then(step, self.run)?;
            let counts = self.counts[row];
            total = total + counts;
            for &slot in self.table.slots_of(row) {
                let sum = &mut self.histogram[slot as usize];
                *sum = *sum + counts;
            }
        }
        let (mut best, mut highest) = (None, floor);
        for (step, column) in self.table.columns.iter().enumerate() {
            check_now_and_then(step, self.run)?;
            let bins = &mut self.histogram[column.slots.clone()];
            let unusual = bins.iter().fold(Counts::default(), |sum, &bin| sum + bin);
            if unusual.total() == 0.0 {
                continue;
            }
            bins[usize::from(column.usual)] = total - unusual;
            each_literal(column, bins, total, |ask, missing, passing| {
                if passing.wrong < total.wrong
                    && let value = score(passing, column.bits, highest)
                    && value > highest
                {
                    best = Some(Literal { feature: column.feature, ask, missing });
                    highest = value;
                }
            });
            bins.fill(Counts::default());
        }
        Ok(best.map(|literal| (literal, highest)))
    }
}

/// Visits a column's literals with the counts of the rows that pass. The plainer come first.
#[inline]
fn each_literal(
    column: &Column,
    bins: &[Counts],
    total: Counts,
    mut visit: impl FnMut(Ask, bool, Counts),
) {
    let absent = bins[usize::from(MISSING)];
    let present = total - absent;
    if absent.total() > 0.0 {
        visit(Ask::Is(MISSING), true, absent);
        visit(Ask::IsNot(MISSING), false, present);
    }
    let mut offer = |ask, passing: Counts| {
        visit(ask, false, passing);
        if absent.right > 0.0 {
            visit(ask, true, passing + absent);
        }
    };
    let filled = (1..=column.last_named).zip(&bins[1..]).filter(|bin| bin.1.total() > 0.0);
    if column.is_category {
        filled.clone().for_each(|(code, &bin)| offer(Ask::Is(code), bin));
        filled.for_each(|(code, &bin)| offer(Ask::IsNot(code), present - bin));
        return;
    }
    let mut below = Counts::default();
    for (code, &bin) in filled {
        below = below + bin;
        offer(Ask::AtMost(code), below);
        offer(Ask::Above(code), present - below);
    }
}

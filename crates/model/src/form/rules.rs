//! Conditions on features, and ordered rules made of them.

use serde::{Deserialize, Serialize};

use crate::Row;

/// What is asked of a cell that is not missing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Test {
    /// That it is this or less.
    AtMost(f64),
    /// That it is more than this.
    Above(f64),
    /// That it is among these values, which ascend.
    OneOf(Vec<f64>),
    /// That it is not among these values, which ascend.
    NoneOf(Vec<f64>),
}

/// A question about one feature.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Condition {
    /// The feature.
    pub feature: usize,
    /// What its cell must satisfy.
    pub test: Test,
    /// Whether a missing cell does.
    pub missing: bool,
}

impl Condition {
    /// Whether a cell of its feature passes.
    #[inline]
    pub fn holds(&self, cell: f64) -> bool {
        let is_among = |values: &[f64]| {
            values.get(values.partition_point(|&value| value < cell)) == Some(&cell)
        };
        match &self.test {
            _ if cell.is_nan() => self.missing,
            Test::AtMost(limit) => cell <= *limit,
            Test::Above(limit) => cell > *limit,
            Test::OneOf(values) => is_among(values),
            Test::NoneOf(values) => !is_among(values),
        }
    }

    /// The condition that holds exactly when this one does not.
    pub fn negated(self) -> Self {
        let test = match self.test {
            Test::AtMost(limit) => Test::Above(limit),
            Test::Above(limit) => Test::AtMost(limit),
            Test::OneOf(values) => Test::NoneOf(values),
            Test::NoneOf(values) => Test::OneOf(values),
        };
        Self { feature: self.feature, test, missing: !self.missing }
    }
}

/// One of a list of rules, of which the first whose conditions all hold is taken.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    /// What must all hold.
    pub conditions: Vec<Condition>,
    /// The value, or the probability of each class.
    pub outputs: Vec<f64>,
    /// The weight of the training rows that it decides.
    pub coverage: f64,
    /// Rules that overrule it, tried in order on the rows that it takes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exceptions: Vec<Rule>,
}

impl Rule {
    /// Whether all its conditions hold.
    #[inline]
    pub fn takes(&self, row: Row) -> bool {
        self.conditions.iter().all(|condition| condition.holds(row.get(condition.feature)))
    }
}

/// The rule that takes a row, then its exception that does, and so on, each with its place in its
/// list. The last one decides.
pub fn fired<'a>(mut rules: &'a [Rule], row: Row) -> impl Iterator<Item = (usize, &'a Rule)> {
    std::iter::from_fn(move || {
        let (at, rule) = rules.iter().enumerate().find(|(_, rule)| rule.takes(row))?;
        rules = &rule.exceptions;
        Some((at, rule))
    })
}

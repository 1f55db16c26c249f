//! Expressions and conditions over whole arrays.

use crate::{Expr, expr::Op};

/// The sum of the terms. Over conditions, it counts those that hold.
pub fn sum(terms: impl IntoIterator<Item: Into<Expr>>) -> Expr {
    weighted_sum(terms.into_iter().map(|term| (1, term)))
}

/// The sum of each weight times its term.
pub fn weighted_sum<T: Into<Expr>>(terms: impl IntoIterator<Item = (i64, T)>) -> Expr {
    let (weights, terms): (Vec<i64>, Vec<T>) = terms.into_iter().unzip();
    Op::Sum(weights).of(terms)
}

/// The least of the terms. It has no value if there are none.
pub fn min(terms: impl IntoIterator<Item: Into<Expr>>) -> Expr {
    Op::Min.of(terms)
}

/// The greatest of the terms. It has no value if there are none.
pub fn max(terms: impl IntoIterator<Item: Into<Expr>>) -> Expr {
    Op::Max.of(terms)
}

/// `array[index]`, counting from 0. It has a value only if the index is inside the array and
/// every entry has one.
pub fn element(array: impl IntoIterator<Item: Into<Expr>>, index: impl Into<Expr>) -> Expr {
    Op::Element.of([index.into()].into_iter().chain(array.into_iter().map(Into::into)))
}

/// Every one of the conditions holds.
pub fn all(conditions: impl IntoIterator<Item: Into<Expr>>) -> Expr {
    Op::All.of(conditions)
}

/// At least one of the conditions holds: a clause.
pub fn any(conditions: impl IntoIterator<Item: Into<Expr>>) -> Expr {
    Op::Any.of(conditions)
}

/// No two of the terms are equal.
pub fn all_different(terms: impl IntoIterator<Item: Into<Expr>>) -> Expr {
    Op::AllDifferent.of(terms)
}

/// The terms take the values of one of the rows.
pub fn table(
    terms: impl IntoIterator<Item: Into<Expr>>,
    rows: impl IntoIterator<Item: Into<Vec<i64>>>,
) -> Expr {
    Op::Table(rows.into_iter().map(Into::into).collect()).of(terms)
}

/// Going from each place `i` to `successors[i]`, counting from 0, makes one tour of all places.
pub fn circuit(successors: impl IntoIterator<Item: Into<Expr>>) -> Expr {
    Op::Circuit.of(successors)
}

/// A task that occupies the times from its start up to, but not including, its end.
#[derive(Debug, Clone)]
pub struct Interval {
    /// When it begins.
    pub start: Expr,
    /// How long it lasts; not negative, if the task is present.
    pub duration: Expr,
    /// The condition under which it takes place.
    pub present: Expr,
}

impl Interval {
    /// A task that always takes place.
    pub fn new(start: impl Into<Expr>, duration: impl Into<Expr>) -> Self {
        Self { start: start.into(), duration: duration.into(), present: true.into() }
    }

    /// The same task, taking place only if a condition holds.
    pub fn only_if(self, present: impl Into<Expr>) -> Self {
        Self { present: present.into(), ..self }
    }

    /// The start plus the duration.
    pub fn end(&self) -> Expr {
        &self.start + &self.duration
    }

    fn parts(self) -> [Expr; 3] {
        [self.start, self.duration, self.present]
    }
}

impl From<&Interval> for Interval {
    fn from(interval: &Interval) -> Self {
        interval.clone()
    }
}

/// Of any two tasks that are present, one ends no later than the other starts. So a task of no
/// duration may not fall strictly inside another.
pub fn no_overlap(tasks: impl IntoIterator<Item: Into<Interval>>) -> Expr {
    Op::NoOverlap.of(tasks.into_iter().flat_map(|task| task.into().parts()))
}

/// At no time do the tasks that are present demand more than `capacity` between them. Each task
/// comes with its demand, which is not negative if the task is present.
pub fn cumulative<T: Into<Interval>, D: Into<Expr>>(
    tasks: impl IntoIterator<Item = (T, D)>,
    capacity: impl Into<Expr>,
) -> Expr {
    let parts = |(task, demand): (T, D)| task.into().parts().into_iter().chain([demand.into()]);
    Op::Cumulative.of([capacity.into()].into_iter().chain(tasks.into_iter().flat_map(parts)))
}

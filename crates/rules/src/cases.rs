//! The cases that a model keeps, and the search for questions that part some of them.

use gumption_core::{Result, Run, check_memory, ensure, random::mix};
use gumption_model::{Feature, Fold, Row, Shape, Signature, Task, file::intact, packed};
use serde::{Deserialize, Serialize};

use crate::{
    histogram::{Cut, Histogram},
    tally,
};

/// Which features are categories. Their levels may grow, so only this much is kept.
pub fn categories(signature: &Signature) -> Vec<bool> {
    signature.features.iter().map(|feature| matches!(feature, Feature::Category(_))).collect()
}

/// Refuses a numeric target on behalf of the named learner.
pub fn check_classes(name: &str, shape: &Shape) -> Result<()> {
    let has_classes = shape.task != Task::Regression;
    ensure!(has_classes, Unsupported, "{name} predicts classes, not numbers");
    Ok(())
}

/// The cells that are not zero.
pub fn stored_cells(shape: &Shape) -> f64 {
    shape.rows as f64 * shape.features as f64 * shape.density
}

/// A case in a search, with the target and the weight that it has there.
#[derive(Debug, Clone, Copy)]
pub struct Member {
    pub case: u32,
    pub class: u32,
    pub weight: f64,
}

/// Rows with their classes and weights. A row that is mostly zeros is kept without them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cases {
    is_category: Vec<bool>,
    /// Where each row starts in `values` and in `columns`, and where the last one ends.
    #[serde(with = "packed")]
    starts: Vec<[u64; 2]>,
    #[serde(with = "packed")]
    values: Vec<f64>,
    #[serde(with = "packed")]
    columns: Vec<u32>,
    #[serde(with = "packed")]
    classes: Vec<u32>,
    #[serde(with = "packed")]
    weights: Vec<f64>,
}

impl Cases {
    /// The training rows of a fold.
    pub fn of(Fold { data, train, .. }: &Fold, run: &Run) -> Result<Self> {
        let cells = data.x.values().len() as f64 * train.len() as f64 / data.rows() as f64;
        check_memory("keeping the cases", 12.0 * cells)?;
        let (values, columns, classes, weights) = Default::default();
        let (is_category, starts) = (categories(&data.signature), vec![[0; 2]]);
        let mut cases = Self { is_category, starts, values, columns, classes, weights };
        for &row in *train {
            run.check()?;
            cases.push(data.x.row(row as usize), data.y[row as usize], data.weight(row));
        }
        Ok(cases)
    }

    pub fn len(&self) -> u32 {
        self.classes.len() as u32
    }

    pub fn is_category(&self, feature: usize) -> bool {
        self.is_category[feature]
    }

    /// Keeps a case and returns its number.
    pub fn push(&mut self, row: Row, class: f64, weight: f64) -> u32 {
        let (start, mut filled) = (self.values.len(), 0);
        row.for_each(|_, cell| filled += usize::from(cell != 0.0));
        let is_dense = 4 * filled >= self.is_category.len();
        if is_dense {
            self.values.resize(start + self.is_category.len(), 0.0);
        }
        row.for_each(|column, cell| {
            // Equal rows must have equal bits.
            let cell = if cell.is_nan() { f64::NAN } else { cell + 0.0 };
            if is_dense {
                self.values[start + column] = cell;
            } else if cell != 0.0 {
                self.values.push(cell);
                self.columns.push(column as u32);
            }
        });
        self.starts.push([self.values.len() as u64, self.columns.len() as u64]);
        self.classes.push(class as u32);
        self.weights.push(weight);
        self.len() - 1
    }

    #[inline]
    fn parts(&self, case: u32) -> (&[u32], &[f64]) {
        let [start, end] = [0, 1].map(|at| self.starts[case as usize + at].map(|at| at as usize));
        (&self.columns[start[1]..end[1]], &self.values[start[0]..end[0]])
    }

    #[inline]
    pub fn row(&self, case: u32) -> Row<'_> {
        let (columns, values) = self.parts(case);
        if columns.len() < values.len() { Row::Dense(values) } else { Row::Sparse(columns, values) }
    }

    /// An order in which cases with the same cells are equal.
    pub fn compare(&self, first: u32, second: u32) -> std::cmp::Ordering {
        let (a, b) = (self.parts(first), self.parts(second));
        let [a_bits, b_bits] = [a.1, b.1].map(|cells| cells.iter().map(|cell| cell.to_bits()));
        a_bits.cmp(b_bits).then_with(|| a.0.cmp(b.0))
    }

    /// The cases in an order that puts those with the same cells side by side.
    pub fn by_cells(&self, run: &Run) -> Result<Vec<u32>> {
        let hashed = (0..self.len()).map(|case| {
            let mut hash = 0;
            self.row(case).for_each(|j, cell| hash = mix(hash, cell.to_bits() ^ j as u64));
            run.check().map(|()| (hash, case))
        });
        let mut order: Vec<(u64, u32)> = hashed.collect::<Result<_>>()?;
        order.sort_unstable();
        for alike in order.chunk_by_mut(|a, b| a.0 == b.0) {
            run.check()?;
            alike.sort_by(|a, b| self.compare(a.1, b.1));
        }
        Ok(order.into_iter().map(|hashed| hashed.1).collect())
    }

    #[inline]
    pub fn member(&self, case: u32) -> Member {
        Member { case, class: self.classes[case as usize], weight: self.weights[case as usize] }
    }

    pub fn members(&self, cases: &[u32]) -> Vec<Member> {
        cases.iter().map(|&case| self.member(case)).collect()
    }

    /// Visits each question that parts the members, with the tally of those that pass.
    pub fn each_cut(
        &self,
        members: &[Member],
        whole: &[f64],
        run: &Run,
        mut visit: impl FnMut(Cut, &[f64]),
    ) -> Result<()> {
        let mut histogram = Histogram::new(whole.len() - tally::SUMS);
        let mut scan = |feature: usize, cells: &mut [(u32, u32, f64)]| {
            cells.sort_unstable_by(|a, b| a.2.total_cmp(&b.2));
            histogram.refill(cells.iter().map(|&(_, at, cell)| {
                let Member { class, weight, .. } = members[at as usize];
                (cell, f64::from(class), weight)
            }));
            histogram.each_cut(feature, self.is_category[feature], whole, &mut visit);
            run.check()
        };
        let rows: Vec<Row> = members.iter().map(|member| self.row(member.case)).collect();
        let mut cells = Vec::new();
        if 2 * rows.iter().filter(|row| matches!(row, Row::Dense(_))).count() >= rows.len() {
            return (0..self.is_category.len()).try_for_each(|feature| {
                let column = (0..).zip(&rows).map(|(at, row)| (0, at, row.get(feature)));
                cells.clear();
                cells.extend(column.filter(|cell| cell.2 != 0.0));
                scan(feature, &mut cells)
            });
        }
        for (at, row) in (0..).zip(rows) {
            row.for_each(|j, cell| cells.extend((cell != 0.0).then_some((j as u32, at, cell))));
        }
        cells.sort_unstable_by_key(|cell| cell.0);
        let mut columns = cells.chunk_by_mut(|a, b| a.0 == b.0);
        columns.try_for_each(|column| scan(column[0].0 as usize, column))
    }

    /// Checks cases from a file, and that `held` names each of them once.
    pub fn validate(&self, signature: &Signature, mut held: Vec<u32>) -> Result<()> {
        let (width, count) = (signature.features.len(), self.classes.len());
        let is_row = |ends: &[[u64; 2]]| {
            let values = self.values.get(ends[0][0] as usize..ends[1][0] as usize);
            let columns = self.columns.get(ends[0][1] as usize..ends[1][1] as usize);
            values.zip(columns).is_some_and(|(values, columns)| {
                (columns.len() == values.len() || columns.is_empty() && values.len() == width)
                    && columns.is_sorted_by(|a, b| a < b)
                    && columns.last().is_none_or(|&last| (last as usize) < width)
            })
        };
        held.sort_unstable();
        let is_valid = self.is_category == categories(signature)
            && signature.task != Task::Regression
            && (self.starts.len(), self.weights.len()) == (count + 1, count)
            && self.starts[count] == [self.values.len() as u64, self.columns.len() as u64]
            && self.starts.windows(2).all(is_row)
            && !self.values.iter().any(|cell| cell.is_infinite())
            && self.classes.iter().all(|&class| (class as usize) < signature.task.outputs())
            && self.weights.iter().all(|weight| weight.is_finite() && *weight > 0.0)
            && held.into_iter().eq(0..self.len());
        intact(is_valid, "the kept cases make no sense")
    }
}

/// The tally of members of so many classes.
pub fn tally_of(members: &[Member], classes: usize) -> Vec<f64> {
    let mut tally = tally::empty(classes);
    members.iter().for_each(|m| tally::add_case(&mut tally, f64::from(m.class), m.weight));
    tally
}

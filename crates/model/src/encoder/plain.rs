//! Numbers that reach a learner as they are, so that a caller's matrix needs no copy.

use gumption_core::{Error, Result, Run, ensure, vectorized};
use gumption_table::{Column, Kind};

use super::{Encoder, Encoding, Input, Inputs, TextUse};
use crate::Matrix;

/// A model keeps a count for every code up to the highest.
const MOST_CODES: f64 = 1e7;

impl Encoder {
    /// One feature for each of these number columns, constant or not.
    pub fn plain(columns: impl IntoIterator<Item = String>) -> Self {
        let input = |column| Input { column, encoding: Encoding::Plain };
        Self::of(Vec::from_iter(columns.into_iter().map(input)))
    }

    /// As [`Encoder::plain`], for columns with the names that a file without a header gives.
    pub fn numbered(count: usize) -> Self {
        Self::of(Inputs::numbered(count, Encoding::Plain))
    }

    /// The count of one that came from [`Encoder::numbered`], and still takes only numbers.
    pub fn numbered_count(&self) -> Option<usize> {
        self.inputs.numbered_count()
    }

    /// The number of features.
    pub fn width(&self) -> usize {
        let terms: usize = self.texts.iter().map(|text| text.1.width()).sum();
        self.numbered_count().unwrap_or_else(|| self.inputs.len()) + terms
    }

    /// As [`Encoder::fit`], but numbers and booleans are as in [`Encoder::plain`], and text is unused.
    ///
    /// For a model that `goes_on` learning, so far constant categories are kept too.
    pub fn fit_keeping_numbers(
        columns: &[Column],
        goes_on: bool,
    ) -> (Self, Vec<(String, &'static str)>) {
        let (mut inputs, mut set_aside) = (Vec::new(), Vec::new());
        for column in columns {
            let (own, unusable) = match column.kind {
                Kind::Number | Kind::Boolean => (Self::plain([column.name.clone()]), Vec::new()),
                Kind::Category if goes_on => {
                    let encoding = Encoding::Labels(Vec::new());
                    let mut own = Self::of(vec![Input { column: column.name.clone(), encoding }]);
                    own.inputs[0].admit(column);
                    (own, Vec::new())
                }
                _ => Self::fit_with(&[column], TextUse::Unused, &Run::default()),
            };
            inputs.extend_from_slice(&own.inputs);
            set_aside.extend(unusable);
        }
        (Self::of(inputs), set_aside)
    }

    /// Makes a missing number an error from now on.
    pub fn require_numbers(&mut self) {
        if let Some(count) = self.numbered_count() {
            return self.inputs = Inputs::numbered(count, Encoding::Required);
        }
        let plain = self.inputs.iter_mut().filter(|input| input.encoding == Encoding::Plain);
        plain.for_each(|input| input.encoding = Encoding::Required);
    }

    /// Takes the plain numbers among these training features to be indices of levels.
    ///
    /// Features that are codes already gain any levels that they lack.
    pub fn take_as_codes(&mut self, x: &Matrix) -> Result<()> {
        let (mut highest, mut stray) = (vec![0.0f64; x.columns()], None);
        let is_plain =
            |j: usize| matches!(self.inputs[j].encoding, Encoding::Plain | Encoding::Code(_));
        for row in x.iter() {
            row.for_each(|j, cell| {
                highest[j] = highest[j].max(cell);
                if f64::from(cell as u32) != cell && !cell.is_nan() && is_plain(j) {
                    stray = stray.or(Some((j, cell)));
                }
            });
        }
        if let Some((j, cell)) = stray {
            let name = &self.inputs[j].column;
            return Err(Error::Input(format!(
                "`{name}` holds {cell}, but a category's code is a whole number from 0"
            )));
        }
        for (Input { column, encoding }, highest) in self.inputs.iter_mut().zip(highest) {
            let known = match *encoding {
                Encoding::Plain => 0,
                Encoding::Code(levels) => levels,
                _ => continue,
            };
            ensure!(highest < MOST_CODES, Input, "`{column}` has codes over {MOST_CODES}");
            *encoding = Encoding::Code(known.max(highest as u32 + 1));
        }
        Ok(())
    }

    /// Whether every feature is a column's number as it is.
    pub fn is_plain(&self) -> bool {
        let is_plain = |input: &Input| {
            matches!(input.encoding, Encoding::Plain | Encoding::Required | Encoding::Code(_))
        };
        self.inputs.iter().all(is_plain) && !self.has_text()
    }

    /// Checks features that did not come from [`Encoder::encode`].
    pub fn check(&self, x: &Matrix) -> Result<()> {
        let (given, wanted) = (x.columns(), self.width());
        ensure!(given == wanted, Input, "there are {given} features, not {wanted}");
        let mut result = Ok(());
        if !are_finite(x.values()) {
            for row in x.iter() {
                row.for_each(|j, cell| {
                    if !cell.is_finite() && result.is_ok() {
                        result = self.inputs()[j].accept(cell);
                    }
                });
            }
        }
        result
    }
}

impl Input {
    pub(super) fn accept(&self, cell: f64) -> Result<()> {
        let name = &self.column;
        ensure!(!cell.is_infinite(), Input, "`{name}` holds {cell}, and must be finite");
        ensure!(
            !cell.is_nan() || self.encoding != Encoding::Required,
            Input,
            "`{name}` has a missing cell (NaN), which this model has no way to fill\n\
             help: fill it, or learn again with preprocess set to \"standard\""
        );
        Ok(())
    }
}

vectorized! {
    fn are_finite(cells: &[f64]) -> bool {
        cells.iter().fold(true, |all, cell| all & cell.is_finite())
    }
}

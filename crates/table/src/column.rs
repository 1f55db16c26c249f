//! One column and the four ways in which its cells are stored.

use std::borrow::Cow;

use foldhash::{HashMap, HashMapExt};

use crate::{Kind, Spelling};

/// A named, typed column.
#[derive(Debug, Clone)]
pub struct Column {
    /// Its header.
    pub name: String,
    /// What it holds.
    pub kind: Kind,
    /// How its cells were written.
    pub spelling: Spelling,
    /// Its cells.
    pub values: Values,
}

impl Column {
    /// A column of any kind; [`Values`] says which storage suits which kind.
    pub fn new(name: impl Into<String>, kind: Kind, values: Values) -> Self {
        Self { name: name.into(), kind, spelling: Spelling::default(), values }
    }

    /// A number column, in which NaN is a missing cell.
    pub fn numbers(name: impl Into<String>, values: Vec<f64>) -> Self {
        Self::new(name, Kind::Number, Values::Numbers(values))
    }

    /// A category column, in which an empty label is a missing cell.
    pub fn categories<S: AsRef<str>>(
        name: impl Into<String>,
        labels: impl IntoIterator<Item = S>,
    ) -> Self {
        Self::new(name, Kind::Category, Values::Levels(labels.into_iter().collect()))
    }

    /// A column of free text.
    pub fn texts<S: AsRef<str>>(
        name: impl Into<String>,
        cells: impl IntoIterator<Item = S>,
    ) -> Self {
        Self::new(name, Kind::Text, Values::Strings(cells.into_iter().collect()))
    }

    /// Each cell as text, with numbers as `number` writes them and nothing for a missing cell.
    pub fn written(&self, number: impl Fn(f64) -> String) -> Vec<String> {
        let Some(values) = self.values.to_numbers() else {
            let levels = self.values.to_levels();
            return (0..levels.codes.len())
                .map(|row| levels.get(row).unwrap_or_default().into())
                .collect();
        };
        let write = |&value: &f64| match self.kind {
            _ if value.is_nan() => String::new(),
            Kind::Date => crate::written_date(value),
            _ => number(value),
        };
        values.iter().map(write).collect()
    }

    /// A column of the given rows, which must ascend.
    pub fn select(&self, rows: &[u32]) -> Self {
        Self { name: self.name.clone(), values: self.values.select(rows), ..*self }
    }
}

/// The cells of a column.
#[derive(Debug, Clone)]
pub enum Values {
    /// Numbers, numeric identifiers, or dates as seconds since 1970. NaN is missing.
    Numbers(Vec<f64>),
    /// Numbers that are mostly zero.
    Sparse(SparseNumbers),
    /// Categories and booleans.
    Levels(Levels),
    /// Identifiers and free text. An empty string is missing.
    Strings(Strings),
}

impl Values {
    /// The number of cells.
    pub fn len(&self) -> usize {
        match self {
            Self::Numbers(values) => values.len(),
            Self::Sparse(sparse) => sparse.len,
            Self::Levels(levels) => levels.codes.len(),
            Self::Strings(strings) => strings.ends.len(),
        }
    }

    /// Whether there are no cells.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of missing cells.
    pub fn missing(&self) -> usize {
        match self {
            Self::Numbers(values) | Self::Sparse(SparseNumbers { values, .. }) => {
                values.iter().filter(|value| value.is_nan()).count()
            }
            Self::Levels(levels) => levels.codes.iter().filter(|&&c| c == Levels::MISSING).count(),
            Self::Strings(strings) => strings.iter().filter(|cell| cell.is_empty()).count(),
        }
    }

    /// The numbers that are stored: none for labels and strings, and no zeros if sparse.
    pub fn stored_numbers(&self) -> &[f64] {
        match self {
            Self::Numbers(values) | Self::Sparse(SparseNumbers { values, .. }) => values,
            Self::Levels(_) | Self::Strings(_) => &[],
        }
    }

    /// The lowest and highest finite number, if there is one.
    pub fn finite_range(&self) -> Option<[f64; 2]> {
        let has_zeros = matches!(self, Self::Sparse(sparse) if sparse.values.len() < sparse.len);
        // Separate lanes and plain comparisons let this vectorise.
        let start = if has_zeros { [0.0; 2] } else { [f64::MAX, f64::MIN] };
        let [mut lows, mut highs] = start.map(|end| [end; 8]);
        let mut widen = |cells: &[f64]| {
            for ((low, high), &cell) in lows.iter_mut().zip(&mut highs).zip(cells) {
                // Infinities become NaN, which no comparison passes.
                let cell = cell + 0.0 * cell;
                *low = if cell < *low { cell } else { *low };
                *high = if cell > *high { cell } else { *high };
            }
        };
        let (whole, rest) = self.stored_numbers().as_chunks::<8>();
        whole.iter().for_each(|cells| widen(cells));
        widen(rest);
        let range =
            [lows.into_iter().fold(f64::MAX, f64::min), highs.into_iter().fold(f64::MIN, f64::max)];
        (range[0] <= range[1]).then_some(range)
    }

    /// Every cell as a number, if they are stored as numbers.
    pub fn to_numbers(&self) -> Option<Cow<'_, [f64]>> {
        match self {
            Self::Numbers(values) => Some(Cow::Borrowed(values)),
            Self::Sparse(sparse) => {
                let mut dense = vec![0.0; sparse.len];
                for (&row, &value) in sparse.rows.iter().zip(&sparse.values) {
                    dense[row as usize] = value;
                }
                Some(Cow::Owned(dense))
            }
            Self::Levels(_) | Self::Strings(_) => None,
        }
    }

    /// Every cell as a label. Numbers take their shortest spelling, so `2.0` is the label `2`.
    pub fn to_levels(&self) -> Cow<'_, Levels> {
        match self {
            Self::Levels(levels) => Cow::Borrowed(levels),
            Self::Strings(strings) => Cow::Owned(strings.iter().collect()),
            Self::Numbers(_) | Self::Sparse(_) => {
                Cow::Owned(Levels::of_numbers(&self.to_numbers().unwrap_or_default()))
            }
        }
    }

    fn select(&self, rows: &[u32]) -> Self {
        let picks = rows.iter().map(|&row| row as usize);
        match self {
            Self::Numbers(values) => Self::Numbers(picks.map(|row| values[row]).collect()),
            Self::Strings(strings) => Self::Strings(picks.map(|row| strings.get(row)).collect()),
            Self::Levels(Levels { codes, names }) => Self::Levels(Levels {
                codes: picks.map(|row| codes[row]).collect(),
                names: names.clone(),
            }),
            Self::Sparse(sparse) => {
                let kept = sparse.rows.iter().zip(&sparse.values);
                let kept =
                    kept.filter_map(|(row, &v)| Some((rows.binary_search(row).ok()? as u32, v)));
                let (kept_rows, values) = kept.unzip();
                Self::Sparse(SparseNumbers { len: rows.len(), rows: kept_rows, values })
            }
        }
    }
}

/// The cells of a number column that are not zero.
#[derive(Debug, Clone, Default)]
pub struct SparseNumbers {
    /// The number of cells, zeros included.
    pub len: usize,
    /// Where the stored cells are, ascending.
    pub rows: Vec<u32>,
    /// The stored cells. NaN is missing.
    pub values: Vec<f64>,
}

/// Labels, each stored once.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Levels {
    /// For each row, an index into `names`, or [`Levels::MISSING`].
    pub codes: Vec<u32>,
    /// The distinct labels.
    pub names: Vec<String>,
}

impl Levels {
    /// The code of a missing cell.
    pub const MISSING: u32 = u32::MAX;

    /// The label of a row, unless it is missing.
    pub fn get(&self, row: usize) -> Option<&str> {
        self.names.get(self.codes[row] as usize).map(String::as_str)
    }

    /// The number of rows with each label.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.names.len()];
        let present = self.codes.iter().filter(|&&code| code != Self::MISSING);
        present.for_each(|&code| counts[code as usize] += 1);
        counts
    }

    fn of_numbers(numbers: &[f64]) -> Self {
        let (mut names, mut known) = (Vec::new(), HashMap::new());
        // Adding zero turns -0 into 0.
        let codes = numbers.iter().map(|number| number + 0.0).map(|number| match number.is_nan() {
            true => Self::MISSING,
            false => *known.entry(number.to_bits()).or_insert_with(|| {
                names.push(number.to_string());
                names.len() as u32 - 1
            }),
        });
        Self { codes: codes.collect(), names }
    }
}

impl<S: AsRef<str>> FromIterator<S> for Levels {
    fn from_iter<I: IntoIterator<Item = S>>(labels: I) -> Self {
        let mut names = Vec::new();
        let mut known = HashMap::from_iter([(String::new(), Self::MISSING)]);
        let codes = labels.into_iter().map(|label| {
            known.get(label.as_ref()).copied().unwrap_or_else(|| {
                let code = names.len() as u32;
                names.push(label.as_ref().to_owned());
                known.insert(label.as_ref().to_owned(), code);
                code
            })
        });
        Self { codes: codes.collect(), names }
    }
}

/// Strings in one buffer.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Strings {
    text: String,
    ends: Vec<usize>,
}

impl Strings {
    /// Adds a cell.
    pub fn push(&mut self, cell: &str) {
        self.text.push_str(cell);
        self.ends.push(self.text.len());
    }

    /// The cell of a row.
    pub fn get(&self, row: usize) -> &str {
        let start = row.checked_sub(1).map_or(0, |above| self.ends[above]);
        &self.text[start..self.ends[row]]
    }

    /// The cells in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.ends.len()).map(|row| self.get(row))
    }
}

impl<S: AsRef<str>> FromIterator<S> for Strings {
    fn from_iter<I: IntoIterator<Item = S>>(cells: I) -> Self {
        let mut strings = Self::default();
        cells.into_iter().for_each(|cell| strings.push(cell.as_ref()));
        strings
    }
}

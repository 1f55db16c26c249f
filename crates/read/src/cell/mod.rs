//! What one cell could mean, taken alone.

mod date;
mod number;

pub(crate) use date::{date_of_number, date_text, is_day_number, seconds_of};
pub(crate) use number::{LARGEST_EXACT, Point, plain, short_plain};

/// Missing in any column. Case matters: `Na` is sodium and `Nan` a name.
pub const MARKERS: [&str; 22] = [
    "", "?", "NA", "N/A", "n/a", "NaN", "nan", "NAN", "-nan", "NaT", "NULL", "null", "<NA>", "\\N",
    "#N/A", "#NA", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!",
];
/// Missing among numbers or dates, in any case, but real labels elsewhere.
pub const PLACEHOLDERS: [&str; 15] = [
    "none", "na", "n/a", "n.a.", "nan", "null", "nil", "missing", "-", "--", "---", "–", "—", ".",
    "..",
];

/// The broad sort of a cell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    Missing,
    Placeholder,
    Number,
    Date,
    Word,
}

/// A detail of how a number or date was written, which bears on its column's kind or spelling.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Trait {
    None,
    /// An integer with leading zeros, or with too many digits for a quantity.
    Code,
    /// The unit is a currency, which needs no other cell to vouch for it.
    Money,
    /// A date with points between its parts, which by custom has the day first.
    Dotted,
}

/// What a cell could mean.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Reading {
    pub class: Class,
    /// Its value with a decimal point or the month first, then with a decimal comma or the day
    /// first. NaN where it cannot be read that way.
    pub values: [f64; 2],
    /// A hash of the unit or currency beside a number, or 0.
    pub unit: u32,
    pub detail: Trait,
    /// Whether it has a comma, and not a point, where either would be in doubt.
    pub comma: bool,
}

impl Reading {
    pub const fn of_class(class: Class) -> Self {
        Self { class, values: [f64::NAN; 2], unit: 0, detail: Trait::None, comma: false }
    }

    /// Reads a trimmed cell.
    pub fn of(text: &str) -> Self {
        if let Some(reading) = number::read(text).or_else(|| date::read(text)) {
            reading
        } else if MARKERS.contains(&text) {
            Self::of_class(Class::Missing)
        } else if PLACEHOLDERS.iter().any(|word| word.eq_ignore_ascii_case(text)) {
            Self::of_class(Class::Placeholder)
        } else {
            Self::of_class(Class::Word)
        }
    }

    /// Which of the two spellings this cell proves, if only one can be read.
    pub fn proves(&self) -> Option<bool> {
        let [first, second] = self.values.map(f64::is_nan);
        (first != second).then_some(first)
    }

    /// Whether the two spellings give two values.
    pub fn is_doubtful(&self) -> bool {
        (self.values[0] - self.values[1]).abs() > 0.0
    }

    pub fn is_value(&self) -> bool {
        matches!(self.class, Class::Number | Class::Date)
    }
}

/// Whether a label means yes or no: `true`, `false`, `yes`, `no` or their initials, in any case.
pub fn truth(label: &str) -> Option<bool> {
    // Zeros and ones make a number column, not a boolean one.
    let label = label.trim();
    gumption_table::truth(label).filter(|_| !matches!(label, "0" | "1"))
}

/// A cell without its padding.
#[inline]
pub(crate) fn trim(text: &str) -> &str {
    match text.as_bytes() {
        [b'!'..=b'~'] | [b'!'..=b'~', .., b'!'..=b'~'] | [] => text,
        _ => text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{feff}')),
    }
}

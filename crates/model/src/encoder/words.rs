//! Features and their values in the words of the table that they came from.

use gumption_table::written_date;

use super::{DatePart, Encoding, Input, SECONDS_A_DAY};

impl Input {
    /// The column's name, with the part of it if it is a date or a text.
    pub fn name(&self) -> String {
        let part = match &self.encoding {
            Encoding::Has(term) => return format!("{} has {term:?}", self.column),
            Encoding::Word(term) => &format!("weight of {term:?}"),
            Encoding::Piece(term) => &format!("weight of the characters {term:?}"),
            Encoding::Hashed(hash) => &format!("weight of the words with hash {hash}"),
            Encoding::Date(DatePart::Year) => "year",
            Encoding::Date(DatePart::Month) => "month",
            Encoding::Date(DatePart::Day) => "day of the month",
            Encoding::Date(DatePart::DayOfYear) => "day of the year",
            Encoding::Date(DatePart::Weekday) => "weekday (Monday is 0)",
            Encoding::Date(DatePart::Hour) => "hour",
            _ => return self.column.clone(),
        };
        format!("{part} {} {}", if self.is_term() { "in" } else { "of" }, self.column)
    }

    /// Whether it comes from text.
    pub fn is_term(&self) -> bool {
        use Encoding::{Has, Hashed, Piece, Word};
        matches!(self.encoding, Word(_) | Piece(_) | Hashed(_) | Has(_))
    }

    /// The labels whose indices its values are, if they are such.
    pub fn levels(&self) -> Option<&[String]> {
        match &self.encoding {
            Encoding::Category(levels) | Encoding::Labels(levels) => Some(levels),
            _ => None,
        }
    }

    /// The name of the number that it is.
    pub fn quantity(&self) -> String {
        match self.encoding {
            Encoding::Date(DatePart::Days) => format!("days from 1970 to {}", self.column),
            Encoding::Boolean | Encoding::Has(_) => {
                format!("{} (1 if true, 0 if false)", self.name())
            }
            _ => self.name(),
        }
    }

    /// How many values it has, if they name things and do not measure them.
    pub fn level_count(&self) -> Option<usize> {
        match self.encoding {
            Encoding::Boolean | Encoding::Has(_) => Some(2),
            Encoding::Code(levels) => Some(levels as usize),
            _ => self.levels().map(<[String]>::len),
        }
    }

    /// Whether its values name things.
    pub fn is_nominal(&self) -> bool {
        self.level_count().is_some()
    }

    /// The label, truth or date that a value stands for; `None` if it is a number or missing.
    pub fn label(&self, value: f64) -> Option<String> {
        match &self.encoding {
            _ if value.is_nan() => None,
            Encoding::Boolean | Encoding::Has(_) => Some((value > 0.5).to_string()),
            Encoding::Date(DatePart::Days) => Some(written_date((value * SECONDS_A_DAY).round())),
            _ => self.levels()?.get(value as usize).cloned(),
        }
    }
}

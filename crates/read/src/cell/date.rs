//! Dates and times in their usual spellings, as seconds since 1970.
//!
//! A time with an offset becomes UTC, which is how Parquet, Arrow and JSON hold the same instant.

use jiff::{
    Timestamp,
    civil::{Date, DateTime},
    tz::Offset,
};

use super::{Class, Reading, Trait};

const DAY: f64 = 86_400.0;
/// The years 1954 to 2119, as spreadsheets count days.
const SERIAL_DAYS: std::ops::Range<f64> = 2e4..8e4;
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// The position of the name that `word` spells or abbreviates.
fn position(names: &[&str], word: &str) -> Option<usize> {
    let begins = |name: &&str| name.get(..word.len()).is_some_and(|n| n.eq_ignore_ascii_case(word));
    if word.len() < 3 { None } else { names.iter().position(begins) }
}

pub(super) fn month(word: &str) -> Option<u32> {
    position(&MONTHS, word).map(|month| month as u32 + 1)
}

pub(crate) fn seconds_of(moment: DateTime) -> f64 {
    moment.duration_since(DateTime::constant(1970, 1, 1, 0, 0, 0, 0)).as_secs_f64()
}

/// The start of a day, or NaN if the calendar has no such day.
fn midnight(year: u32, month: u32, day: u32) -> f64 {
    let date =
        || Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok();
    date().map_or(f64::NAN, |date| seconds_of(date.into()))
}

/// Seconds since 1970 in ISO 8601.
pub(crate) fn date_text(seconds: f64) -> String {
    match Timestamp::from_microsecond((seconds * 1e6).round() as i64) {
        Ok(instant) if seconds % DAY == 0.0 => Offset::UTC.to_datetime(instant).date().to_string(),
        Ok(instant) => Offset::UTC.to_datetime(instant).to_string(),
        Err(_) => seconds.to_string(),
    }
}

/// The day written as `20240131`, or NaN.
fn date_of_digits(number: f64) -> f64 {
    let digits = number as u32;
    match f64::from(digits) == number && (10_000_000..30_000_000).contains(&digits) {
        true => midnight(digits / 10_000, digits / 100 % 100, digits % 100),
        false => f64::NAN,
    }
}

/// Whether a number could be a spreadsheet's count of days, or a day written as `20240131`.
pub(crate) fn is_day_number(number: f64) -> bool {
    SERIAL_DAYS.contains(&number) || !date_of_digits(number).is_nan()
}

/// What a number means in a column known to hold dates, going by its size, or NaN.
pub(crate) fn date_of_number(number: f64) -> f64 {
    const SPREADSHEET_1970: f64 = 25_569.0;
    match number {
        1e3..3e3 if number.fract() == 0.0 => midnight(number as u32, 1, 1),
        _ if SERIAL_DAYS.contains(&number) => ((number - SPREADSHEET_1970) * DAY).round(),
        1e8..1e10 => number,
        1e11..1e13 => number / 1e3,
        _ => date_of_digits(number),
    }
}

/// A third of a date.
#[derive(Clone, Copy)]
enum Part {
    /// A value and its number of digits.
    Digits(u32, usize),
    Month(u32),
}

#[derive(Clone, Copy)]
struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    fn take(&mut self, wanted: impl Fn(u8) -> bool) -> &'a str {
        let end = self.0.bytes().position(|b| !wanted(b)).unwrap_or(self.0.len());
        let taken;
        (taken, self.0) = self.0.split_at(end);
        taken
    }

    fn eat(&mut self, word: &str) -> bool {
        let found = self.0.get(..word.len()).is_some_and(|next| next.eq_ignore_ascii_case(word));
        if found {
            self.0 = &self.0[word.len()..];
        }
        found
    }

    fn digits(&mut self, most: usize) -> Option<(u32, usize)> {
        let digits = self.take(|b| b.is_ascii_digit());
        let value = || digits.bytes().fold(0, |sum, digit| 10 * sum + u32::from(digit - b'0'));
        (1..=most).contains(&digits.len()).then(|| (value(), digits.len()))
    }

    fn gap(&mut self) -> &'a str {
        self.take(|b| matches!(b, b'-' | b'/' | b'.' | b',' | b' '))
    }

    fn part(&mut self) -> Option<Part> {
        match self.take(|b| b.is_ascii_alphabetic()) {
            "" => {
                let (value, length) = self.digits(4)?;
                if self.0.starts_with(['s', 'n', 'r', 't']) {
                    ["st", "nd", "rd", "th"].iter().any(|ending| self.eat(ending));
                }
                Some(Part::Digits(value, length))
            }
            word => month(word).map(Part::Month),
        }
    }

    /// A time of day that ends the cell, less any offset from UTC. A zone's name is dropped.
    fn time(mut self) -> Option<f64> {
        let sixtieths =
            |at: &mut Self| at.digits(2).filter(|&(value, size)| size == 2 && value <= 60);
        let (mut hour, _) = self.digits(2)?;
        let (minute, _) = self.eat(":").then(|| sixtieths(&mut self))??;
        let mut second = if self.eat(":") { f64::from(sixtieths(&mut self)?.0) } else { 0.0 };
        if self.eat(".") || self.eat(",") {
            let (fraction, places) = self.digits(9)?;
            second += f64::from(fraction) / 10_f64.powi(places as i32);
        }
        let mut ahead = 0.0;
        if !self.0.is_empty() {
            self.take(|b| b == b' ');
            if let Some(half) = ["am", "pm"].iter().position(|half| self.eat(half)) {
                hour = (hour <= 12).then_some(hour % 12 + 12 * half as u32)?;
                self.take(|b| b == b' ');
            }
            let zone = self.take(|b| b.is_ascii_uppercase());
            let sign = self.take(|b| b == b'+' || b == b'-');
            let offset = self.take(|b| b.is_ascii_digit() || b == b':');
            if !self.0.is_empty() || zone.len() > 4 || sign.len() != offset.len().min(1) {
                return None;
            }
            if !offset.is_empty() {
                ahead = offset_seconds(offset)? * if sign == "-" { -1.0 } else { 1.0 };
            }
        }
        let seconds = f64::from(3600 * hour + 60 * minute) + second;
        (seconds <= DAY).then_some(seconds - ahead)
    }
}

/// The size of an offset written as `5`, `05`, `0530` or `05:30`.
fn offset_seconds(offset: &str) -> Option<f64> {
    let hours_end = if offset.len() > 2 { offset.len() - 2 } else { offset.len() };
    let (hours, minutes) = offset.split_once(':').unwrap_or(offset.split_at(hours_end));
    let minutes: u8 = if minutes.is_empty() { 0 } else { minutes.parse().ok()? };
    let hours: u8 = hours.parse().ok()?;
    (hours < 24 && minutes < 60).then(|| 3600.0 * f64::from(hours) + 60.0 * f64::from(minutes))
}

pub(super) fn read(text: &str) -> Option<Reading> {
    use Part::{Digits, Month};
    let date = |values: [f64; 2], detail| {
        let reading = Reading { values, detail, ..Reading::of_class(Class::Date) };
        values.iter().any(|value| !value.is_nan()).then_some(reading)
    };
    if !(4..=48).contains(&text.len()) {
        return None;
    }
    let mut at = Cursor(text);
    if text.as_bytes()[1..3].contains(&b':') {
        // `10:00-12:00` is a span, not a time in some zone.
        return date([at.time().filter(|_| !text.contains('-'))?; 2], Trait::None);
    }
    match position(&WEEKDAYS, at.take(|b| b.is_ascii_alphabetic())) {
        Some(_) => _ = at.gap(),
        None => at = Cursor(text),
    }
    let (first, gap, second) = (at.part()?, at.gap(), at.part()?);
    if at.0.is_empty() {
        return match (first, gap, second) {
            (Digits(year @ 1000..3000, 4), "-" | "/", Digits(month, 2))
            | (Digits(month, ..=2), "/", Digits(year @ 1000..3000, 4))
            | (Month(month), _, Digits(year, 4)) => {
                date([midnight(year, month, 1); 2], Trait::None)
            }
            _ => None,
        };
    }
    let (next_gap, third) = (at.gap(), at.part()?);
    let numeric = gap == next_gap && matches!(gap, "-" | "/" | "." | ". ");
    let full =
        |year, size| if size == 4 { year } else { year + if year < 69 { 2000 } else { 1900 } };
    let days = match (first, second, third) {
        (Digits(year, 4), Digits(month, ..=2), Digits(day, ..=2)) if numeric => {
            [midnight(year, month, day); 2]
        }
        (Digits(year, 4), Month(month), Digits(day, ..=2)) => [midnight(year, month, day); 2],
        (Digits(day, ..=2), Month(month), Digits(year, size @ (2 | 4)))
        | (Month(month), Digits(day, ..=2), Digits(year, size @ (2 | 4))) => {
            [midnight(full(year, size), month, day); 2]
        }
        // `1.2.10` is a version.
        (Digits(a, a_size @ ..=2), Digits(b, b_size @ ..=2), Digits(year, size @ (2 | 4)))
            if numeric && (size == 4 || gap == "/" || a_size + b_size == 4) =>
        {
            [midnight(full(year, size), a, b), midnight(full(year, size), b, a)]
        }
        _ => return None,
    };
    let time = match at.0.is_empty() {
        true => 0.0,
        false => (at.eat("T") || !at.gap().is_empty()).then(|| at.time())??,
    };
    let detail = if gap.starts_with('.') { Trait::Dotted } else { Trait::None };
    date(days.map(|day| day + time), detail)
}

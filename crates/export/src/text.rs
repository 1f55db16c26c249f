//! Arithmetic that SQL and Prolog write alike.

use gumption_model::DatePart;

/// The shortest literal that reads back as the same double. Infinities become the largest numbers.
///
/// Prolog needs the point, and DuckDB takes a literal without an exponent for a decimal.
pub fn double(value: f64, needs_exponent: bool) -> String {
    let text = format!("{:?}", value.clamp(f64::MIN, f64::MAX) + 0.0);
    match text.split_once('e') {
        Some((digits, exponent)) if !digits.contains('.') => format!("{digits}.0e{exponent}"),
        None if needs_exponent => text + "e0",
        _ => text,
    }
}

/// The days since 1970 began, counting years from March so that a leap day comes last.
fn days(year: &str, month: &str, day: &str) -> String {
    let is_early = format!("floor((14 - {month}) / 12.0)");
    let (year, month) =
        (format!("({year} - {is_early})"), format!("({month} + 12 * {is_early} - 3)"));
    format!(
        "({day} + floor((153 * {month} + 2) / 5.0) + 365 * {year} + floor({year} / 4.0) \
         - floor({year} / 100.0) + floor({year} / 400.0) - 719469)"
    )
}

/// A part of a date, from its year, month and day and the seconds since midnight.
pub fn date_part(part: DatePart, [year, month, day, seconds]: [&str; 4]) -> String {
    let today = days(year, month, day);
    match part {
        DatePart::Days => format!("({today} * 86400.0 + {seconds}) / 86400.0"),
        DatePart::Year => year.into(),
        DatePart::Month => month.into(),
        DatePart::Day => day.into(),
        DatePart::DayOfYear => format!("{today} - {} + 1", days(year, "1", "1")),
        DatePart::Weekday => format!("{today} + 3 - 7 * floor(({today} + 3) / 7.0)"),
        DatePart::Hour => format!("{seconds} / 3600.0"),
    }
}

//! Units of time, the working week, and how a plan's ticks become numbers and dates.

use std::str::FromStr;

use gumption_core::words::number;
use gumption_table::written_date;

use super::plan::Time;
use crate::Number;

pub(crate) const HOUR: f64 = 3600.0;
pub(crate) const DAY: f64 = 24.0 * HOUR;
/// The first day of 1970 was a Thursday.
const FIRST_WEEKDAY: f64 = 3.0;
/// Times are first counted in these parts of a second.
pub(crate) const GRAINS: f64 = 10_000.0;

/// A unit of working time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Unit {
    Seconds,
    Minutes,
    Hours,
    Days,
    Weeks,
}

impl Unit {
    /// Its name, in the plural.
    pub fn name(self) -> &'static str {
        ["seconds", "minutes", "hours", "days", "weeks"][self as usize]
    }
}

impl FromStr for Unit {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let lower = word.to_lowercase();
        Ok(match lower.strip_suffix('s').filter(|stem| stem.len() > 1).unwrap_or(&lower) {
            "s" | "sec" | "second" => Self::Seconds,
            "m" | "min" | "minute" => Self::Minutes,
            "h" | "hr" | "hour" => Self::Hours,
            "d" | "dy" | "day" | "workday" => Self::Days,
            "w" | "wk" | "week" => Self::Weeks,
            _ => return Err(format!("`{word}` is not seconds, minutes, hours, days or weeks")),
        })
    }
}

/// When work is done. Working days begin on Monday, and at 09:00 unless they last over 15 hours.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Week {
    /// The working hours of a day.
    pub hours_per_day: f64,
    /// The working days of a week.
    pub days_per_week: u8,
}

impl Default for Week {
    fn default() -> Self {
        Self { hours_per_day: 8.0, days_per_week: 5 }
    }
}

impl Week {
    /// The working seconds in a unit. Plain numbers are counted as if they were hours.
    pub(crate) fn seconds(self, unit: Option<Unit>) -> f64 {
        match unit {
            Some(Unit::Seconds) => 1.0,
            Some(Unit::Minutes) => 60.0,
            Some(Unit::Hours) | None => HOUR,
            Some(Unit::Days) => self.day(),
            Some(Unit::Weeks) => self.day() * f64::from(self.days_per_week),
        }
    }

    pub(crate) fn day(self) -> f64 {
        (self.hours_per_day * HOUR).round()
    }

    /// The time of day at which work usually begins.
    pub(crate) fn opening(self) -> f64 {
        if self.hours_per_day > 15.0 { 0.0 } else { 9.0 * HOUR }
    }

    /// The working seconds up to an instant, or up to the end of its day.
    pub(crate) fn worked_by(self, instant: f64, opening: f64, is_whole_day: bool) -> f64 {
        let (day, days) = ((instant / DAY).floor() + FIRST_WEEKDAY, f64::from(self.days_per_week));
        let (week, weekday) = (day.div_euclid(7.0), day.rem_euclid(7.0));
        let today = if is_whole_day { DAY } else { instant.rem_euclid(DAY) - opening };
        let today = if weekday < days { today.clamp(0.0, self.day()) } else { 0.0 };
        (week * days + weekday.min(days)) * self.day() + today
    }

    /// The midnight before that much has been worked, and the time of day.
    pub(crate) fn instant(self, worked: f64, opening: f64, is_finish: bool) -> (f64, f64) {
        let (passed, days) = (worked / self.day(), f64::from(self.days_per_week));
        let workday = if is_finish { passed.ceil() - 1.0 } else { passed.floor() };
        let day = 7.0 * workday.div_euclid(days) + workday.rem_euclid(days) - FIRST_WEEKDAY;
        (day * DAY, opening + worked - workday * self.day())
    }
}

/// What the times of a plan mean.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Calendar {
    /// The grains in a tick.
    pub(crate) tick: i64,
    pub(crate) unit: Option<Unit>,
    pub(crate) week: Week,
    /// The time of day at which work begins.
    pub(crate) opening: f64,
    /// The working seconds from 1970 to time 0, if the plan has dates.
    pub(crate) origin: Option<f64>,
}

impl Default for Calendar {
    fn default() -> Self {
        let week = Week::default();
        Self {
            tick: (HOUR * GRAINS) as i64,
            unit: None,
            week,
            opening: week.opening(),
            origin: None,
        }
    }
}

impl Calendar {
    fn seconds(&self, ticks: Time) -> f64 {
        ticks as f64 * self.tick as f64 / GRAINS
    }

    pub(crate) fn number(&self, ticks: Time) -> Number {
        Number(ticks as f64 * self.tick as f64 / (GRAINS * self.week.seconds(self.unit)))
    }

    /// A length of time with its unit.
    pub fn length(&self, Number(amount): Number) -> String {
        match self.unit.map(Unit::name) {
            Some(name) if amount == 1.0 => format!("1 {}", &name[..name.len() - 1]),
            Some(name) => format!("{} {name}", number(amount)),
            None => number(amount),
        }
    }

    /// Up to `most` evenly spaced days that begin before `end`, each with its time in the plan's
    /// unit. There are none if the plan has no dates.
    pub fn days(&self, end: f64, most: usize) -> Vec<(f64, String)> {
        let Some(origin) = self.origin else { return Vec::new() };
        let (day, unit) = (self.week.day(), self.week.seconds(self.unit));
        let [first, last] = [origin, origin + end * unit].map(|own| (own / day).ceil() as i64);
        let (step, week) =
            (((last - first) as usize).div_ceil(most), self.week.days_per_week.into());
        let step = if 2 * step > week { step.next_multiple_of(week) } else { step.max(1) };
        let begun = (first..last).step_by(step).map(|count| count as f64 * day);
        begun
            .map(|worked| {
                (
                    (worked - origin) / unit,
                    written_date(self.week.instant(worked, self.opening, false).0),
                )
            })
            .collect()
    }

    /// A finish that falls between two working days belongs to the first, and a start to the second.
    pub(crate) fn date(&self, ticks: Time, is_finish: bool) -> Option<String> {
        let origin = self.origin?;
        let (midnight, time) =
            self.week.instant(origin + self.seconds(ticks), self.opening, is_finish);
        let counts_days = [origin, self.seconds(1)].iter().all(|own| own % self.week.day() == 0.0);
        if counts_days {
            return Some(written_date(midnight));
        }
        let written = written_date(midnight + time.round());
        Some(match written.strip_suffix(":00") {
            Some(short) => short.into(),
            None if written.contains(':') => written,
            None => written + " 00:00",
        })
    }
}

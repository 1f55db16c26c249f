//! Earliest starts and deadlines: dates, times of day, and times after the start.

use gumption_core::{Error, Result, ensure};
use gumption_table::written_date;

use super::{Role, cells::Span, times::Reader};
use crate::schedule::{
    Unit,
    calendar::{DAY, HOUR},
};

/// The year 1982, as spreadsheets count days.
const FIRST_DAY_NUMBER: f64 = 30_000.0;

/// What a cell says, in seconds unless it is a span.
#[derive(Debug, Clone, Copy)]
enum Typed {
    After(Span),
    TimeOfDay(f64),
    Date { instant: f64, is_whole_day: bool },
}

#[derive(Debug, Clone, Copy)]
pub enum Moment {
    After(Span),
    /// The working seconds since 1970, and whether what was typed is outside working time.
    On {
        worked: f64,
        is_moved: bool,
    },
}

pub struct Windows {
    /// Each row's earliest start, and each row's deadline.
    pub moments: [Vec<Option<Moment>>; 2],
    /// When time 0 is, if the plan has dates.
    pub origin: Option<f64>,
    /// The time of day at which work begins.
    pub opening: f64,
    pub notes: Vec<String>,
}

/// A date with its time on the wall, and then any offset from UTC.
fn without_zone(cell: &str) -> (&str, Option<&str>) {
    let time = cell.find(':').filter(|&at| at > 2);
    let at = time.and_then(|time| Some(time + cell[time..].find(['+', '-', 'Z'])?));
    let is_offset =
        |at: &usize| cell[at + 1..].bytes().all(|own| own.is_ascii_digit() || own == b':');
    at.filter(is_offset).map_or((cell, None), |at| (cell[..at].trim_end(), Some(&cell[at..])))
}

impl Reader<'_> {
    /// `work` is the sum of the durations' numbers.
    pub fn windows(&self, work: f64) -> Result<Windows> {
        self.refuse_mixed_zones()?;
        let typed = [self.typed(Role::Earliest, work)?, self.typed(Role::Deadline, work)?];
        let (week, mut notes) = (self.options.week, Vec::new());
        let start = self.start(&typed, &mut notes)?;
        let time = start.map_or(0.0, |own| own.rem_euclid(DAY));
        let is_early = self.options.start.is_some() && time > 0.0 && time < week.opening();
        let opening = if is_early { time } else { week.opening() };
        let origin = start.map(|own| week.worked_by(own, opening, false));
        let first = origin.map(|own| week.instant(own, opening, false));
        if let Some((start, (midnight, time))) = start.zip(first) {
            let begins = written_date(midnight + time);
            if is_early {
                notes
                    .push(format!("work begins on {begins}, and at that time on each working day"));
            } else if start != midnight && start != midnight + time {
                notes
                    .push(format!("the start is outside working time, so work begins on {begins}"));
            }
        }
        let on = |instant: f64, is_whole_day| {
            let worked = week.worked_by(instant, opening, is_whole_day);
            let is_kept = |is_finish| {
                let (midnight, time) = week.instant(worked, opening, is_finish);
                instant == if is_whole_day { midnight } else { midnight + time }
            };
            Moment::On { worked, is_moved: !is_kept(true) && (is_whole_day || !is_kept(false)) }
        };
        let moment = |row: usize, typed: Typed| {
            match (typed, first) {
            (Typed::After(span), _) => Ok(Moment::After(span)),
            (Typed::Date { instant, is_whole_day }, _) => Ok(on(instant, is_whole_day)),
            (Typed::TimeOfDay(time), Some((midnight, _))) => Ok(on(midnight + time, false)),
            // Both readings agree if work begins at midnight.
            (Typed::TimeOfDay(time), None) if time == 0.0 || opening == 0.0 => {
                Ok(Moment::After(Span { amount: time / HOUR, unit: Some(Unit::Hours) }))
            }
            (Typed::TimeOfDay(_), None) => Err(self.sheet.error(row, "it has a time of day, but the plan has no dates\n\
                 help: give a start, as in --start \"2030-01-31 08:00\", or write a time after the start as `1 h 30 min`")),
        }
        };
        let [earliest, deadlines] = typed.map(|column| {
            let cells = column.into_iter().enumerate();
            cells
                .map(|(row, own)| own.map(|own| moment(row, own)).transpose())
                .collect::<Result<_>>()
        });
        Ok(Windows { moments: [earliest?, deadlines?], origin, opening, notes })
    }

    fn refuse_mixed_zones(&self) -> Result<()> {
        let fields = self.sheet.all(Role::Earliest).chain(self.sheet.all(Role::Deadline));
        let cells = fields.flat_map(|own| &own.cells).chain(&self.options.start);
        let mut zones = cells.filter_map(|cell| without_zone(cell).1);
        let plain = |zone: &str| zone.replace([':', '+', 'Z'], "").trim_end_matches('0').to_owned();
        let Some(first) = zones.next() else { return Ok(()) };
        match zones.find(|own| plain(own) != plain(first)) {
            Some(other) => Err(Error::Input(format!(
                "{} has times in two zones, `{first}` and `{other}`\nhelp: write local times, without offsets",
                self.sheet.file
            ))),
            None => Ok(()),
        }
    }

    fn typed(&self, role: Role, work: f64) -> Result<Vec<Option<Typed>>> {
        let mut typed = vec![None; self.sheet.rows()];
        let Some(field) = self.sheet.field(role) else { return Ok(typed) };
        let spans =
            Vec::from_iter(field.filled().map(|(row, cell)| (row, cell, self.parse(role, cell))));
        // One such time as `36:00` shows that the column counts elapsed time.
        let has_clocks = spans.iter().all(|(_, cell, span)| {
            !cell.contains(':') || span.is_none_or(|own| own.amount <= 24.0)
        });
        // A spreadsheet's count of days, or `20300131`, would be a time far beyond all the work.
        let is_far =
            |own: Span| own.unit.is_none() && own.amount >= FIRST_DAY_NUMBER.max(4.0 * work);
        let mut dated = vec![""; self.sheet.rows()];
        for (row, cell, span) in spans {
            typed[row] = span.map(|own| match has_clocks && cell.contains(':') {
                true => Typed::TimeOfDay((own.amount * HOUR).round()),
                false => Typed::After(own),
            });
            dated[row] = if span.is_none_or(is_far) { without_zone(cell).0 } else { "" };
        }
        if dated.iter().all(|cell| cell.is_empty()) {
            return Ok(typed);
        }
        let instants = (self.dates)(&field.name, &dated)?;
        for (row, (cell, instant)) in
            dated.iter().zip(instants).enumerate().filter(|own| !own.1.0.is_empty())
        {
            if (0.0..=DAY).contains(&instant) {
                typed[row] = Some(Typed::TimeOfDay(instant));
            } else if !instant.is_nan() {
                let is_whole_day = role == Role::Deadline && !cell.contains(':');
                typed[row] = Some(Typed::Date { instant, is_whole_day });
            } else if typed[row].is_none() {
                let cause = format!(
                    "`{cell}` in column `{}` is neither a date nor a length of time",
                    field.name
                );
                return Err(self.sheet.error(row, cause));
            }
        }
        Ok(typed)
    }

    /// The instant from which work may begin, if the plan has dates.
    fn start(
        &self,
        typed: &[Vec<Option<Typed>>; 2],
        notes: &mut Vec<String>,
    ) -> Result<Option<f64>> {
        let [earliest, deadline] = typed.each_ref().map(|own| {
            let dates = own.iter().filter_map(|own| match own {
                Some(Typed::Date { instant, .. }) => Some(*instant),
                _ => None,
            });
            dates.reduce(f64::min)
        });
        let Some(start) = &self.options.start else {
            let file = self.sheet.file;
            ensure!(
                earliest.is_some() || deadline.is_none(),
                Input,
                "{file} has dates for deadlines, but none for the start\nhelp: say when work begins, as in --start 2030-01-31"
            );
            notes
                .extend(earliest.map(|_| {
                    "work begins on the first of the earliest starts; see --start".into()
                }));
            return Ok(earliest);
        };
        let instants = (self.dates)("start", &[without_zone(start).0]).unwrap_or_default();
        let instant =
            instants.first().copied().filter(|own| !own.is_nan() && !(0.0..=DAY).contains(own));
        instant.map(Some).ok_or_else(|| {
            Error::Usage(format!("the start `{start}` is not a date such as 2030-01-31"))
        })
    }
}

//! Durations, lags, earliest starts and deadlines, brought to one unit and then to whole ticks.

use gumption_core::{Error, Result, words::number};
use gumption_table::truth;

use super::{
    DateReader, Role, TableOptions,
    cells::{self, Span},
    columns::Sheet,
    links::Written,
    mentions::Lag,
    moments::{Moment, Windows},
    outline::Outline,
};
use crate::schedule::{
    Calendar, Unit,
    calendar::GRAINS,
    plan::{Link, MOST_TICKS, Plan},
};

pub struct Reader<'a> {
    pub sheet: &'a Sheet<'a>,
    pub options: &'a TableOptions,
    pub dates: DateReader<'a>,
}

impl Reader<'_> {
    /// Gives the plan its times, links and calendar, and says what was assumed.
    pub fn read(
        &self,
        links: &[Written],
        outline: &Outline,
        plan: &mut Plan,
    ) -> Result<Vec<String>> {
        let Self { sheet, options, .. } = self;
        let duration =
            |row| if outline.is_summary(row) { Ok(Span::default()) } else { self.duration(row) };
        let durations: Vec<Span> = (0..sheet.rows()).map(duration).collect::<Result<_>>()?;
        let lag = |own: &Written| match (own.lag, durations[own.link.before]) {
            (Some(Lag::Time(span)), _) => Ok(Some(span)),
            (Some(Lag::Share(share)), Span { amount, unit }) => {
                Ok(Some(Span { amount: share * amount, unit }))
            }
            (None, _) => self.span(Role::Lag, own.link.after),
        };
        let lags: Vec<Span> = links
            .iter()
            .map(|own| lag(own).map(Option::unwrap_or_default))
            .collect::<Result<_>>()?;
        let work = durations.iter().map(|own| own.amount).sum();
        let Windows { moments: windows, origin, opening, mut notes } = self.windows(work)?;
        for (row, task) in plan.tasks.iter_mut().enumerate() {
            let is_moved = matches!(windows[1][row], Some(Moment::On { is_moved: true, .. }));
            task.typed_deadline =
                sheet.cell(Role::Deadline, row).filter(|_| is_moved).map(Into::into);
        }
        let offsets = windows.iter().flat_map(|own| own.iter().enumerate()).filter_map(
            |(row, own)| match own {
                Some(Moment::After(span)) => Some((row, *span)),
                _ => None,
            },
        );
        let others = Vec::from_iter(
            links.iter().map(|own| own.row).zip(lags.iter().copied()).chain(offsets),
        );
        let unit = self.unit(&durations, &others, origin.is_some())?;

        let week = options.week;
        let seconds = |span: &Span| span.amount * week.seconds(span.unit.or(unit));
        let [earliest, deadlines] = windows.map(|own| {
            Vec::from_iter(own.into_iter().map(|own| match own? {
                Moment::After(span) => Some(seconds(&span)),
                Moment::On { worked, .. } => Some(worked - origin?),
            }))
        });
        let lengths = [&durations, &lags].map(|own| Vec::from_iter(own.iter().map(seconds)));
        let all = lengths.iter().flatten().chain(earliest.iter().chain(&deadlines).flatten());
        // Ever coarser grains are tried, until the whole plan can be counted in ticks.
        for power in 0..12 {
            let grain = 10i64.pow(power);
            let grains = |seconds: f64| (seconds * GRAINS / grain as f64).round() as i64;
            let whole = grains(week.seconds(unit));
            let tick = Some(cells::greatest_divisor(all.clone().map(|&own| grains(own))))
                .filter(|&own| own > 0)
                .unwrap_or(whole.max(1));
            let ticks = |seconds: f64| grains(seconds) / tick;
            for (row, task) in plan.tasks.iter_mut().enumerate() {
                (task.duration, task.earliest) =
                    (ticks(lengths[0][row]), earliest[row].map_or(0, ticks).max(0));
                task.deadline = deadlines[row].map(|own| ticks(own).clamp(-MOST_TICKS, MOST_TICKS));
            }
            let timed = |(own, &lag): (&Written, &f64)| Link {
                lag: ticks(lag).max(-MOST_TICKS),
                ..own.link
            };
            plan.links = links.iter().zip(&lengths[1]).map(timed).collect();
            plan.calendar =
                Calendar { tick: tick.saturating_mul(grain), unit, week, opening, origin };
            if plan.horizon() <= MOST_TICKS {
                let step = plan.calendar.length(plan.calendar.number(1));
                let is_moved = |&own: &f64| {
                    (grains(own) as f64 * grain as f64 / GRAINS - own).abs() > 1e-7 * own.abs()
                };
                notes.extend(
                    all.clone()
                        .any(is_moved)
                        .then(|| format!("times are rounded to multiples of {step}")),
                );
                let units = || {
                    durations
                        .iter()
                        .chain(others.iter().map(|own| &own.1))
                        .filter_map(|own| own.unit)
                        .chain(unit)
                };
                if origin.is_some()
                    || units().max() >= Some(Unit::Days) && units().min() < units().max()
                {
                    let (hours, days) = (number(week.hours_per_day), week.days_per_week);
                    notes.push(format!("a day is {hours} hours and a week {days} days, from Monday; see --hours-per-day and --days-per-week"));
                }
                return Ok(notes);
            }
        }
        Err(Error::Unsupported(format!("{}: the plan is too long to be counted", sheet.file)))
    }

    pub fn parse(&self, role: Role, cell: &str) -> Option<Span> {
        let span = cells::span(cell, self.options.decimal_comma, self.options.week)?;
        Some(Span { unit: span.unit.or(self.sheet.field(role)?.unit), ..span })
    }

    fn span(&self, role: Role, row: usize) -> Result<Option<Span>> {
        let parse = |cell: &str| {
            self.parse(role, cell).ok_or_else(|| {
                let help = match cell.contains(',') {
                    true => "say what the comma means, with --decimal comma or --decimal point",
                    false => {
                        "write a number, with seconds, minutes, hours, days or weeks if you like"
                    }
                };
                self.sheet.error(row, format!("`{cell}` is not a length of time\nhelp: {help}"))
            })
        };
        self.sheet.cell(role, row).map(parse).transpose()
    }

    fn duration(&self, row: usize) -> Result<Span> {
        let sheet = self.sheet;
        if sheet
            .cell(Role::Duration, row)
            .is_some_and(|cell| cell.eq_ignore_ascii_case("milestone"))
        {
            return Ok(Span::default());
        }
        let is_marked = |cell: &str| truth(cell).unwrap_or(cell != "0");
        match self.span(Role::Duration, row)? {
            Some(span) if span.amount < 0.0 => Err(sheet.error(row, "a duration cannot be negative")),
            Some(span) => {
                let beside = sheet.cell(Role::Unit, row).map(str::parse).transpose();
                Ok(Span { unit: span.unit.or(beside.map_err(|cause: String| sheet.error(row, cause))?), ..span })
            }
            None if sheet.cell(Role::Milestone, row).is_some_and(is_marked) => Ok(Span::default()),
            None => Err(sheet.error(row, "it has no duration\nhelp: give one, or 0 for a milestone; delete the row if it is a heading")),
        }
    }

    /// The unit of the answer, which is also that of plain numbers. It is never guessed from a mixture.
    fn unit(
        &self,
        durations: &[Span],
        others: &[(usize, Span)],
        has_dates: bool,
    ) -> Result<Option<Unit>> {
        if let Some(told) =
            self.options.unit.or(self.sheet.field(Role::Duration).and_then(|own| own.unit))
        {
            return Ok(Some(told));
        }
        let is_plain = |span: &Span| span.unit.is_none() && span.amount != 0.0;
        let mut units = Vec::from_iter(
            durations.iter().filter(|own| own.amount != 0.0).filter_map(|own| own.unit),
        );
        units.sort();
        let has_units = !units.is_empty() || others.iter().any(|own| own.1.unit.is_some());
        let unclear = durations.iter().position(is_plain).filter(|_| has_units);
        let unclear = unclear.or(others
            .iter()
            .find(|own| is_plain(&own.1) && units.first() != units.last())
            .map(|own| own.0));
        if let Some(row) = unclear {
            let help = "help: write the unit, or give that of plain numbers, as in --unit days";
            return Err(self
                .sheet
                .error(row, format!("a time here has no unit, though others have\n{help}")));
        }
        let commonest = units.chunk_by(|a, b| a == b).max_by_key(|run| run.len()).map(|run| run[0]);
        Ok(commonest
            .or(others.iter().find_map(|own| own.1.unit))
            .or(has_dates.then_some(Unit::Days)))
    }
}

//! Job-shop files, in the forms of the OR-Library and of Taillard.

use std::collections::BTreeMap;

use gumption_core::{
    Error, Result, ensure,
    words::{choices, counted, excerpt},
};

use super::plan::{End, Link, MOST_TICKS, Plan, Resource, Task};

#[derive(Debug)]
struct Line {
    number: usize,
    values: Vec<i64>,
}

/// Lines of numbers that no prose interrupts, and the name that the prose before them gave.
#[derive(Debug, Default)]
struct Instance<'a> {
    name: Option<&'a str>,
    lines: Vec<Line>,
}

/// A step's machine and duration, each with the line that it is on.
type Step = [(i64, usize); 2];

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.trim_start_matches('\u{feff}').split(if text.contains('\n') { '\n' } else { '\r' })
}

fn words(line: &str) -> impl Iterator<Item = &str> + Clone {
    let is_gap = |c: char| c.is_whitespace() || matches!(c, ',' | ';' | '\u{1a}');
    line.split('#').next().unwrap_or_default().split(is_gap).filter(|word| !word.is_empty())
}

/// The name of the text's kind of shop, if it is one of those that are not read.
fn other_shop(text: &str) -> Option<&'static str> {
    let is_flow = |line: &str| line.trim().eq_ignore_ascii_case("processing times :");
    if lines(text).take(5).any(is_flow) {
        return Some("flow shop");
    }
    // Below three counts, a job lists its steps, and a step its pairs of a machine and a duration.
    let is_flexible_job = |line: &str| {
        let mut numbers = words(line).map(|word| word.parse::<u16>().ok().map(usize::from));
        for _ in 0..numbers.next()?? {
            let choices = numbers.next()??;
            numbers.nth((2 * choices).checked_sub(1)?)??;
        }
        numbers.next().is_none().then_some(())
    };
    let mut filled = lines(text).filter(|line| words(line).next().is_some());
    let counts = Vec::from_iter(words(filled.next()?).map(|word| word.parse::<f64>().is_ok()));
    filled.next().filter(|_| counts == [true; 3]).and_then(is_flexible_job)?;
    Some("flexible job shop")
}

/// Whether a text begins as a shop does: after any prose, with the counts on their own line.
pub fn is_job_shop(text: &str) -> bool {
    let is_number = |word: &str| word.parse::<i64>().is_ok();
    let mut numeric =
        lines(text).filter(|line| words(line).next().is_some() && words(line).all(is_number));
    let is_table = lines(text)
        .take(20)
        .any(|line| line.to_lowercase().contains("duration") && !line.contains('#'));
    other_shop(text).is_some()
        || !is_table && numeric.next().is_some_and(|line| matches!(words(line).count(), 2 | 4 | 6))
}

fn instances<'a>(text: &'a str, file: &str) -> Result<Vec<Instance<'a>>> {
    let mut all = vec![Instance::default()];
    for (number, line) in (1..).zip(lines(text)) {
        let (last, own) = (all.len() - 1, words(line));
        let is_label = |word: &str| ["times", "machines"].contains(&&*word.to_lowercase());
        let stray = own.clone().find(|word| word.parse::<i64>().is_err());
        let values = Vec::from_iter(own.clone().filter_map(|word| word.parse().ok()));
        match stray {
            None if !values.is_empty() => all[last].lines.push(Line { number, values }),
            Some(word)
                if !all[last].lines.is_empty()
                    && 2 * values.len() >= own.clone().count()
                    && !line.contains("nstance") =>
            {
                return Err(Error::Input(format!(
                    "{file}:{number}: `{}` is not a whole number",
                    excerpt(word)
                )));
            }
            Some(_) if !all[last].lines.is_empty() && !own.clone().all(is_label) => {
                all.push(Instance::default())
            }
            _ => {}
        }
        if let ["instance", name] =
            Vec::from_iter(words(line.trim_start_matches(['#', ' '])).take(3))[..]
        {
            all.extend(all.last().is_some_and(|own| !own.lines.is_empty()).then(Instance::default));
            all.last_mut().into_iter().for_each(|own| own.name = Some(name));
        }
    }
    all.retain(|own| !own.lines.is_empty());
    Ok(all)
}

fn chosen<'a>(all: &'a [Instance], wanted: Option<&str>, file: &str) -> Result<&'a Instance<'a>> {
    let count = counted(all.len(), "job shop");
    ensure!(
        !all.is_empty(),
        Input,
        "{file} holds no job shop\nhelp: begin with the numbers of jobs and machines"
    );
    let Some(wanted) = wanted else {
        let Some(second) = all.get(1) else { return Ok(&all[0]) };
        return Err(Error::Input(format!(
            "{file}:{}: a second job shop begins here, of {count} in all\nhelp: choose one by name or position, as in --instance 1",
            second.lines[0].number
        )));
    };
    let named =
        all.iter().find(|own| own.name.is_some_and(|name| name.eq_ignore_ascii_case(wanted)));
    let placed = || all.get(wanted.parse::<usize>().ok()?.checked_sub(1)?);
    named.or_else(placed).ok_or_else(|| {
        let names = Vec::from_iter(all.iter().filter_map(|own| own.name));
        let help = if names.is_empty() {
            "help: give a position, from 1".into()
        } else {
            choices(wanted, &names)
        };
        Error::Usage(format!("{file} holds {count}, and none is `{wanted}`\n{help}"))
    })
}

fn cells(line: &Line) -> impl Iterator<Item = (i64, usize)> {
    line.values.iter().map(|&value| (value, line.number))
}

/// Each job's steps, from the lines below the counts.
fn steps(
    rows: &[Line],
    jobs: usize,
    machines: usize,
    file: &str,
) -> Result<Option<Vec<Vec<Step>>>> {
    let pairs = |cells: &[(i64, usize)]| cells.as_chunks().0.to_vec();
    if rows.len() == jobs {
        let job = |row: &Line| {
            let place = format!("{file}:{}", row.number);
            ensure!(
                row.values.len().is_multiple_of(2),
                Input,
                "{place}: a job needs pairs of a machine and a duration, but this one has {}",
                counted(row.values.len(), "number")
            );
            let mut steps = pairs(&Vec::from_iter(cells(row)));
            steps.pop_if(|[machine, duration]| (machine.0, duration.0) == (-1, -1));
            Ok(steps)
        };
        return rows.iter().map(job).collect::<Result<_>>().map(Some);
    }
    let all = Vec::from_iter(rows.iter().flat_map(cells));
    if Some(all.len()) != jobs.checked_mul(2 * machines) {
        return Ok(None);
    }
    let (times, routes) = all.split_at(all.len() / 2);
    let is_route =
        |route: &[(i64, usize)]| route.iter().all(|own| (0..=machines as i64).contains(&own.0));
    // Taillard gives all the times and then all the machines. Otherwise long jobs are just wrapped.
    let is_taillard = rows.iter().all(|row| row.values.len() == machines);
    let both = times.chunks(machines).zip(routes.chunks(machines));
    Ok(Some(match is_taillard || is_route(routes) && !is_route(times) {
        true => both
            .map(|(times, route)| route.iter().zip(times).map(|(&a, &b)| [a, b]).collect())
            .collect(),
        false => all.chunks(2 * machines).map(pairs).collect(),
    }))
}

impl Plan {
    /// Reads the `text` of a job-shop file, which errors call `file`.
    ///
    /// If it holds several, `instance` is the name of one, or its position counted from 1.
    pub fn from_job_shop(text: &str, file: &str, instance: Option<&str>) -> Result<Self> {
        if let Some(kind) = other_shop(text) {
            let help = "help: state it in MiniZinc, and see `gumption solve --register`";
            return Err(Error::Unsupported(format!(
                "{file} is a {kind}, which is not read\n{help}"
            )));
        }
        let all = instances(text, file)?;
        let lines = &chosen(&all, instance, file)?.lines;
        let (head, rows) = (format!("{file}:{}", lines[0].number), &lines[1..]);
        let ([jobs @ 1..=MOST_TICKS, machines @ 1..=MOST_TICKS]
        | [jobs @ 1..=MOST_TICKS, machines @ 1..=MOST_TICKS, _, _, ..]) = lines[0].values[..]
        else {
            return Err(Error::Input(format!(
                "{head}: expected the numbers of jobs and of machines"
            )));
        };
        let Some(steps) = steps(rows, jobs as usize, machines as usize, file)? else {
            let (jobs, rows) = (counted(jobs as usize, "job"), counted(rows.len(), "line"));
            return Err(Error::Input(format!(
                "{head}: this announces {jobs}, but is followed by {rows}\nhelp: give each job one line"
            )));
        };
        let lowest = i64::from(steps.iter().flatten().all(|step| step[0].0 != 0));
        let (mut plan, mut places) = (Self::default(), BTreeMap::new());
        for (job, own) in (1..).zip(&steps) {
            for (step, &[(machine, line), (duration, duration_line)]) in (1..).zip(own) {
                let highest = machines - 1 + lowest;
                ensure!(
                    (lowest..=highest).contains(&machine),
                    Input,
                    "{file}:{line}: machine {machine} is not among {lowest} to {highest}"
                );
                ensure!(
                    duration >= 0,
                    Input,
                    "{file}:{duration_line}: a duration cannot be {duration}"
                );
                places.insert(machine as usize, 0);
                let (at, needs) = (plan.tasks.len(), vec![(machine as usize, 1)]);
                let link =
                    || Link { before: at - 1, after: at, ends: [End::Finish, End::Start], lag: 0 };
                plan.links.extend((step > 1).then(link));
                let name = format!("job {job} step {step}");
                plan.tasks.push(Task { name, job: Some(job), duration, needs, ..Task::default() });
            }
        }
        for (machine, place) in &mut places {
            *place = plan.resources.len();
            plan.resources.push(Resource {
                name: format!("machine {machine}"),
                capacity: 1,
                portion: 1.0,
            });
        }
        plan.tasks.iter_mut().for_each(|task| task.needs[0].0 = places[&task.needs[0].0]);
        ensure!(!plan.tasks.is_empty(), Input, "{head}: no job has any step");
        ensure!(
            plan.horizon() <= MOST_TICKS,
            Unsupported,
            "{file}: the durations add up to over {MOST_TICKS}\nhelp: use a larger unit"
        );
        Ok(plan)
    }
}

//! The report of a solved problem: Gantt charts, and the course of objective and bound.

use gumption_core::words::{figure, listed, number, percent};
use gumption_report::{Bar, Bars, Block, Chart, Gantt, Lane, Mark, Page, Series, Table};

use super::{Answer, Number, Placed, Schedule, Step};

/// A page lists no more rows, and draws no more lanes or bars.
const MOST_ROWS: usize = 1000;
const MOST_LANES: usize = 300;
const MOST_BARS: usize = 20_000;
/// A chart cuts longer names short, so they get a number in front.
const UNCUT_NAME: usize = 36;
const CRITICAL: usize = 1;

impl Answer {
    /// The answer as a page.
    pub fn page(&self, title: &str) -> Page {
        let mut page = Page::new(title);
        let (course, figures, name) = match self {
            Self::Plan(own) => (&own.course[..], [own.objective, own.bound], "makespan"),
            Self::FlatZinc(own) => (
                &own.course[..],
                [own.objective, own.bound].map(|own| own.map(|own| Number(own as f64))),
                "objective",
            ),
            Self::Cnf { .. } => (&[][..], [None; 2], ""),
            Self::Colouring { colouring, course } => (
                &course[..],
                [colouring.objective, colouring.bound].map(|own| Some(Number(own as f64))),
                "colours",
            ),
        };
        let unit = if let Self::Plan(own) = self { own.unit } else { None };
        let fact = |(name, value): (&str, Option<Number>)| {
            Some([name.into(), value?.to_string(), unit.unwrap_or_default().into()])
        };
        let status = ["status".into(), self.status().to_string(), String::new()];
        let facts =
            [status].into_iter().chain([name, "bound"].into_iter().zip(figures).filter_map(fact));
        page.section("", "", vec![Block::Facts(facts.collect()), Block::Text(self.verdict())]);
        match self {
            Self::Plan(schedule) => describe(schedule, &mut page),
            Self::FlatZinc(own) => {
                let outputs = own.solution.iter().filter_map(|own| own.as_object()).flatten();
                let rows = outputs
                    .map(|(name, value)| vec![name.clone(), value.to_string().replace(',', ", ")]);
                page.section("Solution", "", table(&["output", "value"], rows.collect()));
            }
            Self::Cnf { .. } => {}
            Self::Colouring { colouring, .. } => {
                let mut classes = vec![Vec::new(); colouring.objective];
                (1..)
                    .zip(&colouring.colours)
                    .for_each(|(vertex, &own)| classes[own as usize - 1].push(format!("{vertex}")));
                let rows =
                    (1..).zip(classes).map(|(own, class)| vec![format!("{own}"), class.join(" ")]);
                page.section("Colouring", "", table(&["colour", "vertices"], rows.collect()));
            }
        }
        page.section(
            "The search",
            "The best answer lies between the two lines.",
            Vec::from_iter(chart(course, name, figures[1])),
        );
        page
    }
}

/// A table whose last column may wrap, unless it has no rows.
fn table(header: &[impl ToString], mut rows: Vec<Vec<String>>) -> Vec<Block> {
    let more = rows.len().saturating_sub(MOST_ROWS);
    rows.truncate(MOST_ROWS);
    let (header, prose) =
        (header.iter().map(ToString::to_string).collect(), vec![header.len() - 1]);
    let table =
        (!rows.is_empty()).then(|| Block::Table(Table { header, rows, prose, ..Table::default() }));
    table
        .into_iter()
        .chain((more > 0).then(|| Block::Text(format!("And {more} more rows."))))
        .collect()
}

fn chart(course: &[Step], name: &str, bound: Option<Number>) -> Option<Block> {
    let last = Step { bound, ..*course.last().filter(|_| course.len() > 1)? };
    let stairs = |name: &str, value: fn(&Step) -> Option<Number>| {
        let mut points: Vec<[f64; 2]> = Vec::new();
        for step in course.iter().chain([&last]) {
            let Some(Number(height)) = value(step) else { continue };
            let seconds = step.seconds.max(1e-4);
            points.extend(points.last().map(|before| [seconds, before[1]]));
            points.push([seconds, height]);
        }
        Series::new(name, Mark::Line, points)
    };
    let series = vec![stairs("best so far", |own| own.objective), stairs("bound", |own| own.bound)];
    let note = format!("The last gain came after {} s.", figure(last.seconds));
    let chart = Chart::new("Objective and bound", "seconds", name, series);
    Some(Block::Chart(Chart { is_logarithmic: [true, false], note, ..chart }))
}

/// A sentence with quotation marks for its backticks.
fn quoted(sentence: &str) -> String {
    let marks = [""].into_iter().chain(["“", "”"].into_iter().cycle());
    marks.zip(sentence.split('`')).flat_map(|(mark, part)| [mark, part]).collect()
}

fn describe(schedule: &Schedule, page: &mut Page) {
    if let Some(conflict) = &schedule.conflict {
        let rows = conflict.requirements.iter().map(|own| vec![quoted(own)]).collect();
        page.section(
            "The conflict",
            conflict.to_string().lines().next().unwrap_or_default(),
            table(&["requirement"], rows),
        );
    }
    let Some(Number(end)) = schedule.objective else { return };
    let is_job_shop = schedule.tasks[0].job.is_some();
    let charts =
        [(!is_job_shop).then(|| by_task(schedule, end)), by_resource(schedule, end, is_job_shop)];
    page.section("Schedule", "", charts.into_iter().flatten().map(Block::Gantt).collect());
    page.section("Resources", "", Vec::from_iter(loads(schedule, end)));
    if !is_job_shop {
        let mut rows = schedule.rows();
        page.section("Tasks", "", table(&rows.remove(0), rows));
    }
}

/// A chart with its axis and key, and no lanes yet.
fn frame(schedule: &Schedule, title: &str, end: f64) -> Gantt {
    let ticks = schedule.calendar.days(end, 9);
    let axis = if ticks.is_empty() { schedule.unit.unwrap_or("time") } else { "working time" };
    let key =
        vec![("critical: leads to the end without a gap".into(), CRITICAL), ("other".into(), 0)];
    Gantt { title: title.into(), axis: axis.into(), end, ticks, key, ..Gantt::default() }
}

fn bar(task: &Placed, label: &str) -> Bar {
    let [from, to] = [(&task.start_date, task.start), (&task.finish_date, task.finish)]
        .map(|(date, time)| date.clone().unwrap_or_else(|| time.to_string()));
    let tip = format!("{}: {from} to {to}\n{}", task.task, task.resources);
    Bar {
        span: [task.start.0, task.finish.0],
        colour: if task.critical { CRITICAL } else { 0 },
        label: label.into(),
        tip,
    }
}

fn by_task(schedule: &Schedule, end: f64) -> Gantt {
    let is_long = schedule.tasks.len() > MOST_LANES;
    let mut tasks =
        Vec::from_iter(schedule.tasks.iter().zip(1..).filter(|own| own.0.critical || !is_long));
    tasks.sort_by(|(a, _), (b, _)| {
        a.start.0.total_cmp(&b.start.0).then(a.finish.0.total_cmp(&b.finish.0))
    });
    tasks.truncate(MOST_LANES);
    let end = tasks.iter().map(|own| own.0.finish.0).reduce(f64::max).unwrap_or(end);
    let lanes = Vec::from_iter(tasks.into_iter().map(|(task, place): (_, usize)| Lane {
        name: match &task.id {
            _ if task.task.chars().count() <= UNCUT_NAME => task.task.clone(),
            Some(id) if *id != task.task => format!("{id} {}", task.task),
            _ => format!("{place} {}", task.task),
        },
        bars: vec![bar(task, &task.resources)],
        window: task.window.map(|own| own.map(|own| own.0).filter(|&own| own <= end)),
    }));
    let notes = [
        is_long.then(|| {
            format!(
                "Of {} tasks, only the first {} critical ones are drawn.",
                schedule.tasks.len(),
                lanes.len()
            )
        }),
        lanes
            .iter()
            .any(|lane| lane.window != [None; 2])
            .then(|| "Brackets mark earliest starts and deadlines.".into()),
    ];
    let note = Vec::from_iter(notes.into_iter().flatten()).join(" ");
    Gantt { lanes, note, ..frame(schedule, "By task", end) }
}

fn by_resource(schedule: &Schedule, end: f64, is_job_shop: bool) -> Option<Gantt> {
    let lane = |(name, capacity): &(String, f64)| {
        let name =
            if *capacity == 1.0 { name.clone() } else { format!("{name} ({})", number(*capacity)) };
        Lane { name, ..Lane::default() }
    };
    let mut lanes = Vec::from_iter(schedule.resources.iter().map(lane));
    for task in schedule.tasks.iter().filter(|own| own.finish > own.start) {
        let own = match task.job {
            Some(job) => Bar { colour: (job - 1) % 10, ..bar(task, &job.to_string()) },
            None => bar(task, &task.task),
        };
        task.needs.iter().for_each(|need| lanes[need.0].bars.push(own.clone()));
    }
    let fits = |count: &usize| {
        lanes[..*count].iter().map(|own| own.bars.len()).sum::<usize>() <= MOST_BARS
    };
    let shown =
        (2..=lanes.len().min(MOST_LANES)).take_while(fits).last().unwrap_or(lanes.len().min(1));
    let left_out = lanes.split_off(shown).into_iter().map(|lane| lane.name);
    let note = match left_out.len() {
        0 if is_job_shop => "Each bar has the number of its job.".into(),
        0 => String::new(),
        _ => format!("Not drawn: {}.", listed(left_out)),
    };
    let frame = frame(schedule, if is_job_shop { "By machine" } else { "By resource" }, end);
    let key = if is_job_shop { Vec::new() } else { frame.key.clone() };
    (!lanes.is_empty()).then_some(Gantt { lanes, note, key, ..frame })
}

/// The busiest resources, which are those worth having more of.
fn loads(schedule: &Schedule, end: f64) -> Option<Block> {
    let mut bars = Vec::from_iter(schedule.resources.iter().map(|own| (own.0.clone(), 0.0)));
    for task in schedule.tasks.iter().filter(|own| own.finish > own.start) {
        for &(at, amount) in &task.needs {
            bars[at].1 +=
                100.0 * amount * (task.finish.0 - task.start.0) / (schedule.resources[at].1 * end);
        }
    }
    bars.sort_by(|a, b| b.1.total_cmp(&a.1));
    bars.truncate(20);
    let (name, busiest) = bars.first()?;
    let note = format!("{name} is the busiest, at {} of its capacity.", percent(busiest / 100.0));
    bars.iter_mut().for_each(|bar| bar.1 = bar.1.round());
    bars.push(("(full capacity)".into(), 100.0));
    Some(Block::Bars(Bars { title: "Percentage in use".into(), bars, note, is_wide: true }))
}

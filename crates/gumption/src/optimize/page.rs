//! The report of a study: its course, its best trial, and any front or archive.

use gumption_core::words::{counted, figure, number};
use gumption_report::{Block, Chart, Grid, Mark, Page, Series, Table};

use super::{Attempt, Found, Plan, Summary};

/// An archive is drawn with at most so many cells each way.
const MOST_CELLS: u32 = 50;
const MOST_ROWS: usize = 100;

/// A page for one summary, or for several by different methods with the best first.
pub fn page(plan: &Plan, summaries: &[Summary], attempts: &[Attempt]) -> Page {
    let mut page = Page::new("Optimisation");
    let Some(first) = summaries.first() else { return page };
    let goal = &plan.objectives[0];
    let direction = if goal.is_maximised { "higher is better" } else { "lower is better" };
    let facts = vec![
        [
            format!("best {}", goal.name),
            first.objective.map_or("none".into(), number),
            direction.into(),
        ],
        ["method".into(), first.method.to_string(), first.reason.unwrap_or_default().into()],
        ["trials".into(), first.trials.to_string(), format!("{} failed", first.failures)],
    ];
    let mut blocks =
        vec![Block::Facts(facts), Block::Chart(course(&goal.name, summaries, attempts))];
    blocks.extend(fronts(plan, summaries));
    blocks.extend(archive(plan, &first.archive));
    page.section("", "", blocks);
    if first.front.is_empty() {
        let parts = first.best.iter().flat_map(|own| plan.parts(&own.point)).take(MOST_ROWS);
        let rows =
            parts.map(|(own, numbers)| vec![own.name.clone(), own.written(numbers)]).collect();
        let header = vec!["parameter".into(), "value".into()];
        page.section(
            "The best trial",
            "",
            vec![Block::Table(Table { header, rows, prose: vec![1], ..Table::default() })],
        );
    } else {
        let names = plan.objectives.iter().map(|own| own.name.clone());
        let header = names.chain(["parameters".into()]).collect();
        let row = |own: &Found| {
            own.objectives.iter().map(|&x| number(x)).chain([described(plan, own)]).collect()
        };
        let (rows, count) =
            (first.front.iter().take(MOST_ROWS).map(row).collect(), plan.objectives.len());
        let table = Table {
            header,
            rows,
            figures: (0..count).collect(),
            prose: vec![count],
            ..Table::default()
        };
        page.section(
            "The front",
            "None of these beats another in every objective.",
            vec![Block::Table(table)],
        );
    }
    page
}

fn described(plan: &Plan, found: &Found) -> String {
    let pairs = plan.parts(&found.point).map(|(own, numbers)| match numbers {
        [x] if own.labels.is_empty() => format!("{}={}", own.name, number(*x)),
        _ => format!("{}={}", own.name, own.written(numbers)),
    });
    gumption_core::words::listed(Vec::from_iter(pairs).into_iter())
}

fn course(name: &str, summaries: &[Summary], attempts: &[Attempt]) -> Chart {
    let mut series = Vec::from_iter(summaries.iter().map(|summary| {
        let ends = summary.curve.iter().skip(1).map(|own| own.0).chain([summary.trials]);
        let steps = summary
            .curve
            .iter()
            .zip(ends)
            .flat_map(|(&(from, x), to)| [[from as f64, x], [to as f64, x]]);
        Series::new(summary.method.to_string(), Mark::Line, steps.collect())
    }));
    let dots = Vec::from_iter(
        attempts.iter().filter_map(|own| Some([own.trial as f64 + 1.0, *own.objectives.first()?])),
    );
    series.extend(
        (1..5000).contains(&dots.len()).then(|| Series::new("each trial", Mark::Dots, dots)),
    );
    let heights = series.iter().flat_map(|own| &own.points).map(|own| own[1]);
    let [low, high] =
        heights.fold([f64::MAX, f64::MIN], |[low, high], x| [low.min(x), high.max(x)]);
    Chart {
        is_logarithmic: [false, low > 0.0 && high > 50.0 * low],
        ..Chart::new("The best so far", "trials", name, series)
    }
}

/// A chart for each pair among the first four objectives.
fn fronts(plan: &Plan, summaries: &[Summary]) -> Vec<Block> {
    let pairs =
        (0..plan.objectives.len().min(4)).flat_map(|up| (0..up).map(move |across| [across, up]));
    let chart = |pair: [usize; 2]| {
        let series = summaries.iter().map(|summary| {
            let points =
                summary.front.iter().map(|own| pair.map(|at| own.objectives[at])).collect();
            let tips = summary.front.iter().map(|own| described(plan, own)).collect();
            Series { tips, ..Series::new(summary.method.to_string(), Mark::Dots, points) }
        });
        let [across, up] = pair.map(|at| &plan.objectives[at].name);
        Block::Chart(Chart::new("The trade-off", across, up, series.collect()))
    };
    pairs.map(chart).collect()
}

/// The first two axes, each cell shaded by the rank of its best.
fn archive(plan: &Plan, elites: &[Found]) -> Option<Block> {
    let axes = Vec::from_iter(
        plan.settings
            .axes
            .iter()
            .take(2)
            .map(|&own| super::Axis { cells: own.cells.min(MOST_CELLS), ..own }),
    );
    let (across, rows) = (axes.first()?.cells, axes.get(1).map_or(1, |own| own.cells));
    let (goal, mut ranked) = (&plan.objectives[0], Vec::from_iter(elites));
    ranked.sort_by(|a, b| goal.turned(b.objectives[0]).total_cmp(&goal.turned(a.objectives[0])));
    let mut cells = vec![(0.0, String::new()); (across * rows) as usize];
    for (rank, elite) in ranked.iter().enumerate() {
        let place = |at: usize| axes.get(at).map_or(0, |own| own.cell(elite.behaviour[at]));
        let shade = 0.15 + rank as f64 / ranked.len() as f64;
        cells[((rows - 1 - place(1)) * across + place(0)) as usize] =
            (shade, figure(elite.objectives[0]));
    }
    let mut labels = [0, 1].map(|at| match axes.get(at) {
        Some(own) => Vec::from_iter((0..own.cells).map(|cell| {
            number(own.low + (own.high - own.low) * (f64::from(cell) + 0.5) / f64::from(own.cells))
        })),
        None => vec![String::new()],
    });
    labels[1].reverse();
    Some(Block::Grid(Grid {
        title: "The best of each behaviour".into(),
        axes: [0, 1].map(|at| plan.behaviours.get(at).cloned().unwrap_or_default()),
        labels,
        cells,
        note: format!(
            "{} filled. Darker is better, and blank was never reached.",
            counted(elites.len(), "cell")
        ),
    }))
}

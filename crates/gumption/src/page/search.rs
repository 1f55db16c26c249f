//! The sections about one search: its result, its leaderboard and its data.

use gumption_automl::Entry;
use gumption_core::words::{counted, figure, interval, listed, number, percent, size};
use gumption_report::{Block, Chart, Mark, Page, Series, Table};

use super::strings;
use crate::{ColumnSummary, Description, Report, Suspect};

const MOST_COLUMNS: usize = 100;

pub fn headline(page: &mut Page, report: &Report) {
    let Report { metric, leaderboard, .. } = report;
    let better = if metric.higher_is_better() { "higher" } else { "lower" };
    let around = |limits: Option<[f64; 2]>| {
        limits.map_or(String::new(), |_| format!("95% interval {}", interval(limits)))
    };
    let rows = if report.items.is_some() { "items" } else { "rows" };
    let mut facts =
        vec![[format!("{metric} on new {rows}"), figure(report.score), around(report.interval)]];
    let tested =
        report.test.iter().flat_map(|test| &test.metrics).filter(|own| own.metric == *metric);
    facts.extend(tested.map(|own| {
        [format!("{metric} on the test {rows}"), figure(own.score), around(own.interval)]
    }));
    let guess = report.baseline().map(figure);
    facts.extend(
        guess.map(|guess| ["Guessing the average".into(), guess, format!("{better} is better")]),
    );
    if let Some(model) = leaderboard.iter().find(|entry| entry.weight == 1.0) {
        let cost = format!("{}, {:.1} µs a row", size(model.bytes), model.predict_us_per_row);
        facts.push(["Model".into(), model.name.clone(), cost]);
    }
    let task = format!("{}; {}", counted(report.columns.len(), "column"), report.task);
    facts.push(match report.items.as_ref().and_then(|items| items.split_once(' ')) {
        Some((count, what)) => ["Items".into(), count.into(), what.into()],
        None => ["Rows".into(), report.rows.to_string(), task],
    });
    let sentences = report
        .sacrifice()
        .into_iter()
        .chain(report.self_training())
        .chain(report.promise())
        .map(Block::Text);
    let warnings = report.warnings.iter().cloned().map(Block::Warning);
    page.section(
        "",
        "",
        [Block::Facts(facts)].into_iter().chain(sentences).chain(warnings).collect(),
    );
}

pub fn leaderboard(page: &mut Page, report: &Report) {
    let (header, rows) = report.leaderboard_table();
    let strong =
        report.shown().enumerate().filter(|own| own.1.weight == 1.0).map(|own| own.0).collect();
    let table = Table { header, rows, figures: vec![1, 3, 4, 5, 6, 7], strong, ..Table::default() };
    let candidates = || {
        report
            .leaderboard
            .iter()
            .filter(|entry| entry.family != "baseline" && entry.score.is_some())
    };
    let mut families = Vec::new();
    candidates().for_each(|entry| {
        families.extend((!families.contains(&entry.family)).then_some(entry.family))
    });
    let scores = || candidates().filter_map(|entry| entry.score);
    let is_spread = scores().fold(0.0, f64::max) > 20.0 * scores().fold(f64::MAX, f64::min)
        && scores().all(|own| own > 0.0);
    let chart = |title: &str, axis: &str, cost: fn(&Entry) -> f64| {
        let series = families.iter().map(|&family| {
            let own = candidates().filter(|entry| entry.family == family);
            let (points, tips) = own
                .filter_map(|entry| Some(([cost(entry), entry.score?], entry.name.clone())))
                .unzip();
            Series { tips, ..Series::new(family, Mark::Dots, points) }
        });
        let chart = Chart::new(title, axis, &report.metric.to_string(), series.collect());
        Block::Chart(Chart { is_logarithmic: [true, is_spread], ..chart })
    };
    let mut blocks = vec![
        Block::Table(table),
        chart("Score against time to learn", "seconds", |entry| entry.fit_seconds.max(1e-4)),
        chart("Score against time to predict", "µs a row", |entry| {
            entry.predict_us_per_row.max(1e-3)
        }),
        chart("Score against size", "bytes", |entry| entry.bytes as f64),
    ];
    let tried = candidates().count().saturating_sub(1);
    if tried == 1 {
        blocks.truncate(1);
    }
    let tried = counted(tried, "candidate");
    let about = format!(
        "{tried} on {}. The table has the best of each learner, and all that the model uses.",
        report.validation()
    );
    page.section("Leaderboard", &about, blocks);
}

pub fn data(page: &mut Page, report: &Report, Description { rows, columns }: &Description) {
    let row = |column: &ColumnSummary| {
        let aside = report.set_aside.iter().find(|aside| aside.column == column.name);
        let role = if column.name == report.target {
            "the target"
        } else {
            aside.map_or("", |aside| aside.reason)
        };
        let values = match column {
            ColumnSummary { range: Some([low, high]), mean: Some(mean), .. } => {
                format!("{} to {}, mean {}", number(*low), number(*high), figure(*mean))
            }
            ColumnSummary { dates: Some([first, last]), .. } => format!("{first} to {last}"),
            ColumnSummary { levels: Some(levels), commonest, .. } => {
                let shares = commonest.iter().map(|(label, count)| {
                    format!("{label} {}", percent(*count as f64 / *rows as f64))
                });
                format!("{}: {}", counted(*levels, "label"), listed(shares))
            }
            _ => String::new(),
        };
        let missing = if column.missing > 0 {
            percent(column.missing as f64 / *rows as f64)
        } else {
            String::new()
        };
        vec![column.name.clone(), column.kind.to_string(), missing, values, role.into()]
    };
    let table = Table {
        header: strings(["column", "kind", "missing", "values", "not an input"]),
        rows: columns.iter().take(MOST_COLUMNS).map(row).collect(),
        figures: vec![2],
        prose: vec![0, 3],
        ..Table::default()
    };
    let cut = if columns.len() > MOST_COLUMNS {
        format!(", of which the first {MOST_COLUMNS} are listed")
    } else {
        String::new()
    };
    let about = format!("{} and {}{cut}.", counted(*rows, "row"), counted(columns.len(), "column"));
    page.section(
        "Data",
        &about,
        [Block::Table(table)]
            .into_iter()
            .chain(report.notes.iter().cloned().map(Block::Text))
            .collect(),
    );
}

pub fn mislabelled(page: &mut Page, suspects: &[Suspect]) {
    let (header, rows) = Suspect::table(suspects);
    let table = (!rows.is_empty()).then(|| {
        Block::Table(Table {
            header,
            rows,
            figures: vec![0, 3],
            prose: vec![4],
            ..Table::default()
        })
    });
    page.section("Likely mislabelled", Suspect::ABOUT, table.into_iter().collect());
}

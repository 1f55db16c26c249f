//! The pages of the agents' commands.

use gumption_agents::{
    Comparison, Entry, Method, Policy, Replay, Report,
    devaluation::Group,
    prediction::{Errors, Prediction},
};
use gumption_core::{Result, words::figure};
use gumption_report::{Block, Chart, Mark, Page, Series, Table};

use super::{picture, words};

const MOST_ROWS: usize = 500;
const CHECKS: &str = "Each point is 20 episodes without exploring.";

fn shortened(mut table: Table) -> Vec<Block> {
    let more = table.rows.len().saturating_sub(MOST_ROWS);
    table.rows.truncate(MOST_ROWS);
    let rest = (more > 0).then(|| Block::Text(format!("There are {more} more rows.")));
    (!table.rows.is_empty()).then_some(Block::Table(table)).into_iter().chain(rest).collect()
}

fn curves(
    title: &str,
    across: &str,
    mut series: Vec<Series>,
    target: Option<f64>,
) -> Option<Chart> {
    let places = || series.iter().flat_map(|own| own.points.iter().map(|own| own[0]));
    let ends = [places().reduce(f64::min)?, places().reduce(f64::max)?];
    series.extend(
        target.map(|own| Series::new("target", Mark::Guide, ends.map(|end| [end, own]).into())),
    );
    Some(Chart { note: CHECKS.into(), ..Chart::new(title, across, "reward", series) })
}

fn add_episode(page: &mut Page, policy: &Policy, replay: Option<&Replay>) -> Result<()> {
    let decisions = words::decisions(policy)?;
    if let Some(replay) = replay {
        page.section(
            "An episode",
            &words::replay(replay),
            picture::episode(policy, &decisions, replay),
        );
    }
    if policy.world().grid().is_none() {
        page.section("The policy", "", shortened(words::policy(policy, &decisions)));
    }
    Ok(())
}

/// The score, the learning curve, the policy, and any episode.
pub fn training_page(policy: &Policy, report: &Report, replay: Option<&Replay>) -> Result<Page> {
    let mut page = Page::new(format!("{} by {}", report.environment, report.method));
    let facts = vec![
        [
            "reward".into(),
            report.score.map_or("-".into(), words::score),
            "in fresh episodes".into(),
        ],
        ["status".into(), report.status.to_string(), String::new()],
        ["training".into(), format!("{} s", figure(report.training_seconds)), String::new()],
    ];
    page.section("", &words::report(report).join(" "), vec![Block::Facts(facts)]);
    let points = report.curve.iter().map(|own| [own.steps as f64, own.reward]).collect();
    let curve = curves(
        "Reward during training",
        "steps",
        vec![Series::new("reward", Mark::Line, points)],
        report.target,
    );
    page.section("Learning", "", curve.map(Block::Chart).into_iter().collect());
    add_episode(&mut page, policy, replay).map(|()| page)
}

/// The first episode, as a picture and step by step.
pub fn replay_page(policy: &Policy, replay: &Replay) -> Result<Page> {
    let mut page = Page::new(format!("{} by {}", policy.spec().name, policy.method()));
    add_episode(&mut page, policy, Some(replay))?;
    page.section("Step by step", "", shortened(words::trace(policy, replay)));
    Ok(page)
}

/// The mean of the seeds' curves. A seed that has stopped stays at its last reward.
fn mean_curve(entry: &Entry, by_time: bool) -> Series {
    let place = |own: &gumption_agents::Check| {
        if by_time { own.seconds.max(1e-6) } else { own.steps as f64 }
    };
    let curves =
        Vec::from_iter(entry.runs.iter().map(|own| &own.curve).filter(|own| !own.is_empty()));
    let longest = curves.iter().max_by_key(|own| own.len()).map_or(&[][..], |own| own);
    let points = longest.iter().map(place).map(|at| {
        let rewards = curves
            .iter()
            .map(|own| own[own.partition_point(|own| place(own) <= at).max(1) - 1].reward);
        [at, rewards.sum::<f64>() / curves.len() as f64]
    });
    Series::new(entry.method.to_string(), Mark::Line, points.collect())
}

/// The table, and learning curves against steps and against seconds.
pub fn comparison_page(comparison: &Comparison) -> Page {
    let mut page = Page::new(format!("Methods on {}", comparison.environment));
    let skipped =
        comparison.skipped.iter().map(|(method, why)| Block::Warning(format!("{method}: {why}")));
    let table = Table { strong: vec![0], ..words::comparison(comparison) };
    page.section(
        "",
        &words::about(comparison),
        [Block::Table(table)].into_iter().chain(skipped).collect(),
    );
    let learners = comparison.methods.iter().filter(|own| !Method::needs_transitions(own.method));
    let learners = Vec::from_iter(learners.take(10));
    let chart = |(across, by_time): (&str, bool)| {
        let series = learners.iter().map(|own| mean_curve(own, by_time)).collect();
        let chart = curves(&format!("Reward against {across}"), across, series, comparison.target)?;
        Some(Block::Chart(Chart { is_logarithmic: [true, false], ..chart }))
    };
    let charts = [("steps", false), ("seconds", true)].into_iter().filter_map(chart).collect();
    page.section("Learning", "Each line is the mean over the seeds.", charts);
    page
}

/// How each rule's errors changed.
pub fn prediction_page(name: &str, all: &[Prediction]) -> Page {
    let chart = |title: &str, error: fn(&Errors) -> f64| {
        let line = |own: &Prediction| {
            let points =
                own.curve.iter().skip(1).map(|own| [own.steps as f64, error(own).max(1e-12)]);
            Series::new(own.method.to_string(), Mark::Line, points.collect())
        };
        let chart = Chart::new(title, "steps", "root mean square", all.iter().map(line).collect());
        Block::Chart(Chart { is_logarithmic: [true; 2], ..chart })
    };
    let mut page = Page::new(format!("Predicting values in {name}"));
    let charts = [
        chart("Value error", |own| own.value_error),
        chart("Bellman error", |own| own.bellman_error),
    ];
    page.section(
        "",
        "",
        [Block::Table(words::predictions(all))].into_iter().chain(charts).collect(),
    );
    page
}

/// Who still presses, how they unlearn it, and one rat's loop.
pub fn devaluation_page(groups: &[Group]) -> Page {
    let line = |own: &Group| {
        let points = own.relearning.iter().enumerate().map(|(at, &own)| [at as f64, 100.0 * own]);
        Series::new(format!("trained for {} trials", own.trials), Mark::Line, points.collect())
    };
    let chart = Chart::new(
        "Pressing after devaluation",
        "trials with distasteful food",
        "% of rats",
        groups.iter().map(line).collect(),
    );
    let mut page = Page::new("Outcome devaluation");
    let about =
        "Rats learn to press a lever for food, which is then made distasteful away from the lever.";
    page.section("", about, vec![Block::Table(words::devaluation(groups)), Block::Chart(chart)]);
    let trace = groups.last().map_or(Vec::new(), |own| shortened(words::turns(&own.trace)));
    page.section(
        "One rat of the last group",
        "Each row is a turn of its loop, from the first trial after devaluation.",
        trace,
    );
    page
}

//! `gumption learn`: progress while it works, then the leaderboard.

use std::{
    collections::HashSet,
    io::Write,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use gumption::{
    Cancel, Choice, Costs, Ending, Error, LearnOptions, Model, Output, Progress, Report, Result,
    Threads,
};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::{
    args::Learn,
    evaluate,
    show::{self, counted, figure, listed},
    sink::{self, Sink, say},
};

#[derive(Serialize)]
struct Saved {
    #[serde(flatten)]
    report: Report,
    model: String,
    model_bytes: usize,
    seconds: f64,
}

pub fn run(args: &Learn, cancel: &Cancel) -> Result<()> {
    let start = Instant::now();
    let options = options(args, cancel)?;
    // Learning for a minute and then finding that the model cannot be saved would be cruel.
    drop((destination(args)?, page(args)?));
    let run = options.start();

    let bar = progress_bar(&options);
    let reading = args.reading.options(&args.kinds.given);
    let learned =
        gumption::learn_file(&args.data, args.test.as_deref(), &reading, &options, &|now| {
            bar.set_message(status(now))
        });
    bar.finish_and_clear();
    let learned = learned?;

    let (mut output, bytes) = (destination(args)?, learned.model.to_bytes());
    output.write_all(&bytes).map_err(|cause| output.error(&cause))?;
    let path = match &args.common.out {
        Some(path) => output.finish().map(|()| path.clone())?,
        None => output.finish_without_replacing()?,
    };
    // Ctrl-C has ended the search, and should not cost the page too.
    let run = run.cancelled_by(Cancel::default());
    page(args)?.write(|| Threads::new(options.threads)?.install(|| learned.page(&run)))?;
    let report = learned.report;
    report.notes.iter().for_each(|note| say("note", note));
    report.test.iter().for_each(evaluate::warn_of);
    report.warnings.iter().for_each(|warning| say("warning", warning));
    let seconds = start.elapsed().as_secs_f64();
    let saved =
        Saved { report, model: path.display().to_string(), model_bytes: bytes.len(), seconds };
    Sink::open(None, &[])?.deliver(args.common.json, &saved, || text(args, &saved))
}

fn options(args: &Learn, cancel: &Cancel) -> Result<LearnOptions> {
    Ok(LearnOptions {
        target: args.target.clone(),
        task: args.task,
        metric: args.metric,
        positive: args.positive.clone(),
        learners: args.learners.clone(),
        choice: match (args.readable, args.single) {
            (true, _) => Choice::Readable,
            (_, true) => Choice::Single,
            _ => Choice::Ensemble,
        },
        exportable: args.exportable,
        max_false_positive_rate: args.max_false_positive_rate,
        costs: args.costs.as_deref().map(Costs::read).transpose()?,
        keep_cases: args.keep_cases,
        report: args.report.is_some(),
        settings: args.settings.clone(),
        ignore: args.ignore.clone(),
        weight: args.weight.clone(),
        group: args.group.clone(),
        order_by: args.order_by.clone(),
        monotone: args.monotone.clone(),
        holdout: args.holdout,
        folds: args.folds,
        time: args.common.time,
        trials: args.trials,
        replay: args.replay.as_ref().map(|path| Model::load(path)?.record()).transpose()?,
        threads: args.common.threads,
        seed: args.common.seed,
        cancel: cancel.clone(),
    })
}

fn inputs(args: &Learn) -> Vec<&Path> {
    let others = [&args.test, &args.replay, &args.costs].into_iter().flatten();
    [&args.data].into_iter().chain(others).map(PathBuf::as_path).collect()
}

fn page(args: &Learn) -> Result<sink::Report> {
    let model = args.common.out.clone().unwrap_or_else(|| default_name(&args.data));
    sink::Report::open(args.report.as_deref(), Some(&model), &inputs(args))
}

fn destination(args: &Learn) -> Result<Output> {
    match &args.common.out {
        Some(path) if path == "-" => {
            Err(Error::Usage("a model needs a file; give --out a name".into()))
        }
        Some(path) => Output::create(path, &inputs(args)),
        None => Output::beside(&default_name(&args.data)),
    }
}

/// `sales.gum` for `data/sales.csv.gz`.
fn default_name(data: &Path) -> PathBuf {
    let is_packed = data.extension().is_some_and(|ending| ending == "gz" || ending == "zst");
    let name = if is_packed { data.file_stem() } else { data.file_name() };
    Path::new(name.filter(|&name| name != "-").unwrap_or("model".as_ref())).with_extension("gum")
}

/// Draws nothing unless standard error is a terminal.
fn progress_bar(options: &LearnOptions) -> ProgressBar {
    let limit = options
        .start()
        .remaining()
        .map_or(String::new(), |time| format!(" of {:.0}s", time.as_secs_f64()));
    let style =
        ProgressStyle::with_template(&format!("{{spinner}} {{elapsed}}{limit}  {{wide_msg}}"));
    let bar = ProgressBar::new_spinner()
        .with_style(style.expect("the template is valid"))
        .with_message("reading");
    bar.enable_steady_tick(Duration::from_millis(100));
    bar
}

fn status(Progress { finished, trying, metric, best }: &Progress) -> String {
    let best = best.map_or(String::new(), |(name, score)| {
        format!(", best {metric} {} ({name})", figure(score))
    });
    format!("{finished} tried{best}; now {trying}")
}

fn text(args: &Learn, saved: &Saved) -> String {
    let report = &saved.report;
    let mut paragraphs =
        vec![introduction(args, report), leaderboard(report), verdict(args, saved)];
    paragraphs.extend(report.model.iter().map(ToString::to_string));
    paragraphs.extend(report.test.iter().map(|test| format!("Tested on {}", evaluate::text(test))));
    let page =
        args.report.as_ref().map_or(String::new(), |path| format!(" and {}", path.display()));
    paragraphs.push(format!("Saved {} ({}){page}.", saved.model, show::size(saved.model_bytes)));
    paragraphs.join("\n\n")
}

fn introduction(args: &Learn, report: &Report) -> String {
    let Report { target, task, classes, .. } = report;
    let (rows, columns) = (counted(report.rows, "row"), counted(report.columns.len(), "column"));
    let mut lines = vec![format!("Predicting `{target}` from {columns} and {rows}.")];
    let guessed = if args.task.is_none() { " (guessed; --task sets it)" } else { "" };
    lines.push(format!("Task: {task}{guessed}."));
    if !classes.is_empty() {
        let named = |class: &String| {
            if Some(class) == report.positive.as_ref() {
                format!("{class} (positive)")
            } else {
                class.clone()
            }
        };
        lines.push(format!("Classes: {}.", listed(classes.iter().map(named))));
    }
    if report.rows_without_target > 0 {
        let rows = counted(report.rows_without_target, "row");
        let hint =
            if classes.is_empty() { "" } else { " (if NA is a class, add --not-missing NA)" };
        lines.push(format!("Set aside: {rows} with no target{hint}."));
    }
    if !report.set_aside.is_empty() {
        let columns =
            report.set_aside.iter().map(|aside| format!("`{}` ({})", aside.column, aside.reason));
        lines.push(format!("Set aside: {}.", listed(columns)));
    }
    lines.join("\n")
}

fn leaderboard(report: &Report) -> String {
    let (header, rows) = report.leaderboard_table();
    let hidden = report.leaderboard.len() - rows.len();
    let mut lines = vec![show::table(&header, [1, 3, 4, 5, 6, 7], rows)];
    lines.extend((hidden > 0).then(|| format!("{hidden} more in --json.")));
    let mut reasons = HashSet::new();
    for reason in
        report.skipped.iter().map(|skip| &skip.reason).filter(|&reason| reasons.insert(reason))
    {
        let names: Vec<_> = report
            .skipped
            .iter()
            .filter(|skip| skip.reason == *reason)
            .map(|skip| skip.name)
            .collect();
        lines.push(format!("Skipped {}: {reason}.", names.join(", ")));
    }
    lines.join("\n")
}

fn verdict(args: &Learn, Saved { report, seconds, .. }: &Saved) -> String {
    let Report { metric, score, folds, leaderboard, .. } = report;
    let ending = match report.ending {
        Ending::Converged => "until tuning stopped helping",
        Ending::OutOfTime => "until the time was up",
        Ending::OutOfMemory => "until memory ran short",
        Ending::TrialsDone => "as asked",
        Ending::Replayed => "as recorded",
        Ending::Cancelled => "until interrupted",
    };
    let split = match (&args.order_by, &args.group) {
        (Some(column), _) => format!(" in order of `{column}`"),
        (None, Some(column)) => format!(" by `{column}`"),
        (None, None) => String::new(),
    };
    let tried = counted(
        leaderboard.iter().filter(|entry| !matches!(entry.family, "ensemble" | "baseline")).count(),
        "candidate",
    );
    let mut lines =
        vec![format!("Tried {tried} on {folds} folds{split} in {seconds:.1} s, {ending}.")];
    let better = if metric.higher_is_better() { "higher" } else { "lower" };
    let against = report.baseline().map_or(String::new(), |score| {
        format!(", against {} for guessing the average", figure(score))
    });
    lines.push(format!(
        "Expect {metric} {} on new rows{against} ({better} is better).",
        figure(*score)
    ));
    lines.extend(report.sacrifice().into_iter().chain(report.promise()));
    lines.join("\n")
}

//! `gumption learn`: progress while it works, then the leaderboard.

use std::{collections::HashSet, path::PathBuf, time::Instant};

use gumption::{
    Cancel, Choice, Costs, Ending, Error, LearnOptions, MediaModel, MediaOptions, MediaSettings,
    Model, Progress, Report, Result, Rules, Suspect, Threads,
};

use crate::{
    args::Learn,
    evaluate,
    saving::{Saved, Saving, progress_bar},
    show::{self, counted, figure, listed},
    sink::{Sink, say},
};

pub fn run(args: &Learn, cancel: &Cancel) -> Result<()> {
    let (start, mut options) = (Instant::now(), options(args, cancel)?);
    args.device.check()?;
    let others =
        [&args.test, &args.replay, &args.costs, &args.labels, &args.rules].into_iter().flatten();
    let inputs = [&args.data].into_iter().chain(others).map(PathBuf::as_path).collect();
    let saving =
        Saving::new(&args.data, args.common.out.as_deref(), args.report.as_deref(), inputs)?;
    let (reading, test) = (args.reading.options(&args.kinds.given), args.test.as_deref());

    if args.sequence.is_some() || gumption::is_media(&args.data) {
        let settings = MediaSettings {
            reading: MediaOptions { labels: args.labels.clone(), most_side: args.side, reading },
            sequence: args.sequence.clone(),
            replay: args
                .replay
                .as_ref()
                .map(|path| MediaModel::load(path)?.course())
                .transpose()?,
        };
        let learned = watched(&options, |progress| {
            gumption::learn_media_file(&args.data, test, &options, &settings, progress)
        })?;
        return tell(
            args,
            &saving.finish(
                &learned.model.to_bytes(),
                || Ok(learned.page()),
                &learned.report,
                start,
            )?,
        );
    }
    if args.target.is_none() && !args.data.is_dir() {
        std::fs::metadata(&args.data).map(drop).or_else(|cause| match args.data == *"-" {
            true => Ok(()),
            false => Err(Error::Input(format!("cannot read {}: {cause}", args.data.display()))),
        })?;
        return Err(Error::Usage("a table needs --target, the column to predict".into()));
    }
    if args.side.is_some() || args.labels.is_some() {
        return Err(Error::Usage(
            "--side and --labels are for pictures, and this is a table".into(),
        ));
    }
    if let Some(earlier) = args.replay.as_ref().map(Model::load).transpose()? {
        options.replay = Some(earlier.record()?);
        options.rules = options.rules.or(earlier.rules().cloned());
    }
    // Ctrl-C ends the search, and should not cost the page too.
    let run = options.start().cancelled_by(Cancel::default());
    let learned = watched(&options, |progress| {
        gumption::learn_file(&args.data, test, &reading, &options, progress)
    })?;
    let page = || Threads::new(options.threads)?.install(|| learned.page(&run));
    tell(args, &saving.finish(&learned.model.to_bytes(), page, &learned.report, start)?)
}

fn watched<T>(options: &LearnOptions, work: impl FnOnce(&(dyn Fn(&Progress) + Sync)) -> T) -> T {
    let bar = progress_bar(options.start().remaining());
    let result = work(&|now| bar.set_message(status(now)));
    bar.finish_and_clear();
    result
}

fn tell(args: &Learn, saved: &Saved<Report>) -> Result<()> {
    saved.report.notes.iter().for_each(|note| say("note", note));
    saved.report.test.iter().for_each(evaluate::warn_of);
    saved.report.warnings.iter().for_each(|warning| say("warning", warning));
    Sink::open(None, &[])?.deliver(args.common.json, saved, || text(args, saved))
}

fn options(args: &Learn, cancel: &Cancel) -> Result<LearnOptions> {
    Ok(LearnOptions {
        target: args.target.clone().unwrap_or_default(),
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
        updatable: args.updatable,
        max_size: args.max_size,
        max_latency: args.max_latency,
        terms: args.terms,
        select_by: args.select_by,
        mislabelled: args.mislabelled,
        max_false_positive_rate: args.max_false_positive_rate,
        costs: args.costs.as_deref().map(Costs::read).transpose()?,
        rules: args.rules.as_ref().map(Rules::read).transpose()?,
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
        replay: None,
        device: args.device,
        threads: args.common.threads,
        seed: args.common.seed,
        cancel: cancel.clone(),
    })
}

fn status(Progress { finished, trying, metric, best }: &Progress) -> String {
    let best = best.map_or(String::new(), |(name, score)| {
        format!(", best {metric} {} ({name})", figure(score))
    });
    format!("{finished} tried{best}; now {trying}")
}

fn text(args: &Learn, saved: &Saved<Report>) -> String {
    let report = saved.report;
    let mut paragraphs =
        vec![introduction(args, report), leaderboard(report), verdict(args, saved)];
    paragraphs.extend(report.model.iter().map(ToString::to_string));
    paragraphs.extend(report.test.iter().map(|test| format!("Tested on {}", evaluate::text(test))));
    if let Some((about, header, rows)) = report.rules.as_ref().map(gumption::Breaches::table) {
        paragraphs.push(about);
        paragraphs.extend((!rows.is_empty()).then(|| show::table(&header, [0], rows)));
    }
    if args.mislabelled > 0 {
        let (header, rows) = Suspect::table(&report.mislabelled);
        paragraphs.push(match rows.is_empty() {
            true => "No row's target looks wrong.".into(),
            false => format!("{}\n\n{}", Suspect::ABOUT, show::table(&header, [0, 3], rows)),
        });
    }
    paragraphs.push(show::saved(saved, args.report.as_deref()));
    paragraphs.join("\n\n")
}

fn introduction(args: &Learn, report: &Report) -> String {
    let Report { target, task, classes, .. } = report;
    let (rows, columns) = (counted(report.rows, "row"), counted(report.columns.len(), "column"));
    let data = report.items.clone().unwrap_or(format!("{columns} and {rows}"));
    let mut lines = vec![format!("Predicting `{target}` from {data}.")];
    let is_guessed = args.task.is_none()
        && !args.data.is_dir()
        && (report.items.is_none() || args.sequence.is_some());
    let guessed = if is_guessed { " (guessed; --task sets it)" } else { "" };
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
    if report.rows_without_target > 0 && report.items.is_some() {
        lines.push(format!(
            "Set aside: {} with no label.",
            counted(report.rows_without_target, "item")
        ));
    } else if report.rows_without_target > 0 && report.self_training().is_none() {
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

fn verdict(args: &Learn, Saved { report, seconds, .. }: &Saved<Report>) -> String {
    let Report { metric, score, leaderboard, .. } = report;
    let ending = match report.ending {
        Ending::Converged if report.items.is_some() => "with time to spare",
        Ending::Converged => "until tuning stopped helping",
        Ending::OutOfTime => "until the time was up",
        Ending::OutOfMemory => "until memory ran short",
        Ending::TrialsDone => "as asked",
        Ending::Replayed => "as recorded",
        Ending::Cancelled => "until interrupted",
    };
    let split = match (&args.order_by, &args.group) {
        _ if report.items.is_some() => String::new(),
        (Some(column), _) => format!(" in order of `{column}`"),
        (None, Some(column)) => format!(" by `{column}`"),
        (None, None) => String::new(),
    };
    let tried = counted(
        leaderboard.iter().filter(|entry| !matches!(entry.family, "ensemble" | "baseline")).count(),
        "candidate",
    );
    let mut lines = vec![format!(
        "Tried {tried} on {}{split} in {seconds:.1} s, {ending}.",
        report.validation()
    )];
    let better = if metric.higher_is_better() { "higher" } else { "lower" };
    let against = report.baseline().map_or(String::new(), |score| {
        format!(", against {} for guessing the average", figure(score))
    });
    lines.push(format!(
        "Expect {metric} {} on new {}{against} ({better} is better).",
        figure(*score),
        if report.items.is_some() { "items" } else { "rows" }
    ));
    lines.extend(
        report.sacrifice().into_iter().chain(report.self_training()).chain(report.promise()),
    );
    lines.join("\n")
}

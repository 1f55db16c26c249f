//! `learn` for pictures and recordings.

use std::path::Path;

use gumption_automl::{Choice, Errors, Progress, Validation};
use gumption_core::{Error, Result, Run, Threads, ensure};
use gumption_deep::recognise::{Course, Curve, Job, search};
use gumption_media::{Collection, Content, Layout, MediaOptions, Roles, read_collection};
use gumption_model::{Target, TaskKind, metrics::Metric};
use gumption_read::ReadOptions;

use super::{MediaModel, labels_of, read_long, read_new, typed};
use crate::{
    LearnOptions, Outcomes, Report,
    files::placed,
    problem::{implied_task, policy},
};

/// The mistakes that a report shows.
const MISTAKES: usize = 24;

/// What only pictures and recordings need, beside [`LearnOptions`].
#[derive(Debug, Clone, Default)]
pub struct MediaSettings {
    /// How files are read.
    pub reading: MediaOptions,
    /// For a long table, the column that says which recording each row belongs to.
    pub sequence: Option<String>,
    /// Repeat an earlier search; see [`MediaModel::course`].
    pub replay: Option<Course>,
}

/// A model and the account of how it was found.
#[derive(Debug, Clone)]
pub struct MediaLearned {
    /// The model.
    pub model: MediaModel,
    /// The leaderboard, the score and any warnings.
    pub report: Report,
    pub(crate) validation: Validation,
    pub(crate) curves: Vec<Curve>,
    /// The pictures that it was surest of and got wrong: each one's row of `validation`, name and cells.
    pub(crate) mistakes: Vec<(usize, String, Vec<u8>)>,
}

fn start(options: &LearnOptions, settings: &MediaSettings) -> Result<Run> {
    let for_tables = [
        (options.choice != Choice::Ensemble, "--readable or --single"),
        (options.exportable.is_some(), "--exportable"),
        (options.updatable, "--updatable"),
        (options.max_size.is_some(), "--max-size"),
        (options.max_latency.is_some(), "--max-latency"),
        (options.rules.is_some(), "--rules"),
        (options.terms.is_some(), "--terms"),
        (options.select_by.is_some(), "--select-by"),
        (options.mislabelled > 0, "--mislabelled"),
        (options.keep_cases > 0, "--keep-cases"),
        (!options.settings.is_empty(), "--set"),
        (options.weight.is_some(), "--weight"),
        (options.group.is_some(), "--group"),
        (!options.monotone.is_empty(), "--monotone"),
        (options.holdout.is_some(), "--holdout"),
        (options.replay.is_some(), "a table's search"),
        (options.order_by.is_some() && settings.sequence.is_none(), "--order-by"),
    ];
    if let Some((_, flag)) = for_tables.iter().find(|own| own.0) {
        return Err(Error::Usage(format!("{flag} does not apply to pictures and recordings")));
    }
    Ok(match &settings.replay {
        Some(course) => {
            LearnOptions { trials: Some(1), ..options.clone() }.start().with_seed(course.seed)
        }
        None => options.start(),
    })
}

/// Compares networks on labelled items within the budget, and combines the best.
pub fn learn_media(
    collection: &Collection,
    options: &LearnOptions,
    settings: &MediaSettings,
    progress: &(dyn Fn(&Progress) + Sync),
) -> Result<MediaLearned> {
    let (run, threads) = (start(options, settings)?, Threads::new(options.threads)?);
    threads.install(|| solve(collection, &[], options, settings, &run, progress))
}

/// As [`learn_media`], with the reading of `data` and of any `test` items inside the budget.
///
/// [`LearnOptions::target`] is needed only for a long table.
pub fn learn_media_file(
    data: &Path,
    test: Option<&Path>,
    options: &LearnOptions,
    settings: &MediaSettings,
    progress: &(dyn Fn(&Progress) + Sync),
) -> Result<MediaLearned> {
    let (run, threads) = (start(options, settings)?, Threads::new(options.threads)?);
    let whole = |path: &Path| path.canonicalize().ok();
    let is_inside =
        test.and_then(whole).zip(whole(data)).is_some_and(|(test, data)| test.starts_with(data));
    ensure!(!is_inside, Usage, "--test names the training data, or a part of it");
    ensure!(
        settings.sequence.is_none() || !options.target.is_empty(),
        Usage,
        "a long table needs --target"
    );
    let roles = settings.sequence.clone().map(|sequence| Roles {
        sequence,
        order_by: options.order_by.clone(),
        target: Some(options.target.clone()),
        ignore: options.ignore.clone(),
    });
    let reading =
        ReadOptions { unused: options.ignore.clone(), ..settings.reading.reading.clone() };
    threads.install(|| {
        let mut collection = match &roles {
            Some(roles) => read_long(data, roles, None, &reading, &run)?,
            None => read_collection(
                data,
                None,
                &MediaOptions { reading, ..settings.reading.clone() },
                &run,
            )?,
        };
        labels_of(&collection).map_err(|cause| placed(data, cause))?;
        let mut tests = Vec::new();
        if let Some(path) = test {
            let notes = read_new(
                path,
                (roles.as_ref(), &collection.content.layout()),
                &MediaOptions::default(),
                &run,
                &mut |own| {
                    labels_of(&own).map_err(|cause| placed(path, cause))?;
                    tests.push(own);
                    Ok(())
                },
            )?;
            collection.notes.extend(notes.iter().map(|note| format!("{}: {note}", path.display())));
        }
        let mut learned = solve(&collection, &tests, options, settings, &run, progress)
            .map_err(|cause| placed(data, cause))?;
        learned.model.roles = roles;
        Ok(learned)
    })
}

fn cells(content: &Content) -> usize {
    match content {
        Content::Pictures(own) => own.cells.len(),
        Content::Recordings(own) => own.cells.len(),
    }
}

fn solve(
    collection: &Collection,
    tests: &[Collection],
    options: &LearnOptions,
    settings: &MediaSettings,
    run: &Run,
    progress: &(dyn Fn(&Progress) + Sync),
) -> Result<MediaLearned> {
    let (Collection { names, content, notes, .. }, labels, replay) =
        (collection, labels_of(collection)?, settings.replay.as_ref());
    content.layout().validate()?;
    ensure!(
        labels.values.len() == content.len() && names.len() == content.len(),
        Input,
        "there are {} items and {} labels",
        content.len(),
        labels.values.len()
    );
    let labels = &typed(labels, options.task == Some(TaskKind::Regression));
    let metric = replay.map(|course| course.metric).or(options.metric);
    let mut target = Target::of(
        labels,
        options.task.or(implied_task(metric, labels)),
        options.positive.as_deref(),
    )?;
    let y = target.encode(labels)?;
    ensure!(y.iter().all(|own| !own.is_infinite()), Input, "a target is infinite");
    if !options.target.is_empty() {
        target.column.clone_from(&options.target);
    }
    let job = Job {
        content,
        y: &y,
        task: target.task(),
        positive: target.positive,
        metric: metric.unwrap_or(Metric::usual(target.task())[0]),
        policy: replay
            .map_or_else(|| policy(options, &target), |course| Ok(course.policy.clone()))?,
        learners: &options.learners,
        folds: options.folds,
        trials: options.trials,
        replay,
        device: options.device,
        threads: rayon::current_num_threads(),
        cells_to_predict: tests.iter().map(|own| cells(&own.content)).sum(),
    };
    let found = search(&job, run, progress)?;
    let Validation { truth, outputs, decisions } = &found.validation;
    let model = MediaModel {
        recogniser: found.recogniser,
        decision: found.decision,
        errors: Errors::measure(truth.task, &truth.y, outputs),
        course: serde_json::to_string(&found.course).unwrap_or_default(),
        target,
        roles: None,
        origin: String::new(),
    };
    // The time for this was set aside, and Ctrl-C should not cost the model.
    let mut evaluator = model.evaluator();
    tests.iter().try_for_each(|own| model.score(&mut evaluator, own, &Run::default()))?;
    let (target, labelled) = (&model.target, y.iter().filter(|own| !own.is_nan()).count());
    let confusion = if decisions.is_empty() { Vec::new() } else { truth.confusion(decisions) };
    let report = Report {
        target: target.column.clone(),
        task: target.task().name(),
        classes: target.classes.clone(),
        positive: target.positive_class().map(str::to_owned),
        metric: job.metric,
        score: found.estimate.score,
        interval: found.estimate.interval,
        test: (!tests.is_empty()).then(|| evaluator.finish(Vec::new())).transpose()?,
        items: Some(format!("{labelled} {}", model.layout())),
        rows: labelled,
        rows_without_target: y.len() - labelled,
        validation_rows: truth.y.len(),
        folds: found.folds,
        columns: if let Layout::Recordings(layout) = model.layout() {
            layout.channels.clone()
        } else {
            Vec::new()
        },
        set_aside: Vec::new(),
        leaderboard: found.leaderboard,
        skipped: found.skipped,
        decision: model.decision.clone(),
        policy: job.policy,
        outcomes: Outcomes::of(&confusion, target, &model.decision),
        model: None,
        rules: None,
        mislabelled: Vec::new(),
        ending: found.ending,
        notes: notes.clone(),
        warnings: found.warnings,
    };
    let mut mistakes = Vec::new();
    if let Content::Pictures(pictures) = content {
        let sureness = |&row: &usize| outputs[row * truth.task.outputs() + decisions[row] as usize];
        let mut wrong = Vec::from_iter(
            (0..decisions.len()).filter(|&row| f64::from(decisions[row]) != truth.y[row]),
        );
        wrong.sort_by(|a, b| sureness(b).total_cmp(&sureness(a)));
        let shown = |row: usize| {
            (row, names[found.validated[row]].clone(), pictures.get(found.validated[row]).to_vec())
        };
        mistakes.extend(wrong.into_iter().take(MISTAKES).map(shown));
    }
    Ok(MediaLearned { model, report, validation: found.validation, curves: found.curves, mistakes })
}

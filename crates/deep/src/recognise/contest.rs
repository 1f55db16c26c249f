//! Trains each candidate on each fold, scores it on items that it never saw, and combines the best.

use std::{
    ops::Range,
    time::{Duration, Instant},
};

use gumption_automl::{Ending, Entry, Jury, Progress, Skipped, ensemble_entry};
use gumption_core::{Error, Result, Run, cpu_seconds, ensure, random};
use gumption_media::Content;
use gumption_model::{
    Readability, Task, file,
    folds::{Split, Structure},
    metrics::Truth,
};
use gumption_neural::{self as neural, Device, Examples, Network, Pace, Trainer};

use super::{
    Course, Found, Job, Recogniser,
    intake::{Cut, Intake},
    plan::Attempt,
};

/// About this many items are held out, if there is no time for folds.
const HELD_OUT: usize = 3000;
const FEWEST_TO_JUDGE: usize = 20;
/// A forward pass takes about this share of a training step, with some to spare.
const FORWARD_SHARE: f64 = 0.45;
/// After Ctrl-C, what has been learned is still scored, for up to this long.
const GRACE: Duration = Duration::from_secs(5);

fn too_few() -> Error {
    Error::Input(
        "there are too few examples to score a model on\nhelp: give at least two of each class"
            .into(),
    )
}

/// The validation pieces of some folds.
struct Panel {
    truth: Truth,
    /// The item of each row of `truth`.
    items: Vec<u32>,
    /// The parts of `truth` that choose the ensemble for one another.
    ranges: Vec<Range<usize>>,
    /// The outputs of guessing the average.
    baseline: Vec<f64>,
}

impl Panel {
    fn of(job: &Job, splits: &[Split], y: &[f64]) -> Result<Self> {
        let (parts, mut validated, mut ranges) =
            (y.len() / job.y.len(), Vec::<u32>::new(), Vec::new());
        for Split { validation, .. } in splits {
            ranges.push(validated.len()..validated.len() + validation.len());
            validated.extend(validation);
        }
        let (answers, count) =
            (Vec::from_iter(validated.iter().map(|&piece| y[piece as usize])), validated.len());
        if answers.iter().all(|&own| own == answers[0]) {
            return Err(too_few());
        }
        let items = Vec::from_iter(validated.iter().map(|piece| piece / parts as u32));
        let mut truth = Truth::new(
            job.task,
            job.positive,
            answers,
            vec![1.0; count],
            (parts > 1).then_some(&items[..]),
        );
        truth.fold_starts = ranges[1..].iter().map(|range| range.start).collect();
        job.policy.check(&truth)?;
        if splits.len() == 1 {
            ranges = vec![0..count / 2, count / 2..count];
        }
        let baseline =
            average(job.task, job.y.iter().copied().filter(|own| !own.is_nan())).repeat(count);
        Ok(Self { truth, items, ranges, baseline })
    }
}

/// For each item, the first that is equal to it.
fn copies(content: &Content) -> Vec<u32> {
    let bytes = |at: usize| match content {
        Content::Pictures(own) => own.get(at),
        Content::Recordings(own) => bytemuck::cast_slice(own.get(at)),
    };
    let mut firsts = foldhash::HashMap::default();
    (0..content.len()).map(|at| *firsts.entry(bytes(at)).or_insert(at as u32)).collect()
}

/// Holds out one group of each class that has none held out, if another is left to learn from.
fn validate_every_class(
    Split { train, validation }: &mut Split,
    y: &[f64],
    groups: &[u32],
    classes: usize,
) {
    let mut is_seen = vec![false; classes];
    validation.iter().for_each(|&piece| is_seen[y[piece as usize] as usize] = true);
    for class in (0..classes).filter(|&class| !is_seen[class]) {
        let mut own = train
            .iter()
            .filter(|&&piece| y[piece as usize] as usize == class)
            .map(|&piece| groups[piece as usize]);
        if let Some(group) = own.next().filter(|&first| own.any(|other| other != first)) {
            validation.extend(train.extract_if(.., |piece| groups[*piece as usize] == group));
        }
    }
}

/// One candidate's networks, and their answers for the validation pieces.
struct Finished {
    attempt: Attempt,
    networks: Vec<Network>,
    outputs: Vec<f64>,
    entry: Entry,
    curve: Vec<f64>,
}

pub(super) struct Contest<'a> {
    job: &'a Job<'a>,
    intake: Intake,
    cut: Cut<'a>,
    /// For each example.
    targets: Vec<f32>,
    splits: Vec<Split>,
    /// For each piece.
    y: &'a [f64],
    panel: Panel,
    finished: Vec<Finished>,
    warnings: Vec<String>,
}

impl<'a> Contest<'a> {
    /// `y` is for each piece. Every item has the same number of pieces.
    pub fn new(
        job: &'a Job,
        intake: Intake,
        cut: Cut<'a>,
        y: &'a [f64],
        folds: usize,
        run: &Run,
    ) -> Result<Self> {
        let pieces =
            Vec::from_iter((0..y.len() as u32).filter(|&piece| !y[piece as usize].is_nan()));
        let (dealt, used) =
            if folds > 1 { (folds, folds) } else { ((pieces.len() / HELD_OUT).clamp(5, 20), 2) };
        let groups = if y.len() == job.y.len() {
            copies(job.content)
        } else {
            (0..y.len() as u32).collect()
        };
        let has_copies = groups.iter().zip(0..).any(|(&first, piece)| first != piece);
        let structure =
            Structure { task: job.task, y, groups: has_copies.then_some(&groups[..]), times: None };
        let mut splits = structure
            .cross_validation(&pieces, dealt, used, &mut run.rng(0))
            .map_err(|_| too_few())?;
        splits.truncate(folds);
        if let ([split], Task::Classes(classes)) = (&mut splits[..], job.task) {
            validate_every_class(split, y, &groups, classes);
        }
        // The halves of a lone fold choose for each other, and a folder lists one class after another.
        random::SliceRandom::shuffle(&mut splits[0].validation[..], &mut run.rng(1));
        let (panel, parts) = (Panel::of(job, &splits, y)?, y.len() / job.y.len());
        let target = |y: f64| if y.is_nan() { 0.0 } else { intake.target(y) };
        let targets =
            cut.pieces.iter().zip(y).flat_map(|(own, &y)| vec![target(y); own.len()]).collect();
        let warnings = Vec::from_iter((parts > 1).then(|| {
            "there are too few recordings to hold any out, so the score comes from other parts of the same \
             recordings and flatters the model; score it on new ones with --test"
                .into()
        }));
        Ok(Self { job, intake, cut, targets, splits, y, panel, finished: Vec::new(), warnings })
    }

    /// Goes on with only the first so many folds.
    pub fn keep_folds(&mut self, count: usize) -> Result<()> {
        self.splits.truncate(count.max(1));
        self.panel = Panel::of(self.job, &self.splits, self.y)?;
        Ok(())
    }

    fn jury(&self) -> Jury<'_> {
        Jury {
            truth: &self.panel.truth,
            folds: &self.panel.ranges,
            metric: self.job.metric,
            policy: &self.job.policy,
        }
    }

    fn entry(&self, [learner, family]: [&'static str; 2], outputs: &[f64]) -> Entry {
        Entry::scored(learner, family, self.jury().estimate(outputs))
    }

    pub fn progress(&self, trying: &'static str) -> Progress {
        let (metric, scores) = (
            self.job.metric,
            self.finished.iter().filter_map(|own| Some((own.entry.learner, own.entry.score?))),
        );
        let best = scores.min_by(|a, b| metric.to_loss(a.1).total_cmp(&metric.to_loss(b.1)));
        Progress { finished: self.finished.len(), trying, metric, best }
    }

    pub fn attempts(&self) -> Vec<Attempt> {
        self.finished.iter().map(|own| own.attempt.clone()).collect()
    }

    fn seconds_to_predict(&self, network: &Network, examples: usize, device: Device) -> f64 {
        const BATCH: usize = 64;
        FORWARD_SHARE * network.step_seconds(BATCH, device, self.job.threads) * examples as f64
            / BATCH as f64
    }

    /// The time that the caller will need for a network's answers.
    fn seconds_for_caller(&self, network: &Network) -> f64 {
        self.seconds_to_predict(network, self.job.cells_to_predict / network.inputs(), Device::Cpu)
    }

    /// The same for all networks so far, and for saving them.
    pub fn seconds_owed(&self) -> f64 {
        0.05 + self
            .finished
            .iter()
            .flat_map(|own| &own.networks)
            .map(|own| self.seconds_for_caller(own))
            .sum::<f64>()
    }

    /// Tries a candidate. If the clock steers the search, so many `later` ones share the time left.
    pub fn enter(&mut self, mut attempt: Attempt, later: Option<usize>, run: &Run) -> Result<()> {
        let (start, cpu_start, job) = (Instant::now(), cpu_seconds(), self.job);
        let (mut networks, mut outputs, mut curve, mut predict_seconds) =
            (Vec::new(), Vec::new(), Vec::new(), 0.0);
        let recorded = std::mem::take(&mut attempt.paces);
        for (fold, Split { train, validation }) in self.splits.iter().enumerate() {
            // The folds so far are better than no model at all.
            if run.is_over() && fold > 0 && self.finished.is_empty() {
                break;
            }
            run.check()?;
            let seed = random::mix(random::mix(run.seed(), attempt.design as u64), fold as u64);
            let (network, train) =
                (attempt.network(&self.intake.shape(), job.task, seed)?, self.cut.examples(train));
            let (pace, step_limit) = match recorded.get(fold) {
                Some((pace, step_limit)) => (Pace::Recorded(pace.clone()), *step_limit),
                None => (if later.is_some() { Pace::Timed } else { Pace::Fixed }, None),
            };
            let slice = run.remaining().map_or(Duration::MAX, |left| {
                let fits = later.map_or(1, |later| (later + 1) * self.splits.len() - fold) as f64;
                let owed = self.seconds_for_caller(&network);
                let scoring = self.seconds_to_predict(
                    &network,
                    self.cut.examples(validation).len(),
                    job.device,
                );
                let share = (left.as_secs_f64() - fold as f64 * owed) / fits;
                Duration::from_secs_f64((share - owed - scoring).max(share / 4.0).max(0.0))
            });
            let windows = self.cut.windows.as_deref();
            let examples = Examples {
                windows,
                train: Some(&train),
                ..Examples::new(self.cut.inputs(), &self.targets)
            };
            let mut trainer = Trainer::new(
                &network,
                examples,
                &attempt.training(job, train.len(), pace, step_limit),
                seed,
            )?;
            let (ending, history) =
                (trainer.finish(&run.within(slice))?, trainer.history().clone());
            ensure!(
                ending != neural::Ending::Diverged || !history.epochs.is_empty(),
                Unsupported,
                "its loss diverged"
            );
            if history.steps == 0 {
                return Err(Error::Stopped);
            }
            self.warnings.extend(
                history.warning().map(|warning| format!("{}: {warning}", attempt.design.name())),
            );
            let (network, scoring) = (trainer.network()?, cpu_seconds());
            let grace =
                Run::default().within(if run.is_cancelled() { GRACE } else { Duration::MAX });
            outputs
                .extend(self.intake.outputs(&network, &self.cut, validation, job.device, &grace)?);
            predict_seconds += cpu_seconds() - scoring;
            if fold == 0 {
                curve = history.epochs.iter().map(|epoch| epoch.loss).collect();
            }
            attempt
                .paces
                .push((history.pace, (ending == neural::Ending::Stopped).then_some(history.steps)));
            networks.push(network);
        }
        ensure!(outputs.iter().all(|own| own.is_finite()), Unsupported, "its predictions overflow");
        self.keep_folds(networks.len())?;
        let entry = Entry {
            fit_seconds: start.elapsed().as_secs_f64(),
            cpu_seconds: cpu_seconds() - cpu_start,
            predict_us_per_row: 1e6 * predict_seconds * networks.len() as f64
                / self.panel.items.len() as f64,
            bytes: file::size(&networks),
            settings: serde_json::json!({ "epochs": curve.len(), "weights": networks[0].size(), "layers": networks[0].architecture().layers }),
            ..self.entry([attempt.design.name(), attempt.design.family()], &outputs)
        };
        self.finished.push(Finished { attempt, networks, outputs, entry, curve });
        Ok(())
    }

    pub fn conclude(
        mut self,
        skipped: Vec<Skipped>,
        ending: Ending,
        course: Course,
    ) -> Result<Found> {
        let outputs =
            self.finished.iter_mut().map(|own| std::mem::take(&mut own.outputs)).collect();
        let (verdict, metric) = (self.jury().combine(outputs)?, self.job.metric);
        let mut leaderboard = vec![Entry {
            readability: Readability::High,
            ..self.entry(["baseline"; 2], &self.panel.baseline)
        }];
        let (mut networks, mut curves) = (Vec::new(), Vec::new());
        for (at, Finished { networks: own, entry, curve, .. }) in
            self.finished.into_iter().enumerate()
        {
            let weight =
                verdict.weights.iter().find(|member| member.0 == at).map_or(0.0, |member| member.1);
            let share = weight / own.len() as f64;
            networks
                .extend(own.into_iter().filter(|_| share > 0.0).map(|network| (share, network)));
            curves.push((entry.learner, curve));
            leaderboard.push(Entry { weight, ..entry });
        }
        let loss = |entry: &Entry| entry.score.map_or(f64::INFINITY, |score| metric.to_loss(score));
        if metric.to_loss(verdict.estimate.score) >= loss(&leaderboard[0]) {
            self.warnings.push(
                "the model does no better than guessing; it needs more examples or more time"
                    .into(),
            );
        }
        let count = self.panel.items.len();
        self.warnings.extend((count < FEWEST_TO_JUDGE).then(|| {
            format!("the score rests on only {count} examples, which is too few to judge by")
        }));
        leaderboard.sort_by(|a, b| loss(a).total_cmp(&loss(b)));
        leaderboard.insert(0, ensemble_entry(&leaderboard, verdict.estimate));
        Ok(Found {
            recogniser: Recogniser { intake: self.intake, networks, sharpness: verdict.sharpness },
            decision: verdict.decision,
            estimate: verdict.estimate,
            validation: verdict.validation,
            leaderboard,
            skipped,
            ending,
            course,
            folds: self.splits.len(),
            validated: self.panel.items.into_iter().map(|item| item as usize).collect(),
            curves,
            warnings: self.warnings,
        })
    }
}

/// The mean of some targets, or the share of each class.
fn average(task: Task, y: impl Iterator<Item = f64> + Clone) -> Vec<f64> {
    let (each, mut sums) = ((y.clone().count() as f64).recip(), vec![0.0; task.outputs()]);
    y.for_each(|y| {
        if task == Task::Regression { sums[0] += each * y } else { sums[y as usize] += each }
    });
    sums
}

//! Trains each candidate on each fold, scores it on items that it never saw, and combines the best.

use std::time::{Duration, Instant};

use gumption_automl::{Ending, Entry, Jury, Progress, Skipped, ensemble_entry};
use gumption_core::{Error, Result, Run, cpu_seconds, ensure, random};
use gumption_model::{Readability, file, folds::Split};
use gumption_neural::{self as neural, Device, Examples, Network, Pace, Trainer};

use super::{
    Course, Found, Job, Recogniser,
    intake::{Cut, Intake},
    panel::{Panel, splits},
    plan::Attempt,
};

const FEWEST_TO_JUDGE: usize = 20;
/// A forward pass takes about this share of a training step, with some to spare.
const FORWARD_SHARE: f64 = 0.45;
/// After Ctrl-C, what has been learned is still scored, for up to this long.
const GRACE: Duration = Duration::from_secs(5);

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
        let splits = splits(job, y, folds, run)?;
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

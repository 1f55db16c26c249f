//! A search from start to end: the plan, each candidate in turn, and the conclusion.

use std::time::Duration;

use gumption_automl::{Decision, Ending, Entry, Policy, Progress, Skipped, Validation};
use gumption_core::{Error, Result, Run, ensure, random};
use gumption_media::Content;
use gumption_model::{
    Task,
    metrics::{Estimate, Metric},
};
use gumption_neural::Device;

use super::{
    Recogniser,
    contest::Contest,
    intake::{Intake, lengths},
    plan::{Course, plan},
};

/// With fewer recordings than this of some class, long ones are validated in parts.
const FEWEST_RECORDINGS: usize = 3;
const PARTS: usize = 5;
const MOST_SIDE: usize = 512;

/// What a search is asked to do.
#[derive(Debug, Clone)]
pub struct Job<'a> {
    /// The items.
    pub content: &'a Content,
    /// Each one's value or class; NaN to leave it out.
    pub y: &'a [f64],
    /// What is predicted.
    pub task: Task,
    /// Of two classes, the one whose precision and recall matter.
    pub positive: usize,
    /// What to be good at.
    pub metric: Metric,
    /// How probabilities are to become classes.
    pub policy: Policy,
    /// Names of learners or families; empty for all.
    pub learners: &'a [String],
    /// The number of folds, if it is not to be chosen.
    pub folds: Option<usize>,
    /// Try this many candidates at most, planning without the clock.
    pub trials: Option<usize>,
    /// Repeat this search instead of planning one.
    pub replay: Option<&'a Course>,
    /// Where networks are trained.
    pub device: Device,
    /// The threads of the current pool.
    pub threads: usize,
    /// Cells that the caller will predict with the result before the deadline.
    pub cells_to_predict: usize,
}

/// A candidate's loss on its first fold's training examples, epoch by epoch.
pub type Curve = (&'static str, Vec<f64>);

/// What a search found.
#[derive(Debug)]
#[allow(missing_docs, reason = "the fields are those of gumption_automl::Conclusion")]
pub struct Found {
    pub recogniser: Recogniser,
    pub decision: Decision,
    pub estimate: Estimate,
    pub validation: Validation,
    pub leaderboard: Vec<Entry>,
    pub skipped: Vec<Skipped>,
    pub ending: Ending,
    pub course: Course,
    pub folds: usize,
    /// The item of each row of `validation`.
    pub validated: Vec<usize>,
    pub curves: Vec<Curve>,
    pub warnings: Vec<String>,
}

/// The pieces that each recording is validated in.
fn parts(job: &Job, intake: &Intake) -> usize {
    let Content::Recordings(recordings) = job.content else { return 1 };
    let count = |class: usize| {
        job.y.iter().filter(|&&y| job.task == Task::Regression || y == class as f64).count()
    };
    let are_few = (0..job.task.outputs()).any(|class| count(class) < FEWEST_RECORDINGS);
    if are_few && lengths(recordings).all(|length| length >= PARTS * intake.window) {
        PARTS
    } else {
        1
    }
}

/// Compares networks within the run's budget, on the current thread pool.
pub fn search(job: &Job, run: &Run, progress: &(dyn Fn(&Progress) + Sync)) -> Result<Found> {
    job.metric.check(job.task)?;
    job.device.check()?;
    crate::check_side(&job.content.layout(), MOST_SIDE)?;
    ensure!(
        !matches!(job.metric, Metric::Poisson | Metric::Quantile(_)),
        Usage,
        "these networks cannot aim at {}",
        job.metric
    );
    ensure!(job.trials != Some(0), Usage, "--trials must be at least 1");
    ensure!(
        job.folds.is_none_or(|folds| (2..=100).contains(&folds)),
        Usage,
        "--folds must be 2 to 100"
    );
    let mut intake = Intake::fit(
        job.content,
        job.task,
        &Vec::from_iter(job.y.iter().copied().filter(|y| !y.is_nan())),
    );
    let parts = parts(job, &intake);
    let (cut, y) = (
        intake.cut(job.content, parts)?,
        Vec::from_iter(job.y.iter().flat_map(|&y| vec![y; parts])),
    );
    let pieces = Vec::from_iter((0..y.len() as u32).filter(|&piece| !y[piece as usize].is_nan()));
    intake.doubt = (cut.examples(&pieces).len() as f64 + 2.0).recip();
    let is_timed = job.trials.is_none() && job.replay.is_none();
    let fingerprint =
        y.iter().map(|y| y.to_bits()).chain([cut.inputs().cells() as u64]).fold(0, random::mix);
    let (folds, attempts) = match job.replay {
        Some(course) => {
            ensure!(
                course.fingerprint == fingerprint,
                Input,
                "the model to replay was learned from other data"
            );
            (course.folds, course.attempts.clone())
        }
        None => plan(
            job,
            &intake.shape(),
            cut.examples(&pieces).len(),
            run.remaining().filter(|_| is_timed).map(|left| left.as_secs_f64()),
        )?,
    };
    let mut contest = Contest::new(job, intake, cut, &y, folds, run)?;
    job.replay
        .and(attempts.first())
        .map_or(Ok(()), |first| contest.keep_folds(first.paces.len()))?;

    let mut failures = Vec::new();
    for (at, attempt) in attempts.iter().enumerate() {
        progress(&contest.progress(attempt.design.name()));
        let reserve = Duration::from_secs_f64(contest.seconds_owed());
        let run =
            run.remaining().map_or(run.clone(), |left| run.within(left.saturating_sub(reserve)));
        let later = is_timed.then_some(attempts.len() - at - 1);
        failures.extend(
            contest
                .enter(attempt.clone(), later, &run)
                .err()
                .map(|cause| (attempt.design.name(), cause)),
        );
    }
    let (attempts, was_stopped) =
        (contest.attempts(), failures.iter().any(|own| own.1 == Error::Stopped));
    if attempts.is_empty() {
        let reasons: String =
            failures.iter().map(|(name, cause)| format!("\n{name}: {cause}")).collect();
        return Err(if was_stopped {
            Error::Stopped
        } else {
            Error::Unsupported(format!("no learner could run{reasons}"))
        });
    }
    let was_hurried = was_stopped
        || attempts
            .iter()
            .flat_map(|own| &own.paces)
            .any(|own| !own.0.is_empty() || own.1.is_some());
    let ending = match job.trials {
        _ if run.is_cancelled() => Ending::Cancelled,
        _ if job.replay.is_some() => Ending::Replayed,
        _ if was_hurried => Ending::OutOfTime,
        Some(_) => Ending::TrialsDone,
        None => Ending::Converged,
    };
    let skipped = failures.iter().map(|(name, cause)| Skipped::because(name, cause)).collect();
    let course = Course {
        seed: run.seed(),
        metric: job.metric,
        policy: job.policy.clone(),
        fingerprint,
        folds,
        attempts,
    };
    contest.conclude(skipped, ending, course)
}

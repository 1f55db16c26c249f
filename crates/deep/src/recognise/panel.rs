//! Which pieces are held out, and what they are judged against.

use std::ops::Range;

use gumption_core::{Error, Result, Run, random};
use gumption_media::Content;
use gumption_model::{
    Task,
    folds::{Split, Structure},
    metrics::Truth,
};

use super::Job;

/// About this many items are held out, if there is no time for folds.
const HELD_OUT: usize = 3000;

/// So many folds of the pieces that have a `y`. One fold means that some are held out.
pub(super) fn splits(job: &Job, y: &[f64], folds: usize, run: &Run) -> Result<Vec<Split>> {
    let pieces = Vec::from_iter((0..y.len() as u32).filter(|&piece| !y[piece as usize].is_nan()));
    let (dealt, used) =
        if folds > 1 { (folds, folds) } else { ((pieces.len() / HELD_OUT).clamp(5, 20), 2) };
    let groups =
        if y.len() == job.y.len() { copies(job.content) } else { (0..y.len() as u32).collect() };
    let has_copies = groups.iter().zip(0..).any(|(&first, piece)| first != piece);
    let structure =
        Structure { task: job.task, y, groups: has_copies.then_some(&groups[..]), times: None };
    let mut splits =
        structure.cross_validation(&pieces, dealt, used, &mut run.rng(0)).map_err(|_| too_few())?;
    splits.truncate(folds);
    if let ([split], Task::Classes(classes)) = (&mut splits[..], job.task) {
        validate_every_class(split, y, &groups, classes);
    }
    // The halves of a lone fold choose for each other, and a folder lists one class after another.
    random::SliceRandom::shuffle(&mut splits[0].validation[..], &mut run.rng(1));
    Ok(splits)
}

fn too_few() -> Error {
    Error::Input(
        "there are too few examples to score a model on\nhelp: give at least two of each class"
            .into(),
    )
}

/// The validation pieces of some folds.
pub(super) struct Panel {
    pub truth: Truth,
    /// The item of each row of `truth`.
    pub items: Vec<u32>,
    /// The parts of `truth` that choose the ensemble for one another.
    pub ranges: Vec<Range<usize>>,
    /// The outputs of guessing the average.
    pub baseline: Vec<f64>,
}

impl Panel {
    pub fn of(job: &Job, splits: &[Split], y: &[f64]) -> Result<Self> {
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

/// The mean of some targets, or the share of each class.
fn average(task: Task, y: impl Iterator<Item = f64> + Clone) -> Vec<f64> {
    let (each, mut sums) = ((y.clone().count() as f64).recip(), vec![0.0; task.outputs()]);
    y.for_each(|y| {
        if task == Task::Regression { sums[0] += each * y } else { sums[y as usize] += each }
    });
    sums
}

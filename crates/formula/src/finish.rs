//! From the search's front to the one that is reported, with the likeliest choice attended to first.

use gumption_core::Run;

use crate::{
    Candidate,
    fit::{Fitter, Sample},
    search::{Front, Task},
    simplify::Simplifier,
};

/// No more formulas than this are simplified. Of the rest, only those smaller are kept.
const MOST_REFINED: usize = 24;
/// The rows on which formulas other than the choice are polished.
const FEWER_ROWS: usize = 8192;

/// Simplified as far as time allows, by rising length of description. The mean is among them.
pub(crate) fn refined(task: &Task, found: &Front, run: &Run) -> Vec<Candidate> {
    let (mut simplifier, mut front) = (Simplifier::new(task, run), Front(found.0[..1].to_vec()));
    simplifier.weigh_evidence(&found.0[found.0.len() - 1].formula);
    let lengths = found.0.iter().map(|own| simplifier.length(&own.formula, own.loss));
    let favourite = lengths.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |own| own.0);
    let mut order = Vec::from_iter(1..found.0.len());
    order.sort_by_key(|&at| at.abs_diff(favourite));
    for (turn, at) in
        order.into_iter().enumerate().filter(|own| own.0 < MOST_REFINED || own.1 < favourite)
    {
        let simpler = (turn < MOST_REFINED).then(|| simplifier.refined(&found.0[at])).flatten();
        simpler
            .as_ref()
            .and_then(|own| simplifier.blunted(&own.formula))
            .map(|own| front.offer(own));
        front.offer(simpler.unwrap_or_else(|| found.0[at].clone()));
    }
    let mut ranked = Vec::from_iter(
        front.0.into_iter().map(|own| (simplifier.length(&own.formula, own.loss), own)),
    );
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    let candidates = ranked.into_iter().map(|(_, own)| Candidate {
        formula: own.formula,
        unexplained: own.loss,
        is_exact: false,
        held_out_error: None,
    });
    candidates.collect()
}

/// With constants fitted to the task's rows, as far as time allows. One with no value on a row is dropped.
pub(crate) fn polished(task: &Task, ranked: Vec<Candidate>, run: &Run) -> Vec<Candidate> {
    let all = Sample::new(&task.points, &task.domains);
    let fewer =
        Sample::new(&task.points.select(0..task.points.len().min(FEWER_ROWS)), &task.domains);
    let (mut simplifier, mut fitter, mut kept) =
        (Simplifier::new(task, run), Fitter::default(), Vec::new());
    for mut own in ranked {
        let sample = if kept.is_empty() { &all } else { &fewer };
        simplifier.polish(&mut own.formula, sample);
        own.unexplained = fitter.loss(&own.formula, sample);
        own.is_exact =
            own.unexplained <= task.floor && 2 * own.formula.freedom() < task.points.len();
        if own.unexplained.is_finite() || own.formula.size() == 1 && own.formula.inputs().is_empty()
        {
            kept.push(own);
        }
    }
    kept
}

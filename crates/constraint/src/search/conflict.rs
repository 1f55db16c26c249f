//! A minimal set of named constraints that conflict, found by deletion.
//!
//! Each name has a switch. The switches are assumed in order, and when one is refuted all those
//! after it are dropped at once, so the number of searches grows with the size of the answer.

use std::sync::Arc;

use foldhash::HashSet;
use gumption_core::{Cancel, Error, Result, Run};

use super::{guarded, worker::Restarts};
use crate::{
    Conflict, Model, Search,
    engine::{Engine, Plan, Step},
    program::Program,
    translate::{Request, translate},
    view::Lit,
};

/// Given names in order: `None` if they can all hold, or else how many of the first cannot.
type Verdict = Result<Option<usize>>;

/// Explains a model that is known to be impossible.
pub(super) fn explain(model: &Model, run: &Run) -> Result<Conflict> {
    let mut seen = HashSet::default();
    let mut names: Vec<_> =
        model.constraints.iter().filter_map(|own| own.name.as_deref()).collect();
    names.retain(|name| seen.insert(*name));
    let (mut needed, mut doubtful): (Vec<usize>, Vec<usize>) =
        (Vec::new(), (0..names.len()).collect());
    type Judge<'a> = Box<dyn FnMut(&[usize]) -> Verdict + 'a>;
    let request = Request { with_objective: true, with_switches: true, ..Request::default() };
    let finished = guarded(|| {
        // Values that only named constraints bound may be too large once those can be off.
        let mut judge: Judge = match translate(model, request, run) {
            Ok(program) => {
                let mut engine = Engine::new(&program, run, &Cancel::default())?;
                Box::new(move |kept| with_switches(model, &program, &mut engine, kept))
            }
            Err(_) => {
                Box::new(|kept| afresh(model, kept.iter().map(|&own| names[own]).collect(), run))
            }
        };
        let mut is_minimal = true;
        while let Some((&last, others)) = doubtful.split_last() {
            let verdict = judge(&[&needed[..], others].concat());
            match verdict {
                Ok(Some(count)) => doubtful.truncate(count.saturating_sub(needed.len())),
                Err(Error::Stopped) => return Ok(false),
                Ok(None) | Err(_) => {
                    is_minimal &= verdict.is_ok();
                    needed.push(last);
                    doubtful.pop();
                }
            }
        }
        Ok(is_minimal)
    });
    needed.extend(doubtful);
    needed.sort_unstable();
    let constraints = needed.into_iter().map(|own| names[own].to_owned()).collect();
    let minimal =
        finished.or_else(|error| if error == Error::Stopped { Ok(false) } else { Err(error) })?;
    Ok(Conflict { constraints, minimal })
}

fn with_switches(model: &Model, program: &Program, engine: &mut Engine, kept: &[usize]) -> Verdict {
    let switch = |own: usize| program.switches[own].1;
    let on: HashSet<usize> = kept.iter().copied().collect();
    let off: Vec<Lit> = (0..program.switches.len())
        .filter(|own| !on.contains(own))
        .map(|own| !switch(own))
        .collect();
    let assumed = kept.iter().map(|&own| switch(own)).collect();
    Ok(match decide(program, engine, Plan { assumed, preferred: off, ..Plan::default() })? {
        Step::Refuted(index) => Some(index + 1),
        Step::Found(assignment) => {
            let names = kept.iter().map(|&own| program.switches[own].0.as_str()).collect();
            only(model, &names).check(&program.read(&assignment)).map_err(super::internal)?;
            None
        }
        _ => Some(0),
    })
}

fn afresh(model: &Model, kept: HashSet<&str>, run: &Run) -> Verdict {
    let request = Request { with_objective: true, ..Request::default() };
    let program: Arc<Program> = translate(&only(model, &kept), request, run)?;
    let step =
        decide(&program, &mut Engine::new(&program, run, &Cancel::default())?, Plan::default())?;
    Ok(matches!(step, Step::Exhausted).then_some(kept.len()))
}

/// The model without its other named constraints.
fn only(model: &Model, names: &HashSet<&str>) -> Model {
    let mut smaller = model.clone();
    smaller.constraints.retain(|own| own.name.as_deref().is_none_or(|name| names.contains(name)));
    smaller
}

/// Restarts until the question is settled.
pub(super) fn decide(program: &Program, engine: &mut Engine, question: Plan) -> Result<Step> {
    let mut restarts = Restarts::new(program, Search::Alternate);
    loop {
        let Plan { stages, conflicts, .. } = restarts.plan();
        match engine.search(Plan { stages, conflicts, ..question.clone() })? {
            Step::Paused => {}
            settled => return Ok(settled),
        }
    }
}

//! The plan as a constraint model, which proves what the heuristics cannot.

use gumption_constraint::{
    Interval, Model, Options, Solution, Status, Term, Var, cumulative, no_overlap,
};
use gumption_core::{Result, Run};

use super::{
    Goal,
    network::Network,
    record::Record,
    serial::{Draft, Serial},
};
use crate::schedule::plan::Time;

/// Seeks better schedules than the record's, until it has proved that there are none.
pub fn search(network: &Network, goal: Goal, record: &Record, run: &Run) -> Result<()> {
    let limit = record.best().unwrap_or_else(|| network.plan.horizon());
    let Some((mut model, variables)) = model(network, [record.bound(), limit]) else {
        record.rule_out();
        return Ok(());
    };
    let (starts, makespan) = (&variables[..network.len()], variables[network.len()]);
    if goal == Goal::Shortest {
        model.minimise(makespan);
    }
    let offer = |solution: &Solution| {
        let draft = Draft::new(network, starts.iter().map(|&start| solution[start]).collect());
        // The solver leaves a task anywhere in its slack; a planner expects it as early as it fits.
        let early = network.is_acyclic.then(|| Serial::new(network).forward(&draft.starts, run));
        early.into_iter().flatten().chain([draft]).for_each(|draft| record.offer(&draft));
    };
    let outside = record.connect(variables.clone());
    let options = Options { threads: Some(1), outside, ..Options::default() };
    let outcome = model.solve_with(&options, run, |better| {
        offer(&better.solution);
        better.bound.into_iter().for_each(|bound| record.raise_bound(bound));
    })?;
    outcome.solution.iter().for_each(offer);
    match outcome.status {
        Status::Impossible => record.rule_out(),
        _ => outcome.bound.into_iter().for_each(|bound| record.raise_bound(bound)),
    }
    Ok(())
}

/// The model with each start and then the makespan, unless some task has no time to start at.
fn model(network: &Network, [bound, limit]: [Time; 2]) -> Option<(Model, Vec<Var>)> {
    let Network { plan, durations, heads, tails, dues, .. } = network;
    let mut model = Model::new();
    let windows = (0..network.len())
        .map(|task| heads[task]..=dues[task].min(limit - tails[task]) - durations[task])
        .chain([bound..=limit]);
    let variables = windows.map(|window| (!window.is_empty()).then(|| model.int("", window)));
    let variables: Vec<Var> = variables.collect::<Option<_>>()?;
    for (task, after) in network.after.iter().enumerate() {
        // A successor that waits for the finish already keeps the task within the makespan.
        let is_covered = network.is_acyclic && after.iter().any(|arc| arc.1 >= 0);
        let end = (!is_covered).then_some((network.len(), 0));
        for (next, gap) in after.iter().copied().chain(end) {
            model.require((variables[task] + (durations[task] + gap)).at_most(variables[next]));
        }
    }
    let interval = |user: &(usize, i64)| Interval::new(variables[user.0], durations[user.0]);
    for (users, resource) in network.users.iter().zip(&plan.resources) {
        let large = Vec::from_iter(users.iter().filter(|user| 2 * user.1 > resource.capacity));
        let wanted: i64 = users.iter().map(|user| user.1).sum();
        if large.len() < users.len() && wanted > resource.capacity {
            let demands = users.iter().map(|user| (interval(user), user.1));
            model.require(cumulative(demands, resource.capacity));
        }
        if large.len() > 1 {
            model.require(no_overlap(large.into_iter().map(interval)));
        }
    }
    Some((model, variables))
}

//! How studies of one problem by different methods are ranked.

use gumption_evolve::hypervolume;

use super::{Found, Plan, Summary};

/// A measure of which less is better: the loss, or minus the share of the fronts' common box that one beats.
pub fn merit(plan: &Plan, all: &[&Summary]) -> impl Fn(&Summary) -> f64 + use<> {
    let goals = plan.objectives.clone();
    let ranges = Vec::from_iter(goals.iter().enumerate().map(|(at, goal)| {
        let losses =
            all.iter().flat_map(|own| &own.front).map(|own| goal.turned(own.objectives[at]));
        losses.fold([f64::MAX, f64::MIN], |[low, high], x| [low.min(x), high.max(x)])
    }));
    move |summary| {
        if goals.len() == 1 {
            return summary.objective.map_or(f64::INFINITY, |own| goals[0].turned(own));
        }
        let scaled = |own: &Found| {
            let share = |at: usize| {
                (goals[at].turned(own.objectives[at]) - ranges[at][0])
                    / (1.1 * (ranges[at][1] - ranges[at][0])).max(f64::MIN_POSITIVE)
            };
            Vec::from_iter((0..goals.len()).map(share))
        };
        let front = Vec::from_iter(summary.front.iter().map(scaled));
        // The cost is exponential in the objectives, so only the first four count.
        -hypervolume(
            &Vec::from_iter(front.iter().map(Vec::as_slice)),
            &vec![1.0; goals.len().min(4)],
        )
    }
}

//! Uniform-cost search from both ends, until the two radii add up to the best path through both.

use crate::{BestFirst, Budget, Ending, Priority, Problem, Space, problem::Numbered};

pub(crate) fn meet<P: Problem>(
    space: &mut Numbered<P>,
    goals: Vec<P::State>,
    budget: &mut Budget,
) -> Ending {
    let mut sides = [BestFirst::default(), BestFirst::default()];
    sides[0].reach(space, [0, 0], 0.0, Priority::UNIFORM);
    for goal in goals {
        let goal = space.number(goal);
        sides[1].reach(space, [goal, goal], 0.0, Priority::UNIFORM);
    }
    let (mut best, mut middle) = (sides[1].cost(0), 0);
    let (mut radii, mut next) = ([0.0; 2], Vec::new());
    let is_complete = loop {
        let side = usize::from(sides[1].met().len() < sides[0].met().len());
        let Some(state) = sides[side].pop() else { break true };
        radii[side] = sides[side].cost(state);
        if radii[0] + radii[1] >= best {
            break true;
        } else if !budget.allows(space.count()) {
            break false;
        }
        match side {
            0 => space.expand(state, state, &mut next),
            _ => space.expand_backwards(state, &mut next),
        }
        budget.generate(next.len());
        for (other, step) in next.drain(..) {
            sides[side].reach(space, [state, other], radii[side] + step, Priority::UNIFORM);
            let through = sides[0].cost(other) + sides[1].cost(other);
            if through < best {
                (best, middle) = (through, other);
            }
        }
    };
    let path = best.is_finite().then(|| {
        let [there, back] = sides.map(|side| side.path_to(middle));
        there.into_iter().chain(back.into_iter().rev().skip(1)).collect()
    });
    Ending { path, is_complete }
}

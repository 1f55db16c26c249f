//! Global constraints in simpler terms, for where they are negated or counted.

use gumption_core::{Result, ensure};

use super::{Translator, globals::check_rows};
use crate::{
    Expr, Term, all, any, element,
    expr::{Node, Op},
    sum,
    view::Lit,
};

/// Most decompositions grow with the square of the number of terms.
const MOST_TERMS: usize = 2_000;

impl Translator<'_> {
    /// A literal that holds exactly when the global does, given that its arguments have values.
    pub(super) fn decompose(&mut self, node: &Node) -> Result<Lit> {
        let args = &node.args[..];
        ensure!(
            args.len() <= MOST_TERMS || matches!(node.op, Op::Table(_)),
            Unsupported,
            "negates or counts a global constraint of {} parts, and the limit is {MOST_TERMS}",
            args.len()
        );
        args.iter().try_for_each(|arg| self.linear(arg, None).map(drop))?;
        let simpler = match &node.op {
            Op::Table(rows) => {
                check_rows(rows, args.len())?;
                any(rows
                    .iter()
                    .map(|row| all(args.iter().zip(row).map(|(x, &value)| x.equals(value)))))
            }
            Op::Circuit => one_tour(args),
            Op::NoOverlap => apart(args.as_chunks().0),
            Op::Cumulative => within_capacity(args[1..].as_chunks().0, &args[0]),
            _ => all(pairs(args).map(|(x, y)| x.differs_from(y))),
        };
        let simpler = self.keep(simpler);
        self.literal(&simpler)
    }
}

fn pairs<T>(items: &[T]) -> impl Iterator<Item = (&T, &T)> {
    items
        .iter()
        .enumerate()
        .flat_map(|(index, one)| items[..index].iter().map(move |other| (one, other)))
}

/// The walk from place 0 first comes back at the last step.
fn one_tour(successors: &[Expr]) -> Expr {
    let mut place = Expr::from(0);
    all((1..=successors.len()).map(|step| {
        place = element(successors, &place);
        if step == successors.len() { place.equals(0) } else { place.differs_from(0) }
    }))
}

fn apart(tasks: &[[Expr; 3]]) -> Expr {
    let sized = tasks.iter().map(|[_, duration, present]| present.implies(duration.at_least(0)));
    let precedes =
        |[start, duration, _]: &[Expr; 3], later: &[Expr; 3]| (start + duration).at_most(&later[0]);
    let ordered = pairs(tasks).map(|(one, other)| {
        any([!&one[2], !&other[2], precedes(one, other), precedes(other, one)])
    });
    all(sized.chain(ordered))
}

/// The load is within the capacity at each moment when a task starts.
fn within_capacity(tasks: &[[Expr; 4]], capacity: &Expr) -> Expr {
    let sized = tasks.iter().map(|[_, duration, present, demand]| {
        present.implies(duration.at_least(0) & demand.at_least(0))
    });
    let load_at = |time: &Expr| {
        sum(tasks.iter().map(|[start, duration, present, demand]| {
            demand * all([present.clone(), start.at_most(time), time.below(start + duration)])
        }))
    };
    all(sized
        .chain(tasks.iter().map(|task| load_at(&task[0]).at_most(capacity)))
        .chain([capacity.at_least(0)]))
}

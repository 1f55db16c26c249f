//! Counts the ways to match the last vertices of a pattern without matching them.
//!
//! If no two of them are joined, all that ties them is that they must differ. Twins are a choice of
//! so many from one set; groups that cannot clash multiply; two groups that can are summed over
//! how much of their overlap the first takes.

use std::ops::Range;

use num_bigint::BigUint;
use num_traits::{CheckedAdd, CheckedMul, Num};

use crate::{
    plan::{Choice, Depths, Operation, Plan, bit},
    sets::Sets,
    shape::Shape,
};

/// The depths of the groups of each cluster. The first vertex is always left to be searched.
pub(crate) fn choose_tail(
    plan: &Plan,
    shape: &Shape,
    is_induced: bool,
    uses_symmetry: bool,
) -> Vec<Vec<Range<usize>>> {
    let (mut clusters, mut end) = (Vec::<Vec<Range<usize>>>::new(), shape.size);
    // In an induced match, even vertices that are not joined constrain each other.
    let first = if is_induced { shape.size - 1 } else { 0 }.max(1);
    while end > first {
        let (last, later) = (plan.order[end - 1], &plan.order[end..]);
        let is_twin = |own: usize| uses_symmetry && shape.twins[own] == shape.twins[last];
        if later.iter().any(|&own| shape.joins(own, last) || is_twin(own)) {
            break;
        }
        let twins = plan.order[first..end - 1].iter().rev();
        let twins = twins.take_while(|&&own| is_twin(own) && !shape.joins(own, last));
        let group = end - 1 - twins.count()..end;
        let mut clashing = clusters.iter_mut().filter(|cluster| {
            cluster.iter().any(|other| plan.could_clash(shape, other.start, group.start))
        });
        end = group.start;
        match (clashing.next(), clashing.next()) {
            (None, _) => clusters.push(vec![group]),
            (Some(cluster), None) if cluster.len() == 1 => cluster.push(group),
            _ => break,
        }
    }
    clusters
}

/// Twins, which take so many vertices from one set, in no order.
struct Group {
    choice: Choice,
    size: usize,
    /// A part of the set that is not on offer.
    barred: Option<usize>,
}

/// One or two groups, which can take no vertex that another cluster could.
pub(crate) struct Cluster(Group, Option<Group>);

/// The free vertices of each group's set, and those in both.
#[derive(Clone, Copy)]
struct Free {
    first: usize,
    second: usize,
    both: usize,
}

impl Cluster {
    pub fn new(plan: &mut Plan, shape: &Shape, groups: &[Range<usize>], sets: &[usize]) -> Self {
        let mut group = |depths: &Range<usize>| {
            let (set, known) = (sets[depths.start], plan.choices.len());
            let mut group = Group {
                choice: plan.choice(shape, depths.start, set, known),
                size: depths.len(),
                barred: None,
            };
            // To count a difference of sets, it is quicker to make the part that is taken away.
            let (recipe, last_neighbourhood) = (&mut plan.sets[set], plan.stages[known - 1]);
            if let Operation::Minus(kept, barred) = recipe.operation
                && barred == last_neighbourhood
            {
                (recipe.operation, recipe.least) = (Operation::Meet(None, kept), 0);
                (group.choice.set, group.barred) = (kept, Some(set));
            }
            group
        };
        Self(group(&groups[0]), groups.get(1).map(group))
    }

    /// Adds to `causes` the depths that decide the answer.
    #[inline]
    fn free(&self, plan: &Plan, sets: &mut Sets, causes: &mut Depths) -> Free {
        let mut free = Free { first: self.0.free(plan, sets, causes), second: 0, both: 0 };
        if let Self(first, Some(second)) = self {
            let lowest = sets.above(first.choice.floor).max(sets.above(second.choice.floor));
            let overlap =
                sets.overlap([first.choice.set, second.choice.set], lowest, &plan.graph.0);
            let taken = first.taken(plan, sets).filter(|&own| second.offers(plan, sets, own));
            (free.second, free.both) = (second.free(plan, sets, causes), overlap - taken.count());
        }
        free
    }

    /// Returns nothing if the number does not fit its type.
    #[inline]
    fn ways<N: Count>(&self, free: Free) -> Option<N> {
        let Self(first, Some(second)) = self else { return choose(free.first, self.0.size) };
        (0..=first.size.min(free.both)).try_fold(N::zero(), |sum, shared| {
            let ways = choose::<N>(free.both, shared)?
                .checked_mul(&choose(free.first - free.both, first.size - shared)?)?
                .checked_mul(&choose(free.second - shared, second.size)?)?;
            sum.checked_add(&ways)
        })
    }
}

impl Group {
    /// Whether the vertex matched at a depth would be on offer if it were free.
    #[inline]
    fn offers(&self, plan: &Plan, sets: &Sets, depth: usize) -> bool {
        let vertex = sets.matched[depth];
        let is_in = |set: usize| sets.all[set].has(vertex, &plan.graph.0);
        vertex >= sets.above(self.choice.floor)
            && is_in(self.choice.set)
            && !self.barred.is_some_and(is_in)
    }

    /// The depths that hold a vertex of the set.
    #[inline]
    fn taken(&self, plan: &Plan, sets: &Sets) -> impl Iterator<Item = usize> {
        let rivals = plan.rivals[self.choice.rivals.clone()].iter().copied();
        rivals.filter(move |&depth| self.offers(plan, sets, depth))
    }

    #[inline]
    fn free(&self, plan: &Plan, sets: &Sets, causes: &mut Depths) -> usize {
        let barred = self.barred.map_or(0, |set| sets.all[set].members(&plan.graph.0).len());
        *causes |= self.choice.causes;
        let taken = self.taken(plan, sets).inspect(|&depth| *causes |= bit(depth)).count();
        sets.offered(plan, &self.choice).len() - barred - taken
    }
}

trait Count: Num + CheckedAdd + CheckedMul + From<u64> {}
impl Count for u64 {}
impl Count for BigUint {}

#[inline]
fn choose<N: Count>(among: usize, size: usize) -> Option<N> {
    match size {
        0 => Some(N::one()),
        _ if among < size => Some(N::zero()),
        _ => (1..size as u64).try_fold(N::from(among as u64), |ways, taken| {
            Some(ways.checked_mul(&(among as u64 - taken).into())? / (taken + 1).into())
        }),
    }
}

/// A sum that is quick while its terms are small, and exact whatever their size.
#[derive(Default)]
pub(crate) struct Tally {
    small: u128,
    large: BigUint,
}

impl Tally {
    /// Adds the ways to match the tail. If there are none, returns the depths that are to blame.
    #[inline]
    pub fn add_tail(&mut self, plan: &Plan, sets: &mut Sets) -> Option<Depths> {
        let mut product = Some(1_u64);
        for cluster in &plan.tail {
            let mut causes = 0;
            match cluster.ways::<u64>(cluster.free(plan, sets, &mut causes)) {
                Some(0) => return Some(causes),
                ways => product = product.zip(ways).and_then(|(one, other)| one.checked_mul(other)),
            }
        }
        match product {
            Some(product) => self.small += u128::from(product),
            None => {
                let ways = |own: &Cluster| own.ways::<BigUint>(own.free(plan, sets, &mut 0));
                self.large += plan.tail.iter().filter_map(ways).product::<BigUint>();
                sets.steps += 1000;
            }
        }
        None
    }

    pub fn take(&mut self) -> BigUint {
        let Self { small, large } = std::mem::take(self);
        large + small
    }
}

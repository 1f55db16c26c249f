//! The general boundary, by narrowing it against one negative example after another.

use std::collections::BTreeSet;

use gumption_core::{Result, ensure};

use super::{Hypothesis, Point, VersionSpace, taxonomy::ANY, with};

/// The most hypotheses that the general boundary may hold at any stage.
pub const MOST_GENERAL: usize = 10_000;
/// The most cells that listing it may compare: a fraction of a second.
const MOST_WORK: usize = 100_000_000;

impl VersionSpace {
    /// The most general hypotheses, sorted; none if the space has collapsed.
    ///
    /// Fails with `Error::Unsupported` rather than hold more than [`MOST_GENERAL`] on the way or
    /// compare more than 10⁸ cells. Nothing else needs this boundary.
    pub fn general(&self) -> Result<Vec<Hypothesis>> {
        if self.is_collapsed() {
            return Ok(Vec::new());
        }
        // Near misses leave few ways out, so they go first and keep the boundary small.
        let mut negatives: Vec<&Point> = self.negatives.keys().collect();
        negatives.sort_by_cached_key(|negative| (self.ways_out(negative), self.named(negative)));
        let (width, mut work) = (self.attributes.len(), 0);
        let mut boundary = BTreeSet::from([vec![ANY; width]]);
        for (done, negative) in negatives.iter().enumerate() {
            work += boundary.len() * width;
            let wrong: Vec<Point> = boundary.extract_if(.., |h| self.covers(h, negative)).collect();
            for narrower in wrong.iter().flat_map(|wide| self.narrowings(wide, negative)) {
                // It belongs to the boundary if each step up lets in an example that it must not.
                let is_general = self.steps_up(&narrower).all(|wider| {
                    let seen = negatives[..=done].iter().rev();
                    seen.inspect(|_| work += width).any(|negative| self.covers(&wider, negative))
                });
                boundary.extend(is_general.then_some(narrower));
                check_size(boundary.len(), work)?;
            }
            check_size(boundary.len(), work)?;
        }
        let mut named = Vec::from_iter(boundary.iter().map(|h| Hypothesis::AllOf(self.named(h))));
        named.sort();
        Ok(if named.is_empty() { vec![Hypothesis::Nothing] } else { named })
    }

    /// The attributes in which the specific boundary leaves out a negative example.
    fn ways_out(&self, negative: &Point) -> usize {
        let pairs = self.specific.iter().flatten().zip(negative).zip(&self.attributes);
        pairs.filter(|((group, node), tree)| !tree.covers(**group, **node)).count()
    }

    /// The least changes that make a hypothesis leave out an example, and keep the positive ones.
    fn narrowings(&self, wide: &Point, negative: &Point) -> impl Iterator<Item = Point> {
        self.attributes.iter().enumerate().flat_map(move |(at, tree)| {
            let kept = self.specific.as_ref().map(|specific| specific[at]);
            let nodes = tree.narrowings(wide[at], negative[at], kept);
            nodes.into_iter().map(move |node| with(wide, at, node))
        })
    }
}

fn check_size(hypotheses: usize, work: usize) -> Result<()> {
    ensure!(
        hypotheses <= MOST_GENERAL && work <= MOST_WORK,
        Unsupported,
        "the general boundary is too large to list (the limit is {MOST_GENERAL} hypotheses, or \
         fewer with many negative examples)\n\
         help: classifying does not need it, and more positive examples will shrink it"
    );
    Ok(())
}

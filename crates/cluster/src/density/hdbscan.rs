//! HDBSCAN: DBSCAN at every radius, of whose clusters those that last longest are kept.
//!
//! Campello, Moulavi and Sander (2013), "Density-based clustering based on hierarchical density
//! estimates". A *level* is one over a radius. After the spanning tree, time and memory are O(n).

use gumption_core::{Result, Run, ensure};
use serde::Deserialize;

use super::spanning_tree;
use crate::{Dendrogram, NOISE, Points, points::renumber};

/// The settings of HDBSCAN.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hdbscan {
    /// The fewest points in a cluster.
    pub least: usize,
    /// The most, if there is a limit.
    pub most: Option<usize>,
    /// The neighbours by which density is judged, the point itself included.
    pub neighbours: usize,
    /// Clusters that part at a smaller distance stay together.
    pub resolution: f64,
    /// Whether the finest clusters are kept, and not those that last longest.
    pub finest: bool,
    /// Whether one cluster may be the answer.
    pub may_be_one: bool,
}

/// What HDBSCAN finds.
#[derive(Debug, Clone, PartialEq)]
pub struct Membership {
    /// Each point's cluster, or [`NOISE`].
    pub labels: Vec<u32>,
    /// From 0 for noise to 1 for the points that stay in their cluster longest.
    pub strengths: Vec<f64>,
}

/// A cluster of the condensed tree. Each comes after its parent, and the first holds every point.
#[derive(Debug, Clone, Default)]
struct Branch {
    parent: usize,
    size: usize,
    /// The levels at which it appears and ends.
    birth: f64,
    death: f64,
    /// The sum over its points of the levels for which they are in it.
    stability: f64,
}

impl Hdbscan {
    /// The usual settings for clusters of at least so many points.
    pub fn new(least: usize) -> Self {
        Self {
            least,
            most: None,
            neighbours: least,
            resolution: 0.0,
            finest: false,
            may_be_one: false,
        }
    }

    /// Finds the clusters.
    pub fn fit(&self, points: Points, run: &Run) -> Result<Membership> {
        let (rows, neighbours) = (points.count(), self.neighbours);
        ensure!(self.least > 1, Usage, "the smallest cluster must have 2 rows or more");
        ensure!(
            neighbours > 0 && self.resolution >= 0.0,
            Usage,
            "the neighbours must be 1 or more, and the resolution zero or more"
        );
        ensure!(
            rows >= neighbours.max(2),
            Input,
            "too few rows for {neighbours} neighbours: n_samples={rows}"
        );
        Ok(self.select(&spanning_tree(points, neighbours, run)?.0))
    }

    pub(crate) fn select(&self, tree: &Dendrogram) -> Membership {
        let (branches, exits) = condense(tree, self.least);
        let is_chosen = self.choose(&branches);
        let mut owners: Vec<Option<usize>> = Vec::new();
        for (at, branch) in branches.iter().enumerate() {
            owners
                .push(owners.get(branch.parent).copied().flatten().or(is_chosen[at].then_some(at)));
        }
        // A lone cluster has no birth to tell its points from noise.
        let threshold =
            if self.resolution > 0.0 { self.resolution.recip() } else { branches[0].death };
        let member = |&(branch, level): &(usize, f64)| match owners[branch] {
            Some(owner) if owner > 0 || level >= threshold => {
                (owner as u32, (level / branches[owner].death).min(1.0))
            }
            _ => (NOISE, 0.0),
        };
        let (mut labels, strengths): (Vec<u32>, _) = exits.iter().map(member).unzip();
        renumber(&mut labels);
        Membership { labels, strengths }
    }

    /// Where a branch and one above it are both chosen, the upper one counts.
    fn choose(&self, branches: &[Branch]) -> Vec<bool> {
        let (mut below, mut is_chosen) = (vec![None; branches.len()], vec![false; branches.len()]);
        for (at, branch) in branches.iter().enumerate().rev() {
            let is_allowed =
                (at > 0 || self.may_be_one) && self.most.is_none_or(|most| branch.size <= most);
            let is_better = below[at].is_none_or(|own| !self.finest && branch.stability >= own);
            is_chosen[at] = is_allowed && is_better;
            let best = if is_chosen[at] { branch.stability } else { below[at].unwrap_or(0.0) };
            *below[branch.parent].get_or_insert(0.0) += best;
        }
        for (at, branch) in branches.iter().enumerate().skip(1).rev() {
            let is_too_fine = is_chosen[at] && branch.birth * self.resolution > 1.0;
            is_chosen[branch.parent] |= is_too_fine && (branch.parent > 0 || self.may_be_one);
        }
        is_chosen
    }
}

/// The clusters of at least `least` points, and for each point the last that holds it and the level
/// at which it leaves.
fn condense(tree: &Dendrogram, least: usize) -> (Vec<Branch>, Vec<(usize, f64)>) {
    let (count, merges) = (tree.merges.len() + 1, &tree.merges);
    // Copies of a point are no distance apart, and their level must stay finite.
    let shortest =
        1e-3 * merges.iter().map(|merge| merge.height).find(|&own| own > 1e-200).unwrap_or(1.0);
    let mut branches = vec![Branch { size: count, ..Branch::default() }];
    let mut homes: Vec<(usize, Option<f64>)> = vec![(0, None); 2 * count - 1];
    for (at, merge) in merges.iter().enumerate().rev() {
        let ((branch, exit), level) = (homes[count + at], merge.height.max(shortest).recip());
        let is_split = merge.parts.iter().all(|&part| tree.size(part) >= least);
        for part in merge.parts {
            let size = tree.size(part);
            homes[part as usize] = (branch, exit);
            if exit.is_some() || (size >= least && !is_split) {
                continue;
            }
            let own = &mut branches[branch];
            (own.stability, own.death) = (own.stability + size as f64 * (level - own.birth), level);
            homes[part as usize] =
                if is_split { (branches.len(), None) } else { (branch, Some(level)) };
            branches.extend(is_split.then(|| Branch {
                parent: branch,
                size,
                birth: level,
                ..Branch::default()
            }));
        }
    }
    (branches, homes[..count].iter().map(|&(branch, exit)| (branch, exit.unwrap_or(0.0))).collect())
}

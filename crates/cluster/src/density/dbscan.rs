//! DBSCAN: a *core* has enough points within a radius, and cores within it share a cluster.
//!
//! Ester, Kriegel, Sander and Xu (1996), "A density-based algorithm for discovering clusters".
//! No neighbourhood is stored: counting stops at enough, and boxes that are already joined are
//! passed over. Memory O(n·d); time O(n²·d) at worst, and near O(n log n) in few dimensions.
//! Clusters are numbered by their first cores, and a border point takes the lowest that it touches.

use gumption_core::{Result, Run, ensure};
use gumption_numeric::panels::LANES;
use rayon::prelude::*;
use serde::Deserialize;

use super::boxes::{Boxes, Limits, Node, Search, lanes};
use crate::{NOISE, Points, points::renumber, sets::Sets};

/// The settings of DBSCAN.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dbscan {
    /// How far a neighbour may be.
    pub radius: f64,
    /// The neighbours that make a core, itself included, or their weight.
    pub neighbours: usize,
}

/// What DBSCAN finds.
#[derive(Debug, Clone, PartialEq)]
pub struct Dense {
    /// Each point's cluster, or [`NOISE`].
    pub labels: Vec<u32>,
    /// Whether it is a core.
    pub is_core: Vec<bool>,
}

struct Field<'a> {
    boxes: Boxes<'a>,
    /// The square of the radius.
    limit: f64,
}

impl Field<'_> {
    /// Those of some places in a leaf that are truly within the radius.
    fn around(&self, place: usize, leaf: usize, near: u32) -> impl Iterator<Item = usize> {
        let others = lanes(near).map(move |lane| leaf * LANES + lane);
        others.filter(move |&other| self.boxes.squared(place, other) <= self.limit)
    }

    /// Something for each place, worked out leaf by leaf.
    fn each<T: Send + Copy>(
        &self,
        run: &Run,
        work: impl Fn(usize) -> [T; LANES] + Sync,
    ) -> Result<Vec<T>> {
        let leaves =
            (0..self.boxes.leaves()).into_par_iter().map(|leaf| run.check().map(|()| work(leaf)));
        let mut all = leaves.collect::<Result<Vec<_>>>()?.into_flattened();
        all.truncate(self.boxes.rows.len());
        Ok(all)
    }
}

impl Dbscan {
    /// Finds the clusters.
    pub fn fit(&self, points: Points, weights: Option<&[f64]>, run: &Run) -> Result<Dense> {
        ensure!(self.radius > 0.0, Usage, "the radius must be above zero, not {}", self.radius);
        ensure!(self.neighbours > 0, Usage, "a core needs 1 neighbour or more");
        points.check_weights(weights)?;
        let field = &Field { boxes: Boxes::new(points, run)?, limit: self.radius * self.radius };
        let (boxes, enough) = (&field.boxes, self.neighbours as f64);
        let counts = field.each(run, |leaf| {
            let mut own = Counting {
                field,
                weights,
                leaf,
                enough,
                open: u32::MAX,
                found: [(0.0, false); LANES],
            };
            boxes.search(leaf, |_| Some(field.limit), &mut own);
            own.found
        })?;
        let is_core = |place: usize| counts[place].0 >= enough;
        let cores_of = |leaf| {
            (0..).zip(boxes.places(leaf)).map(|(lane, at)| u32::from(is_core(at)) << lane).sum()
        };
        let cores: Vec<u32> = (0..boxes.leaves()).map(cores_of).collect();
        let sets = join_cores(field, &cores, run)?;

        let mut labels = vec![NOISE; points.count()];
        for (place, &row) in boxes.rows.iter().enumerate().filter(|own| is_core(own.0)) {
            labels[row as usize] = sets.find(place as u32);
        }
        renumber(&mut labels);
        let is_core_by_row = labels.iter().map(|&label| label != NOISE).collect();
        let has_cores = &boxes.summarise(|leaf| cores[leaf] != 0, |a, b| *a || *b);
        let borders = field.each(run, |leaf| {
            let mut own =
                Bordering { field, has_cores, labels: &labels, leaf, found: [NOISE; LANES] };
            boxes.search(
                leaf,
                |place| (!is_core(place) && counts[place].1).then_some(field.limit),
                &mut own,
            );
            own.found
        })?;
        for (&row, label) in boxes.rows.iter().zip(borders).filter(|own| own.1 != NOISE) {
            labels[row as usize] = label;
        }
        Ok(Dense { labels, is_core: is_core_by_row })
    }
}

struct Counting<'a> {
    field: &'a Field<'a>,
    weights: Option<&'a [f64]>,
    leaf: usize,
    enough: f64,
    open: u32,
    /// The weight near each lane, and whether any of it is another point's.
    found: [(f64, bool); LANES],
}

impl Search for Counting<'_> {
    fn wants(&mut self, _: &Node, lanes: u32) -> u32 {
        lanes & self.open
    }

    fn meet(&mut self, lane: usize, leaf: usize, near: u32, _: &mut Limits) {
        let (place, found) = (self.leaf * LANES + lane, &mut self.found[lane]);
        for other in self.field.around(place, leaf, near) {
            found.0 += self.weights.map_or(1.0, |all| all[self.field.boxes.rows[other] as usize]);
            found.1 |= other != place;
            if found.0 >= self.enough {
                self.open &= !(1 << lane);
                return;
            }
        }
    }
}

/// What is known of the cores in a node.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum Cores {
    #[default]
    None,
    /// They are all joined to the one at this place.
    With(u32),
    Apart,
}

impl Cores {
    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::None, own) | (own, Self::None) => own,
            _ if self == other => self,
            _ => Self::Apart,
        }
    }
}

fn join_cores(field: &Field, cores: &[u32], run: &Run) -> Result<Sets> {
    let (boxes, sets) = (&field.boxes, Sets::new(field.boxes.rows.len()));
    let within_leaves = [(Vec::from_iter(0..boxes.leaves()), true)];
    for (wave, is_within) in
        within_leaves.into_iter().chain(boxes.waves().map(|wave| (wave, false)))
    {
        let of_leaf = |leaf: usize| {
            let own =
                lanes(cores[leaf]).map(|lane| Cores::With(sets.find((leaf * LANES + lane) as u32)));
            own.fold(Cores::None, Cores::and)
        };
        let known = &boxes.summarise(of_leaf, |a, b| a.and(*b));
        wave.into_par_iter().try_for_each(|leaf| {
            let others = if is_within { leaf..leaf + 1 } else { leaf + 1..boxes.leaves() };
            let mut own = Joining { field, sets: &sets, cores, known, leaf, others, whole: None };
            boxes.search(
                leaf,
                |place| (cores[leaf] >> (place % LANES) & 1 == 1).then_some(field.limit),
                &mut own,
            );
            run.check()
        })?;
    }
    Ok(sets)
}

struct Joining<'a> {
    field: &'a Field<'a>,
    sets: &'a Sets,
    /// The lanes of each leaf that are cores.
    cores: &'a [u32],
    known: &'a [Cores],
    leaf: usize,
    /// The leaves to look in.
    others: std::ops::Range<usize>,
    /// A core to which all in the latest node are joined.
    whole: Option<u32>,
}

impl Search for Joining<'_> {
    fn wants(&mut self, node: &Node, open: u32) -> u32 {
        self.whole = None;
        match self.known[node.id] {
            _ if node.leaves.end <= self.others.start || node.leaves.start >= self.others.end => 0,
            Cores::None => 0,
            Cores::Apart => open,
            Cores::With(core) => {
                let set = *self.whole.insert(self.sets.find(core));
                let is_apart =
                    |lane: &usize| self.sets.find((self.leaf * LANES + lane) as u32) != set;
                lanes(open).filter(is_apart).map(|lane| 1 << lane).sum()
            }
        }
    }

    fn meet(&mut self, lane: usize, leaf: usize, near: u32, _: &mut Limits) {
        let Self { field, sets, .. } = *self;
        let place = self.leaf * LANES + lane;
        let mut own = sets.find(place as u32);
        let earlier = if leaf == self.leaf { (1 << lane) - 1 } else { u32::MAX };
        for other in lanes(near & self.cores[leaf] & earlier).map(|lane| leaf * LANES + lane) {
            if sets.find(other as u32) != own && field.boxes.squared(place, other) <= field.limit {
                sets.join(own, other as u32);
                own = sets.find(own);
            }
            if self.whole.is_some_and(|core| sets.find(core) == own) {
                return;
            }
        }
    }
}

struct Bordering<'a> {
    field: &'a Field<'a>,
    has_cores: &'a [bool],
    /// Those of the cores, by row.
    labels: &'a [u32],
    leaf: usize,
    found: [u32; LANES],
}

impl Search for Bordering<'_> {
    fn wants(&mut self, node: &Node, lanes: u32) -> u32 {
        if self.has_cores[node.id] { lanes } else { 0 }
    }

    fn meet(&mut self, lane: usize, leaf: usize, near: u32, _: &mut Limits) {
        for other in self.field.around(self.leaf * LANES + lane, leaf, near) {
            self.found[lane] =
                self.found[lane].min(self.labels[self.field.boxes.rows[other] as usize]);
        }
    }
}

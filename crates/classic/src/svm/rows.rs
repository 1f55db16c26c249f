//! Rows of the kernel matrix, computed on demand and cached.

use gumption_core::{simd, vectorized};
use gumption_numeric::panels::{Lanes, Measure, Panels};

/// How alike two points are.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kernel {
    /// `exp(−gamma · |a − b|²)`.
    #[default]
    Rbf,
    /// `exp(−gamma · |a − b|₁)`, which follows steps and kinks better.
    Laplacian,
    /// The dot product.
    Linear,
}

impl Kernel {
    /// Writes its value for each of `rows` with every point, all scaled so that `gamma` is one.
    pub(crate) fn evaluate(self, points: &Panels, rows: &[f32], out: &mut [Lanes]) {
        let measure = match self {
            Self::Rbf => Measure::Squared,
            Self::Laplacian => Measure::Absolute,
            Self::Linear => return points.measure(Measure::Dot, rows, out),
        };
        points.measure(measure, rows, out);
        decay(bytemuck::cast_slice_mut(out));
    }
}

vectorized! {
    fn decay(distances: &mut [f32]) {
        distances.iter_mut().for_each(|distance| *distance = simd::exp(-*distance));
    }
}

const ABSENT: u32 = u32::MAX;

/// The kernel among some of the points.
pub struct Rows<'a> {
    kernel: Kernel,
    dimensions: usize,
    points: &'a [f32],
    /// The points in use, by their place in `points`.
    members: Vec<u32>,
    panels: Panels,
    /// The slot of each member's row.
    places: Vec<u32>,
    slots: Vec<Slot>,
    bytes: usize,
    /// Where the search for a slot to reuse goes on.
    hand: usize,
}

struct Slot {
    member: usize,
    used_lately: bool,
    values: Vec<Lanes>,
}

impl<'a> Rows<'a> {
    /// The cache takes at most about `bytes`.
    pub fn new(
        kernel: Kernel,
        points: &'a [f32],
        dimensions: usize,
        members: Vec<u32>,
        bytes: usize,
    ) -> Self {
        let point =
            |&member: &u32| points[member as usize * dimensions..][..dimensions].iter().copied();
        let panels = Panels::new(dimensions, members.iter().map(point));
        let (places, slots) = (vec![ABSENT; members.len()], Vec::new());
        Self { kernel, dimensions, points, members, panels, places, slots, bytes, hand: 0 }
    }

    /// The kernel among the `kept` members.
    pub fn narrowed(&self, kept: &[u32]) -> Self {
        let members = kept.iter().map(|&at| self.members[at as usize]).collect();
        Self::new(self.kernel, self.points, self.dimensions, members, self.bytes / 2)
    }

    fn point(&self, member: usize) -> &'a [f32] {
        &self.points[self.members[member] as usize * self.dimensions..][..self.dimensions]
    }

    /// The kernel of a member with itself.
    pub fn diagonal(&self, member: usize) -> f32 {
        match self.kernel {
            Kernel::Linear => self.point(member).iter().fold(0.0, |sum, &v| v.mul_add(v, sum)),
            _ => 1.0,
        }
    }

    /// Makes a row available, sparing that of member `keep`. `wider` is where these rows were
    /// narrowed from, and how.
    pub fn load(&mut self, member: usize, keep: usize, wider: Option<(&Rows, &[u32])>) {
        if let Some(slot) = self.slots.get_mut(self.places[member] as usize) {
            slot.used_lately = true;
            return;
        }
        let (place, point) = (self.free_slot(keep), self.point(member));
        let slot = &mut self.slots[place];
        (slot.member, slot.used_lately, self.places[member]) = (member, true, place as u32);
        // Picking cells from a cached row beats computing them, unless there are few dimensions.
        let known = wider.filter(|_| self.dimensions > 24);
        match known.filter(|(rows, kept)| rows.places[kept[member] as usize] != ABSENT) {
            Some((rows, kept)) => {
                let row = rows.row(kept[member] as usize);
                let cells = bytemuck::cast_slice_mut::<_, f32>(&mut slot.values).iter_mut();
                cells.zip(kept).for_each(|(cell, &at)| *cell = row[at as usize]);
            }
            None => self.kernel.evaluate(&self.panels, point, &mut slot.values),
        }
    }

    /// A new slot while memory allows, else one that has not been used since the hand last passed.
    fn free_slot(&mut self, keep: usize) -> usize {
        let count = self.panels.count();
        if self.slots.len() < (self.bytes / (count * size_of::<Lanes>())).max(2) {
            self.slots.push(Slot {
                member: 0,
                used_lately: true,
                values: vec![Lanes::default(); count],
            });
            return self.slots.len() - 1;
        }
        loop {
            self.hand = (self.hand + 1) % self.slots.len();
            let slot = &mut self.slots[self.hand];
            if !std::mem::take(&mut slot.used_lately) && slot.member != keep {
                self.places[slot.member] = ABSENT;
                return self.hand;
            }
        }
    }

    /// A loaded row, padded to whole panels.
    #[inline]
    pub fn row(&self, member: usize) -> &[f32] {
        bytemuck::cast_slice(&self.slots[self.places[member] as usize].values)
    }
}

//! The nearest-neighbour chain: follow nearest neighbours until two clusters are each other's.
//!
//! Müllner (2011), "Modern hierarchical, agglomerative clustering algorithms". Time and memory
//! O(n²). It is written here because it must look at the clock, and break ties as SciPy does: for
//! the cluster before in the chain, then for the lowest; and a merged cluster takes the higher place.

use gumption_core::{Result, Run, simd::prefetch};

use super::{Dendrogram, Linkage};

/// How many clusters ahead a walk down a column asks for its cells.
const AHEAD: usize = 16;

struct Triangle {
    cells: Vec<f64>,
    /// The distance between `a` and a later `b` is at `b` from here, with wrapping.
    offsets: Vec<usize>,
}

impl Triangle {
    #[inline(always)]
    fn place(&self, a: usize, b: usize) -> usize {
        self.offsets[a.min(b)].wrapping_add(a.max(b))
    }

    /// The nearest of the live clusters to one of them, if it is nearer than the `best` so far.
    fn nearest(&self, live: &[usize], own: usize, mut best: (f64, usize)) -> (f64, usize) {
        let (earlier, later) = live.split_at(live.partition_point(|&other| other < own));
        for (at, &other) in earlier.iter().enumerate() {
            earlier
                .get(at + AHEAD)
                .inspect(|&&next| prefetch(&self.cells, self.offsets[next].wrapping_add(own)));
            let distance = self.cells[self.offsets[other].wrapping_add(own)];
            if distance < best.0 {
                best = (distance, other);
            }
        }
        let offset = self.offsets[own];
        for &other in &later[1..] {
            let distance = self.cells[offset.wrapping_add(other)];
            if distance < best.0 {
                best = (distance, other);
            }
        }
        best
    }

    /// Gives `kept` its distances now that it has taken in `gone`.
    #[inline(always)]
    fn update(
        &mut self,
        live: &[usize],
        [gone, kept]: [usize; 2],
        rule: impl Fn(f64, f64, usize) -> f64,
    ) {
        for (at, &other) in live.iter().enumerate().filter(|own| *own.1 != kept) {
            if let Some(&next) = live.get(at + AHEAD).filter(|&&next| next < kept) {
                [gone, kept].iter().for_each(|&own| prefetch(&self.cells, self.place(next, own)));
            }
            let place = self.place(other, kept);
            self.cells[place] = rule(self.cells[self.place(other, gone)], self.cells[place], other);
        }
    }
}

pub fn join(linkage: Linkage, distances: Vec<f64>, count: usize, run: &Run) -> Result<Dendrogram> {
    let offsets = (0..count).map(|a| (a * (2 * count - a - 1) / 2).wrapping_sub(a + 1)).collect();
    let mut triangle = Triangle { cells: distances, offsets };
    let (mut live, mut sizes) = (Vec::from_iter(0..count), vec![1.0; count]);
    let (mut chain, mut edges) = (Vec::new(), Vec::with_capacity(count));
    while live.len() > 1 {
        run.check()?;
        let own = chain.pop().unwrap_or(live[0]);
        let before = chain.last().map(|&other| (triangle.cells[triangle.place(own, other)], other));
        let (height, other) = triangle.nearest(&live, own, before.unwrap_or((f64::INFINITY, own)));
        if chain.pop_if(|before| *before == other).is_none() {
            chain.extend([own, other]);
            continue;
        }
        let pair @ [gone, kept] = [own.min(other), own.max(other)];
        live.remove(live.partition_point(|&other| other < gone));
        let (first, second) = (sizes[gone], sizes[kept]);
        // The formulas of Lance and Williams.
        match linkage {
            Linkage::Single => triangle.update(&live, pair, |a, b, _| a.min(b)),
            Linkage::Complete => triangle.update(&live, pair, |a, b, _| a.max(b)),
            Linkage::Weighted => triangle.update(&live, pair, |a, b, _| 0.5 * (a + b)),
            Linkage::Average => {
                triangle.update(&live, pair, |a, b, _| (first * a + second * b) / (first + second))
            }
            Linkage::Ward => triangle.update(&live, pair, |a, b, other| {
                let (third, share) = (sizes[other], 1.0 / (first + second + sizes[other]));
                let parts = (third + first) * share * a * a + (third + second) * share * b * b;
                (parts - third * share * height * height).max(0.0).sqrt()
            }),
        }
        sizes[kept] += first;
        edges.push((gone as u32, kept as u32, height));
    }
    Ok(Dendrogram::of_edges(edges))
}

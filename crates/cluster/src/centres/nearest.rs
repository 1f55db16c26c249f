//! Each point's nearest centre. Distances are in single precision, and close calls are settled in
//! double precision, so the answer is exact. Ties go to the earlier centre.

use gumption_core::{Result, Run, check_memory, vectorized};
use gumption_numeric::panels::{LANES, Lanes, Panels};
use rayon::prelude::*;

use crate::{
    Points,
    points::{Narrowing, fill_tile, measure, squared},
};

/// The points that are measured together.
pub const CHUNK: usize = 4 * LANES;

/// Points in single precision, chunk by chunk.
pub struct Layout {
    pub narrowing: Narrowing,
    pub chunks: Vec<Panels>,
}

impl Layout {
    /// Centres may later lie as far out as `reach` does.
    pub fn new(points: Points, reach: Points) -> Result<Self> {
        check_memory("k-means", 4.0 * points.cells().len() as f64 + 60.0 * points.count() as f64)?;
        let narrowing = Narrowing::new(points, reach);
        let chunks = points.cells().par_chunks(CHUNK * points.dimensions()).with_min_len(16);
        let chunks = chunks.map(|cells| narrowing.panels(points.among(cells).rows())).collect();
        Ok(Self { narrowing, chunks })
    }
}

/// Centres, ready to be compared with points.
pub struct Finder<'a> {
    centres: Points<'a>,
    narrowed: Vec<f32>,
    error: (f32, f32),
}

impl<'a> Finder<'a> {
    pub fn new(centres: Points<'a>, narrowing: &Narrowing) -> Self {
        let mut narrowed = narrowing.rows(centres.rows());
        fill_tile(&mut narrowed, centres.dimensions());
        Self { centres, narrowed, error: narrowing.error(centres.rows()) }
    }

    /// For each of the `count` points of a chunk, its centre, and at least how much further the
    /// next is, in narrowed units.
    #[inline(always)]
    pub fn find<'p>(
        &self,
        (chunk, count): (&Panels, usize),
        point: impl Fn(usize) -> &'p [f64],
        room: &mut Vec<Lanes>,
    ) -> ([u32; CHUNK], [f32; CHUNK]) {
        let sums = measure(chunk, &self.narrowed, self.centres.dimensions(), room);
        let (mut labels, mut leads) = ([0; CHUNK], [0.0; CHUNK]);
        let sums = &sums[..self.centres.count() * chunk.count()];
        if rank(sums, chunk.count(), self.error, &mut labels, &mut leads) {
            for at in (0..count).filter(|&at| leads[at] <= 0.0) {
                let distances = self.centres.rows().map(|centre| squared(centre, point(at)));
                let best = distances.zip(0..).min_by(|a, b| a.0.total_cmp(&b.0));
                labels[at] = best.map_or(0, |best| best.1);
            }
        }
        (labels, leads)
    }
}

vectorized! {
    /// Returns whether any point's lead is in doubt.
    fn rank(sums: &[Lanes], panels: usize, error: (f32, f32), labels: &mut [u32; CHUNK], leads: &mut [f32; CHUNK]) -> bool {
        // The bits of numbers that are not negative sort as the numbers do.
        let (mut first, mut second) = ([f32::MAX.to_bits(); CHUNK], [f32::MAX.to_bits(); CHUNK]);
        let count = (panels * LANES).min(CHUNK);
        for (centre, sums) in (0..).zip(sums.chunks_exact(panels)) {
            let sums = &bytemuck::cast_slice::<_, u32>(sums)[..count];
            for at in 0..count {
                let is_nearer = u32::from(sums[at] < first[at]);
                labels[at] = labels[at].max(centre & is_nearer.wrapping_neg());
                second[at] = second[at].min(first[at].max(sums[at]));
                first[at] = first[at].min(sums[at]);
            }
        }
        let mut is_in_doubt = false;
        for at in 0..count {
            let (near, far) = (f32::from_bits(first[at]).sqrt(), f32::from_bits(second[at]).sqrt());
            leads[at] = far - near - 2.0 * (error.0 * far + error.1);
            is_in_doubt |= leads[at] <= 0.0;
        }
        is_in_doubt
    }
}

/// The nearest centre to each point.
pub fn nearest(centres: Points, points: Points, run: &Run) -> Result<Vec<u32>> {
    points.require_dimensions(centres.dimensions())?;
    let narrowing = Narrowing::new(centres, points);
    let (finder, mut labels) = (Finder::new(centres, &narrowing), vec![0; points.count()]);
    let chunks = points.cells().par_chunks(CHUNK * points.dimensions());
    let worth_a_thread =
        4_000_000 / (CHUNK * (centres.count() + 16) * (points.dimensions() + 4)) + 1;
    let chunks = chunks.zip(labels.par_chunks_mut(CHUNK)).with_min_len(worth_a_thread);
    chunks.try_for_each_init(Vec::new, |room, (cells, labels)| {
        let own = points.among(cells);
        let found =
            finder.find((&narrowing.panels(own.rows()), labels.len()), |at| own.row(at), room);
        labels.copy_from_slice(&found.0[..labels.len()]);
        run.check()
    })?;
    Ok(labels)
}

vectorized! {
    fn fill_distances(centres: Points, points: Points, out: &mut [f64]) {
        for (point, out) in points.rows().zip(out.chunks_exact_mut(centres.count())) {
            for (centre, out) in centres.rows().zip(out) {
                *out = squared(point, centre).sqrt();
            }
        }
    }
}

/// For each point, its distance from each centre.
pub fn distances(centres: Points, points: Points, run: &Run) -> Result<Vec<f64>> {
    points.require_dimensions(centres.dimensions())?;
    let cells = points.count() * centres.count();
    check_memory("the table of distances", 8.0 * cells as f64)?;
    let mut out = vec![0.0; cells];
    let chunks = points.cells().par_chunks(CHUNK * points.dimensions());
    chunks.zip(out.par_chunks_mut(CHUNK * centres.count())).try_for_each(|(cells, out)| {
        run.check().map(|()| fill_distances(centres, points.among(cells), out))
    })?;
    Ok(out)
}

//! Each point's nearest centre. Distances are in single precision, and close calls are settled in
//! double precision, so the answer is exact. Ties go to the earlier centre.

use gumption_core::{Result, Run, check_memory, simd::prefetch, vectorized};
use gumption_numeric::panels::{LANES, Lanes, Measure, Panels};
use rayon::prelude::*;

use crate::{
    Points,
    points::{Narrowing, fill_tile, measure, squared},
};

/// The points that are measured together.
pub const CHUNK: usize = 4 * LANES;

/// With fewer coordinates, products save nothing over differences.
const WORTH_PRODUCTS: usize = 8;
/// With more close calls than this, a chunk is measured again by differences.
const FEW_DOUBTS: usize = 4;

/// Some points in single precision.
pub struct Chunk {
    pub panels: Panels,
    /// The square of each one's length, if products are worth using.
    norms: Option<Box<[f32; CHUNK]>>,
}

vectorized! {
    /// Writes the narrowed points, and the squares of their lengths.
    fn narrow(narrowing: &Narrowing, points: &[&[f64]], cells: &mut Vec<f32>, norms: &mut [f32; CHUNK]) {
        let dimensions = narrowing.origin.len();
        cells.resize(points.len() * dimensions, 0.0);
        for (at, (point, out)) in points.iter().zip(cells.chunks_exact_mut(dimensions)).enumerate() {
            if let Some(next) = points.get(at + 3) {
                (0..dimensions.min(64)).step_by(8).for_each(|j| prefetch(next, j));
            }
            out.iter_mut().zip(narrowing.apply(point)).for_each(|(out, cell)| *out = cell);
        }
        for (own, norm) in cells.chunks_exact(dimensions).zip(norms) {
            let (whole, rest) = own.as_chunks::<8>();
            let mut lanes = [0.0; 8];
            for cells in whole {
                for lane in 0..8 {
                    lanes[lane] += cells[lane] * cells[lane];
                }
            }
            *norm = lanes.iter().sum::<f32>() + rest.iter().map(|cell| cell * cell).sum::<f32>();
        }
    }
}

impl Chunk {
    pub fn new<'p>(
        narrowing: &Narrowing,
        points: impl ExactSizeIterator<Item = &'p [f64]>,
    ) -> Self {
        let dimensions = narrowing.origin.len();
        if dimensions < WORTH_PRODUCTS {
            return Self { panels: narrowing.panels(points), norms: None };
        }
        let (mut cells, mut norms) = (Vec::new(), Box::new([0.0; CHUNK]));
        narrow(narrowing, &Vec::from_iter(points), &mut cells, &mut norms);
        let points = cells.chunks_exact(dimensions).map(|own| own.iter().copied());
        Self { panels: Panels::new(dimensions, points), norms: Some(norms) }
    }
}

/// Points in single precision, chunk by chunk.
pub struct Layout {
    pub narrowing: Narrowing,
    pub chunks: Vec<Chunk>,
}

impl Layout {
    /// Centres may later lie as far out as `reach` does.
    pub fn new(points: Points, reach: Points) -> Result<Self> {
        check_memory("k-means", 4.0 * points.cells().len() as f64 + 60.0 * points.count() as f64)?;
        let narrowing = Narrowing::new(points, reach);
        let chunks = points.cells().par_chunks(CHUNK * points.dimensions()).with_min_len(16);
        let chunks =
            chunks.map(|cells| Chunk::new(&narrowing, points.among(cells).rows())).collect();
        Ok(Self { narrowing, chunks })
    }
}

/// Centres, ready to be compared with points.
pub struct Finder<'a> {
    centres: Points<'a>,
    narrowed: Vec<f32>,
    /// Half the square of each one's length.
    halves: Vec<f32>,
    /// The square of the longest.
    widest: f32,
    error: (f32, f32),
}

/// For each point of a chunk, its nearest centre, and a measure of that and of the next.
struct Ranking {
    labels: [u32; CHUNK],
    first: [f32; CHUNK],
    second: [f32; CHUNK],
}

impl<'a> Finder<'a> {
    pub fn new(centres: Points<'a>, narrowing: &Narrowing) -> Self {
        let mut narrowed = narrowing.rows(centres.rows());
        let half = |own: &[f32]| own.iter().map(|cell| cell * cell).sum::<f32>() / 2.0;
        let halves: Vec<f32> = narrowed.chunks(centres.dimensions()).map(half).collect();
        let widest = 2.0 * halves.iter().copied().fold(0.0, f32::max);
        fill_tile(&mut narrowed, centres.dimensions());
        Self { centres, narrowed, halves, widest, error: narrowing.error(centres.rows()) }
    }

    /// For each of the `count` points of a chunk, its centre, and at least how much further the
    /// next is, in narrowed units.
    #[inline(always)]
    pub fn find<'p>(
        &self,
        (chunk, count): (&Chunk, usize),
        point: impl Fn(usize) -> &'p [f64],
        room: &mut Vec<Lanes>,
    ) -> ([u32; CHUNK], [f32; CHUNK]) {
        let (dimensions, panels) = (self.centres.dimensions(), chunk.panels.count());
        let mut own = Ranking { labels: [0; CHUNK], first: [0.0; CHUNK], second: [0.0; CHUNK] };
        let (mut leads, mut doubts) = ([0.0; CHUNK], usize::MAX);
        // |p − c|² = |p|² + 2(|c|²/2 − p·c) takes half the work, but rounds worse far from the origin.
        if let Some(norms) = &chunk.norms {
            rank(
                measure(&chunk.panels, Measure::Dot, &self.narrowed, dimensions, room),
                panels,
                &self.halves,
                true,
                &mut own,
            );
            widen(&mut own, norms, self.widest, self.error.0);
            doubts = lead(&own, self.error, &mut leads[..count]);
        }
        if doubts > FEW_DOUBTS {
            rank(
                measure(&chunk.panels, Measure::Squared, &self.narrowed, dimensions, room),
                panels,
                &self.halves,
                false,
                &mut own,
            );
            doubts = lead(&own, self.error, &mut leads[..count]);
        }
        for at in (0..count).filter(|&at| leads[at] <= 0.0).take(doubts) {
            let distances = self.centres.rows().map(|centre| squared(centre, point(at)));
            let best = distances.zip(0..).min_by(|a, b| a.0.total_cmp(&b.0));
            own.labels[at] = best.map_or(0, |best| best.1);
        }
        (own.labels, leads)
    }
}

/// Each point's two lowest values, over the centres. Plain comparisons keep this in vector registers.
#[inline(always)]
fn rank_by(
    sums: &[Lanes],
    panels: usize,
    halves: &[f32],
    out: &mut Ranking,
    value: impl Fn(f32, f32) -> f32,
) {
    const STRIP: usize = LANES / 2;
    for strip in 0..2 * panels {
        let (mut first, mut second, mut labels) =
            ([f32::MAX; STRIP], [f32::MAX; STRIP], [0u32; STRIP]);
        for ((centre, sums), &half) in (0..).zip(sums.chunks_exact(panels)).zip(halves) {
            let sums = &sums[strip / 2].0.as_chunks::<STRIP>().0[strip % 2];
            for lane in 0..STRIP {
                let own = value(sums[lane], half);
                let higher = if first[lane] > own { first[lane] } else { own };
                labels[lane] =
                    labels[lane].max(centre & u32::from(own < first[lane]).wrapping_neg());
                second[lane] = if second[lane] < higher { second[lane] } else { higher };
                first[lane] = if first[lane] < own { first[lane] } else { own };
            }
        }
        out.labels.as_chunks_mut().0[strip] = labels;
        out.first.as_chunks_mut().0[strip] = first;
        out.second.as_chunks_mut().0[strip] = second;
    }
}

vectorized! {
    fn rank(sums: &[Lanes], panels: usize, halves: &[f32], are_products: bool, out: &mut Ranking) {
        match are_products {
            true => rank_by(sums, panels, halves, out, |product, half| half - product),
            false => rank_by(sums, panels, halves, out, |square, _| square),
        }
    }

    /// Turns a ranking by products into the most and the least that the two squared distances can be.
    fn widen(own: &mut Ranking, norms: &[f32; CHUNK], widest: f32, error: f32) {
        for ((first, second), norm) in own.first.iter_mut().zip(&mut own.second).zip(norms) {
            let slack = 2.0 * error * (norm + widest);
            *first = (norm + 2.0 * *first + slack).max(0.0);
            *second = (norm + 2.0 * second.min(1e37) - slack).max(0.0);
        }
    }

    /// Returns how many leads are in doubt.
    fn lead(own: &Ranking, error: (f32, f32), leads: &mut [f32]) -> usize {
        let mut doubts = 0u32;
        for ((lead, first), second) in leads.iter_mut().zip(&own.first).zip(&own.second) {
            let (near, far) = (first.sqrt(), second.sqrt());
            *lead = far - near - 2.0 * (error.0 * far + error.1);
            doubts += u32::from(*lead <= 0.0);
        }
        doubts as usize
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
        let found = finder.find(
            (&Chunk::new(&narrowing, own.rows()), labels.len()),
            |at| own.row(at),
            room,
        );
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

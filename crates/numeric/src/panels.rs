//! Products and distances between many points, in single precision.
//!
//! Points are stored side by side, so that one vector instruction serves many pairs and no
//! sum crosses lanes. Each pair is summed in the order of its coordinates, so it gets the same bits
//! alone or in a batch, either way round, and on any processor.

use pulp::{Arch, Simd, WithSimd};

/// The points in one panel.
pub const LANES: usize = 32;
/// The rows that are best measured together: their sums just fill the registers of AVX2.
pub const TILE: usize = 6;

/// One value for each point of a panel, aligned to a cache line.
#[derive(Debug, Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Lanes(pub [f32; LANES]);

/// What is summed over the coordinates of two points.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    /// Products.
    Dot,
    /// Squared differences.
    Squared,
    /// Absolute differences.
    Absolute,
}

/// Points laid out for [`Panels::measure`]. The last panel is filled up with zeros.
#[derive(Debug, Clone, Default)]
pub struct Panels {
    dimensions: usize,
    cells: Vec<Lanes>,
}

impl Panels {
    /// Lays out points of at least one dimension.
    pub fn new<P: IntoIterator<Item = f32>>(
        dimensions: usize,
        points: impl ExactSizeIterator<Item = P>,
    ) -> Self {
        let mut cells = vec![Lanes::default(); points.len().div_ceil(LANES) * dimensions];
        for (at, point) in points.enumerate() {
            let panel = &mut cells[at / LANES * dimensions..][..dimensions];
            panel.iter_mut().zip(point).for_each(|(lanes, value)| lanes.0[at % LANES] = value);
        }
        Self { dimensions, cells }
    }

    /// The number of panels.
    pub fn count(&self) -> usize {
        self.cells.len() / self.dimensions.max(1)
    }

    /// The coordinates of one panel.
    #[inline(always)]
    pub(crate) fn panel(&self, panel: usize) -> &[Lanes] {
        &self.cells[panel * self.dimensions..][..self.dimensions]
    }

    /// Measures each of `rows` against every point, writing [`Panels::count`] lanes for each.
    pub fn measure(&self, measure: Measure, rows: &[f32], out: &mut [Lanes]) {
        if self.count() > 0 {
            Arch::new().dispatch(Measuring { panels: self, measure, rows, out });
        }
    }
}

struct Measuring<'a> {
    panels: &'a Panels,
    measure: Measure,
    rows: &'a [f32],
    out: &'a mut [Lanes],
}

impl Measuring<'_> {
    #[inline(always)]
    fn fill<S: Simd, const ROWS: usize>(&mut self, simd: S, first: usize) {
        let (count, rows) = (self.panels.count(), &self.rows[first * self.panels.dimensions..]);
        for at in 0..count {
            for strip in 0..strips::<S>() {
                let (panel, zero) = (self.panels.panel(at), [simd.splat_f32s(0.0); 2]);
                let sums = tile::<S, ROWS>(simd, self.measure, panel, strip, rows, zero);
                for (row, sums) in (first..).zip(sums) {
                    let out = S::as_mut_simd_f32s(&mut self.out[row * count + at].0).0;
                    [out[2 * strip], out[2 * strip + 1]] = sums;
                }
            }
        }
    }
}

impl WithSimd for Measuring<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let rows = self.rows.len() / self.panels.dimensions;
        for tile in 0..rows / TILE {
            self.fill::<S, TILE>(simd, tile * TILE);
        }
        for row in rows / TILE * TILE..rows {
            self.fill::<S, 1>(simd, row);
        }
    }
}

/// Two vectors' worth of the points of a panel.
pub(crate) type Strip<S> = [<S as Simd>::f32s; 2];

/// The strips in a panel.
#[inline(always)]
pub(crate) fn strips<S: Simd>() -> usize {
    size_of::<Lanes>() / size_of::<Strip<S>>()
}

impl Lanes {
    #[inline(always)]
    pub(crate) fn strip<S: Simd>(&self, strip: usize) -> Strip<S> {
        let vectors = S::as_simd_f32s(&self.0).0;
        [vectors[2 * strip], vectors[2 * strip + 1]]
    }
}

/// The sums of `ROWS` rows with one strip of a panel, each begun at `start`.
#[inline(always)]
pub(crate) fn tile<S: Simd, const ROWS: usize>(
    simd: S,
    measure: Measure,
    panel: &[Lanes],
    strip: usize,
    rows: &[f32],
    start: Strip<S>,
) -> [Strip<S>; ROWS] {
    let mut each = [&rows[..panel.len()]; ROWS];
    for (at, row) in each.iter_mut().enumerate() {
        *row = &rows[at * panel.len()..][..panel.len()];
    }
    let mut sums = [start; ROWS];
    // A closure would be compiled without the vector instructions of its caller.
    macro_rules! accumulate {
        (|$sum:ident, $a:ident, $b:ident| $add:expr) => {
            for (j, points) in panel.iter().enumerate() {
                let points = points.strip::<S>(strip);
                for row in 0..ROWS {
                    let $b = simd.splat_f32s(each[row][j]);
                    for half in 0..2 {
                        let ($sum, $a) = (sums[row][half], points[half]);
                        sums[row][half] = $add;
                    }
                }
            }
        };
    }
    match measure {
        Measure::Dot => accumulate!(|sum, a, b| simd.mul_add_f32s(a, b, sum)),
        Measure::Squared => accumulate!(|sum, a, b| {
            let gap = simd.sub_f32s(a, b);
            simd.mul_add_f32s(gap, gap, sum)
        }),
        Measure::Absolute => {
            accumulate!(|sum, a, b| simd.add_f32s(sum, simd.abs_f32s(simd.sub_f32s(a, b))));
        }
    }
    sums
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches_a_plain_loop(simd: impl Simd) {
        let (dimensions, count, rows) = (5, 40, TILE + 2);
        let cells: Vec<f32> = (0..dimensions * count).map(|at| (at as f32).sin()).collect();
        let points: Vec<&[f32]> = cells.chunks(dimensions).collect();
        let panels = Panels::new(dimensions, points.iter().map(|point| point.iter().copied()));
        for measure in [Measure::Dot, Measure::Squared, Measure::Absolute] {
            let mut out = vec![Lanes::default(); rows * panels.count()];
            let rows = &cells[..rows * dimensions];
            simd.vectorize(Measuring { panels: &panels, measure, rows, out: &mut out });
            for (row, out) in points.iter().zip(out.chunks(panels.count())) {
                for (point, &found) in points.iter().zip(bytemuck::cast_slice::<_, f32>(out)) {
                    let plain = point.iter().zip(*row).fold(0.0, |sum, (a, &b)| match measure {
                        Measure::Dot => a.mul_add(b, sum),
                        Measure::Squared => (a - b).mul_add(a - b, sum),
                        Measure::Absolute => sum + (a - b).abs(),
                    });
                    assert_eq!(found, plain, "{measure:?} with {simd:?}");
                }
            }
        }
    }

    #[test]
    fn every_instruction_set_gives_the_same_bits() {
        matches_a_plain_loop(pulp::Scalar::new());
        #[cfg(target_arch = "x86_64")]
        {
            pulp::x86::V3::try_new().into_iter().for_each(matches_a_plain_loop);
            pulp::x86::V4::try_new().into_iter().for_each(matches_a_plain_loop);
        }
    }
}

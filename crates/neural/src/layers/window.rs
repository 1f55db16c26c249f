//! Which pixels make which: the geometry of convolution, pooling and upsampling, as tables.

use gumption_core::{Result, ensure};

use super::pass::{Pass, Value, cells_in};
use crate::engine::{Grid, Plan, Reduction, Taps};

const PADDING: u32 = u32::MAX;

pub(super) struct Windows {
    /// The places that are made.
    pub made: Vec<usize>,
    /// For each pixel made, the pixels that it reads.
    taps: Vec<u32>,
    width: usize,
    pixels_read: usize,
}

impl Windows {
    /// `reads` gives the place that a tap of a place reads, along one axis.
    fn new(
        places: &[usize],
        made: Vec<usize>,
        kernel: usize,
        reads: impl Fn(usize, usize) -> usize,
    ) -> Result<Self> {
        let kernels = vec![kernel; places.len()];
        cells_in(&[&made[..], &kernels].concat())?;
        // A sequence is a picture one pixel high.
        let pair = |axes: &[usize]| {
            if let [height, width] = *axes { [height, width] } else { [1, axes[0]] }
        };
        let (size, [down, across], [tall, wide]) = (pair(places), pair(&made), pair(&kernels));
        let mut taps = Vec::with_capacity(down * across * tall * wide);
        for (pixel, tap) in
            (0..down * across).flat_map(|pixel| (0..tall * wide).map(move |tap| (pixel, tap)))
        {
            let row = if places.len() == 1 { 0 } else { reads(pixel / across, tap / wide) };
            let column = reads(pixel % across, tap % wide);
            taps.push(if row < size[0] && column < size[1] {
                (row * size[1] + column) as u32
            } else {
                PADDING
            });
        }
        Ok(Self { made, taps, width: tall * wide, pixels_read: size[0] * size[1] })
    }

    fn check(places: &[usize]) -> Result<()> {
        ensure!(
            matches!(places.len(), 1 | 2),
            Usage,
            "it needs [steps, channels] or [height, width, channels]"
        );
        Ok(())
    }

    pub fn sliding(places: &[usize], kernel: usize, stride: usize, padding: usize) -> Result<Self> {
        Self::check(places)?;
        cells_in(&[kernel, stride])?;
        ensure!(padding < kernel, Usage, "its padding must be less than its kernel");
        ensure!(
            places.iter().all(|length| length + 2 * padding >= kernel),
            Usage,
            "its window of {kernel} does not fit"
        );
        let made =
            places.iter().map(|length| (length + 2 * padding - kernel) / stride + 1).collect();
        Self::new(places, made, kernel, |place, tap| (place * stride + tap).wrapping_sub(padding))
    }

    pub fn table(&self, plan: &mut Plan) -> Grid {
        plan.constants(bytemuck::cast_slice(&self.taps).to_vec()).with_width(self.width)
    }

    /// For each pixel read, the taps that read it, or if `by_pixel` the pixels that those make.
    pub fn inverse_table(&self, plan: &mut Plan, by_pixel: bool) -> Grid {
        let mut readers = vec![Vec::new(); self.pixels_read];
        for (at, &tap) in self.taps.iter().enumerate().filter(|(_, tap)| **tap != PADDING) {
            readers[tap as usize].push(if by_pixel { at / self.width } else { at } as u32);
        }
        let width = readers.iter().map(Vec::len).max().unwrap_or(0).max(1);
        readers.iter_mut().for_each(|own| own.resize(width, PADDING));
        plan.constants(bytemuck::cast_vec(readers.concat())).with_width(width)
    }
}

impl Pass<'_> {
    /// The largest or the mean of each window.
    fn reduce(&mut self, x: Value, windows: &Windows, takes_largest: bool) -> Result<Value> {
        let y = self.output([&windows.made[..], &[x.channels()]].concat(), x.gradient.is_some())?;
        let (pictures, table) = (self.batch, windows.table(self.plan));
        let (reduction, back) = match takes_largest.then(|| self.plan.like(y.cells)) {
            Some(winners) => (Reduction::Largest(winners), Reduction::Won(winners)),
            None => [Reduction::Sum((windows.width as f32).recip()); 2].into(),
        };
        self.plan.taps(Taps { pictures, from: x.cells, table, reduction, to: y.cells });
        self.backward(x.gradient, |plan, dx| {
            let (from, table) =
                (y.gradient.expect("its input has one"), windows.inverse_table(plan, true));
            plan.taps(Taps { pictures, from, table, reduction: back, to: dx });
        });
        Ok(Value { bias: x.bias, ..y })
    }

    pub(super) fn pool(
        &mut self,
        x: Value,
        size: usize,
        stride: usize,
        takes_largest: bool,
    ) -> Result<Value> {
        let windows = Windows::sliding(x.places(), size, stride, 0)?;
        self.reduce(x, &windows, takes_largest)
    }

    pub(super) fn global_average(&mut self, x: Value) -> Result<Value> {
        Windows::check(x.places())?;
        let (pixels, channels) = (x.places().iter().product(), x.channels());
        Ok(self
            .pool(x.reshaped(vec![pixels, channels]), pixels, 1, false)?
            .reshaped(vec![channels]))
    }

    pub(super) fn upsample(&mut self, x: Value, factor: usize) -> Result<Value> {
        Windows::check(x.places())?;
        let made = x.places().iter().map(|length| length.saturating_mul(factor)).collect();
        let windows = Windows::new(x.places(), made, 1, |place, _| place / factor)?;
        self.reduce(x, &windows, false)
    }
}

//! The short-time spectrum of a sequence, in bands that widen with frequency as hearing's do.
//!
//! Frames are short, so their Fourier transform is one matrix product on either device.

use std::f32::consts::TAU;

use gumption_core::{Error, Result, ensure};

use super::{
    pass::{Pass, Value, cells_in},
    window::Windows,
};
use crate::{
    engine::{Product, Reduction, Taps},
    formula::formulas,
};

const LONGEST_FRAME: usize = 2048;
/// The power below which all is silence, for a signal whose usual power is one.
const FLOOR: f32 = 1e-4;

formulas! {
    POWER(real, imaginary) -> (power) { [real * real + imaginary * imaginary] }
    POWER_BACK(gradient, real, imaginary) -> (real, imaginary) { [gradient * real * 2.0, gradient * imaginary * 2.0] }
    LOUDNESS(power) -> (loudness) { [(power + FLOOR).ln()] }
    LOUDNESS_BACK(gradient, power) -> (power) { [gradient / (power + FLOOR)] }
}

/// A row for each step of a frame: Hann's window times the cosine of each frequency, then the sine.
fn waves(size: usize) -> Vec<f32> {
    let (bins, turn) = (size / 2, |part: usize| TAU * (part % size) as f32 / size as f32);
    let cell = |at: usize| {
        let (step, column) = (at / (2 * bins), at % (2 * bins));
        let angle = turn(step * (column % bins));
        (1.0 - turn(step).cos()) / (size as f32).sqrt()
            * if column < bins { angle.cos() } else { angle.sin() }
    };
    (0..size * 2 * bins).map(cell).collect()
}

/// A row for each frequency: its share in each triangular band.
fn filters(bins: usize, bands: usize) -> Vec<f32> {
    // The mel scale, as it is for a rate of 16 kHz.
    let place =
        |bin: usize| (1.0 + 11.0 * bin as f32 / bins as f32).ln() / 12f32.ln() * (bands - 1) as f32;
    (0..bins * bands)
        .map(|at| (1.0 - (place(at / bands) - (at % bands) as f32).abs()).max(0.0))
        .collect()
}

impl Pass<'_> {
    pub(super) fn spectrum(
        &mut self,
        x: Value,
        size: usize,
        hop: usize,
        bands: usize,
    ) -> Result<Value> {
        let [steps, channels] = x.shape[..] else {
            return Err(Error::Usage("it needs [steps, channels]".into()));
        };
        ensure!(
            (2..=LONGEST_FRAME).contains(&size),
            Usage,
            "its size must be 2 to {LONGEST_FRAME}"
        );
        ensure!((1..=size / 2).contains(&bands), Usage, "its bands must be 1 to half its size");
        let windows = Windows::sliding(&[steps], size, hop, 0)?;
        let (frames, bins, pictures) = (windows.made[0], size / 2, self.batch * channels);
        cells_in(&[frames, channels, size])?;
        let (y, plan) =
            (self.output(vec![frames, channels * bands], x.gradient.is_some())?, &mut *self.plan);
        let (waves, filters) = (
            plan.constants(waves(size)).with_width(2 * bins),
            plan.constants(filters(bins, bands)).with_width(bands),
        );
        let [laid_out, parts, power, banded, loudness] =
            [size, 2 * bins, bins, bands, bands].map(|width| plan.grid(pictures * frames, width));
        let (apart, table, [real, imaginary]) =
            (plan.like(x.cells).with_width(1), windows.table(plan), parts.bands());

        plan.swap(x.cells, [steps, channels, 1], apart);
        plan.taps(Taps { pictures, from: apart, table, reduction: Reduction::None, to: laid_out });
        plan.product(Product::new(laid_out, waves, parts));
        plan.map(POWER, [real, imaginary], [], [power.into()]);
        plan.product(Product::new(power, filters, banded));
        plan.map(LOUDNESS, [banded], [], [loudness.into()]);
        plan.swap(loudness, [channels, frames, bands], y.cells);
        self.backward(y.gradient, |plan, dy| {
            plan.swap(dy, [frames, channels, bands], loudness);
            plan.map(LOUDNESS_BACK, [loudness, banded], [], [banded.into()]);
            plan.product(Product::new(banded, filters, power).turning_right());
            plan.map(POWER_BACK, [power, real, imaginary], [], [real.into(), imaginary.into()]);
            plan.product(Product::new(parts, waves, laid_out).turning_right());
            let table = windows.inverse_table(plan, false);
            plan.taps(Taps {
                pictures,
                from: laid_out.with_width(1),
                table,
                reduction: Reduction::Sum(1.0),
                to: apart,
            });
            plan.swap(apart, [channels, steps, 1], x.gradient.unwrap_or(apart));
        });
        Ok(y)
    }
}

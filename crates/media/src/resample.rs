//! Changes a sample rate through a windowed-sinc low-pass filter, applied by FFT.

use gumption_core::{Error, Result, Run};
use rubato::{
    Fft, FixedSync, Resampler, WindowFunction, audioadapter_buffers::direct::InterleavedSlice,
};

/// The filter grows with the ratio of the rates, so the ratio has a limit.
pub(crate) const MOST_RATIO: u32 = 1000;
/// The filter's least length in steps of the lower rate, which sets how sharply it cuts off.
const LEAST_BLOCK: usize = 1024;

/// How many steps a recording has after resampling.
pub(crate) fn steps_at(steps: usize, from: u32, to: u32) -> usize {
    (steps as u64 * u64::from(to)).div_ceil(from.into()) as usize
}

/// Cells by step and channel, at another rate. The first step stays at the same instant.
pub(crate) fn resampled(
    cells: &[f32],
    channels: usize,
    from: u32,
    to: u32,
    run: &Run,
) -> Result<Vec<f32>> {
    let (block_in, block_out) = blocks(from as usize, to as usize);
    let window = WindowFunction::BlackmanHarris2;
    let filter = Fft::new_custom(from as _, to as _, block_in, 1, 1, window, FixedSync::Both);
    let mut filter = filter.map_err(failed)?;
    let steps = cells.len() / channels;
    let new_steps = steps_at(steps, from, to);
    let mut result = vec![0.0; new_steps * channels];
    let (mut input, mut output) = (vec![0.0; block_in], vec![0.0; block_out]);
    // The ends are held for a block. A jump from silence would mark the files that were resampled.
    let lead = block_out + filter.output_delay();
    for channel in 0..channels {
        filter.reset();
        for block in 0..(lead + new_steps).div_ceil(block_out) {
            run.check()?;
            for (cell, step) in input.iter_mut().zip(block * block_in..) {
                *cell = cells[step.saturating_sub(block_in).min(steps - 1) * channels + channel];
            }
            let source = InterleavedSlice::new(&input[..], 1, block_in).map_err(failed)?;
            let mut sink = InterleavedSlice::new_mut(&mut output, 1, block_out).map_err(failed)?;
            filter.process_into_buffer(&source, &mut sink, None).map_err(failed)?;
            for (&cell, step) in output.iter().zip(block * block_out..) {
                if (lead..lead + new_steps).contains(&step) {
                    result[(step - lead) * channels + channel] = cell;
                }
            }
        }
    }
    Ok(result)
}

/// Numbers of steps that last equally long at the two rates. They are even, so that the filter's
/// delay of half a block is a whole number of steps.
fn blocks(from: usize, to: usize) -> (usize, usize) {
    let (mut divisor, mut rest) = (from, to);
    while rest > 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    let (from, to) = (from / divisor, to / divisor);
    let times = LEAST_BLOCK.div_ceil(from.min(to)).next_multiple_of(2);
    (times * from, times * to)
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::Unsupported(format!("cannot resample: {cause}"))
}

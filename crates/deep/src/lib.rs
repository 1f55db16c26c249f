//! Networks that are designed for the data and the budget: to recognise pictures and recordings,
//! and to encode and generate pictures and rows.

pub mod generate;
pub mod recognise;

use gumption_core::{Result, ensure};
use gumption_media::Layout;
use gumption_neural::Layer;

fn check_side(layout: &Layout, most: usize) -> Result<()> {
    let is_large = matches!(layout, Layout::Pictures(own) if own.height.max(own.width) > most);
    ensure!(
        !is_large,
        Usage,
        "these networks take pictures of up to {most} pixels a side\nhelp: lower --side"
    );
    Ok(())
}

/// A convolution that leaves its bias to the batch normalisation that follows.
fn unbiased(filters: usize, kernel: usize, stride: usize) -> Layer {
    Layer::Convolution {
        filters,
        kernel,
        stride,
        padding: kernel / 2,
        bias: false,
        weight_norm: false,
    }
}

//! Converts pictures between sizes and between grey and colour.
//!
//! Every source takes the same steps in the same order: transparency, size, then channels. A
//! picture therefore gets the same bytes whether its layout was chosen or given.

use image::{
    DynamicImage, ExtendedColorType, ImageBuffer, ImageEncoder, Pixel, Rgb,
    codecs::png::PngEncoder, imageops::FilterType, metadata::Orientation,
};
use rayon::prelude::*;

use crate::{PictureLayout, Pictures};

/// Plain averaging, which is fast but coarse, goes down to this many times the size wanted.
const COARSE: u32 = 4;

impl Pictures {
    /// The same pictures in another layout, which must be valid.
    ///
    /// Their own layout may have 2 or 4 channels, of which the last is opacity.
    ///
    /// # Panics
    /// If their own layout has more than 4 channels.
    pub fn conformed(self, layout: PictureLayout) -> Self {
        if self.layout == layout {
            return self;
        }
        let mut cells = vec![0; self.len() * layout.cells()];
        cells.par_chunks_mut(layout.cells()).enumerate().for_each(|(at, cells)| {
            let image = image_of(self.layout, self.get(at).to_vec());
            let image = image.expect("a picture has 1 to 4 channels");
            cells.copy_from_slice(&fitted(image, Orientation::NoTransforms, layout));
        });
        Self { layout, cells }
    }

    /// The same pictures with one channel, if that loses nothing.
    pub fn grey_if_colourless(self) -> Self {
        let is_grey = |&[red, green, blue]: &[u8; 3]| red == green && green == blue;
        if self.layout.channels != 3 || !self.cells.as_chunks().0.iter().all(is_grey) {
            return self;
        }
        let cells = self.cells.iter().step_by(3).copied().collect();
        Self { layout: PictureLayout { channels: 1, ..self.layout }, cells }
    }
}

fn image_of(layout: PictureLayout, cells: Vec<u8>) -> Option<DynamicImage> {
    let (width, height) = (layout.width as u32, layout.height as u32);
    match layout.channels {
        1 => ImageBuffer::from_raw(width, height, cells).map(DynamicImage::ImageLuma8),
        2 => ImageBuffer::from_raw(width, height, cells).map(DynamicImage::ImageLumaA8),
        3 => ImageBuffer::from_raw(width, height, cells).map(DynamicImage::ImageRgb8),
        4 => ImageBuffer::from_raw(width, height, cells).map(DynamicImage::ImageRgba8),
        _ => None,
    }
}

/// A width and a height on the other side of an orientation.
pub(crate) fn turned((width, height): (u32, u32), orientation: Orientation) -> (u32, u32) {
    use Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};
    match orientation {
        Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH => (height, width),
        _ => (width, height),
    }
}

/// The cells of a picture, upright and in a layout.
pub(crate) fn fitted(
    image: DynamicImage,
    orientation: Orientation,
    layout: PictureLayout,
) -> Vec<u8> {
    let mut image = opaque(image);
    let (width, height) = (layout.width as u32, layout.height as u32);
    let (across, down) = turned((COARSE * width, COARSE * height), orientation);
    if image.width() > across || image.height() > down {
        image = image.thumbnail_exact(across.min(image.width()), down.min(image.height()));
    }
    image.apply_orientation(orientation);
    if (image.width(), image.height()) != (width, height) {
        image = image.resize_exact(width, height, FilterType::Triangle);
    }
    let (has_colour, cells) = (image.color().has_color(), image.into_bytes());
    match (has_colour, layout.channels) {
        (true, 1) => cells.as_chunks().0.iter().map(|&pixel| Rgb(pixel).to_luma()[0]).collect(),
        (false, 3) => cells.iter().flat_map(|&shade| [shade; 3]).collect(),
        _ => cells,
    }
}

/// A picture of 8-bit grey or RGB, laid on white.
fn opaque(image: DynamicImage) -> DynamicImage {
    let on_white = |shade: u8, opacity: u8| {
        255 - ((u16::from(255 - shade) * u16::from(opacity) + 127) / 255) as u8
    };
    match (image.color().has_alpha(), image.color().has_color()) {
        (false, false) => image.into_luma8().into(),
        (false, true) => image.into_rgb8().into(),
        (true, _) => {
            let layer = image.into_rgba8();
            let flat = ImageBuffer::from_fn(layer.width(), layer.height(), |x, y| {
                let [red, green, blue, opacity] = layer[(x, y)].0;
                Rgb([red, green, blue].map(|shade| on_white(shade, opacity)))
            });
            DynamicImage::ImageRgb8(flat)
        }
    }
}

/// One picture as a PNG file.
///
/// # Panics
/// Unless the layout is valid and `cells` are one picture of it.
pub fn png(layout: PictureLayout, cells: &[u8]) -> Vec<u8> {
    let colour = if layout.channels == 1 { ExtendedColorType::L8 } else { ExtendedColorType::Rgb8 };
    let mut file = Vec::new();
    PngEncoder::new(&mut file)
        .write_image(cells, layout.width as u32, layout.height as u32, colour)
        .expect("a picture of a valid layout can be written to memory");
    file
}

//! Decoding and converting pictures.

use std::io::Cursor;

use image::{
    DynamicImage, GrayImage, ImageBuffer, ImageFormat, Luma, LumaA, Rgb, RgbImage, Rgba, RgbaImage,
};

use crate::*;

fn saved(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image.into().write_to(&mut file, format).unwrap();
    file.into_inner()
}

fn texture(x: u32, y: u32) -> u8 {
    ((x * 37 + y * 101 + x * y) % 256) as u8
}

fn blank(width: u32, height: u32) -> Vec<u8> {
    saved(GrayImage::new(width, height), ImageFormat::Png)
}

#[test]
fn the_layout_is_the_median_size_shrunk_but_never_grown() {
    let layout = |sizes: [(u32, u32); 3]| {
        let [a, b, c] = sizes.map(|(width, height)| blank(width, height));
        pictures(&learn(folder(&[("a.png", a), ("b.png", b), ("c.png", c)])).unwrap()).layout
    };
    assert_eq!(layout([(20, 10), (300, 400), (20, 10)]), shape(10, 20, 1));
    assert_eq!(layout([(400, 300), (10, 10), (800, 600)]), shape(48, 64, 1));
    assert_eq!(layout([(1, 900); 3]), shape(64, 1, 1));
}

#[test]
fn grey_reads_alike_however_it_is_stored() {
    let (width, height) = (301, 90);
    let wide = |x, y| u16::from(texture(x, y)) * 257;
    let opaque = |x, y| Rgba([wide(x, y), wide(x, y), wide(x, y), u16::MAX]);
    let images: [DynamicImage; 5] = [
        GrayImage::from_fn(width, height, |x, y| Luma([texture(x, y)])).into(),
        RgbImage::from_fn(width, height, |x, y| Rgb([texture(x, y); 3])).into(),
        ImageBuffer::from_fn(width, height, |x, y| Luma([wide(x, y)])).into(),
        ImageBuffer::from_fn(width, height, |x, y| LumaA([texture(x, y), 255])).into(),
        ImageBuffer::from_fn(width, height, opaque).into(),
    ];
    let root = folder::<&str>(&[]);
    for (at, image) in images.into_iter().enumerate() {
        write(root.path(), &format!("{at}.png"), saved(image, ImageFormat::Png));
    }
    let learned = learn(&root).unwrap();
    let read = pictures(&learned);
    assert_eq!(read.layout, shape(19, 64, 1));
    assert!((1..5).all(|at| read.get(at) == read.get(0)));
    assert_eq!(read_as(&root, &learned.content.layout()).unwrap().content, learned.content);
}

#[test]
fn a_picture_gets_the_same_bytes_in_learning_alone_and_as_an_array() {
    let colour = RgbImage::from_fn(333, 97, |x, y| Rgb([texture(x, y), texture(y, x), 9]));
    let grey = GrayImage::from_fn(50, 70, |x, y| Luma([texture(x, y)]));
    let array = Pictures { layout: shape(97, 333, 3), cells: colour.to_vec() };
    let files = [saved(colour, ImageFormat::Png), saved(grey, ImageFormat::Jpeg)];
    let root = folder(&[("0.png", &files[0]), ("1.jpg", &files[1])]);
    let learned = learn(&root).unwrap();
    let read = pictures(&learned);
    assert_eq!(read.layout.channels, 3);
    for (at, name) in learned.names.iter().enumerate() {
        let alone = read_as(root.path().join(name), &learned.content.layout()).unwrap();
        assert_eq!(pictures(&alone).cells, read.get(at));
    }
    assert_eq!(array.conformed(read.layout).cells, read.get(0));
}

#[test]
fn shrinking_averages_and_does_not_crop() {
    for side in [16, 50, 250] {
        let cells = |shade: &dyn Fn(usize, usize) -> u8| {
            let cells = (0..side * side).map(|at| shade(at % side, at / side)).collect();
            Pictures { layout: shape(side, side, 1), cells }.conformed(shape(2, 8, 1)).cells
        };
        let chequers = cells(&|x, y| if (x + y) % 2 == 0 { 0 } else { 200 });
        assert!(chequers.iter().all(|shade| shade.abs_diff(100) <= 3), "{side}: {chequers:?}");
        let ramp = cells(&|x, _| ((x as f64 + 0.5) * 240.0 / side as f64) as u8);
        let centres = (0..8).map(|x| 15 + 30 * x);
        assert!(ramp.iter().zip(centres).all(|(a, b)| a.abs_diff(b) <= 6), "{side}: {ramp:?}");
    }
}

#[test]
fn colour_becomes_its_luma() {
    let cells = vec![255, 0, 0, 0, 255, 0, 0, 0, 255];
    let primaries = Pictures { layout: shape(1, 3, 3), cells };
    assert_eq!(primaries.conformed(shape(1, 3, 1)).cells, [54, 182, 18]);
}

#[test]
fn transparency_lies_on_white() {
    let layer = RgbaImage::from_raw(3, 1, vec![9, 9, 9, 0, 255, 0, 55, 51, 1, 2, 3, 255]).unwrap();
    let read = learn(folder(&[("a.png", saved(layer, ImageFormat::Png))])).unwrap();
    assert_eq!(pictures(&read).cells, [255, 255, 255, 255, 204, 215, 1, 2, 3]);
}

#[test]
fn exif_orientation_is_honoured() {
    let left_white = GrayImage::from_fn(640, 320, |x, _| Luma([if x < 320 { 255 } else { 0 }]));
    let jpeg = saved(left_white, ImageFormat::Jpeg);
    // Orientation 6: the stored picture is shown after a quarter turn clockwise.
    let exif =
        b"\xff\xe1\0\x22Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    let read = learn(folder(&[("a.jpg", [&jpeg[..2], exif, &jpeg[2..]].concat())])).unwrap();
    let read = pictures(&read);
    assert_eq!(read.layout, shape(64, 32, 1));
    assert!(read.cells[..30 * 32].iter().all(|&shade| shade > 250));
    assert!(read.cells[34 * 32..].iter().all(|&shade| shade < 5));
}

#[test]
fn a_file_that_cannot_be_decoded_is_named_with_the_cause() {
    let image = GrayImage::from_fn(99, 99, |x, y| Luma([texture(x, y)]));
    let [png, jpeg] = [ImageFormat::Png, ImageFormat::Jpeg].map(|kind| saved(image.clone(), kind));
    let mut huge = jpeg.clone();
    let frame = huge.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
    huge[frame + 5..frame + 9].fill(0xf0);
    let cases: [(&[u8], _); 6] = [
        (b"", "empty"),
        (b"<html>not found</html>", "not a PNG or JPEG"),
        (b"GIF89a\x01\0\x01\0", "image/gif"),
        (&png[..png.len() / 2], "help:"),
        (&jpeg[..jpeg.len() / 2], "cut short"),
        (&huge, "61680 by 61680"),
    ];
    for (bytes, cause) in cases {
        let root = folder(&[("a/good.png", &png[..]), ("a/bad.jpg", bytes)]);
        assert_refused(learn(root), &["bad.jpg", cause]);
    }
    let with_trailer = [&jpeg[..], b"\xff\xda a film follows"].concat();
    let read = learn(folder(&[("a.jpg", jpeg), ("b.jpg", with_trailer)])).unwrap();
    assert_eq!(pictures(&read).get(0), pictures(&read).get(1));
}

//! IDX files of pictures and labels.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};

use crate::*;

pub fn idx(sizes: &[u32], cells: &[u8]) -> Vec<u8> {
    let header = [0, 0, 8, sizes.len() as u8].into_iter();
    let sizes = sizes.iter().flat_map(|size| size.to_be_bytes());
    header.chain(sizes).chain(cells.iter().copied()).collect()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn labels_are_found_beside_the_pictures() {
    let cells: Vec<u8> = (0..12).collect();
    let (images, classes) = (idx(&[2, 2, 3], &cells), idx(&[2], &[7, 0]));
    for files in [
        [("t-images-idx3-ubyte.gz", gzip(&images)), ("t-labels-idx1-ubyte.gz", gzip(&classes))],
        [("t-images.idx3-ubyte", images.clone()), ("t-labels.idx1-ubyte", classes.clone())],
        [("t-images-idx3-ubyte", images.clone()), ("t-labels-idx1-ubyte.gz", gzip(&classes))],
    ] {
        let root = folder(&files);
        let read = learn(root.path().join(files[0].0)).unwrap();
        assert_eq!((labels(&read), read.names.join("|")), ("7|0".into(), "1|2".into()));
        assert_eq!(*pictures(&read), Pictures { layout: shape(2, 3, 1), cells: cells.clone() });
    }
}

#[test]
fn labels_may_be_named_or_absent() {
    let root = folder(&[("x", idx(&[1, 1, 2, 3], &[1, 2, 3, 4, 5, 6])), ("y", idx(&[1], &[5]))]);
    let (x, y) = (root.path().join("x"), root.path().join("y"));
    assert!(learn(&x).unwrap().labels.is_none());
    let options = MediaOptions { labels: Some(y), ..MediaOptions::default() };
    let read = read_collection(&x, None, &options, &Run::default()).unwrap();
    assert_eq!((labels(&read).as_str(), pictures(&read).layout), ("5", shape(1, 2, 3)));
}

#[test]
fn batches_are_converted_and_keep_their_places() {
    let shades: Vec<u8> = (0..5000).map(|at| (at % 251) as u8).collect();
    let root =
        folder(&[("images", idx(&[5000, 1, 1], &shades)), ("labels", idx(&[5000], &shades))]);
    let (batches, _) = batches_of(root.path().join("images"), &Layout::Pictures(shape(2, 1, 3)));
    assert!(batches.len() > 1);
    let names = batches.iter().flat_map(|batch| batch.names.clone());
    assert!(names.eq((1..=5000).map(|place| place.to_string())));
    let cells = batches.iter().flat_map(|batch| pictures(batch).cells.clone());
    assert!(cells.eq(shades.iter().flat_map(|&shade| [shade; 6])));
    let classes: Vec<_> = batches.iter().map(labels).collect();
    assert!(classes.join("|").split('|').eq(shades.iter().map(u8::to_string)));
}

#[test]
fn headers_are_not_trusted() {
    let mut damaged = gzip(&idx(&[1, 1, 1], &[0]));
    let checksum = damaged.len() - 8;
    damaged[checksum] ^= 1;
    for (file, cause) in [
        (idx(&[u32::MAX, 28, 28], &[0; 99]), "shorter than its header"),
        (idx(&[1, u32::MAX, u32::MAX], &[]), "outside the limits"),
        (idx(&[1, 0, 5], &[]), "outside the limits"),
        (idx(&[0, 5, 5], &[]), "no pictures"),
        (idx(&[1, 1, 1], &[0, 0]), "longer than its header"),
        (idx(&[2], &[0, 0]), "may be labels"),
        (idx(&[1, 3, 5, 5], &[0; 75]), "[1, 3, 5, 5]"),
        (vec![0, 0, 0x0d, 3], "unsigned bytes"),
        (vec![0, 0, 8, 3, 0], "shorter than its header"),
        (damaged, "checksum"),
    ] {
        assert_refused(
            learn(folder(&[("digits", file)]).path().join("digits")),
            &["digits", cause],
        );
    }
    let root = folder(&[("images", idx(&[1, 1, 1], &[0])), ("labels", idx(&[2], &[0, 0]))]);
    assert_refused(learn(root.path().join("images")), &["has 2 labels", "has 1 picture"]);
}

//! The readers, tested through their public interface on files that the tests write.

mod folders;
mod idx;
mod long;
mod pictures;
mod series;
mod waves;

use std::{
    fmt::Debug,
    fs,
    path::{Path, PathBuf},
};

use gumption_core::{Error, Result, Run};
use gumption_media::{
    Collection, Content, Layout, MediaOptions, PictureLayout, Pictures, RecordingLayout,
    Recordings, png, read_collection, read_in_batches,
};
use tempfile::TempDir;

/// A temporary folder with these files.
fn folder<B: AsRef<[u8]>>(files: &[(&str, B)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        write(folder.path(), name, bytes);
    }
    folder
}

fn write(folder: &Path, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, bytes).unwrap();
    path
}

fn learn(path: impl AsRef<Path>) -> Result<Collection> {
    read_collection(path.as_ref(), None, &MediaOptions::default(), &Run::default())
}

fn read_as(path: impl AsRef<Path>, layout: &Layout) -> Result<Collection> {
    read_collection(path.as_ref(), Some(layout), &MediaOptions::default(), &Run::default())
}

fn batches_of(path: impl AsRef<Path>, layout: &Layout) -> (Vec<Collection>, Vec<String>) {
    let (mut batches, options) = (Vec::new(), MediaOptions::default());
    let notes = read_in_batches(path.as_ref(), layout, &options, &Run::default(), &mut |batch| {
        batches.push(batch);
        Ok(())
    });
    (batches, notes.unwrap())
}

fn shape(height: usize, width: usize, channels: usize) -> PictureLayout {
    PictureLayout { height, width, channels }
}

fn channels(names: &[&str], rate: Option<u32>) -> RecordingLayout {
    RecordingLayout::new(names.iter().map(|&name| name.into()).collect(), rate)
}

/// A PNG file of one grey pixel.
fn dot(shade: u8) -> Vec<u8> {
    png(shape(1, 1, 1), &[shade])
}

fn pictures(collection: &Collection) -> &Pictures {
    let Content::Pictures(pictures) = &collection.content else { panic!("not pictures") };
    pictures
}

fn recordings(collection: &Collection) -> &Recordings {
    let Content::Recordings(recordings) = &collection.content else { panic!("not recordings") };
    recordings
}

/// The labels, joined by `|`.
fn labels(collection: &Collection) -> String {
    let levels = collection.labels.as_ref().unwrap().values.to_levels();
    let labels: Vec<_> = (0..levels.codes.len()).map(|row| levels.get(row).unwrap_or("")).collect();
    labels.join("|")
}

#[track_caller]
fn assert_mentions(message: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}

#[track_caller]
fn assert_refused(outcome: Result<impl Debug>, parts: &[&str]) {
    match outcome {
        Err(Error::Input(message)) => assert_mentions(&message, parts),
        other => panic!("expected an error in the input, but got {other:?}"),
    }
}

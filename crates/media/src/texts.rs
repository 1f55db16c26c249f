//! Folders of texts and mail: a folder, a mailbox or a Maildir for each class.

use std::path::Path;

use gumption_core::{Result, Run, check_memory, ensure, words::counted};
use gumption_read::{
    ReadOptions, Source,
    documents::{self, Document},
};

use crate::{
    files::{Item, batches, could_be_item, map_all},
    folder,
    notes::Notes,
};

/// The files from which a folder's sort is judged.
const SAMPLE_FILES: usize = 64;
/// Pictures often come with a caption and other notes, in files of their own.
const TEXTS_A_PICTURE: usize = 10;
/// The class of the messages that a Maildir holds outside its own folders.
const INBOX: &str = "Inbox";

/// Whether a folder holds texts, and next to no pictures or recordings.
pub fn holds_text(path: &Path) -> bool {
    let files = path.is_dir().then(|| folder::walk(path, &Run::default(), &mut Notes::default()));
    let (media, others): (Vec<Item>, Vec<Item>) =
        files.into_iter().flatten().flatten().partition(|item| could_be_item(&item.path));
    let is_text =
        |item: &&Item| item.open().is_ok_and(|file| documents::is_text(Source::file("", file)));
    let stride = others.len().div_ceil(SAMPLE_FILES).max(1);
    stride * others.iter().step_by(stride).filter(is_text).count() > TEXTS_A_PICTURE * media.len()
}

/// The class that a file's place gives it, unless it is one of a Maildir's own files.
fn class_of(item: &Item, has_folders: bool) -> Option<&str> {
    let parts: Vec<&str> = item.name.split('/').collect();
    let folder = item.path.parent()?;
    let is_in_tray = parts.len() > 1 && folder.parent().is_some_and(folder::is_maildir);
    match parts[..] {
        _ if folder::is_maildir(folder) => None,
        [.., "tmp", _] if is_in_tray => None,
        ["cur" | "new", _] if is_in_tray => Some(INBOX),
        [name] if has_folders && !name.ends_with(".mbox") => Some(""),
        [name] => Some(name.trim_end_matches(".gz").rsplit_once('.').map_or(name, |own| own.0)),
        _ => Some(parts[0].trim_start_matches('.')),
    }
}

/// Gives `each` a folder's documents, some megabytes at a time, and returns notes on the reading.
pub fn read_documents(
    path: &Path,
    options: &ReadOptions,
    is_training: bool,
    run: &Run,
    each: &mut dyn FnMut(Vec<Document>) -> Result<()>,
) -> Result<Vec<String>> {
    let mut notes = Notes::default();
    let mut items = folder::walk(path, run, &mut notes)?;
    items.sort_by(|a, b| a.name.cmp(&b.name));
    if is_training {
        folder::refuse_splits(path, &items)?;
    }
    let has_folders = items.iter().any(|item| !item.class().is_empty());
    items.retain(|item| class_of(item, has_folders).is_some());
    let read = |item: &Item| {
        check_memory(&item.name, 3.0 * item.bytes as f64)?;
        let mut found = documents::in_file(Source::file(&*item.name, item.open()?), options, run)?;
        // A lone file's name is no class, but a mailbox's is.
        let is_named = !item.class().is_empty() || found.len() > 1 || item.name.ends_with(".mbox");
        let class = class_of(item, has_folders && found.len() <= 1).filter(|_| is_named);
        found.iter_mut().for_each(|own| own.class = class.unwrap_or_default().into());
        Ok(found)
    };
    let mut skipped = Vec::new();
    for some in batches(&items, |item| item.bytes) {
        let found = map_all(some, run, read)?;
        skipped
            .extend(some.iter().zip(&found).filter(|own| own.1.is_empty()).map(|own| &own.0.name));
        each(found.concat())?;
    }
    ensure!(skipped.len() < items.len(), Input, "{} holds no texts or mail", path.display());
    if let Some(first) = skipped.first() {
        notes.say(format!(
            "skipped {} with no text, such as {first}",
            counted(skipped.len(), "file")
        ));
    }
    Ok(notes.into_vec())
}

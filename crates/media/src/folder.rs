//! Lists the files of a folder that make up a collection.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    path::{Path, PathBuf},
};

use gumption_core::{
    Error, Result, Run,
    words::{counted, listed},
};
use unicode_normalization::UnicodeNormalization;
use walkdir::{DirEntry, WalkDir};

use crate::{
    files::{Item, Sort, unreadable},
    notes::Notes,
};

/// What systems leave in folders, besides hidden files.
const LITTER: [&str; 7] = [
    "__MACOSX",
    "Icon\r",
    "Thumbs.db",
    "desktop.ini",
    "$RECYCLE.BIN",
    "System Volume Information",
    "@eaDir",
];
const TRAINING: [&str; 2] = ["train", "training"];
const HELD_OUT: [&str; 7] = ["test", "testing", "val", "valid", "validation", "dev", "eval"];

/// The files of the commonest sort, in the order of their names. There is at least one.
pub(crate) fn list(folder: &Path, run: &Run, notes: &mut Notes) -> Result<(Sort, Vec<Item>)> {
    let mut files = walk(folder, run, notes)?;
    files.sort_by(|a, b| (&a.name, &a.path).cmp(&(&b.name, &b.path)));
    let sort_of = |file: &Item| Sort::of_extension(&extension(&file.path));
    let count = |sort: &Sort| files.iter().filter(|file| sort_of(file) == Some(*sort)).count();
    // A tie goes to the last, because a CSV file may only describe the others.
    let sorts = [Sort::Series, Sort::Wave, Sort::Picture];
    let sort = sorts.into_iter().max_by_key(count).unwrap_or(Sort::Picture);
    let (items, others): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|file| sort_of(file) == Some(sort));
    if items.is_empty() {
        let only = census(&others).map_or(String::new(), |census| format!(", only {census}"));
        return Err(Error::Input(format!(
            "{} holds no pictures, recordings or texts{only}\n\
             help: put PNG, JPEG, WAV, CSV, text or mail files in a folder for each class",
            folder.display()
        )));
    }
    if let Some(census) = census(&others) {
        notes.say(format!("read the {sort} and skipped {census}"));
    }
    Ok((sort, items))
}

pub(crate) fn walk(folder: &Path, run: &Run, notes: &mut Notes) -> Result<Vec<Item>> {
    let root = folder.canonicalize().map_err(|cause| unreadable(folder, cause))?;
    let (mut files, mut circular, mut followed) = (Vec::new(), Vec::new(), HashSet::new());
    let walker = WalkDir::new(folder).follow_links(true).min_depth(1).sort_by_file_name();
    let mut entries = walker.into_iter().filter_entry(|entry| !is_litter(entry.path()));
    while let Some(entry) = entries.next() {
        run.check()?;
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                let path = error.path().unwrap_or(folder);
                let is_wanted = path.is_dir() || Sort::of_extension(&extension(path)).is_some();
                match error.io_error() {
                    None => circular.push(name(path, folder)),
                    Some(_) if is_litter(path) && path != folder => {}
                    Some(cause) if is_wanted => return Err(unreadable(path, cause)),
                    Some(_) => files.push(item(path, folder, 0)),
                }
                continue;
            }
        };
        if entry.file_type().is_file() {
            let about = entry.metadata().map_err(|cause| unreadable(entry.path(), cause))?;
            files.push(item(entry.path(), folder, about.len()));
        } else if leads_back(&entry, &root, &mut followed) {
            circular.push(name(entry.path(), folder));
            entries.skip_current_dir();
        }
    }
    if let Some(first) = circular.first() {
        let links = counted(circular.len(), "link");
        notes.say(format!("skipped {links} to folders that are read anyway, such as {first}"));
    }
    Ok(files)
}

/// Whether this is a link to a folder whose files would then be listed twice.
fn leads_back(entry: &DirEntry, root: &Path, followed: &mut HashSet<PathBuf>) -> bool {
    entry.file_type().is_dir()
        && entry.path_is_symlink()
        && entry.path().canonicalize().is_ok_and(|target| {
            target.starts_with(root) || root.starts_with(&target) || !followed.insert(target)
        })
}

fn is_litter(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    // A Maildir keeps its other folders under names such as `.Junk`.
    (name.starts_with('.') && !is_maildir(path))
        || LITTER.iter().any(|litter| name.eq_ignore_ascii_case(litter))
}

pub(crate) fn is_maildir(folder: &Path) -> bool {
    ["cur", "new"].iter().all(|tray| folder.join(tray).is_dir())
}

fn item(path: &Path, folder: &Path, bytes: u64) -> Item {
    Item { path: path.to_owned(), name: name(path, folder), bytes: bytes as usize }
}

/// A path below a folder, with `/`, and with the accents composed that macOS stores apart.
pub(crate) fn name(path: &Path, folder: &Path) -> String {
    let parts = path.strip_prefix(folder).unwrap_or(path).iter();
    parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/").nfc().collect()
}

pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// `3 other files (2 .gif, 1 .txt), such as a.gif`, unless there are none.
fn census(files: &[Item]) -> Option<String> {
    let example = &files.first()?.name;
    let mut counts = BTreeMap::<_, usize>::new();
    files.iter().for_each(|file| *counts.entry(extension(&file.path)).or_default() += 1);
    let counts = listed(counts.iter().map(|(extension, count)| match extension.as_str() {
        "" => format!("{count} without an extension"),
        _ => format!("{count} .{extension}"),
    }));
    Some(format!("{} ({counts}), such as {example}", counted(files.len(), "other file")))
}

/// Refuses a folder of training and test sets, whose names would be learned as classes.
pub(crate) fn refuse_splits(folder: &Path, items: &[Item]) -> Result<()> {
    let mentions = |class: &str, words: &[&str]| {
        let lower = class.to_lowercase();
        lower.split(|c: char| !c.is_alphabetic()).any(|word| words.contains(&word))
    };
    let classes: BTreeSet<_> = items.iter().map(Item::class).filter(|c| !c.is_empty()).collect();
    if !classes.iter().all(|class| mentions(class, &TRAINING) || mentions(class, &HELD_OUT)) {
        return Ok(());
    }
    let nested = items.iter().filter(|item| item.name.matches('/').count() > 1);
    let nested: BTreeSet<_> = nested.map(Item::class).collect();
    let Some(training) = nested.iter().find(|class| mentions(class, &TRAINING)) else {
        return Ok(());
    };
    let test = match nested.iter().find(|class| !mentions(class, &TRAINING)) {
        Some(test) => folder.join(test).display().to_string(),
        None => "FOLDER".into(),
    };
    Err(Error::Input(format!(
        "the folders in {} are parts of a data set ({}), not classes\n\
         help: learn from {}, and give the test set with --test {test}",
        folder.display(),
        listed(classes.into_iter().map(String::from)),
        folder.join(training).display(),
    )))
}

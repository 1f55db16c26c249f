//! Which files make up a collection, and what they are called.

use gumption_core::Cancel;
use gumption_media::is_media;

use crate::*;

#[test]
fn classes_are_the_top_folders_and_items_are_sorted() {
    let files = [("dog/b.PNG", 4), ("cat/old/z.png", 2), ("loose.png", 5), ("cat/a.jpg", 1)];
    let read = learn(folder(&files.map(|(name, shade)| (name, dot(shade))))).unwrap();
    assert_eq!(read.names, ["cat/a.jpg", "cat/old/z.png", "dog/b.PNG", "loose.png"]);
    assert_eq!(labels(&read), "cat|cat|dog|");
    assert_eq!(pictures(&read).cells, [1, 2, 4, 5]);
    assert_eq!((read.labels.unwrap().name.as_str(), read.notes.len()), ("class", 0));
}

#[test]
fn a_flat_folder_and_a_single_file_have_no_labels() {
    let flat = folder(&[("a.png", dot(1)), ("no extension", dot(2))]);
    assert!(learn(&flat).unwrap().labels.is_none());
    let single = learn(flat.path().join("no extension")).unwrap();
    assert!(single.labels.is_none());
    assert_eq!((&single.names[0][..], pictures(&single).get(0)), ("no extension", &[2][..]));
}

#[test]
fn litter_is_skipped_in_silence_and_other_files_with_one_note() {
    let root = folder(&[("a/1.png", dot(1)), ("b/2.png", dot(2))]);
    for litter in [".DS_Store", "a/._1.png", "__MACOSX/a/1.png", "b/THUMBS.DB", "a/.cache/1.png"] {
        write(root.path(), litter, "junk");
    }
    assert_eq!(learn(&root).unwrap().notes, [""; 0]);
    for other in ["README.txt", "a/3.gif", "b/4.GIF", "labels.csv"] {
        write(root.path(), other, "junk");
    }
    let read = learn(&root).unwrap();
    assert_eq!(read.names, ["a/1.png", "b/2.png"]);
    let note = "read the pictures and skipped 4 other files (1 .csv, 2 .gif, 1 .txt), \
                such as README.txt";
    assert_eq!(read.notes, [note]);
}

#[test]
fn a_folder_with_nothing_to_read_says_what_it_holds() {
    assert_refused(learn(folder(&[("a/1.heic", "")])), &["no pictures", "1 .heic", "help:"]);
    assert_refused(learn(folder::<&str>(&[]).path().join("absent")), &["cannot read", "absent"]);
}

#[test]
fn decomposed_accents_are_composed() {
    let root = folder(&[("cafe\u{301}/1.png", dot(1)), ("caf\u{e9}/2.png", dot(2))]);
    assert_eq!(labels(&learn(root).unwrap()), "caf\u{e9}|caf\u{e9}");
}

#[test]
fn training_and_test_sets_are_not_taken_for_classes() {
    let split = folder(&[("Train/cat/1.png", dot(1)), ("val/cat/2.png", dot(2))]);
    let (train, val) = (split.path().join("Train"), split.path().join("val"));
    let help = format!("help: learn from {}, and give", train.display());
    assert_refused(learn(&split), &[&help, &format!("--test {}", val.display())]);
    assert_eq!(read_as(&split, &Layout::Pictures(shape(1, 1, 1))).unwrap().content.len(), 2);
    let vehicles = folder(&[("train/steam/1.png", dot(1)), ("car/red/2.png", dot(2))]);
    assert_eq!(labels(&learn(vehicles).unwrap()), "car|train");
}

#[cfg(unix)]
#[test]
fn links_are_followed_but_never_in_circles() {
    let top = folder(&[("set/a/1.png", dot(1)), ("set/b/2.png", dot(2)), ("more/3.png", dot(3))]);
    let links = [("a/up", ".."), ("a/top", "../.."), ("a/b", "../b"), ("c", "../more")];
    for (link, target) in links.into_iter().chain([("b/self", "self"), ("b/4.png", "2.png")]) {
        std::os::unix::fs::symlink(target, top.path().join("set").join(link)).unwrap();
    }
    let read = learn(top.path().join("set")).unwrap();
    assert_eq!(read.names, ["a/1.png", "b/2.png", "b/4.png", "c/3.png"]);
    assert_mentions(&read.notes[0], &["3 links"]);
    std::os::unix::fs::symlink("gone.png", top.path().join("set/a/broken.png")).unwrap();
    assert_refused(learn(top.path().join("set")), &["broken.png"]);
}

#[test]
fn the_wrong_sort_for_a_model_is_refused() {
    let root = folder(&[("a/1.png", dot(1)), ("b.csv", b"x\n1\n".to_vec())]);
    let sound = Layout::Recordings(channels(&["channel 1"], Some(8000)));
    assert_refused(read_as(&root, &sound), &["takes WAV recordings, not pictures"]);
    let sight = Layout::Pictures(shape(1, 1, 1));
    assert_refused(read_as(root.path().join("b.csv"), &sight), &["takes pictures, not CSV"]);
}

#[test]
fn impossible_layouts_are_refused() {
    let root = folder(&[("1.png", dot(1))]);
    for layout in [shape(0, 1, 1), shape(usize::MAX, 2, 3), shape(1, 1, 2)] {
        assert_refused(read_as(&root, &Layout::Pictures(layout)), &["pictures"]);
    }
    for layout in [channels(&[], None), channels(&["x", "x"], None), channels(&["x"], Some(0))] {
        assert_refused(Layout::Recordings(layout).validate(), &[]);
    }
}

#[test]
fn batches_add_up_to_the_whole() {
    let root = folder(&[("a/1.png", dot(1)), ("b/2.png", dot(2)), ("c.png", dot(3))]);
    write(root.path(), "notes.txt", "");
    let layout = Layout::Pictures(shape(4096, 4096, 1));
    let (batches, notes) = batches_of(&root, &layout);
    assert_eq!(batches.iter().map(labels).collect::<Vec<_>>(), ["a|b", ""]);
    assert!(pictures(&batches[1]).get(0).iter().all(|&shade| shade == 3));
    assert_mentions(&notes.concat(), &["notes.txt"]);
}

#[test]
fn reading_can_be_cancelled() {
    let (root, cancel) = (folder(&[("1.png", dot(1))]), Cancel::default());
    cancel.cancel();
    let run = Run::default().cancelled_by(cancel);
    let outcome = read_collection(root.path(), None, &MediaOptions::default(), &run);
    assert_eq!(outcome.unwrap_err(), Error::Stopped);
}

#[test]
fn media_are_known_by_their_first_bytes() {
    let root = folder(&[("picture", dot(1)), ("sound", waves::wav(8000, 1, 16, &[0.0]))]);
    write(root.path(), "idx", idx::gzip(&idx::idx(&[1, 1, 1], &[0])));
    write(root.path(), "table.png", "a,b\n1,2\n");
    write(root.path(), "table.gz", idx::gzip(b"a,b\n1,2\n"));
    let names = ["", "picture", "sound", "idx", "table.png", "table.gz", "absent"];
    let found = names.map(|name| is_media(&root.path().join(name)));
    assert_eq!(found, [true, true, true, true, false, false, false]);
    assert!(!is_media(Path::new("-")));
}

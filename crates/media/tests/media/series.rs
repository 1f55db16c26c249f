//! CSV recordings.

use crate::*;

fn channels_of(files: &[(&str, &str)]) -> String {
    recordings(&learn(folder(files)).unwrap()).layout.channels.join("|")
}

#[test]
fn channels_are_bound_by_name_or_without_a_header_by_place() {
    let root = folder(&[
        ("run/1.csv", "x,y,who\n1,2,ann\n3,4,ann\n"),
        ("run/2.CSV", "y;x\r\n6,5;5\r\n"),
        ("walk/3.tsv", "0.1\t7\t8\n0.2\t9\t10\n"),
    ]);
    let learned = learn(&root).unwrap();
    let read = recordings(&learned);
    assert_eq!(read.layout, channels(&["x", "y"], None));
    assert_eq!(read.cells, [1.0, 2.0, 3.0, 4.0, 5.0, 6.5, 7.0, 8.0, 9.0, 10.0]);
    assert_eq!((&read.starts[..], &labels(&learned)[..]), (&[0, 2, 3, 5][..], "run|run|walk"));
    assert_mentions(
        &learned.notes.join("\n"),
        &["set aside `who`", "3.tsv: the columns are taken"],
    );
    assert_eq!(read_as(&root, &learned.content.layout()).unwrap().content, learned.content);
}

#[test]
fn a_leading_clock_is_no_channel() {
    for (file, expected) in [
        ("Time (s),x\n0.1,5\n0.2,4\n", "x"),
        ("t,x\n1,5\n,4\n3,6\n", "x"),
        (",timestamp,x\n0,10,5\n1,20,4\n", "x"),
        ("taken,x\n2024-01-01 10:00:00,5\n2024-01-01 10:00:01,4\n", "x"),
        ("0.5,5\n1.5,4\n2.5,7\n", "column 2"),
        ("0.5\n1.5\n2.5\n", "column 1"),
        ("speed (m/s),x\n1,5\n2,4\n", "speed (m/s)|x"),
        ("x,t\n5,1\n4,2\n", "x|t"),
    ] {
        assert_eq!(channels_of(&[("a.csv", file)]), expected, "{file}");
    }
    let rising = ("a.csv", "t,x\n1,5\n2,4\n");
    assert_mentions(&learn(folder(&[rising])).unwrap().notes[0], &["`t`", "no channel"]);
    assert_eq!(channels_of(&[rising, ("b.csv", "t,x\n2,5\n1,4\n")]), "t|x");
    let trailing = learn(folder(&[("a.csv", "x,time\n5,1\n4,2\n")])).unwrap();
    assert_mentions(&trailing.notes[0], &["`time` is a channel"]);
}

#[test]
fn gaps_are_interpolated_within_each_recording() {
    let first = ("a.csv", "x,y\nNA,1\n2,NA\nNA,NA\nNA,7\n8,NA\n");
    let read = learn(folder(&[first, ("b.csv", "x,y\n,3\n100,3\n")])).unwrap();
    assert_eq!(recordings(&read).get(0), [2.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 7.0]);
    assert_eq!(recordings(&read).get(1), [100.0, 3.0, 100.0, 3.0]);
    let note = "a.csv: filled 6 missing cells by interpolation; likewise in 1 other recording";
    assert_eq!(read.notes, [note]);
}

#[test]
fn ignored_columns_are_no_channels() {
    let root = folder(&[("a.csv", "x,y\n1,2\n")]);
    let mut options = MediaOptions::default();
    options.reading.unused.push("x".into());
    let read = read_collection(root.path(), None, &options, &Run::default()).unwrap();
    assert_eq!((&recordings(&read).cells[..], read.notes.len()), (&[2.0][..], 0));
}

#[test]
fn bad_recordings_are_named_with_the_cause() {
    for (file, cause) in [
        ("x,z\n1,2\n", "no column `"),
        ("x\n1\n", "no column `y`"),
        ("x,y\n1,\n2,\n", "`y` has no values"),
        ("x,y\n1,2\n3,inf\n", "`y` is inf in row 2"),
        ("x,y\n1,1e39\n", "`y` is 1e39 in row 1"),
        ("x,y\n1,low\n2,high\n", "`y` is read as category"),
        ("x,y\n", "no rows"),
        ("", ""),
        ("5,2,3\n4,5,6\n", "3 number columns cannot stand for `x`, `y`"),
    ] {
        let root = folder(&[("bad.csv", file), ("good.csv", "x,y\n1,2\n")]);
        assert_refused(learn(root), &["bad.csv", cause]);
    }
    assert_refused(learn(folder(&[("a.csv", "file,class\na.gif,cat\n")])), &["no number column"]);
}

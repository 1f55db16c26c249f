//! Long tables.

use gumption_media::{Roles, from_long_table};
use gumption_read::{ReadOptions, Source, read};

use crate::*;

fn cut(file: &str, roles: &Roles, layout: Option<&RecordingLayout>) -> Result<Collection> {
    let source = Source::stream("long.csv", file.as_bytes());
    from_long_table(&read(source, &ReadOptions::default(), &Run::default())?.table, roles, layout)
}

fn roles() -> Roles {
    let (order_by, target) = (Some("t".into()), Some("y".into()));
    Roles { sequence: "run".into(), order_by, target, ignore: Vec::new() }
}

#[test]
fn rows_are_gathered_and_ordered() {
    let file = "run,t,x,junk,who,z,y\n\
                b,2024-01-03,3,0,ann,30,\n\
                a,2024-01-01,7,0,ann,70,idle\n\
                b,2024-01-01,1,0,bob,10,busy\n\
                c,2024-01-01,9,0,bob,90,\n\
                b,2024-01-02,,0,bob,20,busy\n";
    let mut roles = Roles { ignore: vec!["junk".into()], ..roles() };
    let read = cut(file, &roles, None).unwrap();
    assert_eq!((read.names.join("|"), labels(&read)), ("b|a|c".into(), "busy|idle|".into()));
    assert_eq!(recordings(&read).layout, channels(&["x", "z"], None));
    assert_eq!(recordings(&read).get(0), [1.0, 10.0, 2.0, 20.0, 3.0, 30.0]);
    assert_mentions(&read.notes.join("\n"), &["set aside `who`", "`b`: filled 1 missing cell"]);
    roles.order_by = None;
    let in_file_order = cut(file, &roles, None).unwrap();
    assert_eq!(recordings(&in_file_order).get(0), [3.0, 30.0, 1.0, 10.0, 1.0, 20.0]);
}

#[test]
fn a_number_target_stays_a_number() {
    let read = cut("run,t,x,y\n7,1,0,2.5\n3,1,0,4\n7,2,0,2.5\n", &roles(), None).unwrap();
    assert_eq!(read.names, ["7", "3"]);
    assert_eq!(*read.labels.unwrap().values.to_numbers().unwrap(), [2.5, 4.0]);
}

#[test]
fn new_data_is_bound_by_name_and_needs_no_target() {
    let (file, layout) = ("z,extra,x,t,run\n1,2,3,4,a\n", channels(&["x", "z"], None));
    let read = cut(file, &roles(), Some(&layout)).unwrap();
    assert_eq!((&recordings(&read).cells[..], read.labels.is_none()), (&[3.0, 1.0][..], true));
    assert_refused(cut("x,t,run\n3,4,a\n", &roles(), Some(&layout)), &["no column `z`"]);
}

#[test]
fn bad_tables_are_refused_with_the_place() {
    for (rows, parts) in [
        ("a,1,0,up\na,2,0,down\n", &["recording `a`", "\"up\" in row 1", "\"down\" in row 2"][..]),
        ("a,1,0,up\n,2,0,up\n", &["row 2", "`run` is missing"]),
        ("a,1,0,up\na,,0,up\n", &["row 2", "`t` is missing"]),
        ("a,early,0,up\na,late,0,up\n", &["`t`", "cannot order"]),
        ("a,1,0,up\nb,1,,up\n", &["recording `b`", "`x` has no values"]),
        ("a,1,0,up\nb,1,-inf,up\n", &["recording `b`", "`x` is -inf in row 2"]),
        ("a,1,low,up\n", &["no number column"]),
        ("", &["no rows"]),
    ] {
        assert_refused(cut(&format!("run,t,x,y\n{rows}"), &roles(), None), parts);
    }
    assert_refused(cut("Run,t,x,y\na,1,0,up\n", &roles(), None), &["did you mean `Run`"]);
}

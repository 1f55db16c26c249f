//! New data, read with the schema of a model's training data.

use gumption_core::Result;
use gumption_read::{Batch, Note, ReadOptions, Source, Wanted, read_batches};
use gumption_table::Schema;

use crate::{assert_mentions, dump, formats, load};

const TRAINING: &str = "size;label;grade;day\n1,5;p;a;13/01/1970\n2;q;2;14/01/1970\n3;q;b;\n";

fn batches(
    training: &str,
    target: &str,
    new: &[u8],
    keep: &[String],
) -> Result<(Vec<Batch>, Vec<Note>)> {
    let schema = &Schema::of(&load(training).table);
    let names = schema.columns.iter().map(|column| column.name.clone());
    let columns: Vec<_> = names.filter(|name| name != target).collect();
    let wanted = Wanted {
        schema,
        columns: &columns,
        keep,
        target: Some(target),
        label: None,
        parses_target: false,
    };
    let mut batches = Vec::new();
    let notes =
        read_batches(Source::stream("new", new), &wanted, &ReadOptions::default(), &mut |batch| {
            batches.push(batch);
            Ok(())
        })?;
    Ok((batches, notes))
}

fn parsed(training: &str, target: &str, new: &str) -> String {
    let outcome = batches(training, target, new.as_bytes(), &[]);
    outcome.map_or_else(|error| error.to_string(), |(batches, _)| dump(&batches[0].table))
}

#[test]
fn one_row_binds_by_name_or_by_position_in_any_format() {
    for new in [
        "size;grade;day\n1,25;2;01/02/1970\n",
        "day,extra,grade,size\n1970-02-01,x,2.0,1.250\n",
        "Orders\n\nSize,GRADE, Day \n1.25,2,01/02/1970",
        "1.25,2,01/02/1970\n",
        "1.25,p,2,01/02/1970\n",
        "1.25,,2,01/02/1970,\n",
        "{\"grade\": 2, \"day\": \"01/02/1970\", \"size\": 1.250}\n",
    ] {
        let meant = "size:number=1.25 grade:category=2 day:date=2678400";
        assert_eq!(parsed(TRAINING, "label", new), meant, "{new:?}");
    }
    assert_eq!(
        parsed(TRAINING, "label", "size,grade,day\n"),
        "size:number= grade:category= day:date="
    );
    assert_eq!(
        parsed("1,a,5\n2,b,6\n", "column 1", "b,7\n"),
        "column 2:category=b column 3:number=7"
    );
    assert_eq!(parsed("a,y\nx,1\n", "y", "a\nx, or z\n\nw\n"), "a:category=x, or z||w");
}

#[test]
fn a_row_of_missing_cells_keeps_its_place() {
    let new = "a,b\n1,2\n,\n\n3,4\n,\n,\n";
    assert_eq!(parsed("a,b,y\n1,2,3\n", "y", new), "a:number=1||3 b:number=2||4");
}

#[test]
fn the_new_file_decides_its_spelling_where_it_can() {
    let (comma, point) = ("a;y\n1,5;1\n", "a,y\n1.5,1\n");
    assert_eq!(parsed(comma, "y", "a;b\n1.250;x\n"), "a:number=1250");
    assert_eq!(parsed(comma, "y", "a;b\n1.250;x\n2.5;x\n"), "a:number=1.25|2.5");
    assert_eq!(parsed(comma, "y", "a,b\n1.250,x\n"), "a:number=1.25");
    assert_eq!(parsed(point, "y", "a;b\n1,250;x\n"), "a:number=1.25");
    assert_eq!(parsed(point, "y", "a;b\n1.250;x\n2,5;x\n"), "a:number=1250|2.5");
    assert_eq!(parsed(point, "y", "a\tb\n1,250\tx\n"), "a:number=1250");
    let month_first = "size,grade,day\n1,a,01/02/1970\n1,a,01/13/1970\n";
    assert!(parsed(TRAINING, "label", month_first).ends_with("day:date=86400|1036800"));
}

#[test]
fn a_guess_that_a_later_batch_disproves_is_an_error() {
    let new = format!("a;b\n{}2.5;x\n", format!("1.250;{}\n", "x".repeat(200)).repeat(50_000));
    assert_mentions(&parsed("a;y\n1,5;1\n", "y", &new), &["`a`", "--decimal"]);
}

#[test]
fn every_missing_column_is_named() {
    assert_mentions(&parsed(TRAINING, "label", "sise,grade\n1,a\n"), &["`size`, `day`", "`sise`"]);
    assert_mentions(&parsed(TRAINING, "label", "{\"grade\":1}"), &["`size`, `day`"]);
    assert_mentions(&parsed(TRAINING, "label", "1,2\n3,4\n"), &["2 columns", "trained on 4"]);
}

#[test]
fn batches_are_small_and_strays_are_counted_across_them() {
    let row = format!("007,1.50,a,,{}\n", "x".repeat(100));
    let new = format!("key,size,grade,day,pad\n8,big,a,,\n{}9,wee,a,soon,\n", row.repeat(100_000));
    let keep = ["key".to_owned(), "size".to_owned()];
    let (batches, notes) = batches(TRAINING, "label", new.as_bytes(), &keep).unwrap();
    let rows = || batches.iter().map(|batch| batch.table.rows());
    assert_eq!(rows().sum::<usize>(), 100_002);
    assert!(rows().all(|rows| rows < 50_000));
    assert_eq!([0, 1].map(|column| batches[1].kept[column].get(0)), ["007", "1.50"]);
    assert_eq!(batches[1].table.columns()[0].values.to_numbers().unwrap()[0], 1.5);
    let strays: Vec<_> = notes.iter().map(|note| (note.count, note.line)).collect();
    assert_eq!(strays, [(Some(2), Some(2)), (Some(1), Some(100_003))]);
}

#[test]
fn libsvm_may_have_fewer_features_more_or_no_label() {
    let meant = "column 2:number=4 column 3:number=0 column 4:number=0";
    for new in ["1 1:4\n", "1:4\n", "0 1:4 2147483648:1\n"] {
        assert_eq!(parsed(formats::LIBSVM, "column 1", new), meant);
    }
    let from_zero = "1 0:1 1:1\n";
    assert_eq!(parsed(from_zero, "column 1", "1 1:4\n"), "column 0:number=0 column 2:number=4");
    let (_, notes) = batches(formats::LIBSVM, "column 1", from_zero.as_bytes(), &[]).unwrap();
    assert_eq!(notes[0].value.as_deref(), Some("0:1"));
}

#[test]
fn parquet_columns_that_are_not_wanted_are_not_read() {
    let training = "int8,day,y\na,1970-01-01,1\n";
    let (batches, _) = batches(training, "y", formats::PARQUET, &["day".to_owned()]).unwrap();
    assert_eq!(dump(&batches[0].table), "int8:category=-1| day:date=1709164800|");
    assert_eq!(batches[1].kept[0].get(0), "1969-12-31");
}

//! ARFF, libsvm, JSON Lines and Parquet.

use std::io::{Seek, Write};

use gumption_core::Run;
use gumption_read::{ReadOptions, Source, read};
use gumption_table::Values;

use crate::{assert_refused, dump, dump_with, dumped, load};

pub const ARFF: &str = "% shops\n@RELATION r\n@attribute 'the size' REAL\n@attribute k{1,2}\n\
    @attribute day date \"dd/MM/yyyy\"\n@attribute s string\n@data\n\
    1.250, 2, 01/02/1970, 'it\\'s, ok' % checked\n?,1,?,5%\n";
pub const SPARSE_ARFF: &str = "@relation r\n@attribute a numeric\n@attribute b {0,1}\n\
    @attribute c {'x y',z}\n@data\n{0 2.5,2 z}\n{}\n{0 ?, 1 1}, {3}\n";
pub const LIBSVM: &str = "# shops\n+1 qid:4 1:0.5 3:1.250 # first\n-1 2:7\n-1\n";
pub const JSONL: &str = "{\"a\": 1.250, \"in\": {\"x\": \"\\u00e9}\"}}\n\
    {\"late\": true, \"a\": NaN}\n\n{\"a\": \"2,5\", \"late\": null}\n";
pub const PARQUET: &[u8] = include_bytes!("fixtures/types.parquet");

fn sparse_columns(file: &str) -> Vec<bool> {
    load(file).table.columns().iter().map(|c| matches!(c.values, Values::Sparse(_))).collect()
}

#[test]
fn arff_follows_its_declarations() {
    let meant = "the size:number=1.25| k:category=2|1 day:date=2678400| s:category=it's, ok|5%";
    assert_eq!(dumped(ARFF), meant);
    assert_refused(format!("{ARFF}1,2\n"), &["line 10", "2 values", "4 attributes"]);
    assert_refused(format!("{ARFF}1,2,?,a,b\n"), &["line 10", "\"b\""]);
    assert_refused(ARFF.replace("string", "relational"), &["line 6", "`s`", "relational"]);
}

#[test]
fn sparse_arff_stays_sparse() {
    assert_eq!(dumped(SPARSE_ARFF), "a:number=2.5|0| b:number=0|0|1 c:category=z|x y|x y");
    assert_eq!(sparse_columns(SPARSE_ARFF), [true, true, false]);
    assert_eq!(load(SPARSE_ARFF).notes[0].value.as_deref(), Some("{3}"));
    assert_refused(format!("{SPARSE_ARFF}{{3 1}}"), &["line 9", "0 to 2"]);
    assert_refused(format!("{SPARSE_ARFF}{{2 z,2 z}}"), &["line 9", "twice"]);
}

#[test]
fn libsvm_names_do_not_depend_on_where_counting_starts() {
    let meant = "column 1:number=1|-1|-1 column 2:number=0.5|0|0 column 3:number=0|7|0 \
                 column 4:number=1.25|0|0";
    assert_eq!(dumped(LIBSVM), meant);
    assert_eq!(sparse_columns(LIBSVM), [false, true, true, true]);
    assert_eq!(dumped("1 0:4 1:5\n"), "column 1:number=1 column 0:number=4 column 2:number=5");
    assert_eq!(dumped("1,2 1:5\n"), "column 1:category=1,2 column 2:number=5");
    assert_refused("1 1:1\n1 2147483648:1\n", &["line 2", "2147483648", "limit"]);
    assert_refused("1 1:1 1:2\n", &["line 1", "repeats"]);
    assert_eq!(dumped("1 00:10\n2 00:20\n"), "column 1:number=1|2 column 2:date=600|1200");
}

#[test]
fn json_rows_may_differ_in_their_keys() {
    let meant = "a:number=1.25||2.5 in.x:category=é}|| late:boolean=|true|";
    assert_eq!(dumped(JSONL), meant);
    let array = format!("[\n{}]", JSONL.replace("}\n", "},\n").replace(", ", ",\n  "));
    assert_eq!(dumped(&array), meant);
    assert_refused(&array[..array.len() - 1], &["array"]);
    assert_refused(format!("{JSONL}{{\"a\": 1\n{{\"a\": 2}}\n"), &["line 5", "not valid JSON"]);
    assert_refused("{\"a\":1,\"a\":2}", &["line 1", "twice"]);
    assert_refused("{\"a\":{\"0\":1,\"1\":2}}", &["records"]);
}

#[test]
fn parquet_types_keep_their_values() {
    let options = ReadOptions { unused: vec!["tags".into()], ..ReadOptions::default() };
    let zeros = "00000000-0000-0000-0000-0000000000";
    let meant = format!(
        "int8:number=-1||3 uint32:number=4000000000||3 \
         key:identifier=9223372036854775809|9223372036854775810|9223372036854775811 \
         half:number=1.5||-0.25 single:number=1.5||inf double:number=1.234|| \
         price:number=-12.34||0.1 flag:boolean=true||false town:category=Gent||Gent \
         typed:number=1200.5||7 day:date=1709164800||-86400 \
         milli:date=1709208000.5||1709208000.5 nano:date=1709208000.5||1709208000.5 \
         uuid:identifier={zeros}01|{zeros}02|{zeros}ff place.x:number=1|| tags:number=||"
    );
    assert_eq!(dump_with(PARQUET, &options), meant);
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(PARQUET).and_then(|()| file.rewind()).unwrap();
    let loaded = read(Source::file("data", file), &options, &Run::default()).unwrap();
    assert_eq!(dump(&loaded.table), meant);
    assert_refused(PARQUET, &["`tags`", "lists", "--ignore"]);
    assert_eq!(
        dumped(include_bytes!("fixtures/int96.parquet")),
        "nano:date=1709208000.5||1709208000.5 price:number=-12.34||0.1"
    );
}

//! Delimited text as people save it.

use std::io::Write;

use gumption_core::{Cancel, Error, Run};
use gumption_read::{ReadOptions, Source, read};

use crate::{assert_mentions, assert_refused, dump_with, dumped, load};

const CLEAN: &str = "town,size,open\nGent,1.5,yes\nMons,2,no\nGent,30,no\n";
const MEANT: &str = "town:category=Gent|Mons|Gent size:number=1.5|2|30 open:boolean=yes|no|no";

#[test]
fn untidy_files_read_as_the_clean_one() {
    for file in [
        CLEAN.to_owned(),
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace(',', " | "),
        CLEAN.replace(',', "   "),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",\r\n\r\n"),
        CLEAN.replace("s\n", "s,\n"),
        CLEAN.replace("Gent", "'Gent'").replace("Mons", "'Mons'"),
        CLEAN.replace("Mons", "# checked to here\n,,\ntown,size,open\nMons"),
        CLEAN.replace("open\n", "open\n,(km),\n"),
        format!("\u{feff}sep=;\n{}", CLEAN.replace(',', ";")),
        format!("# {CLEAN}"),
        format!("Shops\n{CLEAN}"),
        format!("Shops, by town\nExported:,2024-01-31\n\n{CLEAN}"),
        format!("Shops,,\n,,\nPlace,Facts,\n{CLEAN}"),
        format!("{CLEAN}Total,33.5,\n\nSource: a survey,,\n"),
        format!("{CLEAN}\n(3 rows affected)\n"),
        format!("{CLEAN}\u{1a}"),
    ] {
        assert_eq!(dumped(&file), MEANT, "{file:?}");
    }
}

#[test]
fn what_is_skipped_is_noted() {
    let notes = load(format!("Shops\n\n{CLEAN}Total,33.5,\n")).notes;
    let places: Vec<_> = notes.iter().map(|note| (note.line, note.value.as_deref())).collect();
    assert_eq!(places, [(Some(1), Some("Shops")), (Some(7), Some("Total"))]);
    assert!(load(CLEAN).notes.is_empty());
    assert_eq!(load("firm,n\nTotal,1\nShell,2\nTotal,3\n").table.rows(), 3);
}

#[test]
fn headers_are_told_from_data() {
    for (file, meant) in [
        ("1,a\n2,b\n", "column 1:number=1|2 column 2:category=a|b"),
        ("a,,1\nb,2,3\n", "column 1:category=a|b column 2:number=|2 column 3:number=1|3"),
        ("a,x\nb,x\na,z\n", "column 1:category=a|b|a column 2:category=x|x|z"),
        ("k,v\na,x\na,x\n", "k:category=a|a v:category=x|x"),
        ("land,2019,2020\nBE,5,6\n", "land:category=BE 2019:number=5 2020:number=6"),
        ("0,1\n0.5,0.25\n", "0:number=0.5 1:number=0.25"),
        ("a,,a\n1,2,3\n", "a:number=1 column 2:number=2 a (2):number=3"),
        ("a,b\n", "a:number= b:number="),
        (
            "\"a\" \"b\"\n\"1\" 5 x\n\"2\" 6 x\n\"3\" 7 x\n",
            "column 1:identifier=1|2|3 a:number=5|6|7 b:category=x|x|x",
        ),
    ] {
        assert_eq!(dumped(file), meant);
    }
    let told = ReadOptions { header: Some(true), skip_rows: Some(1), ..ReadOptions::default() };
    assert_eq!(dump_with("a,b\n5,7\n1,2\n", &told), "5:number=1 7:number=2");
}

#[test]
fn one_column_is_not_split_and_keeps_its_blank_lines() {
    assert_eq!(dumped("a\n1\n\n2\n\"\"\n\n\n"), "a:number=1||2|");
    assert_eq!(dumped("Prices\n\na\n1,5\n2,25\n"), "a:number=1.5|2.25");
    assert_eq!(dumped("a\n1,5\n2,25\n"), "a:number=1.5|2.25");
    assert_eq!(dumped("full name\nAnn Lee\nBo Li\n"), "full name:category=Ann Lee|Bo Li");
    assert_eq!(dumped("name\nLee, Ann\nLi, Bo\n"), "name:category=Lee, Ann|Li, Bo");
    assert_eq!(dumped("seen at\n1970-01-01 00:01\n"), "seen at:date=60");
}

#[test]
fn quotes_are_syntax_only_where_they_wrap_a_cell() {
    assert_eq!(
        dumped("a,n\n \"x,\"\"y\"\"\nz\" ,1\n5\" nail,2\n"),
        "a:category=x,\"y\"\nz|5\" nail n:number=1|2"
    );
    assert_eq!(dumped("a,n\n\"say \\\"hi\\\", Bo\",1\n"), "a:category=say \"hi\", Bo n:number=1");
    assert_eq!(
        dumped("a\tn\n\"Hi\" there\t1\n\"open\t2\nshut\"\t3\n"),
        "a:category=\"Hi\" there|\"open|shut\" n:number=1|2|3"
    );
}

#[test]
fn broken_rows_are_refused_by_line() {
    assert_refused(CLEAN.replace("2,no", "2"), &["data, line 3", "2 cells", "has 3", "help:"]);
    assert_refused(CLEAN.replace("Mons", "Mons, BE"), &["line 3", "4 cells", "quotes"]);
    assert_refused(CLEAN.replace("Mons", "\"Mons"), &["line 3", "never closed"]);
    assert_refused(&CLEAN[..CLEAN.len() - 4], &["line 4"]);
    assert_refused("a,b\n1,5,2,5\n3,5,4,5\n", &["line 2", "4 cells"]);
    assert_refused(" \n\n", &["empty"]);
    assert_refused(b"\xd0\xcf\x11\xe0\xa1\xb1", &[".xls"]);
}

#[test]
fn encodings_are_detected_however_late_they_show() {
    let text = "town,n\nLiège,1\nBesançon,2\nKöln,3\n";
    let meant = "town:category=Liège|Besançon|Köln n:number=1|2|3";
    let windows = encoding_rs::WINDOWS_1252.encode(text).0;
    let wide: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(dumped(&windows), meant);
    assert_eq!(dumped([&[0xff, 0xfe], &wide[..]].concat()), meant);
    assert_refused(&wide, &["--encoding utf-16le"]);
    let told = ReadOptions { encoding: Some("utf-16le".into()), ..ReadOptions::default() };
    assert_eq!(dump_with(&wide, &told), meant);

    let ascii = "Gent,0\n".repeat(100_000);
    let late = load([b"town,n\n", ascii.as_bytes(), &windows[7..]].concat());
    assert_eq!(late.table.columns()[0].values.to_levels().names[1], "Liège");
    assert_mentions(&late.notes[0].message, &["windows-1252"]);
    assert_refused([text.as_bytes(), ascii.as_bytes(), &windows[7..]].concat(), &["line 100005"]);
}

#[test]
fn compression_is_undone_and_a_cut_file_is_an_error() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(CLEAN.as_bytes()).unwrap();
    for packed in [gzip.finish().unwrap(), zstd::encode_all(CLEAN.as_bytes(), 1).unwrap()] {
        assert_eq!(dumped(&packed), MEANT);
        assert_refused(&packed[..packed.len() - 3], &["cannot be read"]);
    }
}

#[test]
fn endless_input_meets_a_limit_or_the_budget() {
    let endless = |byte, run: &Run| {
        let source = Source::stream("data", std::io::repeat(byte));
        read(source, &ReadOptions::default(), run).unwrap_err()
    };
    assert_mentions(&endless(b'1', &Run::default()).to_string(), &["line 1", "limit"]);
    let cancel = Cancel::default();
    cancel.cancel();
    assert_eq!(endless(b'\n', &Run::default().cancelled_by(cancel)), Error::Stopped);
}

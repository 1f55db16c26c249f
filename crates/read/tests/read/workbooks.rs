//! Excel workbooks, built here from their XML.

use std::io::{Cursor, Write};

use gumption_read::ReadOptions;
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use crate::{assert_mentions, assert_refused, dump_with, dumped, load};

fn zipped(parts: &[(String, String)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    for (name, xml) in parts {
        archive.start_file(name, stored).unwrap();
        archive.write_all(xml.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Sheets whose cells are like `B3=text`, `B3=1.5`, `B3=@45322` for a date, `B3=~1.5` for elapsed
/// days, or `B3=#REF!`. `B3:B4` merges cells.
fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    const SCHEMA: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |id: &str, sort: &str, target: &str| {
        format!(r#"<Relationship Id="{id}" Type="{SCHEMA}/{sort}" Target="{target}"/>"#)
    };
    let cell = |cell: &str| match cell.split_once('=').unwrap() {
        (at, day) if day.starts_with('@') => {
            format!(r#"<c r="{at}" s="1"><v>{}</v></c>"#, &day[1..])
        }
        (at, days) if days.starts_with('~') => {
            format!(r#"<c r="{at}" s="2"><v>{}</v></c>"#, &days[1..])
        }
        (at, "#REF!") => format!(r#"<c r="{at}" t="e"><v>#REF!</v></c>"#),
        (at, number) if number.parse::<f64>().is_ok() => {
            format!(r#"<c r="{at}"><v>{number}</v></c>"#)
        }
        (at, text) => format!(r#"<c r="{at}" t="inlineStr"><is><t>{text}</t></is></c>"#),
    };
    let (mut parts, mut listed, mut links) = (Vec::new(), String::new(), String::new());
    for (id, (name, cells)) in (1..).zip(sheets) {
        let (cells, merged): (Vec<_>, Vec<_>) = cells.split(' ').partition(|own| own.contains('='));
        let cells: String = cells.into_iter().map(cell).collect();
        let merged = merged.iter().map(|range| format!(r#"<mergeCell ref="{range}"/>"#));
        let merged = format!("<mergeCells>{}</mergeCells>", String::from_iter(merged));
        let sheet =
            format!("<worksheet><sheetData><row>{cells}</row></sheetData>{merged}</worksheet>");
        parts.push((format!("xl/worksheets/{id}.xml"), sheet));
        listed += &format!(r#"<sheet name="{name}" sheetId="{id}" r:id="s{id}"/>"#);
        links += &link(&format!("s{id}"), "worksheet", &format!("worksheets/{id}.xml"));
    }
    let styles = r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="46"/></cellXfs></styleSheet>"#;
    let book = format!(r#"<workbook xmlns:r="{SCHEMA}"><sheets>{listed}</sheets></workbook>"#);
    let root = link("w", "officeDocument", "xl/workbook.xml");
    parts.extend([
        ("xl/styles.xml".into(), styles.into()),
        ("xl/workbook.xml".into(), book),
        ("xl/_rels/workbook.xml.rels".into(), format!("<Relationships>{links}</Relationships>")),
        ("_rels/.rels".into(), format!("<Relationships>{root}</Relationships>")),
    ]);
    zipped(&parts)
}

pub fn shops() -> Vec<u8> {
    let table = "B1=Shops B3=town C3=size E3=day B4=Gent C4=1.25 E4=@25570.5 \
                 B5=Mons C5=2,5 E5=1970-01-03 B7=Gent C7=oops B8=Total C8=3.75";
    workbook(&[("Cover", "A1=Report A2=Draft"), ("Data", table)])
}

#[test]
fn the_table_is_found_among_sheets_titles_and_totals() {
    let meant = "town:category=Gent|Mons|Gent size:number=1.25|2.5| day:date=129600|172800|";
    assert_eq!(dumped(shops()), meant);
    let notes: Vec<_> = load(shops()).notes.iter().map(ToString::to_string).collect();
    assert_mentions(&notes.concat(), &["`Data`", "row 1: \"Shops\"", "row 7: \"oops\"", "row 8"]);
}

#[test]
fn a_sheet_can_be_read_as_it_looks() {
    let cells = "A1=task B1=who C1=time A2=a B2=Ann C2=~1.125 A3=b C3=#REF! A5=c B5=Bo C5=2 B2:B3";
    let not_missing = vec!["#REF!".into()];
    let options = ReadOptions {
        as_shown: true,
        as_labels: true,
        header: Some(true),
        not_missing,
        ..ReadOptions::default()
    };
    assert_eq!(
        dump_with(workbook(&[("Plan", cells)]), &options),
        "task:category=a|b||c who:category=Ann|〃||Bo time:category=27:00:00|#REF!||2"
    );
}

#[test]
fn a_sheet_can_be_named() {
    let sheet = |name: &str| {
        dump_with(shops(), &ReadOptions { sheet: Some(name.into()), ..ReadOptions::default() })
    };
    assert_eq!(sheet("cover"), "Report:category=Draft");
    assert_eq!(sheet("1"), "Report:category=Draft");
    assert_mentions(&sheet("Sales"), &["`Sales`", "`Cover`, `Data`"]);
}

#[test]
fn a_cell_in_the_far_corner_costs_one_row() {
    let table = load(workbook(&[("Data", "A1=a B1=b A2=1 B2=2 A3=3 B3=4 XFD1048576=9")])).table;
    assert_eq!((table.rows(), table.columns().len()), (3, 3));
}

#[test]
fn another_archive_is_named_as_such() {
    assert_refused(zipped(&[("a.csv".into(), "a\n1\n".into())]), &["zip archive", "unpack"]);
}

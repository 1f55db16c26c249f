//! Real files, from the folder that `GUMPTION_DATA` names, against the shapes in its indexes.

use std::{
    collections::HashMap,
    fs::{self, File},
    path::{Path, PathBuf},
};

use gumption_core::Run;
use gumption_read::{ReadOptions, Source, Topic, read};
use gumption_table::{Kind, Table};

fn folder(name: &str) -> Option<PathBuf> {
    let data = std::env::var_os("GUMPTION_DATA");
    if data.is_none() {
        eprintln!("skipped: GUMPTION_DATA is not set");
    }
    Some(Path::new(&data?).join(name))
}

fn index(folder: &Path) -> Vec<HashMap<String, String>> {
    let text = fs::read_to_string(folder.join("index.tsv")).unwrap();
    let mut lines = text.lines().map(|line| line.split('\t').map(str::to_owned));
    let names = lines.next().unwrap();
    let entries: Vec<_> = lines.map(|cells| names.clone().zip(cells).collect()).collect();
    assert!(!entries.is_empty());
    entries
}

fn read_to_shape(path: &Path, entry: &HashMap<String, String>) -> Table {
    let name = path.display().to_string();
    let source = Source::file(&name, File::open(path).unwrap());
    let loaded = read(source, &ReadOptions::default(), &Run::default()).unwrap();
    let shape = [loaded.table.rows(), loaded.table.columns().len()].map(|size| size.to_string());
    assert_eq!(shape, ["rows", "columns"].map(|key| entry[key].as_str()), "{name}");
    let target = loaded.table.column(&entry["target"]).map(|column| column.kind);
    assert!(matches!(target, Some(Kind::Number | Kind::Category | Kind::Boolean)), "{name}");
    assert!(loaded.notes.iter().all(|note| note.topic != Topic::Strays), "{:?}", loaded.notes);
    loaded.table
}

#[test]
fn every_format_reads_to_its_shape() {
    let Some(folder) = folder("formats") else { return };
    for entry in index(&folder) {
        let table = read_to_shape(&folder.join(&entry["file"]), &entry);
        let missing: usize = table.columns().iter().map(|column| column.values.missing()).sum();
        assert_eq!(missing.to_string(), entry["missing_cells"], "{}", entry["file"]);
    }
}

#[test]
fn every_table_reads_to_its_shape_and_loses_no_feature() {
    let Some(folder) = folder("tables") else { return };
    for entry in index(&folder) {
        let table = read_to_shape(&folder.join(format!("{}.csv.gz", entry["name"])), &entry);
        let special = table.columns().iter().map(|column| (column.name.as_str(), column.kind));
        let special: Vec<_> =
            special.filter(|c| matches!(c.1, Kind::Identifier | Kind::Text | Kind::Date)).collect();
        let meant = match entry["name"].as_str() {
            "titanic" => vec![("PassengerId", Kind::Identifier), ("Name", Kind::Identifier)],
            "bird_strikes" => vec![("remarks", Kind::Text), ("date", Kind::Date)],
            "bike_sharing" => vec![("datetime", Kind::Date)],
            _ => Vec::new(),
        };
        assert_eq!(special, meant, "{}", entry["name"]);
    }
}

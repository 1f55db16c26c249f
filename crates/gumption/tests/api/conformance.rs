//! Real tables from the folder that `GUMPTION_DATA` names. Without it there is nothing to check.

use std::{env, fs, path::PathBuf};

use gumption::{LearnOptions, ReadOptions, Report, learn_file};

/// The rows of an index, each as a function from a heading to its cell.
fn index(name: &str) -> Vec<(PathBuf, impl Fn(&str) -> String + use<>)> {
    let Some(folder) = env::var_os("GUMPTION_DATA").map(|root| PathBuf::from(root).join(name))
    else {
        return Vec::new();
    };
    let text = fs::read_to_string(folder.join("index.tsv")).unwrap();
    let mut lines =
        text.lines().map(|line| line.split('\t').map(str::to_owned).collect::<Vec<_>>());
    let header = lines.next().unwrap();
    let row = |cells: Vec<String>| {
        let header = header.clone();
        (folder.clone(), move |heading: &str| {
            cells[header.iter().position(|h| h == heading).unwrap()].clone()
        })
    };
    lines.map(row).collect()
}

fn learn_briefly(path: PathBuf, target: String) -> gumption::Result<Report> {
    let options = LearnOptions { trials: Some(2), folds: Some(3), ..LearnOptions::new(target) };
    Ok(learn_file(&path, None, &ReadOptions::default(), &options, &|_| {})?.report)
}

fn assert_beats_guessing(report: &Report, name: &str) {
    let baseline = report.leaderboard.iter().find(|entry| entry.name == "baseline").unwrap();
    assert!(report.score < 0.9 * baseline.score.unwrap(), "{name}: {}", report.score);
}

#[test]
fn every_table_learns_its_task_from_the_target_alone() {
    for (folder, cell) in index("tables") {
        let report = learn_briefly(folder.join(cell("name") + ".csv.gz"), cell("target")).unwrap();
        assert_eq!((report.task.to_owned(), report.rows.to_string()), (cell("task"), cell("rows")));
        assert_beats_guessing(&report, &cell("name"));
    }
}

#[test]
fn every_format_learns_or_says_that_it_holds_only_text() {
    for (folder, cell) in index("formats") {
        match learn_briefly(folder.join(cell("file")), cell("target")) {
            Ok(report) => assert_beats_guessing(&report, &cell("file")),
            Err(error) => assert!(error.to_string().contains("is free text"), "{error}"),
        }
    }
}

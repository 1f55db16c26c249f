//! Cells that mean one thing to a reader of numbers, and another in their role.

use crate::{Desk, PENGUINS};

fn rows(header: &str, count: u32, row: impl Fn(u32) -> String) -> String {
    [header.to_owned()].into_iter().chain((0..count).map(row)).map(|line| line + "\n").collect()
}

#[test]
fn groups_hold_even_if_most_of_their_names_are_numbers() {
    let desk = Desk::new();
    let row = |row: u32| {
        let (patient, is_ill) = (row / 5, (row / 5).is_multiple_of(12));
        let name = if is_ill { format!("A{patient}") } else { (1000 + patient).to_string() };
        format!("{name},{},{is_ill}", patient * patient * 7919 % 1009)
    };
    desk.write("visits.csv", rows("patient,reading,ill", 1000, row));
    let report = desk.json("learn visits.csv --target ill --group patient --metric auc --trials 3");
    assert!(report["score"].as_f64().unwrap() < 0.75, "{}", report["score"]);
}

#[test]
fn a_column_called_a_category_keeps_its_labels_as_written() {
    let desk = Desk::new();
    let row = |row: u32| ["1.1,NA", "1.10,EU", "2.0,None", "2,None"][row as usize % 4].to_owned();
    desk.write("codes.csv", rows("version,region", 80, row));
    let report = desk.json(
        "learn codes.csv --target region --kind version=category --not-missing NA --trials 2",
    );
    assert_eq!(report["classes"], serde_json::json!(["EU", "NA", "None"]));
    let scores = desk.json("evaluate codes.gum codes.csv");
    assert_eq!(
        scores["confusion"],
        serde_json::json!([[20.0, 0.0, 0.0], [0.0, 20.0, 0.0], [0.0, 0.0, 40.0]])
    );
}

#[test]
fn flags_for_the_training_file_do_not_misread_the_test_file() {
    let desk = Desk::new();
    desk.write(
        "european.csv",
        format!("Title\nand more\n{}", PENGUINS.replace(',', ";").replace('.', ",")),
    );
    let flags = "--skip-rows 2 --delimiter ; --decimal comma --target bill_depth_mm --trials 1";
    let report = desk.json(&format!("learn european.csv {flags} --test penguins.csv"));
    assert_eq!(
        report["test"]["metrics"],
        desk.json("evaluate european.gum european.csv")["metrics"]
    );

    desk.write("a.txt", PENGUINS.replace(',', "^"));
    desk.write("b.txt", PENGUINS.replace(',', "^"));
    assert_eq!(
        desk.json("learn a.txt --delimiter ^ --target species --trials 1 --test b.txt")["test"]["rows"],
        344
    );
    desk.fails(
        "learn penguins.csv --target sex --test ./penguins.csv",
        2,
        "names the training file",
    );
}

#[test]
fn a_class_that_training_never_saw_counts_against_accuracy() {
    let desk = Desk::with_model();
    let known =
        desk.json("evaluate penguins.gum penguins.csv")["metrics"][2]["score"].as_f64().unwrap();
    desk.write(
        "more.csv",
        PENGUINS.to_owned() + &"Emperor,Dream,80,20,300,30000,male,2009\n".repeat(344),
    );
    let scores = desk.json("evaluate penguins.gum more.csv");
    assert_eq!(scores["rows_of_unknown_classes"], 344);
    assert_eq!(scores["metrics"][2]["score"], known / 2.0);
}

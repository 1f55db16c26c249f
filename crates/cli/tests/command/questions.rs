//! `explain`, `export`, `update`, `concept`, and the flags for coverage, costs and reports.

use serde_json::{Value, json};

use crate::{Desk, PENGUINS};

/// Mitchell's EnjoySport, and three days to ask about.
const DAYS: &str = "sky,air,humidity,wind,water,forecast,enjoy
sunny,warm,normal,strong,warm,same,yes
sunny,warm,high,strong,warm,same,yes
rainy,cold,high,strong,warm,change,no
sunny,warm,high,strong,cool,change,yes
sunny,warm,normal,strong,cool,change,
rainy,cold,normal,light,warm,same,
sunny,warm,normal,light,warm,same,
";

#[test]
fn a_concept_has_the_textbooks_boundaries() {
    let desk = Desk::new();
    desk.write("days.csv", DAYS);
    let found = desk.json("concept days.csv --target enjoy");
    assert_eq!(found["specific"], json!([{ "sky": "sunny", "air": "warm", "wind": "strong" }]));
    let general = found["general"].as_array().unwrap();
    assert!(
        general.len() == 2
            && [json!({ "sky": "sunny" }), json!({ "air": "warm" })]
                .iter()
                .all(|own| general.contains(own))
    );
    assert_eq!((&found["hypotheses"], &found["ask_next"]), (&json!(6), &json!(7)));
    assert_eq!(found["answers"], json!([[5, "yes"], [6, "no"], [7, "undecided"]]));

    desk.write("days.csv", format!("{DAYS}cloudy,warm,normal,strong,warm,same,yes\n"));
    desk.write(
        "groups.csv",
        "column,Group,value,why\nsky,dry,sunny,\nsky,dry,cloudy,\nsky,dry,fogy,\n",
    );
    let (_, notes) = desk.run("concept days.csv --target enjoy --hierarchy groups.csv", 0);
    assert!(notes.contains("\"fogy\"") && !notes.contains("sunny"), "{notes}");
    assert_eq!(
        desk.json("concept days.csv --target enjoy --hierarchy groups.csv")["specific"][0]["sky"],
        "dry"
    );
    desk.write("days.csv", format!("{DAYS}sunny,warm,normal,strong,cool,same,no\n"));
    assert!(desk.text("concept days.csv --target enjoy").contains("Data rows 1, 4, 8 conflict"));
}

#[test]
fn explain_takes_a_file_with_or_without_its_target() {
    let desk = Desk::with_model();
    let has_loss = |found: Value| found["importances"][0]["loss_increase"].is_number();
    assert!(has_loss(desk.json("explain penguins.gum penguins.csv --by sex")));
    assert!(!has_loss(desk.json("explain penguins.gum")));
    let unlabelled = PENGUINS.lines().take(2).map(|line| line.split_once(',').unwrap().1);
    desk.write("one.csv", unlabelled.collect::<Vec<_>>().join("\n"));
    let found =
        &desk.json("explain penguins.gum one.csv --to Gentoo --cases penguins.csv")["rows"][0];
    assert_eq!((&found["prediction"], &found["cases"][0]["row"]), (&json!("Adelie"), &json!(1)));
    assert_eq!(found["counterfactual"]["prediction"], "Gentoo");

    desk.fails("explain penguins.gum one.csv --by sex", 1, "need rows with a known `species`");
    desk.fails(
        "explain penguins.gum penguins.csv --row 345",
        1,
        "no row 345: the data has 344 rows",
    );
    desk.fails("explain penguins.gum penguins.csv --by colour", 1, "colour");
    desk.fails("explain penguins.gum one.csv --to Emperor", 2, "\"Emperor\" is not one of");
    desk.fails("explain penguins.gum --whole", 1, "--readable");
    assert_eq!(desk.text("explain penguins.gum penguins.csv --every-row").lines().count(), 345);
}

#[test]
fn coverage_adds_a_set_or_an_interval() {
    let desk = Desk::with_model();
    let first = |line: &str| desk.json(line)["predictions"][0].clone();
    assert_eq!(first("predict penguins.gum penguins.csv --coverage 0.9")["set"], json!(["Adelie"]));
    desk.fails("predict penguins.gum penguins.csv --coverage 90", 2, "between 0 and 1");
    desk.fails("predict penguins.gum penguins.csv --coverage 0.9999", 1, "too few");
    desk.text("learn penguins.csv --target body_mass_g --trials 1 --out mass.gum");
    let found = first("predict mass.gum penguins.csv --coverage 0.9");
    assert!(["lower", "prediction", "upper"].map(|key| found[key].as_f64().unwrap()).is_sorted());
    assert!(
        desk.text("predict mass.gum penguins.csv --coverage 0.9")
            .starts_with("prediction,lower,upper\n")
    );
}

#[test]
fn costs_are_read_by_name_as_people_save_them() {
    let desk = Desk::new();
    let line = "learn penguins.csv --target sex --trials 1 --costs costs.csv";
    desk.write("costs.csv", "\u{feff}true;male;female\r\nfemale;2,5;0\r\nmale;;1\r\n");
    assert_eq!(desk.json(line)["decision"], json!({ "cheapest": [[0.0, 2.5], [1.0, 0.0]] }));
    desk.write("costs.csv", ",male,true,female\n,2.5,female,0\n,0,male,1\n");
    assert_eq!(desk.json(line)["decision"], json!({ "cheapest": [[0.0, 2.5], [1.0, 0.0]] }));
    // A male is the answer once 1 · p exceeds 2.5 · (1 − p), at log odds of ln 2.5.
    let printed = desk.text(&format!("{line} --positive male --readable --learners sparse_linear"));
    assert!(printed.contains("above 0.9163, it is the answer"), "{printed}");
    desk.write("costs.csv", "true,male,female\nfemale,2,0\n");
    desk.fails(line, 1, "the cost of answering \"female\" for \"male\" is not given");
}

#[test]
fn a_report_replaces_no_input_and_no_model() {
    let desk = Desk::new();
    desk.fails("learn penguins.csv --target sex --report penguins.csv", 2, "is an input");
    desk.fails(
        "learn penguins.csv --target sex --out a.gum --report ./a.gum",
        2,
        "a file of its own",
    );
    assert_eq!(desk.names(), ["penguins.csv"]);
    desk.text("learn penguins.csv --target sex --trials 2 --report a.html");
    desk.text("evaluate penguins.gum penguins.csv --report b.html");
    desk.text("explain penguins.gum penguins.csv --row 2 --report c.html");
    for (name, heading) in
        [("a.html", "Leaderboard"), ("b.html", "Calibration"), ("c.html", "Row 2")]
    {
        assert!(String::from_utf8(desk.read(name)).unwrap().contains(heading), "{name}");
    }
}

#[test]
fn a_refused_export_or_update_changes_nothing() {
    let desk = Desk::new();
    desk.text("learn penguins.csv --target species --trials 1 --learners neighbours");
    desk.fails("export penguins.gum --to onnx --out p.onnx", 1, "member `neighbours`");
    desk.text("learn penguins.csv --target species --trials 1 --single --learners incremental_tree --out tree.gum");
    let before = desk.read("tree.gum");
    desk.write("more.csv", PENGUINS.replace("Gentoo", "Emperor"));
    desk.fails("update tree.gum more.csv", 1, "data row 153 is not one of the model's classes");
    desk.write("more.csv", PENGUINS.lines().next().unwrap());
    desk.fails("update tree.gum more.csv", 1, "no row has a `species` to learn from");
    assert!(desk.read("tree.gum") == before);
    assert_eq!(desk.names(), ["more.csv", "penguins.csv", "penguins.gum", "tree.gum"]);
    assert_eq!(desk.json("update tree.gum penguins.csv")["rows"], 344);
    desk.fails("predict tree.gum penguins.csv --coverage 0.9", 1, "--calibrate");
    desk.text("update tree.gum penguins.csv --calibrate");
    assert!(desk.text("predict tree.gum penguins.csv --coverage 0.9").contains("set"));
    assert!(desk.text("export tree.gum --to sql --table birds").contains("FROM \"birds\""));
}

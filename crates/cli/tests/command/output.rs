use std::fs::File;

use crate::{Desk, PENGUINS};

#[test]
fn describe_gives_each_columns_kind_and_missing_cells() {
    let description = Desk::new().json("describe penguins.csv --kind year=category");
    assert_eq!(description["rows"], 344);
    let column = |at: usize| {
        ["name", "kind", "missing"].map(|key| description["columns"][at][key].to_string()).join(" ")
    };
    assert_eq!(
        [column(2), column(6), column(7)],
        [r#""bill_length_mm" "number" 2"#, r#""sex" "category" 11"#, r#""year" "category" 0"#]
    );
}

#[test]
fn learn_reports_the_public_keys() {
    let desk = Desk::new();
    desk.write("copy.csv", PENGUINS);
    let report = desk.json("learn penguins.csv --target body_mass_g --trials 3 --test copy.csv");
    assert_eq!(
        [&report["task"], &report["metric"], &report["model"]],
        ["regression", "rmse", "penguins.gum"]
    );
    assert!((250.0..350.0).contains(&report["score"].as_f64().unwrap()));
    assert_eq!(
        report["test"]["metrics"],
        desk.json("evaluate penguins.gum penguins.csv")["metrics"]
    );
    let leaderboard = report["leaderboard"].as_array().unwrap();
    assert_eq!([&leaderboard[0]["name"], &leaderboard[4]["name"]], ["ensemble", "baseline"]);
    for entry in leaderboard {
        assert!(
            ["name", "family", "readability"].iter().all(|key| entry[key].is_string()),
            "{entry}"
        );
        let figures = ["score", "fit_seconds", "cpu_seconds", "predict_us_per_row", "bytes"];
        assert!(figures.iter().all(|key| entry[key].as_f64().unwrap() > 0.0), "{entry}");
    }
}

#[test]
fn predict_writes_kept_columns_the_class_and_its_probabilities() {
    let desk = Desk::with_model();
    let csv = desk.text("predict penguins.gum penguins.csv --keep species --keep bill_depth_mm");
    let rows: Vec<Vec<&str>> = csv.lines().map(|line| line.split(',').collect()).collect();
    assert_eq!(
        rows[0],
        ["species", "bill_depth_mm", "prediction", "p_Adelie", "p_Chinstrap", "p_Gentoo"]
    );
    assert_eq!((rows.len(), rows[3][1], rows[4][1]), (345, "18", "NA"));
    let right = rows[1..].iter().filter(|row| row[0] == row[2]).count();
    assert!(right >= 340);

    let scores = desk.json("evaluate penguins.gum penguins.csv");
    assert_eq!(scores["metrics"][2]["metric"], "accuracy");
    assert_eq!(scores["metrics"][2]["score"], right as f64 / 344.0);
    let json = desk.json("predict penguins.gum penguins.csv");
    assert_eq!(json["predictions"][343]["p_Gentoo"], rows[344][5].parse::<f64>().unwrap());
}

#[test]
fn new_data_may_be_saved_another_way_and_come_from_standard_input() {
    let desk = Desk::with_model();
    let reversed = |line: &str| {
        line.rsplit(',').take(7).collect::<Vec<_>>().join(";").replace('.', ",") + "\r\n"
    };
    desk.write(
        "other.csv",
        format!(
            "\u{feff}Field notes\r\n\r\n{}",
            PENGUINS.lines().map(reversed).collect::<String>()
        ),
    );
    let piped = desk
        .command("predict penguins.gum -")
        .stdin(File::open(desk.path("other.csv")).unwrap())
        .output();
    assert_eq!(piped.unwrap().stdout, desk.text("predict penguins.gum penguins.csv").into_bytes());
}

#[test]
fn predict_counts_surprises_and_names_a_missing_column() {
    let desk = Desk::with_model();
    desk.write(
        "new.csv",
        PENGUINS.replacen("Torgersen", "Anvers", 3).replacen("39.1", "broken", 1),
    );
    let (csv, notes) = desk.run("predict penguins.gum new.csv", 0);
    assert_eq!(csv.lines().count(), 345);
    assert!(
        notes.contains("`island` has 3 cells") && notes.contains("line 2: \"broken\""),
        "{notes}"
    );
    desk.write("less.csv", PENGUINS.replace("flipper_length_mm", "wing"));
    desk.fails("predict penguins.gum less.csv", 1, "`flipper_length_mm`");
}

#[test]
fn text_from_a_file_stays_text() {
    let desk = Desk::new();
    desk.write(
        "odd.csv",
        PENGUINS
            .replace("Adelie", "=cmd()")
            .replace("Gentoo", "-1")
            .replace("Chinstrap", "\x1b[2J"),
    );
    assert!(!desk.text("learn odd.csv --target species --trials 1").contains('\x1b'));
    assert!(!desk.text("describe odd.csv").contains('\x1b'));
    let csv = desk.text("predict odd.gum odd.csv");
    assert!(csv.contains("\n'=cmd(),") && csv.contains("\n-1,") && !csv.contains("\n="));
    assert!(desk.text("predict odd.gum odd.csv --verbatim").contains("\n=cmd(),"));
}

#[test]
fn the_exit_status_tells_bad_input_from_wrong_usage_and_lack_of_time() {
    let desk = Desk::new();
    desk.fails("learn absent.csv --target y", 1, "cannot read absent.csv");
    desk.fails("learn penguins.csv --target specie", 1, "`species`");
    desk.fails("learn penguins.csv", 2, "--target");
    desk.fails("learn penguins.csv --target species --time soon", 2, "as in 500ms");
    desk.fails("learn penguins.csv --target species --metric rmse", 2, "does not suit");
    desk.fails("learn penguins.csv --target species --threads 0", 2, "threads must be");
    desk.fails("learn penguins.csv --target species --time 1ns", 3, "the time ran out");
    assert_eq!(desk.names(), ["penguins.csv"]);
}

//! `cluster` and `anomalies`.

use crate::{Desk, PENGUINS};

fn text_of(desk: &Desk, name: &str) -> String {
    String::from_utf8(desk.read(name)).unwrap()
}

#[test]
fn the_labels_are_those_that_predict_gives_and_learn_can_use_them() {
    let desk = Desk::new();
    let report = desk.json("cluster penguins.csv --ignore species --report page.html");
    assert_eq!(
        (&report["model"], &report["table"]),
        (&"penguins-clusters.gum".into(), &"penguins-clusters.csv".into())
    );
    let (labelled, predicted) = (
        text_of(&desk, "penguins-clusters.csv"),
        desk.text("predict penguins-clusters.gum penguins.csv"),
    );
    let rows = labelled.lines().zip(predicted.lines()).zip(PENGUINS.lines()).skip(1);
    assert_eq!(rows.clone().count(), 344);
    for ((labelled, predicted), original) in rows {
        assert_eq!(labelled, format!("{},{predicted}", original.replace("NA", "")));
    }
    assert!(desk.json("learn penguins-clusters.csv --target cluster --metric accuracy --trials 2")["score"].as_f64() > Some(0.95));
    let page = text_of(&desk, "page.html");
    assert!(page.contains("principal components") && page.contains("linkage"));

    let again = desk.text("cluster penguins-clusters.csv --method ward -k 3 --labels again.csv");
    assert!(again.contains("Chose ward, with 3 clusters") && again.contains("`cluster_2`"));
    assert_eq!(
        desk.json("cluster penguins.csv --method kmeans")["table"],
        "penguins-clusters-2.csv"
    );
    assert_eq!(text_of(&desk, "penguins-clusters.csv"), labelled);
}

#[test]
fn a_mistyped_cell_is_ranked_first_and_named_in_old_and_new_rows() {
    let desk = Desk::new();
    desk.write("typo.csv", PENGUINS.replacen(",3800,", ",38000,", 1));
    let top = &desk.json("anomalies typo.csv --scores scores.csv --compare")["top"][0];
    assert_eq!((&top["row"], &top["reasons"][0]["column"]), (&2.into(), &"body_mass_g".into()));
    let scores = text_of(&desk, "scores.csv");
    assert!(
        scores.starts_with("species,") && scores.contains(",anomaly_reasons,neighbours_score,")
    );

    desk.text("anomalies penguins.csv");
    let new = &desk.json("predict penguins-anomalies.gum typo.csv --keep island")["predictions"];
    assert_eq!((&new[1]["anomaly_rank"], &new[1]["island"]), (&1.0.into(), &"Torgersen".into()));
    assert!(new[1]["anomaly_reasons"].as_str().unwrap().starts_with("body_mass_g is 38000"));
    assert!(new[0]["anomaly_reasons"].is_null());
}

#[test]
fn a_users_text_stays_text_on_the_pages() {
    let desk = Desk::new();
    desk.write("marked.csv", PENGUINS.replace("flipper_length_mm", "<script>x</script>"));
    for job in ["cluster", "anomalies"] {
        desk.text(&format!("{job} marked.csv --report page.html"));
        let page = text_of(&desk, "page.html");
        assert!(page.contains("&lt;script&gt;") && !page.contains("<script"));
    }
}

#[test]
fn what_cannot_be_done_is_refused_before_any_file_is_written() {
    let desk = Desk::new();
    desk.write("few.csv", "a,b\n1,2\n3,5\n");
    for (line, status, cause) in [
        ("cluster penguins.csv --labels penguins.csv", 2, "is an input"),
        ("anomalies penguins.csv --scores penguins.csv", 2, "is an input"),
        ("cluster penguins.csv --labels a --out a", 2, "--labels needs a file of its own"),
        ("cluster penguins.csv --out labels.csv", 2, "--labels names the CSV file"),
        ("cluster penguins.csv --method spectral", 2, "choose from kmeans"),
        ("cluster penguins.csv -k 0", 2, "1 or more"),
        ("cluster penguins.csv -k 400", 1, "400 rows or more"),
        ("cluster penguins.csv --method hdbscan -k 90", 1, "hdbscan: no setting gave 90 clusters"),
        ("anomalies penguins.csv --ignore spices", 1, "species"),
        ("anomalies few.csv", 1, "few.csv: 4 rows or more"),
    ] {
        desk.fails(line, status, cause);
    }
    assert_eq!(desk.names(), ["few.csv", "penguins.csv"]);
}

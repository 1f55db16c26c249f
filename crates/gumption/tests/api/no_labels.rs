//! Clusters and anomalies, on tables whose truth is known.

use std::collections::HashMap;

use gumption::{
    AnomalyOptions, AnyModel, Cancel, ClusterMethod, ClusterModel, ClusterOptions, Clusters,
    Column, Error, NOISE, OddCell, Run, Table, Threads, Unlabelled,
};
use gumption_core::random::{IndexedRandom, Rng, generator, normal};

use crate::{penguins, stored::keep_in, table};

fn ready(table: Table) -> Unlabelled {
    Unlabelled::new(table, &[], &Run::default()).unwrap()
}

fn cluster(data: &Unlabelled, options: &ClusterOptions) -> Clusters {
    data.cluster(options, &|_| {}, &Run::default()).unwrap()
}

fn only(method: ClusterMethod) -> ClusterOptions {
    ClusterOptions { methods: vec![method], ..ClusterOptions::default() }
}

/// Row `r` is in group `r % groups`. The columns differ in size a millionfold.
fn blobs(groups: u32, rows: u32, seed: u64) -> Table {
    table(["small", "large"], rows, seed, |row, rng| {
        let (across, up) =
            (f64::from(row % groups % 3), f64::from(row % groups / 3 + row % groups % 3 % 2 * 3));
        [1e-3 * (12.0 * across + normal(rng)), 1e3 * (12.0 * up + normal(rng))]
    })
}

/// The share of the rows that have the commonest label of their true group, if those all differ.
fn purity(labels: &[u32], groups: usize) -> f64 {
    let commonest = |group: usize| {
        let mut counts = HashMap::new();
        labels
            .iter()
            .skip(group)
            .step_by(groups)
            .for_each(|&own| *counts.entry(own).or_insert(0) += 1);
        counts.into_iter().max_by_key(|own| own.1).unwrap()
    };
    let found: HashMap<u32, u32> = (0..groups).map(commonest).collect();
    f64::from(found.values().sum::<u32>()) / labels.len() as f64
}

#[test]
fn the_number_of_clusters_is_found() {
    for groups in [2, 3, 5, 8] {
        let found = cluster(&ready(blobs(groups, 480, 1)), &ClusterOptions::default());
        assert_eq!(found.report.clusters.len(), groups as usize);
        assert!(purity(&found.labels, groups as usize) > 0.99 && found.report.warnings.is_empty());
        assert!(
            found
                .report
                .clusters
                .iter()
                .all(|own| own.precision > Some(0.95) && own.recall > Some(0.95))
        );
    }
}

#[test]
fn rings_are_followed_and_one_cloud_is_doubted() {
    let rings = table(["x", "y"], 800, 2, |row, rng| {
        let (radius, angle) =
            (f64::from(1 + row % 2 * 2) + 0.1 * normal(rng), 7.0 * rng.random::<f64>());
        [radius * angle.cos(), radius * angle.sin()]
    });
    assert!(purity(&cluster(&ready(rings), &ClusterOptions::default()).labels, 2) > 0.98);
    let cloud = table(["x", "y", "z"], 600, 2, |_, rng| [(); 3].map(|()| normal(rng)));
    assert!(
        cluster(&ready(cloud), &ClusterOptions::default()).report.warnings[0].contains("no gap")
    );
}

#[test]
fn every_method_extends_from_its_sample_to_new_rows_after_saving() {
    let (data, run) = (ready(blobs(4, 1200, 1)), Run::default());
    for method in ClusterMethod::ALL {
        let found = cluster(&data, &ClusterOptions { sample: 300, ..only(method) });
        let model = ClusterModel::from_bytes(&found.model.to_bytes()).unwrap();
        assert_eq!(model.predict(data.table(), &run).unwrap().0, found.labels, "{method}");
        assert!(purity(&model.predict(&blobs(4, 400, 2), &run).unwrap().0, 4) > 0.95, "{method}");
        let far =
            model.predict(&table(["small", "large"], 1, 0, |_, _| [9.0, 0.0]), &run).unwrap().0;
        assert_eq!(
            far == [NOISE],
            matches!(method, ClusterMethod::Dbscan | ClusterMethod::Hdbscan)
        );
    }
}

#[test]
fn a_given_number_of_clusters_is_kept_to() {
    let found = cluster(
        &ready(penguins()),
        &ClusterOptions { clusters: Some(7), ..ClusterOptions::default() },
    );
    assert!(found.report.leaderboard.iter().all(|own| own.clusters == 7));
    assert!(
        found.report.clusters.is_sorted_by(|a, b| a.rows >= b.rows) && found.model.clusters() == 7
    );
}

fn notes(rows: usize) -> Table {
    let subjects = [
        ["oven", "flour", "dough", "yeast", "loaf"],
        ["sail", "mast", "tide", "hull", "keel"],
        ["chord", "tempo", "flute", "song", "drum"],
    ];
    let rng = &mut generator(4);
    let mut note = |row: usize| {
        let words = (0..12).map(|at| {
            *if at % 2 == 0 { &subjects[row % 3] } else { &["the", "a", "with", "and", "of"] }
                .choose(rng)
                .unwrap()
        });
        words.collect::<Vec<_>>().join(" ")
    };
    Table::new(vec![Column::texts("note", (0..rows).map(&mut note))]).unwrap()
}

#[test]
fn texts_are_grouped_by_subject_and_named_by_their_words() {
    let found = cluster(&ready(notes(300)), &ClusterOptions::default());
    assert_eq!((found.report.clusters.len(), purity(&found.labels, 3)), (3, 1.0));
    let baking = &found.report.clusters[found.labels[0] as usize];
    let mut words = baking.words[..5].to_vec();
    words.sort();
    assert_eq!(words, ["dough", "flour", "loaf", "oven", "yeast"]);
    assert!(
        baking.rule.as_ref().is_some_and(|rule| rule.starts_with("note has "))
            && baking.precision > Some(0.9)
    );
}

/// Weight follows height. Row 7 has a weight that suits another height, and row 11 a mistyped age.
fn people() -> Table {
    table(["height", "weight", "age"], 1500, 5, |row, rng| {
        let (height, age) = (170.0 + 10.0 * normal(rng), f64::from(rng.random_range(20..70)));
        match row {
            7 => [190.0, 50.0, 40.0],
            11 => [170.0, 70.0, 4000.0],
            _ => [height, height - 100.0 + normal(rng), age],
        }
    })
}

#[test]
fn an_extreme_cell_and_an_odd_combination_are_found_and_named() {
    let (data, run) = (ready(people()), Run::default());
    let found = data.anomalies(&AnomalyOptions::default(), 3, &run).unwrap();
    let [first, second, _] = &found.report.top[..] else { panic!("three rows were asked for") };
    assert_eq!((first.row, second.row), (12, 8));
    assert!(
        OddCell::sentence(&first.reasons).starts_with("age is 4000 (typical: 4")
            && first.reasons.len() == 1
    );
    assert!(second.reasons.iter().all(|own| own.column != "age" && own.among_similar));
    let again = found.model.predict(data.table(), &run).unwrap();
    assert!(again.scores == found.scored.scores && again.ranks[11] > 0.999);
}

#[test]
fn texts_in_other_words_are_odd_even_if_they_are_alike() {
    let mut texts = notes(300).columns()[0].written(|_| String::new());
    (0..4).for_each(|at| {
        texts[10 * at] = format!("the ledger {at} shows a balance owed since spring")
    });
    let data = ready(Table::new(vec![Column::texts("note", texts)]).unwrap());
    let top = data.anomalies(&AnomalyOptions::default(), 4, &Run::default()).unwrap().report.top;
    assert!(top.iter().all(|own| own.reasons[0].value.starts_with("\"the ledger")));
}

#[test]
fn threads_change_nothing() {
    let on = |threads| {
        Threads::new(Some(threads)).unwrap().install(|| {
            [ready(penguins()), ready(notes(150))].map(|data| {
                let odd = data.anomalies(&AnomalyOptions::default(), 0, &Run::default()).unwrap();
                let found =
                    cluster(&data, &ClusterOptions { sample: 120, ..ClusterOptions::default() });
                (found.model.to_bytes(), found.page().document(), odd.model.to_bytes())
            })
        })
    };
    assert!(on(1) == on(3));
}

#[test]
fn a_cancelled_search_keeps_the_best_so_far() {
    let cancel = Cancel::default();
    let stop = |method| {
        if method == ClusterMethod::Divisive {
            cancel.cancel()
        }
    };
    let run = Run::default().cancelled_by(cancel.clone());
    let report =
        ready(blobs(3, 300, 1)).cluster(&ClusterOptions::default(), &stop, &run).unwrap().report;
    assert!(report.stopped && report.skipped.len() == 8);
    assert!(report.clusters.len() == 3 && report.clusters.iter().all(|own| own.rule.is_some()));
}

#[test]
fn awkward_tables_give_finite_answers_or_a_reason() {
    let cells = [f64::NAN, f64::INFINITY, f64::MAX, f64::MIN, 0.0, 5e-324, 1.0, 2.0, 1e-9];
    let mut answered = 0;
    for seed in 0..80 {
        let kinds = &cells[seed as usize % 7..];
        let table = table(["a", "b"], 4 + seed as u32 / 2, seed, |_, rng| {
            [(); 2].map(|()| *kinds.choose(rng).unwrap())
        });
        let (data, run) = (ready(table), Run::seeded(seed));
        let odd = data.anomalies(&AnomalyOptions::default(), 3, &run).unwrap();
        assert!(
            odd.scored.scores.iter().all(|own| own.is_finite())
                && !odd.page(&data).unwrap().document().contains("NaN"),
            "{seed}"
        );
        match data.cluster(&ClusterOptions::default(), &|_| {}, &run) {
            Ok(found) => answered += usize::from(!found.page().document().contains("NaN")),
            Err(cause) => {
                assert!(matches!(cause, Error::Input(_) | Error::Unsupported(_)), "{seed}")
            }
        }
    }
    assert!(answered > 75, "{answered}");
}

#[test]
fn saved_models_keep_their_answers_and_damaged_ones_never_panic() {
    let mut columns = penguins().select(&Vec::from_iter((0..344).step_by(8))).into_columns();
    columns.extend(notes(43).into_columns());
    let (data, run) = (ready(Table::new(columns).unwrap()), &Run::default());
    let answers = |model| match model {
        AnyModel::Clusters(model) => {
            let labels = model.predict(data.table(), run)?.0;
            model.column("cluster", &labels);
            Ok(labels.into_iter().map(f64::from).collect())
        }
        AnyModel::Anomalies(model) => {
            model.reasons(data.table(), run)?;
            Ok(model.predict(data.table(), run)?.scores)
        }
        _ => Err(Error::Stopped),
    };
    use ClusterMethod::{Divisive, Hdbscan, KMeans, Mixture};
    for method in [KMeans, Mixture, Divisive, Hdbscan] {
        keep_in(
            "unlabelled",
            &method.to_string(),
            || cluster(&data, &only(method)).model.to_bytes(),
            answers,
        );
    }
    let options = AnomalyOptions { sample: 10, ..AnomalyOptions::default() };
    keep_in(
        "unlabelled",
        "anomalies",
        || data.anomalies(&options, 0, run).unwrap().model.to_bytes(),
        answers,
    );
}

//! Pictures and recordings whose deciding part is known.

use std::{env, fs, path::Path};

use gumption::{
    AnyModel, Collection, Column, Content, Error, LearnOptions, MediaLearned, MediaModel,
    MediaOptions, MediaSettings, Metric, PictureLayout, Pictures, RecordingLayout, Recordings, Run,
    learn_media, learn_media_file,
};
use gumption_core::random::{self, Rng};

const SIDE: usize = 12;

fn collection(content: Content, labels: Column) -> Collection {
    Collection {
        names: (0..content.len()).map(|at| at.to_string()).collect(),
        labels: Some(labels),
        content,
        notes: Vec::new(),
    }
}

/// Faint noise with one bar, upright or flat, and the row and column at which each bar starts.
pub fn bars(count: usize, seed: u64) -> (Collection, Vec<[usize; 2]>) {
    let (rng, mut cells, mut corners) = (&mut random::generator(seed), Vec::new(), Vec::new());
    for at in 0..count {
        let ([row, column], mut own) = (
            [(); 2].map(|()| rng.random_range(1..SIDE - 4)),
            [(); SIDE * SIDE].map(|()| rng.random_range(0..60)),
        );
        (0..4).for_each(|along| own[row * SIDE + column + along * [1, SIDE][at % 2]] = 255);
        cells.extend(own);
        corners.push([row, column]);
    }
    let pictures =
        Pictures { layout: PictureLayout { height: SIDE, width: SIDE, channels: 1 }, cells };
    (
        collection(
            Content::Pictures(pictures),
            Column::categories("class", (0..count).map(|at| ["flat", "upright"][at % 2])),
        ),
        corners,
    )
}

/// Noise of unequal lengths. Every other recording has a burst of a tone, 30 steps from its end.
fn bursts(count: usize, seed: u64) -> Collection {
    let (rng, mut all) = (
        &mut random::generator(seed),
        Recordings::new(RecordingLayout::new(vec!["a".into(), "b".into()], None)),
    );
    for at in 0..count {
        let steps = rng.random_range(50..64);
        let burst = |cell: usize| {
            if at % 2 == 1 && cell % 2 == 1 && (20..30).contains(&(steps - cell / 2)) {
                4.0 * (cell as f32 / 2.0).sin()
            } else {
                0.0
            }
        };
        all.push(&Vec::from_iter(
            (0..2 * steps).map(|cell| 100.0 + burst(cell) + random::normal(rng) as f32),
        ));
    }
    collection(
        Content::Recordings(all),
        Column::categories("class", (0..count).map(|at| ["quiet", "burst"][at % 2])),
    )
}

fn learned(collection: &Collection, options: LearnOptions) -> MediaLearned {
    learn_media(
        collection,
        &LearnOptions { trials: options.trials.or(Some(1)), folds: Some(2), ..options },
        &MediaSettings::default(),
        &|_| {},
    )
    .unwrap()
}

fn accuracy(model: &MediaModel, test: &Collection) -> f64 {
    model.evaluate(test, &Run::default()).unwrap().score(Metric::Accuracy).unwrap()
}

#[test]
fn pictures_are_told_apart_by_the_part_that_differs() {
    let (model, (test, corners)) =
        (learned(&bars(120, 1).0, LearnOptions::default()).model, bars(40, 2));
    assert!(accuracy(&model, &test) >= 0.95);
    let found = model.explain(&test, &Vec::from_iter(0..20), &Run::default()).unwrap();
    let touches_bar = |(at, [row, column]): (usize, [usize; 2])| {
        let [rows, columns] = found[at].saliency.peak(false);
        (0..4).any(|along| {
            rows.contains(&(row + along * (at % 2)))
                && columns.contains(&(column + along * (1 - at % 2)))
        })
    };
    assert!(corners.into_iter().take(20).enumerate().filter(|&own| touches_bar(own)).count() >= 18);
}

#[test]
fn every_sequence_network_finds_a_burst_and_the_explanation_points_at_it() {
    let (MediaLearned { model, report, .. }, test) = (
        learned(&bursts(80, 1), LearnOptions { trials: Some(3), ..Default::default() }),
        bursts(30, 2),
    );
    for name in ["cnn", "gru", "lstm"] {
        let entry = report.leaderboard.iter().find(|entry| entry.name == name).unwrap();
        assert!(entry.score < report.baseline(), "{entry:?}");
    }
    assert!(accuracy(&model, &test) >= 0.9);
    for own in model.explain(&test, &[1, 3, 5], &Run::default()).unwrap() {
        let (steps, [_, peak]) =
            (own.saliency.columns[own.saliency.columns.len() - 1], own.saliency.peak(false));
        assert!(peak.start <= steps - 20 && peak.end > steps - 30, "{peak:?} of {steps}");
    }
}

#[test]
fn labels_that_mean_nothing_score_no_better_than_guessing() {
    let (mut noise, rng) = (bars(100, 1).0, &mut random::generator(9));
    noise.labels =
        Some(Column::categories("class", (0..100).map(|_| ["a", "b"][rng.random_range(0..2)])));
    let report = learned(&noise, LearnOptions::default()).report;
    assert!(report.score > 0.97 * report.baseline().unwrap(), "{report:?}");
}

#[test]
fn threads_change_nothing_and_a_timed_search_can_be_replayed() {
    let data = bars(40, 1).0;
    let [one, three] = [1, 3].map(|threads| {
        learned(&data, LearnOptions { threads: Some(threads), ..Default::default() })
            .model
            .to_bytes()
    });
    assert!(one == three);
    let options = LearnOptions {
        time: Some(std::time::Duration::from_secs(2)),
        seed: 4,
        ..Default::default()
    };
    let timed = learn_media(&data, &options, &MediaSettings::default(), &|_| {}).unwrap().model;
    let settings = MediaSettings { replay: Some(timed.course().unwrap()), ..Default::default() };
    assert!(
        learn_media(&data, &LearnOptions::default(), &settings, &|_| {}).unwrap().model.to_bytes()
            == timed.to_bytes()
    );
    assert!(matches!(
        learn_media(&bars(42, 1).0, &LearnOptions::default(), &settings, &|_| {}),
        Err(Error::Input(_))
    ));
}

#[test]
fn stored_networks_keep_their_answers() {
    let (run, pictures) = (Run::default(), bars(12, 5).0);
    let recordings = bursts(12, 5);
    crate::stored::keep(
        "pictures",
        || learned(&pictures, LearnOptions::default()).model.to_bytes(),
        |model| {
            let AnyModel::Media(model) = model else { return Err(Error::Stopped) };
            Ok(model.predict(&pictures.content, &run)?.outputs)
        },
    );
    let gru = LearnOptions { learners: vec!["gru".into()], ..Default::default() };
    crate::stored::keep(
        "recordings",
        || learned(&recordings, gru).model.to_bytes(),
        |model| {
            let AnyModel::Media(model) = model else { return Err(Error::Stopped) };
            Ok(model.predict(&recordings.content, &run)?.outputs)
        },
    );
}

/// Bearing faults, learned with the motor idle and tested under load.
#[test]
fn conformance_of_sequence_networks_at_another_load() {
    let Some(data) = env::var_os("GUMPTION_DATA")
        .map(|data| Path::new(&data).join("signals/bearing"))
        .filter(|own| own.is_dir())
    else {
        return;
    };
    let folder = tempfile::tempdir().unwrap();
    for (load, kind) in
        ["0hp", "1hp"].into_iter().flat_map(|load| ["IR", "OR", "B"].map(|kind| (load, kind)))
    {
        let class = folder.path().join(load).join(kind);
        fs::create_dir_all(&class).unwrap();
        for name in ["007", "021"].map(|size| format!("{kind}{size}_{load}.wav")) {
            fs::copy(data.join(&name), class.join(&name)).unwrap();
        }
    }
    let (options, test) = (
        LearnOptions { trials: Some(4), folds: Some(2), ..Default::default() },
        folder.path().join("1hp"),
    );
    let learned = learn_media_file(
        &folder.path().join("0hp"),
        None,
        &options,
        &MediaSettings::default(),
        &|_| {},
    )
    .unwrap();
    assert!(learned.report.warnings[0].contains("same recordings"));
    let found =
        learned.model.evaluate_file(&test, &MediaOptions::default(), &Run::default()).unwrap();
    assert_eq!((found.rows, found.score(Metric::Accuracy)), (6, Some(1.0)));
}

#[test]
fn copies_of_a_picture_never_vouch_for_each_other() {
    let (Content::Pictures(Pictures { layout, cells }), rng) =
        (bars(40, 1).0.content, &mut random::generator(2))
    else {
        panic!()
    };
    let labels: Vec<&str> = (0..40).map(|_| ["a", "b"][rng.random_range(0..2)]).collect();
    let copied = collection(
        Content::Pictures(Pictures { layout, cells: cells.repeat(4) }),
        Column::categories("class", labels.repeat(4)),
    );
    let report =
        learned(&copied, LearnOptions { metric: Some(Metric::Accuracy), ..Default::default() })
            .report;
    assert!(report.score < 0.7, "{}", report.score);
}

#[test]
fn a_rare_class_is_scored_even_when_there_is_no_time_for_folds() {
    let mut rare = bars(300, 1).0;
    rare.labels =
        Some(Column::categories("class", (0..300).map(|at| if at < 2 { "rare" } else { "usual" })));
    let options = LearnOptions {
        time: Some(std::time::Duration::from_secs(1)),
        metric: Some(Metric::Auc),
        ..Default::default()
    };
    assert_eq!(
        learn_media(&rare, &options, &MediaSettings::default(), &|_| {}).unwrap().report.folds,
        1
    );
}

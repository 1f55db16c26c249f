//! Saved models keep opening and keep their answers.
//!
//! The fixtures are never rewritten. `GUMPTION_ADD_FIXTURES=1` adds those of a new learner.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use gumption::{
    AnyModel, Column, ExportFormat, ExportOptions, Kind, LearnOptions, Metric, Model, Recipe, Run,
    Table, Values, learn,
};
use gumption_core::random::{Generator, IndexedRandom, Rng, generator};
use gumption_model::file::{self, FORMAT_VERSION, HEADER_BYTES};

use crate::{only, penguins, trials};

fn folder() -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "fixtures"].iter().collect()
}

/// Some penguins, with a column of every kind that a model can read.
fn rows() -> Table {
    let mut columns = penguins().select(&(0..344).step_by(3).collect::<Vec<_>>()).into_columns();
    let dates = (0..115).map(|row| 1.2e9 + f64::from(row * row) * 9e3).collect();
    columns.push(Column::new("seen", Kind::Date, Values::Numbers(dates)));
    columns.push(Column::categories("nest", (0..115).map(|row| format!("N{}", row / 4))));
    columns.push(Column {
        kind: Kind::Boolean,
        ..Column::categories("ringed", (0..115).map(|row| ["no", "yes"][row % 3 % 2]))
    });
    Table::new(columns).unwrap()
}

fn answers(model: &Model) -> Vec<f64> {
    let predictions = model.predict(&rows().select(&[0, 1, 30, 60, 90, 114])).unwrap();
    predictions
        .outputs
        .iter()
        .copied()
        .chain(predictions.decisions.iter().map(|&class| class.into()))
        .collect()
}

#[test]
fn every_learner_has_a_fixture() {
    let aims =
        [("sex", Metric::F1), ("species", Metric::BalancedAccuracy), ("body_mass_g", Metric::Rmse)];
    for learner in Recipe::all().iter().map(Recipe::name).filter(|&name| name != "baseline") {
        let path = |target| folder().join(format!("v{FORMAT_VERSION}-{learner}-{target}.gum"));
        for (target, metric) in aims {
            if env::var_os("GUMPTION_ADD_FIXTURES").is_none() || path(target).exists() {
                continue;
            }
            let few = ["rounds", "n_estimators", "width"]
                .map(|name| format!("{learner}.{name}=8").parse().ok());
            let settings = few.into_iter().flatten().collect();
            let options = LearnOptions {
                metric: Some(metric),
                folds: Some(2),
                settings,
                keep_cases: 5,
                ..only(&[learner], trials(target, 2))
            };
            if let Ok(learned) = learn(rows(), &options) {
                learned.model.save(path(target)).unwrap();
                fs::write(
                    path(target).with_extension("json"),
                    serde_json::to_vec(&answers(&learned.model)).unwrap(),
                )
                .unwrap();
            }
        }
        let holds_learner = |bytes: Vec<u8>| {
            let content: ciborium::Value = file::unseal(&bytes).unwrap();
            format!("{content:?}").contains(&format!("Map([(Text({learner:?}), Map("))
        };
        assert!(
            aims.iter().any(|aim| fs::read(path(aim.0)).is_ok_and(holds_learner)),
            "no fixture holds {learner}"
        );
    }
}

fn fixtures() -> Vec<PathBuf> {
    let paths = fs::read_dir(folder()).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|own| own == "gum")).collect();
    paths.sort();
    assert!(paths.len() >= 30);
    paths
}

#[test]
fn every_fixture_gives_the_answers_that_it_gave_when_saved() {
    for path in fixtures() {
        assert_answers(&path, &answers(&Model::load(&path).unwrap()));
    }
}

fn assert_answers(path: &Path, found: &[f64]) {
    let expected: Vec<f64> =
        serde_json::from_slice(&fs::read(path.with_extension("json")).unwrap()).unwrap();
    let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-5 * (1.0 + a.abs());
    assert!(expected.len() == found.len() && expected.iter().zip(found).all(is_close), "{path:?}");
}

/// A file with one byte changed, most often near an end, and its checksum made right again.
fn tampered(bytes: &[u8], rng: &mut Generator) -> Option<Vec<u8>> {
    let mut content = bytes[HEADER_BYTES..].to_vec();
    let near_an_end = rng.random_range(0..content.len().min(1500));
    let at = *[near_an_end, content.len() - 1 - near_an_end, rng.random_range(0..content.len())]
        .choose(rng)?;
    content[at] = if rng.random() { rng.random() } else { rng.random_range(0..24) };
    Some(file::seal(&file::decode::<ciborium::Value>(&content).ok()?))
}

/// The same promises for a model that is not of tables, which `make` saves if fixtures are being added.
pub fn keep(
    name: &str,
    make: impl FnOnce() -> Vec<u8>,
    answers: impl Fn(AnyModel) -> gumption::Result<Vec<f64>>,
) {
    keep_in("networks", name, make, answers);
}

/// As [`keep`], in another folder.
pub fn keep_in(
    place: &str,
    name: &str,
    make: impl FnOnce() -> Vec<u8>,
    answers: impl Fn(AnyModel) -> gumption::Result<Vec<f64>>,
) {
    let path = folder().join(format!("{place}/v{FORMAT_VERSION}-{name}.gum"));
    if env::var_os("GUMPTION_ADD_FIXTURES").is_some() && !path.exists() {
        fs::write(&path, make()).unwrap();
        fs::write(
            path.with_extension("json"),
            serde_json::to_vec(&AnyModel::load(&path).and_then(&answers).unwrap()).unwrap(),
        )
        .unwrap();
    }
    assert_answers(&path, &AnyModel::load(&path).and_then(&answers).unwrap());
    let (bytes, rng) = (fs::read(&path).unwrap(), &mut generator(1));
    let damaged = (0..400).filter_map(|_| tampered(&bytes, rng));
    assert!(
        damaged.filter(|own| AnyModel::from_bytes(own).and_then(&answers).is_err()).count() > 2
    );
}

#[test]
fn a_tampered_model_is_an_error_or_runs() {
    let (mut rng, table, mut refused) = (generator(1), rows().select(&[0, 1, 60]), 0);
    for path in fixtures() {
        let bytes = fs::read(path).unwrap();
        for attempt in 0..150 {
            let Some(bytes) = tampered(&bytes, &mut rng) else { continue };
            match Model::from_bytes(&bytes) {
                Ok(model) => {
                    let (run, options) = (Run::default(), ExportOptions::default());
                    _ = (model.predict(&table), model.evaluate(&table, None));
                    _ = (model.reach(0.5), model.readout(), model.shapes());
                    let formats = [ExportFormat::Onnx, ExportFormat::Sql, ExportFormat::Prolog];
                    _ = model.export(formats[attempt % 3], &options, &run);
                    if let (Ok(sample), 0) = (model.sample(&table, &[]), attempt % 10) {
                        _ = model.explain_row(&sample, 0, &Default::default(), None, &run);
                    }
                }
                Err(_) => refused += 1,
            }
        }
    }
    assert!(refused > 100);
}

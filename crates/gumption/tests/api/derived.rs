//! Features that the search makes of pairs of columns.

use gumption::{AnyModel, ExportFormat, LearnOptions, Learned, Metric, Table, learn};
use gumption_core::random::{Rng, generator};

use crate::{stored::keep_in, table, trials};

/// The class is whether a ratio is large and a pair of codes is allowed.
fn rows(count: u32, seed: u64) -> Table {
    table(["debt", "income", "shop", "item", "y"], count, seed, |_, rng| {
        let [debt, income] = [(); 2].map(|()| rng.random_range(0.0..6.0f64).exp());
        let [shop, item] = [(); 2].map(|()| rng.random_range(0..8u32));
        let is_allowed = generator((8 * shop + item).into()).random_bool(0.6);
        [debt, income, shop.into(), item.into(), f64::from(2.0 * debt > income && is_allowed)]
    })
}

fn has_derived(learned: &Learned) -> bool {
    learned.report.leaderboard.iter().any(|own| own.aids.derived && own.weight > 0.0)
}

#[test]
fn ratios_and_crosses_help_on_new_rows_unless_the_model_must_export() {
    let open = learn(rows(1200, 1), &trials("y", 8)).unwrap();
    let exportable = LearnOptions { exportable: Some(ExportFormat::Onnx), ..trials("y", 8) };
    let plain = learn(rows(1200, 1), &exportable).unwrap();
    assert!(has_derived(&open) && !has_derived(&plain));
    let [with, without] = [open, plain].map(|own| {
        own.model.evaluate(&rows(4000, 2), None).unwrap().score(Metric::LogLoss).unwrap()
    });
    assert!(with < 0.8 * without, "{with} against {without}");
}

#[test]
fn a_saved_model_with_derived_features_keeps_its_answers() {
    let make = || {
        let options = LearnOptions { max_size: Some(40_000), ..trials("y", 8) };
        let learned = learn(rows(1200, 1), &options).unwrap();
        assert!(has_derived(&learned));
        learned.model.to_bytes()
    };
    keep_in("derived", "boosting", make, |model| match model {
        AnyModel::Table(model) => Ok(model.predict(&rows(8, 3))?.outputs),
        _ => unreachable!("it was learned from a table"),
    });
}

use gumption::{Column, Learned, Table, learn};
use gumption_core::random::{generator, normal};

use crate::{table, trials};

/// Learns with the whole portfolio, in which no learner may fail.
fn learn_with_all(data: &Table) -> Learned {
    let learned = learn(data.clone(), &trials("y", 35)).unwrap();
    let has_failed = |reason: &str| reason.contains("fault") || reason.contains("overflow");
    assert!(
        !learned.report.skipped.iter().any(|skip| has_failed(&skip.reason)),
        "{:?}",
        learned.report.skipped
    );
    assert!(learned.report.score.is_finite());
    learned
}

#[test]
fn a_class_with_one_row_is_kept() {
    let data = table(["x", "y"], 41, 1, |row, rng| {
        let y = if row == 40 { 2.0 } else { f64::from(row % 2) };
        [y * 5.0 + normal(rng), y]
    });
    let learned = learn_with_all(&data);
    assert_eq!((learned.report.classes.len(), learned.report.validation_rows), (3, 40));
    assert!(learned.report.warnings.iter().any(|warning| warning.contains("one row")));
    assert!(learned.model.predict(&data).unwrap().row(40)[2] > 0.0);
}

#[test]
fn constant_empty_and_infinite_columns_do_no_harm() {
    let data = table(["same", "blank", "ratio", "y"], 200, 1, |row, rng| {
        let ratio = [f64::INFINITY, f64::NEG_INFINITY, normal(rng)][row as usize % 3];
        [7.0, f64::NAN, ratio, f64::from(row % 3)]
    });
    let learned = learn_with_all(&data);
    assert_eq!(learned.report.columns, ["ratio"]);
    assert_eq!(learned.model.predict(&data).unwrap().decisions[..3], [0, 1, 2]);
}

#[test]
fn more_columns_than_rows_still_find_the_one_that_matters() {
    let mut rng = generator(1);
    let mut columns: Vec<Vec<f64>> =
        (0..300).map(|_| (0..40).map(|_| normal(&mut rng)).collect()).collect();
    columns.push(columns[7].iter().map(|x| 3.0 * x).collect());
    let names = (0..300).map(|at| format!("x{at}")).chain(["y".into()]);
    let data =
        Table::new(names.zip(columns).map(|(name, cells)| Column::numbers(name, cells)).collect());
    assert!(learn_with_all(&data.unwrap()).report.score < 0.5);
}

#[test]
fn the_unit_of_the_target_does_not_matter() {
    for (unit, origin) in [(1e-12, 0.0), (1e30, 0.0), (1.0, 1.7e12)] {
        let data = table(["x", "y"], 200, 1, |_, rng| {
            let x = normal(rng);
            [origin + x * unit, origin + unit * (x.abs() + 0.1 * normal(rng))]
        });
        let error = learn_with_all(&data).report.score / unit;
        assert!((0.08..0.14).contains(&error), "unit {unit}, origin {origin}: {error}");
    }
}

#[test]
fn the_smallest_tables_work_or_say_why_not() {
    let rows =
        |count, y: fn(u32) -> f64| table(["x", "y"], count, 1, |row, _| [f64::from(row), y(row)]);
    learn_with_all(&rows(4, |row| f64::from(row % 2)));
    learn_with_all(&rows(3, |row| f64::from(row) / 2.0));
    let cases = [
        (rows(0, f64::from), "no rows"),
        (rows(2, f64::from), "too few rows"),
        (rows(9, |_| 1.0), "nothing to learn"),
        (rows(9, |_| f64::NAN), "missing in every row"),
        (rows(20, |row| 1.0 / f64::from(row)), "row 1 of `y` is inf"),
        (table(["x", "y"], 9, 1, |row, _| [1.0, f64::from(row)]), "`x` is constant"),
    ];
    for (data, cause) in cases {
        let error = learn(data, &trials("y", 1)).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

//! Boosting against the shared contract and against answers worked out independently.

use gumption_boost::{BoostedTrees, Booster, LeafWise, Loss, Oblivious, Settings};
use gumption_core::{
    Run, Threads,
    random::{self, Rng},
};
use gumption_model::{
    Dataset, Feature, Fold, Learner, Matrix, Signature, Task, contract, contract::samples, file,
    predict_all,
};

fn regression(features: Vec<Feature>, cells: Vec<f64>, y: Vec<f64>) -> Dataset<'static> {
    let x = Matrix::dense(y.len(), features.len(), cells).unwrap();
    Dataset::new(x, y, Signature { features, task: Task::Regression }).unwrap()
}

fn fit<const OBLIVIOUS: bool>(settings: &Settings, data: &Dataset) -> BoostedTrees {
    let rows = data.weighty_rows();
    let fit =
        Booster::<OBLIVIOUS>(settings.clone()).fit(&Fold::new(data, &rows, &[]), &Run::seeded(1));
    fit.unwrap().model
}

fn both(settings: &Settings, data: &Dataset) -> [BoostedTrees; 2] {
    [fit::<false>(settings, data), fit::<true>(settings, data)]
}

fn squared_error(y: impl Iterator<Item = f64> + Clone) -> f64 {
    let mean = y.clone().sum::<f64>() / y.clone().count().max(1) as f64;
    y.map(|y| (y - mean).powi(2)).sum()
}

#[test]
fn leaf_wise_keeps_the_contract() {
    contract::check::<LeafWise>();
}

#[test]
fn oblivious_keeps_the_contract() {
    contract::check::<Oblivious>();
}

#[test]
fn every_loss_keeps_the_contract() {
    for loss in [Loss::Absolute, Loss::Quantile(0.6), Loss::Poisson] {
        let settings = Settings { loss, rounds: 40, ..Settings::default() };
        contract::check_settings(&Booster::<false>(settings.clone()), Task::Regression);
        contract::check_settings(&Booster::<true>(settings), Task::Regression);
    }
}

/// The least squared error after one more split of `rows`, by trying every one.
fn brute_force_split(data: &Dataset, rows: &[usize]) -> (f64, [Vec<usize>; 2]) {
    let mut best = (f64::INFINITY, Default::default());
    for column in 0..data.x.columns() {
        for (threshold, missing_left) in (0..10).flat_map(|t| [(t, false), (t, true)]) {
            let (left, right): (Vec<usize>, Vec<usize>) = rows.iter().partition(|&&row| {
                let value = data.x.row(row).get(column);
                if value.is_nan() { missing_left } else { value <= f64::from(threshold) }
            });
            let error: f64 = [&left, &right]
                .map(|side| squared_error(side.iter().map(|&row| data.y[row])))
                .iter()
                .sum();
            if error < best.0 {
                best = (error, [left, right]);
            }
        }
    }
    best
}

#[test]
fn a_tree_finds_the_splits_that_brute_force_finds() {
    // Thirty mostly-zero columns take the sparse path, and four do not.
    for (seed, (columns, filled)) in (0..12).zip([(4, 1.0), (30, 0.1)].into_iter().cycle()) {
        let mut rng = random::generator(seed);
        let mut cell = || match rng.random_range(0..11) {
            _ if !rng.random_bool(filled) => 0.0,
            10 => f64::NAN,
            value => f64::from(value),
        };
        let cells = (0..200 * columns).map(|_| cell()).collect();
        let y = (0..200).map(|_| random::normal(&mut rng)).collect();
        let data = regression(vec![Feature::Number; columns], cells, y);

        let mut leaves = vec![(0..200).collect::<Vec<usize>>()];
        let error = |rows: &[usize]| squared_error(rows.iter().map(|&row| data.y[row]));
        for _ in 1..6 {
            let gain = |at: usize| error(&leaves[at]) - brute_force_split(&data, &leaves[at]).0;
            let best = (0..leaves.len()).max_by(|&a, &b| gain(a).total_cmp(&gain(b))).unwrap();
            let rows = leaves.swap_remove(best);
            leaves.extend(brute_force_split(&data, &rows).1);
        }
        let expected: f64 = leaves.iter().map(|rows| error(rows)).sum();

        let settings =
            Settings { rounds: 1, rate: 1.0, leaves: 6, leaf_rows: 1, ..Settings::default() };
        let predicted = predict_all(&fit::<false>(&settings, &data), &data.x, 1);
        let found: f64 = predicted.iter().zip(&data.y).map(|(p, y)| (p - y).powi(2)).sum();
        assert!((found / expected - 1.0).abs() < 1e-5, "seed {seed}: {found} against {expected}");
    }
}

#[test]
fn one_oblivious_tree_learns_a_function_of_three_bits() {
    let bits = |row: u32| [row & 1, row >> 1 & 1, row >> 2 & 1].map(f64::from);
    let y: Vec<f64> = (0..64).map(|row| f64::from((row % 8) * (row % 8))).collect();
    let data = regression(vec![Feature::Number; 3], (0..64).flat_map(bits).collect(), y);
    let settings = Settings { rounds: 1, rate: 1.0, depth: Some(3), ..Settings::default() };
    let predicted = predict_all(&fit::<true>(&settings, &data), &data.x, 1);
    assert!(predicted.iter().zip(&data.y).all(|(p, y)| (p - y).abs() < 1e-4), "{predicted:?}");
}

#[test]
fn threads_change_nothing_on_a_table_large_enough_to_share() {
    let settings = Settings { rounds: 5, row_share: 0.7, column_share: 0.7, ..Settings::default() };
    let on = |threads| {
        let data = samples::mixed(Task::Classes(3), 20_000, 1);
        Threads::new(Some(threads)).unwrap().install(|| file::encode(&both(&settings, &data)))
    };
    assert!(on(1) == on(2) && on(1) == on(4));
}

#[test]
fn a_step_limit_repeats_a_shorter_fit() {
    let data = samples::mixed(Task::Classes(3), 300, 1);
    let rows = data.weighty_rows();
    let fold = Fold { step_limit: Some(7), ..Fold::new(&data, &rows, &[]) };
    let limited = LeafWise::default().fit(&fold, &Run::seeded(1)).unwrap();
    let shorter = fit::<false>(&Settings { rounds: 7, ..Settings::default() }, &data);
    assert_eq!(limited.cut_short, Some(7));
    assert!(file::encode(&limited.model) == file::encode(&shorter));
}

#[test]
fn monotone_constraints_hold_along_every_line() {
    for loss in [Loss::Standard, Loss::Absolute] {
        let mut data = samples::mixed(Task::Regression, 500, 3);
        // The constraint on column 2 goes against nothing but noise, and that on 0 with the signal.
        data.monotone = vec![1, -1, -1, 0, 0, 0];
        for model in both(&Settings { loss, leaf_rows: 2, ..Settings::default() }, &data) {
            for (row, (column, direction)) in
                (0..60).zip([(0, 1.0), (1, -1.0), (2, -1.0)].into_iter().cycle())
            {
                let line = (0..200).flat_map(|step| {
                    let value = f64::from(step * step) / 3000.0;
                    let row = data.x.row(row);
                    (0..6).map(move |j| if j == column { value } else { row.get(j) })
                });
                let line = predict_all(
                    &model,
                    &Matrix::dense(200, 6, line.collect::<Vec<_>>()).unwrap(),
                    1,
                );
                assert!(line.windows(2).all(|pair| direction * (pair[1] - pair[0]) >= 0.0));
                assert!(column == 2 || direction * (line[199] - line[0]) > 4.0, "{loss:?} is flat");
            }
        }
    }
}

#[test]
fn a_quantile_loss_covers_its_share_of_new_rows() {
    let [data, new] = [1, 2].map(|seed| samples::mixed(Task::Regression, 4000, seed));
    let settings = Settings {
        loss: Loss::Quantile(0.9),
        leaves: 6,
        depth: Some(3),
        rounds: 200,
        ..Settings::default()
    };
    for model in both(&settings, &data) {
        let predicted = predict_all(&model, &new.x, 1);
        let covered = predicted.iter().zip(&new.y).filter(|(p, y)| y <= p).count() as f64 / 4000.0;
        assert!((covered - 0.9).abs() < 0.03, "{covered}");
    }
}

#[test]
fn target_statistics_learn_thousands_of_levels_and_leak_nothing() {
    let mut rng = random::generator(1);
    let effects: Vec<f64> = (0..2000).map(|_| random::normal(&mut rng)).collect();
    let mut sample = |rows: usize| {
        // The second column has a level for nearly every row, and means nothing.
        let cells: Vec<f64> = (0..rows)
            .flat_map(|_| [2000, 20_000].map(|n| f64::from(rng.random_range(0..n))))
            .collect();
        let y = cells
            .chunks(2)
            .map(|row| effects[row[0] as usize] + 0.5 * random::normal(&mut rng))
            .collect();
        regression(vec![Feature::Category(2000), Feature::Category(20_000)], cells, y)
    };
    let (data, new) = (sample(20_000), sample(4000));
    for model in both(&Settings { smoothing: 1.0, ..Settings::default() }, &data) {
        let predicted = predict_all(&model, &new.x, 1);
        let error =
            predicted.iter().zip(&new.y).map(|(p, y)| (p - y).powi(2)).sum::<f64>() / 4000.0;
        // The noise alone is 0.25, and the mean of ten rows adds a tenth to that.
        assert!(error < 0.33, "{error}");
    }
}

#[test]
fn a_sparse_table_gives_the_trees_of_its_dense_copy() {
    let mut rng = random::generator(4);
    // Columns run from full to nearly empty, and some of their cells are negative.
    let cell = |at: usize| match rng.random_bool(1.0 / (1 + at % 60) as f64) {
        true => f64::from(rng.random_range(-2..4)),
        false => 0.0,
    };
    let cells = Vec::from_iter((0..9000 * 60).map(cell));
    let y = Vec::from_iter(cells.chunks(60).map(|row| row.iter().step_by(7).sum()));
    let [dense, mut sparse] =
        [(); 2].map(|()| regression(vec![Feature::Number; 60], cells.clone(), y.clone()));
    sparse.x = sparse.x.to_sparse();
    let settings = Settings { rounds: 8, row_share: 0.8, column_share: 0.7, ..Settings::default() };
    for fit in [fit::<false>, fit::<true>] {
        let [a, b] = [&dense, &sparse].map(|data| predict_all(&fit(&settings, data), &dense.x, 1));
        assert!(a == b && a.iter().any(|&own| own != a[0]));
    }
}

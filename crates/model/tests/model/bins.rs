use gumption_core::{Run, random};
use gumption_model::{
    Fold, Matrix, Task,
    bins::{Binner, Binning, code_rows, key_index},
    contract::samples,
    target_statistics::TargetStatistics,
};
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn codes_keep_the_order_and_part_all_values_if_they_can(
        values in vec(prop_oneof![(-5..5).prop_map(f64::from), -1e300..1e300, 0.0..1e-300], 1..300),
        bins in 2..=255usize,
    ) {
        let binning = Binning::quantiles(values.clone(), 0, bins);
        let mut distinct = values;
        distinct.sort_by(f64::total_cmp);
        distinct.dedup();
        let codes: Vec<u8> = distinct.iter().map(|&value| binning.code(value)).collect();
        prop_assert!(codes.is_sorted() && codes[0] == 1 && usize::from(codes[codes.len() - 1]) <= bins);
        prop_assert!(distinct.len() > bins || codes.is_sorted_by(|a, b| a < b));
        prop_assert_eq!(binning.code(f64::NAN), 0);

        let mut at_once = vec![0; distinct.len()];
        let x = Matrix::dense(distinct.len(), 1, distinct).unwrap();
        code_rows(&x, [(0, &binning, &mut at_once[..])].into_iter());
        prop_assert_eq!(at_once, codes);
    }
}

#[test]
fn a_common_value_takes_one_bin_and_the_rest_share_evenly() {
    let binning = Binning::quantiles((1..=900).map(f64::from).collect(), 9000, 10);
    let mut counts = [0; 11];
    (1..=900).for_each(|value| counts[usize::from(binning.code(f64::from(value)))] += 1);
    assert_eq!(counts, [0, 0, 100, 100, 100, 100, 100, 100, 100, 100, 100]);
}

#[test]
fn every_way_of_coding_rows_gives_each_cell_its_code() {
    let [dense, mut sparse] = [1, 1].map(|seed| samples::mixed(Task::Regression, 3000, seed));
    sparse.x = sparse.x.to_sparse();
    let (run, columns) = (Run::default(), [0, 2, 3, 5]);
    let binnings = &Binner::shared(&dense, 64, &run).unwrap().binnings;
    for (data, kept_of_ten) in [(&dense, 10), (&dense, 8), (&dense, 1), (&sparse, 8)] {
        let rows: Vec<u32> = (0..3000).filter(|row| row % 10 < kept_of_ten).collect();
        let code =
            |column: usize, row: u32| binnings[column].code(dense.x.row(row as usize).get(column));
        let expected =
            columns.map(|column| rows.iter().map(|&row| code(column, row)).collect::<Vec<_>>());
        let binner = Binner::shared(data, 64, &run).unwrap();
        assert_eq!(binner.codes(data, &rows, &columns, &run).unwrap(), expected);
    }
}

#[test]
fn a_statistic_is_the_smoothed_mean_of_strictly_earlier_rows() {
    let mut data = samples::mixed(Task::Regression, 200, 1);
    data.times = Some((0..200).map(|row| f64::from(row * 7 % 50) - 25.0).collect());
    let (rows, times) = (data.weighty_rows(), data.times.clone().unwrap());
    let encoded = TargetStatistics::new(&Fold::new(&data, &rows, &[]), &mut random::generator(1))
        .encode(4, 2.0);
    let prior = data.y.iter().sum::<f64>() / 200.0;
    let mean = |level: f64, before: f64| {
        let peers = (0..200).filter(|&row| data.x.row(row).get(4) == level && times[row] < before);
        (2.0 * prior + peers.clone().map(|row| data.y[row]).sum::<f64>())
            / (2.0 + peers.count() as f64)
    };
    for (row, &time) in times.iter().enumerate() {
        let (level, statistic) = (data.x.row(row).get(4), &encoded.statistics[0]);
        assert!((statistic.train[row] - mean(level, time)).abs() < 1e-9);
        assert!(
            (statistic.by_key[key_index(&encoded.keys, level)] - mean(level, 1e9)).abs() < 1e-9
        );
    }
}

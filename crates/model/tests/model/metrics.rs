use gumption_core::random;
use gumption_model::{
    Task,
    metrics::{Metric, Truth},
};

fn assert_scores(
    truth: &Truth,
    metrics: &[Metric],
    outputs: &[f64],
    decisions: &[u32],
    expected: &[f64],
) {
    assert_eq!(metrics.len(), expected.len());
    for (&metric, expected) in metrics.iter().zip(expected) {
        let score = truth.estimate(metric, outputs, decisions).unwrap().score;
        assert!((score - expected).abs() < 1e-6, "{metric}: {score}, not {expected}");
    }
}

fn weighted(task: Task, y: impl Fn(u32) -> u32) -> Truth {
    let weights = (0..60).map(|i| f64::from(1 + i % 3)).collect();
    Truth::new(task, 1, (0..60).map(|i| f64::from(y(i))).collect(), weights, None)
}

/// The expected values are scikit-learn 1.9's, with sample weights and macro averages.
#[test]
fn scores_for_classes_match_scikit_learn() {
    for (classes, expected) in [
        (3, [0.869003, 0.758093, 0.883333, 0.812698, 0.942387, 0.812698, 0.858791]),
        (2, [0.601573, 0.777778, 0.816667, 0.873563, 0.600000, 1.000000, 0.750000]),
    ] {
        let (task, y) = (Task::Classes(classes as usize), |i: u32| i * i % 7 % classes);
        let (mut outputs, mut decisions) = (Vec::new(), Vec::new());
        for i in 0..60 {
            let raw = |k: u32| 1 + (i * 5 + k * k * 3) % 4 + 2 * u32::from(y(i) == k && i % 4 > 0);
            outputs.extend(
                (0..classes)
                    .map(|k| f64::from(raw(k)) / f64::from((0..classes).map(raw).sum::<u32>())),
            );
            decisions.extend((0..classes).rev().max_by_key(|&k| raw(k)));
        }
        assert_scores(&weighted(task, y), &Metric::usual(task), &outputs, &decisions, &expected);
    }
}

#[test]
fn scores_for_numbers_match_scikit_learn() {
    let outputs: Vec<f64> =
        (0..60).map(|i| f64::from(i * i % 7) / 2.0 + f64::from(1 + i % 3)).collect();
    let metrics = [Metric::Rmse, Metric::Mae, Metric::R2, Metric::Poisson, Metric::Quantile(0.9)];
    assert_scores(
        &weighted(Task::Regression, |i| i * i % 7),
        &metrics,
        &outputs,
        &[],
        &[1.678913, 1.437500, -0.403576, 1.407231, 0.183750],
    );
}

/// The errors are standard normal, so the true RMSE is 1, even when groups of ten repeat one error.
#[test]
fn intervals_cover_the_truth_nineteen_times_in_twenty() {
    for size in [1, 10] {
        let groups: Vec<u32> = (0..300 * size).map(|row| row / size).collect();
        let covers = |&seed: &u64| {
            let mut rng = random::generator(seed);
            let y: Vec<f64> =
                (0..300).flat_map(|_| vec![random::normal(&mut rng); size as usize]).collect();
            let truth = Truth::new(
                Task::Regression,
                0,
                y,
                vec![1.0; groups.len()],
                (size > 1).then_some(&groups),
            );
            let [low, high] = truth
                .estimate(Metric::Rmse, &vec![0.0; groups.len()], &[])
                .unwrap()
                .interval
                .unwrap();
            low < 1.0 && 1.0 < high
        };
        let covered = (0..1000).filter(covers).count();
        assert!((925..=975).contains(&covered), "{covered} of 1000");
    }
}

#[test]
fn a_perfect_score_on_few_rows_is_not_called_certain() {
    let truth = Truth::new(Task::Classes(2), 1, [0.0, 1.0].repeat(15), vec![1.0; 30], None);
    let estimate =
        truth.estimate(Metric::Accuracy, &[1.0, 0.0, 0.0, 1.0].repeat(15), &[0, 1].repeat(15));
    assert_eq!(estimate.unwrap().interval, Some([0.9, 1.0]));
}

#[test]
fn a_metric_that_means_nothing_has_no_score() {
    let one_class = Truth::new(Task::Classes(2), 1, vec![1.0; 2], vec![1.0; 2], None);
    assert_eq!(one_class.estimate(Metric::Auc, &[0.5; 4], &[0; 2]), None);
    let one_value = Truth::new(Task::Regression, 0, vec![0.1; 3], vec![1.0; 3], None);
    assert_eq!(one_value.estimate(Metric::R2, &[0.0; 3], &[]), None);
}

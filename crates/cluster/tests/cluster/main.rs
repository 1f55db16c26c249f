//! Each method against its plain definition, on many small and awkward sets of points.

use std::time::Duration;

use gumption_cluster::{
    Axes, Batches, Bisecting, Dbscan, Distance, Em, Hdbscan, Isolation, KMeans, Linkage, NOISE,
    Points, nearest,
};
use gumption_core::{
    Error, Run, Threads,
    random::{Rng, generator, normal},
};
use gumption_model::Matrix;

/// Lumpy points. By the seed they have ties and copies, lie far from zero, or are tiny.
fn awkward(seed: u64) -> (Vec<f64>, usize) {
    let rng = &mut generator(seed);
    let (rows, dimensions) = (rng.random_range(6..260), [1, 2, 3, 7, 19][seed as usize % 5]);
    let mut cells = Vec::new();
    for row in 0..rows {
        cells.extend((0..dimensions).map(|j| ((row % 4 * (j + 1)) % 5 * 3) as f64 + normal(rng)));
    }
    let bend = [|own| own, f64::round, |own| own + 1e9, |own| own * 1e-30][seed as usize % 4];
    (cells.into_iter().map(bend).collect(), dimensions)
}

fn each_awkward(check: impl Fn(Points, u64)) {
    for seed in 0..60 {
        let (cells, dimensions) = awkward(seed);
        check(Points::new(&cells, dimensions).unwrap(), seed);
    }
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt()
}

fn is_close(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-9 * a.abs().max(b.abs())
}

#[test]
fn k_means_ends_with_each_point_at_its_nearest_centre_and_each_centre_at_its_mean() {
    each_awkward(|points, seed| {
        let (run, clusters) = (Run::seeded(seed), 1 + seed as usize % 6);
        let found =
            KMeans { tolerance: 0.0, ..KMeans::new(clusters) }.fit(points, None, &run).unwrap();
        let centres = Points::new(&found.centres, points.dimensions()).unwrap();
        assert_eq!(nearest(centres, points, &run).unwrap(), found.labels);
        for (point, &label) in points.rows().zip(&found.labels) {
            let least = centres.rows().map(|own| distance(own, point)).fold(f64::MAX, f64::min);
            assert!(is_close(distance(centres.row(label as usize), point), least), "{seed}");
        }
        for (label, centre) in (0..).zip(centres.rows()) {
            let members = points.rows().zip(&found.labels).filter(|own| *own.1 == label);
            let gaps: Vec<f64> = members.map(|own| own.0[0] - centre[0]).collect();
            let size: f64 = gaps.iter().map(|gap| gap.abs() + 1e-9 * centre[0].abs()).sum();
            assert!(gaps.iter().sum::<f64>().abs() <= 1e-5 * size, "{seed}");
        }
    });
}

#[test]
fn dbscan_follows_its_definition() {
    each_awkward(|points, seed| {
        let (count, neighbours) = (points.count(), 1 + seed as usize % 7);
        let mut gaps: Vec<f64> = points.rows().map(|own| distance(own, points.row(0))).collect();
        gaps.sort_by(f64::total_cmp);
        let radius = (1.000_001 * gaps[3]).max(1e-40);
        let near = |a: usize| {
            (0..count).filter(move |&b| distance(points.row(a), points.row(b)) <= radius)
        };
        let is_core: Vec<bool> = (0..count).map(|own| near(own).count() >= neighbours).collect();
        let (mut labels, mut next) = (vec![NOISE; count], 0);
        for start in (0..count).filter(|&own| is_core[own]) {
            let (mut waiting, is_new) = (vec![start], labels[start] == NOISE);
            while let Some(own) = waiting.pop() {
                if labels[own] == NOISE {
                    labels[own] = next;
                    waiting.extend(near(own).filter(|_| is_core[own]));
                }
            }
            next += u32::from(is_new);
        }
        let found = Dbscan { radius, neighbours }.fit(points, None, &Run::default()).unwrap();
        assert_eq!((found.labels, found.is_core), (labels, is_core), "{seed}");
    });
}

#[test]
fn every_merge_is_at_the_height_that_its_linkage_defines() {
    each_awkward(|points, seed| {
        for linkage in [Linkage::Single, Linkage::Complete, Linkage::Average] {
            let tree = linkage.of_points(points, Distance::Euclidean, &Run::default()).unwrap();
            let mut members: Vec<Vec<&[f64]>> = points.rows().map(|own| vec![own]).collect();
            for merge in &tree.merges {
                let [first, second] =
                    merge.parts.map(|own| std::mem::take(&mut members[own as usize]));
                let pairs = first.iter().flat_map(|a| second.iter().map(|b| distance(a, b)));
                let height = match linkage {
                    Linkage::Single => pairs.fold(f64::MAX, f64::min),
                    Linkage::Complete => pairs.fold(0.0, f64::max),
                    _ => pairs.sum::<f64>() / (first.len() * second.len()) as f64,
                };
                assert!(is_close(merge.height, height), "{seed}, {linkage:?}");
                members.push([first, second].concat());
            }
            assert_eq!(members.last().map(Vec::len), Some(points.count()));
        }
    });
}

#[test]
fn the_spanning_tree_is_as_short_as_prims() {
    each_awkward(|points, seed| {
        let mut outside: Vec<(f64, &[f64])> = points.rows().map(|own| (f64::MAX, own)).collect();
        let (mut latest, mut total) = (outside.swap_remove(0).1, 0.0);
        while !outside.is_empty() {
            outside.iter_mut().for_each(|own| own.0 = own.0.min(distance(own.1, latest)));
            let nearest = (0..outside.len()).min_by(|&a, &b| outside[a].0.total_cmp(&outside[b].0));
            let (length, point) = outside.swap_remove(nearest.unwrap());
            (latest, total) = (point, total + length);
        }
        let tree = Linkage::Single.of_points(points, Distance::Euclidean, &Run::default()).unwrap();
        assert!(is_close(tree.merges.iter().map(|own| own.height).sum(), total), "{seed}");
    });
}

#[test]
fn more_passes_of_em_never_lower_the_likelihood() {
    each_awkward(|points, seed| {
        let likelihood = |passes| {
            let settings = Em { passes, tolerance: 0.0, ..Em::new(3) };
            settings.fit(points, &Run::seeded(seed)).unwrap().likelihood
        };
        let [early, late] = [2, 12].map(likelihood);
        assert!(late.is_finite() && late >= early - 1e-4, "{seed}: {early} then {late}");
    });
}

#[test]
fn principal_components_are_the_directions_that_the_rows_were_made_along() {
    let (rng, wave) = (&mut generator(1), |turns: f64, j: usize| {
        (turns * std::f64::consts::TAU * j as f64 / 50.0).sin() / 5.0
    });
    let (mut cells, mut truths) = (Vec::new(), Vec::new());
    for row in 0..400 {
        // Signs in these patterns are uncorrelated, and have variances of 9 and 4.
        let truth = [[3.0, -3.0][row % 2], [2.0, -2.0][row / 2 % 2]];
        cells.extend(
            (0..50).map(|j| {
                7.0 + truth[0] * wave(1.0, j) + truth[1] * wave(2.0, j) + 0.01 * normal(rng)
            }),
        );
        truths.push(truth);
    }
    let dense = Matrix::dense(400, 50, cells).unwrap();
    for x in [dense.to_sparse(), dense] {
        let (axes, shares) = Axes::fit(&x, 2, &Run::default()).unwrap();
        assert!((shares[0] - 9.0 / 13.0).abs() < 0.002 && (shares[1] - 4.0 / 13.0).abs() < 0.002);
        for (row, truth) in x.iter().zip(&truths) {
            let mut place = [0.0; 2];
            axes.project(row, &mut place);
            assert!(
                place
                    .iter()
                    .zip(truth)
                    .all(|(own, truth)| (own.abs() - f64::abs(*truth)).abs() < 0.05)
            );
        }
    }
}

/// What every method makes of the points, or its error.
fn outcomes(points: Points, run: &Run) -> Vec<Result<String, Error>> {
    fn shown(result: Result<impl std::fmt::Debug, Error>) -> Result<String, Error> {
        result.map(|own| format!("{own:?}"))
    }
    let means = KMeans { tries: 2, ..KMeans::new(5) };
    vec![
        shown(means.fit(points, None, run)),
        shown(KMeans { batches: Some(Batches::default()), ..means.clone() }.fit(points, None, run)),
        shown(Bisecting { means, by_size: false }.fit(points, None, run)),
        shown(Em::new(4).fit(points, run)),
        shown(Linkage::Ward.of_points(points, Distance::Euclidean, run)),
        shown(Dbscan { radius: 1.0, neighbours: 5 }.fit(points, None, run)),
        shown(Hdbscan::new(10).fit(points, run)),
        shown(Isolation::default().fit(points, run).and_then(|own| own.scores(points, run))),
    ]
}

#[test]
fn threads_change_nothing_and_a_run_that_is_over_stops_every_method() {
    let rng = &mut generator(3);
    let cells: Vec<f64> = (0..15_000).map(|_| (8.0 * normal(rng)).round() / 2.0).collect();
    let points = Points::new(&cells, 3).unwrap();
    let on = |threads| {
        Threads::new(Some(threads)).unwrap().install(|| outcomes(points, &Run::seeded(1)))
    };
    let alone = on(1);
    assert!(alone.iter().all(Result::is_ok) && alone == on(3));
    let late = outcomes(points, &Run::default().within(Duration::ZERO));
    assert!(late.iter().all(|own| *own == Err(Error::Stopped)));
}

#[test]
fn copies_of_one_point_give_answers_without_a_nan() {
    for outcome in outcomes(Points::new(&[2.5; 80], 2).unwrap(), &Run::default()) {
        assert!(!outcome.unwrap().contains("NaN"));
    }
}

use gumption_core::random::{self, Rng};
use gumption_model::{
    Task,
    folds::{Split, Structure},
};

fn plain(y: &[f64], classes: usize) -> Structure<'_> {
    Structure { task: Task::Classes(classes), y, groups: None, times: None }
}

fn splits(structure: Structure, parts: usize) -> Vec<Split> {
    let rows: Vec<u32> = (0..structure.y.len() as u32).collect();
    structure.cross_validation(&rows, parts, parts, &mut random::generator(1)).unwrap()
}

#[test]
fn folds_cover_every_row_once_and_balance_every_class() {
    for seed in 0..30 {
        let mut rng = random::generator(seed);
        let (rows, parts) = (rng.random_range(40..300), rng.random_range(2..9));
        let y: Vec<f64> = (0..rows)
            .map(|row| if row < 8 { f64::from(row % 4) } else { f64::from(rng.random_range(0..3)) })
            .collect();
        let splits = splits(plain(&y, 4), parts);
        let mut validated: Vec<u32> =
            splits.iter().flat_map(|split| split.validation.clone()).collect();
        validated.sort_unstable();
        assert_eq!(validated, (0..rows).collect::<Vec<_>>());
        for Split { train, validation } in &splits {
            assert!(
                train.len() + validation.len() == y.len()
                    && train.iter().all(|row| !validation.contains(row))
            );
            for class in 0..4 {
                let count = |rows: &[u32]| {
                    rows.iter().filter(|&&row| y[row as usize] == f64::from(class)).count()
                };
                let fair = (count(train) + count(validation)) as f64 / parts as f64;
                assert!((count(validation) as f64 - fair).abs() < 1.0 && count(train) > 0);
            }
        }
    }
}

#[test]
fn a_class_with_one_row_always_trains() {
    let y = [[0.0, 1.0].repeat(10), vec![2.0]].concat();
    assert!(splits(plain(&y, 3), 5).iter().all(|split| split.train.contains(&20)));
}

#[test]
fn groups_and_times_are_never_crossed() {
    for seed in 0..30 {
        let mut rng = random::generator(seed);
        let y: Vec<f64> = (0..200).map(|_| f64::from(rng.random_range(0..2))).collect();
        let times: Vec<f64> = (0..200).map(|_| f64::from(rng.random_range(0..40))).collect();
        let groups: Vec<u32> =
            times.iter().map(|&time| time as u32 / 3 + rng.random_range(0..2)).collect();
        for (groups, times) in
            [(Some(&groups[..]), None), (None, Some(&times[..])), (Some(&groups), Some(&times))]
        {
            let structure = Structure { groups, times, ..plain(&y, 2) };
            let holdout = structure.holdout(&(0..200).collect::<Vec<_>>(), 0.25, &mut rng).unwrap();
            assert!((25..80).contains(&holdout.validation.len()), "{}", holdout.validation.len());
            for Split { train, validation } in splits(structure, 4).into_iter().chain([holdout]) {
                for (early, late) in train
                    .iter()
                    .flat_map(|&a| validation.iter().map(move |&b| (a as usize, b as usize)))
                {
                    assert!(groups.is_none_or(|groups| groups[early] != groups[late]));
                    assert!(times.is_none_or(|times| times[early] < times[late]));
                }
            }
        }
    }
}

#[test]
fn one_group_is_too_few() {
    let structure = Structure { groups: Some(&[0; 4]), ..plain(&[0.0, 1.0, 0.0, 1.0], 2) };
    let error = structure.cross_validation(&[0, 1, 2, 3], 2, 2, &mut random::generator(1));
    assert!(error.unwrap_err().to_string().contains("too few groups"));
}

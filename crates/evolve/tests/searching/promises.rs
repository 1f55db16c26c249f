use gumption_core::{
    Run, Threads,
    random::{Rng, SliceRandom, generator},
};
use gumption_evolve::{Ask, Axis, Method, Optimiser, Score, Search, Settings, Space, Variable::*};

use crate::{by, searched};

fn mixed() -> Space {
    let numbers = [Real(-1.0, 2.0), LogReal(1e-4, 1.0), Unbounded(0.0, 1.0), Integer(-3, 9)];
    let others = [LogInteger(1, 999), Category(3), Bits(4), Permutation(5), Integer(2, 2)];
    Space::new([&numbers[..], &others, &[Category(1), Permutation(1)]].concat()).unwrap()
}

/// It fails in one corner, and is infeasible in another.
fn awkward(x: &[f64]) -> Score {
    let loss = x.iter().enumerate().map(|(at, x)| (x - at as f64 / 4.0).abs()).sum::<f64>();
    let score = Score::from(if x[5] == 2.0 { f64::NAN } else { loss });
    score.subject_to(&[x[0] - 1.0]).behaving(vec![x[0]])
}

fn every_method() -> impl Iterator<Item = Search> {
    let axes = vec![Axis { low: -1.0, high: 1.0, cells: 5 }];
    let settings = Settings { axes, budget: Some(200), ..Settings::default() };
    let methods = [settings.rivals(&mixed()), vec![Method::Nsga2]].concat();
    assert_eq!(methods.len(), 11);
    let search = move |method| Search::new(mixed(), Settings { method, ..settings.clone() });
    methods.into_iter().map(search).map(Result::unwrap)
}

fn length(search: &Search) -> u64 {
    if search.method() == Method::Surrogate { 36 } else { 400 }
}

fn bytes(search: &Search) -> Vec<u8> {
    let mut bytes = Vec::new();
    ciborium::into_writer(search, &mut bytes).unwrap();
    bytes
}

#[test]
fn threads_order_and_checkpoints_change_nothing() {
    let mut rng = generator(3);
    for mut broken in every_method() {
        let (mut straight, trials) = (broken.clone(), length(&broken));
        let pool = Threads::new(Some(3)).unwrap();
        pool.install(|| straight.minimise(trials, &Run::default(), awkward)).unwrap();
        while broken.trials() < trials {
            let mut batch = broken.ask_all(trials);
            batch.shuffle(&mut rng);
            for trial in &batch[..rng.random_range(1..=batch.len())] {
                assert!(mixed().contains(&trial.candidate), "{}: {trial:?}", broken.method());
                broken.tell(trial.id, awkward(&trial.candidate)).unwrap();
            }
            broken = ciborium::from_reader(&bytes(&broken)[..]).unwrap();
            broken.recall();
        }
        assert!(bytes(&straight) == bytes(&broken), "{}", broken.method());
        assert!(broken.failures() > 0 && broken.best().unwrap().score.is_feasible());
    }
}

#[test]
fn a_damaged_checkpoint_is_refused_or_harmless() {
    let (mut rng, mut refused) = (generator(4), 0);
    for mut search in every_method() {
        search.minimise(30, &Run::default(), awkward).unwrap();
        for _ in 0..if search.method() == Method::Surrogate { 30 } else { 200 } {
            let mut bytes = bytes(&search);
            let at = rng.random_range(0..bytes.len());
            bytes[at] ^= 1 << rng.random_range(0..8);
            match ciborium::from_reader::<Search, _>(&bytes[..]) {
                Ok(mut own) => _ = own.minimise(length(&own).min(70), &Run::default(), awkward),
                Err(_) => refused += 1,
            }
        }
    }
    assert!(refused > 500);
}

#[test]
fn extreme_scores_give_points_of_the_space() {
    let losses: [fn(&[f64]) -> f64; 4] =
        [|_| f64::NAN, |_| 0.0, |x| f64::MAX.copysign(x[0]), |x| x[2]];
    for (search, loss) in every_method().flat_map(|own| losses.map(|loss| (own.clone(), loss))) {
        let score = |x: &[f64]| {
            assert!(mixed().contains(x), "{}: {x:?}", search.method());
            Score::from(loss(x)).behaving(vec![x[0]])
        };
        let trials = if length(&search) > 100 { 3000 } else { 32 };
        assert_eq!(searched(&mixed(), search.settings().clone(), trials, score).trials(), trials);
    }
}

#[test]
fn the_start_is_the_first_trial() {
    let start = every_method().next().unwrap().ask().trial().unwrap().candidate;
    for search in every_method() {
        let settings =
            Settings { start: Some(start.clone()), seed: 9, ..search.settings().clone() };
        let first = Search::new(mixed(), settings).unwrap().ask().trial().unwrap();
        assert_eq!((first.id, &first.candidate), (0, &start));
    }
}

#[test]
fn misuse_is_an_error() {
    let mut search = Search::new(Space::reals(2, 0.0, 1.0).unwrap(), Settings::default()).unwrap();
    assert_eq!((search.ask_all(u64::MAX).len(), search.ask()), (6, Ask::Wait));
    assert!(
        search.tell(6, 1.0.into()).is_err() && search.tell(0, Score::of(vec![1.0; 2])).is_err()
    );
    assert!(search.tell(0, 1.0.into()).is_ok() && search.tell(0, 1.0.into()).is_err());
    for bad in
        [Real(1.0, 1.0), Real(0.0, f64::NAN), LogReal(0.0, 1.0), Bits(0), Integer(0, i64::MAX)]
    {
        assert!(Space::new(vec![bad]).is_err(), "{bad:?}");
    }
    assert!(Search::new(mixed(), Settings { objectives: 2, ..by(Method::Swarm, 0) }).is_err());
    assert!(Search::new(mixed(), by(Method::MapElites, 0)).is_err());
}

#[test]
fn the_surrogate_tries_each_point_of_a_small_space_once() {
    let space = Space::new(vec![Category(3), Integer(1, 4)]).unwrap();
    assert_eq!(searched(&space, Settings::default(), 50, |x| x[0] * x[1]).trials(), 12);
}

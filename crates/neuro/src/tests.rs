use gumption_core::{
    Cancel, Error, Run, Threads,
    random::{Rng, generator},
};

use crate::*;

const XOR: [([f32; 2], f32); 4] =
    [([0.0, 0.0], 0.0), ([0.0, 1.0], 1.0), ([1.0, 0.0], 1.0), ([1.0, 1.0], 0.0)];
const METHODS: [Method; 3] = [Method::Neat, Method::Genetic, Method::Cma];

fn xor_errors(network: &Network) -> [f64; 4] {
    XOR.map(|(bits, xor)| f64::from(network.activate(&mut network.state(), &bits)[0] - xor).abs())
}

fn xor(network: &Network, _: u64) -> f64 {
    (4.0 - xor_errors(network).iter().sum::<f64>()).max(0.0).powi(2)
}

/// The evaluations until some network has all four answers on the right side of a half.
fn evaluations_for_xor(method: Method, seed: u64) -> u64 {
    let settings = Settings { output: Activation::Sigmoid, ..Settings::new(method, 2, 1) };
    let mut population = Population::new(&settings, seed).unwrap();
    loop {
        let is_solved = population.ask().iter().any(|own| xor_errors(own).iter().all(|&e| e < 0.5));
        let fitness: Vec<f64> = population.ask().iter().map(|own| xor(own, 0)).collect();
        if population.tell(&fitness).unwrap().evaluations > 100_000 || is_solved {
            return population.evaluations();
        }
    }
}

#[test]
fn xor_takes_fewer_evaluations_than_the_4755_of_the_paper() {
    for method in METHODS {
        let mean = (0..20).map(|seed| evaluations_for_xor(method, seed)).sum::<u64>() / 20;
        assert!(mean < 4755, "{method:?}: {mean}");
    }
}

/// The share of pulls that paid, where one arm in three pays, and which one changes unannounced.
fn switching_bandit(network: &Network, seed: u64) -> f64 {
    let (mut rng, mut state) = (generator(seed), network.state());
    let (mut paying, mut total) = (rng.random_range(0..3), 0.0);
    for _ in 0..300 {
        if rng.random_bool(0.04) {
            paying = (paying + rng.random_range(1..3)) % 3;
        }
        let reward = f32::from(network.choose(&mut state, &[]) == paying);
        network.learn(&mut state, reward);
        total += f64::from(reward);
    }
    total / 300.0
}

fn evolved(
    settings: &Settings,
    generations: usize,
    fitness: fn(&Network, u64) -> f64,
) -> Population {
    let mut population = Population::new(settings, 1).unwrap();
    let goal = Goal { generations: Some(generations), fitness: None };
    population.evolve(goal, &Run::default(), &fitness, &mut |_| ()).unwrap();
    population
}

#[test]
fn only_plastic_networks_follow_a_switching_bandit() {
    for method in METHODS {
        let [fixed, plastic] = [false, true].map(|plastic| {
            let shape = Settings::new(method, 0, 3);
            let settings = Settings { plastic, hidden: vec![], population: Some(60), ..shape };
            let population = evolved(&settings, 40, switching_bandit);
            let leader = population.leader().unwrap().0;
            (0..50).map(|seed| switching_bandit(leader, seed)).sum::<f64>() / 50.0
        });
        assert!(fixed < 0.4 && plastic > 0.8, "{method:?}: {fixed} and {plastic}");
    }
}

/// Minus the error in repeating each input one step later.
fn echo(network: &Network, _: u64) -> f64 {
    let (mut rng, mut state, mut last) = (generator(5), network.state(), 0.0);
    let step = |_| {
        let next = rng.random_range(-1.0..1.0);
        let error = network.activate(&mut state, &[next])[0] - std::mem::replace(&mut last, next);
        -f64::from(error * error) / 40.0
    };
    (0..40).map(step).sum()
}

#[test]
fn only_recurrent_networks_remember() {
    for method in METHODS {
        let [forward, recurrent] = [false, true].map(|recurrent| {
            let hidden = if method == Method::Neat { vec![] } else { vec![2] };
            let shape = Settings::new(method, 1, 1);
            let settings = Settings { recurrent, hidden, population: Some(100), ..shape };
            evolved(&settings, 150, echo).best().unwrap().1
        });
        assert!(forward < -0.15 && recurrent > -0.05, "{method:?}: {forward} and {recurrent}");
    }
}

/// Populations of every kind, which chance alone has bred.
fn drifted() -> impl Iterator<Item = Population> {
    let kinds = METHODS.into_iter().flat_map(|method| [(method, false), (method, true)]);
    kinds.map(|(method, recurrent)| {
        let hidden = if method == Method::Neat { vec![] } else { vec![9, 1, 3] };
        let shape = Settings { output: Activation::Tanh, ..Settings::new(method, 3, 2) };
        let settings =
            Settings { recurrent, plastic: recurrent, hidden, population: Some(20), ..shape };
        evolved(&settings, 30, |network, _| {
            network.size() as f64 + f64::from(network.weights[0]).sin()
        })
    })
}

#[test]
fn a_step_matches_plain_sums_over_the_links() {
    let mut rng = generator(0);
    for population in drifted() {
        assert!(population.ask().iter().any(|network| network.hidden() > 1));
        for network in population.ask() {
            network.validate().unwrap();
            let (links, mut state) = (network.links(), network.state());
            assert!(population.settings().recurrent || links.iter().all(|own| own.from < own.to));
            for _ in 0..4 {
                let inputs = [(); 3].map(|()| rng.random_range(-1.0..1.0));
                let (mut values, mut first) = (state.values.clone(), 4);
                values[1..4].copy_from_slice(&inputs);
                for group in &network.groups {
                    let before = values.clone();
                    for (to, value) in
                        values.iter_mut().enumerate().skip(first).take(group.width as usize)
                    {
                        let into = links.iter().filter(|link| link.to == to);
                        *value =
                            into.map(|link| link.weight * before[link.from]).sum::<f32>().tanh();
                    }
                    first += group.width as usize;
                }
                let outputs = network.activate(&mut state, &inputs);
                assert!(
                    outputs.iter().zip(&values[first - 2..]).all(|(a, b)| (a - b).abs() < 1e-3)
                );
            }
        }
    }
}

#[test]
fn a_saved_population_resumes_exactly_on_any_threads() {
    for mut population in drifted() {
        let saved = gumption_model::file::encode(&population);
        let mut resumed: Population = gumption_model::file::decode(&saved).unwrap();
        resumed.validate().unwrap();
        for (population, threads) in [(&mut population, 1), (&mut resumed, 3)] {
            let fitness = |network: &Network, seed: u64| {
                f64::from(network.activate(&mut network.state(), &[seed as u8 as f32 / 99.0; 3])[0])
            };
            let goal = Goal { generations: Some(5), fitness: None };
            let evolve = || population.evolve(goal, &Run::default(), &fitness, &mut |_| ()).is_ok();
            assert!(Threads::new(Some(threads)).unwrap().install(evolve));
        }
        assert_eq!((population.ask(), population.history()), (resumed.ask(), resumed.history()));
    }
}

#[test]
fn a_damaged_network_is_refused_or_harmless() {
    let (mut rng, mut refused) = (generator(0), 0);
    for population in drifted() {
        let saved = gumption_model::file::encode(population.best().unwrap().0);
        for _ in 0..1000 {
            let mut damaged = saved.clone();
            damaged[rng.random_range(0..saved.len())] = rng.random();
            let Ok(network) = gumption_model::file::decode::<Network>(&damaged) else { continue };
            if network.validate().is_err() {
                refused += 1;
                continue;
            }
            let (mut state, inputs) = (network.state(), vec![1.0; network.inputs()]);
            network.learn(&mut state, f32::MAX);
            assert!(network.activate(&mut state, &inputs).iter().all(|own| own.is_finite()));
        }
    }
    assert!(refused > 50);
}

#[test]
fn failures_rank_last_and_a_stopped_run_keeps_its_best() {
    for method in METHODS {
        let settings = Settings { population: Some(10), ..Settings::new(method, 2, 1) };
        let mut population = Population::new(&settings, 0).unwrap();
        assert!(population.tell(&[f64::NAN; 10]).is_err() && population.tell(&[1.0]).is_err());
        let (cancel, mut fitness) = (Cancel::default(), [f64::INFINITY; 10]);
        let run = Run::default().cancelled_by(cancel.clone());
        let cancels = |_: &Network, _| {
            cancel.cancel();
            -7.0
        };
        let mut fresh = population.clone();
        population.evolve(Goal::default(), &run, &cancels, &mut |_| ()).unwrap();
        assert_eq!(population.best().unwrap().1, -7.0);
        assert_eq!(fresh.evolve(Goal::default(), &run, &cancels, &mut |_| ()), Err(Error::Stopped));
        (fitness[3], fitness[4]) = (-2.0, f64::NAN);
        let third = population.ask()[3].clone();
        assert_eq!(population.tell(&fitness).unwrap().mean, -2.0);
        assert_eq!(population.best(), Some((&third, -2.0)));
    }
}

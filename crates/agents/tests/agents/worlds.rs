use gumption_agents::{
    End, Environment, Method, Outcome, Process, Spec, Step, Transitions, World, check, worlds::Grid,
};
use gumption_core::{
    Result, Run,
    random::{self, Rng},
};

use crate::{by, map, trained};

/// Four states, the last of them final, and two actions.
fn random_process(seed: u64) -> Transitions {
    let (mut rng, mut rows) = (random::generator(seed), Vec::new());
    for pair in 0..6 {
        let chance = rng.random::<f64>();
        for chance in [chance, 1.0 - chance] {
            let outcome = Outcome::new(chance, rng.random_range(0..4), rng.random_range(-5.0..5.0));
            rows.push((pair / 2, pair % 2, outcome));
        }
    }
    let names = |count: u32| (0..count).map(|own| own.to_string()).collect();
    Transitions { states: names(4), actions: names(2), rows, starts: vec![0] }
}

#[test]
fn every_environment_passes_the_playouts() {
    let others = [map("S.#\n.CH\nS.G", 0.3), World::Table(random_process(0))];
    for world in World::NAMED.map(|own| own.1).into_iter().chain(others) {
        assert_eq!(check(&mut world.open().unwrap(), 20), Ok(()), "{world:?}");
    }
}

#[test]
fn the_playouts_catch_an_environment_that_ignores_its_seed() {
    struct Forgetful(gumption_agents::Simulation, u64);
    impl Environment for Forgetful {
        fn spec(&self) -> &Spec {
            self.0.spec()
        }

        fn reset(&mut self, _: u64, observation: &mut [f32]) -> Result<()> {
            self.1 += 1;
            self.0.reset(self.1, observation)
        }

        fn step(&mut self, action: usize, observation: &mut [f32]) -> Result<Step> {
            self.0.step(action, observation)
        }
    }
    let fault = check(&mut Forgetful(World::CartPole.open().unwrap(), 0), 2).unwrap_err();
    assert!(fault.to_string().contains("two different episodes"));
}

#[test]
fn both_planners_find_the_best_of_all_policies() {
    for seed in 0..50 {
        let all = random_process(seed);
        // Each policy is valued from the rows themselves.
        let value = |policy: u32| {
            let mut values = [0.0; 4];
            for _ in 0..400 {
                let mut next = [0.0; 4];
                for (state, _, own) in all.rows.iter().filter(|own| own.1 == policy >> own.0 & 1) {
                    next[*state as usize] +=
                        own.chance * (own.reward + 0.9 * values[own.next as usize]);
                }
                values = next;
            }
            values[0]
        };
        let best = (0..8).map(value).fold(f64::MIN, f64::max);
        let (process, run) = (Process::new(all).unwrap(), &Run::default());
        for solution in [process.value_iteration(0.9, run), process.policy_iteration(0.9, run)] {
            assert!((solution.unwrap().values[0] - best).abs() < 1e-9, "{seed}");
        }
    }
}

#[test]
fn the_best_inventory_policy_orders_up_to_one_level() {
    // Scarf (1960): with a fixed cost of ordering, an (s, S) policy is optimal.
    let shop = World::Inventory.open().unwrap();
    let solution = shop.process().unwrap().value_iteration(0.99, &Run::default()).unwrap();
    let best =
        |row: &[f64]| row.iter().position(|own| row.iter().all(|other| own >= other)).unwrap();
    let orders = Vec::from_iter(solution.action_values.chunks(21).map(best));
    let low = orders.iter().position(|&own| own == 0).unwrap();
    assert!(low > 1 && orders[low..].iter().all(|&own| own == 0), "{orders:?}");
    assert!((0..low).all(|stock| stock + orders[stock] == orders[0]), "{orders:?}");
}

#[test]
fn a_truncated_episode_keeps_its_future() {
    // A reward of 1 for ever is worth 10, though each episode is cut off after a step.
    let rows = vec![(0, 0, Outcome::new(1.0, 0, 1.0))];
    let world = World::Table(Transitions {
        states: vec!["on".into()],
        actions: vec!["go".into()],
        rows,
        starts: vec![0],
    });
    for method in
        [Method::Sarsa, Method::QLearning, Method::DoubleQ, Method::Tdc, Method::DynaQ, Method::Dqn]
    {
        let mut cut = world.open().unwrap().with_horizon(Some(1));
        let steps = if method == Method::Dqn { 6000 } else { 20_000 };
        let mut options = gumption_agents::Options { discount: Some(0.9), ..by(method, steps) };
        options.hidden = (method == Method::Dqn).then(|| vec![8]);
        let policy =
            gumption_agents::train(&mut cut, world.clone(), &options, &Run::default(), &|_| ());
        let replay = policy.unwrap().policy.replay(&mut cut, 1, &Run::default()).unwrap();
        // The network's rewards are in units of 20, and it backs up once in two rounds.
        let (value, least) = if method == Method::Dqn {
            (20.0 * replay.trace[0].scores[0], 4.0)
        } else {
            (replay.trace[0].scores[0], 9.5)
        };
        assert!(
            replay.end == Some(End::Truncated) && (least..10.1).contains(&value),
            "{method}: {value}"
        );
    }
}

#[test]
fn maps_read_alike_however_they_are_typed() {
    let clean = Grid::parse("S.#\n.HG\n").unwrap();
    for text in ["\u{feff}s.#\r\n.hg\r\n\r\n", "\n   S.#  \n   FHG", "S . #\n. H G", "S #\r HG"] {
        assert_eq!(Grid::parse(text).as_ref(), Ok(&clean), "{text:?}");
    }
    for (text, cause) in [("S.\n.x", "line 2, column 2"), ("", "no start"), ("S#G", "no way")] {
        assert!(map(text, 0.0).open().unwrap_err().to_string().contains(cause), "{text}");
    }
}

#[test]
fn the_goal_still_matters_at_the_end_of_a_long_corridor() {
    let corridor = map(&format!("G{}SH", ".".repeat(5000)), 0.0);
    let report = trained(&corridor, &by(Method::ValueIteration, 1), 0).report;
    assert_eq!(report.score.unwrap().mean, -5001.0);
}

use gumption_agents::{
    Ending, Environment, Method, Options, Policy, World, compare,
    decider::System,
    devaluation,
    prediction::{Problem, Rule},
    train,
};
use gumption_core::{Cancel, Run, Status, Threads};
use gumption_model::file;

use crate::{by, map, trained};

const ROOM: &str = "S...\n.##.\n.#G.\n....";

#[test]
fn every_method_finds_the_shortest_way_and_survives_saving() {
    // GTD2 can settle for walking into a wall. It is tested with tiles.
    for (name, method) in Method::NAMED.into_iter().filter(|own| own.1 != Method::Gtd2) {
        let steps = match method {
            Method::Imitation => 60,
            Method::Dqn => 5000,
            _ => 100_000,
        };
        let mut options = by(method, steps);
        options.episodes = Some(2);
        let world = map(
            if matches!(name, "cma" | "genetic" | "neat" | "imitation") {
                "S...\n...G"
            } else {
                ROOM
            },
            0.0,
        );
        let (mut room, run) = (world.open().unwrap().with_horizon(Some(30)), &Run::default());
        let found = train(&mut room, world.clone(), &options, run, &|_| ()).unwrap();
        let shortest = if world == map(ROOM, 0.0) { -6.0 } else { -4.0 };
        assert_eq!(found.report.score.unwrap().mean, shortest, "{name}");
        let loaded = Policy::from_bytes(&found.policy.to_bytes()).unwrap();
        assert_eq!(
            loaded.replay(&mut loaded.open().unwrap(), 1, run),
            found.policy.replay(&mut room, 1, run)
        );
    }
}

#[test]
fn q_learning_matches_value_iteration_on_taxi() {
    for seed in 0..3 {
        let report = trained(&World::Taxi, &by(Method::QLearning, 1_000_000), seed).report;
        assert_eq!(report.status, Status::Optimal, "{:?}", report.exact);
    }
}

#[test]
fn sarsa_keeps_away_from_the_cliff_that_q_learning_walks_along() {
    let reward =
        |method| trained(&World::CliffWalk, &by(method, 200_000), 0).report.score.unwrap().mean;
    assert_eq!(reward(Method::QLearning), -13.0);
    assert!((-19.0..=-15.0).contains(&reward(Method::Sarsa)));
}

#[test]
fn tiles_solve_the_problems_of_control() {
    let runs = [
        (World::MountainCar, Method::Sarsa),
        (World::CartPole, Method::QLearning),
        (World::CartPole, Method::Gtd2),
        (World::Acrobot, Method::Td),
    ];
    for (world, method) in runs {
        let report = trained(&world, &by(method, 1_000_000), 0).report;
        assert_eq!((report.status, report.ending), (Status::Solved, Ending::Target), "{world:?}");
    }
}

#[test]
fn an_evolved_network_steers_continuously() {
    let policy = trained(&World::Lane, &by(Method::Neat, 300_000), 0).policy;
    let replay = policy.replay(&mut policy.open().unwrap(), 20, &Run::default()).unwrap();
    assert!(replay.score.mean > 50.0, "{:?}", replay.score);
    assert!(replay.trace.iter().all(|own| own.action.parse::<f32>().unwrap().abs() <= 1.0));
}

#[test]
fn imitation_writes_plans_for_starts_that_it_never_saw() {
    let field = map(&format!("S......\n{}...G...\n.......", ".......\n".repeat(4)), 0.0);
    let unseen = trained(&field, &by(Method::Imitation, 300), 0).report.plans.unwrap().unseen;
    assert!(unseen.starts == 9 && unseen.optimal >= 7, "{unseen:?}");
}

#[test]
fn bairds_counterexample_defeats_only_td() {
    let learn =
        |rule, seed| Problem::baird().unwrap().learn(rule, 50_000, &Run::seeded(seed)).unwrap();
    for seed in 0..10 {
        assert!(learn(Rule::Td, seed).diverged);
        for own in [learn(Rule::Gtd2, seed), learn(Rule::Tdc, seed)] {
            assert!(
                !own.diverged && own.last.bellman_error < 0.01 * own.curve[0].bellman_error,
                "{:?}",
                own.last
            );
        }
    }
}

#[test]
fn td_lambda_predicts_a_random_walk() {
    // From the middle of five cells, a walk that moves at half its steps takes 2·3·3 to leave.
    let process = map("G..S..G", 0.0).open().unwrap().process().unwrap().clone();
    for lambda in [0.0, 0.8] {
        let problem =
            Problem { lambda, rates: [0.001, 0.0], ..Problem::tabular(process.clone(), 0.999999) };
        let values = problem.learn(Rule::Td, 500_000, &Run::default()).unwrap().values;
        assert!((values[3] + 18.0).abs() < 1.5, "{values:?}");
    }
}

#[test]
fn a_habit_outlives_its_reward_and_a_goal_does_not() {
    let [brief, long] =
        [40, 500].map(|own| devaluation::experiment(own, 40, &Run::default()).unwrap());
    assert!(brief.pressing_before > 0.75 && brief.pressing_after < 0.1);
    assert!(
        long.pressing_after > 0.9 && long.goal_directed_presses == 0.0 && long.relearning[59] < 0.2
    );
    for system in System::ALL {
        assert!(long.trace.iter().any(|own| own.verdict.by == system), "{system}");
    }
}

#[test]
fn threads_change_no_comparison() {
    let rewards = |threads| {
        let open = || Ok(Box::new(World::MountainCar.open()?) as Box<dyn Environment>);
        let (methods, options) = ([Method::Sarsa, Method::Td], by(Method::Td, 20_000));
        let work = || compare(&open, (&methods, 2), &options, &Run::default(), &|_, _| ()).unwrap();
        let all = Threads::new(Some(threads)).unwrap().install(work).methods;
        Vec::from_iter(all.into_iter().flat_map(|own| own.runs).map(|own| own.score))
    };
    assert_eq!(rewards(1), rewards(3));
}

#[test]
fn cancelling_keeps_the_best_so_far() {
    let (cancel, options) =
        (Cancel::default(), Options { keep_going: true, ..by(Method::Sarsa, 2_000_000) });
    let run = Run::default().cancelled_by(cancel.clone());
    let stop = |check: gumption_agents::Check| _ = (check.reward > -120.0).then(|| cancel.cancel());
    let found =
        train(&mut World::MountainCar.open().unwrap(), World::MountainCar, &options, &run, &stop)
            .unwrap();
    let replay =
        found.policy.replay(&mut found.policy.open().unwrap(), 20, &Run::default()).unwrap();
    assert!(found.report.ending == Ending::Stopped && replay.score.mean > -140.0);
}

#[test]
fn no_damage_to_a_file_is_a_panic() {
    let methods =
        [Method::ValueIteration, Method::Sarsa, Method::Decider, Method::Neat, Method::Dqn];
    for method in methods {
        let options =
            Options { hidden: (method == Method::Dqn).then(|| vec![2]), ..by(method, 10) };
        let (bytes, mut refused) = (trained(&map("SG", 0.0), &options, 0).policy.to_bytes(), 0);
        for at in file::HEADER_BYTES..bytes.len() {
            let mut bytes = bytes.clone();
            bytes[at] ^= 3;
            let checksum = crc32fast::hash(&bytes[file::HEADER_BYTES..]).to_le_bytes();
            bytes[20..24].copy_from_slice(&checksum);
            let replay = |own: Policy| own.replay(&mut own.open()?, 1, &Run::default());
            refused += usize::from(Policy::from_bytes(&bytes).and_then(replay).is_err());
        }
        assert!((1..bytes.len() - file::HEADER_BYTES).contains(&refused), "{method}");
    }
}

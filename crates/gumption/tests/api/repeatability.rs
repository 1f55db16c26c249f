use std::time::Duration;

use gumption::{Error, LearnOptions, Problem, learn};
use gumption_automl::{Ask, Outcome, Trial};
use gumption_core::random::normal;
use gumption_model::file::{decode, encode};

use crate::{only, penguins, table, trials};

#[test]
fn a_count_of_trials_gives_one_model_on_any_number_of_threads() {
    let bytes = |threads, seed| {
        let options = LearnOptions { threads: Some(threads), seed, ..trials("body_mass_g", 40) };
        learn(penguins(), &options).unwrap().model.to_bytes()
    };
    let first = bytes(1, 1);
    assert!(first == bytes(2, 1) && first == bytes(11, 1) && first != bytes(2, 2));
}

#[test]
fn trials_can_be_sent_away_and_come_back_in_any_order() {
    let options = only(&["boosting", "logistic"], trials("sex", 12));
    let run = options.start();
    let problem = Problem::new(penguins(), &options, &run).unwrap();
    let mut planner = problem.planner(8, &run).unwrap();
    let mut sent = Vec::new();
    loop {
        match planner.ask() {
            Ask::Run(trial) => sent.push(encode(&trial)),
            Ask::Wait => {
                let trial: Trial = decode(&sent.pop().unwrap()).unwrap();
                let outcome = encode(&trial.run(planner.data(), planner.splits(), &run));
                planner.tell(decode::<Outcome>(&outcome).unwrap());
            }
            Ask::Done => break,
        }
    }
    let local = learn(penguins(), &options).unwrap();
    assert!(problem.finish(planner).unwrap().model.to_bytes() == local.model.to_bytes());
}

#[test]
fn a_search_under_a_clock_can_be_replayed() {
    let data = |seed| {
        table(["day", "a", "b", "y"], 20_000, seed, |day, rng| {
            let [a, b] = [normal(rng), normal(rng)];
            [f64::from(day), a, b, (3.0 * a).sin() * b + 0.1 * normal(rng)]
        })
    };
    for order_by in [None, Some("day".to_owned())] {
        let options = LearnOptions { order_by, ..LearnOptions::new("y") };
        // However slow the machine, some budget is enough for an answer.
        let timed = |&ms: &u64| {
            learn(
                data(1),
                &LearnOptions { time: Some(Duration::from_millis(ms)), seed: 5, ..options.clone() },
            )
            .ok()
        };
        let first = [700, 3000, 20_000].iter().find_map(timed).unwrap().model;
        let replay =
            LearnOptions { replay: Some(first.record().unwrap()), threads: Some(3), ..options };
        assert!(learn(data(1), &replay).unwrap().model.to_bytes() == first.to_bytes());
        assert!(learn(data(2), &replay).unwrap_err().to_string().contains("other data"));
    }
}

#[test]
fn cancelling_keeps_the_best_so_far_or_says_that_there_is_none() {
    let options = trials("species", 1000);
    let run = options.start();
    let problem = Problem::new(penguins(), &options, &run).unwrap();
    let mut planner = problem.planner(2, &run).unwrap();
    gumption_automl::search(&mut planner, &|now| {
        if now.finished >= 2 {
            options.cancel.cancel()
        }
    })
    .unwrap();
    let report = problem.finish(planner).unwrap().report;
    assert!(report.ending == gumption::Ending::Cancelled && report.score < 0.2);
    assert_eq!(learn(penguins(), &options).unwrap_err(), Error::Stopped);
}

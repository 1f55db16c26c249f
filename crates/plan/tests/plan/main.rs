//! The planner against brute force and published costs, and its messages.

mod messages;
mod random;

use std::{fs, path::PathBuf, time::Duration};

use gumption_core::{Run, Status, Threads};
use gumption_plan::{Aim, Outcome, Task};

fn task(domain: &str, problem: &str) -> Task {
    Task::parse(("domain", domain), ("problem", problem)).unwrap()
}

fn solved(task: &Task, aim: Aim, threads: usize) -> Outcome {
    Threads::new(Some(threads))
        .unwrap()
        .install(|| task.solve(aim, &Run::default(), &|_| {}))
        .unwrap()
}

const LORRIES: &str = include_str!("../../../../examples/delivery-domain.pddl");
const PARCELS: &str = include_str!("../../../../examples/delivery.pddl");

const HANOI: &str = "(define (domain hanoi) (:predicates (on ?a ?b) (smaller ?a ?b) (clear ?a))
    (:action move :parameters (?disc ?from ?to)
      :precondition (and (smaller ?disc ?to) (on ?disc ?from) (clear ?disc) (clear ?to))
      :effect (and (on ?disc ?to) (clear ?from) (not (on ?disc ?from)) (not (clear ?to)))))";

fn towers(discs: usize, more: &str) -> Task {
    let names = Vec::from_iter(
        (0..discs).map(|own| format!("d{own}")).chain(["a", "b", "c"].map(String::from)),
    );
    let pairs =
        (0..discs).flat_map(|small| (small + 1..discs + 3).map(move |large| (small, large)));
    let smaller =
        String::from_iter(pairs.map(|(a, b)| format!("(smaller {} {})", names[a], names[b])));
    let pile = String::from_iter((1..discs).map(|own| format!("(on d{} d{own})", own - 1)));
    let (objects, last) = (names.join(" "), discs - 1);
    let problem = format!(
        "(define (problem towers) (:domain hanoi) (:objects {objects})
         (:init {smaller} {pile} (on d{last} a) (clear d0) (clear b) (clear c))
         (:goal (and {pile} (on d{last} c) {more})))"
    );
    task(HANOI, &problem)
}

#[test]
fn the_towers_of_hanoi_take_their_known_number_of_moves() {
    // Nine discs outlast the blind search, and so try the pattern databases.
    for (discs, threads) in [(3, 1), (6, 2), (9, 1)] {
        let outcome = solved(&towers(discs, ""), Aim::Optimal, threads);
        assert_eq!(
            (outcome.status, outcome.cost),
            (Status::Optimal, Some(f64::from((1 << discs) - 1)))
        );
    }
}

#[test]
fn a_task_with_no_plan_says_why() {
    let reason = |more| {
        let outcome = solved(&towers(3, more), Aim::Anytime, 1);
        assert_eq!((outcome.status, outcome.plan), (Status::Impossible, None));
        outcome.reason.unwrap()
    };
    assert_eq!(reason("(on d2 d0)"), "no sequence of actions reaches the goal (on d2 d0)");
    assert_eq!(reason("(on d0 a)"), "the goals (on d0 d1) and (on d0 a) can never hold together");
    assert_eq!(reason("(not (clear a))"), "no state that can be reached has all of the goal");
}

#[test]
fn plans_improve_until_one_is_proved_the_cheapest() {
    let (task, costs) = (task(LORRIES, PARCELS), std::sync::Mutex::new(Vec::new()));
    let note = |own: &Outcome| costs.lock().unwrap().push(own.cost.unwrap());
    let outcome = Threads::new(Some(1))
        .unwrap()
        .install(|| task.solve(Aim::Anytime, &Run::default(), &note))
        .unwrap();
    let costs = costs.into_inner().unwrap();
    assert!(costs.len() > 1 && costs.is_sorted_by(|a, b| a > b), "{costs:?}");
    assert_eq!(
        (outcome.status, outcome.cost),
        (Status::Optimal, solved(&task, Aim::Optimal, 2).cost)
    );
    assert!(task.validate(&outcome.to_string(), &Run::default()).unwrap().valid);
}

#[test]
fn a_deadline_ends_grounding_and_search() {
    let objects = String::from_iter((0..300).map(|own| format!(" o{own}")));
    let huge = task(
        "(define (domain d) (:predicates (p ?a ?b ?c ?d)) (:action a :parameters (?a ?b ?c ?d) :effect (p ?a ?b ?c ?d)))",
        &format!("(define (problem p) (:objects {objects}) (:goal (p o1 o2 o3 o4)))"),
    );
    for (task, aim) in
        [(&huge, Aim::First), (&towers(20, ""), Aim::Anytime), (&towers(20, ""), Aim::Optimal)]
    {
        let outcome = task.solve(aim, &Run::default().within(Duration::from_millis(30)), &|_| {});
        assert_eq!(outcome.unwrap().status, Status::Stopped);
    }
}

#[test]
fn conformance_with_the_proved_costs() {
    let Some(folder) = std::env::var_os("GUMPTION_DATA").map(|own| PathBuf::from(own).join("pddl"))
    else {
        return;
    };
    let mut proved = 0;
    for line in fs::read_to_string(folder.join("index.tsv")).unwrap().lines() {
        let cells = Vec::from_iter(line.split('\t'));
        let (Some(cost), path) = (cells[1].strip_prefix("optimal cost "), folder.join(cells[0]))
        else {
            continue;
        };
        let [domain, problem] =
            [path.with_file_name("domain.pddl"), path].map(|own| fs::read_to_string(own).unwrap());
        let (task, cost) = (task(&domain, &problem), cost.parse().ok());
        assert!(solved(&task, Aim::First, 1).cost >= cost, "{line}");
        let outcome = task
            .solve(Aim::Optimal, &Run::default().within(Duration::from_secs(1)), &|_| {})
            .unwrap();
        assert!(outcome.status == Status::Stopped || outcome.cost == cost, "{line}");
        proved += usize::from(outcome.status == Status::Optimal);
    }
    assert!(proved > 30);
}

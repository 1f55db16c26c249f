//! What users are told of faulty files and plans.

use gumption_core::Run;
use gumption_plan::{Aim, Task};

use crate::{LORRIES, PARCELS, solved, task};

#[test]
fn a_fault_is_named_with_its_line() {
    let cases = [
        (
            "(road ?from ?to))",
            "(raod ?from ?to))",
            "there is no predicate `raod`\nhelp: did you mean `road`?",
        ),
        ("(road ?from ?to))", "(road ?from))", "`road` takes 2 arguments, and is given 1"),
        ("(road ?from ?to))", "(road ?from ?too))", "there is no variable `?too`"),
        (
            "(road ?from ?to))",
            "(> (distance ?from ?to) 0))",
            "numeric conditions are not supported",
        ),
        (
            "(road ?from ?to))",
            "(preference near (road ?from ?to)))",
            "preferences are not supported",
        ),
        ("(:action drive", "(:durative-action drive", "durative actions are not supported"),
        (
            "(increase (total-cost) (distance",
            "(decrease (total-cost) (distance",
            "numeric effects other than",
        ),
        ("(?van - van ?from", "(?van - lorry ?from", "there is no type `lorry`"),
    ];
    for (old, new, cause) in cases {
        let line = 1 + LORRIES[..LORRIES.find(old).unwrap()].matches('\n').count();
        let error = Task::parse(("domain", &LORRIES.replacen(old, new, 1)), ("problem", PARCELS))
            .unwrap_err();
        assert!(error.to_string().starts_with(&format!("domain:{line}: {cause}")), "{error}");
    }
    let fault = |domain: &str, problem: &str| {
        Task::parse(("a", domain), ("b", problem)).unwrap_err().to_string()
    };
    assert!(fault(PARCELS, LORRIES).contains("give the domain first"));
    assert!(fault(&"(".repeat(100_000), PARCELS).contains("nest over"));
    let circle = fault(
        "(define (domain d) (:predicates (p)) (:derived (p) (not (p))))",
        "(define (problem p) (:goal (p)))",
    );
    assert!(circle.contains("its own negation"), "{circle}");
}

#[test]
fn no_cut_or_dropped_word_causes_a_panic() {
    let (mut refused, spaced) = (0, LORRIES.replace('(', " ( ").replace(')', " ) "));
    let words = Vec::from_iter(spaced.split_inclusive(char::is_whitespace));
    for at in (0..words.len()).filter(|&at| !words[at].trim().is_empty()) {
        for domain in [words[..at].concat(), [&words[..at], &words[at + 1..]].concat().concat()] {
            match Task::parse(("domain", &domain), ("problem", PARCELS)) {
                Ok(task) => _ = solved(&task, Aim::First, 1),
                Err(_) => refused += 1,
            }
        }
    }
    assert!(refused > 200);
}

#[test]
fn case_and_line_ends_change_nothing() {
    let shouted = task(&LORRIES.to_uppercase().replace('\n', "\r\n"), &PARCELS.replace('\n', "\r"));
    assert_eq!(
        solved(&shouted, Aim::Optimal, 1).plan,
        solved(&task(LORRIES, PARCELS), Aim::Optimal, 1).plan
    );
}

#[test]
fn the_validator_names_the_first_step_that_fails() {
    let task = task(LORRIES, PARCELS);
    let cases = [
        (
            "(load books van depot)\n(load books van depot)",
            Some(2),
            "it needs (at books depot), which does not hold",
        ),
        ("0: (LOAD books van depot) [1]\n1: (fly van)", Some(2), "there is no such action"),
        ("drive books depot mill", Some(1), "`books` is not of the type `van`"),
        ("; nothing\n(drive van depot)", Some(1), "`drive` takes 3 arguments"),
        ("(drive van depot mill)", None, "after 1 step, the goal (at books school) does not hold"),
    ];
    for (plan, step, cause) in cases {
        let verdict = task.validate(plan, &Run::default()).unwrap();
        assert_eq!((verdict.valid, verdict.failed_step), (false, step));
        assert!(verdict.to_string().contains(cause), "{verdict}");
    }
}

#[test]
fn plans_are_read_as_other_planners_write_them() {
    let (task, run) = (task(LORRIES, PARCELS), Run::default());
    for plan in [
        "(load books van depot) (1)\n(drive van depot mill) (3)",
        "load books van depot (1)\ndrive van depot mill (3)\nPlan cost: 4",
        "ff: found legal plan as follows\n\nstep 0: LOAD BOOKS VAN DEPOT\n  1: DRIVE VAN DEPOT MILL\ntime spent: 0.00 seconds (total)",
        "STEP 0: load(books,van,depot) drive(van, depot, mill)",
    ] {
        let verdict = task.validate(plan, &run).unwrap();
        assert_eq!((verdict.steps, verdict.cost, verdict.failed_step), (2, 4.0, None), "{plan}");
    }
    assert!(
        task.validate("\n(drive van depot", &run).unwrap_err().to_string().starts_with("line 2")
    );
}

//! Random plans, against a search of every start time.

use std::time::Duration;

use gumption_core::{
    Run,
    random::{Generator, Rng, generator},
};
use gumption_problems::{Status, schedule::TableOptions};

use crate::{read_table, solved, starts};

const KINDS: [&str; 4] = ["SS", "SF", "FS", "FF"];

#[derive(Debug, Clone)]
struct Task {
    duration: i64,
    earliest: i64,
    deadline: Option<i64>,
    amounts: [i64; 2],
    /// Each predecessor, the place of its kind in `KINDS`, and the lag.
    links: Vec<(usize, usize, i64)>,
}

#[derive(Debug, Clone)]
struct Case {
    tasks: Vec<Task>,
    capacities: [i64; 2],
}

impl Case {
    fn random(size: usize, rng: &mut Generator) -> Self {
        let task = |at: usize| {
            let mut links = Vec::new();
            for other in (0..size).filter(|&other| other != at) {
                if rng.random_bool(if other < at { 0.2 } else { 0.02 }) {
                    let is_plain = rng.random_bool(0.6);
                    links.push(if is_plain {
                        (other, 2, 0)
                    } else {
                        (other, rng.random_range(0..4), rng.random_range(-3..3))
                    });
                }
            }
            Task {
                duration: rng.random_range(0..4),
                earliest: rng.random_range(-6..4).max(0),
                deadline: rng.random_bool(0.4).then(|| rng.random_range(3..9)),
                amounts: [rng.random_range(0..2), rng.random_range(0..4)],
                links,
            }
        };
        Self { tasks: (0..size).map(task).collect(), capacities: [1, rng.random_range(3..6)] }
    }

    fn table(&self) -> (String, TableOptions) {
        let mut text = "task | duration | earliest | deadline | R0 | R1 | after\n".to_owned();
        for (at, Task { duration, earliest, deadline, amounts: [first, second], links }) in
            self.tasks.iter().enumerate()
        {
            let deadline = deadline.map_or(String::new(), |own| own.to_string());
            let links =
                links.iter().map(|&(other, kind, lag)| format!("t{other}{}{lag:+},", KINDS[kind]));
            text += &format!(
                "t{at}|{duration}|{earliest}|{deadline}|{first}|{second}|{}\n",
                String::from_iter(links)
            );
        }
        let capacities =
            Vec::from_iter((0..2).map(|at| (format!("R{at}"), self.capacities[at] as f64)));
        (text, TableOptions { capacities, ..TableOptions::default() })
    }

    /// Whether the first few tasks keep every rule among themselves.
    fn allows(&self, starts: &[i64]) -> bool {
        let end = |at: usize, is_finish: bool| {
            starts[at] + self.tasks[at].duration * i64::from(is_finish)
        };
        let load = |resource: usize, time: i64| {
            let running =
                (0..starts.len()).filter(|&at| (starts[at]..end(at, true)).contains(&time));
            running.map(|at| self.tasks[at].amounts[resource]).sum::<i64>()
        };
        self.tasks.iter().zip(starts).enumerate().all(|(at, (task, &start))| {
            let mut links = task.links.iter().filter(|link| link.0 < starts.len());
            start >= task.earliest
                && task.deadline.is_none_or(|due| end(at, true) <= due)
                && links.all(|&(other, kind, lag)| {
                    end(other, kind >= 2) + lag <= end(at, kind % 2 == 1)
                })
                && (0..2).all(|resource| load(resource, start) <= self.capacities[resource])
        })
    }

    fn can_end_by(&self, end: i64, starts: &mut Vec<i64>) -> bool {
        let Some(task) = self.tasks.get(starts.len()) else { return true };
        (0..=end - task.duration).any(|start| {
            starts.push(start);
            let can = self.allows(starts) && self.can_end_by(end, starts);
            starts.pop();
            can
        })
    }

    fn is_possible(&self) -> bool {
        let lags = self.tasks.iter().flat_map(|task| &task.links).map(|link| link.2.max(0));
        self.can_end_by(
            3 + self.tasks.iter().map(|task| task.duration).chain(lags).sum::<i64>(),
            &mut Vec::new(),
        )
    }

    /// The case with only the requirements that some sentences state.
    fn with_only(&self, sentences: &[String]) -> Self {
        let says = |subject: &str, words: &[&str]| {
            sentences
                .iter()
                .any(|own| own.starts_with(subject) && words.iter().all(|word| own.contains(word)))
        };
        let mut case = self.clone();
        for (at, task) in case.tasks.iter_mut().enumerate() {
            let name = &format!("`t{at}`");
            task.earliest *= i64::from(says(name, &["cannot start before"]));
            task.deadline = task.deadline.filter(|_| says(name, &["must finish by"]));
            task.links.retain(|link| says(name, &["until", &format!("`t{}`", link.0)]));
        }
        (0..2)
            .filter(|at| !says(&format!("`R{at}`"), &[]))
            .for_each(|at| case.capacities[at] = 100);
        case
    }
}

#[test]
fn small_plans_and_their_conflicts_agree_with_brute_force() {
    let (mut rng, mut impossible) = (generator(1), 0);
    for round in 0..300 {
        let case = Case::random(if round % 4 == 0 { 5 } else { 4 }, &mut rng);
        let (text, options) = case.table();
        let found = solved(&read_table(&text, &options).unwrap().0, 1 + round % 2, &Run::seeded(0));
        let Some(conflict) = found.conflict else {
            let starts = Vec::from_iter(starts(&found).into_iter().map(|own| own as i64));
            let end = case
                .tasks
                .iter()
                .zip(&starts)
                .map(|(task, start)| start + task.duration)
                .max()
                .unwrap();
            assert_eq!(
                (found.status, found.objective.unwrap().0),
                (Status::Optimal, end as f64),
                "{text}"
            );
            assert!(case.allows(&starts) && !case.can_end_by(end - 1, &mut Vec::new()), "{text}");
            continue;
        };
        impossible += 1;
        let kept = &conflict.requirements;
        assert!(conflict.minimal && !case.with_only(kept).is_possible(), "{text}{conflict}");
        for at in 0..kept.len() {
            assert!(
                case.with_only(&[&kept[..at], &kept[at + 1..]].concat()).is_possible(),
                "{text}{conflict}"
            );
        }
    }
    assert!((40..200).contains(&impossible), "{impossible}");
}

#[test]
fn too_much_work_for_one_person_is_explained_among_thousands_of_tasks() {
    let mut text = "task | duration | after | who | due\n".to_owned();
    text.extend(
        (0..3000).map(|at| format!("other {at} | 2 | other {} | team {} | 9000\n", at + 1, at % 7)),
    );
    text += "other 3000 | 1\n";
    text.extend((0..30).map(|at| format!("review {at} | 2 | | Ann | 59\n")));
    let found = solved(&read_table(&text, &TableOptions::default()).unwrap().0, 1, &Run::default());
    let conflict = found.conflict.unwrap();
    assert_eq!((conflict.requirements.len(), conflict.minimal), (31, true));
    assert!(
        conflict.requirements[30]
            .starts_with("`Ann` has a capacity of 1, and is needed by `review 0`")
    );
}

#[test]
fn thousands_of_tasks_get_a_schedule_near_the_bound() {
    let (mut rng, mut text) =
        (generator(2), "id | duration | after | resources | capacity\n0 | 1\n".to_owned());
    for at in 1..5000 {
        let [duration, amount, crew] = [10, 6, 5].map(|most| rng.random_range(1..most));
        text += &format!(
            "{at} | {duration} | {} | crew {crew}: {amount} | 10\n",
            rng.random_range(0..at)
        );
    }
    let (plan, cancel) =
        (read_table(&text, &TableOptions::default()).unwrap().0, gumption_core::Cancel::default());
    let run = Run::default().cancelled_by(cancel.clone()).within(Duration::from_secs(20));
    let found = plan.solve(&run, |_| cancel.cancel()).unwrap();
    assert!(found.objective.unwrap().0 < 1.05 * found.bound.unwrap().0, "{}", found.verdict());
}

//! Job shops: their files, and their optima.

use std::{fs, path::Path, time::Duration};

use gumption_core::{
    Cancel, Run,
    random::{Generator, Rng, SliceRandom, generator},
};
use gumption_problems::{
    Number, Status,
    schedule::{Plan, is_job_shop},
};

use crate::{solved, starts};

/// Each job's machines and durations.
type Shop = Vec<Vec<(usize, i64)>>;

fn random_shop(jobs: usize, machines: usize, longest: i64, rng: &mut Generator) -> Shop {
    let job = |_| {
        let mut route = Vec::from_iter(0..machines);
        route.shuffle(rng);
        Vec::from_iter(route.into_iter().map(|machine| (machine, rng.random_range(1..=longest))))
    };
    (0..jobs).map(job).collect()
}

fn plan_of(shop: &Shop, machines: usize) -> Plan {
    let line = |job: &Vec<_>| {
        String::from_iter(job.iter().map(|(at, time)| format!("{at} {time} "))) + "\n"
    };
    let text = format!("{} {machines}\n{}", shop.len(), String::from_iter(shop.iter().map(line)));
    Plan::from_job_shop(&text, "shop.txt", None).unwrap()
}

/// Tries every order in which the jobs can take their next steps.
fn brute_force(shop: &Shop, jobs: Vec<(usize, i64)>, machines: [i64; 3]) -> i64 {
    let then = |job: usize| {
        let &(machine, duration) = shop[job].get(jobs[job].0)?;
        let (mut jobs, mut machines) = (jobs.clone(), machines);
        if duration > 0 {
            machines[machine] = jobs[job].1.max(machines[machine]) + duration;
            jobs[job].1 = machines[machine];
        }
        jobs[job].0 += 1;
        Some(brute_force(shop, jobs, machines))
    };
    (0..shop.len()).filter_map(then).min().unwrap_or(machines.into_iter().max().unwrap())
}

#[test]
fn small_shops_agree_with_brute_force() {
    let mut rng = generator(1);
    for case in 0..120 {
        let mut shop = random_shop(3, 3, 20, &mut rng);
        // Some jobs return to a machine, and some steps take no time.
        shop[0].extend((case % 2 == 0).then(|| (rng.random_range(0..3), 5)));
        shop[1][case % 3].1 *= i64::from(case % 5 != 0);
        let found = solved(&plan_of(&shop, 3), 1 + case % 2, &Run::seeded(case as u64));
        let best = Number(brute_force(&shop, vec![(0, 0); 3], [0; 3]) as f64);
        assert_eq!(
            (found.status, found.objective, found.bound),
            (Status::Optimal, Some(best), Some(best)),
            "{shop:?}"
        );
    }
}

#[test]
fn a_shop_of_two_thousand_steps_reaches_the_load_of_its_busiest_machine() {
    let shop = random_shop(200, 10, 99, &mut generator(2));
    let load = |machine| {
        shop.iter().flatten().filter(|step| step.0 == machine).map(|step| step.1).sum::<i64>()
    };
    let found = solved(&plan_of(&shop, 10), 1, &Run::seeded(0).within(Duration::from_secs(20)));
    assert_eq!(found.objective, (0..10).map(load).max().map(|own| Number(own as f64)));
    assert_eq!(found.status, Status::Optimal);
}

#[test]
fn one_thread_repeats_itself() {
    let plan = plan_of(&random_shop(7, 7, 99, &mut generator(3)), 7);
    let [first, second] = [(); 2].map(|()| solved(&plan, 1, &Run::seeded(5)));
    assert_eq!((first.status, starts(&first)), (Status::Optimal, starts(&second)));
}

#[test]
fn cancelling_keeps_the_best_so_far() {
    let (plan, cancel) =
        (plan_of(&random_shop(20, 20, 99, &mut generator(4)), 20), Cancel::default());
    let found =
        plan.solve(&Run::default().cancelled_by(cancel.clone()), |_| cancel.cancel()).unwrap();
    assert_eq!((found.status, found.tasks.len()), (Status::Solved, 400));
    assert_eq!(found.objective, found.course.last().unwrap().objective);
    assert!(found.bound < found.objective);
}

#[test]
fn every_form_of_file_gives_the_same_shop() {
    const TAILLARD: &str = "Nb of jobs, Nb of Machines, Time seed, Machine seed, Upper bound, Lower bound\n 2 3 84 39 12 9\nTimes\n3 2 4\n4 1 5\nMachines\n1 2 3\n2 1 3\n";
    let times = |text: &str, instance| {
        assert!(is_job_shop(text), "{text}");
        let found =
            solved(&Plan::from_job_shop(text, "shop.txt", instance).unwrap(), 1, &Run::default());
        (starts(&found), found.objective)
    };
    let expected = times("2 3\n0 3 1 2 2 4\n1 4 0 1 2 5\n", None);
    assert_eq!(expected.1, Some(Number(14.0)));
    for text in [
        "\u{feff}# two jobs\r\n\r\n2\t3\r\n0 3  1 2  2 4 # the first\r\n\r\n1 4 0 1 2 5",
        "2 3\r1 3 2 2 3 4 -1 -1\r2 4 1 1 3 5 -1 -1\r",
        "2 3\n0 3 1 2\n2 4\n1 4 0 1\n2 5\n",
        "2 3\n3 2 4\n4 1 5\n1 2 3\n2 1 3\n",
        TAILLARD,
    ] {
        assert_eq!(times(text, None), expected, "{text}");
    }
    assert_eq!(times(&(TAILLARD.replace("4 1 5", "9 9 9") + TAILLARD), Some("2")), expected);
    let library = " +++\n instance one\n +++\n A 1x1 instance\n 1 1\n 0 7\n +++\n instance two\n +++\n Table 1, instance 2\n 2 3\n 0 3 1 2 2 4\n 1 4 0 1 2 5\n +++\n";
    assert_eq!(times(library, Some("two")), expected);
}

#[test]
fn faults_are_named_with_their_lines() {
    for (text, cause) in [
        ("", "shop.txt holds no job shop"),
        ("2 2\n0 1 1 1\n", "shop.txt:1: this announces 2 jobs, but is followed by 1 line"),
        ("2 2\n0 1 1 1\n0 1 1\n", "shop.txt:3: a job needs pairs"),
        ("2 2\n0 1 1 1\n\n0 1 2 1\n", "shop.txt:4: machine 2 is not among 0 to 1"),
        ("2 2\n0 1 1 1.5\n0 1 1 1\n", "shop.txt:2: `1.5` is not a whole number"),
        ("1 1\n0 -4\n", "shop.txt:2: a duration cannot be -4"),
        ("0 5\n", "shop.txt:1: expected the numbers of jobs and of machines"),
        ("1 1\n0 9223372036854775807\n", "the durations add up to over"),
        ("1 1\n0 1\nnext\n1 1\n0 2\n", "shop.txt:4: a second job shop begins here"),
    ] {
        let message = Plan::from_job_shop(text, "shop.txt", None).unwrap_err().to_string();
        assert!(message.contains(cause), "{text}: {message}");
    }
}

#[test]
fn conformance_to_published_optima() {
    let Some(data) = std::env::var_os("GUMPTION_DATA") else { return };
    let folder = Path::new(&data).join("constraints");
    let index = fs::read_to_string(folder.join("index.tsv")).unwrap();
    for line in index.lines().filter(|line| line.starts_with("jobshop/")) {
        let words = Vec::from_iter(line.split_whitespace());
        let (name, optimum) = (words[0], words[3].parse::<f64>().unwrap());
        let plan = Plan::from_job_shop(&fs::read_to_string(folder.join(name)).unwrap(), name, None);
        let found = solved(&plan.unwrap(), 2, &Run::default().within(Duration::from_secs(2)));
        let [bound, best] = [found.bound, found.objective].map(|own| own.unwrap().0);
        assert!(
            bound <= optimum && (optimum..1.03 * optimum).contains(&best),
            "{name}: {bound} to {best}"
        );
        assert_eq!(found.status == Status::Optimal, bound == best, "{name}");
    }
}

use gumption_core::{
    Run, Status,
    random::{Rng, generator},
};

use crate::*;

/// Random weights times random evaluations, or with `levels` small whole numbers, which often tie.
fn dispute(seed: u64, [parties, issues, options]: [usize; 3], levels: Option<u32>) -> Dispute {
    let mut rng = generator(seed);
    let mut points = |_| {
        let weight: f64 = rng.random();
        let point = |at| {
            levels.map_or(weight * rng.random::<f64>(), |own| {
                f64::from(rng.random_range(0..own) + u32::from(at == 0) * own)
            })
        };
        (0..options).map(point).collect()
    };
    let party = |_| Party { points: (0..issues).map(&mut points).collect(), ..Party::default() };
    let issue = Issue { name: String::new(), options: vec![String::new(); options] };
    Dispute { issues: vec![issue; issues], parties: (0..parties).map(party).collect() }
}

/// Every row of `length` digits below `base`.
fn every(base: usize, length: usize) -> impl Iterator<Item = Vec<u32>> {
    (0..base.pow(length as u32))
        .map(move |code| (0..length).map(|at| (code / base.pow(at as u32) % base) as u32).collect())
}

fn talks(dispute: &Dispute, seed: u64) -> Talks {
    dispute.bargain(Protocol::default(), &Run::seeded(seed)).unwrap()
}

#[test]
fn the_front_and_the_nash_solution_are_those_of_brute_force() {
    for seed in 0..60 {
        let mut dispute =
            dispute(seed, [2 + seed as usize % 3, 4, 3], (seed % 2 == 0).then_some(3));
        dispute.parties[1].points.iter_mut().for_each(|own| own.reverse());
        let [worst, best] = dispute.parties[0].range();
        dispute.parties[0].reservation = Some(0.7 * worst + 0.3 * best);
        let rounded =
            |own: &[f64]| Vec::from_iter(own.iter().map(|own| (own * 1e9).round() as i64));
        let all = Vec::from_iter(every(3, 4).map(|deal| rounded(&dispute.utilities(&deal))));
        let beats = |a: &Vec<i64>, b: &Vec<i64>| a != b && a.iter().zip(b).all(|(a, b)| a >= b);
        let mut expected = Vec::from_iter(
            all.iter().filter(|own| !all.iter().any(|other| beats(other, own))).cloned(),
        );
        let talks = talks(&dispute, seed);
        let front = talks.front.unwrap();
        let mut found = Vec::from_iter(
            (0..front.points().len()).map(|at| rounded(&dispute.utilities(&front.deal(at)))),
        );
        assert_eq!(found, Vec::from_iter(front.points().map(rounded)));
        expected.sort();
        expected.dedup();
        found.sort();
        assert_eq!(found, expected, "seed {seed}");
        let product = |deal: &[u32]| {
            let own = dispute.utilities(deal);
            (own[0] - 0.3) * own[1..].iter().product::<f64>()
        };
        let best = every(3, 4).map(|deal| product(&deal)).fold(0.0, f64::max);
        assert!((product(&talks.nash.unwrap()) - best).abs() < 1e-9);
    }
}

#[test]
fn deals_lie_within_five_percent_of_the_front() {
    for shape in [[2, 3, 4], [2, 5, 5], [2, 8, 6]] {
        for seed in 0..15 {
            let distance = talks(&dispute(seed, shape, None), seed).pareto_distance.unwrap();
            assert!(distance < 0.05, "{shape:?}, seed {seed}: {distance}");
        }
    }
}

#[test]
fn patience_firmness_and_a_good_alternative_pay() {
    let share = |change: fn(&mut Party)| {
        let utility = |seed| {
            let mut dispute = dispute(seed, [2, 5, 5], None);
            change(&mut dispute.parties[0]);
            dispute.utilities(&talks(&dispute, seed).deal.unwrap())[0]
        };
        (0..8).map(utility).sum::<f64>() / 8.0
    };
    let usual = share(|_| ());
    assert!(share(|own| own.discount = Some(0.1)) < usual - 0.02);
    assert!(share(|own| own.deadline = Some(200)) < usual - 0.02);
    assert!(share(|own| own.tactic = Some(Tactic::Conceder)) < usual - 0.02);
    assert!(share(|own| own.tactic = Some(Tactic::Boulware)) > usual + 0.02);
    assert!(
        share(|own| own.reservation = Some(0.2 * own.range()[0] + 0.8 * own.range()[1]))
            > usual + 0.02
    );
}

#[test]
fn nobody_takes_less_than_its_reservation_value() {
    let (mut rng, mut seen) = (generator(0), Vec::new());
    for seed in 0..150 {
        let mut dispute = dispute(seed, [2 + seed as usize % 2, 3, 3], None);
        for party in &mut dispute.parties {
            let [worst, best] = party.range();
            party.reservation = Some(worst + rng.random_range(-0.1..1.1) * (best - worst));
            party.deadline = Some(rng.random_range(1..40));
            party.tactic = ["linear", "Boulware", "hardliner", "Tit for tat"]
                [rng.random_range(0..4)]
            .parse()
            .ok();
        }
        let suits = |deal: &[u32]| {
            dispute.parties.iter().all(|own| Some(own.worth(deal)) >= own.reservation)
        };
        let talks = talks(&dispute, seed);
        assert!(talks.deal.is_none_or(|deal| suits(&deal)));
        assert!(dispute.parties.iter().all(|own| Some(talks.rounds) <= own.deadline));
        assert_eq!(talks.status == Status::Impossible, !every(3, 3).any(|deal| suits(&deal)));
        seen.push(talks.status);
    }
    assert!(
        [Status::Optimal, Status::Impossible, Status::Stopped].iter().all(|own| seen.contains(own))
    );
}

#[test]
fn allocations_are_feasible_and_the_optimum_is_that_of_brute_force() {
    let (mut rng, mut improved) = (generator(0), 0);
    for case in 0..300 {
        let (tasks, agents) = (rng.random_range(1..7), rng.random_range(1..5));
        let cost = |_| {
            if rng.random_bool(0.3) { f64::NAN } else { f64::from(rng.random_range(-5..20)) / 10.0 }
        };
        let market = Market {
            tasks: vec![String::new(); tasks],
            agents: vec![String::new(); agents],
            costs: (0..tasks * agents).map(cost).collect(),
            capacities: (0..agents).map(|_| rng.random_range(0..4)).collect(),
            maximise: case % 2 == 0,
        };
        let merit = |owners: &[Option<usize>]| {
            let fits = (0..agents).all(|agent| {
                owners.iter().filter(|own| **own == Some(agent)).count() <= market.capacities[agent]
            });
            let cost: f64 = owners
                .iter()
                .enumerate()
                .filter_map(|(task, &own)| Some(market.cost(task, own?)))
                .sum();
            let cost = (10.0 * cost).round() * if market.maximise { -1.0 } else { 1.0 };
            (fits && !cost.is_nan())
                .then(|| (owners.iter().filter(|own| own.is_none()).count(), cost as i64))
        };
        let owners =
            |row: Vec<u32>| Vec::from_iter(row.iter().map(|&own| (own as usize).checked_sub(1)));
        let best = every(agents + 1, tasks).filter_map(|row| merit(&owners(row))).min().unwrap();
        let [short, long] = [1, 9].map(|chain| market.allocate(chain, &Run::default()).unwrap());
        let [first, last] = [&short.first, &short.last].map(|own| merit(&own.owners).unwrap());
        assert_eq!(merit(&short.optimum.unwrap().owners), Some(best));
        assert!(last <= first && (short.status == Status::Optimal) == (last == best));
        assert_eq!(merit(&long.last.owners), Some(best));
        improved += usize::from(best < last);
    }
    assert!(improved > 30);
}

#[test]
fn genius_profiles_are_matched_by_name_and_scaled_as_genius_does() {
    let profile = |items: &str| {
        format!(
            r#"<utility_space><objective index="0" name="Picnic">
            <issue index="1" name="food" type="discrete">{items}</issue>
            <issue index="2" name="guests" type="integer" lowerbound="4" upperbound="6">
            <evaluator ftype="linear" slope="0.5" offset="0.25"/></issue>
            <weight index="2" value="0.2"/><weight index="1" value="0.8"/></objective>
            <reservation value="0.3"/><discount_factor value="0"/></utility_space>"#
        )
    };
    let (pie, figs) =
        (r#"<item value="pie" evaluation="20"/>"#, r#"<item value="figs" evaluation="5"/>"#);
    let mut dispute = Dispute::default();
    assert_eq!(dispute.add_profile("", "<negotiation_template/>"), Ok(false));
    dispute.add_profile("a", &profile(&[pie, figs].concat())).unwrap();
    dispute.add_profile("b", &profile(&[figs, pie].concat())).unwrap();
    assert_eq!(dispute.issues[1].options, ["4", "5", "6"]);
    let Party { points, reservation, discount, .. } = &dispute.parties[1];
    assert_eq!(
        (points, *reservation, *discount),
        (&vec![vec![0.8, 0.2], vec![0.05, 0.2 * 0.75, 0.2]], Some(0.3), None)
    );
    for (items, cause) in [
        (pie.into(), "has `figs`"),
        ([pie, pie].concat(), "twice"),
        (pie.replace("20", "x"), "line 2"),
    ] {
        assert!(
            dispute.add_profile("c", &profile(&items)).unwrap_err().to_string().contains(cause)
        );
    }
}

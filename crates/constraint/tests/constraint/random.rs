//! Random models with every kind of constraint, against brute force.

use std::collections::BTreeSet;

use gumption_constraint::*;
use gumption_core::{
    Run,
    random::{Generator, IndexedRandom, Rng, generator},
};

use crate::{assignments, listed, seeds, solved};

struct Maker {
    rng: Generator,
    model: Model,
    ints: Vec<Var>,
    booleans: Vec<Var>,
    /// Earlier numbers, so that some are shared.
    made: Vec<Expr>,
}

impl Maker {
    fn new(seed: u64) -> Self {
        let (mut rng, mut model) = (generator(seed), Model::new());
        let int = |index| {
            let low = rng.random_range(-3..=1);
            let domain: Domain = match rng.random_range(0..4) {
                0 => (0..4).map(|_| rng.random_range(-4..=5)).collect(),
                1 if index == 0 => [-40, 0, 1, 30].into(),
                _ => (low..=low + rng.random_range(2..=4)).into(),
            };
            model.int(format!("x{index}"), domain)
        };
        let ints = (0..4).map(int).collect();
        let booleans = vec![model.boolean("a"), model.boolean("b")];
        Self { rng, model, ints, booleans, made: Vec::new() }
    }

    fn numbers(&mut self, depth: u32) -> Vec<Expr> {
        let count = *[0, 1, 2, 2, 3, 3, 3, 3, 4, 4, 5].choose(&mut self.rng).unwrap();
        (0..count).map(|_| self.number(depth)).collect()
    }

    fn number(&mut self, depth: u32) -> Expr {
        let kind = self.rng.random_range(0..if depth == 0 { 6 } else { 23 });
        let depth = depth.saturating_sub(1);
        let made = match kind {
            0 => self.rng.random_range(-2..=4_i64).into(),
            1..=5 => self.ints.choose(&mut self.rng).unwrap().into(),
            6 => self.number(depth) + self.number(depth),
            7 => self.number(depth) - self.number(depth),
            8 => self.number(depth) * self.number(depth),
            9 => self.number(depth) / self.number(depth),
            10 => self.number(depth) % self.number(depth),
            11 => self.number(depth).div_floor(self.number(depth)),
            12 => self.number(depth).modulo(self.number(depth)),
            13 => self.number(depth).abs(),
            14 => min(self.numbers(depth)),
            15 => max(self.numbers(depth)),
            16 => element(self.numbers(depth), self.number(depth)),
            17 => element([3, -1, 3, 25, 0_i64], self.number(depth)),
            18 => self.condition(depth),
            19 => {
                self.ints[1].pow(self.ints[2] - 1)
                    + self.ints[3].pow(self.rng.random_range(0..4_i64))
            }
            20 => self.made.choose(&mut self.rng).cloned().unwrap_or(1.into()),
            21 => self.rng.random_range(-3..=3_i64) * self.number(depth) + 1,
            _ => weighted_sum(
                self.numbers(depth).into_iter().map(|own| (self.rng.random_range(-3..=3), own)),
            ),
        };
        self.made.extend((depth == 0).then(|| made.clone()));
        made
    }

    fn tasks(&mut self) -> Vec<Interval> {
        let starts = self.ints[self.rng.random_range(0..3)..].to_vec();
        let task = |start| {
            let duration = if self.rng.random_bool(0.7) {
                self.rng.random_range(0..4_i64).into()
            } else {
                self.number(0)
            };
            let task = Interval::new(start, duration);
            if self.rng.random_bool(0.3) { task.only_if(self.condition(0)) } else { task }
        };
        starts.into_iter().map(task).collect()
    }

    fn condition(&mut self, depth: u32) -> Expr {
        let kind = self.rng.random_range(0..if depth == 0 { 6 } else { 21 });
        let inner = depth.saturating_sub(1);
        match kind {
            0 => self.booleans.choose(&mut self.rng).unwrap().into(),
            1 => self.number(depth).equals(self.number(depth)),
            2 => self.number(depth).differs_from(self.number(depth)),
            3 => self.number(depth).at_most(self.number(depth)),
            4 => self.number(depth).above(self.number(depth)),
            5 => self
                .number(depth)
                .within((0..5).map(|_| self.rng.random_range(-3..=4)).collect::<Domain>()),
            6 => !self.condition(inner),
            7 => self.condition(inner) & self.condition(inner),
            8 => self.condition(inner) | self.condition(inner) | self.condition(inner),
            9 => self.condition(inner) ^ self.condition(inner),
            10 => self.condition(inner).implies(self.condition(depth)),
            11 => self.condition(0).equals(self.condition(depth)),
            12 => self.number(0).equals(self.number(depth)),
            13 | 14 => all_different(self.numbers(inner)),
            15 => {
                let terms = self.numbers(inner);
                let row =
                    |_| terms.iter().map(|_| self.rng.random_range(-1..=2)).collect::<Vec<i64>>();
                table(&terms, (0..9).map(row).collect::<Vec<_>>())
            }
            16 => circuit(self.ints[..self.rng.random_range(0..=4)].iter().map(|&x| x + 1)),
            17 | 18 => no_overlap(self.tasks()),
            _ => {
                let tasks: Vec<_> =
                    self.tasks().into_iter().map(|task| (task, self.number(0).abs())).collect();
                cumulative(tasks, self.number(0) + 3)
            }
        }
    }

    fn model(mut self, most: usize) -> Model {
        for index in 0..self.rng.random_range(1..=most) {
            let depth = self.rng.random_range(0..=2);
            let condition = self.condition(depth);
            if self.rng.random_bool(0.3) {
                self.model.require(condition);
            } else {
                self.model.require_named(format!("c{}", index % 5), condition);
            }
        }
        if self.rng.random_bool(0.5) {
            use {Branch::*, Pick::*};
            let pick = [InOrder, FewestValues, MostValues, Smallest, Largest].choose(&mut self.rng);
            let branch = [Min, Max, Middle, Random, LowerHalf, UpperHalf].choose(&mut self.rng);
            self.model.search(
                self.model.vars().skip(1).collect::<Vec<_>>(),
                *pick.unwrap(),
                *branch.unwrap(),
            );
            self.model.hint(self.ints[0], 1);
        }
        let (expression, maximise) = (self.number(1) + self.number(0), self.rng.random());
        self.model.objective =
            self.rng.random_bool(0.7).then_some(Objective { expression, maximise });
        self.model
    }
}

fn brute_force(model: &Model) -> Vec<Vec<i64>> {
    assignments(model).into_iter().filter(|values| model.check(values).is_ok()).collect()
}

#[test]
fn enumeration_and_propagation_agree_with_brute_force() {
    let (run, mut satisfiable) = (Run::default(), 0);
    for seed in seeds(300) {
        println!("seed {seed}");
        let model = Model { objective: None, ..Maker::new(seed).model(3) };
        let expected = brute_force(&model);
        satisfiable += usize::from(!expected.is_empty());
        let order = [Order::Ascending, Order::Descending, Order::Any][seed as usize % 3];
        let mut found = listed(&model, order);
        match order {
            Order::Ascending => {}
            Order::Descending => found.reverse(),
            Order::Any => found.sort(),
        }
        assert!(found == expected, "{} found, {} expected", found.len(), expected.len());

        let chosen: Vec<_> = model.vars().skip(3).collect();
        let mut solutions = model.solutions(&chosen, Order::Any, &run).unwrap();
        let count = std::iter::from_fn(|| solutions.next(&run).unwrap()).count();
        assert_eq!(
            count,
            expected.iter().map(|values| &values[3..]).collect::<BTreeSet<_>>().len()
        );

        let domains = model.propagate(&run).unwrap();
        let keeps = |values: &Vec<i64>| {
            domains
                .as_ref()
                .is_some_and(|all| all.iter().zip(values).all(|(own, &value)| own.contains(value)))
        };
        assert!(expected.iter().all(keeps));
    }
    assert!(satisfiable > 100);
}

#[test]
fn optima_and_conflicts_agree_with_brute_force() {
    let (mut optima, mut conflicts) = (0, 0);
    for seed in seeds(400) {
        println!("seed {seed}");
        let model = Maker::new(seed + (1 << 32)).model(6);
        let outcome = solved(&model, 1 + seed as usize % 2);
        let objectives: Vec<_> =
            assignments(&model).iter().filter_map(|values| model.check(values).ok()).collect();
        let maximise = model.objective.as_ref().is_some_and(|own| own.maximise);
        let best = if maximise { objectives.iter().max() } else { objectives.iter().min() };
        let status =
            best.map_or(Status::Impossible, |own| own.map_or(Status::Solved, |_| Status::Optimal));
        assert_eq!((outcome.status, outcome.objective), (status, best.copied().flatten()));
        optima += usize::from(status == Status::Optimal);

        let Some(conflict) = outcome.conflict else { continue };
        let can_hold = |names: &[String]| {
            let mut part = model.clone();
            part.constraints
                .retain(|own| own.name.as_ref().is_none_or(|name| names.contains(name)));
            assignments(&part).iter().any(|values| part.check(values).is_ok())
        };
        assert!(conflict.minimal && !can_hold(&conflict.constraints));
        for dropped in 0..conflict.constraints.len() {
            let mut rest = conflict.constraints.clone();
            rest.remove(dropped);
            assert!(can_hold(&rest));
        }
        conflicts += usize::from(conflict.constraints.len() > 1);
    }
    assert!(optima > 50 && conflicts > 10, "{optima} optima, {conflicts} conflicts");
}

/// Tight enough that the propagators' reasons, and the clauses learned from them, matter.
#[test]
fn crowded_resources_and_permutations_agree_with_brute_force() {
    for seed in seeds(48) {
        println!("seed {seed}");
        let (mut rng, mut model) = (generator(seed), Model::new());
        let step = if seed % 4 == 3 { 1 } else { 2 };
        let domain = |_| (0..5).map(|_| rng.random_range(0..=6 * step)).collect::<Domain>();
        let starts: Vec<_> = (0..6).map(domain).map(|domain| model.int("", domain)).collect();
        let (flag, size) = (model.boolean(""), model.int("", 1..=2));
        let mut tasks: Vec<_> = starts
            .iter()
            .map(|start| Interval::new(start, rng.random_range(1..=2 + seed as i64 % 4)))
            .collect();
        (tasks[0].present, tasks[1].duration) = (flag.into(), size + 1);
        let demands = (0..6)
            .map(|index| if index == 2 { 3 - size } else { rng.random_range(1..=3_i64).into() });
        model.require(match seed % 4 {
            0 => no_overlap(tasks),
            1 => cumulative(tasks.iter().zip(demands), 3),
            2 => cumulative(tasks.iter().zip(demands), size + 2),
            _ if seed % 8 == 3 => all_different(starts.iter().map(Expr::from).chain([size + 2])),
            _ => circuit(starts.iter().map(Expr::from).chain([3 * size - flag])),
        });
        let expected = brute_force(&model);
        assert!(listed(&model, Order::Ascending) == expected);
        model.maximise(weighted_sum(model.vars().map(|own| (rng.random_range(-3..=3), own))));
        assert_eq!(
            solved(&model, 1).objective,
            expected.iter().filter_map(|own| model.check(own).unwrap()).max()
        );
    }
}

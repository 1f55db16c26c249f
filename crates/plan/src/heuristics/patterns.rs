//! Pattern databases under saturated cost partitioning, for plain tasks.
//!
//! A pattern grows from a goal by whatever spoils its own best plan (Rovner, Sievers and Helmert,
//! 2019). Costs are shared out anew for some of the states that the search meets (Seipp, 2021).

use foldhash::fast::RandomState;
use gumption_core::{
    Run,
    random::{Generator, IndexedRandom, Rng},
};
use indexmap::IndexMap;

use super::{
    NONE, UNREACHED,
    projection::{Distances, Projection},
    queue::Queue,
};
use crate::model::{Fact, Model};

/// Patterns stop growing from new goals after so many in a row have added nothing.
const MOST_IDLE: usize = 30;
const MOST_PATTERNS: usize = 400;
const MOST_PARTITIONS: usize = 24;

struct Database {
    projection: Projection,
    /// Under the full costs.
    distances: Distances,
    /// The sum of the costs that it would take for that.
    appetite: f64,
}

pub(crate) struct Patterns<'a> {
    model: &'a Model,
    databases: Vec<Database>,
    /// Each is some databases, with distances that may be added up.
    partitions: Vec<Vec<(usize, Vec<u32>)>>,
    /// The databases that any partition uses, and their numbers for the state at hand.
    used: Vec<usize>,
    numbers: Vec<usize>,
    queue: Queue,
    rng: Generator,
    /// The estimates until the next partition, and between the last two.
    wait: [usize; 2],
}

/// The variables that keep a pattern's best plan from working, but for the `excused`.
fn flaws(model: &Model, database: &Database, start: &[Fact], excused: &[bool]) -> Vec<u32> {
    let (mut state, mut at) = (start.to_vec(), database.projection.number(start));
    let unmet = |state: &[Fact], facts: &[Fact]| {
        let variables = facts
            .iter()
            .filter(|&&own| !model.holds(state, own))
            .map(|&own| model.variable_of[own as usize]);
        Vec::from_iter(variables.filter(|&own| !excused[own as usize]))
    };
    while let [next, label] = database.distances.next[at]
        && next != NONE
    {
        let operators = &database.projection.labels[label];
        let least = operators.iter().map(|&own| model.costs[own as usize]).min();
        let cheapest =
            || operators.iter().copied().filter(|&own| Some(model.costs[own as usize]) == least);
        let Some(operator) = cheapest().find(|&own| unmet(&state, &model.needs[own]).is_empty())
        else {
            return cheapest().flat_map(|own| unmet(&state, &model.needs[own])).collect();
        };
        model.effects[operator]
            .iter()
            .for_each(|&own| state[model.variable_of[own as usize] as usize] = own);
        at = next as usize;
    }
    unmet(&state, &model.goal)
}

impl<'a> Patterns<'a> {
    /// With about `room` transitions in all.
    pub fn new(model: &'a Model, start: &[Fact], room: usize, run: &Run) -> Self {
        let (setters, mut queue, mut rng) =
            (model.effects.inverse(model.variable_of.len()), Queue::new(), run.rng(room as u64));
        let mut known = IndexMap::<Vec<u32>, Option<Database>, RandomState>::default();
        let (mut spent, mut idle, most) = (0, 0, room / (2 * model.goal.len() + 4));
        for (turn, &goal) in model.goal.iter().cycle().enumerate() {
            if spent > room && turn >= model.goal.len()
                || idle > MOST_IDLE
                || known.len() > MOST_PATTERNS
                || run.is_over()
            {
                break;
            }
            idle += 1;
            // Later patterns overlook some variables, so as to differ from the first.
            let share = if turn < model.goal.len() { 0.0 } else { rng.random() };
            let mut excused =
                Vec::from_iter(model.variables.iter().map(|_| rng.random_bool(share)));
            let (mut pattern, mut spoilers) = (Vec::new(), vec![model.variable_of[goal as usize]]);
            while let Some(&variable) = spoilers.choose(&mut rng).filter(|_| !run.is_over()) {
                excused[variable as usize] = true;
                let mut larger = [&pattern[..], &[variable]].concat();
                larger.sort_unstable();
                let size: f64 = larger
                    .iter()
                    .map(|&own| model.variables[own as usize].facts.len() as f64)
                    .product();
                if 4.0 * size <= most as f64 {
                    let built = known.entry(larger.clone()).or_insert_with(|| {
                        let projection = Projection::new(model, &setters, &larger, most);
                        (spent, idle) = (
                            spent
                                + projection
                                    .as_ref()
                                    .map_or(most / 2, |own| own.transitions + own.size),
                            0,
                        );
                        projection.map(|own| Database::new(own, &model.costs, &mut queue))
                    });
                    pattern = if built.is_some() { larger } else { pattern };
                }
                let database = known.get(&pattern).and_then(Option::as_ref);
                spoilers = database.map_or(Vec::new(), |own| flaws(model, own, start, &excused));
            }
        }
        let databases = Vec::from_iter(known.into_values().flatten());
        let (numbers, wait) = (vec![0; databases.len()], [0, spent / 1000]);
        Self {
            model,
            databases,
            partitions: Vec::new(),
            used: Vec::new(),
            numbers,
            queue,
            rng,
            wait,
        }
    }

    /// Gives each database in turn what it needs of the costs that are left: first only for its
    /// estimate of this state, and then for all.
    fn partition(&mut self, state: &[Fact], run: &Run) -> Vec<(usize, Vec<u32>)> {
        let worth = |own: &Database| {
            f64::from(own.distances.costs[own.projection.number(state)]) / own.appetite
        };
        let mut order = Vec::from_iter(
            self.databases
                .iter()
                .map(|own| worth(own) * self.rng.random_range(1.0..1.5))
                .enumerate(),
        );
        order.sort_by(|a, b| b.1.total_cmp(&a.1));
        let (mut costs, mut tables) = (self.model.costs.clone(), vec![Vec::new(); order.len()]);
        for is_first in [true, false] {
            for &(index, _) in order.iter().take_while(|_| !run.is_over()) {
                let projection = &self.databases[index].projection;
                let mut distances = projection.distances(&costs, &mut self.queue).costs;
                let most = if is_first { distances[projection.number(state)] } else { UNREACHED };
                distances
                    .iter_mut()
                    .filter(|own| **own != UNREACHED)
                    .for_each(|own| *own = most.min(*own));
                if most == 0 || distances.iter().all(|&own| own == 0) {
                    continue;
                }
                for (operators, needed) in
                    projection.labels.iter().zip(projection.saturated(&distances))
                {
                    operators.iter().for_each(|&own| costs[own as usize] -= needed);
                }
                distances
                    .iter_mut()
                    .zip(&tables[index])
                    .for_each(|(own, &first)| *own = own.saturating_add(first));
                tables[index] = distances;
            }
        }
        tables.into_iter().enumerate().filter(|own| !own.1.is_empty()).collect()
    }

    /// Nothing in a dead end.
    pub fn estimate(&mut self, state: &[Fact], run: &Run) -> Option<u64> {
        let sum = |tables: &[(usize, Vec<u32>)], number: &dyn Fn(usize) -> usize| {
            tables.iter().map(|(own, table)| u64::from(table[number(*own)])).sum::<u64>()
        };
        self.used
            .iter()
            .for_each(|&own| self.numbers[own] = self.databases[own].projection.number(state));
        let mut best = self
            .partitions
            .iter()
            .map(|own| sum(own, &|index| self.numbers[index]))
            .max()
            .unwrap_or(0);
        self.wait[0] = self.wait[0].saturating_sub(1);
        if self.wait[0] == 0 && self.partitions.len() < MOST_PARTITIONS {
            self.wait = [self.wait[1] * 3 / 2 + 2; 2];
            let tables = self.partition(state, run);
            let own = sum(&tables, &|index| self.databases[index].projection.number(state));
            if own > best {
                self.used.extend(tables.iter().map(|own| own.0));
                self.used.sort_unstable();
                self.used.dedup();
                self.partitions.push(tables);
                best = own;
            }
        }
        let is_dead =
            |own: &Database| own.distances.costs[own.projection.number(state)] == UNREACHED;
        (best < u64::from(UNREACHED) || !self.databases.iter().any(is_dead)).then_some(best)
    }
}

impl Database {
    fn new(projection: Projection, costs: &[u32], queue: &mut Queue) -> Self {
        let distances = projection.distances(costs, queue);
        let taken = projection.labels.iter().zip(projection.saturated(&distances.costs));
        let appetite = taken
            .map(|(operators, cost)| operators.len() as f64 * f64::from(cost))
            .sum::<f64>()
            .max(1.0);
        Self { projection, distances, appetite }
    }
}

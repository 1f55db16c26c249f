//! Local search: flips a variable of a false clause, preferring those that break few others.
//!
//! Balint and Schöning (2012), "Choosing probability distributions for stochastic local search and
//! the role of make versus break" (probSAT). A flip costs the occurrences of its variable.

use gumption_core::{
    Run,
    random::{Generator, IndexedRandom, Rng},
};

use crate::cnf::{Cnf, Literal, slot, tidy, variable};

/// Beyond this many broken clauses, all flips are equally unwelcome.
const MOST_BREAKS: usize = 40;

#[derive(Clone, Copy, Default)]
struct Support {
    true_literals: u32,
    /// The exclusive or of their variables, which names the variable once there is only one.
    variables: u32,
}

pub(crate) struct Walk {
    formula: Cnf,
    occurrences: Vec<Vec<u32>>,
    values: Vec<bool>,
    support: Vec<Support>,
    /// For each variable, the clauses that it alone satisfies.
    breaks: Vec<u32>,
    unsatisfied: Vec<u32>,
    /// Where each false clause stands in `unsatisfied`.
    places: Vec<u32>,
    weights: [f32; MOST_BREAKS + 1],
    steps: u64,
    rng: Generator,
}

/// The weight of a flip by the number of clauses it breaks, for clauses of a typical length.
fn weights(length: usize) -> [f32; MOST_BREAKS + 1] {
    std::array::from_fn(|breaks| match length {
        ..=3 => (0.9 + breaks as f32).powf(-2.06),
        _ => [2.85_f32, 3.7, 5.1, 5.4][length.min(7) - 4].powi(-(breaks as i32)),
    })
}

impl Walk {
    /// Starts from random values, unless the run ends first.
    pub fn new(formula: &Cnf, mut rng: Generator, run: &Run) -> Option<Self> {
        let mut walk = Self {
            formula: Cnf::default(),
            occurrences: vec![vec![]; formula.slots()],
            values: (0..=formula.variables()).map(|_| rng.random()).collect(),
            support: vec![],
            breaks: vec![0; formula.variables() + 1],
            unsatisfied: vec![],
            places: vec![0; formula.len()],
            weights: weights(formula.size().div_ceil(formula.len().max(1))),
            steps: 0,
            rng,
        };
        for (index, clause) in formula.clauses().filter_map(tidy).enumerate() {
            if run.is_over_at(index) {
                return None;
            }
            walk.support.push(Support::default());
            walk.mark_unsatisfied(index as u32);
            for &literal in &clause {
                walk.occurrences[slot(literal)].push(index as u32);
                if walk.values[variable(literal)] == (literal > 0) {
                    walk.gain(index as u32, variable(literal));
                }
            }
            walk.formula.add_clause(clause);
        }
        Some(walk)
    }

    /// Walks until it has a model, or has visited `steps` clauses since it began.
    pub fn until(&mut self, steps: u64, run: &Run) -> Option<Vec<bool>> {
        let mut next_look = self.steps;
        while let Some(&clause) = self.unsatisfied.choose(&mut self.rng) {
            if self.steps >= next_look {
                if self.steps >= steps || run.is_over() {
                    return None;
                }
                next_look = self.steps + 20_000;
            }
            let literal = self.pick(clause)?;
            self.satisfy(literal);
        }
        Some(self.values.clone())
    }

    fn pick(&mut self, clause: u32) -> Option<Literal> {
        let clause = self.formula.clause(clause as usize);
        let weight =
            |&own: &Literal| self.weights[MOST_BREAKS.min(self.breaks[variable(own)] as usize)];
        let mut left = self.rng.random::<f32>() * clause.iter().map(weight).sum::<f32>();
        self.steps += clause.len() as u64;
        let chosen = clause.iter().find(|literal| {
            left -= weight(literal);
            left < 0.0
        });
        chosen.or(clause.last()).copied()
    }

    fn satisfy(&mut self, literal: Literal) {
        let flipped = variable(literal);
        self.values[flipped] = literal > 0;
        let occurrences = std::mem::take(&mut self.occurrences);
        let (gaining, losing) = (&occurrences[slot(literal)], &occurrences[slot(-literal)]);
        gaining.iter().for_each(|&clause| self.gain(clause, flipped));
        losing.iter().for_each(|&clause| self.lose(clause, flipped));
        self.steps += (gaining.len() + losing.len()) as u64;
        self.occurrences = occurrences;
    }

    #[inline]
    fn gain(&mut self, clause: u32, variable: usize) {
        let support = &mut self.support[clause as usize];
        let before = *support;
        support.true_literals += 1;
        support.variables ^= variable as u32;
        self.breaks[before.variables as usize * usize::from(before.true_literals == 1)] -=
            u32::from(before.true_literals == 1);
        if before.true_literals == 0 {
            self.breaks[variable] += 1;
            let place = self.places[clause as usize];
            self.unsatisfied.swap_remove(place as usize);
            if let Some(&moved) = self.unsatisfied.get(place as usize) {
                self.places[moved as usize] = place;
            }
        }
    }

    #[inline]
    fn lose(&mut self, clause: u32, variable: usize) {
        let support = &mut self.support[clause as usize];
        support.true_literals -= 1;
        support.variables ^= variable as u32;
        // Without a branch, which the processor could not predict.
        self.breaks[support.variables as usize * usize::from(support.true_literals == 1)] +=
            u32::from(support.true_literals == 1);
        if support.true_literals == 0 {
            self.breaks[variable] -= 1;
            self.mark_unsatisfied(clause);
        }
    }

    fn mark_unsatisfied(&mut self, clause: u32) {
        self.places[clause as usize] = self.unsatisfied.len() as u32;
        self.unsatisfied.push(clause);
    }
}

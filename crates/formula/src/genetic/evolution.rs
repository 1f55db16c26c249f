//! Generations of programs, whose losses the caller measures.

use std::collections::HashMap;

use gumption_core::{
    Result, ensure,
    random::{self, Generator, IndexedRandom, Rng},
};
use serde::Deserialize;

use super::{Grammar, Program};

/// Python cannot parse calls that are nested much more deeply.
const MOST_DEPTH: usize = 60;
const MOST_POPULATION: usize = 1_000_000;
/// The tries at a child that is new and within the limits.
const TRIES: usize = 8;

/// How programs are bred.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Breeding {
    /// The programs in a generation.
    pub population: usize,
    /// The share of children that take a subtree from a second parent.
    pub crossover: f64,
    /// The share that are mutated. The rest are copies.
    pub mutation: f64,
    /// The programs among which the best becomes a parent.
    pub tournament: usize,
    /// The chance that the smaller of two tournaments' winners is taken: 0.5 is no pressure.
    pub parsimony: f64,
    /// The most functions on a path from the root.
    pub max_depth: usize,
    /// The most nodes.
    pub max_size: usize,
}

impl Default for Breeding {
    fn default() -> Self {
        Self {
            population: 500,
            crossover: 0.65,
            mutation: 0.3,
            tournament: 5,
            parsimony: 0.65,
            max_depth: 12,
            max_size: 100,
        }
    }
}

/// A program and its loss.
#[derive(Debug, Clone, PartialEq)]
pub struct Individual {
    /// The program.
    pub program: Program,
    /// Lower is better. Infinite for a failure.
    pub loss: f64,
}

/// A population: [`Evolution::ask`] for new programs, and [`Evolution::tell`] their losses.
#[derive(Debug, Clone)]
pub struct Evolution {
    grammar: Grammar,
    breeding: Breeding,
    rng: Generator,
    population: Vec<Individual>,
    /// Children whose losses are known, and those that wait for theirs.
    next: Vec<Individual>,
    asked: Vec<Program>,
    front: Vec<Individual>,
}

impl Evolution {
    /// Checks the settings against the grammar.
    pub fn new(grammar: Grammar, breeding: Breeding, seed: u64) -> Result<Self> {
        let Breeding { population, crossover, mutation, tournament, parsimony, max_depth, .. } =
            breeding;
        ensure!(
            (2..=MOST_POPULATION).contains(&population),
            Usage,
            "population must be 2 to {MOST_POPULATION}"
        );
        let are_shares = crossover >= 0.0 && mutation >= 0.0 && crossover + mutation <= 1.0 + 1e-9;
        ensure!(
            are_shares,
            Usage,
            "crossover and mutation must be shares that add up to at most 1"
        );
        ensure!((1..=1000).contains(&tournament), Usage, "tournament must be 1 to 1000");
        ensure!((0.5..=1.0).contains(&parsimony), Usage, "parsimony must be 0.5 to 1");
        let least = grammar.least_depth(grammar.root);
        ensure!(
            (least..=MOST_DEPTH).contains(&max_depth),
            Usage,
            "max_depth must be {least} to {MOST_DEPTH}"
        );
        let (population, next, asked, front) = Default::default();
        let mut evolution = Self {
            grammar,
            breeding,
            rng: random::generator(seed),
            population,
            next,
            asked,
            front,
        };
        let has_room = (0..1000).any(|_| evolution.founder().size() <= evolution.breeding.max_size);
        ensure!(has_room, Usage, "max_size is too small for a program of these types");
        Ok(evolution)
    }

    /// The language.
    pub fn grammar(&self) -> &Grammar {
        &self.grammar
    }

    /// The present generation.
    pub fn population(&self) -> &[Individual] {
        &self.population
    }

    /// The programs so far that no smaller one has matched, by rising size. The last is the best.
    pub fn front(&self) -> &[Individual] {
        &self.front
    }

    /// The next generation's programs that are not in the present one. There is at least one.
    pub fn ask(&mut self) -> &[Program] {
        if !self.asked.is_empty() {
            return &self.asked;
        }
        let mut known = HashMap::<_, _>::from_iter(
            self.population.iter().map(|own| (own.program.key(), Some(own.loss))),
        );
        self.next.extend(self.front.last().cloned());
        while self.next.len() + self.asked.len() < self.breeding.population {
            let draw = self.rng.random::<f64>();
            let is_copy = draw >= self.breeding.crossover + self.breeding.mutation
                && !self.population.is_empty();
            let mut child = None;
            for _ in 0..if is_copy { 0 } else { TRIES } {
                let own = self.child(draw < self.breeding.crossover);
                if own.size() <= self.breeding.max_size && own.depth() <= self.breeding.max_depth {
                    let is_new = !known.contains_key(&own.key());
                    child = Some(own);
                    if is_new {
                        break;
                    }
                }
            }
            let Some(program) =
                child.or_else(|| (!self.population.is_empty()).then(|| self.parent()))
            else {
                continue;
            };
            match *known.entry(program.key()).or_default() {
                Some(loss) => self.next.push(Individual { program, loss }),
                None => self.asked.push(program),
            }
        }
        if self.asked.is_empty() {
            self.asked.extend(self.next.pop().map(|own| own.program));
        }
        &self.asked
    }

    /// Takes a loss for each program that was asked for. NaN counts as a failure.
    pub fn tell(&mut self, losses: &[f64]) -> Result<()> {
        let (told, asked) = (losses.len(), self.asked.len());
        ensure!(told == asked && told > 0, Usage, "{asked} programs wait for a loss, not {told}");
        for (program, &loss) in std::mem::take(&mut self.asked).into_iter().zip(losses) {
            let new =
                Individual { program, loss: if loss.is_nan() { f64::INFINITY } else { loss } };
            let size = new.program.size();
            if new.loss < f64::INFINITY
                && !self.front.iter().any(|own| own.program.size() <= size && own.loss <= loss)
            {
                self.front.retain(|own| own.program.size() < size || own.loss < loss);
                self.front.insert(
                    self.front.partition_point(|own| own.program.size() < size),
                    new.clone(),
                );
            }
            self.next.push(new);
        }
        self.population = std::mem::take(&mut self.next);
        Ok(())
    }

    /// Ramped half-and-half.
    fn founder(&mut self) -> Program {
        let (depth, full) =
            (self.rng.random_range(0..=self.breeding.max_depth.min(5)), self.rng.random());
        self.grammar.grow(self.grammar.root, depth, full, &mut self.rng)
    }

    /// A double tournament: by loss, with ties to the smaller, and then by size.
    fn parent(&mut self) -> Program {
        let Self { population, rng, breeding, .. } = self;
        let mut winners = [(); 2].map(|()| {
            let drawn = (0..breeding.tournament).filter_map(|_| population.choose(rng));
            let best = drawn.min_by(|a, b| {
                a.loss.total_cmp(&b.loss).then(a.program.size().cmp(&b.program.size()))
            });
            &best.expect("there is a population").program
        });
        winners.sort_by_key(|own| own.size());
        winners[usize::from(!rng.random_bool(breeding.parsimony))].clone()
    }

    /// A node among `places` that gives a type, or any: nine times in ten a function, if there is one.
    fn point(
        &mut self,
        program: &Program,
        places: std::ops::Range<usize>,
        kind: Option<usize>,
    ) -> Option<usize> {
        let fits = |&at: &usize| {
            kind.is_none_or(|own| self.grammar.gives[program.nodes[at].primitive] == own)
        };
        let mut options = Vec::from_iter(places.filter(fits));
        if self.rng.random_bool(0.9) && options.iter().any(|&at| program.nodes[at].size > 1) {
            options.retain(|&at| program.nodes[at].size > 1);
        }
        options.choose(&mut self.rng).copied()
    }

    fn child(&mut self, is_crossed: bool) -> Program {
        if self.population.is_empty() {
            return self.founder();
        }
        let parent = self.parent();
        let at = match is_crossed {
            true => self.point(&parent, parent.subtree(0), None).unwrap_or(0),
            false => self.rng.random_range(0..parent.size()),
        };
        let (node, cut) = (parent.nodes[at], parent.subtree(at));
        let kind = self.grammar.gives[node.primitive];
        let graft = match (is_crossed, self.rng.random_range(0..5)) {
            (true, _) => {
                let mate = self.parent();
                self.point(&mate, mate.subtree(0), Some(kind))
                    .map(|own| mate.nodes[mate.subtree(own)].to_vec())
            }
            // A subtree takes its ancestor's place.
            (_, 0) => self
                .point(&parent, at + 1..cut.end, Some(kind))
                .map(|own| parent.nodes[parent.subtree(own)].to_vec()),
            // A new function goes above it.
            (_, 1) => {
                let above = self.grammar.grow(kind, 1, true, &mut self.rng);
                let place = self.point(&above, 1..above.size(), Some(kind));
                place.map(|own| above.spliced(own, &parent.nodes[cut]).nodes)
            }
            // One node changes.
            (_, 2 | 3) => {
                let (grammar, mut nodes) = (&self.grammar, parent.nodes[cut].to_vec());
                if let Some(constant) = grammar.primitives[node.primitive]
                    .constant
                    .filter(|_| self.rng.random_bool(0.8))
                {
                    let step = (constant.range[1] - constant.range[0])
                        * 0.3f64.powi(self.rng.random_range(1..6));
                    nodes[0].value =
                        constant.within(node.value + step * random::normal(&mut self.rng));
                } else {
                    let peers = grammar
                        .giving(kind)
                        .filter(|&own| grammar.takes[own] == grammar.takes[node.primitive]);
                    let other = Vec::from_iter(peers)
                        .choose(&mut self.rng)
                        .copied()
                        .unwrap_or(node.primitive);
                    nodes[0] =
                        super::Node { size: node.size, ..grammar.node(other, &mut self.rng) };
                }
                Some(nodes)
            }
            _ => None,
        };
        let graft = graft.unwrap_or_else(|| {
            self.grammar.grow(kind, self.rng.random_range(0..4), false, &mut self.rng).nodes
        });
        parent.spliced(at, &graft)
    }
}

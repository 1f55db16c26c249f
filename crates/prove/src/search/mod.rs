//! Saturation under one strategy, by the given-clause loop.
//!
//! Only active clauses simplify, as in DISCOUNT and E. A new clause is simplified in order to be
//! weighed, and then kept only as a recipe, as in Waldmeister. It is made again, this time with a
//! record of each step, if its turn ever comes.

mod active;
mod bank;
mod clause;
mod commutative;
mod explain;
mod fingerprints;
mod infer;
mod order;
mod passive;
mod patterns;
mod rewrite;
mod select;
mod setup;
mod simplify;
mod subsume;
mod unify;

use std::sync::Arc;

use gumption_core::Race;

use self::{
    active::Active,
    bank::{Bank, Id, Measure},
    clause::{Clause, Instance, Kind, Literal, Number, Origin, Place, Recipe, State},
    commutative::Laws,
    order::{Order, level},
    passive::{NEVER, Passive, Weights},
    patterns::Cursor,
    simplify::Redundant,
    subsume::{Subsumer, Summary},
    unify::Unifier,
};
use crate::{clausify::Clauses, schedule::Progress, strategy::Strategy, syntax::Sort};

/// Clauses with more symbols or literals than these are dropped.
const MOST_SIZE: u32 = 20_000;
const MOST_LITERALS: usize = 1000;
/// Terms are collected once there are this many, so that most of them stay in the cache.
const FIRST_COLLECTION: usize = 1 << 15;

pub(crate) struct Search {
    input: Arc<Clauses>,
    strategy: Strategy,
    sorts: Vec<Sort>,
    has_equality: bool,
    bank: Bank,
    order: Order,
    clauses: Vec<Clause>,
    // These three go with the clauses, and are apart from them since look-ups read only these.
    states: Vec<State>,
    summaries: Vec<Summary>,
    /// The last trial in which each clause was tested for subsumption.
    tried: Vec<u64>,
    trial: u64,
    active: Active,
    /// The clauses in the indexes, and how many of them have retired.
    indexed: Vec<Number>,
    retired: usize,
    passive: Passive,
    /// Clauses that go before all the passive ones, last first.
    urgent: Vec<Recipe>,
    queue: usize,
    laws: Laws,
    unifier: Unifier,
    subsumer: Subsumer,
    cursor: Cursor,
    /// Whether nothing that might be needed has been left out.
    is_complete: bool,
    next_collection: usize,
    /// The bytes that the clauses take, and the most for them, the terms and the indexes.
    bytes: usize,
    most_bytes: usize,
}

impl Search {
    pub fn work(&self) -> u64 {
        self.bank.work()
    }

    /// Goes on until the work reaches `limit`. After a refutation, the last clause concludes it.
    pub fn advance(&mut self, limit: u64, race: &Race) -> Progress {
        let (mut literals, mut looked) = (Vec::new(), self.work());
        while self.work() < limit && !race.is_over_after(self.work(), &mut looked) {
            let next = self.urgent.pop().or_else(|| self.passive.pop(self.queue, &self.states));
            let Some(recipe) = next else {
                let has_dropped = self.passive.has_dropped || self.unifier.has_given_up;
                return if self.is_complete && !has_dropped {
                    Progress::Satisfied
                } else {
                    Progress::Spent
                };
            };
            self.bank.tick(30);
            let Ok(number) = self.admit(&recipe, &mut literals) else { continue };
            if self.is_final(&literals) {
                return Progress::Refuted;
            } else if let Some(solved) = self.solved_inequation(number, &recipe) {
                self.urgent.push(solved);
                continue;
            }
            self.activate(number);
            for recipe in self.inferences(number) {
                if race.is_over_after(self.work(), &mut looked) {
                    self.is_complete = false;
                    return Progress::Paused;
                } else if self.unify(&recipe) && self.is_allowed(&recipe) {
                    self.enqueue(recipe, &mut literals);
                }
            }
            self.queue = self.passive.turn();
            self.tidy();
            if self.bytes + self.bank.bytes() + self.active.bytes() > self.most_bytes {
                return Progress::Spent;
            }
        }
        Progress::Paused
    }

    /// Whether a clause is empty but for answers.
    fn is_final(&self, literals: &[Literal]) -> bool {
        literals.iter().all(|own| self.order.level(&self.bank, own) == level::ANSWER)
    }

    fn is_too_large(&mut self, literals: &[Literal]) -> bool {
        let size = literals.iter().fold(0, |size, own| own.size(&self.bank).saturating_add(size));
        let is_too_large = size > MOST_SIZE || literals.len() > MOST_LITERALS;
        self.is_complete &= !is_too_large;
        is_too_large
    }

    /// After [`Search::unify`], weighs the conclusion and lets it wait, unless it is redundant.
    fn enqueue(&mut self, recipe: Recipe, literals: &mut Vec<Literal>) {
        self.conclude(&recipe, literals);
        if self.is_too_large(literals) || self.simplify_by_units(literals, None).is_err() {
            return;
        }
        self.bank.tick(20);
        if self.is_final(literals) && recipe.kind != Kind::Revision {
            self.urgent.push(recipe);
        } else {
            self.passive.push(recipe, self.weigh(literals, self.is_supported(&recipe)));
        }
    }

    fn is_supported(&self, recipe: &Recipe) -> bool {
        [recipe.first, recipe.second]
            .iter()
            .any(|own| self.clauses[own.clause as usize].is_supported)
    }

    fn weigh(&self, literals: &[Literal], is_supported: bool) -> Weights {
        let Strategy { larger_side, positive, length, .. } = self.strategy;
        let [plain, relevant] = [Measure::Plain, Measure::Relevant].map(|measure| {
            let weights = literals.iter().map(|own| {
                let [left, right] =
                    [own.left, own.right].map(|side| self.bank.measure(side, measure) as f32);
                let weight = left.max(right) * larger_side + left.min(right) + length;
                if own.positive { weight * positive } else { weight }
            });
            (weights.sum::<f32>() as u16).min(NEVER - 1)
        });
        [plain, relevant, if is_supported { plain } else { NEVER }]
    }

    fn record(
        &mut self,
        literals: &[Literal],
        origin: Origin,
        variables: usize,
        is_supported: bool,
    ) -> Number {
        let premises = origin.premises();
        self.bytes += 160
            + 12 * literals.len()
            + premises.iter().map(|own| 48 + 4 * own.images.len()).sum::<usize>();
        self.clauses.push(Clause { literals: literals.into(), variables, origin, is_supported });
        self.states.push(State::Idle);
        self.summaries.push(Summary::default());
        self.tried.push(0);
        self.clauses.len() as Number - 1
    }

    /// Makes a waiting clause again, simplifies it fully, and records it with its history.
    fn admit(&mut self, recipe: &Recipe, literals: &mut Vec<Literal>) -> Result<Number, Redundant> {
        self.unify(recipe);
        self.conclude(recipe, literals);
        let raw = literals.clone();
        if self.is_too_large(literals) {
            return Err(Redundant);
        }
        // Remembered rewrites settle most clauses quickly, but a retired rule would remove itself.
        if recipe.kind != Kind::Revision {
            self.simplify_by_units(literals, None)?;
        }
        let mut uses = Vec::new();
        if recipe.kind == Kind::Revision || *literals != raw {
            literals.clone_from(&raw);
            self.simplify_by_units(literals, Some(&mut uses))?;
        }
        if self.is_too_large(literals) {
            return Err(Redundant);
        }
        let cuts = self.simplify_by_longer(literals)?;

        let (mut premises, is_supported) = (self.premises(recipe), self.is_supported(recipe));
        let variables = self.unifier.variables;
        if recipe.kind != Kind::Revision {
            let origin = Origin::Inference(recipe.kind.name(), premises);
            let clause = self.record(&raw, origin, variables, is_supported);
            premises =
                vec![Instance { clause, images: (0..variables).map(Id::variable).collect() }];
        }
        let is_changed = *literals != raw;
        uses.sort_unstable();
        uses.dedup();
        premises.extend(uses.into_iter().map(|own| self.instance_of(own)).chain(cuts));
        self.select(literals);
        // Numbering variables as they occur lets clauses share their terms.
        let Self { unifier, bank, .. } = self;
        unifier.reset(variables);
        for own in literals.iter_mut() {
            [own.left, own.right] = [own.left, own.right].map(|side| unifier.apply(bank, side, 0));
        }
        let variables = unifier.variables;
        for image in premises.iter_mut().flat_map(|own| &mut own.images) {
            *image = unifier.apply(bank, *image, 0);
        }
        let origin = match is_changed {
            true => Origin::Inference(Kind::Revision.name(), premises),
            false => Origin::Copy(premises.swap_remove(0)),
        };
        Ok(self.record(literals, origin, variables, is_supported))
    }

    /// The inference that replaces a clause with `X != Y`, or an input clause with `X != term`.
    fn solved_inequation(&self, number: Number, recipe: &Recipe) -> Option<Recipe> {
        let is_input = self.states[recipe.first.clause as usize] == State::Idle;
        let literals = &self.clauses[number as usize].literals;
        let is_solved = |own: &Literal| {
            let binds = |[variable, term]: [Id; 2]| {
                variable.is_variable()
                    && (term.is_variable() || (is_input && !self.bank.contains(term, variable)))
            };
            !own.positive && own.readings().any(binds)
        };
        literals.iter().position(is_solved).map(|at| {
            let [first, second] = [0, 1].map(|side| Place::new(number, at, side));
            Recipe { kind: Kind::EqualityResolution, first, second, target: literals[at].right }
        })
    }

    fn activate(&mut self, number: Number) {
        self.simplify_backward(number);
        let clause = &self.clauses[number as usize];
        self.active.insert(&mut self.bank, number, clause, self.has_equality);
        self.summaries[number as usize] = Summary::of(&self.bank, &clause.literals);
        self.states[number as usize] = State::Active;
        self.indexed.push(number);
        if let [unit] = *clause.literals
            && unit.positive
            && self.strategy.drops_permutations
        {
            self.laws.observe(&self.bank, &unit);
        }
    }

    /// Takes a clause out of the active set and, if it is to be revised, back in when simplified.
    fn retire(&mut self, number: Number, is_revised: bool) {
        self.states[number as usize] = State::Retired;
        self.retired += 1;
        if is_revised {
            self.urgent.push(Recipe::revision(number));
        }
    }

    /// Clears away retired clauses' entries, unused terms and surplus recipes, when they are many.
    fn tidy(&mut self) {
        self.passive.make_room(&self.states);
        if self.bank.len() > self.next_collection {
            let mut roots: Vec<Id> = Vec::new();
            for clause in &self.clauses {
                roots.extend(clause.literals.iter().flat_map(|own| [own.left, own.right]));
                roots.extend(clause.origin.premises().iter().flat_map(|own| &own.images));
            }
            roots.extend(&self.active.results);
            let effort = roots.len();
            self.bank.collect(roots);
            self.next_collection = (FIRST_COLLECTION + 2 * self.bank.len()).max(effort);
        }
        if self.retired > 50 + self.indexed.len() / 3 {
            let newest_rewrite = self.active.newest_rewrite;
            (self.active, self.retired) = (Active::default(), 0);
            self.indexed.retain(|&own| self.states[own as usize] == State::Active);
            for &number in &self.indexed {
                self.active.insert(
                    &mut self.bank,
                    number,
                    &self.clauses[number as usize],
                    self.has_equality,
                );
            }
            self.active.newest_rewrite = newest_rewrite;
        }
    }
}

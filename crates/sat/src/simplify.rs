//! Subsumption, strengthening and bounded variable elimination.
//!
//! Eén and Biere (2005), "Effective preprocessing in SAT through variable and clause elimination".
//! Every new clause is a resolvent of two others, so a refutation of what is left extends to the
//! whole. The work is capped at a multiple of the formula's size.

use std::collections::VecDeque;

use gumption_core::Run;

use crate::{
    cnf::{Cnf, Literal, slot, tidy, variable},
    proof::Log,
};

const LONGEST_RESOLVENT: usize = 20;
/// A variable with more pairs of clauses to resolve is left alone.
const MOST_PAIRS: usize = 2000;

/// The clauses that elimination removed, each beginning with the eliminated literal.
#[derive(Default)]
pub(crate) struct Eliminated(Cnf);

impl Eliminated {
    /// Turns a model of the simplified formula into one of the original.
    pub fn extend(&self, values: &mut [bool]) {
        for clause in (0..self.0.len()).rev().map(|index| self.0.clause(index)) {
            if !clause.iter().any(|&literal| values[variable(literal)] == (literal > 0)) {
                values[variable(clause[0])] = clause[0] > 0;
            }
        }
    }
}

struct Simplifier<'a> {
    /// A removed clause is left empty.
    clauses: Vec<Vec<Literal>>,
    /// A bit for each variable of a clause, modulo 64, to rule out subsumption quickly.
    signatures: Vec<u64>,
    /// May still list removed clauses.
    occurrences: Vec<Vec<u32>>,
    /// Clauses that have not yet been used to subsume others.
    fresh: VecDeque<u32>,
    /// Variables that have lost a clause since they were last tried.
    touched: Vec<bool>,
    eliminated: Eliminated,
    is_refuted: bool,
    work_left: i64,
    log: &'a mut Log,
    run: &'a Run,
}

/// A formula that is satisfiable just if this one is, unless the run ends first.
pub(crate) fn simplify(formula: &Cnf, log: &mut Log, run: &Run) -> Option<(Cnf, Eliminated)> {
    let mut state = Simplifier {
        clauses: vec![],
        signatures: vec![],
        occurrences: vec![vec![]; formula.slots()],
        fresh: VecDeque::new(),
        touched: vec![true; formula.variables() + 1],
        eliminated: Eliminated::default(),
        is_refuted: false,
        work_left: 2_000_000 + 200 * formula.size() as i64,
        log,
        run,
    };
    for (index, clause) in formula.clauses().filter_map(tidy).enumerate() {
        if run.is_over_at(index) {
            return None;
        }
        state.insert(clause);
    }
    state.run();
    if run.is_over() {
        return None;
    }
    let mut rest = Cnf::with_variables(formula.variables());
    for clause in state.clauses.into_iter().filter(|own| !own.is_empty() || state.is_refuted) {
        rest.add_clause(clause);
    }
    Some((rest, state.eliminated))
}

impl Simplifier<'_> {
    fn run(&mut self) {
        self.subsume_with_fresh();
        loop {
            let mut variables: Vec<_> = (1..self.touched.len() as Literal)
                .filter(|&own| std::mem::take(&mut self.touched[variable(own)]))
                .collect();
            if variables.is_empty() {
                return;
            }
            variables.sort_by_cached_key(|&own| self.pairs(own));
            for own in variables {
                if self.must_stop() {
                    return;
                }
                self.eliminate(own);
                self.subsume_with_fresh();
            }
        }
    }

    fn must_stop(&self) -> bool {
        self.is_refuted || self.work_left < 0 || self.run.is_over()
    }

    fn insert(&mut self, clause: Vec<Literal>) {
        let index = self.clauses.len() as u32;
        clause.iter().for_each(|&literal| self.occurrences[slot(literal)].push(index));
        self.signatures.push(clause.iter().fold(0, |bits, &own| bits | 1 << (variable(own) % 64)));
        self.is_refuted |= clause.is_empty();
        if clause.len() == 1 {
            self.fresh.push_front(index)
        } else {
            self.fresh.push_back(index)
        }
        self.clauses.push(clause);
    }

    fn derive(&mut self, clause: Vec<Literal>) {
        self.log.add(clause.iter().copied());
        self.work_left -= clause.len() as i64;
        self.insert(clause);
    }

    fn remove(&mut self, index: u32) -> Vec<Literal> {
        let clause = std::mem::take(&mut self.clauses[index as usize]);
        self.log.delete(clause.iter().copied());
        clause.iter().for_each(|&literal| self.touched[variable(literal)] = true);
        clause
    }

    fn subsume_with_fresh(&mut self) {
        while let Some(index) = self.fresh.pop_front().filter(|_| !self.must_stop()) {
            self.subsume_with(index as usize);
        }
    }

    /// Removes the clauses that contain this one, and shortens those that would but for one sign.
    fn subsume_with(&mut self, index: usize) {
        let lists = |own: Literal| [&self.occurrences[slot(own)], &self.occurrences[slot(-own)]];
        let rarest = (self.clauses[index].iter().map(|&own| lists(own)))
            .min_by_key(|[one, other]| one.len() + other.len());
        let others: Vec<u32> = rarest.into_iter().flatten().flatten().copied().collect();
        self.work_left -= others.len() as i64;
        for other in others {
            let wanting = self.signatures[index] & !self.signatures[other as usize];
            if other as usize == index || wanting != 0 {
                continue;
            }
            let (short, long) = (&self.clauses[index], &self.clauses[other as usize]);
            self.work_left -= long.len() as i64;
            let Some(opposed) = opposed_literal(short, long) else { continue };
            if let Some(opposed) = opposed {
                self.derive(long.iter().copied().filter(|&own| own != opposed).collect());
            }
            self.remove(other);
        }
    }

    fn pairs(&mut self, own: Literal) -> usize {
        let lengths = [own, -own].map(|literal| {
            let list = &mut self.occurrences[slot(literal)];
            self.work_left -= list.len() as i64;
            list.retain(|&index| !self.clauses[index as usize].is_empty());
            list.len()
        });
        lengths[0] * lengths[1]
    }

    /// Replaces the clauses of a variable by their resolvents, if those are no more in number.
    fn eliminate(&mut self, own: Literal) {
        if self.pairs(own) > MOST_PAIRS {
            return;
        }
        let (with, against) = (&self.occurrences[slot(own)], &self.occurrences[slot(-own)]);
        let (mut resolvents, mut joined) = (vec![], vec![]);
        for pair in with.iter().flat_map(|&one| against.iter().map(move |&other| [one, other])) {
            joined.clear();
            let literals = pair.iter().flat_map(|&index| &self.clauses[index as usize]);
            joined.extend(literals.filter(|literal| literal.abs() != own));
            self.work_left -= joined.len() as i64;
            let Some(resolvent) = tidy(&joined) else { continue };
            if resolvent.len() > LONGEST_RESOLVENT || resolvents.len() == with.len() + against.len()
            {
                return;
            }
            resolvents.push(resolvent);
        }
        resolvents.into_iter().for_each(|resolvent| self.derive(resolvent));
        for literal in [own, -own] {
            for index in std::mem::take(&mut self.occurrences[slot(literal)]) {
                let rest = self.remove(index).into_iter().filter(|&other| other != literal);
                self.eliminated.0.add_clause([literal].into_iter().chain(rest));
            }
        }
    }
}

/// If `long` has all of `short`, with at most one sign changed: the changed literal, if any.
fn opposed_literal(short: &[Literal], long: &[Literal]) -> Option<Option<Literal>> {
    let (mut rest, mut opposed) = (long.iter(), None);
    for &literal in short {
        let &found = rest.find(|other| other.abs() >= literal.abs())?;
        if found != literal && (found != -literal || opposed.replace(found).is_some()) {
            return None;
        }
    }
    Some(opposed)
}

//! Finds the premises of learned clauses by unit propagation, from the last clause to the first.
//!
//! Heule, Hunt and Wetzler (2013), "Trimming while checking clausal proofs". Only clauses that the
//! final conflict depends on are examined. A literal that is forced outright becomes a lemma of
//! its own, so that its derivation is given once.

use std::cmp::Reverse;

use foldhash::HashMap;
use gumption_core::{Result, Run};

use super::{Log, faulty};
use crate::cnf::{Cnf, Literal, slot, tidy, variable};

/// A clause's number: the formula's come first, then the log's, then one unit for each variable.
pub(super) type Name = u32;

const ASSUMED: Name = Name::MAX;

/// A clause whose negation leads to a conflict when `hints` are propagated in order.
pub(super) struct Lemma {
    pub name: Name,
    pub clause: Vec<Literal>,
    pub hints: Vec<Name>,
}

enum Event {
    /// With the length of the trail before it.
    Added(Name, usize),
    Deleted(Name),
}

#[derive(Clone, Copy)]
struct Watch {
    clause: Name,
    /// If this literal is true, the clause need not be read.
    blocker: Literal,
}

struct Propagator {
    /// The first two literals of each are watched.
    clauses: Vec<Vec<Literal>>,
    watches: Vec<Vec<Watch>>,
    is_true: Vec<bool>,
    trail: Vec<Literal>,
    /// For each variable with a value, its place on the trail and the clause that forced it.
    causes: Vec<(usize, Name)>,
    is_needed: Vec<bool>,
    is_seen: Vec<bool>,
    first_unit: Name,
}

/// The lemmas that lead to the empty clause, in order.
pub(super) fn justify(formula: &Cnf, log: &Log, run: &Run) -> Result<Vec<Lemma>> {
    let (variables, clauses) = (formula.variables() + 1, formula.len() + log.clauses.len());
    let mut state = Propagator {
        clauses: vec![],
        watches: vec![vec![]; formula.slots()],
        is_true: vec![false; formula.slots()],
        trail: vec![],
        causes: vec![(0, ASSUMED); variables],
        is_needed: vec![false; clauses + variables],
        is_seen: vec![false; variables],
        first_unit: clauses as Name,
    };
    let (events, conflict) = state.replay(formula, log, run)?;
    let hints = state.hints(conflict, state.trail.len());
    // No variable is numbered 0, so the empty clause can have that unit's name.
    let mut lemmas = vec![Lemma { name: state.first_unit, clause: vec![], hints }];
    for event in events.into_iter().rev() {
        run.check()?;
        match event {
            Event::Deleted(name) => state.attach(name),
            Event::Added(name, before) => {
                state.retract_units(before, &mut lemmas);
                if name as usize >= formula.len() {
                    state.detach(name);
                    if state.is_needed[name as usize] {
                        lemmas.push(state.derive(name)?);
                    }
                }
            }
        }
    }
    lemmas.reverse();
    Ok(lemmas)
}

impl Propagator {
    /// Adds and deletes clauses as the search did, until one is false, and names that one.
    fn replay(&mut self, formula: &Cnf, log: &Log, run: &Run) -> Result<(Vec<Event>, Name)> {
        let inputs = formula.clauses().map(|clause| (clause, false));
        let entries = inputs.chain(log.clauses.clauses().zip(log.is_deletion.iter().copied()));
        let (mut events, mut live) = (vec![], HashMap::<_, Vec<Name>>::default());
        for (name, (clause, is_deletion)) in (0..).zip(entries) {
            run.check()?;
            self.clauses.push(vec![]);
            let Some(clause) = tidy(clause) else { continue };
            if is_deletion {
                // A clause that the search shortened in silence is not found, and so is kept.
                if let Some(name) = live.get_mut(&clause).and_then(Vec::pop) {
                    self.detach(name);
                    events.push(Event::Deleted(name));
                }
                continue;
            }
            self.clauses[name as usize].clone_from(&clause);
            live.entry(clause).or_default().push(name);
            events.push(Event::Added(name, self.trail.len()));
            if let Some(conflict) = self.add(name) {
                return Ok((events, conflict));
            }
        }
        Err(faulty())
    }

    fn add(&mut self, name: Name) -> Option<Name> {
        self.attach(name);
        let clause = &self.clauses[name as usize];
        let mut open = clause.iter().filter(|&&literal| !self.is_true[slot(-literal)]);
        match (open.next(), open.next()) {
            (None, _) => Some(name),
            (Some(&unit), None) if !self.is_true[slot(unit)] => {
                self.assign(unit, name);
                self.propagate(self.trail.len() - 1)
            }
            _ => None,
        }
    }

    /// Watches the two literals that will be the first not to be false as the trail is undone.
    fn attach(&mut self, name: Name) {
        let clause = &mut self.clauses[name as usize];
        clause.sort_by_key(|&literal| {
            self.is_true[slot(-literal)].then(|| Reverse(self.causes[variable(literal)].0))
        });
        if let [first, second, ..] = clause[..] {
            self.watches[slot(first)].push(Watch { clause: name, blocker: second });
            self.watches[slot(second)].push(Watch { clause: name, blocker: first });
        }
    }

    fn detach(&mut self, name: Name) {
        for &literal in self.clauses[name as usize].iter().take(2) {
            let watches = &mut self.watches[slot(literal)];
            if let Some(place) = watches.iter().rposition(|watch| watch.clause == name) {
                watches.swap_remove(place);
            }
        }
    }

    fn assign(&mut self, literal: Literal, reason: Name) {
        self.is_true[slot(literal)] = true;
        self.causes[variable(literal)] = (self.trail.len(), reason);
        self.trail.push(literal);
    }

    /// Follows up the trail from `next` on, and names a clause that becomes false.
    fn propagate(&mut self, mut next: usize) -> Option<Name> {
        let mut conflict = None;
        while let Some(&literal) = self.trail.get(next).filter(|_| conflict.is_none()) {
            next += 1;
            let mut watches = std::mem::take(&mut self.watches[slot(-literal)]);
            watches.retain_mut(|watch| {
                if self.is_true[slot(watch.blocker)] || conflict.is_some() {
                    return true;
                }
                let clause = &mut self.clauses[watch.clause as usize];
                let other = clause[0] ^ clause[1] ^ -literal;
                (clause[0], clause[1], watch.blocker) = (other, -literal, other);
                if self.is_true[slot(other)] {
                    return true;
                }
                if let Some(at) = (2..clause.len()).find(|&at| !self.is_true[slot(-clause[at])]) {
                    clause.swap(1, at);
                    self.watches[slot(clause[1])].push(*watch);
                    return false;
                }
                match self.is_true[slot(-other)] {
                    true => conflict = Some(watch.clause),
                    false => self.assign(other, watch.clause),
                }
                true
            });
            self.watches[slot(-literal)] = watches;
        }
        conflict
    }

    /// Undoes the trail to `length`, with a lemma for each forced literal that was needed.
    fn retract_units(&mut self, length: usize, lemmas: &mut Vec<Lemma>) {
        while let Some(&literal) = self.trail[length..].last() {
            self.trail.pop();
            self.is_true[slot(literal)] = false;
            let name = self.first_unit + variable(literal) as Name;
            if self.is_needed[name as usize] {
                let hints = self.hints(self.causes[variable(literal)].1, self.trail.len());
                lemmas.push(Lemma { name, clause: vec![literal], hints });
            }
        }
    }

    fn derive(&mut self, name: Name) -> Result<Lemma> {
        let (clause, forced) = (std::mem::take(&mut self.clauses[name as usize]), self.trail.len());
        for &literal in &clause {
            if !self.is_true[slot(-literal)] {
                self.assign(-literal, ASSUMED);
            }
        }
        let conflict = self.propagate(forced).ok_or_else(faulty)?;
        let hints = self.hints(conflict, forced);
        self.trail.drain(forced..).for_each(|literal| self.is_true[slot(literal)] = false);
        Ok(Lemma { name, clause, hints })
    }

    /// What makes the false literals of `last` false, then `last` itself. All are marked as needed.
    ///
    /// The first `forced` literals of the trail have lemmas of their own.
    fn hints(&mut self, last: Name, forced: usize) -> Vec<Name> {
        let (mut found, mut open) = (vec![], vec![last]);
        while let Some(name) = open.pop() {
            for &literal in &self.clauses[name as usize] {
                let own = variable(literal);
                if !self.is_true[slot(-literal)] || std::mem::replace(&mut self.is_seen[own], true)
                {
                    continue;
                }
                let (place, reason) = self.causes[own];
                found.push((
                    place,
                    if place < forced { self.first_unit + own as Name } else { reason },
                ));
                open.extend((place >= forced && reason != ASSUMED).then_some(reason));
            }
        }
        found.sort_unstable();
        found.iter().for_each(|&(place, _)| self.is_seen[variable(self.trail[place])] = false);
        let reasons = found.into_iter().map(|(_, name)| name).filter(|&name| name != ASSUMED);
        let hints: Vec<_> = reasons.chain([last]).collect();
        hints.iter().for_each(|&name| self.is_needed[name as usize] = true);
        hints
    }
}

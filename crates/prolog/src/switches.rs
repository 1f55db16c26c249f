//! The way to a predicate's clauses: a tree of switches on its arguments, guards, and choices.

use foldhash::HashMap;

use crate::{
    cell::*,
    clauses::Found,
    code::{ANY_KEY, Address, Cases, FAILURE, Fork, Instruction, Register},
    foresight::{Fate, Guard, Known, Shape, Shapes},
    machine::Machine,
};

/// A predicate with more clauses is better served by hashing.
const MOST_CLAUSES: usize = 32;
/// Each further argument could double the tree.
const MOST_NODES: usize = 200;

/// A bit for each of some clauses.
type Set = u32;

fn members(set: Set) -> impl Iterator<Item = usize> {
    (0..MOST_CLAUSES).filter(move |at| set >> at & 1 == 1)
}

struct Switches<'m> {
    machine: &'m mut Machine,
    starts: Vec<Address>,
    /// By argument, and then by clause.
    keys: Vec<Vec<Option<Cell>>>,
    /// By the clauses, the first argument that is yet to be looked at, and what is known.
    made: HashMap<(Set, usize, Shapes), Address>,
}

impl Machine {
    pub(crate) fn link_clauses(&mut self, id: u32) -> Option<Address> {
        let (clauses, arity) = (&self.database[id].clauses, self.database[id].functor.arity());
        (clauses.len() <= MOST_CLAUSES).then_some(())?;
        // A boxed key is a hash, which a switch does not work out.
        let keys =
            |at| clauses.iter().map(|own| own.key(at).filter(|key| key.tag() != HEADER)).collect();
        let (keys, slots) = ((0..arity).map(keys).collect(), Vec::from_iter(clauses.slots()));
        let starts: Vec<Address> = slots
            .into_iter()
            .map(|slot| self.compile(id, Found::Slot(slot)))
            .collect::<Option<_>>()?;
        let all = ((1u64 << starts.len()) - 1) as Set;
        Some(Switches { machine: self, starts, keys, made: HashMap::default() }.way(all, 0, &[]))
    }
}

impl Switches<'_> {
    fn code(&self, clause: usize) -> &[Instruction] {
        &self.machine.code[self.starts[clause] as usize..]
    }

    fn has_room(&self) -> bool {
        self.made.len() < MOST_NODES
    }

    /// Those of some clauses that may be reached and succeed.
    fn viable(&self, set: Set, known: &Known) -> Set {
        let mut kept = 0;
        for clause in members(set) {
            match known.fate(self.code(clause)) {
                Fate::Fails => {}
                Fate::Commits => return kept | 1 << clause,
                Fate::Unknown => kept |= 1 << clause,
            }
        }
        kept
    }

    /// Where to enter a clause: after the tests that are known to hold.
    fn entry(&self, clause: usize, known: &Known) -> Address {
        let passed = self.code(clause).iter().take_while(|own| known.decides(own) == Some(true));
        self.starts[clause] + passed.count() as Address
    }

    /// Code that tries a set of clauses, and tells them apart by the arguments from `first` on.
    fn way(&mut self, set: Set, first: usize, shapes: &[(Register, Shape)]) -> Address {
        let shapes = if self.has_room() { shapes.to_vec() } else { Shapes::new() };
        let known = Known { shapes, guard: None };
        let set = self.viable(set, &known);
        let Some(clause) = members(set).next() else { return FAILURE };
        if set.is_power_of_two() {
            return self.entry(clause, &known);
        }
        let place = (set, first, known.shapes.clone());
        if let Some(&address) = self.made.get(&place) {
            return address;
        }
        let differs = |keys: &Vec<_>| members(set).any(|at| keys[at] != keys[clause]);
        let address = match (first..self.keys.len()).find(|&at| differs(&self.keys[at])) {
            Some(argument) if self.has_room() => self.switch(set, argument, &known.shapes),
            _ => self.in_turn(set, known),
        };
        self.made.insert(place, address);
        address
    }

    fn switch(&mut self, set: Set, argument: usize, shapes: &Shapes) -> Address {
        let (keys, on) = (self.keys[argument].clone(), argument as Register);
        let matching = |key| {
            members(set).filter(|&at| keys[at].is_none() || keys[at] == key).map(|at| 1 << at).sum()
        };
        let mut way = |set, shape: Option<Shape>| {
            let shapes = shapes.iter().copied().chain(shape.map(|shape| (on, shape)));
            self.way(set, argument + 1, &Vec::from_iter(shapes))
        };
        let mut all: Vec<(Cell, Address)> = Vec::new();
        for key in members(set).filter_map(|at| keys[at]) {
            if all.iter().all(|case| case.0 != key) {
                all.push((key, way(matching(Some(key)), Some(Shape::Key(key)))));
            }
        }
        // A recursion meets its compound many times, and its constant once.
        all.sort_by_key(|case| case.0.tag() != FUNCTOR);
        let (unbound, otherwise) = (way(set, Some(Shape::Unbound)), way(matching(None), None));
        let (key, usual) = all.remove(0);
        let cases = Cases { usual, unbound, others: self.machine.cases.len() as u32 };
        self.machine.cases.extend(all.into_iter().chain([(ANY_KEY, otherwise)]));
        self.machine.emit([match self.machine.code[usual as usize] {
            Instruction::OpenLoadLoad { from, args, functor } if (from, functor) == (on, key) => {
                let cases = Cases { usual: usual + 1, ..cases };
                Instruction::SwitchOnPair { on, args, key, cases }
            }
            _ => Instruction::Switch { on, key, cases },
        }])
    }

    /// Code that tries the first of several clauses, and then the rest.
    fn in_turn(&mut self, set: Set, known: Known) -> Address {
        let (clause, rest) = (set.trailing_zeros() as usize, set & (set - 1));
        let (arity, first) = (self.keys.len(), self.entry(clause, &known));
        let (count, otherwise) = (arity as u8, self.way(rest, arity, &known.shapes));
        let choice = Instruction::Try { count, first, otherwise };
        let Some(guard) = Guard::of(&self.machine.code[first as usize..], count) else {
            return self.machine.emit([choice]);
        };
        let guarded = Known { guard: Some(guard), ..known };
        let (first, left) = (self.entry(clause, &guarded), self.viable(set, &guarded) & rest);
        let holds = match left {
            0 => first,
            _ => {
                let left = if self.has_room() { left } else { rest };
                let otherwise = self.way(left, arity, &guarded.shapes);
                self.machine.emit([Instruction::Try { count, first, otherwise }])
            }
        };
        self.machine.emit([guard.instruction(Fork { holds, fails: otherwise }), choice])
    }
}

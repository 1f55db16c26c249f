//! Shared terms: each is stored once, so that equality is identity and its weights are at hand.

use std::cell::Cell;

use hashbrown::HashTable;

use crate::syntax::{Symbol, Term};

/// A term in a [`Bank`], or a variable.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Id(pub u32);

/// Sums over a term's symbols and variables, in the order of [`Measure`].
pub(super) type Measures = [u32; 4];

#[derive(Debug, Clone, Copy)]
pub(super) enum Measure {
    Size,
    /// The weight in the Knuth-Bendix ordering.
    Order,
    /// What it costs in the choice of clauses.
    Plain,
    /// The same, with a discount for what the goal mentions.
    Relevant,
}

const VARIABLE: u32 = 1 << 31;
// A term is a run of words in the arena. These are its fields; its arguments come last.
const HEAD: usize = 0;
const ARITY: usize = 1;
const VARIABLES: usize = 2;
const REDUCT: usize = 3;
const CHECKED: usize = 4;
const MEASURES: usize = 5;
const ARGUMENTS: usize = 9;

impl Id {
    /// The right side of every atom.
    pub const TRUE: Self = Self(0);
    pub const NONE: Self = Self(u32::MAX);

    pub fn variable(number: usize) -> Self {
        Self(VARIABLE | number as u32)
    }

    pub fn is_variable(self) -> bool {
        self.0 >= VARIABLE
    }

    pub fn as_variable(self) -> Option<usize> {
        self.0.checked_sub(VARIABLE).map(|own| own as usize)
    }
}

pub(super) struct Bank {
    arena: Vec<Id>,
    table: HashTable<Id>,
    /// The places of collected terms, by arity.
    vacant: Vec<Vec<Id>>,
    /// The arguments of the terms that are being built.
    pub pending: Vec<Id>,
    symbols: Vec<Measures>,
    variable: Measures,
    /// Elementary steps so far, which share out the time without looking at a clock.
    work: Cell<u64>,
}

fn hash(head: Symbol, arguments: &[Id]) -> u64 {
    let mix = |hash: u64, word: u32| {
        (hash.rotate_left(23) ^ u64::from(word)).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    };
    let mixed = arguments.iter().fold(mix(0, head), |hash, own| mix(hash, own.0));
    mixed ^ (mixed >> 32)
}

fn parts(arena: &[Id], term: Id) -> (Symbol, &[Id]) {
    let fields = &arena[term.0 as usize..];
    (fields[HEAD].0, &fields[ARGUMENTS..ARGUMENTS + fields[ARITY].0 as usize])
}

fn hash_of(arena: &[Id], term: Id) -> u64 {
    let (head, arguments) = parts(arena, term);
    hash(head, arguments)
}

impl Bank {
    pub fn new(symbols: Vec<Measures>, variable: Measures) -> Self {
        let mut arena = vec![Id(0); ARGUMENTS];
        (arena[HEAD], arena[REDUCT]) = (Id(symbols.len() as Symbol), Id::NONE);
        let (table, vacant, pending, work) = Default::default();
        Self { arena, table, vacant, pending, symbols, variable, work }
    }

    pub fn tick(&self, steps: usize) {
        self.work.set(self.work.get() + steps as u64);
    }

    pub fn work(&self) -> u64 {
        self.work.get()
    }

    /// The number of terms.
    pub fn len(&self) -> usize {
        self.table.len()
    }

    /// The bytes that the terms take.
    pub fn bytes(&self) -> usize {
        4 * self.arena.len() + 5 * self.table.capacity()
    }

    /// The term whose arguments are those pending from `start` on, which it takes.
    pub fn finish(&mut self, head: Symbol, start: usize) -> Id {
        self.tick(3);
        let (arguments, arena) = (&self.pending[start..], &self.arena);
        let hash = hash(head, arguments);
        let is_same = |&own: &Id| {
            let (own_head, own) = parts(arena, own);
            own_head == head && own.iter().zip(arguments).all(|(a, b)| a == b)
        };
        let term =
            self.table.find(hash, is_same).copied().unwrap_or_else(|| self.add(head, start, hash));
        self.pending.truncate(start);
        term
    }

    fn add(&mut self, head: Symbol, start: usize, hash: u64) -> Id {
        self.tick(6);
        let arguments = &self.pending[start..];
        let (mut measures, mut variables) = (self.symbols[head as usize], 0);
        for &argument in arguments {
            let own = self.measures(argument);
            measures = std::array::from_fn(|at| measures[at].saturating_add(own[at]));
            variables |= self.variables(argument);
        }
        let term = self.vacant.get_mut(arguments.len()).and_then(Vec::pop).unwrap_or_else(|| {
            let end = self.arena.len();
            self.arena.resize(end + ARGUMENTS + arguments.len(), Id(0));
            Id(end as u32)
        });
        let fields = &mut self.arena[term.0 as usize..][..ARGUMENTS + arguments.len()];
        fields[..MEASURES]
            .copy_from_slice(&[head, arguments.len() as u32, variables, Id::NONE.0, 0].map(Id));
        fields[MEASURES..ARGUMENTS].copy_from_slice(&measures.map(Id));
        fields[ARGUMENTS..].copy_from_slice(arguments);
        self.table.insert_unique(hash, term, |&own| hash_of(&self.arena, own));
        term
    }

    /// The term with the same head as `term`, and each argument changed.
    #[inline(always)]
    pub fn map(&mut self, term: Id, mut change: impl FnMut(&mut Self, Id) -> Id) -> Id {
        let (start, mut is_changed) = (self.pending.len(), false);
        for index in 0..self.field(term, ARITY) as usize {
            let old = Id(self.field(term, ARGUMENTS + index));
            let new = change(self, old);
            self.pending.push(new);
            is_changed |= new != old;
        }
        if is_changed {
            return self.finish(self.head(term), start);
        }
        self.pending.truncate(start);
        term
    }

    fn field(&self, term: Id, field: usize) -> u32 {
        self.arena[term.0 as usize + field].0
    }

    pub fn head(&self, term: Id) -> Symbol {
        self.field(term, HEAD)
    }

    /// The head, unless it is a variable.
    pub fn symbol(&self, term: Id) -> Option<Symbol> {
        (!term.is_variable()).then(|| self.head(term))
    }

    pub fn arguments(&self, term: Id) -> &[Id] {
        if term.is_variable() { &[] } else { parts(&self.arena, term).1 }
    }

    /// A bit for each variable, by its number modulo 32.
    pub fn variables(&self, term: Id) -> u32 {
        if term.is_variable() { 1 << (term.0 % 32) } else { self.field(term, VARIABLES) }
    }

    pub fn is_ground(&self, term: Id) -> bool {
        self.variables(term) == 0
    }

    fn measures(&self, term: Id) -> Measures {
        if term.is_variable() {
            return self.variable;
        }
        let fields = &self.arena[term.0 as usize + MEASURES..][..4];
        std::array::from_fn(|at| fields[at].0)
    }

    pub fn measure(&self, term: Id, measure: Measure) -> u32 {
        match term.is_variable() {
            true => self.variable[measure as usize],
            false => self.field(term, MEASURES + measure as usize),
        }
    }

    pub fn size(&self, term: Id) -> u32 {
        self.measure(term, Measure::Size)
    }

    /// What the term was last rewritten to.
    pub fn reduct(&self, term: Id) -> Option<Id> {
        Some(Id(self.field(term, REDUCT))).filter(|&own| own != Id::NONE)
    }

    pub fn set_reduct(&mut self, term: Id, reduct: Id) {
        self.arena[term.0 as usize + REDUCT] = reduct;
    }

    /// No rule from a clause numbered below this rewrites the term.
    pub fn checked(&self, term: Id) -> u32 {
        self.field(term, CHECKED)
    }

    pub fn set_checked(&mut self, term: Id, rules: u32) {
        self.arena[term.0 as usize + CHECKED] = Id(rules);
    }

    pub fn contains(&self, term: Id, part: Id) -> bool {
        term == part
            || (self.size(term) > self.size(part)
                && self.variables(part) & !self.variables(term) == 0
                && self.arguments(term).iter().any(|&own| self.contains(own, part)))
    }

    /// Adds those of its subterms that are not variables, with repeats.
    pub fn subterms(&self, term: Id, found: &mut Vec<Id>) {
        if !term.is_variable() && term != Id::TRUE {
            found.push(term);
            self.arguments(term).iter().for_each(|&own| self.subterms(own, found));
        }
    }

    /// Stores a tree. Its variables are numbered by their places in `variables`, which grows.
    pub fn import(&mut self, term: &Term, variables: &mut Vec<u32>) -> Id {
        match term {
            Term::Var(name) => {
                Id::variable(variables.iter().position(|own| own == name).unwrap_or_else(|| {
                    variables.push(*name);
                    variables.len() - 1
                }))
            }
            Term::App(head, arguments) => {
                let start = self.pending.len();
                for argument in arguments {
                    let argument = self.import(argument, variables);
                    self.pending.push(argument);
                }
                self.finish(*head, start)
            }
        }
    }

    pub fn export(&self, term: Id) -> Term {
        let arguments = || self.arguments(term).iter().map(|&own| self.export(own)).collect();
        term.as_variable()
            .map_or_else(|| Term::App(self.head(term), arguments()), |own| Term::Var(own as u32))
    }

    /// Frees every term that is not within one of the `roots`. The others stay where they are.
    pub fn collect(&mut self, mut roots: Vec<Id>) {
        // Terms are longer than eight words, so each has an eighth of its own.
        let mut is_live = vec![false; self.arena.len() / 8 + 1];
        while let Some(term) = roots.pop() {
            if !term.is_variable() && !std::mem::replace(&mut is_live[term.0 as usize / 8], true) {
                roots.extend(self.arguments(term));
            }
        }
        self.table.clear();
        self.vacant.iter_mut().for_each(Vec::clear);
        let mut start = ARGUMENTS;
        while start < self.arena.len() {
            let (term, arity) = (Id(start as u32), self.arena[start + ARITY].0 as usize);
            if is_live[start / 8] {
                self.set_reduct(term, Id::NONE);
                let rehash = |own: &Id| hash_of(&self.arena, *own);
                self.table.insert_unique(rehash(&term), term, rehash);
            } else {
                self.vacant.resize_with(self.vacant.len().max(arity + 1), Vec::new);
                self.vacant[arity].push(term);
            }
            start += ARGUMENTS + arity;
        }
    }
}

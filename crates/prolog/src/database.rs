//! The procedures, and changes to them.
//!
//! The library's procedures are apart from the user's, who may define any name but ISO's anew
//! without changing what the library calls.

use std::ops::{Index, IndexMut};

use foldhash::HashMap;
use gumption_term::Name;

use crate::{
    atoms::{NECK, QUALIFIED, TRUE},
    cell::*,
    clauses::{Clause, Clauses, Found},
    code::{Address, LINK, RESELECT, Routine},
    errors::{Outcome, Thrown},
    machine::{MOST_ARITY, Machine},
    natives::Native,
    tabling::Tabling,
};

/// What a clause costs beyond its record.
const CLAUSE_BYTES: usize = 160;

/// The predicates of ISO Prolog, by arity, but for `call/N`. A program cannot redefine them.
const PROTECTED: [&str; 6] = [
    "! true fail false repeat halt nl flush_output at_end_of_stream",
    "\\+ throw once halt var nonvar atom number integer float atomic compound callable ground \
     acyclic_term current_predicate asserta assertz retract retractall abolish current_input \
     current_output set_input set_output close flush_output at_end_of_stream get_char peek_char \
     put_char get_code peek_code put_code get_byte peek_byte put_byte nl read write writeq \
     write_canonical",
    ", ; -> *-> = \\= == \\== @< @> @=< @>= is < > =< >= =:= =\\= =.. unify_with_occurs_check \
     subsumes_term copy_term term_variables sort keysort clause atom_length atom_chars atom_codes \
     char_code number_chars number_codes close stream_property set_stream_position get_char \
     peek_char put_char get_code peek_code put_code get_byte peek_byte put_byte read read_term write \
     writeq write_canonical write_term char_conversion current_char_conversion set_prolog_flag \
     current_prolog_flag",
    "catch compare functor arg findall bagof setof atom_concat open read_term write_term op current_op",
    "open",
    "sub_atom",
];

/// A file, from 1, and a line.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Place {
    pub file: u32,
    pub line: u32,
}

impl Place {
    pub const NOWHERE: Self = Self { file: 0, line: 0 };

    pub fn cell(self) -> Cell {
        Cell::small(i64::from(self.file) << 32 | i64::from(self.line))
    }

    pub fn of(value: i64) -> Self {
        Self { file: (value >> 32) as u32, line: value as u32 }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub enum Definition {
    #[default]
    None,
    Static,
    Dynamic,
    Native(u16),
    Routine(Routine),
}

#[derive(Debug)]
pub struct Procedure {
    /// An atom, if it has no arguments.
    pub functor: Cell,
    pub definition: Definition,
    pub clauses: Clauses,
    pub tabling: Option<Tabling>,
    /// The code that runs its clauses, once it is linked.
    pub body: Address,
    /// The instructions that call it.
    pub callers: Vec<Address>,
    pub is_library: bool,
}

impl Procedure {
    pub fn is_defined(&self) -> bool {
        !matches!(self.definition, Definition::None)
    }

    pub fn is_dynamic(&self) -> bool {
        matches!(self.definition, Definition::Dynamic)
    }
}

#[derive(Debug, Default)]
pub struct Database {
    pub procedures: Vec<Procedure>,
    /// Where a call of each goes.
    pub entries: Vec<Address>,
    /// What the user's goals call. The procedures of ISO are here too.
    pub user: HashMap<Cell, u32>,
    pub library: HashMap<Cell, u32>,
    pub natives: Vec<(Cell, Native)>,
    pub files: Vec<Name>,
    pub bytes: usize,
}

impl Index<u32> for Database {
    type Output = Procedure;

    #[inline(always)]
    fn index(&self, id: u32) -> &Procedure {
        &self.procedures[id as usize]
    }
}

impl IndexMut<u32> for Database {
    #[inline(always)]
    fn index_mut(&mut self, id: u32) -> &mut Procedure {
        &mut self.procedures[id as usize]
    }
}

impl Database {
    pub fn records(&self) -> impl Iterator<Item = &[Cell]> {
        self.procedures.iter().flat_map(|own| own.clauses.records())
    }

    /// The user's own procedures, oldest first.
    pub fn defined(&self) -> impl Iterator<Item = &Procedure> {
        self.procedures.iter().filter(|own| !own.is_library && own.is_defined())
    }

    /// What a user's goal would run.
    pub fn resolved(&self, functor: Cell) -> Option<u32> {
        let defined = |table: &HashMap<Cell, u32>| {
            table.get(&functor).copied().filter(|&id| self[id].is_defined())
        };
        defined(&self.user).or_else(|| defined(&self.library))
    }

    /// `file:line`.
    pub fn place(&self, place: Place) -> Option<String> {
        Some(format!("{}:{}", self.files.get(place.file.checked_sub(1)? as usize)?, place.line))
    }

    /// A source without a name is like the library: no error or proof cites it.
    pub fn file(&mut self, name: &str) -> u32 {
        if name.is_empty() {
            return 0;
        }
        let known = self.files.iter().position(|own| **own == *name);
        1 + known.unwrap_or_else(|| {
            self.files.push(name.into());
            self.files.len() - 1
        }) as u32
    }
}

/// How a clause comes to be added.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Addition {
    Library,
    Loaded,
    AssertedFirst,
    AssertedLast,
}

impl Machine {
    #[inline]
    pub(crate) fn procedure(&mut self, functor: Cell, is_library: bool) -> u32 {
        let Database { procedures, entries, user, library, .. } = &mut self.database;
        *if is_library { library } else { user }.entry(functor).or_insert_with(|| {
            self.atoms.pin(functor.name());
            let (definition, clauses, tabling) = Default::default();
            procedures.push(Procedure {
                functor,
                definition,
                clauses,
                tabling,
                body: LINK,
                callers: Vec::new(),
                is_library,
            });
            entries.push(LINK);
            entries.len() as u32 - 1
        })
    }

    /// Makes ISO's predicates the user's too.
    pub(crate) fn protect_standard(&mut self) {
        let named = PROTECTED
            .iter()
            .zip(0..)
            .flat_map(|(names, arity)| names.split(' ').map(move |name| (name, arity)));
        for (name, arity) in named.chain((1..=8).map(|arity| ("call", arity))) {
            let functor = self.functor_named(name, arity);
            self.database.user.insert(functor, self.database.library[&functor]);
        }
    }

    /// Modules are not kept apart, so `lists:append` is `append`.
    #[inline]
    pub(crate) fn unqualified(&self, term: Cell) -> Cell {
        let mut term = self.heap.resolve(term);
        for _ in 0..8 {
            if self.heap.root(term) != QUALIFIED || self.heap.arg(term, 0).tag() != ATOM {
                break;
            }
            term = self.heap.arg(term, 1);
        }
        term
    }

    pub(crate) fn head_and_body(&self, clause: Cell) -> (Cell, Cell) {
        match self.unqualified(clause) {
            rule if self.heap.root(rule) == NECK => {
                (self.unqualified(self.heap.arg(rule, 0)), self.heap.arg(rule, 1))
            }
            fact => (fact, TRUE),
        }
    }

    /// The functor of a goal or a head.
    #[inline]
    pub(crate) fn functor_of(&mut self, goal: Cell) -> Outcome<Cell> {
        match self.heap.root(goal) {
            _ if !goal.is_callable() => Err(self.type_error("callable", goal)),
            functor if functor.arity() > MOST_ARITY => Err(self.representation_error("max_arity")),
            functor => Ok(functor),
        }
    }

    pub(crate) fn protected(&mut self, action: &str, kind: &str, functor: Cell) -> Thrown {
        let indicator = self.indicator(functor);
        self.permission_error(action, kind, indicator)
    }

    /// The user's procedure, made if need be. Under `is_dynamic` it must be so, or new.
    #[inline]
    pub(crate) fn define(&mut self, functor: Cell, is_dynamic: bool) -> Outcome<u32> {
        self.check_unsealed()?;
        let id = self.procedure(functor, false);
        let own = &mut self.database[id];
        if own.is_library || (is_dynamic && own.is_defined() && !own.is_dynamic()) {
            return Err(self.protected("modify", "static_procedure", functor));
        } else if !own.is_defined() {
            own.definition = if is_dynamic { Definition::Dynamic } else { Definition::Static };
            self.relink(id);
            if self.database.library.contains_key(&functor) {
                self.forget_code();
            }
        }
        Ok(id)
    }

    pub(crate) fn relink(&mut self, id: u32) {
        self.database[id].body = LINK;
        self.set_entry(id, LINK);
    }

    /// Has the user's clauses compiled anew, since what they had inlined has changed.
    pub(crate) fn forget_code(&mut self) {
        for id in 0..self.database.procedures.len() as u32 {
            self.database[id].clauses.forget_code();
            self.relink(id);
        }
    }

    pub(crate) fn add_clause(&mut self, clause: Cell, how: Addition) -> Outcome<()> {
        let (head, body) = self.head_and_body(clause);
        let functor = self.functor_of(head)?;
        let body = if body == TRUE { body } else { self.prepared(body, None)? };
        let (id, place) = match how {
            Addition::Library => (self.procedure(functor, true), Place::NOWHERE),
            Addition::Loaded => (self.define(functor, false)?, self.loading),
            _ => (self.define(functor, true)?, Place::NOWHERE),
        };
        let mut terms = std::mem::take(&mut self.scratch);
        terms.clear();
        terms.extend(self.heap.args(head).iter().chain([&body]));
        let mut record = Vec::with_capacity(terms.len());
        self.record_tree(&terms, &mut record, |_| {})?;
        self.scratch = terms;
        self.database.bytes += CLAUSE_BYTES + 8 * record.len();
        let own = &mut self.database[id];
        own.clauses.add(Clause::new(record.into(), place), how == Addition::AssertedFirst);
        if !own.is_dynamic() {
            own.definition = Definition::Static;
            self.relink(id);
        }
        Ok(())
    }

    /// As [`crate::heap::Heap::record_tree`], with an error for a term that is cyclic or too large.
    #[inline]
    pub(crate) fn record_tree(
        &mut self,
        terms: &[Cell],
        out: &mut Vec<Cell>,
        each: impl FnMut(Cell),
    ) -> Outcome<()> {
        if self.heap.record_tree(terms, out, self.limits.stack_bytes / 32, each) {
            Ok(())
        } else if terms.iter().all(|&term| self.heap.is_acyclic(term)) {
            Err(self.resource_error("stack_overflow"))
        } else {
            Err(self.representation_error("acyclic_term"))
        }
    }

    /// Whether some choice is still going through a procedure's clauses.
    #[inline]
    pub(crate) fn is_watched(&self, id: u32) -> bool {
        let choice = self.choices.get(self.database[id].clauses.watcher);
        choice.is_some_and(|choice| choice.owner == id && choice.resume == RESELECT)
    }

    pub(crate) fn remove_clause(&mut self, id: u32, slot: u32) {
        let is_watched = self.is_watched(id);
        let length = self.database[id].clauses.get(Found::Slot(slot)).record.len();
        self.database.bytes -= CLAUSE_BYTES + 8 * length;
        self.database[id].clauses.remove(slot, is_watched);
    }

    pub(crate) fn remove_clauses(&mut self, id: u32, is_doomed: impl Fn(&Clause) -> bool) {
        let clauses = &self.database[id].clauses;
        let doomed = clauses.slots().zip(clauses.iter()).filter(|own| is_doomed(own.1));
        for slot in Vec::from_iter(doomed.map(|own| own.0)) {
            self.remove_clause(id, slot);
            self.relink(id);
        }
    }
}

//! Goals that wait for a variable, and wake when it is bound.
//!
//! Such a variable is the first argument of a record, `'$attended'(Var, IsWoken, Waiting, Domain,
//! Constraints)`. The heap notes its binding, and the goals run before the next one that could tell.
//! Those checks are compiled in only once a program mentions a predicate that needs them.

use gumption_term::Term;

use crate::{
    atoms::{ATTENDED, NIL, TRUE},
    cell::*,
    code::{Address, FAILURE, PROCEED},
    errors::Outcome,
    machine::Machine,
    natives::Table,
};

/// The record of a variable on which something waits.
#[derive(Debug, Clone, Copy)]
pub struct Record(Cell);

/// A record's arguments. `Waiting` and `Constraints` are lists of `(IsDone, Goal, Shown)` terms.
#[derive(Debug, Clone, Copy)]
pub enum Field {
    Value,
    IsWoken,
    Waiting,
    Domain,
    Constraints,
}

const ALL_RECORDS: &str = "$attended";

pub const NATIVES: Table = &[
    ("$enable_waking", 0, |m, _| {
        m.enable_waking();
        Ok(true)
    }),
    ("$wait_on", 2, |m, [variable, waiting, ..]| {
        let record = m.attend(variable)?;
        m.prepend(record, Field::Waiting, waiting);
        Ok(true)
    }),
    ("$first_binding", 3, |m, [a, b, pair, ..]| {
        let Some(both) = m.heap.first_binding(a, b) else { return Ok(false) };
        let variables = m.heap.list(both.into_iter().filter(|own| own.is_variable()));
        Ok(m.heap.unify(pair, variables))
    }),
];

/// `'$wake'`. Finite domains are seen to here, and other goals in Prolog.
pub fn wake(machine: &mut Machine) -> Outcome<Address> {
    let mut waiting = Vec::new();
    while !machine.heap.woken.is_empty() {
        let mut records = Vec::new();
        for address in std::mem::take(&mut machine.heap.woken) {
            // Backtracking may have undone the binding since.
            let variable = Cell::tagged(REFERENCE, address);
            if let Some(record) = machine.record_of(variable)
                && machine.heap.cells[address] != variable
                && machine.field(record, Field::IsWoken) != TRUE
            {
                machine.set_field(record, Field::IsWoken, TRUE);
                waiting.push(machine.field(record, Field::Waiting));
                records.push(record);
            }
        }
        if !machine.follow_bindings(&records)? {
            return Ok(FAILURE);
        }
    }
    waiting.retain(|&list| list != NIL);
    if waiting.is_empty() {
        return Ok(PROCEED);
    }
    machine.x[0] = machine.heap.list(waiting);
    let functor = machine.functor_named("$wake_each", 1);
    let procedure = machine.procedure(functor, true);
    machine.call(procedure)
}

impl Machine {
    /// Turns waking on, if a clause or a goal may need it.
    pub(crate) fn notice_waiting(&mut self, term: &Term) {
        let waits = |own: &Term| {
            matches!(own.parts(), Some(("dif", [] | [_] | [_, _]) | ("freeze" | "when", [_, _])))
        };
        if !self.heap.is_attentive() && term.subterms().any(waits) {
            self.enable_waking();
        }
    }

    pub(crate) fn enable_waking(&mut self) {
        if !self.heap.is_attentive() {
            self.heap.become_attentive();
            self.add_to_library(include_str!("library/coroutines.pl"));
            self.forget_code();
        }
    }

    pub(crate) fn record_of(&self, variable: Cell) -> Option<Record> {
        let address = variable.index();
        self.heap.is_attended(address).then(|| Record(Cell::tagged(STRUCTURE, address - 1)))
    }

    pub(crate) fn field(&self, record: Record, field: Field) -> Cell {
        self.heap.arg(record.0, field as usize)
    }

    pub(crate) fn set_field(&mut self, record: Record, field: Field, value: Cell) {
        self.heap.assign(record.0.index() + 1 + field as usize, value);
    }

    pub(crate) fn prepend(&mut self, record: Record, field: Field, item: Cell) {
        let list = self.heap.list_with_tail([item], self.field(record, field));
        self.set_field(record, field, list);
    }

    /// The items of a list of goals that are not done.
    pub(crate) fn pending(&self, record: Record, field: Field) -> Vec<Cell> {
        let mut items = Vec::new();
        self.heap.each_item(self.field(record, field), |item| {
            items.extend(self.heap.arg(item, 0).is_variable().then_some(item))
        });
        items
    }

    /// The record of a variable, which is made if need be.
    pub(crate) fn attend(&mut self, variable: Cell) -> Outcome<Record> {
        let variable = self.heap.resolve(variable);
        if !variable.is_variable() {
            return Err(self.type_error("variable", variable));
        } else if let Some(record) = self.record_of(variable) {
            return Ok(record);
        }
        let own = Cell::tagged(REFERENCE, self.heap.cells.len() + 1);
        let record = self.heap.compound(ATTENDED, &[own, NIL, NIL, NIL, NIL]);
        self.heap.bind(variable, own);
        // This list also keeps the collector from parting a variable from its record.
        let key = self.functor_named(ALL_RECORDS, 0);
        let earlier = self.global(key)?.unwrap_or(NIL);
        let all = self.heap.list_with_tail([record], earlier);
        self.set_backtrackable(key, all)?;
        Ok(Record(record))
    }

    /// The domains and goals that are still waiting, on which the answer of the query at a level depends.
    pub(crate) fn conditions(&mut self, level: usize) -> Vec<Cell> {
        let (key, mut records) = (self.functor_named(ALL_RECORDS, 0), Vec::new());
        let all = self.global(key).ok().flatten().unwrap_or(NIL);
        let first = self.choices[level].heap;
        self.heap
            .each_item(all, |own| records.extend((own.index() >= first).then_some(Record(own))));
        let (mut domains, mut goals, mut seen) =
            (Vec::new(), Vec::new(), foldhash::HashSet::default());
        for record in records.into_iter().rev() {
            if self.field(record, Field::IsWoken) != TRUE {
                domains.extend(self.domain_goal(record));
                let lists = [Field::Constraints, Field::Waiting].map(|at| self.pending(record, at));
                let items = lists.into_iter().flat_map(|own| own.into_iter().rev());
                goals
                    .extend(items.filter(|&own| seen.insert(own)).map(|own| self.heap.arg(own, 2)));
            }
        }
        [domains, goals].concat()
    }

    /// A table would take the answers that constraints leave for all those of the call.
    pub(crate) fn check_unattended(&mut self, variable: Cell) -> Outcome<()> {
        match self.record_of(variable) {
            Some(_) => {
                Err(self.error(&Term::new("type_error", ["free_of_attvar".into(), Term::Var(0)])))
            }
            None => Ok(()),
        }
    }
}

//! Constraints over integers. They narrow their variables' domains as they are posted and as
//! variables are bound, and labelling hands them to the constraint solver.
//!
//! A constraint is kept as `'$fd'(IsDone, Constraint, Shown)` in the record of each of its variables.

mod formula;
mod model;
mod narrowing;
mod search;
mod span;

use std::collections::VecDeque;

use foldhash::HashSet;
use gumption_constraint::Domain;

use crate::{
    atoms::{NIL, TRUE, TUPLE},
    cell::*,
    coroutines::{Field, Record},
    errors::{Outcome, Thrown},
    machine::Machine,
    natives::Table,
};
use narrowing::{Finding, Verdict, narrow};
pub use search::Search;
use span::{ENDLESS, Span, complement};

/// Bounds can chase each other for ever. What is left undone is found when labelling.
const MOST_REVISIONS: usize = 20_000;

pub const NATIVES: Table = &[
    ("$fd_enable", 0, |m, _| {
        m.enable_waking();
        let known = m.functor_named("$fd_operators", 0);
        if m.database.resolved(known).is_none() {
            m.add_to_library(include_str!("../library/finite.pl"));
            m.forget_code();
        }
        Ok(true)
    }),
    ("$fd", 1, |m, [constraint, ..]| m.post(constraint)),
    ("$fd_facts", 5, |m, [term, wanted @ ..]| {
        let facts = m.facts(term);
        Ok(wanted.into_iter().zip(facts).all(|(wanted, own)| m.heap.unify(wanted, own)))
    }),
    ("$fd_begin", 3, search::begin),
    ("$fd_next", 2, search::next),
    ("$fd_end", 1, search::end),
];

/// The constraints that are due to be looked at.
#[derive(Default)]
struct Agenda {
    queue: VecDeque<Cell>,
    queued: HashSet<Cell>,
}

impl Agenda {
    fn add(&mut self, items: impl IntoIterator<Item = Cell>) {
        self.queue.extend(items.into_iter().filter(|&own| self.queued.insert(own)));
    }
}

impl Machine {
    fn stored_domain(&self, record: Record) -> Option<Domain> {
        let ends =
            self.heap.args(Some(self.field(record, Field::Domain)).filter(|&own| own != NIL)?);
        Some(Domain::of_ranges(ends.chunks(2).map(|own| (own[0].value(), own[1].value()))))
    }

    fn domain_of(&self, variable: Cell) -> Domain {
        let stored = self.record_of(variable).and_then(|record| self.stored_domain(record));
        stored.unwrap_or_else(|| Span::ALL.domain())
    }

    /// Keeps a variable or an integer within a domain, and gives whether it can be.
    fn restrict(&mut self, term: Cell, domain: &Domain, agenda: &mut Agenda) -> Outcome<bool> {
        let term = self.heap.resolve(term);
        if !term.is_variable() {
            let value = self.whole_number(term).ok_or_else(|| self.type_error("integer", term))?;
            return Ok(Span::of_integer(&value).domain().intersection(domain).bounds().is_some());
        }
        let record = self.attend(term)?;
        let old = self.stored_domain(record);
        let new = old.as_ref().map_or_else(|| domain.clone(), |old| old.intersection(domain));
        match new.bounds() {
            None => return Ok(false),
            // Waking then sees to its constraints.
            Some((low, high)) if low == high => return Ok(self.heap.unify(term, Cell::small(low))),
            Some(_) if old.as_ref() == Some(&new) => return Ok(true),
            Some(_) => {}
        }
        let ends = new.ranges().iter().flat_map(|&(low, high)| [low, high].map(Cell::small));
        let stored = self.heap.compound(TUPLE, &Vec::from_iter(ends));
        self.set_field(record, Field::Domain, stored);
        agenda.add(self.pending(record, Field::Constraints));
        Ok(true)
    }

    /// The value of a brief sum or product of small integers.
    fn small_value(&self, term: Cell, depth: u8) -> Option<i64> {
        let function = match self.signature(term) {
            _ if term.tag() == INTEGER => return Some(term.value()),
            ("+", 2) => i64::checked_add,
            ("-", 2) => i64::checked_sub,
            ("*", 2) => i64::checked_mul,
            _ => return None,
        };
        let argument = |at| self.small_value(self.heap.arg(term, at), depth.checked_sub(1)?);
        function(argument(0)?, argument(1)?)
    }

    /// A short cut for the comparisons of a program that merely calculates.
    fn calculate(&mut self, constraint: Cell) -> Option<bool> {
        let by = self.comparison(constraint)?;
        let sides = [0, 1].map(|at| self.heap.arg(constraint, at));
        let (variable, value) = match sides.map(|own| self.small_value(own, 4)) {
            [Some(a), Some(b)] => return Some(by.allows(a.cmp(&b))),
            [_, Some(value)] => (sides[0], value),
            [value, None] => (sides[1], value?),
        };
        (variable.is_variable() && self.signature(constraint).0 == "#=").then_some(())?;
        Some(self.heap.unify(variable, Cell::integer(value)?))
    }

    fn post(&mut self, constraint: Cell) -> Outcome<bool> {
        if let Some(holds) = self.calculate(constraint) {
            return Ok(holds);
        }
        let (is_done, mut agenda) = (self.heap.variable(), Agenda::default());
        let item = self.term("$fd", &[is_done, constraint, constraint]);
        let holds = self.revise(item, &mut agenda)?;
        if holds && self.heap.resolve(is_done).is_variable() {
            for variable in self.heap.variables(constraint, usize::MAX) {
                let is_new = self
                    .record_of(variable)
                    .is_none_or(|own| self.field(own, Field::Domain) == NIL);
                if is_new {
                    self.restrict(variable, &Span::ALL.domain(), &mut agenda)?;
                }
                let record = self.attend(variable)?;
                self.prepend(record, Field::Constraints, item);
            }
            agenda.add([item]);
        }
        Ok(holds && self.propagate(agenda)?)
    }

    /// Sees to the domains and constraints of variables that have been bound.
    pub(crate) fn follow_bindings(&mut self, records: &[Record]) -> Outcome<bool> {
        let mut agenda = Agenda::default();
        for &record in records {
            let Some(domain) = self.stored_domain(record) else { continue };
            let (value, items) =
                (self.field(record, Field::Value), self.pending(record, Field::Constraints));
            if value.is_variable() {
                let heir = self.attend(value)?;
                items.iter().for_each(|&item| self.prepend(heir, Field::Constraints, item));
            }
            if !self.restrict(value, &domain, &mut agenda)? {
                return Ok(false);
            }
            agenda.add(items);
        }
        self.propagate(agenda)
    }

    fn propagate(&mut self, mut agenda: Agenda) -> Outcome<bool> {
        for revision in 1..=agenda.queue.len() + MOST_REVISIONS {
            let Some(item) = agenda.queue.pop_front() else { break };
            agenda.queued.remove(&item);
            if revision % 256 == 0 && (self.run.is_over() || self.host.is_interrupted()) {
                return Err(Thrown::Stop);
            } else if self.heap.arg(item, 0).is_variable() && !self.revise(item, &mut agenda)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Applies what one constraint says, and gives whether it can still hold.
    fn revise(&mut self, item: Cell, agenda: &mut Agenda) -> Outcome<bool> {
        let constraint = self.heap.arg(item, 1);
        let verdict = match self.signature(constraint) {
            ("all_different" | "all_distinct", 1) => self.keep_apart(constraint)?,
            _ if self.is_global(constraint) => self.ask_solver(constraint)?,
            _ => narrow(&self.formula(constraint)?, |variable| self.domain_of(variable)),
        };
        let findings = match verdict {
            Verdict::Holds => return Ok(self.heap.unify(self.heap.arg(item, 0), TRUE)),
            Verdict::Fails => return Ok(false),
            Verdict::Open(findings) => findings,
        };
        for finding in findings {
            let holds = match finding {
                Finding::Within(term, domain) => self.restrict(term, &domain, agenda)?,
                Finding::Equals(term, value) => {
                    let value = self.heap.number(&value);
                    self.heap.unify(term, value)
                }
            };
            if !holds {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Takes each value that is known from the others. `all_distinct` also asks the solver.
    fn keep_apart(&mut self, constraint: Cell) -> Outcome<Verdict> {
        let mut items = self.items(self.heap.arg(constraint, 0))?;
        items.sort_by(|&a, &b| self.heap.compare(a, b, &self.atoms, false));
        if items.windows(2).any(|pair| self.heap.are_identical(pair[0], pair[1])) {
            return Ok(Verdict::Fails);
        }
        let (open, known) = items.split_at(items.partition_point(|own| own.is_variable()));
        if open.is_empty() {
            return Ok(Verdict::Holds);
        }
        let spans = known
            .iter()
            .filter_map(|&own| self.whole_number(own))
            .map(|own| Span::of_integer(&own));
        let left = complement(&spans.filter_map(Span::only).map(|own| own as i64).collect());
        let mut findings =
            Vec::from_iter(open.iter().map(|&own| Finding::Within(own, left.clone())));
        if self.signature(constraint).0 == "all_distinct" {
            match self.ask_solver(constraint)? {
                Verdict::Open(more) => findings.extend(more),
                verdict => return Ok(verdict),
            }
        }
        Ok(Verdict::Open(findings))
    }

    fn end_term(&mut self, end: i64) -> Cell {
        match end {
            ENDLESS => self.atoms.atom("sup"),
            _ if end == -ENDLESS => self.atoms.atom("inf"),
            _ => Cell::small(end),
        }
    }

    fn domain_term(&mut self, domain: &Domain) -> Cell {
        let mut whole = None;
        for &(low, high) in domain.ranges() {
            let ends = [low, high].map(|end| self.end_term(end));
            let range = if low == high { ends[0] } else { self.term("..", &ends) };
            whole = Some(whole.map_or(range, |before| self.term("\\/", &[before, range])));
        }
        whole.unwrap_or(NIL)
    }

    /// `X in Domain`, unless that says nothing which the variable's constraints do not.
    pub(crate) fn domain_goal(&mut self, record: Record) -> Option<Cell> {
        let domain = self.stored_domain(record)?;
        (domain != Span::ALL.domain() || self.pending(record, Field::Constraints).is_empty())
            .then_some(())?;
        let parts = [self.field(record, Field::Value), self.domain_term(&domain)];
        Some(self.term("in", &parts))
    }

    /// The domain, least value, greatest value and count of values of a variable or an integer.
    fn facts(&mut self, term: Cell) -> [Cell; 4] {
        if !term.is_variable() {
            return [self.term("..", &[term, term]), term, term, Cell::small(1)];
        }
        let domain = self.domain_of(term);
        let (low, high) = domain.bounds().unwrap_or_default();
        let size = if high.max(-low) == ENDLESS { ENDLESS } else { domain.size() as i64 };
        [self.domain_term(&domain), self.end_term(low), self.end_term(high), self.end_term(size)]
    }
}

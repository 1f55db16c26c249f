//! Hands constraints to the solver, as a model.
//!
//! A constraint that the solver cannot take, since a number in it is too large, is left out. It is
//! still checked when its variables are bound.

use std::cmp::Ordering;

use foldhash::{HashMap, HashSet};
use gumption_constraint::{self as solver, Expr, Interval, LIMIT, Model, Term as _, Var};
use gumption_core::Error;
use gumption_term::Number;

use super::{
    formula::{Formula, Node, Operation},
    narrowing::{Finding, Verdict},
};
use crate::{
    cell::*,
    coroutines::Field,
    errors::{Outcome, Thrown},
    machine::Machine,
};

#[derive(Default)]
struct Translation {
    model: Model,
    numbers: HashMap<Cell, Var>,
    /// The heap's variable for each of the model's.
    variables: Vec<Cell>,
}

fn is_small(value: i64) -> bool {
    (-LIMIT..=LIMIT).contains(&value)
}

fn calculated(operation: Operation, a: &Expr, b: &Expr) -> Expr {
    match operation {
        Operation::Add => a + b,
        Operation::Subtract => a - b,
        Operation::Multiply => a * b,
        Operation::Quotient => a / b,
        Operation::Div => a.div_floor(b),
        Operation::Mod => a.modulo(b),
        Operation::Rem => a % b,
        Operation::Power if b.as_constant().is_some_and(|by| by >= 0) => a.pow(b),
        // Dividing by a condition takes the value from a power that is a fraction.
        Operation::Power => a.pow(b) / (b.at_least(0) | a.abs().equals(1)),
        Operation::Min => solver::min([a, b]),
        Operation::Max => solver::max([a, b]),
        Operation::Abs => a.abs(),
    }
}

impl Translation {
    /// A variable or an integer, if the solver can take it.
    fn value(&mut self, machine: &Machine, term: Cell) -> Option<Expr> {
        if !term.is_variable() {
            return (term.tag() == INTEGER && is_small(term.value())).then(|| term.value().into());
        }
        if !self.numbers.contains_key(&term) {
            let domain = machine.domain_of(term);
            domain.bounds().filter(|&(low, high)| is_small(low) && is_small(high))?;
            self.numbers.insert(term, self.model.int("", domain));
            self.variables.push(term);
        }
        Some(self.numbers[&term].into())
    }

    fn values(&mut self, machine: &Machine, list: Cell) -> Option<Vec<Expr>> {
        let mut items = Vec::new();
        machine.heap.each_item(list, |item| items.push(self.value(machine, item)));
        items.into_iter().collect()
    }

    fn formula(&mut self, machine: &Machine, formula: &Formula) -> Option<Expr> {
        let mut made: Vec<Expr> = Vec::new();
        for node in &formula.0 {
            made.push(match *node {
                Node::Constant(Number::Int(value)) if is_small(value) => value.into(),
                Node::Constant(_) => return None,
                Node::Undefined => Expr::from(1) / 0,
                Node::Variable(cell) | Node::Truth(cell) => self.value(machine, cell)?,
                Node::Calculate(operation, [a, b]) => calculated(operation, &made[a], &made[b]),
                Node::Compare(by, [a, b]) => {
                    let magnitude = match formula.0[a] {
                        Node::Calculate(Operation::Abs, [inner, _]) => Some(&made[inner]),
                        _ => None,
                    };
                    let (a, b) = (&made[a], &made[b]);
                    match [Ordering::Less, Ordering::Equal, Ordering::Greater]
                        .map(|own| by.allows(own))
                    {
                        [true, false, false] => a.below(b),
                        [true, true, _] => a.at_most(b),
                        // The solver propagates these two far better than a magnitude.
                        [true, false, true]
                            if let Some(inner) = magnitude
                                && b.as_constant() >= Some(0) =>
                        {
                            inner.differs_from(b) & inner.differs_from(-b)
                        }
                        [true, false, true] => a.differs_from(b),
                        [false, true, false] => a.equals(b),
                        [false, true, true] => a.at_least(b),
                        [false, false, _] => a.above(b),
                    }
                }
                Node::Within(at, ref domain) => made[at].within(domain.clone()),
                Node::Connect(table, [a, b]) => {
                    let unlike =
                        |at: usize, bit: u8| if bit == 1 { !&made[at] } else { made[at].clone() };
                    match table {
                        0b0011 => !&made[a],
                        0b1000 => &made[a] & &made[b],
                        0b0110 => &made[a] ^ &made[b],
                        0b1001 => made[a].equals(&made[b]),
                        // The others are false in one row alone.
                        _ => {
                            let row = table.trailing_ones() as u8;
                            unlike(a, row >> 1) | unlike(b, row & 1)
                        }
                    }
                }
            });
        }
        made.pop()
    }

    fn global(&mut self, machine: &Machine, term: Cell) -> Option<Expr> {
        let arg = |term, at| machine.heap.arg(term, at);
        let items = |list| {
            let mut items = Vec::new();
            machine.heap.each_item(list, |item| items.push(item));
            items
        };
        Some(match machine.signature(term).0 {
            "circuit" => {
                solver::circuit(self.values(machine, arg(term, 0))?.iter().map(|own| own - 1))
            }
            "element" => {
                let [index, value] = [0, 2].map(|at| self.value(machine, arg(term, at)));
                solver::element(self.values(machine, arg(term, 1))?, index? - 1).equals(value?)
            }
            "tuples_in" => {
                let rows = items(arg(term, 1))
                    .into_iter()
                    .map(|row| self.values(machine, row)?.iter().map(Expr::as_constant).collect());
                let rows: Vec<Vec<i64>> = rows.collect::<Option<_>>()?;
                solver::table(self.values(machine, arg(arg(term, 0), 0))?, rows)
            }
            "cumulative" => {
                let tasks = items(arg(term, 0)).into_iter().map(|task| {
                    let [start, duration, demand] =
                        [0, 1, 3].map(|at| self.value(machine, arg(task, at)));
                    Some((Interval::new(start?, duration?), demand?))
                });
                let tasks: Vec<_> = tasks.collect::<Option<_>>()?;
                solver::cumulative(tasks, self.value(machine, arg(arg(arg(term, 1), 0), 0))?)
            }
            _ => solver::all_different(self.values(machine, arg(term, 0))?),
        })
    }
}

impl Machine {
    pub(super) fn is_global(&self, constraint: Cell) -> bool {
        matches!(
            self.signature(constraint),
            ("all_different" | "all_distinct" | "circuit", 1)
                | ("tuples_in" | "cumulative", 2)
                | ("element", 3)
        )
    }

    /// What the solver's propagation makes of one constraint on whole lists.
    pub(super) fn ask_solver(&mut self, constraint: Cell) -> Outcome<Verdict> {
        let mut own = Translation::default();
        let condition = own.global(self, constraint);
        let is_ground = own.variables.is_empty();
        let found = condition.map(|condition| {
            own.model.require(condition);
            own.model.propagate(&self.run)
        });
        match found {
            Some(Err(Error::Stopped)) => Err(Thrown::Stop),
            Some(Ok(None)) => Ok(Verdict::Fails),
            Some(Ok(Some(_))) if is_ground => Ok(Verdict::Holds),
            Some(Ok(Some(domains))) => Ok(Verdict::Open(
                own.variables
                    .into_iter()
                    .zip(domains)
                    .map(|(own, domain)| Finding::Within(own, domain))
                    .collect(),
            )),
            _ if self.heap.variables(constraint, 1).is_empty() => {
                Err(self.representation_error("solver_integer"))
            }
            _ => Ok(Verdict::Open(Vec::new())),
        }
    }

    /// A model of some variables, which come first in it, and of all that is linked to them.
    pub(super) fn translated(&mut self, wanted: &[Cell]) -> Outcome<Option<Model>> {
        let (mut own, mut seen) = (Translation::default(), HashSet::default());
        if wanted.iter().any(|&variable| own.value(self, variable).is_none()) {
            return Ok(None);
        }
        let mut next = 0;
        while let Some(record) = own.variables.get(next).map(|&own| self.record_of(own)) {
            let items = record.map(|record| self.pending(record, Field::Constraints));
            for item in items.into_iter().flatten().filter(|&item| seen.insert(item)) {
                let constraint = self.heap.arg(item, 1);
                let condition = match self.is_global(constraint) {
                    true => own.global(self, constraint),
                    false => self.formula(constraint).map(|formula| own.formula(self, &formula))?,
                };
                condition.into_iter().for_each(|condition| own.model.require(condition));
            }
            next += 1;
        }
        Ok(Some(own.model))
    }
}

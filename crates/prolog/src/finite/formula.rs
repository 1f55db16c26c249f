//! A constraint on integers, read from the heap as a list in which arguments come before their users.

use gumption_constraint::Domain;
use gumption_term::{
    Number,
    arithmetic::{self, Comparison, Fault, Function},
    deeper,
};

use super::span::{ENDLESS, EXACT};
use crate::{cell::*, errors::Outcome, machine::Machine};

/// A term with more parts is taken for cyclic.
const MOST_NODES: usize = 1 << 22;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Operation {
    Add,
    Subtract,
    Multiply,
    /// `//`, which rounds towards zero.
    Quotient,
    Div,
    Mod,
    Rem,
    Power,
    Min,
    Max,
    Abs,
}

#[derive(Debug, Clone)]
pub enum Node {
    Constant(Number),
    /// Such as `1 // 0`. The comparison around it is false.
    Undefined,
    Variable(Cell),
    /// A variable that stands for a condition, and so is 0 or 1.
    Truth(Cell),
    Calculate(Operation, [usize; 2]),
    Compare(Comparison, [usize; 2]),
    Within(usize, Domain),
    /// Its value is the bit of the table at twice the first argument plus the second.
    Connect(u8, [usize; 2]),
}

/// The last node is the whole.
#[derive(Debug, Default)]
pub struct Formula(pub Vec<Node>);

impl Formula {
    fn push(&mut self, node: Node) -> usize {
        self.0.push(node);
        self.0.len() - 1
    }

    pub fn constant(&self, at: usize) -> Option<&Number> {
        if let Node::Constant(value) = &self.0[at] { Some(value) } else { None }
    }
}

impl Machine {
    fn check_depth(&mut self, formula: &Formula, depth: usize) -> Outcome<()> {
        if formula.0.len() > MOST_NODES || depth > self.heap.cells.len().min(MOST_NODES) {
            return Err(self.representation_error("constraint_size"));
        }
        Ok(())
    }

    pub(super) fn formula(&mut self, condition: Cell) -> Outcome<Formula> {
        let mut formula = Formula::default();
        self.read_condition(self.heap.resolve(condition), &mut formula, 0).map(|_| formula)
    }

    /// The name and arity of a compound or an atom.
    pub(super) fn signature(&self, term: Cell) -> (&str, usize) {
        let functor = self.heap.root(term);
        if term.is_callable() { (self.atoms.name(functor), functor.arity()) } else { ("", 0) }
    }

    pub(super) fn comparison(&self, term: Cell) -> Option<Comparison> {
        Comparison::named(match self.signature(term) {
            ("#=", 2) => "=:=",
            ("#\\=", 2) => "=\\=",
            (name, 2) => name.strip_prefix('#')?,
            _ => return None,
        })
    }

    /// Reads the first and last arguments, which may be the same one.
    fn read_arguments(
        &mut self,
        term: Cell,
        read: fn(&mut Self, Cell, &mut Formula, usize) -> Outcome<usize>,
        formula: &mut Formula,
        depth: usize,
    ) -> Outcome<[usize; 2]> {
        self.check_depth(formula, depth)?;
        let arity = self.heap.root(term).arity();
        let mut argument = |at| deeper(|| read(self, self.heap.arg(term, at), formula, depth + 1));
        let first = argument(0)?;
        Ok([first, if arity == 2 { argument(1)? } else { first }])
    }

    fn read_condition(
        &mut self,
        term: Cell,
        formula: &mut Formula,
        depth: usize,
    ) -> Outcome<usize> {
        let table = match self.signature(term) {
            _ if term.is_variable() => return Ok(formula.push(Node::Truth(term))),
            _ if [0, 1].map(Cell::small).contains(&term) => {
                return Ok(formula.push(Node::Constant(Number::Int(term.value()))));
            }
            ("#\\", 1) => 0b0011,
            ("#\\", 2) => 0b0110,
            ("#/\\", 2) => 0b1000,
            ("#\\/", 2) => 0b1110,
            ("#==>", 2) => 0b1011,
            ("#<==", 2) => 0b1101,
            ("#<==>", 2) => 0b1001,
            ("in", 2) => {
                let value = self.read_expression(self.heap.arg(term, 0), formula, depth)?;
                let domain = self.read_domain(self.heap.arg(term, 1))?;
                return Ok(formula.push(Node::Within(value, domain)));
            }
            _ => {
                let by = self.comparison(term);
                let by = by.ok_or_else(|| self.domain_error("clpfd_reifiable_expression", term))?;
                let args = self.read_arguments(term, Self::read_expression, formula, depth)?;
                return Ok(formula.push(Node::Compare(by, args)));
            }
        };
        let args = self.read_arguments(term, Self::read_condition, formula, depth)?;
        Ok(formula.push(Node::Connect(table, args)))
    }

    /// A part without variables is worked out exactly.
    fn read_expression(
        &mut self,
        term: Cell,
        formula: &mut Formula,
        depth: usize,
    ) -> Outcome<usize> {
        use Operation::*;
        let (name, arity) = self.signature(term);
        let operation = match (name, arity) {
            _ if term.is_variable() => return Ok(formula.push(Node::Variable(term))),
            _ if let Some(value) = self.whole_number(term) => {
                return Ok(formula.push(Node::Constant(value)));
            }
            ("+", 2) => Add,
            ("-", 1 | 2) => Subtract,
            ("*", 2) => Multiply,
            ("//", 2) => Quotient,
            ("div", 2) => Div,
            ("mod", 2) => Mod,
            ("rem", 2) => Rem,
            ("^", 2) => Power,
            ("min", 2) => Min,
            ("max", 2) => Max,
            ("abs", 1) => Abs,
            _ => return Err(self.domain_error("clpfd_expression", term)),
        };
        let function = arithmetic::function(name, arity, true);
        let [a, b] = self.read_arguments(term, Self::read_expression, formula, depth)?;
        let value = match (function, formula.constant(a), formula.constant(b)) {
            (Some(Function::Unary(function)), Some(a), _) => Some(function(a)),
            (Some(Function::Binary(function)), Some(a), Some(b)) => Some(function(a, b)),
            _ => None,
        };
        let is_undefined = [a, b].iter().any(|&at| matches!(formula.0[at], Node::Undefined));
        let node = match (value, &formula.0[a], &formula.0[b]) {
            (Some(Err(fault @ Fault::TooLarge)), ..) => return Err(self.error(&fault.term())),
            (Some(Ok(Number::Float(_)) | Err(_)), ..) => Node::Undefined,
            (Some(Ok(value)), ..) => Node::Constant(value),
            _ if is_undefined => Node::Undefined,
            _ if (operation, arity) == (Subtract, 1) => {
                Node::Calculate(Subtract, [formula.push(Node::Constant(Number::Int(0))), a])
            }
            (_, Node::Variable(x), Node::Variable(y)) if operation == Multiply && x == y => {
                Node::Calculate(Power, [a, formula.push(Node::Constant(Number::Int(2)))])
            }
            _ => Node::Calculate(operation, [a, b]),
        };
        Ok(formula.push(node))
    }

    pub(super) fn whole_number(&self, term: Cell) -> Option<Number> {
        self.heap.as_number(term).filter(|own| !matches!(own, Number::Float(_)))
    }

    /// An integer, `Low..High`, or a union of those.
    fn read_domain(&mut self, whole: Cell) -> Outcome<Domain> {
        let (mut waiting, mut ranges) = (vec![whole], Vec::new());
        for _ in 0..MOST_NODES {
            let Some(term) = waiting.pop() else { return Ok(Domain::of_ranges(ranges)) };
            let ends = match self.signature(term) {
                ("\\/", 2) => {
                    waiting.extend([0, 1].map(|at| self.heap.arg(term, at)));
                    continue;
                }
                ("..", 2) => [0, 1].map(|at| self.heap.arg(term, at)),
                _ => [term; 2],
            };
            let mut end = |term: Cell, endless, sign| match self.whole_number(term) {
                Some(Number::Int(value)) if value.unsigned_abs() < EXACT as u64 => Ok(value),
                Some(_) => Err(self.representation_error("domain_bound")),
                None if self.signature(term) == (endless, 0) => Ok(ENDLESS * sign),
                None if term.is_variable() => Err(self.instantiation_error()),
                None => Err(self.type_error("clpfd_domain", whole)),
            };
            ranges.push((end(ends[0], "inf", -1)?, end(ends[1], "sup", 1)?));
        }
        Err(self.representation_error("constraint_size"))
    }
}

//! What one formula says of its variables: ranges go up from the leaves, and then down from the root.
//!
//! Benhamou et al. (1999), "Revising hull and box consistency". Time O(nodes).

use std::cmp::Ordering::{self, Equal, Greater, Less};

use gumption_constraint::Domain;
use gumption_term::{Number, arithmetic::Comparison};

use super::{
    formula::{Formula, Node, Operation},
    span::{Span, complement},
};
use crate::cell::Cell;

const TRUE: Span = Span { low: 1.0, high: 1.0 };

/// What a variable must be.
#[derive(Debug)]
pub enum Finding {
    Within(Cell, Domain),
    Equals(Cell, Number),
}

#[derive(Debug)]
pub enum Verdict {
    Holds,
    Fails,
    Open(Vec<Finding>),
}

struct Narrowing<'a, F> {
    formula: &'a Formula,
    domain_of: F,
    spans: Vec<Span>,
    /// Whether a node has a value for all values of its variables.
    is_total: Vec<bool>,
    /// Whether a node must have a value within its span.
    is_needed: Vec<bool>,
    findings: Vec<Finding>,
}

pub fn narrow(formula: &Formula, domain_of: impl Fn(Cell) -> Domain) -> Verdict {
    let (count, (spans, is_total, findings)) = (formula.0.len(), Default::default());
    let mut own =
        Narrowing { formula, domain_of, spans, is_total, is_needed: vec![false; count], findings };
    for node in &formula.0 {
        let (span, is_total) = own.upward(node);
        own.spans.push(span);
        own.is_total.push(is_total);
    }
    let is_settled = |node: &Node| match node {
        Node::Truth(cell) => Span::of_domain(&(own.domain_of)(*cell)) == Span::new(0.0, 1.0),
        _ => true,
    };
    if own.spans[count - 1] == TRUE && formula.0.iter().all(is_settled) {
        return Verdict::Holds;
    }
    own.require(count - 1, TRUE);
    for at in (0..count).rev() {
        if own.is_needed[at] && own.spans[at].is_empty() {
            return Verdict::Fails;
        } else if own.is_needed[at] {
            own.downward(&formula.0[at], own.spans[at]);
        }
    }
    Verdict::Open(own.findings)
}

/// The pairs of truth values within two spans, each with what a table makes of it.
fn rows(table: u8, [a, b]: [Span; 2]) -> impl Iterator<Item = [f64; 3]> + Clone {
    let all = (0..4).map(move |row| [row >> 1, row & 1, table >> row & 1].map(f64::from));
    all.filter(move |row| a.has(row[0]) && b.has(row[1]))
}

fn hull(truths: impl Iterator<Item = f64> + Clone) -> Span {
    let has = |value| truths.clone().any(|own| own == value);
    Span::of_truth(has(0.0), has(1.0))
}

impl<F: Fn(Cell) -> Domain> Narrowing<'_, F> {
    fn values(&self, at: usize) -> Domain {
        match self.formula.0[at] {
            Node::Variable(cell) => (self.domain_of)(cell),
            _ => self.spans[at].domain(),
        }
    }

    fn may_be(&self, order: Ordering, [a, b]: [usize; 2]) -> bool {
        match (&self.formula.0[a], &self.formula.0[b]) {
            (Node::Undefined, _) | (_, Node::Undefined) => false,
            (Node::Constant(a), Node::Constant(b)) => a.compare(b) == Some(order),
            (Node::Variable(a), Node::Variable(b)) if a == b => order == Equal,
            _ if order == Less => self.spans[a].low < self.spans[b].high,
            _ if order == Greater => self.spans[a].high > self.spans[b].low,
            _ => self.values(a).intersection(&self.values(b)).bounds().is_some(),
        }
    }

    fn upward(&self, node: &Node) -> (Span, bool) {
        use Operation::*;
        let are_total = |args: &[usize]| args.iter().all(|&at| self.is_total[at]);
        let span = match *node {
            Node::Constant(ref value) => Span::of_integer(value),
            Node::Undefined => return (Span::ALL, false),
            Node::Variable(cell) => Span::of_domain(&(self.domain_of)(cell)),
            Node::Truth(cell) => {
                let domain = (self.domain_of)(cell);
                Span::of_truth(domain.contains(0), domain.contains(1))
            }
            Node::Calculate(operation, args) => {
                let [a, b] = args.map(|at| self.spans[at]);
                let (span, is_defined) = match operation {
                    Add => (a.plus(b), true),
                    Subtract => (a.minus(b), true),
                    Multiply => (a.times(b), true),
                    Quotient => (a.over(b, f64::trunc), !b.has(0.0)),
                    Div => (a.over(b, f64::floor), !b.has(0.0)),
                    Mod => (b.remainders(b), !b.has(0.0)),
                    Rem => (a.remainders(b), !b.has(0.0)),
                    Power => (a.power(b), b.low >= 0.0),
                    Min => (Span::new(a.low.min(b.low), a.high.min(b.high)), true),
                    Max => (Span::new(a.low.max(b.low), a.high.max(b.high)), true),
                    Abs => (a.magnitude(), true),
                };
                return (span, is_defined && are_total(&args));
            }
            Node::Compare(by, args) => {
                let may = |holds| {
                    let mut orders = [Less, Greater, Equal].into_iter();
                    orders.any(|order| by.allows(order) == holds && self.may_be(order, args))
                };
                Span::of_truth(may(false) || !are_total(&args), may(true))
            }
            Node::Within(at, ref domain) => {
                let meets = |other: &Domain| self.values(at).intersection(other).bounds().is_some();
                let is_defined = !matches!(self.formula.0[at], Node::Undefined);
                Span::of_truth(
                    meets(&complement(domain)) || !self.is_total[at],
                    meets(domain) && is_defined,
                )
            }
            Node::Connect(table, args) => {
                hull(rows(table, args.map(|at| self.spans[at])).map(|row| row[2]))
            }
        };
        (span, true)
    }

    fn require(&mut self, at: usize, span: Span) {
        (self.spans[at], self.is_needed[at]) = (self.spans[at].meet(span), true);
    }

    /// Holes in a domain reach a variable only where the rest of a sum is known.
    fn exclude(&mut self, at: usize, value: f64) {
        let mut waiting = vec![(at, value)];
        while let Some((at, value)) = waiting.pop() {
            let Some(value) = Span::new(value, value).only() else { continue };
            match self.formula.0[at] {
                Node::Variable(cell) => {
                    self.findings.push(Finding::Within(cell, complement(&[value as i64].into())))
                }
                Node::Calculate(operation, [a, b]) => {
                    match (operation, self.spans[a].only(), self.spans[b].only()) {
                        (Operation::Add, Some(own), _) => waiting.push((b, value - own)),
                        (Operation::Add, _, Some(own)) => waiting.push((a, value - own)),
                        (Operation::Subtract, Some(own), _) => waiting.push((b, own - value)),
                        (Operation::Subtract, _, Some(own)) => waiting.push((a, value + own)),
                        // Nested magnitudes would double the work at each level.
                        (Operation::Abs, ..) if value >= 0.0 && waiting.is_empty() => {
                            waiting.extend([(a, value), (a, -value)])
                        }
                        _ => {}
                    }
                }
                _ => {}
            }
        }
    }

    /// Sees to the first argument alone.
    fn order(&mut self, allows: impl Fn(Ordering) -> bool, [a, b]: [usize; 2]) {
        let (other, gap) = (self.spans[b], f64::from(!allows(Equal)));
        let low = if allows(Less) { Span::ALL } else { Span::from(other.low + gap) };
        let high = if allows(Greater) { Span::ALL } else { Span::up_to(other.high - gap) };
        self.require(a, low.meet(high));
        match (&self.formula.0[a], self.formula.constant(b), other.only()) {
            (&Node::Variable(cell), Some(value), _) if !allows(Less) && !allows(Greater) => {
                self.findings.push(Finding::Equals(cell, value.clone()))
            }
            (.., Some(value)) if !allows(Equal) => self.exclude(a, value),
            _ => {}
        }
    }

    fn compare(&mut self, by: Comparison, holds: bool, [a, b]: [usize; 2]) {
        self.order(|order| by.allows(order) == holds, [a, b]);
        self.order(|order| by.allows(order.reverse()) == holds, [b, a]);
    }

    fn downward(&mut self, node: &Node, own: Span) {
        // A condition that is false says nothing of a part that may have no value.
        let truth = |args: &[usize]| match own.only()? == 1.0 {
            false if args.iter().any(|&at| !self.is_total[at]) => None,
            holds => Some(holds),
        };
        match *node {
            Node::Constant(_) | Node::Undefined => {}
            Node::Variable(cell) | Node::Truth(cell) => {
                self.findings.push(Finding::Within(cell, own.domain()))
            }
            Node::Calculate(operation, args) => {
                let spans = arguments(operation, own, args.map(|at| self.spans[at]));
                (0..2).for_each(|at| self.require(args[at], spans[at]));
            }
            Node::Compare(by, args) => {
                truth(&args).into_iter().for_each(|holds| self.compare(by, holds, args))
            }
            Node::Within(at, ref domain) => {
                let Some(holds) = truth(&[at]) else { return };
                let domain = if holds { domain.clone() } else { complement(domain) };
                self.require(at, Span::of_domain(&domain));
                if let Node::Variable(cell) = self.formula.0[at] {
                    self.findings.push(Finding::Within(cell, domain));
                }
            }
            Node::Connect(table, args) => {
                let left = rows(table, args.map(|at| self.spans[at])).filter(|row| own.has(row[2]));
                (0..2).for_each(|at| self.require(args[at], hull(left.clone().map(|row| row[at]))));
            }
        }
    }
}

/// Where the arguments must lie for an operation to give a value within `result`.
fn arguments(operation: Operation, result: Span, [a, b]: [Span; 2]) -> [Span; 2] {
    let factor = |other: Span| match other.has(0.0) && result.has(0.0) {
        true => Span::ALL,
        false => result.over(other, |own| own),
    };
    let signed = |magnitude: Span| match (a.low > -magnitude.low, a.high < magnitude.low) {
        (true, _) => magnitude,
        (_, true) => magnitude.negated(),
        _ => magnitude.mirrored(),
    };
    let extreme = |beyond: Span| {
        [b, a].map(|other| if other.meet(result).is_empty() { result } else { beyond })
    };
    match (operation, b.only()) {
        (Operation::Add, _) => [result.minus(b), result.minus(a)],
        (Operation::Subtract, _) => [result.plus(b), a.minus(result)],
        (Operation::Multiply, _) => [factor(b), factor(a)],
        (Operation::Quotient | Operation::Div, _) => {
            [result.times(b).plus(Span::ALL.remainders(b)), Span::ALL]
        }
        (Operation::Power, Some(by @ 2.0..)) => [signed(result.roots(by)), Span::ALL],
        (Operation::Power, _) if a.low >= 2.0 => {
            // The margin covers the rounding of logarithms.
            let least = (result.low.max(1.0).log(a.high) - 1e-6).ceil().max(0.0);
            [Span::ALL, Span::new(least, (result.high.max(1.0).log(a.low) + 1e-6).floor())]
        }
        (Operation::Abs, _) => [signed(result); 2],
        (Operation::Min, _) => extreme(Span::from(result.low)),
        (Operation::Max, _) => extreme(Span::up_to(result.high)),
        _ => [Span::ALL; 2],
    }
}

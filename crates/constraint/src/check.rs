//! The independent checker: evaluates the user's own expressions, by their definitions.
//!
//! It shares no code with the translation for the solver, and computes in 128 bits.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use gumption_core::{Result, ensure};
use gumption_term::deeper;

use crate::{
    Expr, Model,
    expr::{Node, Op, Relation, Rounding, Shape},
};

impl Model {
    /// Checks that `values`, one for each variable, are a solution, and gives their objective.
    /// The error names the first domain or constraint that is broken.
    pub fn check(&self, values: &[i64]) -> Result<Option<i64>> {
        let (given, wanted) = (values.len(), self.variables.len());
        ensure!(given == wanted, Input, "there are {given} values for {wanted} variables");
        for (variable, &value) in self.variables.iter().zip(values) {
            let (name, domain) = (&variable.name, &variable.domain);
            ensure!(domain.contains(value), Input, "`{name}` is {value}, which is not in {domain}");
        }
        let mut evaluator = Evaluator::new(values);
        for (index, constraint) in self.constraints.iter().enumerate() {
            let holds = evaluator.holds(&constraint.condition);
            ensure!(holds, Input, "{} does not hold", self.describe(index));
        }
        let Some(objective) = &self.objective else { return Ok(None) };
        let value = evaluator.value(&objective.expression).and_then(|value| value.try_into().ok());
        ensure!(value.is_some(), Input, "the objective has no value");
        Ok(value)
    }

    /// What a message calls the constraint at `index`.
    pub(crate) fn describe(&self, index: usize) -> String {
        let place = self.source.as_ref().and_then(|(file, lines)| Some((file, lines.get(index)?)));
        match (&self.constraints[index].name, place) {
            (Some(name), _) => format!("constraint `{name}`"),
            (None, Some((file, line))) => format!("{file}:{line}: this constraint"),
            (None, None) => format!("constraint {}", index + 1),
        }
    }
}

/// Evaluates expressions under one assignment, and each shared part only once.
pub(crate) struct Evaluator<'a> {
    values: &'a [i64],
    known: HashMap<*const Node, Option<i128>>,
}

impl<'a> Evaluator<'a> {
    pub fn new(values: &'a [i64]) -> Self {
        Self { values, known: HashMap::default() }
    }

    pub fn holds(&mut self, condition: &Expr) -> bool {
        self.value(condition) == Some(1)
    }

    pub fn value(&mut self, expression: &Expr) -> Option<i128> {
        match &expression.0 {
            Shape::Constant(value) => Some((*value).into()),
            Shape::Variable(variable) => self.values.get(variable.index()).map(|&own| own.into()),
            Shape::Node(node) if Arc::strong_count(node) == 1 => self.apply(node),
            Shape::Node(node) => self.known.get(&Arc::as_ptr(node)).copied().unwrap_or_else(|| {
                let value = self.apply(node);
                self.known.insert(Arc::as_ptr(node), value);
                value
            }),
        }
    }

    fn apply(&mut self, node: &Node) -> Option<i128> {
        deeper(|| {
            let mut truths = node.args.iter().map(|arg| self.holds(arg));
            let holds = match node.op {
                Op::Not => !truths.any(|holds| holds),
                Op::All => truths.all(|holds| holds),
                Op::Any => truths.any(|holds| holds),
                Op::Xor => truths.filter(|&holds| holds).count() % 2 == 1,
                _ => {
                    let args: Option<Vec<_>> = node.args.iter().map(|a| self.value(a)).collect();
                    if !node.op.is_condition() {
                        return compute(&node.op, &args?);
                    }
                    args.is_some_and(|args| decide(&node.op, &args))
                }
            };
            Some(holds.into())
        })
    }
}

fn compute(op: &Op, args: &[i128]) -> Option<i128> {
    match (op, args) {
        (Op::Sum(weights), _) => (weights.iter().zip(args))
            .try_fold(0_i128, |sum, (&weight, arg)| {
                sum.checked_add(arg.checked_mul(weight.into())?)
            }),
        (Op::Product, &[a, b]) => a.checked_mul(b),
        (&Op::Quotient(rounding), &[a, b]) => quotient(a, b, rounding),
        (&Op::Remainder(rounding), &[a, b]) => {
            a.checked_sub(quotient(a, b, rounding)?.checked_mul(b)?)
        }
        (Op::Power, &[base, exponent]) => match (base, exponent) {
            (0, ..=-1) => None,
            (-1 | 1, _) => Some(if exponent % 2 == 0 { 1 } else { base }),
            (_, ..=-1) | (0, 1..) => Some(0),
            _ => base.checked_pow(exponent.try_into().ok()?),
        },
        (Op::Abs, &[a]) => a.checked_abs(),
        (Op::Min, _) => args.iter().copied().min(),
        (Op::Max, _) => args.iter().copied().max(),
        (Op::Element, &[index, ref array @ ..]) => array.get(usize::try_from(index).ok()?).copied(),
        _ => None,
    }
}

fn quotient(a: i128, b: i128, rounding: Rounding) -> Option<i128> {
    let truncated = a.checked_div(b)?;
    let is_too_high = rounding == Rounding::Down && a % b != 0 && (a < 0) != (b < 0);
    Some(truncated - i128::from(is_too_high))
}

fn decide(op: &Op, args: &[i128]) -> bool {
    match (op, args) {
        (Op::Compare(Relation::Equal), [a, b]) => a == b,
        (Op::Compare(Relation::Unequal), [a, b]) => a != b,
        (Op::Compare(Relation::AtMost), [a, b]) => a <= b,
        (Op::Compare(Relation::Below), [a, b]) => a < b,
        (Op::Within(domain), &[a]) => a.try_into().is_ok_and(|a| domain.contains(a)),
        (Op::AllDifferent, _) => args.iter().collect::<HashSet<_>>().len() == args.len(),
        (Op::Table(rows), _) => {
            rows.iter().any(|row| row.iter().map(|&cell| i128::from(cell)).eq(args.iter().copied()))
        }
        (Op::Circuit, _) => is_one_tour(args),
        (Op::NoOverlap, _) => are_apart(args.as_chunks().0),
        (Op::Cumulative, &[capacity, ref tasks @ ..]) => fit_within(tasks.as_chunks().0, capacity),
        _ => false,
    }
}

fn is_one_tour(successors: &[i128]) -> bool {
    let next = |place: &i128| successors.get(usize::try_from(*place).ok()?).copied();
    let walk = std::iter::successors(next(&0), next).take(successors.len());
    walk.into_iter().position(|place| place == 0) == successors.len().checked_sub(1)
}

fn are_apart(tasks: &[[i128; 3]]) -> bool {
    let mut present: Vec<_> = tasks.iter().filter(|[.., present]| *present == 1).collect();
    present.sort_unstable();
    present.iter().all(|[_, duration, _]| *duration >= 0)
        && present.windows(2).all(|pair| pair[0][0].saturating_add(pair[0][1]) <= pair[1][0])
}

fn fit_within(tasks: &[[i128; 4]], capacity: i128) -> bool {
    let mut changes = Vec::new();
    for &[start, duration, _, demand] in tasks.iter().filter(|[_, _, present, _]| *present == 1) {
        if duration < 0 || demand < 0 {
            return false;
        }
        changes.extend([(start, demand), (start.saturating_add(duration), -demand)]);
    }
    changes.sort_unstable();
    let mut load = 0_i128;
    capacity >= 0
        && changes.iter().all(|&(_, change)| {
            load = load.saturating_add(change);
            load <= capacity
        })
}

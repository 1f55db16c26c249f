//! Flattening conditions. One that is only required, or only forbidden, is tied to a literal in
//! one direction: Feydy, Somogyi and Stuckey (2011), "Half reification and flattening".

use std::sync::Arc;

use gumption_core::{Result, ensure};
use gumption_term::deeper;

use super::{
    ANY_VALUE, Translator,
    linear::{Atom, Sign, modest},
};
use crate::{
    Expr,
    expr::{Node, Op, Relation, Shape},
    program::Value,
    view::{Lit, Store, truth},
};

fn as_condition(expression: &Expr) -> Option<&Arc<Node>> {
    match &expression.0 {
        Shape::Node(node) if node.op.is_condition() => Some(node),
        _ => None,
    }
}

impl Translator<'_> {
    /// If the guard holds, the condition is as `wanted`.
    pub(super) fn enforce(&mut self, condition: &Expr, wanted: bool, guard: Lit) -> Result<()> {
        self.tick()?;
        let Some(node) = as_condition(condition) else {
            let lit = self.sufficient(condition, wanted)?;
            self.clause([!guard, lit]);
            return Ok(());
        };
        if Arc::strong_count(node) > 1 && !self.enforced.insert((Arc::as_ptr(node), wanted, guard))
        {
            return Ok(());
        }
        deeper(|| {
            if let Some(is_odd) = self.parity(node) {
                let (one, other) = (self.literal(&node.args[0])?, self.literal(&node.args[1])?);
                self.equate(guard, one, if is_odd == wanted { !other } else { other });
                return Ok(());
            }
            match (&node.op, wanted) {
                (Op::Not, _) => self.enforce(&node.args[0], !wanted, guard),
                (Op::All, true) | (Op::Any, false) => {
                    node.args.iter().try_for_each(|arg| self.enforce(arg, wanted, guard))
                }
                (Op::All | Op::Any, _) => self.enforce_one(node, wanted, guard),
                (&Op::Compare(relation), _) => {
                    let mark = self.needs.len();
                    let atom =
                        self.comparison(relation, &node.args, wanted && self.program.holds(guard))?;
                    if wanted {
                        self.require_needs(mark, guard);
                        self.post(guard, &atom);
                    } else {
                        let needs = self.needs.split_off(mark);
                        let guard = self.all_of(needs.into_iter().chain([guard]));
                        self.post(guard, &atom.negated());
                    }
                    Ok(())
                }
                (_, true) => self.enforce_global(node, guard),
                (_, false) => {
                    let lit = self.literal(condition)?;
                    self.clause([!guard, !lit]);
                    Ok(())
                }
            }
        })
    }

    /// If the guard holds, at least one of the node's arguments is as `wanted`.
    fn enforce_one(&mut self, node: &Node, wanted: bool, guard: Lit) -> Result<()> {
        let (mut literals, mut compound) = (vec![!guard], Vec::new());
        let mut pending: Vec<_> = node.args.iter().rev().map(|arg| (arg, wanted)).collect();
        let mut merged = foldhash::HashSet::default();
        while let Some((arg, wanted)) = pending.pop() {
            let Some(inner) = as_condition(arg) else {
                literals.push(self.sufficient(arg, wanted)?);
                continue;
            };
            match (&inner.op, wanted) {
                (Op::Not, _) | (Op::Any, true) | (Op::All, false) => {
                    if merged.insert((Arc::as_ptr(inner), wanted)) {
                        let wanted = wanted != matches!(inner.op, Op::Not);
                        pending.extend(inner.args.iter().rev().map(|arg| (arg, wanted)));
                    }
                }
                (Op::Compare(_) | Op::Within(_), _) if is_about_one_variable(inner) => {
                    let lit = self.literal(arg)?;
                    literals.push(if wanted { lit } else { !lit });
                }
                _ => compound.push((arg, wanted)),
            }
        }
        if literals.iter().any(|&lit| self.program.holds(lit)) {
            return Ok(());
        }
        literals.retain(|&lit| !self.program.holds(!lit));
        // Where there are just two ways, the failure of one is the guard of the other.
        let last = if literals.len() + compound.len() <= 2 { compound.pop() } else { None };
        for (arg, wanted) in compound {
            literals.push(self.sufficient(arg, wanted)?);
        }
        if let Some((arg, wanted)) = last {
            return self.enforce(arg, wanted, literals.first().map_or(truth(true), |&lit| !lit));
        }
        self.clause(literals);
        Ok(())
    }

    /// A literal that makes the condition as `wanted`, and that may hold whenever it is.
    fn sufficient(&mut self, condition: &Expr, wanted: bool) -> Result<Lit> {
        let Some(node) = as_condition(condition) else {
            return self.literal(condition).map(|lit| if wanted { lit } else { !lit });
        };
        let key = (Arc::as_ptr(node), Some(wanted));
        if let Some(&lit) = self.literals.get(&key) {
            return Ok(lit);
        }
        let lit = self.fresh_literal();
        self.enforce(condition, wanted, lit)?;
        self.literals.insert(key, lit);
        Ok(lit)
    }

    /// A literal that holds exactly when the condition does.
    pub(super) fn literal(&mut self, condition: &Expr) -> Result<Lit> {
        self.tick()?;
        let Some(node) = as_condition(condition) else { return self.number_as_literal(condition) };
        let key = (Arc::as_ptr(node), None);
        if let Some(&lit) = self.literals.get(&key) {
            return Ok(lit);
        }
        let lit = deeper(|| self.define_literal(node))?;
        self.literals.insert(key, lit);
        Ok(lit)
    }

    fn define_literal(&mut self, node: &Node) -> Result<Lit> {
        let (parity, mark) = (self.parity(node), self.needs.len());
        if parity.is_some() || matches!(node.op, Op::Not | Op::All | Op::Any) {
            let args: Vec<_> =
                node.args.iter().map(|arg| self.literal(arg)).collect::<Result<_>>()?;
            return Ok(match (parity, &node.op) {
                (Some(is_odd), _) => self.either(args[0], if is_odd { args[1] } else { !args[1] }),
                (_, Op::All) => self.all_of(args),
                (_, Op::Any) => self.any_of(args),
                _ => !args[0],
            });
        }
        let lit = match &node.op {
            &Op::Compare(relation) => {
                let atom = self.comparison(relation, &node.args, false)?;
                self.reify(atom)
            }
            Op::Within(allowed) => {
                let x = self.int(&node.args[0], None)?;
                self.membership(x, allowed)
            }
            _ => self.decompose(node)?,
        };
        let needs = self.needs.split_off(mark);
        Ok(self.all_of(needs.into_iter().chain([lit])))
    }

    fn number_as_literal(&mut self, number: &Expr) -> Result<Lit> {
        if let Some(variable) = number.as_variable()
            && let Value::Truth(lit) = self.variable(variable)?
        {
            return Ok(lit);
        }
        let mark = self.needs.len();
        let x = self.int(number, None)?;
        let (low, high) = self.program.bounds(x);
        if low < 0 || high > 1 {
            let name = number
                .as_variable()
                .map(|own| format!("`{}`", self.model.variables[own.index()].name));
            let name = name.unwrap_or("a number".into());
            ensure!(
                false,
                Input,
                "uses {name} as a condition, but it ranges from {low} to {high}\nhelp: compare it with something"
            );
        }
        let needs = self.needs.split_off(mark);
        Ok(self.all_of(needs.into_iter().chain([x.at_least(1)])))
    }

    /// If the node says of two conditions that they differ, or that they agree: whether they differ.
    fn parity(&self, node: &Node) -> Option<bool> {
        let is_boolean = |arg: &Expr| match &arg.0 {
            Shape::Constant(value) => (0..=1).contains(value),
            Shape::Variable(own) => self
                .domains
                .get(own.index())
                .and_then(|own| own.bounds())
                .is_some_and(|(low, high)| low >= 0 && high <= 1),
            Shape::Node(node) => node.op.is_condition(),
        };
        match node.op {
            Op::Xor => Some(true),
            Op::Compare(relation @ (Relation::Equal | Relation::Unequal))
                if node.args.iter().all(is_boolean) =>
            {
                Some(relation == Relation::Unequal)
            }
            _ => None,
        }
    }

    /// A comparison as an atom. If it is sure to hold, its simpler side bounds the other.
    fn comparison(&mut self, relation: Relation, args: &[Expr], is_sure: bool) -> Result<Atom> {
        let is_right_simple = !matches!(args[1].0, Shape::Node(_));
        let (first, second) =
            if is_right_simple { (&args[1], &args[0]) } else { (&args[0], &args[1]) };
        let simple = self.linear(first, ANY_VALUE.filter(|_| is_sure))?;
        let (low, high) = self.span(&simple);
        let sure = ANY_VALUE.filter(|_| is_sure).map(|any| match relation {
            Relation::Equal => (low, high),
            Relation::Unequal => any,
            _ if is_right_simple => (any.0, high),
            _ => (low, any.1),
        });
        let other = self.linear(second, sure)?;
        let (mut left, right) = if is_right_simple { (other, simple) } else { (simple, other) };
        left.add(-1, &right.terms, right.constant)?;
        left.constant =
            modest(i128::from(left.constant) + i128::from(relation == Relation::Below))?;
        let sign = match relation {
            Relation::Equal => Sign::Zero,
            Relation::Unequal => Sign::NotZero,
            Relation::AtMost | Relation::Below => Sign::NotPositive,
        };
        self.atom(left, sign)
    }
}

fn is_about_one_variable(node: &Node) -> bool {
    let mut unknowns = node.args.iter().filter(|arg| arg.as_constant().is_none());
    unknowns.next().is_none_or(|arg| arg.as_variable().is_some()) && unknowns.next().is_none()
}

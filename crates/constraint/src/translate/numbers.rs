//! Flattening numbers. A partial function is made total, and its condition joins the needs.

use std::{collections::BTreeMap, sync::Arc};

use gumption_core::{Error, Result};
use gumption_term::deeper;

use super::{
    ANY_VALUE, Sure, Translator,
    linear::{Linear, Sign, modest},
};
use crate::{
    Domain, Expr,
    expr::{Node, Op, Rounding, Shape},
    rules::{Element, Greatest, Product},
    view::{Int, Store, truth},
};

/// A sum that is used again gets a variable of its own if it has more terms than this.
const LONGEST_COPY: usize = 16;
/// The most pairs of base and exponent that are listed, when the exponent is a variable.
const MOST_POWERS: u64 = 100_000;

impl Translator<'_> {
    pub(super) fn int(&mut self, number: &Expr, sure: Sure) -> Result<Int> {
        if let Some(variable) = number.as_variable() {
            return self.variable(variable).map(|value| self.number_of(value));
        }
        let sum = self.linear(number, sure)?;
        self.int_of(sum, sure)
    }

    pub(super) fn ints(&mut self, numbers: &[Expr], is_sure: bool) -> Result<Vec<Int>> {
        numbers.iter().map(|number| self.int(number, ANY_VALUE.filter(|_| is_sure))).collect()
    }

    /// A number as a tidy sum.
    pub(super) fn linear(&mut self, number: &Expr, sure: Sure) -> Result<Linear> {
        let mut sum = Linear::default();
        self.accumulate(&mut sum, 1, number, sure)?;
        self.tidy(sum)
    }

    fn accumulate(
        &mut self,
        sum: &mut Linear,
        factor: i64,
        number: &Expr,
        sure: Sure,
    ) -> Result<()> {
        self.tick()?;
        let x = match &number.0 {
            Shape::Constant(value) => Int::constant(*value),
            Shape::Variable(_) => self.int(number, sure)?,
            Shape::Node(node) if node.op.is_condition() => {
                self.literal(number).map(|lit| self.indicator(lit))?
            }
            Shape::Node(node) => return deeper(|| self.accumulate_node(sum, factor, node, sure)),
        };
        sum.add(factor, &[(x.id, x.scale)], x.offset)
    }

    fn accumulate_node(
        &mut self,
        sum: &mut Linear,
        factor: i64,
        node: &Arc<Node>,
        sure: Sure,
    ) -> Result<()> {
        let (key, mark) = (Arc::as_ptr(node), self.needs.len());
        if let Some((known, needs)) = self.numbers.get(&key) {
            self.needs.extend(needs);
            return sum.add(factor, &known.terms, known.constant);
        }
        let own = match weighted_parts(node) {
            Some(parts) => {
                let is_first_use = Arc::strong_count(node) == 1 || self.sums_met.insert(key);
                let mut own = Linear::default();
                let (into, factor) = if is_first_use { (&mut *sum, factor) } else { (&mut own, 1) };
                for (weight, part) in parts {
                    self.accumulate(
                        into,
                        modest(i128::from(factor) * i128::from(weight))?,
                        part,
                        sure.and(ANY_VALUE),
                    )?;
                }
                if is_first_use {
                    return Ok(());
                }
                let own = self.tidy(own)?;
                let named =
                    (own.terms.len() > LONGEST_COPY).then(|| self.int_of(own.clone(), None).ok());
                named.flatten().map_or(own, Linear::from)
            }
            None => self.function(node, sure)?,
        };
        let needs = self.needs.split_off(mark);
        let need = self.all_of(needs);
        self.needs.extend(Some(need).filter(|&need| need != truth(true)));
        sum.add(factor, &own.terms, own.constant)?;
        self.numbers.insert(key, (own, self.needs[mark..].to_vec()));
        Ok(())
    }

    fn function(&mut self, node: &Node, sure: Sure) -> Result<Linear> {
        let args = self.ints(&node.args, sure.is_some())?;
        let negated = sure.map(|(low, high)| (-high, -low));
        let x = match (&node.op, &args[..]) {
            (Op::Product, &[x, y]) => return self.product(x, y, sure),
            (&Op::Quotient(rounding), &[x, y]) => self.divide(x, y, rounding, sure)?[0],
            (&Op::Remainder(rounding), &[x, y]) => self.divide(x, y, rounding, sure)?[1],
            (Op::Power, &[x, y]) => self.power(x, y, sure)?,
            (Op::Abs, &[x]) => self.magnitude(x, sure)?,
            (Op::Max, [_, ..]) => self.greatest(args, sure)?,
            (Op::Min, [_, ..]) => -self.greatest(args.iter().map(|&x| -x).collect(), negated)?,
            (Op::Element, [index, array @ ..]) if !array.is_empty() => {
                self.element(*index, array, sure)?
            }
            _ => {
                self.needs.push(truth(false));
                Int::constant(0)
            }
        };
        Ok(x.into())
    }

    /// A number that is always allowed, and is `x` when that is, which becomes a need.
    fn made_safe(&mut self, x: Int, allowed: &Domain, fallback: i64, sure: Sure) -> Result<Int> {
        if sure.is_some() {
            self.confine(truth(true), x, allowed);
        }
        let is_allowed = self.membership(x, allowed);
        self.needs.push(is_allowed);
        if let Some(is_allowed) = self.program.decides(is_allowed) {
            return Ok(if is_allowed { x } else { Int::constant(fallback) });
        }
        let (low, high) = self.program.bounds(x);
        let (low, high) = allowed.intersection(&(low..=high).into()).bounds().unwrap_or_default();
        let safe = self.result(low.into(), high.into(), None)?;
        self.confine(truth(true), safe, allowed);
        self.relate(is_allowed, Linear::of([safe, -x]), Sign::Zero)?;
        self.clause([is_allowed, safe.equals(low)]);
        Ok(safe)
    }

    fn product(&mut self, x: Int, y: Int, sure: Sure) -> Result<Linear> {
        let mut scaled = Linear::default();
        for (x, y) in [(x, y), (y, x)] {
            if let Some(factor) = self.program.fixed(x) {
                return scaled.add(factor, &[(y.id, y.scale)], y.offset).map(|()| scaled);
            }
        }
        let (x_ends, y_ends) = (self.program.bounds(x), self.program.bounds(y));
        if (x_ends, y_ends) == ((0, 1), (0, 1)) {
            let both = self.all_of([x.at_least(1), y.at_least(1)]);
            return Ok(self.indicator(both).into());
        }
        if x == y && x_ends.0 < 0 {
            let size = self.magnitude(x, None)?;
            return self.product(size, size, sure);
        }
        let (low, high) = extremes(&[x_ends.0, x_ends.1], &[y_ends.0, y_ends.1], |x, y| x * y);
        let z = self.result(low, high, sure)?;
        self.rule(truth(true), Product([x, y, z]));
        Ok(z.into())
    }

    /// The quotient and remainder, by `x = quotient · y + remainder`.
    fn divide(&mut self, x: Int, y: Int, rounding: Rounding, sure: Sure) -> Result<[Int; 2]> {
        let y = self.made_safe(y, &Domain::from([0]).complement(), 1, sure)?;
        let ((x_low, x_high), (y_low, y_high)) = (self.program.bounds(x), self.program.bounds(y));
        let is_down = rounding == Rounding::Down;
        let divisors: Vec<_> = [y_low, -1, 1, y_high]
            .into_iter()
            .filter(|own| (y_low..=y_high).contains(own))
            .collect();
        let (low, high) = extremes(&[x_low, x_high], &divisors, |x, y| {
            if is_down { (x * y.signum()).div_euclid(y.abs()) } else { x / y }
        });
        let quotient = self.result(low, high, None)?;
        let largest = y_high.max(-y_low) - 1;
        let (low, high) = if is_down {
            (y_low + 1, y_high - 1)
        } else {
            (x_low.max(-largest), x_high.min(largest))
        };
        let remainder = self.result(low.min(0).into(), high.max(0).into(), None)?;
        let keeps_within = !is_down || x_low >= 0 && y_low > 0;
        let slop = if keeps_within { 0 } else { largest };
        let mut sum =
            self.product(quotient, y, Some((x_low.min(0) - slop, x_high.max(0) + slop)))?;
        sum.add(
            1,
            &[(remainder.id, remainder.scale), (x.id, -x.scale)],
            remainder.offset - x.offset,
        )?;
        self.relate(truth(true), sum, Sign::Zero)?;
        let (leader, size) = (if is_down { y } else { x }, self.magnitude(y, None)?);
        for (leader, remainder) in [(leader, remainder), (-leader, -remainder)] {
            self.clause([!leader.at_least(0), remainder.at_least(0)]);
            self.relate(truth(true), Linear::of([remainder.plus(1), -size]), Sign::NotPositive)?;
        }
        Ok([quotient, remainder])
    }

    fn power(&mut self, base: Int, exponent: Int, sure: Sure) -> Result<Int> {
        match self.program.fixed(exponent) {
            Some(0) => return Ok(Int::constant(1)),
            Some(1) => return Ok(base),
            Some(times @ 2..) => {
                let smaller =
                    sure.map(|(low, high)| high.max(-low).max(1)).map(|most| (-most, most));
                let part = self.power(
                    base,
                    Int::constant(if times % 2 == 0 { times / 2 } else { times - 1 }),
                    smaller,
                )?;
                let whole = self.product(part, if times % 2 == 0 { part } else { base }, sure)?;
                return self.int_of(whole, sure);
            }
            _ => {}
        }
        if self.program.size(base).saturating_mul(self.program.size(exponent)) > MOST_POWERS {
            return Err(Error::Unsupported(format!(
                "has a power with more than {MOST_POWERS} pairs of base and exponent\nhelp: give them smaller domains"
            )));
        }
        let has_value = self.any_of([!base.equals(0), exponent.at_least(0)]);
        self.needs.push(has_value);
        let pairs =
            self.program.each(base).flat_map(|x| self.program.each(exponent).map(move |y| (x, y)));
        let mut rows: Vec<_> = pairs.map(|(x, y)| vec![x, y, saturated_power(x, y)]).collect();
        rows.retain(|row| {
            sure.is_none_or(|(low, high)| (low..=high).contains(&row[2].clamp(-1 << 62, 1 << 62)))
        });
        let power = self.one_of(rows.iter().map(|row| row[2]).collect(), None)?;
        self.table(truth(true), &[base, exponent, power], &rows)?;
        Ok(power)
    }

    /// A new variable with one of these values.
    fn one_of(&mut self, values: Domain, sure: Sure) -> Result<Int> {
        let (low, high) = values.bounds().unwrap_or((1, 0));
        let x = self.result(low.into(), high.into(), sure)?;
        self.confine(truth(true), x, &values);
        Ok(x)
    }

    fn magnitude(&mut self, x: Int, sure: Sure) -> Result<Int> {
        let not_negative = sure.or(ANY_VALUE).map(|(low, high)| (low.max(0), high));
        match self.program.bounds(x) {
            (0.., _) => Ok(x),
            (_, ..=0) => Ok(-x),
            _ => self.greatest(vec![x, -x], not_negative),
        }
    }

    fn greatest(&mut self, mut terms: Vec<Int>, sure: Sure) -> Result<Int> {
        let low = terms.iter().map(|&x| self.program.low(x)).max().unwrap_or_default();
        terms.retain(|&x| self.program.high(x) >= low);
        let high = terms.iter().map(|&x| self.program.high(x)).max().unwrap_or_default();
        if let [only] = terms[..] {
            return Ok(only);
        }
        let result = self.result(low.into(), high.into(), sure)?;
        for &x in &terms {
            self.relate(truth(true), Linear::of([x, -result]), Sign::NotPositive)?;
        }
        self.rule(truth(true), Greatest { terms, result });
        Ok(result)
    }

    fn element(&mut self, index: Int, array: &[Int], sure: Sure) -> Result<Int> {
        let index = self.made_safe(index, &(0..=array.len() as i64 - 1).into(), 0, sure)?;
        let entries: Vec<_> =
            self.program.each(index).map(|place| (place, array[place as usize])).collect();
        if let [(_, only)] = entries[..] {
            return Ok(only);
        }
        let spans = Domain::of_ranges(entries.iter().map(|&(_, x)| self.program.bounds(x)));
        let result = self.one_of(spans, sure)?;
        let mut places = BTreeMap::<i64, Vec<_>>::new();
        for &(place, entry) in &entries {
            let Some(value) = self.program.fixed(entry) else {
                self.rule(truth(true), Element { index, array: array.to_vec(), result });
                return Ok(result);
            };
            places.entry(value).or_default().push(index.equals(place));
        }
        for (value, places) in places {
            self.tick()?;
            places.iter().for_each(|&place| self.clause([!place, result.equals(value)]));
            self.clause(places.into_iter().chain([!result.equals(value)]));
        }
        Ok(result)
    }
}

/// The weights and parts of a sum, or of a product with a constant.
fn weighted_parts(node: &Node) -> Option<impl Iterator<Item = (i64, &Expr)>> {
    let (weights, parts) = match (&node.op, &node.args[..]) {
        (Op::Sum(weights), parts) => (&weights[..], parts),
        (
            Op::Product,
            [Expr(Shape::Constant(weight)), part] | [part, Expr(Shape::Constant(weight))],
        ) => (std::slice::from_ref(weight), std::slice::from_ref(part)),
        _ => return None,
    };
    Some(weights.iter().copied().zip(parts))
}

/// The least and greatest results of an operation on one value from each list.
fn extremes(left: &[i64], right: &[i64], operation: impl Fn(i128, i128) -> i128) -> (i128, i128) {
    let pairs = left.iter().flat_map(|&x| right.iter().map(move |&y| (x.into(), y.into())));
    pairs
        .map(|(x, y)| operation(x, y))
        .fold((i128::MAX, i128::MIN), |ends, own| (ends.0.min(own), ends.1.max(own)))
}

/// A power, with 0 for one that has no value.
fn saturated_power(base: i64, exponent: i64) -> i64 {
    let with_same_parity = exponent.unsigned_abs().min(64 + exponent.unsigned_abs() % 2) as u32;
    if exponent < 0 && base.abs() != 1 { 0 } else { base.saturating_pow(with_same_parity) }
}

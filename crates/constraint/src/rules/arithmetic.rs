//! Products, maxima, array look-up, and equality and inequality of values.

use super::{Rule, Wake};
use crate::{
    engine::{Inference, Propagation},
    view::{Int, Lit, Store, ceiling},
};

/// The terms do not add up to `total`.
pub(crate) struct Unequal {
    pub terms: Vec<Int>,
    pub total: i64,
}

impl Rule for Unequal {
    fn watch(&self, on: &mut dyn FnMut(Int, Wake)) {
        self.terms.iter().for_each(|&x| on(x, Wake::Fixed));
    }

    fn propagate(&self, turn: &mut Inference) -> Propagation {
        let (mut rest, mut open) = (self.total, None);
        for &x in &self.terms {
            match turn.fixed(x) {
                Some(value) => rest -= value,
                None if open.is_some() => return Ok(()),
                None => open = Some(x),
            }
        }
        let conclusion = !open.unwrap_or(Int::constant(0)).equals(rest);
        match turn.decides(conclusion) {
            Some(true) => Ok(()),
            None if turn.is_on_trial => Ok(()),
            _ => {
                let fixed = self.terms.iter().filter_map(|&x| Some(x.equals(turn.fixed(x)?)));
                turn.infer(conclusion, fixed.collect::<Vec<_>>())
            }
        }
    }
}

/// Removes from each of two equal variables the holes of the other.
fn share_holes(turn: &mut Inference, pair: [Int; 2], because: Option<Lit>) -> Propagation {
    for [x, y] in [pair, [pair[1], pair[0]]] {
        let missing = if turn.is_on_trial {
            turn.fixed(y).filter(|&value| !turn.allows(x, value)).into_iter().collect()
        } else {
            turn.holes(x)
        };
        for value in missing {
            turn.infer(!y.equals(value), [!x.equals(value)].into_iter().chain(because))?;
        }
    }
    Ok(())
}

/// Two variables that rows keep within the same bounds also have the same holes.
pub(crate) struct Same(pub [Int; 2]);

impl Rule for Same {
    fn watch(&self, on: &mut dyn FnMut(Int, Wake)) {
        for x in self.0 {
            on(x, Wake::Fixed);
            on(x, Wake::Holes);
        }
    }

    fn propagate(&self, turn: &mut Inference) -> Propagation {
        share_holes(turn, self.0, None)
    }
}

/// Some term is as large as `result`. Rows say that none is larger.
pub(crate) struct Greatest {
    pub terms: Vec<Int>,
    pub result: Int,
}

impl Rule for Greatest {
    fn watch(&self, on: &mut dyn FnMut(Int, Wake)) {
        self.terms.iter().chain([&self.result]).for_each(|&x| on(x, Wake::Bounds));
    }

    fn propagate(&self, turn: &mut Inference) -> Propagation {
        let Self { terms, result } = self;
        let least = turn.low(*result);
        let most = terms.iter().map(|&x| turn.high(x)).fold(least - 1, i64::max);
        turn.infer(result.at_most(most), terms.iter().map(|x| x.at_most(most)))?;
        let mut able = terms.iter().enumerate().filter(|&(_, &x)| turn.high(x) >= least);
        let (Some((only, x)), None) = (able.next(), able.next()) else { return Ok(()) };
        let others = terms.iter().enumerate().filter(|&(index, _)| index != only);
        let reason = others.map(|(_, other)| other.at_most(least - 1));
        turn.infer(x.at_least(least), reason.chain([result.at_least(least)]))
    }

    fn steps(&self) -> u64 {
        2 + self.terms.len() as u64
    }
}

/// `result = array[index]`, for an index known to be inside the array.
pub(crate) struct Element {
    pub index: Int,
    pub array: Vec<Int>,
    pub result: Int,
}

impl Element {
    /// Reasons about lower bounds, or with a `sign` that negates, about upper bounds.
    fn raise(&self, turn: &mut Inference, sign: fn(Int) -> Int) -> Propagation {
        let (index, result) = (self.index, sign(self.result));
        let (first, last) = turn.bounds(index);
        let entries = || (first..=last).map(|place| (place, sign(self.array[place as usize])));
        let (most, mut least) = (turn.high(result), i64::MAX);
        for (place, entry) in entries() {
            if !turn.allows(index, place) {
                continue;
            }
            if turn.low(entry) > most {
                turn.infer(!index.equals(place), [entry.at_least(most + 1), result.at_most(most)])?;
            } else {
                least = least.min(turn.low(entry));
            }
        }
        if least > turn.low(result) {
            let why = |(place, entry): (i64, Int)| {
                if turn.low(entry) >= least { entry.at_least(least) } else { !index.equals(place) }
            };
            let reason: Vec<_> =
                entries().map(why).chain([index.at_least(first), index.at_most(last)]).collect();
            turn.infer(result.at_least(least), reason)?;
        }
        let Some(place) = turn.fixed(index) else { return Ok(()) };
        let (entry, least) = (sign(self.array[place as usize]), turn.low(result));
        turn.infer(entry.at_least(least), [index.equals(place), result.at_least(least)])
    }
}

impl Rule for Element {
    fn watch(&self, on: &mut dyn FnMut(Int, Wake)) {
        self.array.iter().for_each(|&x| on(x, Wake::Bounds));
        for x in [self.index, self.result] {
            on(x, Wake::Bounds);
            on(x, Wake::Holes);
        }
    }

    fn propagate(&self, turn: &mut Inference) -> Propagation {
        let Self { index, result, .. } = *self;
        self.raise(turn, |x| x)?;
        self.raise(turn, |x| -x)?;
        let (first, last) = turn.bounds(index);
        if first == last {
            return share_holes(
                turn,
                [self.array[first as usize], result],
                Some(index.equals(first)),
            );
        }
        for place in first..=last {
            let entry = self.array[place as usize];
            for [x, y] in [[entry, result], [result, entry]] {
                if let Some(value) = turn.fixed(x).filter(|&value| !turn.allows(y, value)) {
                    turn.infer(!index.equals(place), [x.equals(value), !y.equals(value)])?;
                }
            }
        }
        Ok(())
    }

    fn steps(&self) -> u64 {
        4 + 2 * self.array.len() as u64
    }
}

/// `x · y = z`, on bounds.
pub(crate) struct Product(pub [Int; 3]);

/// Raises the lower bounds of `z` and `x`, when `y` is not negative.
fn raise_product(turn: &mut Inference, [x, y, z]: [Int; 3]) -> Propagation {
    let (x_low, (y_low, y_high)) = (turn.low(x), turn.bounds(y));
    let (from_below, from_above) =
        ([y.at_least(y_low), y.at_least(0)], [y.at_most(y_high), y.at_least(0)]);
    let (factor, why) = if x_low >= 0 { (y_low, from_below) } else { (y_high, from_above) };
    let least = x_low.saturating_mul(factor);
    let x_needed = if factor == 0 && x_low < 0 {
        None
    } else {
        Some(x.at_least(if least == 0 { 0 } else { x_low }))
    };
    let why = if x_low == 0 { [y.at_least(0); 2] } else { why };
    turn.infer(z.at_least(least), why.into_iter().chain(x_needed))?;
    let z_low = turn.low(z);
    let (divisor, why) = if z_low > 0 { (y_high, from_above) } else { (y_low, from_below) };
    if divisor > 0 {
        turn.infer(
            x.at_least(ceiling(z_low, divisor)),
            why.into_iter().chain([z.at_least(z_low)]),
        )?;
    }
    Ok(())
}

impl Rule for Product {
    fn watch(&self, on: &mut dyn FnMut(Int, Wake)) {
        self.0.into_iter().for_each(|x| on(x, Wake::Bounds));
    }

    fn propagate(&self, turn: &mut Inference) -> Propagation {
        let [x, y, z] = self.0;
        let (z_low, z_high) = turn.bounds(z);
        if x == y && turn.low(x) >= 0 && z_low >= 0 {
            let root = if z_low == 0 { 0 } else { (z_low - 1).isqrt() + 1 };
            turn.infer(x.at_most(z_high.isqrt()), [z.at_most(z_high)])?;
            turn.infer(x.at_least(root), [z.at_least(z_low), x.at_least(0)])?;
        }
        let mut is_signed = false;
        for [x, y, z] in [[x, y, z], [y, x, z], [x, -y, -z], [y, -x, -z]] {
            if turn.low(y) >= 0 {
                is_signed = true;
                raise_product(turn, [x, y, z])?;
                raise_product(turn, [-x, y, -z])?;
            }
        }
        if is_signed {
            return Ok(());
        }
        let ((x_low, x_high), (y_low, y_high)) = (turn.bounds(x), turn.bounds(y));
        let corners = [x.at_least(x_low), x.at_most(x_high), y.at_least(y_low), y.at_most(y_high)];
        turn.infer(
            z.at_least(x_low.saturating_mul(y_high).min(x_high.saturating_mul(y_low))),
            corners,
        )?;
        turn.infer(
            z.at_most(x_low.saturating_mul(y_low).max(x_high.saturating_mul(y_high))),
            corners,
        )?;
        for z in [z, -z] {
            let (z_low, z_high) = turn.bounds(z);
            for factor in [x, -x, y, -y].into_iter().filter(|_| z_low > 0) {
                turn.infer(factor.at_most(z_high), [z.at_least(1), z.at_most(z_high)])?;
                turn.infer(!factor.equals(0), [z.at_least(1)])?;
            }
        }
        Ok(())
    }

    fn steps(&self) -> u64 {
        15
    }
}

//! A formula as a list of operations on columns, with its derivatives by reverse accumulation.
//!
//! Each pass takes time in proportion to rows times size, whatever the number of constants.

use gumption_core::vectorized;

use super::Batch;
use crate::algebra::{Base, Domain, Factor, Function, Number, Sum, Term, each_row};

/// A column: one of the batch's own, or after those the result of an operation.
type Slot = usize;
const ONES: Slot = 0;

#[derive(Debug, Clone, Copy)]
enum Op {
    /// An earlier sum, if any, plus a number times a column.
    Weigh(Option<Slot>, usize, Slot),
    Mul(Slot, Slot),
    Sqrt(Slot),
    /// A constant, in place of a result that has no effect.
    Fill(Slot, f64),
    Raise(Slot, i32),
    /// To the power of a number.
    Power(Slot, usize),
    Call(Function, Slot),
}

#[derive(Debug, Default)]
pub(super) struct Tape {
    ops: Vec<Op>,
    /// Whether each slot depends on a free number.
    moves: Vec<bool>,
    first: Slot,
    /// In the order of [`Sum::each_number`].
    pub numbers: Vec<f64>,
    /// The place of each number among the free ones.
    columns: Vec<Option<usize>>,
    /// The place of each free number among all.
    pub free: Vec<usize>,
    /// Whether each free number is a weight of the outermost sum.
    pub is_linear: Vec<bool>,
    /// A weight, a free exponent, and the logarithm of the typical input that the weight has taken in.
    ///
    /// Otherwise the two would have to move together along a narrow, curved valley.
    centres: Vec<(usize, usize, f64)>,
}

impl Tape {
    pub fn load(&mut self, formula: &Sum, domains: &[Domain]) {
        self.first = 1 + 2 * domains.len();
        self.ops.clear();
        self.moves.clear();
        self.moves.resize(self.first, false);
        self.numbers.clear();
        self.columns.clear();
        self.free.clear();
        self.is_linear.clear();
        self.centres.clear();
        self.sum(formula, true, domains);
        self.centre(1.0);
    }

    /// Gives the formula that was loaded the present numbers.
    pub fn store(&mut self, formula: &mut Sum) {
        self.centre(-1.0);
        let mut numbers = self.numbers.iter();
        formula.each_number(&mut |own| own.value = numbers.next().copied().unwrap_or(own.value));
    }

    fn centre(&mut self, direction: f64) {
        for &(weight, power, centre) in &self.centres {
            self.numbers[weight] *= (direction * self.numbers[power] * centre).exp();
        }
    }

    pub fn len(&self) -> usize {
        self.ops.len()
    }

    fn number(&mut self, number: Number, is_linear: bool) -> usize {
        self.columns.push(number.is_free.then_some(self.free.len()));
        if number.is_free {
            self.free.push(self.numbers.len());
            self.is_linear.push(is_linear);
        }
        self.numbers.push(number.value);
        self.numbers.len() - 1
    }

    fn push(&mut self, op: Op) -> Slot {
        let (moves, is_free) = (&self.moves, |number: usize| self.columns[number].is_some());
        self.moves.push(match op {
            Op::Weigh(sum, number, x) => {
                sum.is_some_and(|own| moves[own]) || is_free(number) || moves[x]
            }
            Op::Mul(a, b) => moves[a] || moves[b],
            Op::Power(x, number) => moves[x] || is_free(number),
            Op::Sqrt(x) | Op::Fill(x, _) | Op::Raise(x, _) | Op::Call(_, x) => moves[x],
        });
        self.ops.push(op);
        self.moves.len() - 1
    }

    fn sum(&mut self, sum: &Sum, is_outermost: bool, domains: &[Domain]) -> Slot {
        let mut total = None;
        for term in &sum.terms {
            let weight = self.number(term.weight, is_outermost);
            let product = self.product(term, weight, domains);
            total = Some(self.push(Op::Weigh(total, weight, product)));
        }
        total.unwrap_or_else(|| self.push(Op::Fill(ONES, 0.0)))
    }

    fn product(&mut self, term: &Term, weight: usize, domains: &[Domain]) -> Slot {
        term.factors.iter().for_each(|factor| _ = self.number(factor.power, false));
        let (mut product, mut logarithm) = (None, None);
        for (number, Factor { base, power }) in (weight + 1..).zip(&term.factors) {
            let base = match base {
                &Base::Input(input) => match domains[input] {
                    Domain::Positive(centre) if power.is_free && term.weight.is_free => {
                        self.centres.push((weight, number, centre));
                        let column = 1 + domains.len() + input;
                        logarithm = Some(self.push(Op::Weigh(logarithm, number, column)));
                        continue;
                    }
                    _ => 1 + input,
                },
                Base::Group(inner) => self.sum(inner, false, domains),
                Base::Call(function, inner) => {
                    let inner = self.sum(inner, false, domains);
                    self.push(Op::Call(*function, inner))
                }
            };
            let factor = if power.is_multiple_of(1.0) {
                self.raise(base, power.value)
            } else if power.is_multiple_of(0.5) {
                let root = self.push(Op::Sqrt(base));
                self.raise(root, 2.0 * power.value)
            } else {
                self.push(Op::Power(base, number))
            };
            product = Some(product.map_or(factor, |own| self.push(Op::Mul(own, factor))));
        }
        let law = logarithm.map(|own| self.push(Op::Call(Function::Exp, own)));
        match (product, law) {
            (Some(a), Some(b)) => self.push(Op::Mul(a, b)),
            (a, b) => a.or(b).unwrap_or(ONES),
        }
    }

    fn raise(&mut self, base: Slot, power: f64) -> Slot {
        match power {
            1.0 => base,
            0.0 => self.push(Op::Fill(base, 1.0)),
            _ => self.push(Op::Raise(base, power.clamp(-64.0, 64.0) as i32)),
        }
    }

    #[inline(always)]
    fn column<'a>(&self, slot: Slot, batch: &'a Batch, values: &'a [f64]) -> &'a [f64] {
        let rows = batch.y.len();
        match slot.checked_sub(self.first) {
            None => &batch.columns[slot * rows..][..rows],
            Some(op) => &values[op * rows..][..rows],
        }
    }
}

/// `start` times a whole power of `x`.
#[inline(always)]
fn raise(start: &[f64], x: &[f64], power: i32, out: &mut [f64]) {
    out.copy_from_slice(start);
    for _ in 0..power.abs() {
        let pairs = out.iter_mut().zip(x);
        if power > 0 {
            pairs.for_each(|(out, x)| *out *= x)
        } else {
            pairs.for_each(|(out, x)| *out /= x)
        }
    }
}

vectorized! {
    /// Fills a column of `values` for each operation. If `again`, only those that may have moved.
    pub(super) fn forward(tape: &Tape, batch: &Batch, values: &mut [f64], again: bool) {
        let rows = batch.y.len();
        for (at, &op) in tape.ops.iter().enumerate() {
            if again && !tape.moves[tape.first + at] {
                continue;
            }
            let (done, rest) = values.split_at_mut(at * rows);
            let (out, column) = (&mut rest[..rows], |slot| tape.column(slot, batch, done));
            match op {
                Op::Weigh(sum, number, x) => match (sum.map(column), tape.numbers[number], column(x)) {
                    (Some(sum), weight, x) => each_row!(out, |sum, x| sum + weight * x),
                    (None, weight, x) => each_row!(out, |x| weight * x),
                },
                Op::Mul(a, b) => {
                    let (a, b) = (column(a), column(b));
                    each_row!(out, |a, b| a * b);
                }
                Op::Sqrt(x) => {
                    let x = column(x);
                    each_row!(out, |x| x.sqrt());
                }
                Op::Fill(_, value) => out.fill(value),
                Op::Raise(x, power) => raise(column(ONES), column(x), power, out),
                Op::Power(x, number) => Function::powers(column(x), tape.numbers[number], out),
                Op::Call(function, x) => function.values(column(x), out),
            }
        }
    }

    /// After [`forward`], fills a column of `slopes` for each free number, times the rows' scales.
    pub(super) fn backward(tape: &Tape, batch: &Batch, values: &[f64], pulls: &mut [f64], slopes: &mut [f64]) {
        let (rows, column) = (batch.y.len(), |slot| tape.column(slot, batch, values));
        pulls[(tape.ops.len() - 1) * rows..][..rows].copy_from_slice(&batch.scales);
        for (at, &op) in tape.ops.iter().enumerate().rev().filter(|own| tape.moves[tape.first + own.0]) {
            let (earlier, rest) = pulls.split_at_mut(at * rows);
            let (pull, y) = (&rest[..rows], column(tape.first + at));
            // Each result is used once, so what pulls on it is written and never added to.
            macro_rules! pass {
                ($slot:expr, |$out:ident| $work:expr) => {
                    if tape.moves[$slot] {
                        let $out = &mut earlier[($slot - tape.first) * rows..][..rows];
                        $work;
                    }
                };
            }
            match op {
                Op::Weigh(sum, number, slot) => {
                    let (weight, x) = (tape.numbers[number], column(slot));
                    if let Some(place) = tape.columns[number] {
                        let out = &mut slopes[place * rows..][..rows];
                        each_row!(out, |pull, x| pull * x);
                    }
                    pass!(sum.unwrap_or(ONES), |out| out.copy_from_slice(pull));
                    pass!(slot, |out| each_row!(out, |pull| pull * weight));
                }
                Op::Mul(left, right) => {
                    let (a, b) = (column(left), column(right));
                    pass!(left, |out| each_row!(out, |pull, b| pull * b));
                    pass!(right, |out| each_row!(out, |pull, a| pull * a));
                }
                Op::Sqrt(slot) => pass!(slot, |out| each_row!(out, |pull, y| {
                    if y == 0.0 { 0.0 } else { 0.5 * pull / y }
                })),
                Op::Fill(slot, _) => pass!(slot, |out| out.fill(0.0)),
                Op::Raise(slot, power) => pass!(slot, |out| {
                    raise(pull, column(slot), power - 1, out);
                    out.iter_mut().for_each(|own| *own *= f64::from(power));
                }),
                Op::Power(slot, number) => {
                    let (power, x) = (tape.numbers[number], column(slot));
                    if let Some(place) = tape.columns[number] {
                        let out = &mut slopes[place * rows..][..rows];
                        Function::Log.values(x, out);
                        for ((out, pull), &y) in out.iter_mut().zip(pull).zip(y) {
                            *out = if y == 0.0 { 0.0 } else { *out * pull * y };
                        }
                    }
                    pass!(slot, |out| each_row!(out, |pull, x, y| {
                        if x == 0.0 { 0.0 } else { pull * power * y / x }
                    }));
                }
                Op::Call(function, slot) => pass!(slot, |out| function.slopes(column(slot), y, pull, out)),
            }
        }
    }
}

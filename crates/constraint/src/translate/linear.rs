//! Linear sums, and their comparison with zero.

use gumption_core::Result;

use super::{Sure, Translator, too_large};
use crate::{
    program::Row,
    rules::{Same, Unequal},
    view::{Id, Int, Lit, Store, WIDEST, ceiling, slot, truth},
};

/// The largest magnitude of a weight, or of all the terms of a row together.
const LARGEST_SUM: i128 = 1 << 60;
/// The largest magnitude of an argument of anything but a sum.
const LARGEST_ARGUMENT: i128 = 1 << 40;

/// A weight or constant, if it is small enough.
pub(super) fn modest(value: i128) -> Result<i64> {
    if value.abs() <= LARGEST_SUM {
        Ok(value as i64)
    } else {
        Err(too_large(value.min(0), value.max(0)))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Linear {
    pub terms: Vec<(Id, i64)>,
    pub constant: i64,
}

impl From<Int> for Linear {
    fn from(x: Int) -> Self {
        Self {
            terms: [(x.id, x.scale)].into_iter().filter(|term| term.1 != 0).collect(),
            constant: x.offset,
        }
    }
}

impl Linear {
    /// The sum of numbers that are each small enough to be an argument.
    pub fn of(parts: impl IntoIterator<Item = Int>) -> Self {
        let mut sum = Self::default();
        for x in parts {
            sum.terms.push((x.id, x.scale));
            sum.constant += x.offset;
        }
        sum
    }

    pub fn add(&mut self, factor: i64, terms: &[(Id, i64)], constant: i64) -> Result<()> {
        let times = |value: i64| i128::from(factor) * i128::from(value);
        for &(id, weight) in terms {
            self.terms.push((id, modest(times(weight))?));
        }
        self.constant = modest(i128::from(self.constant) + times(constant))?;
        Ok(())
    }

    fn negated(&self) -> Self {
        Self {
            terms: self.terms.iter().map(|&(id, weight)| (id, -weight)).collect(),
            constant: -self.constant,
        }
    }

    /// Divides the weights by their greatest common divisor, which it returns.
    fn reduce_weights(&mut self) -> i64 {
        let divisor = self.terms.iter().fold(0, |mut a, term| {
            let mut b = term.1.abs();
            while b != 0 && a != 1 {
                (a, b) = (b, a % b);
            }
            a
        });
        self.terms.iter_mut().for_each(|term| term.1 /= divisor);
        divisor.max(1)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Sign {
    NotPositive,
    Zero,
    NotZero,
}

/// A tidy sum compared with zero.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Atom(Linear, Sign);

impl Atom {
    pub fn negated(&self) -> Self {
        match self.1 {
            Sign::Zero => Self(self.0.clone(), Sign::NotZero),
            Sign::NotZero => Self(self.0.clone(), Sign::Zero),
            Sign::NotPositive => {
                Self(Linear { constant: 1 - self.0.constant, ..self.0.negated() }, self.1)
            }
        }
    }

    /// The literal that it is, if it has at most one variable.
    pub fn as_literal(&self) -> Option<Lit> {
        let x = match self.0.terms[..] {
            [] => Int::constant(self.0.constant),
            [(id, scale)] => Int { id, scale, offset: self.0.constant },
            _ => return None,
        };
        Some(match self.1 {
            Sign::NotPositive => x.at_most(0),
            Sign::Zero => x.equals(0),
            Sign::NotZero => !x.equals(0),
        })
    }
}

impl Translator<'_> {
    /// The same sum with each open variable once, in order, and sure to fit in 64 bits.
    pub(super) fn tidy(&self, mut sum: Linear) -> Result<Linear> {
        sum.terms.sort_unstable_by_key(|term| slot(term.0));
        let (mut terms, mut constant, mut extent) = (Vec::new(), i128::from(sum.constant), 0);
        for same in sum.terms.chunk_by(|one, other| one.0 == other.0) {
            let (id, weight) =
                (same[0].0, modest(same.iter().map(|term| i128::from(term.1)).sum())?);
            let (low, high) = self.program.bounds(id.into());
            if low == high {
                constant += i128::from(weight) * i128::from(low);
            } else if weight != 0 {
                extent += i128::from(weight.abs()) * i128::from(high.max(-low));
                terms.push((id, weight));
            }
        }
        modest(extent)?;
        Ok(Linear { terms, constant: modest(constant)? })
    }

    /// The least and greatest values of a tidy sum.
    pub(super) fn span(&self, sum: &Linear) -> (i64, i64) {
        let bounds =
            sum.terms.iter().map(|&(id, scale)| self.program.bounds(Int { id, scale, offset: 0 }));
        bounds.fold((sum.constant, sum.constant), |total, own| (total.0 + own.0, total.1 + own.1))
    }

    /// A new variable for a value between two bounds.
    pub(super) fn result(&mut self, low: i128, high: i128, sure: Sure) -> Result<Int> {
        let (low, high) =
            sure.map_or((low, high), |sure| (low.max(sure.0.into()), high.min(sure.1.into())));
        if low > high {
            return Ok(self.fresh(Default::default()));
        }
        if low < -i128::from(WIDEST) || high > WIDEST.into() {
            return Err(too_large(low, high));
        }
        Ok(self.fresh((low as i64..=high as i64).into()))
    }

    /// A sum as one number, which may need a new variable.
    pub(super) fn int_of(&mut self, sum: Linear, sure: Sure) -> Result<Int> {
        let mut sum = self.tidy(sum)?;
        let x = match sum.terms[..] {
            [] => Int::constant(sum.constant),
            [(id, scale)] => Int { id, scale, offset: sum.constant },
            _ => {
                // Values are kept as the user sees them, unless they can be made smaller.
                let scale = sum.reduce_weights();
                let is_moved = scale > 1 || sum.constant.abs() > WIDEST / 2;
                let offset = if is_moved { std::mem::take(&mut sum.constant) } else { 0 };
                let sure = sure.map(|(low, high)| {
                    (ceiling(low - offset, scale), (high - offset).div_euclid(scale))
                });
                let (low, high) = self.span(&sum);
                let total = self.result(low.into(), high.into(), sure)?;
                sum.add(-1, &[(total.id, total.scale)], total.offset)?;
                self.relate(truth(true), sum, Sign::Zero)?;
                Int {
                    id: total.id,
                    scale: total.scale * scale,
                    offset: total.offset * scale + offset,
                }
            }
        };
        let (low, high) = self.program.bounds(x);
        if i128::from(high.max(-low).max(x.offset.abs())) > LARGEST_ARGUMENT {
            return Err(too_large(low.into(), high.into()));
        }
        Ok(x)
    }

    pub(super) fn atom(&self, sum: Linear, sign: Sign) -> Result<Atom> {
        let mut sum = self.tidy(sum)?;
        let settled = |value| Ok(Atom(Int::constant(value).into(), sign));
        let (low, high) = self.span(&sum);
        if low > 0 || high < 0 || high == 0 && sign == Sign::NotPositive {
            return settled(if low > 0 { 1 } else { -1 });
        }
        let divisor = sum.reduce_weights();
        if sign != Sign::NotPositive && sum.constant % divisor != 0 {
            return settled(1);
        }
        sum.constant = ceiling(sum.constant, divisor);
        let is_turned =
            sign != Sign::NotPositive && sum.terms.first().is_some_and(|term| term.1 < 0);
        Ok(Atom(if is_turned { sum.negated() } else { sum }, sign))
    }

    /// If the guard holds, the sum has this sign.
    pub(super) fn relate(&mut self, guard: Lit, sum: Linear, sign: Sign) -> Result<()> {
        let atom = self.atom(sum, sign)?;
        self.post(guard, &atom);
        Ok(())
    }

    pub(super) fn post(&mut self, guard: Lit, atom: &Atom) {
        if let Some(lit) = atom.as_literal() {
            return self.clause([!guard, lit]);
        }
        let Atom(sum, sign) = atom;
        let terms = || {
            sum.terms.iter().map(|&(id, scale)| Int { id, scale, offset: 0 }).collect::<Vec<_>>()
        };
        if *sign == Sign::NotZero {
            return self.rule(guard, Unequal { terms: terms(), total: -sum.constant });
        }
        self.row(guard, sum);
        if *sign == Sign::Zero {
            self.row(guard, &sum.negated());
            if let [x, y] = terms()[..]
                && self.program.size(x).max(self.program.size(y)) > 2
            {
                self.rule(guard, Same([x.plus(sum.constant), -y]));
            }
        }
    }

    fn row(&mut self, guard: Lit, sum: &Linear) {
        let terms = sum.terms.iter().map(|&(id, scale)| Int { id, scale, offset: 0 });
        let excess = self.span(sum).1;
        if excess <= 0 || self.program.holds(!guard) {
            return;
        }
        // If a step down by any one term is enough, the row is a clause.
        if terms.clone().all(|x| x.scale.abs() >= excess) {
            let steps: Vec<_> = terms.map(|x| !x.at_least(self.program.high(x))).collect();
            return self.clause(steps.into_iter().chain([!guard]));
        }
        let guard = self.as_bound(guard);
        self.program.rows.push(Row { guard, terms: sum.terms.clone(), limit: -sum.constant });
    }

    /// A literal that holds exactly when the atom does.
    pub(super) fn reify(&mut self, atom: Atom) -> Lit {
        if let Some(lit) = atom.as_literal().or_else(|| self.atoms.get(&atom).copied()) {
            return lit;
        }
        let (lit, opposite) = (self.fresh_literal(), atom.negated());
        self.post(lit, &atom);
        self.post(!lit, &opposite);
        self.atoms.extend([(atom, lit), (opposite, !lit)]);
        lit
    }
}

//! Brings a formula to its normal form, without changing its value where it was defined.

use std::{f64::consts::FRAC_PI_2, mem::take};

use super::{Base, Domain, Factor, Function, Number, Sum, Term};

/// Fitted constants that agree so closely are one constant.
const CLOSE: f64 = 1e-8;

fn are_close(a: Number, b: Number) -> bool {
    (a.value - b.value).abs() <= CLOSE * a.value.abs()
}

fn are_alike(a: &[Factor], b: &[Factor]) -> bool {
    a.len() == b.len()
        && a.iter().zip(b).all(|(a, b)| are_close(a.power, b.power) && a.base.is_like(&b.base))
}

impl Base {
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let alike = |a: &Sum, b: &Sum| {
            let mut pairs = a.terms.iter().zip(&b.terms);
            a.terms.len() == b.terms.len()
                && pairs.all(|(a, b)| {
                    are_close(a.weight, b.weight) && are_alike(&a.factors, &b.factors)
                })
        };
        match (self, other) {
            (Self::Input(a), Self::Input(b)) => a == b,
            (Self::Group(a), Self::Group(b)) => alike(a, b),
            (Self::Call(f, a), Self::Call(g, b)) => f == g && alike(a, b),
            _ => false,
        }
    }
}

impl Factor {
    fn has_positive_base(&self, domains: &[Domain]) -> bool {
        match self.base {
            _ if !self.power.is_multiple_of(1.0) => true,
            Base::Input(input) => domains[input] != Domain::Any,
            Base::Call(function, _) => matches!(function, Function::Exp | Function::Abs),
            Base::Group(_) => false,
        }
    }
}

impl Sum {
    /// Frees every weight that is not redundant, and tidies. Inner weights fixed at ±1 may be kept.
    pub(crate) fn loosened(mut self, keeps_units: bool, domains: &[Domain]) -> Self {
        self.each_term(&mut |term| term.weight.is_free = !(keeps_units && term.weight.is_unit()));
        let mut tidied = self.tidy(domains);
        tidied.terms.iter_mut().for_each(|term| term.weight.is_free = true);
        tidied
    }

    /// Folds constants, merges like terms and factors, and sorts. One weight in brackets is ±1.
    pub(crate) fn tidy(self, domains: &[Domain]) -> Self {
        let mut tidied = Self { terms: Vec::with_capacity(self.terms.len()) };
        for term in self.terms {
            let mut term = term.tidy(domains);
            match &mut term.factors[..] {
                [Factor { base: Base::Group(inner), power }] if power.is(1.0) => {
                    inner.scale(term.weight);
                    take(&mut inner.terms).into_iter().for_each(|own| tidied.gain(own));
                }
                _ => tidied.gain(term),
            }
        }
        tidied.terms.retain(|term| !term.weight.is(0.0));
        tidied.terms.sort_by_key(|term| {
            let first = term.factors.first().map(|own| (own.base.shape(), own.power.value as i64));
            (first, term.shape())
        });
        tidied
    }

    fn gain(&mut self, term: Term) {
        match self.terms.iter_mut().find(|own| are_alike(&own.factors, &term.factors)) {
            Some(own)
                if own.weight.value != 0.0
                    && are_close(own.weight, term.weight.map(|own| -own)) =>
            {
                own.weight = Number::fixed(0.0);
            }
            Some(own) => own.weight = own.weight + term.weight,
            None => self.terms.push(term),
        }
    }

    pub(crate) fn scale(&mut self, by: Number) {
        self.terms.iter_mut().for_each(|term| term.weight = term.weight * by);
    }

    fn as_constant(&self) -> Option<Number> {
        match &self.terms[..] {
            [] => Some(Number::fixed(0.0)),
            [term] if term.factors.is_empty() => Some(term.weight),
            _ => None,
        }
    }
}

impl Term {
    fn tidy(self, domains: &[Domain]) -> Self {
        let mut term =
            Self { weight: self.weight, factors: Vec::with_capacity(self.factors.len()) };
        let mut exponent = Sum::default();
        for mut factor in self.factors {
            if let Some(inner) = factor.base.inner_mut() {
                *inner = take(inner).tidy(domains);
            }
            term.gain(factor, &mut exponent, domains);
        }
        if !exponent.terms.is_empty() {
            term.gain_exponential(exponent.tidy(domains), domains);
        }
        term.factors.retain(|factor| !factor.power.is(0.0));
        for factor in &mut term.factors {
            if matches!(factor.base, Base::Input(input) if domains[input] == Domain::Flag) {
                factor.power = Number::fixed(1.0);
            }
        }
        term.factors.sort_by_key(|factor| factor.base.shape());
        term
    }

    fn gain_number(&mut self, number: Number, power: Number) {
        self.weight = self.weight * number.map(|value| value.powf(power.value));
    }

    /// Multiplies by a tidy factor. What belongs in the one exponential goes to `exponent`.
    fn gain(&mut self, Factor { base, power }: Factor, exponent: &mut Sum, domains: &[Domain]) {
        let is_whole = power.is_multiple_of(1.0);
        let base = match (base.inner().and_then(Sum::as_constant), base) {
            (Some(number), Base::Call(function, _)) => {
                return self.gain_number(number.map(|value| function.of(value)), power);
            }
            (Some(number), _) => return self.gain_number(number, power),
            (_, Base::Call(Function::Exp, mut inner)) => {
                inner.scale(power);
                return exponent.terms.append(&mut inner.terms);
            }
            (_, Base::Call(function, inner)) => self.tidy_call(function, inner, power, domains),
            (_, Base::Group(mut inner)) => {
                self.lead(&mut inner, power);
                if let [only] = &mut inner.terms[..] {
                    let can_leave = |own: &mut Factor| is_whole || own.has_positive_base(domains);
                    let has_sign = only.weight.is(-1.0);
                    for Factor { base, power: own } in
                        Vec::from_iter(only.factors.extract_if(.., can_leave))
                    {
                        self.gain(Factor { base, power: own * power }, exponent, domains);
                    }
                    match &mut only.factors[..] {
                        [] => return self.gain_number(only.weight, power),
                        [last] if last.power.is_unit() && !has_sign => {
                            let Factor { base, power: own } = only.factors.remove(0);
                            return self.gain(
                                Factor { base, power: own * power },
                                exponent,
                                domains,
                            );
                        }
                        _ => {}
                    }
                }
                Base::Group(inner)
            }
            (_, input) => input,
        };
        match self.factors.iter_mut().find(|own| own.base.is_like(&base)) {
            Some(own) => own.power = own.power + power,
            None => self.factors.push(Factor { base, power }),
        }
    }

    /// Takes the scale of a sum in brackets out, since the term's own weight can hold it.
    fn lead(&mut self, inner: &mut Sum, power: Number) {
        if inner.terms.len() > 1 && inner.terms.iter().any(|term| term.weight.is_unit()) {
            return;
        }
        let Some(at) = inner.terms.iter().position(|term| term.weight.value != 0.0) else { return };
        let leader = inner.terms[at].weight;
        let scale = if power.is_multiple_of(1.0) { leader } else { leader.map(f64::abs) };
        inner.scale(scale.map(f64::recip));
        inner.terms[at].weight = Number::fixed(leader.value / scale.value);
        self.gain_number(scale, power);
    }

    /// Turns a phase of whole quarters into the other wave, and takes signs out of arguments.
    fn tidy_call(
        &mut self,
        mut function: Function,
        mut inner: Sum,
        power: Number,
        domains: &[Domain],
    ) -> Base {
        use Function::*;
        if let (Log, [only]) = (function, &mut inner.terms[..]) {
            let common = only.factors[0].power.map(f64::abs);
            let divides = |own: &Factor| {
                own.power.is_multiple_of(common.value) && own.has_positive_base(domains)
            };
            if only.factors.iter().all(divides) && !common.is(1.0) {
                only.factors.iter_mut().for_each(|own| own.power.value /= common.value);
                only.weight.value = only.weight.value.powf(common.value.recip());
                self.gain_number(common, power);
            }
        }
        if !power.is_multiple_of(1.0) || function == Log {
            return Base::Call(function, inner);
        }
        let flip = Number::fixed(-1.0);
        if matches!(function, Sin | Cos) && inner.terms[0].factors.is_empty() {
            let quarters = inner.terms[0].weight.value / FRAC_PI_2;
            let is_new = inner.terms[0].weight == Number::free(0.0);
            if (quarters - quarters.round()).abs() < CLOSE && !is_new {
                let turn = (quarters.round() + f64::from(function == Cos)).rem_euclid(4.0) as u8;
                function = if turn.is_multiple_of(2) { Sin } else { Cos };
                (turn >= 2).then(|| self.gain_number(flip, power));
                inner.terms.remove(0);
            } else if quarters.abs() > 2.0 {
                inner.terms[0].weight.value -= (quarters / 4.0).round() * 4.0 * FRAC_PI_2;
            }
        }
        let first = inner.terms.iter().find(|term| !term.factors.is_empty());
        if first.is_some_and(|term| term.weight.value < 0.0) {
            inner.scale(flip);
            (!matches!(function, Cos | Abs)).then(|| self.gain_number(flip, power));
        }
        Base::Call(function, inner)
    }

    /// Multiplies by `exp(exponent)`, of which constants and logarithms become plain factors.
    fn gain_exponential(&mut self, exponent: Sum, domains: &[Domain]) {
        let mut kept = Sum::default();
        for mut term in exponent.terms {
            match &mut term.factors[..] {
                [] => self.weight = self.weight * term.weight.map(f64::exp),
                [Factor { base: Base::Call(Function::Log, inner), power }] if power.is(1.0) => {
                    let factor = Factor { base: Base::Group(take(inner)), power: term.weight };
                    self.gain(factor, &mut kept, domains);
                }
                _ => kept.terms.push(term),
            }
        }
        if !kept.terms.is_empty() {
            self.factors.push(Base::Call(Function::Exp, kept).to(1.0));
        }
    }
}

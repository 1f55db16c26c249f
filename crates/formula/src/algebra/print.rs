//! Formulas as Python and as LaTeX. Every digit of a constant is written, so the text is the model.

use std::f64::consts::PI;

use super::{Base, Factor, Function, Number, Operator, Sum, Term};

/// How a formula is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Notation {
    /// An expression over the names of Python's `math`, which NumPy and SymPy have too.
    Python,
    /// For mathematics mode.
    Latex,
}

/// How one input is written in each notation.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Symbol {
    /// A name, or an expression in brackets.
    pub python: String,
    /// The same in LaTeX.
    pub latex: String,
}

/// The simplest `top / bottom · π^power` within `tolerance` of a positive value, as those three.
pub(crate) fn simple_fraction(value: f64, tolerance: f64) -> Option<(f64, f64, i32)> {
    const BOTTOMS: [f64; 14] = [1., 2., 3., 4., 5., 6., 7., 8., 9., 12., 15., 16., 24., 32.];
    [0, 1, -1, 2, -2].into_iter().find_map(|power| {
        BOTTOMS.into_iter().find_map(|bottom| {
            let unit = PI.powi(power) / bottom;
            let top = (value / unit).round();
            let is_near = (1.0..=32.0).contains(&top) && (top * unit - value).abs() <= tolerance;
            is_near.then_some((top, bottom, power))
        })
    })
}

struct Writer<'a> {
    is_latex: bool,
    symbols: &'a [Symbol],
}

impl Sum {
    /// As text, with a symbol for each input.
    pub fn written(&self, notation: Notation, symbols: &[Symbol]) -> String {
        Writer { is_latex: notation == Notation::Latex, symbols }.sum(self)
    }
}

impl Term {
    /// With a minus moved into a difference, and roots under one sign.
    fn for_reading(&self) -> Self {
        let mut term = self.clone();
        for Factor { base, power } in &mut term.factors {
            if let Base::Group(inner) = base
                && term.weight.value < 0.0
                && power.value.abs() % 2.0 == 1.0
                && inner.terms.iter().any(|own| own.weight.value < 0.0)
            {
                inner.scale(Number::fixed(-1.0));
                term.weight.value = -term.weight.value;
            }
        }
        let is_root =
            |own: &Factor| own.power.value.abs() == 0.5 && matches!(own.base, Base::Input(_));
        if term.factors.iter().filter(|own| is_root(own)).count() > 1 {
            let mut factors = Vec::from_iter(term.factors.extract_if(.., |own| is_root(own)));
            let side = if factors.iter().all(|own| own.power.value < 0.0) { -0.5 } else { 0.5 };
            factors.iter_mut().for_each(|own| own.power.value /= side);
            term.factors.push(Base::Group(Term::new(1.0, factors).into()).to(side));
        }
        term
    }
}

impl Writer<'_> {
    fn sum(&self, sum: &Sum) -> String {
        // A constant other than 1 goes last, and a term that is added goes first.
        let mut terms = Vec::from_iter(sum.terms.iter().map(Term::for_reading));
        terms.sort_by_key(|term| term.factors.is_empty() && term.weight.value != 1.0);
        if let Some(at) = terms.iter().position(|term| term.weight.value > 0.0) {
            terms[..=at].rotate_right(1);
        }
        let mut text = String::new();
        for term in terms {
            text += match (text.is_empty(), term.weight.value < 0.0) {
                (true, false) => "",
                (true, true) => "-",
                (false, false) => " + ",
                (false, true) => " - ",
            };
            text += &self.term(&term);
        }
        if text.is_empty() { "0".into() } else { text }
    }

    /// Without its sign.
    fn term(&self, term: &Term) -> String {
        let (mut sides, weight) = ([Vec::new(), Vec::new()], term.weight.value.abs());
        let fraction = simple_fraction(weight, 1e-15 * weight);
        let is_decimal = |&(top, bottom, power): &(f64, f64, i32)| {
            power == 0 && (top > 1.0 || term.factors.is_empty()) && 100.0 % bottom == 0.0
        };
        let (top, bottom, power) =
            fraction.filter(|own| !is_decimal(own)).unwrap_or((weight, 1.0, 0));
        for (side, value) in sides.iter_mut().zip([top, bottom]) {
            side.extend((value != 1.0).then(|| self.number(value)));
        }
        if power != 0 {
            let pi = if self.is_latex { r"\pi" } else { "pi" };
            sides[usize::from(power < 0)].push(self.raised(pi.into(), power.abs().into()));
        }
        let is_alone_below = self.is_latex
            && sides[1].is_empty()
            && term.factors.iter().filter(|own| own.power.value < 0.0).count() == 1;
        for factor in &term.factors {
            let is_below = factor.power.value < 0.0;
            sides[usize::from(is_below)].push(self.factor(factor, is_below && is_alone_below));
        }
        let [above, below] =
            sides.each_ref().map(|own| own.join(if self.is_latex { r" \, " } else { "*" }));
        let above = if above.is_empty() { "1".into() } else { above };
        match sides[1].len() {
            0 => above,
            _ if self.is_latex => format!(r"\frac{{{above}}}{{{below}}}"),
            1 => format!("{above}/{below}"),
            _ => format!("{above}/({below})"),
        }
    }

    /// Without the sign of its power. One that `is_alone` needs no brackets.
    fn factor(&self, Factor { base, power }: &Factor, is_alone: bool) -> String {
        let power = power.value.abs();
        let text = match base {
            Base::Input(input) if self.is_latex => self.symbols[*input].latex.clone(),
            Base::Input(input) => self.symbols[*input].python.clone(),
            Base::Group(inner) if power == 0.5 || (power == 1.0 && is_alone) => self.sum(inner),
            Base::Group(inner) => self.bracketed(inner),
            Base::Call(function, inner) => self.call(*function, inner),
        };
        self.raised(text, power)
    }

    fn bracketed(&self, sum: &Sum) -> String {
        let text = self.sum(sum);
        if self.is_latex { format!(r"\left({text}\right)") } else { format!("({text})") }
    }

    fn call(&self, function: Function, inner: &Sum) -> String {
        let name = Operator::Call(function).name();
        match function {
            _ if !self.is_latex => format!("{name}{}", self.bracketed(inner)),
            Function::Abs => format!(r"\left|{}\right|", self.sum(inner)),
            Function::Asin | Function::Atan => {
                format!(r"\arc{}{}", &name[1..], self.bracketed(inner))
            }
            _ => format!(r"\{name}{}", self.bracketed(inner)),
        }
    }

    fn raised(&self, base: String, power: f64) -> String {
        let is_third = (3.0 * power).fract() == 0.0 && power.fract() != 0.0;
        let exponent = if is_third { format!("({}/3)", 3.0 * power) } else { self.number(power) };
        match (power, self.is_latex) {
            (1.0, _) => base,
            (0.5, false) => format!("sqrt({base})"),
            (0.5, true) => format!(r"\sqrt{{{base}}}"),
            (_, false) => format!("{base}**{exponent}"),
            (_, true) => format!("{base}^{{{}}}", exponent.trim_matches(['(', ')'])),
        }
    }

    fn number(&self, value: f64) -> String {
        if value == 0.0 || (1e-4..1e9).contains(&value) {
            return value.to_string();
        }
        let text = format!("{value:e}");
        if self.is_latex { text.replace('e', r" \cdot 10^{") + "}" } else { text }
    }
}

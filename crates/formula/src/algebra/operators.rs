//! The operators that a user may allow, and each function's value and slope in vector code.

use std::{f64::consts::FRAC_1_PI, fmt, str::FromStr};

use gumption_core::{Error, Result, words::choices};
use gumption_numeric::vector;
use serde::{Deserialize, Serialize};

/// A function of one number, as Python's `math` has it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Function {
    Exp,
    Log,
    Sin,
    Cos,
    Tanh,
    Asin,
    Atan,
    Abs,
}

/// Something that a formula may use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Operator {
    /// Sums, differences, products and whole powers, which are always allowed.
    Arithmetic,
    /// Division.
    Div,
    /// Square roots and their powers.
    Sqrt,
    /// Powers with any constant exponent.
    Pow,
    /// A function.
    Call(Function),
}

const NAMES: [(&str, Operator); 20] = {
    use {Function::*, Operator::*};
    [
        ("div", Div),
        ("sqrt", Sqrt),
        ("pow", Pow),
        ("exp", Call(Exp)),
        ("log", Call(Log)),
        ("sin", Call(Sin)),
        ("cos", Call(Cos)),
        ("tanh", Call(Tanh)),
        ("asin", Call(Asin)),
        ("atan", Call(Atan)),
        ("abs", Call(Abs)),
        ("add", Arithmetic),
        ("sub", Arithmetic),
        ("mul", Arithmetic),
        ("square", Arithmetic),
        ("+", Arithmetic),
        ("-", Arithmetic),
        ("*", Arithmetic),
        ("/", Div),
        ("**", Pow),
    ]
};

impl Operator {
    /// All but `atan` and `abs`.
    pub fn usual() -> Vec<Self> {
        NAMES[..9].iter().map(|own| own.1).collect()
    }

    /// Its name in Python.
    pub fn name(self) -> &'static str {
        NAMES.iter().find(|own| own.1 == self).map_or("", |own| own.0)
    }
}

impl FromStr for Operator {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        let found = NAMES.iter().find(|own| own.0.eq_ignore_ascii_case(word.trim()));
        found.map(|own| own.1).ok_or_else(|| {
            let names = NAMES.map(|own| own.0);
            let help = choices(word, &names[..14]);
            Error::Usage(format!("`{word}` is not an operator\n{help}"))
        })
    }
}

impl TryFrom<String> for Operator {
    type Error = Error;

    fn try_from(word: String) -> Result<Self> {
        word.parse()
    }
}

impl From<Operator> for String {
    fn from(operator: Operator) -> Self {
        operator.name().into()
    }
}

impl fmt::Display for Operator {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Sets each of `$out` to `$value`, with the names bound to the same row of their slices.
macro_rules! each_row {
    ($out:ident, |$($name:ident),+| $value:expr) => {{
        $(let $name = &$name[..$out.len()];)+
        for row in 0..$out.len() {
            $(let $name = $name[row];)+
            $out[row] = $value;
        }
    }};
}
pub(crate) use each_row;

impl Function {
    /// Its value, by the standard library.
    pub fn of(self, x: f64) -> f64 {
        match self {
            Self::Exp => x.exp(),
            Self::Log => x.ln(),
            Self::Sin => x.sin(),
            Self::Cos => x.cos(),
            Self::Tanh => x.tanh(),
            Self::Asin => x.asin(),
            Self::Atan => x.atan(),
            Self::Abs => x.abs(),
        }
    }

    #[inline(always)]
    pub(crate) fn values(self, x: &[f64], out: &mut [f64]) {
        match self {
            Self::Exp => each_row!(out, |x| exp(x)),
            Self::Log => each_row!(out, |x| ln(x)),
            Self::Sin => each_row!(out, |x| wave(x, 0.0)),
            Self::Cos => each_row!(out, |x| wave(x, 0.5)),
            Self::Tanh => each_row!(out, |x| tanh(x)),
            Self::Asin | Self::Atan | Self::Abs => each_row!(out, |x| self.of(x)),
        }
    }

    /// The slope at `x`, where the value is `y`, times `above`.
    #[inline(always)]
    pub(crate) fn slopes(self, x: &[f64], y: &[f64], above: &[f64], out: &mut [f64]) {
        match self {
            Self::Exp => each_row!(out, |y, above| above * y),
            Self::Log => each_row!(out, |x, above| above / x),
            Self::Sin => each_row!(out, |x, above| above * wave(x, 0.5)),
            Self::Cos => each_row!(out, |x, above| -above * wave(x, 0.0)),
            Self::Tanh => each_row!(out, |y, above| above * (1.0 - y * y)),
            Self::Asin => each_row!(out, |x, above| above / (1.0 - x * x).max(1e-12).sqrt()),
            Self::Atan => each_row!(out, |x, above| above / (1.0 + x * x)),
            Self::Abs => each_row!(out, |x, above| above * 1f64.copysign(x)),
        }
    }

    /// The same for a power with any exponent.
    #[inline(always)]
    pub(crate) fn powers(x: &[f64], power: f64, out: &mut [f64]) {
        let at_zero = if power > 0.0 { 0.0 } else { f64::NAN };
        each_row!(out, |x| if x == 0.0 { at_zero } else { exp(power * ln(x)) });
    }
}

#[inline(always)]
fn exp(x: f64) -> f64 {
    if x <= 700.0 { vector::exp(x) } else { f64::NAN }
}

#[inline(always)]
fn ln(x: f64) -> f64 {
    if (f64::MIN_POSITIVE..=f64::MAX).contains(&x) { vector::ln(x) } else { f64::NAN }
}

#[inline(always)]
fn tanh(x: f64) -> f64 {
    let square = x * x;
    // Near zero the exponential's form would lose its digits.
    let series =
        x * (1.0 + square * (-1.0 / 3.0 + square * (2.0 / 15.0 - square * (17.0 / 315.0))));
    if square < 4e-4 { series } else { 1.0 - 2.0 / (vector::exp(2.0 * x) + 1.0) }
}

/// The sine of `x + shift·π`. NaN beyond ten million, where a wave only fits noise.
#[inline(always)]
fn wave(x: f64, shift: f64) -> f64 {
    const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
    // The first part has few enough digits for its multiples to be exact.
    const PI_HIGH: f64 = std::f32::consts::PI as f64;
    const PI_LOW: f64 = -8.742_278_000_372_485e-8;
    const TAYLOR: [f64; 10] = {
        let (mut terms, mut at) = ([1.0; 10], 1);
        while at < terms.len() {
            terms[at] = -terms[at - 1] / (2 * at * (2 * at + 1)) as f64;
            at += 1;
        }
        terms
    };
    let shifted = x * FRAC_1_PI + shift + ROUNDER;
    let halves = shifted - ROUNDER - shift;
    let r = x - halves * PI_HIGH - halves * PI_LOW;
    let mut series = 0.0;
    for at in (0..TAYLOR.len()).rev() {
        series = series * (r * r) + TAYLOR[at];
    }
    let value = f64::from_bits((series * r).to_bits() ^ shifted.to_bits() << 63);
    if x.abs() < 1e7 { value } else { f64::NAN }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vector_functions_match_the_standard_library() {
        use Function::*;
        let x = Vec::from_iter((-3000..3000).map(|at| f64::from(at).powi(3) * 2.3e-8));
        for function in [Exp, Log, Sin, Cos, Tanh] {
            let mut out = vec![0.0; x.len()];
            function.values(&x, &mut out);
            for (&x, found) in x.iter().zip(out) {
                let exact = function.of(x);
                let is_close = (found - exact).abs() <= 1e-13 * exact.abs() + 1e-15;
                assert!(if exact.is_finite() { is_close } else { found.is_nan() }, "{x} {found}");
            }
        }
    }
}

//! The evaluable functors of ISO Prolog, and the further ones that SWI-Prolog programs use.

use std::{cmp::Ordering, f64::consts, sync::Arc};

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{FromPrimitive, Signed, ToPrimitive, Zero};

use crate::{
    Number::{self, Float, Int},
    Term,
};

/// Work on larger integers could not be stopped in time. This is 2.5 million digits.
pub const MOST_BITS: u64 = 1 << 23;

/// Why an expression has no value.
#[derive(Debug, Clone, PartialEq)]
pub enum Fault {
    /// An argument is not of this type.
    Type(&'static str, Number),
    /// `zero_divisor`, `undefined` or `float_overflow`.
    Evaluation(&'static str),
    /// The result would have over [`MOST_BITS`].
    TooLarge,
}

impl Fault {
    /// The first argument of the standard error term.
    pub fn term(self) -> Term {
        match self {
            Self::Type(kind, found) => Term::new("type_error", [kind.into(), found.into()]),
            Self::Evaluation(kind) => Term::new("evaluation_error", [kind.into()]),
            Self::TooLarge => Term::new("resource_error", ["integer_size".into()]),
        }
    }
}

type Value = Result<Number, Fault>;

const ZERO_DIVISOR: Fault = Fault::Evaluation("zero_divisor");
const UNDEFINED: Fault = Fault::Evaluation("undefined");

/// What an evaluable functor does.
#[derive(Debug, Clone, Copy)]
pub enum Function {
    /// It has no arguments.
    Constant(f64),
    /// It has one.
    Unary(fn(&Number) -> Value),
    /// It has two.
    Binary(fn(&Number, &Number) -> Value),
}

/// The function of this name and arity. Under `is_iso`, `/` and `**` always give floats, and only floats are rounded.
pub fn function(name: &str, arity: usize, is_iso: bool) -> Option<Function> {
    match arity {
        0 => constant(name).map(Function::Constant),
        1 => is_iso.then(|| iso_unary(name)).flatten().or_else(|| unary(name)).map(Function::Unary),
        2 => binary(name, is_iso).map(Function::Binary),
        _ => None,
    }
}

/// The orders under which an arithmetic comparison holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Comparison(u8);

impl Comparison {
    /// The comparison that an operator makes, such as `=<`.
    pub fn named(name: &str) -> Option<Self> {
        let names = ["<", "=:=", "=<", ">", "=\\=", ">="];
        names.iter().position(|own| *own == name).map(|at| Self(at as u8 + 1))
    }

    /// Whether it holds in an order.
    #[inline(always)]
    pub fn allows(self, order: Ordering) -> bool {
        self.0 >> (order as i8 + 1) & 1 == 1
    }

    /// Whether it holds between two numbers.
    pub fn holds(self, left: &Number, right: &Number) -> bool {
        let is_inequality = self.allows(Ordering::Less) && self.allows(Ordering::Greater);
        left.compare(right).map_or(is_inequality, |order| self.allows(order))
    }
}

fn constant(name: &str) -> Option<f64> {
    Some(match name {
        "pi" => consts::PI,
        "e" => consts::E,
        "inf" | "infinite" => f64::INFINITY,
        "nan" => f64::NAN,
        "epsilon" => f64::EPSILON,
        _ => return None,
    })
}

/// Applies a function of floats. Only what was already infinite or undefined may give such a result.
fn real2(a: &Number, b: &Number, function: impl Fn(f64, f64) -> f64) -> Value {
    let (x, y) = (a.to_f64(), b.to_f64());
    let is_infinite = |own: &Number| matches!(own, Float(value) if value.is_infinite());
    match function(x, y) {
        value if value.is_finite() => Ok(Float(value)),
        value if value.is_nan() && !(x.is_nan() || y.is_nan()) => Err(UNDEFINED),
        value if value.is_nan() || is_infinite(a) || is_infinite(b) => Ok(Float(value)),
        _ => Err(Fault::Evaluation("float_overflow")),
    }
}

fn real(a: &Number, function: fn(f64) -> f64) -> Value {
    real2(a, a, |x, _| function(x))
}

fn logarithm(a: &Number, function: fn(f64) -> f64) -> Value {
    match a {
        _ if a.to_f64() <= 0.0 => Err(UNDEFINED),
        Number::Big(big) => {
            let spare = big.bits() - 60;
            let leading = Number::from(&**big >> spare).to_f64();
            Ok(Float(function(leading) + spare as f64 * function(2.0)))
        }
        _ => real(a, function),
    }
}

fn whole(a: &Number) -> Result<Arc<BigInt>, Fault> {
    a.to_big().ok_or_else(|| Fault::Type("integer", a.clone()))
}

fn rounded(a: &Number, function: fn(f64) -> f64) -> Value {
    match a {
        Float(value) if value.abs() < 9e18 => Ok(Int(function(*value) as i64)),
        Float(value) => BigInt::from_f64(*value).map(Number::from).ok_or(UNDEFINED),
        _ => Ok(a.clone()),
    }
}

type Small = fn(i64, i64) -> Option<i64>;
type Large = fn(&BigInt, &BigInt) -> BigInt;

#[inline(always)]
fn integers(a: &Number, b: &Number, small: Small, large: Large) -> Value {
    if let (Int(a), Int(b)) = (a, b)
        && let Some(value) = small(*a, *b)
    {
        return Ok(Int(value));
    }
    let value = large(&*whole(a)?, &*whole(b)?);
    if value.bits() > MOST_BITS { Err(Fault::TooLarge) } else { Ok(value.into()) }
}

#[inline(always)]
fn mixed(a: &Number, b: &Number, small: Small, large: Large, float: fn(f64, f64) -> f64) -> Value {
    if a.is_float() || b.is_float() { real2(a, b, float) } else { integers(a, b, small, large) }
}

#[inline(always)]
fn dividing(a: &Number, b: &Number, small: Small, large: Large) -> Value {
    if *b == Int(0) { whole(a).and(Err(ZERO_DIVISOR)) } else { integers(a, b, small, large) }
}

/// `a + b`.
pub fn add(a: &Number, b: &Number) -> Value {
    mixed(a, b, i64::checked_add, |a, b| a + b, |a, b| a + b)
}

/// `a - b`.
pub fn subtract(a: &Number, b: &Number) -> Value {
    mixed(a, b, i64::checked_sub, |a, b| a - b, |a, b| a - b)
}

/// `-a`.
pub fn negative(a: &Number) -> Number {
    match a {
        Float(value) => Float(-value),
        Int(value) => value.checked_neg().map_or_else(|| (-BigInt::from(*value)).into(), Int),
        Number::Big(value) => (-&**value).into(),
    }
}

fn quotient(a: &Number, b: &Number) -> Value {
    dividing(a, b, i64::checked_div, |a, b| a / b)
}

fn remainder(a: &Number, b: &Number) -> Value {
    dividing(a, b, i64::checked_rem, |a, b| a % b)
}

fn ratio(a: &Number, b: &Number) -> Value {
    match (a, b) {
        (Float(0.0), _) | (Int(0), Float(_)) if b.to_f64() == 0.0 => Err(UNDEFINED),
        _ if b.to_f64() == 0.0 => Err(ZERO_DIVISOR),
        // Both may be too large for floats when their ratio is not.
        (Number::Big(a), Number::Big(b)) => {
            let spare = a.bits().min(b.bits()) - 64;
            real2(&(&**a >> spare).into(), &(&**b >> spare).into(), |a, b| a / b)
        }
        _ => real2(a, b, |a, b| a / b),
    }
}

fn real_power(a: &Number, b: &Number) -> Value {
    if a.to_f64() == 0.0 && b.to_f64() < 0.0 { Err(ZERO_DIVISOR) } else { real2(a, b, f64::powf) }
}

fn power(a: &Number, b: &Number) -> Value {
    if let (Int(base), Int(exponent @ 0..64)) = (a, b)
        && let Some(value) = base.checked_pow(*exponent as u32)
    {
        return Ok(Int(value));
    }
    let Some((base, exponent)) = a.to_big().zip(b.to_big()) else { return real_power(a, b) };
    match a {
        Int(0) if exponent.is_negative() => Err(ZERO_DIVISOR),
        Int(-1) if exponent.is_even() => Ok(Int(1)),
        Int(-1..=1) => Ok(a.clone()),
        _ if exponent.is_negative() => Err(Fault::Type("float", a.clone())),
        _ => (exponent.to_u32())
            .filter(|&own| u64::from(own) * (base.bits() - 1) <= MOST_BITS)
            .map(|own| base.pow(own).into())
            .ok_or(Fault::TooLarge),
    }
}

fn shifted_left(a: &Number, b: &Number) -> Value {
    match (a, b) {
        (Int(value), Int(by @ -63..=0)) => return Ok(Int(value >> -by)),
        (Int(value), Int(by @ 1..63)) if value << by >> by == *value => {
            return Ok(Int(value << by));
        }
        _ => {}
    }
    let (value, by) = (whole(a)?, whole(b)?);
    match by.abs().to_u64().unwrap_or(u64::MAX).min(2 * MOST_BITS) {
        size if by.is_negative() => Ok((&*value >> size).into()),
        size if value.is_zero() || value.bits() + size <= MOST_BITS => Ok((&*value << size).into()),
        _ => Err(Fault::TooLarge),
    }
}

fn iso_unary(name: &str) -> Option<fn(&Number) -> Value> {
    fn float(a: &Number) -> Result<&Number, Fault> {
        if a.is_float() { Ok(a) } else { Err(Fault::Type("float", a.clone())) }
    }
    Some(match name {
        // A half goes up, even below zero.
        "round" => |a| rounded(float(a)?, |x| if x.fract() == -0.5 { x.ceil() } else { x.round() }),
        "truncate" => |a| rounded(float(a)?, f64::trunc),
        "floor" => |a| rounded(float(a)?, f64::floor),
        "ceiling" => |a| rounded(float(a)?, f64::ceil),
        "float_integer_part" => |a| real(float(a)?, f64::trunc),
        "float_fractional_part" => |a| real(float(a)?, f64::fract),
        _ => return None,
    })
}

fn unary(name: &str) -> Option<fn(&Number) -> Value> {
    Some(match name {
        "-" => |a| Ok(negative(a)),
        "+" => |a| Ok(a.clone()),
        "abs" => |a| Ok(if a.to_f64().is_sign_negative() { negative(a) } else { a.clone() }),
        "sign" => |a| match a {
            Float(value) => Ok(Float(if *value == 0.0 { *value } else { value.signum() })),
            _ => Ok(Int(a.compare(&Int(0)).map_or(0, |order| order as i64))),
        },
        "succ" => |a| whole(a).and_then(|_| add(a, &Int(1))),
        "\\" => |a| integers(a, a, |a, _| Some(!a), |a, _| !a),
        "msb" => |a| match whole(a)? {
            own if own.is_positive() => Ok(Int(own.bits() as i64 - 1)),
            _ => Err(Fault::Type("not_less_than_one", a.clone())),
        },
        "popcount" => |a| Ok(Int(whole(a)?.magnitude().count_ones() as i64)),
        "float" => |a| real(a, |x| x),
        "integer" | "round" => |a| rounded(a, f64::round),
        "truncate" => |a| rounded(a, f64::trunc),
        "floor" => |a| rounded(a, f64::floor),
        "ceiling" => |a| rounded(a, f64::ceil),
        "float_integer_part" => |a| real(a, f64::trunc),
        "float_fractional_part" => |a| real(a, f64::fract),
        "sqrt" => |a| real(a, f64::sqrt),
        "exp" => |a| real(a, f64::exp),
        "log" => |a| logarithm(a, f64::ln),
        "log2" => |a| logarithm(a, f64::log2),
        "log10" => |a| logarithm(a, f64::log10),
        "sin" => |a| real(a, f64::sin),
        "cos" => |a| real(a, f64::cos),
        "tan" => |a| real(a, f64::tan),
        "cot" => |a| ratio(&Int(1), &real(a, f64::tan)?),
        "asin" => |a| real(a, f64::asin),
        "acos" => |a| real(a, f64::acos),
        "atan" => |a| real(a, f64::atan),
        "sinh" => |a| real(a, f64::sinh),
        "cosh" => |a| real(a, f64::cosh),
        "tanh" => |a| real(a, f64::tanh),
        "asinh" => |a| real(a, f64::asinh),
        "acosh" => |a| real(a, f64::acosh),
        "atanh" => |a| real(a, f64::atanh),
        "erf" => |a| real(a, libm::erf),
        "erfc" => |a| real(a, libm::erfc),
        "lgamma" => |a| real(a, libm::lgamma),
        _ => return None,
    })
}

fn binary(name: &str, is_iso: bool) -> Option<fn(&Number, &Number) -> Value> {
    Some(match name {
        "+" => add,
        "-" => subtract,
        "*" => |a, b| mixed(a, b, i64::checked_mul, |a, b| a * b, |a, b| a * b),
        "/" if is_iso => ratio,
        "/" => |a, b| if remainder(a, b) == Ok(Int(0)) { quotient(a, b) } else { ratio(a, b) },
        "//" => quotient,
        "rem" => remainder,
        "mod" => {
            |a, b| dividing(a, b, |a, b| (b != -1).then(|| a.mod_floor(&b)), BigInt::mod_floor)
        }
        "div" => |a, b| {
            dividing(a, b, |a, b| (b != -1).then(|| Integer::div_floor(&a, &b)), BigInt::div_floor)
        },
        "gcd" => {
            |a, b| integers(a, b, |a, b| (a.min(b) > i64::MIN).then(|| a.gcd(&b)), BigInt::gcd)
        }
        "lcm" => |a, b| integers(a, b, |_, _| None, BigInt::lcm),
        "min" => |a, b| Ok(if a.standard_order(b).is_le() { a } else { b }.clone()),
        "max" => |a, b| {
            Ok(if a.compare(b).is_some_and(|own| own.is_lt() || (own.is_eq() && b.is_float())) {
                b
            } else {
                a
            }
            .clone())
        },
        "/\\" => |a, b| integers(a, b, |a, b| Some(a & b), |a, b| a & b),
        "\\/" => |a, b| integers(a, b, |a, b| Some(a | b), |a, b| a | b),
        "xor" => |a, b| integers(a, b, |a, b| Some(a ^ b), |a, b| a ^ b),
        "<<" => shifted_left,
        ">>" => |a, b| shifted_left(a, &if b.is_float() { b.clone() } else { negative(b) }),
        "^" => power,
        "**" if is_iso => real_power,
        "**" => |a, b| match power(a, b) {
            Err(Fault::Type(..)) => real_power(a, b),
            value => value,
        },
        "atan2" | "atan" => |a, b| match (a.to_f64(), b.to_f64()) {
            (0.0, 0.0) => Err(UNDEFINED),
            _ => real2(a, b, f64::atan2),
        },
        "log" => |a, b| ratio(&logarithm(b, f64::ln)?, &logarithm(a, f64::ln)?),
        "copysign" => |a, b| real2(a, b, f64::copysign),
        _ => return None,
    })
}

//! Numbers that write down what is done to them, as CUDA C.

use std::{cell::RefCell, ops};

use super::{Body, Real};

/// The variable that one line of a trace defines.
#[derive(Clone, Copy)]
pub(super) struct Symbol<'a> {
    lines: &'a RefCell<Vec<String>>,
    line: usize,
}

impl<'a> Symbol<'a> {
    fn define(lines: &'a RefCell<Vec<String>>, expression: String) -> Self {
        let line = lines.borrow().len();
        lines.borrow_mut().push(format!("float t{line} = {expression};\n"));
        Self { lines, line }
    }

    fn call(self, function: &str) -> Self {
        Self::define(self.lines, format!("{function}(t{})", self.line))
    }
}

macro_rules! arithmetic {
    ($($operator:ident $method:ident $sign:literal,)+) => {$(
        impl ops::$operator for Symbol<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self::define(self.lines, format!("t{} {} t{}", self.line, $sign, other.line))
            }
        }

        impl ops::$operator<f32> for Symbol<'_> {
            type Output = Self;

            fn $method(self, other: f32) -> Self {
                self.$method(self.constant(other))
            }
        }
    )+};
}

arithmetic! { Add add '+', Sub sub '-', Mul mul '*', Div div '/', }

impl ops::Neg for Symbol<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.call("-")
    }
}

impl Real for Symbol<'_> {
    fn constant(self, value: f32) -> Self {
        Self::define(self.lines, format!("{value:e}f"))
    }

    fn mul_add(self, factor: Self, term: Self) -> Self {
        self * factor + term
    }

    fn exp(self) -> Self {
        self.call("expf")
    }

    fn ln(self) -> Self {
        self.call("logf")
    }

    fn sqrt(self) -> Self {
        self.call("sqrtf")
    }

    fn abs(self) -> Self {
        self.call("fabsf")
    }

    fn round(self) -> Self {
        self.call("rintf")
    }

    fn if_above(self, limit: Self, above: Self, otherwise: Self) -> Self {
        Self::define(
            self.lines,
            format!("t{} > t{} ? t{} : t{}", self.line, limit.line, above.line, otherwise.line),
        )
    }
}

pub(super) fn trace<B: Body<N, U, M>, const N: usize, const U: usize, const M: usize>() -> String {
    let lines = RefCell::default();
    let cells = std::array::from_fn(|at| Symbol::define(&lines, format!("c{at}")));
    let scalars = std::array::from_fn(|at| Symbol::define(&lines, format!("s{at}")));
    let results = B::apply(cells, scalars).into_iter().enumerate();
    let results: String =
        results.map(|(at, own)| format!("float r{at} = t{};\n", own.line)).collect();
    lines.take().concat() + &results
}

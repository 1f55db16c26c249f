//! Expressions over integer variables. A condition is an expression that is 1 or 0.

use std::sync::Arc;

use crate::Domain;

/// A variable of a [`Model`](crate::Model).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var(pub(crate) u32);

impl Var {
    /// Its place among the model's variables, and among a solution's values.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An integer expression, or a condition, which counts as 1 when it holds and 0 when it does not.
///
/// `+ - * / %` and `& | ^ !` work on variables, expressions and numbers; [`Term`] has the
/// comparisons. Cloning shares the expression. A part with no value, such as a division by zero
/// or an index outside its array, makes the nearest condition around it false.
#[derive(Debug, Clone)]
pub struct Expr(pub(crate) Shape);

#[derive(Debug, Clone)]
pub(crate) enum Shape {
    Constant(i64),
    Variable(Var),
    Node(Arc<Node>),
}

#[derive(Debug)]
pub(crate) struct Node {
    pub op: Op,
    pub args: Vec<Expr>,
}

/// Which way a quotient is rounded.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Rounding {
    TowardsZero,
    Down,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Relation {
    Equal,
    Unequal,
    AtMost,
    Below,
}

#[derive(Debug)]
pub(crate) enum Op {
    /// With a weight for each argument.
    Sum(Vec<i64>),
    Product,
    Quotient(Rounding),
    Remainder(Rounding),
    Power,
    Abs,
    Min,
    Max,
    /// The index, then the array.
    Element,
    Compare(Relation),
    Within(Domain),
    Not,
    All,
    Any,
    Xor,
    AllDifferent,
    Table(Vec<Vec<i64>>),
    Circuit,
    /// The start, duration and presence of each interval.
    NoOverlap,
    /// The capacity, then the start, duration, presence and demand of each interval.
    Cumulative,
}

impl Op {
    pub fn is_condition(&self) -> bool {
        use Op::*;
        !matches!(
            self,
            Sum(_) | Product | Quotient(_) | Remainder(_) | Power | Abs | Min | Max | Element
        )
    }

    pub fn of(self, args: impl IntoIterator<Item: Into<Expr>>) -> Expr {
        let args = args.into_iter().map(Into::into).collect();
        Expr(Shape::Node(Arc::new(Node { op: self, args })))
    }
}

impl Drop for Node {
    /// Frees by a loop, since a sum built one term at a time is as deep as it is long.
    fn drop(&mut self) {
        while let Some(arg) = self.args.pop() {
            if let Shape::Node(node) = arg.0
                && let Some(mut node) = Arc::into_inner(node)
            {
                self.args.append(&mut node.args);
            }
        }
    }
}

impl From<Var> for Expr {
    fn from(variable: Var) -> Self {
        Self(Shape::Variable(variable))
    }
}

impl From<i64> for Expr {
    fn from(value: i64) -> Self {
        Self(Shape::Constant(value))
    }
}

impl From<bool> for Expr {
    fn from(holds: bool) -> Self {
        i64::from(holds).into()
    }
}

impl<T: Clone + Into<Expr>> From<&T> for Expr {
    fn from(term: &T) -> Self {
        term.clone().into()
    }
}

impl Expr {
    /// The variable, if the expression is nothing more.
    pub fn as_variable(&self) -> Option<Var> {
        if let Shape::Variable(variable) = self.0 { Some(variable) } else { None }
    }

    /// The number, if the expression is nothing more.
    pub fn as_constant(&self) -> Option<i64> {
        if let Shape::Constant(value) = self.0 { Some(value) } else { None }
    }
}

/// Comparisons and functions of a [`Var`] or an [`Expr`].
pub trait Term: Clone + Into<Expr> {
    /// `self = other`; between conditions, "exactly when".
    fn equals(&self, other: impl Into<Expr>) -> Expr {
        Op::Compare(Relation::Equal).of([Expr::from(self), other.into()])
    }

    /// `self ≠ other`.
    fn differs_from(&self, other: impl Into<Expr>) -> Expr {
        Op::Compare(Relation::Unequal).of([Expr::from(self), other.into()])
    }

    /// `self ≤ other`.
    fn at_most(&self, other: impl Into<Expr>) -> Expr {
        Op::Compare(Relation::AtMost).of([Expr::from(self), other.into()])
    }

    /// `self ≥ other`.
    fn at_least(&self, other: impl Into<Expr>) -> Expr {
        other.into().at_most(self)
    }

    /// `self < other`.
    fn below(&self, other: impl Into<Expr>) -> Expr {
        Op::Compare(Relation::Below).of([Expr::from(self), other.into()])
    }

    /// `self > other`.
    fn above(&self, other: impl Into<Expr>) -> Expr {
        other.into().below(self)
    }

    /// The value is one of a set.
    fn within(&self, values: impl Into<Domain>) -> Expr {
        Op::Within(values.into()).of([self])
    }

    /// If this condition holds, so does `other`.
    fn implies(&self, other: impl Into<Expr>) -> Expr {
        !Expr::from(self) | other
    }

    /// The magnitude.
    fn abs(&self) -> Expr {
        Op::Abs.of([self])
    }

    /// The quotient rounded down, as Python's `//`. The operator `/` rounds towards zero.
    fn div_floor(&self, divisor: impl Into<Expr>) -> Expr {
        Op::Quotient(Rounding::Down).of([Expr::from(self), divisor.into()])
    }

    /// The remainder with the divisor's sign, as Python's `%`. Rust's `%` takes the dividend's.
    fn modulo(&self, divisor: impl Into<Expr>) -> Expr {
        Op::Remainder(Rounding::Down).of([Expr::from(self), divisor.into()])
    }

    /// The power. A negative exponent gives `1 / self.pow(-exponent)`, rounded towards zero.
    fn pow(&self, exponent: impl Into<Expr>) -> Expr {
        Op::Power.of([Expr::from(self), exponent.into()])
    }
}

impl Term for Var {}
impl Term for Expr {}

macro_rules! operator {
    ($trait:ident, $method:ident, $op:expr, $($left:ty),+) => {$(
        impl<T: Into<Expr>> std::ops::$trait<T> for $left {
            type Output = Expr;
            fn $method(self, other: T) -> Expr {
                $op.of([Expr::from(self), other.into()])
            }
        }
        impl std::ops::$trait<$left> for i64 {
            type Output = Expr;
            fn $method(self, other: $left) -> Expr {
                $op.of([Expr::from(self), other.into()])
            }
        }
    )+};
}

operator!(Add, add, Op::Sum(vec![1, 1]), Var, Expr, &Expr);
operator!(Sub, sub, Op::Sum(vec![1, -1]), Var, Expr, &Expr);
operator!(Mul, mul, Op::Product, Var, Expr, &Expr);
operator!(Div, div, Op::Quotient(Rounding::TowardsZero), Var, Expr, &Expr);
operator!(Rem, rem, Op::Remainder(Rounding::TowardsZero), Var, Expr, &Expr);
operator!(BitAnd, bitand, Op::All, Var, Expr, &Expr);
operator!(BitOr, bitor, Op::Any, Var, Expr, &Expr);
operator!(BitXor, bitxor, Op::Xor, Var, Expr, &Expr);

macro_rules! prefix {
    ($trait:ident, $method:ident, $op:expr, $($operand:ty),+) => {$(
        impl std::ops::$trait for $operand {
            type Output = Expr;
            fn $method(self) -> Expr {
                $op.of([self])
            }
        }
    )+};
}

prefix!(Neg, neg, Op::Sum(vec![-1]), Var, Expr, &Expr);
prefix!(Not, not, Op::Not, Var, Expr, &Expr);

//! Expressions as Python objects, with operators.

use gumption::constraint::{self as cp, Domain, Expr, Interval, Term};
use pyo3::{
    basic::CompareOp,
    exceptions::{PyTypeError, PyValueError},
    prelude::*,
    types::PyInt,
};

/// A variable, an expression or a condition of a constraint model.
#[pyclass(frozen, module = "gumption.constraint")]
pub struct Expression {
    pub own: Expr,
    /// The number of its model, or zero if it has no variable.
    pub owner: u64,
}

/// Reads Python's values as expressions, and sees that all are of one model.
#[derive(Default)]
pub struct Operands(pub u64);

impl Operands {
    fn try_one(&mut self, value: &Bound<PyAny>) -> PyResult<Option<Expr>> {
        if let Ok(expression) = value.cast::<Expression>() {
            let Expression { own, owner } = expression.get();
            if self.0 != 0 && *owner != 0 && self.0 != *owner {
                return Err(PyValueError::new_err("this variable belongs to another model"));
            }
            self.0 = self.0.max(*owner);
            return Ok(Some(own.clone()));
        }
        Ok(try_integer(value)?.map(Expr::from))
    }

    pub fn one(&mut self, value: &Bound<PyAny>) -> PyResult<Expr> {
        self.try_one(value)?
            .ok_or_else(|| mismatch(value, "a variable, an expression or an integer"))
    }

    pub fn many(&mut self, values: &Bound<PyAny>) -> PyResult<Vec<Expr>> {
        values.try_iter()?.map(|value| self.one(&value?)).collect()
    }

    fn result(&self, own: Expr) -> Expression {
        Expression { own, owner: self.0 }
    }
}

fn mismatch(value: &Bound<PyAny>, wanted: &str) -> PyErr {
    let kind = value.get_type().name().map_or_else(|_| "that".into(), |name| name.to_string());
    PyTypeError::new_err(format!("expected {wanted}, not {kind}"))
}

/// An integer from any kind of number, or nothing if it is not a number.
fn try_integer(value: &Bound<PyAny>) -> PyResult<Option<i64>> {
    if value.is_instance_of::<PyInt>() {
        return value.extract().map(Some);
    }
    if value.len().is_ok() {
        return Ok(None);
    }
    match (value.extract::<i64>(), value.extract::<f64>()) {
        (Ok(whole), _) => Ok(Some(whole)),
        (_, Ok(real)) if real.fract() == 0.0 && real.abs() < 1e15 => Ok(Some(real as i64)),
        (_, Ok(real)) => Err(PyTypeError::new_err(format!(
            "a constraint model takes only whole numbers, not {real}\nhelp: count in smaller units, such as cents or minutes"
        ))),
        _ => Ok(None),
    }
}

pub fn integer(value: &Bound<PyAny>) -> PyResult<i64> {
    try_integer(value)?.ok_or_else(|| mismatch(value, "an integer"))
}

fn integers(values: &Bound<PyAny>) -> PyResult<Vec<i64>> {
    values.try_iter()?.map(|value| integer(&value?)).collect()
}

/// A function of a list of terms, by name. Some take numbers as well.
pub fn apply(
    function: &str,
    terms: &Bound<PyAny>,
    numbers: Option<&Bound<PyAny>>,
) -> PyResult<Expression> {
    let mut operands = Operands::default();
    let terms = operands.many(terms)?;
    let task = |parts: &[Expr]| Interval::new(&parts[0], &parts[1]).only_if(&parts[2]);
    let own = match (function, &terms[..], numbers) {
        ("sum", ..) => cp::sum(terms),
        ("dot", _, Some(weights)) => cp::weighted_sum(integers(weights)?.into_iter().zip(terms)),
        ("minimum", ..) => cp::min(terms),
        ("maximum", ..) => cp::max(terms),
        ("all_of", ..) => cp::all(terms),
        ("any_of", ..) => cp::any(terms),
        ("element", [index, array @ ..], _) => cp::element(array, index),
        ("all_different", ..) => cp::all_different(terms),
        ("table", _, Some(rows)) => cp::table(
            terms,
            rows.try_iter()?.map(|row| integers(&row?)).collect::<PyResult<Vec<_>>>()?,
        ),
        ("circuit", ..) => cp::circuit(terms),
        ("no_overlap", ..) => cp::no_overlap(terms.chunks_exact(3).map(task)),
        ("cumulative", [capacity, tasks @ ..], _) => {
            cp::cumulative(tasks.chunks_exact(4).map(|parts| (task(parts), &parts[3])), capacity)
        }
        _ => return Err(PyValueError::new_err(format!("there is no function {function}"))),
    };
    Ok(operands.result(own))
}

type Answer = PyResult<Py<PyAny>>;

impl Expression {
    /// Leaves what is not a number, such as an array, to its own operators.
    fn with(&self, other: &Bound<PyAny>, operation: fn(&Expr, Expr) -> Expr) -> Answer {
        let (py, mut operands) = (other.py(), Operands(self.owner));
        let Some(other) = operands.try_one(other)? else { return Ok(py.NotImplemented()) };
        Ok(Py::new(py, operands.result(operation(&self.own, other)))?.into_any())
    }

    fn changed(&self, own: Expr) -> Self {
        Self { own, owner: self.owner }
    }
}

#[pymethods]
impl Expression {
    fn __add__(&self, other: &Bound<PyAny>) -> Answer {
        self.with(other, |own, other| own + other)
    }

    fn __radd__(&self, other: &Bound<PyAny>) -> Answer {
        self.__add__(other)
    }

    fn __sub__(&self, other: &Bound<PyAny>) -> Answer {
        self.with(other, |own, other| own - other)
    }

    fn __rsub__(&self, other: &Bound<PyAny>) -> Answer {
        self.with(other, |own, other| other - own)
    }

    fn __mul__(&self, other: &Bound<PyAny>) -> Answer {
        self.with(other, |own, other| own * other)
    }

    fn __rmul__(&self, other: &Bound<PyAny>) -> Answer {
        self.__mul__(other)
    }

    fn __floordiv__(&self, other: &Bound<PyAny>) -> Answer {
        self.with(other, |own, other| own.div_floor(other))
    }

    fn __rfloordiv__(&self, other: &Bound<PyAny>) -> Answer {
        self.with(other, |own, other| other.div_floor(own))
    }

    fn __truediv__(&self, _other: &Bound<PyAny>) -> Answer {
        Err(PyTypeError::new_err("a constraint model has only whole numbers\nhelp: divide with //"))
    }

    fn __mod__(&self, other: &Bound<PyAny>) -> Answer {
        self.with(other, |own, other| own.modulo(other))
    }

    fn __rmod__(&self, other: &Bound<PyAny>) -> Answer {
        self.with(other, |own, other| other.modulo(own))
    }

    fn __pow__(&self, other: &Bound<PyAny>, modulus: Option<&Bound<PyAny>>) -> Answer {
        modulus.map_or_else(
            || self.with(other, |own, other| own.pow(other)),
            |_| Ok(other.py().NotImplemented()),
        )
    }

    fn __rpow__(&self, other: &Bound<PyAny>, modulus: Option<&Bound<PyAny>>) -> Answer {
        modulus.map_or_else(
            || self.with(other, |own, other| other.pow(own)),
            |_| Ok(other.py().NotImplemented()),
        )
    }

    fn __and__(&self, other: &Bound<PyAny>) -> Answer {
        self.with(other, |own, other| own & other)
    }

    fn __rand__(&self, other: &Bound<PyAny>) -> Answer {
        self.__and__(other)
    }

    fn __or__(&self, other: &Bound<PyAny>) -> Answer {
        self.with(other, |own, other| own | other)
    }

    fn __ror__(&self, other: &Bound<PyAny>) -> Answer {
        self.__or__(other)
    }

    fn __xor__(&self, other: &Bound<PyAny>) -> Answer {
        self.with(other, |own, other| own ^ other)
    }

    fn __rxor__(&self, other: &Bound<PyAny>) -> Answer {
        self.__xor__(other)
    }

    fn __neg__(&self) -> Self {
        self.changed(-&self.own)
    }

    fn __invert__(&self) -> Self {
        self.changed(!&self.own)
    }

    fn __abs__(&self) -> Self {
        self.changed(self.own.abs())
    }

    /// Refuses what is not a number, which Python would otherwise call unequal.
    fn __richcmp__(&self, other: &Bound<PyAny>, comparison: CompareOp) -> PyResult<Self> {
        let mut operands = Operands(self.owner);
        let (own, other) = (&self.own, operands.one(other)?);
        Ok(operands.result(match comparison {
            CompareOp::Lt => own.below(other),
            CompareOp::Le => own.at_most(other),
            CompareOp::Eq => own.equals(other),
            CompareOp::Ne => own.differs_from(other),
            CompareOp::Gt => own.above(other),
            CompareOp::Ge => own.at_least(other),
        }))
    }

    fn __hash__(&self) -> usize {
        std::ptr::from_ref(self).addr() / align_of::<Self>()
    }

    fn __bool__(&self) -> PyResult<bool> {
        Err(PyTypeError::new_err(
            "an expression is neither true nor false until the model is solved\n\
             help: write (a <= x) & (x <= b), not a <= x <= b; use &, | and ~ for and, or and not; \
             and minimum, maximum, all_of and any_of for Python's own",
        ))
    }

    /// If this condition holds, so does `other`.
    fn implies(&self, other: &Bound<PyAny>) -> PyResult<Self> {
        let mut operands = Operands(self.owner);
        operands.one(other).map(|other| operands.result(self.own.implies(other)))
    }

    /// The value is one of these integers.
    fn is_in(&self, values: &Bound<PyAny>) -> PyResult<Self> {
        Ok(self.changed(self.own.within(domain(values)?)))
    }

    fn __repr__(&self) -> String {
        self.own
            .as_variable()
            .map_or("<expression>".into(), |own| format!("<variable {}>", own.index()))
    }
}

/// A set of integers. A `range` in steps of one is taken whole.
pub fn domain(values: &Bound<PyAny>) -> PyResult<Domain> {
    let part = |name| values.getattr(name)?.extract::<i64>();
    if values.is_instance_of::<pyo3::types::PyRange>() && part("step")? == 1 {
        return Ok((part("start")?..=part("stop")?.saturating_sub(1)).into());
    }
    Ok(integers(values)?.into())
}

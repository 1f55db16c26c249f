//! Arithmetic on the heap's terms.

use gumption_core::random::Rng;
use gumption_term::{
    Number,
    arithmetic::{self, Comparison, Fault, Function},
    deeper,
};

use crate::{
    atoms::{CONS, NIL},
    cell::*,
    code::Binary,
    errors::{Outcome, Thrown},
    machine::Machine,
};

impl Machine {
    #[cold]
    pub(crate) fn compare_expressions(
        &mut self,
        by: Comparison,
        a: Cell,
        b: Cell,
    ) -> Outcome<bool> {
        let [a, b] = [a, b].map(|own| self.heap.resolve(own));
        Ok(by.holds(&self.evaluate(a)?, &self.evaluate(b)?))
    }

    #[cold]
    pub(crate) fn apply_binary(&mut self, function: Binary, a: Cell, b: Cell) -> Outcome<Cell> {
        let [a, b] = [a, b].map(|own| self.heap.resolve(own));
        let value = function(&self.evaluate(a)?, &self.evaluate(b)?);
        self.checked(value).map(|value| self.heap.number(&value))
    }

    #[inline(never)]
    pub(crate) fn apply_unary(
        &mut self,
        function: fn(&Number) -> Result<Number, Fault>,
        a: Cell,
    ) -> Outcome<Cell> {
        let value = function(&self.evaluate(a)?);
        self.checked(value).map(|value| self.heap.number(&value))
    }

    #[inline(never)]
    pub(crate) fn evaluated(&mut self, term: Cell) -> Outcome<Cell> {
        self.evaluate(term).map(|value| self.heap.number(&value))
    }

    #[inline]
    fn checked(&mut self, value: Result<Number, Fault>) -> Outcome<Number> {
        if matches!(&value, Ok(Number::Big(big)) if big.bits() > 1 << 14) {
            self.poll_soon();
        }
        value.map_err(|fault| self.error(&fault.term()))
    }

    #[inline(always)]
    pub(crate) fn evaluate(&mut self, term: Cell) -> Outcome<Number> {
        self.heap.as_number(term).map_or_else(|| self.evaluate_within(term, 0, &mut 0), Ok)
    }

    fn evaluate_within(&mut self, term: Cell, depth: usize, work: &mut usize) -> Outcome<Number> {
        const LONG: usize = 1 << 10;
        if let Some(number) = self.heap.as_number(term) {
            return Ok(number);
        }
        // Only a cyclic term is deeper than the heap is long. A shared one may be long to evaluate.
        *work += 1;
        if depth > self.heap.cells.len().min(self.limits.stack_bytes / 512) {
            return Err(self.resource_error("stack_overflow"));
        } else if work.is_multiple_of(LONG) && self.run.is_over() {
            return Err(Thrown::Stop);
        }
        let functor = self.heap.root(term);
        let mut argument = |machine: &mut Self, at| {
            let arg = machine.heap.arg(term, at);
            let mut descend = || machine.evaluate_within(arg, depth + 1, work);
            if depth % 32 == 31 { deeper(descend) } else { descend() }
        };
        if !term.is_callable() {
            return match self.heap.as_string(term).and_then(|text| text.parse::<char>().ok()) {
                Some(only) => Ok(Number::Int(only as i64)),
                None => Err(self.type_error("evaluable", term)),
            };
        }
        let value = match self.function(functor) {
            Some(Function::Constant(value)) => Ok(Number::Float(value)),
            Some(Function::Unary(function)) => function(&argument(self, 0)?),
            Some(Function::Binary(function)) => function(&argument(self, 0)?, &argument(self, 1)?),
            None if functor == CONS && self.heap.arg(term, 1) == NIL => Ok(argument(self, 0)?),
            None => match (&*self.atoms.name(functor).clone(), functor.arity()) {
                ("max_tagged_integer", 0) => Ok(Number::Int((1 << 60) - 1)),
                ("max_integer", 0) => Ok(Number::Int(i64::MAX)),
                ("min_integer", 0) => Ok(Number::Int(i64::MIN)),
                ("cputime", 0) => Ok(Number::Float(self.born.elapsed().as_secs_f64())),
                ("random_float", 0) => {
                    self.check_unsealed().map(|()| Ok(Number::Float(self.rng.random())))?
                }
                ("random", 1) => match self.check_unsealed().and_then(|()| argument(self, 0))? {
                    Number::Int(limit @ 1..) => Ok(Number::Int(self.rng.random_range(0..limit))),
                    other => Err(Fault::Type("positive_integer", other)),
                },
                _ => {
                    let indicator = self.indicator(functor);
                    return Err(self.type_error("evaluable", indicator));
                }
            },
        };
        self.checked(value)
    }

    fn function(&mut self, functor: Cell) -> Option<Function> {
        self.functions.get(&functor).copied().or_else(|| {
            let found = arithmetic::function(
                self.atoms.name(functor),
                functor.arity(),
                self.syntax.is_iso,
            )?;
            self.atoms.pin(functor.name());
            Some(*self.functions.entry(functor).or_insert(found))
        })
    }
}

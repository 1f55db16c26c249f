//! Code that matches terms, builds them and evaluates them.

use gumption_term::{
    Term,
    arithmetic::{self, Function},
    deeper,
};

use super::{
    Compiler,
    goals::{VOID, Variables, variables},
};
use crate::{
    atoms::CONS,
    cell::Cell,
    code::{Instruction, Quick, Register},
};

/// A ground term with more parts is copied whole, and not built part by part.
const FEW_PARTS: usize = 8;

pub fn small(term: &Term) -> Option<i32> {
    if let Term::Int(value) = term { (*value).try_into().ok() } else { None }
}

fn is_copied_whole(term: &Term) -> bool {
    term.args().is_empty() || (term.subterms().nth(FEW_PARTS).is_some() && term.is_ground())
}

impl Compiler<'_, '_> {
    /// The term, if it is one cell.
    pub(super) fn constant(&mut self, term: &Term) -> Option<Cell> {
        match term {
            Term::Atom(name) => Some(Cell::atom(self.machine.atoms.pinned(name))),
            Term::Int(value) => Cell::integer(*value),
            _ => None,
        }
    }

    fn functor(&mut self, term: &Term) -> Option<Cell> {
        term.parts().map(|(name, args)| Cell::functor(self.machine.atoms.pinned(name), args.len()))
    }

    /// The number of a variable that has no value yet.
    fn fresh(&self, term: &Term) -> Option<usize> {
        match *term {
            Term::Var(at) if at == VOID || self.registers.homes[at].is_none() => Some(at),
            _ => None,
        }
    }

    /// The register for a variable's first value.
    fn receive(
        &mut self,
        variable: usize,
        wanted: Option<Register>,
        live: Variables,
    ) -> Option<Register> {
        if variable == VOID {
            self.registers.take(wanted, live)
        } else {
            self.registers.house(variable, live)
        }
    }

    /// A register that holds the term, and is kept until it is released.
    pub(super) fn put(
        &mut self,
        term: &Term,
        wanted: Option<Register>,
        live: Variables,
    ) -> Option<Register> {
        if let Term::Var(at) = *term {
            if self.fresh(term).is_none() {
                return self.registers.homes[at];
            }
            return self
                .receive(at, wanted, live)
                .inspect(|&to| _ = self.emit(Instruction::PutVariable(to)));
        }
        if is_copied_whole(term) {
            let to = self.registers.take(wanted, live)?;
            let instruction = match self.constant(term) {
                Some(value) => Instruction::PutConstant { to, value },
                None => {
                    let cell = self.machine.build(term);
                    self.machine.records.push(self.machine.heap.recorded(cell));
                    Instruction::PutRecord { to, record: self.machine.records.len() as u32 - 1 }
                }
            };
            self.emit(instruction);
            return Some(to);
        }
        // From the last argument back, so that a long list needs few registers.
        let mut inner = vec![None; term.args().len()];
        for (arg, register) in term.args().iter().zip(&mut inner).rev() {
            if self.fresh(arg).is_none() && self.constant(arg).is_none() {
                *register = Some(deeper(|| self.put(arg, None, live))?);
            }
        }
        let (functor, to) = (self.functor(term)?, self.registers.take(wanted, live)?);
        if let [Some(a), Some(b)] = inner[..] {
            self.emit(Instruction::PutPair { to, args: [a, b], functor });
        } else {
            self.emit(Instruction::PutFunctor { to, functor });
            for (arg, register) in term.args().iter().zip(&inner) {
                let instruction = match (*register, self.constant(arg), self.fresh(arg)) {
                    (Some(from), ..) => Instruction::PushValue(from),
                    (_, Some(value), _) => Instruction::PushConstant(value),
                    (.., Some(VOID)) => Instruction::PushVariable(Register::MAX),
                    (.., Some(at)) => Instruction::PushVariable(self.registers.house(at, live)?),
                    _ => Instruction::PushValue(self.put(arg, None, live)?),
                };
                self.emit(instruction);
            }
        }
        let temporary = inner.iter().zip(term.args()).filter(|own| !matches!(own.1, Term::Var(_)));
        temporary.filter_map(|own| *own.0).for_each(|own| self.registers.release(own));
        Some(to)
    }

    /// Unifies a term with a register, which is then released.
    pub(super) fn get(&mut self, term: &Term, from: Register, live: Variables) -> Option<()> {
        match (self.fresh(term), self.constant(term)) {
            (Some(VOID), _) => {}
            (Some(at), _) => self.registers.homes[at] = Some(from),
            (_, Some(value)) => _ = self.emit(Instruction::GetConstant { from, value }),
            _ if is_copied_whole(term) => {
                let other = self.put(term, None, live)?;
                self.emit(Instruction::Unify(from, other));
                if !matches!(term, Term::Var(_)) {
                    self.registers.release(other);
                }
            }
            _ => return self.get_compound(term, from, live),
        }
        self.registers.release(from);
        Some(())
    }

    fn get_compound(&mut self, term: &Term, from: Register, live: Variables) -> Option<()> {
        use Instruction::*;
        self.registers.release(from);
        let (functor, mut steps, mut inner) = (self.functor(term)?, Vec::new(), Vec::new());
        for arg in term.args() {
            let step = match (self.fresh(arg), self.constant(arg), arg) {
                (Some(VOID), ..) if term.args().len() == 2 => Load(Register::MAX),
                (Some(VOID), ..) => {
                    match steps.pop_if(|last| matches!(last, Skip(count) if *count < u8::MAX)) {
                        Some(Skip(count)) => Skip(count + 1),
                        _ => Skip(1),
                    }
                }
                (Some(at), ..) => Load(self.registers.house(at, live)?),
                (_, Some(value), _) => MatchConstant(value),
                (.., Term::Var(at)) => Match(self.registers.homes[*at]?),
                _ => Load(self.registers.take(None, live).inspect(|&to| inner.push((arg, to)))?),
            };
            steps.push(step);
        }
        match steps[..] {
            [Load(a), Load(b)] => _ = self.emit(OpenLoadLoad { from, args: [a, b], functor }),
            [MatchConstant(item), Load(rest)] if functor == CONS => {
                _ = self.emit(OpenListOf { from, rest, item })
            }
            [Match(a), Load(b)] => _ = self.emit(OpenMatchLoad { from, args: [a, b], functor }),
            [Load(a), Match(b)] if a != b => {
                _ = self.emit(OpenLoadMatch { from, args: [a, b], functor })
            }
            _ => _ = self.machine.emit([Open { from, functor }].into_iter().chain(steps)),
        }
        inner.into_iter().try_for_each(|(arg, from)| deeper(|| self.get(arg, from, live)))
    }

    pub(super) fn unify(&mut self, a: &Term, b: &Term, live: Variables) -> Option<()> {
        // A new variable only names the other side. An old one is matched against it.
        let rank = |term: &Term| match (self.fresh(term), term) {
            (Some(_), _) => 0,
            (_, Term::Var(_)) => 2,
            _ => 1,
        };
        let (pattern, value) = if rank(a) <= rank(b) { (a, b) } else { (b, a) };
        let from =
            self.put(value, self.fresh(pattern).and_then(|at| self.registers.wish(at)), live)?;
        self.get(pattern, from, live).inspect(|()| self.registers.release_all())
    }

    pub(super) fn is(
        &mut self,
        result: &Term,
        expression: &Term,
        live: Variables,
        after: Variables,
    ) -> Option<()> {
        let wanted = self.fresh(result).filter(|_| variables(result) & variables(expression) == 0);
        let wanted = wanted.and_then(|at| self.registers.wish(at));
        let value = self.evaluate(expression, wanted, live, after | variables(result))?;
        self.get(result, value, live).inspect(|()| self.registers.release_all())
    }

    fn function(&self, term: &Term) -> Option<Function> {
        let (name, args) = term.parts().filter(|own| !own.1.is_empty())?;
        arithmetic::function(name, args.len(), self.machine.syntax.is_iso)
    }

    /// A register that holds an expression's value, or else the expression.
    pub(super) fn operand(&mut self, term: &Term, live: Variables) -> Option<Register> {
        match self.function(term) {
            Some(_) => deeper(|| self.evaluate(term, None, live, live)),
            None => self.put(term, None, live),
        }
    }

    /// The value may take the register of a variable that is not needed `after`.
    fn evaluate(
        &mut self,
        term: &Term,
        wanted: Option<Register>,
        live: Variables,
        after: Variables,
    ) -> Option<Register> {
        let (function, (name, args)) = (self.function(term), term.parts().unwrap_or_default());
        let amount = match (name, args.get(1).and_then(small)) {
            ("+", Some(amount)) => Some(amount),
            ("-", Some(amount)) => amount.checked_neg().filter(|&own| own != 0),
            _ => None,
        };
        let operands = match function {
            None => std::slice::from_ref(term),
            Some(_) => &args[..args.len() - usize::from(amount.is_some())],
        };
        let sources =
            operands.iter().map(|own| self.operand(own, live)).collect::<Option<Vec<_>>>()?;
        let temporary = sources.iter().zip(operands).filter(|own| !matches!(own.1, Term::Var(_)));
        temporary.for_each(|own| self.registers.release(*own.0));
        let (to, from) = (self.registers.take(wanted, after)?, sources[0]);
        self.emit(match (function, amount) {
            (Some(_), Some(amount)) => Instruction::AddSmall { to, from, amount },
            (Some(Function::Unary(function)), _) => Instruction::Unary { to, from, function },
            (Some(_), _) if name == "+" => Instruction::Add { to, args: [from, sources[1]] },
            (Some(_), _) if name == "-" => Instruction::Subtract { to, args: [from, sources[1]] },
            (Some(Function::Binary(function)), _) => Instruction::Binary {
                to,
                args: [from, sources[1]],
                quick: Quick::named(name),
                function,
            },
            _ => Instruction::Evaluate { to, from },
        });
        Some(to)
    }
}

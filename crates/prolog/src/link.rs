//! Gives a procedure its code at its first call, and leads its callers there.

use crate::{
    cell::*,
    code::{Address, CALL_TABLED, Callee, FAILURE, Instruction, LINK, SELECT},
    database::Definition,
    errors::Outcome,
    machine::Machine,
    natives::Unknown,
};

fn callee(instruction: &mut Instruction) -> Option<&mut Callee> {
    match instruction {
        Instruction::Call(callee) | Instruction::MoveAndCall { callee, .. } => Some(callee),
        _ => None,
    }
}

impl Machine {
    pub(crate) fn emit(&mut self, instructions: impl IntoIterator<Item = Instruction>) -> Address {
        let start = self.code.len() as Address;
        self.code.extend(instructions);
        start
    }

    /// Makes the calls in the code from `start` on follow their procedures.
    pub(crate) fn connect_calls(&mut self, start: Address) {
        for (at, instruction) in (start..).zip(&mut self.code[start as usize..]) {
            if let Some(callee) = callee(instruction) {
                callee.entry = self.database.entries[callee.procedure as usize];
                self.database[callee.procedure].callers.push(at);
            }
        }
    }

    /// Sends every call of a procedure to an address.
    pub(crate) fn set_entry(&mut self, id: u32, entry: Address) {
        if std::mem::replace(&mut self.database.entries[id as usize], entry) != entry {
            for &at in &self.database[id].callers {
                callee(&mut self.code[at as usize]).into_iter().for_each(|own| own.entry = entry);
            }
        }
    }

    /// Links the procedure that is being called.
    pub(crate) fn link(&mut self) -> Outcome<Address> {
        let (id, own) = (self.callee, &self.database[self.callee]);
        let body = match own.definition {
            Definition::None => match self.database.resolved(own.functor) {
                // Its code may be found by way of the callee.
                Some(procedure) => {
                    let start = self.emit([Instruction::Call(Callee { procedure, entry: LINK })]);
                    self.connect_calls(start);
                    start
                }
                None => return self.call_unknown(own.functor),
            },
            Definition::Dynamic => SELECT,
            Definition::Routine(routine) => self.emit([Instruction::Routine(routine)]),
            Definition::Native(id) => {
                let count = own.functor.arity() as u8;
                self.emit([
                    Instruction::Native { id, count, args: [0, 1, 2, 3, 4] },
                    Instruction::Proceed,
                ])
            }
            Definition::Static => self.link_clauses(id).unwrap_or(SELECT),
        };
        let entry = if self.database[id].tabling.is_some() { CALL_TABLED } else { body };
        self.database[id].body = body;
        self.set_entry(id, entry);
        Ok(entry)
    }

    fn call_unknown(&mut self, functor: Cell) -> Outcome<Address> {
        let indicator = self.indicator(functor);
        match self.flags.unknown {
            Unknown::Error => Err(self.existence_error("procedure", indicator)),
            Unknown::Fail => Ok(FAILURE),
            Unknown::Warning => {
                let name = self.heap.tree(indicator, &self.atoms);
                self.host.warn(&format!("{name} is not defined"));
                Ok(FAILURE)
            }
            Unknown::Ask => {
                let goal = self.heap.compound(functor, &self.x[..functor.arity()]);
                let question = self.term("$ask", &[goal]);
                self.run_body(question)
            }
        }
    }
}

//! One clause to instructions. A clause that is too large for the registers is interpreted instead.

mod goals;
mod registers;
mod terms;

use gumption_term::{Term, deeper};

use crate::{
    cell::*,
    clauses::Found,
    code::{Address, Callee, FAILURE, Instruction, LINK, MOVED_AT_ONCE, Register, SAVED_AT_ONCE},
    machine::Machine,
};
use goals::{Goal, Kind, Reader, Test, VOID, Variables, all_variables, variables};
use registers::{Homes, Registers, members};

const MOST_ARGUMENTS: usize = 48;
const MOST_CELLS: usize = 20_000;

/// Its methods give nothing once the registers run out.
struct Compiler<'m, 'a> {
    machine: &'m mut Machine,
    registers: Registers<'a>,
}

/// A clause whose variables are numbered from 0, but for those that occur once; and their count.
fn renumbered(clause: &Term) -> (Term, usize) {
    let mut counts = vec![0; clause.variables().max().map_or(0, |last| last + 1)];
    clause.variables().for_each(|at| counts[at] += 1);
    let mut next = 0..;
    let numbers =
        Vec::from_iter(counts.iter().map(|&own| (own > 1).then(|| next.next()).flatten()));
    (clause.substituted(|at| Some(Term::Var(numbers[at].unwrap_or(VOID)))), next.start)
}

impl Machine {
    /// A clause's code, which is made unless it has been.
    pub(crate) fn compile(&mut self, id: u32, found: Found) -> Option<Address> {
        let (own, top) = (&mut self.database[id], self.heap.cells.len());
        let (arity, is_library, clause) =
            (own.functor.arity(), own.is_library, own.clauses.get(found));
        if clause.code != 0 || clause.record.len() > MOST_CELLS || arity > MOST_ARGUMENTS {
            return (clause.code != 0).then_some(clause.code);
        }
        // A functor before the record makes one term of the head's arguments and the body.
        let (whole, place) = (self.heap.next(STRUCTURE), clause.place);
        self.heap.cells.push(Cell::functor(0, arity + 1));
        self.heap.restore(&clause.record);
        let (tree, count) = renumbered(&self.heap.tree(whole, &self.atoms));
        let start = self.code.len();
        let is_done = self.compile_tree(tree.args(), count, is_library).is_some();
        self.heap.cells.truncate(top);
        if !is_done {
            self.code.truncate(start);
            return None;
        }
        self.connect_calls(start as Address);
        self.sources.push((start as Address, place));
        self.sources.push((self.code.len() as Address, Default::default()));
        self.database[id].clauses.get(found).code = start as Address;
        Some(start as Address)
    }

    fn compile_tree(&mut self, parts: &[Term], count: usize, is_library: bool) -> Option<()> {
        let (body, head) = parts.split_last()?;
        let mut reader =
            Reader { machine: self, is_library, count, calls: Vec::new(), may_have_bound: true };
        let entry = reader.level()?;
        let mut goals = reader.body(body, entry)?;
        for goal in &mut goals {
            match goal.kind {
                Kind::Cut(level) if level == entry => *goal = Kind::NeckCut.into(),
                Kind::Call(..) | Kind::Either(..) | Kind::Choose(..) => break,
                _ => {}
            }
        }
        let registers = Registers::new(head.len(), reader.calls);
        let (mut compiler, live) = (Compiler { machine: self, registers }, all_variables(&goals));
        for (at, arg) in head.iter().enumerate() {
            let later = head[at..].iter().fold(live, |set, own| set | variables(own));
            compiler.get(arg, at as Register, later)?;
        }
        if live >> entry & 1 == 1 {
            let to = compiler.registers.house(entry, live)?;
            compiler.emit(Instruction::EntryLevel(to));
        }
        compiler.sequence(&goals, None)
    }
}

impl Compiler<'_, '_> {
    fn emit(&mut self, instruction: Instruction) -> usize {
        self.machine.emit([instruction]) as usize
    }

    /// Makes the instruction at an address lead to the next one to be emitted.
    fn aim(&mut self, at: usize) {
        use Instruction::*;
        let here = self.machine.code.len() as Address;
        if let Jump(to)
        | Save { resume: to, .. }
        | Branch { otherwise: to, .. }
        | TestType { otherwise: to, .. }
        | TestQuiet { otherwise: to }
        | TestIdentical { otherwise: to, .. }
        | Compare { otherwise: to, .. }
        | CompareSmall { otherwise: to, .. } = &mut self.machine.code[at]
        {
            *to = here;
        }
    }

    /// `after` is the variables that are needed next, or nothing if the clause ends here.
    fn sequence(&mut self, goals: &[Goal], after: Option<Variables>) -> Option<()> {
        for (at, goal) in goals.iter().enumerate() {
            let rest = &goals[at + 1..];
            let after = if rest.is_empty() {
                after
            } else {
                Some(after.unwrap_or(0) | all_variables(rest))
            };
            deeper(|| self.goal(goal, after))?;
        }
        let leaves = |goal: &Goal| {
            matches!(goal.kind, Kind::Call(..) | Kind::Either(..) | Kind::Choose(..) | Kind::Fail)
        };
        if after.is_none() && !goals.last().is_some_and(leaves) {
            self.emit(Instruction::Proceed);
        }
        Some(())
    }

    fn goal(&mut self, goal: &Goal, after: Option<Variables>) -> Option<()> {
        let live = after.unwrap_or(0) | goal.variables;
        let instruction = match &goal.kind {
            Kind::Call(procedure, args) => return self.call(*procedure, args, live, after),
            Kind::Unify(a, b) => return self.unify(a, b, live),
            Kind::Is(result, expression) => {
                return self.is(result, expression, live, after.unwrap_or(0));
            }
            Kind::Test(test) => return self.test(test, live).map(drop),
            Kind::Either(first, second) => {
                let needed = after.unwrap_or(0) | all_variables(second);
                let live = self.registers.occupied(needed).try_into().ok()?;
                let branch = self.emit(Instruction::Branch { otherwise: FAILURE, live });
                return self.alternatives(
                    goal,
                    [first, second],
                    self.registers.homes,
                    &[branch],
                    after,
                );
            }
            Kind::Choose(tests, first, second) => {
                let before = self.registers.homes;
                let exits = tests.iter().map(|own| match &own.kind {
                    Kind::Test(test) => self.test(test, live),
                    _ => None,
                });
                let exits = exits.collect::<Option<Vec<_>>>()?;
                return self.alternatives(goal, [first, second], before, &exits, after);
            }
            Kind::Native(id, terms) => {
                let mut args = [0; 5];
                for (register, term) in args.iter_mut().zip(*terms) {
                    *register = self.put(term, None, live)?;
                }
                Instruction::Native { id: *id, count: terms.len() as u8, args }
            }
            Kind::Fail => Instruction::Fail,
            Kind::NeckCut => Instruction::NeckCut,
            Kind::Mark(level) => Instruction::CurrentLevel(self.registers.house(*level, live)?),
            Kind::Cut(level) => Instruction::Cut(self.registers.homes[*level]?),
            Kind::SoftCut(level) => Instruction::SoftCut(self.registers.homes[*level]?),
        };
        self.emit(instruction);
        self.registers.release_all();
        Some(())
    }

    /// Gives the address of the instruction that leaves if the test fails.
    fn test(&mut self, test: &Test, live: Variables) -> Option<usize> {
        let otherwise = FAILURE;
        let instruction = match *test {
            Test::Type(kind, term) => {
                Instruction::TestType { kind, of: self.put(term, None, live)?, otherwise }
            }
            Test::Quiet => Instruction::TestQuiet { otherwise },
            Test::Identical(wanted, terms) => {
                let args = [self.put(&terms[0], None, live)?, self.put(&terms[1], None, live)?];
                Instruction::TestIdentical { args, wanted, otherwise }
            }
            Test::Compare(by, terms) => {
                match (self.operand(&terms[0], live)?, terms::small(&terms[1])) {
                    (of, Some(with)) => Instruction::CompareSmall { by, of, with, otherwise },
                    (of, None) => Instruction::Compare {
                        by,
                        args: [of, self.operand(&terms[1], live)?],
                        otherwise,
                    },
                }
            }
        };
        self.registers.release_all();
        Some(self.emit(instruction))
    }

    /// Two branches, of which `exits` lead to the second, with its variables at `homes`.
    fn alternatives(
        &mut self,
        whole: &Goal,
        branches: [&[Goal]; 2],
        homes: Homes,
        exits: &[usize],
        after: Option<Variables>,
    ) -> Option<()> {
        let housed =
            (0..homes.len()).filter(|&at| homes[at].is_some()).fold(0, |set, at| set | 1 << at);
        let (shared, mut meeting, mut jump) =
            (after.map(|after| after & (housed | whole.variables)), None, None);
        for (at, branch) in branches.into_iter().enumerate() {
            if at == 1 {
                jump = after.map(|_| self.emit(Instruction::Jump(FAILURE)));
                exits.iter().for_each(|&exit| self.aim(exit));
                self.registers.homes = homes;
            }
            self.sequence(branch, after)?;
            let Some(shared) = shared else { continue };
            // Both branches leave each variable in the same register.
            let sources = members(shared)
                .map(|own| self.put(&Term::Var(own), None, shared))
                .collect::<Option<Vec<_>>>()?;
            self.registers.release_all();
            let agreed = *meeting.get_or_insert_with(|| self.registers.distinct_homes(shared));
            let moves = members(shared).zip(sources).map(|(own, from)| Some((agreed[own]?, from)));
            self.shuffle(moves.collect::<Option<_>>()?);
            self.registers.homes = agreed;
        }
        jump.inspect(|&jump| self.aim(jump));
        Some(())
    }

    fn call(
        &mut self,
        procedure: u32,
        args: &[Term],
        live: Variables,
        after: Option<Variables>,
    ) -> Option<()> {
        let (mut moves, mut constants) = (Vec::new(), Vec::new());
        for (to, arg) in (0..).zip(args) {
            match self.constant(arg) {
                Some(value) => constants.push((to, value)),
                None => moves.push((to, self.put(arg, Some(to), live)?)),
            }
        }
        self.registers.release_all();
        let kept = Vec::from_iter(
            members(after.unwrap_or(0)).filter_map(|own| Some((own, self.registers.homes[own]?))),
        );
        let first_few = |registers: &[Register]| {
            std::array::from_fn(|at| registers.get(at).copied().unwrap_or(0))
        };
        let save = after.map(|_| {
            let from = Vec::from_iter(kept.iter().map(|own| own.1));
            let save = self.emit(Instruction::Save {
                size: from.len() as u8,
                from: first_few(&from),
                resume: FAILURE,
            });
            self.machine.emit(from.into_iter().skip(SAVED_AT_ONCE).map(Instruction::PushValue));
            save
        });
        moves.retain(|(to, from)| to != from);
        if moves.len() > MOVED_AT_ONCE
            || constants.iter().any(|own| moves.iter().any(|other| other.1 == own.0))
        {
            self.shuffle(std::mem::take(&mut moves));
        }
        self.machine
            .emit(constants.into_iter().map(|(to, value)| Instruction::PutConstant { to, value }));
        let padded: [_; MOVED_AT_ONCE] =
            std::array::from_fn(|at| moves.get(at).copied().unwrap_or((Register::MAX, 0)));
        let callee = Callee { procedure, entry: LINK };
        self.emit(match moves[..] {
            [] => Instruction::Call(callee),
            _ => Instruction::MoveAndCall {
                to: padded.map(|own| own.0),
                from: padded.map(|own| own.1),
                callee,
            },
        });
        self.registers.pass_call();
        if let Some(save) = save {
            self.aim(save);
            let to = kept
                .iter()
                .map(|own| self.registers.house(own.0, Variables::MAX))
                .collect::<Option<Vec<_>>>()?;
            self.emit(Instruction::Restore {
                count: to.len().min(SAVED_AT_ONCE) as u8,
                to: first_few(&to),
            });
            self.machine.emit(to.into_iter().skip(SAVED_AT_ONCE).map(Instruction::Load));
        }
        Some(())
    }

    /// Makes some moves, each to and from a register, as if all at once.
    fn shuffle(&mut self, moves: Vec<(Register, Register)>) {
        self.machine.emit(
            registers::in_sequence(moves)
                .into_iter()
                .map(|(to, from)| Instruction::Move { to, from }),
        );
    }
}

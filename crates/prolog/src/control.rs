//! Goals that are called as terms, exceptions and cleanups.

use gumption_term::deeper;

use crate::{
    atoms::*,
    cell::*,
    code::*,
    database::Place,
    errors::{Outcome, Thrown},
    machine::{Choice, MOST_ARITY, Machine, SMALLEST_COLLECTION},
};

/// A body that is nested more deeply is taken for cyclic.
const DEEPEST_BODY: usize = 1 << 20;

/// `call/1` and up, which is called with `EXTRA` more arguments.
pub fn call<const EXTRA: usize>(machine: &mut Machine) -> Outcome<Address> {
    let mut goal = machine.unqualified(machine.x[0]);
    let functor = machine.functor_of(goal)?;
    let (own, arity) = (functor.arity(), functor.arity() + EXTRA);
    if EXTRA > 0 {
        if arity > MOST_ARITY {
            return Err(machine.representation_error("max_arity"));
        }
        machine.x.copy_within(1..=EXTRA, own);
        machine.x[..own].copy_from_slice(machine.heap.args(goal));
        let functor = Cell::functor(functor.name(), arity);
        if !matches!(functor, AND | OR | IF | SOFT_IF) {
            let procedure = machine.procedure(functor, false);
            return machine.call(procedure);
        }
        goal = machine.heap.compound(functor, &machine.x[..arity]);
    }
    let body = machine.prepared(goal, Some(machine.choices.len()))?;
    machine.run_body(body)
}

pub fn resume_body(machine: &mut Machine) -> Outcome<Address> {
    let [rest] = machine.pop_frame();
    machine.run_body(rest)
}

pub fn commit<const IS_SOFT: bool>(machine: &mut Machine) -> Outcome<Address> {
    let [level, then] = machine.pop_frame();
    if IS_SOFT {
        machine.soft_cut(level.index())
    } else {
        machine.cut(level.index())
    }
    machine.run_body(then)
}

/// `catch/3`. Its choice catches only while a variable, which leaving it binds, is unbound.
pub fn catch(machine: &mut Machine) -> Outcome<Address> {
    let (has_left, bags) = (machine.heap.variable(), Cell::count(machine.bags.depth()));
    machine.push_choice(CATCHER, &[has_left, machine.x[1], machine.x[2], bags]);
    machine.push_frame(LEAVE_CATCH, &[has_left]);
    call::<0>(machine)
}

pub fn leave_catch(machine: &mut Machine) -> Outcome<Address> {
    let [has_left] = machine.pop_frame();
    match machine.choices.last() {
        Some(last) if last.resume == CATCHER && machine.saved[last.saved] == has_left => {
            machine.cut(machine.choices.len() - 1)
        }
        _ => _ = machine.heap.unify(has_left, TRUE),
    }
    Ok(PROCEED)
}

/// `'$guard'(Cleanup)`, which runs the goal once its choice is cut or taken.
pub fn guard(machine: &mut Machine) -> Outcome<Address> {
    machine.guards.push(machine.choices.len());
    machine.push_choice(CLEAN_UP, &[machine.x[0]]);
    Ok(PROCEED)
}

pub fn clean_up(machine: &mut Machine) -> Outcome<Address> {
    machine.guards.pop();
    machine.run_aside(machine.x[0]);
    Ok(FAILURE)
}

impl Machine {
    /// A body in which each variable goal is a `call/1`, and each cut goes to `level` if there is one.
    #[inline]
    pub(crate) fn prepared(&mut self, body: Cell, level: Option<usize>) -> Outcome<Cell> {
        let cut = |machine: &mut Self| match level {
            Some(level) => machine.heap.compound(CUT_TO, &[Cell::tagged(LEVEL, level)]),
            None => CUT,
        };
        self.prepare(body, &cut, 0).ok_or_else(|| self.type_error("callable", body))
    }

    fn prepare(
        &mut self,
        goal: Cell,
        cut: &dyn Fn(&mut Self) -> Cell,
        depth: usize,
    ) -> Option<Cell> {
        let goal = self.heap.resolve(goal);
        match self.heap.root(goal) {
            _ if goal.is_variable() => Some(self.heap.compound(CALL, &[goal])),
            CUT => Some(cut(self)),
            functor @ (AND | OR | IF | SOFT_IF) if depth < DEEPEST_BODY => deeper(|| {
                let old = [0, 1].map(|at| self.heap.arg(goal, at));
                // A cut in a condition is left for `run_body`, which knows its level.
                let is_condition = matches!(functor, IF | SOFT_IF);
                let first =
                    self.prepare(old[0], if is_condition { &|_| CUT } else { cut }, depth + 1)?;
                let new = [first, self.prepare(old[1], cut, depth + 1)?];
                Some(if new == old { goal } else { self.heap.compound(functor, &new) })
            }),
            AND | OR | IF | SOFT_IF => None,
            _ => goal.is_callable().then_some(goal),
        }
    }

    /// Runs a prepared body.
    pub(crate) fn run_body(&mut self, mut goal: Cell) -> Outcome<Address> {
        if !self.heap.woken.is_empty() {
            self.push_frame(RESUME_BODY, &[goal]);
            return crate::coroutines::wake(self);
        }
        loop {
            goal = self.heap.resolve(goal);
            let (functor, level) = (self.functor_of(goal)?, self.choices.len());
            let arg = |machine: &Self, at| machine.heap.arg(goal, at);
            let (test, otherwise) = match functor {
                AND => {
                    self.push_frame(RESUME_BODY, &[arg(self, 1)]);
                    goal = arg(self, 0);
                    continue;
                }
                OR => (arg(self, 0), arg(self, 1)),
                IF | SOFT_IF => (goal, FAIL),
                TRUE => return Ok(PROCEED),
                CUT_TO if arg(self, 0).tag() == LEVEL => {
                    self.cut_within_run(arg(self, 0).index());
                    return Ok(PROCEED);
                }
                _ => {
                    self.x[..functor.arity()].copy_from_slice(self.heap.args(goal));
                    let procedure = self.procedure(functor, false);
                    return self.call(procedure);
                }
            };
            self.push_choice(RUN_BODY, &[otherwise]);
            goal = test;
            if let functor @ (IF | SOFT_IF) = self.heap.root(test) {
                let values = [Cell::tagged(LEVEL, level), self.heap.arg(test, 1)];
                self.push_frame(if functor == IF { COMMIT } else { SOFT_COMMIT }, &values);
                goal = self.prepared(self.heap.arg(test, 0), Some(level + 1))?;
            }
        }
    }

    /// A level that a program has held on to must not reach beneath its query.
    fn cut_within_run(&mut self, level: usize) {
        self.cut(level.max(self.queries.last().map_or(0, |query| query.level + 1)));
    }

    pub(crate) fn soft_cut(&mut self, level: usize) {
        match self.choices.get_mut(level..) {
            Some([_]) => self.cut(level),
            Some([choice, ..]) => choice.resume = FAILURE,
            _ => {}
        }
    }

    #[cold]
    pub(crate) fn run_cleanups(&mut self, level: usize) {
        while let Some(guard) = self.guards.pop_if(|guard| *guard >= level) {
            let goal = self.saved[self.choices[guard].saved];
            self.cut(guard);
            self.run_aside(goal);
        }
    }

    /// Runs a goal once, in the middle of an instruction. Its failure and its errors are ignored.
    pub(crate) fn run_aside(&mut self, goal: Cell) {
        const DEEPEST: usize = 1000;
        if self.nesting < DEEPEST {
            let (x, frame, entry_level, level) =
                (self.x, self.frame, self.entry_level, self.choices.len());
            self.nesting += 1;
            let start = self.begin_run(goal, &[]);
            _ = deeper(|| self.run_from(start));
            self.cut(level);
            self.nesting -= 1;
            (self.x, self.frame, self.entry_level) = (x, frame, entry_level);
        }
    }

    /// Lays the bottom of a run, which keeps some terms for its answers, and gives its first address.
    pub(crate) fn begin_run(&mut self, goal: Cell, kept: &[Cell]) -> Address {
        self.frame = NIL;
        self.push_choice(EXHAUSTED, kept);
        self.push_frame(SUCCEEDED, &[]);
        self.x[0] = self.heap.compound(CALL, &[goal]);
        RUN_BODY
    }

    /// The user's clause that is running, or waiting for what is.
    fn running_clause(&self, at: Address) -> Place {
        let frames =
            std::iter::successors(Some(self.frame), |&own| self.heap.args(own).first().copied());
        let waiting = frames
            .take(50)
            .filter(|own| own.tag() == STRUCTURE)
            .map(|own| self.heap.root(own).name());
        let place = |at| {
            self.sources[..self.sources.partition_point(|own| own.0 <= at)].last().map(|own| own.1)
        };
        [at].into_iter()
            .chain(waiting)
            .filter_map(place)
            .find(|own| own.file > 0)
            .unwrap_or_default()
    }

    /// Finds the recovery for what the instruction at an address threw, or passes it on.
    #[cold]
    pub(crate) fn unwind(&mut self, thrown: Thrown, at: Address) -> Outcome<Address> {
        let ball = match thrown {
            Thrown::Ball(ball) => Some(ball),
            Thrown::Error(formal) => {
                let context = match self.code[at as usize] {
                    Instruction::Native { id, .. } => Some(self.database.natives[id as usize].0),
                    _ => None,
                };
                Some(self.with_context(formal, context))
            }
            Thrown::Stop => None,
        };
        self.culprit = self.running_clause(at);
        let record = ball.map(|ball| self.heap.recorded(ball));
        loop {
            let stops = |choice: &Choice| match choice.resume {
                CATCHER => {
                    record.is_some() && self.heap.resolve(self.saved[choice.saved]).is_variable()
                }
                resume => resume == EXHAUSTED,
            };
            let level = self.choices.iter().rposition(stops).unwrap_or_default();
            self.abandon_tables(level);
            self.cut(level + 1);
            let is_bottom = self.backtrack() == EXHAUSTED;
            let ball = record.as_ref().map(|record| self.heap.restored(record));
            let Some(ball) = ball.filter(|_| !is_bottom) else {
                return Err(ball.map_or(Thrown::Stop, Thrown::Ball));
            };
            self.bags.truncate(self.x[3].index());
            if self.heap.could_unify(self.x[1], ball) && self.heap.unify(self.x[1], ball) {
                self.x[0] = self.heap.compound(CALL, &[self.x[2]]);
                self.collect_at =
                    self.collect_at.min(SMALLEST_COLLECTION + 3 * self.heap.cells.len());
                return Ok(RUN_BODY);
            }
        }
    }
}

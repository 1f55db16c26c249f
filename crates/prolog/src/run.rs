//! The loop that runs the instructions.

use std::{hint::cold_path, mem::take};

use gumption_term::arithmetic;

use crate::{
    atoms::CONS,
    cell::*,
    code::{
        ANY_KEY, Address, Cases, FAILURE, Fork, Instruction::*, MOVED_AT_ONCE, Register,
        SAVED_AT_ONCE,
    },
    errors::{Outcome, Thrown},
    machine::Machine,
};

/// After one built-in has made so many cells, the clock is looked at again.
const MUCH_WORK: usize = 4096;
/// Of a pair's arguments.
const NEITHER: usize = 2;
/// The sum of two tagged integers has it twice.
const TAG: i64 = INTEGER as i64;

impl Machine {
    #[inline(always)]
    fn get(&self, register: Register) -> Cell {
        self.x[register as usize]
    }

    #[inline(always)]
    fn set(&mut self, register: Register, value: Cell) {
        self.x[register as usize] = value;
    }

    #[inline(always)]
    fn resolved(&self, register: Register) -> Cell {
        self.heap.resolve(self.get(register))
    }

    #[inline(always)]
    fn unify_constant(&mut self, term: Cell, value: Cell) -> bool {
        let term = self.heap.resolve(term);
        if term.is_variable() {
            self.heap.bind(term, value);
        }
        term.is_variable() || term == value
    }

    /// Runs until an answer, the last failure, or an exception that nothing catches.
    pub(crate) fn run_from(&mut self, mut at: Address) -> Outcome<bool> {
        loop {
            match self.execute(at) {
                Ok(has_answer) => return Ok(has_answer),
                Err((thrown, place)) => at = self.unwind(thrown, place)?,
            }
        }
    }

    #[inline(never)]
    fn call_native(&mut self, id: u16, count: u8, registers: [Register; 5]) -> Outcome<bool> {
        let (mut args, before) = ([Cell::small(0); 5], self.heap.cells.len());
        for at in 0..args.len().min(count as usize) {
            args[at] = self.resolved(registers[at]);
        }
        let outcome = self.database.natives[id as usize].1(self, args);
        if self.heap.cells.len() > before + MUCH_WORK {
            self.poll_soon();
        }
        outcome
    }

    /// Where a switch goes for a term that has not its usual key.
    #[inline(always)]
    fn other_case(&mut self, on: Register, term: Cell, cases: &Cases) -> Address {
        self.set(on, term);
        if term.is_variable() {
            return cases.unbound;
        }
        let (key, mut all) = (self.heap.root(term), self.cases[cases.others as usize..].iter());
        all.find(|case| case.0 == key || case.0 == ANY_KEY).map_or(FAILURE, |case| case.1)
    }

    /// A register's small integer, with its tag.
    #[inline(always)]
    fn small(&self, register: Register) -> Option<i64> {
        let mut term = self.get(register);
        if term.tag() != INTEGER {
            cold_path();
            term = Some(self.heap.resolve(term)).filter(|own| own.tag() == INTEGER)?;
        }
        Some(term.0 as i64)
    }

    #[inline(always)]
    fn save_arguments(&mut self, count: usize) {
        // Copying a fixed number is faster than calling `memcpy` for a few.
        let length = self.saved.len() + count;
        match count {
            ..=4 => self.saved.extend_from_slice(&self.x[..4]),
            _ => self.saved.extend_from_slice(&self.x[..count]),
        }
        self.saved.truncate(length);
    }

    #[inline(always)]
    fn save(&mut self, size: usize, from: &[Register; SAVED_AT_ONCE], resume: Address) {
        let (frame, x) = (self.heap.next(STRUCTURE), &self.x);
        let value = |at: usize| x[from[at] as usize];
        let (functor, parent) = (Cell::functor(resume, 1 + size), self.frame);
        self.heap.cells.extend([functor, parent, value(0), value(1), value(2), value(3)]);
        self.heap.cells.truncate(frame.index() + 2 + size);
        (4..SAVED_AT_ONCE.min(size)).for_each(|at| self.heap.cells.push(value(at)));
        self.frame = frame;
    }

    /// Gives the address of the frame's next value.
    #[inline(always)]
    fn restore(&mut self, count: u8, to: &[Register; SAVED_AT_ONCE]) -> usize {
        let (start, end) = (self.frame.index(), self.frame.index() + 2 + count as usize);
        let frame = &self.heap.cells[start + 1..end];
        self.frame = frame[0];
        for (&register, &value) in to.iter().zip(&frame[1..]) {
            self.x[register as usize] = value;
        }
        // Nothing else can lead to a frame that is newer than every choice and term.
        if end == self.heap.cells.len() && start >= self.heap.boundary {
            self.heap.cells.truncate(start);
        }
        end
    }

    /// Unifies a register with a pair. Its argument at `KNOWN`, if any, has a value; others are new.
    #[inline(always)]
    fn open_pair<const KNOWN: usize>(
        &mut self,
        from: Register,
        args: &[Register; 2],
        functor: Cell,
    ) -> bool {
        let term = self.resolved(from);
        let values = if term.is_variable() {
            let end = self.heap.cells.len();
            let values: [Cell; 2] = std::array::from_fn(|at| match at == KNOWN {
                true => self.get(args[at]),
                false => Cell::tagged(REFERENCE, end + 1 + at),
            });
            self.heap.cells.extend([functor, values[0], values[1]]);
            self.heap.bind(term, Cell::tagged(STRUCTURE, end));
            values
        } else if let Some(values) = self.heap.pair(term, functor)
            && (KNOWN == NEITHER || self.heap.unify(self.get(args[KNOWN]), values[KNOWN]))
        {
            values
        } else {
            return false;
        };
        (0..2).filter(|&at| at != KNOWN).for_each(|at| self.set(args[at], values[at]));
        true
    }

    /// An exception comes with the address of the instruction that threw it.
    ///
    /// The jump to an instruction's code costs more than most do. So one that is usually followed by
    /// a certain other takes that `step` itself.
    fn execute(&mut self, start: Address) -> Result<bool, (Thrown, Address)> {
        // Held apart from the machine, the code need not be looked up again after each write.
        let mut code = take(&mut self.code);
        let mut next = start as usize;
        // The argument to match next; or 0, while a compound is being built in place of matched.
        let mut argument = 0;
        // For work that may run, change or add code.
        macro_rules! with_code {
            ($work:expr) => {{
                self.code = code;
                let outcome = $work;
                code = take(&mut self.code);
                outcome
            }};
        }
        macro_rules! attempt {
            ($outcome:expr) => {
                match $outcome {
                    Ok(value) => value,
                    Err(thrown) => {
                        self.code = code;
                        return Err((thrown, next as Address - 1));
                    }
                }
            };
        }
        macro_rules! go {
            ($address:expr) => {
                next = $address as usize
            };
        }
        macro_rules! step {
            ($instruction:pat => $work:expr) => {
                if let $instruction = code[next] {
                    next += 1;
                    $work;
                }
            };
        }
        macro_rules! switch_on_pair {
            ($on:expr, $args:expr, $key:expr, $cases:expr) => {{
                let term = self.resolved($on);
                if let Some(values) = self.heap.pair(term, $key) {
                    (0..2).for_each(|at| self.set($args[at], values[at]));
                    go!($cases.usual);
                } else {
                    go!(self.other_case($on, term, $cases));
                }
            }};
        }
        macro_rules! call {
            ($callee:expr) => {{
                attempt!(self.begin_call($callee.procedure));
                go!($callee.entry);
                if let SwitchOnPair { on, ref args, key, ref cases } = code[next] {
                    switch_on_pair!(on, args, key, cases);
                }
            }};
        }
        macro_rules! move_and_call {
            ($to:expr, $from:expr, $callee:expr) => {{
                let values: [Cell; MOVED_AT_ONCE] = std::array::from_fn(|at| self.get($from[at]));
                (0..MOVED_AT_ONCE).for_each(|at| self.set($to[at], values[at]));
                call!($callee)
            }};
        }
        macro_rules! cut {
            ($level:expr) => {{
                let level = $level;
                if self.has_cleanups(level) {
                    with_code!(self.run_cleanups(level));
                }
                self.drop_choices(level);
            }};
        }
        macro_rules! fork {
            ($fork:expr, $holds:expr) => {{
                let &Fork { holds, fails } = $fork;
                if $holds {
                    go!(holds);
                    continue;
                }
                go!(fails);
            }};
        }
        macro_rules! compare {
            ($by:expr, $smalls:expr, $a:expr, $b:expr) => {
                match $smalls {
                    Some((a, b)) => $by.allows(a.cmp(&b)),
                    None => attempt!(self.compare_expressions($by, $a, $b)),
                }
            };
        }
        macro_rules! calculate {
            ($to:expr, $quick:expr, $function:expr, $a:expr, $b:expr) => {
                self.x[$to as usize] = match $quick {
                    Some(value) => Cell(value as u64),
                    None => attempt!(self.apply_binary($function, $a, $b)),
                }
            };
        }
        loop {
            'holds: loop {
                macro_rules! require {
                    ($holds:expr) => {
                        if !$holds {
                            break 'holds;
                        }
                    };
                    ($holds:expr, $otherwise:expr) => {
                        if !$holds {
                            require!($otherwise != FAILURE);
                            go!($otherwise);
                        }
                    };
                }
                next += 1;
                match code[next - 1] {
                    Fail => break,
                    Proceed => {
                        go!(self.heap.cells[self.frame.index()].name());
                        step!(Restore { count, ref to } => argument = self.restore(count, to));
                    }
                    Restore { count, ref to } => argument = self.restore(count, to),
                    Finish(has_answer) => {
                        self.code = code;
                        return Ok(has_answer);
                    }
                    Jump(to) => go!(to),
                    Call(ref callee) => call!(callee),
                    MoveAndCall { ref to, ref from, ref callee } => {
                        move_and_call!(to, from, callee)
                    }
                    Routine(routine) => go!(attempt!(with_code!(routine(self)))),
                    Native { id, count, args } => {
                        require!(attempt!(with_code!(self.call_native(id, count, args))))
                    }
                    Save { size, ref from, resume } => {
                        self.save(size as usize, from, resume);
                        step!(MoveAndCall { ref to, ref from, ref callee } => move_and_call!(to, from, callee));
                    }

                    Switch { on, key, ref cases } => {
                        let term = self.resolved(on);
                        if self.heap.root(term) == key {
                            go!(cases.usual);
                        } else {
                            go!(self.other_case(on, term, cases));
                        }
                    }
                    SwitchOnPair { on, ref args, key, ref cases } => {
                        switch_on_pair!(on, args, key, cases)
                    }
                    GuardCompares { by, args: [a, b], ref fork } => {
                        if let Some((a, b)) = self.small(a).zip(self.small(b)) {
                            fork!(fork, by.allows(a.cmp(&b)));
                        }
                    }
                    GuardComparesSmall { by, of, with, ref fork } => {
                        if let Some(own) = self.small(of) {
                            fork!(fork, by.allows(own.cmp(&(Cell::small(with.into()).0 as i64))));
                        }
                    }
                    GuardStarts { list, item, ref fork } => {
                        let list = self.resolved(list);
                        let pair = self.heap.pair(list, CONS);
                        let first = pair.map_or(list, |own| self.heap.resolve(own[0]));
                        if !first.is_variable() {
                            fork!(fork, pair.is_some() && first == item);
                        }
                    }
                    Try { count, first, otherwise } => {
                        self.begin_choice(otherwise, u32::MAX);
                        self.save_arguments(count as usize);
                        go!(first);
                    }
                    Branch { otherwise, mut live } => {
                        self.begin_choice(otherwise, u32::MAX);
                        // A dead register may point past the heap, and would mislead the collector.
                        for &value in &self.x[..64 - live.leading_zeros() as usize] {
                            self.saved.push(if live & 1 == 1 { value } else { Cell::small(0) });
                            live >>= 1;
                        }
                    }
                    EntryLevel(to) => self.set(to, Cell::tagged(LEVEL, self.entry_level)),
                    CurrentLevel(to) => self.set(to, Cell::tagged(LEVEL, self.choices.len())),
                    Cut(level) => cut!(self.get(level).index()),
                    NeckCut => cut!(self.entry_level),
                    SoftCut(level) => with_code!(self.soft_cut(self.get(level).index())),

                    Move { to, from } => self.set(to, self.get(from)),
                    PutConstant { to, value } => self.set(to, value),
                    PutVariable(to) | PushVariable(to) => {
                        self.x[to as usize] = self.heap.variable()
                    }
                    PutRecord { to, record } => {
                        self.x[to as usize] = self.heap.restored(&self.records[record as usize]);
                    }
                    PutPair { to, args, functor } => {
                        let pair = self.heap.next(STRUCTURE);
                        self.heap.cells.extend([functor, self.get(args[0]), self.get(args[1])]);
                        self.set(to, pair);
                    }
                    PutFunctor { to, functor } => {
                        self.set(to, self.heap.next(STRUCTURE));
                        self.heap.cells.push(functor);
                    }
                    PushValue(from) => self.heap.cells.push(self.get(from)),
                    PushConstant(value) => self.heap.cells.push(value),

                    Unify(a, b) => require!(self.heap.unify(self.get(a), self.get(b))),
                    GetConstant { from, value } => {
                        require!(self.unify_constant(self.get(from), value))
                    }
                    OpenLoadLoad { from, ref args, functor } => {
                        require!(self.open_pair::<NEITHER>(from, args, functor))
                    }
                    OpenMatchLoad { from, ref args, functor } => {
                        require!(self.open_pair::<0>(from, args, functor));
                        step!(Call(ref callee) => call!(callee));
                    }
                    OpenLoadMatch { from, ref args, functor } => {
                        require!(self.open_pair::<1>(from, args, functor))
                    }
                    OpenListOf { from, rest, item } => {
                        self.set(Register::MAX, item);
                        require!(self.open_pair::<0>(from, &[Register::MAX, rest], CONS));
                    }
                    Open { from, functor } => {
                        let term = self.resolved(from);
                        if term.is_variable() {
                            self.heap.bind(term, self.heap.next(STRUCTURE));
                            self.heap.cells.push(functor);
                            argument = 0;
                        } else {
                            argument = term.index() + 1;
                            require!(self.heap.root(term) == functor);
                        }
                    }
                    Load(to) if argument == 0 => self.x[to as usize] = self.heap.variable(),
                    Match(from) if argument == 0 => self.heap.cells.push(self.get(from)),
                    MatchConstant(value) if argument == 0 => self.heap.cells.push(value),
                    Skip(count) if argument == 0 => {
                        (0..count).for_each(|_| _ = self.heap.variable())
                    }
                    Load(to) => {
                        self.set(to, self.heap.cells[argument]);
                        argument += 1;
                    }
                    Match(from) => {
                        require!(self.heap.unify(self.get(from), self.heap.cells[argument]));
                        argument += 1;
                    }
                    MatchConstant(value) => {
                        require!(self.unify_constant(self.heap.cells[argument], value));
                        argument += 1;
                    }
                    Skip(count) => argument += count as usize,

                    TestType { kind, of, otherwise } => {
                        require!(kind.holds(self.resolved(of), &self.heap), otherwise)
                    }
                    TestQuiet { otherwise } => require!(self.heap.woken.is_empty(), otherwise),
                    TestIdentical { args: [a, b], wanted, otherwise } => {
                        require!(
                            self.heap.are_identical(self.get(a), self.get(b)) == wanted,
                            otherwise
                        )
                    }
                    Compare { by, args: [a, b], otherwise } => {
                        let smalls = self.small(a).zip(self.small(b));
                        require!(compare!(by, smalls, self.get(a), self.get(b)), otherwise);
                    }
                    CompareSmall { by, of, with, otherwise } => {
                        let with = Cell::small(with.into());
                        let smalls = self.small(of).map(|own| (own, with.0 as i64));
                        require!(compare!(by, smalls, self.get(of), with), otherwise);
                    }

                    Evaluate { to, from } => {
                        self.x[to as usize] = attempt!(self.evaluated(self.resolved(from)));
                    }
                    AddSmall { to, from, amount } => {
                        let amount = i64::from(amount);
                        let sum = self.small(from).and_then(|own| own.checked_add(amount << 3));
                        calculate!(to, sum, arithmetic::add, self.get(from), Cell::small(amount));
                    }
                    Add { to, args: [a, b] } => {
                        let smalls = self.small(a).zip(self.small(b));
                        let sum = smalls.and_then(|(a, b)| a.checked_add(b - TAG));
                        calculate!(to, sum, arithmetic::add, self.get(a), self.get(b));
                    }
                    Subtract { to, args: [a, b] } => {
                        let smalls = self.small(a).zip(self.small(b));
                        let rest = smalls.and_then(|(a, b)| a.checked_sub(b - TAG));
                        calculate!(to, rest, arithmetic::subtract, self.get(a), self.get(b));
                    }
                    Binary { to, args, quick, function } => {
                        let (a, b) = (self.resolved(args[0]), self.resolved(args[1]));
                        calculate!(to, quick.apply(a, b).map(|own| own.0 as i64), function, a, b);
                    }
                    Unary { to, from, function } => {
                        self.x[to as usize] =
                            attempt!(self.apply_unary(function, self.resolved(from)));
                    }
                }
            }
            go!(self.backtrack());
        }
    }
}

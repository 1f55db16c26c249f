//! The machine's state, its choices, and its budget.

use std::{collections::BTreeMap, time::Instant};

use foldhash::HashMap;
use gumption_core::{Run, available_memory, random};
use gumption_term::{Syntax, arithmetic::Function};

use crate::{
    Host, Sandbox,
    atoms::{Atoms, NIL},
    cell::*,
    code::{Address, Instruction, PRELUDE},
    database::{Database, Place},
    errors::{Outcome, Thrown},
    finite::Search,
    heap::Heap,
    host::HostPredicate,
    natives::{Bags, Flags},
    proofs::Lemmas,
    query::OpenQuery,
    streams::Streams,
    tabling::Tables,
};

/// The most arguments that a predicate may have.
pub const MOST_ARITY: usize = 1024;
/// The calls between two looks at the clock and at memory.
const CALLS_PER_POLL: u64 = 1024;
/// The heap is not collected before it has this many cells, which fit in a cache.
pub const SMALLEST_COLLECTION: usize = 1 << 17;
const SMALLEST_ATOM_COLLECTION: usize = 8 << 20;

/// What one query may use.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    /// The calls of predicates after which it is stopped.
    pub steps: Option<u64>,
    /// The bytes of live terms and choices beyond which it gets a resource error.
    pub stack_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { steps: None, stack_bytes: 1 << 30 }
    }
}

/// A way to go on after a failure.
#[derive(Debug, Clone, Copy)]
pub struct Choice {
    pub resume: Address,
    /// The procedure whose clauses it goes through, if it does.
    pub owner: u32,
    pub frame: Cell,
    pub heap: usize,
    pub trail: usize,
    /// Where its registers start in [`Machine::saved`].
    pub saved: usize,
}

/// A Prolog program, and the means to run it.
pub struct Machine {
    pub(crate) x: [Cell; MOST_ARITY + 16],
    pub(crate) heap: Heap,
    /// What to do on success.
    pub(crate) frame: Cell,
    pub(crate) choices: Vec<Choice>,
    pub(crate) saved: Vec<Cell>,
    /// The number of choices when the current predicate was called.
    pub(crate) entry_level: usize,
    pub(crate) callee: u32,
    /// The levels of the choices that `setup_call_cleanup` made.
    pub(crate) guards: Vec<usize>,
    /// Cleanups that are running. The heap is not collected meanwhile.
    pub(crate) nesting: usize,
    pub(crate) queries: Vec<OpenQuery>,
    pub(crate) queries_begun: u64,

    pub(crate) code: Vec<Instruction>,
    pub(crate) cases: Vec<(Cell, Address)>,
    pub(crate) records: Vec<Vec<Cell>>,
    /// Where each clause's code starts, and its source.
    pub(crate) sources: Vec<(Address, Place)>,
    pub(crate) functions: HashMap<Cell, Function>,
    pub(crate) atoms: Atoms,
    pub(crate) database: Database,
    pub(crate) tables: Tables,
    pub(crate) bags: Bags,
    pub(crate) globals: HashMap<Cell, Vec<Cell>>,
    pub(crate) lemmas: Lemmas,
    pub(crate) searches: BTreeMap<usize, Search>,
    pub(crate) scratch: Vec<Cell>,

    pub(crate) syntax: Syntax,
    pub(crate) flags: Flags,
    pub(crate) streams: Streams,
    pub(crate) host: Box<dyn Host>,
    pub(crate) host_predicates: Vec<HostPredicate>,
    /// The clause or directive that is being loaded.
    pub(crate) loading: Place,
    /// The clause in which the last error arose.
    pub(crate) culprit: Place,
    pub(crate) halted: Option<i32>,
    pub(crate) rng: random::Generator,
    pub(crate) born: Instant,

    /// The limits of each query from now on.
    pub limits: Limits,
    pub(crate) run: Run,
    /// The calls until the next poll, and the count of calls by then.
    pub(crate) fuel: u64,
    steps_at_poll: u64,
    pub(crate) last_step: u64,
    pub(crate) collect_at: usize,
    collect_atoms_at: usize,
    program_limit: Option<usize>,
}

impl Default for Machine {
    /// A machine that can reach nothing outside itself.
    fn default() -> Self {
        Self::new(Box::new(Sandbox))
    }
}

impl Machine {
    /// A machine that knows the library, and reaches the world through `host`.
    pub fn new(host: Box<dyn Host>) -> Self {
        let mut machine = Self {
            x: [NIL; _],
            heap: Heap::default(),
            frame: NIL,
            choices: Vec::new(),
            saved: Vec::new(),
            entry_level: 0,
            callee: 0,
            guards: Vec::new(),
            nesting: 0,
            queries: Vec::new(),
            queries_begun: 0,
            code: PRELUDE.into(),
            cases: Vec::new(),
            records: Vec::new(),
            sources: Vec::new(),
            functions: HashMap::default(),
            atoms: Atoms::default(),
            database: Database::default(),
            tables: Tables::default(),
            bags: Bags::default(),
            globals: HashMap::default(),
            lemmas: Lemmas::default(),
            searches: BTreeMap::new(),
            scratch: Vec::new(),
            syntax: Syntax::default(),
            flags: Flags::default(),
            streams: Streams::default(),
            host,
            host_predicates: Vec::new(),
            loading: Place::NOWHERE,
            culprit: Place::NOWHERE,
            halted: None,
            rng: random::generator(0),
            born: Instant::now(),
            limits: Limits::default(),
            run: Run::default(),
            fuel: 0,
            steps_at_poll: 0,
            last_step: u64::MAX,
            collect_at: SMALLEST_COLLECTION,
            collect_atoms_at: SMALLEST_ATOM_COLLECTION,
            program_limit: None,
        };
        machine.heap.cells.push(NIL);
        machine.load_library();
        machine
    }

    /// The calls of predicates so far.
    pub fn steps(&self) -> u64 {
        self.steps_at_poll - self.fuel
    }

    /// The status that the program gave to `halt`, if the last query or load ended so.
    pub fn halted(&self) -> Option<i32> {
        self.halted
    }

    /// The operators and flags by which it reads and writes.
    pub fn syntax(&self) -> &Syntax {
        &self.syntax
    }

    /// The same, to add prefixes or operators.
    pub fn syntax_mut(&mut self) -> &mut Syntax {
        &mut self.syntax
    }

    /// Restarts its random numbers.
    pub fn seed(&mut self, seed: u64) {
        self.rng = random::generator(seed);
    }

    /// Adds a choice, whose registers are those pushed on `saved` next.
    #[inline(always)]
    pub(crate) fn begin_choice(&mut self, resume: Address, owner: u32) {
        let (heap, trail) = (self.heap.cells.len(), self.heap.trail.len());
        self.choices.push(Choice {
            resume,
            owner,
            frame: self.frame,
            heap,
            trail,
            saved: self.saved.len(),
        });
        self.heap.set_boundary(heap);
    }

    pub(crate) fn push_choice(&mut self, resume: Address, registers: &[Cell]) {
        self.begin_choice(resume, u32::MAX);
        self.saved.extend_from_slice(registers);
    }

    /// Takes the newest choice. Every run has one at its bottom.
    #[inline(always)]
    pub(crate) fn backtrack(&mut self) -> Address {
        let Some(choice) = self.choices.pop() else { return crate::code::EXHAUSTED };
        self.heap.undo(choice.trail);
        self.heap.cells.truncate(choice.heap);
        self.heap.set_boundary(self.choices.last().map_or(0, |last| last.heap));
        let saved = &self.saved[choice.saved..];
        // Copying a fixed number is faster than calling `memcpy` for a few.
        match *saved {
            [a] => self.x[0] = a,
            [a, b] => self.x[..2].copy_from_slice(&[a, b]),
            [a, b, c] => self.x[..3].copy_from_slice(&[a, b, c]),
            [a, b, c, d] => self.x[..4].copy_from_slice(&[a, b, c, d]),
            _ => self.x[..saved.len()].copy_from_slice(saved),
        }
        self.saved.truncate(choice.saved);
        (self.frame, self.entry_level) = (choice.frame, self.choices.len());
        choice.resume
    }

    /// Drops the choices from a level up, and runs their cleanups.
    #[inline(always)]
    pub(crate) fn cut(&mut self, level: usize) {
        if self.has_cleanups(level) {
            self.run_cleanups(level);
        }
        self.drop_choices(level);
    }

    #[inline(always)]
    pub(crate) fn has_cleanups(&self, level: usize) -> bool {
        self.guards.last().is_some_and(|&guard| guard >= level)
    }

    #[inline(always)]
    pub(crate) fn drop_choices(&mut self, level: usize) {
        if let Some(first) = self.choices.get(level) {
            self.saved.truncate(first.saved);
            self.choices.truncate(level);
            self.heap.set_boundary(self.choices.last().map_or(0, |last| last.heap));
        }
    }

    /// Makes the next success go to `resume`, with these values.
    pub(crate) fn push_frame(&mut self, resume: Address, values: &[Cell]) {
        let frame = self.heap.next(STRUCTURE);
        self.heap.cells.extend([Cell::functor(resume, 1 + values.len()), self.frame]);
        self.heap.cells.extend_from_slice(values);
        self.frame = frame;
    }

    pub(crate) fn pop_frame<const N: usize>(&mut self) -> [Cell; N] {
        let frame = self.frame;
        self.frame = self.heap.arg(frame, 0);
        std::array::from_fn(|at| self.heap.arg(frame, 1 + at))
    }

    /// Enters a procedure, whose arguments are in the first registers.
    #[inline(always)]
    pub(crate) fn call(&mut self, procedure: u32) -> Outcome<Address> {
        self.begin_call(procedure)?;
        Ok(self.database.entries[procedure as usize])
    }

    #[inline(always)]
    pub(crate) fn begin_call(&mut self, procedure: u32) -> Outcome<()> {
        (self.callee, self.entry_level) = (procedure, self.choices.len());
        if self.fuel == 0 {
            self.poll(self.database[procedure].functor.arity())?;
        }
        self.fuel -= 1;
        Ok(())
    }

    /// Counts a step that is no call, while only the first `live` registers matter.
    #[inline(always)]
    pub(crate) fn tick(&mut self, live: usize) -> Outcome<()> {
        if self.fuel == 0 {
            self.poll(live)?;
        }
        self.fuel -= 1;
        Ok(())
    }

    /// Makes the next call poll.
    pub(crate) fn poll_soon(&mut self) {
        (self.steps_at_poll, self.fuel) = (self.steps(), 0);
    }

    pub(crate) fn stack_bytes(&self) -> usize {
        let cells = self.heap.cells.len() + self.saved.len() + self.bags.cells.len();
        8 * cells + 16 * self.heap.trail.len() + size_of::<Choice>() * self.choices.len()
    }

    /// Fails unless the stacks have room for so many more cells.
    pub(crate) fn reserve(&mut self, cells: usize) -> Outcome<()> {
        match cells.saturating_mul(8)
            > self.limits.stack_bytes.saturating_sub(self.stack_bytes() / 2)
        {
            true => Err(self.resource_error("stack_overflow")),
            false => Ok(()),
        }
    }

    /// Checks the budget and collects garbage, while only the first `live` registers matter.
    #[cold]
    pub(crate) fn poll(&mut self, live: usize) -> Outcome<()> {
        if self.steps() >= self.last_step || self.run.is_over() || self.host.is_interrupted() {
            return Err(Thrown::Stop);
        }
        let are_atoms_due = self.atoms.bytes > self.collect_atoms_at;
        let is_due = self.heap.cells.len() > self.collect_at || are_atoms_due;
        if self.nesting == 0 && (is_due || self.stack_bytes() > self.limits.stack_bytes) {
            self.collect(live);
            self.collect_at = SMALLEST_COLLECTION.max(3 * self.stack_bytes() / 8);
            if are_atoms_due {
                self.collect_atoms(live);
                let scanned = self.stack_bytes() + self.database.bytes + self.tables.bytes;
                self.collect_atoms_at =
                    SMALLEST_ATOM_COLLECTION.max(2 * self.atoms.bytes + scanned);
            }
            // With less room than this, it would do little but collect.
            if self.stack_bytes() > self.limits.stack_bytes / 4 * 3 {
                return Err(self.resource_error("stack_overflow"));
            }
        } else if self.stack_bytes() > self.limits.stack_bytes {
            return Err(self.resource_error("stack_overflow"));
        }
        self.check_program_size()?;
        let granted = CALLS_PER_POLL.min(self.last_step - self.steps());
        (self.steps_at_poll, self.fuel) = (self.steps() + granted, granted);
        Ok(())
    }

    /// Clauses, tables, atoms and captured output may take a third of the machine's free memory.
    pub(crate) fn check_program_size(&mut self) -> Outcome<()> {
        const SURELY_FITS: usize = 64 << 20;
        let bytes =
            self.database.bytes + self.tables.bytes + self.atoms.bytes + self.streams.captured();
        let limit = || (available_memory() / 3) as usize;
        // After a refusal, the program may still run to free what it holds.
        if bytes > SURELY_FITS && bytes > *self.program_limit.get_or_insert_with(limit) {
            self.program_limit = Some(bytes + (1 << 16));
            return Err(self.resource_error("program_space"));
        }
        Ok(())
    }
}

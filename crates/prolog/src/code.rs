//! The instructions.

use gumption_term::{
    Number,
    arithmetic::{Comparison, Fault},
};

use crate::{
    cell::*, control, coroutines::wake, errors::Outcome, heap::Heap, machine::Machine, select,
    tabling,
};

pub type Address = u32;
pub type Register = u8;
/// Code that is written in Rust, and gives the address to go on at.
pub type Routine = fn(&mut Machine) -> Outcome<Address>;
pub type Binary = fn(&Number, &Number) -> Result<Number, Fault>;

/// The registers that one `Save` or `Restore` names.
pub const SAVED_AT_ONCE: usize = 10;

pub const MOVED_AT_ONCE: usize = 4;
/// The key of a switch's last case.
pub const ANY_KEY: Cell = Cell(HEADER);

/// A procedure, and a copy of where its calls go, which [`Machine::set_entry`] keeps true.
#[derive(Debug, Clone, Copy)]
pub struct Callee {
    pub procedure: u32,
    pub entry: Address,
}

/// Where a switch goes for its commonest key, for a variable, and where its other cases start
/// among the machine's.
#[derive(Debug, Clone, Copy)]
pub struct Cases {
    pub usual: Address,
    pub unbound: Address,
    pub others: u32,
}

/// Where a guard goes if it can tell. Otherwise it goes on.
#[derive(Debug, Clone, Copy)]
pub struct Fork {
    pub holds: Address,
    pub fails: Address,
}

#[derive(Debug, Clone, Copy)]
pub enum Instruction {
    Fail,
    /// Resumes the current frame.
    Proceed,
    /// Ends a run, with an answer or without.
    Finish(bool),
    Jump(Address),
    Call(Callee),
    /// The moves are simultaneous.
    MoveAndCall {
        to: [Register; MOVED_AT_ONCE],
        from: [Register; MOVED_AT_ONCE],
        callee: Callee,
    },
    Routine(Routine),
    Native {
        id: u16,
        count: u8,
        args: [Register; 5],
    },
    /// Begins a frame of `size` values, which `PushValue` finishes if these are not all.
    Save {
        size: u8,
        from: [Register; SAVED_AT_ONCE],
        resume: Address,
    },
    /// Leaves the frame. `Load` fetches any further values.
    Restore {
        count: u8,
        to: [Register; SAVED_AT_ONCE],
    },

    /// Goes by the key of a register, which is usually `key`.
    Switch {
        on: Register,
        key: Cell,
        cases: Cases,
    },
    /// A switch that also loads the arguments of its usual pair.
    SwitchOnPair {
        on: Register,
        args: [Register; 2],
        key: Cell,
        cases: Cases,
    },
    /// These three try the first goal of a clause before its choice is made, and often save that.
    GuardCompares {
        by: Comparison,
        args: [Register; 2],
        fork: Fork,
    },
    GuardComparesSmall {
        by: Comparison,
        of: Register,
        with: i32,
        fork: Fork,
    },
    GuardStarts {
        list: Register,
        item: Cell,
        fork: Fork,
    },
    /// Goes to `first`, and on failure to `otherwise`, with `count` registers as they are.
    Try {
        count: u8,
        first: Address,
        otherwise: Address,
    },
    /// Goes on, and on failure to `otherwise`, with the `live` registers as they are.
    Branch {
        otherwise: Address,
        live: u64,
    },
    /// The level at which the predicate was called.
    EntryLevel(Register),
    CurrentLevel(Register),
    Cut(Register),
    NeckCut,
    /// Disarms the choice at a level, and keeps those above it.
    SoftCut(Register),

    Move {
        to: Register,
        from: Register,
    },
    PutConstant {
        to: Register,
        value: Cell,
    },
    PutVariable(Register),
    PutRecord {
        to: Register,
        record: u32,
    },
    PutPair {
        to: Register,
        args: [Register; 2],
        functor: Cell,
    },
    /// Begins a compound, whose arguments are pushed next.
    PutFunctor {
        to: Register,
        functor: Cell,
    },
    PushValue(Register),
    PushVariable(Register),
    PushConstant(Cell),

    Unify(Register, Register),
    GetConstant {
        from: Register,
        value: Cell,
    },
    /// Begins to match a compound or, for a variable, to build it. The next four take its arguments.
    Open {
        from: Register,
        functor: Cell,
    },
    Load(Register),
    Match(Register),
    MatchConstant(Cell),
    Skip(u8),
    OpenListOf {
        from: Register,
        rest: Register,
        item: Cell,
    },
    OpenLoadLoad {
        from: Register,
        args: [Register; 2],
        functor: Cell,
    },
    OpenMatchLoad {
        from: Register,
        args: [Register; 2],
        functor: Cell,
    },
    OpenLoadMatch {
        from: Register,
        args: [Register; 2],
        functor: Cell,
    },

    TestType {
        kind: Type,
        of: Register,
        otherwise: Address,
    },
    /// Holds if no goal has woken.
    TestQuiet {
        otherwise: Address,
    },
    TestIdentical {
        args: [Register; 2],
        wanted: bool,
        otherwise: Address,
    },
    Compare {
        by: Comparison,
        args: [Register; 2],
        otherwise: Address,
    },
    CompareSmall {
        by: Comparison,
        of: Register,
        with: i32,
        otherwise: Address,
    },

    Evaluate {
        to: Register,
        from: Register,
    },
    AddSmall {
        to: Register,
        from: Register,
        amount: i32,
    },
    Add {
        to: Register,
        args: [Register; 2],
    },
    Subtract {
        to: Register,
        args: [Register; 2],
    },
    Binary {
        to: Register,
        args: [Register; 2],
        quick: Quick,
        function: Binary,
    },
    Unary {
        to: Register,
        from: Register,
        function: fn(&Number) -> Result<Number, Fault>,
    },
}

/// What a function does to small integers, if that is brief.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Quick {
    None,
    Multiply,
    Quotient,
    Modulo,
    And,
}

impl Quick {
    pub fn named(name: &str) -> Self {
        match name {
            "*" => Self::Multiply,
            "//" => Self::Quotient,
            "mod" => Self::Modulo,
            "/\\" => Self::And,
            _ => Self::None,
        }
    }

    #[inline(always)]
    pub fn apply(self, a: Cell, b: Cell) -> Option<Cell> {
        (a.tag() == INTEGER && b.tag() == INTEGER).then_some(())?;
        let (a, b) = (a.value(), b.value());
        Cell::integer(match self {
            Self::Multiply => a.checked_mul(b)?,
            Self::Quotient => a.checked_div(b)?,
            Self::Modulo if b > 0 => a.rem_euclid(b),
            Self::And => a & b,
            _ => return None,
        })
    }
}

/// The tests of a term's type.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Type {
    Var,
    Nonvar,
    Atom,
    Integer,
    Float,
    Number,
    Atomic,
    Compound,
    Callable,
}

impl Type {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "var" => Self::Var,
            "nonvar" => Self::Nonvar,
            "atom" => Self::Atom,
            "integer" => Self::Integer,
            "float" => Self::Float,
            "number" => Self::Number,
            "atomic" => Self::Atomic,
            "compound" => Self::Compound,
            "callable" => Self::Callable,
            _ => return None,
        })
    }

    #[inline(always)]
    pub fn holds(self, term: Cell, heap: &Heap) -> bool {
        let tag = term.tag();
        match self {
            Self::Var => tag == REFERENCE,
            Self::Nonvar => tag != REFERENCE,
            Self::Atom => tag == ATOM,
            Self::Integer => tag == INTEGER || heap.kind(term) == Some(Blob::Integer),
            Self::Float => heap.kind(term) == Some(Blob::Float),
            Self::Number => tag == INTEGER || heap.kind(term).is_some_and(|own| own != Blob::Text),
            Self::Atomic => tag > STRUCTURE,
            Self::Compound => tag == STRUCTURE,
            Self::Callable => term.is_callable(),
        }
    }
}

/// Lays out the start of the code, and names its addresses.
macro_rules! prelude {
    ($($name:ident: $instruction:expr),* $(,)?) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Place { $($name),* }
        $(pub const $name: Address = Place::$name as Address;)*
        pub const PRELUDE: &[Instruction] = &[$($instruction),*];
    };
}

/// A frame's routine, before which any goals that have woken are run.
macro_rules! awake {
    ($routine:expr) => {
        Instruction::Routine(|machine| {
            let routine: Routine = if machine.heap.woken.is_empty() { $routine } else { wake };
            routine(machine)
        })
    };
}

prelude! {
    FAILURE: Instruction::Fail,
    PROCEED: Instruction::Proceed,
    SUCCEEDED: awake!(|_| Ok(ANSWERED)),
    ANSWERED: Instruction::Finish(true),
    EXHAUSTED: Instruction::Finish(false),
    LINK: Instruction::Routine(Machine::link),
    RUN_BODY: Instruction::Routine(|machine| machine.run_body(machine.x[0])),
    RESUME_BODY: Instruction::Routine(control::resume_body),
    COMMIT: awake!(control::commit::<false>),
    SOFT_COMMIT: awake!(control::commit::<true>),
    CATCHER: Instruction::Fail,
    LEAVE_CATCH: awake!(control::leave_catch),
    CLEAN_UP: Instruction::Routine(control::clean_up),
    SELECT: Instruction::Routine(select::call),
    RESELECT: Instruction::Routine(select::retry),
    CALL_TABLED: Instruction::Routine(tabling::call),
    ADD_ANSWER: awake!(tabling::add_answer),
    COMPLETE: Instruction::Routine(tabling::complete),
    CONSUME: Instruction::Routine(tabling::consume),
    NEXT_ANSWER: Instruction::Routine(tabling::next_answer),
}

//! What a clause's first instructions will do, given what the switches and guards have found.

use std::cmp::Ordering::{Equal, Greater, Less};

use gumption_term::arithmetic::Comparison;

use crate::{
    atoms::CONS,
    cell::*,
    code::{FAILURE, Fork, Instruction, Register},
};

/// A test of the arguments alone, without which a clause fails with no effect.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Guard {
    Compares(Comparison, [Register; 2]),
    ComparesSmall(Comparison, Register, i32),
    Starts(Register, Cell),
}

impl Guard {
    fn made_by(instruction: &Instruction) -> Option<Self> {
        match *instruction {
            Instruction::Compare { by, args, otherwise: FAILURE } => Some(Self::Compares(by, args)),
            Instruction::CompareSmall { by, of, with, otherwise: FAILURE } => {
                Some(Self::ComparesSmall(by, of, with))
            }
            Instruction::OpenListOf { from, item, .. } => Some(Self::Starts(from, item)),
            _ => None,
        }
    }

    /// The guard that a clause starts with.
    pub fn of(code: &[Instruction], arity: Register) -> Option<Self> {
        let is_aside = |own: &&_| matches!(own, Instruction::EntryLevel(to) if *to >= arity);
        code.iter().find(|own| !is_aside(own)).and_then(Self::made_by)
    }

    pub fn instruction(self, fork: Fork) -> Instruction {
        match self {
            Self::Compares(by, args) => Instruction::GuardCompares { by, args, fork },
            Self::ComparesSmall(by, of, with) => {
                Instruction::GuardComparesSmall { by, of, with, fork }
            }
            Self::Starts(list, item) => Instruction::GuardStarts { list, item, fork },
        }
    }

    fn reads(self, register: Register) -> bool {
        match self {
            Self::Compares(_, args) => args.contains(&register),
            Self::ComparesSmall(_, of, _) | Self::Starts(of, _) => of == register,
        }
    }

    /// Whether another guard holds where this one does, if that follows.
    fn decides(self, other: Self) -> Option<bool> {
        let (own, other) = match (self, other) {
            (Self::Starts(a, own), Self::Starts(b, item)) if a == b => return Some(own == item),
            (Self::Compares(own, a), Self::Compares(by, b)) if a == b => (own, by),
            (Self::ComparesSmall(own, a, x), Self::ComparesSmall(by, b, y)) if (a, x) == (b, y) => {
                (own, by)
            }
            _ => return None,
        };
        let possible = [Less, Equal, Greater].into_iter().filter(|&order| own.allows(order));
        let mut outcomes = possible.map(|order| other.allows(order));
        outcomes.next().filter(|&first| outcomes.all(|own| own == first))
    }
}

/// What a register is known to hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shape {
    Key(Cell),
    /// A variable, which may be in other registers too.
    Unbound,
    /// A variable that the clause has just made.
    New,
}

pub type Shapes = Vec<(Register, Shape)>;

/// What becomes of a clause.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fate {
    Fails,
    /// It reaches a cut, so no later clause is tried.
    Commits,
    Unknown,
}

#[derive(Debug, Clone)]
pub struct Known {
    pub shapes: Shapes,
    /// One that holds.
    pub guard: Option<Guard>,
}

impl Known {
    fn shape(&self, register: Register) -> Option<Shape> {
        self.shapes.iter().find(|own| own.0 == register).map(|own| own.1)
    }

    fn overwrite(&mut self, register: Register, shape: Option<Shape>) {
        self.shapes.retain(|own| own.0 != register);
        self.shapes.extend(shape.map(|shape| (register, shape)));
        self.guard = self.guard.filter(|own| !own.reads(register));
    }

    /// The outcome of an instruction that only tests, if it is known.
    pub fn decides(&self, instruction: &Instruction) -> Option<bool> {
        let key = |register| match self.shape(register)? {
            Shape::Key(key) => Some(key),
            _ => None,
        };
        match *instruction {
            Instruction::GetConstant { from, value } => key(from).map(|own| own == value),
            Instruction::CompareSmall { by, of, with, otherwise: FAILURE }
                if let Some(key) = key(of).filter(|own| own.tag() == INTEGER) =>
            {
                Some(by.allows(key.value().cmp(&with.into())))
            }
            Instruction::OpenListOf { .. } => None,
            _ => self.guard?.decides(Guard::made_by(instruction)?),
        }
    }

    /// Whether a register surely unifies with a new term of some key; and if so, whether by binding.
    fn open(&mut self, from: Register, key: Cell) -> Option<bool> {
        match self.shape(from)? {
            Shape::Key(own) => return (own == key).then_some(false),
            Shape::Unbound => self.shapes.retain(|own| own.1 != Shape::Unbound),
            Shape::New => self.shapes.retain(|own| own.0 != from),
        }
        Some(true)
    }

    /// Gives nothing at the first instruction whose outcome is in doubt.
    fn follow(&mut self, code: &[Instruction]) -> Option<Fate> {
        use Instruction::*;
        let mut is_building = false;
        for instruction in code {
            if let Some(holds) = self.decides(instruction) {
                if holds { continue } else { return Some(Fate::Fails) }
            }
            let loaded = match instruction {
                NeckCut => return Some(Fate::Commits),
                &GetConstant { from, value } => self.open(from, value).map(|_| &[][..])?,
                &Open { from, functor } => self.open(from, functor).map(|own| {
                    is_building = own;
                    &[][..]
                })?,
                OpenLoadLoad { from, args, functor } => {
                    is_building = self.open(*from, *functor)?;
                    &args[..]
                }
                OpenMatchLoad { from, args: [_, to], functor }
                | OpenLoadMatch { from, args: [to, _], functor } => {
                    is_building = self.open(*from, *functor).filter(|&own| own)?;
                    std::slice::from_ref(to)
                }
                OpenListOf { from, rest, item } => {
                    match self.guard.and_then(|own| own.decides(Guard::Starts(*from, *item))) {
                        Some(false) => return Some(Fate::Fails),
                        Some(true) => is_building = false,
                        None => is_building = self.open(*from, CONS).filter(|&own| own)?,
                    }
                    std::slice::from_ref(rest)
                }
                Load(to) => std::slice::from_ref(to),
                Skip(_) => &[],
                Match(_) | MatchConstant(_) if is_building => &[],
                EntryLevel(to) => {
                    self.overwrite(*to, None);
                    &[]
                }
                _ => return None,
            };
            loaded.iter().for_each(|&to| self.overwrite(to, is_building.then_some(Shape::New)));
        }
        None
    }

    pub fn fate(&self, code: &[Instruction]) -> Fate {
        self.clone().follow(code).unwrap_or(Fate::Unknown)
    }
}

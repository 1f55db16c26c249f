//! Literals, clauses, and how each clause came about.

use super::bank::{Bank, Id};

/// A clause's place in the order in which clauses were recorded.
pub(super) type Number = u32;

/// An equation or its negation. An atom is on the left of [`Id::TRUE`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Literal {
    pub left: Id,
    pub right: Id,
    pub positive: bool,
    /// Whether the left side is known to be the greater.
    pub is_oriented: bool,
    /// Whether inferences may use it: it is selected, or maximal where none is selected.
    pub is_eligible: bool,
}

impl Literal {
    pub fn new(positive: bool, left: Id, right: Id) -> Self {
        Self { left, right, positive, is_oriented: false, is_eligible: false }
    }

    pub fn is_equation(&self) -> bool {
        self.right != Id::TRUE
    }

    pub fn side(&self, side: usize) -> Id {
        if side == 0 { self.left } else { self.right }
    }

    /// The sides that may be the greater in some instance.
    pub fn greater_sides(&self) -> std::ops::Range<usize> {
        0..if self.is_oriented { 1 } else { 2 }
    }

    /// Its sides from left to right and, for an equation, from right to left.
    pub fn readings(&self) -> impl Iterator<Item = [Id; 2]> + use<> {
        let both = [[self.left, self.right], [self.right, self.left]];
        both.into_iter().take(1 + usize::from(self.is_equation()))
    }

    pub fn has_atom_of(&self, other: &Self) -> bool {
        (self.left, self.right) == (other.left, other.right)
            || (self.left, self.right) == (other.right, other.left)
    }

    pub fn size(&self, bank: &Bank) -> u32 {
        bank.size(self.left).saturating_add(bank.size(self.right))
    }

    pub fn is_ground(&self, bank: &Bank) -> bool {
        bank.is_ground(self.left) && bank.is_ground(self.right)
    }
}

/// The instance of a clause that an inference uses.
#[derive(Debug, Clone)]
pub(super) struct Instance {
    pub clause: Number,
    /// What each variable stands for.
    pub images: Box<[Id]>,
}

#[derive(Debug)]
pub(super) enum Origin {
    /// The clause of this step, which has these names for its variables.
    Input(usize, Vec<u32>),
    /// It gives a new constant to a term of the goal.
    Definition,
    /// Another clause with its variables renamed.
    Copy(Instance),
    Inference(&'static str, Vec<Instance>),
}

impl Origin {
    pub fn premises(&self) -> &[Instance] {
        match self {
            Self::Input(..) | Self::Definition => &[],
            Self::Copy(premise) => std::slice::from_ref(premise),
            Self::Inference(_, premises) => premises,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum State {
    /// Kept only as a step of proofs.
    Idle,
    Active,
    /// Once active, and since found redundant.
    Retired,
}

#[derive(Debug)]
pub(super) struct Clause {
    pub literals: Box<[Literal]>,
    pub variables: usize,
    pub origin: Origin,
    /// Whether it descends from the goal.
    pub is_supported: bool,
}

/// A side of a literal of a clause.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Place {
    pub clause: Number,
    pub literal: u16,
    pub side: u8,
}

impl Place {
    pub fn new(clause: Number, literal: usize, side: usize) -> Self {
        Self { clause, literal: literal as u16, side: side as u8 }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// The first clause itself, to be simplified.
    Revision,
    Resolution,
    Superposition,
    Factoring,
    EqualityResolution,
    EqualityFactoring,
}

/// How to make a clause again. Waiting clauses are kept so, which takes a few bytes.
#[derive(Debug, Clone, Copy)]
pub(super) struct Recipe {
    pub kind: Kind,
    pub first: Place,
    pub second: Place,
    /// The term at or within the second place that is unified with the side at the first.
    pub target: Id,
}

impl Recipe {
    pub fn revision(clause: Number) -> Self {
        let place = Place::new(clause, 0, 0);
        Self { kind: Kind::Revision, first: place, second: place, target: Id::TRUE }
    }

    /// Whether it takes two clauses, each with its own variables.
    pub fn is_binary(&self) -> bool {
        matches!(self.kind, Kind::Resolution | Kind::Superposition)
    }

    /// Whether a parent has been found redundant, which makes the inference needless.
    pub fn is_orphan(&self, states: &[State]) -> bool {
        let is_retired = |place: Place| states[place.clause as usize] == State::Retired;
        self.kind != Kind::Revision && (is_retired(self.first) || is_retired(self.second))
    }
}

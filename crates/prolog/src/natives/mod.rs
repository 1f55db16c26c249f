//! The built-in predicates that are written in Rust. Each has at most one solution.

mod files;
mod flags;
mod format;
mod lists;
mod program;
mod reading;
mod state;
mod terms;
mod text;
mod writing;

pub use flags::{Flags, Unknown};
pub use state::Bags;

use crate::{cell::Cell, code::Routine, control, errors::Outcome, machine::Machine, select};

/// It takes its resolved arguments, and leaves the registers alone.
pub type Native = fn(&mut Machine, [Cell; 5]) -> Outcome<bool>;
pub type Table = &'static [(&'static str, usize, Native)];

pub fn all() -> impl Iterator<Item = &'static (&'static str, usize, Native)> {
    let tables = [
        crate::coroutines::NATIVES,
        crate::finite::NATIVES,
        files::NATIVES,
        flags::NATIVES,
        lists::NATIVES,
        program::NATIVES,
        reading::NATIVES,
        state::NATIVES,
        terms::NATIVES,
        text::NATIVES,
        writing::NATIVES,
    ];
    tables.into_iter().flatten()
}

/// Those that leave choices or call goals.
pub const ROUTINES: &[(&str, usize, Routine)] = &[
    ("call", 1, control::call::<0>),
    ("call", 2, control::call::<1>),
    ("call", 3, control::call::<2>),
    ("call", 4, control::call::<3>),
    ("call", 5, control::call::<4>),
    ("call", 6, control::call::<5>),
    ("call", 7, control::call::<6>),
    ("call", 8, control::call::<7>),
    ("catch", 3, control::catch),
    ("retract", 1, select::retract),
    ("$clause", 3, select::read),
    ("$guard", 1, control::guard),
    ("$wake", 0, crate::coroutines::wake),
    ("$run", 1, |machine| machine.run_body(machine.x[0])),
];

impl Machine {
    fn unify(&mut self, a: Cell, b: Cell) -> Outcome<bool> {
        Ok(self.heap.unify(a, b))
    }

    fn unify_list(&mut self, term: Cell, items: impl IntoIterator<Item = Cell>) -> Outcome<bool> {
        let list = self.heap.list(items);
        self.unify(term, list)
    }

    fn unify_tree(&mut self, term: Cell, tree: &gumption_term::Term) -> Outcome<bool> {
        let built = self.build(tree);
        self.unify(term, built)
    }

    fn unify_atom(&mut self, term: Cell, name: &str) -> Outcome<bool> {
        let atom = self.atoms.atom(name);
        self.unify(term, atom)
    }
}

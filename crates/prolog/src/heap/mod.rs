//! Where terms live, and the trail that takes their bindings back.

mod convert;
mod copy;
mod strings;
mod walk;

use gumption_term::{BigInt, Number};

use crate::{
    atoms::{ATTENDED, CONS, NIL},
    cell::*,
};
pub use convert::Numbering;

/// The first cell holds the list of backtrackable global variables.
pub const GLOBALS: usize = 0;

#[derive(Debug, Default)]
pub struct Heap {
    pub cells: Vec<Cell>,
    /// Each changed address, and what it held.
    pub trail: Vec<(usize, Cell)>,
    /// Cells from here on are newer than every choice, and change without a trace.
    pub boundary: usize,
    /// No bits; or all, which makes the boundary endless, if goals may wait for variables.
    attentive: usize,
    /// Variables that were waited for, and may have been bound since.
    pub woken: Vec<usize>,
    /// Scratch: what a walk has still to visit, and the cells that it has marked.
    waiting: Vec<(Cell, Cell)>,
    marked: Vec<(usize, Cell)>,
}

/// What indexes a term that is in `cells`, or nothing for a variable.
#[inline(always)]
pub fn key(cells: &[Cell], term: Cell) -> Option<Cell> {
    match term.tag() {
        REFERENCE => None,
        STRUCTURE => Some(cells[term.index()]),
        BOXED => {
            let mix = |hash, word: &Cell| gumption_core::random::mix(hash, word.0);
            Some(Cell(blob(cells, term).iter().fold(0, mix) | HEADER))
        }
        _ => Some(term),
    }
}

/// A boxed term's header and raw words.
pub fn blob(cells: &[Cell], term: Cell) -> &[Cell] {
    let start = &cells[term.index()..];
    &start[..=start[0].raw_words()]
}

impl Heap {
    /// Follows references to a value, or to an unbound variable.
    #[inline(always)]
    pub fn resolve(&self, mut cell: Cell) -> Cell {
        while cell.is_variable() {
            let next = self.cells[cell.index()];
            if next == cell {
                break;
            }
            cell = next;
        }
        cell
    }

    #[inline(always)]
    pub fn bind(&mut self, variable: Cell, value: Cell) {
        self.cells[variable.index()] = value;
        if variable.index() < self.boundary {
            self.trail.push((variable.index(), variable));
            if self.is_attentive() {
                self.note_binding(variable.index());
            }
        }
    }

    #[inline(always)]
    pub fn set_boundary(&mut self, address: usize) {
        self.boundary = address | self.attentive;
    }

    #[inline(always)]
    pub fn is_attentive(&self) -> bool {
        self.attentive != 0
    }

    pub fn become_attentive(&mut self) {
        (self.attentive, self.boundary) = (usize::MAX, usize::MAX);
    }

    /// Whether a cell is the variable of a [record](crate::coroutines::Record).
    pub fn is_attended(&self, address: usize) -> bool {
        address < self.cells.len() && self.cells.get(address.wrapping_sub(1)) == Some(&ATTENDED)
    }

    #[cold]
    fn note_binding(&mut self, address: usize) {
        if self.is_attended(address) {
            self.woken.push(address);
        }
    }

    /// Changes any cell, until backtracking.
    pub fn assign(&mut self, address: usize, value: Cell) {
        let old = std::mem::replace(&mut self.cells[address], value);
        self.trail.extend((address < self.boundary).then_some((address, old)));
    }

    #[inline(always)]
    pub fn undo(&mut self, length: usize) {
        while self.trail.len() > length
            && let Some((address, old)) = self.trail.pop()
        {
            self.cells[address] = old;
        }
    }

    /// A pointer to what is pushed next.
    #[inline(always)]
    pub fn next(&self, tag: u64) -> Cell {
        Cell::tagged(tag, self.cells.len())
    }

    #[inline(always)]
    pub fn variable(&mut self) -> Cell {
        let variable = self.next(REFERENCE);
        self.cells.push(variable);
        variable
    }

    /// A compound with the name of an atom or a functor; or the atom, if there are no arguments.
    #[inline]
    pub fn compound(&mut self, name: Cell, args: &[Cell]) -> Cell {
        if args.is_empty() {
            return Cell::atom(name.name());
        }
        let term = self.next(STRUCTURE);
        self.cells.push(Cell::functor(name.name(), args.len()));
        self.cells.extend_from_slice(args);
        term
    }

    pub fn list_with_tail(&mut self, items: impl IntoIterator<Item = Cell>, tail: Cell) -> Cell {
        let (start, list) = (self.cells.len(), self.next(STRUCTURE));
        for item in items {
            self.cells.extend([CONS, item, Cell::tagged(STRUCTURE, self.cells.len() + 3)]);
        }
        let Some(last) = self.cells[start..].last_mut() else { return tail };
        *last = tail;
        list
    }

    pub fn list(&mut self, items: impl IntoIterator<Item = Cell>) -> Cell {
        self.list_with_tail(items, NIL)
    }

    /// A compound's functor. Any other resolved term stands for itself.
    #[inline(always)]
    pub fn root(&self, term: Cell) -> Cell {
        if term.tag() == STRUCTURE { self.cells[term.index()] } else { term }
    }

    /// The two arguments, unresolved, of a resolved term that has this functor.
    #[inline(always)]
    pub fn pair(&self, term: Cell, functor: Cell) -> Option<[Cell; 2]> {
        (term.tag() == STRUCTURE).then_some(())?;
        let &[own, first, second] =
            self.cells.get(term.index()..term.index() + 3)?.first_chunk()?;
        (own == functor).then_some([first, second])
    }

    /// A compound's arguments, unresolved. Any other term has none.
    #[inline(always)]
    pub fn args(&self, term: Cell) -> &[Cell] {
        if term.tag() != STRUCTURE {
            return &[];
        }
        &self.cells[term.index() + 1..][..self.cells[term.index()].arity()]
    }

    /// A compound's argument, from 0, resolved.
    #[inline(always)]
    pub fn arg(&self, term: Cell, at: usize) -> Cell {
        self.resolve(self.cells[term.index() + 1 + at])
    }

    /// Passes on a list's items, and gives what follows them. After a cycle that is a list cell.
    #[inline]
    pub fn each_item(&self, list: Cell, mut each: impl FnMut(Cell)) -> Cell {
        let (mut rest, mut room) = (self.resolve(list), self.cells.len() / 3 + 1);
        while self.root(rest) == CONS && room > 0 {
            each(self.arg(rest, 0));
            (rest, room) = (self.arg(rest, 1), room - 1);
        }
        rest
    }

    pub fn boxed(&mut self, kind: Blob, bytes: &[u8]) -> Cell {
        let term = self.next(BOXED);
        self.cells.push(Cell::header(kind, bytes.len()));
        self.cells.extend(bytes.chunks(8).map(|chunk| {
            let mut word = [0; 8];
            word[..chunk.len()].copy_from_slice(chunk);
            Cell(u64::from_le_bytes(word))
        }));
        term
    }

    #[inline]
    pub fn number(&mut self, number: &Number) -> Cell {
        match number {
            Number::Int(value) => Cell::integer(*value).unwrap_or_else(|| {
                self.boxed(Blob::Integer, &BigInt::from(*value).to_signed_bytes_le())
            }),
            Number::Big(value) => self.boxed(Blob::Integer, &value.to_signed_bytes_le()),
            Number::Float(value) => {
                let term = self.next(BOXED);
                self.cells.extend([Cell::header(Blob::Float, 8), Cell(value.to_bits())]);
                term
            }
        }
    }

    #[inline]
    pub fn kind(&self, term: Cell) -> Option<Blob> {
        (term.tag() == BOXED).then(|| self.cells[term.index()].kind())
    }

    fn bytes(&self, term: Cell) -> Vec<u8> {
        let whole = blob(&self.cells, term);
        let mut bytes = Vec::from_iter(whole[1..].iter().flat_map(|word| word.0.to_le_bytes()));
        bytes.truncate(whole[0].bytes());
        bytes
    }

    #[inline]
    pub fn as_number(&self, term: Cell) -> Option<Number> {
        if term.tag() == INTEGER {
            return Some(Number::Int(term.value()));
        }
        match self.kind(term)? {
            Blob::Float => Some(Number::Float(f64::from_bits(self.cells[term.index() + 1].0))),
            Blob::Integer => Some(BigInt::from_signed_bytes_le(&self.bytes(term)).into()),
            Blob::Text => None,
        }
    }

    fn unmark(&mut self) {
        while let Some((address, old)) = self.marked.pop() {
            self.cells[address] = old;
        }
    }

    /// Overwrites a cell until [`Heap::unmark`].
    #[inline(always)]
    fn mark(&mut self, address: usize, mark: Cell) {
        self.marked.push((address, std::mem::replace(&mut self.cells[address], mark)));
    }
}

//! Unification, the standard order and other walks. Each ends on cyclic terms, and none recurses.

use std::cmp::Ordering;

use foldhash::HashMap;

use super::{Heap, blob};
use crate::{atoms::Atoms, cell::*};

/// After so many compounds, a walk of two terms takes each pair that it has met for equal.
const UNMARKED_PAIRS: usize = 256;

impl Heap {
    /// Walks two terms together, depth first, until `differ` has a result for two resolved subterms.
    ///
    /// `differ` is not asked about equal cells, nor about compounds with one functor.
    #[inline(always)]
    fn walk_both<T>(
        &mut self,
        first: (Cell, Cell),
        mut differ: impl FnMut(&mut Self, Cell, Cell) -> Option<T>,
    ) -> Option<T> {
        let (mut next, mut pairs, mut found) = (Some(first), 0, None);
        while let Some((a, b)) = next.take().or_else(|| self.waiting.pop()) {
            let [a, b] = [a, b].map(|own| self.forwarded(self.resolve(own)));
            if a == b {
                continue;
            }
            if a.tag() != STRUCTURE || b.tag() != STRUCTURE || self.root(a) != self.root(b) {
                found = differ(self, a, b);
                if found.is_some() {
                    break;
                }
                continue;
            }
            let (left, right) = (a.index(), b.index());
            for at in (2..=self.cells[left].arity()).rev() {
                self.waiting.push((self.cells[left + at], self.cells[right + at]));
            }
            (next, pairs) = (Some((self.cells[left + 1], self.cells[right + 1])), pairs + 1);
            if pairs > UNMARKED_PAIRS {
                self.mark(left, b);
            }
        }
        self.waiting.clear();
        self.unmark();
        found
    }

    #[inline(always)]
    fn forwarded(&self, mut term: Cell) -> Cell {
        while term.tag() == STRUCTURE && self.cells[term.index()].tag() == STRUCTURE {
            term = self.cells[term.index()];
        }
        term
    }

    /// Unifies two unequal resolved terms without looking at any arguments.
    #[inline(always)]
    fn unify_roots(&mut self, a: Cell, b: Cell) -> bool {
        // The newer variable points to the older, which keeps the order of variables as it was.
        if a.is_variable() && (!b.is_variable() || a.0 > b.0) {
            self.bind(a, b);
        } else if b.is_variable() {
            self.bind(b, a);
        } else {
            return a.tag() == BOXED && b.tag() == BOXED && self.are_same_blob(a, b);
        }
        true
    }

    fn are_same_blob(&self, a: Cell, b: Cell) -> bool {
        blob(&self.cells, a) == blob(&self.cells, b)
    }

    #[inline(always)]
    pub fn unify(&mut self, a: Cell, b: Cell) -> bool {
        let (a, b) = (self.resolve(a), self.resolve(b));
        if a == b {
            true
        } else if a.tag() == STRUCTURE && b.tag() == STRUCTURE {
            self.unify_compounds(a, b)
        } else {
            self.unify_roots(a, b)
        }
    }

    /// Flat terms and lists of them, which are most, need no stack.
    #[inline(never)]
    fn unify_compounds(&mut self, mut a: Cell, mut b: Cell) -> bool {
        'last_argument: for _ in 0..UNMARKED_PAIRS {
            let (left, right) = (a.index(), b.index());
            let functor = self.cells[left];
            if functor != self.cells[right] {
                return false;
            }
            for at in 1..=functor.arity() {
                (a, b) =
                    (self.resolve(self.cells[left + at]), self.resolve(self.cells[right + at]));
                let holds = match a.tag() == STRUCTURE && b.tag() == STRUCTURE {
                    _ if a == b => true,
                    true if at == functor.arity() => continue 'last_argument,
                    true => self.unify_deeply(a, b),
                    false => self.unify_roots(a, b),
                };
                if !holds {
                    return false;
                }
            }
            return true;
        }
        self.unify_deeply(a, b)
    }

    #[inline(never)]
    fn unify_deeply(&mut self, a: Cell, b: Cell) -> bool {
        self.walk_both((a, b), |heap, a, b| (!heap.unify_roots(a, b)).then_some(())).is_none()
    }

    /// If two terms unify, what `look` makes of the cells that this changes. Nothing stays bound.
    fn trial<T>(&mut self, a: Cell, b: Cell, look: fn(&Self, &[(usize, Cell)]) -> T) -> Option<T> {
        let boundary = std::mem::replace(&mut self.boundary, usize::MAX);
        let (length, woken) = (self.trail.len(), self.woken.len());
        let seen = self.unify(a, b).then(|| look(self, &self.trail[length..]));
        self.undo(length);
        self.woken.truncate(woken);
        self.boundary = boundary;
        seen
    }

    pub fn could_unify(&mut self, a: Cell, b: Cell) -> bool {
        self.trial(a, b, |_, _| ()).is_some()
    }

    /// A variable that unifying two terms would bind, and its value.
    pub fn first_binding(&mut self, a: Cell, b: Cell) -> Option<[Cell; 2]> {
        self.trial(a, b, |heap, changed| changed.first().map(|own| [own.1, heap.cells[own.0]]))?
    }

    #[inline]
    pub fn are_identical(&mut self, a: Cell, b: Cell) -> bool {
        let (a, b) = (self.resolve(a), self.resolve(b));
        a == b
            || (a.tag() == b.tag() && matches!(a.tag(), STRUCTURE | BOXED) && self.are_alike(a, b))
    }

    fn are_alike(&mut self, a: Cell, b: Cell) -> bool {
        let differ = |heap: &mut Self, a: Cell, b: Cell| {
            (!(a.tag() == BOXED && b.tag() == BOXED && heap.are_same_blob(a, b))).then_some(())
        };
        self.walk_both((a, b), differ).is_none()
    }

    /// The standard order. Under `is_iso`, every float comes before every integer.
    #[inline]
    pub fn compare(&mut self, a: Cell, b: Cell, atoms: &Atoms, is_iso: bool) -> Ordering {
        if a.tag() == INTEGER && b.tag() == INTEGER {
            return a.value().cmp(&b.value());
        }
        let differ = |heap: &mut Self, a, b| {
            Some(heap.compare_roots(a, b, atoms, is_iso)).filter(|order| order.is_ne())
        };
        self.walk_both((a, b), differ).unwrap_or(Ordering::Equal)
    }

    fn compare_roots(&self, a: Cell, b: Cell, atoms: &Atoms, is_iso: bool) -> Ordering {
        let rank = |term: Cell| match (term.tag(), self.kind(term)) {
            (REFERENCE, _) => 0,
            (_, Some(Blob::Float)) if is_iso => 1,
            (_, Some(Blob::Text)) => 3,
            (ATOM, _) => 4,
            (STRUCTURE, _) => 5,
            _ => 2,
        };
        rank(a).cmp(&rank(b)).then_with(|| {
            match (a.tag(), self.as_number(a).zip(self.as_number(b))) {
                (_, Some((a, b))) => a.standard_order(&b),
                (ATOM | STRUCTURE, _) => {
                    let [a, b] =
                        [a, b].map(|own| (self.root(own).arity(), atoms.name(self.root(own))));
                    a.cmp(&b)
                }
                (BOXED, _) => self.as_string(a).cmp(&self.as_string(b)),
                _ => a.0.cmp(&b.0),
            }
        })
    }

    /// Up to `most` of a term's distinct variables, from left to right.
    pub fn variables(&mut self, term: Cell, most: usize) -> Vec<Cell> {
        let (mut found, mut waiting, seen) = (Vec::new(), vec![term], Cell::small(0));
        while let Some(term) = waiting.pop().filter(|_| found.len() < most) {
            let term = self.resolve(term);
            if term.is_variable() {
                found.push(term);
                self.mark(term.index(), seen);
            } else if self.root(term).tag() == FUNCTOR {
                waiting.extend(self.args(term).iter().rev());
                self.mark(term.index(), seen);
            }
        }
        self.unmark();
        found
    }

    pub fn is_acyclic(&self, term: Cell) -> bool {
        let (mut is_open, mut waiting) = (HashMap::default(), vec![(term, true)]);
        while let Some((term, is_entering)) = waiting.pop() {
            let term = self.resolve(term);
            match is_open.get(&term) {
                Some(true) if is_entering => return false,
                Some(true) => _ = is_open.insert(term, false),
                None if term.tag() == STRUCTURE => {
                    is_open.insert(term, true);
                    waiting.push((term, false));
                    waiting.extend(self.args(term).iter().map(|&arg| (arg, true)));
                }
                _ => {}
            }
        }
        true
    }
}

//! What outlasts backtracking: collected solutions, global variables and assignments.

use super::Table;
use crate::{
    atoms::{NIL, PAIR},
    cell::*,
    errors::Outcome,
    heap::GLOBALS,
    machine::Machine,
};

/// The solutions of each `findall` that is under way.
#[derive(Debug, Default)]
pub struct Bags {
    pub cells: Vec<Cell>,
    /// Where each solution's record starts.
    starts: Vec<usize>,
    /// The first solution of each bag.
    firsts: Vec<usize>,
}

impl Bags {
    pub fn depth(&self) -> usize {
        self.firsts.len()
    }

    pub fn truncate(&mut self, depth: usize) {
        let Some(&first) = self.firsts.get(depth) else { return };
        self.starts.get(first).inspect(|&&start| self.cells.truncate(start));
        self.starts.truncate(first);
        self.firsts.truncate(depth);
    }
}

pub const NATIVES: Table = &[
    ("$open_bag", 0, |m, _| {
        m.bags.firsts.push(m.bags.starts.len());
        Ok(true)
    }),
    ("$add_to_bag", 1, |m, [term, ..]| {
        m.bags.starts.push(m.bags.cells.len());
        m.heap.record(&[term], &mut m.bags.cells);
        m.reserve(0).map(|()| false)
    }),
    ("$close_bag", 2, |m, [list, tail, ..]| {
        let (bags, depth) = (&m.bags, m.bags.depth().saturating_sub(1));
        let starts = &bags.starts[bags.firsts.last().copied().unwrap_or(0)..];
        let ends = starts.iter().skip(1).copied().chain([bags.cells.len()]);
        let items = Vec::from_iter(
            starts.iter().zip(ends).map(|(&start, end)| m.heap.restored(&bags.cells[start..end])),
        );
        m.bags.truncate(depth);
        let made = m.heap.list_with_tail(items, tail);
        m.unify(list, made)
    }),
    ("setarg", 3, |m, [at, term, value, ..]| {
        Ok(m.address_of_argument(at, term)?.map(|address| m.heap.assign(address, value)).is_some())
    }),
    ("nb_setarg", 3, |m, [at, term, value, ..]| {
        Ok(m.address_of_argument(at, term)?.map(|address| m.overwrite(address, value)).is_some())
    }),
    ("b_setval", 2, |m, [key, value, ..]| m.set_backtrackable(key, value).map(|()| true)),
    ("nb_setval", 2, |m, [key, value, ..]| {
        m.check_unsealed()?;
        m.backtrackable(key)?.inspect(|pair| m.heap.cells[pair.index() + 1] = Cell::small(0));
        m.globals.insert(key, m.heap.recorded(value));
        Ok(true)
    }),
    ("nb_current", 2, |m, [key, value, ..]| {
        Ok(m.global(key)?.is_some_and(|own| m.heap.unify(value, own)))
    }),
    ("nb_getval", 2, get_global),
    ("b_getval", 2, get_global),
    ("$remember", 3, |m, [goal, step, number, ..]| {
        let own = m.remember(goal, step)?;
        m.unify(number, Cell::count(own))
    }),
    ("abolish_all_tables", 0, |m, _| match m.forget_tables() {
        true => Ok(true),
        false => Err(m.permission_error("abolish", "table", NIL)),
    }),
    ("garbage_collect", 0, |m, _| {
        m.collect_at = 0;
        m.poll_soon();
        Ok(true)
    }),
];

fn get_global(m: &mut Machine, [key, value, ..]: [Cell; 5]) -> Outcome<bool> {
    let own = m.global(key)?.ok_or_else(|| m.existence_error("variable", key))?;
    m.unify(value, own)
}

impl Machine {
    /// The pair that `b_setval` made for a key.
    fn backtrackable(&mut self, key: Cell) -> Outcome<Option<Cell>> {
        if key.tag() != ATOM {
            return Err(self.type_error("atom", key));
        }
        let mut found = None;
        self.heap.each_item(self.heap.cells[GLOBALS], |pair| {
            found = found.or(Some(pair).filter(|&own| self.heap.arg(own, 0) == key))
        });
        Ok(found)
    }

    pub(crate) fn set_backtrackable(&mut self, key: Cell, value: Cell) -> Outcome<()> {
        match self.backtrackable(key)? {
            Some(pair) => self.heap.assign(pair.index() + 2, value),
            None => {
                let pair = self.heap.compound(PAIR, &[key, value]);
                let list = self.heap.list_with_tail([pair], self.heap.cells[GLOBALS]);
                self.heap.assign(GLOBALS, list);
            }
        }
        Ok(())
    }

    pub(crate) fn global(&mut self, key: Cell) -> Outcome<Option<Cell>> {
        let own = self.backtrackable(key)?.map(|pair| self.heap.arg(pair, 1));
        Ok(own.or_else(|| self.globals.get(&key).map(|record| self.heap.restored(record))))
    }

    /// Puts a copy in a cell for good. No backtracking may then cut the heap below that copy.
    fn overwrite(&mut self, address: usize, value: Cell) {
        self.heap.cells[address] = self.heap.copied(value);
        if value.is_pointer() {
            let top = self.heap.cells.len();
            self.choices.iter_mut().for_each(|choice| choice.heap = top);
            self.heap.set_boundary(top);
        }
    }
}

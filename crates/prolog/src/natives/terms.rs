//! Taking terms apart, making them and comparing them.

use std::cmp::Ordering;

use super::Table;
use crate::{
    atoms::NIL,
    cell::*,
    errors::{Outcome, Thrown},
    machine::Machine,
};

/// The most arguments that a functor has room for.
pub const MOST_ARGUMENTS: usize = (1 << 29) - 1;

pub const NATIVES: Table = &[
    ("\\=", 2, |m, [a, b, ..]| Ok(!m.heap.could_unify(a, b))),
    ("@<", 2, |m, [a, b, ..]| Ok(m.order(a, b).is_lt())),
    ("@>", 2, |m, [a, b, ..]| Ok(m.order(a, b).is_gt())),
    ("@=<", 2, |m, [a, b, ..]| Ok(m.order(a, b).is_le())),
    ("@>=", 2, |m, [a, b, ..]| Ok(m.order(a, b).is_ge())),
    ("compare", 3, compare),
    ("=@=", 2, |m, [a, b, ..]| Ok(m.variant_key(a)? == m.variant_key(b)?)),
    ("string", 1, |m, [term, ..]| Ok(m.heap.kind(term) == Some(Blob::Text))),
    ("ground", 1, |m, [term, ..]| Ok(m.heap.variables(term, 1).is_empty())),
    ("acyclic_term", 1, |m, [term, ..]| Ok(m.heap.is_acyclic(term))),
    ("functor", 3, functor),
    ("$arg", 3, |m, [at, term, value, ..]| match m.address_of_argument(at, term)? {
        Some(address) => m.unify(value, m.heap.cells[address]),
        None => Ok(false),
    }),
    ("=..", 2, univ),
    ("copy_term", 2, |m, [term, copy, ..]| {
        let made = m.heap.copied(term);
        m.unify(copy, made)
    }),
    ("term_variables", 2, |m, [term, list, ..]| {
        m.check_partial_list(list)?;
        let variables = m.heap.variables(term, usize::MAX);
        m.unify_list(list, variables)
    }),
    ("term_hash", 2, |m, [term, hash, ..]| {
        use std::hash::BuildHasher;
        let is_ground = m.heap.variables(term, 1).is_empty() && m.variant_key(term).is_ok();
        let value =
            is_ground.then(|| foldhash::fast::FixedState::default().hash_one(m.tree(term)) >> 40);
        Ok(value.is_none_or(|value| m.heap.unify(hash, Cell::small(value as i64))))
    }),
    ("$variant_key", 2, |m, [term, key, ..]| {
        let bytes =
            Vec::from_iter(m.variant_key(term)?.iter().flat_map(|cell| cell.0.to_le_bytes()));
        // The leading byte keeps it a positive integer of this very length.
        let number = m.heap.boxed(Blob::Integer, &[&bytes[..], &[1]].concat());
        m.unify(key, number)
    }),
    ("throw", 1, |m, [ball, ..]| {
        Err(if ball.is_variable() { m.instantiation_error() } else { Thrown::Ball(ball) })
    }),
    ("$level", 1, |m, [level, ..]| m.unify(level, Cell::tagged(LEVEL, m.choices.len()))),
    ("$body", 3, |m, [goal, level, body, ..]| {
        let prepared = m.prepared(goal, (level.tag() == LEVEL).then_some(level.index()))?;
        m.unify(body, prepared)
    }),
    // Leaves the choice of `'$guard'`, if nothing lies above it.
    ("$unguard", 1, |m, [level, ..]| {
        if m.guards.last() == Some(&level.index()) && m.choices.len() == level.index() + 1 {
            m.cut(level.index());
        }
        Ok(true)
    }),
];

impl Machine {
    #[inline]
    pub(super) fn order(&mut self, a: Cell, b: Cell) -> Ordering {
        self.heap.compare(a, b, &self.atoms, self.syntax.is_iso)
    }

    fn variant_key(&mut self, term: Cell) -> Outcome<Vec<Cell>> {
        let mut key = Vec::new();
        self.record_tree(&[term], &mut key, |_| {}).map(|()| key)
    }

    pub(super) fn address_of_argument(&mut self, at: Cell, term: Cell) -> Outcome<Option<usize>> {
        let at = if self.syntax.is_iso { self.natural(at)? as i64 } else { self.integer(at)? };
        if term.tag() != STRUCTURE {
            return Err(self.type_error("compound", term));
        }
        Ok((1..=self.heap.root(term).arity() as i64)
            .contains(&at)
            .then(|| term.index() + at as usize))
    }

    /// Fails unless a compound, or a constant if the arity is 0, can have this name.
    fn check_name(&mut self, name: Cell, arity: usize) -> Outcome<()> {
        match name.tag() {
            REFERENCE => Err(self.instantiation_error()),
            STRUCTURE => Err(self.type_error("atomic", name)),
            _ if arity > MOST_ARGUMENTS => Err(self.representation_error("max_arity")),
            tag if tag != ATOM && arity > 0 => Err(self.type_error("atom", name)),
            _ => self.reserve(arity),
        }
    }
}

fn compare(m: &mut Machine, [result, a, b, ..]: [Cell; 5]) -> Outcome<bool> {
    const NAMES: [&str; 3] = ["<", "=", ">"];
    if m.optional(result, Machine::atom_name)?.is_some_and(|name| !NAMES.contains(&&*name)) {
        return Err(m.domain_error("order", result));
    }
    let order = m.order(a, b);
    m.unify_atom(result, NAMES[(order as isize + 1) as usize])
}

fn functor(m: &mut Machine, [term, name, arity, ..]: [Cell; 5]) -> Outcome<bool> {
    if !term.is_variable() {
        let own = if term.tag() == STRUCTURE { Cell::atom(m.heap.root(term).name()) } else { term };
        return Ok(
            m.heap.unify(name, own) && m.heap.unify(arity, Cell::count(m.heap.args(term).len()))
        );
    }
    m.check_name(name, 0)?;
    let arity = m.natural(arity)?;
    m.check_name(name, arity)?;
    let made = if arity == 0 { name } else { m.heap.next(STRUCTURE) };
    m.heap.cells.extend((arity > 0).then(|| Cell::functor(name.name(), arity)));
    (0..arity).for_each(|_| _ = m.heap.variable());
    m.unify(term, made)
}

fn univ(m: &mut Machine, [term, list, ..]: [Cell; 5]) -> Outcome<bool> {
    m.check_partial_list(list)?;
    if !term.is_variable() {
        let name =
            if term.tag() == STRUCTURE { Cell::atom(m.heap.root(term).name()) } else { term };
        return m.unify_list(list, [&[name], m.heap.args(term)].concat());
    }
    let items = m.items(list)?;
    let Some((&name, args)) = items.split_first() else {
        return Err(m.domain_error("non_empty_list", NIL));
    };
    if name.tag() == STRUCTURE && !args.is_empty() {
        return Err(m.type_error("atom", name));
    }
    m.check_name(name, args.len())?;
    let made = if args.is_empty() { name } else { m.heap.compound(name, args) };
    m.unify(term, made)
}

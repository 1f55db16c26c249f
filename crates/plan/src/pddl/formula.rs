//! Lifted conditions, with negation pushed down to their atoms.

use std::{ops::Deref, sync::Arc};

use gumption_core::Result;

pub(crate) type Object = u32;
pub(crate) const UNBOUND: Object = Object::MAX;
pub(crate) const MOST_ARGUMENTS: usize = 23;

/// A type, with the objects of its subtypes too.
#[derive(Debug)]
pub(crate) struct Kind {
    pub name: String,
    pub objects: Vec<Object>,
}

#[derive(Debug, Clone)]
pub(crate) struct Variable {
    pub name: String,
    /// Its place in a binding.
    pub slot: usize,
    pub kind: Arc<Kind>,
}

impl Variable {
    pub fn admits(&self, object: Object) -> bool {
        self.kind.objects.binary_search(&object).is_ok()
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Term {
    Slot(usize),
    Object(Object),
}

impl Term {
    pub fn value(self, binding: &[Object]) -> Object {
        match self {
            Self::Slot(slot) => binding[slot],
            Self::Object(object) => object,
        }
    }
}

/// A predicate or a function, applied.
#[derive(Debug, Clone)]
pub(crate) struct Atom {
    pub symbol: u32,
    pub terms: Vec<Term>,
}

/// A symbol and then its objects.
pub(crate) struct Key([u32; MOST_ARGUMENTS + 1], usize);

impl Deref for Key {
    type Target = [u32];

    fn deref(&self) -> &[u32] {
        &self.0[..self.1]
    }
}

impl Atom {
    pub fn key(&self, binding: &[Object]) -> Key {
        let mut key = [self.symbol; MOST_ARGUMENTS + 1];
        key[1..].iter_mut().zip(&self.terms).for_each(|(own, term)| *own = term.value(binding));
        Key(key, self.terms.len() + 1)
    }
}

/// In the first two, the flag is the sign; in the others, whether all must hold or just one.
#[derive(Debug, Clone)]
pub(crate) enum Formula {
    Atom(bool, Atom),
    Equal(bool, [Term; 2]),
    Join(bool, Vec<Formula>),
    Each(bool, Variable, Box<Formula>),
}

/// What is known of the truth of ground atoms.
pub(crate) type Oracle<'a> = &'a dyn Fn(&[u32]) -> Option<bool>;

impl Formula {
    pub const TRUE: Self = Self::Join(true, Vec::new());

    /// The parts that must all hold.
    pub fn conjuncts(&self) -> Vec<&Self> {
        match self {
            Self::Join(true, parts) => parts.iter().flat_map(Self::conjuncts).collect(),
            other => vec![other],
        }
    }

    /// Visits each atom, with its sign.
    pub fn visit(&self, visit: &mut impl FnMut(bool, &Atom)) {
        match self {
            Self::Atom(sign, atom) => visit(*sign, atom),
            Self::Equal(..) => {}
            Self::Join(_, parts) => parts.iter().for_each(|own| own.visit(visit)),
            Self::Each(.., body) => body.visit(visit),
        }
    }

    /// The truth, if that is plain whatever the unbound variables are. It tries no objects.
    pub fn glance(&self, binding: &[Object], oracle: Oracle) -> Option<bool> {
        match self {
            Self::Atom(sign, atom) => {
                let key = atom.key(binding);
                if key.contains(&UNBOUND) { None } else { oracle(&key).map(|own| own == *sign) }
            }
            Self::Equal(sign, terms) => {
                let [a, b] = terms.map(|own| own.value(binding));
                (a != UNBOUND && b != UNBOUND).then_some((a == b) == *sign)
            }
            Self::Join(all, parts) => {
                let mut verdict = Some(*all);
                for part in parts {
                    match part.glance(binding, oracle) {
                        Some(own) if own != *all => return Some(own),
                        own => verdict = verdict.and(own),
                    }
                }
                verdict
            }
            Self::Each(all, variable, _) if variable.kind.objects.is_empty() => Some(*all),
            Self::Each(.., body) => body.glance(binding, oracle),
        }
    }

    /// Visits each way of binding those of the variables that are unbound, unless a glance shows
    /// the formula to be false under it.
    pub fn bindings(
        &self,
        variables: &[Variable],
        binding: &mut [Object],
        (oracle, tick): (Oracle, &dyn Fn() -> Result<()>),
        visit: &mut dyn FnMut(&mut [Object]) -> Result<()>,
    ) -> Result<()> {
        tick()?;
        if self.glance(binding, oracle) == Some(false) {
            return Ok(());
        }
        let Some(next) = variables.iter().find(|own| binding[own.slot] == UNBOUND) else {
            return visit(binding);
        };
        for &object in &next.kind.objects {
            binding[next.slot] = object;
            self.bindings(variables, binding, (oracle, tick), visit)?;
        }
        binding[next.slot] = UNBOUND;
        Ok(())
    }
}

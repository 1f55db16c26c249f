//! New variables, clauses, and passing between literals and numbers.

use super::Translator;
use crate::{
    Domain,
    engine::NARROW_GAP,
    program::Value,
    rules::Rule,
    view::{Id, Int, Lit, Store, holds_at, slot, truth},
};

impl Translator<'_> {
    /// A new variable, whose domain must lie within the solver's range.
    pub(super) fn fresh(&mut self, domain: Domain) -> Int {
        let (low, high) = domain.bounds().unwrap_or_else(|| {
            self.program.is_impossible = true;
            (0, 0)
        });
        if low == high {
            return Int::constant(low);
        }
        self.program.domains.push(domain);
        Id::new(self.program.domains.len() as u32 - 1).into()
    }

    pub(super) fn fresh_literal(&mut self) -> Lit {
        self.fresh((0..=1).into()).at_least(1)
    }

    pub(super) fn rule(&mut self, guard: Lit, rule: impl Rule + 'static) {
        if !self.program.holds(!guard) {
            self.program.rules.push((guard, Box::new(rule)));
        }
    }

    /// A literal's simplest form: a truth if it is settled, and a bound if that says the same.
    pub(super) fn plain(&self, lit: Lit) -> Lit {
        if let Some(holds) = self.program.decides(lit) {
            return truth(holds);
        }
        let (x, (low, high)) = (Int::from(lit.get_domain()), self.program.range(lit.get_domain()));
        let value = lit.get_right_hand_side();
        let is_bound = lit.is_lower_bound_predicate() || lit.is_upper_bound_predicate();
        if is_bound || low < value && value < high {
            return lit;
        }
        let equal = if value == low { x.at_most(low.into()) } else { x.at_least(high.into()) };
        if lit.is_equality_predicate() { equal } else { !equal }
    }

    /// The same literal, in the form of a bound.
    pub(super) fn as_bound(&mut self, lit: Lit) -> Lit {
        let lit = self.plain(lit);
        let is_about_a_value = lit.is_equality_predicate() || lit.is_not_equal_predicate();
        if is_about_a_value && self.program.decides(lit).is_none() {
            self.indicator(lit).at_least(1)
        } else {
            lit
        }
    }

    /// The literals that are open, each once; or nothing if one of them must hold.
    fn open(&self, literals: impl IntoIterator<Item = Lit>) -> Option<Vec<Lit>> {
        let mut open = Vec::new();
        for lit in
            literals.into_iter().map(|lit| self.plain(lit)).filter(|&lit| lit != truth(false))
        {
            if lit == truth(true) {
                return None;
            }
            open.push(lit);
        }
        open.sort_unstable_by_key(|lit| {
            (slot(lit.get_domain()), lit.get_predicate_type() as u8, lit.get_right_hand_side())
        });
        open.dedup();
        Some(open)
    }

    pub(super) fn clause(&mut self, literals: impl IntoIterator<Item = Lit>) {
        let Some(open) = self.open(literals) else { return };
        match open[..] {
            [] => self.program.is_impossible = true,
            [lit] => {
                let (low, high) = self.program.bounds(lit.get_domain().into());
                let value = lit.get_right_hand_side();
                let wide = i64::from(value);
                let parts =
                    [(low, wide - 1, value - 1), (wide, wide, value), (wide + 1, high, value + 1)];
                let kept = parts.into_iter().filter(|part| holds_at(lit, part.2));
                self.narrow(
                    lit.get_domain(),
                    &Domain::of_ranges(kept.map(|part| (part.0, part.1))),
                );
            }
            _ => self.program.clauses.push(open),
        }
    }

    fn narrow(&mut self, id: Id, allowed: &Domain) {
        let left = self.program.domains[slot(id)].intersection(allowed);
        if left.bounds().is_some() {
            self.program.domains[slot(id)] = left;
        } else {
            self.program.is_impossible = true;
        }
    }

    /// A literal that holds exactly when one of these does.
    pub(super) fn any_of(&mut self, literals: impl IntoIterator<Item = Lit>) -> Lit {
        let Some(open) = self.open(literals) else { return truth(true) };
        if open.len() < 2 {
            return open.first().copied().unwrap_or(truth(false));
        }
        let some = self.fresh_literal();
        open.iter().for_each(|&lit| self.clause([some, !lit]));
        self.clause(open.into_iter().chain([!some]));
        some
    }

    pub(super) fn all_of(&mut self, literals: impl IntoIterator<Item = Lit>) -> Lit {
        !self.any_of(literals.into_iter().map(|lit| !lit))
    }

    /// A literal that holds exactly when one of two does and the other does not.
    pub(super) fn either(&mut self, one: Lit, other: Lit) -> Lit {
        for (settled, open) in [(one, other), (other, one)] {
            if let Some(holds) = self.program.decides(settled) {
                return if holds { !open } else { open };
            }
        }
        let differ = self.fresh_literal();
        self.equate(differ, one, !other);
        self.equate(!differ, one, other);
        differ
    }

    pub(super) fn equate(&mut self, guard: Lit, one: Lit, other: Lit) {
        self.clause([!guard, !one, other]);
        self.clause([!guard, one, !other]);
    }

    /// The number that is 1 when the literal holds, and otherwise 0.
    pub(super) fn indicator(&mut self, lit: Lit) -> Int {
        if let Some(holds) = self.program.decides(lit) {
            return Int::constant(holds.into());
        }
        let (x, (low, high)) = (Int::from(lit.get_domain()), self.program.range(lit.get_domain()));
        if low + 1 == high {
            return if holds_at(lit, high) {
                x.plus(-i64::from(low))
            } else {
                (-x).plus(high.into())
            };
        }
        if let Some(&known) = self.indicators.get(&lit) {
            return known;
        }
        let new = self.fresh((0..=1).into());
        self.equate(truth(true), lit, new.at_least(1));
        self.indicators.extend([(lit, new), (!lit, (-new).plus(1))]);
        new
    }

    pub(super) fn number_of(&mut self, value: Value) -> Int {
        match value {
            Value::Number(x) => x,
            Value::Truth(lit) => self.indicator(lit),
        }
    }

    /// If the guard holds, `x` has one of the allowed values.
    pub(super) fn confine(&mut self, guard: Lit, x: Int, allowed: &Domain) {
        let raw = x.preimage(allowed).intersection(&self.program.domains[slot(x.id)]);
        let Some((low, high)) = raw.bounds() else { return self.clause([!guard]) };
        if self.program.holds(guard) {
            return self.narrow(x.id, &raw);
        }
        let x = Int::from(x.id);
        self.clause([!guard, x.at_least(low)]);
        self.clause([!guard, x.at_most(high)]);
        for (from, to) in raw.gaps() {
            if to - from < NARROW_GAP {
                (from..=to).for_each(|hole| self.clause([!guard, !x.equals(hole)]));
            } else {
                self.clause([!guard, !x.at_least(from), !x.at_most(to)]);
            }
        }
    }

    /// A literal that holds exactly when `x` has one of the allowed values.
    pub(super) fn membership(&mut self, x: Int, allowed: &Domain) -> Lit {
        let (raw, domain) = (x.preimage(allowed), &self.program.domains[slot(x.id)]);
        let (inside, outside) = (domain.intersection(&raw), domain.intersection(&raw.complement()));
        let x = Int::from(x.id);
        match (inside.bounds(), outside.bounds()) {
            (None, _) => truth(false),
            (_, None) => truth(true),
            (Some((_, high)), Some((beyond, _))) if high < beyond => x.at_most(high),
            (Some((low, _)), Some((_, short))) if short < low => x.at_least(low),
            (Some((low, high)), _) if low == high => x.equals(low),
            (_, Some((low, high))) if low == high => !x.equals(low),
            _ => {
                let is_inside = self.fresh_literal();
                self.confine(is_inside, x, &inside);
                self.confine(!is_inside, x, &outside);
                is_inside
            }
        }
    }

    /// If the guard holds, so do the needs from `mark` on, which are then forgotten.
    pub(super) fn require_needs(&mut self, mark: usize, guard: Lit) {
        self.needs.split_off(mark).into_iter().for_each(|need| self.clause([!guard, need]));
    }
}

//! Drops what can never happen, what never changes, and what cannot help towards the goal.

use gumption_core::{Result, Run};

use super::{Change, Ground, Literal, Operator, atom_of, is_positive, literal};
use crate::lists::Lists;

impl Operator {
    /// Drops effects that change nothing, and conditions that the precondition settles.
    fn tidy(&mut self) {
        let is_needed = |own: Literal| self.needs.binary_search(&own).is_ok();
        self.effects.retain_mut(|effect| {
            effect.conditions.retain(|&own| !is_needed(own));
            !effect.conditions.iter().any(|&own| is_needed(own ^ 1))
        });
        self.effects
            .sort_unstable_by(|a, b| (a.result, &a.conditions).cmp(&(b.result, &b.conditions)));
        self.effects.dedup_by(|later, first| {
            later == first || later.result == first.result && first.conditions.is_empty()
        });
        // An atom's adds come just before its deletes, and a certain add overrides those.
        self.effects.dedup_by(|later, first| {
            later.result == first.result | 1 && first.conditions.is_empty()
        });
        let results = Vec::from_iter(self.effects.iter().map(|own| own.result));
        let is_undone =
            |own: Literal| is_positive(own) && results.binary_search(&(own ^ 1)).is_ok();
        self.effects.retain(|own| !is_needed(own.result) || is_undone(own.result));
    }
}

impl Ground {
    /// The literals that can hold if none is ever lost.
    fn reachable(&self) -> Vec<bool> {
        // A trigger is an operator, then one of its effects; or a rule.
        let (mut needs, mut results, mut effects) = (Lists::default(), Vec::new(), Vec::new());
        let literals = 2 * self.layers.len();
        for (index, operator) in self.operators.iter().enumerate() {
            needs.push(operator.needs.iter().copied());
            results.push((literals + index) as u32);
            effects
                .extend(operator.effects.iter().map(|own| (own, Some((literals + index) as u32))));
        }
        for (change, operator) in
            effects.into_iter().chain(self.rules.iter().map(|own| (own, None)))
        {
            needs.push(change.conditions.iter().copied().chain(operator));
            results.push(change.result);
        }
        let mut is_reached = vec![false; literals + self.operators.len()];
        let (users, mut missing) =
            (needs.inverse(is_reached.len()), Vec::from_iter(needs.iter().map(<[_]>::len)));
        let mut waiting =
            Vec::from_iter((0..self.layers.len()).map(|own| literal(own, own < self.start)));
        waiting.extend(results.iter().zip(&missing).filter(|own| *own.1 == 0).map(|own| *own.0));
        while let Some(next) = waiting.pop() {
            if !std::mem::replace(&mut is_reached[next as usize], true) {
                for &user in &users[next] {
                    missing[user as usize] -= 1;
                    waiting.extend((missing[user as usize] == 0).then_some(results[user as usize]));
                }
            }
        }
        is_reached
    }

    /// Gives a goal that cannot be reached, if there is one.
    pub(super) fn drop_unreachable(&mut self, run: &Run) -> Result<Option<(Literal, usize)>> {
        self.operators.iter_mut().for_each(Operator::tidy);
        run.check()?;
        let is_reached = self.reachable();
        let is_reached = |own: Literal| is_reached[own as usize];
        let can_hold = |conditions: &mut Vec<Literal>| {
            conditions.retain(|&own| is_reached(own ^ 1));
            conditions.iter().all(|&own| is_reached(own))
        };
        let can_change =
            |own: &mut Change| is_reached(own.result ^ 1) && can_hold(&mut own.conditions);
        self.rules.retain_mut(can_change);
        self.operators.retain_mut(|operator| {
            // An add that overrides a delete is of an atom that can be false, so it stays.
            operator.effects.retain_mut(can_change);
            can_hold(&mut operator.needs)
        });
        self.goal.retain(|own| is_reached(own.0 ^ 1));
        run.check()?;
        Ok(self.goal.iter().copied().find(|own| !is_reached(own.0)))
    }

    /// Keeps the operators that may bring about a wanted literal, and says which atoms matter.
    pub(super) fn drop_useless_operators(&mut self) -> Vec<bool> {
        let mut changes = vec![Vec::new(); self.layers.len()];
        for (index, operator) in self.operators.iter().enumerate() {
            operator
                .effects
                .iter()
                .for_each(|own| changes[atom_of(own.result)].push((own, Some(index))));
        }
        self.rules.iter().for_each(|own| changes[atom_of(own.result)].push((own, None)));
        let (mut is_wanted, mut is_useful) =
            (vec![false; 2 * changes.len()], vec![false; self.operators.len()]);
        let mut waiting = Vec::from_iter(self.goal.iter().map(|own| own.0));
        while let Some(wanted) = waiting.pop() {
            if std::mem::replace(&mut is_wanted[wanted as usize], true) {
                continue;
            }
            for &(Change { conditions, result }, operator) in &changes[atom_of(wanted)] {
                // What would bring about the opposite is wanted false.
                waiting.extend(conditions.iter().map(|own| own ^ result ^ wanted));
                if let Some(index) = operator.filter(|&own| *result == wanted && !is_useful[own]) {
                    is_useful[index] = true;
                    waiting.extend(&self.operators[index].needs);
                }
            }
        }
        let mut is_useful = is_useful.into_iter();
        self.operators.retain(|_| is_useful.next() == Some(true));
        is_wanted.chunks(2).map(|signs| signs[0] || signs[1]).collect()
    }

    pub(super) fn drop_irrelevant_changes(&mut self, is_relevant: &[bool]) {
        let matters = |own: &Change| is_relevant[atom_of(own.result)];
        self.operators.iter_mut().for_each(|own| own.effects.retain(matters));
        self.rules.retain(matters);
        self.groups.iter_mut().for_each(|group| group.retain(|&own| is_relevant[own]));
    }
}

//! Simplification of a clause by the active ones, and of the active ones by it.

use super::{
    Search,
    active::{key_literal, rewrites},
    bank::Id,
    clause::{Instance, Literal, Number, State},
    fingerprints::Relation,
    rewrite::{Rewriter, Use},
    subsume::{Effect, Summary},
};
use crate::syntax::Sort;

/// The clause says nothing that the others do not.
pub(super) struct Redundant;

impl Search {
    /// Rewrites a clause, and removes the literals that are false or that a unit denies.
    pub(super) fn simplify_by_units(
        &mut self,
        literals: &mut Vec<Literal>,
        mut uses: Option<&mut Vec<Use>>,
    ) -> Result<(), Redundant> {
        let (mut kept, mut steps) = (0, 0);
        for index in 0..literals.len() {
            let Self { active, order, states, cursor, bank, .. } = self;
            let mut rewriter =
                Rewriter { active, order, states, cursor, uses: uses.as_deref_mut(), steps };
            let mut literal = literals[index];
            literal.left = rewriter.normalize(bank, literal.left);
            if literal.is_equation() {
                literal.right = rewriter.normalize(bank, literal.right);
            }
            steps = rewriter.steps;
            bank.tick(kept);
            let twin = literals[..kept].iter().find(|own| own.has_atom_of(&literal));
            // Where its twin is false, so is a literal of the same sign.
            let truth = twin.map(|own| own.positive != literal.positive).or_else(|| {
                self.atom_truth(&literal, uses.as_deref_mut()).map(|own| own == literal.positive)
            });
            match truth {
                Some(true) => return Err(Redundant),
                Some(false) => {}
                None => (literals[kept], kept) = (literal, kept + 1),
            }
        }
        literals.truncate(kept);
        Ok(())
    }

    /// Whether a literal's atom is true or false, if that is plain or a unit clause says so.
    fn atom_truth(&mut self, literal: &Literal, uses: Option<&mut Vec<Use>>) -> Option<bool> {
        let mut sides = [literal.left, literal.right];
        let is_object =
            |own| self.bank.symbol(own).is_some_and(|own| self.sorts[own as usize] == Sort::Object);
        // That two objects differ must stay as a clause, since other inferences need it.
        let is_refuted = literal.positive
            && sides.into_iter().all(|own| literal.is_equation() && is_object(own));
        if sides[0] == sides[1] || is_refuted {
            return Some(sides[0] == sides[1]);
        } else if literal.size(&self.bank) > super::MOST_SIZE {
            return None;
        } else if literal.positive && literal.is_equation() && self.is_permutation(sides) {
            self.is_complete = false;
            return Some(true);
        }
        let (units, bank) =
            (&self.active.units[usize::from(literal.is_equation())], &mut self.bank);
        let mut is_top = true;
        loop {
            let found =
                units.find(bank, &mut self.cursor, &sides, 0, |_, &(clause, positive), _| {
                    let applies =
                        self.states[clause as usize] == State::Active && (positive || is_top);
                    applies.then_some((clause, positive))
                });
            if let Some((clause, positive)) = found {
                uses.into_iter().for_each(|own| own.push((clause, sides)));
                return Some(positive);
            }
            // Terms that differ in one argument are equal if those arguments are.
            bank.symbol(sides[0]).filter(|&own| bank.symbol(sides[1]) == Some(own))?;
            let pairs = bank.arguments(sides[0]).iter().zip(bank.arguments(sides[1]));
            let mut differences = pairs.filter(|(a, b)| a != b);
            let (&left, &right) = differences.next().filter(|_| differences.next().is_none())?;
            (sides, is_top) = ([left, right], false);
        }
    }

    /// The instance of a unit clause that has these sides.
    pub(super) fn instance_of(&mut self, (clause, [left, right]): Use) -> Instance {
        let (unit, matching) = (&self.clauses[clause as usize], &mut self.subsumer.matching);
        matching.reset(unit.variables);
        let _ = matching.extend_sides(&self.bank, &unit.literals[0], [left, right])
            || matching.extend_sides(&self.bank, &unit.literals[0], [right, left]);
        Instance { clause, images: matching.images(unit.variables) }
    }

    /// Subsumption and subsumption resolution by the longer clauses. Gives those that cut.
    pub(super) fn simplify_by_longer(
        &mut self,
        literals: &mut Vec<Literal>,
    ) -> Result<Vec<Instance>, Redundant> {
        let Self { active, states, cursor, bank, clauses, subsumer, tried, .. } = self;
        let (mut cuts, mut index) = (Vec::new(), 0);
        let mut summary = Summary::of(bank, literals);
        // What could not simplify the clause cannot simplify a part of it either.
        self.trial += 1;
        while literals.len() > 1 && index < literals.len() {
            let tree = &active.longer[usize::from(literals[index].is_equation())];
            let found = literals[index].readings().find_map(|sides| {
                tree.find(bank, cursor, &sides, 0, |bank, &(number, own), _| {
                    let at = number as usize;
                    let is_worth_trying = own.may_simplify(&summary)
                        && states[at] == State::Active
                        && std::mem::replace(&mut tried[at], self.trial) != self.trial;
                    let effect =
                        is_worth_trying.then(|| subsumer.effect(bank, &clauses[at], literals));
                    effect.flatten().map(|effect| (number, effect))
                })
            });
            match found {
                None => index += 1,
                Some((_, Effect::Subsumes)) => return Err(Redundant),
                Some((clause, Effect::Cuts(cut))) => {
                    let images = subsumer.matching.images(clauses[clause as usize].variables);
                    cuts.push(Instance { clause, images });
                    literals.remove(cut);
                    (index, summary) =
                        (index - usize::from(cut < index), Summary::of(bank, literals));
                    tried[clause as usize] = 0;
                }
            }
        }
        Ok(cuts)
    }

    /// Retires the active clauses that a new one subsumes, and sends back those it simplifies.
    pub(super) fn simplify_backward(&mut self, number: Number) {
        let (clause, mut affected) = (&self.clauses[number as usize], Vec::new());
        let (bank, summary) = (&self.bank, Summary::of(&self.bank, &clause.literals));
        let Some(key) = key_literal(bank, &clause.literals) else { return };
        let term = if key.left.is_variable() { key.right } else { key.left };
        self.trial += 1;
        self.active.subterms.visit(bank, term, Relation::Instance, |group| {
            bank.tick(group.len());
            for &(_, other) in group {
                let at = other as usize;
                if summary.may_simplify(&self.summaries[at])
                    && self.states[at] == State::Active
                    && std::mem::replace(&mut self.tried[at], self.trial) != self.trial
                {
                    let effect = self.subsumer.effect(bank, clause, &self.clauses[at].literals);
                    affected.extend(effect.map(|own| (other, own != Effect::Subsumes)));
                }
            }
        });
        affected.into_iter().for_each(|(other, is_revised)| self.retire(other, is_revised));
        for (left, rule) in rewrites(&mut self.bank, number, &self.clauses[number as usize]) {
            for (term, other) in
                self.active.subterms.candidates(&self.bank, left, Relation::Instance)
            {
                let (bank, matching) = (&mut self.bank, &mut self.subsumer.matching);
                matching.reset(self.clauses[number as usize].variables);
                if self.states[other as usize] != State::Active
                    || !matching.extend(bank, left, term)
                {
                    continue;
                }
                let result = matching.apply(bank, rule.result);
                if (rule.is_oriented || self.order.greater(bank, term, result))
                    && self.may_rewrite(other, left, [term, result])
                {
                    self.retire(other, true);
                }
            }
        }
    }

    /// A rule makes an equation with the same left side redundant only if its right side is less.
    ///
    /// Duarte and Korovin (2022), "Ground joinability and connectedness in the superposition
    /// calculus".
    fn may_rewrite(&mut self, clause: Number, left: Id, [term, result]: [Id; 2]) -> bool {
        let (clause, matching) = (&self.clauses[clause as usize], &mut self.subsumer.matching);
        let [equation] = *clause.literals else { return true };
        matching.reset(clause.variables);
        let other_side = equation.readings().find(|own| own[0] == term).map(|own| own[1]);
        other_side.is_none_or(|other| {
            !equation.positive
                || !matching.extend(&self.bank, term, left)
                || self.order.greater(&self.bank, other, result)
        })
    }
}

//! The indexes of the clauses that take part in inferences and simplification.

use super::{
    bank::{Bank, Id},
    clause::{Clause, Literal, Number, Place},
    fingerprints::Fingerprints,
    patterns::Patterns,
    subsume::Summary,
    unify::Unifier,
};

/// One direction of a unit equation.
#[derive(Clone, Copy)]
pub(super) struct Rewrite {
    pub clause: Number,
    /// The right side, with variables numbered as they first occur on the left.
    pub result: Id,
    /// If not, each instance must be checked to go downward.
    pub is_oriented: bool,
}

/// Entries stay after their clauses retire, until the indexes are built again.
#[derive(Default)]
pub(super) struct Active {
    pub rewrites: Patterns<Rewrite>,
    /// One more than the newest clause that gave a rewrite rule.
    pub newest_rewrite: Number,
    /// The right sides of the rules, which may be in no clause.
    pub results: Vec<Id>,
    /// Unit clauses with their signs: atoms, and then equations.
    pub units: [Patterns<(Number, bool)>; 2],
    /// Longer clauses by one of their literals: an atom, or else an equation.
    pub longer: [Patterns<(Number, Summary)>; 2],
    /// Every atom and term, for backward simplification.
    pub subterms: Fingerprints<Number>,
    /// The eligible atoms: negative, and then positive.
    pub atoms: [Fingerprints<Place>; 2],
    /// The sides of eligible equations that may replace a term.
    pub sources: Fingerprints<Place>,
    /// The terms in eligible literals that may be replaced.
    pub targets: Fingerprints<Place>,
}

/// The literal by which a clause is looked up: the one that fewest others are likely to match.
pub(super) fn key_literal<'a>(bank: &Bank, literals: &'a [Literal]) -> Option<&'a Literal> {
    let symbols = |own: &Literal| {
        let mut found = Vec::new();
        [own.left, own.right].into_iter().for_each(|side| bank.subterms(side, &mut found));
        found.len()
    };
    literals.iter().max_by_key(|own| (symbols(own), own.size(bank)))
}

/// The distinct terms in a side of a literal, leaving out variables and the atom itself.
pub(super) fn targets(bank: &Bank, literal: &Literal, side: usize) -> Vec<Id> {
    let mut found = Vec::new();
    bank.subterms(literal.side(side), &mut found);
    found.retain(|&own| literal.is_equation() || own != literal.left);
    found.sort_unstable();
    found.dedup();
    found
}

/// The left sides and rules of a clause, if it is an equation that can rewrite.
pub(super) fn rewrites(bank: &mut Bank, number: Number, clause: &Clause) -> Vec<(Id, Rewrite)> {
    let (mut rules, mut renaming) = (Vec::<(Id, Rewrite)>::new(), Unifier::default());
    if let [equation] = *clause.literals
        && equation.positive
        && equation.is_equation()
    {
        for side in equation.greater_sides() {
            renaming.reset(clause.variables);
            let left = renaming.apply(bank, equation.side(side), 0);
            let variables = renaming.variables;
            let result = renaming.apply(bank, equation.side(1 - side), 0);
            let is_repeat = rules.iter().any(|own| (own.0, own.1.result) == (left, result));
            if renaming.variables == variables && !left.is_variable() && !is_repeat {
                rules.push((
                    left,
                    Rewrite { clause: number, result, is_oriented: equation.is_oriented },
                ));
            }
        }
    }
    rules
}

impl Active {
    pub fn bytes(&self) -> usize {
        let places = [&self.atoms[0], &self.atoms[1], &self.sources, &self.targets];
        let patterns = (0..2).map(|own| self.units[own].bytes() + self.longer[own].bytes());
        patterns.chain(places.map(Fingerprints::bytes)).sum::<usize>()
            + self.rewrites.bytes()
            + self.subterms.bytes()
    }

    /// Without equality, terms within atoms are never looked for.
    pub fn insert(&mut self, bank: &mut Bank, number: Number, clause: &Clause, has_equality: bool) {
        for (left, rule) in rewrites(bank, number, clause) {
            self.rewrites.insert(bank, &[left], number, rule);
            self.results.push(rule.result);
            self.newest_rewrite = number + 1;
        }
        if let Some(key) = key_literal(bank, &clause.literals) {
            let (kind, sides) = (usize::from(key.is_equation()), [key.left, key.right]);
            if clause.literals.len() == 1 {
                for sides in key.readings() {
                    self.units[kind].insert(bank, &sides, number, (number, key.positive));
                }
            } else {
                let summary = Summary::of(bank, &clause.literals);
                self.longer[kind].insert(bank, &sides, number, (number, summary));
            }
        }
        let mut terms = Vec::new();
        for (index, literal) in clause.literals.iter().enumerate() {
            match has_equality {
                true => (0..2).for_each(|side| bank.subterms(literal.side(side), &mut terms)),
                false => terms.push(literal.left),
            }
            for side in literal.greater_sides().filter(|_| literal.is_eligible) {
                let (term, place) = (literal.side(side), Place::new(number, index, side));
                if !literal.is_equation() {
                    self.atoms[usize::from(literal.positive)].insert(bank, term, place);
                } else if literal.positive {
                    self.sources.insert(bank, term, place);
                }
                if has_equality {
                    for target in targets(bank, literal, side) {
                        self.targets.insert(bank, target, place);
                    }
                }
            }
        }
        terms.sort_unstable();
        terms.dedup();
        terms.into_iter().for_each(|term| self.subterms.insert(bank, term, number));
    }
}

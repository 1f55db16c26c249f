//! The record of a proof: what the prover writes and the checker reads.

use foldhash::HashSet;

use crate::syntax::{Declaration, Formula, Sort, Symbol, Term, Variable};

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Rule {
    /// The problem's statement of this number.
    Input(usize),
    /// The conjectures are not all true.
    Negate,
    /// Whatever satisfies the question satisfies this new predicate.
    Ask(Symbol),
    /// A new predicate stands for a formula, or a new constant for a term.
    Define,
    /// One direction of an equivalence.
    Direction,
    /// Parts of the first premise give way to the names that the others define.
    Fold,
    NegationNormalForm,
    Miniscope,
    /// These terms replace the existential variables, from left to right.
    Skolemize(Vec<Term>),
    /// One clause of a formula.
    Distribute,
    /// A clause that follows from the given instances of clauses, by the inference of this name.
    Infer(&'static str),
}

#[derive(Debug, Clone)]
pub(crate) struct Premise {
    pub step: usize,
    pub bindings: Vec<(Variable, Term)>,
}

/// The free variables of a clause are universal. Other formulas have none.
#[derive(Debug, Clone)]
pub(crate) struct Step {
    pub formula: Formula,
    pub rule: Rule,
    pub premises: Vec<Premise>,
}

impl Step {
    pub fn new(formula: Formula, rule: Rule, premises: &[usize]) -> Self {
        let premises = premises.iter().map(|&step| Premise { step, bindings: Vec::new() });
        Self { formula, rule, premises: premises.collect() }
    }
}

/// Steps in order, each of which cites only earlier ones.
#[derive(Debug, Clone, Default)]
pub(crate) struct Derivation {
    pub symbols: Vec<Declaration>,
    pub steps: Vec<Step>,
}

/// A symbol that is yet to be named: see [`Derivation::name_symbols`].
pub(crate) fn introduce(
    symbols: &mut Vec<Declaration>,
    stem: &str,
    arity: usize,
    sort: Sort,
) -> Symbol {
    symbols.push(Declaration { name: stem.into(), arity, sort });
    symbols.len() as Symbol - 1
}

impl Derivation {
    pub fn push(&mut self, formula: Formula, rule: Rule, premises: &[usize]) -> usize {
        self.steps.push(Step::new(formula, rule, premises));
        self.steps.len() - 1
    }

    /// The steps on which the last of `more` rests, where `more` follows on from these steps.
    pub fn concluded(&self, more: Derivation) -> Self {
        let all: Vec<&Step> = self.steps.iter().chain(&more.steps).collect();
        let mut needed = vec![false; all.len()];
        for index in (0..all.len()).rev() {
            needed[index] |= index + 1 == all.len();
            if needed[index] {
                all[index].premises.iter().for_each(|own| needed[own.step] = true);
            }
        }
        let (mut steps, mut moved) = (Vec::new(), vec![0; all.len()]);
        for index in (0..all.len()).filter(|&index| needed[index]) {
            let mut step = all[index].clone();
            step.premises.iter_mut().for_each(|own| own.step = moved[own.step]);
            moved[index] = steps.len();
            steps.push(step);
        }
        Self { symbols: [&self.symbols[..], &more.symbols].concat(), steps }
    }

    /// Numbers the new symbols that the steps use, avoiding the names of the first `given`.
    pub fn name_symbols(&mut self, given: usize) {
        let (old, new) = self.symbols.split_at_mut(given);
        let taken: HashSet<&str> = old.iter().map(|own| &*own.name).collect();
        let (mut named, mut numbers) = (HashSet::default(), 1..);
        for symbol in self.steps.iter().flat_map(|step| step.formula.symbols()) {
            if let Some(index) = (symbol as usize).checked_sub(given)
                && named.insert(symbol)
            {
                let mut names =
                    numbers.by_ref().map(|own: u64| format!("{}{own}", new[index].name));
                new[index].name = names.find(|own| !taken.contains(&**own)).unwrap_or_default();
            }
        }
    }
}

//! From the records of a search to the steps of a proof.

use foldhash::HashMap;

use super::{
    Search,
    bank::Id,
    clause::{Instance, Literal, Origin},
    unify::substitute,
};
use crate::{
    derivation::{Derivation, Premise, Rule, Step, introduce},
    syntax::{Formula, Mode, Sort},
};

impl Search {
    /// The proof of the last clause.
    pub fn explain(mut self) -> Derivation {
        let mut is_needed = vec![false; self.clauses.len()];
        for number in (0..self.clauses.len()).rev() {
            is_needed[number] |= number + 1 == self.clauses.len();
            if is_needed[number] {
                self.clauses[number]
                    .origin
                    .premises()
                    .iter()
                    .for_each(|own| is_needed[own.clause as usize] = true);
            }
        }
        let (mut more, mut steps) = (Derivation::default(), HashMap::default());
        for _ in self.input.derivation.symbols.len()..self.sorts.len() {
            introduce(&mut more.symbols, "term", 0, Sort::Function);
        }
        for number in (0..self.clauses.len()).filter(|&own| is_needed[own]) {
            let clause = &self.clauses[number];
            let rule = match clause.origin {
                Origin::Definition => Rule::Define,
                Origin::Inference(name, _) => Rule::Infer(name),
                Origin::Copy(ref original) if number + 1 == self.clauses.len() => {
                    match self.clauses[original.clause as usize].origin {
                        Origin::Inference(..) => continue,
                        _ => Rule::Infer("simplification"),
                    }
                }
                Origin::Input(..) | Origin::Copy(_) => continue,
            };
            let literals = clause.literals.iter().map(|own| self.export(own));
            let (formula, instances) =
                (Formula::join(Mode::Any, literals.collect()), clause.origin.premises().to_vec());
            let premises = instances.into_iter().map(|own| self.premise(own, &steps)).collect();
            steps.insert(number, self.input.derivation.steps.len() + more.steps.len());
            more.steps.push(Step { formula, rule, premises });
        }
        self.input.derivation.concluded(more)
    }

    fn export(&self, literal: &Literal) -> Formula {
        let left = self.bank.export(literal.left);
        match literal.is_equation() {
            true => Formula::equal(left, self.bank.export(literal.right)),
            false => Formula::Atom(left),
        }
        .signed(literal.positive)
    }

    /// The same instance, of the step that first stated the clause.
    fn premise(&mut self, mut instance: Instance, steps: &HashMap<usize, usize>) -> Premise {
        while let Origin::Copy(original) = &self.clauses[instance.clause as usize].origin {
            let compose = |&own: &Id| substitute(&mut self.bank, own, &instance.images);
            instance = Instance {
                clause: original.clause,
                images: original.images.iter().map(compose).collect(),
            };
        }
        let images = instance.images.iter().map(|&own| self.bank.export(own));
        match &self.clauses[instance.clause as usize].origin {
            Origin::Input(step, names) => {
                Premise { step: *step, bindings: names.iter().copied().zip(images).collect() }
            }
            _ => Premise {
                step: steps[&(instance.clause as usize)],
                bindings: (0..).zip(images).collect(),
            },
        }
    }
}

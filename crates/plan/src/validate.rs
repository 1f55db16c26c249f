//! Checks a plan against the task as it was written. It shares only the reader with the planner.

use std::fmt;

use gumption_core::{
    Result, Run,
    words::{choices, counted, excerpt},
};
use serde::Serialize;

use crate::pddl::{Atoms, Formula, Object, Schema, Task, UNBOUND, ticker};
use crate::steps::steps;

/// Whether a plan works.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Verdict {
    /// Whether every step can be taken, and the goal then holds.
    pub valid: bool,
    /// The cost of the steps that could be taken.
    pub cost: f64,
    /// Their number.
    pub steps: usize,
    /// The first step that fails, from 1.
    pub failed_step: Option<usize>,
    /// What is wrong with it, or with the goal.
    pub reason: Option<String>,
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.reason {
            Some(reason) => write!(out, "invalid: {reason}"),
            None => write!(
                out,
                "valid: the goal holds after {}, at a cost of {}",
                counted(self.steps, "step"),
                self.cost
            ),
        }
    }
}

struct World<'a> {
    task: &'a Task,
    atoms: Atoms,
    tick: &'a dyn Fn() -> Result<()>,
}

impl Task {
    /// Checks a plan: actions such as `(stack a b)`, `0: stack a b` or `stack(a,b)`.
    pub fn validate(&self, plan: &str, run: &Run) -> Result<Verdict> {
        let (plan, tick) = (plan.to_lowercase(), ticker(run));
        let mut world = World { task: self, atoms: self.start.clone(), tick: &tick };
        let mut verdict =
            Verdict { valid: false, cost: 0.0, steps: 0, failed_step: None, reason: None };
        world.derive()?;
        for step in &steps(&plan, self)? {
            match world.take(step)? {
                Ok(cost) => {
                    (verdict.cost, verdict.steps) =
                        (((verdict.cost + cost) * 1e6).round() / 1e6, verdict.steps + 1)
                }
                Err(cause) => {
                    let number = verdict.steps + 1;
                    let reason = format!("step {number}, ({}), fails: {cause}", excerpt(step));
                    return Ok(Verdict {
                        failed_step: Some(number),
                        reason: Some(reason),
                        ..verdict
                    });
                }
            }
        }
        let reason = world.flaw(&self.goal.0, &mut vec![UNBOUND; self.goal.1])?.map(|flaw| {
            format!("after {}, the goal {flaw} does not hold", counted(verdict.steps, "step"))
        });
        Ok(Verdict { valid: reason.is_none(), reason, ..verdict })
    }
}

impl World<'_> {
    fn holds(&self, formula: &Formula, binding: &mut [Object]) -> Result<bool> {
        (self.tick)()?;
        if let Some(truth) = formula.glance(binding, &|key| Some(self.atoms.contains(key))) {
            return Ok(truth);
        }
        let decisive = self.decisive_part(formula, binding, &mut |_, _| Ok(()))?;
        Ok(matches!(formula, Formula::Join(all, _) | Formula::Each(all, ..) if *all != decisive))
    }

    /// Visits the first false part of a conjunction, or true part of a disjunction, if it has one.
    fn decisive_part(
        &self,
        formula: &Formula,
        binding: &mut [Object],
        visit: &mut dyn FnMut(&Formula, &mut [Object]) -> Result<()>,
    ) -> Result<bool> {
        match formula {
            Formula::Join(all, parts) => {
                for part in parts {
                    if self.holds(part, binding)? != *all {
                        return visit(part, binding).map(|()| true);
                    }
                }
            }
            Formula::Each(all, variable, body) => {
                for &object in &variable.kind.objects {
                    binding[variable.slot] = object;
                    let is_decisive = self.holds(body, binding)? != *all;
                    if is_decisive {
                        visit(body, binding)?;
                    }
                    binding[variable.slot] = UNBOUND;
                    if is_decisive {
                        return Ok(true);
                    }
                }
            }
            _ => {}
        }
        Ok(false)
    }

    /// The smallest part that must hold and does not.
    fn flaw(&self, formula: &Formula, binding: &mut [Object]) -> Result<Option<String>> {
        let mut flaw = None;
        if let Formula::Join(true, _) | Formula::Each(true, ..) = formula {
            self.decisive_part(formula, binding, &mut |part, binding| {
                self.flaw(part, binding).map(|own| flaw = own)
            })?;
        } else if !self.holds(formula, binding)? {
            flaw = Some(self.task.written_formula(formula, binding, &mut Default::default()));
        }
        Ok(flaw)
    }

    /// What a schema makes true or false, for each way of completing the binding that allows it.
    fn changes(&self, schema: &Schema, binding: &mut [Object]) -> Result<Vec<(bool, Box<[u32]>)>> {
        let (mut changes, oracle) = (Vec::new(), |key: &[u32]| Some(self.atoms.contains(key)));
        for effect in &schema.effects {
            let (variables, condition) = match schema.layer {
                0 => (&effect.variables, &effect.condition),
                _ => (&schema.parameters, &schema.precondition),
            };
            condition.bindings(variables, binding, (&oracle, self.tick), &mut |binding| {
                if self.holds(condition, binding)? {
                    changes.extend(
                        effect.changes.iter().map(|own| (own.0, Box::from(&*own.1.key(binding)))),
                    );
                }
                Ok(())
            })?;
        }
        Ok(changes)
    }

    fn derive(&mut self) -> Result<()> {
        let task = self.task;
        for layer in 1..=task.schemas.iter().map(|own| own.layer).max().unwrap_or(0) {
            self.atoms.retain(|key| task.symbols[key[0] as usize].layer < layer);
            let mut known = usize::MAX;
            while std::mem::replace(&mut known, self.atoms.len()) != self.atoms.len() {
                for rule in task.schemas.iter().filter(|own| own.layer == layer) {
                    let heads = self.changes(rule, &mut vec![UNBOUND; rule.slots])?;
                    self.atoms.extend(heads.into_iter().map(|own| own.1));
                }
            }
        }
        Ok(())
    }

    /// The cost of a step, or why it cannot be taken.
    fn take(&mut self, step: &str) -> Result<Result<f64, String>> {
        let (schema, mut binding) = match read_step(self.task, step) {
            Ok(found) => found,
            Err(cause) => return Ok(Err(cause)),
        };
        if let Some(flaw) = self.flaw(&schema.precondition, &mut binding)? {
            return Ok(Err(format!("it needs {flaw}, which does not hold")));
        }
        let mut changes = self.changes(schema, &mut binding)?;
        changes.sort_by_key(|own| own.0);
        for (sign, key) in changes {
            _ = if sign { self.atoms.insert(key) } else { self.atoms.swap_remove(&key) };
        }
        self.derive()?;
        Ok(self.task.cost(schema, &binding).map_err(|own| format!("its cost {own} has no value")))
    }
}

fn read_step<'a>(task: &'a Task, step: &str) -> Result<(&'a Schema, Vec<Object>), String> {
    let words = Vec::from_iter(step.split_whitespace());
    let (name, arguments) = words.split_first().ok_or("it is empty")?;
    let actions = || task.schemas.iter().filter(|own| own.layer == 0);
    let schema = actions().find(|own| own.name == *name).ok_or_else(|| {
        format!(
            "there is no such action\n{}",
            choices(name, &Vec::from_iter(actions().map(|own| &*own.name)))
        )
    })?;
    if arguments.len() != schema.parameters.len() {
        return Err(format!("`{name}` takes {}", counted(schema.parameters.len(), "argument")));
    }
    let mut binding = vec![UNBOUND; schema.slots];
    for (&word, parameter) in arguments.iter().zip(&schema.parameters) {
        let object =
            task.objects.get_index_of(word).ok_or(format!("there is no object `{word}`"))?;
        if !parameter.admits(object as Object) {
            return Err(format!("`{word}` is not of the type `{}`", parameter.kind.name));
        }
        binding[parameter.slot] = object as Object;
    }
    Ok((schema, binding))
}

//! From schemas to operators over numbered atoms, in which every condition is a list of literals.

mod groups;
mod prune;
mod reach;

use foldhash::HashMap;
use gumption_core::{Result, Run};
use reach::Instance;

use crate::pddl::{Atoms, Formula, Object, Task, UNBOUND, ticker};

/// A condition with more ways to hold than this becomes a derived atom, and not several operators.
const MOST_WAYS: usize = 8;

/// Twice an atom's number, and 1 more if it is false.
pub(crate) type Literal = u32;

pub(crate) fn literal(atom: usize, sign: bool) -> Literal {
    2 * atom as Literal + Literal::from(!sign)
}

pub(crate) fn atom_of(literal: Literal) -> usize {
    literal as usize / 2
}

pub(crate) fn is_positive(literal: Literal) -> bool {
    literal.is_multiple_of(2)
}

/// Where the conditions hold, so does the result. They are literals, or later facts.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Change {
    pub conditions: Vec<u32>,
    pub result: u32,
}

#[derive(Debug, Clone)]
pub(crate) struct Operator {
    pub instance: usize,
    pub cost: f64,
    pub needs: Vec<Literal>,
    /// If one makes an atom true and another false, it is true.
    pub effects: Vec<Change>,
}

pub(crate) struct Ground {
    /// The atoms that PDDL names, of which the first `start` hold at first.
    pub atoms: Atoms,
    pub start: usize,
    /// Each atom's stratum, or 0. Those beyond the named ones stand for disjunctions.
    pub layers: Vec<u32>,
    pub instances: Vec<Instance>,
    pub operators: Vec<Operator>,
    pub rules: Vec<Change>,
    /// Each literal, and the part of the goal that it comes from.
    pub goal: Vec<(Literal, usize)>,
    /// Sets of atoms of which at most one is ever true.
    pub groups: Vec<Vec<usize>>,
}

/// The ground task, or why it has no plan.
pub(crate) fn ground(task: &Task, run: &Run) -> Result<Result<Ground, String>> {
    let tick = ticker(run);
    let (atoms, instances) = reach::reach(task, &tick)?;
    let layers = atoms.iter().map(|key| task.symbols[key[0] as usize].layer).collect();
    let (rules, names) = Default::default();
    let mut maker = Maker { task, atoms: &atoms, tick: &tick, layers, rules, names };
    let (mut operators, mut binding) = (Vec::new(), Vec::new());
    for (index, instance) in instances.iter().enumerate() {
        reach::bind(&task.schemas[instance.0], &instance.1, &mut binding);
        maker.instantiate(index, instance, &mut binding, &mut operators)?;
    }
    let (parts, mut binding, mut goal) =
        (task.goal.0.conjuncts(), vec![UNBOUND; task.goal.1], Vec::new());
    for (index, part) in parts.iter().enumerate() {
        let ways = maker.ways(part, &mut binding)?;
        goal.extend(maker.one_way(ways).into_iter().map(|own| (own, index)));
    }
    let Maker { layers, rules, .. } = maker;
    let (start, groups) = (task.start.len(), Vec::new());
    let mut ground = Ground { atoms, start, layers, instances, operators, rules, goal, groups };
    let written = |ground: &Ground, (literal, part): (Literal, usize)| match ground
        .atoms
        .get_index(atom_of(literal))
    {
        Some(key) if is_positive(literal) => task.written_atom(key),
        Some(key) => format!("(not {})", task.written_atom(key)),
        None => task.written_formula(parts[part], &binding, &mut HashMap::default()),
    };
    if let Some(goal) = ground.drop_unreachable(run)? {
        return Ok(Err(format!(
            "no sequence of actions reaches the goal {}",
            written(&ground, goal)
        )));
    }
    let is_relevant = ground.drop_useless_operators();
    run.check()?;
    if let Some(pair) = ground.find_groups(run)? {
        let [one, other] = pair.map(|own| written(&ground, own));
        return Ok(Err(format!("the goals {one} and {other} can never hold together")));
    }
    ground.drop_irrelevant_changes(&is_relevant);
    Ok(Ok(ground))
}

/// The ways in which a condition can hold, each a list of literals.
type Ways = Vec<Vec<Literal>>;

struct Maker<'a> {
    task: &'a Task,
    atoms: &'a Atoms,
    tick: &'a dyn Fn() -> Result<()>,
    layers: Vec<u32>,
    rules: Vec<Change>,
    /// The atom that stands for each disjunction.
    names: HashMap<Ways, Literal>,
}

fn truth(task: &Task, atoms: &Atoms, key: &[u32]) -> Option<bool> {
    match atoms.contains(key) {
        true => task.symbols[key[0] as usize].is_static.then_some(true),
        false => Some(false),
    }
}

impl Maker<'_> {
    fn instantiate(
        &mut self,
        index: usize,
        instance: &Instance,
        binding: &mut [Object],
        operators: &mut Vec<Operator>,
    ) -> Result<()> {
        let (task, atoms, mut effects) = (self.task, self.atoms, Vec::new());
        let (schema, oracle) = (&task.schemas[instance.0], |key: &[u32]| truth(task, atoms, key));
        let (mut ways, Ok(cost)) =
            (self.ways(&schema.precondition, binding)?, task.cost(schema, binding))
        else {
            return Ok(());
        };
        for effect in schema.effects.iter().filter(|_| !ways.is_empty()) {
            effect.condition.bindings(
                &effect.variables,
                binding,
                (&oracle, self.tick),
                &mut |binding| {
                    for conditions in self.ways(&effect.condition, binding)? {
                        for (sign, atom) in &effect.changes {
                            let result = atoms
                                .get_index_of(&*atom.key(binding))
                                .map(|own| literal(own, *sign));
                            effects.extend(
                                result.map(|result| Change {
                                    conditions: conditions.clone(),
                                    result,
                                }),
                            );
                        }
                    }
                    Ok(())
                },
            )?;
        }
        while let Some(needs) = ways.pop() {
            if schema.layer > 0 {
                self.rules.push(Change { conditions: needs, result: effects[0].result });
            } else {
                let effects =
                    if ways.is_empty() { std::mem::take(&mut effects) } else { effects.clone() };
                operators.push(Operator { instance: index, cost, needs, effects });
            }
        }
        Ok(())
    }

    /// Each way is sorted, and has no literal twice or with its negation.
    fn ways(&mut self, formula: &Formula, binding: &mut [Object]) -> Result<Ways> {
        let mut ways = vec![Vec::new()];
        self.require(formula, binding, &mut ways)?;
        ways.retain_mut(|way| {
            way.sort_unstable();
            way.dedup();
            way.windows(2).all(|pair| pair[0] ^ pair[1] != 1)
        });
        Ok(ways)
    }

    /// Narrows the ways to those in which a formula holds too.
    fn require(
        &mut self,
        formula: &Formula,
        binding: &mut [Object],
        ways: &mut Ways,
    ) -> Result<()> {
        (self.tick)()?;
        let (task, atoms) = (self.task, self.atoms);
        let oracle = |key: &[u32]| truth(task, atoms, key);
        match formula {
            _ if ways.is_empty() => {}
            Formula::Atom(sign, atom) => match atoms.get_index_of(&*atom.key(binding)) {
                Some(own) if !task.symbols[atom.symbol as usize].is_static => {
                    ways.iter_mut().for_each(|way| way.push(literal(own, *sign)));
                }
                known => ways.retain(|_| known.is_some() == *sign),
            },
            Formula::Join(true, parts) => {
                parts.iter().try_for_each(|own| self.require(own, binding, ways))?
            }
            _ if let Some(truth) = formula.glance(binding, &oracle) => ways.retain(|_| truth),
            Formula::Each(true, ..) => {
                each_part(formula, binding, &mut |part, binding| self.require(part, binding, ways))?
            }
            _ => {
                let mut options = Vec::new();
                each_part(formula, binding, &mut |part, binding| {
                    self.ways(part, binding).map(|own| options.extend(own))
                })?;
                options.sort_unstable();
                options.dedup();
                if options.first().is_some_and(Vec::is_empty) {
                    return Ok(());
                } else if options.len() * ways.len() > MOST_WAYS {
                    options = vec![self.one_way(options)];
                }
                let joined =
                    ways.iter().flat_map(|way| options.iter().map(|own| [&way[..], own].concat()));
                *ways = joined.collect();
            }
        }
        Ok(())
    }

    /// Literals that hold just when one of the ways does.
    fn one_way(&mut self, mut ways: Ways) -> Vec<Literal> {
        if ways.len() == 1 {
            return ways.swap_remove(0);
        }
        let name = self.names.entry(ways).or_insert_with_key(|ways| {
            let layer = |&own: &Literal| self.layers[atom_of(own)] + u32::from(!is_positive(own));
            let (layer, result) = (
                ways.iter().flatten().map(layer).fold(1, u32::max),
                literal(self.layers.len(), true),
            );
            self.layers.push(layer);
            self.rules.extend(ways.iter().map(|way| Change { conditions: way.clone(), result }));
            result
        });
        vec![*name]
    }
}

/// Visits the parts of a conjunction or disjunction, or a quantifier's body for each object.
fn each_part(
    formula: &Formula,
    binding: &mut [Object],
    visit: &mut dyn FnMut(&Formula, &mut [Object]) -> Result<()>,
) -> Result<()> {
    match formula {
        Formula::Join(_, parts) => parts.iter().try_for_each(|own| visit(own, binding))?,
        Formula::Each(_, variable, body) => {
            for &object in &variable.kind.objects {
                binding[variable.slot] = object;
                visit(body, binding)?;
            }
            binding[variable.slot] = UNBOUND;
        }
        _ => {}
    }
    Ok(())
}

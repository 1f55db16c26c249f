//! Flattens a model's expressions into a [`Program`].
//!
//! A constraint `x = e` makes `x` another name for `e` where it can, so that FlatZinc's chains of
//! definitions cost nothing. Every value is bounded first, and what could overflow is refused.

mod conditions;
mod decompose;
mod globals;
mod linear;
mod literals;
mod numbers;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use gumption_core::{Cancel, Error, Result, Run, ensure};
use gumption_term::deeper;

use self::linear::{Atom, Linear};
use crate::{
    Domain, Expr, LIMIT, Model, Var,
    engine::Engine,
    expr::{Node, Op, Relation, Shape},
    program::{Program, Stage, Value},
    view::{Int, Lit, Store, slot, truth},
};

/// Which parts of a model to flatten, and how.
#[derive(Clone, Copy, Default)]
pub(crate) struct Request<'a> {
    pub with_objective: bool,
    /// Whether each name of constraints gets a switch.
    pub with_switches: bool,
    /// Variables that are needed as numbers.
    pub wanted: &'a [Var],
}

/// Flattens a model. If some value seems too large, the other constraints are propagated first
/// in case they bound it.
pub(crate) fn translate(model: &Model, request: Request, run: &Run) -> Result<Arc<Program>> {
    validate(model, request.wanted)?;
    let mut domains: Vec<_> = model.variables.iter().map(|own| own.domain.clone()).collect();
    loop {
        let (program, fault) = Translator::new(model, &domains, run).flatten(request)?;
        let program = Arc::new(program);
        let Some(fault) = fault else { return Ok(program) };
        let Some(narrower) = propagate(&program, run)? else { return Ok(program) };
        if narrower == domains {
            return Err(fault);
        }
        domains = narrower;
    }
}

/// The domains of the model's variables after propagation at the root, unless that fails.
pub(crate) fn propagate(program: &Arc<Program>, run: &Run) -> Result<Option<Vec<Domain>>> {
    let mut engine = Engine::new(program, run, &Cancel::default())?;
    if !engine.settle()? {
        return Ok(None);
    }
    let domain = |value: &Value| match *value {
        Value::Number(x) => image(x, &engine.domain(x.id)),
        Value::Truth(lit) => {
            engine.decides(lit).map_or((0..=1).into(), |holds| [holds.into()].into())
        }
    };
    Ok(Some(program.values.iter().map(domain).collect()))
}

/// The values of `x` over a domain of its variable; just their span if they are many and apart.
fn image(x: Int, raw: &Domain) -> Domain {
    if x.scale.abs() > 1 && raw.size() <= 10_000 {
        return raw.values().map(|raw| x.at(raw)).collect();
    }
    let ends = raw.ranges().iter().map(|&(low, high)| (x.at(low), x.at(high)));
    Domain::of_ranges(ends.map(|(one, other)| (one.min(other), one.max(other))))
}

fn validate(model: &Model, wanted: &[Var]) -> Result<()> {
    for variable in &model.variables {
        let (low, high) = variable.domain.bounds().unwrap_or_default();
        ensure!(
            -LIMIT <= low && high <= LIMIT,
            Unsupported,
            "variable `{}` ranges from {low} to {high}, but the solver takes only values within \
             ±{LIMIT}\nhelp: narrow its domain, or count in larger units",
            variable.name
        );
    }
    let in_phases = model.phases.iter().flat_map(|phase| &phase.variables);
    let mut used = in_phases.chain(wanted).chain(model.hints.iter().map(|hint| &hint.0));
    used.try_for_each(|&variable| known(model, variable))
}

fn known(model: &Model, variable: Var) -> Result<()> {
    ensure!(variable.index() < model.variables.len(), Input, "a variable belongs to another model");
    Ok(())
}

fn too_large(low: i128, high: i128) -> Error {
    Error::Unsupported(format!(
        "has a part that may range from {low} to {high}, which is too large for the solver\n\
         help: give its variables smaller domains, or count in larger units"
    ))
}

/// A node of the model, which stays alive, and so at one address, throughout.
type Key = *const Node;

/// For a number that is sure to have a value in every solution, the range in which it then lies.
type Sure = Option<(i64, i64)>;

const ANY_VALUE: Sure = Some((-1 << 62, 1 << 62));

struct Translator<'a> {
    model: &'a Model,
    domains: &'a [Domain],
    run: &'a Run,
    ticks: u32,
    program: Program,
    values: Vec<Option<Value>>,
    /// For each variable, a constraint that equates it with an expression, until that is used.
    definitions: Vec<Option<(usize, &'a Expr)>>,
    is_posted: Vec<bool>,
    is_defined: Vec<bool>,
    /// The conditions under which the numbers being flattened have values.
    needs: Vec<Lit>,
    numbers: HashMap<Key, (Linear, Vec<Lit>)>,
    sums_met: HashSet<Key>,
    /// A literal that is equivalent to a condition, or only suffices for it to be true or false.
    literals: HashMap<(Key, Option<bool>), Lit>,
    enforced: HashSet<(Key, bool, Lit)>,
    atoms: HashMap<Atom, Lit>,
    indicators: HashMap<Lit, Int>,
    /// Expressions made on the way, kept so that their addresses are not reused.
    made: Vec<Expr>,
}

impl<'a> Translator<'a> {
    fn new(model: &'a Model, domains: &'a [Domain], run: &'a Run) -> Self {
        Self {
            model,
            domains,
            run,
            ticks: 0,
            program: Program { domains: vec![[1].into()], ..Program::default() },
            values: vec![None; domains.len()],
            definitions: vec![None; domains.len()],
            is_posted: vec![false; model.constraints.len()],
            is_defined: vec![false; domains.len()],
            needs: Vec::new(),
            numbers: HashMap::default(),
            sums_met: HashSet::default(),
            literals: HashMap::default(),
            enforced: HashSet::default(),
            atoms: HashMap::default(),
            indicators: HashMap::default(),
            made: Vec::new(),
        }
    }

    fn tick(&mut self) -> Result<()> {
        self.ticks = self.ticks.wrapping_add(1);
        if self.ticks % 256 == 1 { self.run.check() } else { Ok(()) }
    }

    /// The program, and the first fault if some constraints had to be left out of it.
    fn flatten(mut self, request: Request) -> Result<(Program, Option<Error>)> {
        let model = self.model;
        let guards = self.switches(request.with_switches);
        for index in (0..guards.len()).filter(|&index| guards[index] == truth(true)) {
            self.note_definition(index);
        }
        self.program.values = model.vars().map(|own| self.variable(own)).collect::<Result<_>>()?;
        let mut fault = None;
        let mut note = |result: Result<()>, subject: &dyn Fn() -> String| {
            let error = match result {
                Err(Error::Input(cause)) => Error::Input(format!("{} {cause}", subject())),
                Err(Error::Unsupported(cause)) => {
                    Error::Unsupported(format!("{} {cause}", subject()))
                }
                other => return other,
            };
            fault.get_or_insert(error);
            Ok(())
        };
        for (index, constraint) in model.constraints.iter().enumerate() {
            if !self.is_posted[index] {
                note(self.enforce(&constraint.condition, true, guards[index]), &|| {
                    model.describe(index)
                })?;
                self.needs.clear();
            }
        }
        if let Some(objective) = model.objective.as_ref().filter(|_| request.with_objective) {
            let cost = self.keep(if objective.maximise {
                -&objective.expression
            } else {
                objective.expression.clone()
            });
            note(self.set_cost(&cost), &|| "the objective".into())?;
        }
        self.program.wanted = self.as_numbers(request.wanted);
        self.set_search();
        self.program.is_impossible |= self.program.has_impossible_cycle();
        Ok((self.program, fault))
    }

    /// The guard of each constraint.
    fn switches(&mut self, are_wanted: bool) -> Vec<Lit> {
        let mut by_name = HashMap::default();
        let guards = self.model.constraints.iter().map(|constraint| match &constraint.name {
            Some(name) if are_wanted => *by_name.entry(name).or_insert_with(|| {
                let switch = self.fresh_literal();
                self.program.switches.push((name.clone(), switch));
                switch
            }),
            _ => truth(true),
        });
        guards.collect()
    }

    fn note_definition(&mut self, index: usize) {
        let Shape::Node(node) = &self.model.constraints[index].condition.0 else { return };
        let (Op::Compare(Relation::Equal), [left, right]) = (&node.op, &node.args[..]) else {
            return;
        };
        for (name, meaning) in [(left, right), (right, left)] {
            let place = name.as_variable().and_then(|own| self.definitions.get_mut(own.index()));
            if let Some(place @ None) = place {
                *place = Some((index, meaning));
                return;
            }
        }
    }

    fn variable(&mut self, variable: Var) -> Result<Value> {
        known(self.model, variable)
            .map_err(|_| Error::Input("uses a variable of another model".into()))?;
        let (index, domain) = (variable.index(), &self.domains[variable.index()]);
        if let Some(value) = self.values[index] {
            return Ok(value);
        }
        self.tick()?;
        // While its definition is out, a variable that is met again becomes a plain one.
        if let Some((constraint, meaning)) = self.definitions[index].take() {
            let outer_needs = std::mem::take(&mut self.needs);
            let defined = deeper(|| self.define(meaning, domain));
            self.needs = outer_needs;
            match (defined, self.values[index]) {
                (Err(Error::Stopped), _) => return Err(Error::Stopped),
                (Ok(value), None) => {
                    self.values[index] = Some(value);
                    self.is_posted[constraint] = true;
                    self.is_defined[index] = !matches!(meaning.0, Shape::Variable(_));
                }
                _ => {}
            }
        }
        let value = self.values[index].unwrap_or_else(|| Value::Number(self.fresh(domain.clone())));
        Ok(*self.values[index].insert(value))
    }

    fn define(&mut self, meaning: &Expr, domain: &Domain) -> Result<Value> {
        let value = match &meaning.0 {
            Shape::Variable(other) => self.variable(*other)?,
            Shape::Node(node) if node.op.is_condition() => Value::Truth(self.literal(meaning)?),
            _ => {
                let sure = domain.bounds().or(Some((0, 0)));
                let sum = self.linear(meaning, sure)?;
                self.require_needs(0, truth(true));
                Value::Number(self.int_of(sum, sure)?)
            }
        };
        match value {
            Value::Number(x) => self.confine(truth(true), x, domain),
            Value::Truth(_) => (0..=1)
                .filter(|&own| !domain.contains(own))
                .for_each(|own| self.clause([!value.equals(own)])),
        }
        Ok(value)
    }

    fn set_cost(&mut self, cost: &Expr) -> Result<()> {
        let sum = self.linear(cost, ANY_VALUE)?;
        self.require_needs(0, truth(true));
        self.program.cost_terms = sum.terms.clone();
        self.program.cost = Some(self.int_of(sum, ANY_VALUE)?);
        Ok(())
    }

    fn as_numbers(&mut self, variables: &[Var]) -> Vec<Int> {
        variables.iter().map(|own| self.number_of(self.program.values[own.index()])).collect()
    }

    fn set_search(&mut self) {
        let model = self.model;
        let stage = |phase: &crate::Phase| Stage {
            variables: self.as_numbers(&phase.variables),
            pick: phase.pick,
            branch: phase.branch,
        };
        self.program.stages = model.phases.iter().map(stage).collect();
        let program = &mut self.program;
        let is_choice = |x: &Int| {
            program.fixed(*x).is_none() && program.cost.is_none_or(|cost| cost.id != x.id)
        };
        let staged = program.stages.iter().flat_map(|stage| stage.variables.iter().copied());
        let mut choices: Vec<_> = staged.filter(is_choice).collect();
        if choices.is_empty() {
            let plain = program.values.iter().zip(&self.is_defined).filter_map(|own| match own {
                (Value::Number(x), false) => Some(*x),
                _ => None,
            });
            choices = plain.filter(is_choice).collect();
        }
        let mut is_listed = vec![false; program.domains.len()];
        choices.retain(|x| !std::mem::replace(&mut is_listed[slot(x.id)], true));
        program.choices = choices.iter().map(|x| x.id).collect();
    }

    fn keep(&mut self, expression: Expr) -> Expr {
        self.made.push(expression.clone());
        expression
    }
}

//! The sections of a domain and a problem.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use gumption_core::{Error, Result, words::choices};

use super::{
    Formula, Kind, MOST_ARGUMENTS, Object, Symbol, Task, Variable,
    syntax::{Node, typed},
};

const DOMAIN: [&str; 7] =
    [":requirements", ":types", ":constants", ":predicates", ":functions", ":action", ":derived"];
const PROBLEM: [&str; 7] =
    [":domain", ":requirements", ":objects", ":init", ":goal", ":metric", ":length"];
const FOREIGN: [(&str, &str); 7] = [
    (":durative-action", "durative actions"),
    (":constraints", "trajectory constraints"),
    (":process", "processes"),
    (":event", "events"),
    (":task", "hierarchical tasks"),
    (":method", "hierarchical tasks"),
    (":htn", "hierarchical tasks"),
];

pub(super) struct Reader<'a> {
    pub task: Task,
    /// Each type's supertypes.
    parents: HashMap<&'a str, Vec<&'a str>>,
    /// The objects of each type and its subtypes.
    members: HashMap<&'a str, Vec<Object>>,
    kinds: HashMap<String, Arc<Kind>>,
    /// The variables in scope, innermost last.
    pub scope: Vec<Variable>,
    pub slots: usize,
}

fn sections<'a, 'b>(file: &'b Node<'a>, name: &'b str) -> impl Iterator<Item = &'b Node<'a>> {
    file.parts.iter().skip(2).filter(move |own| own.head() == name)
}

/// The name that a file gives itself, once its sections are known to be of its kind.
fn title<'a>(file: &Node<'a>, kind: &str, allowed: &[&str]) -> Result<&'a str> {
    let name = match file.parts.get(1) {
        Some(own) if own.head() == kind && own.parts.len() == 2 => own.parts[1].name(),
        Some(own) if ["domain", "problem"].contains(&own.head()) && own.head() != kind => Err(own
            .fault(format!(
                "this is a {}\nhelp: give the domain first, then the problem",
                own.head()
            ))),
        other => Err(other.unwrap_or(file).expected(&format!("`({kind} NAME)`"))),
    }?;
    if let Some(section) = file.parts.iter().skip(2).find(|own| !allowed.contains(&own.head())) {
        return Err(match (FOREIGN.iter().find(|own| own.0 == section.head()), section.head()) {
            (Some((_, feature)), _) => section.refusal(feature),
            (_, "") => section.expected(&format!("a section of a {kind}")),
            (_, head) => section
                .fault(format!("a {kind} has no section `{head}`\n{}", choices(head, allowed))),
        });
    }
    Ok(name)
}

pub(super) fn read(domain: &Node, problem: &Node) -> Result<Task> {
    let name = title(domain, "domain", &DOMAIN)?;
    title(problem, "problem", &PROBLEM)?;
    let (objects, symbols, schemas, start, values, mut notes) = Default::default();
    let mut said = sections(problem, ":domain").flat_map(Node::rest);
    if let Some(other) = said.find(|own| own.word != name) {
        notes = vec![
            other
                .fault(format!("the problem is for `{other}`, and the domain is `{name}`"))
                .to_string(),
        ];
    }
    let goal = (Formula::TRUE, 0);
    let task = Task { objects, symbols, schemas, start, values, goal, has_costs: false, notes };
    let (members, kinds, scope) = Default::default();
    let parents = HashMap::from_iter([("object", Vec::new())]);
    let mut reader = Reader { task, parents, members, kinds, scope, slots: 0 };
    sections(domain, ":types").try_for_each(|own| reader.types(own))?;
    let mut lists = sections(domain, ":constants").chain(sections(problem, ":objects"));
    lists.try_for_each(|own| reader.objects(own))?;
    sections(domain, ":predicates").try_for_each(|own| reader.symbols(own, false))?;
    sections(domain, ":functions").try_for_each(|own| reader.symbols(own, true))?;
    let rules = Vec::from_iter(sections(domain, ":derived"));
    rules.iter().try_for_each(|own| reader.rule(own))?;
    reader.stratify(&rules)?;
    sections(domain, ":action").try_for_each(|own| reader.action(own))?;
    sections(problem, ":init").flat_map(Node::rest).try_for_each(|own| reader.fact(own))?;
    reader.goal(problem)?;
    reader.metric(problem)?;
    Ok(reader.task)
}

impl<'a> Reader<'a> {
    /// The names in `t` or `(either t u)`.
    fn type_names(kind: Option<&Node<'a>>) -> Result<Vec<&'a str>> {
        match kind {
            None => Ok(vec!["object"]),
            Some(own) if own.head() == "either" => own.rest().iter().map(Node::name).collect(),
            Some(own) => Ok(vec![own.name()?]),
        }
    }

    fn declared_types(&self, kind: Option<&Node<'a>>) -> Result<Vec<&'a str>> {
        let names = Self::type_names(kind)?;
        match names.iter().find(|own| !self.parents.contains_key(*own)).zip(kind) {
            Some((name, node)) => Err(unknown(node, "type", name, self.parents.keys().copied())),
            None => Ok(names),
        }
    }

    fn types(&mut self, section: &Node<'a>) -> Result<()> {
        for (name, parent) in typed(section.rest())? {
            let parents = Self::type_names(parent)?;
            parents.iter().for_each(|own| _ = self.parents.entry(own).or_default());
            self.parents.entry(name.name()?).or_default().extend(parents);
        }
        Ok(())
    }

    fn objects(&mut self, section: &Node<'a>) -> Result<()> {
        for (name, kind) in typed(section.rest())? {
            let object = self.task.objects.insert_full(name.name()?.into()).0 as Object;
            let (mut waiting, mut seen) = (self.declared_types(kind)?, HashSet::default());
            waiting.push("object");
            while let Some(kind) = waiting.pop() {
                if seen.insert(kind) {
                    self.members.entry(kind).or_default().push(object);
                    waiting.extend(&self.parents[kind]);
                }
            }
        }
        Ok(())
    }

    /// Brings a typed list of variables into scope.
    pub fn declare(&mut self, list: &[Node<'a>]) -> Result<Vec<Variable>> {
        let mut variables = Vec::<Variable>::new();
        for (node, kind) in typed(list)? {
            if !node.word.starts_with('?') {
                return Err(node.expected("a variable, which begins with `?`"));
            } else if variables.len() == MOST_ARGUMENTS {
                return Err(node.refusal(&format!("lists of over {MOST_ARGUMENTS} variables")));
            }
            let (names, name) =
                (self.declared_types(kind)?, kind.map_or("object".into(), Node::to_string));
            let kind = self.kinds.entry(name.clone()).or_insert_with(|| {
                let members = names.iter().filter_map(|own| self.members.get(own)).flatten();
                let mut objects = Vec::from_iter(members.copied());
                objects.sort_unstable();
                objects.dedup();
                Arc::new(Kind { name, objects })
            });
            let slot = self.slots + variables.len();
            variables.push(Variable { name: node.word.into(), slot, kind: kind.clone() });
        }
        self.slots += variables.len();
        self.scope.extend(variables.iter().cloned());
        Ok(variables)
    }

    fn symbols(&mut self, section: &Node<'a>, is_function: bool) -> Result<()> {
        for (node, kind) in typed(section.rest())? {
            if kind.is_some_and(|own| own.word != "number") {
                return Err(node.refusal("functions whose values are objects"));
            }
            let name = node.list()?.first().unwrap_or(node).name()?;
            let parameters = self.declare(node.rest())?;
            let symbol = Symbol { parameters, is_function, is_static: true, layer: 0 };
            if self.task.symbols.insert(name.into(), symbol).is_some() {
                return Err(node.fault(format!("`{name}` is declared twice")));
            }
        }
        Ok(())
    }

    fn fact(&mut self, node: &Node<'a>) -> Result<()> {
        self.scope.clear();
        match (node.head(), node.rest()) {
            ("=", [function, _]) if function.head() == "total-cost" => {}
            ("=", [function, value]) => {
                let (key, value) = (self.atom(function, true)?.key(&[]), amount(value)?);
                if self.task.values.insert(Box::from(&*key), value).is_some_and(|old| old != value)
                {
                    return Err(node.fault(format!("`{function}` is given two values")));
                }
            }
            ("at", [_, literal]) if literal.word.is_empty() => {
                return Err(node.refusal("timed literals"));
            }
            ("oneof" | "unknown" | "or" | "probabilistic", _)
                if !self.task.symbols.contains_key(node.head()) =>
            {
                return Err(node.refusal("uncertain initial states"));
            }
            ("and", facts) => facts.iter().try_for_each(|own| self.fact(own))?,
            ("not", [atom]) => _ = self.atom(atom, false)?,
            _ => {
                let key = self.basic_atom(node)?.key(&[]);
                self.task.start.insert(Box::from(&*key));
            }
        }
        Ok(())
    }

    fn goal(&mut self, problem: &Node<'a>) -> Result<()> {
        let goals = Vec::from_iter(sections(problem, ":goal").flat_map(Node::rest));
        (self.scope, self.slots) = (Vec::new(), 0);
        self.task.goal = match goals[..] {
            [goal] => (self.formula(goal, true)?, self.slots),
            [] => return Err(problem.fault("the problem has no `(:goal …)`")),
            [_, more, ..] => {
                return Err(
                    more.fault("a goal is one condition\nhelp: join its parts with `(and …)`")
                );
            }
        };
        Ok(())
    }

    fn metric(&mut self, problem: &Node<'a>) -> Result<()> {
        for metric in sections(problem, ":metric") {
            match metric.rest() {
                [aim, what] if aim.word == "minimize" && what.head() == "total-cost" => {
                    self.task.has_costs = true
                }
                [aim, what] if aim.word == "minimize" && what.head() == "total-time" => {}
                _ => return Err(metric.refusal("metrics other than `minimize (total-cost)`")),
            }
        }
        let is_priced =
            self.task.schemas.iter().any(|own| own.cost.0 > 0.0 || !own.cost.1.is_empty());
        if is_priced && !self.task.has_costs {
            let note = "has no `(:metric minimize (total-cost))`, so each action costs 1";
            self.task.notes.push(format!("{} {note}", problem.file));
        }
        Ok(())
    }
}

/// A number that can be a cost.
pub(super) fn amount(node: &Node) -> Result<f64> {
    match node.word.parse::<f64>() {
        Ok(value) if value < 0.0 => Err(node.refusal("negative costs")),
        Ok(value) if value.is_finite() => Ok(value),
        _ => Err(node.expected("a number")),
    }
}

pub(super) fn unknown<'a>(
    node: &Node,
    sort: &str,
    name: &str,
    known: impl Iterator<Item = &'a str>,
) -> Error {
    let mut known = Vec::from_iter(known);
    known.sort_unstable();
    node.fault(format!("there is no {sort} `{name}`\n{}", choices(name, &known)))
}

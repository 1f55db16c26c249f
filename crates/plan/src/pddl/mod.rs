//! A domain and a problem, as they were written.

mod formula;
mod reader;
mod schemas;
mod syntax;

use std::cell::Cell;

use foldhash::{HashMap, fast::RandomState};
pub(crate) use formula::*;
use gumption_core::{Result, Run};
use indexmap::{IndexMap, IndexSet};
pub(crate) use syntax::lines;

/// Ground atoms, each a symbol and then its objects.
pub(crate) type Atoms = IndexSet<Box<[u32]>, RandomState>;

/// A predicate or a function.
#[derive(Debug, Clone)]
pub(crate) struct Symbol {
    pub parameters: Vec<Variable>,
    pub is_function: bool,
    /// Whether no action or rule makes it true or false.
    pub is_static: bool,
    /// For a derived predicate, its stratum, from 1.
    pub layer: u32,
}

/// For all the variables, where the condition holds, atoms become true or false.
#[derive(Debug, Clone)]
pub(crate) struct Effect {
    pub variables: Vec<Variable>,
    pub condition: Formula,
    pub changes: Vec<(bool, Atom)>,
}

/// An action, or the rule of a derived predicate, whose one effect is its head.
#[derive(Debug, Clone)]
pub(crate) struct Schema {
    pub name: String,
    pub parameters: Vec<Variable>,
    /// The size of a binding, whose first places are the parameters.
    pub slots: usize,
    pub precondition: Formula,
    pub effects: Vec<Effect>,
    /// Its cost is a number and the values of some functions.
    pub cost: (f64, Vec<Atom>),
    /// For a rule, the stratum of its head.
    pub layer: u32,
}

/// A planning task: a PDDL domain, and a problem in it.
#[derive(Debug, Clone)]
pub struct Task {
    pub(crate) objects: IndexSet<String, RandomState>,
    pub(crate) symbols: IndexMap<String, Symbol, RandomState>,
    pub(crate) schemas: Vec<Schema>,
    pub(crate) start: Atoms,
    pub(crate) values: HashMap<Box<[u32]>, f64>,
    /// The goal, and the size of a binding for it.
    pub(crate) goal: (Formula, usize),
    /// Whether the total cost is to be least. If not, each action costs 1.
    pub(crate) has_costs: bool,
    /// What the user should know of how it was read.
    pub notes: Vec<String>,
}

impl Task {
    /// Reads a domain and a problem, each a name for messages and a text.
    pub fn parse(domain: (&str, &str), problem: (&str, &str)) -> Result<Self> {
        let texts = [domain.1, problem.1].map(str::to_lowercase);
        let domain = syntax::Node::parse(domain.0, &texts[0])?;
        reader::read(&domain, &syntax::Node::parse(problem.0, &texts[1])?)
    }

    /// As in `(on a b)`.
    pub(crate) fn written(&self, name: &str, objects: &[Object]) -> String {
        let objects = objects.iter().flat_map(|&own| [" ", &self.objects[own as usize]]);
        String::from_iter(["(", name].into_iter().chain(objects).chain([")"]))
    }

    pub(crate) fn name_of(&self, symbol: u32) -> &str {
        self.symbols.get_index(symbol as usize).map_or("", |own| own.0)
    }

    pub(crate) fn written_atom(&self, key: &[u32]) -> String {
        self.written(self.name_of(key[0]), &key[1..])
    }

    /// A formula with its bound variables replaced. `names` has those of the others so far.
    pub(crate) fn written_formula(
        &self,
        formula: &Formula,
        binding: &[Object],
        names: &mut HashMap<usize, String>,
    ) -> String {
        let applied = |sign: bool, name: &str, terms: &[Term]| {
            let word = |term: &Term| match (term, term.value(binding)) {
                (Term::Slot(slot), UNBOUND) => names.get(slot).map_or("?", |own| own),
                (_, object) => &self.objects[object as usize],
            };
            let words = Vec::from_iter([name].into_iter().chain(terms.iter().map(word))).join(" ");
            if sign { format!("({words})") } else { format!("(not ({words}))") }
        };
        match formula {
            Formula::Atom(sign, atom) => applied(*sign, self.name_of(atom.symbol), &atom.terms),
            Formula::Equal(sign, terms) => applied(*sign, "=", terms),
            Formula::Join(all, parts) => {
                let parts = parts
                    .iter()
                    .map(|own| format!(" {}", self.written_formula(own, binding, names)));
                format!("({}{})", if *all { "and" } else { "or" }, String::from_iter(parts))
            }
            Formula::Each(all, Variable { name, slot, kind }, body) => {
                names.insert(*slot, name.clone());
                let (word, body) = (
                    if *all { "forall" } else { "exists" },
                    self.written_formula(body, binding, names),
                );
                format!("({word} ({name} - {}) {body})", kind.name)
            }
        }
    }

    /// What an action costs, or the function that has no value.
    pub(crate) fn cost(&self, schema: &Schema, binding: &[Object]) -> Result<f64, String> {
        let value = |function: &Atom| {
            let key = function.key(binding);
            self.values.get(&*key).copied().ok_or_else(|| self.written_atom(&key))
        };
        match self.has_costs {
            true => Ok(schema.cost.0 + schema.cost.1.iter().map(value).sum::<Result<f64, _>>()?),
            false => Ok(1.0),
        }
    }
}

/// A check of the run that is cheap enough for every step of an enumeration.
pub(crate) fn ticker(run: &Run) -> impl Fn() -> Result<()> {
    let turns = Cell::new(0);
    move || if run.is_over_at(turns.replace(turns.get() + 1)) { run.check() } else { Ok(()) }
}

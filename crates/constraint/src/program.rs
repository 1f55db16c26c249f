//! A model flattened into clauses, linear rows and propagation rules, ready to load into Pumpkin.

use std::sync::Arc;

use crate::{
    Branch, Domain, Pick,
    rules::{Rule, Task},
    view::{Id, Int, Lit, Store, slot, truth},
};

/// What a model's variable has become.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Value {
    Number(Int),
    Truth(Lit),
}

impl Value {
    pub fn equals(self, value: i64) -> Lit {
        match (self, value) {
            (Self::Number(x), _) => x.equals(value),
            (Self::Truth(lit), 1) => lit,
            (Self::Truth(lit), 0) => !lit,
            _ => truth(false),
        }
    }
}

/// If the guard holds, the weighted sum is at most the limit. No variable appears twice.
#[derive(Debug, Clone)]
pub(crate) struct Row {
    pub guard: Lit,
    pub terms: Vec<(Id, i64)>,
    pub limit: i64,
}

/// A [`Phase`](crate::Phase) over the solver's variables.
#[derive(Debug, Clone)]
pub(crate) struct Stage {
    pub variables: Vec<Int>,
    pub pick: Pick,
    pub branch: Branch,
}

/// The Boolean variable that says which of two tasks, known by their starts, goes first.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Sequencing {
    pub choice: Id,
    pub starts: [Id; 2],
}

/// A flattened model. Variable 0 is Pumpkin's own, and is always 1.
#[derive(Default)]
pub(crate) struct Program {
    pub domains: Vec<Domain>,
    pub clauses: Vec<Vec<Lit>>,
    pub rows: Vec<Row>,
    /// Each rule applies if its guard holds.
    pub rules: Vec<(Lit, Box<dyn Rule>)>,
    /// Whether flattening alone found that there is no solution.
    pub is_impossible: bool,
    /// One for each of the model's variables.
    pub values: Vec<Value>,
    /// The objective, negated if it is to be maximised.
    pub cost: Option<Int>,
    /// The terms whose sum is the cost.
    pub cost_terms: Vec<(Id, i64)>,
    /// The model's own search.
    pub stages: Arc<[Stage]>,
    /// The variables whose values are chosen, and from which the rest follow.
    pub choices: Vec<Id>,
    /// The tasks of each scheduling constraint.
    pub resources: Vec<Vec<Task>>,
    pub sequencing: Vec<Sequencing>,
    /// For each name of constraints that can be switched off, the literal that switches it on.
    pub switches: Vec<(String, Lit)>,
    /// The variables that the caller asked to have as numbers.
    pub wanted: Vec<Int>,
}

impl Store for Program {
    fn range(&self, id: Id) -> (i32, i32) {
        let (low, high) = self.domains[slot(id)].bounds().unwrap_or_default();
        (low as i32, high as i32)
    }

    fn lacks(&self, id: Id, value: i32) -> bool {
        !self.domains[slot(id)].contains(value.into())
    }
}

impl Program {
    pub fn ids(&self) -> impl Iterator<Item = Id> + use<> {
        (0..self.domains.len() as u32).map(Id::new)
    }

    /// The bounds of every variable.
    pub fn ranges(&self) -> Vec<(i32, i32)> {
        self.ids().map(|id| self.range(id)).collect()
    }

    pub fn size(&self, x: Int) -> u64 {
        self.domains[slot(x.id)].size()
    }

    pub fn each(&self, x: Int) -> impl Iterator<Item = i64> + '_ {
        self.domains[slot(x.id)].values().map(move |raw| x.at(raw))
    }

    /// The variables that start a task, each once.
    pub fn starts(&self) -> Vec<Int> {
        let mut starts: Vec<_> = self.resources.iter().flatten().map(|task| task.start).collect();
        starts.retain(|&start| self.fixed(start).is_none());
        starts.sort_by_key(|start| slot(start.id));
        starts.dedup_by_key(|start| start.id);
        starts
    }

    /// The model's values in a complete assignment.
    pub fn read(&self, assignment: &[i32]) -> Vec<i64> {
        let read = |value: &Value| match *value {
            Value::Number(x) => assignment.low(x),
            Value::Truth(lit) => assignment.holds(lit).into(),
        };
        self.values.iter().map(read).collect()
    }

    /// Whether rows such as `a < b` and `b < a` form a cycle that cannot hold, round which bounds
    /// would otherwise creep. It makes a few passes of Bellman and Ford, and so may miss one.
    pub fn has_impossible_cycle(&self) -> bool {
        let difference = |row: &Row| match row.terms[..] {
            [(x, 1), (y, -1)] | [(y, -1), (x, 1)] if row.guard == truth(true) => {
                Some((slot(x), slot(y), i128::from(row.limit)))
            }
            _ => None,
        };
        let differences = Vec::from_iter(self.rows.iter().filter_map(difference));
        let size = self.domains.len();
        let (mut most, mut causes, mut last) = (vec![0; size], vec![None; size], None);
        for _ in 0..16 {
            last = None;
            for &(x, y, limit) in &differences {
                if most[y] + limit < most[x] {
                    (most[x], causes[x], last) = (most[y] + limit, Some(y), Some(x));
                }
            }
        }
        std::iter::successors(last, |&own| causes[own]).nth(size).is_some()
    }

    /// A rough measure of the work of loading it.
    pub fn bulk(&self) -> u64 {
        (self.domains.len() + self.clauses.len() + self.rows.len() + self.rules.len()) as u64
    }
}

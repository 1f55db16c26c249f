//! Queries from the host, and their answers.

use gumption_core::{Error, Result, Run};
use gumption_term::{Name, Proof, Sentence, Style, Syntax, Term};

use crate::{
    atoms::TUPLE,
    cell::Cell,
    code::FAILURE,
    database::Place,
    errors::Thrown,
    machine::{Machine, SMALLEST_COLLECTION},
};

/// A query that may have more answers. Going on with one closes those that began after it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Query(u64);

#[derive(Debug)]
pub struct OpenQuery {
    query: Query,
    /// The level of the choice at its bottom, which keeps its variables.
    pub level: usize,
    names: Vec<Name>,
    has_proofs: bool,
    steps_left: u64,
    bags: usize,
}

/// One solution.
#[derive(Debug, Clone, PartialEq)]
pub struct Answer {
    /// The value of each of the goal's variables whose name does not start with `_`.
    pub bindings: Vec<(Name, Term)>,
    /// The constraints and waiting goals that are left. The answer holds only where they do.
    pub conditions: Vec<Term>,
    /// Why it holds, if that was asked.
    pub proof: Option<Proof>,
}

impl Answer {
    /// A variable's value.
    pub fn get(&self, name: &str) -> Option<&Term> {
        self.bindings.iter().find(|own| *own.0 == *name).map(|own| &own.1)
    }

    /// The name of each variable that is still unbound: its own, or an earlier one's.
    fn names(&self) -> Vec<Name> {
        let mut names: Vec<Name> = Vec::new();
        for (name, value) in self.bindings.iter().rev() {
            if let Term::Var(at) = *value {
                names.extend((names.len()..=at).map(|at| format!("_G{at}").into()));
                names[at] = name.clone();
            }
        }
        names
    }

    /// Each variable's value as text.
    pub fn written(&self, syntax: &Syntax) -> Vec<(Name, String)> {
        let style = Style { names: &self.names(), priority: 699, ..Style::SHOWN };
        self.bindings
            .iter()
            .map(|(name, value)| (name.clone(), syntax.write(value, style)))
            .collect()
    }

    /// Each condition as text.
    pub fn written_conditions(&self, syntax: &Syntax) -> Vec<String> {
        let style = Style { names: &self.names(), priority: 999, ..Style::SHOWN };
        self.conditions.iter().map(|own| syntax.write(own, style)).collect()
    }

    /// `X = 1, Y = a` and then any conditions, or `true`.
    pub fn show(&self, syntax: &Syntax) -> String {
        let bound = self.written(syntax).into_iter().filter(|(name, value)| **name != **value);
        let mut parts = Vec::from_iter(bound.map(|(name, value)| format!("{name} = {value}")));
        parts.extend(self.written_conditions(syntax));
        if parts.is_empty() { "true".into() } else { parts.join(", ") }
    }
}

/// The answers of a query, which are found one at a time. Dropping it closes the query.
pub struct Answers<'a> {
    machine: &'a mut Machine,
    query: Option<Query>,
    run: Run,
}

impl Answers<'_> {
    /// The syntax in which to show them.
    pub fn syntax(&self) -> &Syntax {
        &self.machine.syntax
    }
}

impl Iterator for Answers<'_> {
    type Item = Result<Answer>;

    fn next(&mut self) -> Option<Self::Item> {
        let found = self.machine.next_answer(self.query?, &self.run).transpose();
        self.query = self.query.filter(|_| matches!(found, Some(Ok(_))));
        found
    }
}

impl Drop for Answers<'_> {
    fn drop(&mut self) {
        self.query.inspect(|&query| self.machine.close(query));
    }
}

impl Machine {
    /// The answers to a goal. One that is not caught, and a spent budget, end them with an error.
    pub fn ask(&mut self, goal: &str, run: &Run) -> Result<Answers<'_>> {
        let query = self.begin(&self.syntax.read_goal(goal)?, false);
        Ok(Answers { machine: self, query: Some(query), run: run.clone() })
    }

    /// The same answers, each with its proof.
    pub fn why(&mut self, goal: &str, run: &Run) -> Result<Answers<'_>> {
        let query = self.begin(&self.syntax.read_goal(goal)?, true);
        Ok(Answers { machine: self, query: Some(query), run: run.clone() })
    }

    /// Where a goal fails; or its proof, if it does not.
    pub fn why_not(&mut self, goal: &str, run: &Run) -> Result<Proof> {
        let goal = self.syntax.read_goal(goal)?;
        let goal = Term::new("$why_not", [goal.term, Term::Var(goal.names.len())]);
        let cell = self.build_goal(&goal);
        // The proof may rest on lemmas, which last only as long as the query.
        let query = self.open(cell, cell, Vec::new(), false);
        let found = self.advance(query, run)?.map(|own| self.proof(&self.tree(own).args()[1]));
        self.close(query);
        Ok(found.unwrap_or_default())
    }

    /// A goal as its first answer leaves it.
    pub fn once(&mut self, goal: &Term, run: &Run) -> Result<Option<Term>> {
        let cell = self.build_goal(goal);
        let query = self.open(cell, cell, Vec::new(), false);
        let found = self.advance(query, run).map(|own| own.map(|own| self.tree(own)));
        self.close(query);
        found
    }

    /// Opens a query that does not borrow the machine. [`Machine::next_answer`] runs it.
    pub fn begin(&mut self, goal: &Sentence, has_proofs: bool) -> Query {
        let shown =
            Vec::from_iter(goal.names.iter().enumerate().filter(|own| !own.1.starts_with('_')));
        let steps = Term::Var(goal.names.len());
        let called = if has_proofs {
            Term::new("$why", [goal.term.clone(), steps.clone()])
        } else {
            goal.term.clone()
        };
        let values = shown.iter().map(|own| Term::Var(own.0)).chain([steps, called]);
        let whole = self.build_goal(&Term::new("", Vec::from_iter(values)));
        let mut values = self.heap.args(whole).to_vec();
        let called = values.pop().unwrap_or(whole);
        let kept = self.heap.compound(TUPLE, &values);
        self.open(called, kept, shown.into_iter().map(|own| own.1.clone()).collect(), has_proofs)
    }

    fn build_goal(&mut self, goal: &Term) -> Cell {
        self.notice_waiting(goal);
        self.build(goal)
    }

    fn open(&mut self, goal: Cell, kept: Cell, names: Vec<Name>, has_proofs: bool) -> Query {
        self.queries_begun += 1;
        let (query, level, resume) =
            (Query(self.queries_begun), self.choices.len(), self.begin_run(goal, &[kept]));
        // The query starts by failing into this choice, which keeps its goal while others run.
        self.push_choice(resume, &[self.x[0]]);
        let (steps_left, bags) = (self.limits.steps.unwrap_or(u64::MAX), self.bags.depth());
        self.queries.push(OpenQuery { query, level, names, has_proofs, steps_left, bags });
        query
    }

    /// What the query keeps, as its next answer leaves it. Without one, the query is closed.
    fn advance(&mut self, query: Query, run: &Run) -> Result<Option<Cell>> {
        let closed = || {
            Error::Usage("this query is closed: it has ended, or an earlier one has gone on".into())
        };
        let at = self.queries.iter().rposition(|own| own.query == query).ok_or_else(closed)?;
        self.queries.get(at + 1).map(|later| later.query).inspect(|&later| self.close(later));
        let OpenQuery { level, steps_left, .. } = self.queries[at];
        (self.run, self.last_step) = (run.clone(), self.steps().saturating_add(steps_left));
        (self.halted, self.culprit) = (None, Place::NOWHERE);
        self.poll_soon();
        let outcome = self.run_from(FAILURE);
        self.queries[at].steps_left = self.last_step.saturating_sub(self.steps());
        let flushed = self.flush_streams();
        let found = match outcome.and_then(|has_answer| flushed.map(|()| has_answer)) {
            Ok(true) => return Ok(Some(self.saved[self.choices[level].saved])),
            Err(Thrown::Stop) if self.halted.is_some() => Ok(None),
            other => other.map(|_| None).map_err(|thrown| self.failure(thrown)),
        };
        self.close(query);
        found
    }

    /// A query's next answer, if it has one.
    pub fn next_answer(&mut self, query: Query, run: &Run) -> Result<Option<Answer>> {
        let Some(kept) = self.advance(query, run)? else { return Ok(None) };
        // One tree numbers the variables of the values and of the conditions alike.
        let parts =
            [vec![kept], self.conditions(self.queries.last().map_or(0, |own| own.level))].concat();
        let whole = self.heap.compound(TUPLE, &parts);
        let whole = self.tree(whole);
        let (values, conditions) = (&whole.args()[0], &whole.args()[1..]);
        Ok(self.queries.last().zip(values.args().split_last()).map(|(own, (steps, values))| {
            Answer {
                bindings: own.names.iter().cloned().zip(values.iter().cloned()).collect(),
                conditions: conditions.to_vec(),
                proof: own.has_proofs.then(|| self.proof(steps)),
            }
        }))
    }

    /// Whether a query has any choice left, and so might have another answer.
    pub fn has_choices(&self, query: Query) -> bool {
        self.queries.iter().any(|own| own.query == query && self.choices.len() > own.level + 1)
    }

    /// Gives up a query, and any that began after it.
    pub fn close(&mut self, query: Query) {
        let Some(at) = self.queries.iter().rposition(|own| own.query == query) else { return };
        let OpenQuery { level, bags, .. } = self.queries[at];
        if self.choices.len() > level {
            self.cut(level + 1);
            self.backtrack();
        }
        self.queries.truncate(at);
        self.bags.truncate(bags);
        if self.queries.is_empty() {
            // Cleanups do not run once the budget is spent.
            self.searches.clear();
            self.heap.cells.truncate(1);
            self.heap.cells.shrink_to(4 * SMALLEST_COLLECTION);
            self.collect_at = SMALLEST_COLLECTION;
            if !std::mem::take(&mut self.lemmas).is_empty() {
                self.forget_tables();
            }
        }
        _ = self.flush_streams();
    }
}

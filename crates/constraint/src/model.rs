//! A model as plain data: variables, constraints, an objective and advice for the search.

use crate::{Domain, Expr, Var};

/// A constraint model. Building one never fails: faults are reported when it is solved.
#[derive(Debug, Clone, Default)]
pub struct Model {
    /// The variables, in the order of [`Var::index`].
    pub variables: Vec<Variable>,
    /// What every solution must satisfy.
    pub constraints: Vec<Constraint>,
    /// What makes one solution better than another.
    pub objective: Option<Objective>,
    /// A search to try, phase after phase, in turns with the solver's own.
    pub phases: Vec<Phase>,
    /// Values to try first. They may be partial, or wrong.
    pub hints: Vec<(Var, i64)>,
    /// For a model that was read from a file: its name, and the line of each constraint.
    pub source: Option<(String, Vec<usize>)>,
}

/// What is known of a variable before solving.
#[derive(Debug, Clone)]
pub struct Variable {
    /// Its name in results and messages. A variable with an empty name is left out of results.
    pub name: String,
    /// The values that it may take, all within [`LIMIT`](crate::LIMIT) of zero.
    pub domain: Domain,
}

/// A condition that must hold.
#[derive(Debug, Clone)]
pub struct Constraint {
    /// Its name in a [`Conflict`](crate::Conflict). Constraints with one name stand or fall together.
    pub name: Option<String>,
    /// The condition.
    pub condition: Expr,
}

/// An expression to make as small, or as large, as possible.
#[derive(Debug, Clone)]
pub struct Objective {
    /// The expression. Its values must lie within [`LIMIT`](crate::LIMIT) of zero.
    pub expression: Expr,
    /// Whether larger is better.
    pub maximise: bool,
}

/// One phase of a search: branch on these variables until all are fixed.
#[derive(Debug, Clone)]
pub struct Phase {
    /// The variables.
    pub variables: Vec<Var>,
    /// Which one to branch on next. Ties go to the first.
    pub pick: Pick,
    /// Which of its values to try first.
    pub branch: Branch,
}

/// How a [`Phase`] chooses a variable.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pick {
    /// The first that is not fixed.
    InOrder,
    /// The one with the fewest values left.
    FewestValues,
    /// The one with the most values left.
    MostValues,
    /// The one with the least lower bound.
    Smallest,
    /// The one with the greatest upper bound.
    Largest,
}

/// How a [`Phase`] chooses a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Branch {
    /// The least.
    Min,
    /// The greatest.
    Max,
    /// One near the middle.
    Middle,
    /// Any, at random.
    Random,
    /// The lower half.
    LowerHalf,
    /// The upper half.
    UpperHalf,
}

impl Model {
    /// An empty model.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an integer variable.
    pub fn int(&mut self, name: impl Into<String>, domain: impl Into<Domain>) -> Var {
        self.variables.push(Variable { name: name.into(), domain: domain.into() });
        Var(self.variables.len() as u32 - 1)
    }

    /// Adds `count` integer variables, named `name[0]`, `name[1]` and so on.
    pub fn ints(&mut self, name: &str, count: usize, domain: impl Into<Domain>) -> Vec<Var> {
        let domain = domain.into();
        (0..count).map(|index| self.int(format!("{name}[{index}]"), domain.clone())).collect()
    }

    /// Adds a variable that is 0 or 1, and so can serve as a condition.
    pub fn boolean(&mut self, name: impl Into<String>) -> Var {
        self.int(name, 0..=1)
    }

    /// Every variable, in order.
    pub fn vars(&self) -> impl ExactSizeIterator<Item = Var> + use<> {
        (0..self.variables.len() as u32).map(Var)
    }

    /// Requires a condition to hold.
    pub fn require(&mut self, condition: impl Into<Expr>) {
        self.constraints.push(Constraint { name: None, condition: condition.into() });
    }

    /// Requires a condition to hold, under a name by which a conflict can blame it.
    pub fn require_named(&mut self, name: impl Into<String>, condition: impl Into<Expr>) {
        self.constraints.push(Constraint { name: Some(name.into()), condition: condition.into() });
    }

    /// Asks for the solution in which an expression is least.
    pub fn minimise(&mut self, expression: impl Into<Expr>) {
        self.objective = Some(Objective { expression: expression.into(), maximise: false });
    }

    /// Asks for the solution in which an expression is greatest.
    pub fn maximise(&mut self, expression: impl Into<Expr>) {
        self.objective = Some(Objective { expression: expression.into(), maximise: true });
    }

    /// Suggests a value to try first. Hints for all variables that satisfy the model are its
    /// first solution.
    pub fn hint(&mut self, variable: Var, value: i64) {
        self.hints.push((variable, value));
    }

    /// Adds a phase to the model's own search.
    pub fn search(&mut self, variables: impl Into<Vec<Var>>, pick: Pick, branch: Branch) {
        self.phases.push(Phase { variables: variables.into(), pick, branch });
    }
}

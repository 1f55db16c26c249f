//! A formula in conjunctive normal form.

/// A variable's number, from 1, with a minus sign if it is negated.
pub type Literal = i32;

/// The variable of a literal, as an index.
pub(crate) fn variable(literal: Literal) -> usize {
    literal.unsigned_abs() as usize
}

/// An index for tables with an entry for each literal.
pub(crate) fn slot(literal: Literal) -> usize {
    2 * variable(literal) + usize::from(literal < 0)
}

/// The clause in order of its variables and without repeats, or nothing if it always holds.
pub(crate) fn tidy(clause: &[Literal]) -> Option<Vec<Literal>> {
    let mut clause = clause.to_vec();
    clause.sort_unstable_by_key(|&literal| slot(literal));
    clause.dedup();
    clause.windows(2).all(|pair| pair[0] != -pair[1]).then_some(clause)
}

/// Clauses that must all hold. A clause holds if one of its literals does.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Cnf {
    variables: usize,
    literals: Vec<Literal>,
    ends: Vec<usize>,
}

impl Cnf {
    /// A formula with no clauses over the variables `1..=variables`.
    pub fn with_variables(variables: usize) -> Self {
        Self { variables, ..Self::default() }
    }

    /// A variable that no clause mentions yet.
    pub fn new_variable(&mut self) -> Literal {
        self.variables += 1;
        self.variables as Literal
    }

    /// Adds a clause, and any variables that are new. Clauses are numbered from 0 as they come.
    ///
    /// # Panics
    /// If a literal is 0.
    pub fn add_clause(&mut self, clause: impl IntoIterator<Item = Literal>) {
        for literal in clause {
            assert_ne!(literal, 0, "variables are numbered from 1");
            self.variables = self.variables.max(variable(literal));
            self.literals.push(literal);
        }
        self.ends.push(self.literals.len());
    }

    /// The number of variables.
    pub fn variables(&self) -> usize {
        self.variables
    }

    /// The number of clauses.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are no clauses.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// One clause, as it was given.
    pub fn clause(&self, index: usize) -> &[Literal] {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.literals[start..self.ends[index]]
    }

    /// All the clauses, in order.
    pub fn clauses(&self) -> impl ExactSizeIterator<Item = &[Literal]> {
        (0..self.len()).map(|index| self.clause(index))
    }

    /// The length of a table that [`slot`] indexes.
    pub(crate) fn slots(&self) -> usize {
        2 * self.variables + 2
    }

    /// The number of literals in all clauses together.
    pub(crate) fn size(&self) -> usize {
        self.literals.len()
    }
}

//! Truth in finite structures, and random problems to try it on.

use gumption_core::random::{Generator, IndexedRandom, Rng};

use crate::{
    Problem,
    syntax::{Declaration, Formula, Mode, Sort, Term},
};

/// A table of values for each symbol, over the elements `0..size`.
pub(super) struct Structure {
    size: usize,
    tables: Vec<Vec<usize>>,
}

impl Structure {
    /// `choose` gives each entry, from the number of values that it may have.
    pub fn new(
        symbols: &[Declaration],
        size: usize,
        mut choose: impl FnMut(usize) -> usize,
    ) -> Self {
        let mut objects = 0..;
        let table = |own: &Declaration| {
            if own.sort == Sort::Object {
                return objects.next().into_iter().collect();
            }
            let values = if own.sort == Sort::Predicate { 2 } else { size };
            (0..size.pow(own.arity as u32)).map(|_| choose(values)).collect()
        };
        Self { size, tables: symbols.iter().map(table).collect() }
    }

    fn value(&self, term: &Term, values: &[usize]) -> usize {
        match term {
            Term::Var(variable) => values[*variable as usize],
            Term::App(symbol, arguments) => {
                let row =
                    arguments.iter().fold(0, |row, own| row * self.size + self.value(own, values));
                self.tables[*symbol as usize][row]
            }
        }
    }

    fn truth(&self, formula: &Formula, values: &mut Vec<usize>) -> bool {
        match formula {
            Formula::Atom(atom) => self.value(atom, values) == 1,
            Formula::Equal(sides) => self.value(&sides[0], values) == self.value(&sides[1], values),
            Formula::Not(body) => !self.truth(body, values),
            Formula::Join(Mode::All, parts) => parts.iter().all(|own| self.truth(own, values)),
            Formula::Join(Mode::Any, parts) => parts.iter().any(|own| self.truth(own, values)),
            Formula::Implies(parts) => {
                !self.truth(&parts[0], values) || self.truth(&parts[1], values)
            }
            Formula::Iff(parts) => self.truth(&parts[0], values) == self.truth(&parts[1], values),
            Formula::Bind(mode, variable, body) => {
                let at = *variable as usize;
                values.resize(values.len().max(at + 1), 0);
                let (outer, is_existential) = (values[at], *mode == Mode::Any);
                let is_decided = (0..self.size).any(|value| {
                    values[at] = value;
                    self.truth(body, values) == is_existential
                });
                values[at] = outer;
                is_decided == is_existential
            }
        }
    }

    /// Whether a formula holds for all values of its free variables.
    pub fn satisfies(&self, formula: &Formula) -> bool {
        self.truth(&formula.clone().bound(Mode::All, &formula.free_variables()), &mut Vec::new())
    }
}

/// Whether some structure of at most `largest` elements makes the axioms true and any claim false.
pub(super) fn has_model(problem: &Problem, largest: usize) -> bool {
    let objects = problem.symbols.iter().filter(|own| own.sort == Sort::Object).count();
    (objects.max(1)..=largest).any(|size| {
        for number in 0.. {
            let mut digits = number;
            let structure = Structure::new(&problem.symbols, size, |values| {
                let digit = digits % values;
                digits /= values;
                digit
            });
            let holds = |own: &crate::Statement| {
                structure.truth(&own.formula, &mut Vec::new()) != own.is_claim()
            };
            if digits > 0 || problem.statements.iter().all(holds) {
                return digits == 0;
            }
        }
        false
    })
}

/// What random problems are made of. Each `_` in a pattern stands for a term.
pub(super) struct Language {
    pub atoms: &'static [&'static str],
    pub terms: &'static [&'static str],
    pub variables: &'static [&'static str],
}

impl Language {
    fn fill(&self, pattern: &str, scope: &[&str], rng: &mut Generator) -> String {
        let mut pieces = pattern.split('_');
        let start = pieces.next().unwrap().to_string();
        pieces.fold(start, |text, piece| {
            let options = if scope.is_empty() || (rng.random() && !self.terms.is_empty()) {
                self.terms
            } else {
                scope
            };
            text + &self.fill(options.choose(rng).unwrap(), scope, rng) + piece
        })
    }

    fn atom(&self, scope: &[&str], rng: &mut Generator) -> String {
        self.fill(self.atoms.choose(rng).unwrap(), scope, rng)
    }

    fn formula(&self, depth: usize, scope: &[&'static str], rng: &mut Generator) -> String {
        let needs_variable = scope.is_empty() && self.terms.is_empty();
        match rng.random_range(0..10) {
            kind if (depth == 0 && needs_variable) || (depth > 0 && kind < 3) => {
                let (quantifier, name) =
                    (["!", "?"].choose(rng).unwrap(), *self.variables.choose(rng).unwrap());
                format!(
                    "{quantifier}[{name}]: {}",
                    self.formula(depth.saturating_sub(1), &[scope, &[name]].concat(), rng)
                )
            }
            0 if rng.random_bool(0.3) => ["$true", "$false"].choose(rng).unwrap().to_string(),
            _ if depth == 0 => format!("({})", self.atom(scope, rng)),
            3 => format!("~{}", self.formula(depth - 1, scope, rng)),
            _ => {
                let connective = ["&", "&", "|", "|", "=>", "<=", "<=>", "<=>", "<~>", "~|", "~&"]
                    .choose(rng)
                    .unwrap();
                let [left, right] = [(); 2].map(|()| self.formula(depth - 1, scope, rng));
                format!("({left} {connective} {right})")
            }
        }
    }

    pub fn formulas(&self, depth: usize, rng: &mut Generator) -> String {
        let roles = ["axiom", "axiom", "conjecture"];
        roles.map(|role| format!("fof(f, {role}, {}).\n", self.formula(depth, &[], rng))).concat()
    }

    pub fn clauses(&self, count: usize, rng: &mut Generator) -> String {
        let clause = |_| {
            let literals = (0..[1, 1, 2, 2, 2, 3][rng.random_range(0..6)]).map(|_| {
                format!("{}{}", ["", "~"].choose(rng).unwrap(), self.atom(self.variables, rng))
            });
            format!("cnf(c, axiom, {}).\n", literals.collect::<Vec<_>>().join(" | "))
        };
        (0..count).map(clause).collect()
    }
}

pub(super) const GENERAL: Language = Language {
    atoms: &["p(_)", "r(_,_)", "_ = _"],
    terms: &["a", "b", "f(_)"],
    variables: &["X", "Y", "Z"],
};

//! Negation normal form, miniscoping, Skolemisation and distribution.
//!
//! Nonnengart and Weidenbach (2001), "Computing small clause normal forms".

use foldhash::{HashMap, HashSet};

use crate::{
    derivation::introduce,
    syntax::{Declaration, Formula, Mode, Sort, Term, Variable},
};

/// Pushes negations on to atoms, and gives each quantifier a variable of its own.
pub(super) fn negation_normal_form(formula: &Formula) -> Formula {
    fn unused(formula: &Formula) -> Variable {
        let own = if let Formula::Bind(_, variable, _) = formula { variable + 1 } else { 0 };
        formula.parts().iter().map(unused).fold(own, Variable::max)
    }
    let (used, renamed) = Default::default();
    Negations { used, renamed, fresh: unused(formula) }.push(formula, true)
}

struct Negations {
    used: HashSet<Variable>,
    renamed: HashMap<Variable, Variable>,
    fresh: Variable,
}

impl Negations {
    fn push(&mut self, formula: &Formula, positive: bool) -> Formula {
        let under_sign = |mode| if (mode == Mode::All) == positive { Mode::All } else { Mode::Any };
        match formula {
            Formula::Atom(_) | Formula::Equal(_) => {
                let image = |own| self.renamed.get(&own).map(|&new| Term::Var(new));
                formula.substituted(&image).unwrap_or_default().signed(positive)
            }
            Formula::Not(body) => self.push(body, !positive),
            Formula::Join(mode, parts) => {
                let parts = parts.iter().map(|part| self.push(part, positive));
                Formula::Join(under_sign(*mode), parts.collect())
            }
            Formula::Implies(parts) => {
                self.pair(under_sign(Mode::Any), parts, [!positive, positive])
            }
            Formula::Iff(parts) => {
                let signs = [[false, positive], [true, !positive]];
                Formula::Join(Mode::All, signs.map(|own| self.pair(Mode::Any, parts, own)).into())
            }
            Formula::Bind(mode, variable, body) => {
                let new = if self.used.insert(*variable) { *variable } else { self.fresh };
                self.fresh = self.fresh.max(new + 1);
                self.renamed.insert(*variable, new);
                self.push(body, positive).bound(under_sign(*mode), &[new])
            }
        }
    }

    fn pair(&mut self, mode: Mode, parts: &[Formula; 2], signs: [bool; 2]) -> Formula {
        Formula::Join(mode, vec![self.push(&parts[0], signs[0]), self.push(&parts[1], signs[1])])
    }
}

/// Moves quantifiers inward, so that Skolem functions get fewer arguments.
pub(super) fn miniscope(formula: Formula) -> Formula {
    match formula {
        Formula::Join(mode, parts) => flattened(mode, parts.into_iter().map(miniscope)),
        Formula::Bind(mode, variable, body) => sink(mode, variable, miniscope(*body)),
        literal => literal,
    }
}

fn flattened(mode: Mode, parts: impl Iterator<Item = Formula>) -> Formula {
    let mut flat = Vec::new();
    for part in parts {
        match part {
            Formula::Join(own, inner) if own == mode => flat.extend(inner),
            other => flat.push(other),
        }
    }
    Formula::join(mode, flat)
}

fn mentions(formula: &Formula, variable: Variable) -> bool {
    fn within(term: &Term, variable: Variable) -> bool {
        match term {
            Term::Var(own) => *own == variable,
            Term::App(_, arguments) => arguments.iter().any(|own| within(own, variable)),
        }
    }
    formula.has(&|part| part.terms().iter().any(|term| within(term, variable)))
}

fn sink(mode: Mode, variable: Variable, body: Formula) -> Formula {
    match body {
        _ if !mentions(&body, variable) => body,
        Formula::Join(own, parts) if own == mode => {
            flattened(own, parts.into_iter().map(|part| sink(mode, variable, part)))
        }
        Formula::Join(own, parts) => {
            let (mut inside, mut outside): (Vec<_>, Vec<_>) =
                parts.into_iter().partition(|part| mentions(part, variable));
            outside.push(match inside.len() {
                1 => sink(mode, variable, inside.remove(0)),
                _ => Formula::Join(own, inside).bound(mode, &[variable]),
            });
            flattened(own, outside.into_iter())
        }
        Formula::Bind(own, inner, body) if own == mode => {
            sink(mode, variable, *body).bound(mode, &[inner])
        }
        _ => body.bound(mode, &[variable]),
    }
}

/// Replaces each existential variable by a new function of the variables that its formula has.
pub(super) struct Skolemizer<'a> {
    pub symbols: &'a mut Vec<Declaration>,
    pub images: HashMap<Variable, Term>,
    pub witnesses: Vec<Term>,
}

impl Skolemizer<'_> {
    pub fn apply(&mut self, formula: &Formula) -> Formula {
        match formula {
            Formula::Bind(Mode::Any, variable, body) => {
                let mut needed = Vec::new();
                for free in formula.free_variables() {
                    match self.images.get(&free) {
                        Some(Term::App(_, arguments)) => needed.extend_from_slice(arguments),
                        _ => needed.push(Term::Var(free)),
                    }
                }
                needed.sort_unstable();
                needed.dedup();
                let symbol = introduce(self.symbols, "sk", needed.len(), Sort::Function);
                self.witnesses.push(Term::App(symbol, needed.clone()));
                self.images.insert(*variable, Term::App(symbol, needed));
                self.apply(body)
            }
            Formula::Bind(mode, variable, body) => self.apply(body).bound(*mode, &[*variable]),
            Formula::Join(mode, parts) => {
                Formula::Join(*mode, parts.iter().map(|part| self.apply(part)).collect())
            }
            Formula::Not(atom) => self.apply(atom).signed(false),
            atom => atom.substituted(&|own| self.images.get(&own).cloned()).unwrap_or_default(),
        }
    }
}

/// The clauses of a Skolemised formula, each as a list of its literals.
pub(super) fn distribute(formula: &Formula) -> Vec<Vec<&Formula>> {
    match formula {
        Formula::Bind(_, _, body) => distribute(body),
        Formula::Join(Mode::All, parts) => parts.iter().flat_map(distribute).collect(),
        Formula::Join(Mode::Any, parts) => {
            parts.iter().map(distribute).fold(vec![Vec::new()], |mut clauses, endings| {
                if let [only] = &endings[..] {
                    clauses.iter_mut().for_each(|clause| clause.extend(only));
                    return clauses;
                }
                let pairs =
                    clauses.iter().flat_map(|own| endings.iter().map(move |end| (own, end)));
                pairs.map(|(start, end)| [&start[..], end].concat()).collect()
            })
        }
        literal => vec![vec![literal]],
    }
}

//! Terms and formulas as plain trees: what is read, what is checked and what is printed.

mod lexer;
mod parser;
mod print;
mod problem;

pub(crate) use print::{Printer, quoted};
pub use problem::{Included, MOST_NESTING, Problem};
pub(crate) use problem::{Role, Statement};

pub(crate) type Symbol = u32;
pub(crate) type Variable = u32;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Sort {
    Predicate,
    Function,
    /// A distinct object or an integer, which equals no other.
    Object,
    /// A rational or real number, whose value is not interpreted.
    Fraction,
}

#[derive(Debug, Clone)]
pub(crate) struct Declaration {
    /// As it is printed, with any quotes.
    pub name: String,
    pub arity: usize,
    pub sort: Sort,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Term {
    Var(Variable),
    App(Symbol, Vec<Term>),
}

/// Conjunction goes with the universal quantifier, and disjunction with the existential one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Mode {
    All,
    Any,
}

/// Truth and falsehood are the empty conjunction and the empty disjunction.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Formula {
    Atom(Term),
    Equal(Box<[Term; 2]>),
    Not(Box<Formula>),
    Join(Mode, Vec<Formula>),
    Implies(Box<[Formula; 2]>),
    Iff(Box<[Formula; 2]>),
    Bind(Mode, Variable, Box<Formula>),
}

impl Term {
    pub fn over(symbol: Symbol, variables: &[Variable]) -> Self {
        Self::App(symbol, variables.iter().map(|&own| Self::Var(own)).collect())
    }

    /// Visits it and all its subterms, outermost first.
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Term)) {
        visitor(self);
        if let Self::App(_, arguments) = self {
            arguments.iter().for_each(|own| own.visit(visitor));
        }
    }

    pub fn symbol(&self) -> Option<Symbol> {
        if let Self::App(symbol, _) = self { Some(*symbol) } else { None }
    }

    /// The same term with its variables replaced where `image` gives a replacement.
    pub fn substituted(&self, image: &impl Fn(Variable) -> Option<Term>) -> Self {
        match self {
            Self::Var(variable) => image(*variable).unwrap_or(Self::Var(*variable)),
            Self::App(symbol, arguments) => {
                Self::App(*symbol, arguments.iter().map(|own| own.substituted(image)).collect())
            }
        }
    }
}

impl Default for Formula {
    fn default() -> Self {
        Self::Join(Mode::All, Vec::new())
    }
}

impl Formula {
    pub fn equal(left: Term, right: Term) -> Self {
        Self::Equal(Box::new([left, right]))
    }

    /// Itself if `positive`, and otherwise its negation.
    pub fn signed(self, positive: bool) -> Self {
        if positive { self } else { Self::Not(Box::new(self)) }
    }

    /// The parts joined, or the only part.
    pub fn join(mode: Mode, mut parts: Vec<Formula>) -> Self {
        if parts.len() == 1 { parts.remove(0) } else { Self::Join(mode, parts) }
    }

    pub fn bound(self, mode: Mode, variables: &[Variable]) -> Self {
        variables.iter().rfold(self, |body, &own| Self::Bind(mode, own, Box::new(body)))
    }

    /// Its leading variables of one mode, and what they bind.
    pub fn prefix(&self, mode: Mode) -> (Vec<Variable>, &Formula) {
        let (mut variables, mut body) = (Vec::new(), self);
        while let Self::Bind(own, variable, inner) = body
            && *own == mode
        {
            variables.push(*variable);
            body = inner;
        }
        (variables, body)
    }

    pub fn parts(&self) -> &[Formula] {
        match self {
            Self::Atom(_) | Self::Equal(_) => &[],
            Self::Not(body) | Self::Bind(_, _, body) => std::slice::from_ref(body),
            Self::Join(_, parts) => parts,
            Self::Implies(parts) | Self::Iff(parts) => &parts[..],
        }
    }

    pub fn parts_mut(&mut self) -> &mut [Formula] {
        match self {
            Self::Atom(_) | Self::Equal(_) => &mut [],
            Self::Not(body) | Self::Bind(_, _, body) => std::slice::from_mut(body),
            Self::Join(_, parts) => parts,
            Self::Implies(parts) | Self::Iff(parts) => &mut parts[..],
        }
    }

    /// The term of an atom or the sides of an equation. Other formulas have none.
    pub fn terms(&self) -> &[Term] {
        match self {
            Self::Atom(term) => std::slice::from_ref(term),
            Self::Equal(sides) => &sides[..],
            _ => &[],
        }
    }

    /// An atom or an equation with its variables replaced.
    pub fn substituted(&self, image: &impl Fn(Variable) -> Option<Term>) -> Option<Self> {
        match self.terms() {
            [term] => Some(Self::Atom(term.substituted(image))),
            [left, right] => Some(Self::equal(left.substituted(image), right.substituted(image))),
            _ => None,
        }
    }

    /// The sign and the atom or equation, if it is a literal.
    pub fn literal(&self) -> Option<(bool, &Formula)> {
        let (positive, atom) =
            if let Self::Not(atom) = self { (false, &**atom) } else { (true, self) };
        (!atom.terms().is_empty()).then_some((positive, atom))
    }

    /// Its literals, if it is a clause, with or without its quantifiers.
    pub fn literals(&self) -> Option<Vec<(bool, &Formula)>> {
        match self.prefix(Mode::All).1 {
            Self::Join(Mode::Any, parts) => parts.iter().map(Self::literal).collect(),
            single => single.literal().map(|own| vec![own]),
        }
    }

    /// Whether it, or a formula within it, passes the test.
    pub fn has(&self, test: &impl Fn(&Formula) -> bool) -> bool {
        test(self) || self.parts().iter().any(|part| part.has(test))
    }

    pub fn visit_terms<'a>(&'a self, visitor: &mut impl FnMut(&'a Term)) {
        self.terms().iter().for_each(|term| term.visit(visitor));
        self.parts().iter().for_each(|part| part.visit_terms(visitor));
    }

    /// Its symbols, once for each occurrence.
    pub fn symbols(&self) -> Vec<Symbol> {
        let mut symbols = Vec::new();
        self.visit_terms(&mut |term| symbols.extend(term.symbol()));
        symbols
    }

    /// Its free variables, in order of their numbers.
    pub fn free_variables(&self) -> Vec<Variable> {
        let mut free: Vec<_> = self.parts().iter().flat_map(Self::free_variables).collect();
        for term in self.terms() {
            term.visit(&mut |own| {
                if let Term::Var(variable) = own {
                    free.push(*variable);
                }
            });
        }
        if let Self::Bind(_, variable, _) = self {
            free.retain(|own| own != variable);
        }
        free.sort_unstable();
        free.dedup();
        free
    }
}

//! The one check behind every inference on clauses.
//!
//! The conclusion is assumed false, with its variables as constants. The stated instances of the
//! premises must then contradict it by unit propagation and congruence closure.

use foldhash::{HashMap, HashSet};
use gumption_core::Run;

use crate::syntax::{Declaration, Formula, Sort, Term, Variable};

/// A sign and two nodes. An atom is an equation with [`TRUTH`].
type Literal = (bool, [usize; 2]);
const TRUTH: usize = 0;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Head {
    Truth,
    Variable(Variable),
    Function(u32),
    Predicate(u32),
}

pub(super) struct Congruence<'a> {
    symbols: &'a [Declaration],
    nodes: Vec<(Head, Vec<usize>)>,
    known: HashMap<(Head, Vec<usize>), usize>,
    parents: Vec<usize>,
    unequal: HashSet<[usize; 2]>,
    clauses: Vec<Vec<Literal>>,
}

impl<'a> Congruence<'a> {
    pub fn new(symbols: &'a [Declaration]) -> Self {
        let (known, unequal, clauses) = Default::default();
        let nodes = vec![(Head::Truth, Vec::new())];
        Self { symbols, nodes, known, parents: vec![TRUTH], unequal, clauses }
    }

    fn node(&mut self, term: &Term, is_atom: bool, images: &HashMap<Variable, usize>) -> usize {
        let key = match term {
            Term::Var(variable) if images.contains_key(variable) => return images[variable],
            Term::Var(variable) => (Head::Variable(*variable), Vec::new()),
            Term::App(symbol, arguments) => (
                if is_atom { Head::Predicate(*symbol) } else { Head::Function(*symbol) },
                arguments.iter().map(|own| self.node(own, false, images)).collect(),
            ),
        };
        *self.known.entry(key).or_insert_with_key(|key| {
            self.nodes.push(key.clone());
            self.parents.push(self.parents.len());
            self.parents.len() - 1
        })
    }

    /// The literals of an instance of a clause, if the formula is a clause.
    fn instance(
        &mut self,
        clause: &Formula,
        bindings: &[(Variable, Term)],
    ) -> Option<Vec<Literal>> {
        let none = HashMap::default();
        let images = bindings.iter().map(|own| (own.0, self.node(&own.1, false, &none))).collect();
        let literals = clause.literals()?.into_iter().map(|(positive, atom)| match atom.terms() {
            [left, right] => {
                Some((positive, [left, right].map(|own| self.node(own, false, &images))))
            }
            [atom @ Term::App(..)] => Some((positive, [self.node(atom, true, &images), TRUTH])),
            _ => None,
        });
        literals.collect()
    }

    pub fn assume(&mut self, clause: &Formula, bindings: &[(Variable, Term)]) -> Option<()> {
        self.instance(clause, bindings).map(|literals| self.clauses.push(literals))
    }

    fn class(&mut self, mut node: usize) -> usize {
        while self.parents[node] != node {
            self.parents[node] = self.parents[self.parents[node]];
            node = self.parents[node];
        }
        node
    }

    fn classes(&mut self, sides: [usize; 2]) -> [usize; 2] {
        let [left, right] = sides.map(|own| self.class(own));
        [left.min(right), left.max(right)]
    }

    fn assert(&mut self, (positive, sides): Literal) {
        let [low, high] = self.classes(sides);
        if positive { self.parents[high] = low } else { _ = self.unequal.insert([low, high]) }
    }

    /// Merges the terms that have equal arguments, and says whether there were any.
    fn merge_congruent(&mut self) -> bool {
        let (mut seen, mut merged) = (HashMap::default(), false);
        for node in 0..self.nodes.len() {
            let (head, mut arguments) = self.nodes[node].clone();
            arguments.iter_mut().for_each(|own| *own = self.class(*own));
            let twin = *seen.entry((head, arguments)).or_insert(node);
            merged |= self.class(twin) != self.class(node);
            self.assert((true, [twin, node]));
        }
        merged
    }

    /// Whether the assumptions entail the clause.
    pub fn entails(mut self, conclusion: &Formula, run: &Run) -> bool {
        let Some(denied) = self.instance(conclusion, &[]) else { return false };
        denied.into_iter().for_each(|(positive, sides)| self.assert((!positive, sides)));
        let is_object = |node: &usize| match self.nodes[*node].0 {
            Head::Function(symbol) => self.symbols[symbol as usize].sort == Sort::Object,
            _ => false,
        };
        let objects: Vec<usize> = (0..self.nodes.len()).filter(is_object).collect();
        while !run.is_over() {
            let unequal = std::mem::take(&mut self.unequal);
            self.unequal = unequal.into_iter().map(|own| self.classes(own)).collect();
            let distinct: HashSet<usize> = objects.iter().map(|&own| self.class(own)).collect();
            if distinct.len() < objects.len() || self.unequal.iter().any(|own| own[0] == own[1]) {
                return true;
            }
            let mut progressed = false;
            for mut clause in std::mem::take(&mut self.clauses) {
                clause.iter_mut().for_each(|own| own.1 = self.classes(own.1));
                clause.retain(|&(positive, sides)| match (positive, sides[0] == sides[1]) {
                    (true, false) => {
                        !self.unequal.contains(&sides)
                            && !sides.iter().all(|own| distinct.contains(own))
                    }
                    (_, are_equal) => positive || !are_equal,
                });
                clause.dedup();
                progressed |= clause.len() == 1;
                match clause[..] {
                    [] => return true,
                    [unit] => self.assert(unit),
                    _ => self.clauses.push(clause),
                }
            }
            if !self.merge_congruent() && !progressed {
                break;
            }
        }
        false
    }
}

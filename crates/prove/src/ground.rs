//! Problems with finitely many ground instances, which the SAT engine decides.
//!
//! Those are the ground problems, and those with no functions but constants. Equality is spelled
//! out as transitivity and congruence over the terms that occur.

use std::sync::Arc;

use foldhash::HashMap;
use gumption_core::{Error, Race, Result, Run};
use gumption_sat::{self as sat, Cnf, Literal, Outcome, Solver};
use indexmap::IndexSet;

use crate::{
    clausify::{Clauses, InputClause},
    derivation::{Derivation, Premise, Rule, Step, introduce},
    schedule::Progress,
    syntax::{Declaration, Formula, Mode, Sort, Symbol, Term, Variable},
};

/// The most literals that instances and the laws of equality may add.
const MOST_LITERALS: f64 = 4e6;
/// What a literal, and a propagation, cost in the steps by which saturation counts its work.
const WORK_PER_LITERAL: f64 = 20.0;
const WORK_PER_PROPAGATION: u64 = 20;
/// The head of an equation.
const EQUALS: Symbol = Symbol::MAX;

/// Terms or atoms, each a head with the numbers of its arguments.
type Table = IndexSet<(Symbol, Vec<usize>), foldhash::fast::RandomState>;

pub(crate) struct Grounding {
    input: Arc<Clauses>,
    terms: Table,
    atoms: Table,
    /// Each input clause's variables.
    variables: Vec<Vec<Variable>>,
    /// The first instance of each input clause, and then the first law of equality.
    starts: Vec<usize>,
    formula: Cnf,
    solver: Option<Solver>,
    literals: f64,
    /// A constant, for a problem that has none.
    more: Derivation,
}

impl Grounding {
    /// Whether the clauses have finitely many instances, and no question is asked.
    pub fn applies(input: &Clauses) -> bool {
        let is_function = |own: &Declaration| own.sort != Sort::Predicate && own.arity > 0;
        let is_ground = |own: &InputClause| variables(input, own).is_empty();
        input.answer.is_none()
            && (!input.derivation.symbols.iter().any(is_function)
                || input.clauses.iter().all(is_ground))
    }

    /// Nothing if the instances are endless or too many.
    pub fn plan(input: Arc<Clauses>) -> Option<Self> {
        Self::applies(&input).then_some(())?;
        let variables: Vec<_> = input.clauses.iter().map(|own| variables(&input, own)).collect();
        let (symbols, is_ground) = (&input.derivation.symbols, variables.iter().all(Vec::is_empty));
        let (mut terms, mut more) = (Table::default(), Derivation::default());
        let mut predicates = HashMap::<Symbol, f64>::default();
        for clause in &input.clauses {
            input.derivation.steps[clause.step].formula.visit_terms(
                &mut |term| match term.symbol() {
                    Some(own) if symbols[own as usize].sort == Sort::Predicate => {
                        *predicates.entry(own).or_default() += 1.0
                    }
                    Some(_) if input.has_equality || !is_ground => {
                        _ = number(&mut terms, term, &|_| 0)
                    }
                    _ => {}
                },
            );
        }
        if terms.is_empty() && !is_ground {
            let constant = introduce(&mut more.symbols, "any", 0, Sort::Function);
            terms.insert((symbols.len() as Symbol + constant, Vec::new()));
        }
        let size = terms.len() as f64;
        let instances = input.clauses.iter().zip(&variables).filter(|own| !own.1.is_empty());
        let mut literals: f64 = instances
            .map(|(own, free)| input.literals(own).len() as f64 * size.powi(free.len() as i32))
            .sum();
        if input.has_equality {
            let pairs = predicates.iter().map(|(&own, &count)| {
                let arity = symbols[own as usize].arity as f64;
                (if is_ground { count } else { size.powf(arity) }).powi(2)
                    * (arity + 2.0)
                    * arity.min(1.0)
            });
            literals += 2.0 * size.powi(3) + pairs.sum::<f64>();
        }
        let (atoms, starts, formula) = Default::default();
        (literals <= MOST_LITERALS).then(|| Self {
            input,
            terms,
            atoms,
            variables,
            starts,
            formula,
            solver: None,
            literals,
            more,
        })
    }

    /// Whether the clauses are already propositional, so that nothing else is worth trying.
    pub fn is_direct(&self) -> bool {
        self.literals == 0.0
    }

    /// The work so far, counting that of building the formula even before it is built.
    pub fn work(&self) -> u64 {
        (self.literals * WORK_PER_LITERAL) as u64
            + WORK_PER_PROPAGATION * self.solver.as_ref().map_or(0, Solver::work)
    }

    pub fn advance(&mut self, limit: u64, race: &Race) -> Result<Progress> {
        const CONFLICTS: u64 = 500;
        if self.solver.is_none() {
            self.build(race)?;
            self.solver = Some(Solver::new(self.formula.clone(), race)?);
        }
        while self.work() < limit && !race.is_over() {
            match self.solver.as_mut().map(|own| own.search(CONFLICTS)).transpose()? {
                Some(Outcome::Solved(_)) => return Ok(Progress::Satisfied),
                Some(Outcome::Impossible(_)) => return Ok(Progress::Refuted),
                _ => {}
            }
        }
        Ok(Progress::Paused)
    }

    fn atom(&mut self, head: Symbol, mut arguments: Vec<usize>) -> Literal {
        if head == EQUALS {
            arguments.sort_unstable();
        }
        self.atoms.insert_full((head, arguments)).0 as Literal + 1
    }

    /// The term that a variable has in an instance of a clause.
    fn image(&self, clause: usize, instance: usize) -> impl Fn(Variable) -> usize + use<> {
        let (variables, size) = (self.variables[clause].clone(), self.terms.len());
        move |own| {
            instance / size.pow(variables.partition_point(|&other| other < own) as u32) % size
        }
    }

    pub fn build(&mut self, race: &Race) -> Result<()> {
        let (input, mut literals) = (self.input.clone(), Vec::new());
        for (index, clause) in input.clauses.iter().enumerate() {
            self.starts.push(self.formula.len());
            let pattern = input.literals(clause);
            for instance in 0..self.terms.len().pow(self.variables[index].len() as u32) {
                race.check()?;
                let image = self.image(index, instance);
                for &(positive, atom) in &pattern {
                    let (head, arguments) = match atom.terms() {
                        [Term::App(head, arguments)] => (*head, &arguments[..]),
                        sides => (EQUALS, sides),
                    };
                    let arguments =
                        arguments.iter().map(|own| number(&mut self.terms, own, &image)).collect();
                    literals.push(self.atom(head, arguments) * if positive { 1 } else { -1 });
                }
                self.formula.add_clause(literals.drain(..));
            }
        }
        self.starts.push(self.formula.len());
        if input.has_equality { self.add_equality(race) } else { Ok(()) }
    }

    /// Adds the law that `conclusion` holds where `condition` does and the pairs are equal.
    fn add_law(
        &mut self,
        condition: Option<Literal>,
        pairs: &[(usize, usize)],
        conclusion: Literal,
    ) {
        let unequal = pairs
            .iter()
            .filter(|own| own.0 != own.1)
            .map(|own| -self.atom(EQUALS, vec![own.0, own.1]));
        let clause: Vec<_> = unequal.chain(condition.map(|own| -own)).chain([conclusion]).collect();
        self.formula.add_clause(clause);
    }

    fn add_equality(&mut self, race: &Race) -> Result<()> {
        let paired =
            |a: &[usize], b: &[usize]| a.iter().copied().zip(b.iter().copied()).collect::<Vec<_>>();
        let mut by_predicate = indexmap::IndexMap::<Symbol, Vec<(Literal, Vec<usize>)>>::new();
        for ((head, arguments), atom) in self.atoms.iter().zip(1..).filter(|own| own.0.0 != EQUALS)
        {
            by_predicate.entry(*head).or_default().push((atom, arguments.clone()));
        }
        for atoms in by_predicate.values() {
            for (a, b) in
                atoms.iter().flat_map(|a| atoms.iter().map(move |b| (a, b))).filter(|(a, b)| a != b)
            {
                race.check()?;
                self.add_law(Some(a.0), &paired(&a.1, &b.1), b.0);
            }
        }
        for (a, b) in (0..self.terms.len()).flat_map(|a| (0..=a).map(move |b| (a, b))) {
            race.check()?;
            let equal = self.atom(EQUALS, vec![a, b]);
            if self.terms[a].0 == self.terms[b].0 {
                self.add_law(None, &paired(&self.terms[a].1, &self.terms[b].1), equal);
            }
            for between in (0..self.terms.len()).filter(|&own| a != b && own != a && own != b) {
                self.add_law(None, &[(a, between), (between, b)], equal);
            }
        }
        Ok(())
    }

    fn term(&self, number: usize) -> Term {
        let (head, arguments) = &self.terms[number];
        Term::App(*head, arguments.iter().map(|&own| self.term(own)).collect())
    }

    fn clause(&self, literals: &[Literal]) -> Formula {
        let literals = literals.iter().map(|&literal| {
            match &self.atoms[literal.unsigned_abs() as usize - 1] {
                (EQUALS, sides) => Formula::equal(self.term(sides[0]), self.term(sides[1])),
                (head, terms) => Formula::Atom(Term::App(
                    *head,
                    terms.iter().map(|&own| self.term(own)).collect(),
                )),
            }
            .signed(literal > 0)
        });
        Formula::join(Mode::Any, literals.collect())
    }

    /// Solves the built formula to the end, and gives a proof unless it has a model.
    pub fn decide(mut self, run: &Run) -> Result<Option<Derivation>> {
        self.solver = None;
        let refutation = match self.formula.solve_with_proof(run)? {
            Outcome::Solved(_) => return Ok(None),
            Outcome::Impossible(Some(refutation)) => refutation,
            _ => return Err(Error::Stopped),
        };
        let (first, mut more) = (self.input.derivation.steps.len(), std::mem::take(&mut self.more));
        let mut stated = HashMap::default();
        for &index in &refutation.core {
            let (clause, formula) = (
                self.starts.partition_point(|&own| own <= index) - 1,
                self.clause(self.formula.clause(index)),
            );
            let (name, premises) = match self.input.clauses.get(clause) {
                None => ("equality", Vec::new()),
                Some(own) if self.variables[clause].is_empty() => {
                    stated.insert(index, own.step);
                    continue;
                }
                Some(own) => {
                    let image = self.image(clause, index - self.starts[clause]);
                    let bindings =
                        self.variables[clause].iter().map(|&own| (own, self.term(image(own))));
                    (
                        "instantiation",
                        vec![Premise { step: own.step, bindings: bindings.collect() }],
                    )
                }
            };
            stated.insert(index, first + more.steps.len());
            more.steps.push(Step { formula, rule: Rule::Infer(name), premises });
        }
        let learned = first + more.steps.len();
        for step in &refutation.steps {
            run.check()?;
            // In reverse, each premise propagates from those before it.
            let premises = step.premises.iter().rev().map(|&own| match own {
                sat::Premise::Input(index) => stated[&(index as usize)],
                sat::Premise::Step(index) => learned + index as usize,
            });
            more.push(
                self.clause(&step.clause),
                Rule::Infer("resolution"),
                &premises.collect::<Vec<_>>(),
            );
        }
        Ok(Some(self.input.derivation.concluded(more)))
    }
}

/// The number of an instance of a term, which is added to the table if it is new.
fn number(terms: &mut Table, term: &Term, image: &impl Fn(Variable) -> usize) -> usize {
    match term {
        Term::Var(variable) => image(*variable),
        Term::App(head, arguments) => {
            let arguments = arguments.iter().map(|own| number(terms, own, image)).collect();
            terms.insert_full((*head, arguments)).0
        }
    }
}

fn variables(input: &Clauses, clause: &InputClause) -> Vec<Variable> {
    input.derivation.steps[clause.step].formula.prefix(Mode::All).1.free_variables()
}

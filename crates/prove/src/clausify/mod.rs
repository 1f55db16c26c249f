//! From formulas to clauses, with a step of proof for each transformation.

mod naming;
mod normal;

use gumption_core::{Result, Run, ensure};

use self::{
    naming::Namer,
    normal::{Skolemizer, distribute, miniscope, negation_normal_form},
};
use crate::{
    derivation::{Derivation, Rule, introduce},
    syntax::{Formula, Mode, Problem, Role, Sort, Symbol, Term},
};

/// Beyond this many distinct objects, the inequalities between them are not all stated.
pub(crate) const MOST_OBJECTS: usize = 100;

#[derive(Debug, Clone, Copy)]
pub(crate) struct InputClause {
    pub step: usize,
    /// The statement that it comes from, unless it is the conjectures' or is built in.
    pub statement: Option<usize>,
    pub is_goal: bool,
    /// Whether it is of the goal or of a hypothesis, and so is always relevant.
    pub is_near_goal: bool,
}

/// A problem as clauses.
pub(crate) struct Clauses {
    pub derivation: Derivation,
    pub clauses: Vec<InputClause>,
    /// The symbols from this one on are new.
    pub given_symbols: usize,
    /// The predicate that collects answers.
    pub answer: Option<Symbol>,
    pub has_equality: bool,
    /// Whether a model of the clauses shows that the problem has one.
    pub is_exact: bool,
}

struct Clausifier<'a> {
    result: Clauses,
    /// What the next clauses will have in common.
    origin: InputClause,
    splits: bool,
    run: &'a Run,
}

impl Clauses {
    /// `asks` treats a conjecture as a question, and `splits` names independent parts of clauses.
    pub fn new(problem: &Problem, asks: bool, splits: bool, run: &Run) -> Result<Self> {
        let statements = &problem.statements;
        let is_equation = |own: &Formula| matches!(own, Formula::Equal(_));
        let result = Self {
            derivation: Derivation { symbols: problem.symbols.clone(), steps: Vec::new() },
            clauses: Vec::new(),
            given_symbols: problem.symbols.len(),
            answer: None,
            has_equality: statements.iter().any(|own| own.formula.has(&is_equation)),
            is_exact: true,
        };
        let origin = InputClause { step: 0, statement: None, is_goal: false, is_near_goal: false };
        let (mut clausifier, mut claims) = (Clausifier { result, origin, splits, run }, Vec::new());
        clausifier.separate_objects();
        for (index, statement) in statements.iter().enumerate() {
            let derivation = &mut clausifier.result.derivation;
            let step = derivation.push(statement.formula.clone(), Rule::Input(index), &[]);
            let (is_goal, is_near_goal) =
                (statement.role == Role::NegatedConjecture, statement.role != Role::Axiom);
            clausifier.origin = InputClause { step, statement: Some(index), is_goal, is_near_goal };
            if statement.is_claim() { claims.push(step) } else { clausifier.assume(step)? }
        }
        let asks = asks || statements.iter().any(|own| own.role == Role::Question);
        ensure!(
            !asks || claims.len() == 1,
            Input,
            "{}: an answer needs one question or conjecture, and there are {}",
            problem.name,
            claims.len()
        );
        if !claims.is_empty() {
            clausifier.origin = InputClause { is_goal: true, is_near_goal: true, ..origin };
            let denial = clausifier.deny(&claims, asks);
            clausifier.assume(denial)?;
        }
        Ok(clausifier.result)
    }

    pub fn literals(&self, clause: &InputClause) -> Vec<(bool, &Formula)> {
        self.derivation.steps[clause.step].formula.literals().unwrap_or_default()
    }
}

impl Clausifier<'_> {
    fn formula(&self, step: usize) -> &Formula {
        &self.result.derivation.steps[step].formula
    }

    fn add_clause(&mut self, step: usize) {
        self.result.clauses.push(InputClause { step, ..self.origin });
    }

    /// States that distinct objects differ, which matters only where there is equality.
    fn separate_objects(&mut self) {
        let of_sort = |sort| {
            let symbols = self.result.derivation.symbols.iter().zip(0..);
            symbols.filter(|own| own.0.sort == sort).map(|own| Term::over(own.1, &[])).collect()
        };
        let [objects, fractions]: [Vec<Term>; 2] = [Sort::Object, Sort::Fraction].map(of_sort);
        let are_stated = self.result.has_equality && objects.len() <= MOST_OBJECTS;
        // Two spellings of a fraction may be one number, with or without equality.
        self.result.is_exact = match self.result.has_equality {
            true => are_stated && fractions.is_empty(),
            false => fractions.len() < 2,
        };
        for (index, object) in objects.iter().enumerate().filter(|_| are_stated) {
            for other in &objects[..index] {
                let unequal = Formula::equal(other.clone(), object.clone()).signed(false);
                let step =
                    self.result.derivation.push(unequal, Rule::Infer("distinct_objects"), &[]);
                self.add_clause(step);
            }
        }
    }

    fn deny(&mut self, claims: &[usize], asks: bool) -> usize {
        let claim = claims.iter().map(|&own| self.formula(own).clone());
        let claim = Formula::join(Mode::All, claim.collect());
        let ((wanted, body), derivation) = (claim.prefix(Mode::Any), &mut self.result.derivation);
        if !asks || wanted.is_empty() {
            return derivation.push(claim.signed(false), Rule::Negate, claims);
        }
        let answer = introduce(&mut derivation.symbols, "answer", wanted.len(), Sort::Predicate);
        self.result.answer = Some(answer);
        let parts = [body.clone(), Formula::Atom(Term::over(answer, &wanted))];
        let formula = Formula::Implies(Box::new(parts)).bound(Mode::All, &wanted);
        derivation.push(formula, Rule::Ask(answer), claims)
    }

    /// The step that has this formula: a new one, unless nothing changed.
    fn rewrite(&mut self, step: usize, formula: Formula, rule: Rule) -> usize {
        if *self.formula(step) == formula {
            return step;
        }
        self.result.derivation.push(formula, rule, &[step])
    }

    /// Lets `choose` name parts of a formula. Gives the shorter formula and what defines its names.
    fn fold(&mut self, step: usize, choose: fn(&mut Namer, &mut Formula)) -> Vec<usize> {
        let mut formula = self.formula(step).clone();
        let mut namer = Namer { derivation: &mut self.result.derivation, definitions: Vec::new() };
        choose(&mut namer, &mut formula);
        let Namer { derivation, definitions } = namer;
        if definitions.is_empty() {
            return vec![step];
        }
        let premises: Vec<_> =
            [step].into_iter().chain(definitions.iter().map(|own| own.0)).collect();
        let mut steps = vec![derivation.push(formula, Rule::Fold, &premises)];
        for (definition, [positive, negative]) in definitions {
            let (variables, equivalence) = derivation.steps[definition].formula.prefix(Mode::All);
            let sides =
                [negative, !negative].map(|own| equivalence.parts()[usize::from(own)].clone());
            let direction = Formula::Implies(Box::new(sides)).bound(Mode::All, &variables);
            steps.push(match positive && negative {
                true => definition,
                false => derivation.push(direction, Rule::Direction, &[definition]),
            });
        }
        steps
    }

    fn assume(&mut self, step: usize) -> Result<()> {
        self.run.check()?;
        if !self.splits && self.formula(step).literals().is_some() {
            self.add_clause(step);
            return Ok(());
        }
        for part in self.fold(step, |namer, formula| _ = namer.shorten(formula, [true, false])) {
            let universal = self.skolemize(part)?;
            let pieces = match self.splits {
                true => self.fold(universal, |namer, formula| _ = namer.split(formula)),
                false => vec![universal],
            };
            pieces.into_iter().try_for_each(|piece| self.multiply_out(piece))?;
        }
        Ok(())
    }

    fn normalize(&mut self, step: usize) -> Result<usize> {
        self.run.check()?;
        Ok(self.rewrite(step, negation_normal_form(self.formula(step)), Rule::NegationNormalForm))
    }

    fn skolemize(&mut self, step: usize) -> Result<usize> {
        let step = self.normalize(step)?;
        let is_existential = |own: &Formula| matches!(own, Formula::Bind(Mode::Any, ..));
        if !self.splits && !self.formula(step).has(&is_existential) {
            return Ok(step);
        }
        let step = self.rewrite(step, miniscope(self.formula(step).clone()), Rule::Miniscope);
        let (Derivation { symbols, steps }, (images, witnesses)) =
            (&mut self.result.derivation, Default::default());
        let mut skolemizer = Skolemizer { symbols, images, witnesses };
        let formula = skolemizer.apply(&steps[step].formula);
        let rule = Rule::Skolemize(skolemizer.witnesses);
        Ok(self.rewrite(step, formula, rule))
    }

    fn multiply_out(&mut self, step: usize) -> Result<()> {
        let is_definition = self.result.derivation.steps[step].rule == Rule::Direction;
        let step = if is_definition { self.normalize(step)? } else { step };
        if self.formula(step).literals().is_some() {
            self.add_clause(step);
            return Ok(());
        }
        let formula = self.formula(step).clone();
        for literals in distribute(&formula) {
            self.run.check()?;
            let clause = Formula::join(Mode::Any, literals.into_iter().cloned().collect());
            let clause = self.result.derivation.push(clause, Rule::Distribute, &[step]);
            self.add_clause(clause);
        }
        Ok(())
    }
}

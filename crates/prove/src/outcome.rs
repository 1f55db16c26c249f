//! What the prover reports, in the terms of the SZS ontology and the TSTP format.

use std::fmt;

use foldhash::HashSet;
use gumption_core::{Result, Run, Status};
use serde::Serialize;

use crate::{
    derivation::{Derivation, Rule},
    schedule::SAT,
    syntax::{Mode, Printer, Problem, quoted},
};

/// The SZS status of a problem.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum Szs {
    /// The conjecture follows from the axioms.
    Theorem,
    /// The axioms contradict one another, so that any conjecture follows.
    ContradictoryAxioms,
    /// There is no conjecture, and the formulas contradict one another.
    Unsatisfiable,
    /// The conjecture does not follow.
    CounterSatisfiable,
    /// There is no conjecture, and the formulas can all be true.
    Satisfiable,
    /// The time ran out.
    Timeout,
    /// The user stopped the search.
    User,
    /// Every search ended without settling the matter.
    GaveUp,
}

impl From<Szs> for Status {
    fn from(szs: Szs) -> Self {
        match szs {
            Szs::Theorem | Szs::ContradictoryAxioms | Szs::Unsatisfiable => Self::Solved,
            Szs::CounterSatisfiable | Szs::Satisfiable => Self::Impossible,
            Szs::Timeout | Szs::User | Szs::GaveUp => Self::Stopped,
        }
    }
}

/// A line of a proof. It prints as an annotated formula of TSTP.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Line {
    /// What later lines call it.
    pub name: String,
    /// `fof` or `cnf`.
    pub language: &'static str,
    /// Its TPTP role.
    pub role: &'static str,
    /// The formula, in TPTP's syntax.
    pub formula: String,
    /// The inference that gives it, or `input` or `definition`.
    pub rule: &'static str,
    /// The names of the lines that it rests on.
    pub parents: Vec<String>,
    /// Where it comes from, as TSTP writes that.
    pub source: String,
}

/// The result of an attempt at a proof. It prints as a prover's SZS output.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Outcome {
    /// The problem's file, without its folder and `.p`.
    pub problem: String,
    /// Whether there is a proof.
    pub status: Status,
    /// The same in more detail.
    pub szs: Szs,
    /// `superposition` or `sat`, if either settled the matter.
    pub method: Option<&'static str>,
    /// Values for the question's variables. Of several tuples, at least one is an answer.
    pub answers: Vec<Vec<String>>,
    /// The names of the problem's formulas that the proof uses.
    pub used: Vec<String>,
    /// The proof, every line of which has been checked.
    pub proof: Vec<Line>,
    /// What the user should know of the input or of the search.
    pub notes: Vec<String>,
}

impl Outcome {
    /// An outcome with no proof, for the problem in the file of this name.
    pub fn new(file: &str, szs: Szs) -> Self {
        let name = file.rsplit(['/', '\\']).next().unwrap_or(file);
        let problem = name.strip_suffix(".p").unwrap_or(name).replace(['\n', '\r'], " ");
        let (answers, used, proof, notes) = Default::default();
        Self { problem, status: szs.into(), szs, method: None, answers, used, proof, notes }
    }

    /// The outcome of a run that is over.
    pub fn stopped(file: &str, run: &Run) -> Self {
        Self::new(file, if run.is_cancelled() { Szs::User } else { Szs::Timeout })
    }

    pub(crate) fn write_proof(
        &mut self,
        problem: &Problem,
        proof: &Derivation,
        run: &Run,
    ) -> Result<()> {
        let name = |index: usize| format!("f{}", index + 1);
        for (index, step) in proof.steps.iter().enumerate() {
            run.check()?;
            let mut seen = HashSet::default();
            let parents = step.premises.iter().filter(|own| seen.insert(own.step));
            let parents: Vec<String> = parents.map(|own| name(own.step)).collect();
            let (role, rule, status) = match step.rule {
                Rule::Input(index) => (problem.statements[index].role_name, "input", ""),
                Rule::Define => ("definition", "definition", ""),
                Rule::Negate => ("negated_conjecture", "negate_conjecture", "cth"),
                Rule::Ask(_) => ("negated_conjecture", "add_answer_literal", "unk"),
                Rule::Direction => ("plain", "equivalence_direction", "thm"),
                Rule::Fold => ("plain", "fold_definitions", "thm"),
                Rule::NegationNormalForm => ("plain", "negation_normal_form", "thm"),
                Rule::Miniscope => ("plain", "miniscope", "thm"),
                Rule::Skolemize(_) => ("plain", "skolemize", "esa"),
                Rule::Distribute => ("plain", "distribute", "thm"),
                Rule::Infer(rule) => ("plain", rule, "thm"),
            };
            let source = match step.rule {
                Rule::Input(index) => {
                    let statement = &problem.statements[index];
                    self.used.push(statement.name.clone());
                    format!("file({},{})", quoted(&statement.file), statement.name)
                }
                Rule::Define => "introduced(definition)".into(),
                _ => format!("inference({rule},[status({status})],[{}])", parents.join(",")),
            };
            let is_clause =
                step.formula.literals().is_some() && !matches!(role, "conjecture" | "question");
            let (language, formula) = match is_clause {
                true => ("cnf", step.formula.prefix(Mode::All).1),
                false => ("fof", &step.formula),
            };
            let formula = Printer::formula(&proof.symbols, formula);
            self.proof.push(Line {
                name: name(index),
                language,
                role,
                formula,
                rule,
                parents,
                source,
            });
        }
        Ok(())
    }
}

impl fmt::Display for Line {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { language, name, role, formula, source, .. } = self;
        write!(out, "{language}({name}, {role}, {formula}, {source}).")
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let problem = &self.problem;
        write!(out, "% SZS status {:?} for {problem}", self.szs)?;
        let tuples: Vec<_> =
            self.answers.iter().map(|own| format!("[{}]", own.join(","))).collect();
        match &tuples[..] {
            [] => {}
            [tuple] => write!(out, "\n% SZS answers Tuple [{tuple}|_] for {problem}")?,
            _ => write!(out, "\n% SZS answers Tuple [({})|_] for {problem}", tuples.join("|"))?,
        }
        match self.method {
            Some(SAT) => write!(out, "\n% Decided by the SAT engine.")?,
            Some(_) if self.proof.is_empty() => write!(out, "\n% Saturated by superposition.")?,
            Some(_) => write!(out, "\n% Proved by resolution and superposition.")?,
            None => {}
        }
        if !self.proof.is_empty() {
            writeln!(
                out,
                " Every step has been checked.\n% SZS output start CNFRefutation for {problem}"
            )?;
            self.proof.iter().try_for_each(|line| writeln!(out, "{line}"))?;
            write!(out, "% SZS output end CNFRefutation for {problem}")?;
        }
        Ok(())
    }
}

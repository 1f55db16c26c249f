//! Answers, as the SAT competition prints them.

use std::fmt;

use gumption_core::{Result, Status, ensure};
use serde::{Serialize, Serializer, ser::SerializeStruct};

use crate::{
    Refutation,
    cnf::{Cnf, Literal, variable},
};

/// A value for each variable, which has been checked against every clause.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Model(Vec<bool>);

impl Model {
    /// Checks `values`, which are indexed by variable and so begin with a dummy.
    pub(crate) fn checked(values: Vec<bool>, formula: &Cnf) -> Result<Self> {
        let model = Self(values);
        let holds = formula.clauses().all(|clause| clause.iter().any(|&own| model.holds(own)));
        ensure!(holds, Unsupported, "a model failed its check, which is a fault in gumption");
        Ok(model)
    }

    /// Whether a literal is true.
    pub fn holds(&self, literal: Literal) -> bool {
        self.0[variable(literal)] == (literal > 0)
    }

    /// The true literal of each variable, in order.
    pub fn literals(&self) -> impl Iterator<Item = Literal> {
        (1..self.0.len() as Literal).map(|own| if self.holds(own) { own } else { -own })
    }
}

impl Serialize for Model {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.literals())
    }
}

/// What is known of a formula. It prints as the competition's `s` and `v` lines.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Outcome {
    /// The formula can be satisfied, thus.
    Solved(Model),
    /// It cannot. The refutation is there if one was asked for.
    Impossible(Option<Refutation>),
    /// The budget ran out first.
    Stopped,
}

impl Outcome {
    /// Which of the three this is.
    pub fn status(&self) -> Status {
        match self {
            Self::Solved(_) => Status::Solved,
            Self::Impossible(_) => Status::Impossible,
            Self::Stopped => Status::Stopped,
        }
    }

    /// The model, if there is one.
    pub fn model(&self) -> Option<&Model> {
        if let Self::Solved(model) = self { Some(model) } else { None }
    }

    /// The refutation, if there is one.
    pub fn refutation(&self) -> Option<&Refutation> {
        if let Self::Impossible(refutation) = self { refutation.as_ref() } else { None }
    }
}

/// `status`, `model` (the true literals) and `core` (clauses, numbered from 1 as in a proof).
impl Serialize for Outcome {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let core = |proof: &Refutation| proof.core.iter().map(|own| own + 1).collect::<Vec<_>>();
        let mut fields = serializer.serialize_struct("Outcome", 3)?;
        fields.serialize_field("status", &self.status())?;
        fields.serialize_field("model", &self.model())?;
        fields.serialize_field("core", &self.refutation().map(core))?;
        fields.end()
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        const LITERALS_IN_LINE: usize = 10;
        match self {
            Self::Stopped => writeln!(out, "s UNKNOWN"),
            Self::Impossible(refutation) => {
                if let Some(Refutation { core, steps, inputs }) = refutation {
                    let (used, steps) = (core.len(), steps.len());
                    writeln!(
                        out,
                        "c proof checked: {steps} steps from {used} of {inputs} clauses"
                    )?;
                }
                writeln!(out, "s UNSATISFIABLE")
            }
            Self::Solved(model) => {
                write!(out, "s SATISFIABLE")?;
                for (index, literal) in model.literals().chain([0]).enumerate() {
                    let start = if index % LITERALS_IN_LINE == 0 { "\nv" } else { "" };
                    write!(out, "{start} {literal}")?;
                }
                writeln!(out)
            }
        }
    }
}

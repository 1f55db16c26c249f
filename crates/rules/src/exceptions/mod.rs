//! Rules with exceptions (ripple-down rules), learned one case at a time.
//!
//! Compton and Jansen (1990), "A philosophical basis for knowledge acquisition", with the kept
//! cases in place of the expert; whole sets are induced in the manner of Gaines and Compton (1995),
//! "Induction of ripple-down rules applied to modeling large databases". A case that is classified
//! wrongly widens a rule or adds an exception, in time linear in the cases of the rule at fault.
//! Such patches pile up, so the set is induced afresh each time the cases have grown by a share.

mod induce;
mod repair;

use gumption_core::{Result, Run, ensure, random::Generator};
use gumption_model::{
    Cost, Fit, Fold, Learner, Matrix, Predictor, Readability, Row, Shape, Signature, Task,
    file::intact,
    form::{Condition, Form, Rule},
    packed,
};
use serde::{Deserialize, Serialize};

use crate::{
    cases::{Cases, check_classes, stored_cells},
    conditions, list,
    tally::{self, SUMS, Smoother, WEIGHT},
};

/// The deepest that rules may nest, since files and SQL nest them too.
const DEEPEST: usize = 24;
/// The cases that a rule's outputs count for in those of its exceptions.
const PRIOR_CASES: f64 = 4.0;

/// Rules with exceptions that fit their cases exactly, and learn one at a time.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ExceptionRules {
    /// The most levels of rules, up to 24. One gives a plain list.
    pub max_depth: usize,
    /// The share by which the cases grow before the rules are induced afresh; `None` only patches.
    pub review_growth: Option<f64>,
}

impl Default for ExceptionRules {
    fn default() -> Self {
        Self { max_depth: 6, review_growth: Some(0.5) }
    }
}

/// A rule with the cases that it decides.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Branch {
    conditions: Vec<Condition>,
    class: usize,
    #[serde(with = "packed")]
    cases: Vec<u32>,
    #[serde(with = "packed")]
    tally: Vec<f64>,
    exceptions: Vec<Branch>,
}

impl Branch {
    fn new(conditions: Vec<Condition>, class: usize, classes: usize) -> Self {
        let (cases, exceptions) = Default::default();
        Self { conditions, class, cases, tally: tally::empty(classes), exceptions }
    }

    fn takes(&self, row: Row) -> bool {
        all_hold(&self.conditions, row)
    }

    fn hold(&mut self, case: u32, cases: &Cases) {
        let member = cases.member(case);
        tally::add_case(&mut self.tally, f64::from(member.class), member.weight);
        self.cases.push(case);
    }

    /// This rule and all the exceptions within it, each with its depth below this one.
    fn within(&self) -> impl Iterator<Item = (&Self, usize)> {
        let mut pending = vec![(self, 0)];
        std::iter::from_fn(move || {
            let (branch, depth) = pending.pop()?;
            pending.extend(branch.exceptions.iter().map(|exception| (exception, depth + 1)));
            Some((branch, depth))
        })
    }

    /// No case is wrong in training, but each rule stands for the few that would have been, had
    /// they been new. This is their weight.
    fn surprise(&self, smoother: &Smoother) -> f64 {
        self.tally[WEIGHT].min(2.0 * smoother.unit)
    }

    /// The plain rule, given the probabilities around it .
    fn rule(&self, smoother: &Smoother, mut outputs: Vec<f64>) -> Rule {
        let mut expected = self.tally.clone();
        for exception in &self.exceptions {
            tally::add_case(
                &mut expected,
                exception.class as f64,
                exception.surprise(smoother) / 2.0,
            );
        }
        smoother.refine(&mut outputs, &expected, expected[WEIGHT]);
        let exceptions = self.exceptions.iter().map(|e| e.rule(smoother, outputs.clone()));
        let exceptions = exceptions.collect();
        smoother.commit(&mut outputs, self.class);
        let (conditions, coverage) = (self.conditions.clone(), self.tally[WEIGHT]);
        Rule { conditions, outputs, coverage, exceptions }
    }
}

fn all_hold(conditions: &[Condition], row: Row) -> bool {
    conditions.iter().all(|condition| condition.holds(row.get(condition.feature)))
}

/// Fitted [`ExceptionRules`], with their cases.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ExceptionModel {
    settings: ExceptionRules,
    cases: Cases,
    /// The default, whose exceptions are the outermost rules.
    root: Branch,
    /// How many cases there were when the rules were last induced.
    reviewed: u32,
}

impl ExceptionModel {
    /// The rules in order, each with its exceptions. The last has no conditions.
    pub fn rules(&self) -> Vec<Rule> {
        let mut all = tally::empty(self.classes());
        self.root.within().for_each(|(branch, _)| tally::add(&mut all, &branch.tally));
        let smoother = Smoother::new(&all, PRIOR_CASES);
        let surprises = self.root.within().skip(1).map(|(branch, _)| branch.surprise(&smoother));
        let errors = surprises.sum::<f64>() / all[WEIGHT];
        let smoother = smoother.expecting(errors);
        let mut default = self.root.rule(&smoother, smoother.average.clone());
        let mut rules = std::mem::take(&mut default.exceptions);
        rules.push(default);
        rules
    }

    fn classes(&self) -> usize {
        self.root.tally.len() - SUMS
    }
}

impl ExceptionRules {
    fn check_settings(self) -> Result<()> {
        let (depth, growth) = (self.max_depth, self.review_growth.unwrap_or(0.0));
        let is_valid = (1..=DEEPEST).contains(&depth);
        ensure!(is_valid, Usage, "max_depth must be 1 to {DEEPEST}, not {depth}");
        let is_valid = growth.is_finite() && growth >= 0.0;
        ensure!(is_valid, Usage, "review_growth must be zero or more, or null, not {growth}");
        Ok(())
    }
}

impl Learner for ExceptionRules {
    type Model = ExceptionModel;

    const NAME: &'static str = "exception_rules";
    const FAMILY: &'static str = "rules";
    const READABILITY: Readability = Readability::Medium;
    const ONLINE: bool = true;

    fn check(&self, shape: &Shape) -> Result<()> {
        self.check_settings()?;
        check_classes(Self::NAME, shape)
    }

    fn cost(&self, shape: &Shape) -> Cost {
        let (rows, cells) = (shape.rows as f64, stored_cells(shape));
        let tried = (shape.task.outputs() as f64 / 2.0).min(2.5);
        let seconds = 1e-9 * tried * (2000.0 * cells + 0.15 * rows * rows);
        Cost { seconds, bytes: 12.0 * cells + 150.0 * rows }
    }

    fn fit(&self, fold: &Fold, run: &Run) -> Result<Fit<ExceptionModel>> {
        let cases = Cases::of(fold, run)?;
        let root = induce::all(&cases, fold.data.task().outputs(), self.max_depth, run)?;
        Ok(Fit::plain(ExceptionModel { settings: *self, reviewed: cases.len(), cases, root }))
    }

    fn portfolio(shape: &Shape) -> Vec<(u32, Self)> {
        Vec::from_iter((shape.task != Task::Regression).then(|| (82, Self::default())))
    }

    fn vary(&self, _: &Shape, _: &mut Generator) -> Option<Self> {
        None
    }
}

impl Predictor for ExceptionModel {
    fn predict(&self, x: &Matrix, out: &mut [f64]) {
        list::predict(&self.rules(), x, out);
    }

    fn update(&mut self, row: Row, y: f64, weight: f64) {
        self.absorb(row, y, weight).expect("a run with no deadline is never stopped");
    }

    fn form(&self) -> Option<Form> {
        Some(Form::of_rules(self.rules(), self.classes()))
    }

    fn validate(&self, signature: &Signature) -> Result<()> {
        let is_sound = |(branch, depth): (&Branch, usize)| {
            depth <= self.settings.max_depth
                && branch.class < signature.task.outputs()
                && tally::is_valid(&branch.tally, signature.task)
                && conditions::are_valid(&branch.conditions, signature)
        };
        let is_valid = self.settings.check_settings().is_ok()
            && self.root.conditions.is_empty()
            && self.root.within().all(is_sound)
            && self.cases.len() > 0;
        intact(is_valid, "the rules make no sense")?;
        let held = self.root.within().flat_map(|(branch, _)| &branch.cases);
        self.cases.validate(signature, held.copied().collect())
    }
}

//! Ordered rules by set covering.
//!
//! Cohen (1995), "Fast effective rule induction" (RIPPER). Classes are covered from the rarest up,
//! and the commonest is the default. A numeric target is cut into bands, covered from the highest
//! down. Time O(cells × rules × passes) at most, and memory O(cells), counting only the cells that
//! differ from their column's commonest value.

mod cover;
mod fit;
mod grow;
mod portrait;
mod search;
mod table;

use gumption_core::{
    Result, Run, ensure,
    random::{Generator, Rng, nudge},
};
use gumption_model::{
    Cost, Fit, Fold, Learner, Matrix, Predictor, Readability, Shape, Signature, Task,
    file::intact,
    form::{Form, Rule, fired},
};
use serde::{Deserialize, Serialize};

use crate::conditions;
pub use portrait::portraits;

/// A list of rules, of which the first that matches decides.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RuleList {
    /// The most rules, besides the default.
    pub max_rules: Option<usize>,
    /// The most conditions in a rule.
    pub max_conditions: Option<usize>,
    /// The passes in which each rule is set against a replacement and a revision.
    pub passes: u32,
    /// What one bit of a rule costs, against one bit of its errors. More gives fewer rules.
    pub penalty: f64,
    /// From 0, where a rule must be right about most of its rows, to 1, where it need only find
    /// its class more often than chance.
    pub balance: f64,
}

impl Default for RuleList {
    fn default() -> Self {
        Self {
            max_rules: Some(40),
            max_conditions: Some(8),
            passes: 2,
            penalty: 0.75,
            balance: 0.0,
        }
    }
}

/// A fitted [`RuleList`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RuleListModel {
    rules: Vec<Rule>,
}

impl RuleListModel {
    /// The rules in order. The last has no conditions.
    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }
}

impl Learner for RuleList {
    type Model = RuleListModel;

    const NAME: &'static str = "rule_list";
    const FAMILY: &'static str = "rules";
    const READABILITY: Readability = Readability::High;

    fn check(&self, _: &Shape) -> Result<()> {
        let Self { max_rules, max_conditions, passes, penalty, balance } = *self;
        ensure!(max_rules != Some(0), Usage, "max_rules must be 1 or more, or null");
        ensure!(max_conditions != Some(0), Usage, "max_conditions must be 1 or more, or null");
        ensure!(passes <= 100, Usage, "passes must be at most 100, not {passes}");
        ensure!((0.0..=100.0).contains(&penalty), Usage, "penalty must be 0 to 100, not {penalty}");
        ensure!((0.0..=1.0).contains(&balance), Usage, "balance must be 0 to 1, not {balance}");
        Ok(())
    }

    fn cost(&self, shape: &Shape) -> Cost {
        let rows = shape.rows as f64;
        let cells = rows * shape.features as f64 * shape.density;
        let classes = match shape.task {
            Task::Regression => fit::bands(shape.rows),
            Task::Classes(classes) => classes,
        };
        let unlimited = (classes - 1) as f64 * (rows / classes as f64).sqrt() / 6.0;
        let rules = unlimited.min(self.max_rules.map_or(f64::MAX, |most| most as f64));
        let proposals = (rules + 2.0 * (classes as f64).sqrt()) * f64::from(1 + 2 * self.passes);
        let slots = (cells / 4.0)
            .min((100 * shape.features.saturating_sub(shape.categories) + shape.levels) as f64);
        // Classes that outgrow a shared limit are learned twice, the first time more generously.
        let tries = if classes > 2 && unlimited > rules { 3.0 } else { 1.0 };
        let seconds =
            1e-9 * (40.0 * cells + tries * proposals * (3.5 * cells + 25.0 * rows + 100.0 * slots));
        Cost { seconds, bytes: (table::CELL_BYTES + 2.0) * cells + (50.0 + rules) * rows }
    }

    fn fit(&self, fold: &Fold, run: &Run) -> Result<Fit<RuleListModel>> {
        Ok(Fit::plain(RuleListModel { rules: fit::fit(self, fold, run)? }))
    }

    fn portfolio(shape: &Shape) -> Vec<(u32, Self)> {
        let mut portfolio = vec![(34, Self::default())];
        if shape.task != Task::Regression {
            portfolio.push((36, Self { balance: 0.7, ..Self::default() }));
        }
        portfolio
    }

    fn vary(&self, _: &Shape, rng: &mut Generator) -> Option<Self> {
        let balance = (self.balance + rng.random_range(-0.3..0.3)).clamp(0.0, 1.0);
        Some(Self { penalty: nudge(rng, self.penalty, 0.4, 0.2, 2.0), balance, ..self.clone() })
    }
}

/// Writes the outputs of the rule that decides each row. The last rule must have no conditions.
pub fn predict(rules: &[Rule], x: &Matrix, out: &mut [f64]) {
    for (row, out) in x.iter().zip(out.chunks_mut(rules[0].outputs.len())) {
        if let Some((_, rule)) = fired(rules, row).last() {
            out.copy_from_slice(&rule.outputs);
        }
    }
}

impl Predictor for RuleListModel {
    fn predict(&self, x: &Matrix, out: &mut [f64]) {
        predict(&self.rules, x, out);
    }

    fn form(&self) -> Option<Form> {
        Some(Form::of_rules(self.rules.clone(), self.rules[0].outputs.len()))
    }

    fn validate(&self, signature: &Signature) -> Result<()> {
        let has_default = self.rules.last().is_some_and(|rule| rule.conditions.is_empty());
        intact(has_default, "the rule list has no default")?;
        let is_valid = |rule: &Rule| {
            conditions::are_valid(&rule.conditions, signature)
                && rule.outputs.len() == signature.task.outputs()
                && rule.outputs.iter().chain([&rule.coverage]).all(|value| value.is_finite())
                && rule.exceptions.is_empty()
        };
        intact(self.rules.iter().all(is_valid), "a rule makes no sense")
    }
}

//! What a search is asked to do, and the record from which it can be repeated.

use std::str::FromStr;

use gumption_core::{Error, Result, ensure, random};
use gumption_model::{
    Dataset, Readability, Shape,
    metrics::Metric,
    terms::{Appetite, Criterion, Selection},
};
use gumption_neural::Device;
use serde::{Deserialize, Serialize};

use crate::{Aids, Limits, Policy, Recipe};

/// What a search returns.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    /// The best combination of candidates.
    #[default]
    Ensemble,
    /// The best candidate alone, as one model that learned from every row.
    Single,
    /// The same, of the candidates that a person can read whole.
    Readable,
}

impl Choice {
    /// Whether a candidate might be returned alone.
    pub(crate) fn admits(self, recipe: &Recipe) -> bool {
        match self {
            Self::Ensemble => false,
            // A single model may be wanted for updating or exporting, however little it knows yet.
            Self::Single => !matches!(recipe, Recipe::Baseline(_)),
            Self::Readable => recipe.readability() == Readability::High,
        }
    }
}

/// The choices that shape a search. Its seed and deadline come with the run.
#[derive(Debug, Clone)]
pub struct Request {
    /// What to be good at.
    pub metric: Metric,
    /// Of two classes, the one whose precision and recall matter.
    pub positive: usize,
    /// What to return.
    pub choice: Choice,
    /// How probabilities are to become classes.
    pub policy: Policy,
    /// Whether to keep to learners whose models have a form.
    pub needs_form: bool,
    /// Whether to keep to learners whose models go on learning.
    pub updatable: bool,
    /// What terms of text are ranked by, if that is not to be tuned.
    pub terms_by: Option<Criterion>,
    /// How many of them every learner gets, if not as many as suit it.
    pub most_terms: Option<usize>,
    /// What the members may cost together.
    pub limits: Limits,
    /// Names of learners or families; empty for all.
    pub learners: Vec<String>,
    /// Settings that the search may not change.
    pub settings: Vec<Setting>,
    /// The number of folds, if not chosen from the size of the table and the budget.
    pub folds: Option<usize>,
    /// Try exactly this many candidates, planning without the clock.
    pub trials: Option<usize>,
    /// Repeat this search instead of planning one.
    pub replay: Option<Record>,
    /// Where networks are trained.
    pub device: Device,
    /// The threads at hand.
    pub threads: usize,
    /// Rows that the caller will predict with the result before the deadline.
    pub rows_to_predict: usize,
}

/// One setting of one learner, written `LEARNER.NAME=VALUE`.
#[derive(Debug, Clone, PartialEq)]
pub struct Setting {
    learner: String,
    name: String,
    value: serde_json::Value,
}

impl FromStr for Setting {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts =
            text.split_once('=').and_then(|(key, value)| Some((key.split_once('.')?, value)));
        let Some(((learner, name), value)) = parts else {
            return Err(Error::Usage("write LEARNER.NAME=VALUE, as in boosting.leaves=15".into()));
        };
        let value = serde_json::from_str(value).unwrap_or_else(|_| value.into());
        Recipe::from_settings(learner, serde_json::json!({ name: value }))?;
        Ok(Self { learner: learner.into(), name: name.into(), value })
    }
}

impl Request {
    /// The learners that were asked for, the baseline first.
    pub(super) fn recipes(&self) -> Result<Vec<Recipe>> {
        let named: Vec<Vec<Recipe>> =
            self.learners.iter().map(|word| Recipe::named(word)).collect::<Result<_>>()?;
        let is_wanted = |recipe: &Recipe| {
            let mut named = named.iter().flatten();
            self.learners.is_empty()
                || matches!(recipe, Recipe::Baseline(_))
                || named.any(|n| n.name() == recipe.name())
        };
        let recipes: Vec<Recipe> = Recipe::all().into_iter().filter(is_wanted).collect();
        ensure!(
            recipes.len() > 1,
            Usage,
            "the baseline always runs; name a learner to compare with it"
        );
        let readable = Recipe::all().into_iter().skip(1).filter(|r| Choice::Readable.admits(r));
        ensure!(
            self.choice != Choice::Readable || recipes[1..].iter().any(|r| self.choice.admits(r)),
            Usage,
            "none of those learners can be read whole; {} can\nhelp: --single returns one model of any learner",
            readable.map(|recipe| recipe.name()).collect::<Vec<_>>().join(", ")
        );
        for Setting { learner, .. } in &self.settings {
            let is_used = recipes.iter().any(|recipe| recipe.name() == learner);
            ensure!(is_used, Usage, "--set names {learner}, which --learners leaves out");
        }
        Ok(recipes)
    }

    /// Whether nothing is asked of the model but its answers, so that any aid may serve it.
    pub(super) fn is_open(&self) -> bool {
        self.choice == Choice::Ensemble
            && self.learners.is_empty()
            && !(self.needs_form || self.updatable)
    }

    /// How a learner's terms are chosen, `by` some criterion unless the request names one.
    pub(super) fn selection(
        &self,
        recipe: &Recipe,
        shape: &Shape,
        by: Option<Criterion>,
    ) -> Option<Selection> {
        let usual = match recipe.appetite() {
            _ if shape.terms == 0 => return None,
            _ if matches!(recipe, Recipe::Baseline(_) | Recipe::Formula(_)) => return None,
            Appetite::All if self.most_terms.is_none() => return None,
            // It favours common terms, on which alone a tree can split.
            Appetite::Few => Criterion::MutualInformation,
            Appetite::Counts | Appetite::All => Criterion::ChiSquared,
        };
        Some(Selection { by: self.terms_by.or(by).unwrap_or(usual), most: self.most_terms })
    }

    /// A recipe as this request wants it, or why it cannot be used.
    pub(super) fn adapt(&self, recipe: Recipe, data: &Dataset, shape: &Shape) -> Result<Recipe> {
        let is_constrained = data.monotone.iter().any(|&direction| direction != 0);
        ensure!(
            recipe.is_monotone() || !is_constrained,
            Unsupported,
            "it cannot keep a monotone constraint"
        );
        ensure!(recipe.has_form() || !self.needs_form, Unsupported, "it cannot be exported");
        ensure!(recipe.is_updatable() || !self.updatable, Unsupported, "it cannot go on learning");
        let unsuited = || Error::Unsupported(format!("it cannot aim at {}", self.metric));
        let mut recipe = recipe.aimed_at(self.metric).ok_or_else(unsuited)?;
        if let Some(parts) = self.limits.parts_for_one() {
            recipe = recipe.shrunk_to(parts, shape);
        }
        match &mut recipe {
            Recipe::Network(network) => network.device = self.device,
            Recipe::Mlp(network) => network.device = self.device,
            _ => {}
        }
        for setting in &self.settings {
            if setting.learner == recipe.name() {
                let mut settings = recipe.settings();
                settings[&setting.name] = setting.value.clone();
                recipe = Recipe::from_settings(recipe.name(), settings)?;
            }
        }
        recipe.check(shape)?;
        Ok(recipe)
    }
}

/// How the rows are split for validation.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Folding {
    /// The rows are dealt into this many parts.
    pub parts: usize,
    /// This many of the parts take a turn at validating.
    pub used: usize,
}

/// One candidate, exactly as it ran.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Ran {
    /// Its place in the search, from which its seeds come.
    pub number: usize,
    pub recipe: Recipe,
    #[serde(default)]
    pub aids: Aids,
    pub row_share: f64,
    /// For each fold, where the clock stopped it.
    pub step_limits: Vec<Option<u32>>,
    /// Whether it learned again from every row.
    pub refitted: bool,
}

/// What a search ran, in enough detail to get the same model without the clock.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Record {
    /// The seed of the run.
    pub seed: u64,
    /// What it aimed at.
    pub metric: Metric,
    /// What it returned.
    pub choice: Choice,
    /// How it decided.
    pub policy: Policy,
    /// The limit on the size of its forms.
    pub most_parts: Option<usize>,
    /// Whether it kept to learners that go on learning.
    #[serde(default)]
    pub updatable: bool,
    /// Whether it kept to learners that can be exported.
    #[serde(default)]
    pub needs_form: bool,
    pub(crate) fingerprint: u64,
    pub(crate) folding: Folding,
    pub(crate) candidates: Vec<Ran>,
}

/// A digest of the targets, the structure and a sample of the features.
pub(crate) fn fingerprint(data: &Dataset) -> u64 {
    const SAMPLED_CELLS: usize = 1 << 20;
    let cells = data.x.values();
    // An odd stride visits every column of most tables.
    let cells = cells.iter().step_by((cells.len() / SAMPLED_CELLS) | 1);
    let numbers = cells.chain(&data.y).chain(data.weights.iter().chain(&data.times).flatten());
    let words = numbers.map(|number| if number.is_nan() { 1 } else { number.to_bits() });
    let words = words.chain(data.groups.iter().flatten().map(|&group| group.into()));
    words.chain(data.monotone.iter().map(|&direction| direction as u64)).fold(0, random::mix)
}

//! Every learner, under the name that users, trials and model files know it by.

use gumption_core::{Error, Result, Run, random::Generator};
use gumption_model::{
    Cost, Fit, Fold, Learner, Matrix, Predictor, Readability, Row, Shape, Signature, form::Form,
    metrics::Metric, terms::Appetite,
};
use serde::{Deserialize, Serialize};

macro_rules! registry {
    ($($variant:ident($learner:ty),)+) => {
        /// A learner with its settings.
        #[derive(Debug, Clone, Serialize, Deserialize)]
        #[serde(tag = "learner", content = "settings", rename_all = "snake_case")]
        #[allow(missing_docs)]
        pub enum Recipe {
            $($variant($learner),)+
        }

        /// A model of any learner.
        #[derive(Debug, Clone, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        #[allow(missing_docs)]
        pub enum Fitted {
            $($variant(Box<<$learner as Learner>::Model>),)+
            /// Any of those, on a choice of the terms of text.
            Narrowed(Box<crate::Narrowed>),
            /// Any of those, with derived features too.
            Widened(Box<crate::Widened>),
        }

        impl Recipe {
            /// Every learner with its default settings.
            pub fn all() -> Vec<Self> {
                vec![$(Self::$variant(Default::default()),)+]
            }

            fn facts(&self) -> Facts {
                match self { $(Self::$variant(_) => Facts::of::<$learner>(),)+ }
            }

            /// See [`Learner::check`].
            pub fn check(&self, shape: &Shape) -> Result<()> {
                match self { $(Self::$variant(learner) => learner.check(shape),)+ }
            }

            /// See [`Learner::aimed_at`].
            pub fn aimed_at(self, metric: Metric) -> Option<Self> {
                match self { $(Self::$variant(learner) => learner.aimed_at(metric).map(Self::$variant),)+ }
            }

            /// See [`Learner::shrunk_to`].
            pub fn shrunk_to(self, parts: usize, shape: &Shape) -> Self {
                match self { $(Self::$variant(learner) => Self::$variant(learner.shrunk_to(parts, shape)),)+ }
            }

            /// See [`Learner::cost`].
            pub fn cost(&self, shape: &Shape) -> Cost {
                match self { $(Self::$variant(learner) => learner.cost(shape),)+ }
            }

            /// See [`Learner::fit`].
            pub fn fit(&self, fold: &Fold, run: &Run) -> Result<Fit<Fitted>> {
                match self {$(
                    Self::$variant(learner) => {
                        let Fit { model, curve, cut_short } = learner.fit(fold, run)?;
                        Ok(Fit { model: Fitted::$variant(Box::new(model)), curve, cut_short })
                    }
                )+}
            }

            /// See [`Learner::portfolio`].
            pub fn portfolio(&self, shape: &Shape) -> Vec<(u32, Self)> {
                match self {$(
                    Self::$variant(_) => {
                        let entries = <$learner>::portfolio(shape).into_iter();
                        entries.map(|(place, learner)| (place, Self::$variant(learner))).collect()
                    }
                )+}
            }

            /// See [`Learner::vary`].
            pub fn vary(&self, shape: &Shape, rng: &mut Generator) -> Option<Self> {
                match self { $(Self::$variant(learner) => learner.vary(shape, rng).map(Self::$variant),)+ }
            }
        }

        impl Fitted {
            /// Its learner, with default settings.
            pub fn learner(&self) -> Recipe {
                match self {
                    $(Self::$variant(_) => Recipe::$variant(Default::default()),)+
                    Self::Narrowed(narrowed) => narrowed.model.learner(),
                    Self::Widened(widened) => widened.model.learner(),
                }
            }

            fn inner(&self) -> &dyn Predictor {
                match self {
                    $(Self::$variant(model) => &**model,)+
                    Self::Narrowed(model) => &**model,
                    Self::Widened(model) => &**model,
                }
            }

            fn inner_mut(&mut self) -> &mut dyn Predictor {
                match self {
                    $(Self::$variant(model) => &mut **model,)+
                    Self::Narrowed(model) => &mut **model,
                    Self::Widened(model) => &mut **model,
                }
            }
        }
    };
}

impl Fitted {
    /// Whether [`Predictor::form`] would give one.
    pub fn has_form(&self) -> bool {
        self.learner().has_form() && !matches!(self, Self::Widened(_))
    }
}

impl Predictor for Fitted {
    fn predict(&self, x: &Matrix, out: &mut [f64]) {
        self.inner().predict(x, out);
    }

    fn settle(&mut self, step: usize) {
        self.inner_mut().settle(step);
    }

    fn update(&mut self, row: Row, y: f64, weight: f64) {
        self.inner_mut().update(row, y, weight);
    }

    fn learn_more(&mut self, fold: &Fold, earlier: f64, run: &Run) -> Result<()> {
        self.inner_mut().learn_more(fold, earlier, run)
    }

    fn form(&self) -> Option<Form> {
        self.inner().form()
    }

    fn validate(&self, signature: &Signature) -> Result<()> {
        self.inner().validate(signature)
    }
}

// Each variant is its learner's name in camel case; model files store it.
registry! {
    Baseline(crate::baseline::Baseline),
    TextSvm(gumption_classic::TextSvm),
    Boosting(gumption_boost::LeafWise),
    ObliviousBoosting(gumption_boost::Oblivious),
    Tree(gumption_forest::DecisionTree),
    RandomForest(gumption_forest::RandomForest),
    ExtraTrees(gumption_forest::ExtraTrees),
    Linear(gumption_classic::Linear),
    Ridge(gumption_classic::Ridge),
    ElasticNet(gumption_classic::ElasticNet),
    Logistic(gumption_classic::Logistic),
    LinearSvm(gumption_classic::LinearSvm),
    RbfSvm(gumption_classic::RbfSvm),
    GaussianNb(gumption_classic::GaussianNb),
    CategoricalNb(gumption_classic::CategoricalNb),
    MultinomialNb(gumption_classic::MultinomialNb),
    ComplementNb(gumption_classic::ComplementNb),
    TreeAugmentedNb(gumption_classic::TreeAugmentedNb),
    Neighbours(gumption_classic::Neighbours),
    SmallTree(gumption_forest::SmallTree),
    SparseLinear(gumption_classic::SparseLinear),
    Additive(gumption_additive::Additive),
    Scorecard(gumption_additive::Scorecard),
    RuleList(gumption_rules::RuleList),
    IncrementalTree(gumption_rules::IncrementalTree),
    HoeffdingTree(gumption_rules::HoeffdingTree),
    ExceptionRules(gumption_rules::ExceptionRules),
    Network(gumption_neural::TableNetwork),
    Mlp(gumption_neural::Mlp),
    Formula(gumption_formula::Formula),
}

struct Facts {
    name: &'static str,
    family: &'static str,
    readability: Readability,
    monotone: bool,
    incremental: bool,
    has_form: bool,
    online: bool,
    updatable: bool,
    appetite: Appetite,
}

impl Facts {
    fn of<L: Learner>() -> Self {
        Self {
            name: L::NAME,
            family: L::FAMILY,
            readability: L::READABILITY,
            monotone: L::MONOTONE,
            incremental: L::INCREMENTAL,
            has_form: L::HAS_FORM,
            online: L::ONLINE,
            updatable: L::UPDATABLE,
            appetite: L::APPETITE,
        }
    }
}

impl Recipe {
    /// The learner of this name, or else those of this family.
    pub fn named(word: &str) -> Result<Vec<Self>> {
        let word = word.trim().replace('-', "_");
        let with =
            |key: fn(&Self) -> &str| Self::all().into_iter().filter(|r| key(r) == word).collect();
        let by_name: Vec<Self> = with(|recipe| recipe.name());
        let found = if by_name.is_empty() { with(|recipe| recipe.family()) } else { by_name };
        if found.is_empty() {
            let names: Vec<_> = Self::all().iter().map(Self::name).collect();
            return Err(Error::Usage(format!(
                "`{word}` is not a learner; choose from {}",
                names.join(", ")
            )));
        }
        Ok(found)
    }

    /// See [`Learner::NAME`].
    pub fn name(&self) -> &'static str {
        self.facts().name
    }

    /// See [`Learner::FAMILY`].
    pub fn family(&self) -> &'static str {
        self.facts().family
    }

    /// See [`Learner::READABILITY`].
    pub fn readability(&self) -> Readability {
        self.facts().readability
    }

    /// See [`Learner::MONOTONE`].
    pub fn is_monotone(&self) -> bool {
        self.facts().monotone
    }

    /// See [`Learner::INCREMENTAL`].
    pub fn is_incremental(&self) -> bool {
        self.facts().incremental
    }

    /// See [`Learner::HAS_FORM`].
    pub fn has_form(&self) -> bool {
        self.facts().has_form
    }

    /// See [`Learner::ONLINE`].
    pub fn is_online(&self) -> bool {
        self.facts().online
    }

    /// See [`Learner::UPDATABLE`].
    pub fn is_updatable(&self) -> bool {
        self.facts().updatable
    }

    /// See [`Learner::APPETITE`].
    pub fn appetite(&self) -> Appetite {
        self.facts().appetite
    }

    /// The settings as a JSON object.
    pub fn settings(&self) -> serde_json::Value {
        serde_json::to_value(self).map(|mut both| both["settings"].take()).unwrap_or_default()
    }

    /// A learner from its name and a JSON object of the settings that differ from its defaults.
    pub fn from_settings(name: &str, settings: serde_json::Value) -> Result<Self> {
        let both = serde_json::json!({ "learner": name, "settings": settings });
        serde_json::from_value(both)
            .map_err(|cause| Error::Usage(format!("in the settings of {name}: {cause}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_learner_is_stored_under_its_own_name() {
        for recipe in Recipe::all() {
            let again = Recipe::from_settings(recipe.name(), recipe.settings()).unwrap();
            assert_eq!((again.name(), again.settings()), (recipe.name(), recipe.settings()));
        }
    }

    #[test]
    fn every_learner_refuses_an_unknown_setting() {
        for recipe in Recipe::all() {
            let error = Recipe::from_settings(recipe.name(), serde_json::json!({ "colour": 1 }));
            assert!(error.unwrap_err().to_string().contains("colour"), "{}", recipe.name());
        }
    }
}

//! The settings of the learners. Those that scikit-learn has keep its names and meanings.

use gumption_core::{Result, ensure};
use serde::{Deserialize, Serialize};

/// How mixed the classes of a node are. A numeric target always uses squared error.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Criterion {
    /// The chance that two rows differ in class.
    Gini,
    /// Shannon entropy, in bits.
    Entropy,
}

/// A number of rows. An integer parses as a count, and a number with a point as a share.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Amount {
    /// This many.
    Count(usize),
    /// This share of the training rows.
    Share(f64),
}

impl Amount {
    /// The count, with a share rounded up.
    pub(crate) fn of(self, rows: usize) -> usize {
        match self {
            Self::Count(count) => count,
            Self::Share(share) => (share * rows as f64).ceil() as usize,
        }
    }

    fn check(self, name: &str, least: usize) -> Result<()> {
        let is_valid = match self {
            Self::Count(count) => (least..=1 << 30).contains(&count),
            Self::Share(share) => share > 0.0 && share <= 1.0,
        };
        ensure!(
            is_valid,
            Usage,
            "{name} must be a count from {least} to 2^30 or a share in (0, 1]"
        );
        Ok(())
    }
}

/// How many features each split chooses among.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MaxFeatures {
    /// Every feature.
    All,
    /// The square root of their number.
    Sqrt,
    /// The binary logarithm of their number.
    Log2,
    /// This many.
    #[serde(untagged)]
    Count(usize),
    /// This share.
    #[serde(untagged)]
    Share(f64),
}

impl MaxFeatures {
    /// The count, rounded down but at least one.
    pub(crate) fn of(self, features: usize) -> usize {
        let count = match self {
            Self::All => features,
            Self::Sqrt => features.isqrt(),
            Self::Log2 => features.max(1).ilog2() as usize,
            Self::Count(count) => count,
            Self::Share(share) => (share * features as f64) as usize,
        };
        count.min(features).max(1)
    }
}

/// Which thresholds a split tries for each feature.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Thresholds {
    /// All of them.
    Exact,
    /// All of them in a small node; in a large one, up to 256 spread over the node's own range.
    Coarse,
    /// One at random.
    Random,
}

/// What a learner adds to the settings that all have.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Method {
    pub thresholds: Thresholds,
    pub trees: usize,
    pub bootstrap: bool,
    pub max_samples: Option<Amount>,
    /// Whether a category's rare levels, and any beyond `max_levels`, are taken as one.
    pub lumps_levels: bool,
}

impl Method {
    /// The rows that each bootstrap sample draws, from rows of this total weight.
    pub fn draws(&self, rows: usize, weight: f64) -> usize {
        match self.max_samples {
            None => rows,
            Some(Amount::Count(count)) => count,
            // So many draws already follow the weights closely.
            Some(Amount::Share(share)) => {
                ((share * weight) as usize).clamp(1, (100 * rows).clamp(1, 1 << 30))
            }
        }
    }
}

/// Declares a struct with the common settings; serde cannot both flatten and refuse unknown ones.
macro_rules! with_common_settings {
    ($(#[$meta:meta])* $visibility:vis $name:ident { $($own:tt)* }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, PartialEq)]
        $visibility struct $name {
            $($own)*
            /// The impurity that splits reduce.
            pub criterion: Criterion,
            /// The most splits between the root and a leaf.
            pub max_depth: Option<usize>,
            /// The fewest rows in a node that is split.
            pub min_samples_split: Amount,
            /// The fewest rows in a leaf.
            pub min_samples_leaf: Amount,
            /// The least share of the total weight in a leaf.
            pub min_weight_fraction_leaf: f64,
            /// The features drawn for each split; more are drawn while all are constant.
            pub max_features: MaxFeatures,
            /// The most leaves in a tree, which then makes its best splits first.
            pub max_leaf_nodes: Option<usize>,
            /// The least fall in impurity, times the node's share of the weight, worth a split.
            pub min_impurity_decrease: f64,
            /// The price of a leaf in cost-complexity pruning, in the same units.
            pub ccp_alpha: f64,
            /// Categories with more levels than this are replaced by ordered target statistics.
            pub max_levels: usize,
            /// Whether to smooth probabilities so that none is zero, deny nearly weightless rows a
            /// leaf, and save leaves in single precision. If not, leaves are plainly averaged.
            pub calibrate: bool,
        }
    };
}

macro_rules! learner_settings {
    (
        $(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $field:ident: $type:ty = $value:expr,)* }
        max_features = $max_features:expr
    ) => {
        with_common_settings! {
            $(#[$meta])*
            #[derive(Serialize, Deserialize)]
            #[serde(default, deny_unknown_fields)]
            pub $name { $($(#[$doc])* pub $field: $type,)* }
        }

        impl Default for $name {
            fn default() -> Self {
                Self {
                    $($field: $value,)*
                    criterion: Criterion::Gini,
                    max_depth: None,
                    min_samples_split: Amount::Count(2),
                    min_samples_leaf: Amount::Count(1),
                    min_weight_fraction_leaf: 0.0,
                    max_features: $max_features,
                    max_leaf_nodes: None,
                    min_impurity_decrease: 0.0,
                    ccp_alpha: 0.0,
                    max_levels: FEW_LEVELS,
                    calibrate: true,
                }
            }
        }

        impl $name {
            pub(crate) fn plan(&self) -> Plan {
                Plan {
                    method: self.method(),
                    criterion: self.criterion,
                    max_depth: self.max_depth,
                    min_samples_split: self.min_samples_split,
                    min_samples_leaf: self.min_samples_leaf,
                    min_weight_fraction_leaf: self.min_weight_fraction_leaf,
                    max_features: self.max_features,
                    max_leaf_nodes: self.max_leaf_nodes,
                    min_impurity_decrease: self.min_impurity_decrease,
                    ccp_alpha: self.ccp_alpha,
                    max_levels: self.max_levels,
                    calibrate: self.calibrate,
                }
            }
        }
    };
}

macro_rules! forest_settings {
    ($(#[$meta:meta])* $name:ident, bootstrap = $bootstrap:expr, $thresholds:expr) => {
        learner_settings! {
            $(#[$meta])* $name {
                /// The number of trees.
                n_estimators: usize = 100,
                /// Whether each tree learns from rows drawn with replacement, in proportion to weight.
                bootstrap: bool = $bootstrap,
                /// The rows that each tree draws, if not as many as there are. Needs `bootstrap`.
                max_samples: Option<Amount> = None,
            }
            max_features = MaxFeatures::Sqrt
        }

        impl $name {
            fn method(&self) -> Method {
                let Self { n_estimators: trees, bootstrap, max_samples, .. } = *self;
                Method { thresholds: $thresholds(bootstrap), trees, bootstrap, max_samples, lumps_levels: false }
            }
        }
    };
}

/// Ordering more levels than this by their own targets lets a tree memorise the rare ones.
const FEW_LEVELS: usize = 32;
/// The most levels that a small tree tells apart, and so may have to list.
const NAMED_LEVELS: usize = 20;
const MOST_TREES: usize = 1_000_000;

with_common_settings! {
    /// Any of the learners, as the grower sees it.
    pub(crate) Plan { pub method: Method, }
}

learner_settings! {
    /// One tree with exact thresholds and cost-complexity pruning.
    ///
    /// Given validation rows, its dial runs from the strongest pruning to `ccp_alpha`.
    DecisionTree {
        /// Whether to try one random threshold for each feature instead of all of them.
        random_thresholds: bool = false,
    }
    max_features = MaxFeatures::All
}

impl DecisionTree {
    fn method(&self) -> Method {
        let thresholds =
            if self.random_thresholds { Thresholds::Random } else { Thresholds::Exact };
        Method { thresholds, trees: 1, bootstrap: false, max_samples: None, lumps_levels: false }
    }
}

/// A tree of so few leaves that it can be read whole. It makes its best splits first.
///
/// Given validation rows, its dial prunes it further.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SmallTree {
    /// The most leaves.
    pub max_leaf_nodes: usize,
    /// The most splits between the root and a leaf.
    pub max_depth: usize,
    /// The fewest rows in a leaf.
    pub min_samples_leaf: Amount,
    /// The impurity that splits reduce.
    pub criterion: Criterion,
}

impl Default for SmallTree {
    fn default() -> Self {
        let (min_samples_leaf, criterion) = (Amount::Count(3), Criterion::Entropy);
        Self { max_leaf_nodes: 20, max_depth: 7, min_samples_leaf, criterion }
    }
}

impl SmallTree {
    pub(crate) fn plan(&self) -> Plan {
        let Self { max_leaf_nodes, max_depth, min_samples_leaf, criterion } = *self;
        let (max_leaf_nodes, max_depth) = (Some(max_leaf_nodes), Some(max_depth));
        let plan = DecisionTree::default().plan();
        let (method, max_levels) = (Method { lumps_levels: true, ..plan.method }, NAMED_LEVELS);
        Plan { method, max_levels, max_leaf_nodes, max_depth, min_samples_leaf, criterion, ..plan }
    }
}

forest_settings! {
    /// The mean of trees grown on bootstrap samples, each split choosing among a few features.
    ///
    /// Given validation rows and classes, its dial sharpens or smooths the votes.
    RandomForest, bootstrap = true,
    |bootstrap| if bootstrap { Thresholds::Coarse } else { Thresholds::Exact }
}

forest_settings! {
    /// The mean of trees whose splits choose among one random threshold for each of a few features.
    ///
    /// Given validation rows and classes, its dial sharpens or smooths the votes.
    ExtraTrees, bootstrap = false, |_| Thresholds::Random
}

impl Plan {
    /// Rejects settings that mean nothing.
    pub fn check(&self) -> Result<()> {
        let Method { trees, bootstrap, max_samples, .. } = self.method;
        ensure!((1..=MOST_TREES).contains(&trees), Usage, "n_estimators must be 1 to {MOST_TREES}");
        if let Some(samples) = max_samples {
            ensure!(bootstrap, Usage, "max_samples needs bootstrap");
            samples.check("max_samples", 1)?;
        }
        self.min_samples_split.check("min_samples_split", 2)?;
        self.min_samples_leaf.check("min_samples_leaf", 1)?;
        match self.max_features {
            MaxFeatures::Count(count) => Amount::Count(count).check("max_features", 1)?,
            MaxFeatures::Share(share) => Amount::Share(share).check("max_features", 1)?,
            _ => {}
        }
        ensure!(self.max_depth != Some(0), Usage, "max_depth must be at least 1");
        let leaves = self.max_leaf_nodes.unwrap_or(2);
        ensure!(leaves >= 2, Usage, "max_leaf_nodes must be at least 2");
        let is_share = (0.0..=0.5).contains(&self.min_weight_fraction_leaf);
        ensure!(is_share, Usage, "min_weight_fraction_leaf must be 0 to 0.5");
        for (name, price) in
            [("min_impurity_decrease", self.min_impurity_decrease), ("ccp_alpha", self.ccp_alpha)]
        {
            ensure!(price >= 0.0 && price.is_finite(), Usage, "{name} must be zero or more");
        }
        Ok(())
    }
}

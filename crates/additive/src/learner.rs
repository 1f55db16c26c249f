//! The two learners as the planner sees them: free shapes, and shapes short enough to print.

use gumption_core::{
    Result, Run, ensure,
    random::{Generator, Rng, nudge},
};
use gumption_model::{Cost, Fit, Fold, Learner, Readability, Shape};
use serde::{Deserialize, Serialize};

use crate::{AdditiveModel, fit::fit};

const MOST_BINS: usize = 16_384;
const MOST_BAGS: usize = 1000;

macro_rules! settings {
    ($(#[$meta:meta])* $name:ident { $($field:ident: $value:expr),+ }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            /// The most columns that get a shape.
            pub max_columns: Option<usize>,
            /// The most steps in a column's shape, besides that of a missing cell.
            pub max_steps: Option<usize>,
            /// The pairs of columns that get a table. More than two classes get none.
            pub pairs: usize,
            /// The most bins of a number.
            pub bins: usize,
            /// The runs that are averaged. Each holds out other rows, on which they stop together.
            pub bags: usize,
            /// The share of each step that is taken.
            pub rate: f64,
            /// The most rounds in each stage. A round has as many visits as there are tables.
            pub rounds: usize,
            /// The rounds without progress that end a stage.
            pub patience: usize,
        }

        impl Default for $name {
            fn default() -> Self {
                Self { bags: 8, rounds: 2000, patience: 15, $($field: $value),+ }
            }
        }
    };
}

settings! {
    /// A fine shape for each column and a few pairs, to be read as charts.
    Additive { max_columns: Some(100), max_steps: None, pairs: 10, bins: 1024, rate: 0.05 }
}

settings! {
    /// A few columns in a few steps each: a table of points that fits a page.
    Scorecard { max_columns: Some(12), max_steps: Some(7), pairs: 2, bins: 128, rate: 0.1 }
}

impl Additive {
    fn plan(&self) -> Self {
        self.clone()
    }
}

impl Scorecard {
    fn plan(&self) -> Additive {
        let Self { max_columns, max_steps, pairs, bins, bags, rate, rounds, patience } = *self;
        Additive { max_columns, max_steps, pairs, bins, bags, rate, rounds, patience }
    }
}

fn check(settings: &Additive) -> Result<()> {
    let Additive { max_columns, max_steps, bins, bags, rate, rounds, patience, .. } = *settings;
    ensure!(max_columns != Some(0), Usage, "max_columns must be at least 1");
    ensure!(max_steps.is_none_or(|steps| steps >= 2), Usage, "max_steps must be at least 2");
    ensure!((2..=MOST_BINS).contains(&bins), Usage, "bins must be 2 to {MOST_BINS}");
    ensure!((1..=MOST_BAGS).contains(&bags), Usage, "bags must be 1 to {MOST_BAGS}");
    ensure!(rate > 0.0 && rate <= 1.0, Usage, "rate must be above 0 and at most 1");
    ensure!(rounds > 0 && patience > 0, Usage, "rounds and patience must be at least 1");
    Ok(())
}

fn cost(settings: &Additive, shape: &Shape) -> Cost {
    let (rows, scores) = (shape.rows as f64, shape.task.scores() as f64);
    let offered = shape.features.min(shape.common_features.max(1000)) as f64;
    let tables = settings.max_columns.map_or(offered, |most| offered.min(most as f64));
    let cells = rows.min(settings.bins as f64 / 2.0);
    let visit = scores * (3.0 * rows + 40.0 * cells) + 2000.0;
    let visits = settings.bags as f64 * (tables + settings.pairs as f64) * 10.0 / settings.rate;
    Cost {
        seconds: 1e-9 * (visit * (visits + 6.0 * offered) + 40.0 * rows * offered),
        bytes: rows * (4.0 * offered + 4.0 * settings.bags as f64 * (2.0 + scores)),
    }
}

macro_rules! learner {
    ($type:ident, $name:literal, $readability:ident, $place:literal) => {
        impl Learner for $type {
            type Model = AdditiveModel;
            const NAME: &'static str = $name;
            const FAMILY: &'static str = "additive";
            const READABILITY: Readability = Readability::$readability;

            fn check(&self, _: &Shape) -> Result<()> {
                check(&self.plan())
            }

            fn shrunk_to(self, parts: usize, shape: &Shape) -> Self {
                let tables = shape.features.min(self.max_columns.unwrap_or(usize::MAX))
                    * shape.task.scores();
                let pairs = if self.max_steps.is_some() { self.pairs } else { 0 };
                Self { pairs, bins: self.bins.min(parts / tables.max(1)).clamp(2, 64), ..self }
            }

            fn cost(&self, shape: &Shape) -> Cost {
                cost(&self.plan(), shape)
            }

            fn fit(&self, fold: &Fold, run: &Run) -> Result<Fit<AdditiveModel>> {
                fit(&self.plan(), fold, run).map(Fit::plain)
            }

            fn portfolio(shape: &Shape) -> Vec<(u32, Self)> {
                let mut learner = Self::default();
                let is_slow = |learner: &Self| learner.cost(shape).seconds > shape.seconds / 2.0;
                while learner.bags > 1 && is_slow(&learner) {
                    learner.bags /= 2;
                }
                if is_slow(&learner) {
                    learner.rate *= 2.5;
                }
                vec![($place, learner)]
            }

            fn vary(&self, _: &Shape, rng: &mut Generator) -> Option<Self> {
                let pairs = rng.random_range(0..=3 * Self::default().pairs / 2);
                Some(Self { pairs, rate: nudge(rng, self.rate, 0.4, 0.02, 0.3), ..self.clone() })
            }
        }
    };
}

learner!(Additive, "additive", Medium, 36);
learner!(Scorecard, "scorecard", High, 60);

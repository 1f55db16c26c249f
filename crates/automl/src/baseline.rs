//! Guessing the average: the score that any learner has to beat.

use gumption_core::{Result, Run, random::Generator};
use gumption_model::{
    Cost, Fit, Fold, Learner, Matrix, Predictor, Readability, Shape, Signature,
    file::intact,
    form::{Body, Form},
    metrics::Metric,
    terms::Appetite,
};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Baseline {}

/// The mean of the target, or the share of each class.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Average(Vec<f64>);

impl Learner for Baseline {
    type Model = Average;

    const NAME: &'static str = "baseline";
    const FAMILY: &'static str = "baseline";
    const READABILITY: Readability = Readability::High;
    const MONOTONE: bool = true;
    const UPDATABLE: bool = true;
    const APPETITE: Appetite = Appetite::All;

    fn check(&self, _: &Shape) -> Result<()> {
        Ok(())
    }

    fn aimed_at(self, _: Metric) -> Option<Self> {
        Some(self)
    }

    fn cost(&self, shape: &Shape) -> Cost {
        Cost { seconds: shape.rows as f64 * 3e-9, bytes: 0.0 }
    }

    fn fit(&self, fold: &Fold, _: &Run) -> Result<Fit<Average>> {
        Ok(Fit::plain(Average(fold.data.average(fold.train))))
    }

    fn portfolio(_: &Shape) -> Vec<(u32, Self)> {
        vec![(0, Self {})]
    }

    fn vary(&self, _: &Shape, _: &mut Generator) -> Option<Self> {
        None
    }
}

impl Predictor for Average {
    fn predict(&self, _: &Matrix, out: &mut [f64]) {
        out.chunks_mut(self.0.len()).for_each(|row| row.copy_from_slice(&self.0));
    }

    fn learn_more(&mut self, fold: &Fold, earlier: f64, _: &Run) -> Result<()> {
        let (share, own) =
            (fold.weight() / (fold.weight() + earlier), fold.data.average(fold.train));
        self.0.iter_mut().zip(own).for_each(|(mean, own)| *mean += share * (own - *mean));
        Ok(())
    }

    fn form(&self) -> Option<Form> {
        Some(Form { base: self.0.clone(), body: Body::Terms(Vec::new()), link: Vec::new() })
    }

    fn validate(&self, signature: &Signature) -> Result<()> {
        let is_finite = self.0.iter().all(|value| value.is_finite());
        intact(is_finite && self.0.len() == signature.task.outputs(), "the baseline makes no sense")
    }
}

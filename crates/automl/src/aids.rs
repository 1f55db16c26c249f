//! What may surround any learner's fit: a choice of terms, derived features, and rows with no target.
//!
//! Self-training is that of Yarowsky (1995), "Unsupervised word sense disambiguation rivaling
//! supervised methods", with each class kept to its share of the labelled rows.

use gumption_core::{Error, Result, Run};
use gumption_model::{
    Dataset, Fit, Fold, Matrix, Predictor, Row, Signature, Task, best_step,
    folds::Structure,
    form::Form,
    predict_all,
    terms::{Narrowing, Selection},
};
use serde::{Deserialize, Serialize};

use crate::{Fitted, Recipe, Widened, derived::invent};

/// The share of the rows with no target that each round of self-training takes in.
const ROUNDS: [f64; 2] = [0.4, 0.8];
/// The share of the training rows on which a teacher's dial is set.
const TEACHER_HOLDOUT: f64 = 0.12;
/// What a guessed row counts for, beside one that has its target.
const GUESS_WEIGHT: f64 = 0.3;
/// Fewer rows with no target than this, or than a tenth of the others, could change nothing.
const FEWEST_UNLABELLED: usize = 20;

/// How a candidate's fits differ from its learner's own.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Aids {
    /// How its terms are chosen, if it does not get them all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub terms: Option<Selection>,
    /// Whether it learns from its own guesses for the rows that have no target.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub self_trained: bool,
    /// Whether it also gets ratios, sums and crosses of pairs of features.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub derived: bool,
}

/// A model that reads only some of the features.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Narrowed {
    narrowing: Narrowing,
    pub(crate) model: Fitted,
}

impl Predictor for Narrowed {
    fn predict(&self, x: &Matrix, out: &mut [f64]) {
        self.model.predict(&self.narrowing.rows(x.iter()), out);
    }

    fn settle(&mut self, step: usize) {
        self.model.settle(step);
    }

    fn update(&mut self, row: Row, y: f64, weight: f64) {
        self.model.update(self.narrowing.rows([row].into_iter()).row(0), y, weight);
    }

    fn learn_more(&mut self, fold: &Fold, earlier: f64, run: &Run) -> Result<()> {
        self.narrowing.within(fold, |fold| self.model.learn_more(fold, earlier, run))
    }

    fn form(&self) -> Option<Form> {
        Some(self.model.form()?.renumbered(self.narrowing.features()))
    }

    fn validate(&self, signature: &Signature) -> Result<()> {
        self.narrowing.validate(signature)?;
        self.model.validate(&self.narrowing.signature(signature))
    }
}

/// The number of rows that self-training could take in.
pub fn unlabelled_rows(data: &Dataset) -> usize {
    let suits = data.task() != Task::Regression && data.times.is_none();
    let rows = data.unlabelled.as_ref().filter(|_| suits).map_or(0, Matrix::rows);
    if rows >= FEWEST_UNLABELLED.max(data.rows() / 10) { rows } else { 0 }
}

impl Aids {
    /// As [`Recipe::fit`]. The validation rows only ever measure the dial.
    pub fn fit(self, recipe: &Recipe, fold: &Fold, run: &Run) -> Result<Fit<Fitted>> {
        match &fold.data.unlabelled {
            Some(unlabelled) if self.self_trained => self.self_train(recipe, fold, unlabelled, run),
            _ => self.fit_once(recipe, fold, run),
        }
    }

    /// About how many of the learner's own fits it costs.
    pub(crate) fn effort(self, data: &Dataset) -> f64 {
        let more = unlabelled_rows(data) as f64 / data.rows() as f64;
        let fits = 1.0 + ROUNDS.map(|own| 1.0 + own * more).iter().sum::<f64>();
        let widening = 1.0 + (24.0 / data.x.columns() as f64).min(1.5);
        (if self.self_trained { fits } else { 1.0 }) * if self.derived { widening } else { 1.0 }
    }

    fn fit_once(self, recipe: &Recipe, fold: &Fold, run: &Run) -> Result<Fit<Fitted>> {
        if self.derived {
            let widening = invent(fold, run)?;
            let Fit { model, curve, cut_short } =
                widening.within(fold, |fold| recipe.fit(fold, run))?;
            let model = Fitted::Widened(Box::new(Widened { widening, model }));
            return Ok(Fit { model, curve, cut_short });
        }
        let Some(selection) = self.terms else { return recipe.fit(fold, run) };
        let narrowing = selection.choose(recipe.appetite(), fold, run)?;
        let Fit { model, curve, cut_short } =
            narrowing.within(fold, |fold| recipe.fit(fold, run))?;
        Ok(Fit {
            model: Fitted::Narrowed(Box::new(Narrowed { narrowing, model })),
            curve,
            cut_short,
        })
    }

    fn self_train(
        self,
        recipe: &Recipe,
        fold: &Fold,
        unlabelled: &Matrix,
        run: &Run,
    ) -> Result<Fit<Fitted>> {
        let (data, classes) = (fold.data, fold.data.task().outputs());
        let inner = Structure::from(data).holdout(fold.train, TEACHER_HOLDOUT, &mut run.rng(3))?;
        let fit = |train, validation, guesses: &[(u32, f64)], step_limit| {
            let all = with_guesses(data, [train, validation], unlabelled, guesses)?;
            let rows = Vec::from_iter(0..all.rows() as u32);
            let (validation, train) = rows.split_at(validation.len());
            self.fit_once(recipe, &Fold { data: &all, train, validation, step_limit }, run)
        };
        let mut guesses = Vec::new();
        for share in ROUNDS {
            let Fit { mut model, curve, cut_short } =
                fit(&inner.train, &inner.validation, &guesses, None)?;
            // Only the last fit's stopping place is recorded, and so could be repeated.
            cut_short.map_or(Ok(()), |_| Err(Error::Stopped))?;
            model.settle(best_step(&[&curve]));
            guesses =
                surest(&predict_all(&model, unlabelled, classes), &data.average(fold.train), share);
        }
        fit(fold.train, fold.validation, &guesses, fold.step_limit)
    }
}

/// For each class, the rows most surely of it, up to its part of `share` of them all.
fn surest(outputs: &[f64], class_shares: &[f64], share: f64) -> Vec<(u32, f64)> {
    let likeliest = |(row, outputs): (u32, &[f64])| {
        let (class, top) = outputs.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1))?;
        Some((row, class, *top))
    };
    let mut rows: Vec<_> =
        (0..).zip(outputs.chunks(class_shares.len())).filter_map(likeliest).collect();
    let mut room: Vec<f64> =
        class_shares.iter().map(|own| own * share * rows.len() as f64).collect();
    rows.sort_by(|a, b| b.2.total_cmp(&a.2));
    rows.retain(|&(_, class, _)| {
        room[class] -= 1.0;
        room[class] >= -0.5
    });
    rows.into_iter().map(|(row, class, _)| (row, class as f64)).collect()
}

/// The validation rows, the training rows, and then the guessed ones.
fn with_guesses(
    data: &Dataset,
    [train, validation]: [&[u32]; 2],
    unlabelled: &Matrix,
    guesses: &[(u32, f64)],
) -> Result<Dataset<'static>> {
    let rows = [validation, train].concat();
    let mut all = data.reshaped(data.x.select(&rows), data.signature.clone(), &rows)?;
    let weight = GUESS_WEIGHT * Fold::new(data, train, &[]).weight() / train.len() as f64;
    let mut weights: Vec<f64> = rows.iter().map(|&row| data.weight(row)).collect();
    for &(row, class) in guesses {
        all.x.push(unlabelled.row(row as usize));
        all.y.push(class);
        weights.push(weight);
    }
    all.groups = None;
    all.weighted(weights)
}

//! Each column's share of the distance between a row's prediction and the usual one.
//!
//! Trees and additive terms have exact Shapley values on their own scores. A link from scores to
//! probabilities passes those on along a discrete gradient (Gonzalez 1996, "Time integration and
//! discrete Hamiltonian systems"), so that they still add up. Any other model is sampled, with one
//! random order of the columns for each row of the background.

use std::sync::{Arc, OnceLock};

use gumption_automl::Fitted;
use gumption_core::{Error, Result, Run, check_memory, random::SliceRandom};
use gumption_model::{
    Matrix, Predictor, Row,
    form::{Body, Form, Step, Term, Trees, linked},
};
use rayon::prelude::*;
use serde::Serialize;

use crate::{
    Explainer,
    explainer::Edit,
    tree_shap::{Job, Plan, add_contributions, add_expectation, gauss_rule},
};

/// The rows that one thread takes through a model at a time.
const STRETCH: usize = 512;
/// A node takes about 300 bytes to remember.
const MOST_REMEMBERED_NODES: usize = 100_000;

/// How contributions were found. They add up to the prediction in every case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// They are Shapley values.
    Exact,
    /// They are Shapley values of each model's own scores, rescaled to the prediction.
    Rescaled,
    /// Those of some models are estimates, from random orders of the columns.
    Sampled,
}

/// What contributions add up to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scale {
    /// The value, or a class's probability.
    Outputs,
    /// The score behind it, such as log odds. Only one model of trees or terms has one.
    Scores,
}

/// Contributions to one output of each of some rows.
#[derive(Debug, Clone)]
pub struct Contributions {
    /// How they were found.
    pub method: Method,
    /// For each row, the output when no column is known.
    pub bases: Vec<f64>,
    /// Row after row, what each of the model's columns adds.
    pub values: Vec<f64>,
}

/// A model whose contributions can be exact.
#[derive(Debug)]
struct Exact {
    form: Form,
    /// Its scores when no column is known.
    usual: Vec<f64>,
    plans: Vec<Plan>,
}

/// What one question about a single model of trees leaves ready for the next.
#[derive(Debug, Clone, Default)]
pub struct Memo(OnceLock<Arc<Exact>>);

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Slopes of `weights · link(scores)` whose product with `to − from` is exactly its change.
fn slopes(link: &[Step], weights: &[f64], from: &[f64], to: &[f64], rule: &[[f64; 2]]) -> Vec<f64> {
    const NUDGE: f64 = 1e-6;
    let height = |scores: Vec<f64>| dot(weights, &linked(link, scores));
    let way: Vec<f64> = to.iter().zip(from).map(|(to, from)| to - from).collect();
    let (length, mut slopes) = (dot(&way, &way), vec![0.0; way.len()]);
    // One score that has moved has only one such slope.
    for &[t, weight] in rule.iter().filter(|_| way.len() > 1 || length < NUDGE * NUDGE) {
        let here: Vec<f64> = from.iter().zip(&way).map(|(from, way)| from + t * way).collect();
        let level = height(here.clone());
        for (at, slope) in slopes.iter_mut().enumerate() {
            let mut nudged = here.clone();
            nudged[at] += NUDGE;
            *slope += weight * (height(nudged) - level) / NUDGE;
        }
    }
    if length >= NUDGE * NUDGE {
        let shortfall = height(to.to_vec()) - height(from.to_vec()) - dot(&slopes, &way);
        slopes.iter_mut().zip(way).for_each(|(slope, way)| *slope += shortfall * way / length);
    }
    slopes
}

/// The weighted sum of some models.
#[derive(Debug)]
pub(crate) struct Blend<'a>(pub Vec<(f64, &'a Fitted)>);

impl Blend<'_> {
    pub fn predict(&self, x: &Matrix, out: &mut [f64]) {
        let mut own = vec![0.0; out.len()];
        for (share, model) in &self.0 {
            model.predict(x, &mut own);
            out.iter_mut().zip(&own).for_each(|(sum, own)| *sum += share * own);
        }
    }
}

impl Explainer<'_> {
    /// Contributions to the given output of each row: 0 for a value, or else a class.
    pub fn contributions(
        &self,
        x: &Matrix,
        wanted: &[usize],
        scale: Scale,
        run: &Run,
    ) -> Result<Contributions> {
        let (outputs, columns) = (self.task().outputs(), self.columns.len());
        check_memory("the contributions", 24.0 * x.rows() as f64 * columns as f64)?;
        let mut values = vec![0.0; x.rows() * columns];
        let pick = |output: usize| Vec::from_iter((0..outputs).map(|at| f64::from(at == output)));
        let mut weights: Vec<f64> = wanted.iter().flat_map(|&output| pick(output)).collect();
        let models: Vec<(f64, &Fitted)> =
            self.pipeline.ensemble.models().map(|own| (own.1, own.2)).collect();
        if scale == Scale::Scores {
            let exact = self.pipeline.only_model().and_then(|model| self.exact(model)).ok_or_else(
                || {
                    Error::Usage(
                        "only a single model of trees or additive terms has raw scores".into(),
                    )
                },
            )?;
            // The one score of two classes favours the second.
            let link = vec![Step::Complement; outputs - exact.usual.len()];
            self.add_exact(&exact, &link, x, &weights, &mut values, run)?;
            let (usual, shift) = (linked(&link, exact.usual.clone()), f64::from(outputs == 2));
            let bases = wanted.iter().map(|&at| usual[at] - if at == 0 { shift } else { 0.0 });
            return Ok(Contributions { method: Method::Exact, bases: bases.collect(), values });
        }

        let usual = models.par_iter().map(|(_, model)| {
            run.check()?;
            let is_straight = |form: &Form| form.link.iter().all(|&step| step == Step::Complement);
            Ok(self
                .exact(model)
                .map(|own| (linked(&own.form.link, own.usual.clone()), is_straight(&own.form))))
        });
        let usual: Vec<Option<(Vec<f64>, bool)>> = usual.collect::<Result<_>>()?;
        let others = models.iter().zip(&usual).filter(|own| own.1.is_none());
        let sampled = Blend(others.map(|own| *own.0).collect());
        let mut mean = self.mean_on_background(&sampled);
        for ((share, _), (own, _)) in
            models.iter().zip(&usual).filter_map(|(m, u)| Some((m, u.as_ref()?)))
        {
            mean.iter_mut().zip(own).for_each(|(mean, own)| *mean += share * own);
        }
        let link = self.pipeline.link();
        if !link.is_empty() {
            let (all, rule) = (Blend(models.clone()), gauss_rule(4));
            weights.par_chunks_mut(STRETCH * outputs).enumerate().try_for_each(
                |(at, weights)| {
                    let mut blended = vec![0.0; weights.len()];
                    all.predict(
                        &x.slice(at * STRETCH..at * STRETCH + weights.len() / outputs),
                        &mut blended,
                    );
                    for (weights, own) in weights.chunks_mut(outputs).zip(blended.chunks(outputs)) {
                        weights.copy_from_slice(&slopes(&link, weights, &mean, own, &rule));
                    }
                    run.check()
                },
            )?;
        }
        // Forms are far larger than models, so only a few exist at a time.
        for models in models.chunks(rayon::current_num_threads()) {
            let parts = models.par_iter().map(|&(share, model)| {
                let mut own = vec![0.0; values.len()];
                if let Some(exact) = self.exact(model) {
                    self.add_exact(&exact, &exact.form.link, x, &weights, &mut own, run)?;
                }
                Ok((share, own))
            });
            for (share, own) in parts.collect::<Result<Vec<_>>>()? {
                values.iter_mut().zip(own).for_each(|(sum, own)| *sum += share * own);
            }
        }
        if !sampled.0.is_empty() {
            for ((row, weights), values) in
                x.iter().zip(weights.chunks(outputs)).zip(values.chunks_mut(columns))
            {
                self.add_sampled(&sampled, row, weights, values, run)?;
            }
        }
        let method = match usual.iter().map(|own| own.as_ref().map(|own| own.1)).min().flatten() {
            None => Method::Sampled,
            Some(true) if link.is_empty() => Method::Exact,
            Some(_) => Method::Rescaled,
        };
        let base = linked(&link, mean);
        Ok(Contributions { method, bases: wanted.iter().map(|&at| base[at]).collect(), values })
    }

    fn exact(&self, model: &Fitted) -> Option<Arc<Exact>> {
        let memo = self.memo.filter(|_| self.pipeline.only_model().is_some());
        if let Some(known) = memo.and_then(|memo| memo.0.get()) {
            return Some(known.clone());
        }
        let form = model.form().filter(|form| !matches!(form.body, Body::Rules(_)))?;
        let usual = self.usual_scores(&form);
        let nodes = |trees: &Trees| trees.trees.iter().map(|tree| tree.nodes.len()).sum::<usize>();
        Some(match (&form.body, memo) {
            (Body::Trees(trees), Some(memo)) if nodes(trees) <= MOST_REMEMBERED_NODES => {
                let plans = Plan::of(trees, &self.column_of_features());
                memo.0.get_or_init(|| Arc::new(Exact { form, usual, plans })).clone()
            }
            _ => Arc::new(Exact { form, usual, plans: Vec::new() }),
        })
    }

    fn mean_on_background(&self, blend: &Blend) -> Vec<f64> {
        let (rows, outputs) = (&self.background.rows, self.task().outputs());
        let mut all = vec![0.0; rows.rows() * outputs];
        blend.predict(rows, &mut all);
        (0..outputs)
            .map(|at| all[at..].iter().step_by(outputs).sum::<f64>() / rows.rows() as f64)
            .collect()
    }

    /// A term's mean over the background, with any `known` feature held at a row's cell.
    fn mean_of(&self, term: &Term, scores: usize, known: Option<(usize, Row)>) -> Vec<f64> {
        let (rows, mut sums) = (&self.background.rows, vec![0.0; scores]);
        for usual in rows.iter() {
            let donor =
                |feature| known.filter(|known| known.0 == feature).map_or(usual, |known| known.1);
            term.add(|feature| donor(feature).get(feature), &mut sums);
        }
        sums.iter().map(|sum| sum / rows.rows() as f64).collect()
    }

    /// A form's scores when no column is known.
    fn usual_scores(&self, form: &Form) -> Vec<f64> {
        let mut scores = form.base.clone();
        match &form.body {
            Body::Trees(trees) => add_expectation(trees, &mut scores),
            Body::Terms(terms) => {
                for mean in terms.iter().map(|term| self.mean_of(term, form.base.len(), None)) {
                    scores.iter_mut().zip(mean).for_each(|(score, mean)| *score += mean);
                }
            }
            Body::Rules(_) => {}
        }
        scores
    }

    /// Adds contributions to each row's `weights` times its outputs.
    fn add_exact(
        &self,
        Exact { form, usual, plans }: &Exact,
        link: &[Step],
        x: &Matrix,
        weights: &[f64],
        out: &mut [f64],
        run: &Run,
    ) -> Result<()> {
        let (outputs, scores, columns) =
            (self.task().outputs(), form.base.len(), self.columns.len());
        let (rule, column_of_features) = (gauss_rule(4), self.column_of_features());
        let stretch = STRETCH.min(x.rows().div_ceil(rayon::current_num_threads()).max(32));
        let stretches =
            out.par_chunks_mut(stretch * columns).zip(weights.par_chunks(stretch * outputs));
        stretches.enumerate().try_for_each(|(at, (out, weights))| {
            let x = &x.slice(at * stretch..at * stretch + weights.len() / outputs);
            let directions =
                x.iter().zip(weights.chunks(outputs)).flat_map(|(row, weights)| match link {
                    [] => weights.to_vec(),
                    [Step::Complement] => vec![weights[1] - weights[0]],
                    _ => slopes(link, weights, usual, &form.scores(row), &rule),
                });
            let (directions, column_of_features) =
                (&directions.collect::<Vec<f64>>(), &column_of_features);
            let terms = match &form.body {
                Body::Trees(trees) => {
                    return add_contributions(
                        &Job { trees, plans, column_of_features, x, directions, run },
                        out,
                    );
                }
                Body::Terms(terms) => &terms[..],
                Body::Rules(_) => &[],
            };
            for term in terms {
                run.check()?;
                let (mean, features, mut own) =
                    (self.mean_of(term, scores, None), term.features(), vec![0.0; scores]);
                for ((row, direction), out) in
                    x.iter().zip(directions.chunks(scores)).zip(out.chunks_mut(columns))
                {
                    own.fill(0.0);
                    term.add(|feature| row.get(feature), &mut own);
                    let whole = dot(direction, &own) - dot(direction, &mean);
                    if let [first, second] = features[..] {
                        let [a, b] = [first, second].map(|known| {
                            dot(direction, &self.mean_of(term, scores, Some((known, row))))
                        });
                        out[column_of_features[first]] += (whole + a - b) / 2.0;
                        out[column_of_features[second]] += (whole + b - a) / 2.0;
                    } else {
                        out[column_of_features[features[0]]] += whole;
                    }
                }
            }
            Ok(())
        })
    }

    /// Walks from each row of the background to this one, a column at a time.
    fn add_sampled(
        &self,
        blend: &Blend,
        row: Row,
        weights: &[f64],
        out: &mut [f64],
        run: &Run,
    ) -> Result<()> {
        let rows = &self.background.rows;
        let walks = (0..rows.rows()).into_par_iter().map(|at| {
            let start = rows.row(at);
            let mut order: Vec<usize> = (0..self.columns.len()).collect();
            // Walks come in pairs with opposite orders, whose errors tend to cancel.
            order.shuffle(&mut run.rng(at as u64 / 2));
            order.retain(|&column| self.differ(start, row, column));
            if at % 2 == 1 {
                order.reverse();
            }
            let edit = |done: usize| Edit {
                row: start,
                donors: order[..done].iter().map(|&c| (c, row)).collect(),
            };
            let edits: Vec<Edit> = (0..=order.len()).map(edit).collect();
            let answers = self.ask(&|x, out| blend.predict(x, out), &edits, run)?;
            Ok((order, Vec::from_iter(answers.chunks(weights.len()).map(|own| dot(weights, own)))))
        });
        for (order, heights) in walks.collect::<Result<Vec<_>>>()? {
            for (column, step) in order.into_iter().zip(heights.windows(2)) {
                out[column] += (step[1] - step[0]) / rows.rows() as f64;
            }
        }
        Ok(())
    }
}

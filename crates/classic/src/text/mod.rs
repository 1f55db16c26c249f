//! A linear machine over every term of a table's text, and over its other columns.
//!
//! Each class stands against the rest under a squared hinge; a number gets ridge regression. With
//! `ratio` and `presence` it is the NBSVM of Wang and Manning (2012), "Baselines and bigrams".
//! A sweep costs O(cells) for every eight classes; see [`crate::svm::lanes`].

mod anchor;
mod model;
mod weights;

use gumption_core::{
    Result, Run, ensure,
    random::{Generator, Rng, nudge},
};
use gumption_model::{
    Cost, Fit, Fold, Learner, Readability, Shape, Signature, Task, pick,
    terms::{Appetite, TermSort, rows_with},
};
use serde::{Deserialize, Serialize};

use crate::{
    Preprocess,
    design::Design,
    output::{self, Calibration},
    require,
    svm::lanes::Cells,
};
pub use model::TextModel;
use model::first_columns;

/// Minimises `c` times the summed loss plus `|w|²/2`, with the terms of a row about 1 long.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TextSvm {
    /// The price of the loss.
    pub c: f64,
    /// From 0 for only words to 1 for only pieces of words.
    pub pieces: f64,
    /// Whether a term counts only by being there.
    pub presence: bool,
    /// Of two classes, each term is stretched by its naive Bayes log ratio to this power.
    pub ratio: f64,
    /// The length of a row's other columns.
    pub columns: f64,
}

impl Default for TextSvm {
    fn default() -> Self {
        Self { c: 1.5, pieces: 0.5, presence: false, ratio: 0.0, columns: 1.0 }
    }
}

impl TextSvm {
    /// The factor on each of the model's cells: in this fit, and for a term that is met later.
    fn factors(&self, fold: &Fold, cells: &Cells, design_width: usize) -> [Vec<f32>; 2] {
        let Fold { data, train, .. } = *fold;
        let (rows, ordinary) = (rows_with(&data.x, train), data.ordinary());
        let place = |feature: usize| feature - ordinary + design_width;
        let ratio = self.ratios(fold, &rows);
        let has_pieces = data.terms.iter().any(|run| run.sort == TermSort::Pieces);
        let (mut now, mut later) = (vec![1.0; cells.width], vec![1.0; cells.width]);
        for run in &data.terms {
            let share = match run.sort {
                TermSort::Pieces => self.pieces,
                _ if has_pieces => 1.0 - self.pieces,
                _ => 1.0,
            };
            for feature in run.features.clone() {
                let is_known = run.sort != TermSort::Reserved && rows[feature] >= run.fewest_rows;
                let factor = share.sqrt() * if is_known { ratio(feature) } else { 1.0 };
                later[place(feature)] = factor as f32;
                now[place(feature)] = f32::from(is_known) * factor as f32;
            }
        }
        let mut squares = [0.0; 2];
        for &(at, cell) in cells.cells.iter().filter(|own| own.0 as usize + 1 < cells.width) {
            let own = f64::from(cell * now[at as usize]);
            squares[usize::from(at as usize >= design_width)] += own * own;
        }
        let unit =
            |squares: f64| if squares > 0.0 { (train.len() as f64 / squares).sqrt() } else { 1.0 };
        for factors in [&mut now, &mut later] {
            let (columns, terms) = factors[..cells.width - 1].split_at_mut(design_width);
            columns.fill((self.columns * unit(squares[0])) as f32);
            terms.iter_mut().for_each(|factor| *factor *= unit(squares[1]) as f32);
        }
        [now, later]
    }

    /// How much each feature is stretched, given the number of training rows that have it.
    fn ratios<'a>(&'a self, fold: &Fold, rows: &'a [u32]) -> impl Fn(usize) -> f64 + use<'a> {
        let Fold { data, train, .. } = *fold;
        let counts = (self.ratio > 0.0 && data.task() == Task::Classes(2)).then(|| {
            let second = train.iter().copied().filter(|&row| data.y[row as usize] == 1.0);
            let second = rows_with(&data.x, &second.collect::<Vec<_>>());
            let total = |counts: &[u32]| -> f64 { counts.iter().map(|&own| f64::from(own)).sum() };
            let known = rows.iter().filter(|&&count| count > 0).count() as f64;
            let odds = (known + total(rows) - total(&second)) / (known + total(&second));
            (second, odds)
        });
        move |at| {
            counts.as_ref().map_or(1.0, |(second, odds)| {
                let own = f64::from(1 + second[at]) / f64::from(1 + rows[at] - second[at]);
                (own * odds).ln().abs().powf(self.ratio)
            })
        }
    }
}

impl Learner for TextSvm {
    type Model = TextModel;
    const NAME: &'static str = "text_svm";
    const FAMILY: &'static str = "text";
    const READABILITY: Readability = Readability::Medium;
    const HAS_FORM: bool = false;
    const UPDATABLE: bool = true;
    const APPETITE: Appetite = Appetite::All;

    fn check(&self, shape: &Shape) -> Result<()> {
        ensure!((1e-6..=1e6).contains(&self.c), Usage, "c must be from 1e-6 to 1e6");
        ensure!((0.0..=100.0).contains(&self.columns), Usage, "columns must be from 0 to 100");
        ensure!(shape.task.scores() < 1 << 16, Unsupported, "there are too many classes");
        require::share("pieces", self.pieces)?;
        require::share("ratio", self.ratio)
    }

    fn cost(&self, shape: &Shape) -> Cost {
        let blocks = shape.task.scores().div_ceil(8) as f64;
        let cells = shape.rows as f64 * (shape.terms_a_row + 5.0 * shape.ordinary() as f64 + 10.0);
        // Cells that outgrow the cache cost about twice as much.
        let slowness = 1.0 + (cells / 5e6).min(1.0);
        let seconds =
            cells * (2e-8 + 1.5e-8 * blocks) + shape.terms as f64 * (3e-8 + 2e-8 * blocks);
        let weights = (shape.terms * shape.task.scores()) as f64;
        Cost {
            seconds: 2e-4 + slowness * seconds,
            bytes: 24.0 * cells + 20.0 * weights.min(8.0 * cells),
        }
    }

    fn fit(&self, fold: &Fold, run: &Run) -> Result<Fit<TextModel>> {
        let Fold { data, train, validation, .. } = *fold;
        let (task, ordinary, x) = (data.task(), data.ordinary(), data.x.select(train));
        let signature = Signature { features: data.signature.features[..ordinary].into(), task };
        let table = data.reshaped(first_columns(&x, ordinary), signature, train)?;
        let rows = Vec::from_iter(0..train.len() as u32);
        let design = Design::new(&Fold::new(&table, &rows, &[]), Preprocess::Additive, run)?;
        let mut model = TextModel::untrained(self, &design, data);
        let cells = model.cells(&x);
        drop(x);
        let [now, later] = self.factors(fold, &cells, design.encoder.width());
        model.freedom = later;
        model.learn(&cells, &now, pick(&data.y, train), &design.weights, run)?;

        let scores = model.scores(&data.x.select(validation));
        let curve = output::curve(fold, Calibration::steps(task), run, |step, out| {
            Calibration::at(step).apply(task, &scores, out);
        })?;
        Ok(Fit { model, curve, cut_short: None })
    }

    fn portfolio(shape: &Shape) -> Vec<(u32, Self)> {
        let with = |c, pieces| Self { c, pieces, ..Self::default() };
        let bayes = |pieces| Self { presence: true, ratio: 1.0, ..with(1.5, pieces) };
        let mut entries = vec![(0, Self::default()), (4, with(0.25, 0.5)), (6, with(1.5, 0.0))];
        if shape.task == Task::Classes(2) {
            entries.extend([(1, bayes(0.0)), (7, Self { ratio: 0.5, ..with(3.0, 0.7) })]);
        }
        entries.retain(|_| shape.terms > 0);
        entries
    }

    fn vary(&self, shape: &Shape, rng: &mut Generator) -> Option<Self> {
        let rounded = |value: f64| (value * 100.0).round() / 100.0;
        let mut near = |share: f64| rounded((share + rng.random_range(-0.4..0.4)).clamp(0.0, 1.0));
        let (pieces, ratio) = (near(self.pieces), near(self.ratio));
        Some(Self {
            c: rounded(nudge(rng, self.c, 0.9, 0.02, 30.0)),
            pieces,
            presence: self.presence ^ rng.random_bool(0.2),
            ratio: if shape.task == Task::Classes(2) { ratio } else { 0.0 },
            columns: match shape.ordinary() {
                0 => self.columns,
                _ => rounded(nudge(rng, self.columns, 0.6, 0.1, 5.0)),
            },
        })
    }
}

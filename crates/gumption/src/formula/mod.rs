//! Find a formula for a column of a table, or evolve programs of one's own with [`genetic`].
//!
//! ```
//! use gumption::{Column, Run, Table, formula};
//!
//! let side = Vec::from_iter((1..40).map(f64::from));
//! let area = side.iter().map(|side| 6.0 * side * side).collect();
//! let table = Table::new(vec![Column::numbers("side", side), Column::numbers("area", area)]).unwrap();
//! let found = formula::find(&table, "area", &formula::Options::default(), &Run::default(), &|_| {})?;
//! assert_eq!(found.report().formula, "6*side**2");
//! # Ok::<(), gumption::Error>(())
//! ```

mod page;
mod report;

use std::path::Path;

use gumption_automl::{Ensemble, Fitted, Member};
use gumption_core::{Result, Run, ensure, random::SliceRandom, words::counted};
use gumption_explain::Background;
use gumption_formula::{Discovery, FormulaModel};
pub use gumption_formula::{Formula as Settings, Function, Operator, Progress, genetic};
use gumption_model::{Dataset, Encoder, Signature, Target, Task, TaskKind, TextUse, predict_all};
use gumption_read::{Loaded, ReadOptions};
use gumption_table::{Schema, Table};
pub use report::{Entry, Report, Variable};
use serde::{Deserialize, Serialize};

use crate::{
    Answers, Model, Surprises,
    files::placed,
    model::Content,
    problem::{self, numbers_at},
    read_table,
    single::with_target,
};

/// With fewer rows, none can be spared for a score.
const FEWEST_TO_HOLD_OUT: usize = 20;
const MOST_HELD_OUT: usize = 10_000;
/// The rows that the report's chart shows.
const DRAWN_ROWS: usize = 600;

/// What to search among, and how to score it.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// The search's own settings.
    pub settings: Settings,
    /// The share of the rows that only score the formulas, up to 10,000 rows.
    pub holdout: f64,
    /// Columns that the formula may not read.
    pub ignore: Vec<String>,
    /// The column that says how much each row counts.
    pub weight: Option<String>,
}

impl Default for Options {
    fn default() -> Self {
        let settings = Settings { generations: 200, ..Settings::default() };
        Self { settings, holdout: 0.2, ignore: Vec::new(), weight: None }
    }
}

/// A front of formulas, of which one is chosen to predict.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Found {
    schema: Schema,
    encoder: Encoder,
    target: Target,
    model: FormulaModel,
    background: Background,
    /// Some rows' targets, and their predictions.
    drawn: Vec<[f64; 2]>,
    /// The standard deviation of the target on all rows, and on those held out.
    spreads: [f64; 2],
    /// The rows that the constants were fitted to, and those held out.
    rows: [usize; 2],
    generations: u32,
    fits: u64,
    /// What the user should know of how the table was taken.
    pub notes: Vec<String>,
}

/// Reads a table, and does as [`find`] does.
pub fn find_in_file(
    path: &Path,
    reading: &ReadOptions,
    target: &str,
    options: &Options,
    run: &Run,
    tell: &(dyn Fn(Progress) + Sync),
) -> Result<Found> {
    options.settings.validate()?;
    let reading = ReadOptions { unused: options.ignore.clone(), ..reading.clone() };
    let Loaded { table, notes } = read_table(path, &reading, run)?;
    let mut found =
        find(&table, target, options, run, tell).map_err(|cause| placed(path, cause))?;
    (found.schema.missing, found.schema.not_missing) = (reading.missing, reading.not_missing);
    found.notes.splice(..0, notes.iter().map(ToString::to_string));
    Ok(found)
}

/// Searches on the current thread pool until a formula is exact, or the generations or the run end.
pub fn find(
    table: &Table,
    target: &str,
    options: &Options,
    run: &Run,
    tell: &(dyn Fn(Progress) + Sync),
) -> Result<Found> {
    ensure!(table.rows() > 0, Input, "the table has no rows");
    let column = problem::find(table, target)?;
    let target = Target::of(column, Some(TaskKind::Regression), None)?;
    let y = target.encode(column)?;
    let labelled =
        Vec::from_iter((0..table.rows() as u32).filter(|&row| !y[row as usize].is_nan()));
    let numbers = |name: &str, role, least| numbers_at(table, 0, name, role, &labelled, least);
    let y = numbers(&target.column, "target", f64::MIN)?;
    let weights = options.weight.as_ref().map(|name| numbers(name, "weight", 0.0)).transpose()?;
    let left_out = table.rows() - labelled.len();
    let table = if left_out == 0 { table } else { &table.select(&labelled) };
    let mut found = fit(table, Answers { target, y, weights }, options, run, tell)?;
    found.notes.extend(
        (left_out > 0).then(|| format!("left out: {} with no target", counted(left_out, "row"))),
    );
    Ok(found)
}

/// As [`find`], with the target given apart. A column of its name is not read.
pub fn fit(
    table: &Table,
    Answers { target, y, weights }: Answers,
    options: &Options,
    run: &Run,
    tell: &(dyn Fn(Progress) + Sync),
) -> Result<Found> {
    let Options { settings, holdout, ignore, weight } = options;
    ensure!(
        (0.0..1.0).contains(holdout),
        Usage,
        "the share held out must be at least 0 and below 1"
    );
    let roles = Vec::from_iter(ignore.iter().chain(weight));
    for name in &roles {
        problem::find(table, name)?;
        ensure!(
            **name != target.column,
            Usage,
            "`{name}` is the target, and cannot have another role"
        );
    }
    let is_free = |name: &String| *name != target.column && !roles.contains(&name);
    let free = Vec::from_iter(table.columns().iter().filter(|own| is_free(&own.name)));
    let (encoder, unusable) = Encoder::fit_with(&free, TextUse::Unused, run);
    let note = |(column, reason)| format!("`{column}` is not used: it is {reason}");
    let notes = Vec::from_iter(unusable.into_iter().map(note));
    ensure!(y.len() > 1, Input, "a formula cannot be found from 1 sample");
    ensure!(
        encoder.width() > 0,
        Input,
        "there is no column to find a formula from{}\nhelp: --kind COLUMN=number puts a column to use",
        String::from_iter(notes.iter().take(10).map(|own| format!("\n  {own}")))
    );
    let signature = Signature { features: encoder.features(), task: Task::Regression };
    let mut data = Dataset::new(encoder.encode_within(table, run)?.0, y, signature)?;
    if let Some(weights) = weights {
        data = data.weighted(weights)?;
    }
    let mut all = data.weighty_rows();
    all.shuffle(&mut run.rng(2));
    let spared =
        if all.len() < FEWEST_TO_HOLD_OUT { 0 } else { (holdout * all.len() as f64) as usize };
    let (held_out, train) = all.split_at(spared.min(MOST_HELD_OUT));
    let (background, spreads) = (
        Background::of(&data.x, &encoder),
        [&all, held_out].map(|own| gumption_formula::spread(&data, own)),
    );

    let Discovery { model, progress, rows, .. } =
        settings.discover(&data, train, held_out, run, tell)?;
    let shown = &all[..all.len().min(DRAWN_ROWS)];
    let drawn = shown.iter().zip(predict_all(&model, &data.x.select(shown), 1));
    let mut schema = Schema::of(table);
    if table.column(&target.column).is_none() {
        schema = with_target(schema, &target);
    }
    let mut found = Found {
        drawn: drawn.map(|(&row, predicted)| [data.y[row as usize], predicted]).collect(),
        rows: [rows, held_out.len()],
        generations: progress.generations,
        fits: progress.fits,
        schema,
        encoder,
        target,
        model,
        background,
        spreads,
        notes,
    };
    found.notes.extend(found.gaps(&data));
    Ok(found)
}

impl Found {
    /// The columns that it learned from, and the target.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The same, predicting with the formula at this place on the front.
    pub fn with_choice(self, place: usize) -> Result<Self> {
        let count = self.model.front().len();
        ensure!(place < count, Usage, "the front has only {}", counted(count, "formula"));
        Ok(Self { model: self.model.with_choice(place), drawn: Vec::new(), ..self })
    }

    /// The chosen formula's value on each row, and any labels that training never saw.
    pub fn predict(&self, table: &Table) -> Result<(Vec<f64>, Vec<Surprises>)> {
        let (x, unseen) = self.encoder.encode(table)?;
        Ok((predict_all(&self.model, &x, 1), unseen))
    }

    /// As a model like any other, which can be saved, explained and served.
    pub fn model(&self) -> Model {
        let fitted = Fitted::Formula(Box::new(self.model.clone()));
        let members = vec![Member { name: "formula".into(), weight: 1.0, models: vec![fitted] }];
        let ensemble = Ensemble { task: Task::Regression, members, sharpness: 1.0 };
        let Self { schema, encoder, target, background, .. } = self.clone();
        Model(Content {
            background: Some(background),
            ..Content::new(Some(schema), encoder, target, ensemble)
        })
    }
}

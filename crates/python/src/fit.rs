//! Fitting one learner.

use std::time::Duration;

use gumption::{Answers, Dial, Direction, Error, Kind, Recipe, Run, SetAside, Single};
use pyo3::prelude::*;
use serde::Deserialize;

use crate::{
    frame::Typing,
    input::{Input, Labels, Rows},
    model::Model,
    work::{Raise, can_work_here, interruptible, parse},
};

/// A light learner on so few cells is first tried on the calling thread, deaf to Ctrl-C, for so long.
const FEW_CELLS: usize = 1 << 17;
const ATTEMPT: Duration = Duration::from_millis(30);

fn is_light(recipe: &Recipe) -> bool {
    use Recipe::*;
    !matches!(
        recipe,
        Boosting(_)
            | ObliviousBoosting(_)
            | Tree(_)
            | RandomForest(_)
            | ExtraTrees(_)
            | RbfSvm(_)
            | Network(_)
            | Mlp(_)
    )
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Options {
    learner: String,
    settings: serde_json::Value,
    /// The settings to use instead if there are categories or missing cells.
    if_untidy: Option<serde_json::Value>,
    #[serde(default)]
    dial: Dial,
    #[serde(default)]
    monotone: Vec<(String, i8)>,
    #[serde(default)]
    codes: bool,
    #[serde(default)]
    kinds: Vec<(String, Kind)>,
    names: Option<Vec<String>>,
    seed: u64,
    threads: Option<usize>,
    origin: String,
}

/// Constraints from scikit-learn's signs.
pub fn directions(signs: Vec<(String, i8)>) -> Vec<(String, Direction)> {
    let direction = |(name, sign)| (name, if sign > 0 { Direction::Up } else { Direction::Down });
    signs.into_iter().filter(|column| column.1 != 0).map(direction).collect()
}

/// The model, and what the user should know of how the data was taken.
#[pyfunction]
pub fn fit_single(
    py: Python,
    x: Input,
    labels: Labels,
    options: &str,
    tick: Option<Py<PyAny>>,
) -> PyResult<(Model, Vec<String>)> {
    let options: Options = parse(options)?;
    let recipe = |settings| Recipe::from_settings(&options.learner, settings).raise();
    let single = Single {
        recipe: recipe(options.settings)?,
        if_untidy: options.if_untidy.map(recipe).transpose()?,
        dial: options.dial,
        monotone: directions(options.monotone),
        codes: options.codes,
    };
    let (rows, answers) = (x.rows()?, labels.answers());
    let fit = |rows: Rows, answers: Answers, run: &Run| {
        let run = run.with_seed(options.seed);
        match rows {
            Rows::Cells(x) if options.kinds.is_empty() => {
                Ok((single.fit_matrix(x, options.names.clone(), answers, &run)?, Vec::new()))
            }
            rows => {
                let typing =
                    Typing { kinds: &options.kinds, keep_numbers: true, ..Typing::default() };
                let (table, mut notes) =
                    typing.table(rows.into_columns(options.names.as_deref()))?;
                let (model, set_aside) = single.fit(&table, answers, &run)?;
                let note =
                    |SetAside { column, reason }| format!("`{column}` is not used: it is {reason}");
                notes.extend(set_aside.into_iter().map(note));
                Ok((model, notes))
            }
        }
    };
    let is_small = rows.cells() <= FEW_CELLS && is_light(&single.recipe) && can_work_here();
    let attempt = || fit(rows.clone(), answers.clone(), &Run::default().within(ATTEMPT));
    let (model, notes) = match is_small.then(|| py.detach(attempt)) {
        None | Some(Err(Error::Stopped)) => {
            interruptible(py, options.threads, tick.as_ref(), |run| fit(rows, answers, run))?
        }
        Some(result) => result.raise()?,
    };
    Ok((Model::new(model.with_origin(options.origin)), notes))
}

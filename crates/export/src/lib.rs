//! Writes a model, preprocessing included, as ONNX, SQL or Prolog.
//!
//! Each writer translates the models' forms ([`gumption_model::form`]), and so knows no learner.
//! What a format cannot say exactly is refused.

mod onnx;
mod prolog;
mod slice;
mod sql;
mod text;

use std::{fmt, str::FromStr};

use gumption_automl::Pipeline;
use gumption_core::{Error, Result, Run};
use gumption_model::{
    Predictor,
    form::{Body, Form},
};
use serde::{Deserialize, Serialize};

pub use sql::SqlOptions;

/// A language that other programs run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ExportFormat {
    /// A graph for ONNX Runtime.
    Onnx,
    /// One query, for SQLite and DuckDB alike.
    Sql,
    /// A program in ISO Prolog.
    Prolog,
}

impl fmt::Display for ExportFormat {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Onnx => "onnx",
            Self::Sql => "sql",
            Self::Prolog => "prolog",
        })
    }
}

impl FromStr for ExportFormat {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let found =
            [Self::Onnx, Self::Sql, Self::Prolog].into_iter().find(|own| own.to_string() == word);
        found.ok_or_else(|| format!("`{word}` is not a format; choose from onnx, sql, prolog"))
    }
}

/// The bytes of a model in a format.
pub fn export(
    pipeline: Pipeline,
    format: ExportFormat,
    sql: &SqlOptions,
    run: &Run,
) -> Result<Vec<u8>> {
    let (whole, plain) = (pipeline.encoder, pipeline.encoder.without_text());
    let pipeline = Pipeline { encoder: &plain, ..pipeline };
    let refuse = |member: &str| {
        let help = match format {
            ExportFormat::Prolog => {
                "it takes rules and trees; learn with --learners rules,tree".into()
            }
            _ => format!("learn with --exportable {format}"),
        };
        Error::Unsupported(format!(
            "{format} cannot carry the model's member `{member}` exactly\nhelp: {help}"
        ))
    };
    // The refusal should not wait for the other members to be written.
    if let Some((member, ..)) = pipeline.ensemble.models().find(|own| !own.2.has_form()) {
        return Err(refuse(member));
    }
    let mut forms = pipeline.ensemble.models().map(|(member, share, model)| {
        run.check()?;
        let suits = |form: &Form| {
            format != ExportFormat::Prolog
                || !matches!(&form.body, Body::Terms(terms) if !terms.is_empty())
        };
        let mut form = model.form().filter(suits).ok_or_else(|| refuse(member))?;
        let last = form.last_feature();
        match whole.texts().find(|text| text.2.contains(&last) || plain.width() == 0) {
            Some((column, ..)) => Err(Error::Unsupported(format!(
                "{format} cannot carry the free text in `{column}`\nhelp: learn with --ignore {column:?}"
            ))),
            None => Ok((share, form)),
        }
    });
    match format {
        ExportFormat::Onnx => onnx::write(pipeline, &mut forms),
        ExportFormat::Sql => sql::write(pipeline, &mut forms, sql).map(String::into_bytes),
        ExportFormat::Prolog => prolog::write(pipeline, &mut forms).map(String::into_bytes),
    }
}

/// Each model's share and form, made one at a time because forms are large.
type Forms<'a> = dyn Iterator<Item = Result<(f64, Form)>> + 'a;

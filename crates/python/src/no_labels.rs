//! The searches for clusters and anomalies, and their models.

use std::{path::PathBuf, sync::Mutex, time::Duration};

use gumption::{
    AnomalyModel, AnomalyOptions, AnyModel, ClusterModel, ClusterOptions, Error, Kind, ReadOptions,
    Result, Run, Schema, Surprises, Table, Unlabelled,
};
use gumption_table::default_name;
use numpy::PyArray1;
use pyo3::{IntoPyObjectExt, prelude::*};
use serde::{Deserialize, Serialize};

use crate::{
    explain::Page,
    frame::Typing,
    input::{Input, Rows},
    model::surprise,
    points::labels,
    work::{Raise, duration, interruptible, kept_on_interrupt, os_error, parse, tell},
};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Job {
    Clusters(ClusterOptions),
    /// With the number of rows to list.
    Anomalies(AnomalyOptions, usize),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Options {
    job: Job,
    path: Option<PathBuf>,
    ignore: Vec<String>,
    kinds: Vec<(String, Kind)>,
    seconds: Option<f64>,
    threads: Option<usize>,
    seed: u64,
}

/// An answer for each row.
enum Answers {
    Labels(Vec<u32>),
    Scores(Vec<f64>),
}

impl Answers {
    fn into_array(self, py: Python) -> Bound<PyAny> {
        match self {
            Self::Labels(own) => labels(py, own).into_any(),
            Self::Scores(own) => PyArray1::from_vec(py, own).into_any(),
        }
    }
}

pub enum Either {
    Clusters(Box<ClusterModel>),
    Anomalies(Box<AnomalyModel>),
}

/// Does the same with either model.
macro_rules! either {
    ($held:expr, $model:ident => $work:expr) => {
        match &$held.0 {
            Either::Clusters($model) => $work,
            Either::Anomalies($model) => $work,
        }
    };
}

#[pyclass(frozen, module = "gumption._native")]
pub struct UnlabelledModel(pub Either);

/// A report as JSON, as text and as a page.
type Finding = (String, String, Page);

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

impl Options {
    fn data(&self, rows: Option<Rows>, run: &Run) -> Result<Unlabelled> {
        let Self { kinds, ignore, .. } = self;
        if let Some(path) = &self.path {
            return Unlabelled::read(
                path,
                &ReadOptions { kinds: kinds.clone(), ..ReadOptions::default() },
                ignore,
                run,
            );
        }
        let columns = rows.map_or(Vec::new(), |own| own.into_columns(None));
        let (table, notes) =
            Typing { kinds, unused: ignore, ..Typing::default() }.table(columns)?;
        let mut data = Unlabelled::new(table, ignore, run)?;
        data.intake.notes = notes;
        Ok(data)
    }
}

impl UnlabelledModel {
    fn schema(&self) -> &Schema {
        either!(self, model => model.schema())
    }

    fn ask<T: Send>(
        &self,
        py: Python,
        x: Input,
        threads: Option<usize>,
        work: impl FnOnce(&Table, &Run) -> Result<(T, Vec<Surprises>)> + Send,
    ) -> PyResult<(T, Vec<String>)> {
        let rows = x.rows()?;
        interruptible(py, threads, None, |run| {
            let typing = Typing { known: Some(self.schema()), ..Typing::default() };
            let (table, mut notes) = typing.table(rows.into_columns(Some(&self.inputs())))?;
            let (answer, unseen) = work(&table, run)?;
            notes.extend(unseen.iter().map(surprise));
            Ok((answer, notes))
        })
    }

    fn detector(&self) -> Result<&AnomalyModel> {
        let Either::Anomalies(model) = &self.0 else {
            return Err(Error::Usage("this is a model of clusters".into()));
        };
        Ok(model)
    }
}

#[pymethods]
impl UnlabelledModel {
    /// The model, its answer for each row, its report, and any exception that ended the search early.
    #[staticmethod]
    fn search<'py>(
        py: Python<'py>,
        x: Option<Input>,
        options: &str,
        tick: Py<PyAny>,
    ) -> PyResult<(Self, Bound<'py, PyAny>, Finding, Option<PyErr>)> {
        let (options, state): (Options, _) = (parse(options)?, Mutex::default());
        let rows = x.as_ref().map(Input::rows).transpose()?;
        let ((model, answers, finding), raised) =
            kept_on_interrupt(py, options.threads, (&tick, &state), |cancel| {
                let run = Run::seeded(options.seed).cancelled_by(cancel.clone());
                let run = run.within(options.seconds.map_or(Duration::MAX, duration));
                let data = options.data(rows, &run)?;
                Ok(match &options.job {
                    Job::Clusters(own) => {
                        let found = data.cluster(
                            own,
                            &|method| tell(&state, format!("trying {method}")),
                            &run,
                        )?;
                        let finding = (
                            json(&found.report),
                            gumption_cli::clusters_text(&found.report, false),
                            Page(found.page()),
                        );
                        (
                            Either::Clusters(found.model.into()),
                            Answers::Labels(found.labels),
                            finding,
                        )
                    }
                    Job::Anomalies(own, top) => {
                        let found = data.anomalies(own, *top, &run)?;
                        let finding = (
                            json(&found.report),
                            gumption_cli::anomalies_text(&found.report, true),
                            Page(found.page(&data)?),
                        );
                        (
                            Either::Anomalies(found.model.into()),
                            Answers::Scores(found.scored.scores),
                            finding,
                        )
                    }
                })
            })?;
        Ok((Self(model), answers.into_array(py), finding, raised))
    }

    #[new]
    fn new(bytes: &[u8]) -> PyResult<Self> {
        match AnyModel::from_bytes(bytes).raise()? {
            AnyModel::Clusters(model) => Ok(Self(Either::Clusters(model))),
            AnyModel::Anomalies(model) => Ok(Self(Either::Anomalies(model))),
            _ => Err(Error::Input("this is not a model of clusters or anomalies".into())).raise(),
        }
    }

    fn __getnewargs__(&self) -> (Vec<u8>,) {
        (either!(self, model => model.to_bytes()),)
    }

    fn save(&self, path: PathBuf) -> PyResult<()> {
        either!(self, model => model.save(path)).map_err(os_error)
    }

    /// The number of clusters; `None` for a model of anomalies.
    #[getter]
    fn clusters(&self) -> Option<usize> {
        if let Either::Clusters(model) = &self.0 { Some(model.clusters()) } else { None }
    }

    /// Every column of its training table.
    #[getter]
    fn inputs(&self) -> Vec<String> {
        self.schema().columns.iter().map(|own| own.name.clone()).collect()
    }

    #[getter]
    fn columns(&self) -> Vec<String> {
        either!(self, model => model.columns())
    }

    /// The column that it reads, if that is one column of text.
    #[getter]
    fn text_column(&self) -> Option<String> {
        let is_text = |name: &String| {
            self.schema().columns.iter().any(|own| own.name == *name && own.kind == Kind::Text)
        };
        <[String; 1]>::try_from(self.columns()).ok().map(|[name]| name).filter(is_text)
    }

    #[getter]
    fn width(&self) -> usize {
        self.schema().columns.len()
    }

    #[getter]
    fn has_names(&self) -> bool {
        self.schema().columns.iter().enumerate().any(|(at, own)| own.name != default_name(at))
    }

    #[getter]
    fn is_plain(&self) -> bool {
        false
    }

    fn quantile(&self, share: f64) -> PyResult<f64> {
        Ok(self.detector().raise()?.quantile(share))
    }

    /// Each row's cluster or score.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        x: Input,
        threads: Option<usize>,
    ) -> PyResult<(Bound<'py, PyAny>, Vec<String>)> {
        let (answers, notes) = self.ask(py, x, threads, |table, run| match &self.0 {
            Either::Clusters(model) => {
                model.predict(table, run).map(|own| (Answers::Labels(own.0), own.1))
            }
            Either::Anomalies(model) => {
                model.predict(table, run).map(|own| (Answers::Scores(own.scores), own.unseen))
            }
        })?;
        Ok((answers.into_array(py), notes))
    }

    /// Each row's odd cells, as JSON.
    fn reasons<'py>(
        &self,
        py: Python<'py>,
        x: Input,
        threads: Option<usize>,
    ) -> PyResult<(Bound<'py, PyAny>, Vec<String>)> {
        let (reasons, notes) = self.ask(py, x, threads, |table, run| {
            Ok((json(&self.detector()?.reasons(table, run)?), Vec::new()))
        })?;
        Ok((reasons.into_bound_py_any(py)?, notes))
    }
}

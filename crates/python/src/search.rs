//! The search of `AutoClassifier` and `AutoRegressor`, run here or handed out trial by trial.

use std::sync::{Mutex, PoisonError};

use gumption::{
    Answers, Cancel, Choice, Column, Costs, Error, ExportFormat, Kind, LearnOptions, Problem,
    Progress, Result, Schema, Table, Target, TaskKind, Threads, Values,
};
use gumption_automl::{Ask, Planner, Trial, search};
use gumption_model::file;
use gumption_table::Levels;
use pyo3::{exceptions::PyValueError, prelude::*};
use serde::Deserialize;

use crate::{
    cluster::{Agreement, Workload},
    explain::Evidence,
    fit::directions,
    frame::Typing,
    input::{Input, Labels, Rows},
    model::Model,
    work::{Raise, duration, interruptible, parse, pooled, watched},
};

/// Columns that carry `sample_weight` and `groups` through the search.
pub const WEIGHT: &str = "(sample_weight)";
const GROUP: &str = "(groups)";

/// [`LearnOptions`], as the package writes them.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Options {
    metric: Option<String>,
    positive: Option<usize>,
    learners: Vec<String>,
    settings: Vec<String>,
    choice: Choice,
    exportable: Option<ExportFormat>,
    updatable: bool,
    max_size: Option<usize>,
    max_latency: Option<f64>,
    terms: Option<usize>,
    select_by: Option<gumption::Criterion>,
    mislabelled: usize,
    keep_cases: usize,
    max_false_positive_rate: Option<f64>,
    costs: Option<Vec<(String, String, f64)>>,
    rules: Option<gumption::Rules>,
    ignore: Vec<String>,
    kinds: Vec<(String, Kind)>,
    group: Option<String>,
    order_by: Option<String>,
    monotone: Vec<(String, i8)>,
    holdout: Option<f64>,
    folds: Option<usize>,
    seconds: Option<f64>,
    trials: Option<usize>,
    pub threads: Option<usize>,
    /// The threads of a cluster, if trials will run on one.
    cluster_threads: Option<usize>,
    device: gumption::Device,
    seed: u64,
    origin: String,
}

impl Options {
    pub fn table(&self, rows: Rows, known: Option<&Schema>) -> Result<(Table, Vec<String>)> {
        let kinds = &gumption::kinds_for(self.group.as_ref(), self.order_by.as_ref(), &self.kinds);
        let typing = Typing { known, kinds, unused: &self.ignore, keep_numbers: false };
        typing.table(rows.into_columns(None))
    }

    pub fn for_learning(&self, target: &str) -> Result<LearnOptions> {
        Ok(LearnOptions {
            metric: self.metric.as_deref().map(str::parse).transpose().map_err(Error::Usage)?,
            learners: self.learners.clone(),
            settings: self.settings.iter().map(|setting| setting.parse()).collect::<Result<_>>()?,
            choice: self.choice,
            exportable: self.exportable,
            keep_cases: self.keep_cases,
            updatable: self.updatable,
            // The estimator's parameters join the file afterwards.
            max_size: self.max_size.map(|most| most.saturating_sub(self.origin.len())),
            max_latency: self.max_latency.map(duration),
            terms: self.terms,
            select_by: self.select_by,
            mislabelled: self.mislabelled,
            max_false_positive_rate: self.max_false_positive_rate,
            costs: self.costs.clone().map(|entries| Costs { entries }),
            rules: self.rules.clone(),
            ignore: self.ignore.clone(),
            group: self.group.clone(),
            order_by: self.order_by.clone(),
            monotone: directions(self.monotone.clone()),
            holdout: self.holdout,
            folds: self.folds,
            time: self.seconds.map(duration),
            device: self.device,
            trials: self.trials,
            seed: self.seed,
            ..LearnOptions::new(target)
        })
    }
}

pub fn target_column(target: &Target, y: Vec<f64>) -> Column {
    if target.classes.is_empty() {
        return Column::numbers(&target.column, y);
    }
    let levels = Levels {
        codes: y
            .iter()
            .map(|&class| if class.is_nan() { Levels::MISSING } else { class as u32 })
            .collect(),
        names: target.classes.clone(),
    };
    Column::new(&target.column, Kind::Category, Values::Levels(levels))
}

pub fn describe(Progress { finished, trying, metric, best }: &Progress) -> String {
    let best = best.map(|(name, score)| format!(", best {metric} {score:.4} by {name}"));
    format!("{finished} tried{}, now {trying}", best.unwrap_or_default())
}

#[pyclass(module = "gumption._native")]
pub struct Search {
    /// Taken by `finish`.
    state: Option<(Problem, Planner)>,
    /// Left by `finish`.
    evidence: Option<Evidence>,
    cancel: Cancel,
    threads: Option<usize>,
    notes: Vec<String>,
    origin: String,
}

fn finished() -> PyErr {
    PyValueError::new_err("the search has finished")
}

impl Search {
    fn planner(&mut self) -> PyResult<&mut Planner> {
        Ok(&mut self.state.as_mut().ok_or_else(finished)?.1)
    }
}

#[pymethods]
impl Search {
    #[new]
    fn new(
        py: Python,
        x: Input,
        labels: Labels,
        options: &str,
        replay: Option<&Model>,
        agreement: Option<&[u8]>,
    ) -> PyResult<Self> {
        let options: Options = parse(options)?;
        let Answers { mut target, y, weights } = labels.answers();
        target.positive = options.positive.unwrap_or(target.positive);
        let groups = labels.groups.as_ref().map(|groups| groups.as_array().to_vec());
        let mut learning = options.for_learning(&target.column).raise()?;
        learning.replay = replay.map(|model| model.inner.record()).transpose().raise()?;
        learning.rules = learning.rules.or(replay.and_then(|model| model.inner.rules().cloned()));
        learning.weight = weights.is_some().then(|| WEIGHT.into());
        learning.group = groups.is_some().then(|| GROUP.into()).or(learning.group);
        let (run, rows) = (learning.start(), x.rows()?);

        let (state, notes) = interruptible(py, options.threads, None, |_| {
            let agreement: Option<Agreement> = agreement.map(file::decode).transpose()?;
            let (table, notes) =
                options.table(rows, agreement.as_ref().map(|agreed| &agreed.schema))?;
            let column = target_column(&target, y);
            // A part of a table may lack classes; a whole one must pass the command's checks.
            if agreement.is_none() && !target.classes.is_empty() {
                Target::of(&column, Some(TaskKind::Multiclass), None)?;
            }
            let mut columns = table.into_columns();
            columns.push(column);
            columns.extend(weights.map(|weights| Column::numbers(WEIGHT, weights)));
            columns.extend(groups.map(|groups| Column::numbers(GROUP, groups)));
            let (table, encoder) = (Table::new(columns), agreement.map(|agreed| agreed.encoder));
            let mut problem =
                Problem::with(table.map_err(Error::Input)?, target, encoder, &learning, &run)?;
            [WEIGHT, GROUP].into_iter().for_each(|name| problem.leave_out(name));
            let threads = options.cluster_threads.unwrap_or_else(rayon::current_num_threads);
            let planner = problem.planner(threads, &run)?;
            Ok((Some((problem, planner)), notes))
        })?;
        let Options { threads, origin, .. } = options;
        Ok(Self { state, evidence: None, cancel: learning.cancel, threads, notes, origin })
    }

    /// Runs every trial here. After an exception, such as Ctrl-C's, `finish` still works.
    fn run(&mut self, py: Python, tick: Py<PyAny>) -> PyResult<()> {
        let (cancel, latest) = (self.cancel.clone(), Mutex::new(String::new()));
        let latest = || latest.lock().unwrap_or_else(PoisonError::into_inner);
        let tick = |py: Python| {
            let text = latest().clone();
            tick.call1(py, (text,)).map(drop)
        };
        let (pool, planner) = (Threads::new(self.threads).raise()?, self.planner()?);
        let report = |progress: &Progress| *latest() = describe(progress);
        let (result, raised) =
            watched(py, &cancel, tick, || pool.install(|| search(planner, &report)));
        raised.map_or_else(|| result.raise(), Err)
    }

    fn workload(&mut self, py: Python) -> PyResult<Vec<u8>> {
        let planner = self.planner()?;
        Ok(py.detach(|| Workload::encode(planner)))
    }

    /// The threads of each trial that should run at once.
    fn lanes(&mut self) -> PyResult<Vec<usize>> {
        Ok(self.planner()?.lanes())
    }

    fn progress(&mut self) -> PyResult<String> {
        Ok(describe(&self.planner()?.progress()))
    }

    /// The next trial, unless there is none until another is told.
    fn ask(&mut self, py: Python) -> PyResult<Option<Vec<u8>>> {
        let (threads, planner) = (self.threads, self.planner()?);
        pooled(py, threads, || match planner.ask() {
            Ask::Run(trial) => Ok(Some(file::encode(&trial))),
            Ask::Wait | Ask::Done => Ok(None),
        })
    }

    fn tell(&mut self, py: Python, outcome: &[u8]) -> PyResult<()> {
        let (threads, planner) = (self.threads, self.planner()?);
        pooled(py, threads, || file::decode(outcome).map(|outcome| planner.tell(outcome)))
    }

    /// Tells that a trial failed for some `cause`, or without one that its time ran out.
    fn give_up(&mut self, py: Python, trial: &[u8], cause: Option<String>) -> PyResult<()> {
        let (threads, planner) = (self.threads, self.planner()?);
        let cause = cause.map_or(Error::Stopped, Error::Unsupported);
        pooled(py, threads, || {
            file::decode(trial).map(|trial: Trial| planner.tell(trial.failure(cause)))
        })
    }

    /// The model, and the command's report as JSON.
    fn finish(&mut self, py: Python) -> PyResult<(Model, String)> {
        let (problem, planner) = self.state.take().ok_or_else(finished)?;
        let mut learned = pooled(py, self.threads, || problem.finish(planner))?;
        learned.report.notes.append(&mut self.notes);
        let model = Model::new(learned.model.with_origin(self.origin.clone()));
        let report = serde_json::to_string(&learned.report).unwrap_or_default();
        self.evidence = Some(Evidence(learned.report, learned.evidence));
        Ok((model, report))
    }

    /// What a page about the finished search draws on.
    fn evidence(&mut self) -> Option<Evidence> {
        self.evidence.take()
    }
}

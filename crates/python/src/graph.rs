//! Graphs, and the matching of patterns in them.

use std::{
    path::PathBuf,
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use gumption::{
    Error, ReadOptions, Result, Run,
    graph::{self, Builder, Options, Reading, Settings, Status},
};
use pyo3::{exceptions::PyValueError, prelude::*, types::PyInt};

use crate::work::{Raise, can_work_here, duration, here_if, interruptible};

/// A graph with more vertices and edges than this is never searched on the calling thread.
const LARGE: usize = 200_000;
/// Nor are so many graphs at once.
const MANY: usize = 200;
/// How long a search is tried on the calling thread, before it is worth waking others.
const BRIEF: Duration = Duration::from_millis(1);

/// Induced, distinct, the limit, the seconds and the threads.
type Request = (bool, bool, Option<u64>, Option<f64>, Option<usize>);

#[pyclass(frozen, module = "gumption._native")]
pub struct Graph(graph::Graph);

/// Where and how long a search may run.
struct Budget {
    deadline: Option<Instant>,
    threads: Option<usize>,
    may_be_brief: bool,
}

impl Budget {
    /// Does `work` here for a moment and, if that ends with [`Error::Stopped`], again on the pool.
    /// It is told whether this is its last chance.
    fn spend<T: Send>(
        &self,
        py: Python,
        work: impl Fn(&Run, bool) -> Result<T> + Sync,
    ) -> PyResult<T> {
        let timed = |run: &Run| self.deadline.map_or_else(|| run.clone(), |end| run.until(end));
        if self.may_be_brief && can_work_here() {
            match py.detach(|| work(&timed(&Run::default().within(BRIEF)), false)) {
                Err(Error::Stopped) => {}
                result => return result.raise(),
            }
        }
        interruptible(py, self.threads, None, |run| work(&timed(run), true))
    }
}

fn prepare(graphs: &[graph::Graph], request: Request) -> (Options, Budget) {
    let (induced, distinct, limit, seconds, threads) = request;
    let deadline = seconds.and_then(|seconds| Instant::now().checked_add(duration(seconds)));
    let size: usize = graphs.iter().map(|own| own.names().len() + own.edges()).sum();
    let may_be_brief = size < LARGE && graphs.len() < MANY;
    (Options { induced, distinct, limit }, Budget { deadline, threads, may_be_brief })
}

#[pymethods]
impl Graph {
    /// From the label of each vertex, the two ends of one edge after another, and any edge labels.
    #[new]
    fn new(
        py: Python,
        labels: Vec<String>,
        ends: Vec<u32>,
        edge_labels: Vec<String>,
        directed: bool,
    ) -> PyResult<Self> {
        if ends.iter().any(|&end| end as usize >= labels.len()) {
            return Err(PyValueError::new_err("an edge ends at a vertex that does not exist"));
        }
        here_if(labels.len() + ends.len() < LARGE, py, Some(1), |run| {
            let mut builder = Builder::default();
            for (name, label) in labels.iter().enumerate() {
                let vertex = builder.vertex(&name.to_string());
                builder.label(vertex, label);
            }
            for (index, &[source, target]) in ends.as_chunks().0.iter().enumerate() {
                builder.edge(source, target, edge_labels.get(index).map_or("", |own| own));
            }
            builder.build(directed, run).map(Self)
        })
    }

    /// The places of the ends, of the label and of the ends' labels among `names`, and any note.
    #[staticmethod]
    fn edge_columns(
        names: Vec<String>,
        ends: Option<[String; 2]>,
        labels: [Option<String>; 2],
    ) -> PyResult<(Vec<Option<usize>>, Vec<String>)> {
        let [vertex_label, edge_label] = labels;
        let reading = Reading { ends, vertex_label, edge_label, ..Reading::default() };
        let own = reading.edge_columns("the frame", &names).raise()?;
        let places = [&own.ends.map(Some)[..], &[own.label], &own.end_labels].concat();
        Ok((places, Vec::from_iter(own.note)))
    }

    /// The places of the vertices and of their labels among `names`.
    #[staticmethod]
    fn vertex_columns(
        names: Vec<String>,
        vertex_label: Option<String>,
    ) -> PyResult<(usize, Option<usize>)> {
        Reading { vertex_label, ..Reading::default() }.vertex_columns("the frame", &names).raise()
    }

    /// The graph, the names of its vertices, and the notes.
    #[staticmethod]
    fn read(
        py: Python,
        path: PathBuf,
        vertices: Option<PathBuf>,
        directed: Option<bool>,
        header: Option<bool>,
        ends: Option<[String; 2]>,
        labels: [Option<String>; 2],
    ) -> PyResult<(Self, Vec<String>, Vec<String>)> {
        let [vertex_label, edge_label] = labels;
        let reading = Reading { directed, ends, vertex_label, edge_label, ..Reading::default() };
        let settings = Settings {
            reading,
            vertices,
            tables: ReadOptions { header, ..ReadOptions::default() },
        };
        let opened = interruptible(py, None, None, |run| graph::read(&path, &settings, run))?;
        let names = opened.graph.names().to_vec();
        Ok((Self(opened.graph), names, opened.notes))
    }

    #[getter]
    fn directed(&self) -> bool {
        self.0.is_directed()
    }

    #[getter]
    fn edges(&self) -> usize {
        self.0.edges()
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    /// The counts of this pattern in some graphs, and the places of those that are not exact.
    fn count_in<'py>(
        &self,
        py: Python<'py>,
        graphs: Vec<PyRef<Self>>,
        request: Request,
    ) -> PyResult<(Vec<Bound<'py, PyAny>>, Vec<usize>)> {
        let graphs = Vec::from_iter(graphs.iter().map(|own| own.0.clone()));
        let (options, budget) = prepare(&graphs, request);
        let found = budget.spend(py, |run, is_last| {
            let found = graph::count_each(&self.0, &graphs, &options, run)?;
            let is_stopped = found.iter().any(|own| own.status == Status::Stopped);
            if is_stopped && !is_last { Err(Error::Stopped) } else { Ok(found) }
        })?;
        let to_int = |own: &graph::Count| match u64::try_from(&own.count) {
            Ok(count) => Ok(count.into_pyobject(py)?.into_any()),
            Err(_) => {
                py.get_type::<PyInt>().call_method1("from_bytes", (own.count.to_bytes_be(), "big"))
            }
        };
        let inexact = (0..found.len()).filter(|&at| !found[at].exact).collect();
        Ok((found.iter().map(to_int).collect::<PyResult<_>>()?, inexact))
    }

    fn matches(&self, py: Python, pattern: &Self, request: Request) -> PyResult<Matches> {
        let (options, budget) = prepare(std::slice::from_ref(&self.0), request);
        let own =
            budget.spend(py, |run, _| graph::Matches::new(&pattern.0, &self.0, &options, run))?;
        Ok(Matches { own: Mutex::new(own), budget })
    }
}

#[pyclass(frozen, module = "gumption._native")]
pub struct Matches {
    own: Mutex<graph::Matches>,
    budget: Budget,
}

#[pymethods]
impl Matches {
    /// The vertices of some more matches, or none at the end.
    fn next_batch(&self, py: Python) -> PyResult<Vec<u32>> {
        self.budget.spend(py, |run, _| {
            self.own.lock().unwrap_or_else(PoisonError::into_inner).next_batch(run)
        })
    }
}

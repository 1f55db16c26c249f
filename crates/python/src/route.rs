//! Maps and their routes. Places cross the border by name, and cells come back as pairs.

use std::{path::PathBuf, time::Duration};

use gumption::{
    Error, ReadOptions, Result, Run, Status,
    route::{self, Grid, Map, Method, Network, Query, Settings, Terrain},
};
use numpy::{PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::{IntoPyObjectExt, exceptions::PyValueError, prelude::*};

use crate::{
    explain::Page,
    work::{Raise, can_work_here, duration, interruptible},
};

/// How long a single query is tried on the calling thread, before it is worth waking another.
const BRIEF: Duration = Duration::from_millis(5);

/// The status, the cost, the path, and the places that were expanded.
type Found = (String, Option<f64>, Vec<Py<PyAny>>, u64);

#[pyclass(frozen, module = "gumption._native")]
pub struct RouteMap(Map);

impl RouteMap {
    fn query(&self, (from, to): &(String, String)) -> Result<Query> {
        Ok(Query { from: self.0.place(from)?, to: self.0.place(to)? })
    }
}

#[pymethods]
impl RouteMap {
    /// The map, and the notes.
    #[staticmethod]
    fn read(
        py: Python,
        path: PathBuf,
        directed: Option<bool>,
        header: Option<bool>,
        columns: (Option<[String; 2]>, Option<String>),
        coordinates: Option<PathBuf>,
    ) -> PyResult<(Self, Vec<String>)> {
        let ((ends, weight), tables) = (columns, ReadOptions { header, ..ReadOptions::default() });
        let settings = Settings { directed, ends, weight, coordinates, tables };
        interruptible(py, None, None, |run| route::read(&path, &settings, run))
            .map(|(map, notes)| (Self(map), notes))
    }

    #[staticmethod]
    fn grid(is_open: PyReadonlyArray2<bool>) -> PyResult<Self> {
        Ok(Self(Grid::new(is_open.shape()[1], is_open.as_slice()?).raise()?.into()))
    }

    #[staticmethod]
    fn network(nodes: usize, arcs: Vec<(u32, u32, f64)>) -> PyResult<Self> {
        Ok(Self(Network::numbered(nodes, &arcs).raise()?.into()))
    }

    #[getter]
    fn is_grid(&self) -> bool {
        matches!(self.0.terrain(), Terrain::Grid(_))
    }

    fn scenarios(&self, py: Python, path: PathBuf) -> PyResult<Vec<(String, String)>> {
        let scenarios =
            interruptible(py, None, None, |run| route::read_scenarios(&path, &self.0, run))?;
        Ok(scenarios
            .iter()
            .map(|own| (self.0.name(own.query.from), self.0.name(own.query.to)))
            .collect())
    }

    fn routes(
        &self,
        py: Python,
        queries: Vec<(String, String)>,
        method: &str,
        with_paths: bool,
        budget: (Option<f64>, Option<usize>, u64),
    ) -> PyResult<Vec<Found>> {
        let method: Method = method.parse().map_err(PyValueError::new_err)?;
        let queries =
            queries.iter().map(|own| self.query(own)).collect::<Result<Vec<_>>>().raise()?;
        let work = |run: &Run| {
            self.0.routes(
                &queries,
                method,
                with_paths,
                &run.within(duration(budget.0.unwrap_or(f64::INFINITY))),
            )
        };
        // A hierarchy that is given up would go on being built, and be built again.
        let may_be_brief = queries.len() == 1 && method != Method::Hierarchy && can_work_here();
        let routes = match may_be_brief.then(|| py.detach(|| work(&Run::default().within(BRIEF)))) {
            Some(Ok(routes)) if routes[0].status != Status::Stopped => routes,
            Some(Err(error)) if error != Error::Stopped => return Err(error).raise(),
            _ => interruptible(py, budget.1, None, work)?,
        };
        let place = |&own: &u32| match self.0.terrain() {
            Terrain::Grid(grid) => <(i32, i32)>::from(grid.position(own)).into_py_any(py),
            Terrain::Network(network) => network.name(own).into_py_any(py),
        };
        let found = |own: route::Route| {
            Ok((
                own.status.to_string(),
                own.cost,
                own.path.iter().map(place).collect::<PyResult<_>>()?,
                own.expanded,
            ))
        };
        routes.into_iter().map(found).collect()
    }

    /// `names` are those of the nodes, if the map itself only numbers them.
    fn page(
        &self,
        py: Python,
        query: (String, String),
        method: &str,
        names: Vec<String>,
    ) -> PyResult<Page> {
        let method: Method = method.parse().map_err(PyValueError::new_err)?;
        let name = |own: u32| names.get(own as usize).cloned().unwrap_or_else(|| self.0.name(own));
        interruptible(py, None, None, |run| {
            route::page(&self.0, self.query(&query)?, method, &name, run)
        })
        .map(Page)
    }
}

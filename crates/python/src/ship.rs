//! Intervals, exports and the HTTP service.

use std::{net::IpAddr, path::PathBuf};

use gumption::{Cancel, Error, ExportOptions, Task};
use gumption_serve::{Options, Server};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::{
    explain::{Sample, write},
    model::Model,
    work::{Raise, interruptible, os_error, watched},
};

/// For rows of outputs: each one's interval, or 1 for each class in its set and 0 for the others.
#[pyfunction]
pub fn reach<'py>(
    py: Python<'py>,
    model: &Model,
    outputs: PyReadonlyArray1<f64>,
    coverage: f64,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (reach, outputs, task) =
        (model.inner.reach(coverage).raise()?, outputs.as_slice()?, model.inner.target().task());
    let Task::Classes(classes) = task else {
        return Ok(PyArray1::from_iter(
            py,
            outputs.iter().flat_map(|&value| reach.interval(value)),
        ));
    };
    let (mut marks, decisions) =
        (vec![0.0; outputs.len()], model.inner.decision().decide(outputs, task));
    for ((marks, outputs), decided) in
        marks.chunks_mut(classes).zip(outputs.chunks(classes)).zip(decisions)
    {
        reach.classes(outputs, decided).into_iter().for_each(|class| marks[class as usize] = 1.0);
    }
    Ok(PyArray1::from_vec(py, marks))
}

#[pyfunction]
pub fn calibrated(
    py: Python,
    model: &Model,
    sample: &Sample,
    threads: Option<usize>,
) -> PyResult<Model> {
    let mut model = model.inner.clone();
    interruptible(py, threads, None, |_| {
        model.calibrate(&sample.inner).map(|_| model.check_cap(&sample.inner))
    })?;
    Ok(Model::new(model))
}

#[pyfunction]
pub fn export(
    py: Python,
    model: &Model,
    to: &str,
    path: Option<PathBuf>,
    table: String,
    keep: Vec<String>,
) -> PyResult<Vec<u8>> {
    let (format, options) =
        (to.parse().map_err(Error::Usage).raise()?, ExportOptions { table, keep });
    let bytes = interruptible(py, None, None, |run| model.inner.export(format, &options, run))?;
    path.iter().try_for_each(|path| write(path, &bytes))?;
    Ok(bytes)
}

/// Serves until Ctrl-C, and gives `tell` each line that the command would print.
#[pyfunction]
pub fn serve(
    py: Python,
    model: PathBuf,
    address: (IpAddr, u16),
    body_limit: usize,
    cases: Option<PathBuf>,
    tell: Py<PyAny>,
) -> PyResult<()> {
    let server =
        Server::bind(Options { address: address.into(), body_limit, cases, ..Options::new(model) });
    let (server, stop) = (server.map_err(os_error)?, Cancel::default());
    tell.call1(py, (format!("Serving at http://{}", server.address()),))?;
    let reloaded = |result: gumption::Result<()>| {
        let line = result.map_or_else(
            |cause| format!("Still serving the old model: {cause}"),
            |()| "Now serving the new model".into(),
        );
        Python::try_attach(|py| drop(tell.call1(py, (line,))));
    };
    let (result, raised) = watched(py, &stop, |_| Ok(()), || server.run(&stop, &reloaded));
    raised.map_or_else(|| result.map_err(os_error), Err)
}

//! Models of pictures and recordings.

use std::{path::PathBuf, sync::Mutex};

use gumption::{
    Collection, Column, Content, Error, Layout, LearnOptions, MediaOptions, MediaSettings,
    PictureLayout, Pictures, RecordingLayout, Recordings, Result, TaskKind,
};
use numpy::{
    PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray4, PyUntypedArrayMethods,
};
use pyo3::{exceptions::PyValueError, prelude::*};
use serde::Deserialize;

use crate::{
    explain::{Finding, Page, finding},
    search::describe,
    work::{Raise, duration, interruptible, kept_on_interrupt, os_error, parse, tell},
};

/// Items as the package hands them over.
#[derive(FromPyObject)]
pub enum Source<'py> {
    Pictures(PyReadonlyArray4<'py, u8>),
    Recordings(Vec<PyReadonlyArray2<'py, f64>>),
    Path(PathBuf),
}

/// The same, free of the GIL.
enum Given {
    Content(Content),
    Path(PathBuf),
}

/// Pictures in the layout that a model has, or else in their own with no side above `side`.
pub fn pictures(
    array: &PyReadonlyArray4<u8>,
    layout: Option<PictureLayout>,
    side: usize,
) -> PyResult<Pictures> {
    let [height, width, channels] = [1, 2, 3].map(|axis| array.shape()[axis]);
    let own = PictureLayout { height, width, channels: if channels < 3 { 1 } else { 3 } };
    let layout = layout.unwrap_or(own.within(side));
    Layout::Pictures(layout).validate().raise()?;
    if !(1..=4).contains(&channels) || height * width == 0 {
        return Err(PyValueError::new_err(format!(
            "pictures must have the shape (count, height, width, 1 to 4 channels), not {:?}",
            array.shape()
        )));
    }
    Ok(Pictures { layout: PictureLayout { channels, ..own }, cells: array.as_slice()?.to_vec() }
        .conformed(layout))
}

/// What the user says of arrays to learn from.
#[derive(Default)]
struct Own {
    side: Option<usize>,
    rate: Option<u32>,
    channels: Option<Vec<String>>,
}

fn recordings(
    arrays: &[PyReadonlyArray2<f64>],
    layout: Option<&Layout>,
    own: &Own,
) -> PyResult<Recordings> {
    let numbered = || {
        (1..=arrays.first().map_or(1, |own| own.shape()[1]))
            .map(|at| format!("channel {at}"))
            .collect()
    };
    let known =
        if let Some(Layout::Recordings(known)) = layout { Some(known.clone()) } else { None };
    let mut layout = known.clone().unwrap_or_else(|| {
        RecordingLayout::new(own.channels.clone().unwrap_or_else(numbered), own.rate)
    });
    let (width, mut slices) = (layout.channels.len(), Vec::new());
    for (number, array) in (1..).zip(arrays) {
        let (cells, shape) = (array.as_slice()?, array.shape());
        if shape[1] != width
            || cells.is_empty()
            || !cells.iter().all(|&cell| (cell as f32).is_finite())
        {
            return Err(PyValueError::new_err(format!(
                "recording {number} has the shape {shape:?}; it needs some steps of {width} finite numbers"
            )));
        }
        slices.push(cells);
    }
    for at in (0..width).filter(|_| known.is_none()) {
        layout.settle_origin(
            at,
            slices.iter().flat_map(|own| own[at..].iter().step_by(width).copied()),
        );
    }
    let (origins, mut all) = (layout.origins.clone(), Recordings::new(layout));
    for cells in slices {
        all.push(&Vec::from_iter(
            cells.iter().zip(origins.iter().cycle()).map(|(cell, origin)| (cell - origin) as f32),
        ));
    }
    Ok(all)
}

impl Source<'_> {
    fn given(&self, layout: Option<&Layout>, own: &Own) -> PyResult<Given> {
        Ok(Given::Content(match (self, layout) {
            (Self::Path(path), _) => return Ok(Given::Path(path.clone())),
            (Self::Pictures(array), Some(Layout::Pictures(layout))) => {
                Content::Pictures(pictures(array, Some(*layout), 0)?)
            }
            (Self::Pictures(array), _) => Content::Pictures(pictures(
                array,
                None,
                own.side.unwrap_or(MediaOptions::USUAL_SIDE),
            )?),
            (Self::Recordings(arrays), _) => Content::Recordings(recordings(arrays, layout, own)?),
        }))
    }
}

#[derive(FromPyObject)]
pub enum Answers<'py> {
    Numbers(PyReadonlyArray1<'py, f64>),
    Classes(Vec<String>),
}

impl Answers<'_> {
    fn column(&self) -> Column {
        match self {
            Self::Numbers(values) => Column::numbers("target", values.as_array().to_vec()),
            Self::Classes(labels) => Column::categories("target", labels),
        }
    }
}

fn numbered(content: Content, labels: Option<Column>) -> Collection {
    Collection {
        names: (1..=content.len()).map(|at| at.to_string()).collect(),
        labels,
        content,
        notes: Vec::new(),
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Options {
    is_regression: bool,
    seconds: Option<f64>,
    trials: Option<usize>,
    metric: Option<String>,
    learners: Vec<String>,
    folds: Option<usize>,
    side: Option<usize>,
    rate: Option<u32>,
    channels: Option<Vec<String>>,
    sequence: Option<String>,
    target: Option<String>,
    order_by: Option<String>,
    ignore: Vec<String>,
    device: gumption::Device,
    threads: Option<usize>,
    seed: u64,
    origin: String,
}

#[pyclass(frozen, module = "gumption._native")]
pub struct MediaModel(pub gumption::MediaModel);

type Answer<'py> = (Vec<String>, Bound<'py, PyArray1<f64>>, Bound<'py, PyArray1<u32>>, Vec<String>);

#[pymethods]
impl MediaModel {
    /// The model, its report as JSON, its page, and any exception that ended the search early.
    #[staticmethod]
    fn learn(
        py: Python,
        source: Source,
        y: Option<Answers>,
        options: &str,
        tick: Py<PyAny>,
    ) -> PyResult<(Self, String, Page, Option<PyErr>)> {
        let (own, state, labels): (Options, _, _) =
            (parse(options)?, Mutex::default(), y.map(|y| y.column()));
        let given = source
            .given(None, &Own { side: own.side, rate: own.rate, channels: own.channels.clone() })?;
        let (learned, raised) = kept_on_interrupt(py, own.threads, (&tick, &state), |cancel| {
            let options = LearnOptions {
                task: Some(if own.is_regression {
                    TaskKind::Regression
                } else {
                    TaskKind::Multiclass
                }),
                metric: own.metric.as_deref().map(str::parse).transpose().map_err(Error::Usage)?,
                time: own.seconds.map(duration),
                trials: own.trials,
                learners: own.learners,
                folds: own.folds,
                order_by: own.order_by,
                ignore: own.ignore,
                device: own.device,
                threads: own.threads,
                seed: own.seed,
                cancel: cancel.clone(),
                ..LearnOptions::new(own.target.unwrap_or_default())
            };
            let settings = MediaSettings {
                reading: MediaOptions { most_side: own.side, ..Default::default() },
                sequence: own.sequence,
                replay: None,
            };
            let progress = |now: &_| tell(&state, describe(now));
            let mut learned = match given {
                Given::Path(path) => {
                    gumption::learn_media_file(&path, None, &options, &settings, &progress)
                }
                Given::Content(content) => gumption::learn_media(
                    &numbered(content, labels),
                    &options,
                    &settings,
                    &progress,
                ),
            }?;
            learned.model.origin = own.origin;
            Ok((Page(learned.page()), learned))
        })?;
        Ok((
            Self(learned.1.model),
            serde_json::to_string(&learned.1.report).unwrap_or_default(),
            learned.0,
            raised,
        ))
    }

    #[new]
    fn new(bytes: &[u8]) -> PyResult<Self> {
        gumption::MediaModel::from_bytes(bytes).map(Self).raise()
    }

    fn __getnewargs__(&self) -> (Vec<u8>,) {
        (self.0.to_bytes(),)
    }

    fn save(&self, path: PathBuf) -> PyResult<()> {
        self.0.save(path).map_err(os_error)
    }

    #[getter]
    fn classes(&self) -> Vec<String> {
        self.0.target().classes.clone()
    }

    #[getter]
    fn origin(&self) -> &str {
        &self.0.origin
    }

    #[getter]
    fn channels(&self) -> Option<Vec<String>> {
        if let Layout::Recordings(own) = self.0.layout() {
            Some(own.channels.clone())
        } else {
            None
        }
    }

    /// The items' names, their outputs and their classes, and what the user should know.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        source: Source,
        threads: Option<usize>,
    ) -> PyResult<Answer<'py>> {
        let (given, mut names, mut outputs, mut decisions) = (
            source.given(Some(self.0.layout()), &Own::default())?,
            Vec::new(),
            Vec::new(),
            Vec::new(),
        );
        let notes = interruptible(py, threads, None, |run| {
            let mut answer = |own: Collection| -> Result<()> {
                let found = self.0.predict(&own.content, run)?;
                names.extend(own.names);
                outputs.extend(found.outputs);
                decisions.extend(found.decisions);
                Ok(())
            };
            match given {
                Given::Path(path) => self.0.read(&path, &MediaOptions::default(), run, &mut answer),
                Given::Content(content) => answer(numbered(content, None)).map(|()| Vec::new()),
            }
        })?;
        Ok((names, PyArray1::from_vec(py, outputs), PyArray1::from_vec(py, decisions), notes))
    }

    fn evaluate(
        &self,
        py: Python,
        source: Source,
        y: Option<Answers>,
        threads: Option<usize>,
    ) -> PyResult<Finding> {
        let (given, labels) =
            (source.given(Some(self.0.layout()), &Own::default())?, y.map(|y| y.column()));
        interruptible(py, threads, None, |run| {
            let found = match given {
                Given::Path(path) => self.0.evaluate_file(&path, &MediaOptions::default(), run),
                Given::Content(content) => self.0.evaluate(&numbered(content, labels), run),
            }?;
            Ok(finding(&found, gumption_cli::evaluation_text(&found), found.page(self.0.target())))
        })
    }

    fn explain(
        &self,
        py: Python,
        source: Source,
        places: Vec<usize>,
        threads: Option<usize>,
    ) -> PyResult<Finding> {
        let given = source.given(Some(self.0.layout()), &Own::default())?;
        let found = interruptible(py, threads, None, |run| match given {
            Given::Path(path) => {
                Ok(self.0.explain_file(&path, &places, &MediaOptions::default(), run)?.0)
            }
            Given::Content(content) => self.0.explain(&numbered(content, None), &places, run),
        })?;
        Ok(finding(
            &serde_json::json!({ "items": found }),
            gumption_cli::highlights_text(&found),
            self.0.page_of(&found),
        ))
    }
}

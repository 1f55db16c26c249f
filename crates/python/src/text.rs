//! Reading texts and mail, and what the vectorizers stand on: a vocabulary and its counts.

use std::{borrow::Cow, path::PathBuf};

use gumption::{Error, Loaded, ReadOptions, Result, Run, Schema};
use gumption_read::documents::are_of_a_folder;
use gumption_text::{Analyzer, Document, Limits, Weighting};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::{prelude::*, types::PyString};

use crate::work::{here_if, interruptible, parse, pooled};

/// Less text than this takes less time than waking the pool.
const FEW_BYTES: usize = 1 << 14;

#[derive(FromPyObject)]
enum Documents<'py> {
    Texts(Vec<Bound<'py, PyString>>),
    /// As a tokenizer in Python cut them.
    Words(Vec<Vec<String>>),
}

impl Documents<'_> {
    /// Does `work` on them without the GIL, and without a copy of the texts.
    fn read<T: Send>(
        &self,
        py: Python,
        threads: Option<usize>,
        work: impl FnOnce(&[Document], &Run) -> Result<T> + Send,
    ) -> PyResult<T> {
        let texts: Vec<Cow<str>>;
        let (documents, is_brief): (Vec<Document>, _) = match self {
            Self::Words(all) => (all.iter().map(|own| Document::Words(own)).collect(), false),
            Self::Texts(all) => {
                texts = all.iter().map(|own| own.to_string_lossy()).collect();
                let bytes: usize = texts.iter().map(|own| own.len()).sum();
                (texts.iter().map(|own| Document::Text(own)).collect(), bytes < FEW_BYTES)
            }
        };
        here_if(is_brief, py, threads, |run| work(&documents, run))
    }
}

#[pyclass(frozen, module = "gumption._native")]
pub struct Vocabulary(gumption_text::Vocabulary);

#[pymethods]
impl Vocabulary {
    #[new]
    fn new(terms: Vec<String>) -> Self {
        Self(terms.into_iter().collect())
    }

    fn __getnewargs__(&self) -> (Vec<&str>,) {
        (self.terms(),)
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn terms(&self) -> Vec<&str> {
        self.0.terms().collect()
    }

    /// The terms that are in from `between[0]` to `between[1]` documents, and their counts.
    #[staticmethod]
    fn learn(
        py: Python,
        documents: Documents,
        analyzer: &str,
        between: [usize; 2],
        threads: Option<usize>,
    ) -> PyResult<(Self, Counts)> {
        let (analyzer, limits): (Analyzer, _) =
            (parse(analyzer)?, Limits { documents: between, ..Limits::NONE });
        let (vocabulary, counts) = documents.read(py, threads, |all, run| {
            gumption_text::Vocabulary::learn(all, &analyzer, limits, run)
        })?;
        Ok((Self(vocabulary), Counts(counts)))
    }

    fn count(
        &self,
        py: Python,
        documents: Documents,
        analyzer: &str,
        threads: Option<usize>,
    ) -> PyResult<Counts> {
        let analyzer: Analyzer = parse(analyzer)?;
        documents.read(py, threads, |all, run| self.0.count(all, &analyzer, run)).map(Counts)
    }
}

#[pyclass(module = "gumption._native")]
pub struct Counts(gumption_text::Counts);

/// Cells, their columns, and where each row starts.
type Compressed<'py> =
    (Bound<'py, PyArray1<f64>>, Bound<'py, PyArray1<u32>>, Bound<'py, PyArray1<usize>>);

#[pymethods]
impl Counts {
    /// The inverse document frequency of each of so many terms.
    fn factors<'py>(
        &self,
        py: Python<'py>,
        terms: usize,
        smooth: bool,
    ) -> Bound<'py, PyArray1<f64>> {
        let factor = |own| gumption_text::inverse_frequency(own, self.0.documents(), smooth);
        PyArray1::from_iter(py, self.0.frequencies(terms).into_iter().map(factor))
    }

    /// The weights, for which it gives up its counts.
    fn weighted<'py>(
        &mut self,
        py: Python<'py>,
        weighting: &str,
        factors: PyReadonlyArray1<f64>,
        threads: Option<usize>,
    ) -> PyResult<Compressed<'py>> {
        let (weighting, counts): (Weighting, _) = (parse(weighting)?, std::mem::take(&mut self.0));
        let factors = factors.as_slice()?;
        let weigh = || Ok(weighting.apply(&counts, factors));
        let weights = match counts.terms.len() < FEW_BYTES {
            true => here_if(true, py, threads, |_| weigh()),
            false => pooled(py, threads, weigh),
        }?;
        Ok((
            PyArray1::from_vec(py, weights),
            PyArray1::from_vec(py, counts.terms),
            PyArray1::from_vec(py, counts.starts),
        ))
    }
}

/// Each column's name and cells, and notes on the reading.
type Texts = (Vec<(String, Vec<String>)>, Vec<String>);

#[pyfunction]
pub fn read_texts(py: Python, path: PathBuf, threads: Option<usize>) -> PyResult<Texts> {
    interruptible(py, threads, None, |run| {
        let Loaded { table, notes } = gumption::read_table(&path, &ReadOptions::default(), run)?;
        if !are_of_a_folder(&Schema::of(&table)) {
            return Err(Error::Input(format!(
                "{} is neither mail nor a folder of texts",
                path.display()
            )));
        }
        let columns = table
            .columns()
            .iter()
            .map(|own| (own.name.clone(), own.written(|number| number.to_string())));
        Ok((columns.collect(), notes.iter().map(ToString::to_string).collect()))
    })
}

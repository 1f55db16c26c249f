//! A model that answers from pairs of a question and its reply.

use std::path::PathBuf;

use pyo3::{prelude::*, types::PyBytes};
use serde_json::json;

use crate::work::{here_if, interruptible, os_error, pooled};

#[pyclass(frozen, module = "gumption._native")]
pub struct Chat(pub gumption::Chat);

#[pymethods]
impl Chat {
    #[new]
    fn from_bytes(py: Python, bytes: &[u8]) -> PyResult<Self> {
        pooled(py, None, || gumption::Chat::from_bytes(bytes)).map(Self)
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyBytes>,) {
        (PyBytes::new(py, &py.detach(|| self.0.to_bytes())),)
    }

    #[staticmethod]
    fn learn(
        py: Python,
        pairs: Vec<[String; 2]>,
        method: &str,
        seed: u64,
        threads: Option<usize>,
    ) -> PyResult<Self> {
        interruptible(py, threads, None, |run| {
            gumption::Chat::learn_by(method.parse()?, &pairs, &run.with_seed(seed))
        })
        .map(Self)
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(path)).map_err(os_error)
    }

    #[getter]
    fn method(&self) -> &'static str {
        self.0.method().name()
    }

    #[getter]
    fn replies(&self) -> &[String] {
        self.0.replies()
    }

    /// The answers, as JSON.
    fn ask(
        &self,
        py: Python,
        messages: Vec<String>,
        top: usize,
        threads: Option<usize>,
    ) -> PyResult<String> {
        let messages = Vec::from_iter(messages.iter().map(String::as_str));
        here_if(messages.len() == 1, py, threads, |run| {
            Ok(json!(self.0.ask(&messages, top, run)?).to_string())
        })
    }

    fn taught(
        &self,
        py: Python,
        question: &str,
        reply: &str,
        threads: Option<usize>,
    ) -> PyResult<Self> {
        let mut chat = self.0.clone();
        interruptible(py, threads, None, |run| chat.teach(question, reply, run))
            .map(|()| Self(chat))
    }
}

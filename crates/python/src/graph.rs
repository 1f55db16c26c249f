#[pyo3::pyclass]
pub struct Graph;

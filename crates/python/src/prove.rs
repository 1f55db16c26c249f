#[pyo3::pyfunction]
pub fn prove() {}

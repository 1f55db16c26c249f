#[pyo3::pyfunction]
pub fn solve() {}

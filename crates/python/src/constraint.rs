#[pyo3::pyclass]
pub struct ConstraintModel;

//! What Dask's workers do: trials on a shared dataset, and the steps of bagging over partitions.

use gumption::{Encoder, Matrix, PartSchema, Result, Run, Schema, Threads, fit_part_encoder};
use gumption_automl::{Planner, Trial};
use gumption_model::{Dataset, Row, Signature, file, folds::Split, packed, terms::Terms};
use pyo3::prelude::*;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    input::Input,
    model::Model,
    search::Options,
    work::{Raise, parse, pooled},
};

/// Plain numbers, sent as their bytes.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
struct Packed<T: bytemuck::Pod>(#[serde(with = "packed")] Vec<T>);

/// A matrix on the wire.
#[derive(Serialize, Deserialize)]
struct Cells {
    cells: Packed<f64>,
    /// Where each row starts, and the column of each cell.
    sparsity: Option<(Vec<usize>, Packed<u32>)>,
}

impl Cells {
    fn of(x: &Matrix) -> Self {
        let sparsity = x.is_sparse().then(|| {
            let (mut starts, mut columns) = (vec![0], Vec::new());
            for row in x.iter() {
                if let Row::Sparse(own, _) = row {
                    columns.extend_from_slice(own);
                }
                starts.push(columns.len());
            }
            (starts, Packed(columns))
        });
        Self { cells: Packed(x.values().to_vec()), sparsity }
    }

    fn into_matrix(self, columns: usize) -> Result<Matrix<'static>> {
        match self.sparsity {
            Some((starts, indices)) => Matrix::sparse(columns, starts, indices.0, self.cells.0),
            None => Matrix::dense(self.cells.0.len() / columns.max(1), columns, self.cells.0),
        }
    }
}

/// A dataset and its folds on the wire.
#[derive(Serialize, Deserialize)]
struct Parcel {
    signature: Signature,
    x: Cells,
    y: Packed<f64>,
    weights: Option<Packed<f64>>,
    groups: Option<Packed<u32>>,
    times: Option<Packed<f64>>,
    monotone: Vec<i8>,
    terms: Vec<Terms>,
    unlabelled: Option<Cells>,
    splits: Vec<[Packed<u32>; 2]>,
}

/// All that trials need. A worker keeps one, so that its trials share bins and other caches.
#[pyclass(frozen, module = "gumption._native")]
pub struct Workload {
    data: Dataset<'static>,
    splits: Vec<Split>,
}

impl Workload {
    pub fn encode(planner: &Planner) -> Vec<u8> {
        let data = planner.data();
        let split = |split: &Split| [Packed(split.train.clone()), Packed(split.validation.clone())];
        file::encode(&Parcel {
            signature: data.signature.clone(),
            x: Cells::of(&data.x),
            terms: data.terms.clone(),
            unlabelled: data.unlabelled.as_ref().map(Cells::of),
            y: Packed(data.y.clone()),
            weights: data.weights.clone().map(Packed),
            groups: data.groups.clone().map(Packed),
            times: data.times.clone().map(Packed),
            monotone: data.monotone.clone(),
            splits: planner.splits().iter().map(split).collect(),
        })
    }

    fn decode(bytes: &[u8]) -> Result<Self> {
        let parcel: Parcel = file::decode(bytes)?;
        let columns = parcel.signature.features.len();
        let mut data = Dataset::new(parcel.x.into_matrix(columns)?, parcel.y.0, parcel.signature)?;
        data.unlabelled = parcel.unlabelled.map(|own| own.into_matrix(columns)).transpose()?;
        data.terms = parcel.terms;
        data.weights = parcel.weights.map(|weights| weights.0);
        data.groups = parcel.groups.map(|groups| groups.0);
        data.times = parcel.times.map(|times| times.0);
        data.monotone = parcel.monotone;
        let split = |[train, validation]: [Packed<u32>; 2]| Split {
            train: train.0,
            validation: validation.0,
        };
        Ok(Self { data, splits: parcel.splits.into_iter().map(split).collect() })
    }
}

#[pymethods]
impl Workload {
    #[new]
    fn new(py: Python, bytes: &[u8]) -> PyResult<Self> {
        py.detach(|| Self::decode(bytes)).raise()
    }

    /// Does a trial on a pool of its own, whose CPU time is then the trial's.
    fn run(&self, py: Python, trial: &[u8], threads: usize) -> PyResult<Vec<u8>> {
        let outcome = py.detach(|| {
            Threads::unshared(threads)?.install(|| {
                let trial: Trial = file::decode(trial)?;
                Ok(file::encode(&trial.run(&self.data, &self.splits, &Run::default())))
            })
        });
        outcome.raise()
    }
}

/// What every partition's search has in common.
#[derive(Serialize, Deserialize)]
pub struct Agreement {
    pub schema: Schema,
    pub encoder: Encoder,
}

fn decode_each<T: DeserializeOwned>(all: &[Vec<u8>]) -> PyResult<Vec<T>> {
    all.iter().map(|bytes| file::decode(bytes).raise()).collect()
}

#[pyfunction]
pub fn part_schema(py: Python, x: Input, options: &str) -> PyResult<Vec<u8>> {
    let (options, rows): (Options, _) = (parse(options)?, x.rows()?);
    pooled(py, options.threads, || Ok(file::encode(&PartSchema::of(&options.table(rows, None)?.0))))
}

#[pyfunction]
pub fn agree_on_schema(parts: Vec<Vec<u8>>) -> PyResult<Vec<u8>> {
    Ok(file::encode(&PartSchema::agree(&decode_each(&parts)?).raise()?))
}

#[pyfunction]
pub fn part_encoder(
    py: Python,
    x: Input,
    options: &str,
    target: &str,
    schema: &[u8],
) -> PyResult<Vec<u8>> {
    let (options, rows): (Options, _) = (parse(options)?, x.rows()?);
    pooled(py, options.threads, || {
        let table = options.table(rows, Some(&file::decode(schema)?))?.0;
        Ok(file::encode(&fit_part_encoder(&table, &options.for_learning(target)?)?))
    })
}

#[pyfunction]
pub fn agree_on_encoder(parts: Vec<Vec<u8>>, schema: &[u8]) -> PyResult<Vec<u8>> {
    let schema: Schema = file::decode(schema).raise()?;
    let encoder = Encoder::merge(decode_each(&parts)?, &schema);
    Ok(file::encode(&Agreement { schema, encoder }))
}

#[pyfunction]
pub fn bag(parts: Vec<(PyRef<Model>, f64)>) -> PyResult<Model> {
    let parts = parts.iter().map(|(model, weight)| (model.inner.clone(), *weight));
    gumption::Model::bag(parts.collect()).map(Model::new).raise()
}

//! The methods behind scikit-learn's clusterers and its isolation forest, on arrays of numbers.

use gumption::{
    Result, Run,
    points::{
        Batches, Bisecting, Dbscan, Dendrogram, Em, Hdbscan, Isolation, KMeans, Linkage, Merge,
        Mixture, Partition, Points, Splits,
    },
};
use gumption_model::file;
use numpy::{PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::{prelude::*, types::PyBytes};

use crate::{
    input::dense,
    work::{Raise, here_if, interruptible, parse},
};

/// No method takes long enough over so few cells to be worth waking the pool.
const FEW_CELLS: usize = 4096;

type Floats<'py> = Bound<'py, PyArray1<f64>>;
type Labels<'py> = Bound<'py, PyArray1<i32>>;
type Array<'py> = PyReadonlyArray1<'py, f64>;
/// Centres, labels, inertia and steps.
type Centred<'py> = (Floats<'py>, Labels<'py>, f64, usize);
/// The kind of covariance as JSON, then weights, means and covariances.
type Gaussians<'py> = (String, Array<'py>, Array<'py>, Array<'py>);

/// Noise becomes -1.
pub fn labels(py: Python, own: Vec<u32>) -> Labels {
    PyArray1::from_vec(py, bytemuck::cast_vec(own))
}

fn centred(py: Python, own: Partition) -> Centred {
    (PyArray1::from_vec(py, own.centres), labels(py, own.labels), own.inertia, own.steps)
}

fn mixture((covariance, weights, means, covariances): Gaussians) -> PyResult<Mixture> {
    let [weights, means, covariances] =
        [weights, means, covariances].map(|own| own.as_array().to_vec());
    Ok(Mixture { covariance: parse(&covariance)?, weights, means, covariances })
}

/// Points, with their weights and what they are worked on with.
#[pyclass(module = "gumption._native", frozen)]
pub struct Cloud {
    cells: Py<PyArray2<f64>>,
    weights: Option<Vec<f64>>,
    seed: u64,
    threads: Option<usize>,
}

impl Cloud {
    fn work<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(Points, Option<&[f64]>, &Run) -> Result<T> + Send,
    ) -> PyResult<T> {
        let array: PyReadonlyArray2<f64> = self.cells.bind(py).extract()?;
        let (x, weights, seed) = (dense(&array)?, self.weights.as_deref(), self.seed);
        here_if(x.values().len() <= FEW_CELLS, py, self.threads, |run| {
            let points = Points::new(x.values(), x.columns())?;
            points.check_weights(weights)?;
            work(points, weights, &run.with_seed(seed))
        })
    }
}

#[pymethods]
impl Cloud {
    #[new]
    fn new(
        cells: Py<PyArray2<f64>>,
        weights: Option<Array>,
        seed: u64,
        threads: Option<usize>,
    ) -> Self {
        Self { cells, weights: weights.map(|own| own.as_array().to_vec()), seed, threads }
    }

    fn k_means<'py>(&self, py: Python<'py>, settings: &str) -> PyResult<Centred<'py>> {
        let settings: KMeans = parse(settings)?;
        Ok(centred(py, self.work(py, |points, weights, run| settings.fit(points, weights, run))?))
    }

    fn around<'py>(&self, py: Python<'py>, centres: Array) -> PyResult<Centred<'py>> {
        let centres = centres.as_slice()?;
        let found = self.work(py, |points, weights, run| {
            Partition::around(Points::new(centres, points.dimensions())?, points, weights, run)
        });
        Ok(centred(py, found?))
    }

    /// The centres after one batch, and the weight that each has then seen.
    fn nudge<'py>(
        &self,
        py: Python<'py>,
        centres: Array,
        seen: Array,
    ) -> PyResult<(Floats<'py>, Floats<'py>)> {
        let (mut centres, mut seen) = (centres.as_array().to_vec(), seen.as_array().to_vec());
        self.work(py, |points, weights, _| {
            Batches::learn(points, weights, &mut centres, &mut seen)
        })?;
        Ok((PyArray1::from_vec(py, centres), PyArray1::from_vec(py, seen)))
    }

    fn distances<'py>(&self, py: Python<'py>, centres: Array) -> PyResult<Floats<'py>> {
        let centres = centres.as_slice()?;
        let found = self.work(py, |points, _, run| {
            gumption::points::distances(Points::new(centres, points.dimensions())?, points, run)
        });
        Ok(PyArray1::from_vec(py, found?))
    }

    fn bisect<'py>(&self, py: Python<'py>, settings: &str) -> PyResult<(Centred<'py>, Vec<u8>)> {
        let settings: Bisecting = parse(settings)?;
        let found = self.work(py, |points, weights, run| settings.fit(points, weights, run))?;
        Ok((centred(py, found.partition), file::encode(&found.splits)))
    }

    fn follow<'py>(&self, py: Python<'py>, splits: &[u8]) -> PyResult<Labels<'py>> {
        let splits: Splits = file::decode(splits).raise()?;
        Ok(labels(py, self.work(py, |points, _, _| splits.assign(points))?))
    }

    /// Weights, means and covariances; then the likelihood, the passes and whether it converged.
    fn mixture<'py>(
        &self,
        py: Python<'py>,
        settings: &str,
    ) -> PyResult<([Floats<'py>; 3], f64, usize, bool)> {
        let settings: Em = parse(settings)?;
        let found = self.work(py, |points, _, run| settings.fit(points, run))?;
        let Mixture { weights, means, covariances, .. } = found.mixture;
        let parts = [weights, means, covariances].map(|own| PyArray1::from_vec(py, own));
        Ok((parts, found.likelihood, found.passes, found.has_converged))
    }

    /// Log densities, labels and any shares; then the mixture's free parameters.
    fn posterior<'py>(
        &self,
        py: Python<'py>,
        gaussians: Gaussians,
        with_shares: bool,
    ) -> PyResult<(Floats<'py>, Labels<'py>, Floats<'py>, usize)> {
        let mixture = mixture(gaussians)?;
        let found = self.work(py, |points, _, run| mixture.posterior(points, with_shares, run))?;
        let [densities, shares] =
            [found.densities, found.shares].map(|own| PyArray1::from_vec(py, own));
        Ok((densities, labels(py, found.labels), shares, mixture.parameters()))
    }

    fn linkage<'py>(&self, py: Python<'py>, settings: &str) -> PyResult<Floats<'py>> {
        let (linkage, distance): (Linkage, _) = parse(settings)?;
        Ok(matrix(py, &self.work(py, |points, _, run| linkage.of_points(points, distance, run))?))
    }

    fn dbscan<'py>(
        &self,
        py: Python<'py>,
        settings: &str,
    ) -> PyResult<(Labels<'py>, Bound<'py, PyArray1<bool>>)> {
        let settings: Dbscan = parse(settings)?;
        let found = self.work(py, |points, weights, run| settings.fit(points, weights, run))?;
        Ok((labels(py, found.labels), PyArray1::from_vec(py, found.is_core)))
    }

    fn hdbscan<'py>(
        &self,
        py: Python<'py>,
        settings: &str,
    ) -> PyResult<(Labels<'py>, Floats<'py>)> {
        let settings: Hdbscan = parse(settings)?;
        let found = self.work(py, |points, _, run| settings.fit(points, run))?;
        Ok((labels(py, found.labels), PyArray1::from_vec(py, found.strengths)))
    }

    fn isolate(&self, py: Python, settings: &str) -> PyResult<Forest> {
        let settings: Isolation = parse(settings)?;
        self.work(py, |points, _, run| settings.fit(points, run)).map(Forest)
    }

    fn isolation<'py>(&self, py: Python<'py>, forest: &Forest) -> PyResult<Floats<'py>> {
        Ok(PyArray1::from_vec(py, self.work(py, |points, _, run| forest.0.scores(points, run))?))
    }
}

#[pyclass(module = "gumption._native", frozen)]
pub struct Forest(gumption::points::Forest);

#[pymethods]
impl Forest {
    #[new]
    fn new(bytes: &[u8]) -> PyResult<Self> {
        let forest: gumption::points::Forest = file::decode(bytes).raise()?;
        forest.validate().map(|()| Self(forest)).raise()
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyBytes>,) {
        (PyBytes::new(py, &file::encode(&self.0)),)
    }
}

/// The cells of SciPy's linkage matrix.
fn matrix<'py>(py: Python<'py>, tree: &Dendrogram) -> Floats<'py> {
    let row = |own: &Merge| [own.parts[0].into(), own.parts[1].into(), own.height, own.size.into()];
    PyArray1::from_iter(py, tree.merges.iter().flat_map(row))
}

/// Joins things by their condensed distances.
#[pyfunction]
pub fn linkage<'py>(py: Python<'py>, distances: Array, method: &str) -> PyResult<Floats<'py>> {
    let (distances, method): (_, Linkage) = (distances.as_slice()?, parse(method)?);
    Ok(matrix(py, &interruptible(py, None, None, |run| method.of_distances(distances, run))?))
}

/// Each point's cluster, from a matrix that [`linkage`] made.
#[pyfunction]
pub fn cut_tree<'py>(py: Python<'py>, matrix: Array, clusters: usize) -> PyResult<Labels<'py>> {
    let merge = |&[a, b, height, size]: &[f64; 4]| Merge {
        parts: [a as u32, b as u32],
        height,
        size: size as u32,
    };
    let merges = matrix.as_slice()?.as_chunks().0.iter().map(merge).collect();
    Ok(labels(py, Dendrogram { merges }.cut(clusters)))
}

#[pyfunction]
pub fn mixture_sample<'py>(
    py: Python<'py>,
    gaussians: Gaussians,
    count: usize,
    seed: u64,
) -> PyResult<(Floats<'py>, Labels<'py>)> {
    let mixture = mixture(gaussians)?;
    let found = interruptible(py, None, None, |run| mixture.sample(count, &run.with_seed(seed)))?;
    Ok((PyArray1::from_vec(py, found.0), labels(py, found.1)))
}

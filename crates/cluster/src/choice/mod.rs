//! Chooses a method and a number of clusters: each method proposes clusterings of a sample, one
//! judge scores them all, and the best is extended to every row.

mod board;
mod grouping;
mod judge;
mod methods;

use gumption_core::{Error, Result, Run, ensure};
use gumption_model::{Encoder, Matrix};
use serde::{Deserialize, Serialize};

use crate::{
    Batches, Dendrogram, Distance, KMeans, Linkage, Map, NOISE, Partition, Points, Space, Start,
    axes::Axes, foreseen, points::draw, space::Purpose,
};
use board::Board;
pub use grouping::Grouping;
use grouping::{Assigner, along};
pub use judge::Quality;
use methods::Brief;
pub use methods::Method;

/// The points on which clusterings are scored.
const JUDGED: usize = 2000;
/// A wider space is reduced to so many principal components.
const MOST_DIMENSIONS: usize = 64;
/// Centres and mixtures are fitted again on up to so many cells.
const REFIT_CELLS: usize = 8_000_000;

/// The settings of the search for clusters.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ClusterOptions {
    /// The methods to compare; all if it is empty.
    pub methods: Vec<Method>,
    /// The number of clusters, if it is not to be chosen.
    pub clusters: Option<usize>,
    /// The most that may be chosen.
    pub max_clusters: usize,
    /// A group with less than this share of the rows is noise, unless `clusters` is given.
    /// By default it is 1%, or less where there may be over twenty clusters.
    pub min_share: Option<f64>,
    /// The rows on which the methods are compared.
    pub sample: usize,
}

impl Default for ClusterOptions {
    fn default() -> Self {
        Self {
            methods: Vec::new(),
            clusters: None,
            max_clusters: 20,
            min_share: None,
            sample: 4000,
        }
    }
}

/// One clustering that was tried.
#[derive(Debug, Clone, Serialize)]
pub struct Candidate {
    /// Its method.
    pub method: Method,
    /// What that was asked for.
    pub setting: String,
    /// The clusters that are large enough to count.
    pub clusters: usize,
    /// The share of the sample that is in none.
    pub noise: f64,
    /// How good it is.
    #[serde(flatten)]
    pub quality: Quality,
}

/// The outcome of the search.
#[derive(Debug, Clone)]
pub struct Chosen {
    /// The clusters, numbered from the largest down.
    pub grouping: Grouping,
    /// Each row's cluster, or [`NOISE`].
    pub labels: Vec<u32>,
    /// The chosen one, and then the others from the best down.
    pub candidates: Vec<Candidate>,
    /// Each method that gave no candidate, and why.
    pub skipped: Vec<(Method, String)>,
    /// Whether the clock or the user cut the search short.
    pub was_stopped: bool,
    /// The rows that the methods were compared on.
    pub sample: Vec<u32>,
    /// The first of those on a plane.
    pub map: Map,
    /// The chosen method's tree or else Ward's, over the first of those, if there was time.
    pub tree: Option<(Method, Dendrogram)>,
}

/// The rows that have each label.
pub fn sizes(labels: &[u32]) -> Vec<usize> {
    let mut sizes = Vec::new();
    for label in labels.iter().filter(|&&own| own != NOISE).map(|&own| own as usize) {
        sizes.resize(sizes.len().max(label + 1), 0);
        sizes[label] += 1;
    }
    sizes
}

/// For each label, its place in order of size, or noise if it has too few rows.
fn by_size(labels: &[u32], least: usize) -> Vec<u32> {
    let sizes = sizes(labels);
    let mut order = Vec::from_iter((0..sizes.len()).filter(|&at| sizes[at] >= least));
    order.sort_by_key(|&at| std::cmp::Reverse(sizes[at]));
    let mut numbers = vec![NOISE; sizes.len()];
    (0..).zip(order).for_each(|(number, at)| numbers[at] = number);
    numbers
}

fn relabel(labels: &mut [u32], numbers: &[u32]) {
    labels.iter_mut().for_each(|own| *own = numbers.get(*own as usize).copied().unwrap_or(NOISE));
}

impl ClusterOptions {
    fn counts(&self, rows: usize) -> Result<Vec<usize>> {
        let most = self.clusters.unwrap_or(self.max_clusters);
        ensure!(self.clusters != Some(0), Usage, "the number of clusters must be 1 or more");
        ensure!(self.max_clusters >= 2, Usage, "the most clusters must be 2 or more");
        ensure!(
            self.min_share.is_none_or(|own| (0.0..0.5).contains(&own)),
            Usage,
            "the least share of a cluster must be from 0 to under 0.5"
        );
        ensure!(
            self.sample >= self.clusters.unwrap_or(0).max(10),
            Usage,
            "the sample needs 10 rows or more, and one for each cluster"
        );
        let least = self.clusters.unwrap_or(0).max(4);
        ensure!(rows >= least, Input, "{least} rows or more are needed, and n_samples={rows}");
        let most = self.clusters.unwrap_or(most.min(rows.min(self.sample) / 2));
        let next = |&count: &usize| (count < most).then(|| most.min(count + (count / 12).max(1)));
        Ok(std::iter::successors(Some(self.clusters.unwrap_or(2)), next).collect())
    }

    /// Finds clusters among the rows that an encoder made, telling `progress` each method as it starts.
    ///
    /// The search leaves part of the run's time for what must follow, and a cancelled one still ends with an answer.
    pub fn fit(
        &self,
        encoder: &Encoder,
        x: &Matrix,
        progress: &(dyn Fn(Method) + Sync),
        run: &Run,
    ) -> Result<Chosen> {
        let counts = self.counts(x.rows())?;
        let space = Space::fit(encoder, x, Purpose::Clusters, run)?;
        let most = (REFIT_CELLS / space.dimensions()).max(self.sample);
        let mut rows = draw(x.rows(), most, &mut run.rng(4));
        let more = rows.split_off(self.sample.min(rows.len()));
        let cells = space.place(&x.select(&rows), run)?;
        let wide = Points::new(&cells, space.dimensions())?;
        ensure!(wide.rows().any(|row| row != wide.row(0)), Input, "the rows are all alike");
        let is_wide = wide.dimensions() > MOST_DIMENSIONS;
        let axes = is_wide
            .then(|| Axes::fit(&wide.matrix()?, MOST_DIMENSIONS, run))
            .transpose()?
            .map(|own| own.0);
        along(axes.clone().as_ref(), wide, |points| {
            let share = self.min_share.unwrap_or(0.2 / counts[counts.len() - 1].max(20) as f64);
            let fewest = if rows.len() < 30 { 1 } else { 3 };
            let least = ((share * points.count() as f64).ceil() as usize).max(fewest);
            let brief = &Brief { points, counts: &counts, least };
            let shown = points.first(JUDGED);
            let map = Map::of(shown, rows[..shown.count()].into(), run)?;
            let mut grouping = Grouping {
                space,
                axes,
                assigner: Assigner::Centres(points.first(counts[0]).cells().into()),
                numbers: Vec::new(),
            };
            let last = &Run::seeded(run.seed());
            let part_of_spare_time = |grouping: &Grouping, share: f64| -> Result<Run> {
                let cost = foreseen(x, run, |x| grouping.assign(x, last))?;
                Ok(run.remaining().map_or(run.clone(), |left| {
                    run.within(left.saturating_sub(cost).mul_f64(share))
                }))
            };
            let mut board = self.compare(brief, progress, &part_of_spare_time(&grouping, 0.65)?)?;
            let method = board.adopt(&mut grouping, brief, x, run)?;
            if !more.is_empty() {
                let run = part_of_spare_time(&grouping, 0.4)?;
                match refit(&grouping, method, brief, x, &[&rows[..], &more].concat(), &run) {
                    Err(Error::Stopped) => board.was_stopped = true,
                    found => grouping.assigner = found?,
                }
            }
            let mut labels = grouping.assign(x, last)?;
            let numbers = by_size(&labels, 1);
            relabel(&mut labels, &numbers);
            relabel(&mut grouping.numbers, &numbers);

            let own = |wanted: Method| board.trees.iter().find(|own| own.0 == wanted).cloned();
            let ward = || {
                Some((Method::Ward, Linkage::Ward.of_points(shown, Distance::Euclidean, run).ok()?))
            };
            let tree = own(method).or_else(|| own(Method::Ward)).or_else(ward);
            let Board { entries, skipped, was_stopped, .. } = board;
            let candidates = entries.into_iter().map(|entry| entry.candidate).collect();
            Ok(Chosen {
                grouping,
                labels,
                candidates,
                skipped,
                was_stopped,
                sample: rows,
                map,
                tree,
            })
        })
    }
}

/// Centres or a mixture fitted again on more rows, from where they stand.
fn refit(
    grouping: &Grouping,
    method: Method,
    brief: &Brief,
    x: &Matrix,
    rows: &[u32],
    run: &Run,
) -> Result<Assigner> {
    let Grouping { space, axes, assigner, .. } = grouping;
    let on_rows = |work: &dyn Fn(Points) -> Result<Assigner>| {
        run.check()?;
        let cells = space.place(&x.select(rows), run)?;
        along(axes.as_ref(), Points::new(&cells, space.dimensions())?, work)
    };
    match assigner {
        Assigner::Centres(centres) => on_rows(&|points| {
            let (start, batches) = (
                Start::Given(centres.clone()),
                (method == Method::MiniBatch).then(Batches::default),
            );
            let settings = KMeans {
                start,
                batches,
                passes: 30,
                ..KMeans::new(centres.len() / points.dimensions())
            };
            Ok(Assigner::Centres(settings.fit(points, None, run)?.centres))
        }),
        Assigner::Mixture(mixture) => on_rows(&|points| {
            let labels = mixture.posterior(points, false, run)?.labels;
            let start =
                Partition { centres: mixture.means.clone(), labels, inertia: 0.0, steps: 0 };
            Ok(Assigner::Mixture(
                brief.em(mixture.weights.len()).climb(points, &start, run)?.mixture,
            ))
        }),
        other => Ok(other.clone()),
    }
}

//! The methods that are compared, and the clusterings that each proposes.

use std::{fmt, str::FromStr};

use gumption_core::{Result, Run, words::figure};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::grouping::Assigner;
use crate::{
    Batches, Bisecting, Covariance, Dbscan, Dendrogram, Distance, Em, Hdbscan, KMeans, Linkage,
    NOISE, Points, density::spanning_tree,
};

/// The starts of each k-means.
const TRIES: usize = 4;
/// The shares of the points that DBSCAN's radii make cores.
const CORE_SHARES: [f64; 7] = [0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98];
/// The sizes of HDBSCAN's smallest cluster, as multiples of the least that is allowed.
const SMALLEST: [usize; 5] = [1, 2, 4, 7, 12];

/// A way to find clusters. Of two that do about as well, the earlier is chosen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// k-means.
    KMeans,
    /// A Gaussian mixture.
    Mixture,
    /// Repeated bisection by k-means.
    Divisive,
    /// k-means by mini-batches.
    MiniBatch,
    /// HDBSCAN.
    Hdbscan,
    /// Agglomeration by Ward's linkage.
    Ward,
    /// DBSCAN.
    Dbscan,
    /// Agglomeration by average linkage.
    Average,
    /// Agglomeration by complete linkage.
    Complete,
    /// Agglomeration by single linkage.
    Single,
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl FromStr for Method {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        crate::named(word, &Self::ALL)
    }
}

/// One clustering of the sample.
pub struct Proposal {
    pub setting: String,
    pub labels: Vec<u32>,
    /// Without one, rows go with their nearest in the sample.
    pub assigner: Option<Assigner>,
}

/// What is asked of every method.
pub struct Brief<'a> {
    pub points: Points<'a>,
    /// The numbers of clusters to try, ascending.
    pub counts: &'a [usize],
    /// The fewest points in a cluster.
    pub least: usize,
}

impl Brief<'_> {
    /// Those by which density is judged.
    pub fn neighbours(&self) -> usize {
        (self.points.count() / 100).clamp(5, 10).min(self.points.count() / 2).max(1)
    }

    /// Each point's distance from the last of those.
    pub fn cores(&self, run: &Run) -> Result<Vec<f64>> {
        let lists = self.points.neighbours(self.points, self.neighbours(), run)?;
        Ok(lists.chunks(self.neighbours()).map(|list| list[list.len() - 1].distance).collect())
    }

    /// Full covariances need many rows for each of their cells.
    pub fn em(&self, components: usize) -> Em {
        let dimensions = self.points.dimensions();
        let is_ample =
            dimensions <= 20 && self.points.count() >= components * dimensions * dimensions / 2;
        let covariance = if is_ample { Covariance::Full } else { Covariance::Diagonal };
        Em { covariance, floor: 1e-3, passes: 50, ..Em::new(components) }
    }
}

impl Method {
    /// Every method.
    pub const ALL: [Self; 10] = [
        Self::KMeans,
        Self::Mixture,
        Self::Divisive,
        Self::MiniBatch,
        Self::Hdbscan,
        Self::Ward,
        Self::Dbscan,
        Self::Average,
        Self::Complete,
        Self::Single,
    ];

    /// The linkage of an agglomerative method.
    pub fn linkage(self) -> Option<Linkage> {
        match self {
            Self::Ward => Some(Linkage::Ward),
            Self::Average => Some(Linkage::Average),
            Self::Complete => Some(Linkage::Complete),
            Self::Single => Some(Linkage::Single),
            _ => None,
        }
    }

    pub(super) fn is_by_density(self) -> bool {
        matches!(self, Self::Dbscan | Self::Hdbscan)
    }

    /// Passes each of its clusterings to `judge`, and returns the verdicts in order, with any tree.
    pub(super) fn propose<T: Send>(
        self,
        brief: &Brief,
        run: &Run,
        judge: impl Fn(Proposal) -> T + Sync,
    ) -> Result<(Vec<Result<T>>, Option<Dendrogram>)> {
        let Brief { points, counts, least } = *brief;
        let each = |settings: &[usize], make: &(dyn Fn(usize) -> Result<Proposal> + Sync)| {
            let verdict = |&own: &usize| run.check().and_then(|()| make(own)).map(&judge);
            settings.par_iter().with_max_len(1).map(verdict).collect()
        };
        let of = |count: usize, labels, assigner| {
            Ok(Proposal { setting: format!("k = {count}"), labels, assigner })
        };
        let means = |clusters| KMeans { tries: TRIES, ..KMeans::new(clusters) };
        if let Some(linkage) = self.linkage() {
            let tree = linkage.of_points(points, Distance::Euclidean, run)?;
            return Ok((each(counts, &|count| of(count, tree.cut(count), None)), Some(tree)));
        }
        let verdicts = match self {
            Self::Mixture => each(counts, &|count| {
                let mixture = brief
                    .em(count)
                    .climb(points, &means(count).fit(points, None, run)?, run)?
                    .mixture;
                of(
                    count,
                    mixture.posterior(points, false, run)?.labels,
                    Some(Assigner::Mixture(mixture)),
                )
            }),
            Self::Divisive => {
                let all = Bisecting { means: means(counts[counts.len() - 1]), by_size: false }
                    .fit(points, None, run)?;
                each(counts, &|count| {
                    let splits = all.splits.first(count, points.dimensions());
                    of(count, splits.assign(points)?, Some(Assigner::Splits(splits)))
                })
            }
            Self::Hdbscan => {
                let tree = spanning_tree(points, brief.neighbours(), run)?.0;
                each(&SMALLEST, &|times| {
                    let least = times * least.max(brief.neighbours()).max(2);
                    let labels = Hdbscan::new(least).select(&tree).labels;
                    Ok(Proposal { setting: format!("smallest = {least}"), labels, assigner: None })
                })
            }
            Self::Dbscan => {
                let mut cores = brief.cores(run)?;
                cores.sort_unstable_by(f64::total_cmp);
                let mut places =
                    CORE_SHARES.map(|share| (share * cores.len() as f64) as usize).to_vec();
                places.dedup_by_key(|at| cores[*at]);
                each(&places, &|at| {
                    let radius = cores[at] + 1e-9;
                    let labels = Dbscan { radius, neighbours: brief.neighbours() }
                        .fit(points, None, run)?
                        .labels;
                    Ok(Proposal {
                        setting: format!("radius = {}", figure(cores[at])),
                        labels,
                        assigner: None,
                    })
                })
            }
            _ => each(counts, &|count| {
                let batches = (self == Self::MiniBatch).then(Batches::default);
                let tolerance = if batches.is_some() { 0.0 } else { means(count).tolerance };
                let found = KMeans { batches, tolerance, ..means(count) }.fit(points, None, run)?;
                of(count, found.labels, Some(Assigner::Centres(found.centres)))
            }),
        };
        Ok((verdicts, None))
    }

    /// The sample as examples. By density, a row is noise if it is further from them than any member's neighbours are.
    pub(super) fn examples(self, brief: &Brief, labels: &[u32], run: &Run) -> Result<Assigner> {
        let widest = |cores: Vec<f64>| {
            cores
                .iter()
                .zip(labels)
                .filter(|own| *own.1 != NOISE)
                .fold(0.0, |most, own| own.0.max(most))
        };
        let reach = self.is_by_density().then(|| brief.cores(run).map(widest)).transpose()?;
        Ok(Assigner::Examples { cells: brief.points.cells().into(), reach })
    }
}

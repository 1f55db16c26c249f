//! The clusters of a table, and what is said of them.

use gumption_cluster::{Candidate, ClusterOptions, Dendrogram, Map, Method, NOISE};
use gumption_core::{Result, Run, words::percent};
use gumption_table::{Column, Kind, Levels, Values};
use serde::Serialize;

use super::{ClusterModel, Intake, Portrait, Unlabelled, portraits::Sitting};

/// Below this separation, no gap parts the clusters.
const TOUCHING: f64 = 0.05;

/// What a cluster is called in files. A word, so that `learn` takes it for a class.
pub fn cluster_name(label: u32) -> String {
    if label == NOISE { "noise".into() } else { format!("c{label}") }
}

/// A method that gave no candidate.
#[derive(Debug, Clone, Serialize)]
pub struct SkippedMethod {
    /// The method.
    pub method: Method,
    /// Why.
    pub reason: String,
}

/// What the search for clusters found.
#[derive(Debug, Clone, Serialize)]
pub struct ClusterReport {
    /// The data.
    #[serde(flatten)]
    pub intake: Intake,
    /// The rows on which the methods were compared.
    pub sample: usize,
    /// The chosen method.
    pub method: Method,
    /// Its clusters, from the largest down.
    pub clusters: Vec<Portrait>,
    /// The rows that are in none.
    pub noise: usize,
    /// The chosen candidate, and then the others from the best down.
    pub leaderboard: Vec<Candidate>,
    /// The methods that gave none.
    pub skipped: Vec<SkippedMethod>,
    /// Whether the clock or the user cut the search short.
    pub stopped: bool,
    /// Reasons to doubt the result.
    pub warnings: Vec<String>,
}

/// A table's clusters.
#[derive(Debug, Clone)]
pub struct Clusters {
    /// What gives new rows their clusters.
    pub model: ClusterModel,
    /// Each row's cluster, or [`NOISE`].
    pub labels: Vec<u32>,
    /// What was found.
    pub report: ClusterReport,
    /// Some rows along their first two principal components.
    pub map: Map,
    /// The chosen method's tree or else Ward's, if there was time. Its points are the first of `sample`.
    pub tree: Option<(Method, Dendrogram)>,
    /// The rows on which the methods were compared.
    pub sample: Vec<u32>,
    /// The numbers that differ most: each one's name, and for each cluster its median and standard score.
    pub(crate) profile: Vec<(String, Vec<[f64; 2]>)>,
}

impl Unlabelled {
    /// Compares the methods, and describes the best clusters. `progress` is told each method as it starts.
    ///
    /// A run that ends during the search gives the best so far.
    pub fn cluster(
        &self,
        options: &ClusterOptions,
        progress: &(dyn Fn(Method) + Sync),
        run: &Run,
    ) -> Result<Clusters> {
        let chosen = options.fit(&self.encoder, &self.x, progress, run)?;
        let sitting = Sitting::new(self, &chosen);
        let (clusters, profile) = (sitting.portraits(run)?, sitting.profile());
        let (best, mut warnings) = (&chosen.candidates[0], Vec::new());
        if best.quality.separation < TOUCHING {
            warnings.push("no gap parts these clusters: they are one way to divide the rows, and others may be as good".into());
        }
        if options.clusters.is_none() && best.clusters + 1 >= options.max_clusters.max(8) {
            warnings.push(format!(
                "there may be more clusters than the limit of {}; --max-clusters raises it",
                options.max_clusters
            ));
        }
        if best.noise > 0.3 {
            warnings.push(format!(
                "{} of the rows are in no cluster; --method kmeans places them all",
                percent(best.noise)
            ));
        }
        let report = ClusterReport {
            intake: self.intake.clone(),
            sample: chosen.sample.len(),
            method: best.method,
            noise: self.intake.rows - clusters.iter().map(|own| own.rows).sum::<usize>(),
            clusters,
            skipped: chosen
                .skipped
                .into_iter()
                .map(|(method, reason)| SkippedMethod { method, reason })
                .collect(),
            leaderboard: chosen.candidates,
            stopped: chosen.was_stopped,
            warnings,
        };
        let (model, labels) = (self.model(chosen.grouping), chosen.labels);
        Ok(Clusters {
            model,
            labels,
            report,
            map: chosen.map,
            tree: chosen.tree,
            sample: chosen.sample,
            profile,
        })
    }
}

impl ClusterModel {
    /// Some of its labels as a column of their names.
    pub fn column(&self, name: &str, labels: &[u32]) -> Column {
        let count = self.clusters() as u32;
        let names = (0..count).chain([NOISE]).map(cluster_name).collect();
        let codes = labels.iter().map(|&own| own.min(count)).collect();
        Column::new(name, Kind::Category, Values::Levels(Levels { codes, names }))
    }
}

impl ClusterReport {
    /// The header and rows of the leaderboard: every candidate, or the best of each method.
    pub fn leaderboard_table(&self, is_whole: bool) -> (Vec<String>, Vec<Vec<String>>) {
        let header = [
            "method",
            "setting",
            "clusters",
            "noise",
            "score",
            "silhouette",
            "separation",
            "cohesion",
        ];
        let mut seen = std::collections::BTreeSet::new();
        let rows =
            self.leaderboard.iter().filter(|own| seen.insert(own.method) || is_whole).map(|own| {
                let measures = [
                    own.quality.score,
                    own.quality.silhouette,
                    own.quality.separation,
                    own.quality.cohesion,
                ];
                let words = [
                    own.method.to_string(),
                    own.setting.clone(),
                    own.clusters.to_string(),
                    percent(own.noise),
                ];
                words.into_iter().chain(measures.map(|own| format!("{own:.3}"))).collect()
            });
        (header.map(String::from).into(), rows.collect())
    }

    /// The header and rows of the table of clusters.
    pub fn clusters_table(&self) -> (Vec<String>, Vec<Vec<String>>) {
        let has_words = self.clusters.iter().any(|own| !own.words.is_empty());
        let header = ["cluster", "rows", "share", "precision", "recall", "rule", "telling words"];
        let size = |name: &str, rows: usize| {
            vec![name.into(), rows.to_string(), percent(rows as f64 / self.intake.rows as f64)]
        };
        let rows = self.clusters.iter().map(|own| {
            let fit = [own.precision, own.recall]
                .map(|share| share.map_or("-".into(), |own| format!("{:.0}%", 100.0 * own)));
            let rest = [own.rule.clone().unwrap_or("-".into())]
                .into_iter()
                .chain(has_words.then(|| own.words.join(", ")));
            size(&own.name, own.rows).into_iter().chain(fit).chain(rest).collect()
        });
        let noise = (self.noise > 0).then(|| size("noise", self.noise));
        (
            header[..6 + usize::from(has_words)].iter().map(|&own| own.into()).collect(),
            rows.chain(noise).collect(),
        )
    }
}

//! The candidates of every method, scored and ranked, and the choice of one.

use gumption_core::{Error, Result, Run, ensure};
use gumption_model::Matrix;

use super::{
    Candidate, ClusterOptions, Grouping, JUDGED, Method, by_size,
    grouping::Assigner,
    judge::Judge,
    methods::{Brief, Proposal},
    relabel, sizes,
};
use crate::{Dendrogram, foreseen};

/// Scores that differ by less are as good as equal.
const MARGIN: f64 = 0.02;

/// A candidate, with the labels that it ends with and what they were made from.
pub struct Entry {
    pub candidate: Candidate,
    proposal: Proposal,
    numbers: Vec<u32>,
}

#[derive(Default)]
pub struct Board {
    pub entries: Vec<Entry>,
    pub trees: Vec<(Method, Dendrogram)>,
    pub skipped: Vec<(Method, String)>,
    pub was_stopped: bool,
}

impl ClusterOptions {
    pub(super) fn compare(
        &self,
        brief: &Brief,
        progress: &(dyn Fn(Method) + Sync),
        run: &Run,
    ) -> Result<Board> {
        // Under a short budget, a smaller sample leaves time to judge something.
        let is_hurried = run.remaining().is_some_and(|left| left.as_secs_f64() < 0.5);
        let judge =
            Judge::new(brief.points.first(if is_hurried { JUDGED / 4 } else { JUDGED }), run)?;
        let mut board = Board::default();
        for method in Method::ALL
            .into_iter()
            .filter(|own| self.methods.is_empty() || self.methods.contains(own))
        {
            progress(method);
            let found = run.check().and_then(|()| {
                method.propose(brief, run, |own| self.entry(method, own, brief, &judge))
            });
            let (verdicts, tree) = found.unwrap_or_else(|cause| (vec![Err(cause)], None));
            let (before, mut reason) = (board.entries.len(), None);
            for verdict in verdicts {
                match verdict {
                    Ok(entry) => board.entries.extend(entry),
                    Err(Error::Stopped) => {
                        (board.was_stopped, reason) =
                            (true, Some("the search was stopped first".into()))
                    }
                    Err(cause) => reason = cause.to_string().lines().next().map(String::from),
                }
            }
            let wanted =
                self.clusters.map_or(format!("2 to {}", self.max_clusters), |own| own.to_string());
            let reason = reason.unwrap_or(format!("no setting gave {wanted} clusters"));
            board.skipped.extend((board.entries.len() == before).then_some((method, reason)));
            board.trees.extend(tree.map(|tree| (method, tree)));
        }
        if board.entries.is_empty() && board.was_stopped {
            return Err(Error::Stopped);
        }
        let reasons =
            board.skipped.iter().map(|(method, reason)| format!("\n  {method}: {reason}"));
        ensure!(
            !board.entries.is_empty(),
            Unsupported,
            "no clusters were found{}",
            reasons.collect::<String>()
        );
        board
            .entries
            .sort_by(|a, b| b.candidate.quality.score.total_cmp(&a.candidate.quality.score));
        Ok(board)
    }

    /// `None` if it has an unwanted number of clusters.
    fn entry(
        &self,
        method: Method,
        proposal: Proposal,
        brief: &Brief,
        judge: &Judge,
    ) -> Option<Entry> {
        let numbered = |least: usize| {
            let (numbers, mut labels) = (by_size(&proposal.labels, least), proposal.labels.clone());
            relabel(&mut labels, &numbers);
            (numbers, labels)
        };
        let judged = numbered(brief.least);
        let (numbers, labels) = if self.clusters.is_some() && !method.is_by_density() {
            numbered(1)
        } else {
            judged.clone()
        };
        let sizes = sizes(&labels);
        let (clusters, noise) =
            (sizes.len(), 1.0 - sizes.iter().sum::<usize>() as f64 / labels.len() as f64);
        let is_wanted = self
            .clusters
            .map_or((2..=self.max_clusters).contains(&clusters), |own| own == clusters);
        let mut quality = is_wanted.then(|| judge.quality(&judged.1))?;
        // A few stray rows must not pass for one of the clusters that were asked for.
        let enough = self.clusters.map_or(1.0, |own| labels.len() as f64 / (8 * own) as f64);
        let real = self::sizes(&judged.1).into_iter().map(|size| (size as f64 / enough).min(1.0));
        let real = real.sum::<f64>() / clusters as f64;
        quality.score = quality.score.min(quality.score * real * real);
        let candidate =
            Candidate { method, setting: proposal.setting.clone(), clusters, noise, quality };
        Some(Entry { candidate, proposal, numbers })
    }
}

impl Board {
    /// Moves to the front the best entry that there is time to give every row to, and adopts it.
    pub fn adopt(
        &mut self,
        grouping: &mut Grouping,
        brief: &Brief,
        x: &Matrix,
        run: &Run,
    ) -> Result<Method> {
        let last = &Run::seeded(run.seed());
        let best = self.entries[0].candidate.quality.score;
        let equals =
            self.entries.iter().take_while(|own| own.candidate.quality.score > best - MARGIN);
        let simplest =
            equals.enumerate().min_by_key(|own| own.1.candidate.method).map_or(0, |own| own.0);
        let quick = self
            .entries
            .iter()
            .position(|own| matches!(own.proposal.assigner, Some(Assigner::Centres(_))));
        for at in [simplest].into_iter().chain(quick) {
            let Entry { candidate, proposal, numbers } = &self.entries[at];
            grouping.numbers.clone_from(numbers);
            grouping.assigner = match &proposal.assigner {
                Some(own) => own.clone(),
                None => {
                    grouping.numbers.clone_from(&proposal.labels);
                    relabel(&mut grouping.numbers, numbers);
                    candidate.method.examples(brief, &grouping.numbers, last)?
                }
            };
            let mut cost = foreseen(x, run, |x| grouping.assign(x, last))?;
            while run.remaining().is_some_and(|left| cost > left.mul_f64(0.8)) && grouping.thin() {
                cost = foreseen(x, run, |x| grouping.assign(x, last))?;
                self.was_stopped = true;
            }
            if quick.is_none_or(|quick| quick == at)
                || run.remaining().is_none_or(|left| cost <= left)
            {
                self.entries[..=at].rotate_right(1);
                break;
            }
            self.was_stopped = true;
        }
        Ok(self.entries[0].candidate.method)
    }
}

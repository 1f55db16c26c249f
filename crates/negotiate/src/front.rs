//! The exact Pareto front of additive preferences, and the Nash solution on it.
//!
//! A part of a deal that another part beats for everyone cannot be in a deal on the front. So the
//! front is built an issue at a time, as by Nemhauser and Ullmann (1969), and the cost follows
//! the size of the front rather than the number of deals.

use gumption_core::Run;

use crate::Dispute;

/// Utilities that differ by less than this are equal.
pub(crate) const TIE: f64 = 1e-12;
/// The most numbers that one issue's candidates may take.
const MOST_CELLS: usize = 20_000_000;
/// With three or more parties, the most comparisons that are made.
const MOST_WORK: u64 = 2_000_000_000;

/// Deals that cannot be bettered for one party without loss to another, best for the first party first.
#[derive(Debug, Clone)]
pub struct Front {
    parties: usize,
    utilities: Vec<f64>,
    /// For each issue and each part of a deal up to it: the part that it extends, and its option.
    steps: Vec<Vec<[u32; 2]>>,
}

/// The places of the rows that no other beats or has equalled.
fn undominated(rows: &[f64], width: usize, work: &mut u64, run: &Run) -> Option<Vec<usize>> {
    let row = |at: usize| &rows[at * width..][..width];
    let mut order =
        Vec::from_iter((0..rows.len() / width).map(|at| (-(row(at)[0] / TIE).round() as i64, at)));
    let rest = |at: usize| row(at)[1..].iter().sum::<f64>();
    order.sort_by(|a, b| a.0.cmp(&b.0).then_with(|| rest(b.1).total_cmp(&rest(a.1))));
    let (mut kept, mut others, mut looked) = (Vec::new(), Vec::<f64>::new(), *work);
    for (_, at) in order {
        let beats = |other: &[f64]| other.iter().zip(&row(at)[1..]).all(|(a, b)| a + TIE >= *b);
        // Of two parties, the last that was kept is the best so far for the second.
        let mut rivals =
            others.rchunks_exact(width - 1).take(if width == 2 { 1 } else { usize::MAX });
        if !rivals.any(|other| {
            *work += 1;
            beats(other)
        }) {
            kept.push(at);
            others.extend(&row(at)[1..]);
        }
        if *work > MOST_WORK || run.is_over_after(*work, &mut looked) {
            return None;
        }
    }
    Some(kept)
}

impl Front {
    /// The front of a sound dispute, unless it is too large or the run ends.
    pub(crate) fn of(dispute: &Dispute, run: &Run) -> Option<Self> {
        let all = Vec::from_iter(dispute.parties.iter().map(|party| party.utilities()));
        let (parties, mut work) = (all.len(), 0);
        let mut front = Self { parties, utilities: vec![0.0; parties], steps: Vec::new() };
        for (at, issue) in dispute.issues.iter().enumerate() {
            let gains = Vec::from_iter(
                (0..issue.options.len())
                    .flat_map(|option| all.iter().map(move |own| own[at][option])),
            );
            let (options, parts) =
                (undominated(&gains, parties, &mut work, run)?, front.utilities.len() / parties);
            let stored = front.steps.iter().map(Vec::len).sum::<usize>();
            if stored + front.utilities.len() * options.len() > MOST_CELLS {
                return None;
            }
            let mut sums = Vec::with_capacity(front.utilities.len() * options.len());
            for gain in options.iter().map(|option| &gains[option * parties..][..parties]) {
                sums.extend(front.utilities.iter().zip(gain.iter().cycle()).map(|(a, b)| a + b));
            }
            let kept = undominated(&sums, parties, &mut work, run)?;
            front.utilities =
                kept.iter().flat_map(|at| &sums[at * parties..][..parties]).copied().collect();
            front.steps.push(
                kept.iter().map(|at| [(at % parts) as u32, options[at / parts] as u32]).collect(),
            );
        }
        Some(front)
    }

    /// Each deal's utilities.
    pub fn points(&self) -> std::slice::ChunksExact<'_, f64> {
        self.utilities.chunks_exact(self.parties)
    }

    /// The options of the deal at a place.
    pub fn deal(&self, mut at: usize) -> Vec<u32> {
        let mut deal = vec![0; self.steps.len()];
        for (option, steps) in deal.iter_mut().zip(&self.steps).rev() {
            (at, *option) = (steps[at][0] as usize, steps[at][1]);
        }
        deal
    }

    /// The place of the deal with the largest product of gains over `fallbacks`, if any deal suits all.
    pub fn nash(&self, fallbacks: &[f64]) -> Option<usize> {
        let product = |(at, point): (usize, &[f64])| {
            let gains = || point.iter().zip(fallbacks).map(|(own, least)| own - least);
            gains()
                .all(|gain| gain >= -TIE)
                .then(|| (gains().map(|gain| gain.max(0.0)).product::<f64>(), at))
        };
        self.points()
            .enumerate()
            .filter_map(product)
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|own| own.1)
    }

    /// The distance from these utilities to the nearest deal on the front.
    pub fn distance(&self, utilities: &[f64]) -> f64 {
        self.points().map(|point| distance(point, utilities)).fold(f64::INFINITY, f64::min)
    }
}

pub(crate) fn distance(a: &[f64], b: &[f64]) -> f64 {
    let distance = a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt();
    if distance < 1e-9 { 0.0 } else { distance }
}

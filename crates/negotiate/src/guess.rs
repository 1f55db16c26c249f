//! What another party wants, guessed from its offers alone.
//!
//! A party begins with what it likes best, and gives more away as time passes. So each offer is an
//! equation: the losses on its options add up to about the time gone. They are solved by
//! non-negative ridge regression, a few sweeps of coordinate descent for each offer.

/// Only the latest offers are kept, besides the first.
const MEMORY: usize = 128;
const SWEEPS: usize = 2;
/// The weight of the prior, in offers.
const RIDGE: f64 = 0.2;

#[derive(Debug, Clone)]
pub(crate) struct Guess {
    /// For each issue, what each option is thought to cost the party.
    pub losses: Vec<Vec<f64>>,
    /// The time at which each option was first offered.
    debuts: Vec<Vec<Option<f64>>>,
    /// Each offer, and the part of its time that the losses do not explain.
    offers: Vec<(Vec<u32>, f64)>,
}

impl Guess {
    pub fn new(like: &[Vec<f64>]) -> Self {
        let losses = like.iter().map(|own| vec![0.0; own.len()]).collect();
        Self {
            losses,
            debuts: like.iter().map(|own| vec![None; own.len()]).collect(),
            offers: Vec::new(),
        }
    }

    /// Learns from an offer that the party made at a `time` from 0 to 1.
    pub fn hear(&mut self, offer: &[u32], time: f64) {
        for (debuts, &option) in self.debuts.iter_mut().zip(offer) {
            debuts[option as usize].get_or_insert(time);
        }
        if self.offers.len() == MEMORY {
            self.offers.remove(1);
        }
        self.offers.push((offer.into(), time - crate::parties::total(&self.losses, offer)));
        let usual = 1.0 / self.losses.len() as f64;
        for at in (0..SWEEPS).flat_map(|_| 0..offer.len()) {
            let losses = &mut self.losses[at];
            let mut sums = vec![[0.0; 2]; losses.len()];
            for (offer, unexplained) in &self.offers {
                let [sum, count] = &mut sums[offer[at] as usize];
                (*sum, *count) = (*sum + unexplained, *count + 1.0);
            }
            for ((loss, debut), [change, count]) in
                losses.iter_mut().zip(&self.debuts[at]).zip(&mut sums)
            {
                let prior = debut.map_or(time.max(usual), |debut| debut.min(usual) * 0.5);
                let fitted = (*change + *count * *loss + RIDGE * prior) / (*count + RIDGE);
                // An option cannot have cost more than the whole offer that it first came in.
                let fitted = fitted.clamp(0.0, debut.unwrap_or(f64::INFINITY));
                *change = fitted - std::mem::replace(loss, fitted);
            }
            for (offer, unexplained) in &mut self.offers {
                *unexplained -= sums[offer[at] as usize][0];
            }
        }
    }
}

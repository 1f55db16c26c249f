//! One party at the table. It is built from its own preferences, and hears nothing but offers.
//!
//! Its tactic sets a demand. Of the deals that meet it, it offers one that it has not tried and
//! guesses the others to like best: the trade-off of Faratin, Sierra and Jennings (2002), found
//! by dynamic programming over its own loss. It accepts what is as good as its demand.

use std::collections::HashSet;

use gumption_core::random::{Generator, Rng};

use crate::{Party, Tactic, front::TIE, guess::Guess, parties::total};

/// The levels of its own loss for which the search keeps a part of a deal.
const LEVELS: usize = 64;
/// How much its guesses are shaken for each offer, so that it tries other trades.
const DOUBT: f64 = 0.5;

pub(crate) struct Negotiator {
    /// For each issue, the utility that each option lacks beside the best.
    losses: Vec<Vec<f64>>,
    /// The loss at which it would rather walk away.
    limit: f64,
    discount: f64,
    pub deadline: usize,
    tactic: Tactic,
    /// One for each party, and none for itself.
    guesses: Vec<Option<Guess>>,
    first_heard: Option<f64>,
    /// The best deal that all the others have backed, and its loss.
    best_heard: Option<(Vec<u32>, f64)>,
    tried: HashSet<Vec<u32>>,
    rng: Generator,
}

#[derive(Clone, Copy)]
struct Part {
    own: f64,
    theirs: f64,
    before: usize,
    option: u32,
}

impl Negotiator {
    pub fn new(
        party: &Party,
        deadline: usize,
        tactic: Tactic,
        seats: usize,
        rng: Generator,
    ) -> Self {
        let lacks = |own: Vec<f64>| {
            let best = own.iter().copied().fold(0.0, f64::max);
            own.iter().map(|utility| best - utility).collect()
        };
        Self {
            losses: party.utilities().into_iter().map(lacks).collect(),
            limit: 1.0 - party.fallback().max(0.0),
            discount: party.discount.unwrap_or(1.0),
            deadline,
            tactic,
            guesses: vec![None; seats],
            first_heard: None,
            best_heard: None,
            tried: HashSet::new(),
            rng,
        }
    }

    fn time(&self, round: usize) -> f64 {
        round as f64 / (self.deadline - 1).max(1) as f64
    }

    /// The most that it will give up in a round.
    fn allowance(&self, round: usize) -> f64 {
        let time = self.time(round).min(1.0);
        let gift = self
            .first_heard
            .zip(self.best_heard.as_ref())
            .map_or(0.0, |(first, best)| first - best.1);
        let share = match self.tactic {
            Tactic::Linear => time,
            Tactic::Boulware => time.powi(4),
            Tactic::Conceder => time.sqrt(),
            Tactic::Hardliner => 0.0,
            Tactic::TitForTat => time.powi(4).max(gift.min(1.0)),
        };
        // What delay would take from its gain, it may as well give away.
        self.limit * (1.0 - (1.0 - share) * self.discount.powf(time)) + TIE
    }

    /// Notes another party's offer.
    pub fn hear(&mut self, seat: usize, offer: &[u32], round: usize) {
        let time = self.time(round);
        self.guesses[seat].get_or_insert_with(|| Guess::new(&self.losses)).hear(offer, time);
    }

    /// Whether it backs the offer on the table. `is_last` if all the others already do.
    pub fn accepts(&mut self, offer: &[u32], round: usize, is_last: bool) -> bool {
        let loss = total(&self.losses, offer);
        self.first_heard.get_or_insert(loss);
        let is_best = self.best_heard.as_ref().is_none_or(|best| loss <= best.1 + TIE);
        if is_best && is_last {
            self.best_heard = Some((offer.into(), loss));
        }
        match round + 1 >= self.deadline {
            true => loss <= self.limit + TIE,
            false => is_best && loss <= self.allowance(round),
        }
    }

    /// Its next offer, or none if no deal beats walking away.
    pub fn offer(&mut self, round: usize) -> Option<Vec<u32>> {
        let allowance = self.allowance(round);
        match &self.best_heard {
            _ if self.limit < -TIE => None,
            Some((deal, loss)) if *loss <= allowance => Some(deal.clone()),
            _ => {
                let offer = self.trade_off(allowance.max(TIE));
                self.tried.insert(offer.clone());
                Some(offer)
            }
        }
    }

    fn trade_off(&mut self, allowance: f64) -> Vec<u32> {
        let mut stages = vec![vec![Part { own: 0.0, theirs: 0.0, before: 0, option: 0 }]];
        for (at, losses) in self.losses.iter().enumerate() {
            let mut levels: [Option<Part>; LEVELS + 1] = [None; LEVELS + 1];
            for (option, &loss) in losses.iter().enumerate().filter(|own| *own.1 <= allowance) {
                let guessed: f64 =
                    self.guesses.iter().flatten().map(|own| own.losses[at][option]).sum();
                let guessed = guessed * (1.0 + DOUBT * self.rng.random_range(-1.0..1.0));
                for (before, part) in stages[at].iter().enumerate() {
                    let (own, theirs) = (part.own + loss, part.theirs + guessed);
                    if own <= allowance {
                        // Level 0 is for no loss at all, which must stay within reach.
                        let level = &mut levels[(own / allowance * LEVELS as f64).ceil() as usize];
                        if level.is_none_or(|kept| (theirs, own) < (kept.theirs, kept.own)) {
                            *level = Some(Part { own, theirs, before, option: option as u32 });
                        }
                    }
                }
            }
            stages.push(levels.into_iter().flatten().collect());
        }
        let deal = |mut at: usize| {
            let mut deal = vec![0; self.losses.len()];
            for (option, stage) in deal.iter_mut().zip(&stages[1..]).rev() {
                (at, *option) = (stage[at].before, stage[at].option);
            }
            deal
        };
        let whole = &stages[self.losses.len()];
        let mut order = Vec::from_iter(0..whole.len());
        order.sort_by(|&a, &b| whole[a].theirs.total_cmp(&whole[b].theirs));
        order
            .iter()
            .map(|&at| deal(at))
            .find(|own| !self.tried.contains(own))
            .unwrap_or_else(|| deal(order[0]))
    }
}

//! Counterfactual regret minimisation, which finds equilibria of games with hidden information.

mod tree;

use gumption_core::{Run, random::Generator};

use crate::{Strategy, game::draw, game::sign};
pub use tree::Tree;
use tree::{Node, shares};

/// How regrets are gathered and forgotten.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Variant {
    /// Zinkevich et al. 2007, with the players taking turns.
    Plain,
    /// Negative regrets are dropped, and later iterations count more (Tammelin 2014).
    Plus,
    /// Old regrets and strategies fade (Brown and Sandholm 2019).
    #[default]
    Discounted,
    /// Chance and the opponent are sampled (Lanctot et al. 2009).
    MonteCarlo,
}

/// Regrets and an average strategy, which approaches an equilibrium.
pub struct Regrets<'a> {
    tree: &'a Tree,
    variant: Variant,
    regrets: [Vec<f64>; 2],
    average: [Vec<f64>; 2],
    iterations: u64,
    rng: Generator,
}

impl<'a> Regrets<'a> {
    /// Starts from uniform play.
    pub fn new(tree: &'a Tree, variant: Variant, run: &Run) -> Self {
        let regrets = tree.seats.each_ref().map(|seat| vec![0.0; seat.sequences()]);
        Self { tree, variant, average: regrets.clone(), regrets, iterations: 0, rng: run.rng(0) }
    }

    /// Iterates until the exploitability is at most `target`, which it says, or the run is over.
    pub fn reach(&mut self, target: f64, run: &Run) -> bool {
        let is_sampled = self.variant == Variant::MonteCarlo;
        while self.judge().1 > target {
            // Judging costs as much as a whole iteration.
            for _ in 0..if is_sampled { self.tree.information_sets() } else { 8 } {
                if run.is_over() {
                    return false;
                }
                self.iterate();
            }
        }
        true
    }

    /// Updates each player once.
    pub fn iterate(&mut self) {
        self.iterations += 1;
        for player in 0..2 {
            match self.variant {
                Variant::MonteCarlo => _ = self.sample(0, player),
                _ => self.sweep(player),
            }
        }
    }

    /// The iterations so far.
    pub fn iterations(&self) -> u64 {
        self.iterations
    }

    /// As [`Tree::judge`], for the average strategy.
    pub fn judge(&self) -> (f64, f64) {
        self.tree.judge_plans(&[0, 1].map(|own| self.tree.seats[own].plan(&self.average[own])))
    }

    /// The average strategy.
    pub fn strategy(&self) -> Strategy {
        self.tree.strategy(&self.average)
    }

    fn sweep(&mut self, player: usize) {
        let (seats, turn) = (&self.tree.seats, self.iterations as f64);
        let (kept_gain, kept_loss, weight) = match self.variant {
            Variant::Plus => (1.0, 0.0, turn),
            Variant::Discounted => (1.0 / (1.0 + turn.powf(-1.5)), 0.5, turn * turn),
            _ => (1.0, 1.0, 1.0),
        };
        let opponent = seats[1 - player].plan(&self.regrets[1 - player]);
        for (average, reach) in self.average[1 - player].iter_mut().zip(&opponent) {
            *average += weight * reach;
        }
        let mut values = seats[player].values(&opponent);
        for set in seats[player].sets.iter().rev() {
            let regrets = &mut self.regrets[player][set.sequences.clone()];
            let options = &values[set.sequences.clone()];
            let mean: f64 = shares(regrets).zip(options).map(|(share, value)| share * value).sum();
            for (regret, value) in regrets.iter_mut().zip(options) {
                *regret += value - mean;
                *regret *= if *regret > 0.0 { kept_gain } else { kept_loss };
            }
            values[set.parent] += mean;
        }
    }

    /// The `learner`'s payoff from a node, trying all its moves and one of everyone else's.
    fn sample(&mut self, at: usize, learner: usize) -> f64 {
        let (first, set, player) = match self.tree.nodes[at].0 {
            Node::End(payoff) => return sign(learner) * payoff,
            Node::Chance { first, count } => {
                let outcomes = &self.tree.nodes[first as usize..][..count as usize];
                let drawn = draw(outcomes.iter().map(|own| own.1), &mut self.rng);
                return self.sample(first as usize + drawn, learner);
            }
            Node::Decision { first, set, player } => (first as usize, set, usize::from(player)),
        };
        let range = self.tree.seats[player].sets[set as usize].sequences.clone();
        if player != learner {
            let shares = shares(&self.regrets[player][range.clone()]);
            for (average, share) in self.average[player][range].iter_mut().zip(shares.clone()) {
                *average += share;
            }
            let drawn = draw(shares, &mut self.rng);
            return self.sample(first + drawn, learner);
        }
        let options =
            Vec::from_iter((first..first + range.len()).map(|at| self.sample(at, player)));
        let regrets = &mut self.regrets[player][range];
        let mean: f64 = shares(regrets).zip(&options).map(|(share, value)| share * value).sum();
        regrets.iter_mut().zip(options).for_each(|(regret, value)| *regret += value - mean);
        mean
    }
}

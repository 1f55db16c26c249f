//! A whole game in sequence form (Koller, Megiddo and von Stengel 1996).
//!
//! A sequence is a player's own moves so far. Sequence 0 is the empty one, and each move at each
//! information set makes another. A payoff then depends only on a pair of sequences.

use std::ops::Range;

use foldhash::fast::FixedState;
use gumption_core::{Result, Run, available_memory, ensure, words::excerpt};
use indexmap::IndexMap;

use crate::{Hidden, Move, Strategy, Turn, game::sign};

const DEEPEST: usize = 400;
/// A generous guess at what a position costs, with its share of the information sets.
const NODE_BYTES: u64 = 256;

/// The positions that a player cannot tell apart.
#[derive(Debug, Clone)]
pub(super) struct InformationSet {
    pub parent: usize,
    pub sequences: Range<usize>,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Node {
    End(f64),
    /// Children are consecutive.
    Chance {
        first: u32,
        count: u32,
    },
    Decision {
        first: u32,
        set: u32,
        player: u8,
    },
}

#[derive(Debug, Clone, Default)]
pub(super) struct Seat {
    /// Each comes after the set of its parent.
    pub sets: Vec<InformationSet>,
    views: IndexMap<String, Vec<String>, FixedState>,
    /// For each sequence, the opponent's that end the game with it, and payoff times chance.
    payoffs: Vec<Vec<(u32, f64)>>,
}

/// A game of hidden information, laid out once so that solving it never plays a move.
#[derive(Debug, Clone)]
pub struct Tree {
    pub(super) seats: [Seat; 2],
    /// Each with its probability, if chance leads to it.
    pub(super) nodes: Vec<(Node, f64)>,
    most_nodes: usize,
}

impl Tree {
    /// Visits every position. It refuses a game in which a player forgets something.
    pub fn new<G: Hidden>(game: &G, run: &Run) -> Result<Self> {
        let seat = Seat { payoffs: vec![Vec::new()], ..Seat::default() };
        let most_nodes = (available_memory() / NODE_BYTES).min(1 << 31) as usize;
        let mut tree =
            Self { seats: [seat.clone(), seat], nodes: vec![(Node::End(0.0), 1.0)], most_nodes };
        tree.visit(game, 0, ([0; 2], 1.0), 0, run)?;
        for row in tree.seats.iter_mut().flat_map(|seat| &mut seat.payoffs) {
            row.sort_by_key(|own| own.0);
            row.dedup_by(|next, kept| {
                kept.1 += if next.0 == kept.0 { next.1 } else { 0.0 };
                next.0 == kept.0
            });
        }
        Ok(tree)
    }

    fn visit<G: Hidden>(
        &mut self,
        game: &G,
        at: usize,
        (sequences, chance): ([usize; 2], f64),
        depth: usize,
        run: &Run,
    ) -> Result<()> {
        if at.is_multiple_of(64) {
            run.check()?;
        }
        let turn = game.turn();
        if let Turn::Over(payoff) = turn {
            self.nodes[at].0 = Node::End(payoff);
            for (player, seat) in self.seats.iter_mut().enumerate() {
                let entry = (sequences[1 - player] as u32, sign(player) * payoff * chance);
                seat.payoffs[sequences[player]].push(entry);
            }
            return Ok(());
        }
        ensure!(depth < DEEPEST, Unsupported, "the game can last more than {DEEPEST} moves");
        let (mut moves, first) = (Vec::new(), self.nodes.len());
        ensure!(first < self.most_nodes, Unsupported, "the game's tree does not fit in memory");
        game.moves(&mut moves);
        self.nodes.resize(first + moves.len(), (Node::End(0.0), 1.0));
        let mut next_sequence = None;
        if let Turn::Player(player) = turn {
            let set = self.seats[player].set_of(game, player, &moves, sequences[player])?;
            next_sequence = Some((player, self.seats[player].sets[set].sequences.start));
            self.nodes[at].0 =
                Node::Decision { first: first as u32, set: set as u32, player: player as u8 };
        } else {
            let total: f64 = moves.iter().map(|&own| game.weight(own)).sum();
            for (node, &outcome) in self.nodes[first..].iter_mut().zip(&moves) {
                node.1 = game.weight(outcome) / total;
            }
            self.nodes[at].0 = Node::Chance { first: first as u32, count: moves.len() as u32 };
        }
        for (place, &choice) in moves.iter().enumerate() {
            let (mut next, mut sequences) = (game.clone(), sequences);
            next.play(choice);
            if let Some((player, start)) = next_sequence {
                sequences[player] = start + place;
            }
            let chance = chance * self.nodes[first + place].1;
            self.visit(&next, first + place, (sequences, chance), depth + 1, run)?;
        }
        Ok(())
    }

    /// The information sets of both players.
    pub fn information_sets(&self) -> usize {
        self.seats.iter().map(|seat| seat.sets.len()).sum()
    }

    /// Player 0's expected payoff when both follow a strategy, and its exploitability: the mean
    /// of what the two would gain by a best response. Where it says nothing, play is uniform.
    pub fn judge(&self, strategy: &Strategy) -> (f64, f64) {
        self.judge_plans(&[0, 1].map(|player| {
            let seat = &self.seats[player];
            let mut weights = vec![0.0; seat.sequences()];
            for (set, (view, names)) in seat.sets.iter().zip(&seat.views) {
                for (weight, name) in weights[set.sequences.clone()].iter_mut().zip(names) {
                    *weight = strategy.probability(player, view, name);
                }
            }
            seat.plan(&weights)
        }))
    }

    pub(super) fn judge_plans(&self, plans: &[Vec<f64>; 2]) -> (f64, f64) {
        let mut values = [0, 1].map(|player| self.seats[player].values(&plans[1 - player]));
        let value = values[0].iter().zip(&plans[0]).map(|(value, reach)| value * reach).sum();
        for (seat, values) in self.seats.iter().zip(&mut values) {
            for set in seat.sets.iter().rev() {
                let options = values[set.sequences.clone()].iter().copied();
                values[set.parent] += options.fold(f64::NEG_INFINITY, f64::max);
            }
        }
        (value, ((values[0][0] + values[1][0]) / 2.0).max(0.0))
    }

    /// The strategy that takes moves in proportion to their weights.
    pub(super) fn strategy(&self, weights: &[Vec<f64>; 2]) -> Strategy {
        Strategy([0, 1].map(|player| {
            let seat = &self.seats[player];
            let mix = |(set, (view, names)): (&InformationSet, (&String, &Vec<String>))| {
                let shares = shares(&weights[player][set.sequences.clone()]);
                (view.clone(), names.iter().cloned().zip(shares).collect())
            };
            seat.sets.iter().zip(&seat.views).map(mix).collect()
        }))
    }
}

/// Probabilities in proportion to the positive weights, or equal ones if there are none.
pub(super) fn shares(weights: &[f64]) -> impl Iterator<Item = f64> + Clone {
    let total: f64 = weights.iter().map(|own| own.max(0.0)).sum();
    let equal = 1.0 / weights.len() as f64;
    weights.iter().map(move |own| if total > 0.0 { own.max(0.0) / total } else { equal })
}

impl Seat {
    pub fn sequences(&self) -> usize {
        self.payoffs.len()
    }

    fn set_of<G: Hidden>(
        &mut self,
        game: &G,
        player: usize,
        moves: &[Move],
        parent: usize,
    ) -> Result<usize> {
        let (view, names) = (game.view(player), moves.iter().map(|&own| game.name_of(own)));
        let Some((set, _, known)) = self.views.get_full(&view) else {
            let sequences = self.sequences()..self.sequences() + moves.len();
            self.payoffs.resize(sequences.end, Vec::new());
            self.sets.push(InformationSet { parent, sequences });
            return Ok(self.views.insert_full(view, names.collect()).0);
        };
        ensure!(
            self.sets[set].parent == parent,
            Unsupported,
            "player {player} comes to the view `{}` by different ways\n\
             help: a view must tell all that the player has seen and done",
            excerpt(&view)
        );
        ensure!(
            names.eq(known.iter().map(String::as_str)),
            Input,
            "player {player} has different moves in two positions with the view `{}`",
            excerpt(&view)
        );
        Ok(set)
    }

    /// The probability of playing each sequence, with moves taken in proportion to `weights`.
    pub fn plan(&self, weights: &[f64]) -> Vec<f64> {
        let mut plan = vec![1.0; self.sequences()];
        for set in &self.sets {
            for (at, share) in set.sequences.clone().zip(shares(&weights[set.sequences.clone()])) {
                plan[at] = plan[set.parent] * share;
            }
        }
        plan
    }

    /// What each sequence earns against the opponent's plan, in games that end with it.
    pub fn values(&self, opponent: &[f64]) -> Vec<f64> {
        let earned = |&(theirs, payoff): &(u32, f64)| payoff * opponent[theirs as usize];
        self.payoffs.iter().map(|row| row.iter().map(earned).sum()).collect()
    }
}

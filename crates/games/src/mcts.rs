//! Monte Carlo tree search: UCT on playouts, or PUCT on a guide's advice. Both prove what they can.

use std::ops::Range;

use gumption_core::{
    Result, Run, ensure,
    random::{Generator, SliceRandom},
};
use rayon::prelude::*;

use crate::{
    Choice, Move, Perfect, Turn,
    game::{LONGEST_GAME, draw, sign},
};

/// Among all trees, about 250 MB. A full tree goes on refining the nodes that it has.
const MOST_NODES: usize = 1 << 23;
/// The weights of curiosity, for values between -1 and 1.
const UCT: f64 = 0.9;
const PUCT: f64 = 2.0;
/// Under PUCT an untried move is taken to be this much worse than its position.
const DOUBT: f64 = 0.1;

/// Advice for PUCT, such as a network's.
pub trait Guide<G> {
    /// Writes how promising each move is, and returns the mover's prospects, from -1 to 1.
    fn assess(&mut self, game: &G, moves: &[Move], priors: &mut [f32]) -> Result<f64>;
}

#[derive(Clone, Copy, Default)]
struct Node {
    /// Player 0's payoff, as a share of the stakes.
    mean: f64,
    choice: Move,
    first_child: u32,
    children: u32,
    visits: u32,
    /// The guide's probability, or that of an outcome of chance.
    prior: f32,
    is_proved: bool,
}

impl Node {
    fn children(&self) -> Range<usize> {
        self.first_child as usize..(self.first_child + self.children) as usize
    }
}

pub(crate) struct Tree {
    nodes: Vec<Node>,
    most_nodes: usize,
    rng: Generator,
    depth: usize,
    path: Vec<(usize, Turn)>,
    moves: Vec<Move>,
    priors: Vec<f32>,
}

/// UCT, until the value is proved, the `simulations` are made or the run is over.
///
/// With no count each thread grows a tree. With one, the threads make no difference.
pub fn uct<G: Perfect>(game: &G, simulations: Option<u64>, run: &Run) -> Result<Choice> {
    in_parallel(game, simulations, run, "mcts", &|tree| tree.grow(game, None, simulations, run))
}

/// As [`uct`], asking a `guide` in place of each playout. Each thread makes its own.
pub fn puct<G: Perfect, A: Guide<G>>(
    game: &G,
    guide: impl Fn() -> Result<A> + Sync,
    simulations: Option<u64>,
    run: &Run,
) -> Result<Choice> {
    let grow = |tree: &mut Tree| tree.grow(game, Some(&mut guide()?), simulations, run);
    in_parallel(game, simulations, run, "puct", &grow)
}

fn in_parallel<G: Perfect>(
    game: &G,
    simulations: Option<u64>,
    run: &Run,
    method: &'static str,
    grow: &(dyn Fn(&mut Tree) -> Result<()> + Sync),
) -> Result<Choice> {
    ensure!(!matches!(game.turn(), Turn::Over(_)), Input, "the game is over");
    let count = if simulations.is_some() { 1 } else { rayon::current_num_threads() };
    let mut trees = Vec::from_iter((0..count).map(|at| Tree::new(run.rng(at as u64), count)));
    trees.par_iter_mut().try_for_each(grow)?;
    let work = trees.iter().map(|own| u64::from(own.nodes[0].visits)).sum();
    let mut tree = trees.swap_remove(trees.iter().position(Tree::is_proved).unwrap_or(0));
    if !tree.is_proved() {
        trees.iter().for_each(|other| tree.absorb(other));
    }
    let side = if game.turn() == Turn::Player(1) { -1.0 } else { 1.0 };
    Ok(Choice {
        value: Some(side * tree.value(game.turn()) * game.stakes() + 0.0),
        exact: tree.is_proved(),
        work,
        depth: tree.depth,
        ..Choice::along(game, &tree.line(game), method)
    })
}

impl Tree {
    /// One of so many `trees` that share the memory.
    pub fn new(rng: Generator, trees: usize) -> Self {
        let (nodes, most_nodes) = (vec![Node::default()], MOST_NODES / trees);
        Self { nodes, most_nodes, rng, depth: 0, path: vec![], moves: vec![], priors: vec![] }
    }

    pub fn is_proved(&self) -> bool {
        self.nodes[0].is_proved
    }

    pub fn grow<G: Perfect>(
        &mut self,
        game: &G,
        mut guide: Option<&mut dyn Guide<G>>,
        simulations: Option<u64>,
        run: &Run,
    ) -> Result<()> {
        // Visits are counted in 32 bits, and the trees of all threads are added up.
        let most = u64::from(u32::MAX) / (MOST_NODES / self.most_nodes) as u64;
        for done in 0..simulations.unwrap_or(most).clamp(1, most) {
            self.simulate(game.clone(), &mut guide)?;
            if self.is_proved() || (done % 8 == 0 && run.is_over()) {
                break;
            }
        }
        Ok(())
    }

    fn simulate<G: Perfect>(
        &mut self,
        mut game: G,
        guide: &mut Option<&mut dyn Guide<G>>,
    ) -> Result<()> {
        let (mut at, stakes) = (0, game.stakes());
        self.path.clear();
        let value = loop {
            let (turn, node) = (game.turn(), self.nodes[at]);
            self.path.push((at, turn));
            if node.is_proved {
                break node.mean;
            } else if let Turn::Over(payoff) = turn {
                self.nodes[at] = Node { mean: payoff / stakes, is_proved: true, ..node };
                break payoff / stakes;
            } else if node.children == 0 {
                let has_room = self.nodes.len() < self.most_nodes && self.path.len() < LONGEST_GAME;
                if let (Some(guide), Turn::Player(player)) = (&mut *guide, turn) {
                    self.list(&game);
                    let value = guide.assess(&game, &self.moves, &mut self.priors)?;
                    if has_room {
                        self.expand(at);
                    }
                    break sign(player) * value;
                }
                // Most leaves are never seen again, so they get children on their second visit.
                if !has_room || (node.visits == 0 && at > 0 && guide.is_none()) {
                    break game.playout(&mut self.rng, &mut self.moves) / stakes;
                }
                self.list(&game);
                self.expand(at);
            }
            at = self.select(at, turn, guide.is_some());
            game.play(self.nodes[at].choice);
        };
        self.depth = self.depth.max(self.path.len() - 1);
        self.back_up(value);
        Ok(())
    }

    /// Lists the moves, in no order, with their weights.
    fn list<G: Perfect>(&mut self, game: &G) {
        self.moves.clear();
        game.moves(&mut self.moves);
        self.moves.shuffle(&mut self.rng);
        let is_chance = game.turn() == Turn::Chance;
        let weight = |&own: &Move| if is_chance { game.weight(own) as f32 } else { 1.0 };
        self.priors.clear();
        self.priors.extend(self.moves.iter().map(weight));
    }

    fn expand(&mut self, at: usize) {
        self.nodes[at].first_child = self.nodes.len() as u32;
        self.nodes[at].children = self.moves.len() as u32;
        let total = self.priors.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        let child = |(&choice, prior)| Node { choice, prior: prior / total, ..Node::default() };
        self.nodes.extend(self.moves.iter().zip(&self.priors).map(child));
    }

    fn select(&mut self, at: usize, turn: Turn, is_guided: bool) -> usize {
        let (parent, first) = (self.nodes[at], self.nodes[at].first_child as usize);
        let children = &self.nodes[parent.children()];
        let Turn::Player(player) = turn else {
            return first + draw(children.iter().map(|own| own.prior.into()), &mut self.rng);
        };
        let (side, visits) = (sign(player), f64::from(parent.visits.max(1)));
        let urge = if is_guided { PUCT * visits.sqrt() } else { UCT * visits.ln().sqrt() };
        let mut best = (f64::NEG_INFINITY, 0);
        for (at, child) in children.iter().enumerate() {
            let (mean, visits) = (side * child.mean, child.visits as f32);
            let score = match (child.is_proved, is_guided, child.visits) {
                (true, ..) if mean <= -1.0 => f64::MIN,
                (_, false, 0) => return first + at,
                (_, false, _) => mean + urge * f64::from(1.0 / visits.sqrt()),
                (_, true, 0) => side * parent.mean - DOUBT + urge * f64::from(child.prior),
                (_, true, _) => mean + urge * f64::from(child.prior / (1.0 + visits)),
            };
            if score > best.0 {
                best = (score, at);
            }
        }
        first + best.1
    }

    fn back_up(&mut self, mut value: f64) {
        let mut may_be_proved = false;
        while let Some((at, turn)) = self.path.pop() {
            let proof = if may_be_proved { self.proof(at, turn) } else { None };
            let node = &mut self.nodes[at];
            node.visits += 1;
            match proof {
                Some(proved) => (node.mean, node.is_proved, value) = (proved, true, proved),
                None => node.mean += (value - node.mean) / f64::from(node.visits),
            }
            may_be_proved = node.is_proved;
        }
    }

    /// The value of a node, if its children settle it.
    fn proof(&self, at: usize, turn: Turn) -> Option<f64> {
        let children = &self.nodes[self.nodes[at].children()];
        let proved = children.iter().filter(|own| own.is_proved);
        let is_whole = proved.clone().count() == children.len();
        let Turn::Player(player) = turn else {
            let total: f64 = children.iter().map(|own| f64::from(own.prior)).sum();
            let sum: f64 = proved.map(|own| f64::from(own.prior) * own.mean).sum();
            return is_whole.then_some(sum / total);
        };
        let best = proved.map(|own| sign(player) * own.mean).fold(-1.0, f64::max);
        (is_whole || best >= 1.0).then_some(sign(player) * best)
    }

    /// Adds what another tree knows of the first moves.
    fn absorb(&mut self, other: &Self) {
        let range = self.nodes[0].children();
        for theirs in &other.nodes[other.nodes[0].children()] {
            let twin = self.nodes[range.clone()].iter_mut().find(|own| own.choice == theirs.choice);
            let Some(own) = twin.filter(|own| !own.is_proved && theirs.visits > 0) else {
                continue;
            };
            own.visits += theirs.visits;
            own.is_proved = theirs.is_proved;
            let share = f64::from(theirs.visits) / f64::from(own.visits);
            own.mean += (theirs.mean - own.mean) * if own.is_proved { 1.0 } else { share };
        }
    }

    /// A child that bears out a proof, or else the most visited that is not proved lost.
    fn favourite(&self, at: usize, turn: Turn) -> Option<usize> {
        let (Turn::Player(player), parent) = (turn, self.nodes[at]) else { return None };
        parent.children().max_by_key(|&at| {
            let own = self.nodes[at];
            let is_proof = parent.is_proved && own.is_proved && own.mean == parent.mean;
            let is_lost = own.is_proved && sign(player) * own.mean <= -1.0;
            (is_proof, !is_lost, own.visits, own.prior.to_bits())
        })
    }

    /// Player 0's share of the stakes.
    pub fn value(&self, turn: Turn) -> f64 {
        let tried = self.favourite(0, turn).filter(|&at| self.nodes[at].visits > 0);
        self.nodes[tried.unwrap_or(0)].mean
    }

    pub fn line<G: Perfect>(&self, game: &G) -> Vec<Move> {
        let (mut game, mut at, mut line) = (game.clone(), 0, Vec::new());
        while let Some(next) = self.favourite(at, game.turn()) {
            if at > 0 && self.nodes[next].visits < 2 && !self.nodes[next].is_proved {
                break;
            }
            at = next;
            line.push(self.nodes[at].choice);
            game.play(self.nodes[at].choice);
        }
        line
    }

    /// The first moves and their visits. After a proof, only the moves that bear it out count.
    pub fn visits(&self) -> Vec<(Move, f64)> {
        let root = self.nodes[0];
        let count = |own: &Node| match root.is_proved {
            true => f64::from(own.is_proved && own.mean == root.mean),
            false => own.visits.into(),
        };
        self.nodes[root.children()].iter().map(|own| (own.choice, count(own))).collect()
    }

    /// Gives a quarter of the first moves' priors to `noise`, so that self-play tries new things.
    pub fn stir(&mut self, mut noise: impl FnMut() -> f32) {
        let range = self.nodes[0].children();
        let noise = Vec::from_iter(range.clone().map(|_| noise()));
        let total = noise.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        for (node, noise) in self.nodes[range].iter_mut().zip(noise) {
            node.prior = 0.75 * node.prior + 0.25 * noise / total;
        }
    }
}

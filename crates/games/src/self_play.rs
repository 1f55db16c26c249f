//! A network that learns from the games of the tree search that it guides, as in AlphaZero.

use gumption_core::{
    Error, Result, Run, ensure,
    random::{Generator, Rng, generator},
};
use gumption_model::file;
use gumption_neural::{
    Activation, Device, Examples, Inputs, Layer, Loss, Network, Runner, Schedule, Trainer, Training,
};
use rayon::prelude::*;

use crate::{
    Guide, Learnable, Move, Turn,
    game::{LONGEST_GAME, draw, sign},
    mcts::Tree,
    random_move,
};

const GAMES_A_ROUND: u64 = 64;
const SIMULATIONS: u64 = 64;
/// So many moves of each game are drawn by their visits, for variety.
const DRAWN_MOVES: usize = 10;
/// The network learns from the later half of its games, within so many rounds and numbers.
const REMEMBERED_ROUNDS: u64 = 30;
const REMEMBERED_NUMBERS: usize = 1 << 26;

/// A network as a [`Guide`]. Its outputs are the log odds of each move, and then of winning.
pub struct Adviser<'a> {
    runner: Runner<'a>,
    width: usize,
    inputs: Vec<f32>,
    outputs: Vec<f32>,
}

impl<'a> Adviser<'a> {
    /// Fails unless the network has the shape that the game needs.
    pub fn new(network: &'a Network, game: &impl Learnable) -> Result<Self> {
        let (width, outputs) = (network.inputs(), vec![0.0; network.outputs()]);
        let fits = [width, outputs.len()] == shape(game);
        ensure!(fits, Input, "the network was trained on other features or moves");
        Ok(Self { runner: network.runner(1, Device::Cpu)?, width, inputs: Vec::new(), outputs })
    }
}

impl<G: Learnable> Guide<G> for Adviser<'_> {
    fn assess(&mut self, game: &G, moves: &[Move], priors: &mut [f32]) -> Result<f64> {
        self.inputs.clear();
        game.features(&mut self.inputs);
        ensure!(self.inputs.len() == self.width, Input, "the number of features varies");
        let codes = self.outputs.len() - 1;
        let are_coded = moves.iter().all(|&own| (own as usize) < codes);
        ensure!(are_coded, Input, "a move's code is not below {codes}");
        self.runner.run(&self.inputs, &mut self.outputs)?;
        file::intact(self.outputs.iter().all(|own| own.is_finite()), "its network overflows")?;
        let chance = |at: usize| 1.0 / (1.0 + (-self.outputs[at].max(-20.0)).exp());
        priors.iter_mut().zip(moves).for_each(|(prior, &own)| *prior = chance(own as usize));
        Ok(2.0 * f64::from(chance(codes)) - 1.0)
    }
}

fn shape(game: &impl Learnable) -> [usize; 2] {
    let mut features = Vec::new();
    game.features(&mut features);
    [features.len(), game.move_codes() + 1]
}

#[derive(Default)]
struct Lessons {
    inputs: Vec<f32>,
    targets: Vec<f32>,
}

impl Lessons {
    /// Adds a position and the share of the visits that each move had. Its result comes later.
    fn note(&mut self, game: &impl Learnable, moves: &[Move], visits: &[f64]) {
        let (first, total) = (self.targets.len(), visits.iter().sum::<f64>());
        game.features(&mut self.inputs);
        self.targets.resize(first + game.move_codes() + 1, 0.0);
        for (&choice, count) in moves.iter().zip(visits) {
            self.targets[first + choice as usize] = (count / total) as f32;
        }
    }
}

/// Plays and learns by turns, for so many `rounds` or until the run is over.
///
/// It returns the network and the games played, which it also tells `progress` after each round.
pub fn self_play<G: Learnable>(
    game: &G,
    rounds: Option<u64>,
    run: &Run,
    progress: &(dyn Fn(u64) + Sync),
) -> Result<(Network, u64)> {
    ensure!(!matches!(game.turn(), Turn::Over(_)), Input, "the game is over");
    let [inputs, outputs] = shape(game);
    let hidden = |width| [Layer::dense(width), Activation::Relu.into()];
    let layers = hidden(128).into_iter().chain(hidden(64)).chain([Layer::dense(outputs)]);
    let mut network = Network::new(&[inputs], layers.collect(), run.seed())?;
    let mut training = Training {
        loss: Loss::Logistic,
        rate: 2e-3,
        schedule: Schedule::Cosine,
        warm_up: 0.1,
        weight_decay: 0.05,
        ..Training::default()
    };
    let (mut memory, mut sizes, mut played) = (Lessons::default(), Vec::new(), 0);
    for round in 0..rounds.unwrap_or(u64::MAX) {
        let games = (0..GAMES_A_ROUND as usize).into_par_iter();
        let games = games.map(|at| lessons(game, &network, run.rng(played + at as u64), run));
        let games = match games.collect::<Result<Vec<_>>>() {
            Err(Error::Stopped) if played > 0 => break,
            games => games?,
        };
        sizes.push(games.iter().map(|own| own.targets.len() / outputs).sum::<usize>());
        memory.inputs.extend(games.iter().flat_map(|own| &own.inputs));
        memory.targets.extend(games.iter().flat_map(|own| &own.targets));
        let kept = (4 + round / 2).min(REMEMBERED_ROUNDS) as usize;
        while sizes.len() > if memory.inputs.len() > REMEMBERED_NUMBERS { 1 } else { kept } {
            let forgotten = sizes.remove(0);
            memory.inputs.drain(..forgotten * inputs);
            memory.targets.drain(..forgotten * outputs);
        }
        // A few lessons need several passes, and many would be learned by heart.
        training.epochs = (20_000 / sizes.iter().sum::<usize>().max(1)).clamp(1, 8) as u32;
        network = {
            let examples = Examples::new(Inputs::Numbers(&memory.inputs), &memory.targets);
            let mut trainer = Trainer::new(&network, examples, &training, run.seed() ^ round)?;
            match trainer.finish(run) {
                Err(Error::Stopped) if played > 0 => break,
                ending => _ = ending?,
            }
            // A round that is cut off would leave the network at a high rate of learning.
            if run.is_over() && played > 0 {
                break;
            }
            trainer.network()?
        };
        played += GAMES_A_ROUND;
        progress(played);
    }
    Ok((network, played))
}

/// Plays a game, and notes for each position where the search went and how things turned out.
fn lessons<G: Learnable>(
    start: &G,
    network: &Network,
    mut rng: Generator,
    run: &Run,
) -> Result<Lessons> {
    let (mut game, mut adviser) = (start.clone(), Adviser::new(network, start)?);
    let (mut lessons, mut verdicts, codes) = (Lessons::default(), Vec::new(), start.move_codes());
    let mut result = 0.0;
    for _ in 0..LONGEST_GAME {
        run.check()?;
        let choice = match game.turn() {
            Turn::Over(payoff) => {
                result = payoff / start.stakes();
                break;
            }
            Turn::Chance => random_move(&game, &mut rng, &mut Vec::new()),
            turn @ Turn::Player(player) => {
                let mut tree = Tree::new(generator(rng.random()), 1);
                tree.grow(&game, Some(&mut adviser), Some(1), run)?;
                tree.stir(|| (1.0 - rng.random::<f32>()).ln().powi(2));
                tree.grow(&game, Some(&mut adviser), Some(SIMULATIONS), run)?;
                let (mut moves, visits): (Vec<_>, Vec<_>) = tree.visits().into_iter().unzip();
                let choice = match verdicts.len() < DRAWN_MOVES {
                    true => moves[draw(visits.iter().copied(), &mut rng)],
                    false => tree.line(&game)[0],
                };
                let first = lessons.targets.len();
                lessons.note(&game, &moves, &visits);
                if let Some(image) = game.image(&mut moves, &mut rng) {
                    lessons.note(&image, &moves, &visits);
                }
                verdicts.push((first..lessons.targets.len(), sign(player), tree.value(turn)));
                choice
            }
        };
        game.play(choice);
    }
    // A blend of the later searches' values is less noisy than the result alone.
    for (rows, side, value) in verdicts.into_iter().rev() {
        result = 0.75 * result + 0.25 * value;
        for row in lessons.targets[rows].chunks_mut(codes + 1) {
            row[codes] = (0.5 + 0.5 * side * result).clamp(0.0, 1.0) as f32;
        }
    }
    Ok(lessons)
}

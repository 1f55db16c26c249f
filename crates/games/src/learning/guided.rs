//! A network that learns from the games of the tree search that it guides, as in AlphaZero.

use gumption_core::{
    Result, Run, ensure,
    random::{Generator, Rng, generator},
};

use super::{
    Adviser, Course, Lessons, Mind, check_start,
    mind::{chance, width},
};
use crate::{
    Guide, Learnable, Move, Turn,
    game::{LONGEST_GAME, draw, sign},
    mcts::Tree,
    random_move,
};

/// A search has a simulation for each move, within these. More games teach more than longer searches.
const SIMULATIONS: [u64; 2] = [32, 64];
/// So many moves of each game are drawn by their visits, for variety.
const DRAWN_MOVES: usize = 10;

impl<G: Learnable> Guide<G> for Adviser<'_> {
    fn assess(&mut self, game: &G, moves: &[Move], priors: &mut [f32]) -> Result<f64> {
        let odds = self.think(game)?;
        let codes = odds.len() - 1;
        let are_coded = moves.iter().all(|&own| (own as usize) < codes);
        ensure!(are_coded, Input, "a move's code is not below {codes}");
        priors.iter_mut().zip(moves).for_each(|(prior, &own)| *prior = chance(odds[own as usize]));
        Ok(2.0 * f64::from(chance(odds[codes])) - 1.0)
    }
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
) -> Result<(Mind, u64)> {
    check_start(game)?;
    ensure!(
        game.move_codes() > 0,
        Input,
        "the game does not number its moves, so only td learns it"
    );
    let course = Course {
        remembered_rounds: 4,
        rate: 6e-3,
        batch: 256,
        play: &|mind, rng| lessons(game, mind, rng, run),
    };
    let blank = Mind::blank(width(game), &[128, 64], game.move_codes() + 1, run.seed())?;
    course.follow(blank, rounds, run, progress)
}

/// Plays a game, and notes for each position where the search went and how things turned out.
fn lessons<G: Learnable>(start: &G, mind: &Mind, mut rng: Generator, run: &Run) -> Result<Lessons> {
    let (mut game, mut adviser) = (start.clone(), Adviser::new(mind, start)?);
    let (mut lessons, mut verdicts, codes) = (Lessons::default(), Vec::new(), start.move_codes());
    let mut result = 0.0;
    let simulations = (codes as u64).clamp(SIMULATIONS[0], SIMULATIONS[1]);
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
                tree.grow(&game, Some(&mut adviser), Some(simulations), run)?;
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

//! TD(λ) on the positions that moves leave, as in Tesauro's TD-Gammon (1995).
//!
//! This is the forward view: each position is taught its λ-return once its game is over, so that
//! games can be played side by side and learned in batches.

use gumption_core::{
    Result, Run,
    random::{Generator, Rng},
};

use super::{Adviser, Course, Lessons, Mind, check_start, mind::width};
use crate::{
    Choice, Learnable, Turn,
    game::{LONGEST_GAME, sign},
    minimax::alpha_beta_by,
    random_move,
};

const LAMBDA: f64 = 0.7;
/// The share of moves that are made at random, for variety, unless dice have given some.
const EXPLORATION: [f64; 2] = [0.15, 0.01];

/// Learns what positions are worth, for so many `rounds` or until the run is over.
///
/// It returns the network and the games played, which it also tells `progress` after each round.
pub fn temporal_difference<G: Learnable>(
    game: &G,
    rounds: Option<u64>,
    run: &Run,
    progress: &(dyn Fn(u64) + Sync),
) -> Result<(Mind, u64)> {
    check_start(game)?;
    let course = Course {
        remembered_rounds: 1,
        rate: 3e-3,
        batch: 128,
        play: &|mind, rng| lessons(game, mind, rng, run),
    };
    course.follow(Mind::blank(width(game), &[128], 1, run.seed())?, rounds, run, progress)
}

/// Player 0's share of the stakes.
fn worth(game: &impl Learnable, adviser: &mut Adviser) -> Result<f64> {
    match game.turn() {
        Turn::Over(payoff) => Ok(payoff / game.stakes()),
        _ => adviser.prospects(game),
    }
}

fn lessons<G: Learnable>(start: &G, mind: &Mind, mut rng: Generator, run: &Run) -> Result<Lessons> {
    let (mut game, mut adviser) = (start.clone(), Adviser::new(mind, start)?);
    let (mut lessons, mut moves, mut has_dice) = (Lessons::default(), Vec::new(), false);
    // For each move: the best that was on offer, whether it was taken, and any lesson's viewer.
    let mut steps = Vec::new();
    for _ in 0..LONGEST_GAME {
        let player = match game.turn() {
            Turn::Over(_) => break,
            Turn::Player(player) => player,
            Turn::Chance => {
                game.play(random_move(&game, &mut rng, &mut moves));
                has_dice = true;
                continue;
            }
        };
        run.check()?;
        let any = random_move(&game, &mut rng, &mut moves);
        let mut best = (f64::NEG_INFINITY, any);
        for &choice in &moves {
            let mut next = game.clone();
            next.play(choice);
            let own = sign(player) * worth(&next, &mut adviser)?;
            best = if own > best.0 { (own, choice) } else { best };
        }
        let choice = if rng.random_bool(EXPLORATION[usize::from(has_dice)]) { any } else { best.1 };
        game.play(choice);
        let viewer = (!matches!(game.turn(), Turn::Over(_))).then(|| game.viewer());
        if viewer.is_some() {
            game.features(&mut lessons.inputs);
        }
        steps.push((sign(player) * best.0, choice == best.1, viewer));
    }
    let mut ahead = worth(&game, &mut adviser)?;
    for (best, was_taken, viewer) in steps.into_iter().rev() {
        lessons.targets.extend(viewer.map(|own| (0.5 + 0.5 * sign(own) * ahead) as f32));
        // What follows a random move says nothing about the play before it (Watkins 1989).
        ahead = if was_taken { LAMBDA * ahead + (1.0 - LAMBDA) * best } else { best };
    }
    lessons.targets.reverse();
    Ok(lessons)
}

/// Alpha-beta, with the network's opinion wherever it stops.
pub(super) fn look_ahead<G: Learnable>(
    game: &G,
    mind: &Mind,
    depth: Option<u64>,
    run: &Run,
) -> Result<Choice> {
    let (mut adviser, mut fault) = (Adviser::new(mind, game)?, Ok(()));
    let guess = &mut |game: &G| {
        let share = adviser.prospects(game).map_err(|error| fault = Err(error));
        game.stakes() * share.unwrap_or(0.0)
    };
    let choice = alpha_beta_by(game, guess, depth.map(|own| own as usize), run);
    fault.and(choice)
}

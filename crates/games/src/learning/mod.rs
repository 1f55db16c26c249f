//! Self-play: a network plays itself and learns from those games, by turns.

mod guided;
mod mind;
mod temporal;

use gumption_core::{Error, Result, Run, ensure, random::Generator};
use gumption_neural::{Examples, Inputs, Loss, Schedule, Trainer, Training};
use rayon::prelude::*;

use crate::{Choice, Learnable, Turn, puct, skills::Progress};
pub use guided::self_play;
pub use mind::{Adviser, Mind};
pub use temporal::temporal_difference;

/// Rounds grow to so many games.
const MOST_GAMES: u64 = 256;
/// The most features that are kept to learn from, at four bytes each.
const REMEMBERED_NUMBERS: usize = 1 << 26;

/// Positions, and the outputs that are wanted for them.
#[derive(Default)]
struct Lessons {
    inputs: Vec<f32>,
    targets: Vec<f32>,
}

/// How one method learns.
struct Course<'a> {
    /// The network learns from the later half of its rounds, and at most so many.
    remembered_rounds: u64,
    /// It falls to a tenth by the end.
    rate: f64,
    batch: usize,
    play: &'a (dyn Fn(&Mind, Generator) -> Result<Lessons> + Sync),
}

impl Course<'_> {
    /// Returns the network and the games played, which it also tells `progress` after each round.
    fn follow(
        &self,
        mut mind: Mind,
        rounds: Option<u64>,
        run: &Run,
        progress: Progress,
    ) -> Result<(Mind, u64)> {
        let (inputs, outputs) = (mind.network().inputs(), mind.network().outputs());
        let (mut memory, mut sizes, mut played) = (Lessons::default(), Vec::new(), 0);
        let whole_time = run.remaining();
        for round in 0..rounds.unwrap_or(u64::MAX) {
            let count = (64 + 4 * round).min(MOST_GAMES);
            let play = |at| (self.play)(&mind, run.rng(played + at as u64));
            let games = (0..count as usize).into_par_iter().map(play);
            let games = match games.collect::<Result<Vec<_>>>() {
                Err(Error::Stopped) if played > 0 => break,
                games => games?,
            };
            sizes.push(games.iter().map(|own| own.targets.len() / outputs).sum::<usize>());
            for own in games {
                memory.inputs.extend_from_slice(&own.inputs);
                memory.targets.extend_from_slice(&own.targets);
            }
            let kept = (4 + round / 2).min(self.remembered_rounds) as usize;
            while sizes.len() > if memory.inputs.len() > REMEMBERED_NUMBERS { 1 } else { kept } {
                let forgotten = sizes.remove(0);
                memory.inputs.drain(..forgotten * inputs);
                memory.targets.drain(..forgotten * outputs);
            }
            let left = match (rounds, run.remaining().zip(whole_time)) {
                (Some(rounds), _) => 1.0 - round as f64 / rounds as f64,
                (_, Some((left, whole))) => left.div_duration_f64(whole).min(1.0),
                _ => 1.0,
            };
            let training = Training {
                loss: Loss::Logistic,
                rate: (self.rate * (0.1 + 0.9 * left)) as f32,
                schedule: Schedule::Cosine,
                warm_up: 0.1,
                batch: self.batch,
                weight_decay: 0.05,
                // A few lessons need several passes, and many would be learned by heart.
                epochs: (20_000 / sizes.iter().sum::<usize>().max(1)).clamp(1, 8) as u32,
                ..Training::default()
            };
            let examples = Examples::new(Inputs::Numbers(&memory.inputs), &memory.targets);
            let mut trainer =
                Trainer::new(mind.network(), examples, &training, run.seed() ^ round)?;
            // A round that is cut off would leave the network at a high rate of learning.
            match trainer.finish(run) {
                Ok(_) | Err(Error::Stopped) if played > 0 && run.is_over() => break,
                ending => _ = ending?,
            }
            let learned = trainer.network()?;
            drop(trainer);
            mind = learned.try_into()?;
            played += count;
            progress(played);
        }
        Ok((mind, played))
    }
}

fn check_start(game: &impl Learnable) -> Result<()> {
    ensure!(!matches!(game.turn(), Turn::Over(_)), Input, "the game is over");
    Ok(())
}

/// Chooses a move by the search that suits the network: PUCT if it rates moves, or else alpha-beta.
pub fn advised<G: Learnable>(
    game: &G,
    mind: &Mind,
    limit: Option<u64>,
    run: &Run,
) -> Result<Choice> {
    match mind.rates_moves() {
        true => puct(game, || Adviser::new(mind, game), limit, run),
        false => temporal::look_ahead(game, mind, limit, run),
    }
}

//! Tournaments, with ratings that say how sure they are.

use std::{fmt, time::Duration};

use gumption_core::{
    Error, Result, Run, ensure,
    random::{Generator, Rng, mix, normal},
};
use rayon::prelude::*;
use serde::Serialize;

use crate::{Game, Player, Position, Turn, game::LONGEST_GAME, random_move};

const RESAMPLINGS: usize = 400;

/// A tournament of all against all. Each deal or opening is played twice, with the seats swapped.
#[derive(Debug, Clone, Copy)]
pub struct Arena {
    /// The games between each two players, rounded up to an even number.
    ///
    /// By default 100, or 10,000 if there are secrets, for luck then counts far more than skill.
    pub games: Option<u64>,
    /// For each move of a player that has no limit of its own.
    pub move_time: Duration,
    /// So many first moves are random, so that the games differ. A game with secrets has none.
    pub opening: usize,
}

impl Default for Arena {
    fn default() -> Self {
        Self { games: None, move_time: Duration::from_millis(10), opening: 2 }
    }
}

/// How one player did.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Rating {
    /// What it was called.
    pub name: String,
    /// The games won, drawn and lost.
    pub results: [u64; 3],
    /// Its mean payoff.
    pub payoff: f64,
    /// The limits of that, with 95% confidence.
    pub payoff_interval: [f64; 2],
    /// Its Elo rating, where the mean player has 0. It counts wins, however large.
    pub elo: f64,
    /// The limits of that, with 95% confidence.
    pub elo_interval: [f64; 2],
}

/// The players, from the highest payoff down.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Standings {
    /// The games played in all.
    pub games: u64,
    /// False if the time ran out first.
    pub complete: bool,
    /// A line for each.
    pub ratings: Vec<Rating>,
}

/// What one player made of its twin games with another. The twins are not independent.
#[derive(Clone, Default)]
struct Tally {
    results: [u64; 3],
    /// How many twins brought 0 to 4 half points.
    twins: [f64; 5],
    /// The sum of the twins' mean payoffs, and of their squares.
    sums: [f64; 2],
    /// The largest payoff either way.
    swing: f64,
}

impl Tally {
    fn add(&mut self, payoffs: [f64; 2]) {
        let places = payoffs.map(|own| usize::from(own <= 0.0) + usize::from(own < 0.0));
        places.iter().for_each(|&place| self.results[place] += 1);
        self.twins[4 - places[0] - places[1]] += 1.0;
        let mean = (payoffs[0] + payoffs[1]) / 2.0;
        self.sums = [self.sums[0] + mean, self.sums[1] + mean * mean];
        self.swing = self.swing.max(payoffs[0].abs()).max(payoffs[1].abs());
    }
}

impl Arena {
    /// Plays on all threads, and tells `progress` of the games so far.
    ///
    /// If the run ends first, the rounds in which everyone has met count.
    pub fn hold(
        &self,
        start: &Position,
        players: &[(String, Player)],
        run: &Run,
        progress: &(dyn Fn(u64) + Sync),
    ) -> Result<Standings> {
        let count = players.len();
        ensure!(count >= 2, Usage, "an arena needs at least two players");
        let games = self.games.unwrap_or(if start.is_hidden() { 10_000 } else { 100 });
        ensure!(games > 0, Usage, "an arena needs at least one game");
        let pairs = Vec::from_iter((0..count).flat_map(|b| (0..b).map(move |a| [a, b])));
        let (rounds, mut done) = (games.div_ceil(2), 0);
        let mut tallies = vec![vec![Tally::default(); count]; count];
        let round = |number: u64| -> Result<Vec<[f64; 2]>> {
            let run = run.with_seed(mix(run.seed(), number));
            let game = |a: usize, b: usize| self.play(start, [&players[a].1, &players[b].1], &run);
            pairs.iter().map(|&[a, b]| Ok([game(a, b)?, -game(b, a)?])).collect()
        };
        // Each thread has a pool of one, so that no search spreads into its neighbours' time.
        let lanes = rayon::current_num_threads() as u64;
        while done < rounds && !run.is_over() {
            let batch = (rounds - done).min(lanes * (1 + done / 8).min(4096));
            let lane = |lane: u64| -> Result<Vec<_>> {
                let numbers = (done + lane..done + batch).step_by(lanes as usize);
                let found = numbers.map(round).take_while(|own| *own != Err(Error::Stopped));
                gumption_core::Threads::unshared(1)?.install(|| found.collect())
            };
            let found: Vec<_> = Vec::from_iter(0..lanes.min(batch))
                .into_par_iter()
                .map(lane)
                .collect::<Result<_>>()?;
            let in_order =
                (0..batch).filter_map(|at| found[(at % lanes) as usize].get((at / lanes) as usize));
            for round in in_order {
                for (&[a, b], payoffs) in pairs.iter().zip(round) {
                    tallies[a][b].add(*payoffs);
                    tallies[b][a].add(payoffs.map(|own| -own));
                }
                done += 1;
            }
            progress(2 * done * pairs.len() as u64);
        }
        if done == 0 {
            return Err(Error::Stopped);
        }
        let ratings = rate(players, &tallies, &mut run.rng(0));
        Ok(Standings { games: 2 * done * pairs.len() as u64, complete: done == rounds, ratings })
    }

    /// Player 0's payoff. A game that will not end is a draw.
    fn play(&self, start: &Position, seats: [&Player; 2], run: &Run) -> Result<f64> {
        let (mut game, mut luck, mut list) = (start.clone(), run.rng(0), Vec::new());
        let mut opening = if start.is_hidden() { 0 } else { self.opening };
        for number in 1..LONGEST_GAME as u64 {
            run.check()?;
            let choice = match game.turn() {
                Turn::Over(payoff) => return Ok(payoff),
                Turn::Player(player) if opening == 0 => {
                    let run = run.with_seed(mix(run.seed(), number));
                    seats[player].choose(&game, self.move_time, &run)?.best.ok_or(Error::Stopped)?
                }
                turn => {
                    opening -= usize::from(turn != Turn::Chance);
                    random_move(&game, &mut luck, &mut list)
                }
            };
            game.play(choice);
        }
        Ok(0.0)
    }
}

fn rate(players: &[(String, Player)], tallies: &[Vec<Tally>], rng: &mut Generator) -> Vec<Rating> {
    let estimate = elo(tallies, &mut |count| count);
    let resampled =
        Vec::from_iter((0..RESAMPLINGS).map(|_| elo(tallies, &mut |own| gamma(own, rng))));
    let rating = |(at, own): (usize, &Vec<Tally>)| {
        let total = |part: &dyn Fn(&Tally) -> f64| own.iter().map(part).sum::<f64>();
        let twins = total(&|own| own.twins.iter().sum());
        let payoff = total(&|own| own.sums[0]) / twins + 0.0;
        // A few games that all went one way must not look certain, so one more of each is imagined.
        let swing = own.iter().map(|own| own.swing).fold(0.0, f64::max);
        let scatter = total(&|own| own.sums[1]) - twins * payoff * payoff + 2.0 * swing * swing;
        let margin = 1.96 * scatter.max(0.0).sqrt() / twins;
        let mut draws = Vec::from_iter(resampled.iter().map(|own| own[at]));
        draws.sort_by(f64::total_cmp);
        Rating {
            name: players[at].0.clone(),
            results: [0, 1, 2].map(|place| own.iter().map(|own| own.results[place]).sum()),
            payoff,
            payoff_interval: [(payoff - margin).max(-swing), (payoff + margin).min(swing)],
            elo: estimate[at],
            elo_interval: [draws[RESAMPLINGS / 40], draws[RESAMPLINGS - 1 - RESAMPLINGS / 40]],
        }
    };
    let mut ratings = Vec::from_iter(tallies.iter().enumerate().map(rating));
    ratings.sort_by(|a, b| b.payoff.total_cmp(&a.payoff));
    ratings
}

/// The weight of `count` results in a Bayesian bootstrap, by Wilson and Hilferty's approximation.
fn gamma(count: f64, rng: &mut Generator) -> f64 {
    match count {
        0.0 => 0.0,
        0.5 => normal(rng).powi(2) / 2.0,
        1.0 => -(1.0 - rng.random::<f64>()).ln(),
        _ => {
            count
                * (1.0 - 1.0 / (9.0 * count) + normal(rng) / (3.0 * count.sqrt())).max(0.0).powi(3)
        }
    }
}

/// Bradley-Terry ratings. Half a win and half a loss are added to each pairing, to keep them finite.
fn elo(tallies: &[Vec<Tally>], weigh: &mut dyn FnMut(f64) -> f64) -> Vec<f64> {
    let count = tallies.len();
    let mut points = vec![vec![0.0; count]; count];
    for (a, b) in (0..count).flat_map(|b| (0..b).map(move |a| (a, b))) {
        for (halves, twins) in tallies[a][b].twins.iter().enumerate() {
            let weight = weigh(twins + if halves % 4 == 0 { 0.5 } else { 0.0 }) + 1e-9;
            points[a][b] += weight * halves as f64;
            points[b][a] += weight * (4 - halves) as f64;
        }
    }
    // Newman's iteration (2023), which takes far fewer steps than Zermelo's.
    let mut strengths = vec![1.0; count];
    for a in (0..count).cycle().take(100 * count) {
        let sum = |part: &dyn Fn(usize) -> f64| -> f64 {
            (0..count).map(|b| part(b) / (strengths[a] + strengths[b])).sum()
        };
        strengths[a] = sum(&|b| points[a][b] * strengths[b]) / sum(&|b| points[b][a]);
    }
    let mean = strengths.iter().map(|own| own.log10()).sum::<f64>() / count as f64;
    strengths.iter().map(|own| 400.0 * (own.log10() - mean)).collect()
}

impl fmt::Display for Standings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.ratings.iter().map(|own| own.name.chars().count()).fold(6, usize::max);
        let mut line = |[name, won, drawn, lost, payoff, limits, elo, range]: [&str; 8]| {
            let results = format!("{name:width$} {won:>6} {drawn:>6} {lost:>6}");
            writeln!(f, "{results} {payoff:>7}  {limits:16} {elo:>6}  {range}")
        };
        line(["player", "won", "drawn", "lost", "payoff", "95% interval", "Elo", "95% interval"])?;
        for own in &self.ratings {
            let [won, drawn, lost] = own.results.map(|count| count.to_string());
            let (payoff, elo) = (format!("{:+.3}", own.payoff), format!("{:+.0}", own.elo));
            let limits = own.payoff_interval.map(|own| format!("{own:+.3}")).join(" to ");
            let range = own.elo_interval.map(|own| format!("{own:+.0}")).join(" to ");
            line([&own.name, &won, &drawn, &lost, &payoff, &limits, &elo, &range])?;
        }
        write!(
            f,
            "{} games{}",
            self.games,
            if self.complete { "" } else { ", and then it stopped" }
        )
    }
}

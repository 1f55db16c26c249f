//! `gumption game`.

mod play;
mod solve;

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use clap::{Args, Subcommand};
use gumption::{
    Cancel, Error, Result, Run, Threads,
    games::{self, Method, Options, Position},
};

use crate::{
    args::{Common, duration},
    saving::{Saving, progress_bar},
    show,
    sink::Sink,
};

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Play against the engine, which shows what it thinks
    #[command(after_help = "Example:\n  gumption game play connect4 --second")]
    Play(play::Play),
    /// Find the value of a position, or an equilibrium of poker or of a table of payoffs
    #[command(
        after_help = "Examples:\n  gumption game solve connect4 --moves 44453\n  gumption game solve leduc --compare\n  gumption game solve patrol.csv"
    )]
    Solve(solve::Solve),
    /// Learn a policy by self-play, or for poker by regret minimisation, and save it
    #[command(after_help = "Example:\n  gumption game train connect4 --time 2m --out four.gum")]
    Train(Train),
    /// Rate players against each other, with 95% intervals
    #[command(after_help = "Example:\n  gumption game arena connect4 mcts:1000 alphabeta:6 random")]
    Arena(Arena),
}

#[derive(Debug, Args)]
struct Start {
    /// tictactoe, connect4, go, go2 to go8, backgammon, kuhn or leduc
    game: String,
    /// Start after these moves, as in 4453 or "e5, c3"
    #[arg(long)]
    moves: Option<String>,
}

impl Start {
    fn position(&self) -> Result<Position> {
        Position::named(&self.game)?.after(self.moves.as_deref().unwrap_or_default())
    }
}

#[derive(Debug, Args)]
struct Effort {
    /// solver (connect4), alphabeta or mcts; to train, mcts or td; for poker dcfr, cfr+, cfr or mccfr [default: as suits the game]
    #[arg(long)]
    method: Option<Method>,
    /// In poker, stop once a best response gains no more than this [default: 0.00001; less fine for cfr and mccfr]
    #[arg(long, value_name = "CHIPS")]
    exploitability: Option<f64>,
    /// Stop at this depth of alphabeta, or after so many simulations, iterations or rounds of self-play
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    limit: Option<u64>,
}

impl Effort {
    fn options(&self) -> Options {
        Options { method: self.method, exploitability: self.exploitability, limit: self.limit }
    }
}

#[derive(Debug, Args)]
pub struct Train {
    #[command(flatten)]
    start: Start,
    #[command(flatten)]
    effort: Effort,
    #[command(flatten)]
    common: Common,
}

#[derive(Debug, Args)]
pub struct Arena {
    #[command(flatten)]
    start: Start,
    /// engine, random, a method or a policy's file, each with any limit, as in mcts:1000 [default: every method, and random]
    players: Vec<String>,
    /// The games between each two players [default: 100, or 10000 in poker]
    #[arg(long, value_name = "N")]
    games: Option<u64>,
    /// The time for a move, for players with no limit
    #[arg(long, value_name = "TIME", value_parser = duration, default_value = "10ms")]
    move_time: Duration,
    /// Make so many first moves at random, so that the games differ
    #[arg(long, value_name = "N", default_value_t = games::Arena::default().opening)]
    opening: usize,
    #[command(flatten)]
    common: Common,
}

pub fn run(command: &Command, cancel: &Cancel) -> Result<()> {
    let on_threads = |common: &Common, work: &(dyn Fn(&Run) -> Result<()> + Sync)| {
        Threads::joined(common.threads)?.install(|| work(&common.start(cancel)))
    };
    match command {
        Command::Play(args) => play::run(args, cancel),
        Command::Solve(args) => on_threads(&args.common, &|run| solve::run(args, run)),
        Command::Train(args) => on_threads(&args.common, &|run| train(args, run)),
        Command::Arena(args) => on_threads(&args.common, &|run| arena(args, run)),
    }
}

/// Does `work` behind a spinner, which it may tell of the games played.
fn patiently<T>(limit: Option<Duration>, work: impl FnOnce(&(dyn Fn(u64) + Sync)) -> T) -> T {
    let bar = progress_bar(limit).with_message("thinking");
    let result = work(&|games| bar.set_message(format!("{games} games")));
    bar.finish_and_clear();
    result
}

fn train(args: &Train, run: &Run) -> Result<()> {
    const USUAL_TIME: Duration = Duration::from_secs(60);
    let (start, position) = (Instant::now(), args.start.position()?);
    let name = PathBuf::from(format!("{}.gum", position.name()));
    let saving = Saving::named(name, args.common.out.as_deref(), None, Vec::new())?;
    let time = args.common.time.or(args.effort.limit.is_none().then_some(USUAL_TIME));
    let run = run.within(time.unwrap_or(Duration::MAX));
    let trained = patiently(time, |tell| position.train(&args.effort.options(), &run, tell))?;
    let saved =
        saving.finish(&trained.policy.to_bytes(), || Err(Error::Stopped), &trained, start)?;
    let summary = match trained.exploitability {
        Some(gap) => format!("After {} iterations the exploitability is {gap:.1e}.", trained.work),
        None => format!("The network learned from {} games against itself.", trained.work),
    };
    let text = || format!("{summary}\n{}", show::saved(&saved, None));
    Sink::open(None, &[])?.deliver(args.common.json, &saved, text)
}

fn arena(args: &Arena, run: &Run) -> Result<()> {
    let (position, mut names) = (args.start.position()?, args.players.clone());
    if names.is_empty() {
        names.extend(position.methods().iter().map(Method::to_string).chain(["random".into()]));
    }
    let files = names.iter().flat_map(|own| [own, own.rsplit_once(':').unwrap_or_default().0]);
    let sink = Sink::open(args.common.out.as_deref(), &Vec::from_iter(files.map(Path::new)))?;
    let arena =
        games::Arena { games: args.games, move_time: args.move_time, opening: args.opening };
    let standings = patiently(args.common.time, |tell| {
        let seat = |name: &String| Ok((name.clone(), games::player(name, &position, run)?));
        arena.hold(&position, &names.iter().map(seat).collect::<Result<Vec<_>>>()?, run, tell)
    })?;
    sink.deliver(args.common.json, &standings, || standings.to_string())
}

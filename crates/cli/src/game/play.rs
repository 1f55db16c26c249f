//! `gumption game play`.

use std::{
    io::{self, IsTerminal, Write},
    path::PathBuf,
    time::{Duration, SystemTime},
};

use clap::Args;
use gumption::{
    Cancel, Error, Result, Run, Threads,
    games::{self, Choice, Game, Move, Player, Position, Turn},
};
use gumption_core::{
    random::{Generator, Rng},
    words::percent,
};
use rustyline::DefaultEditor;
use serde::Serialize;

use super::Start;
use crate::{args::duration, show::printable, sink::Sink};

const HELP: &str = "Type a move, or: moves, hint, undo, quit.";

#[derive(Debug, Args)]
pub struct Play {
    #[command(flatten)]
    start: Start,
    /// engine, random, a method or a policy's file, with any limit, as in alphabeta:4
    #[arg(long, value_name = "PLAYER", default_value = "engine")]
    against: String,
    /// Be the second player, O
    #[arg(long)]
    second: bool,
    /// The engine's time for each move
    #[arg(long, value_parser = duration, default_value = "1s")]
    time: Duration,
    /// The number of threads [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// The seed of the dice, the cards and the engine [default: a new one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Play on standard error, and then print the record as one JSON document
    #[arg(long)]
    json: bool,
    /// Write the moves of each game to this file, as --moves takes them
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

#[derive(Serialize)]
struct Record {
    moves: Vec<String>,
    /// The person's, if the game was finished.
    payoff: Option<f64>,
}

enum Wish {
    Play(Move),
    Undo,
    Quit,
}

struct Session<'a> {
    args: &'a Play,
    engine: Player,
    threads: Threads,
    cancel: &'a Cancel,
    rng: Generator,
    /// Absent when the moves come from a pipe.
    editor: Option<DefaultEditor>,
}

pub fn run(args: &Play, cancel: &Cancel) -> Result<()> {
    let now = || SystemTime::UNIX_EPOCH.elapsed().map_or(0, |own| own.subsec_nanos().into());
    let run = Run::seeded(args.seed.unwrap_or_else(now)).cancelled_by(cancel.clone());
    let file = args.against.rsplit_once(':').map_or(&*args.against, |own| own.0);
    let sink = Sink::open(args.out.as_deref(), &[args.against.as_ref(), file.as_ref()])?;
    let start = args.start.position()?;
    let mut session = Session {
        args,
        engine: games::player(&args.against, &start, &run)?,
        threads: Threads::new(args.threads)?,
        cancel,
        rng: run.rng(0),
        editor: io::stdin().is_terminal().then(DefaultEditor::new).and_then(Result::ok),
    };
    let (mut seat, mut records) = (usize::from(args.second), Vec::<Record>::new());
    let who = if start.is_hidden() { ["first", "second"] } else { ["X", "O"] };
    session.tell(&format!("You play {}. {HELP}", who[seat]));
    // One hand of poker says nothing, so they go on, with the seats swapped.
    loop {
        records.push(session.play(&start, seat)?);
        let is_new_deal = start.is_hidden() && start.turn() == Turn::Chance;
        if !is_new_deal || records.iter().any(|own| own.payoff.is_none()) {
            break;
        }
        let total: f64 = records.iter().filter_map(|own| own.payoff).sum();
        seat = 1 - seat;
        session.tell(&format!("In all: {:+}.\n\nA new hand; you play {}.", total + 0.0, who[seat]));
    }
    let opening = args.start.moves.iter();
    let line = |own: &Record| Vec::from_iter(opening.clone().chain(&own.moves).cloned()).join(", ");
    let text = || Vec::from_iter(records.iter().map(line)).join("\n");
    let report = serde_json::json!({"game": start.name(), "seed": run.seed(), "games": records});
    if args.json || args.out.is_some() { sink.deliver(args.json, &report, text) } else { Ok(()) }
}

impl Session<'_> {
    fn tell(&self, text: &str) {
        let _ = match self.args.json {
            true => writeln!(io::stderr(), "{}", printable(text)),
            false => writeln!(io::stdout(), "{}", printable(text)),
        };
    }

    fn play(&mut self, start: &Position, seat: usize) -> Result<Record> {
        let (mut game, mut past) = (start.clone(), Vec::<(Position, Move)>::new());
        let payoff = loop {
            let choice = match game.turn() {
                Turn::Over(payoff) => break Some(if seat == 0 { payoff } else { -payoff } + 0.0),
                Turn::Chance => games::random_move(&game, &mut self.rng, &mut Vec::new()),
                Turn::Player(player) if player != seat => self.reply(&game)?,
                turn => match self.ask(&game, seat)? {
                    Wish::Play(choice) => choice,
                    Wish::Quit => break None,
                    Wish::Undo => {
                        let last = past.iter().rposition(|own| own.0.turn() == turn);
                        match last.and_then(|at| past.drain(at..).next()) {
                            Some((before, _)) => game = before,
                            None => self.tell("There is nothing to take back."),
                        }
                        continue;
                    }
                },
            };
            past.push((game.clone(), choice));
            game.play(choice);
        };
        if let Some(payoff) = payoff {
            let verdict = if payoff > 0.0 { "You win" } else { "You lose" };
            let verdict = match payoff.abs() {
                0.0 => "It is a draw".into(),
                1.0 if !game.is_hidden() => verdict.into(),
                amount => format!("{verdict} {amount}"),
            };
            self.tell(&format!("\n{}\n{verdict}.", game.picture()));
        }
        Ok(Record { moves: past.iter().map(|own| own.0.name_of(own.1)).collect(), payoff })
    }

    /// Ctrl-C makes the engine move now.
    fn think(&mut self, game: &Position) -> Result<Choice> {
        let run = Run::seeded(self.rng.random()).cancelled_by(self.cancel.clone());
        let choice = self.threads.install(|| self.engine.choose(game, self.args.time, &run));
        self.cancel.reset();
        choice
    }

    fn reply(&mut self, game: &Position) -> Result<Move> {
        let choice = self.think(game)?;
        let reason = choice.value.map_or(".".into(), |_| format!(": its {choice}"));
        self.tell(&format!("The engine plays {}{reason}", choice.line[0]));
        choice.best.ok_or(Error::Stopped)
    }

    fn hint(&mut self, game: &Position, seat: usize) -> Result<String> {
        if let Player::Trained(policy, _) = &self.engine
            && let Some(mixture) =
                policy.strategy().and_then(|own| own.0[seat].get(&game.view(seat)))
        {
            let parts = mixture.iter().map(|(name, &share)| format!("{name} {}", percent(share)));
            return Ok(format!("The engine would {}.", Vec::from_iter(parts).join(", ")));
        }
        self.think(game).map(|choice| format!("Try {}: {choice}", choice.line[0]))
    }

    fn ask(&mut self, game: &Position, seat: usize) -> Result<Wish> {
        let mut moves = games::legal_moves(game);
        moves.sort();
        let names = Vec::from_iter(moves.iter().map(|&own| game.name_of(own))).join(", ");
        let prompt = if game.is_hidden() { format!("{names}? ") } else { "your move: ".into() };
        self.tell(&format!("\n{}", game.view(seat)));
        loop {
            let line = match &mut self.editor {
                Some(editor) if !self.args.json => editor.readline(&prompt).ok(),
                _ => io::stdin().lines().next().and_then(Result::ok),
            };
            let answer = match line.map(|own| own.trim().to_lowercase()).as_deref() {
                None | Some("quit" | "exit" | "q") => return Ok(Wish::Quit),
                Some("undo") => return Ok(Wish::Undo),
                Some("") if moves.len() == 1 => return Ok(Wish::Play(moves[0])),
                Some("" | "help" | "?") => HELP.into(),
                Some("moves") => names.clone(),
                Some("hint") => self.hint(game, seat)?,
                Some(name) => match games::move_named(game, name) {
                    Ok(choice) => return Ok(Wish::Play(choice)),
                    Err(cause) => cause.to_string(),
                },
            };
            self.tell(&answer);
        }
    }
}

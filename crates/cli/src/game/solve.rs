//! `gumption game solve`.

use std::{
    path::{Path, PathBuf},
    time::Instant,
};

use clap::Args;
use gumption::{
    Error, Result, Run, Status,
    games::{self, Matrix, Options, Position, Solution, connect4::Solver},
};
use gumption_core::{
    ensure,
    words::{counted, figure, number, percent},
};
use serde_json::{Map, Value, json};

use super::{Effort, Start, patiently};
use crate::{
    args::Common,
    show::table,
    sink::{Sink, say},
};

#[derive(Debug, Args)]
#[command(mut_arg("game", |own| own.help("tictactoe, connect4, go, go2 to go8, backgammon, kuhn, leduc, or a table of payoffs to the row player")))]
pub struct Solve {
    #[command(flatten)]
    start: Start,
    /// Print the exact score of each Connect Four position in this file, or in - for standard input
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["moves", "method", "exploitability", "limit", "compare"])]
    positions: Option<PathBuf>,
    #[command(flatten)]
    effort: Effort,
    /// Run every method that suits the game, side by side
    #[arg(long, conflicts_with = "method")]
    compare: bool,
    #[command(flatten)]
    pub common: Common,
}

pub fn run(args: &Solve, run: &Run) -> Result<()> {
    let name = &args.start.game;
    if Position::named(name).is_err() && (name.contains(['.', '/']) || name == "-") {
        return matrix(args, Path::new(name), run);
    }
    let position = args.start.position()?;
    if let Some(path) = &args.positions {
        ensure!(position.name() == "connect4", Usage, "--positions is for connect4; use --moves");
        return score(args, path, run);
    }
    let sink = Sink::open(args.common.out.as_deref(), &[])?;
    if args.compare {
        return compare(args, &position, sink, run);
    }
    let solution = patiently(args.common.time, |_| position.solve(&args.effort.options(), run))?;
    sink.deliver(args.common.json, &solution, || match position.is_hidden() {
        true => solution.to_string(),
        false => format!("{}\n\n{solution}", position.view(0)),
    })
}

fn compare(args: &Solve, position: &Position, sink: Sink, run: &Run) -> Result<()> {
    /// Some methods would never finish.
    const USUAL_TIME: std::time::Duration = std::time::Duration::from_secs(30);
    let time = args.common.time.unwrap_or(USUAL_TIME);
    let (run, methods) = (run.within(time), position.methods());
    let exploitability = args.effort.exploitability.or(position.is_hidden().then_some(1e-3));
    let mut found = Vec::new();
    for (done, &method) in methods.iter().enumerate() {
        let options = Options { method: Some(method), exploitability, limit: args.effort.limit };
        let share = run.share(1.0 / (methods.len() - done) as f64);
        match patiently(Some(time), |_| position.solve(&options, &share)) {
            Err(Error::Stopped) => say("note", &format!("{method} had no answer in its time")),
            solution => found.push(Solution { strategy: None, ..solution? }),
        }
    }
    let row = |own: &Solution| {
        let best = own.choice.as_ref().and_then(|choice| choice.line.first().cloned());
        let last = own.exploitability.map(|gap| format!("{gap:.1e}")).or(best).unwrap_or_default();
        let (value, seconds) = (format!("{:.6}", own.value), format!("{:.3}", own.seconds));
        vec![
            own.method.to_string(),
            own.status.to_string(),
            value,
            last,
            own.work.to_string(),
            seconds,
        ]
    };
    let answer = if position.is_hidden() { "exploitability" } else { "move" };
    let header = ["method", "status", "first player's value", answer, "work", "seconds"];
    let status = found.iter().map(|own| own.status).min_by_key(|&own| own == Status::Stopped);
    let report = json!({"status": status.ok_or(Error::Stopped)?, "methods": found});
    sink.deliver(args.common.json, &report, || table(&header, 2..6, found.iter().map(row)))
}

fn score(args: &Solve, path: &Path, run: &Run) -> Result<()> {
    let mut sink = Sink::open(args.common.out.as_deref(), &[path])?;
    let (moves, games): (Vec<_>, Vec<_>) = games::read_connect4(path, run)?.into_iter().unzip();
    let (solver, start) = (Solver::default(), Instant::now());
    let scores = patiently(args.common.time, |_| solver.scores(&games, run));
    let (seconds, solved) =
        (start.elapsed().as_secs_f64().max(1e-9), scores.iter().flatten().count());
    let (nodes, left) = (solver.nodes(), games.len() - solved);
    if solved == 0 && left > 0 {
        return Err(Error::Stopped);
    } else if left > 0 {
        say("warning", &format!("it stopped with {} unsolved", counted(left, "position")));
    }
    let (lines, rate) = (moves.iter().zip(&scores), (nodes as f64 / seconds).round());
    if args.common.json {
        let report = json!({
            "status": if left == 0 { Status::Optimal } else { Status::Stopped },
            "positions": Vec::from_iter(lines.map(|own| json!({"moves": own.0, "score": own.1}))),
            "nodes": nodes,
            "nodes_per_second": rate,
            "seconds": seconds,
        });
        return sink.deliver(true, &report, String::new);
    }
    let lines = lines.filter_map(|(moves, &score)| Some(format!("{moves} {}\n", score?)));
    sink.write(String::from_iter(lines).as_bytes())?;
    let (count, seconds) = (counted(solved, "score"), figure(seconds));
    say("note", &format!("{count} in {seconds} s, from {nodes} positions at {rate} a second"));
    sink.finish()
}

fn matrix(args: &Solve, path: &Path, run: &Run) -> Result<()> {
    let Options { method, exploitability, limit } = args.effort.options();
    let has_effort = method.is_some() || exploitability.is_some() || limit.is_some();
    ensure!(
        !(has_effort || args.compare || args.positions.is_some() || args.start.moves.is_some()),
        Usage,
        "a table of payoffs is solved exactly, and takes no method, limit, moves or positions"
    );
    let (sink, matrix) =
        (Sink::open(args.common.out.as_deref(), &[path])?, Matrix::read(path, run)?);
    let found = games::solve_matrix(&matrix.payoffs, run)?;
    let sides = [("row", &matrix.rows, &found.rows), ("column", &matrix.columns, &found.columns)];
    let mut report = Map::from_iter([
        ("status".into(), json!(Status::Optimal)),
        ("value".into(), json!(found.value)),
        ("exploitability".into(), json!(found.exploitability)),
    ]);
    let mut text = String::new();
    for (side, names, shares) in sides {
        let choices = names.iter().zip(shares);
        let entry = |(name, share)| json!({"name": name, "probability": share});
        report.insert(format!("{side}s"), Value::from_iter(choices.clone().map(entry)));
        let rows = choices.map(|(name, &share)| vec![name.clone(), percent(share)]);
        text += &(table(&[&format!("{side} player"), "how often"], [1], rows) + "\n\n");
    }
    let text = || format!("{text}optimal: value {} to the row player", number(found.value));
    sink.deliver(args.common.json, &report, text)
}

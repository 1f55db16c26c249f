//! Games, their policies and their solvers.

mod own;

use std::{
    path::PathBuf,
    sync::{Arc, PoisonError},
    time::Duration,
};

use gumption::{
    Error, Result, Run, Threads,
    games::{
        self, Arena, ConnectFour, Game, Move, Options, Player, Policy, Position, Turn,
        connect4::Solver,
    },
};
use pyo3::prelude::*;
use serde::Serialize;

use crate::work::{Raise, duration, interruptible, os_error, parse, watched};

/// A name, or else a policy and what may follow a name.
type Contestant = (String, Option<Py<GamePolicy>>);
/// The method, the exploitability and the limit.
type Effort = (Option<String>, Option<f64>, Option<u64>);
/// A result as JSON and as text, with the best move.
type Answer = (String, String, Option<Move>);

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

fn limit(seconds: Option<f64>) -> Duration {
    seconds.map_or(Duration::MAX, duration)
}

#[pyclass(frozen, module = "gumption._native")]
pub struct GamePosition(Position);

#[pymethods]
impl GamePosition {
    #[new]
    fn new(name: &str) -> PyResult<Self> {
        Position::named(name).map(Self).raise()
    }

    fn after(&self, moves: &str) -> PyResult<Self> {
        self.0.after(moves).map(Self).raise()
    }

    fn play(&self, name: &str) -> PyResult<Self> {
        let mut next = self.0.clone();
        next.play(games::move_named(&self.0, name).raise()?);
        Ok(Self(next))
    }

    fn turn(&self) -> (usize, f64) {
        match self.0.turn() {
            Turn::Player(player) => (player, 0.0),
            Turn::Chance => (own::CHANCE, 0.0),
            Turn::Over(payoff) => (own::OVER, payoff),
        }
    }

    fn moves(&self) -> Vec<(Move, String, f64)> {
        let mut moves = games::legal_moves(&self.0);
        moves.sort();
        moves.into_iter().map(|own| (own, self.0.name_of(own), self.0.weight(own))).collect()
    }

    fn view(&self, player: Option<usize>) -> String {
        player.map_or_else(|| self.0.picture(), |player| self.0.view(player))
    }
}

#[pyclass(frozen, module = "gumption._native")]
pub struct GamePolicy(Policy);

#[pymethods]
impl GamePolicy {
    #[new]
    fn new(content: &[u8]) -> PyResult<Self> {
        Policy::from_bytes(content).map(Self).raise()
    }

    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        games::load(path).map(Self).raise()
    }

    fn save(&self, path: PathBuf) -> PyResult<()> {
        games::save(&self.0, path).map_err(os_error)
    }

    fn content(&self) -> Vec<u8> {
        self.0.to_bytes()
    }

    /// Its game, and any strategy as JSON.
    fn about(&self) -> (&str, String) {
        (self.0.game(), json(&self.0.strategy()))
    }
}

/// One job on a built-in position or a referee's. Its clock starts when it is made.
#[pyclass(frozen, module = "gumption._native")]
pub struct GameRequest {
    position: Position,
    threads: Threads,
    run: Run,
    fault: Arc<own::Fault>,
}

impl GameRequest {
    fn work<T: Send>(&self, py: Python, job: impl FnOnce(&Run) -> Result<T> + Send) -> PyResult<T> {
        // Attaching once keeps the worker's thread state, which each callback would otherwise make.
        let job = || Python::attach(|py| py.detach(|| job(&self.run)));
        let (result, raised) =
            watched(py, &self.fault.cancel, |_| Ok(()), || self.threads.install(job));
        let fault = self.fault.raised.lock().unwrap_or_else(PoisonError::into_inner).take();
        raised.or(fault).map_or_else(|| result.raise(), Err)
    }

    fn player(&self, (name, policy): &Contestant) -> Result<Player> {
        let Some(policy) = policy else { return games::player(name, &self.position, &self.run) };
        Player::named(name, &self.position, &|_| Some(Ok(policy.get().0.clone())), &self.run)
    }
}

fn options((method, exploitability, limit): Effort) -> Result<Options> {
    Ok(Options { method: method.map(|own| own.parse()).transpose()?, exploitability, limit })
}

#[pymethods]
impl GameRequest {
    #[new]
    fn new(
        game: &Bound<PyAny>,
        seconds: Option<f64>,
        threads: Option<usize>,
        seed: u64,
    ) -> PyResult<Self> {
        let fault = Arc::new(own::Fault::default());
        let run = Run::seeded(seed).cancelled_by(fault.cancel.clone()).within(limit(seconds));
        // Python code gains nothing from threads, and may itself start a search.
        let (position, threads) = match game.cast::<GamePosition>() {
            Ok(built_in) => (built_in.get().0.clone(), Threads::new(threads)),
            Err(_) => (own::position(game, fault.clone())?, Threads::unshared(1)),
        };
        Ok(Self { position, threads: threads.raise()?, run, fault })
    }

    fn check(&self, py: Python, games: u64) -> PyResult<()> {
        self.work(py, |run| self.position.check(games, run))
    }

    fn solve(&self, py: Python, options: Effort) -> PyResult<Answer> {
        let found = self.work(py, |run| self.position.solve(&self::options(options)?, run))?;
        Ok((json(&found), found.to_string(), found.choice.and_then(|own| own.best)))
    }

    fn choose(&self, py: Python, player: Contestant) -> PyResult<Answer> {
        let found =
            self.work(py, |run| self.player(&player)?.choose(&self.position, Duration::MAX, run))?;
        Ok((json(&found), found.to_string(), found.best))
    }

    fn train(&self, py: Python, options: Effort) -> PyResult<GamePolicy> {
        let train = |run: &Run| self.position.train(&self::options(options)?, run, &|_| ());
        Ok(GamePolicy(self.work(py, train)?.policy))
    }

    fn judge(&self, py: Python, strategy: &str) -> PyResult<(f64, f64)> {
        let strategy = parse(strategy)?;
        self.work(py, |run| self.position.judge(&strategy, run))
    }

    /// `rules` has the games, the seconds for a move and the length of the opening.
    fn arena(
        &self,
        py: Python,
        players: Vec<(String, Contestant)>,
        rules: (Option<u64>, f64, usize),
    ) -> PyResult<(String, String)> {
        let arena = Arena { games: rules.0, move_time: duration(rules.1), opening: rules.2 };
        let seat = |(name, own): &(String, Contestant)| Ok((name.clone(), self.player(own)?));
        let found = self.work(py, |run| {
            let players = players.iter().map(seat).collect::<Result<Vec<_>>>()?;
            arena.hold(&self.position, &players, run, &|_| ())
        })?;
        Ok((json(&found), found.to_string()))
    }
}

#[pyfunction]
pub fn connect4_scores(
    py: Python,
    positions: Vec<String>,
    seconds: Option<f64>,
    threads: Option<usize>,
) -> PyResult<Vec<Option<i32>>> {
    let read = |(at, moves): (usize, &String)| {
        ConnectFour::after(moves).map_err(|cause| Error::Input(format!("position {at}: {cause}")))
    };
    let games: Vec<_> = positions.iter().enumerate().map(read).collect::<Result<_>>().raise()?;
    let score = |run: &Run| Ok(Solver::default().scores(&games, &run.within(limit(seconds))));
    interruptible(py, threads, None, score)
}

#[pyfunction]
pub fn solve_matrix(py: Python, payoffs: Vec<Vec<f64>>, seconds: Option<f64>) -> PyResult<String> {
    let solve = |run: &Run| games::solve_matrix(&payoffs, &run.within(limit(seconds)));
    interruptible(py, None, None, solve).map(|found| json(&found))
}

//! Solving and training, by whichever method suits a game.

use std::{fmt, str::FromStr, time::Instant};

use gumption_core::{Error, Result, Run, Status, ensure, words};
use serde::{Serialize, Serializer};

use crate::{
    Choice, Game, Policy, Position, Strategy, Turn,
    cfr::{Regrets, Variant},
    policy::Knowledge,
};

/// A way to solve a game.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Method {
    /// The solver that is written for Connect Four.
    Solver,
    /// See [`crate::alpha_beta`].
    AlphaBeta,
    /// See [`crate::uct`].
    Mcts,
    /// See [`crate::cfr`].
    Cfr(Variant),
    /// Only for training: see [`crate::temporal_difference`].
    Td,
}

const METHODS: [(Method, &str); 9] = [
    (Method::Solver, "solver"),
    (Method::AlphaBeta, "alphabeta"),
    (Method::AlphaBeta, "expectiminimax"),
    (Method::Mcts, "mcts"),
    (Method::Cfr(Variant::Discounted), "dcfr"),
    (Method::Cfr(Variant::Plus), "cfr+"),
    (Method::Cfr(Variant::Plain), "cfr"),
    (Method::Cfr(Variant::MonteCarlo), "mccfr"),
    (Method::Td, "td"),
];

impl FromStr for Method {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let plain = name.to_lowercase().replace(['-', '_'], "");
        METHODS.iter().find(|own| own.1 == plain).map(|own| own.0).ok_or_else(|| {
            let help = words::choices(name, &METHODS.map(|own| own.1));
            Error::Usage(format!("there is no method called `{name}`\n{help}"))
        })
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(METHODS.iter().find(|own| own.0 == *self).map_or("", |own| own.1))
    }
}

impl Serialize for Method {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// How to solve or train.
#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    /// By default, the first of [`Position::methods`].
    pub method: Option<Method>,
    /// The exploitability at which to stop. By default it is as fine as the method soon reaches.
    pub exploitability: Option<f64>,
    /// The depth of alpha-beta, the simulations of tree search, the iterations of CFR, or the
    /// rounds of self-play.
    pub limit: Option<u64>,
}

/// What a position is worth, and how to play it.
#[derive(Debug, Clone, Serialize)]
pub struct Solution {
    /// Optimal if the value is proved, and solved if the exploitability is as low as was asked.
    pub status: Status,
    /// How it was found.
    pub method: Method,
    /// Player 0's payoff.
    pub value: f64,
    /// The mean of what the players could gain by a best response to the strategy.
    /// The true value is within twice this of `value`.
    pub exploitability: Option<f64>,
    /// The positions, simulations or iterations.
    pub work: u64,
    /// The time that it took.
    pub seconds: f64,
    /// The move to make, in a game without secrets.
    pub choice: Option<Choice>,
    /// How to play a game with secrets.
    pub strategy: Option<Strategy>,
}

/// A new policy.
#[derive(Debug, Clone, Serialize)]
pub struct Trained {
    /// What was learned.
    #[serde(skip)]
    pub policy: Policy,
    /// The games of self-play, or the iterations of CFR.
    pub work: u64,
    /// As in a [`Solution`].
    pub exploitability: Option<f64>,
}

impl Position {
    /// Works until the position is solved, the limit is reached or the run is over.
    pub fn solve(&self, options: &Options, run: &Run) -> Result<Solution> {
        let (method, start) = (options.method.unwrap_or(self.methods()[0]), Instant::now());
        let solution = match method {
            Method::Cfr(variant) => self.minimise_regret(variant, options, run)?,
            _ => {
                let found = self.0.search(method, options.limit, run);
                let choice = found.ok_or_else(|| self.unsuited(method))??;
                let side = if self.turn() == Turn::Player(1) { -1.0 } else { 1.0 };
                Solution {
                    status: if choice.exact { Status::Optimal } else { Status::Stopped },
                    method,
                    value: side * choice.value.unwrap_or(0.0) + 0.0,
                    exploitability: None,
                    work: choice.work,
                    seconds: 0.0,
                    choice: Some(choice),
                    strategy: None,
                }
            }
        };
        Ok(Solution { seconds: start.elapsed().as_secs_f64(), ..solution })
    }

    fn minimise_regret(&self, variant: Variant, options: &Options, run: &Run) -> Result<Solution> {
        let method = Method::Cfr(variant);
        let target = options.exploitability.unwrap_or(match variant {
            Variant::Discounted | Variant::Plus => 1e-5,
            Variant::Plain => 1e-3,
            Variant::MonteCarlo => 1e-2,
        });
        ensure!(target >= 0.0, Usage, "the exploitability must be zero or more");
        let tree = self.0.flatten(run).ok_or_else(|| self.unsuited(method))??;
        let mut regrets = Regrets::new(&tree, variant, run);
        match options.limit {
            Some(limit) => {
                (0..limit).take_while(|_| !run.is_over()).for_each(|_| regrets.iterate())
            }
            None => _ = regrets.reach(target, run),
        }
        let (value, exploitability) = regrets.judge();
        Ok(Solution {
            status: if exploitability <= target { Status::Solved } else { Status::Stopped },
            method,
            value,
            exploitability: Some(exploitability),
            work: regrets.iterations(),
            seconds: 0.0,
            choice: None,
            strategy: Some(regrets.strategy()),
        })
    }

    /// Learns to play from here: by CFR if there are secrets, and otherwise by self-play, which
    /// needs a limit or a deadline, and tells `progress` of the games so far.
    pub fn train(
        &self,
        options: &Options,
        run: &Run,
        progress: &(dyn Fn(u64) + Sync),
    ) -> Result<Trained> {
        let (game, name) = (self.name().into(), self.name());
        ensure!(options.limit != Some(0), Usage, "the limit must be at least 1");
        if self.is_hidden() {
            let Solution { strategy, work, exploitability, .. } = self.solve(options, run)?;
            let knowledge = Knowledge::Strategy(strategy.unwrap_or_default());
            return Ok(Trained { policy: Policy { game, knowledge }, work, exploitability });
        }
        let is_apt = matches!(options.method, None | Some(Method::Mcts | Method::Td));
        ensure!(
            is_apt && options.exploitability.is_none(),
            Usage,
            "{name} is learned by self-play, with the method mcts or td and no exploitability"
        );
        let (network, work) =
            self.0.learn(options.method, options.limit, run, progress).ok_or_else(|| {
                Error::Unsupported(format!("{name} has no features for a network to learn from"))
            })??;
        let policy = Policy { game, knowledge: Knowledge::Network(network) };
        Ok(Trained { policy, work, exploitability: None })
    }

    /// As [`crate::cfr::Tree::judge`].
    pub fn judge(&self, strategy: &Strategy, run: &Run) -> Result<(f64, f64)> {
        let tree = self.0.flatten(run).ok_or_else(|| self.unsuited(Method::Cfr(Variant::Plain)))?;
        Ok(tree?.judge(strategy))
    }

    pub(crate) fn unsuited(&self, method: Method) -> Error {
        let others = words::listed(self.methods().iter().map(Method::to_string));
        Error::Usage(format!("{method} does not suit {}\nhelp: choose from {others}", self.name()))
    }
}

impl fmt::Display for Solution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { status, method, value, work, .. } = self;
        if let Some(strategy) = &self.strategy {
            writeln!(f, "{strategy}\n")?;
        }
        match (&self.choice, self.exploitability) {
            (Some(choice), _) => write!(f, "{status}: for the player to move, {choice}"),
            (_, gap) => write!(
                f,
                "{status}: value {value:.6} to the first player, exploitability {:.1e}, \
                 after {work} iterations of {method}",
                gap.unwrap_or(0.0)
            ),
        }
    }
}

//! Whoever makes moves without asking a person.

use std::{sync::Arc, time::Duration};

use gumption_core::{Error, Result, Run, ensure, words};

use crate::{
    Choice, Game, Method, Options, Policy, Position,
    game::{draw, mover},
    legal_moves,
    policy::Knowledge,
    random_move,
};

/// A way to choose moves. A limit is a depth for alpha-beta, and otherwise counts simulations.
#[derive(Debug, Clone)]
pub enum Player {
    /// Any legal move.
    Random,
    /// A search. If Connect Four's solver cannot finish in its time, tree search chooses.
    Search(Method, Option<u64>),
    /// A strategy, or a search that a network guides: alpha-beta, if it only judges positions.
    Trained(Arc<Policy>, Option<u64>),
}

impl Player {
    /// Reads `random`, `engine`, a method, or whatever `open` finds, with any `:LIMIT` after it.
    ///
    /// `engine` is the game's default method. A kind of CFR solves the game from `start` now.
    pub fn named(
        name: &str,
        start: &Position,
        open: &dyn Fn(&str) -> Option<Result<Policy>>,
        run: &Run,
    ) -> Result<Self> {
        let split = name.rsplit_once(':').and_then(|(kind, own)| Some((kind, own.parse().ok()?)));
        let (kind, limit) = split.map_or((name, None), |(kind, limit)| (kind, Some(limit)));
        ensure!(limit != Some(0), Usage, "the limit of `{name}` must be at least 1");
        let method = match (kind, kind.parse()) {
            ("random", _) => return Ok(Self::Random),
            ("engine", _) => start.methods()[0],
            (_, Ok(method)) if start.methods().contains(&method) => method,
            (_, Ok(method)) => return Err(start.unsuited(method)),
            _ => {
                let policy = open(kind).ok_or_else(|| {
                    let known = words::listed(start.methods().iter().map(Method::to_string));
                    Error::Usage(format!(
                        "there is no player called `{name}`\n\
                         help: choose from engine, random, {known}, or a policy's file"
                    ))
                })?;
                return Self::trained(Arc::new(policy?), limit, start);
            }
        };
        ensure!(method != Method::Solver || limit.is_none(), Usage, "the solver takes no limit");
        let Method::Cfr(_) = method else { return Ok(Self::Search(method, limit)) };
        let options = Options { method: Some(method), limit, exploitability: None };
        Ok(Self::Trained(Arc::new(start.train(&options, &run.share(0.3), &|_| ())?.policy), None))
    }

    /// Fails unless the policy is for this game.
    pub fn trained(policy: Arc<Policy>, limit: Option<u64>, game: &Position) -> Result<Self> {
        let (learned, wanted) = (words::excerpt(policy.game()), game.name());
        ensure!(policy.game() == wanted, Input, "the policy is for {learned}, not {wanted}");
        Ok(Self::Trained(policy, limit))
    }

    /// Chooses a move. A player with no limit of its own thinks for `time`.
    pub fn choose(&self, game: &Position, time: Duration, run: &Run) -> Result<Choice> {
        let player = mover(game)?;
        let timed = |limit: &Option<u64>| run.within(limit.map_or(time, |_| Duration::MAX));
        let search = |method, limit, run: &Run| {
            game.0.search(method, limit, run).ok_or_else(|| game.unsuited(method))?
        };
        match self {
            Self::Random => {
                let choice = random_move(game, &mut run.rng(0), &mut Vec::new());
                Ok(Choice::along(game, &[choice], "at random"))
            }
            Self::Search(Method::Solver, _) => {
                let run = timed(&None);
                let exact = search(Method::Solver, None, &run.share(0.6));
                exact.or_else(|_| search(Method::Mcts, None, &run))
            }
            Self::Search(method, limit) => search(*method, *limit, &timed(limit)),
            Self::Trained(policy, limit) => match &policy.knowledge {
                Knowledge::Network(network) => {
                    let choice = game.0.guided(network, *limit, &timed(limit));
                    choice.ok_or_else(|| Error::Input("the game has no features".into()))?
                }
                Knowledge::Strategy(strategy) => {
                    let (view, moves) = (game.view(player), legal_moves(game));
                    let share = |&own| strategy.probability(player, &view, &game.name_of(own));
                    let shares = Vec::from_iter(moves.iter().map(share));
                    let is_known = shares.iter().any(|&own| own > 0.0);
                    ensure!(
                        is_known,
                        Input,
                        "the policy has no move for `{}`",
                        words::excerpt(&view)
                    );
                    let choice = moves[draw(shares.into_iter(), &mut run.rng(0))];
                    Ok(Choice::along(game, &[choice], "drawn from its strategy"))
                }
            },
        }
    }
}

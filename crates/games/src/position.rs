//! One type for a position of any game, for programs that choose the game as they run.

use std::{fmt, sync::Arc};

use gumption_core::{Error, Result, Run, words};

use crate::{
    Backgammon, Game, Go, Hidden, Learnable, Method, Move, Perfect, Poker, TicTacToe, Turn,
    connect4::{ConnectFour, Solver},
    skills::{Erased, Skills},
};

/// The built-in games. Smaller Go boards are `go2` to `go8`.
pub const GAMES: [&str; 6] = ["tictactoe", "connect4", "go", "backgammon", "kuhn", "leduc"];

/// A position of any game, with the algorithms that suit it, each compiled for that game.
pub struct Position(pub(crate) Box<dyn Erased>);

impl Position {
    /// The start of one of the [`GAMES`].
    pub fn named(name: &str) -> Result<Self> {
        let plain = name.to_lowercase().replace(['-', '_', ' '], "");
        if let Some(size) = plain.strip_prefix("go").and_then(|size| size.parse().ok()) {
            let name = if size == 9 { "go".into() } else { format!("go{size}") };
            let methods = vec![Method::Mcts, Method::AlphaBeta];
            return Ok(Self::with(Go::new(size)?, Skills { methods, ..Skills::learnable(&name) }));
        }
        Ok(match plain.as_str() {
            "tictactoe" => Self::learnable("tictactoe", TicTacToe::default()),
            "connect4" | "connectfour" => {
                let solver = Solver::default();
                let skills = Skills {
                    methods: vec![Method::Solver, Method::Mcts, Method::AlphaBeta],
                    solver: Some(Box::new(move |game, run| solver.choose(game, run))),
                    ..Skills::learnable("connect4")
                };
                Self::with(ConnectFour::default(), skills)
            }
            "go" => Self::named("go9")?,
            "backgammon" => Self::learnable("backgammon", Backgammon::default()),
            "kuhn" | "kuhnpoker" => Self::hidden("kuhn", Poker::kuhn()),
            "leduc" | "leducpoker" => Self::hidden("leduc", Poker::leduc()),
            _ => {
                let help = words::choices(name, &GAMES);
                return Err(Error::Usage(format!("there is no game called `{name}`\n{help}")));
            }
        })
    }

    /// A position of a game that can be searched.
    pub fn perfect(name: &str, game: impl Perfect + 'static) -> Self {
        Self::with(game, Skills::perfect(name))
    }

    /// A position of a game that can be searched and learned.
    pub fn learnable(name: &str, game: impl Learnable + 'static) -> Self {
        Self::with(game, Skills::learnable(name))
    }

    /// A position of a game with secrets.
    pub fn hidden(name: &str, game: impl Hidden + 'static) -> Self {
        Self::with(game, Skills::hidden(name))
    }

    fn with<G: Game + 'static>(game: G, skills: Skills<G>) -> Self {
        Self(Box::new((game, Arc::new(skills))))
    }

    /// The name of its game.
    pub fn name(&self) -> &str {
        self.0.about().0
    }

    /// The methods that apply, the default first.
    pub fn methods(&self) -> &[Method] {
        self.0.about().1
    }

    /// Whether the players have secrets.
    pub fn is_hidden(&self) -> bool {
        matches!(self.methods(), [Method::Cfr(_), ..])
    }

    /// What a player can see: the picture, unless there are secrets.
    pub fn view(&self, player: usize) -> String {
        self.0.view(player).unwrap_or_else(|| self.picture())
    }

    /// Puts the game through the tests of [`crate::check`] that its traits call for.
    pub fn check(&self, games: u64, run: &Run) -> Result<()> {
        self.0.check(games, run)
    }

    /// The position after some moves, by name, with commas or spaces between them.
    ///
    /// Moves that are single digits need nothing between them.
    pub fn after(&self, moves: &str) -> Result<Self> {
        let mut game = self.clone();
        let separator = if moves.contains(',') { ',' } else { ' ' };
        for word in moves.split(separator).map(str::trim).filter(|own| !own.is_empty()) {
            let is_run = word.bytes().all(|own| own.is_ascii_digit())
                && crate::move_named(&game, word).is_err();
            for name in word.split_inclusive(|_| is_run) {
                game.play(crate::move_named(&game, name)?);
            }
        }
        Ok(game)
    }
}

impl Clone for Position {
    fn clone(&self) -> Self {
        Self(self.0.copy())
    }
}

impl fmt::Debug for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}", self.name(), self.picture())
    }
}

impl Game for Position {
    fn turn(&self) -> Turn {
        self.0.turn()
    }

    fn moves(&self, list: &mut Vec<Move>) {
        self.0.moves(list);
    }

    fn weight(&self, outcome: Move) -> f64 {
        self.0.weight(outcome)
    }

    fn play(&mut self, choice: Move) {
        self.0.play(choice);
    }

    fn name_of(&self, choice: Move) -> String {
        self.0.name_of(choice)
    }

    fn is_also_named(&self, choice: Move, name: &str) -> bool {
        self.0.is_also_named(choice, name)
    }

    fn picture(&self) -> String {
        self.0.picture()
    }
}

//! Two-player games, and the searches and solvers that play them.
//!
//! A game is a type that implements [`Game`], and then [`Perfect`] or [`Hidden`]. The algorithms
//! take any such type. A [`Position`] holds one of any type, for players and tournaments.
//!
//! ```
//! use gumption_core::Run;
//! use gumption_games::{Poker, TicTacToe, alpha_beta, cfr};
//!
//! let run = Run::default();
//! let choice = alpha_beta(&TicTacToe::default(), None, &run)?;
//! assert_eq!((choice.value, choice.exact), (Some(0.0), true));
//!
//! let tree = cfr::Tree::new(&Poker::kuhn(), &run)?;
//! let mut regrets = cfr::Regrets::new(&tree, cfr::Variant::Discounted, &run);
//! regrets.reach(1e-4, &run);
//! assert!((regrets.judge().0 + 1.0 / 18.0).abs() < 2e-4);
//! # Ok::<(), gumption_core::Error>(())
//! ```

mod arena;
pub mod cfr;
pub mod check;
mod choice;
pub mod connect4;
mod game;
mod learning;
mod matrix;
mod mcts;
mod minimax;
mod player;
mod policy;
mod position;
mod rules;
mod skills;
mod solve;

pub use arena::{Arena, Rating, Standings};
pub use choice::Choice;
pub use connect4::ConnectFour;
pub use game::{
    Game, Hidden, Learnable, Move, Perfect, Turn, legal_moves, move_named, random_move,
};
pub use learning::{Adviser, Mind, advised, self_play, temporal_difference};
pub use matrix::{Equilibrium, solve_matrix};
pub use mcts::{Guide, puct, uct};
pub use minimax::alpha_beta;
pub use player::Player;
pub use policy::{Mixture, Policy, Strategy};
pub use position::{GAMES, Position};
pub use rules::{Backgammon, Go, Poker, TicTacToe};
pub use solve::{Method, Options, Solution, Trained};

//! The rules of the built-in games, apart from Connect Four's.

mod backgammon;
mod go;
mod poker;
mod tic_tac_toe;

pub use backgammon::Backgammon;
pub use go::Go;
pub use poker::Poker;
pub use tic_tac_toe::TicTacToe;

/// The places of the set bits, lowest first.
fn members(mut set: u128) -> impl Iterator<Item = u32> + Clone {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros())?;
        set &= set - 1;
        Some(lowest)
    })
}

//! What a game is, and what more each kind of algorithm needs of it.

use gumption_core::{
    Error, Result, ensure,
    random::{Generator, Rng},
    words,
};

/// A move, or an outcome of chance, in whatever code the game likes.
pub type Move = u32;

/// A playout that is still going after this many moves counts as the position's guess.
pub(crate) const LONGEST_GAME: usize = 10_000;

/// What happens next.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Turn {
    /// Player 0 or player 1 moves. They need not alternate.
    Player(usize),
    /// Dice are thrown or a card is dealt.
    Chance,
    /// Nothing does. Player 0 gets this payoff from player 1.
    Over(f64),
}

/// A position in a game of two players, in which one's gain is the other's loss.
pub trait Game: Clone + Send + Sync {
    /// What happens next.
    fn turn(&self) -> Turn;

    /// Adds the legal moves, or the outcomes of chance, to a list. The game must not be over.
    fn moves(&self, list: &mut Vec<Move>);

    /// How likely an outcome of chance is, in proportion to the others.
    fn weight(&self, _outcome: Move) -> f64 {
        1.0
    }

    /// Makes one of the [`Game::moves`].
    fn play(&mut self, choice: Move);

    /// What people call one of the [`Game::moves`].
    fn name_of(&self, choice: Move) -> String {
        choice.to_string()
    }

    /// Whether this is another way to write a move.
    fn is_also_named(&self, _choice: Move, _name: &str) -> bool {
        false
    }

    /// The position as text, with nothing hidden.
    fn picture(&self) -> String;
}

/// A game in which both players see everything, so that it can be searched.
pub trait Perfect: Game {
    /// The most that either player can win.
    fn stakes(&self) -> f64;

    /// A number that is shared only by positions with the same future.
    fn key(&self) -> u64;

    /// An estimate of player 0's payoff, for where a search must stop.
    fn guess(&self) -> f64 {
        0.0
    }

    /// Player 0's payoff after quick, random play to the end. `list` is room to work in.
    fn playout(mut self, rng: &mut Generator, list: &mut Vec<Move>) -> f64 {
        for _ in 0..LONGEST_GAME {
            if let Turn::Over(payoff) = self.turn() {
                return payoff;
            }
            self.play(random_move(&self, rng, list));
        }
        self.guess()
    }
}

/// A game in which the players have secrets.
pub trait Hidden: Game {
    /// All that a player has seen and done so far.
    fn view(&self, player: usize) -> String;
}

/// A game that a network can learn to judge.
pub trait Learnable: Perfect {
    /// A number above every [`Move`] of a player, or zero if there are too many for a network to rate.
    fn move_codes(&self) -> usize {
        0
    }

    /// Adds numbers that describe the position to its viewer, equally many for every position.
    fn features(&self, list: &mut Vec<f32>);

    /// Whose side the features take: the mover's, and by default player 0's when chance moves.
    fn viewer(&self) -> usize {
        if let Turn::Player(player) = self.turn() { player } else { 0 }
    }

    /// Any mirror image of the position, if the game has some, with `moves` turned to match.
    fn image(&self, _moves: &mut [Move], _rng: &mut Generator) -> Option<Self> {
        None
    }
}

/// The legal moves, of which a finished game has none.
pub fn legal_moves(game: &impl Game) -> Vec<Move> {
    let mut list = Vec::new();
    if !matches!(game.turn(), Turn::Over(_)) {
        game.moves(&mut list);
    }
    list
}

/// The move of this name, in either case.
pub fn move_named(game: &impl Game, name: &str) -> Result<Move> {
    let (mut moves, name) = (legal_moves(game), name.trim());
    moves.sort();
    ensure!(!moves.is_empty(), Input, "`{name}` comes after the end of the game");
    let names = Vec::from_iter(moves.iter().map(|&own| game.name_of(own)));
    let found = names.iter().position(|own| own.eq_ignore_ascii_case(name));
    let found = found.or_else(|| moves.iter().position(|&own| game.is_also_named(own, name)));
    found.map(|at| moves[at]).ok_or_else(|| {
        let (name, names) = (words::excerpt(name), words::listed(names.into_iter()));
        Error::Input(format!("`{name}` is not a legal move here\nhelp: choose from {names}"))
    })
}

/// Any legal move, or an outcome of chance as often as it should come.
pub fn random_move(game: &impl Game, rng: &mut Generator, list: &mut Vec<Move>) -> Move {
    list.clear();
    game.moves(list);
    match game.turn() {
        Turn::Chance => list[draw(list.iter().map(|&own| game.weight(own)), rng)],
        _ => list[rng.random_range(0..list.len())],
    }
}

/// The place of one weight, drawn in proportion to them.
pub(crate) fn draw(weights: impl Iterator<Item = f64> + Clone, rng: &mut Generator) -> usize {
    let (mut left, mut last) = (rng.random::<f64>() * weights.clone().sum::<f64>(), 0);
    for (at, weight) in weights.enumerate().filter(|own| own.1 > 0.0) {
        (left, last) = (left - weight, at);
        if left < 0.0 {
            break;
        }
    }
    last
}

/// What turns player 0's payoff into this player's.
pub(crate) fn sign(player: usize) -> f64 {
    if player == 0 { 1.0 } else { -1.0 }
}

/// The player whose move is wanted.
pub(crate) fn mover(game: &impl Game) -> Result<usize> {
    match game.turn() {
        Turn::Player(player) => Ok(player),
        Turn::Chance => Err(Error::Input("chance moves next, so there is no choice".into())),
        Turn::Over(_) => Err(Error::Input("the game is over".into())),
    }
}

//! Each algorithm against a plain one or a published value, and each game against the checks.

mod equilibria;
mod four;
mod players;
mod search;

use gumption_core::Run;
use gumption_games::{GAMES, Game, Move, Perfect, Position, Turn, check, legal_moves};

fn run() -> Run {
    Run::default()
}

fn start(name: &str) -> Position {
    Position::named(name).unwrap()
}

/// Player 0's payoff by plain expectiminimax, with guesses after `depth` moves.
fn plain_value<G: Perfect>(game: &G, depth: usize) -> f64 {
    let after = |choice: Move, depth| {
        let mut next = game.clone();
        next.play(choice);
        plain_value(&next, depth)
    };
    let moves = || legal_moves(game).into_iter();
    match game.turn() {
        Turn::Over(payoff) => payoff,
        _ if depth == 0 => game.guess(),
        Turn::Player(0) => moves().map(|own| after(own, depth - 1)).fold(f64::MIN, f64::max),
        Turn::Player(_) => moves().map(|own| after(own, depth - 1)).fold(f64::MAX, f64::min),
        Turn::Chance => {
            let sum: f64 = moves().map(|own| game.weight(own) * after(own, depth)).sum();
            sum / moves().map(|own| game.weight(own)).sum::<f64>()
        }
    }
}

/// The position after so many random moves, unless the game ends.
fn after_random<G: Game>(mut game: G, moves: usize, seed: u64) -> Option<G> {
    let mut rng = run().rng(seed);
    for _ in 0..moves {
        game.play(gumption_games::random_move(&game, &mut rng, &mut Vec::new()));
        if let Turn::Over(_) = game.turn() {
            return None;
        }
    }
    Some(game)
}

/// A game whose turns, moves and payoffs are hashed from the position, with many transpositions.
#[derive(Clone)]
struct Maze {
    seed: u64,
    place: u64,
    left: u64,
    has_keys: bool,
}

impl Maze {
    fn new(seed: u64) -> Self {
        Self { seed, place: 0, left: 7, has_keys: true }
    }

    fn hash(&self, stream: u64) -> u64 {
        gumption_core::random::mix(self.seed, (self.place * 8 + self.left) * 8 + stream)
    }
}

impl Game for Maze {
    fn turn(&self) -> Turn {
        match self.hash(0) % 12 {
            own if self.left == 0 || (own == 0 && self.left < 6) => {
                Turn::Over((self.hash(1) % 5) as f64 - 2.0)
            }
            1..=3 if self.left < 7 => Turn::Chance,
            own => Turn::Player(own as usize % 2),
        }
    }

    fn moves(&self, list: &mut Vec<Move>) {
        list.extend(0..2 + self.hash(2) as Move % 2);
    }

    fn weight(&self, outcome: Move) -> f64 {
        f64::from(outcome + 1)
    }

    fn play(&mut self, choice: Move) {
        (self.place, self.left) = (self.hash(3 + u64::from(choice)) % 9, self.left - 1);
    }

    fn picture(&self) -> String {
        format!("{} {}", self.place, self.left)
    }
}

impl Perfect for Maze {
    fn stakes(&self) -> f64 {
        2.0
    }

    fn key(&self) -> u64 {
        self.place * 8 + if self.has_keys { self.left } else { 0 }
    }
}

#[test]
fn every_game_passes_the_checks() {
    for name in GAMES.into_iter().chain(["go2", "go5"]) {
        let games = if ["go", "backgammon"].contains(&name) { 3 } else { 50 };
        assert_eq!(start(name).check(games, &run()), Ok(()), "{name}");
    }
}

#[test]
fn the_checks_name_a_fault_and_the_way_to_it() {
    assert_eq!(check::perfect(&Maze::new(1), 100, &run()), Ok(()));
    let fault = check::perfect(&Maze { has_keys: false, ..Maze::new(1) }, 100, &run());
    let fault = fault.unwrap_err().to_string();
    assert!(fault.starts_with("after ") && fault.contains("the same key"), "{fault}");
}

#[test]
fn go_forbids_suicide_and_retaking_a_ko_and_scores_by_area() {
    let taken = start("go4").after("a2 d2 b1 c1 b3 c3 c2 b2").unwrap();
    assert!(taken.after("c2").is_err() && taken.after("a4 d4 c2").is_ok());
    assert!(start("go4").after("a2 d4 b1 a1").is_err());
    let over = start("go4").after("c1 pass c2 pass c3 pass c4 pass pass").unwrap();
    assert!(over.picture().ends_with("X by 8.5") && over.turn() == Turn::Over(1.0));
}

#[test]
fn moves_are_read_as_people_write_them() {
    let board = |moves| start("Connect-4").after(moves).map(|own| own.picture());
    assert!(board("445") == board("4, 4, 5") && board("445") == board("4 4 5"));
    assert!(board("48").unwrap_err().to_string().contains("`8` is not a legal move"));
    assert!(board("12121212").unwrap_err().to_string().contains("after the end"));
    let board = |moves| start("backgammon").after(moves).map(|own| own.picture());
    let usual = board("3-1, 8/5 6/5, 6-5, 24/18 18/13, 2-2, 13/11 13/11 6/4 6/4");
    assert!(usual.is_ok() && usual == board("3-1, 6/5 8/5, 5-6, 24/13, 2-2, 6/4(2) 13/11(2)"));
    assert!(board("3-1, 8/5").is_err() && board("3-1, 8/5 7/6").is_err());
}

use std::{collections::HashMap, time::Duration};

use gumption_core::Error;
use gumption_games::{ConnectFour, Game, Perfect, Turn, connect4::Solver, legal_moves};

use crate::{after_random, run};

/// The score by trying everything.
fn plain_score(game: &ConnectFour, stones: i32, known: &mut HashMap<u64, i32>) -> i32 {
    if let Turn::Over(payoff) = game.turn() {
        return if payoff == 0.0 { 0 } else { (stones + 1) / 2 - 22 };
    } else if let Some(&score) = known.get(&game.key()) {
        return score;
    }
    let scores = legal_moves(game).into_iter().map(|choice| {
        let mut next = *game;
        next.play(choice);
        -plain_score(&next, stones + 1, known)
    });
    let score = scores.max().unwrap();
    known.insert(game.key(), score);
    score
}

#[test]
fn scores_and_lines_agree_with_trying_everything() {
    let (solver, mut tried) = (Solver::default(), 0);
    for seed in 0..12_000 {
        let stones = 29 + seed % 13;
        let Some(game) = after_random(ConnectFour::default(), stones, seed as u64) else {
            continue;
        };
        let score = plain_score(&game, stones as i32, &mut HashMap::new());
        assert_eq!(solver.score(&game, &run()), Ok(score), "{}", game.picture());
        let length = stones + solver.choose(&game, &run()).unwrap().line.len();
        assert_eq!(length.div_ceil(2) as i32, 22 - score.abs().max(1), "{}", game.picture());
        tried += 1;
    }
    assert!(tried > 500, "{tried}");
}

#[test]
fn finished_games_have_scores_and_wrong_ones_have_causes() {
    let score = |moves| Solver::default().score(&ConnectFour::after(moves)?, &run());
    assert_eq!((score("121212"), score("1212121")), (Ok(18), Ok(-18)));
    for (moves, cause) in
        [("10", "1 to 7"), ("8", "1 to 7"), ("1111111", "full"), ("12121213", "won")]
    {
        assert!(score(moves).unwrap_err().to_string().contains(cause));
    }
    let brief = run().within(Duration::from_millis(5));
    assert_eq!(Solver::default().score(&ConnectFour::default(), &brief), Err(Error::Stopped));
}

#[test]
fn conformance_connect_four_scores() {
    let Ok(data) = std::env::var("GUMPTION_DATA") else { return };
    let sets = [
        ("L3_R1", 500),
        ("L2_R1", 500),
        ("L2_R2", 500),
        ("L1_R1", 500),
        ("L1_R2", 50),
        ("L1_R3", 2),
    ];
    for (set, count) in sets {
        let text = std::fs::read_to_string(format!("{data}/games/connect4/{set}.txt")).unwrap();
        let lines = text.lines().take(count).map(|own| own.split_once(' ').unwrap());
        let (games, scores): (Vec<_>, Vec<_>) =
            lines.map(|own| (ConnectFour::after(own.0).unwrap(), own.1.parse().ok())).unzip();
        assert_eq!(Solver::default().scores(&games, &run()), scores, "{set}");
    }
}

use std::time::Duration;

use gumption_core::{Result, Threads};
use gumption_games::{
    Backgammon, ConnectFour, Game, Guide, Move, Perfect, TicTacToe, Turn, alpha_beta, puct, uct,
};

use crate::{Maze, after_random, plain_value, run};

fn side(game: &impl Game) -> f64 {
    if game.turn() == Turn::Player(1) { -1.0 } else { 1.0 }
}

fn value_after<G: Perfect>(game: &G, choice: Option<Move>) -> f64 {
    let mut next = game.clone();
    next.play(choice.unwrap());
    plain_value(&next, 99)
}

#[test]
fn both_searches_prove_the_value_of_games_with_chance_and_find_a_move_that_keeps_it() {
    for game in (0..300).map(Maze::new) {
        let truth = plain_value(&game, 99);
        let (deep, sampled) = (alpha_beta(&game, None, &run()), uct(&game, Some(3000), &run()));
        for found in [deep.unwrap(), sampled.unwrap()] {
            assert!(found.exact || found.method == "mcts");
            if found.exact {
                assert!((side(&game) * found.value.unwrap() - truth).abs() < 1e-6, "{}", game.seed);
                assert!((value_after(&game, found.best) - truth).abs() < 1e-6, "{}", game.seed);
            }
        }
    }
}

#[test]
fn a_search_to_a_depth_agrees_with_plain_search_and_is_not_called_exact() {
    fn compare<G: Perfect>(game: G, depth: usize) {
        let found = alpha_beta(&game, Some(depth), &run()).unwrap();
        assert!((side(&game) * found.value.unwrap() - plain_value(&game, depth)).abs() < 1e-9);
        assert!(!found.exact);
    }
    for seed in 0..8 {
        compare(after_random(ConnectFour::default(), 3, seed).unwrap(), 4);
        compare(after_random(Backgammon::default(), 9, seed).unwrap(), 2);
    }
}

#[test]
fn tic_tac_toe_is_a_draw_and_tree_search_never_spoils_a_position() {
    let found = alpha_beta(&TicTacToe::default(), None, &run()).unwrap();
    assert_eq!((found.value, found.exact), (Some(0.0), true));
    for game in (0..60).filter_map(|seed| after_random(TicTacToe::default(), seed % 6, seed as u64))
    {
        let found = uct(&game, Some(5000), &run()).unwrap();
        assert_eq!(value_after(&game, found.best), plain_value(&game, 9), "{}", game.picture());
    }
}

#[test]
fn a_guide_steers_the_search_until_a_proof_overrules_it() {
    struct Edge;
    impl Guide<ConnectFour> for Edge {
        fn assess(&mut self, _: &ConnectFour, moves: &[Move], priors: &mut [f32]) -> Result<f64> {
            priors
                .iter_mut()
                .zip(moves)
                .for_each(|(own, &at)| *own = if at == 6 { 9.0 } else { 1.0 });
            Ok(0.0)
        }
    }
    let choose = |moves| puct(&ConnectFour::after(moves).unwrap(), || Ok(Edge), Some(200), &run());
    assert_eq!(choose("").unwrap().best, Some(6));
    assert_eq!(choose("121212").map(|own| (own.best, own.exact)), Ok((Some(0), true)));
}

#[test]
fn counted_simulations_ignore_the_threads_and_a_late_search_still_moves() {
    let game = ConnectFour::default();
    let on =
        |threads| Threads::new(Some(threads)).unwrap().install(|| uct(&game, Some(999), &run()));
    assert_eq!(on(1), on(3));
    let late = run().within(Duration::ZERO);
    assert!(uct(&game, None, &late).unwrap().best.is_some());
    assert!(alpha_beta(&game, None, &late).unwrap().best.is_some());
}

use std::{sync::Arc, time::Duration};

use gumption_core::Threads;
use gumption_games::{Arena, Method, Options, Player, Policy, Standings};

use crate::{run, start};

fn contest(game: &str, arena: Arena, players: [Player; 2]) -> Standings {
    let players = Vec::from_iter(["a", "b"].map(String::from).into_iter().zip(players));
    arena.hold(&start(game), &players, &run(), &|_| ()).unwrap()
}

fn named(name: &str, game: &str) -> Player {
    Player::named(name, &start(game), &|_| None, &run()).unwrap()
}

#[test]
fn each_engine_clearly_beats_a_weaker_player() {
    let contests = [
        ("tictactoe", "alphabeta:9", "random", 40),
        ("connect4", "mcts:300", "alphabeta:1", 20),
        ("go5", "mcts:100", "random", 12),
        ("backgammon", "expectiminimax:1", "random", 20),
        ("leduc", "dcfr:50", "random", 2000),
    ];
    for (game, strong, weak, games) in contests {
        let arena = Arena { games: Some(games), ..Arena::default() };
        let found = contest(game, arena, [named(weak, game), named(strong, game)]);
        let best = &found.ratings[0];
        assert!(best.name == "b" && best.payoff_interval[0] > 0.0, "{game}\n{found}");
    }
}

#[test]
fn the_solver_leaves_to_tree_search_what_it_has_no_time_for() {
    let (game, solver) = (start("connect4"), named("solver", "connect4"));
    let choose = |moves, seconds| {
        solver
            .choose(&game.after(moves).unwrap(), Duration::from_secs_f64(seconds), &run())
            .unwrap()
    };
    assert!((0..20).all(|_| choose("", 0.005).method == "mcts"));
    assert_eq!(choose("4455", 60.0).score, Some(18));
}

#[test]
fn the_intervals_of_equal_players_mostly_hold_zero_on_any_number_of_threads() {
    let players = ["a", "b"].map(|name| (name.to_owned(), Player::Random));
    let arena = Arena { games: Some(40), ..Arena::default() };
    let hold = |seed| arena.hold(&start("tictactoe"), &players, &run().with_seed(seed), &|_| ());
    let ratings = Vec::from_iter((0..60).map(|seed| hold(seed).unwrap().ratings.remove(0)));
    assert!(ratings.iter().filter(|own| own.elo_interval[0] > 0.0).count() <= 7);
    assert!(ratings.iter().filter(|own| own.payoff_interval[0] > 0.0).count() <= 7);
    let on = |threads| Threads::new(Some(threads)).unwrap().install(|| hold(1));
    assert_eq!(on(1), on(3));
}

#[test]
fn self_play_teaches_a_network_to_play_with_no_search() {
    let options = Options { limit: Some(8), ..Options::default() };
    let policy = start("tictactoe").train(&options, &run(), &|_| ()).unwrap().policy;
    assert_eq!(Policy::from_bytes(&policy.to_bytes()).as_ref(), Ok(&policy));
    let arena = Arena { games: Some(400), opening: 0, ..Arena::default() };
    let found =
        contest("tictactoe", arena, [Player::Trained(policy.into(), Some(1)), Player::Random]);
    assert!(found.ratings[0].name == "a" && found.ratings[0].payoff > 0.45, "{found}");
}

#[test]
fn temporal_differences_learn_games_with_and_without_dice_on_any_threads() {
    for (game, rounds, least) in [("backgammon", 12, 1.5), ("tictactoe", 150, 0.8)] {
        let train = |threads, limit| {
            let options =
                Options { method: Some(Method::Td), limit: Some(limit), ..Options::default() };
            let train = || start(game).train(&options, &run(), &|_| ()).unwrap().policy;
            Threads::new(Some(threads)).unwrap().install(train)
        };
        assert_eq!(train(1, 1), train(3, 1));
        let arena = Arena { games: Some(200), opening: 0, ..Arena::default() };
        let found = contest(
            game,
            arena,
            [Player::Trained(train(2, rounds).into(), Some(1)), Player::Random],
        );
        assert!(found.ratings[0].name == "a" && found.ratings[0].payoff > least, "{found}");
    }
}

#[test]
fn saved_policies_still_open_and_play_their_own_game_only() {
    let (kuhn, network) = (include_bytes!("kuhn.gum"), include_bytes!("tictactoe.gum"));
    let [strategy, network] =
        [&kuhn[..], network].map(|own| Arc::new(Policy::from_bytes(own).unwrap()));
    assert!(start("kuhn").judge(strategy.strategy().unwrap(), &run()).unwrap().1 < 1e-4);
    assert!(Player::trained(strategy, None, &start("leduc")).is_err());
    let arena = Arena { opening: 0, ..Arena::default() };
    let found = contest("tictactoe", arena, [Player::Trained(network, Some(1)), Player::Random]);
    assert!(found.ratings[0].name == "a" && found.ratings[0].payoff > 0.5, "{found}");
    assert!(Policy::from_bytes(&kuhn[..kuhn.len() - 1]).is_err());
}

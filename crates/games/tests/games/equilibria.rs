use gumption_core::{Status, random::Rng};
use gumption_games::{
    Game, Hidden, Move, Options, Poker, Strategy, Turn, cfr, check, solve_matrix,
};

use crate::{run, start};

/// From Kuhn 1950 and from OpenSpiel: the value, and twice the exploitability of uniform play.
const PUBLISHED: [(&str, f64, f64); 2] =
    [("kuhn", -1.0 / 18.0, 0.916666666667), ("leduc", -0.085606424078, 4.747222222222)];

#[test]
fn poker_has_its_published_values() {
    assert_eq!(cfr::Tree::new(&Poker::leduc(), &run()).unwrap().information_sets(), 936);
    for (name, value, uniform) in PUBLISHED {
        let game = start(name);
        assert!((2.0 * game.judge(&Strategy::default(), &run()).unwrap().1 - uniform).abs() < 1e-9);
        let found = game.solve(&Options::default(), &run()).unwrap();
        assert!(found.status == Status::Solved && (found.value - value).abs() < 2e-5, "{name}");
        let (again, gap) = game.judge(&found.strategy.unwrap(), &run()).unwrap();
        assert!((again - found.value).abs() < 1e-12 && gap <= 1e-5);
    }
}

#[test]
fn every_variant_converges() {
    for ((name, value, _), target) in PUBLISHED.into_iter().zip([0.002, 0.05]) {
        for &method in start(name).methods() {
            let options =
                Options { method: Some(method), exploitability: Some(target), limit: None };
            let found = start(name).solve(&options, &run()).unwrap();
            assert!((found.value - value).abs() <= 2.0 * target, "{name} by {method}");
        }
    }
}

#[test]
fn a_game_in_which_a_player_forgets_is_refused() {
    #[derive(Clone)]
    struct Forgetful(u32);
    impl Game for Forgetful {
        fn turn(&self) -> Turn {
            if self.0 < 4 { Turn::Player(0) } else { Turn::Over(0.0) }
        }
        fn moves(&self, list: &mut Vec<Move>) {
            list.extend([0, 1]);
        }
        fn play(&mut self, choice: Move) {
            self.0 = 2 * self.0 + choice;
        }
        fn picture(&self) -> String {
            self.0.to_string()
        }
    }
    impl Hidden for Forgetful {
        fn view(&self, _: usize) -> String {
            self.0.ilog2().to_string()
        }
    }
    assert!(
        cfr::Tree::new(&Forgetful(1), &run()).unwrap_err().to_string().contains("different ways")
    );
    assert!(check::hidden(&Forgetful(1), 20, &run()).unwrap_err().to_string().contains("forgets"));
}

#[test]
fn neither_player_of_a_matrix_game_can_do_better() {
    let mut rng = run().rng(0);
    for trial in 0..2000 {
        let most = if trial < 20 { 80 } else { 8 };
        let (height, width) = (rng.random_range(1..most), rng.random_range(1..most));
        let (levels, unit) = ([2, 3, 1000][trial % 3], [1e-9, 1.0, -1.0, 1e9][trial % 4]);
        let mut cell = |_| f64::from(rng.random_range(0..levels) - levels / 3) * unit;
        let cells = Vec::from_iter((0..height).map(|_| Vec::from_iter((0..width).map(&mut cell))));
        let (found, slack) = (solve_matrix(&cells, &run()).unwrap(), 1e-7 * f64::abs(unit));
        for mixture in [&found.rows, &found.columns] {
            assert!((mixture.iter().sum::<f64>() - 1.0).abs() < 1e-9);
        }
        for row in &cells {
            let gain: f64 = row.iter().zip(&found.columns).map(|(a, b)| a * b).sum();
            assert!(gain <= found.value + slack);
        }
        for at in 0..width {
            let gain: f64 = cells.iter().zip(&found.rows).map(|(row, share)| row[at] * share).sum();
            assert!(gain >= found.value - slack);
        }
    }
}

#[test]
fn a_huge_penalty_does_not_blur_a_matrix_and_a_bad_one_is_refused() {
    let cells = [vec![2.0, -1.0, 1e9], vec![-1.0, 1.0, 0.0], vec![-1e9, 5.0, 0.0]];
    assert!((solve_matrix(&cells[..2], &run()).unwrap().value - 0.2).abs() < 1e-6);
    assert!((solve_matrix(&cells, &run()).unwrap().value - 0.2).abs() < 1e-6);
    for cells in [vec![], vec![vec![1.0], vec![]], vec![vec![f64::NAN]]] {
        assert!(solve_matrix(&cells, &run()).is_err());
    }
}

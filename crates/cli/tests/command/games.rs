//! `gumption game`.

use std::fs::File;

use serde_json::json;

use crate::Desk;

/// The standard output of a game with these lines as its input.
fn played(desk: &Desk, line: &str, typed: &str) -> String {
    desk.write("typed", typed);
    let done = desk.command(line).stdin(File::open(desk.path("typed")).unwrap()).output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    String::from_utf8(done.stdout).unwrap()
}

#[test]
fn positions_get_their_scores_however_the_file_is_saved() {
    let desk = Desk::new();
    for text in ["121212\n27374\n4455\n", "\u{feff}# mine\r\n121212 0\r\n\r\n 27374,3\r\n4455\t18"]
    {
        desk.write("four.txt", text);
        let found = desk.text("game solve connect4 --positions four.txt");
        assert_eq!(found, "121212 18\n27374 -18\n4455 18\n");
    }
    let report = desk.json("game solve connect4 --positions four.txt");
    assert_eq!(report["positions"][2], json!({"moves": "4455", "score": 18}));
    for (text, cause) in [("44\n48", "line 2: move 2 is `8`"), ("4 4 5", "nothing between")] {
        desk.write("four.txt", text);
        desk.fails("game solve connect4 --positions four.txt", 1, cause);
    }
    desk.write("four.txt", "4");
    desk.fails("game solve connect4 --positions four.txt --time 50ms", 3, "time ran out");
}

#[test]
fn games_are_solved_with_an_honest_status() {
    let desk = Desk::new();
    let found = desk.json("game solve tictactoe --moves 52");
    assert_eq!((&found["status"], &found["value"]), (&json!("optimal"), &json!(1.0)));
    assert_eq!(desk.json("game solve go --limit 50")["status"], "stopped");
    let found = desk.json("game solve kuhn");
    assert!((found["value"].as_f64().unwrap() + 1.0 / 18.0).abs() < 2e-5);
    assert!(found["strategy"][1]["K: bet"]["call"].as_f64().unwrap() > 0.999);
    assert_eq!(desk.text("game solve kuhn --compare --exploitability 0.01").lines().count(), 5);
    desk.fails("game solve kuhn --method alphabeta", 2, "does not suit kuhn");
    desk.fails("game solve conect4", 2, "did you mean `connect4`");
}

#[test]
fn a_matrix_may_have_names_or_none() {
    let desk = Desk::new();
    let tables = [
        "2,-1\n-1,1",
        "a,b\n2,-1\n-1,1",
        "x,2,-1\ny,-1,1",
        ",1,2\n1,2,-1\n2,-1,1",
        "bid,1,2\n1,2,-1\n2,-1,1",
        "who;a;b\r\nx;2,0;-1\r\ny;−1;2/2\r\n",
    ];
    for text in tables {
        desk.write("game.csv", text);
        let found = desk.json("game solve game.csv");
        assert!((found["value"].as_f64().unwrap() - 0.2).abs() < 1e-12, "{text}");
        assert!((found["rows"][0]["probability"].as_f64().unwrap() - 0.4).abs() < 1e-12);
    }
    desk.write("game.csv", "a,b\n2,-1\n-1,l");
    desk.fails("game solve game.csv", 1, "row 3, column 2: `l`");
    desk.write("patrol.csv", include_str!("../../../../examples/patrol.csv"));
    assert!(desk.text("game solve patrol.csv").contains("guard the vault"));
}

#[test]
fn a_person_can_err_ask_take_back_and_lose() {
    let desk = Desk::new();
    let typed = "0\nhint\n1\nundo\n1\n2\n4\n";
    let text = played(&desk, "game play tictactoe --seed 1 --out moves.txt", typed);
    for part in ["`0` is not a legal move", "Try ", "plays 5: its value 0, proved", "You lose."] {
        assert!(text.contains(part), "{text}");
    }
    assert_eq!(desk.read("moves.txt"), b"1, 5, 2, 3, 4, 7\n");
    let text = played(&desk, "game play kuhn --seed 1", "hint\nbet\nquit\n");
    assert!(text.contains("The engine would check") && text.contains("A new hand"), "{text}");
}

#[test]
fn a_trained_policy_enters_the_arena_of_its_own_game() {
    let desk = Desk::new();
    assert!(desk.text("game train kuhn").contains("Saved kuhn.gum"));
    assert_eq!(desk.json("game train tictactoe --limit 1 --out net.gum")["work"], 64);
    for line in ["kuhn random kuhn.gum --games 4000", "tictactoe random net.gum:50"] {
        let best = &desk.json(&format!("game arena {line}"))["ratings"][0];
        assert!(best["name"] != "random" && best["payoff_interval"][0].as_f64().unwrap() > 0.0);
    }
    desk.fails("game arena leduc kuhn.gum random", 1, "the policy is for kuhn");
    desk.fails("game arena kuhn kuhn.gum random --out kuhn.gum", 2, "is an input");
    desk.fails("game train backgammon --method mcts", 1, "only td");
    desk.text("game train backgammon --limit 1");
    assert_eq!(desk.json("game arena backgammon backgammon.gum:1 random --games 4")["games"], 4);
}

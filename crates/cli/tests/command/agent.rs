//! `gumption agent`.

use crate::Desk;

const MACHINE: &str = include_str!("../../../../examples/machine.csv");
const MAZE: &str = include_str!("../../../../examples/maze.map");

#[test]
fn a_saved_policy_carries_its_map() {
    let desk = Desk::new();
    desk.write("maze.map", MAZE);
    let text = desk.text("agent train maze.map --report maze.html");
    assert!(text.contains("value-iteration") && text.contains("optimal: reward -"), "{text}");
    let planned = desk.json("agent train maze.map --method dyna-q --out learned.gum");
    std::fs::remove_file(desk.path("maze.map")).unwrap();
    let replay = desk.json("agent run maze.gum --report run.html");
    assert_eq!(replay["score"]["mean"], planned["score"]["mean"]);
    assert_eq!(replay["end"], "terminated");
    assert!(String::from_utf8(desk.read("run.html")).unwrap().contains("<svg"));
}

#[test]
fn tables_read_alike_however_they_are_written() {
    let desk = Desk::new();
    let policy = |text: &str| {
        desk.write("t.csv", text);
        desk.json("agent train t.csv --out t.gum")["policy"].clone()
    };
    let clean = policy(MACHINE);
    let actions = [0, 1, 2, 3].map(|at| clean[at]["action"].as_str().unwrap());
    assert_eq!(actions, ["run", "service", "service", "replace"]);
    let european = MACHINE.replace(',', ";").replace('.', ",").replace('\n', "\r\n");
    assert_eq!(policy(&format!("\u{feff}{european}")), clean);
    assert_eq!(
        policy(&MACHINE.replace("next,probability", "Next State,P").replace("0.5", "1/2")),
        clean
    );
    for (from, to, cause) in [
        ("0.8", "0.7", "`run` in state `new` add up to 0.9"),
        (",70\n", ",lots\n", "row 3 has `lots`"),
        ("probability", "odds", "no column `probability`"),
        ("run,worn,0.2", "run,Worn,0.2", "differ only in case"),
    ] {
        desk.write("t.csv", MACHINE.replace(from, to));
        desk.fails("agent train t.csv", 1, cause);
    }
}

#[test]
fn the_deciders_trace_says_which_system_decided() {
    let desk = Desk::new();
    desk.text("agent train cliff-walk --method decider --reflex 0,3=up --steps 600");
    let trace = desk.text("agent run cliff-walk.gum --trace --episodes 1");
    assert!(trace.contains("decided by") && trace.contains("goal-directed"), "{trace}");
    let groups = &desk.json("agent devalue --rats 10")["groups"];
    assert!(groups[0]["pressing_after"].as_f64() < groups[1]["pressing_after"].as_f64());
}

#[test]
fn methods_are_compared_over_seeds() {
    let desk = Desk::new();
    let found =
        desk.json("agent train cart-pole --compare --method sarsa,neat --seeds 2 --report c.html");
    for entry in found["methods"].as_array().unwrap() {
        assert_eq!(entry["solved"], 2, "{}", entry["method"]);
    }
    assert_eq!(desk.names(), ["c.html", "penguins.csv"]);
    let rules = &desk.json("agent predict baird --steps 20000")["methods"];
    assert_eq!([0, 1, 2].map(|at| rules[at]["diverged"] == true), [true, false, false]);
}

#[test]
fn mistakes_are_named() {
    let desk = Desk::new();
    desk.fails("agent train cartpol", 1, "did you mean `cart-pole`");
    desk.fails("agent train cart-pole --method value-iteration", 1, "needs known transitions");
    desk.fails("agent train taxi --lambda 0.5", 2, "only for the methods");
    desk.fails("agent train taxi --discount 1", 2, "a discount below 1");
    desk.fails("agent train taxi --slip 0.1", 2, "only a map");
    desk.fails("agent run penguins.csv", 1, "not a gumption model");
    assert_eq!(desk.names(), ["penguins.csv"]);
}

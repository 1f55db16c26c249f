//! `gumption logic prove`.

use std::fs;

use serde_json::json;

use crate::Desk;

const GROUP: &str = include_str!("../../../../examples/group.p");
const CROSSING: &str = include_str!("../../../../examples/crossing.p");

#[test]
fn a_theorem_gets_its_status_and_then_its_proof() {
    let desk = Desk::new();
    desk.write("group.p", GROUP);
    let text = desk.text("logic prove group.p");
    let lines: Vec<_> = text.lines().collect();
    assert_eq!(lines[0], "% SZS status Theorem for group");
    assert_eq!(lines[2], "% SZS output start CNFRefutation for group");
    assert!(lines[lines.len() - 2].contains(", plain, $false, inference("));
    assert_eq!(lines[lines.len() - 1], "% SZS output end CNFRefutation for group");

    let found = desk.json("logic prove group.p --threads 1");
    assert_eq!((&found["status"], &found["szs"]), (&json!("solved"), &json!("Theorem")));
    assert_eq!(found["used"], json!(["identity", "associative", "own_inverse", "commutative"]));
}

#[test]
fn that_there_is_no_proof_is_an_answer_and_running_out_of_time_is_not() {
    let desk = Desk::new();
    desk.write("no.p", "fof(a, axiom, ? [X] : p(X)). fof(c, conjecture, ! [X] : p(X)).");
    let found = desk.json("logic prove no.p");
    assert_eq!(found["szs"], "CounterSatisfiable");
    assert_eq!((&found["status"], &found["proof"]), (&json!("impossible"), &json!([])));

    desk.write(
        "endless.p",
        "cnf(a, axiom, t(i(i(i(X, Y), Z), i(i(Z, X), i(U, X))))).
         cnf(b, axiom, ~t(i(X, Y)) | ~t(X) | t(Y)). cnf(c, negated_conjecture, ~t(i(a, b))).",
    );
    let (stdout, stderr) = desk.run("logic prove endless.p --time 0.1s", 3);
    assert_eq!(stdout, "% SZS status Timeout for endless\n");
    assert!(stderr.contains("raise --time"));
}

#[test]
fn a_question_or_the_flag_asks_for_witnesses() {
    let desk = Desk::new();
    desk.write("crossing.p", CROSSING);
    let plan = desk.json("logic prove crossing.p --threads 1")["answers"][0][0].to_string();
    assert!(plan.starts_with("\"goat(alone(") && plan.contains("(alone(goat(start))"), "{plan}");

    desk.write(
        "who.p",
        "fof(a, axiom, likes(ann, bob)). fof(c, conjecture, ? [X] : likes(X, bob)).",
    );
    assert!(!desk.text("logic prove who.p").contains("SZS answers"));
    let text = desk.text("logic prove who.p --answer");
    assert!(text.contains("% SZS answers Tuple [[ann]|_] for who"));
}

#[test]
fn includes_are_found_beside_the_problem_or_by_the_tptp_variable() {
    let desk = Desk::new();
    for folder in ["work", "library/Axioms", "library/Problems/ABC"] {
        fs::create_dir_all(desk.path(folder)).unwrap();
    }
    let problem = "include('Axioms/p.ax').\nfof(c, conjecture, p).";
    desk.write("library/Axioms/p.ax", "fof(a, axiom, p).");
    for file in ["library/x.p", "library/Problems/ABC/x.p", "work/x.p"] {
        desk.write(file, problem);
    }
    let stdout = |file: &str, library: &str| {
        let output = desk.command(&format!("logic prove {file}")).env("TPTP", library).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    assert!(stdout("library/x.p", "").starts_with("% SZS status Theorem"));
    assert!(stdout("library/Problems/ABC/x.p", "").starts_with("% SZS status Theorem"));
    assert!(stdout("work/x.p", "library").starts_with("% SZS status Theorem"));
    desk.fails("logic prove work/x.p", 1, "x.p:1: cannot include 'Axioms/p.ax'");

    desk.write("work/loop.p", "include('./loop.p').");
    desk.fails("logic prove work/loop.p", 1, "it includes itself");
}

#[test]
fn other_dialects_are_refused_by_name_and_line() {
    let desk = Desk::new();
    desk.write("typed.p", "% Typed.\ntff(t, type, p: $o).");
    desk.fails("logic prove typed.p", 1, "typed.p:2: the `tff` dialect");
}

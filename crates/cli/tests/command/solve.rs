//! `solve` on each kind of file.

use std::{
    io::{BufRead, BufReader},
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use crate::Desk;

const KITCHEN: &str = include_str!("../../../../examples/kitchen.csv");
const PAIRS: &str =
    "var 1..3: x :: output_var;\nvar 1..3: y :: output_var;\nconstraint int_lt(x, y);\n";

/// Too large to be proved in seconds.
fn hard_shop() -> String {
    let step = |job: u32, at: u32| (gumption_core::random::hash(job, at), at);
    let job = |job: u32| {
        let mut steps = Vec::from_iter((0..25).map(|at| step(job, at)));
        steps.sort();
        String::from_iter(steps.iter().map(|(hash, at)| format!("{at} {} ", 1 + hash % 99))) + "\n"
    };
    format!("25 25\n{}", String::from_iter((0..25).map(job)))
}

#[test]
fn a_plan_goes_out_as_text_json_csv_and_a_page() {
    let desk = Desk::new();
    desk.write("kitchen.csv", KITCHEN.replace("Lay floor", "=Lay <b>floor"));
    let found = desk.json("solve kitchen.csv");
    assert_eq!(
        [&found["status"], &found["objective"], &found["unit"]],
        [&json!("optimal"), &json!(13.5), &json!("days")]
    );
    assert_eq!(found["tasks"][15]["finish_date"], "2030-03-21 13:00");
    assert!(desk.text("solve kitchen.csv").contains("optimal: makespan 13.5 days"));

    assert!(
        desk.text("solve kitchen.csv --out plan.csv --report plan.html").starts_with("optimal")
    );
    let [table, page] =
        ["plan.csv", "plan.html"].map(|name| String::from_utf8(desk.read(name)).unwrap());
    assert!(table.starts_with("id,task,start,finish,start_date,finish_date,resources,critical\n"));
    assert!(table.lines().count() == 17 && table.contains("'=Lay"));
    assert!(
        page.contains("By resource")
            && page.contains("&lt;b&gt;floor")
            && !page.contains("<b>floor")
    );
}

#[test]
fn a_conflict_is_an_answer_and_writes_no_schedule() {
    let desk = Desk::new();
    desk.write("late.csv", "Task;Days;Who;Due\nSand;1,5;Ann;3\nPaint;2;Ann;3\nSweep;1;Bo;3\n");
    let conflict = &desk.json("solve late.csv")["conflict"];
    assert_eq!(conflict["requirements"][0], "`Sand` (takes 1.5 days) must finish by time 3.");
    assert_eq!(conflict["requirements"].as_array().unwrap().len(), 3);
    assert!(desk.text("solve late.csv --out plan.csv").contains("`Ann` has a capacity of 1"));
    assert!(!desk.path("plan.csv").exists());
    assert_eq!(desk.json("solve late.csv --capacity ann=2")["objective"], 2);
}

#[test]
fn the_kind_of_a_file_is_told_from_its_content() {
    let desk = Desk::new();
    for (content, status, objective) in [
        ("c a remark\np cnf 1 2\n1 0\n-1 0\n", "impossible", Value::Null),
        ("p edge 3 3\ne 1 2\ne 2 3\ne 1 3\n", "optimal", json!(3)),
        ("# two jobs\n2 2\n0 3 1 2\n1 4 0 1\n", "optimal", json!(6)),
        ("% a remark\nvar 2..5: x :: output_var;\nsolve maximize x;\n", "optimal", json!(5)),
        ("id,days\n1,4\n2,7\n", "optimal", json!(7)),
    ] {
        desk.write("problem", content);
        let found = desk.json("solve problem");
        assert_eq!(
            (&found["status"], &found["objective"]),
            (&json!(status), &objective),
            "{content}"
        );
    }
    desk.write("problem", "p cnf 2 2\n1 2 0\n-1 0\n");
    assert_eq!(desk.text("solve problem"), "s SATISFIABLE\nv -1 2 0\n");
    desk.fails("solve problem --format jobshop", 1, "problem:");
    desk.fails("solve problem -a", 2, "for FlatZinc only");
    desk.fails("solve problem --capacity a=1", 2, "not a table of tasks");
    desk.fails("solve problem --csv", 2, "only a schedule or a colouring");
    desk.fails("solve penguins.csv", 1, "no duration column");
}

#[test]
fn flatzinc_takes_the_standard_flags() {
    let desk = Desk::new();
    desk.write("pairs.fzn", format!("{PAIRS}solve satisfy;\n"));
    desk.write("best.fzn", format!("{PAIRS}solve maximize x;\n"));
    desk.write("none.fzn", format!("{PAIRS}constraint int_lt(y, x);\nsolve satisfy;\n"));
    let listed = |flags: &str| {
        let text = desk.text(&format!("solve pairs.fzn {flags}"));
        (text.matches("----------\n").count(), text.ends_with("==========\n"))
    };
    assert_eq!(
        ["", "-n 2", "-a", "-n 9"].map(listed),
        [(1, false), (2, false), (3, true), (3, true)]
    );
    let best = "x = 2;\ny = 3;\n----------\n==========\n";
    assert_eq!(desk.text("solve best.fzn -f -p 1 -r 7 -t 9000"), best);
    assert!(desk.text("solve best.fzn -i -v").ends_with(best));
    assert!(desk.text("solve best.fzn -s").contains("%%%mzn-stat: objective=2\n"));
    assert_eq!(desk.text("solve none.fzn -a"), "=====UNSATISFIABLE=====\n");
}

#[test]
fn minizinc_runs_the_registered_solver() {
    let desk = Desk::new();
    desk.text("solve --register solvers");
    let configuration: Value = serde_json::from_slice(&desk.read("solvers/gumption.msc")).unwrap();
    let words = Vec::from_iter(
        configuration["executable"].as_array().unwrap().iter().filter_map(Value::as_str),
    );
    desk.write("pairs", format!("{PAIRS}solve satisfy;\n"));
    let output = Command::new(words[0]).args(&words[1..]).arg(desk.path("pairs")).output().unwrap();
    assert!(output.stdout.ends_with(b"----------\n"));

    let apart = |sign| format!("constraint all_different([q[i] {sign} i | i in 1..8]);");
    let queens = [
        "include \"globals.mzn\"; array[1..8] of var 1..8: q; constraint all_different(q);".into(),
        apart('+'),
        apart('-'),
    ];
    desk.write("queens.mzn", queens.join("\n"));
    let mut minizinc = Command::new("minizinc");
    minizinc.env("MZN_SOLVER_PATH", desk.path("solvers")).args(["--solver", "gumption", "-a"]);
    // The rest needs MiniZinc to be installed.
    let Ok(output) = minizinc.arg(desk.path("queens.mzn")).output() else { return };
    assert_eq!(String::from_utf8(output.stdout).unwrap().matches("----------").count(), 92);
}

#[test]
fn the_clock_and_ctrl_c_keep_the_best_schedule() {
    let desk = Desk::new();
    desk.write("shop.txt", hard_shop());
    let began = Instant::now();
    let found = desk.json("solve shop.txt --time 0.5");
    assert!(began.elapsed() < Duration::from_secs(3) && found["status"] == "solved");
    assert!(found["bound"].as_i64() < found["objective"].as_i64());

    if cfg!(unix) {
        let mut command = desk.command("solve shop.txt --json");
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut gains = BufReader::new(child.stderr.take().unwrap()).lines();
        assert!(gains.next().unwrap().unwrap().contains(", bound "));
        Command::new("sh").arg("-c").arg(format!("kill -INT {}", child.id())).status().unwrap();
        let found: Value =
            serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
        assert!(began.elapsed() < Duration::from_secs(30) && found["status"] == "solved");
    }
}

#[test]
fn a_spreadsheet_keeps_its_errors_and_its_row_numbers() {
    let desk = Desk::new();
    desk.write("broken.csv", "Task,Days,After\nA,3,\nB,3,#REF!\n");
    desk.fails("solve broken.csv", 1, "spreadsheet error `#REF!`");
    desk.write("rows.csv", "Task,Days,After,Who\nA,2,,Ann\n,,,\nB,3,1,ann\nC,1,3,\n");
    let (out, notes) = desk.run("solve rows.csv", 0);
    assert!(out.contains("makespan 6 days") && !notes.contains("two labels"), "{out}{notes}");
}

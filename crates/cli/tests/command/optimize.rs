//! `gumption optimize`.

use serde_json::{Value, json};

use crate::Desk;

/// A desk with a program that prints what an awk statement makes of `x` and `n`.
#[cfg(unix)]
fn with_program(statement: &str) -> Desk {
    let desk = Desk::new();
    desk.write("f.awk", format!("BEGIN {{ {statement} }}"));
    desk
}

#[cfg(unix)]
const PROGRAM: &str = "-- awk -v x={x} -v n={n} -f f.awk";
#[cfg(unix)]
const TUNE: &str = "optimize command -p x=0.0..1.0 -p n=1..9";

#[cfg(unix)]
fn tuned(desk: &Desk, options: &str) -> Value {
    serde_json::from_str(&desk.text(&format!("{TUNE} {options} --json {PROGRAM}"))).unwrap()
}

#[test]
#[cfg(unix)]
fn a_program_is_tuned_past_its_crashes_and_nans() {
    let desk = with_program(
        r#"if (n == 1) exit 3; if (n == 9) print "nan"; else print "loss", (x - 0.3) ^ 2 + (n - 4) ^ 2"#,
    );
    let result = tuned(&desk, "--trials 60");
    assert_eq!(result["parameters"]["n"], 4);
    assert!((result["parameters"]["x"].as_f64().unwrap() - 0.3).abs() < 0.05);
    for trial in result["history"].as_array().unwrap() {
        let is_bad = [json!(1), json!(9)].contains(&trial["parameters"]["n"]);
        assert_eq!(trial["failure"].is_string(), is_bad);
    }
}

#[test]
#[cfg(unix)]
fn a_checkpoint_resumes_exactly() {
    let desk = with_program("print (x - 0.3) ^ 2 + n");
    let tune = |more: &str| tuned(&desk, &format!("--method cma-es {more}"));
    let whole = tune("--trials 50");
    tune("--trials 21 --checkpoint c");
    let resumed = tune("--trials 50 --checkpoint c");
    assert_eq!((&resumed["curve"], &resumed["best"]), (&whole["curve"], &whole["best"]));
    assert_eq!(resumed["history"].as_array().unwrap().len(), 29);
    desk.fails(&format!("{TUNE} --checkpoint c {PROGRAM}"), 1, "checkpoint of another search");
}

#[test]
#[cfg(unix)]
fn bounds_hold_and_methods_are_ranked() {
    let desk = with_program(r#"print "gain=" x * n, "size=" n"#);
    let options = "--maximize gain --require size<=5 --trials 30 --compare --report r.html";
    let result = tuned(&desk, options);
    assert_eq!(result["parameters"]["n"], 5);
    let methods = result["methods"].as_array().unwrap();
    let gains = Vec::from_iter(methods.iter().filter_map(|own| own["objective"].as_f64()));
    assert!(gains.len() > 5 && gains.is_sorted_by(|a, b| a >= b));
    assert!(String::from_utf8(desk.read("r.html")).unwrap().contains("annealing"));
}

#[test]
#[cfg(unix)]
fn no_shell_reads_the_arguments_and_a_slow_run_is_killed() {
    let desk = Desk::new();
    desk.text("optimize command -p a=1;>hit,2;>hit --trials 2 -- echo {a} 1");
    assert_eq!(desk.names(), ["penguins.csv"]);
    desk.write("nap.sh", "sleep $1; echo 1");
    let line = "optimize command -p s=0,600 --timeout 1s --json -- sh nap.sh {s}";
    let result: Value = serde_json::from_str(&desk.text(line)).unwrap();
    assert_eq!(result["parameters"]["s"], "0");
    assert!(result["history"].to_string().contains("ran out of time"));
    desk.fails("optimize command -p a=1..3 -- ./absent {a}", 1, "cannot run `./absent`");
    desk.fails("optimize command -p a=1..3 -- echo 1", 2, "no {a}");
    desk.fails("optimize command -p a=1..3 -- echo {b}", 2, "it has {b}, which is no parameter");
}

#[test]
fn a_tour_of_a_lattice_takes_unit_steps() {
    let desk = Desk::new();
    let rows = (0..60).map(|at| format!("c{at},{},{}\n", at * 7 % 60 / 10, at * 7 % 10));
    desk.write("cities.csv", format!("name,x,y\n{}", String::from_iter(rows)));
    let result = desk.json("optimize tsp cities.csv --report tour.html");
    assert_eq!((&result["objective"], &result["names"][0]), (&json!(60), &json!("c0")));
    desk.text("optimize tsp cities.csv --out best.tour");
    assert!(String::from_utf8(desk.read("best.tour")).unwrap().contains("TOUR_SECTION"));
    desk.write("gap.csv", "x,y\n1,2\n3,\n4,5\n");
    desk.fails("optimize tsp gap.csv", 1, "row 2 has no number under `y`");
}

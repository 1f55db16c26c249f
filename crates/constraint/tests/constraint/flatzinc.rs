//! FlatZinc's built-ins against their definitions, its output, and its errors.

use gumption_constraint::{Order, Status, flatzinc::FlatZinc};
use gumption_core::{
    Result, Run,
    random::{Rng, generator},
};

use crate::{assignments, listed, seeds, solved};

fn read(text: &str) -> Result<FlatZinc> {
    FlatZinc::parse(text, "m.fzn", &Run::default())
}

fn at(index: i64, array: &[i64]) -> Option<i64> {
    array.get(usize::try_from(index - 1).ok()?).copied()
}

fn power(base: i64, exponent: i64) -> Option<i64> {
    let whole = base.pow(exponent.unsigned_abs() as u32);
    if exponent < 0 { 1_i64.checked_div(whole) } else { Some(whole) }
}

/// Whether tasks of these starts, durations and demands fit within a capacity at every time.
fn fit(tasks: &[[i64; 3]], capacity: i64) -> bool {
    let load = |time| {
        tasks
            .iter()
            .filter(|own| (own[0]..own[0] + own[1]).contains(&time))
            .map(|own| own[2])
            .sum::<i64>()
    };
    (-9..9).all(|time| load(time) <= capacity)
}

/// A constraint's name and arguments, and its meaning for integers `x y z` and Booleans `a b c`.
type Definition = (&'static str, &'static str, fn([i64; 6]) -> bool);

#[rustfmt::skip]
const DEFINITIONS: &[Definition] = &[
    ("int_eq", "x,y", |[x, y, ..]| x == y),
    ("int_ne", "x,y", |[x, y, ..]| x != y),
    ("int_le", "x,1", |[x, ..]| x <= 1),
    ("int_lt", "x,y", |[x, y, ..]| x < y),
    ("int_lin_eq", "[2,-1],[x,y],1", |[x, y, ..]| 2 * x - y == 1),
    ("int_lin_eq", "[2,-1,3],[x,z,y],1", |[x, y, z, ..]| 2 * x - z + 3 * y == 1),
    ("int_lin_ne", "[2,-1,1],[x,y,z],1", |[x, y, z, ..]| 2 * x - y + z != 1),
    ("int_lin_le", "[2,-4,1],[x,y,z],1", |[x, y, z, ..]| 2 * x - 4 * y + z <= 1),
    ("int_abs", "x,z", |[x, _, z, ..]| x.abs() == z),
    ("int_plus", "x,y,z", |[x, y, z, ..]| x + y == z),
    ("int_times", "x,y,z", |[x, y, z, ..]| x * y == z),
    ("int_times", "x,x,z", |[x, _, z, ..]| x * x == z),
    ("int_div", "x,y,z", |[x, y, z, ..]| x.checked_div(y) == Some(z)),
    ("int_mod", "x,y,z", |[x, y, z, ..]| x.checked_rem(y) == Some(z)),
    ("int_pow", "x,y,z", |[x, y, z, ..]| power(x, y) == Some(z)),
    ("int_pow_fixed", "x,3,z", |[x, _, z, ..]| x * x * x == z),
    ("int_max", "x,y,z", |[x, y, z, ..]| x.max(y) == z),
    ("int_min", "x,y,x", |[x, y, ..]| x <= y),
    ("array_int_maximum", "z,[x,y,0]", |[x, y, z, ..]| x.max(y).max(0) == z),
    ("array_int_minimum", "z,[x,y,1]", |[x, y, z, ..]| x.min(y).min(1) == z),
    ("array_int_element", "x,[2,-1,2],z", |[x, _, z, ..]| at(x, &[2, -1, 2]) == Some(z)),
    ("array_var_int_element", "x,[y,0,x],z", |[x, y, z, ..]| at(x, &[y, 0, x]) == Some(z)),
    ("array_bool_element", "x,[true,false],a", |[x, _, _, a, ..]| at(x, &[1, 0]) == Some(a)),
    ("array_var_bool_element", "x,[a,b],c", |[x, _, _, a, b, c]| at(x, &[a, b]) == Some(c)),
    ("set_in", "x,{-2,0,3}", |[x, ..]| [-2, 0, 3].contains(&x)),
    ("set_in", "x,-1..1", |[x, ..]| x.abs() <= 1),
    ("bool2int", "a,x", |[x, _, _, a, ..]| x == a),
    ("bool_eq", "a,b", |[.., a, b, _]| a == b),
    ("bool_not", "a,b", |[.., a, b, _]| a != b),
    ("bool_le", "a,b", |[.., a, b, _]| a <= b),
    ("bool_lt", "a,b", |[.., a, b, _]| a < b),
    ("bool_and", "a,b", |[.., a, b, _]| a + b == 2),
    ("bool_or", "a,b", |[.., a, b, _]| a + b > 0),
    ("bool_xor", "a,b", |[.., a, b, _]| a != b),
    ("bool_clause", "[a],[b,c]", |[.., a, b, c]| a == 1 || b + c < 2),
    ("bool_lin_eq", "[2,-1],[a,b],x", |[x, _, _, a, b, _]| 2 * a - b == x),
    ("bool_lin_le", "[2,-1,1],[a,b,c],1", |[.., a, b, c]| 2 * a - b + c <= 1),
    ("array_bool_and", "[a,b,c]", |[.., a, b, c]| a + b + c == 3),
    ("array_bool_or", "[a,false,c]", |[.., a, _, c]| a + c > 0),
    ("array_bool_xor", "[a,b,c]", |[.., a, b, c]| (a + b + c) % 2 == 1),
    ("fzn_all_different_int", "[x,y,z]", |[x, y, z, ..]| x != y && y != z && x != z),
    ("gumption_table", "[x,y],[1,2,1,0,-1,2]", |[x, y, ..]| [(1, 2), (1, 0), (-1, 2)].contains(&(x, y))),
    ("gumption_circuit", "[x,y,z],-1", |[x, y, z, ..]| [[0, 1, -1], [1, -1, 0]].contains(&[x, y, z])),
    ("gumption_inverse", "[x,y],0,[z,1],1", |[x, y, z, ..]| [x, y, z] == [1, 2, 0]),
    ("fzn_disjunctive", "[x,y],[2,z]", |[x, y, z, ..]| z >= 0 && fit(&[[x, 2, 1], [y, z, 1]], 1)),
    ("fzn_disjunctive_strict", "[x,y],[2,z]", |[x, y, z, ..]| z >= 0 && (x + 2 <= y || y + z <= x)),
    ("gumption_disjunctive_opt", "[x,y],[2,3],[a,b]", |[x, y, _, a, b, _]| fit(&[[x, 2, a], [y, 3, b]], 1)),
    ("gumption_disjunctive_strict_opt", "[x,y],[2,0],[a,b]", |[x, y, _, a, b, _]| a + b < 2 || y != x + 1),
    ("fzn_cumulative", "[x,y,0],[2,3,1],[1,2,1],z", |[x, y, z, ..]| fit(&[[x, 2, 1], [y, 3, 2], [0, 1, 1]], z)),
    ("gumption_cumulative_opt", "[x,y],[2,3],[1,2],[a,b],z", |[x, y, z, a, b, _]| fit(&[[x, 2, a], [y, 3, 2 * b]], z)),
    ("fzn_if_then_else_var_int", "[a,true],[x,y],z", |[x, y, z, a, ..]| z == if a == 1 { x } else { y }),
    ("fzn_if_then_else_int", "[a,b,true],[1,0,2],z", |[_, _, z, a, b, _]| z == if a == 1 { 1 } else { 2 - 2 * b }),
];

#[test]
fn every_builtin_means_what_it_should_plain_reified_and_implied() {
    for seed in seeds(2) {
        let mut rng = generator(seed);
        for &(name, args, meaning) in DEFINITIONS {
            let mut int = |name| {
                format!("var {}..{}: {name};\n", rng.random_range(-3..=0), rng.random_range(2..=3))
            };
            let variables = ["x", "y", "z"].map(&mut int).concat()
                + &["a", "b", "c", "r"].map(|own| format!("var bool: {own};\n")).concat();
            let is_connective =
                ["bool_and", "bool_or", "bool_xor", "array_bool_and", "array_bool_or"]
                    .contains(&name);
            let reified = if is_connective { "" } else { "_reif" };
            type Meaning = fn(bool, bool) -> bool;
            let forms: [(_, _, Meaning); 4] = [
                ("", "", |holds, _| holds),
                (reified, ",r", |holds, r| holds == r),
                (reified, ",false", |holds, _| !holds),
                ("_imp", ",r", |holds, r| holds || !r),
            ];
            for (suffix, flag, form) in forms {
                let text = format!(
                    "{variables}constraint {name}{suffix}({args}{flag}) :: defines_var(z);\nsolve satisfy;"
                );
                let model = read(&text).unwrap().model;
                let mut expected = assignments(&model);
                expected.retain(|values| {
                    form(meaning(values[..6].try_into().unwrap()), values[6] == 1)
                });
                assert!(listed(&model, Order::Ascending) == expected, "{text}");
            }
        }
    }
}

const SMALL: &str = "% a comment\n\
    predicate odd(array [int] of var int: x);\n\
    array [1..2] of int: w = [0x2, +3];\nfloat: unused = 1.5e-3;\nset of int: s = {1, 4};\n\
    var 0..9: x :: output_var;\nvar int: y :: mzn_path(\"a;\\\"b\");\nvar int: cost = y;\n\
    var bool: big :: output_var;\n\
    array [1..2] of var int: both :: output_array([0..0, 1..2]) = [x, 7];\n\
    array [1..0] of var bool: none :: output_array([1..0]) = [];\n\
    constraint int_lin_eq(w, [both[1], y], 17);\nconstraint set_in(x, s);\n\
    constraint int_le_reif(3, x, big);\n\
    solve :: seq_search([int_search(both, first_fail, indomain_max, complete), warm_start([x], [1])])\n\
    :: restart_luby(9) minimize cost;\n";

#[test]
fn a_file_is_shown_in_the_standard_form_however_it_was_saved() {
    for text in [
        SMALL.into(),
        format!("\u{feff}{}", SMALL.replace('\n', "\r\n\r\n")),
        SMALL.replace('\n', "\r"),
    ] {
        let file = read(&text).unwrap();
        let outcome = solved(&file.model, 1);
        assert_eq!((outcome.status, outcome.objective), (Status::Optimal, Some(3)));
        let solution = outcome.solution.unwrap();
        assert_eq!(
            file.show(&solution),
            "x = 4;\nbig = true;\nboth = array2d(0..0, 1..2, [4, 7]);\nnone = array1d(1..0, []);\n----------\n"
        );
        assert_eq!(
            file.values(&solution).to_string(),
            r#"{"x":4,"big":true,"both":[4,7],"none":[]}"#
        );
    }
}

#[test]
fn faults_name_their_line_and_cause() {
    let deep = format!("constraint p({});", "[".repeat(100_000));
    for (item, cause) in [
        ("var float: speed;", "`speed` is a float variable"),
        ("var 0.0..1.0: share;", "`share` is a float variable"),
        ("var set of 1..3: team;", "`team` is a set variable"),
        ("var 0..9999999999: wide;", "`wide` ranges from 0 to 9999999999"),
        ("var bool: x;", "`x` is declared twice"),
        ("constraint int_le(x, w);", "`w` has not been declared"),
        ("constraint int_le(x);", "no constraint `int_le` with 1 argument"),
        ("constraint int_le(x 3);", "expected `,` or `)`, but found `3);`"),
        ("constraint int_lin_le([1, 2], [x], 3);", "one array has 2 entries and another has 1"),
        ("constraint int_le(x, 99999999999999999999);", "not an integer of 64 bits"),
        ("constraint bool_clause([x], []);", "uses `x` as a condition"),
        ("constraint int_lin_le([4000000000000000000], [x], 1);", "too large for the solver"),
        (&deep, "nested more than"),
    ] {
        let outcome = read(&format!("var -9..9: x;\n{item}\nsolve satisfy;"))
            .and_then(|file| file.model.solve(&Run::default()));
        let message = outcome.unwrap_err().to_string();
        assert!(message.starts_with("m.fzn:2: ") && message.contains(cause), "{message}");
    }
    assert!((0..SMALL.len() - 1).all(|end| read(&SMALL[..end]).is_err()));
}

#[test]
fn conformance_with_published_results() {
    let Some(data) = std::env::var_os("GUMPTION_DATA") else { return };
    let folder = std::path::Path::new(&data).join("constraints");
    let index = std::fs::read_to_string(folder.join("index.tsv")).unwrap();
    let mut optima = 0;
    for line in index.lines().filter(|line| line.starts_with("flatzinc/")) {
        let fields: Vec<_> = line.split('\t').collect();
        let packed = std::fs::File::open(folder.join(fields[0])).unwrap();
        let file =
            read(&std::io::read_to_string(flate2::read::GzDecoder::new(packed)).unwrap()).unwrap();
        let outcome =
            file.model.solve(&Run::default().within(std::time::Duration::from_secs(3))).unwrap();
        let best = fields[1].split([' ', ';']).find_map(|word| word.parse().ok());
        // How far the search gets depends on the machine, but what it claims must hold.
        let sign = if fields[1].starts_with("maximize") { -1 } else { 1 };
        let claims = [outcome.bound, best, outcome.objective].into_iter().flatten();
        assert!(claims.map(|own| sign * own).is_sorted(), "{line}");
        assert!(outcome.status != Status::Optimal || outcome.objective == best, "{line}");
        assert_ne!(outcome.status, Status::Impossible, "{line}");
        optima += usize::from(outcome.status == Status::Optimal);
    }
    assert!(optima > 1);
}

#[test]
fn a_cycle_of_differences_is_settled_without_creeping() {
    for (slack, status) in [(0, Status::Impossible), (1, Status::Solved)] {
        let text = format!(
            "var int: a; var int: b; var int: c;\n\
             constraint int_lt(a,b); constraint int_le(b,c);\n\
             constraint int_lin_le([1,-1],[c,a],{slack}); solve satisfy;"
        );
        assert_eq!(solved(&read(&text).unwrap().model, 1).status, status);
    }
}

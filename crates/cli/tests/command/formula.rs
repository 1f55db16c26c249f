//! `gumption formula`.

use std::fmt::Write;

use super::Desk;

/// A desk with `law.csv`, which has a row for each of 60 numbers.
fn with_table(header: &str, row: impl Fn(u32, f64) -> String) -> Desk {
    let (desk, mut text) = (Desk::new(), format!("{header}\n"));
    (0..60)
        .for_each(|at| writeln!(text, "{}", row(at, 1.0 + f64::from(at * 37 % 60) / 8.0)).unwrap());
    desk.write("law.csv", text);
    desk
}

#[test]
fn it_finds_keplers_law_in_eight_rows() {
    let desk = Desk::new();
    desk.write("planets.csv", include_str!("../../../../examples/planets.csv"));
    let found = desk.json("formula planets.csv --target period --generations 5");
    assert!(found["front"][1]["formula"] == "distance**1.5", "{found}");
    assert!(found["r2"].is_null() && found["held_out_rows"] == 0);
    let text =
        desk.text("formula planets.csv --target period --generations 5 --latex --report law.html");
    assert!(
        text.contains(r"\mathrm{distance}^{1.5}") && text.contains("No rows were held out"),
        "{text}"
    );
    assert!(String::from_utf8(desk.read("law.html")).unwrap().contains("Error against size"));
}

#[test]
fn awkward_names_levels_and_gaps_give_an_exact_formula() {
    let desk = with_table("mass (kg),lambda,<b>,y", |at, x| {
        let (wave, kind) = (f64::from(2 + at % 7), ["lead", "tin", "tin"][at as usize % 3]);
        let y = x / wave + if kind == "lead" { 3.0 } else { 0.0 };
        format!(
            "{},{wave},{kind},{}",
            if at == 9 { String::new() } else { x.to_string() },
            if at == 4 { String::new() } else { y.to_string() }
        )
    });
    let (out, notes) = desk.run("formula law.csv --target y --generations 30 --json", 0);
    let found: serde_json::Value = serde_json::from_str(&out).unwrap();
    assert_eq!(found["formula"], "mass_kg/lambda_ - 3*(b == \"tin\") + 3");
    assert_eq!(
        (&found["variables"][0]["column"], &found["exact"]),
        (&"mass (kg)".into(), &true.into())
    );
    assert!(
        notes.contains("`mass (kg)` is missing in 1 row") && notes.contains("1 row with no target"),
        "{notes}"
    );
}

#[test]
fn it_keeps_to_the_operators_and_repeats_itself() {
    let desk = with_table("x,y", |_, x| format!("{x},{}", x.sin() / x));
    let line = "formula law.csv --target y --generations 3 --operators exp --max-size 15";
    let [one, two] =
        [1, 2].map(|threads| desk.json(&format!("{line} --threads {threads}"))["front"].clone());
    assert_eq!(one, two);
    for entry in one.as_array().unwrap() {
        let text = entry["formula"].as_str().unwrap();
        assert!(
            entry["size"].as_u64() <= Some(15)
                && !["sin", "cos", "log", "/x"].iter().any(|own| text.contains(own)),
            "{text}"
        );
    }
    assert_eq!(desk.json("formula law.csv --target y --generations 30")["formula"], "sin(x)/x");
}

#[test]
fn mistakes_are_named() {
    let desk = with_table("x,y", |_, x| format!("{x},{x}"));
    desk.fails("formula law.csv --target z", 1, "`z`");
    desk.fails("formula penguins.csv --target species", 1, "needs numbers");
    desk.fails("formula law.csv --target y --ignore x", 1, "no column");
    desk.fails("formula law.csv --target y --operators sine", 2, "did you mean `sin`");
    desk.fails("formula law.csv --target y --holdout 1", 2, "below 1");
    desk.fails("formula law.csv --target y --max-size 0", 2, "max_size");
}

#[test]
fn a_saved_formula_predicts() {
    let desk = with_table("x,y", |_, x| format!("{x},{}", 3.0 * x * x));
    desk.text("formula law.csv --target y --generations 5 --out law.gum");
    desk.write("new.csv", "x\n100\n");
    assert_eq!(desk.text("predict law.gum new.csv").lines().last().unwrap().parse(), Ok(30_000.0));
}

//! The first two steps of a query: cells as the reader takes them, and the features made of those.

use std::collections::{BTreeSet, HashMap};

use gumption_core::{Result, ensure};
use gumption_model::{Encoder, Encoding, Input};
use gumption_table::TRUTHS;

use super::{SqlOptions, double, quoted};
use crate::text::date_part;

const AS_DOUBLE: &str = "AS DOUBLE PRECISION";

fn list<S: AsRef<str>>(words: &[S]) -> String {
    words.iter().map(|word| quoted(word.as_ref(), '\'')).collect::<Vec<_>>().join(", ")
}

/// Whether a label is a number in its plain spelling, which a table may write with more zeros.
fn is_plain(label: &str) -> bool {
    label.parse().is_ok_and(|number: f64| number.abs() < 1e15 && number.to_string() == label)
}

/// A number that stops the query instead. SQLite would read `$5` as 0, and has no way to raise an
/// error but an overflow, which must depend on the row or it would be raised for all.
fn refusal(text: &str) -> String {
    format!("abs(-9223372036854775807 - sign(length({text}))) /* an unreadable cell */")
}

/// Reads each feature's cell, whether the database holds it as text or under a type of its own.
pub fn first_step(
    encoder: &Encoder,
    features: &BTreeSet<usize>,
    options: &SqlOptions,
) -> Result<String> {
    let mut names = HashMap::new();
    for name in encoder.sources() {
        let other = *names.entry(name.to_lowercase()).or_insert(name);
        ensure!(
            other == name,
            Unsupported,
            "SQL cannot tell the columns `{other}` and `{name}` apart"
        );
    }
    // Without the table's alias, SQLite would take the name of an absent column for a string.
    let column = |name: &str| format!("t.{}", quoted(name, '"'));
    let cell = |&feature: &usize| {
        let input @ Input { encoding, .. } = &encoder.inputs()[feature];
        let raw = column(&input.column);
        let text = format!("trim(CAST({raw} AS TEXT))");
        let (number, refusal) = (format!("CAST({raw} {AS_DOUBLE})"), refusal(&text));
        let value = match encoding {
            Encoding::Category(_) | Encoding::Labels(_) => return format!("{text} AS c{feature}"),
            Encoding::Boolean => format!("ELSE {text}"),
            Encoding::Date(_) => format!(
                "WHEN substr({text}, 5, 1) || substr({text}, 8, 1) NOT IN ('--', '-') \
                 OR ltrim(substr({text}, 17), ':.0123456789') NOT IN ('', 'Z', '+00', '+00:00') \
                 THEN CAST({refusal} AS TEXT) ELSE {text}"
            ),
            _ => format!(
                "WHEN ltrim({text}, '0123456789.eE+-') = '' THEN {number} \
                 WHEN lower({text}) IN ('inf', '+inf', 'infinity') THEN 1.7e308 \
                 WHEN lower({text}) IN ('-inf', '-infinity') THEN -1.7e308 \
                 WHEN lower({text}) = 'true' THEN 1e0 WHEN lower({text}) = 'false' THEN 0e0 \
                 ELSE {number} + {refusal}"
            ),
        };
        let (missing, placeholders) = (list(&options.missing), list(&options.placeholders));
        format!(
            "CASE WHEN {text} IN ({missing}) OR lower({text}) IN ({placeholders}) THEN NULL {value} END AS c{feature}"
        )
    };
    let kept =
        options.keep.iter().enumerate().map(|(at, name)| format!("{} AS k{at}", column(name)));
    let columns: Vec<String> =
        kept.chain(features.iter().map(cell)).chain(["0 AS zero".into()]).collect();
    let table = quoted(&options.table, '"');
    Ok(format!(
        "WITH gumption_0 AS MATERIALIZED (SELECT\n  {}\nFROM {table} AS t)\n",
        columns.join(",\n  ")
    ))
}

/// Each feature's name, and how it is made of its cell.
pub fn encoded(encoder: &Encoder, features: &BTreeSet<usize>) -> Vec<(String, String)> {
    let encode = |&feature: &usize| {
        let cell = format!("c{feature}");
        let value = match &encoder.inputs()[feature].encoding {
            Encoding::Plain | Encoding::Required | Encoding::Code(_) => cell,
            Encoding::Number([low, high]) => format!(
                "CASE WHEN abs({cell}) <= 1e308 THEN {cell} WHEN {cell} < 0 THEN {} WHEN {cell} > 0 THEN {} END",
                double(*low),
                double(*high)
            ),
            Encoding::Word(_) | Encoding::Piece(_) | Encoding::Hashed(_) | Encoding::Has(_) => {
                unreachable!("a form that reads text is refused")
            }
            Encoding::Boolean => {
                let [no, yes] = TRUTHS.map(|words| list(&words));
                format!(
                    "CASE WHEN lower({cell}) IN ({yes}, '1.0') THEN 1e0 WHEN lower({cell}) IN ({no}, '0.0') THEN 0e0 END"
                )
            }
            Encoding::Category(levels) | Encoding::Labels(levels) => {
                let cases = |wanted: fn(&str) -> bool| {
                    let labels = levels.iter().enumerate().filter(|own| wanted(own.1));
                    String::from_iter(
                        labels.map(|(at, own)| format!("WHEN {} THEN {at} ", quoted(own, '\''))),
                    )
                };
                let numbers = cases(is_plain);
                let padded = (!numbers.is_empty()).then(|| {
                    format!(
                        "ELSE CASE WHEN {cell} LIKE '%.%' AND {cell} NOT LIKE '%.%.%' \
                         THEN CASE rtrim(rtrim({cell}, '0'), '.') {numbers}END END "
                    )
                });
                format!("CASE {cell} {}{}END", cases(|_| true), padded.unwrap_or_default())
            }
            Encoding::Date(part) => {
                let field = |start: usize, length: usize| {
                    format!("CAST(NULLIF(substr({cell}, {start}, {length}), '') {AS_DOUBLE})")
                };
                let [hours, minutes, seconds] =
                    [12, 15, 18].map(|start| format!("COALESCE({}, 0)", field(start, 2)));
                let seconds = format!("(3600 * {hours} + 60 * {minutes} + {seconds})");
                let value = date_part(*part, [&field(1, 4), &field(6, 2), &field(9, 2), &seconds]);
                format!("CASE WHEN {cell} IS NOT NULL THEN {value} END")
            }
        };
        (format!("f{feature}"), value)
    };
    features.iter().map(encode).chain([("zero".into(), "zero".into())]).collect()
}

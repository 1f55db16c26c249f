//! `gumption describe` and `gumption learners`.

use gumption::{Cancel, ColumnSummary, Description, Note, Recipe, Result, Threads};
use serde::Serialize;

use crate::{
    args::{Describe, Learners},
    show::{self, counted, figure},
    sink::{Sink, say},
};

#[derive(Serialize)]
struct Described {
    #[serde(flatten)]
    description: Description,
    notes: Vec<Note>,
}

pub fn run(args: &Describe, cancel: &Cancel) -> Result<()> {
    let (run, sink) =
        (args.common.start(cancel), Sink::open(args.common.out.as_deref(), &[&args.data])?);
    let described = Threads::new(args.common.threads)?.install(|| -> Result<Described> {
        let loaded =
            gumption::read_table(&args.data, &args.reading.options(&args.kinds.given), &run)?;
        Ok(Described { description: gumption::describe(&loaded.table), notes: loaded.notes })
    })?;
    described.notes.iter().for_each(|note| say("note", &note.message));
    sink.deliver(args.common.json, &described, || {
        let Description { rows, columns } = &described.description;
        let lines = columns
            .iter()
            .map(|c| vec![c.name.clone(), c.kind.to_string(), c.missing.to_string(), values(c)]);
        let table = show::table(&["column", "kind", "missing", "values"], [2], lines);
        format!("{}, {}\n\n{table}", counted(*rows, "row"), counted(columns.len(), "column"))
    })
}

fn values(column: &ColumnSummary) -> String {
    let short = |value: f64| {
        if value.fract() == 0.0 && value.abs() < 1e12 { value.to_string() } else { figure(value) }
    };
    match column {
        ColumnSummary { range: Some([low, high]), mean: Some(mean), .. } => {
            format!("{} to {}, mean {}", short(*low), short(*high), short(*mean))
        }
        ColumnSummary { dates: Some([first, last]), .. } => format!("{first} to {last}"),
        ColumnSummary { levels: Some(levels), commonest, .. } => {
            let named: Vec<_> =
                commonest.iter().map(|(label, count)| format!("{label:.24} ({count})")).collect();
            let more = if *levels > named.len() { ", …" } else { "" };
            format!("{}: {}{more}", counted(*levels, "level"), named.join(", "))
        }
        _ => String::new(),
    }
}

pub fn learners(args: &Learners) -> Result<()> {
    let all = Recipe::all();
    let entry = |recipe: &Recipe| {
        serde_json::json!({
            "name": recipe.name(), "family": recipe.family(),
            "readability": recipe.readability(), "settings": recipe.settings(),
        })
    };
    Sink::open(None, &[])?.deliver(args.json, &all.iter().map(entry).collect::<Vec<_>>(), || {
        let lines = |recipe: &Recipe| {
            let settings = recipe.settings();
            let settings = settings.as_object().into_iter().flatten();
            let lines = settings.map(|(name, value)| format!("\n    {name} = {value}"));
            format!("{} ({}){}", recipe.name(), recipe.family(), lines.collect::<String>())
        };
        all.iter().map(lines).collect::<Vec<_>>().join("\n")
    })
}

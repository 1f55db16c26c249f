//! `gumption match`.

use std::path::PathBuf;

use clap::Args;
use gumption::{
    Cancel, Error, Result, Run, Threads,
    graph::{self, Count, Graph, Matches, Options, Settings, Status},
};
use serde_json::json;

use crate::{
    args::{Common, Reading},
    predict::{Csv, note_guarded},
    sink::{Sink, say},
};

#[derive(Debug, Args)]
pub struct Match {
    /// What to look for: a table of edges, GraphML, or a .graph file
    pattern: PathBuf,
    /// Where to look, in any of those formats, or - for standard input
    graph: PathBuf,
    /// Print the number of matches instead of a row for each
    #[arg(long)]
    count: bool,
    /// Stop after this many matches; 1 asks whether there is any
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    limit: Option<u64>,
    /// Take each occurrence once, not once for each symmetry of the pattern
    #[arg(long)]
    distinct: bool,
    /// Where the pattern has no edge, the graph must have none
    #[arg(long)]
    induced: bool,
    /// Edges lead from source to target [default: as GraphML says, else undirected]
    #[arg(long, conflicts_with = "undirected")]
    directed: bool,
    /// Edges have no direction, whatever the files say
    #[arg(long)]
    undirected: bool,
    /// A table of the graph's vertices and their labels
    #[arg(long, value_name = "FILE")]
    vertices: Option<PathBuf>,
    /// The same for the pattern
    #[arg(long, value_name = "FILE")]
    pattern_vertices: Option<PathBuf>,
    /// The column of the start of each edge [default: source, from or the first]
    #[arg(long, value_name = "COL", requires = "target")]
    source: Option<String>,
    /// The column of its end [default: target, to or the second]
    #[arg(long, value_name = "COL", requires = "source")]
    target: Option<String>,
    /// The column or attribute that labels vertices [default: label]
    #[arg(long, value_name = "NAME")]
    vertex_label: Option<String>,
    /// The column or attribute that labels edges [default: label]
    #[arg(long, value_name = "NAME")]
    edge_label: Option<String>,
    /// Do not put an apostrophe before text that a spreadsheet would run as a formula
    #[arg(long)]
    verbatim: bool,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(args: &Match, cancel: &Cancel) -> Result<()> {
    Threads::joined(args.common.threads)?.install(|| search(args, &args.common.start(cancel)))
}

fn search(args: &Match, run: &Run) -> Result<()> {
    let paths = [&args.pattern, &args.graph].into_iter().chain(&args.vertices);
    let paths = Vec::from_iter(paths.chain(&args.pattern_vertices).map(|own| &**own));
    let sink = Sink::open(args.common.out.as_deref(), &paths)?;
    let (pattern, graph) = (read(args, true, run)?, read(args, false, run)?);
    pattern.absent_labels(&graph).iter().for_each(|note| say("note", note));
    let options = Options { induced: args.induced, distinct: args.distinct, limit: args.limit };
    if !args.count {
        return list(args, [&pattern, &graph], &options, sink, run);
    }
    let found = graph::count(&pattern, &graph, &options, run)?;
    if is_answer(&found) || args.common.json {
        sink.deliver(args.common.json, &found, || found.to_string())?;
    }
    if is_answer(&found) { Ok(()) } else { Err(Error::Stopped) }
}

fn is_answer(found: &Count) -> bool {
    found.status != Status::Stopped || found.count.bits() > 0
}

fn read(args: &Match, is_pattern: bool, run: &Run) -> Result<Graph> {
    let reading = graph::Reading {
        directed: (args.directed || args.undirected).then_some(args.directed),
        ends: args.source.clone().zip(args.target.clone()).map(Into::into),
        vertex_label: args.vertex_label.clone(),
        edge_label: args.edge_label.clone(),
        header: None,
        is_pattern,
    };
    // The pattern is typed by hand, and is seldom written like the graph.
    let (path, vertices, tables) = match is_pattern {
        true => (&args.pattern, args.pattern_vertices.clone(), Default::default()),
        false => (&args.graph, args.vertices.clone(), args.reading.options(&[])),
    };
    let opened = graph::read(path, &Settings { reading, vertices, tables }, run)?;
    opened.notes.iter().for_each(|note| say("note", note));
    Ok(opened.graph)
}

/// Writes the matches as they are found, as CSV or as one JSON document.
fn list(
    args: &Match,
    [pattern, graph]: [&Graph; 2],
    options: &Options,
    mut sink: Sink,
    run: &Run,
) -> Result<()> {
    let mut matches = Matches::new(pattern, graph, options, run)?;
    let (width, mut guarded, mut comma) = (pattern.names().len(), 0, "");
    let mut write_csv = |names: &[&String], sink: &mut Sink| {
        let mut csv = Csv::new(args.verbatim);
        for row in names.chunks(width) {
            row.iter().for_each(|name| csv.text(name));
            csv.end_row();
        }
        let (bytes, count) = csv.finish();
        guarded += count;
        sink.write(&bytes)
    };
    match args.common.json {
        true => sink.write(
            format!("{{\"pattern\": {}, \"matches\": [", json!(pattern.names())).as_bytes(),
        )?,
        false => write_csv(&Vec::from_iter(pattern.names()), &mut sink)?,
    }
    // The only failure is that the time runs out, which the count then shows.
    while let Some(batch) = matches.next_batch(run).ok().filter(|own| !own.is_empty()) {
        let names = Vec::from_iter(batch.iter().map(|&vertex| &graph.names()[vertex as usize]));
        if args.common.json {
            let rows = Vec::from_iter(names.chunks(width).map(|row| json!(row).to_string()));
            sink.write(format!("{comma}\n{}", rows.join(",\n")).as_bytes())?;
            comma = ",";
        } else {
            write_csv(&names, &mut sink)?;
        }
    }
    let found = matches.count();
    if args.common.json {
        sink.write(format!("\n], {}\n", &json!(found).to_string()[1..]).as_bytes())?;
    }
    note_guarded(guarded);
    match found.status {
        _ if !is_answer(&found) => return Err(Error::Stopped),
        Status::Stopped => say("warning", &format!("the list is incomplete: there are {found}")),
        Status::Impossible => say("note", "the pattern does not occur in the graph"),
        Status::Solved | Status::Optimal => {}
    }
    sink.finish()
}

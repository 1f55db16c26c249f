//! `gumption optimize tsp`.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use gumption::{
    Error, Result, Run, Status,
    optimize::{
        Method,
        tours::{self, Atlas, Options, Tour},
    },
};
use gumption_core::words::{figure, number};
use serde_json::{Value, json};

use crate::{
    args::{Common, Reading},
    saving::progress_bar,
    show,
    sink::{Report, Sink, say},
};

/// What is held back for each city, to write the tour and draw it.
const WRITING: Duration = Duration::from_micros(2);

#[derive(Debug, clap::Args)]
pub struct Tsp {
    /// A TSPLIB file, or a table of points with x and y, or lat and lon; or - for standard input
    file: PathBuf,
    /// auto, or one of genetic, ants, annealing, cross-entropy, swarm, diagonal-cma-es and random
    #[arg(long, default_value = "auto")]
    method: Method,
    /// Leave that method's tours without Or-opt and Lin-Kernighan moves
    #[arg(long)]
    no_polish: bool,
    /// Give each method an equal share of the time
    #[arg(long, conflicts_with = "method")]
    compare: bool,
    /// Stop after so many kicks, or tours [default: at convergence, or after 60s if there is no --time]
    #[arg(long, value_name = "N")]
    trials: Option<u64>,
    /// The columns of the coordinates
    #[arg(long, value_name = "X,Y", value_delimiter = ',')]
    columns: Vec<String>,
    /// Write a page that draws the tour to this HTML file
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(args: &Tsp, run: &Run) -> Result<()> {
    let (began, common, inputs) = (Instant::now(), &args.common, [&*args.file]);
    let sink = Sink::open(common.out.as_deref(), &inputs)?;
    let report = Report::open(args.report.as_deref(), common.out.as_deref(), &inputs)?;
    let atlas = tours::read(&args.file, &args.columns, &args.reading.options(&[]), run)?;
    atlas.notes.iter().for_each(|note| say("note", note));
    let time = common.time.or(args.trials.is_none().then_some(tours::USUAL_TIME));
    let writing = WRITING * atlas.cities.count() as u32;
    let run =
        run.within(time.map_or(Duration::MAX, |own| own.saturating_sub(began.elapsed() + writing)));
    let bar = progress_bar(time);
    let progress = |length| bar.set_message(format!("length {}", number(length)));
    let options =
        Options { method: Some(args.method), is_unpolished: args.no_polish, trials: args.trials };
    let outcome = match args.compare {
        true => Ok(tours::compare(&atlas.cities, &options, &run, &progress)),
        false => tours::solve(&atlas.cities, &options, &run, &progress)
            .map(|tour| (vec![tour], Vec::new())),
    };
    bar.finish_and_clear();
    let (found, notes) = outcome?;
    notes.iter().for_each(|note| say("note", note));
    let best = found.first().ok_or(Error::Stopped)?;
    let mut document = entry(best);
    document["tour"] = best.order.iter().map(|own| own + 1).collect();
    if !atlas.labels.is_empty() {
        document["names"] = best.order.iter().map(|&own| atlas.label(own)).collect();
    }
    if args.compare {
        document["methods"] = found.iter().map(entry).collect();
    }
    let is_saved = !common.json && common.out.is_some();
    sink.deliver(common.json, &document, || match is_saved {
        true => tours::write_tour(&atlas.name, &best.order, best.length),
        false => text(&atlas, &found),
    })?;
    if is_saved {
        say("note", &verdict(best));
    }
    report.write(|| Ok(atlas.page(&found)))
}

fn entry(tour: &Tour) -> Value {
    let Tour { status, length, method, trials, .. } = tour;
    let length = if length.fract() == 0.0 { json!(*length as i64) } else { json!(length) };
    json!({ "status": status, "objective": length, "method": method, "trials": trials, "seconds": tour.seconds() })
}

fn verdict(tour: &Tour) -> String {
    let claim = if tour.status == Status::Optimal {
        "No tour is shorter"
    } else {
        "It is not proved the shortest"
    };
    format!("{}: length {}, by {}. {claim}.", tour.status, number(tour.length), tour.method)
}

fn text(atlas: &Atlas, found: &[Tour]) -> String {
    let best = &found[0];
    let row = |own: &Tour| {
        vec![own.method.clone(), number(own.length), own.trials.to_string(), figure(own.seconds())]
    };
    let body = match found.len() {
        1 => Vec::from_iter(best.order.iter().chain(&[0]).map(|&own| atlas.label(own))).join(" > "),
        _ => show::table(&["method", "length", "trials", "seconds"], 1..4, found.iter().map(row)),
    };
    format!("{body}\n{}", verdict(best))
}

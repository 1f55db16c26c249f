//! `gumption route`.

use std::{path::PathBuf, time::Instant};

use clap::Args;
use gumption::{
    Cancel, Column, Error, Result, Run, Status, Threads,
    route::{self, Map, Method, Query, Scenario, Settings},
};
use gumption_core::words::{counted, figure};
use serde_json::{Value, json};

use crate::{
    args::{Common, Reading},
    rows::Rows,
    show,
    sink::{Report, Sink, say},
};

/// Scenarios give their lengths rounded.
const TOLERANCE: f64 = 0.01;

#[derive(Debug, Args)]
pub struct Route {
    /// A Moving AI grid, a DIMACS graph or a table of edges; or - for standard input
    map: PathBuf,
    /// The start: a node, or x,y on a grid
    #[arg(
        long,
        value_name = "PLACE",
        requires = "to",
        required_unless_present = "scenarios",
        allow_hyphen_values = true
    )]
    from: Option<String>,
    /// The goal
    #[arg(long, value_name = "PLACE", requires = "from", allow_hyphen_values = true)]
    to: Option<String>,
    /// Many queries: a Moving AI scenario, DIMACS queries, or a table of starts and goals
    #[arg(long, value_name = "FILE", conflicts_with = "from")]
    scenarios: Option<PathBuf>,
    /// With --scenarios, give each path as well as its length
    #[arg(long)]
    paths: bool,
    /// dijkstra or astar; jps on a grid; hierarchy on a network
    #[arg(long, default_value = "auto")]
    method: Method,
    /// Time each method that applies
    #[arg(long, conflicts_with_all = ["method", "report", "paths"])]
    compare: bool,
    /// Write a page with the map, the explored area and the longest of the routes to this HTML file
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Where the report draws the nodes: a DIMACS .co file, or a table with x and y, or lon and lat
    #[arg(long, value_name = "FILE")]
    coordinates: Option<PathBuf>,
    /// Each edge of a table is one-way [default: if some are given in both directions]
    #[arg(long, conflicts_with = "undirected")]
    directed: bool,
    /// Each goes both ways
    #[arg(long)]
    undirected: bool,
    /// The column of the start of each edge [default: source, from or the first]
    #[arg(long, value_name = "COL", requires = "target")]
    source: Option<String>,
    /// The column of its end [default: target, to or the second]
    #[arg(long, value_name = "COL", requires = "source")]
    target: Option<String>,
    /// The column of its length [default: the one that is named like a length, or holds numbers]
    #[arg(long, value_name = "COL")]
    weight: Option<String>,
    /// Do not put an apostrophe before text that a spreadsheet would run as a formula
    #[arg(long)]
    verbatim: bool,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(args: &Route, cancel: &Cancel) -> Result<()> {
    Threads::joined(args.common.threads)?.install(|| answer(args, &args.common.start(cancel)))
}

/// Without the noise of adding decimals in binary.
fn rounded(cost: f64) -> f64 {
    format!("{cost:.11e}").parse().unwrap_or(cost)
}

fn answer(args: &Route, run: &Run) -> Result<()> {
    let inputs = Vec::from_iter(
        [&args.map].into_iter().chain(&args.scenarios).chain(&args.coordinates).map(|own| &**own),
    );
    let (common, out) = (&args.common, args.common.out.as_deref());
    let (sink, report) =
        (Sink::open(out, &inputs)?, Report::open(args.report.as_deref(), out, &inputs)?);
    let settings = Settings {
        directed: (args.directed || args.undirected).then_some(args.directed),
        ends: args.source.clone().zip(args.target.clone()).map(Into::into),
        weight: args.weight.clone(),
        coordinates: args.coordinates.clone(),
        tables: args.reading.options(&[]),
    };
    let (map, notes) = route::read(&args.map, &settings, run)?;
    notes.iter().for_each(|note| say("note", note));
    let scenarios = match args.from.as_ref().zip(args.to.as_ref()) {
        Some((from, to)) => vec![Scenario {
            query: Query { from: map.place(from)?, to: map.place(to)? },
            expected: None,
        }],
        None => args
            .scenarios
            .iter()
            .try_fold(Vec::new(), |_, path| route::read_scenarios(path, &map, run))?,
    };
    let queries = Vec::from_iter(scenarios.iter().map(|own| own.query));
    if args.compare {
        return compare(&map, &queries, sink, common.json, run);
    }
    let (method, with_paths) =
        (map.prepare(args.method, queries.len(), run)?, args.paths || args.from.is_some());
    let routes = map.routes(&queries, method, with_paths, run)?;
    let status = overall(&routes);
    if common.json {
        sink.deliver(true, &document(&map, &scenarios, &routes, method, with_paths), String::new)?;
    } else if status == Status::Stopped && args.from.is_some() {
        return Err(Error::Stopped);
    } else if args.from.is_some() {
        sink.deliver(false, &(), || text(&map, queries[0], &routes[0], method))?;
    } else {
        let mut rows = Rows::open("routes", common, args.verbatim, &inputs)?;
        rows.write(&[], Vec::new(), columns(&map, &queries, &routes, with_paths))
            .and_then(|()| rows.finish())?;
    }
    let differs = |(route, scenario): &(&route::Route, &Scenario)| {
        route.status != Status::Stopped
            && scenario
                .expected
                .is_some_and(|own| (own - route.cost.unwrap_or(0.0)).abs() > TOLERANCE)
    };
    match routes.iter().zip(&scenarios).filter(differs).count() {
        0 => {}
        count => say(
            "warning",
            &format!(
                "the scenario gives another length for {}; it may be for another map",
                counted(count, "route")
            ),
        ),
    }
    if status == Status::Stopped {
        let answered = routes.iter().filter(|own| own.status != Status::Stopped).count();
        say("warning", &format!("only {answered} of the {} queries were answered", routes.len()));
        return if answered == 0 { Err(Error::Stopped) } else { Ok(()) };
    }
    let longest = queries
        .iter()
        .zip(&routes)
        .max_by(|a, b| a.1.cost.unwrap_or(-1.0).total_cmp(&b.1.cost.unwrap_or(-1.0)));
    report.write(|| {
        let query = longest.ok_or_else(|| Error::Input("there is no query to draw".into()))?.0;
        route::page(&map, *query, method, &|own| map.name(own), run)
    })
}

/// Some queries of many may have no route, and the rest are still answered.
fn overall(routes: &[route::Route]) -> Status {
    let has = |status| routes.iter().any(|own| own.status == status);
    [Status::Stopped, Status::Optimal, Status::Impossible]
        .into_iter()
        .find(|&own| has(own))
        .unwrap_or(Status::Optimal)
}

fn names(map: &Map, path: &[u32]) -> Vec<String> {
    path.iter().map(|&own| map.name(own)).collect()
}

fn text(map: &Map, Query { from, to }: Query, route: &route::Route, method: Method) -> String {
    let [from, to] = [from, to].map(|own| map.name(own));
    match route.cost.map(rounded) {
        None => format!("impossible: there is no route from {from} to {to}."),
        Some(cost) => {
            let (path, steps) =
                (names(map, &route.path).join(" > "), counted(route.path.len() - 1, "step"));
            format!("{path}\noptimal: length {cost} in {steps}, by {method}. No route is shorter.")
        }
    }
}

fn document(
    map: &Map,
    scenarios: &[Scenario],
    routes: &[route::Route],
    method: Method,
    with_paths: bool,
) -> Value {
    let entry = |(Scenario { query, expected }, route): (&Scenario, &route::Route)| {
        let (from, to, cost) = (map.name(query.from), map.name(query.to), route.cost.map(rounded));
        let mut entry = json!({ "from": from, "to": to, "status": route.status, "cost": cost, "expanded": route.expanded });
        expected.inspect(|own| entry["expected"] = json!(own));
        with_paths.then(|| entry["path"] = json!(names(map, &route.path)));
        entry
    };
    let mut document = json!({ "status": overall(routes), "method": method.to_string() });
    if let [only] = routes {
        document["cost"] = json!(only.cost.map(rounded));
    }
    document["routes"] = scenarios.iter().zip(routes).map(entry).collect();
    document
}

fn columns(map: &Map, queries: &[Query], routes: &[route::Route], with_paths: bool) -> Vec<Column> {
    let mut columns = vec![
        Column::texts("from", queries.iter().map(|own| map.name(own.from))),
        Column::texts("to", queries.iter().map(|own| map.name(own.to))),
        Column::texts("status", routes.iter().map(|own| own.status.to_string())),
        Column::numbers(
            "cost",
            routes.iter().map(|own| own.cost.map_or(f64::NAN, rounded)).collect(),
        ),
    ];
    columns.extend(with_paths.then(|| {
        Column::texts("path", routes.iter().map(|own| names(map, &own.path).join(" > ")))
    }));
    columns
}

fn compare(map: &Map, queries: &[Query], sink: Sink, json: bool, run: &Run) -> Result<()> {
    const HEADER: [&str; 6] =
        ["method", "answered", "total_cost", "expanded", "preparing_seconds", "seconds"];
    let mut rows = Vec::new();
    for (done, method) in map.methods().into_iter().enumerate() {
        let (run, began) = (run.share(1.0 / (3 - done) as f64), Instant::now());
        let (prepared, preparing) =
            (map.prepare(method, queries.len(), &run), began.elapsed().as_secs_f64());
        let routes = prepared
            .and_then(|_| map.routes(queries, method, false, &run))
            .unwrap_or_else(|cause| {
                say("note", &format!("{method}: {cause}"));
                Vec::new()
            });
        rows.push([
            json!(method.to_string()),
            json!(routes.iter().filter(|own| own.status != Status::Stopped).count()),
            json!(rounded(
                routes.iter().filter_map(|own| own.cost).fold(0.0, |sum, own| sum + own)
            )),
            json!(
                (method != Method::Hierarchy)
                    .then(|| routes.iter().map(|own| own.expanded).sum::<u64>())
            ),
            json!(preparing),
            json!(began.elapsed().as_secs_f64() - preparing),
        ]);
    }
    let entries = rows.iter().map(|row| Value::from_iter(HEADER.into_iter().zip(row.clone())));
    let cell = |(at, value): (usize, &Value)| match value {
        Value::Null => "-".into(),
        Value::String(own) => own.clone(),
        own => own.as_f64().filter(|_| at > 3).map_or_else(|| own.to_string(), figure),
    };
    sink.deliver(json, &json!({ "methods": Vec::from_iter(entries) }), || {
        show::table(
            &HEADER,
            1..HEADER.len(),
            rows.iter().map(|row| row.iter().enumerate().map(cell).collect()),
        )
    })
}

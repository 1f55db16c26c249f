//! The report of a route: the map, what the search explored, and the way.

use gumption_core::{Result, Run, words::number};
use gumption_report::{Block, Drawing, Ink, Layer, Page};
use gumption_route::{Grid, Map, Method, Network, Query, Terrain};

/// A larger grid is drawn from a sample of its cells, and a larger network from one of its arcs.
const MOST_SIDE: usize = 600;
const MOST_ARCS: usize = 60_000;
/// With at most so many nodes, all are named.
const MOST_PINS: usize = 30;
const GREY: usize = usize::MAX;

type Lines = Vec<Vec<[f64; 2]>>;

/// Finds a route, and draws it. `name` gives what each place is called.
pub fn page(
    map: &Map,
    query: Query,
    method: Method,
    name: &dyn Fn(u32) -> String,
    run: &Run,
) -> Result<Page> {
    let method = map.prepare(method, 1, run)?;
    let (route, met) = map.explore(query, method, run)?;
    let mut drawing = match map.terrain() {
        Terrain::Grid(grid) => of_grid(grid, query, &met, &route.path),
        Terrain::Network(network) => of_network(network, query, &met, &route.path, name, run)?,
    };
    if route.cost.is_none() {
        drawing.note = format!("No route was found. {}", drawing.note);
    }
    let facts = [
        ("status", route.status.to_string()),
        ("length", route.cost.map_or("none".into(), number)),
        ("steps", route.path.len().saturating_sub(1).to_string()),
        ("method", method.to_string()),
        (
            "explored",
            if method == Method::Hierarchy { "not known".into() } else { met.len().to_string() },
        ),
    ];
    let mut page = Page::new(format!("From {} to {}", name(query.from), name(query.to)));
    let facts = facts.map(|(name, value)| [name.into(), value, String::new()]);
    page.section("", "", vec![Block::Facts(facts.into()), Block::Drawing(drawing)]);
    Ok(page)
}

fn layer(name: &str, (colour, opacity): (usize, f64), ink: Ink, lines: Lines) -> Layer {
    Layer { name: name.into(), colour, opacity, ink, lines }
}

fn of_grid(grid: &Grid, query: Query, met: &[u32], path: &[u32]) -> Drawing {
    let [width, height] = grid.size();
    let step = width.max(height).div_ceil(MOST_SIDE);
    let (columns, size) = (width.div_ceil(step), step as f64);
    let strips = |is_set: Vec<bool>| {
        let mut lines = Lines::new();
        for (row, cells) in is_set.chunks(columns).enumerate() {
            let (mut x, y) = (0.0, (row as f64 + 0.5) * size);
            for run in cells.chunk_by(|a, b| a == b) {
                let end = x + run.len() as f64 * size;
                lines.extend(run[0].then(|| vec![[x, y], [end, y]]));
                x = end;
            }
        }
        lines
    };
    let samples = 0..columns * height.div_ceil(step);
    let is_blocked = |at: usize| {
        grid.cell([at % columns * step, at / columns * step]).is_some_and(|own| !grid.is_open(own))
    };
    let mut is_met = vec![false; samples.len()];
    met.iter()
        .map(|&own| grid.position(own))
        .for_each(|[x, y]| is_met[y as usize / step * columns + x as usize / step] = true);
    let centre = |cell: u32| grid.position(cell).map(|own| f64::from(own) + 0.5);
    // Jump points are few, and would be lost as single cells of a large map.
    let explored = match met.len() < 3000 && width.max(height) > 150 {
        true => layer(
            "explored",
            (0, 0.8),
            Ink::Pen(6.0),
            met.iter().map(|&own| vec![centre(own); 2]).collect(),
        ),
        false => layer("explored", (0, 0.4), Ink::Strips(size), strips(is_met)),
    };
    Drawing {
        title: format!("{width} by {height} cells"),
        frame: [[0.0; 2], [width as f64, height as f64]],
        layers: vec![
            layer(
                "blocked",
                (GREY, 0.8),
                Ink::Strips(size),
                strips(samples.map(is_blocked).collect()),
            ),
            explored,
            layer(
                "route",
                (1, 1.0),
                Ink::Pen(4.0),
                Vec::from_iter(
                    (!path.is_empty()).then(|| path.iter().map(|&own| centre(own)).collect()),
                ),
            ),
        ],
        pins: vec![("start".into(), centre(query.from)), ("goal".into(), centre(query.to))],
        note: if step > 1 {
            format!("One cell in {step} is drawn, each way.")
        } else {
            String::new()
        },
    }
}

fn of_network(
    network: &Network,
    query: Query,
    met: &[u32],
    path: &[u32],
    name: &dyn Fn(u32) -> String,
    run: &Run,
) -> Result<Drawing> {
    let positions =
        network.positions.clone().map_or_else(|| network.layout(query.from, run), Ok)?;
    let at = |node: u32| {
        Some(positions[node as usize])
            .filter(|own| own.iter().all(|own| own.is_finite()))
            .map(|[x, y]| [x, -y])
    };
    let (nodes, mut is_met) = (0..network.nodes() as u32, vec![false; network.nodes()]);
    met.iter().for_each(|&own| is_met[own as usize] = true);
    let mut edges =
        Vec::from_iter(network.arcs().map(|(from, to, _)| [from.min(to), from.max(to)]));
    edges.sort_unstable();
    edges.dedup();
    let step = edges.len().div_ceil(MOST_ARCS).max(1);
    let lines = |is_explored: bool| {
        let chosen = edges
            .iter()
            .step_by(step)
            .filter(|ends| ends.iter().all(|&own| is_met[own as usize]) == is_explored);
        chosen.filter_map(|&[from, to]| Some(vec![at(from)?, at(to)?])).collect()
    };
    let corner = |pick: fn(f64, f64) -> f64| {
        nodes
            .clone()
            .filter_map(at)
            .reduce(|a, b| [pick(a[0], b[0]), pick(a[1], b[1])])
            .unwrap_or_default()
    };
    let named =
        if nodes.len() <= MOST_PINS { nodes.clone().collect() } else { vec![query.from, query.to] };
    let (pen, mut note) = (Ink::Pen(if edges.len() < 500 { 2.5 } else { 1.0 }), String::new());
    if network.positions.is_none() {
        note += "With no coordinates, the nodes that are joined to the start are placed by their distances. ";
    }
    if step > 1 {
        note += &format!("One edge in {step} is drawn.");
    }
    Ok(Drawing {
        title: format!("{} nodes", nodes.len()),
        frame: [corner(f64::min), corner(f64::max)],
        layers: vec![
            layer("not explored", (GREY, 0.7), pen, lines(false)),
            layer("explored", (0, 0.7), pen, lines(true)),
            layer(
                "route",
                (1, 1.0),
                Ink::Pen(5.0),
                Vec::from_iter(
                    (!path.is_empty()).then(|| path.iter().filter_map(|&own| at(own)).collect()),
                ),
            ),
        ],
        pins: named.into_iter().filter_map(|own| Some((name(own), at(own)?))).collect(),
        note,
    })
}

//! Every method against the `pathfinding` crate's Dijkstra, and against published lengths.

use std::{fs, io::Read, path::PathBuf};

use gumption_core::{
    Run, Status,
    random::{Rng, generator},
};
use gumption_route::*;
use pathfinding::prelude::dijkstra_all;

const MILLION: f64 = 1e6;

/// Checks the routes from one place to all, given the arcs of each place in millionths.
fn check(map: &Map, places: &[u32], from: u32, arcs: impl Fn(&u32) -> Vec<(u32, u64)>) -> usize {
    let (known, queries) =
        (dijkstra_all(&from, &arcs), Vec::from_iter(places.iter().map(|&to| Query { from, to })));
    for method in map.methods() {
        for (route, &to) in
            map.routes(&queries, method, true, &Run::default()).unwrap().iter().zip(places)
        {
            let Some(least) = (from == to).then_some(0).or(known.get(&to).map(|own| own.1)) else {
                assert_eq!((route.status, route.cost), (Status::Impossible, None));
                continue;
            };
            let step = |pair: &[u32]| {
                arcs(&pair[0]).iter().filter(|own| own.0 == pair[1]).map(|own| own.1).min().unwrap()
            };
            assert_eq!(
                (route.path[0], route.path.last(), route.path.windows(2).map(step).sum()),
                (from, Some(&to), least),
                "{method}"
            );
            assert!((route.cost.unwrap() - least as f64 / MILLION).abs() < 1e-4);
        }
    }
    known.len()
}

#[test]
fn routes_on_random_grids_are_shortest() {
    let mut joined = 0;
    for seed in 0..300 {
        let mut rng = generator(seed);
        let (width, height, blocked) =
            (rng.random_range(1..20), rng.random_range(1..20), rng.random_range(0.0..0.4));
        let is_open = Vec::from_iter((0..width * height).map(|_| !rng.random_bool(blocked)));
        let grid = Grid::new(width, &is_open).unwrap();
        let open = |x: i32, y: i32| {
            grid.cell([x as usize, y as usize]).filter(|_| is_open[y as usize * width + x as usize])
        };
        let arcs = |&cell: &u32| {
            let [x, y] = grid.position(cell);
            let step = |(a, b): (i32, i32)| {
                Some((
                    open(x + a, y).and(open(x, y + b)).and(open(x + a, y + b))?,
                    (f64::from(a * a + b * b).sqrt() * MILLION) as u64,
                ))
            };
            (0..9)
                .filter(|&own| own != 4)
                .filter_map(|own| step((own / 3 - 1, own % 3 - 1)))
                .collect()
        };
        let cells = Vec::from_iter(
            (0..is_open.len()).filter_map(|own| grid.cell([own % width, own / width])),
        );
        let from = cells[rng.random_range(0..cells.len())];
        joined +=
            if grid.is_open(from) { check(&grid.clone().into(), &cells, from, arcs) } else { 0 };
    }
    assert!(joined > 10_000);
}

#[test]
fn landmarks_shorten_many_searches_and_no_route() {
    let (mut rng, run) = (generator(0), &Run::default());
    let grid = Grid::new(60, &Vec::from_iter((0..3600).map(|_| rng.random_bool(0.75)))).unwrap();
    let mut cell = || grid.cell([0; 2].map(|_| rng.random_range(0..60))).unwrap();
    let queries = Vec::from_iter((0..1500).map(|_| Query { from: cell(), to: cell() }));
    let map = Map::from(grid.clone());
    let alone =
        Vec::from_iter(queries.iter().map(|&own| map.route(own, Method::Jump, run).unwrap()));
    let together = map.routes(&queries, Method::Jump, false, run).unwrap();
    assert!(alone.iter().zip(&together).all(|(a, b)| a.cost == b.cost));
    let [before, after] =
        [alone, together].map(|own| own.iter().map(|own| own.expanded).sum::<u64>());
    assert!(2 * after < before);
}

#[test]
fn routes_on_random_networks_are_shortest() {
    for seed in 0..100 {
        let mut rng = generator(seed);
        let nodes = rng.random_range(1..40);
        let arc = |_| {
            (
                rng.random_range(0..nodes),
                rng.random_range(0..nodes),
                f64::from(rng.random_range(0..30)) / 10.0,
            )
        };
        let arcs = Vec::from_iter((0..nodes * (seed as u32 % 4)).map(arc));
        let map = Network::numbered(nodes as usize, &arcs).unwrap().into();
        let leaving = |node: &u32| {
            arcs.iter()
                .filter(|own| own.0 == *node)
                .map(|own| (own.1, (own.2 * MILLION).round() as u64))
                .collect()
        };
        check(&map, &Vec::from_iter(0..nodes), rng.random_range(0..nodes), leaving);
    }
}

#[test]
fn a_layout_keeps_the_distances_of_a_line() {
    let line =
        Network::named([(["a", "b"], 1.0), (["b", "c"], 3.0), (["x", "y"], 1.0)], true).unwrap();
    let at = line.layout(0, &Run::default()).unwrap();
    assert_eq!([(at[0][0] - at[1][0]).abs(), (at[0][0] - at[2][0]).abs()], [1.0, 4.0]);
    assert!(at[3][0].is_nan() && at[..3].iter().all(|own| own[1].abs() < 1e-9));
}

#[test]
fn faults_are_named_with_their_lines() {
    let grid = |text| Grid::parse("m", text).unwrap_err().to_string();
    assert_eq!(
        grid("type octile\nheight 2\nwidth 3\nmap\n...\n..\n"),
        "m:6: this row has 2 cells, and the width is 3"
    );
    assert_eq!(grid("height 2\nwidth 3\nmap\n...\n"), "m: the height is 2, and there are 1 rows");
    assert!(grid("..\r\n.x\r\n").starts_with("m:2: expected a row"));
    let network = |text| Network::parse("g", text, &Run::default()).unwrap_err().to_string();
    assert!(network("c roads\np sp 2 1\na 1 3 5").starts_with("g:3: expected `a FROM TO LENGTH`"));
    assert!(network("p sp 2 1\na 1 2 -5").starts_with("g:2: "));
    assert_eq!(network("p sp 2 2\na 1 2 5"), "g:1: this promises 2 arcs, and there are 1");
    let map = Map::from(Grid::parse("m", "..\n..").unwrap());
    let scenario = |text| map.parse_scenarios("s", text).unwrap().unwrap_err().to_string();
    assert_eq!(
        scenario("version 1\n0 m 3 2 0 0 1 1 1.4"),
        "s:2: this is for a map of 3 by 2, and the map is 2 by 2"
    );
    assert!(scenario("version 1\n0 m 2 2 0 0 1 2 1.4").starts_with("s:2: `1,2` is not a cell"));
}

#[test]
fn conformance_with_the_published_lengths() {
    let Some(folder) =
        std::env::var_os("GUMPTION_DATA").map(|own| PathBuf::from(own).join("routes"))
    else {
        return;
    };
    let read = |name: &str| {
        let (bytes, mut text) = (fs::read(folder.join(name)).unwrap(), String::new());
        match name.ends_with(".gz") {
            true => flate2::read::GzDecoder::new(&bytes[..])
                .read_to_string(&mut text)
                .map(|_| text)
                .unwrap(),
            false => String::from_utf8(bytes).unwrap(),
        }
    };
    let (index, run, mut checked) = (read("index.tsv"), &Run::default(), 0);
    for name in
        index.lines().filter_map(|own| own.split('\t').next()).filter(|own| own.contains(".scen"))
    {
        let map = Map::from(Grid::parse(name, &read(&name.replace(".scen", ""))).unwrap());
        for Scenario { query, expected } in map.parse_scenarios(name, &read(name)).unwrap().unwrap()
        {
            assert!(
                (map.route(query, Method::Auto, run).unwrap().cost.unwrap() - expected.unwrap())
                    .abs()
                    < 0.01,
                "{name}"
            );
            checked += 1;
        }
    }
    let map = Map::from(Network::parse("rome", &read("roads/rome99.gr"), run).unwrap());
    for line in read("roads/rome99.queries.tsv").lines().skip(1) {
        let cells = Vec::from_iter(line.split('\t'));
        let query = Query { from: map.place(cells[0]).unwrap(), to: map.place(cells[1]).unwrap() };
        assert!(
            map.methods()
                .iter()
                .all(|&own| map.route(query, own, run).unwrap().cost == cells[2].parse().ok())
        );
        checked += 1;
    }
    assert!(checked > 16_000);
}

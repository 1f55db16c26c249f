//! Times a Moving AI scenario against the `pathfinding` crate's A*, for `bench/run routes`.
//!
//! It takes the texts of a map and of a scenario, and prints the seconds of each side on one thread.

use std::{env, fs, time::Instant};

use gumption_core::{Result, Run, Threads};
use gumption_route::{Grid, Map, Method};
use pathfinding::prelude::astar;

/// Whole costs, as that crate needs.
const COSTS: [u64; 2] = [1_000_000, 1_414_214];

fn rival(grid: &Grid, from: u32, to: u32) -> Option<f64> {
    let (stride, goal) = (grid.size()[0] as i32 + 2, grid.position(to));
    let steps = [[1, 0], [-1, 0], [0, 1], [0, -1], [1, 1], [1, -1], [-1, 1], [-1, -1]];
    let successors = |&cell: &u32| {
        let open = move |x: i32, y: i32| {
            Some(cell.wrapping_add_signed(x + y * stride)).filter(|&own| grid.is_open(own))
        };
        steps.into_iter().filter_map(move |[x, y]| {
            Some((open(x, 0).and(open(0, y)).and(open(x, y))?, COSTS[usize::from(x * y != 0)]))
        })
    };
    let octile = |&cell: &u32| {
        let [x, y] = [0, 1].map(|axis| u64::from(grid.position(cell)[axis].abs_diff(goal[axis])));
        x.max(y) * COSTS[0] + x.min(y) * (COSTS[1] - COSTS[0])
    };
    astar(&from, successors, octile, |&own| own == to).map(|found| found.1 as f64 / COSTS[0] as f64)
}

fn main() -> Result<()> {
    let texts = Vec::from_iter(
        env::args().skip(1).map(|path| fs::read_to_string(path).expect("a readable file")),
    );
    let (grid, run) = (Grid::parse("map", &texts[0])?, &Run::default());
    let scenarios =
        Map::from(grid.clone()).parse_scenarios("scenario", &texts[1]).expect("a scenario")?;
    let queries = Vec::from_iter(scenarios.iter().map(|own| own.query));
    let began = Instant::now();
    let theirs = Vec::from_iter(queries.iter().map(|own| rival(&grid, own.from, own.to)));
    print!("{}", began.elapsed().as_secs_f64());
    for method in [Method::Jump, Method::AStar] {
        let (map, pool, began) = (Map::from(grid.clone()), Threads::new(Some(1))?, Instant::now());
        let ours = pool.install(|| map.routes(&queries, method, true, run))?;
        print!(" {}", began.elapsed().as_secs_f64());
        let agrees = |(a, b): (f64, f64)| (a - b).abs() < 0.01;
        assert!(
            ours.iter()
                .zip(&theirs)
                .all(|(ours, theirs)| ours.cost.zip(*theirs).is_some_and(agrees))
        );
    }
    Ok(())
}

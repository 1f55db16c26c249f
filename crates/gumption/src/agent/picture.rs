//! An episode as a picture.

use gumption_agents::{
    Policy, Replay, World,
    worlds::{CLEARANCE, Cell, Grid, HALF_WIDTH},
};
use gumption_report::{Block, Chart, Drawing, Ink, Layer, Mark, Series};

use super::words::Decision;

const GREY: usize = 99;
/// Arrows on a larger map would be too small to read.
const MOST_ARROWS: usize = 3000;
const MOST_POINTS: usize = 1000;

type Line = Vec<[f64; 2]>;

fn layer(name: &str, colour: usize, opacity: f64, ink: Ink, lines: Vec<Line>) -> Layer {
    Layer { name: name.into(), colour, opacity, ink, lines }
}

/// The first episode: on its map or its road, or else each number that was seen against time.
pub fn episode(policy: &Policy, decisions: &[Decision], replay: &Replay) -> Vec<Block> {
    let seen = Vec::from_iter(
        replay.trace.iter().map(|own| &own.observation[..]).chain([&replay.last[..]]),
    );
    let course = |title: &str, values: Vec<f64>| {
        let points = values.iter().enumerate().step_by(values.len().div_ceil(MOST_POINTS).max(1));
        let line =
            Series::new(title, Mark::Line, points.map(|(at, &own)| [at as f64, own]).collect());
        Block::Chart(Chart::new(title, "step", "", vec![line]))
    };
    let sums = replay.trace.iter().scan(0.0, |sum, own| {
        *sum += own.reward;
        Some(*sum)
    });
    let reward = course("reward so far", [0.0].into_iter().chain(sums).collect());
    match (policy.world(), policy.world().grid()) {
        (_, Some(grid)) => vec![Block::Drawing(map(&grid, decisions, &seen))],
        (World::Lane, _) => vec![Block::Drawing(road(&seen))],
        _ if policy.spec().states().is_some() => vec![reward],
        _ => {
            let axes = policy.spec().axes.iter().enumerate().take(8);
            let axes = axes
                .map(|(at, axis)| course(&axis.0, seen.iter().map(|own| own[at].into()).collect()));
            axes.chain([reward]).collect()
        }
    }
}

fn map(grid: &Grid, decisions: &[Decision], seen: &[&[f32]]) -> Drawing {
    let centre = |at: usize| [at % grid.width, at / grid.width].map(|own| own as f64 + 0.5);
    let cells = |name: &str, kind: Cell, colour: usize| {
        let all = (0..grid.cells.len()).filter(|&at| grid.cells[at] == kind).map(centre);
        layer(
            name,
            colour,
            0.5,
            Ink::Strips(1.0),
            all.map(|[x, y]| vec![[x - 0.5, y], [x + 0.5, y]]).collect(),
        )
    };
    let arrow = |own: &Decision| {
        let ([x, y], [across, down]) =
            (centre(own.0), [[0.0, -1.0], [1.0, 0.0], [0.0, 1.0], [-1.0, 0.0]][own.2]);
        let at = |ahead: f64, aside: f64| {
            [x + ahead * across - aside * down, y + ahead * down + aside * across]
        };
        vec![at(-0.08, -0.14), at(0.12, 0.0), at(-0.08, 0.14)]
    };
    let arrows = decisions.iter().filter(|_| decisions.len() <= MOST_ARROWS).map(arrow).collect();
    let path = seen.iter().map(|own| centre(own[0] as usize)).collect();
    Drawing {
        title: "The map".into(),
        frame: [[0.0; 2], [grid.width as f64, (grid.cells.len() / grid.width) as f64]],
        layers: vec![
            cells("wall", Cell::Wall, GREY),
            cells("start", Cell::Start, 0),
            cells("goal", Cell::Goal, 2),
            cells("hole", Cell::Hole, 4),
            cells("cliff", Cell::Cliff, 3),
            layer("policy", GREY, 1.0, Ink::Pen(2.0), arrows),
            layer("episode", 1, 0.8, Ink::Pen(4.0), vec![path]),
        ],
        ..Drawing::default()
    }
}

/// The lane is drawn straight, and wraps like lines of text.
fn road(seen: &[&[f32]]) -> Drawing {
    const ROW: usize = 125;
    let (seen, pitch) = (&seen[..seen.len().min(8 * ROW)], 2.0 * HALF_WIDTH + 3.0);
    let place = |metre: usize, row: usize, offset: f32| {
        [(metre - row * ROW) as f64, (row as f64 + 0.5) * pitch + f64::from(offset)]
    };
    let rows = (seen.len() - 1).div_ceil(ROW).max(1);
    let lanes = (0..rows).map(|row| [0, ROW].map(|own| place(row * ROW + own, row, 0.0)).into());
    let passing = seen.iter().enumerate().filter(|own| (0.0..1.0).contains(&own.1[3]));
    let obstacles = passing.map(|(metre, own)| {
        let [x, y] = place(metre, metre / ROW, own[4]);
        [-CLEARANCE, CLEARANCE].map(|end| [x + f64::from(own[3]) + end, y]).into()
    });
    let path = |row: usize| {
        let metres = row * ROW..seen.len().min((row + 1) * ROW + 1);
        metres.map(|metre| place(metre, row, seen[metre][0])).collect()
    };
    Drawing {
        title: "The lane, drawn straight".into(),
        frame: [[0.0; 2], [ROW as f64, rows as f64 * pitch]],
        layers: vec![
            layer("lane", GREY, 0.2, Ink::Strips(2.0 * HALF_WIDTH), lanes.collect()),
            layer("obstacle", 1, 0.8, Ink::Strips(2.0 * CLEARANCE), obstacles.collect()),
            layer("car", 0, 1.0, Ink::Pen(2.5), (0..rows).map(path).collect()),
        ],
        note: format!("Each row is {ROW} metres."),
        ..Drawing::default()
    }
}

//! The way to the pen from anywhere, round the obstacles: Dijkstra's algorithm on a coarse grid.

use std::{cmp::Reverse, collections::BinaryHeap};

use crate::{Circle, Settings};

/// The cells along the field's longer side.
const SIDE: f32 = 160.0;
/// The gap that a herd likes to keep from an obstacle.
const BERTH: f32 = 5.0;
/// How many cells ahead a dog aims, which smooths the grid's corners.
const FORESIGHT: usize = 4;

#[derive(Debug, Clone)]
pub(crate) struct Ways {
    cell: f32,
    size: [usize; 2],
    /// For each cell, the next one towards the pen.
    next: Vec<usize>,
}

impl Ways {
    pub fn new(settings: &Settings, pen: Circle) -> Self {
        let field = settings.field();
        let cell = field[0].max(field[1]) / SIDE;
        let size @ [width, height] = field.map(|side| (side / cell).ceil() as usize);
        let mut ways = Self { cell, size, next: (0..width * height).collect() };
        let toll = |at: usize| {
            let point = ways.centre(at);
            let gap = |own: &Circle| {
                ((point[0] - own.centre[0]).powi(2) + (point[1] - own.centre[1]).powi(2)).sqrt()
                    - own.radius
            };
            let walls = [point[0], point[1], field[0] - point[0], field[1] - point[1]];
            match settings.obstacles.iter().map(gap).chain(walls).fold(BERTH, f32::min) {
                ..0.0 => 1000,
                gap => 1 + (BERTH - gap).powi(2) as u64,
            }
        };
        let (tolls, goal) =
            (Vec::from_iter((0..width * height).map(toll)), ways.cell_of(pen.centre));
        let (mut is_done, mut open) =
            (vec![false; tolls.len()], BinaryHeap::from([Reverse((0, goal, goal))]));
        while let Some(Reverse((cost, at, next))) = open.pop() {
            if std::mem::replace(&mut is_done[at], true) {
                continue;
            }
            ways.next[at] = next;
            let around = |place: usize, side: usize| place.saturating_sub(1)..side.min(place + 2);
            for y in around(at / width, height) {
                for x in around(at % width, width).filter(|x| !is_done[y * width + x]) {
                    let length = if x == at % width || y == at / width { 5 } else { 7 };
                    open.push(Reverse((cost + length * tolls[y * width + x], y * width + x, at)));
                }
            }
        }
        ways
    }

    fn cell_of(&self, point: [f32; 2]) -> usize {
        let [x, y] =
            [0, 1].map(|axis| ((point[axis] / self.cell) as usize).min(self.size[axis] - 1));
        y * self.size[0] + x
    }

    fn centre(&self, at: usize) -> [f32; 2] {
        [at % self.size[0], at / self.size[0]].map(|own| (own as f32 + 0.5) * self.cell)
    }

    /// A point a little further along the way from this one.
    pub fn ahead(&self, point: [f32; 2]) -> [f32; 2] {
        self.centre((0..FORESIGHT).fold(self.cell_of(point), |at, _| self.next[at]))
    }
}

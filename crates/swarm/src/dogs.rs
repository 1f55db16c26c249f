//! Dogs that drive a herd: each gets behind the sheep that lags most, as seen from the pen.
//!
//! That one rule both collects strays and drives. Several dogs favour different flanks.
//! Time O(dogs · sheep) a step.

use rayon::prelude::*;

use crate::{
    Agent, Circle,
    steering::{Chase, MARGIN},
    ways::Ways,
};

/// A sheep's top speed is 1. A dog scrambles over obstacles at half of this.
const SPEED: f32 = 2.0;

type Vector = [f32; 2];

fn between(from: Vector, to: Vector) -> Vector {
    [to[0] - from[0], to[1] - from[1]]
}

fn dot(a: Vector, b: Vector) -> f32 {
    a[0] * b[0] + a[1] * b[1]
}

fn length(vector: Vector) -> f32 {
    dot(vector, vector).sqrt().max(1e-6)
}

fn unit(vector: Vector) -> Vector {
    vector.map(|own| own / length(vector))
}

fn across([x, y]: Vector) -> Vector {
    [-y, x]
}

fn along(point: Vector, direction: Vector, distance: f32) -> Vector {
    [point[0] + distance * direction[0], point[1] + distance * direction[1]]
}

/// The dogs one step later.
pub(crate) fn advance(
    chase: &Chase,
    sheep: &[Agent],
    obstacles: &[Circle],
    ways: &Ways,
) -> Vec<Agent> {
    let (loose, count) = (|| sheep.iter().filter(|own| !own.is_penned), chase.dogs.len() as f32);
    let flank = across(unit(between(chase.pen.centre, chase.middle)));
    let step = |(at, dog): (usize, &Agent)| {
        let leaning = 2.0 * (2.0 * at as f32 + 1.0 - count) / count;
        let lag = |own: &Agent| {
            let from_pen = between(chase.pen.centre, own.position);
            (length(from_pen) + leaning * dot(from_pen, flank), own.position)
        };
        let Some((_, laggard)) = loose().map(lag).max_by(|a, b| a.0.total_cmp(&b.0)) else {
            return Agent { velocity: [0.0; 2], ..*dog };
        };
        let is_in_the_way = |circle| blocks(circle, laggard, chase.pen.centre);
        let aim = if obstacles.iter().any(is_in_the_way) {
            ways.ahead(laggard)
        } else {
            chase.pen.centre
        };
        let post = along(laggard, unit(between(aim, laggard)), 0.3 * chase.fear);
        // It goes round the herd, which it would split by going through.
        let herd = Circle { centre: chase.middle, radius: 0.4 * chase.fear };
        let way = skirting(&herd, dog.position, between(dog.position, post));
        let speed =
            if obstacles.iter().any(|own| own.holds(dog.position)) { SPEED / 2.0 } else { SPEED };
        let velocity = unit(way).map(|own| own * length(way).min(speed));
        Agent { position: along(dog.position, velocity, 1.0), velocity, ..*dog }
    };
    let each = 1 + 20_000 / sheep.len();
    chase.dogs.par_iter().enumerate().with_min_len(each).map(step).collect()
}

/// A way from a point, turned along the edge of a circle that it would soon run into.
fn skirting(circle: &Circle, point: Vector, way: Vector) -> Vector {
    let inwards = between(point, circle.centre);
    if length(inwards) > circle.radius + MARGIN || dot(inwards, way) <= 0.0 {
        return way;
    }
    let edge = across(unit(inwards));
    edge.map(|own| own * length(way).copysign(dot(edge, way)))
}

/// Whether the line between two points comes near a circle.
fn blocks(circle: &Circle, from: Vector, to: Vector) -> bool {
    let line = between(from, to);
    let distance = dot(between(from, circle.centre), unit(line)).clamp(0.0, length(line));
    length(between(along(from, unit(line), distance), circle.centre)) < circle.radius + MARGIN
}

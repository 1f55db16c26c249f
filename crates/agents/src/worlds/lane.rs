//! A car that follows a winding lane among obstacles, in the lane's own coordinates.
//!
//! It goes a metre along the lane at each step, and earns 1 on the centre line and ½ at the edge.
//! Leaving the lane or touching an obstacle ends the episode.

use gumption_core::random::{Generator, Rng};

use crate::{Extent, Spec};

/// From the centre line of the lane to its edge, in metres.
pub const HALF_WIDTH: f64 = 3.0;
/// The car hits an obstacle whose centre is nearer than this both along and across the lane.
pub const CLEARANCE: f64 = 1.0;
/// Radians a metre: at full lock, and in the sharpest bend.
const LOCK: f64 = 0.08;
const BEND: f64 = 0.03;
const MOST_HEADING: f64 = 0.5;
const GAPS: [f64; 2] = [18.0, 30.0];

pub fn spec() -> Spec {
    let axes = [
        ("offset", Extent::within(HALF_WIDTH + MOST_HEADING)),
        ("heading", Extent::within(MOST_HEADING)),
        ("bend", Extent::within(BEND)),
        ("obstacle ahead", Extent::Range(-CLEARANCE as f32, GAPS[1] as f32)),
        ("obstacle offset", Extent::within(HALF_WIDTH)),
    ];
    let spec = Spec::new("lane", &axes, &["left", "straight", "right"], 500);
    Spec { controls: vec![[-1.0, 1.0]], target: Some(420.0), ..spec }
}

/// Offsets and angles are positive to the right.
#[derive(Debug, Clone, Default)]
pub struct Car {
    offset: f64,
    heading: f64,
    bend: f64,
    /// The distance to the next obstacle, and its offset.
    obstacle: [f64; 2],
}

impl Car {
    pub fn new(rng: &mut Generator) -> Self {
        let mut car = Self { offset: rng.random_range(-1.0..1.0), ..Self::default() };
        car.begin_stretch(rng);
        car
    }

    fn begin_stretch(&mut self, rng: &mut Generator) {
        self.bend = rng.random_range(-BEND..BEND);
        self.obstacle = [rng.random_range(GAPS[0]..GAPS[1]), rng.random_range(-2.0..2.0)];
    }

    pub fn view(&self) -> [f64; 5] {
        [self.offset, self.heading, self.bend, self.obstacle[0], self.obstacle[1]]
    }

    #[inline]
    pub fn drive(&mut self, wheel: f64, rng: &mut Generator) -> (f64, bool) {
        self.heading = (self.heading + LOCK * wheel - self.bend).clamp(-MOST_HEADING, MOST_HEADING);
        self.offset += self.heading;
        self.obstacle[0] -= 1.0;
        if self.obstacle[0] < -CLEARANCE {
            self.begin_stretch(rng);
        }
        let [ahead, across] = self.obstacle;
        let hits = ahead < CLEARANCE && (across - self.offset).abs() < CLEARANCE;
        match hits || self.offset.abs() > HALF_WIDTH {
            true => (0.0, true),
            false => (1.0 - 0.5 * self.offset.abs() / HALF_WIDTH, false),
        }
    }
}

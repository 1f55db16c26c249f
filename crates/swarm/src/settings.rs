//! The field, and the rules by which agents steer. Lengths are in bodies, and time is in steps.

use gumption_core::{Result, ensure};
use serde::{Deserialize, Serialize};

pub(crate) const MOST_NEIGHBOURS: usize = 32;
const MOST_AGENTS: usize = 50_000_000;
const MOST_DOGS: usize = 100;
const MOST_OBSTACLES: usize = 1000;
/// Single precision still tells a hundredth of a body apart here.
const LONGEST_SIDE: f32 = 100_000.0;

/// An obstacle or a pen.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Circle {
    /// From the field's corner.
    pub centre: [f32; 2],
    /// Its radius.
    pub radius: f32,
}

impl Circle {
    pub(crate) fn holds(&self, point: [f32; 2]) -> bool {
        (point[0] - self.centre[0]).powi(2) + (point[1] - self.centre[1]).powi(2)
            < self.radius.powi(2)
    }
}

/// What is simulated.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The birds or sheep.
    pub agents: usize,
    /// With any, the agents are sheep, which graze until a dog comes near.
    pub dogs: usize,
    /// The width and height of the walled field, or a size that suits the crowd.
    pub field: Option<[f32; 2]>,
    /// Where dogs drive the herd, or a place near the far corner.
    pub pen: Option<Circle>,
    /// What no bird or sheep can enter.
    pub obstacles: Vec<Circle>,
    /// How many of the nearest others each agent heeds.
    pub neighbours: usize,
    /// And how far it sees.
    pub sight: f32,
    /// The pull towards the neighbours, where 1 is usual.
    pub cohesion: f32,
    /// The wish to move as they do.
    pub alignment: f32,
    /// The push from those that are too near.
    pub separation: f32,
    /// The random part of steering.
    pub noise: f32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            agents: 300,
            dogs: 0,
            field: None,
            pen: None,
            obstacles: Vec::new(),
            neighbours: 7,
            sight: 12.0,
            cohesion: 1.0,
            alignment: 1.0,
            separation: 1.0,
            noise: 1.0,
        }
    }
}

impl Settings {
    /// The field, given or chosen.
    pub fn field(&self) -> [f32; 2] {
        let height = (40.0 + 6.0 * (self.agents as f32).sqrt()).round();
        self.field.unwrap_or([(1.6 * height).round(), height])
    }

    /// The pen, given or chosen, if there are dogs.
    pub fn pen(&self) -> Option<Circle> {
        let [width, height] = self.field();
        let radius = (1.15 * self.huddle() + 3.0).min(0.24 * width.min(height));
        let usual = Circle { centre: [width, height].map(|side| side - 1.6 * radius), radius };
        (self.dogs > 0).then(|| self.pen.unwrap_or(usual))
    }

    /// About the radius of a herd that stands close.
    pub(crate) fn huddle(&self) -> f32 {
        (self.agents as f32).sqrt()
    }

    pub(crate) fn check(&self) -> Result<()> {
        ensure!(
            (1..=MOST_AGENTS).contains(&self.agents),
            Usage,
            "there must be 1 to {MOST_AGENTS} agents"
        );
        ensure!(self.dogs <= MOST_DOGS, Usage, "there may be {MOST_DOGS} dogs at most");
        ensure!(self.dogs > 0 || self.pen.is_none(), Usage, "a pen needs at least one dog");
        let is_heeded = (1..=MOST_NEIGHBOURS).contains(&self.neighbours);
        ensure!(is_heeded, Usage, "neighbours must be 1 to {MOST_NEIGHBOURS}");
        let [width, height] = self.field();
        let is_sized = [width, height].iter().all(|side| (10.0..=LONGEST_SIDE).contains(side));
        ensure!(is_sized, Usage, "each side of the field must be 10 to {LONGEST_SIDE}");
        ensure!(
            self.sight > 0.0 && self.sight <= LONGEST_SIDE,
            Usage,
            "sight must be above 0, and at most {LONGEST_SIDE}"
        );
        for (name, strength) in [
            ("cohesion", self.cohesion),
            ("alignment", self.alignment),
            ("separation", self.separation),
            ("noise", self.noise),
        ] {
            ensure!((0.0..=100.0).contains(&strength), Usage, "{name} must be 0 to 100");
        }
        let are_few = self.obstacles.len() <= MOST_OBSTACLES;
        ensure!(are_few, Usage, "there may be {MOST_OBSTACLES} obstacles at most");
        let circles = self.obstacles.iter().map(|own| ("obstacle", own));
        for (name, &Circle { centre: [x, y], radius }) in
            circles.chain(self.pen.iter().map(|own| ("pen", own)))
        {
            ensure!(
                (0.0..=width).contains(&x) && (0.0..=height).contains(&y),
                Usage,
                "the {name} at {x},{y} is outside the field, which is {width} by {height}"
            );
            let is_sized = (1.0..=LONGEST_SIDE).contains(&radius);
            ensure!(
                is_sized,
                Usage,
                "the radius of the {name} at {x},{y} must be 1 to {LONGEST_SIDE}"
            );
        }
        let is_blocked = |pen: Circle| self.obstacles.iter().any(|own| own.holds(pen.centre));
        ensure!(
            !self.pen().is_some_and(is_blocked),
            Usage,
            "an obstacle stands on the middle of the pen"
        );
        Ok(())
    }
}

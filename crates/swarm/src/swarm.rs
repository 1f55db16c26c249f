//! A crowd in its field, stepped on the current pool's threads, and measures of its order.

use gumption_core::{
    Error, Result, check_memory, ensure,
    random::{Generator, Rng, generator, mix},
};
use rayon::prelude::*;
use serde::Serialize;

use crate::{
    Settings, dogs,
    index::{Index, Search, leaf},
    lanes::LANES,
    steering::{Chase, Scene, advance, look},
    ways::Ways,
};

/// The agents of one thread's job. Sums are taken job by job, so threads do not change them.
const JOB: usize = 128 * LANES;

/// A bird, a sheep or a dog.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Agent {
    /// From the field's corner.
    pub position: [f32; 2],
    /// In bodies a step.
    pub velocity: [f32; 2],
    /// Its place at the start, counted from 0.
    pub id: u32,
    /// A sheep that has entered the pen stays there.
    pub is_penned: bool,
}

/// How orderly a crowd is.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Order {
    /// The steps so far.
    pub step: usize,
    /// The length of the mean heading: 1 if all go one way, and near 0 in disorder.
    pub polarisation: f64,
    /// The mean cosine between an agent's heading and its neighbours'; 0 for one that has none.
    pub alignment: f64,
    /// How much all circle the middle in one sense, from 0 to 1.
    pub milling: f64,
    /// The mean distance to the nearest other agent, or to the limit of sight.
    pub spacing: f64,
    /// The root mean square distance from the middle.
    pub spread: f64,
    /// The share that is in the pen, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub penned: Option<f64>,
}

/// A flock, or a herd and its dogs.
#[derive(Debug, Clone)]
pub struct Swarm {
    settings: Settings,
    seed: u64,
    steps: usize,
    /// In the order of the index.
    agents: Vec<Agent>,
    spare: Vec<Agent>,
    index: Index,
    dogs: Vec<Agent>,
    ways: Option<Ways>,
}

/// A random point between two corners, given as shares of the field, that is in no obstacle.
fn free_point(
    settings: &Settings,
    corners: [[f32; 2]; 2],
    rng: &mut Generator,
) -> Result<[f32; 2]> {
    const TRIES: usize = 1000;
    let field = settings.field();
    let point = |attempt: usize| {
        let [low, high] = if 2 * attempt < TRIES { corners } else { [[0.0; 2], [1.0; 2]] };
        [0, 1].map(|axis| field[axis] * rng.random_range(low[axis]..high[axis]))
    };
    let is_free = |point: &[f32; 2]| !settings.obstacles.iter().any(|own| own.holds(*point));
    (0..TRIES)
        .map(point)
        .find(is_free)
        .ok_or_else(|| Error::Usage("the obstacles leave no room".into()))
}

impl Swarm {
    /// Birds all over the field, or sheep in the part that is furthest from the usual pen.
    pub fn new(settings: &Settings, seed: u64) -> Result<Self> {
        settings.check()?;
        check_memory("the swarm", 100.0 * settings.agents as f64)?;
        let corners =
            if settings.dogs > 0 { [[0.1, 0.15], [0.45, 0.7]] } else { [[0.0; 2], [1.0; 2]] };
        let mut rng = generator(mix(seed, u64::MAX - 1));
        let positions = (0..settings.agents).map(|_| free_point(settings, corners, &mut rng));
        Self::placed(settings, &positions.collect::<Result<Vec<_>>>()?, None, seed)
    }

    /// Agents at these positions, however many the settings name. Birds without velocities head anywhere.
    pub fn placed(
        settings: &Settings,
        positions: &[[f32; 2]],
        velocities: Option<&[[f32; 2]]>,
        seed: u64,
    ) -> Result<Self> {
        let settings = Settings { agents: positions.len(), ..settings.clone() };
        settings.check()?;
        let is_matched = velocities.is_none_or(|own| own.len() == positions.len());
        ensure!(is_matched, Input, "there must be a velocity for each position");
        let ([width, height], pen, mut rng) = (settings.field(), settings.pen(), generator(seed));
        let agent = |(at, &position): (usize, &[f32; 2])| {
            let ([x, y], number) = (position, at + 1);
            ensure!(
                (0.0..=width).contains(&x) && (0.0..=height).contains(&y),
                Input,
                "agent {number} at {x},{y} is outside the field, which is {width} by {height}"
            );
            let is_free = !settings.obstacles.iter().any(|own| own.holds(position));
            ensure!(is_free, Input, "agent {number} at {x},{y} is inside an obstacle");
            let (sin, cos) = rng.random_range(0.0..std::f32::consts::TAU).sin_cos();
            let velocity =
                velocities.map_or(if pen.is_some() { [0.0; 2] } else { [cos, sin] }, |own| own[at]);
            let is_slow = velocity.iter().all(|own| own.abs() <= 1e3);
            ensure!(
                is_slow,
                Input,
                "the velocity of agent {number} must be numbers from -1000 to 1000"
            );
            let is_penned = pen.is_some_and(|pen| pen.holds(position));
            Ok(Agent { position, velocity, id: at as u32, is_penned })
        };
        let mut agents = positions.iter().enumerate().map(agent).collect::<Result<Vec<_>>>()?;
        let dog = |id: usize| {
            let position = free_point(&settings, [[0.0, 0.85], [0.1, 1.0]], &mut rng)?;
            Ok(Agent { position, id: id as u32, ..Agent::default() })
        };
        let (dogs, mut index) =
            ((0..settings.dogs).map(dog).collect::<Result<_>>()?, Index::default());
        index.update(&mut agents);
        let ways = pen.map(|pen| Ways::new(&settings, pen));
        Ok(Self { settings, seed, steps: 0, spare: agents.clone(), agents, index, dogs, ways })
    }

    /// What is simulated.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The steps so far.
    pub fn steps(&self) -> usize {
        self.steps
    }

    /// The first `most` birds or sheep, in the order in which they began.
    pub fn agents(&self, most: usize) -> Vec<Agent> {
        let mut agents = vec![Agent::default(); most.min(self.agents.len())];
        self.agents
            .iter()
            .filter(|own| (own.id as usize) < most)
            .for_each(|own| agents[own.id as usize] = *own);
        agents
    }

    /// The dogs. They may run outside the walls and over obstacles, to get behind a sheep.
    pub fn dogs(&self) -> &[Agent] {
        &self.dogs
    }

    /// Whether there is a pen, and every sheep is in it.
    pub fn is_penned(&self) -> bool {
        self.agents.iter().all(|own| own.is_penned)
    }

    pub(crate) fn scene(&self) -> Scene<'_> {
        let chase = self.settings.pen().map(|pen| Chase {
            dogs: &self.dogs,
            pen,
            middle: middle(self.agents.iter().filter(|own| !own.is_penned)).map(|own| own as f32),
            fear: 15.0 + 3.0 * self.settings.huddle(),
        });
        Scene {
            settings: &self.settings,
            field: self.settings.field(),
            agents: &self.agents,
            index: &self.index,
            chase,
            seed: mix(self.seed, self.steps as u64) as u32,
        }
    }

    /// Moves everyone at once.
    pub fn step(&mut self) {
        let mut next = std::mem::take(&mut self.spare);
        let scene = self.scene();
        next.par_chunks_mut(JOB).enumerate().for_each(|(job, next)| {
            let mut search = Search::default();
            for (at, next) in (job * JOB / LANES..).zip(next.chunks_mut(LANES)) {
                advance(&scene, at, &look(&scene, at, &mut search), next);
            }
        });
        if let Some((chase, ways)) = scene.chase.zip(self.ways.as_ref()) {
            self.dogs = dogs::advance(&chase, &self.agents, &self.settings.obstacles, ways);
        }
        self.spare = std::mem::replace(&mut self.agents, next);
        self.index.update(&mut self.agents);
        self.steps += 1;
    }

    /// The measures as things stand, at about the cost of a step.
    pub fn order(&self) -> Order {
        let (scene, [middle_x, middle_y]) = (self.scene(), middle(self.agents.iter()));
        let unit = |[x, y]: [f64; 2]| [x, y].map(|own| own / (x * x + y * y).sqrt().max(1e-6));
        let job = |(job, agents): (usize, &[Agent])| {
            let (mut search, mut sums) = (Search::default(), [0.0; 7]);
            for at in (job * JOB / LANES..).take(agents.len().div_ceil(LANES)) {
                let seen = look(&scene, at, &mut search);
                for (lane, agent) in leaf(&self.agents, at).iter().enumerate() {
                    let [heading, theirs] = [agent.velocity, seen.velocity.lane(lane)]
                        .map(|own| unit(own.map(f64::from)));
                    let arm = [
                        f64::from(agent.position[0]) - middle_x,
                        f64::from(agent.position[1]) - middle_y,
                    ];
                    let outwards = unit(arm);
                    let terms = [
                        heading[0],
                        heading[1],
                        heading[0] * theirs[0] + heading[1] * theirs[1],
                        outwards[0] * heading[1] - outwards[1] * heading[0],
                        seen.nearest.0[lane].into(),
                        arm[0] * arm[0] + arm[1] * arm[1],
                        agent.is_penned.into(),
                    ];
                    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
                }
            }
            sums
        };
        let jobs: Vec<[f64; 7]> = self.agents.par_chunks(JOB).enumerate().map(job).collect();
        let [x, y, alignment, turning, spacing, variance, penned] = std::array::from_fn(|at| {
            jobs.iter().map(|own| own[at]).sum::<f64>() / self.agents.len() as f64
        });
        Order {
            step: self.steps,
            polarisation: f64::hypot(x, y),
            alignment,
            milling: turning.abs(),
            spacing,
            spread: variance.sqrt(),
            penned: scene.chase.map(|_| penned),
        }
    }
}

fn middle<'a>(agents: impl Iterator<Item = &'a Agent>) -> [f64; 2] {
    let add = |[x, y, count]: [f64; 3], own: &Agent| {
        [x + f64::from(own.position[0]), y + f64::from(own.position[1]), count + 1.0]
    };
    let [x, y, count] = agents.fold([0.0; 3], add);
    [x, y].map(|sum| sum / count.max(1.0))
}

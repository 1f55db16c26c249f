//! One step for the agents of a leaf.
//!
//! Birds keep Reynolds's (1987) three rules, towards a fixed number of nearest neighbours, as
//! starlings do (Ballerini et al. 2008). Sheep graze, and when a dog is near they flee it and
//! make for the middle of the herd, after Strömbom et al. (2014).

use gumption_core::random::hash;

use crate::{
    Agent, Circle, Settings,
    index::{Index, Search, leaf},
    lanes::{LANES, Lanes, Vectors},
};

/// The distance below which neighbours push.
const SPACE: f32 = 2.5;
/// The distance at which walls and obstacles are noticed.
pub(crate) const MARGIN: f32 = 6.0;
const COHESION: f32 = 0.015;
const ALIGNMENT: f32 = 0.25;
const SEPARATION: f32 = 0.2;
const NOISE: f32 = 0.05;
const AVOIDANCE: f32 = 0.3;
/// A bird's speed is from this to 1.
const STALL: f32 = 0.6;

/// What the sheep can see of the chase.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Chase<'a> {
    pub dogs: &'a [Agent],
    pub pen: Circle,
    /// The middle of the sheep that are not yet penned.
    pub middle: [f32; 2],
    /// How near a dog frightens.
    pub fear: f32,
}

/// Everything that a step reads.
pub(crate) struct Scene<'a> {
    pub settings: &'a Settings,
    pub field: [f32; 2],
    pub agents: &'a [Agent],
    pub index: &'a Index,
    pub chase: Option<Chase<'a>>,
    pub seed: u32,
}

/// Sums over each agent's neighbours. Others that are exactly as far as the last may count too.
pub(crate) struct Neighbourhood {
    pub count: Lanes,
    pub offset: Vectors,
    pub velocity: Vectors,
    pub push: Vectors,
    /// The distance to the nearest, or the limit of sight.
    pub nearest: Lanes,
}

/// The positions and velocities of a leaf. Spare lanes repeat its last agent.
#[inline(always)]
fn motion(agents: &[Agent]) -> [Vectors; 2] {
    let agent = |lane: usize| &agents[lane.min(agents.len() - 1)];
    [Vectors::each(|lane| agent(lane).position), Vectors::each(|lane| agent(lane).velocity)]
}

gumption_core::vectorized! {
    pub(crate) fn look(scene: &Scene, at: usize, search: &mut Search) -> Neighbourhood {
        let [position, own_velocity] = motion(leaf(scene.agents, at));
        let limits = (scene.settings.neighbours, scene.settings.sight);
        let [nearest, reach] = scene.index.reach(scene.agents, (at, &position), limits, search);
        // Each agent will count itself.
        let (mut count, mut velocity) = (Lanes::from(-1.0), own_velocity * -1.0);
        let (mut away_sum, mut push) = (Vectors::ZERO, Vectors::ZERO);
        for &near in &search.leaves {
            for other in leaf(scene.agents, near) {
                let away = position - other.position;
                let distance = away.dot(away);
                let counts = distance.at_most(reach);
                let away = away * counts;
                count = count + counts;
                away_sum += away;
                velocity += Vectors::from(other.velocity) * counts;
                let closeness = (distance * (-1.0 / (SPACE * SPACE)) + 1.0).max(0.0);
                push += away * (closeness * closeness);
            }
        }
        Neighbourhood { count, offset: away_sum * -1.0, velocity, push, nearest: nearest.sqrt() }
    }

    /// Writes the agents of a leaf as they are one step later.
    pub(crate) fn advance(scene: &Scene, at: usize, seen: &Neighbourhood, next: &mut [Agent]) {
        let (settings, agents) = (scene.settings, leaf(scene.agents, at));
        let [position, mut velocity] = motion(agents);
        let agent = |lane: usize| &agents[lane.min(agents.len() - 1)];
        let share = Lanes::from(1.0) / seen.count.max(1.0);
        let mut ids = [0; LANES];
        ids.iter_mut().zip(agents).for_each(|(id, own)| *id = own.id);
        let jitter = Vectors::each(|lane| {
            let bits = hash(scene.seed, ids[lane]);
            [bits, bits << 16].map(|half| half as i32 as f32 * 2f32.powi(-31))
        });
        let mut steering = jitter * (NOISE * settings.noise);
        steering += seen.push * (SEPARATION * settings.separation);
        let mut flocking = seen.offset * (share * COHESION * settings.cohesion);
        let agreement = (ALIGNMENT * settings.alignment).min(1.0);
        flocking += (seen.velocity - velocity * seen.count) * (share * agreement);
        let slowest = match &scene.chase {
            None => {
                steering += flocking;
                STALL
            }
            Some(chase) => {
                let penned = Lanes::each(|lane| f32::from(agent(lane).is_penned));
                steering += velocity * -0.3;
                steering += herding(chase, &position, penned, flocking);
                0.0
            }
        };
        velocity += steering;
        // A sheep that is pressed against an obstacle stands still, but knows where it wants to go.
        let heading = velocity * (Lanes::from(1.0) / velocity.length().max(0.15));
        let rocks = obstacles(&settings.obstacles, &position, &heading);
        velocity += walls(scene.field, &position) * AVOIDANCE;
        velocity += rocks * AVOIDANCE;
        let speed = velocity.length();
        velocity = velocity * (speed.max(slowest).min(1.0) / speed);
        let is_near_obstacle = Lanes::ZERO.any_below(rocks.dot(rocks));
        let obstacles = if is_near_obstacle { &settings.obstacles[..] } else { &[] };
        for lane in 0..LANES.min(agents.len()) {
            let pen = scene.chase.as_ref().map(|chase| &chase.pen);
            next[lane] = moved(agents[lane], velocity.lane(lane), scene.field, obstacles, pen);
        }
    }
}

#[inline(always)]
fn herding(chase: &Chase, position: &Vectors, penned: Lanes, flocking: Vectors) -> Vectors {
    let (mut flight, mut alarm) = (Vectors::ZERO, Lanes::ZERO);
    for dog in chase.dogs {
        let away = *position - dog.position;
        let distance = away.length();
        let fright = (distance * (-1.0 / chase.fear) + 1.0).max(0.0);
        flight += away * (fright / distance);
        alarm = alarm.max((fright * 3.0).min(1.0));
    }
    let (outwards, from_pen) = (*position - chase.middle, *position - chase.pen.centre);
    let mut urge = flocking;
    urge += flight * (Lanes::from(0.22) / flight.length());
    urge += outwards * (Lanes::from(-0.15) / outwards.length().max(0.25 * chase.fear));
    urge = urge * (alarm * (penned * -1.0 + 1.0));
    // Those inside make room at the fence.
    urge += from_pen * (penned * (-0.1 / chase.pen.radius));
    urge
}

#[inline(always)]
fn walls([width, height]: [f32; 2], position: &Vectors) -> Vectors {
    let push = |place: Lanes, side: f32| {
        let margin = MARGIN.min(0.25 * side);
        (place.max(margin).min(side - margin) - place) / margin
    };
    Vectors(push(position.0, width), push(position.1, height))
}

/// Away from each obstacle that is near, and round it on the side that the agent is heading for.
#[inline(always)]
fn obstacles(circles: &[Circle], position: &Vectors, heading: &Vectors) -> Vectors {
    let mut push = Vectors::ZERO;
    for circle in circles {
        let away = *position - circle.centre;
        if away.dot(away).any_below((circle.radius + MARGIN).powi(2).into()) {
            let distance = away.length();
            let urgency = ((distance - circle.radius) * (-1.0 / MARGIN) + 1.0).max(0.0);
            let side = away.across().dot(*heading).at_most(0.0) * -2.0 + 1.0;
            let approach = (away.dot(*heading) / distance).min(0.0) * -1.0;
            push += away * (urgency * urgency / distance);
            push += away.across() * (urgency * side * approach / distance);
        }
    }
    push
}

/// No bird or sheep crosses a wall, enters an obstacle or leaves the pen: such a move bounces.
#[inline(always)]
fn moved(
    agent: Agent,
    velocity: [f32; 2],
    field: [f32; 2],
    obstacles: &[Circle],
    pen: Option<&Circle>,
) -> Agent {
    let position =
        [0, 1].map(|axis| (agent.position[axis] + velocity[axis]).max(0.0).min(field[axis]));
    let is_penned = pen.is_some_and(|pen| pen.holds(position));
    if (agent.is_penned && !is_penned) || obstacles.iter().any(|own| own.holds(position)) {
        return Agent { velocity: velocity.map(|own| -0.5 * own), ..agent };
    }
    Agent { position, velocity, is_penned, ..agent }
}

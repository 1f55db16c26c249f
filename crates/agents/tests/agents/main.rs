//! The environments and the methods, against answers that are known by other means.

mod learning;
mod worlds;

use gumption_agents::{Method, Options, Trained, World, train};
use gumption_core::Run;

fn map(text: &str, slip: f64) -> World {
    World::Grid { map: text.into(), slip }
}

fn by(method: Method, steps: u64) -> Options {
    Options { method: Some(method), steps: Some(steps), ..Options::default() }
}

fn trained(world: &World, options: &Options, seed: u64) -> Trained {
    train(&mut world.open().unwrap(), world.clone(), options, &Run::seeded(seed), &|_| ()).unwrap()
}

//! The promises of every method, and then what each is good at.

mod elitist;
mod promises;
mod quality;

use gumption_core::Run;
use gumption_evolve::{Method, Score, Search, Settings, Space};

fn by(method: Method, seed: u64) -> Settings {
    Settings { method, seed, ..Settings::default() }
}

fn searched<S: Into<Score>>(
    space: &Space,
    settings: Settings,
    trials: u64,
    objective: impl Fn(&[f64]) -> S + Sync,
) -> Search {
    let settings = Settings { budget: Some(trials), ..settings };
    let mut search = Search::new(space.clone(), settings).unwrap();
    search.minimise(trials, &Run::default(), objective).unwrap();
    search
}

fn least(search: &Search) -> f64 {
    search.best().unwrap().score.loss()
}

//! Flocks and herds: a run, its record and its page. See `docs/swarm.md`.

mod page;

use std::path::Path;

use gumption_core::{
    Error, Result, Run, Status, ensure,
    words::{counted, figure, percent},
};
use gumption_read::{ReadOptions, column_not_found};
pub use gumption_swarm::*;
use serde::Serialize;

use crate::files;

/// The steps of a flock, and the most that dogs are given, unless the user says.
const USUAL_STEPS: [usize; 2] = [600, 10_000];
/// The record is thinned to half whenever it grows beyond this.
const MOST_FRAMES: usize = 160;
/// The agents that are filmed, and those that are shown at the end.
const MOST_FILMED: usize = 400;
const MOST_SHOWN: usize = 10_000;

#[derive(Debug, Clone)]
struct Frame {
    step: usize,
    agents: Vec<Agent>,
    dogs: Vec<Agent>,
}

impl Frame {
    fn of(swarm: &Swarm, most: usize) -> Self {
        Self { step: swarm.steps(), agents: swarm.agents(most), dogs: swarm.dogs().into() }
    }
}

/// A run, in a record whose size does not grow with the crowd or the steps.
#[derive(Debug, Clone, Serialize)]
pub struct Outing {
    /// `Solved` once a flock has flown its steps or a herd is penned, and otherwise `Stopped`.
    pub status: Status,
    /// What was simulated, with the field and the pen that were chosen.
    pub settings: Settings,
    /// The measures at the end.
    #[serde(flatten)]
    pub order: Order,
    /// And at even steps on the way there.
    pub history: Vec<Order>,
    #[serde(skip)]
    film: Vec<Frame>,
    #[serde(skip)]
    last: Frame,
}

/// Takes up to `steps` steps, ending sooner if a herd is penned or the run is over.
///
/// `watch` sees the swarm at the start and after each step.
pub fn simulate(
    swarm: &mut Swarm,
    steps: Option<usize>,
    run: &Run,
    watch: &mut dyn FnMut(&Swarm) -> Result<()>,
) -> Result<Outing> {
    let settings = swarm.settings();
    let settings =
        Settings { field: Some(settings.field()), pen: settings.pen(), ..settings.clone() };
    let (is_herd, first) = (settings.dogs > 0, swarm.steps());
    let steps = steps.unwrap_or(USUAL_STEPS[usize::from(is_herd)]);
    // Frames that are further apart would not blend into the true paths, so filming then ends.
    let widest = if is_herd { 32 } else { 8 };
    let (mut stride, mut history, mut film) =
        (steps.div_ceil(MOST_FRAMES).clamp(1, 4), Vec::new(), Vec::new());
    loop {
        watch(swarm)?;
        let done = swarm.steps() - first;
        let is_finished = if is_herd { swarm.is_penned() } else { done == steps };
        let is_last = is_finished || done == steps || run.is_over();
        if done.is_multiple_of(stride) || is_last {
            let order = swarm.order();
            history.push(order);
            film.extend((stride <= widest).then(|| Frame::of(swarm, MOST_FILMED)));
            if is_last {
                let status = if is_finished { Status::Solved } else { Status::Stopped };
                return Ok(Outing {
                    status,
                    settings,
                    order,
                    history,
                    film,
                    last: Frame::of(swarm, MOST_SHOWN),
                });
            }
        }
        if history.len() > MOST_FRAMES {
            stride *= 2;
            history.retain(|own| (own.step - first).is_multiple_of(stride));
            film.retain(|own| stride > widest || (own.step - first).is_multiple_of(stride));
        }
        swarm.step();
    }
}

impl Outing {
    /// What happened, in a sentence.
    pub fn summary(&self) -> String {
        let Settings { agents, dogs, .. } = self.settings;
        let (steps, [width, height]) = (counted(self.order.step, "step"), self.settings.field());
        let deed = match self.order.penned {
            None => format!("{} flew", counted(agents, "bird")),
            Some(1.0) => format!("{} penned all {agents} sheep in", counted(dogs, "dog")),
            Some(share) => format!(
                "{} penned {} of {agents} sheep in",
                counted(dogs, "dog"),
                (share * agents as f64).round()
            ),
        };
        format!("{deed} {steps}, on a field of {width} by {height}.")
    }

    /// Each measure's name, its value at the end, and its meaning.
    pub fn facts(&self) -> Vec<[String; 3]> {
        let Order { polarisation, alignment, milling, spacing, spread, penned, .. } = self.order;
        let facts = [
            ("polarisation", format!("{polarisation:.3}"), "1 if all head one way"),
            ("alignment", format!("{alignment:.3}"), "1 if neighbours do"),
            ("milling", format!("{milling:.3}"), "1 if all circle the middle"),
            ("spacing", figure(spacing), "to the nearest other"),
            ("spread", figure(spread), "from the middle"),
        ];
        let all =
            penned.map(|own| ("penned", percent(own), "of the herd")).into_iter().chain(facts);
        all.map(|(name, value, meaning)| [name.into(), value, meaning.into()]).collect()
    }
}

/// A swarm that starts as a table says, with columns `x` and `y`, and perhaps `vx` and `vy`.
/// The reader's notes come with it.
pub fn read_start(
    path: &Path,
    settings: &Settings,
    reading: &ReadOptions,
    run: &Run,
) -> Result<(Swarm, Vec<String>)> {
    let loaded = files::read_table(path, reading, run)?;
    let columns = loaded.table.columns();
    let find = |name: &str| columns.iter().find(|own| own.name.eq_ignore_ascii_case(name));
    let numbers = |name: &str| {
        let names = Vec::from_iter(columns.iter().map(|own| &*own.name));
        let column = find(name).ok_or_else(|| Error::Input(column_not_found(name, &names)))?;
        let numbers = column.values.to_numbers().filter(|_| column.kind == crate::Kind::Number);
        let numbers = numbers
            .ok_or_else(|| Error::Input(format!("column `{name}` does not hold numbers")))?;
        match numbers.iter().position(|own| own.is_nan()) {
            Some(at) => Err(Error::Input(format!("row {} has no number under `{name}`", at + 1))),
            None => Ok(numbers),
        }
    };
    let pairs = |[x, y]: [&str; 2]| -> Result<Vec<[f32; 2]>> {
        Ok(numbers(x)?.iter().zip(&*numbers(y)?).map(|(&x, &y)| [x as f32, y as f32]).collect())
    };
    let swarm = || {
        ensure!(loaded.table.rows() > 0, Input, "there are no agents");
        let velocities = find("vx").or(find("vy")).map(|_| pairs(["vx", "vy"])).transpose()?;
        Swarm::placed(settings, &pairs(["x", "y"])?, velocities.as_deref(), run.seed())
    };
    let notes = loaded.notes.iter().map(ToString::to_string).collect();
    Ok((swarm().map_err(|cause| files::placed(path, cause))?, notes))
}

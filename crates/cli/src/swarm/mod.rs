//! `gumption swarm`.

use std::{fmt::Write, num::NonZero, path::PathBuf};

use gumption::{
    Cancel, Result, Run, Threads,
    swarm::{self, Circle, Settings},
};

use crate::{
    args::{Common, Reading},
    saving::progress_bar,
    show,
    sink::{Report, Sink, require_apart, say},
};

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  gumption swarm --report flock.html\n  gumption swarm --dogs 2 --obstacle 120,80,14 --report herd.html"
)]
pub struct Swarm {
    /// The number of birds or sheep
    #[arg(long, value_name = "N", default_value_t = Settings::default().agents)]
    agents: usize,
    /// Make them sheep, which this many dogs drive to a pen
    #[arg(long, value_name = "N", default_value_t = 0)]
    dogs: usize,
    /// How long it lasts [default: 600 for a flock; until the herd is penned, up to 10000]
    #[arg(long, value_name = "N")]
    steps: Option<usize>,
    /// A table of where the agents begin: x and y, and perhaps vx and vy
    #[arg(long, value_name = "FILE", conflicts_with = "agents")]
    start: Option<PathBuf>,
    /// Write each agent's position and velocity at each step to this CSV file
    #[arg(long, value_name = "FILE")]
    trajectories: Option<PathBuf>,
    /// Write only every so many steps
    #[arg(long, value_name = "N", default_value = "1", requires = "trajectories")]
    every: NonZero<usize>,
    /// Write a page with an animation and the measures to this HTML file
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
    /// Its size, in body lengths [default: as suits the crowd]
    #[arg(long, value_name = "WIDTH,HEIGHT", value_parser = numbers::<2>, help_heading = "The field")]
    field: Option<[f32; 2]>,
    /// A disc that no bird or sheep can enter; may be repeated
    #[arg(long, value_name = "X,Y,RADIUS", value_parser = circle, help_heading = "The field")]
    obstacle: Vec<Circle>,
    /// Where the dogs drive the herd [default: near the far corner]
    #[arg(long, value_name = "X,Y,RADIUS", value_parser = circle, help_heading = "The field")]
    pen: Option<Circle>,
    /// How many of the nearest others each agent heeds
    #[arg(long, alias = "neighbors", value_name = "N", default_value_t = Settings::default().neighbours, help_heading = "The rules")]
    neighbours: usize,
    /// How far it sees
    #[arg(long, value_name = "LENGTH", default_value_t = Settings::default().sight, help_heading = "The rules")]
    sight: f32,
    /// The pull towards them
    #[arg(long, value_name = "STRENGTH", default_value_t = 1.0, help_heading = "The rules")]
    cohesion: f32,
    /// The wish to move as they do
    #[arg(long, value_name = "STRENGTH", default_value_t = 1.0, help_heading = "The rules")]
    alignment: f32,
    /// The push from those that are too near
    #[arg(long, value_name = "STRENGTH", default_value_t = 1.0, help_heading = "The rules")]
    separation: f32,
    /// The random part of steering
    #[arg(long, value_name = "STRENGTH", default_value_t = 1.0, help_heading = "The rules")]
    noise: f32,
    #[command(flatten)]
    reading: Reading,
}

fn numbers<const N: usize>(text: &str) -> Result<[f32; N], String> {
    let numbers =
        text.split([',', 'x']).map(|own| own.trim().parse().ok()).collect::<Option<Vec<f32>>>();
    numbers
        .and_then(|own| own.try_into().ok())
        .ok_or(format!("give {N} numbers with commas between them"))
}

fn circle(text: &str) -> Result<Circle, String> {
    numbers(text).map(|[x, y, radius]| Circle { centre: [x, y], radius })
}

pub fn run(args: &Swarm, cancel: &Cancel) -> Result<()> {
    Threads::joined(args.common.threads)?.install(|| answer(args, &args.common.start(cancel)))
}

fn answer(args: &Swarm, run: &Run) -> Result<()> {
    let (inputs, out) = (Vec::from_iter(args.start.as_deref()), args.common.out.as_deref());
    let (sink, report) =
        (Sink::open(out, &inputs)?, Report::open(args.report.as_deref(), out, &inputs)?);
    for other in [out, args.report.as_deref()] {
        require_apart("--trajectories", args.trajectories.as_deref(), other)?;
    }
    let mut paths =
        args.trajectories.as_deref().map(|path| Sink::open(Some(path), &inputs)).transpose()?;
    let Swarm {
        agents,
        dogs,
        field,
        pen,
        neighbours,
        sight,
        cohesion,
        alignment,
        separation,
        noise,
        ..
    } = *args;
    let obstacles = args.obstacle.clone();
    let settings = Settings {
        agents,
        dogs,
        field,
        pen,
        obstacles,
        neighbours,
        sight,
        cohesion,
        alignment,
        separation,
        noise,
    };
    let (mut swarm, notes) = match &args.start {
        Some(path) => swarm::read_start(path, &settings, &args.reading.options(&[]), run)?,
        None => (swarm::Swarm::new(&settings, run.seed())?, Vec::new()),
    };
    notes.iter().for_each(|note| say("note", note));
    let bar = progress_bar(args.common.time);
    let outing = swarm::simulate(&mut swarm, args.steps, &run.share(0.95), &mut |swarm| {
        bar.set_message(format!("step {}", swarm.steps()));
        let due = paths.as_mut().filter(|_| swarm.steps() % args.every == 0);
        due.map_or(Ok(()), |paths| paths.write(rows(swarm).as_bytes()))
    });
    bar.finish_and_clear();
    let outing = outing?;
    paths.map_or(Ok(()), Sink::finish)?;
    report.write(|| Ok(outing.page()))?;
    sink.deliver(args.common.json, &outing, || {
        let measures = show::table(
            &["measure", "at the end", ""],
            [1],
            outing.facts().into_iter().map(Vec::from),
        );
        format!("{measures}\n\n{}: {}", outing.status, outing.summary())
    })
}

/// One step as CSV, which begins with the header.
fn rows(swarm: &swarm::Swarm) -> String {
    let (step, kind) = (swarm.steps(), if swarm.dogs().is_empty() { "bird" } else { "sheep" });
    let mut text = String::from(if step == 0 { "step,kind,id,x,y,vx,vy\n" } else { "" });
    let mut digits = zmij::Buffer::new();
    for (kind, agents) in [(kind, &swarm.agents(usize::MAX)[..]), ("dog", swarm.dogs())] {
        for agent in agents {
            _ = write!(text, "{step},{kind},{}", agent.id);
            for &number in agent.position.iter().chain(&agent.velocity) {
                text.extend([",", digits.format(number)]);
            }
            text.push('\n');
        }
    }
    text
}

//! `gumption optimize command`.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use gumption::{
    Error, Result, Run, Threads,
    optimize::{
        self, Attempt, Axis, Found, Limits, Method, Objective, Parameter, Plan, Program, Settings,
        Study, Summary, merit,
    },
};
use gumption_core::{
    ensure,
    words::{choices, counted, number},
};
use serde_json::json;

use crate::{
    args::{Common, duration},
    saving::progress_bar,
    show,
    sink::{Report, Sink, require_apart, say},
};

pub const EXAMPLE: &str = "Example:\n  gumption optimize command -p rate=log:1e-4..1 -p depth=2..12 -- ./train --rate {rate} --depth {depth}";
const USUAL_TRIALS: u64 = 100;
/// Under a clock alone, trials are still taken to be costly.
const BUDGET_UNDER_A_CLOCK: u64 = 200;

#[derive(Debug, clap::Args)]
pub struct Tune {
    /// A parameter: x=0.0..1.0, n=1..8, rate=log:1e-5..1, kind=a,b,c, mask=bits:8 or steps=order:5
    #[arg(long = "param", short, value_name = "NAME=RANGE", required = true)]
    parameters: Vec<Parameter>,
    /// Make the number printed as NAME=… small; may be repeated [default: the last number printed]
    #[arg(long, value_name = "NAME", num_args = 0..=1, default_missing_value = "", alias = "minimise")]
    minimize: Vec<String>,
    /// Make it large
    #[arg(long, value_name = "NAME", num_args = 0..=1, default_missing_value = "", alias = "maximise")]
    maximize: Vec<String>,
    /// A bound on a printed number, as in 'memory<=512' or 'accuracy>=0.9'
    #[arg(long, value_name = "BOUND", value_parser = bound)]
    require: Vec<(String, [f64; 2])>,
    /// Keep the best trial for each part of a printed number's range, as in size=0..100/20
    #[arg(long, value_name = "NAME=LOW..HIGH/CELLS", value_parser = behaviour, alias = "behavior")]
    behaviour: Vec<(String, Axis)>,
    /// A value for the first trial; give one for every parameter
    #[arg(long, value_name = "NAME=VALUE")]
    start: Vec<String>,
    /// The most runs of the program [default: 100, unless there is a --time]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    trials: Option<u64>,
    /// Stop once the objective is this good
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    target: Option<f64>,
    /// Kill a run that takes longer, and count it as failed
    #[arg(long, value_name = "TIME", value_parser = duration)]
    timeout: Option<Duration>,
    /// surrogate, cma-es, diagonal-cma-es, genetic, nsga2, cross-entropy, annealing, swarm, ants, map-elites or random
    #[arg(long, default_value = "auto")]
    method: Method,
    /// Give each method that applies the same number of trials
    #[arg(long, conflicts_with_all = ["method", "checkpoint"])]
    compare: bool,
    /// How many trials are proposed together, and so can run at once [default: by the method]
    #[arg(long, value_name = "N")]
    population: Option<usize>,
    /// Save the search to this file after each trial, and resume from it if it exists
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// Write a page with the course of the search, and any front or archive, to this HTML file
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    pub common: Common,
    /// The program and its arguments, with {NAME} for each parameter and {trial} for the trial's number
    #[arg(last = true, required = true, value_name = "COMMAND")]
    words: Vec<String>,
}

fn bound(text: &str) -> Result<(String, [f64; 2]), String> {
    let side = |sign| {
        let (name, end) = text.split_once(sign).filter(|own| !own.0.trim().is_empty())?;
        Some((name.trim().to_owned(), end.trim().parse().ok().filter(|own: &f64| own.is_finite())?))
    };
    let upper = side("<=").map(|(name, end)| (name, [f64::NEG_INFINITY, end]));
    let lower = side(">=").map(|(name, end)| (name, [end, f64::INFINITY]));
    upper.or(lower).ok_or("write 'NAME<=NUMBER' or 'NAME>=NUMBER', in quotes".into())
}

fn behaviour(text: &str) -> Result<(String, Axis), String> {
    let parsed = || {
        let (name, rest) = text.split_once('=')?;
        let (range, cells) = rest.split_once('/').unwrap_or((rest, "10"));
        let (low, high) = range.split_once("..")?;
        let (low, high) = (low.trim().parse().ok()?, high.trim().parse().ok()?);
        Some((name.trim().into(), Axis { low, high, cells: cells.trim().parse().ok()? }))
    };
    parsed().ok_or("write NAME=LOW..HIGH/CELLS, as in size=0..100/20".into())
}

impl Tune {
    fn starting_point(&self) -> Result<Option<Vec<f64>>> {
        let pairs =
            Vec::from_iter(self.start.iter().map(|own| own.split_once('=').unwrap_or((own, ""))));
        let names = Vec::from_iter(self.parameters.iter().map(|own| &*own.name));
        for (name, _) in &pairs {
            ensure!(
                names.contains(name),
                Usage,
                "there is no parameter `{name}`\n{}",
                choices(name, &names)
            );
        }
        let numbers =
            self.parameters.iter().map(|own| match pairs.iter().rfind(|pair| pair.0 == own.name) {
                Some(pair) => own.read(pair.1),
                None => Err(Error::Usage(format!("--start needs a value for `{}` too", own.name))),
            });
        (!pairs.is_empty()).then(|| Ok(numbers.collect::<Result<Vec<_>>>()?.concat())).transpose()
    }

    fn plan(&self, budget: u64) -> Result<(Plan, Program)> {
        let sides = [(&self.minimize, false), (&self.maximize, true)];
        let goals = sides.iter().flat_map(|&(names, is_maximised)| {
            names.iter().map(move |name| Objective { name: name.clone(), is_maximised })
        });
        let mut objectives = Vec::from_iter(goals);
        let is_named = !objectives.is_empty() && objectives.iter().all(|own| !own.name.is_empty());
        if !is_named {
            let is_alone =
                objectives.len() < 2 && self.require.is_empty() && self.behaviour.is_empty();
            ensure!(
                is_alone,
                Usage,
                "the program prints several numbers, so name each objective, as in --minimize loss"
            );
            objectives = vec![Objective {
                name: "objective".into(),
                is_maximised: !self.maximize.is_empty(),
            }];
        }
        let (behaviours, axes) = self.behaviour.iter().cloned().unzip();
        let (method, seed, population) = (self.method, self.common.seed, self.population);
        let (budget, start) = (Some(budget), self.starting_point()?);
        let settings =
            Settings { method, seed, budget, population, start, axes, ..Settings::default() };
        let bounds =
            self.require.iter().map(|(name, [low, high])| format!("{low} <= {name} <= {high}"));
        let subject = self.words.iter().cloned().chain(bounds).collect();
        let plan =
            Plan { parameters: self.parameters.clone(), objectives, behaviours, settings, subject };
        Ok((
            plan,
            Program {
                words: self.words.clone(),
                is_named,
                bounds: self.require.clone(),
                timeout: self.timeout,
            },
        ))
    }
}

pub fn run(args: &Tune, run: &Run) -> Result<()> {
    let (common, out, checkpoint) =
        (&args.common, args.common.out.as_deref(), args.checkpoint.as_deref());
    let inputs = Vec::from_iter(args.words.iter().map(Path::new).filter(|own| own.is_file()));
    [out, args.report.as_deref()]
        .into_iter()
        .try_for_each(|own| require_apart("--checkpoint", checkpoint, own))?;
    let (sink, report) =
        (Sink::open(out, &inputs)?, Report::open(args.report.as_deref(), out, &inputs)?);
    let trials = args.trials.or(common.time.is_none().then_some(USUAL_TRIALS));
    let (plan, program) = args.plan(trials.unwrap_or(BUDGET_UNDER_A_CLOCK))?;
    let workers = Threads::new(common.threads)?.count();
    let limits =
        Limits { trials: trials.unwrap_or(u64::MAX), target: args.target, workers, checkpoint };
    Study::new(plan.clone())?;
    let methods = if args.compare { plan.rivals()? } else { vec![args.method] };
    let (bar, mut results) = (progress_bar(common.time), Vec::new());
    let mut watch = |study: &Study, attempt: &Attempt| {
        if let (Some(cause), 1..=3) = (&attempt.failure, study.search.failures()) {
            bar.suspend(|| say("warning", &format!("trial {} failed: {cause}", attempt.trial)));
        }
        let best = study
            .search
            .best()
            .map_or("none".into(), |own| number(plan.objectives[0].turned(own.score.loss())));
        bar.set_message(format!(
            "{}: {} trials, best {best}",
            study.search.method(),
            study.search.trials()
        ));
    };
    let outcome = methods.iter().enumerate().try_for_each(|(done, &method)| {
        let plan = Plan { settings: Settings { method, ..plan.settings.clone() }, ..plan.clone() };
        let mut study = checkpoint
            .map_or_else(|| Study::new(plan.clone()), |path| Study::resume(plan.clone(), path))?;
        match program.tune(
            &mut study,
            limits,
            &run.share(1.0 / (methods.len() - done) as f64),
            &mut watch,
        ) {
            Err(cause) if results.is_empty() => return Err(cause),
            Err(cause) => bar.suspend(|| say("note", &format!("{method}: {cause}"))),
            Ok(attempts) => results.push((study.summary(), attempts)),
        }
        Ok(())
    });
    bar.finish_and_clear();
    outcome?;
    let merit = merit(&plan, &Vec::from_iter(results.iter().map(|own| &own.0)));
    results.sort_by(|a, b| merit(&a.0).total_cmp(&merit(&b.0)));
    let (summaries, attempts): (Vec<_>, Vec<_>) = results.into_iter().unzip();
    let (summary, best) = (&summaries[0], summaries[0].best.as_ref().ok_or(Error::Stopped)?);
    let line = program.line(&plan, best.trial, &best.point);
    let mut document = json!(summary);
    (document["parameters"], document["command"]) = (json!(best.parameters), json!(line));
    document["history"] = json!(attempts[0]);
    let volume = |own: &Summary| (plan.objectives.len() > 1).then(|| merit(own).abs());
    if args.compare {
        let entry = |own: &Summary| json!({ "method": own.method, "objective": own.objective, "hypervolume": volume(own), "trials": own.trials, "failures": own.failures });
        document["methods"] = summaries.iter().map(entry).collect();
    }
    sink.deliver(common.json, &document, || {
        let row = |own: &Summary| {
            let value = volume(own).or(own.objective).map_or("-".into(), number);
            vec![own.method.to_string(), value, own.trials.to_string(), own.failures.to_string()]
        };
        let measure = volume(summary).map_or(&*plan.objectives[0].name, |_| "hypervolume");
        let table =
            show::table(&["method", measure, "trials", "failed"], 1..4, summaries.iter().map(row));
        let table = if args.compare { table + "\n\n" } else { String::new() };
        table + &text(&plan, summary, best)
    })?;
    report.write(|| {
        Ok(optimize::page(&plan, &summaries, if args.compare { &[] } else { &attempts[0] }))
    })?;
    summary.objective.map(drop).ok_or(Error::Stopped)
}

fn text(plan: &Plan, summary: &Summary, best: &Found) -> String {
    let names = plan.objectives.iter().map(|own| &own.name).chain(&plan.behaviours);
    let header = Vec::from_iter(names.chain(plan.parameters.iter().map(|own| &own.name)));
    let row = |own: &Found| {
        let figures = own.objectives.iter().chain(&own.behaviour).map(|&x| number(x));
        figures.chain(plan.parts(&own.point).map(|(own, numbers)| own.written(numbers))).collect()
    };
    let (rows, outcome) = match (&summary.front[..], &summary.archive[..]) {
        _ if summary.objective.is_none() => {
            (std::slice::from_ref(best), "no trial met the bounds, and this came nearest".into())
        }
        ([], []) => {
            (std::slice::from_ref(best), format!("the best is {}", number(best.objectives[0])))
        }
        (front, []) => (front, format!("a front of {}", counted(front.len(), "trial"))),
        (_, archive) => (archive, format!("an archive of {}", counted(archive.len(), "cell"))),
    };
    let Summary { status, method, trials, failures, .. } = summary;
    let reason = summary.reason.map_or(String::new(), |own| format!(", chosen because {own}"));
    let table = show::table(
        &header,
        0..plan.objectives.len() + plan.behaviours.len(),
        rows.iter().map(row),
    );
    format!(
        "{table}\n{status}: {outcome}. {}, of which {failures} failed, by {method}{reason}.",
        counted(*trials as usize, "trial")
    )
}

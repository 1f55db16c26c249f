//! Tuning a program: its parameters go into its arguments, and its scores come from what it prints.

use std::{
    path::Path,
    process::Command,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use gumption_core::{Cancel, Error, Result, Run, ensure, words::excerpt};
use gumption_evolve::{Optimiser, Score, Trial, program};
use serde::Serialize;
use serde_json::{Map, Value};

use super::{Plan, Study, parameter::is_name};

/// If so many trials fail before any succeeds, the command itself is taken to be wrong.
const MOST_OPENING_FAILURES: u64 = 24;

/// A program whose output is to be improved.
#[derive(Debug, Clone, Default)]
pub struct Program {
    /// The program and its arguments, in which `{name}` stands for a parameter and `{trial}` for the trial's number.
    pub words: Vec<String>,
    /// Whether the objectives are found in the output by name. If not, the only one is the last number.
    pub is_named: bool,
    /// The least and the most that each named number in the output may be.
    pub bounds: Vec<(String, [f64; 2])>,
    /// A trial that takes longer is killed, and has failed.
    pub timeout: Option<Duration>,
}

/// How much tuning to do.
#[derive(Debug, Clone, Copy)]
pub struct Limits<'a> {
    /// The most trials, counting any in the checkpoint.
    pub trials: u64,
    /// Stop once the first objective is this good.
    pub target: Option<f64>,
    /// How many trials may run at once.
    pub workers: usize,
    /// Where the study is saved as it goes.
    pub checkpoint: Option<&'a Path>,
}

/// One run of the program.
#[derive(Debug, Clone, Serialize)]
pub struct Attempt {
    /// Its number, from 0.
    pub trial: u64,
    /// Each parameter's value.
    pub parameters: Map<String, Value>,
    /// Each objective's value; none if it failed.
    pub objectives: Vec<f64>,
    /// Why it failed.
    pub failure: Option<String>,
    /// How long it ran.
    pub seconds: f64,
}

/// The number at the start of `text`, which may have a unit after it.
fn leading_number(text: &str) -> Option<Result<f64, String>> {
    let word = text.split(|own: char| !(own.is_alphanumeric() || "+-.".contains(own))).next()?;
    let figure = word.trim_end_matches(|own: char| !own.is_ascii_digit());
    let number = word.trim_end_matches('.').parse().or_else(|_| figure.parse::<f64>()).ok()?;
    let after = text[figure.len()..].strip_prefix(',');
    Some(match after.is_some_and(|own| own.starts_with(|own: char| own.is_ascii_digit())) {
        true => {
            Err(format!("`{}` could be one number or two; print it without a comma", excerpt(text)))
        }
        false if number.is_finite() => Ok(number),
        false => Err(format!("it printed {word}")),
    })
}

/// The last number on the last line that is not blank.
fn last_number(output: &str) -> Result<f64, String> {
    let line = output.trim_end().rsplit(['\n', '\r']).next().unwrap_or_default();
    let mut words =
        line.rsplit(|own: char| own.is_whitespace() || "=:([{\"';$\u{feff}".contains(own));
    words
        .find_map(leading_number)
        .unwrap_or_else(|| Err(format!("its last line, `{}`, has no number", excerpt(line))))
}

/// The last number that follows `name`, as in `name=1`, `name: 1`, `name 1` or JSON.
fn named_number(output: &str, name: &str) -> Result<f64, String> {
    let (output, wanted) = (output.to_lowercase(), name.to_lowercase());
    let is_in_word = |own: char| own.is_alphanumeric() || "_-./".contains(own);
    let after = |(at, _): (usize, &str)| {
        let rest = &output[at + wanted.len()..];
        let value = rest.trim_start_matches(['"', '\'', ':', '=', ' ', '\t', '$']);
        (!output[..at].ends_with(is_in_word) && value.len() < rest.len())
            .then(|| leading_number(value))?
    };
    output
        .rmatch_indices(&wanted)
        .find_map(after)
        .unwrap_or_else(|| Err(format!("it printed no `{name}=NUMBER`")))
}

/// `word` with each `{name}` that `value` knows replaced. What is put in is not looked at again.
fn filled(word: &str, mut value: impl FnMut(&str) -> Option<String>) -> String {
    let mut pieces = word.split('{');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |done, piece| {
        match piece.split_once('}').and_then(|own| Some((value(own.0)?, own.1))) {
            Some((value, rest)) => done + &value + rest,
            None => done + "{" + piece,
        }
    })
}

impl Program {
    /// The command line for a point.
    pub fn line(&self, plan: &Plan, trial: u64, point: &[f64]) -> Vec<String> {
        let value = |name: &str| match plan.parts(point).find(|own| own.0.name == name) {
            Some((parameter, numbers)) => Some(parameter.written(numbers)),
            None => (name == "trial").then(|| trial.to_string()),
        };
        self.words.iter().map(|word| filled(word, value)).collect()
    }

    /// Fails unless every parameter has a place in the command.
    pub fn check(&self, plan: &Plan) -> Result<()> {
        let mut places = Vec::new();
        for word in &self.words {
            filled(word, |name| {
                places.extend(is_name(name).then(|| name.to_owned()));
                None
            });
        }
        let names = Vec::from_iter(plan.parameters.iter().map(|own| &own.name));
        let stray = places.iter().find(|own| !names.contains(own) && *own != "trial");
        let help = stray.map(|own| format!("\nhelp: it has {{{own}}}, which is no parameter"));
        for name in names {
            ensure!(
                places.contains(name),
                Usage,
                "the command has no {{{name}}} for that parameter to fill{}",
                help.unwrap_or_default()
            );
        }
        Ok(())
    }

    fn score(&self, plan: &Plan, exit: &program::Exit) -> Result<Score, String> {
        let status = exit.status.ok_or("it ran out of time")?;
        if !status.success() {
            let last = exit.errors.trim_end().lines().next_back().unwrap_or_default();
            return Err(format!(
                "it ended with {status}. {}",
                String::from_iter(last.chars().take(300))
            )
            .trim_end()
            .into());
        }
        let named = |name: &String| named_number(&exit.output, name);
        let values = plan
            .objectives
            .iter()
            .map(|own| if self.is_named { named(&own.name) } else { last_number(&exit.output) });
        let excess = |(name, [low, high]): &(String, [f64; 2])| {
            // Bounds in different units must weigh alike.
            let share = |over: f64, end: f64| over / if end.is_normal() { end.abs() } else { 1.0 };
            named(name).map(|x| share(low - x, *low).max(share(x - high, *high)))
        };
        let all = |numbers: &mut dyn Iterator<Item = Result<f64, String>>| {
            numbers.collect::<Result<Vec<_>, _>>()
        };
        Ok(plan.score(
            &all(&mut { values })?,
            &all(&mut self.bounds.iter().map(excess))?,
            &all(&mut plan.behaviours.iter().map(named))?,
        ))
    }

    /// Runs one trial. It has no result if the whole run ends first.
    fn attempt(
        &self,
        plan: &Plan,
        trial: &Trial<Vec<f64>>,
        run: &Run,
    ) -> Result<Option<(Score, Attempt)>> {
        let (line, began) = (self.line(plan, trial.id, &trial.candidate), Instant::now());
        let allowed = run.within(self.timeout.unwrap_or(Duration::MAX));
        let exit = program::execute(Command::new(&line[0]).args(&line[1..]), &allowed).map_err(|cause| {
            let help = "help: give the program and each argument as a word of its own; there is no shell";
            Error::Input(format!("cannot run `{}`: {cause}\n{help}", line[0]))
        })?;
        let (score, failure) = match self.score(plan, &exit) {
            _ if exit.status.is_none() && run.is_over() => return Ok(None),
            Ok(score) => (score, None),
            Err(cause) => (Score::failed(), Some(cause)),
        };
        let attempt = Attempt {
            trial: trial.id,
            parameters: plan
                .parts(&trial.candidate)
                .map(|(own, x)| (own.name.clone(), own.value(x)))
                .collect(),
            objectives: plan
                .objectives
                .iter()
                .zip(&score.losses)
                .map(|(own, &x)| own.turned(x))
                .collect(),
            failure,
            seconds: began.elapsed().as_secs_f64(),
        };
        Ok(Some((score, attempt)))
    }

    /// Runs trials until a limit is met, and shows each to `watch`. Returns them in order.
    pub fn tune(
        &self,
        study: &mut Study,
        limits: Limits,
        run: &Run,
        watch: &mut dyn FnMut(&Study, &Attempt),
    ) -> Result<Vec<Attempt>> {
        let (plan, abandon) = (study.plan().clone(), Cancel::default());
        self.check(&plan)?;
        let (run, mut attempts) = (run.or_cancelled_by(abandon.clone()), Vec::<Attempt>::new());
        let save = |study: &Study| limits.checkpoint.map_or(Ok(()), |path| study.save(path));
        save(study)?;
        thread::scope(|scope| {
            let ((sender, results), mut running) = (mpsc::channel(), 0);
            let mut work = || loop {
                // The target is looked at between generations, so that the workers' speeds change nothing.
                let is_met = |study: &Study| {
                    study.search.is_between_generations()
                        && limits.target.is_some_and(|own| study.has_reached(own))
                };
                while running < limits.workers && !run.is_over() && !is_met(study) {
                    let Some(trial) = study.search.ask_below(limits.trials).trial() else { break };
                    let (sender, plan, run) = (sender.clone(), &plan, &run);
                    scope.spawn(move || sender.send(self.attempt(plan, &trial, run)).is_ok());
                    running += 1;
                }
                let Some(result) = (running > 0).then(|| results.recv().ok()).flatten() else {
                    return Ok(());
                };
                running -= 1;
                let Some((score, attempt)) = result? else { continue };
                study.search.tell(attempt.trial, score)?;
                watch(study, &attempt);
                attempts.push(attempt);
                // While all have failed, the checkpoint stays empty for a program that has been put right.
                match study.search.failures() {
                    failures if failures < study.search.trials() => save(study)?,
                    MOST_OPENING_FAILURES.. => return Ok(()),
                    _ => {}
                }
            };
            let outcome: Result<()> = work();
            abandon.cancel();
            outcome
        })?;
        study.search.recall();
        attempts.sort_by_key(|own| own.trial);
        if let (Some(Attempt { failure: Some(cause), .. }), None) =
            (attempts.first(), study.search.best())
        {
            return Err(Error::Input(format!(
                "every trial failed; in the first of {}, {cause}",
                attempts.len()
            )));
        }
        Ok(attempts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_found_as_programs_print_them() {
        let outputs = [
            "1.5",
            "step 3\r\nloss: 1.5\r\n\r\n",
            "{\"loss\": 15e-1}",
            "1.5ms",
            "took 1.5 s.",
            "tensor(1.5)",
            "It is 1.5.",
        ];
        outputs.iter().for_each(|own| assert_eq!(last_number(own), Ok(1.5), "{own}"));
        ["", "2\nfailed", "epoch 3 loss nan", "3 -inf", "1,5"]
            .iter()
            .for_each(|own| assert!(last_number(own).is_err(), "{own}"));
        let output = "loss=9\nLoss: -2, val_loss=3 loss2=4\n{\"size\": 7,\"f1\": NaN}";
        assert_eq!(
            ["loss", "val_loss", "size", "f1", "los"].map(|own| named_number(output, own).ok()),
            [Some(-2.0), Some(3.0), Some(7.0), None, None]
        );
    }

    #[test]
    fn only_known_names_are_filled() {
        assert_eq!(
            filled("{{a}} {b} {a", |name| (name == "a").then(|| "{a}".into())),
            "{{a}} {b} {a"
        );
    }
}

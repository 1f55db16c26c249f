//! Runs a FlatZinc model as the MiniZinc handbook asks of a solver.

use std::{fmt, time::Instant};

use gumption_constraint::{
    Options as Settings, Order, Search, Solution, Statistics,
    flatzinc::{FlatZinc, ending},
};
use gumption_core::{Cancel, Error, Result, Run, words::counted};
use serde::Serialize;
use serde_json::Value;

use super::{Number, Options, Status, Step};

/// Takes the text of a solution. An error ends the search.
pub type Printer<'a> = &'a (dyn Fn(&str) -> Result<()> + Sync);

/// The solutions of a FlatZinc model. It prints in the standard form.
#[derive(Debug, Clone, Serialize)]
pub struct Listing {
    /// How the search ended.
    pub status: Status,
    /// The best objective, if the model has one.
    pub objective: Option<i64>,
    /// No solution has a better objective.
    pub bound: Option<i64>,
    /// The last solution, from each output's name to its value.
    pub solution: Option<Value>,
    /// Each solution, if they were listed and not printed at once.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub solutions: Vec<Value>,
    /// Whether the whole space was searched.
    pub complete: bool,
    /// How much work was done.
    pub statistics: Statistics,
    /// Each better solution, with the bound at that time.
    pub course: Vec<Step>,
    /// The solutions that have not been printed yet.
    #[serde(skip)]
    pub(super) text: String,
    #[serde(skip)]
    shows_statistics: bool,
}

pub fn solve(
    file: &FlatZinc,
    options: &Options,
    run: &Run,
    improved: &(dyn Fn(&Step) + Sync),
) -> Result<Listing> {
    let mut listing = Listing {
        status: Status::Stopped,
        objective: None,
        bound: None,
        solution: None,
        solutions: Vec::new(),
        complete: false,
        statistics: Statistics::default(),
        course: Vec::new(),
        text: String::new(),
        shows_statistics: options.statistics,
    };
    let wants_several = options.most.map_or(options.all, |most| most > 1);
    let ended = match file.model.objective {
        None if wants_several => listing.enumerate(file, options, run),
        _ => listing.search(file, options, run, improved),
    };
    match ended {
        Ok(()) | Err(Error::Stopped) => Ok(listing),
        Err(error) => Err(error),
    }
}

impl Listing {
    fn list(&mut self, file: &FlatZinc, solution: &Solution, options: &Options) -> Result<()> {
        self.statistics.solutions += 1;
        let Some(print) = options.printer else {
            self.text += &file.show(solution);
            self.solutions.push(file.values(solution));
            return Ok(());
        };
        print(&file.show(solution))
    }

    fn has_enough(&self, options: &Options) -> bool {
        options.most.is_some_and(|most| self.statistics.solutions >= most as u64)
    }

    fn enumerate(&mut self, file: &FlatZinc, options: &Options, run: &Run) -> Result<()> {
        let (began, mut last) = (Instant::now(), None);
        let mut solutions = file.model.solutions(&file.shown(), Order::Any, run)?;
        let mut each = || {
            while !self.complete && !self.has_enough(options) {
                match solutions.next(run)? {
                    Some(solution) => self.list(file, last.insert(solution), options)?,
                    None => self.complete = true,
                }
            }
            Ok(())
        };
        let ended = each();
        self.status = match (&last, self.complete) {
            (Some(_), _) => Status::Solved,
            (None, true) => Status::Impossible,
            (None, false) => Status::Stopped,
        };
        self.solution = last.map(|last| file.values(&last));
        self.statistics.seconds = began.elapsed().as_secs_f64();
        ended
    }

    fn search(
        &mut self,
        file: &FlatZinc,
        options: &Options,
        run: &Run,
        improved: &(dyn Fn(&Step) + Sync),
    ) -> Result<()> {
        let search = if options.free { Search::Free } else { Search::Alternate };
        let is_listed = options.all || options.intermediate || options.most.is_some();
        let (enough, mut last, mut printed) = (Cancel::default(), None, Ok(()));
        let run = &run.or_cancelled_by(enough.clone());
        let outcome =
            file.model.solve_with(&Settings { search, ..Settings::default() }, run, |better| {
                if printed.is_err() || self.has_enough(options) {
                    return;
                }
                if better.objective.is_some() {
                    let [objective, bound] = [better.objective, better.bound]
                        .map(|own| own.map(|own| Number(own as f64)));
                    let step = Step { seconds: better.seconds, objective, bound };
                    improved(&step);
                    self.course.push(step);
                }
                last = Some((better.solution.clone(), better.objective));
                printed =
                    if is_listed { self.list(file, &better.solution, options) } else { Ok(()) };
                if printed.is_err() || self.has_enough(options) {
                    enough.cancel();
                }
            })?;
        // Another thread may have found a better solution after the last one that was asked for.
        let (solution, objective) = last.unzip();
        self.objective = objective.flatten();
        self.status =
            if self.objective == outcome.objective { outcome.status } else { Status::Solved };
        self.complete = matches!(self.status, Status::Optimal | Status::Impossible);
        (self.bound, self.statistics) = (outcome.bound, outcome.statistics);
        self.solution = solution.as_ref().map(|own| file.values(own));
        self.text.extend(solution.filter(|_| !is_listed).map(|own| file.show(&own)));
        printed
    }

    pub(super) fn verdict(&self) -> String {
        let (status, found) =
            (self.status, counted(self.statistics.solutions as usize, "solution"));
        match (status, self.objective) {
            (Status::Impossible, _) => "impossible: the model has no solution.".into(),
            (Status::Stopped, _) => {
                "stopped: there is neither a solution nor a proof that none exists.".into()
            }
            (Status::Optimal, Some(objective)) => format!("optimal: objective {objective}."),
            (_, Some(objective)) => format!("solved: objective {objective}, not proved the best."),
            (_, None) if self.complete => format!("solved: there are no more than these {found}."),
            (_, None) => format!("{status}: found {found}."),
        }
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let is_exhausted = self.complete && self.status == Status::Solved;
        write!(
            f,
            "{}{}",
            self.text,
            ending(if is_exhausted { Status::Optimal } else { self.status })
        )?;
        if !self.shows_statistics {
            return Ok(());
        }
        let Statistics { solutions, decisions, conflicts, seconds, .. } = self.statistics;
        // Listing all solutions does not count its steps.
        let counts = [
            ("nSolutions", Some(solutions)),
            ("nodes", Some(decisions).filter(|&own| own > 0)),
            ("failures", Some(conflicts).filter(|_| decisions > 0)),
        ];
        let counts = counts.map(|(name, own)| (name, own.map(|own| own as i64)));
        for (name, value) in [("objective", self.objective), ("objectiveBound", self.bound)]
            .into_iter()
            .chain(counts)
        {
            value.iter().try_for_each(|value| writeln!(f, "%%%mzn-stat: {name}={value}"))?;
        }
        writeln!(f, "%%%mzn-stat: solveTime={seconds:.3}\n%%%mzn-stat-end")
    }
}

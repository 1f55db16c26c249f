//! A search with names for its parts, which can be saved, resumed and summed up.

use std::path::Path;

use gumption_core::{Error, Result, Status, ensure};
use gumption_evolve::{Method, Score, Scored, Search, Settings, Space};
use gumption_model::file;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Parameter;
use crate::files;

const KIND: &str = "search checkpoint";

/// A number to be made small, or large.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Objective {
    /// Its name.
    pub name: String,
    /// Whether larger is better.
    pub is_maximised: bool,
}

impl Objective {
    /// The loss for a value, or the value for a loss.
    pub fn turned(&self, number: f64) -> f64 {
        if self.is_maximised { 0.0 - number } else { number }
    }
}

/// What is sought, and how.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// What may vary.
    pub parameters: Vec<Parameter>,
    /// What is to be improved.
    pub objectives: Vec<Objective>,
    /// The names of the settings' axes.
    pub behaviours: Vec<String>,
    /// How to search. Its count of objectives is filled in.
    pub settings: Settings,
    /// Whatever else gives the scores their meaning, such as a command line. A checkpoint must match it.
    #[serde(default)]
    pub subject: Vec<String>,
}

impl Plan {
    fn space(&self) -> Result<Space> {
        let mut seen = std::collections::HashSet::new();
        for Parameter { name, variable, .. } in &self.parameters {
            ensure!(seen.insert(name), Usage, "two parameters are called `{name}`");
            variable.check().map_err(|cause| Error::Usage(format!("`{name}`: {cause}")))?;
        }
        ensure!(
            self.behaviours.len() == self.settings.axes.len(),
            Usage,
            "each behaviour needs an axis"
        );
        Space::new(self.parameters.iter().map(|own| own.variable).collect())
    }

    fn full_settings(&self) -> Settings {
        Settings { objectives: self.objectives.len(), ..self.settings.clone() }
    }

    /// The methods that are worth comparing.
    pub fn rivals(&self) -> Result<Vec<Method>> {
        Ok(self.full_settings().rivals(&self.space()?))
    }

    /// Each parameter, with its numbers in a point.
    pub fn parts<'a>(
        &'a self,
        mut point: &'a [f64],
    ) -> impl Iterator<Item = (&'a Parameter, &'a [f64])> {
        self.parameters
            .iter()
            .map_while(move |own| Some((own, point.split_off(..own.variable.width())?)))
    }

    /// The score for the objectives' values, and constraints that should each be at most zero.
    pub fn score(&self, values: &[f64], constraints: &[f64], behaviour: &[f64]) -> Score {
        let mut losses = values.to_vec();
        losses.iter_mut().zip(&self.objectives).for_each(|(x, own)| *x = own.turned(*x));
        Score::of(losses).subject_to(constraints).behaving(behaviour.to_vec())
    }
}

/// A trial in the user's terms.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Found {
    /// Its number, from 0.
    pub trial: u64,
    /// Each parameter's value.
    pub parameters: Map<String, Value>,
    /// The same as numbers.
    #[serde(skip)]
    pub point: Vec<f64>,
    /// Each objective's value.
    pub objectives: Vec<f64>,
    /// How far it breaks the constraints, or 0.
    pub violation: f64,
    /// Its place on each axis.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub behaviour: Vec<f64>,
}

/// Where a study stands.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Summary {
    /// `Solved` if any trial was feasible, and otherwise `Stopped`. Nothing is ever proved.
    pub status: Status,
    /// The best feasible value of the first objective.
    pub objective: Option<f64>,
    /// The method.
    pub method: Method,
    /// Why it was chosen, if the user left that open.
    pub reason: Option<&'static str>,
    /// How many trials there were.
    pub trials: u64,
    /// How many of them failed.
    pub failures: u64,
    /// The best by the first objective, or else the least infeasible.
    pub best: Option<Found>,
    /// With several objectives, trials that do not beat each other.
    pub front: Vec<Found>,
    /// With behaviours, the best trial in each cell.
    pub archive: Vec<Found>,
    /// The count of trials and the first objective, at each improvement.
    pub curve: Vec<(u64, f64)>,
}

/// A [`Search`] and its [`Plan`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Study {
    plan: Plan,
    /// The optimiser, whose scores come from [`Plan::score`].
    pub search: Search,
}

impl Study {
    /// One that has tried nothing yet.
    pub fn new(plan: Plan) -> Result<Self> {
        Ok(Self { search: Search::new(plan.space()?, plan.full_settings())?, plan })
    }

    /// The study in a checkpoint, or a new one if there is no such file. Only its budget may differ from `plan`.
    pub fn resume(plan: Plan, path: &Path) -> Result<Self> {
        if !path.exists() {
            return Self::new(plan);
        }
        let mut study = files::load(path, Self::from_bytes)?;
        let settings = Settings { budget: study.plan.settings.budget, ..plan.settings };
        ensure!(
            study.plan == Plan { settings, ..plan },
            Input,
            "{} is the checkpoint of another search\nhelp: give the same options as before, or name another file",
            path.display()
        );
        study.search.recall();
        Ok(study)
    }

    /// Writes a checkpoint. Whatever was there stays until the new one is whole.
    pub fn save(&self, path: &Path) -> Result<()> {
        files::save(path, &self.to_bytes())
    }

    /// Its whole state.
    pub fn to_bytes(&self) -> Vec<u8> {
        file::seal_as(KIND, self)
    }

    /// Reads what [`Study::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let Self { plan, search } = file::unseal_as(KIND, bytes)?;
        let is_same =
            plan.space()? == *search.space() && plan.full_settings() == *search.settings();
        file::intact(is_same, "its plan is not that of its search")?;
        Ok(Self { plan, search })
    }

    /// What it seeks.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Whether a feasible trial has been at least as good as `target` in the first objective.
    pub fn has_reached(&self, target: f64) -> bool {
        let bar = self.plan.objectives[0].turned(target);
        self.search.best().is_some_and(|own| own.score.is_feasible() && own.score.loss() <= bar)
    }

    fn found(&self, Scored { id, point, score }: Scored) -> Found {
        let parameters =
            self.plan.parts(&point).map(|(own, numbers)| (own.name.clone(), own.value(numbers)));
        let objectives =
            self.plan.objectives.iter().zip(&score.losses).map(|(own, &x)| own.turned(x));
        Found {
            trial: id,
            parameters: parameters.collect(),
            objectives: objectives.collect(),
            violation: score.violation.max(0.0),
            behaviour: score.behaviour,
            point,
        }
    }

    /// What it has found so far.
    pub fn summary(&self) -> Summary {
        let (search, first) = (&self.search, &self.plan.objectives[0]);
        let best = search.best().map(|own| self.found(own));
        let objective =
            best.as_ref().filter(|own| own.violation == 0.0).map(|own| own.objectives[0]);
        let (method, reason) = search.settings().choice(search.space());
        Summary {
            status: if objective.is_some() { Status::Solved } else { Status::Stopped },
            objective,
            method,
            reason,
            trials: search.trials(),
            failures: search.failures(),
            best,
            front: search.front().into_iter().map(|own| self.found(own)).collect(),
            archive: search.archive().into_iter().map(|own| self.found(own.1)).collect(),
            curve: search.curve().into_iter().map(|(at, loss)| (at, first.turned(loss))).collect(),
        }
    }
}

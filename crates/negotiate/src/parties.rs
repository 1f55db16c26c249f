//! The issues, and what each party privately makes of them.

use std::{fmt, str::FromStr};

use gumption_core::{Error, Result, ensure, words::choices};
use serde::{Deserialize, Serialize};

const MOST_PARTIES: usize = 16;
pub(crate) const MOST_OPTIONS: usize = 100_000;
const MOST_ROUNDS: usize = 100_000;

/// One thing to be settled.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Issue {
    /// Its name.
    pub name: String,
    /// The ways in which it may be settled.
    pub options: Vec<String>,
}

/// How a party lowers its demand as its deadline nears (Faratin, Sierra and Jennings 1998).
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Tactic {
    /// Evenly.
    #[default]
    Linear,
    /// Mostly at the end.
    Boulware,
    /// Mostly at the start.
    Conceder,
    /// Not at all, though in the last round it takes anything that beats walking away.
    Hardliner,
    /// By as much as the others have given it, and at least as Boulware does.
    TitForTat,
}

const TACTICS: [(Tactic, &str); 5] = [
    (Tactic::Linear, "linear"),
    (Tactic::Boulware, "boulware"),
    (Tactic::Conceder, "conceder"),
    (Tactic::Hardliner, "hardliner"),
    (Tactic::TitForTat, "tit-for-tat"),
];

impl fmt::Display for Tactic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(TACTICS[*self as usize].1)
    }
}

impl FromStr for Tactic {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let plain = |name: &str| name.to_lowercase().replace(['-', '_', ' '], "");
        TACTICS.iter().find(|own| plain(own.1) == plain(text)).map(|own| own.0).ok_or_else(|| {
            let help = choices(text, &TACTICS.map(|own| own.1));
            Error::Input(format!("there is no tactic `{text}`\n{help}"))
        })
    }
}

impl TryFrom<String> for Tactic {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        name.parse()
    }
}

impl From<Tactic> for String {
    fn from(tactic: Tactic) -> Self {
        tactic.to_string()
    }
}

/// What one party knows, and no other does.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Party {
    /// Its name.
    pub name: String,
    /// For each issue, the points that each option gives it. A deal is worth their sum.
    pub points: Vec<Vec<f64>>,
    /// The points for walking away, or else those of its worst deal.
    pub reservation: Option<f64>,
    /// The share of a gain that is left if the deal comes only at its deadline, or else all.
    pub discount: Option<f64>,
    /// The round after which it leaves, or else the usual one.
    pub deadline: Option<usize>,
    /// How it concedes, or else the usual way.
    pub tactic: Option<Tactic>,
}

impl Party {
    /// The points of its worst and best deals.
    pub fn range(&self) -> [f64; 2] {
        [f64::min, f64::max]
            .map(|pick| self.points.iter().filter_map(|own| own.iter().copied().reduce(pick)).sum())
    }

    /// The points of a deal, given as the place of an option for each issue.
    pub fn worth(&self, deal: &[u32]) -> f64 {
        total(&self.points, deal)
    }

    /// Points as a utility, where its worst deal is 0 and its best is 1.
    pub fn utility(&self, points: f64) -> f64 {
        let [worst, best] = self.range();
        (points - worst) / (best - worst)
    }

    /// The utility of walking away.
    pub fn fallback(&self) -> f64 {
        self.reservation.map_or(0.0, |points| self.utility(points))
    }

    /// The utility that each option adds to the worst of its issue.
    pub(crate) fn utilities(&self) -> Vec<Vec<f64>> {
        let [worst, best] = self.range();
        let scaled = |points: &Vec<f64>| {
            let least = points.iter().copied().fold(f64::INFINITY, f64::min);
            points.iter().map(|own| (own - least) / (best - worst)).collect()
        };
        self.points.iter().map(scaled).collect()
    }
}

pub(crate) fn total(values: &[Vec<f64>], deal: &[u32]) -> f64 {
    values.iter().zip(deal).map(|(issue, &option)| issue[option as usize]).sum()
}

/// Issues and parties.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Dispute {
    /// What is to be settled.
    pub issues: Vec<Issue>,
    /// Who must all agree, in the order in which they speak.
    pub parties: Vec<Party>,
}

pub(crate) fn check_rounds(rounds: usize) -> bool {
    (1..=MOST_ROUNDS).contains(&rounds)
}

impl Dispute {
    /// Fails unless there is something to bargain over, and every party has sound preferences.
    pub fn check(&self) -> Result<()> {
        let count = self.parties.len();
        ensure!(
            (2..=MOST_PARTIES).contains(&count),
            Input,
            "there must be 2 to {MOST_PARTIES} parties, and there are {count}"
        );
        ensure!(!self.issues.is_empty(), Input, "there are no issues");
        let sizes = || self.issues.iter().map(|own| own.options.len());
        ensure!(
            sizes().sum::<usize>() <= MOST_OPTIONS,
            Input,
            "the issues may have {MOST_OPTIONS} options in all"
        );
        for Issue { name, options } in &self.issues {
            ensure!(!options.is_empty(), Input, "the issue `{name}` has no options");
        }
        for party in &self.parties {
            let (name, is_number) = (&party.name, |own: &f64| own.abs() < 1e100);
            let is_whole = party.points.iter().map(Vec::len).eq(sizes())
                && party.points.iter().flatten().all(is_number);
            ensure!(is_whole, Input, "`{name}` needs a finite number of points for each option");
            let [worst, best] = party.range();
            ensure!(
                best - worst > 1e-100,
                Input,
                "`{name}` gives every deal the same points, and so has nothing to bargain for"
            );
            ensure!(
                party.reservation.iter().all(is_number),
                Input,
                "the reservation value of `{name}` must be a finite number"
            );
            let is_share = party.discount.is_none_or(|own| own > 0.0 && own <= 1.0);
            ensure!(
                is_share,
                Input,
                "the discount of `{name}` must be above 0 and at most 1\nhelp: it is the share of a gain that is left at the deadline"
            );
            ensure!(
                party.deadline.is_none_or(check_rounds),
                Input,
                "the deadline of `{name}` must be 1 to {MOST_ROUNDS} rounds"
            );
        }
        Ok(())
    }
}

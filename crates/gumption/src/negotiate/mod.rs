//! Bargaining and contract nets from files, and what is reported of them. See `docs/negotiate.md`.

mod bargaining;
mod preferences;
mod sharing;
mod sheet;
mod tasks;

use std::path::Path;

pub use bargaining::Bargaining;
use gumption_core::{Result, Run, ensure};
pub use gumption_negotiate::*;
use gumption_read::ReadOptions;
use gumption_report::{Page, Table};
use serde_json::Value;
pub use sharing::Sharing;

use crate::files;
use sheet::Sheet;

/// Longer chains than this gain almost nothing.
const USUAL_CHAIN: usize = 10;

/// What a file describes.
#[derive(Debug, Clone, PartialEq)]
pub enum Scenario {
    /// Parties and issues.
    Dispute(Dispute),
    /// Agents and tasks.
    Market(Market),
}

/// What the user says beyond the file. Each is for one kind of scenario, and an error with the other.
#[derive(Debug, Clone, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The deadline of a party that has none.
    pub rounds: Option<usize>,
    /// Its tactic.
    pub tactic: Option<Tactic>,
    /// The capacity of an agent that has none.
    pub capacity: Option<usize>,
    /// The most tasks that change hands in one contract.
    pub chain: Option<usize>,
    /// Whether the cells are gains, not costs.
    pub maximize: bool,
}

/// Reads one table, or a Genius profile for each party, with notes on how it was taken.
pub fn read(
    paths: &[impl AsRef<Path>],
    settings: &Settings,
    reading: &ReadOptions,
    run: &Run,
) -> Result<(Scenario, Vec<String>)> {
    let is_xml = |path: &Path| path.extension().is_some_and(|own| own.eq_ignore_ascii_case("xml"));
    let (paths, mut notes) = (Vec::from_iter(paths.iter().map(AsRef::as_ref)), Vec::new());
    if let [path] = paths[..]
        && !is_xml(path)
    {
        let sheet = Sheet::read(path, reading, &mut notes, run)?;
        let scenario = match preferences::describes(&sheet) {
            true => preferences::dispute(sheet, &mut notes).map(Scenario::Dispute),
            false => tasks::market(sheet, settings, &mut notes).map(Scenario::Market),
        };
        return Ok((scenario.map_err(|cause| files::placed(path, cause))?, notes));
    }
    ensure!(
        paths.iter().all(|own| is_xml(own)),
        Usage,
        "give one table, or a Genius .xml profile for each party"
    );
    let mut dispute = Dispute::default();
    for &path in &paths {
        let is_twin = paths.iter().filter(|own| own.file_stem() == path.file_stem()).count() > 1;
        let name = path.file_stem().unwrap_or_default().display();
        let name = if is_twin {
            format!("{name} {}", dispute.parties.len() + 1)
        } else {
            name.to_string()
        };
        let is_party = dispute.add_profile(&name, &files::read_text(path, run)?);
        if !is_party.map_err(|cause| files::placed(path, cause))? {
            notes.push(format!("{} is a domain, which the profiles make needless", path.display()));
        }
    }
    Ok((Scenario::Dispute(dispute), notes))
}

impl Scenario {
    /// Lets the agents negotiate, and judges what they reach.
    pub fn negotiate(self, settings: &Settings, run: &Run) -> Result<Outcome> {
        let Settings { rounds, tactic, capacity, chain, maximize } = *settings;
        match self {
            Self::Dispute(dispute) => {
                let is_plain = capacity.is_none() && chain.is_none() && !maximize;
                ensure!(
                    is_plain,
                    Usage,
                    "capacity, chain and maximize are for tasks, and these are issues"
                );
                let usual = Protocol::default();
                let protocol = Protocol {
                    rounds: rounds.unwrap_or(usual.rounds),
                    tactic: tactic.unwrap_or(usual.tactic),
                };
                let talks = dispute.bargain(protocol, run)?;
                Ok(Outcome::Bargaining(Bargaining { dispute, protocol, talks }))
            }
            Self::Market(market) => {
                ensure!(
                    rounds.is_none() && tactic.is_none(),
                    Usage,
                    "rounds and tactic are for issues, and these are tasks"
                );
                let awards = market.allocate(chain.unwrap_or(USUAL_CHAIN), run)?;
                Ok(Outcome::Sharing(Sharing { market, awards }))
            }
        }
    }
}

/// A scenario, and what came of it.
#[derive(Debug, Clone)]
pub enum Outcome {
    /// Of a dispute.
    Bargaining(Bargaining),
    /// Of a market.
    Sharing(Sharing),
}

impl Outcome {
    /// The verdict, in a few sentences.
    pub fn summary(&self) -> String {
        match self {
            Self::Bargaining(own) => own.summary(),
            Self::Sharing(own) => own.summary(),
        }
    }

    /// The terms, and what each agent gets.
    pub fn tables(&self) -> [Table; 2] {
        match self {
            Self::Bargaining(own) => own.tables(),
            Self::Sharing(own) => own.tables(usize::MAX),
        }
    }

    /// Everything by name. `in_full` adds every offer and the whole front.
    pub fn document(&self, in_full: bool) -> Value {
        match self {
            Self::Bargaining(own) => own.document(in_full),
            Self::Sharing(own) => own.document(),
        }
    }

    /// A page with the tables and charts.
    pub fn page(&self) -> Page {
        match self {
            Self::Bargaining(own) => own.page(),
            Self::Sharing(own) => own.page(),
        }
    }
}

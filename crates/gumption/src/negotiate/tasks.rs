//! A table of what each task would cost each agent.

use foldhash::HashSet;
use gumption_core::{Error, Result, ensure, words::counted};
use gumption_negotiate::Market;

use super::{
    Settings,
    sheet::{AGENTS, Sheet, key, plain, whole},
};

const TASKS: [&str; 5] = ["task", "job", "order", "project", "item"];
const CAPACITIES: [&str; 4] = ["capacity", "capacitie", "maxtask", "limit"];
/// Columns that are about a task, and would be taken for agents.
const TRAITS: [&str; 9] =
    ["id", "size", "load", "hour", "effort", "duration", "weight", "priority", "deadline"];
const REFUSALS: [&str; 11] =
    ["x", "-", "–", "—", "no", "na", "n/a", "nan", "inf", "none", "cannot"];

fn is_refusal(cell: &str) -> bool {
    REFUSALS.iter().any(|own| cell.eq_ignore_ascii_case(own))
}

pub(super) fn market(sheet: Sheet, settings: &Settings, notes: &mut Vec<String>) -> Result<Market> {
    ensure!(
        sheet.header.len() > 1,
        Input,
        "there is no column of numbers\nhelp: give `task` and a column of costs for each agent, or `issue`, `option` and a column of points for each party"
    );
    let sheet = match (sheet.find(&TASKS), sheet.find(&AGENTS)) {
        (Some(task), _) => sheet.keyed(&[task])?,
        (None, Some(agent)) => sheet.keyed(&[agent])?.turned(),
        (None, None) if sheet.find(&CAPACITIES).is_some() => sheet.turned(),
        (None, None) => {
            let is_cost =
                |cell: &str| cell.is_empty() || is_refusal(cell) || cell.parse::<f64>().is_ok();
            let is_named = sheet.rows.iter().any(|row| !is_cost(&row[0]));
            ensure!(is_named, Input, "no column names the tasks\nhelp: add a column `task`");
            notes.push("each row is taken as a task, and each other column as an agent".into());
            sheet
        }
    };
    let agents = sheet.header[1..].to_vec();
    ensure!(!agents.is_empty(), Input, "there are no agents");
    if let Some(name) = agents
        .iter()
        .find(|own| TRAITS.contains(&&*plain(own)) || CAPACITIES.contains(&&*plain(own)))
    {
        return Err(Error::Input(format!(
            "`{name}` is not taken as an agent\nhelp: remove it; a row `capacity` counts each agent's tasks, which are all of one size"
        )));
    }
    let numbers = sheet.numbers(1, |_, cell| is_refusal(cell), notes)?;
    let (mut market, mut limits, mut seen) = (
        Market { agents, maximise: settings.maximize, ..Market::default() },
        None,
        HashSet::default(),
    );
    for (at, (row, numbers)) in
        sheet.rows.iter().zip(numbers.chunks(market.agents.len())).enumerate()
    {
        ensure!(!row[0].is_empty(), Input, "task {} has no name", at + 1);
        ensure!(seen.insert(key(&row[0])), Input, "`{}` is given twice", row[0]);
        if CAPACITIES.contains(&&*plain(&row[0])) {
            limits = Some(numbers);
        } else {
            market.tasks.push(row[0].clone());
            market.costs.extend(numbers);
        }
    }
    let even = market.tasks.len().div_ceil(market.agents.len());
    let usual =
        settings.capacity.unwrap_or(if limits.is_some() { market.tasks.len() } else { even });
    if limits.is_none() && settings.capacity.is_none() {
        notes.push(format!(
            "no capacities are given, so each agent takes at most {}; see --capacity",
            counted(even, "task")
        ));
    }
    let capacity = |(at, agent): (usize, &String)| {
        limits
            .map(|own| own[at])
            .filter(|own| !own.is_nan())
            .map_or(Ok(usual), |own| whole(own, "capacity", agent))
    };
    market.capacities = market.agents.iter().enumerate().map(capacity).collect::<Result<_>>()?;
    market.check().map(|()| market)
}

//! Results as sentences and tables, for a terminal or a page.

use gumption_agents::{
    Act, Actor, Comparison, End, Ending, Entry, Environment, Memory, Method, Moment, Policy,
    Replay, Report, Score, Success,
    decider::{Turn, Verdict},
    devaluation::{ACTIONS, Group, STATES},
    prediction::Prediction,
    worlds::Cell,
};
use gumption_core::{
    Result, Status,
    words::{counted, figure, number, percent, signed},
};
pub use gumption_report::Table;

fn table(
    header: &[&str],
    figures: impl IntoIterator<Item = usize>,
    rows: Vec<Vec<String>>,
) -> Table {
    let header = header.iter().map(|&own| own.into()).collect();
    Table { header, rows, figures: figures.into_iter().collect(), ..Table::default() }
}

/// A mean and its standard error.
pub fn score(score: Score) -> String {
    match score.error {
        0.0 => figure(score.mean),
        error => format!(
            "{} ± {}",
            figure(score.mean),
            number(format!("{error:.1e}").parse().unwrap_or(error))
        ),
    }
}

fn work(method: Method, steps: u64) -> String {
    let unit = match method {
        Method::ValueIteration => "sweep",
        Method::PolicyIteration => "round",
        Method::Imitation => "gradient step",
        _ => "step",
    };
    counted(steps as usize, unit)
}

/// What training did, a line for each thing.
pub fn report(report: &Report) -> Vec<String> {
    let Report { environment, method, status, .. } = report;
    let ending = match report.ending {
        Ending::Converged => ", and converged",
        Ending::Target => ", and reached the target",
        Ending::Steps => "",
        Ending::Stopped => ", and was cut short",
        Ending::Diverged => ", and diverged; the policy is from before that",
    };
    let (work, seconds) = (work(*method, report.steps), report.training_seconds);
    let mut lines = vec![format!("{environment}: {method} took {work} in {seconds:.2} s{ending}.")];
    let target =
        report.target.map_or(String::new(), |own| format!("; the target is {}", number(own)));
    lines.push(match report.score {
        Some(own) => format!(
            "{status}: reward {} over {}{target}.",
            score(own),
            counted(own.count, "fresh episode")
        ),
        None => format!("{status}: there was no time left to score the policy."),
    });
    lines.extend(report.exact.map(|own| {
        let rival = match *status == Status::Optimal {
            true => "no policy has more".into(),
            false => format!("the best policy has {}", number(own.optimum)),
        };
        format!(
            "Its exact value from the start, at a discount of {}, is {}; {rival}.",
            number(report.discount),
            number(own.value)
        )
    }));
    let plans = |which: &str, Success { starts, solved, optimal }: Success| {
        format!(
            "From {starts} starts that it {which}, {solved} of its plans work and {optimal} are optimal."
        )
    };
    lines.extend(
        report
            .plans
            .iter()
            .flat_map(|own| [plans("never saw", own.unseen), plans("learned from", own.seen)]),
    );
    lines
}

/// A state's number and name, its action, and that action's score.
pub type Decision = (usize, String, usize, f64);

/// What a policy does in each state that is not final, if its world has known transitions.
pub fn decisions(policy: &Policy) -> Result<Vec<Decision>> {
    let Some(world) = policy.open().ok().filter(|_| !policy.has_memory()) else {
        return Ok(Vec::new());
    };
    let (mut actor, mut all) = (Actor::new(policy, Memory::default())?, Vec::new());
    let Some(process) = world.process() else { return Ok(all) };
    for (state, name) in process.states().iter().enumerate().filter(|own| !process.is_final(own.0))
    {
        if let Act::Choice(action) = actor.act(&[state as f32])? {
            all.push((state, name.clone(), action, actor.scores()[action]));
        }
    }
    Ok(all)
}

/// The same as a table.
pub fn policy(policy: &Policy, decisions: &[Decision]) -> Table {
    let heading = match policy.method() {
        Method::Td => "preference",
        Method::Ants => "trail",
        _ => "value",
    };
    let row =
        |own: &Decision| vec![own.1.clone(), policy.spec().actions[own.2].clone(), figure(own.3)];
    table(&["state", "action", heading], [2], decisions.iter().map(row).collect())
}

/// The same as arrows on the map, if there is one.
pub fn arrows(policy: &Policy, decisions: &[Decision]) -> Option<Vec<String>> {
    let grid = policy.world().grid().filter(|_| !decisions.is_empty())?;
    let letter = |cell: &Cell| match cell {
        Cell::Floor | Cell::Start => '.',
        Cell::Wall => '#',
        Cell::Goal => 'G',
        Cell::Hole => 'H',
        Cell::Cliff => 'C',
    };
    let mut letters = Vec::from_iter(grid.cells.iter().map(letter));
    decisions.iter().for_each(|own| letters[own.0] = ['^', '>', 'v', '<'][own.2]);
    Some(letters.chunks(grid.width).map(String::from_iter).collect())
}

/// A row for each method.
pub fn comparison(comparison: &Comparison) -> Table {
    let row = |own: &Entry| {
        let cut = own.runs.iter().filter(|own| own.ending == Ending::Stopped).count();
        vec![
            own.method.to_string(),
            score(own.reward),
            figure(own.reward.range[0]),
            own.solved.map_or("-".into(), |solved| format!("{solved} of {}", own.runs.len())),
            if own.method.needs_transitions() { "-".into() } else { format!("{:.0}", own.steps) },
            format!("{:.3}", own.seconds),
            if cut > 0 { format!("{cut} cut short") } else { String::new() },
        ]
    };
    let goal = if comparison.target.is_some() { "solved" } else { "optimal" };
    table(
        &["method", "reward", "worst seed", goal, "steps", "seconds", ""],
        1..6,
        comparison.methods.iter().map(row).collect(),
    )
}

/// What the figures of a comparison are.
pub fn about(comparison: &Comparison) -> String {
    let seeds = comparison.methods.iter().map(|own| own.runs.len()).max().unwrap_or(0);
    let target = comparison
        .target
        .map_or(String::new(), |own| format!(" Training stops at the target, {}.", number(own)));
    format!(
        "Rewards are from fresh episodes, over {}. Steps and seconds are medians.{target}",
        counted(seeds, "seed")
    )
}

/// How some episodes went.
pub fn replay(replay: &Replay) -> String {
    let ending = match replay.end {
        Some(End::Terminated) => "ended after",
        Some(End::Truncated) => "was truncated after",
        None => "went on beyond",
    };
    format!(
        "Reward {} over {}. The first earned {} and {ending} {}.",
        score(replay.score),
        counted(replay.score.count, "episode"),
        number(replay.rewards[0]),
        counted(replay.trace.len(), "step")
    )
}

const RELIABILITY: &str = "reliability: reflex, habit, model";

fn reliability(verdict: Verdict) -> String {
    let shown = |at: usize| {
        verdict.wishes[at].map_or("   -".into(), |_| format!("{:.2}", verdict.reliability[at]))
    };
    [0, 1, 2].map(shown).join(" ")
}

/// A row for each step of the first episode.
pub fn trace(policy: &Policy, replay: &Replay) -> Table {
    const MOST_SHOWN: usize = 8;
    let (spec, Some(first)) = (policy.spec(), replay.trace.first()) else {
        return Table::default();
    };
    let mut header = vec!["step"];
    match first.state {
        Some(_) => header.push("state"),
        None => header.extend(spec.axes.iter().take(MOST_SHOWN).map(|own| &*own.0)),
    }
    let (action, has_scores) = (header.len(), (1..=MOST_SHOWN).contains(&first.scores.len()));
    header.extend(["action", "reward"]);
    header.extend(spec.actions.iter().filter(|_| has_scores).map(String::as_str));
    let figures =
        (0..header.len()).filter(|&own| own != action && (own != 1 || first.state.is_none()));
    header.extend(first.verdict.iter().flat_map(|_| ["decided by", RELIABILITY]));
    let row = |(at, own): (usize, &Moment)| {
        let mut row = vec![(at + 1).to_string()];
        match &own.state {
            Some(state) => row.push(state.clone()),
            None => {
                row.extend(own.observation.iter().take(MOST_SHOWN).map(|&own| format!("{own:.3}")))
            }
        }
        row.extend([own.action.clone(), number((own.reward * 1e4).round() / 1e4)]);
        row.extend(own.scores.iter().filter(|_| has_scores).map(|&own| figure(own)));
        row.extend(own.verdict.iter().flat_map(|&own| [own.by.to_string(), reliability(own)]));
        row
    };
    table(&header, figures, replay.trace.iter().enumerate().map(row).collect())
}

/// A row for each rule of prediction.
pub fn predictions(all: &[Prediction]) -> Table {
    let row = |own: &Prediction| {
        let errors =
            [own.curve[0].value_error, own.last.value_error, own.last.bellman_error].map(figure);
        let outcome = if own.diverged { "diverged" } else { "bounded" };
        [&[own.method.to_string(), outcome.into(), own.last.steps.to_string()][..], &errors]
            .concat()
    };
    let header =
        ["method", "outcome", "steps", "first value error", "value error", "Bellman error"];
    table(&header, 2..6, all.iter().map(row).collect())
}

/// A row for each group of rats.
pub fn devaluation(groups: &[Group]) -> Table {
    let row = |own: &Group| {
        let shares = [
            own.pressing_before,
            own.pressing_after,
            own.decided_by_habit,
            own.habit_presses,
            own.goal_directed_presses,
        ];
        [own.trials.to_string()].into_iter().chain(shares.map(percent)).collect()
    };
    let header = [
        "trials",
        "press before",
        "press after",
        "habit decides",
        "habit would press",
        "model would press",
    ];
    table(&header, 0..6, groups.iter().map(row).collect())
}

/// A row for each turn of a rat's loop.
pub fn turns(turns: &[Turn]) -> Table {
    let row = |own: &Turn| {
        let exploring = if own.action == own.verdict.action() { "" } else { ", exploring" };
        let by = format!("{}{exploring}", own.verdict.by);
        let [state, action] = [STATES[own.state], ACTIONS[own.action]].map(String::from);
        let errors = own.errors.map(|own| signed((own * 1e3).round() / 1e3));
        [&[state, reliability(own.verdict), by, action, number(own.reward)][..], &errors].concat()
    };
    let header =
        ["state", RELIABILITY, "decided by", "action", "reward", "habit's error", "model's error"];
    table(&header, 4..7, turns.iter().map(row).collect())
}

//! The steps of a plan, as various planners write them.

use gumption_core::{Result, ensure, words::excerpt};

use crate::pddl::{Task, lines};

fn is_number(word: &str) -> bool {
    word.trim().parse::<f64>().is_ok()
}

/// Each step as an action and its arguments, between spaces. Lines of prose are passed over.
pub(crate) fn steps(plan: &str, task: &Task) -> Result<Vec<String>> {
    let mut steps = Vec::new();
    for (number, line) in (1..).zip(lines(plan)) {
        let numbered = line
            .split_once(':')
            .filter(|own| own.0.split_whitespace().last().is_some_and(is_number));
        // A duration in brackets, or a cost in parentheses, may follow.
        let text = numbered.map_or(line, |own| own.1).split('[').next().unwrap_or_default().trim();
        let is_action = |name: &str| task.schemas.iter().any(|own| own.name == name);
        let first = text.split([' ', '\t', '(']).next().unwrap_or_default();
        if text.is_empty() || numbered.is_none() && !first.is_empty() && !is_action(first) {
            continue;
        }
        let is_whole = text.matches('(').count() == text.matches(')').count();
        ensure!(
            is_whole,
            Input,
            "line {number} of the plan, `{}`, lacks a parenthesis",
            excerpt(text)
        );
        for part in text.split(')').filter(|own| !own.trim().is_empty()) {
            let (before, within) = part.split_once('(').unwrap_or((part, ""));
            let is_cost = is_number(within) && before.ends_with(' ');
            let words = [before, if is_cost { "" } else { within }]
                .into_iter()
                .flat_map(|own| own.split([' ', '\t', ',']));
            let step = Vec::from_iter(words.filter(|own| !own.is_empty())).join(" ");
            steps.extend((!step.is_empty()).then_some(step));
        }
    }
    Ok(steps)
}

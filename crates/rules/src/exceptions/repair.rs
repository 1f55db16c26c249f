//! The least change that puts one case right and leaves every earlier case with its rule.

use gumption_core::{Result, Run};
use gumption_model::{
    Row,
    form::{Condition, Test},
};

use super::{Branch, ExceptionModel, all_hold, induce};
use crate::{
    cases::{Cases, tally_of},
    conditions::{merged, round_between},
    tally::{CASES, SUMS, WEIGHT},
};

/// The most rules that are tried for widening. Each try reads the cases that the rule could take.
const WIDENINGS: usize = 4;

impl ExceptionModel {
    pub(super) fn absorb(&mut self, row: Row, y: f64, weight: f64) -> Result<()> {
        let (case, class, classes) = (self.cases.push(row, y, weight), y as usize, self.classes());
        let Self { settings, cases, root, reviewed } = self;
        let mut path = Vec::new();
        let mut rule = &mut *root;
        while let Some(at) = rule.exceptions.iter().position(|exception| exception.takes(row)) {
            path.push(at);
            rule = &mut rule.exceptions[at];
        }
        if rule.class == class {
            rule.hold(case, cases);
            return Ok(());
        }
        let is_twin = |other: &u32| cases.compare(case, *other).is_eq();
        let (mut twins, others): (Vec<u32>, Vec<u32>) =
            rule.cases.iter().copied().partition(is_twin);
        twins.push(case);
        let votes = tally_of(&cases.members(&twins), classes);
        if votes[SUMS + class] <= votes[SUMS + rule.class] {
            rule.hold(case, cases);
            return Ok(());
        }
        let due = settings.review_growth.map(|growth| f64::from(*reviewed) * (1.0 + growth));
        if due.is_some_and(|due| f64::from(cases.len()) >= due) {
            *root = induce::all(cases, classes, settings.max_depth, &Run::default())?;
            *reviewed = cases.len();
            return Ok(());
        }
        if twins.len() == 1 && widen(rule, case, cases) {
            return Ok(());
        }
        rule.tally = tally_of(&cases.members(&others), classes);
        rule.cases = others;
        if rule.cases.is_empty() {
            rule.class = class;
            twins.into_iter().for_each(|twin| rule.hold(twin, cases));
            return Ok(());
        }
        let mut sides = (vec![cases.member(case)], cases.members(&rule.cases));
        let conditions = induce::separate(cases, &mut sides, 1.0, &Run::default())?;
        let unit = rule.tally[WEIGHT] / rule.tally[CASES];
        let conditions = induce::confined(conditions, cases, &cases.members(&twins), unit);
        let mut patch = Branch::new(conditions, class, classes);
        twins.into_iter().for_each(|twin| patch.hold(twin, cases));
        match path.split_last() {
            // A rule at the deepest level can have no exception, so the patch goes before it.
            Some((&at, above)) if path.len() >= settings.max_depth => {
                patch.conditions = merged([rule.conditions.clone(), patch.conditions].concat());
                let parent = above.iter().fold(root, |rule, &at| &mut rule.exceptions[at]);
                parent.exceptions.insert(at, patch);
            }
            _ => rule.exceptions.push(patch),
        }
        Ok(())
    }
}

/// Lets one of a rule's exceptions take a case that fails just one of its conditions, if it would
/// take no other case by that.
fn widen(rule: &mut Branch, case: u32, cases: &Cases) -> bool {
    let (row, class) = (cases.row(case), cases.member(case).class as usize);
    let near_misses = rule.exceptions.iter().enumerate().rev().filter_map(|(at, exception)| {
        let conditions = exception.conditions.iter().enumerate();
        let mut failed = conditions.filter(|(_, test)| !test.holds(row.get(test.feature)));
        let (place, condition) = failed.next().filter(|_| exception.class == class)?;
        if failed.next().is_some() || exception.exceptions.iter().any(|inner| inner.takes(row)) {
            return None;
        }
        let mut wider = exception.conditions.clone();
        wider[place] = admitting(condition.clone(), row.get(condition.feature))?;
        Some((at, wider))
    });
    let harmless = near_misses.take(WIDENINGS).find(|(at, wider)| {
        let later = rule.exceptions[at + 1..].iter().flat_map(Branch::within);
        let mut exposed = rule.cases.iter().chain(later.flat_map(|(branch, _)| &branch.cases));
        !exposed.any(|&other| all_hold(wider, cases.row(other)))
    });
    let Some((at, wider)) = harmless else { return false };
    rule.exceptions[at].conditions = wider;
    rule.exceptions[at].hold(case, cases);
    true
}

/// A condition loosened just enough to hold for a cell, with a little more to keep a round limit.
fn admitting(mut condition: Condition, cell: f64) -> Option<Condition> {
    match &mut condition.test {
        _ if cell.is_nan() => condition.missing = true,
        Test::AtMost(limit) => *limit = round_between(cell, cell + (cell - *limit) / 4.0),
        Test::Above(limit) => {
            *limit = round_between((cell - (*limit - cell) / 4.0).min(cell.next_down()), cell);
        }
        // No value at all asks whether the cell is missing, perhaps of a number.
        Test::OneOf(values) if values.is_empty() => return None,
        Test::OneOf(values) => values.insert(values.partition_point(|&value| value < cell), cell),
        Test::NoneOf(values) => values.retain(|&value| value != cell),
    }
    let is_finite = !matches!(condition.test, Test::AtMost(x) | Test::Above(x) if !x.is_finite());
    is_finite.then_some(condition)
}

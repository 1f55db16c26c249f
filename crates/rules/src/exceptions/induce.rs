//! Rules for many cases at once: cover what a rule gets wrong, then what those exceptions do.

use gumption_core::{Result, Run};
use gumption_model::form::{Condition, Test};

use super::{Branch, all_hold};
use crate::{
    cases::{Cases, Member, tally_of},
    conditions::merged,
    histogram::Cut,
    tally::{self, SUMS, WEIGHT},
};

/// A condition is chosen on at most this many cases of each side.
const SAMPLE: usize = 256;
/// A rule that may have exceptions is finished once this share of its weight is in its class.
const ENOUGH_PRECISION: f64 = 0.8;
/// Of the classes that a rule gets wrong, this many of the heaviest compete for the next exception.
const CLASSES_TRIED: usize = 3;
/// A rule is confined if it has less than this share of the weight of an average case.
const NEGLIGIBLE: f64 = 0.05;

/// The default rule for all the cases, with exceptions nested at most `levels` deep.
pub fn all(cases: &Cases, classes: usize, levels: usize, run: &Run) -> Result<Branch> {
    let order = cases.by_cells(run)?;
    // Cases with the same cells cannot be parted, so one stands for their heaviest class.
    let mut twins_of = vec![&[][..]; order.len()];
    let distinct = order.chunk_by(|&a, &b| cases.compare(a, b).is_eq()).map(|twins| {
        twins_of[twins[0] as usize] = twins;
        let tally = tally_of(&cases.members(twins), classes);
        let class = tally::largest(&tally[SUMS..]) as u32;
        run.check().map(|()| Member { case: twins[0], class, weight: tally[WEIGHT] })
    });
    let mut distinct: Vec<Member> = distinct.collect::<Result<_>>()?;
    distinct.sort_unstable_by_key(|member| member.case);
    let tally = tally_of(&distinct, classes);
    let (class, unit) = (tally::largest(&tally[SUMS..]), tally[WEIGHT] / f64::from(cases.len()));
    let mut root = Branch::new(Vec::new(), class, classes);

    Inducer { cases, twins_of, classes, unit, run }.correct(&mut root, distinct, levels)?;
    Ok(root)
}

struct Inducer<'a> {
    cases: &'a Cases,
    /// The cases for which each member stands.
    twins_of: Vec<&'a [u32]>,
    classes: usize,
    /// The weight of an average case.
    unit: f64,
    run: &'a Run,
}

impl Inducer<'_> {
    /// The class and conditions of the most telling exception to `usual`, if any member needs one.
    fn exception(
        &self,
        usual: usize,
        members: &[Member],
        levels: usize,
    ) -> Result<Option<(usize, Vec<Condition>)>> {
        let all = tally_of(members, self.classes);
        let mut wrong =
            Vec::from_iter((0..self.classes).filter(|&c| c != usual && all[SUMS + c] > 0.0));
        wrong.sort_by(|a, b| all[SUMS + b].total_cmp(&all[SUMS + a]));
        let precision = if levels > 1 { ENOUGH_PRECISION } else { 1.0 };
        let (mut rules, mut gains) = (Vec::new(), Vec::new());
        for class in wrong.into_iter().take(CLASSES_TRIED) {
            let mut sides = members.iter().partition(|member| member.class as usize == class);
            rules.push((class, separate(self.cases, &mut sides, precision, self.run)?));
            let [right, wrong] =
                [sides.0, sides.1].map(|side| tally_of(&side, self.classes)[WEIGHT]);
            gains.push(foil_gain(right, right + wrong, all[SUMS + class] / all[WEIGHT]));
        }
        Ok(rules.into_iter().nth(tally::largest(&gains)))
    }

    /// Gives a rule exceptions until it is right about the rest of the members, and then those.
    fn correct(&self, rule: &mut Branch, mut members: Vec<Member>, levels: usize) -> Result<()> {
        while levels > 0
            && let Some((class, conditions)) = self.exception(rule.class, &members, levels)?
        {
            let is_taken = |member: &mut Member| all_hold(&conditions, self.cases.row(member.case));
            let taken: Vec<Member> = members.extract_if(.., is_taken).collect();
            let conditions = confined(conditions, self.cases, &taken, self.unit);
            let mut exception = Branch::new(conditions, class, self.classes);
            self.correct(&mut exception, taken, levels - 1)?;
            rule.exceptions.push(exception);
        }
        let held = members.iter().flat_map(|member| self.twins_of[member.case as usize]);
        held.for_each(|&case| rule.hold(case, self.cases));
        Ok(())
    }
}

/// Conditions, chosen by FOIL gain, that keep some of the wanted members, and so few of the others
/// that the wanted have this share of the weight. The members that fail are dropped. No wanted
/// member may have a twin among the others.
pub fn separate(
    cases: &Cases,
    (wanted, others): &mut (Vec<Member>, Vec<Member>),
    precision: f64,
    run: &Run,
) -> Result<Vec<Condition>> {
    let mut conditions = Vec::new();
    while !others.is_empty() {
        let mut members: Vec<Member> = sample(others, 0).chain(sample(wanted, 1)).collect();
        // Whole numbers subtract exactly, so no side can seem to hold a member that it lacks.
        let heaviest = members.iter().fold(0.0, |most, member| member.weight.max(most));
        members.iter_mut().for_each(|m| m.weight = (m.weight / heaviest * 1e9).ceil().max(1.0));
        let whole = tally_of(&members, 2);
        let share = whole[SUMS + 1] / whole[WEIGHT];
        if !conditions.is_empty() && precision < 1.0 && share >= precision {
            break;
        }
        let Some(condition) = best_condition(cases, &members, &whole, run)? else { break };
        for side in [&mut *wanted, &mut *others] {
            side.retain(|member| condition.holds(cases.row(member.case).get(condition.feature)));
        }
        conditions.push(condition);
    }
    Ok(merged(conditions))
}

/// The conditions of a rule for these members. If they weigh next to nothing against `unit`, it may
/// not generalise: its numbers are kept to their ranges.
pub fn confined(
    rule: Vec<Condition>,
    cases: &Cases,
    taken: &[Member],
    unit: f64,
) -> Vec<Condition> {
    if taken.iter().map(|member| member.weight).sum::<f64>() >= NEGLIGIBLE * unit {
        return rule;
    }
    let numbers = rule.iter().map(|test| test.feature).filter(|&j| !cases.is_category(j));
    let limits = numbers.flat_map(|feature| {
        let cells = taken.iter().map(|member| cases.row(member.case).get(feature));
        let low = cells.clone().fold(f64::NAN, f64::min).next_down();
        let high = cells.fold(f64::NAN, f64::max);
        let tests = [(low, Test::Above(low)), (high, Test::AtMost(high))];
        let tests = tests.into_iter().filter(|test| test.0.is_finite());
        tests.map(move |(_, test)| Condition { feature, test, missing: true })
    });
    merged(rule.iter().cloned().chain(limits))
}

/// What it tells to find `right` of `covered` where that class's share was `before`.
fn foil_gain(right: f64, covered: f64, before: f64) -> f64 {
    right * (right / covered / before).ln()
}

/// Evenly spaced members as one class, weighted to stand for all of them.
fn sample(members: &[Member], class: u32) -> impl Iterator<Item = Member> {
    let stride = members.len().div_ceil(SAMPLE).max(1);
    let scale = members.len() as f64 / members.len().div_ceil(stride) as f64;
    members.iter().step_by(stride).map(move |m| Member { class, weight: m.weight * scale, ..*m })
}

/// The best condition that keeps a member of class 1 and sheds a member of either class.
fn best_condition(
    cases: &Cases,
    members: &[Member],
    whole: &[f64],
    run: &Run,
) -> Result<Option<Condition>> {
    let before = whole[SUMS + 1] / whole[WEIGHT];
    let most_a_case = -before.ln();
    let (mut best, mut failing): (Option<(Cut, bool, f64)>, _) = (None, whole.to_vec());
    cases.each_cut(members, whole, run, |cut, passing| {
        tally::write_rest(&mut failing, whole, passing);
        for (side, passes) in [(passing, true), (&failing[..], false)] {
            let kept = side[SUMS + 1];
            let to_beat = best.map_or(f64::MIN, |best| best.2);
            if kept > 0.0 && kept * most_a_case > to_beat {
                let gain = foil_gain(kept, side[WEIGHT], before);
                if gain > to_beat {
                    best = Some((cut, passes, gain));
                }
            }
        }
    })?;
    Ok(best.map(|(cut, passes, _)| {
        let condition = cut.question().condition();
        if passes { condition } else { condition.negated() }
    }))
}

//! From a target to classes in order, and from their rules to a list that can be read.

use gumption_core::{Result, Run};
use gumption_model::{
    Fold, Task,
    bins::Binning,
    form::{Condition, Rule, Test},
};

use super::{
    RuleList,
    cover::{Conjunction, Coverer, covered},
    search::Search,
    table::Table,
};
use crate::{
    conditions::{merged, round_between},
    rows::Rows,
    tally::{self, Smoother, WEIGHT},
};

/// The cases that the average of all rows counts for in a rule's outputs.
const PRIOR_CASES: f64 = 3.0;
/// How many even shares of the limit on rules one class may take.
const GENEROSITY: usize = 4;

/// The bands into which a numeric target is cut.
pub fn bands(rows: usize) -> usize {
    (rows.isqrt() / 4).clamp(2, 10)
}

pub fn fit(settings: &RuleList, fold: &Fold, run: &Run) -> Result<Vec<Rule>> {
    let (table, weights) = (Table::new(fold, run)?, evidence(fold));
    let (ranks, sizes) = ranked_classes(fold, &weights);
    // Rules for each class but the last, and the errors that each saves, with its class's rank.
    // What a class leaves of its quota may pass to the next.
    let cover = |quotas: &[usize], passes_on: bool| -> Result<_> {
        let (mut open, mut spare) = (table.all.clone(), 0);
        let (mut rules, mut profits) = (Vec::new(), Vec::new());
        for (rank, &quota) in quotas.iter().enumerate() {
            run.check()?;
            if quota + spare == 0 || sizes[rank] == 0.0 {
                continue;
            }
            // A row that the rules of its own band missed is best placed in the next.
            let wanted = if fold.data.task() == Task::Regression { 0 } else { rank }..=rank;
            let positives = Rows::such_that(ranks.len(), |row| wanted.contains(&ranks[row]));
            let odds = sizes[rank] / sizes[rank + 1..].iter().sum::<f64>();
            let discount = odds.min(1.0).powf(settings.balance);
            let search = Search::new(&table, &positives, &weights, discount, run);
            let coverer = Coverer::new(search, settings, &open, run.rng(rank as u64));
            let (found, saved) = coverer.learn(quota + spare)?;
            spare = if passes_on { quota + spare - found.len() } else { 0 };
            profits.extend(saved.into_iter().map(|profit| (profit, rank)));
            for rule in found {
                open = open.clone().without(&covered(&rule, &open));
                rules.push(rule);
            }
        }
        Ok((rules, profits))
    };
    // A generous first try shows where rules do most good, and mostly fits as it is.
    let (limit, classes) = (settings.max_rules.unwrap_or(usize::MAX).min(ranks.len()), sizes.len());
    let share = (GENEROSITY * limit).div_ceil(classes);
    let mut quotas =
        vec![if settings.max_rules.is_some() { share.min(limit) } else { limit }; classes - 1];
    let (mut rules, mut profits) = cover(&quotas, false)?;
    if rules.len() > limit {
        profits.sort_by(|a, b| b.0.total_cmp(&a.0));
        quotas.fill(0);
        profits[..limit].iter().for_each(|&(_, rank)| quotas[rank] += 1);
        rules = cover(&quotas, true)?.0;
    }
    written_out(&table, &rules, fold, run)
}

/// The weights, scaled so that their sum is the number of equal rows that would tell as much.
fn evidence(fold: &Fold) -> Vec<f64> {
    let weights = fold.train.iter().map(|&row| fold.data.weight(row));
    let heaviest = weights.clone().fold(0.0, f64::max);
    let weights = weights.map(|weight| weight / heaviest);
    let scale = weights.clone().sum::<f64>() / weights.clone().map(|w| w * w).sum::<f64>();
    weights.map(|weight| weight * scale).collect()
}

/// The rank of each row's class, and the weight at each rank. The rarest class comes first; of a
/// numeric target, the highest band.
fn ranked_classes(fold: &Fold, weights: &[f64]) -> (Vec<usize>, Vec<f64>) {
    let y = fold.train.iter().map(|&row| fold.data.y[row as usize]);
    let (ranks, classes): (Vec<usize>, usize) = match fold.data.task() {
        Task::Regression => {
            let binning = Binning::quantiles(y.clone().collect(), 0, bands(weights.len()));
            let bands = binning.code_count() - 1;
            (y.map(|y| bands - usize::from(binning.code(y))).collect(), bands)
        }
        Task::Classes(classes) => {
            let shares = fold.data.average(fold.train);
            // Of two equal classes, people expect rules for the second.
            let mut order: Vec<usize> = (0..classes).rev().collect();
            order.sort_by(|&a, &b| shares[a].total_cmp(&shares[b]));
            let mut rank_of = vec![0; classes];
            order.into_iter().enumerate().for_each(|(rank, class)| rank_of[class] = rank);
            (y.map(|y| rank_of[y as usize]).collect(), classes)
        }
    };
    let mut sizes = vec![0.0; classes];
    ranks.iter().zip(weights).for_each(|(&rank, weight)| sizes[rank] += weight);
    (ranks, sizes)
}

/// The rules and a default, each with the outputs of the rows that it is the first to take.
fn written_out(table: &Table, rules: &[Conjunction], fold: &Fold, run: &Run) -> Result<Vec<Rule>> {
    let Fold { data, train, .. } = *fold;
    let tally_of = |rows: &Rows| {
        let mut tally = tally::empty(data.task().outputs());
        for row in rows.iter().map(|at| train[at]) {
            tally::add_case(&mut tally, data.y[row as usize], data.weight(row));
        }
        tally
    };
    let smoother = Smoother::new(&tally_of(&table.all), PRIOR_CASES);
    let (mut open, mut list) = (table.all.clone(), Vec::new());
    for rule in rules.iter().chain([&Vec::new()]) {
        run.check()?;
        let conditions = rule.iter().map(|clause| {
            let condition = table.condition(clause.literal);
            let cells = open.iter().map(|at| data.x.row(train[at] as usize).get(condition.feature));
            run.check().map(|()| rounded(condition.clone(), cells))
        });
        let conditions = merged(conditions.collect::<Result<Vec<_>>>()?);
        let taken = covered(rule, &open);
        let (tally, mut outputs) = (tally_of(&taken), smoother.average.clone());
        smoother.refine(&mut outputs, &tally, tally[WEIGHT]);
        list.push(Rule { conditions, outputs, coverage: tally[WEIGHT], exceptions: Vec::new() });
        open = open.without(&taken);
    }
    Ok(list)
}

/// A condition with the roundest threshold that parts these cells in the same way.
pub(super) fn rounded(mut condition: Condition, cells: impl Iterator<Item = f64>) -> Condition {
    if let Test::AtMost(limit) | Test::Above(limit) = &mut condition.test {
        let (mut low, mut high) = (f64::NEG_INFINITY, f64::INFINITY);
        for cell in cells {
            if cell <= *limit { low = low.max(cell) } else { high = high.min(cell) }
        }
        if low.is_finite() && high.is_finite() {
            *limit = round_between(low, high);
        }
    }
    condition
}

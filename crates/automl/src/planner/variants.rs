//! Boosters made to suit the table, or the time that is left.

use gumption_boost::Loss;
use gumption_model::{Dataset, Shape, Task, metrics::Metric};

use super::Request;
use crate::{Aids, Recipe, derived};

/// A recipe, with its place in the queue.
pub(super) type Entry = (u32, Recipe, Aids);

/// Whether a recipe may be given derived features.
pub(super) fn may_derive(recipe: &Recipe, request: &Request, data: &Dataset) -> bool {
    recipe.family() == "boosting" && request.is_open() && derived::is_possible(data)
}

/// Whether the target is never negative and has a long tail, as prices and counts do.
fn is_skewed(data: &Dataset) -> bool {
    let mean = data.y.iter().sum::<f64>() / data.rows() as f64;
    let moment =
        |power| data.y.iter().map(|y| (y - mean).powi(power)).sum::<f64>() / data.rows() as f64;
    data.task() == Task::Regression
        && data.y.iter().all(|&y| y >= 0.0)
        && moment(3) > 0.8 * moment(2).powf(1.5)
}

/// Variants of the first thorough entry of each kind of booster.
pub(super) fn variants(entries: &[Entry], request: &Request, data: &Dataset) -> Vec<Entry> {
    let first = |name| {
        let thorough = entries.iter().filter(|own| own.0 > 0 && own.1.name() == name);
        thorough.min_by_key(|own| own.0).cloned()
    };
    let mut more = Vec::new();
    for (name, place) in [("boosting", 19), ("oblivious_boosting", 33)] {
        let entry = first(name).filter(|own| may_derive(&own.1, request, data));
        more.extend(entry.map(|(_, recipe, aids)| (place, recipe, Aids { derived: true, ..aids })));
    }
    let wants_mean = matches!(request.metric, Metric::Rmse | Metric::R2);
    if let Some((_, Recipe::Boosting(mut booster), aids)) = first("boosting")
        && wants_mean
        && request.is_open()
        && request.settings.is_empty()
        && is_skewed(data)
    {
        booster.0.loss = Loss::Poisson;
        more.push((13, Recipe::Boosting(booster), aids));
    }
    more
}

/// A booster at a rate that needs only this share of its seconds. Other recipes have no such dial.
pub(super) fn hurried(recipe: &Recipe, shape: &Shape, share: f64) -> Option<Recipe> {
    let seconds = share * recipe.cost(shape).seconds;
    match recipe {
        Recipe::Boosting(own) => Some(Recipe::Boosting(own.hurried(shape, seconds))),
        Recipe::ObliviousBoosting(own) => {
            Some(Recipe::ObliviousBoosting(own.hurried(shape, seconds)))
        }
        _ => None,
    }
}

//! Error rates within groups of rows, so that a model that is worse for some of them shows it.

use std::collections::BTreeMap;

use gumption_automl::Validation;
use gumption_core::words::number;
use gumption_model::{
    Task,
    bins::Binning,
    metrics::{Metric, Truth},
};
use serde::Serialize;

/// A number column with more distinct values than this is cut into this many bands.
const MOST_VALUES: usize = 12;
const BANDS: usize = 5;

/// What puts each row in its group.
#[derive(Debug, Clone)]
pub enum Membership {
    /// A label, if it has one.
    Labels(Vec<Option<String>>),
    /// A number, or NaN.
    Numbers(Vec<f64>),
}

/// One figure for one group.
#[derive(Debug, Clone, Serialize)]
pub struct Rate {
    /// What is measured.
    pub name: &'static str,
    /// The figure, unless the group has no row that it applies to.
    pub value: Option<f64>,
    /// Its 95% interval.
    pub interval: Option<[f64; 2]>,
}

/// The rows that share a value, or a band of values.
#[derive(Debug, Clone, Serialize)]
pub struct Group {
    /// That value.
    pub group: String,
    /// How many have a known answer.
    pub rows: usize,
    /// The same figures for every group.
    pub rates: Vec<Rate>,
}

/// A model's errors by the groups of one column.
#[derive(Debug, Clone, Serialize)]
pub struct GroupScores {
    /// The column.
    pub column: String,
    /// Its groups, in order.
    pub groups: Vec<Group>,
}

impl Membership {
    /// Each group's name and rows.
    fn groups(&self) -> Vec<(String, Vec<usize>)> {
        fn by<K: Ord>(
            keys: impl Iterator<Item = Option<K>>,
            name: impl Fn(K) -> String,
        ) -> Vec<(String, Vec<usize>)> {
            let mut groups = BTreeMap::<_, Vec<usize>>::new();
            keys.enumerate()
                .for_each(|(row, key)| groups.entry((key.is_none(), key)).or_default().push(row));
            groups
                .into_iter()
                .map(|((_, key), rows)| (key.map_or("(missing)".into(), &name), rows))
                .collect()
        }
        let numbers = match self {
            Self::Labels(labels) => return by(labels.iter().map(Option::as_ref), String::clone),
            Self::Numbers(numbers) => numbers,
        };
        let mut values = Vec::from_iter(numbers.iter().copied().filter(|value| !value.is_nan()));
        values.sort_unstable_by(f64::total_cmp);
        values.dedup();
        let bins = if values.len() > MOST_VALUES { BANDS } else { MOST_VALUES };
        let edges = Binning::quantile_edges(numbers.clone(), 0, bins);
        let band = |value: f64| edges.partition_point(|&edge| edge < value);
        by(numbers.iter().map(|&value| (!value.is_nan()).then(|| band(value))), |at| {
            let [start, end] =
                [at, at + 1].map(|at| values.partition_point(|&value| band(value) < at));
            let [low, high] = [values[start], values[end - 1]].map(number);
            if start + 1 == end { low } else { format!("{low} to {high}") }
        })
    }
}

/// The share of trials that succeed, with Wilson's interval.
fn share(name: &'static str, trials: impl Iterator<Item = bool>) -> Rate {
    const Z: f64 = 1.959964;
    let (hits, n) = trials.fold((0.0, 0.0), |(hits, n), hit| (hits + f64::from(hit), n + 1.0));
    let (middle, margin) = (hits + Z * Z / 2.0, Z * (hits * (n - hits) / n + Z * Z / 4.0).sqrt());
    let interval =
        [middle - margin, middle + margin].map(|limit| (limit / (n + Z * Z)).clamp(0.0, 1.0));
    Rate { name, value: (n > 0.0).then(|| hits / n), interval: (n > 0.0).then_some(interval) }
}

impl GroupScores {
    /// Scores answers by the group of each of their rows.
    pub fn new(column: &str, membership: &Membership, answers: &Validation) -> Self {
        let group = |(group, rows): (String, Vec<usize>)| Group {
            group,
            rows: rows.len(),
            rates: rates(&rows, answers),
        };
        Self { column: column.into(), groups: membership.groups().into_iter().map(group).collect() }
    }
}

fn rates(rows: &[usize], Validation { truth, outputs, decisions }: &Validation) -> Vec<Rate> {
    if truth.task == Task::Regression {
        let (y, outputs): (Vec<f64>, Vec<f64>) =
            rows.iter().map(|&row| (truth.y[row], outputs[row])).unzip();
        let errors = || outputs.iter().zip(&y).map(|(output, y)| output - y);
        let (n, mean) = (y.len() as f64, errors().sum::<f64>() / y.len() as f64);
        let margin = 1.96
            * (errors().map(|error| (error - mean).powi(2)).sum::<f64>() / n / (n - 1.0)).sqrt();
        let interval = margin.is_finite().then_some([mean - margin, mean + margin]);
        let own = Truth::new(truth.task, 0, y, vec![1.0; rows.len()], None);
        let rate = |name, metric| {
            let estimate = own.estimate(metric, &outputs, &[]);
            Rate {
                name,
                value: estimate.map(|own| own.score),
                interval: estimate.and_then(|own| own.interval),
            }
        };
        return vec![
            rate("mae", Metric::Mae),
            rate("rmse", Metric::Rmse),
            Rate { name: "mean_error", value: Some(mean), interval },
        ];
    }
    let pairs = || rows.iter().map(|&row| [truth.y[row] as usize, decisions[row] as usize]);
    let mut rates = vec![share("error_rate", pairs().map(|[actual, decided]| actual != decided))];
    if truth.task == Task::Classes(2) {
        let pairs = || pairs().map(|pair| pair.map(|class| class == truth.positive));
        rates.extend([
            share("false_positive_rate", pairs().filter(|pair| !pair[0]).map(|pair| pair[1])),
            share("false_negative_rate", pairs().filter(|pair| pair[0]).map(|pair| !pair[1])),
            share("predicted_positive", pairs().map(|pair| pair[1])),
            share("actually_positive", pairs().map(|pair| pair[0])),
        ]);
    }
    rates
}

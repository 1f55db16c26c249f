//! How a model's answers compare with the right ones.

use gumption_automl::Validation;
use gumption_core::words::{figure, interval, number};
use gumption_model::{Target, Task, metrics::Metric};
use gumption_report::{Block, Chart, Grid, Mark, Page, Series};
use rayon::prelude::*;

/// Charts are drawn from about so many rows, or points, at most.
const MOST_ROWS: usize = 50_000;
const CLOUD_POINTS: usize = 1500;
const CURVE_POINTS: f64 = 400.0;
/// The commonest classes get a curve each, and a place in the confusion matrix.
const CLASS_CURVES: usize = 8;
const CONFUSED_CLASSES: usize = 40;

/// A probability, whether the row is of its class, and the row's weight.
type Scored = (f64, bool, f64);

pub fn add(page: &mut Page, target: &Target, answers: &Validation, rows_are: &str) {
    let Validation { truth, outputs, decisions } = answers;
    let facts = Metric::usual(truth.task).into_par_iter().filter_map(|metric| {
        let estimate = truth.estimate(metric, outputs, decisions)?;
        Some([metric.to_string(), figure(estimate.score), interval(estimate.interval)])
    });
    let charts = if truth.task == Task::Regression {
        residuals(target, answers)
    } else {
        classes(target, answers)
    };
    let positive = target
        .positive_class()
        .map_or(String::new(), |class| format!(" The positive class is “{class}”."));
    let about =
        format!("Scores with their 95% intervals, on {} {rows_are}.{positive}", truth.y.len());
    page.section(
        "How well it does",
        &about,
        [Block::Facts(facts.collect())].into_iter().chain(charts).collect(),
    );
}

fn diagonal([low, high]: [f64; 2]) -> Series {
    Series::new("", Mark::Guide, vec![[low, low], [high, high]])
}

fn residuals(target: &Target, Validation { truth, outputs, .. }: &Validation) -> Vec<Block> {
    const BINS: f64 = 40.0;
    let pairs = |most: usize| {
        outputs.iter().zip(&truth.y).step_by(outputs.len().div_ceil(most)).map(|(&p, &y)| [p, y])
    };
    let ends = pairs(CLOUD_POINTS)
        .fold([f64::MAX, f64::MIN], |[low, high], [p, _]| [low.min(p), high.max(p)]);
    let (name, error) = (&target.column, "actual − predicted");
    let fit = vec![diagonal(ends), Series::new("", Mark::Cloud, pairs(CLOUD_POINTS).collect())];
    let level = Series::new("", Mark::Guide, ends.map(|end| [end, 0.0]).into());
    let misses = vec![
        level,
        Series::new("", Mark::Cloud, pairs(CLOUD_POINTS).map(|[p, y]| [p, y - p]).collect()),
    ];

    let mut errors: Vec<f64> = pairs(MOST_ROWS).map(|[p, y]| y - p).collect();
    errors.sort_unstable_by(f64::total_cmp);
    let (count, tail) = (errors.len() as f64, errors.len() / 200);
    let (low, high, bins) =
        (errors[tail], errors[errors.len() - 1 - tail], count.sqrt().ceil().min(BINS));
    let edge = |at: usize| low + (high - low) * at as f64 / bins;
    let below = |at: usize| {
        errors.partition_point(|&own| own < edge(at) || (at == bins as usize && own == high))
    };
    let steps = (0..bins as usize).flat_map(|at| {
        let share = 100.0 * (below(at + 1) - below(at)) as f64 / count;
        [[edge(at), share], [edge(at + 1), share]]
    });
    let outline = [[low, 0.0]].into_iter().chain(steps).chain([[high, 0.0]]).collect();
    let charts = [
        Chart::new(
            "Actual against predicted",
            &format!("predicted {name}"),
            &format!("actual {name}"),
            fit,
        ),
        Chart::new("Residuals", &format!("predicted {name}"), error, misses),
        Chart::new(
            "Spread of the residuals",
            error,
            "% of rows",
            vec![Series::new("", Mark::Line, outline)],
        ),
    ];
    charts.map(Block::Chart).into()
}

/// At each threshold, the shares of the negatives and of the positives above it, and the precision.
fn sweep(rows: &[Scored]) -> Vec<[f64; 3]> {
    let total =
        |wanted: bool| rows.iter().filter(|row| row.1 == wanted).map(|row| row.2).sum::<f64>();
    let (totals, mut above, mut points) =
        ([total(false), total(true)], [0.0; 2], Vec::<[f64; 3]>::new());
    let mut ties = rows.chunk_by(|a, b| a.0 == b.0).rev().peekable();
    while let Some(tied) = ties.next() {
        tied.iter().for_each(|row| above[usize::from(row.1)] += row.2);
        let point = [above[0] / totals[0], above[1] / totals[1], above[1] / (above[0] + above[1])];
        let is_apart = |last: &[f64; 3]| {
            last.iter().zip(point).any(|(a, b)| (a - b).abs() * CURVE_POINTS >= 1.0)
        };
        if point.iter().all(|own| own.is_finite())
            && (points.last().is_none_or(is_apart) || ties.peek().is_none())
        {
            points.push(point);
        }
    }
    points
}

/// For each band of probability with enough rows, its mean and the share of them that came true.
fn calibration(rows: &[Scored]) -> Vec<[f64; 2]> {
    let (fewest, mut rest, mut points) = ((rows.len() / 4).clamp(1, 25), rows, Vec::new());
    while let Some(first) = rest.first() {
        let end = rest
            .partition_point(|row| (row.0 * 10.0).floor() <= (first.0 * 10.0).floor())
            .max(fewest);
        let band;
        (band, rest) = rest.split_at(if rest.len() < end + fewest { rest.len() } else { end });
        let mean = |of: fn(&Scored) -> f64| {
            band.iter().map(|row| row.2 * of(row)).sum::<f64>()
                / band.iter().map(|row| row.2).sum::<f64>()
        };
        points.extend(
            Some([mean(|row| row.0), mean(|row| row.1.into())])
                .filter(|point| point[0].is_finite()),
        );
    }
    points
}

fn classes(target: &Target, Validation { truth, outputs, decisions }: &Validation) -> Vec<Block> {
    let (names, confusion) = (&target.classes, truth.confusion(decisions));
    let commonest = |most: usize| {
        let mut classes: Vec<usize> = (0..names.len()).collect();
        classes.sort_by(|&a, &b| {
            confusion[b].iter().sum::<f64>().total_cmp(&confusion[a].iter().sum())
        });
        classes.truncate(most);
        classes.sort_unstable();
        classes
    };
    let cut = |most: usize| {
        if names.len() > most { format!("The {most} commonest classes. ") } else { String::new() }
    };
    let scored = |class: usize, row: usize| {
        (outputs[row * names.len() + class], truth.y[row] as usize == class, truth.weights[row])
    };
    let sorted = |class_of: &dyn Fn(usize) -> usize| {
        let rows = (0..truth.y.len()).step_by(truth.y.len().div_ceil(MOST_ROWS));
        let mut rows: Vec<Scored> = rows.map(|row| scored(class_of(row), row)).collect();
        rows.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        rows
    };
    let (mut roc, mut precision) = (vec![diagonal([0.0, 1.0])], Vec::new());
    for class in if names.len() == 2 { vec![target.positive] } else { commonest(CLASS_CURVES) } {
        let points = sweep(&sorted(&|_| class));
        let rates = [[0.0; 2]].into_iter().chain(points.iter().map(|p| [p[0], p[1]]));
        roc.push(Series::new(&names[class], Mark::Line, rates.collect()));
        // Precision holds until the next threshold; a slope between two would flatter it.
        let recalls = [0.0].into_iter().chain(points.iter().map(|p| p[1]));
        let steps = recalls.zip(&points).flat_map(|(from, p)| [[from, p[2]], [p[1], p[2]]]);
        precision.push(Series::new(&names[class], Mark::Line, steps.collect()));
    }
    let (claim, rows) = match names.len() {
        2 => ("probability of the positive class", sorted(&|_| target.positive)),
        _ => ("probability of the answer given", sorted(&|row| decisions[row] as usize)),
    };
    let honesty = vec![diagonal([0.0, 1.0]), Series::new("", Mark::DottedLine, calibration(&rows))];
    let charts = [
        Chart {
            note: cut(CLASS_CURVES),
            ..Chart::new("ROC", "false positive rate", "true positive rate", roc)
        },
        Chart {
            note: cut(CLASS_CURVES),
            reach: vec![0.0, 1.0],
            ..Chart::new("Precision and recall", "recall", "precision", precision)
        },
        Chart {
            note: "On the diagonal, a probability means what it says.".into(),
            ..Chart::new("Calibration", claim, "share that came true", honesty)
        },
    ];

    let shown = commonest(CONFUSED_CLASSES);
    let cells = shown.iter().flat_map(|&actual| {
        let (row, total) =
            (&confusion[actual], confusion[actual].iter().sum::<f64>().max(f64::MIN_POSITIVE));
        let text =
            |weight: f64| if weight.fract() == 0.0 { number(weight) } else { figure(weight) };
        shown.iter().map(move |&answer| (row[answer] / total, text(row[answer])))
    });
    let labels: Vec<String> = shown.iter().map(|&class| names[class].clone()).collect();
    let grid = Grid {
        title: "Confusion".into(),
        axes: ["predicted".into(), "actual".into()],
        labels: [labels.clone(), labels],
        cells: cells.collect(),
        note: cut(CONFUSED_CLASSES) + "Shaded by the share of each actual class.",
    };
    charts.map(Block::Chart).into_iter().chain([Block::Grid(grid)]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// scikit-learn's example for `roc_curve` and `precision_recall_curve`.
    #[test]
    fn curves_pass_through_the_published_points() {
        let rows = [(0.1, false, 1.0), (0.35, true, 1.0), (0.4, false, 1.0), (0.8, true, 1.0)];
        let expected = [[0.0, 0.5, 1.0], [0.5, 0.5, 0.5], [0.5, 1.0, 2.0 / 3.0], [1.0, 1.0, 0.5]];
        assert_eq!(sweep(&rows), expected);
    }

    #[test]
    fn calibration_is_the_share_that_came_true_in_each_band() {
        let rows =
            (0..200).map(|at| if at < 100 { (0.25, at < 10, 1.0) } else { (0.75, at < 190, 1.0) });
        assert_eq!(calibration(&rows.collect::<Vec<_>>()), [[0.25, 0.1], [0.75, 0.9]]);
    }
}

//! Reasons to doubt a score, in words.

use gumption_automl::diagnosis;
use gumption_core::Run;
use gumption_model::{Dataset, Encoder, Target};
use gumption_table::{Column, Kind, Table};

/// What the user should hear about the rows of `table`, which `encoder` made into `data`.
pub(crate) fn warnings(
    table: &Table,
    encoder: &Encoder,
    target: &Target,
    data: &Dataset,
    run: &Run,
) -> Vec<String> {
    const MOST_NAMED: usize = 5;
    let sources: Vec<&str> = encoder.sources().collect();
    let mut giveaways: Vec<&str> =
        diagnosis::giveaways(data, run).into_iter().map(|at| sources[at]).collect();
    giveaways.dedup();
    let leak = |name: &&str| {
        format!(
            "`{name}` alone gives the target away; if it will not be known at prediction time, leave it out with --ignore"
        )
    };
    let mut warnings: Vec<String> = giveaways.iter().take(MOST_NAMED).map(leak).collect();

    if data.times.is_none() && data.groups.is_none() {
        let is_in_order = |column: &&Column| {
            let dates = (column.kind == Kind::Date).then(|| column.values.to_numbers()).flatten();
            dates.is_some_and(|dates| {
                dates.first() != dates.last()
                    && (dates.is_sorted() || dates.iter().rev().is_sorted())
            })
        };
        if let Some(Column { name, .. }) = table.columns().iter().find(is_in_order) {
            warnings.push(format!(
                "the rows are in order of `{name}`; random folds flatter a forecast, so to predict later rows use --order-by {name:?}"
            ));
        } else if diagnosis::rows_are_ordered(data) {
            warnings.push(
                "neighbouring rows have similar targets, as if ordered in time or by group; \
                 if so, random folds flatter the score: use --order-by or --group"
                    .into(),
            );
        }
    }

    if let Some(share) = data.groups.is_none().then(|| diagnosis::copied_share(data)).flatten() {
        warnings.push(format!(
            "{:.0}% of the rows are copies of others; unless new rows will be too, that flatters every score: \
             remove the copies, or keep them together with --group",
            100.0 * share
        ));
    }

    let mut counts = vec![0; target.classes.len()];
    if !counts.is_empty() {
        data.y.iter().for_each(|&class| counts[class as usize] += 1);
    }
    let lone: Vec<&String> = target
        .classes
        .iter()
        .zip(counts)
        .filter(|class| class.1 == 1)
        .map(|class| class.0)
        .collect();
    if !lone.is_empty() {
        let shown = &lone[..lone.len().min(MOST_NAMED)];
        warnings.push(format!(
            "classes with one row cannot be validated, so they count as wrong for accuracy and are \
             left out of other scores: {} in all, such as {shown:?}",
            lone.len()
        ));
    }
    warnings
}

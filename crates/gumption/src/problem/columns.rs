//! Which of a table's columns are learned from, and how.

use std::collections::HashSet;

use gumption_automl::Choice;
use gumption_core::{Error, Result, Run, ensure};
use gumption_model::{Encoder, Target, TextUse, texts_of};
use gumption_table::{Column, Kind, Schema, Table, Values};

use super::{find, find_in};
use crate::{Direction, LearnOptions, SetAside};

const FEWEST_VOCABULARY_ROWS: usize = 30;

/// Takes short phrases that all differ for text, and not identifiers, if there is nothing else to learn from.
pub(crate) fn with_short_texts(table: Table, options: &LearnOptions) -> Result<Table> {
    let roles =
        options.ignore.iter().chain(&options.weight).chain(&options.group).chain([&options.target]);
    let is_free = |column: &&Column| roles.clone().all(|name| *name != column.name);
    if table.columns().iter().filter(is_free).any(|column| column.kind != Kind::Identifier) {
        return Ok(table);
    }
    let is_phrase = |cell: &&str| cell.contains(' ') || !cell.is_ascii();
    let retyped = |column: Column| match &column.values {
        Values::Strings(cells)
            if is_free(&&column)
                && 2 * cells.iter().filter(is_phrase).count() > cells.iter().len() =>
        {
            Column { kind: Kind::Text, ..column }
        }
        _ => column,
    };
    Table::new(table.into_columns().into_iter().map(retyped).collect()).map_err(Error::Input)
}

fn text_use(options: &LearnOptions) -> TextUse {
    let own = (options.exportable.is_some(), options.choice, options.updatable);
    match options.replay.as_ref().map_or(own, |was| (was.needs_form, was.choice, was.updatable)) {
        (true, ..) => TextUse::Unused,
        (_, Choice::Readable, _) => TextUse::Presence,
        (.., true) => TextUse::Growing,
        _ => TextUse::Weights,
    }
}

/// Encodes every column that has no other role. Text takes its words from any `unlabelled` rows too.
pub(crate) fn fit_encoder(
    table: &Table,
    unlabelled: Option<&Table>,
    options: &LearnOptions,
    run: &Run,
) -> Result<(Encoder, Vec<SetAside>)> {
    let roles = [(&options.weight, "the weight"), (&options.group, "the group")];
    let roles = roles.into_iter().filter_map(|(name, role)| Some((name.as_ref()?, role)));
    let mut set_aside: Vec<_> =
        roles.chain(options.ignore.iter().map(|name| (name, "ignored"))).collect();
    for name in set_aside.iter().map(|column| column.0).chain(&options.order_by) {
        find(table, name)?;
        ensure!(
            *name != options.target,
            Usage,
            "`{name}` is the target, and cannot have another role"
        );
    }
    let mut taken = HashSet::from([&options.target]);
    set_aside.retain(|column| taken.insert(column.0));
    let free: Vec<&Column> =
        table.columns().iter().filter(|column| !taken.contains(&column.name)).collect();
    let texts = |column: &Column, stride: usize| {
        let more = unlabelled.and_then(|own| own.column(&column.name));
        (column.kind == Kind::Text && (more.is_some() || stride > 1)).then(|| {
            let all = Vec::from_iter([column].into_iter().chain(more).map(texts_of));
            Column::texts(&column.name, all.iter().flat_map(|own| own.iter()).step_by(stride))
        })
    };
    let fit = |stride: usize| {
        let others = Vec::from_iter(free.iter().map(|column| texts(column, stride)));
        let columns = free.iter().zip(&others).map(|(own, other)| other.as_ref().unwrap_or(own));
        Encoder::fit_with(&Vec::from_iter(columns), text_use(options), run)
    };
    // A vocabulary from fewer texts is smaller, and still has the common terms.
    let ((mut encoder, mut unusable), mut stride) = (fit(1), 2);
    while options.max_size.is_some_and(|most| gumption_model::file::size(&encoder) > most / 3)
        && encoder.has_text()
        && table.rows() / stride >= FEWEST_VOCABULARY_ROWS
    {
        ((encoder, unusable), stride) = (fit(stride), 2 * stride);
    }
    run.check()?;
    let set_aside =
        set_aside.into_iter().map(|(name, reason)| (name.clone(), reason)).chain(unusable);
    let set_aside: Vec<SetAside> =
        set_aside.map(|(column, reason)| SetAside { column, reason }).collect();
    if encoder.sources().next().is_none() {
        let reasons = set_aside
            .iter()
            .take(10)
            .map(|aside| format!("\n  `{}` is {}", aside.column, aside.reason));
        return Err(Error::Input(format!(
            "there is no column to learn from{}\nhelp: --kind COLUMN=category, number or text puts a column to use",
            reasons.collect::<String>()
        )));
    }
    Ok((encoder, set_aside))
}

/// The direction that each feature must keep.
pub(crate) fn directions(
    schema: &Schema,
    encoder: &Encoder,
    target: &Target,
    monotone: &[(String, Direction)],
) -> Result<Vec<i8>> {
    let mut directions = Vec::new();
    for (name, direction) in monotone {
        ensure!(
            target.task().scores() == 1,
            Usage,
            "--monotone needs a number or two classes to predict\nhelp: if the target is a quantity, add --task regression"
        );
        let is_ordered = matches!(find_in(schema, name)?.kind, Kind::Number | Kind::Boolean);
        let feature = encoder.sources().position(|source| source == name).filter(|_| is_ordered);
        let unsuited = || {
            Error::Usage(format!(
                "--monotone needs a number column that the model uses; `{name}` is not one"
            ))
        };
        // Learners constrain the second class's probability.
        let is_reversed = target.positive_class().is_some() && target.positive == 0;
        directions.resize(encoder.width(), 0);
        directions[feature.ok_or_else(unsuited)?] =
            if (*direction == Direction::Up) != is_reversed { 1 } else { -1 };
    }
    Ok(directions)
}

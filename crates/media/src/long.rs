//! Cuts a long table, with a row for each step of each recording, into its recordings.

use gumption_core::{Error, Result, check_memory, ensure};
use gumption_table::{Column, Kind, Levels, Table, Values, written_date};
use serde::{Deserialize, Serialize};

use crate::{
    Collection, Content, RecordingLayout, Recordings,
    channels::{Channel, find, holds_numbers, interleave, set_aside},
    notes::Notes,
};

/// The columns of a long table that are not channels.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Roles {
    /// Says which recording a row belongs to.
    pub sequence: String,
    /// Numbers or dates that order the rows of a recording. Otherwise they keep their order.
    pub order_by: Option<String>,
    /// The class or number of the whole recording.
    pub target: Option<String>,
    /// Columns to leave out.
    pub ignore: Vec<String>,
}

/// The recordings of a long table, named by their sequence labels in order of first appearance.
///
/// Without a layout, every other number column is a channel. With one, its channels are found by
/// name, and the target and the ignored columns may be absent. Errors do not name the file.
pub fn from_long_table(
    table: &Table,
    roles: &Roles,
    layout: Option<&RecordingLayout>,
) -> Result<Collection> {
    let mut notes = Notes::default();
    let sequence = find(table, &roles.sequence)?;
    ensure!(table.rows() > 0, Input, "the table has no rows");
    let target = match (&roles.target, layout) {
        (Some(name), None) => Some(find(table, name)?),
        (name, _) => name.as_ref().and_then(|name| table.column(name)),
    };
    let layout = match layout {
        Some(layout) => layout.clone(),
        None => choose_layout(table, roles, &mut notes)?,
    };
    layout.validate()?;
    let cells = table.rows() as f64 * layout.channels.len() as f64;
    check_memory("cutting the table into recordings", 4.0 * cells + 8.0 * table.rows() as f64)?;
    let channels = layout.channels.iter().map(|name| Channel::of(find(table, name)?));
    let channels = channels.collect::<Result<Vec<_>>>()?;

    let (names, mut groups) = group(sequence)?;
    let labels = target.map(|target| one_for_each(target, &names, &groups)).transpose()?;
    if let Some(name) = &roles.order_by {
        put_in_order(find(table, name)?, &mut groups)?;
    }
    let mut recordings = Recordings::new(layout);
    recordings.cells.reserve_exact(table.rows() * channels.len());
    for (name, rows) in names.iter().zip(&groups) {
        let place = format!("recording `{name}`");
        let (cells, gaps) = interleave(&channels, &recordings.layout.origins, rows.iter().copied())
            .map_err(|cause| Error::Input(format!("{place}: {cause}")))?;
        notes.tally(&place, gaps);
        recordings.push(&cells);
    }
    let content = Content::Recordings(recordings);
    Ok(Collection { names, labels, content, notes: notes.into_vec() })
}

fn choose_layout(table: &Table, roles: &Roles, notes: &mut Notes) -> Result<RecordingLayout> {
    let Roles { sequence, order_by, target, ignore } = roles;
    ensure!(
        target.as_ref() != Some(sequence) && (target.is_none() || target != order_by),
        Usage,
        "the target cannot also name or order the recordings"
    );
    ignore.iter().try_for_each(|name| find(table, name).map(drop))?;
    let taken: Vec<_> =
        [sequence].into_iter().chain(order_by).chain(target).chain(ignore).collect();
    let free = table.columns().iter().filter(|column| !taken.contains(&&column.name));
    let (channels, others): (Vec<_>, Vec<_>) = free.partition(|column| holds_numbers(column));
    ensure!(
        !channels.is_empty(),
        Input,
        "no number column is left to take as a channel\n\
         help: a long table has a row for each step and a column for each channel"
    );
    let others: Vec<_> = others.iter().map(|column| column.name.as_str()).collect();
    set_aside(&others).into_iter().for_each(|note| notes.say(note));
    let mut layout =
        RecordingLayout::new(channels.iter().map(|column| column.name.clone()).collect(), None);
    for (at, column) in channels.iter().enumerate() {
        layout.settle_origin(at, Channel::of(column)?.cells());
    }
    Ok(layout)
}

/// The name and the rows of each recording.
fn group(sequence: &Column) -> Result<(Vec<String>, Vec<Vec<usize>>)> {
    let levels = sequence.values.to_levels();
    let mut places = vec![None; levels.names.len()];
    let (mut names, mut groups) = (Vec::new(), Vec::new());
    for (row, &code) in levels.codes.iter().enumerate() {
        ensure!(
            code != Levels::MISSING,
            Input,
            "row {} belongs to no recording, because its `{}` is missing\n\
             help: give the recording's name in every row",
            row + 1,
            sequence.name
        );
        let place = *places[code as usize].get_or_insert_with(|| {
            names.push(written(sequence, &levels.names[code as usize]));
            groups.push(Vec::new());
            groups.len() - 1
        });
        groups[place].push(row);
    }
    Ok((names, groups))
}

/// A label as the user knows it, which for a date is not its number of seconds.
fn written(column: &Column, label: &str) -> String {
    let seconds = label.parse().ok().filter(|_| column.kind == Kind::Date);
    seconds.map_or_else(|| label.to_owned(), written_date)
}

/// Sorts the rows of each recording. Ties keep their order.
fn put_in_order(order: &Column, groups: &mut [Vec<usize>]) -> Result<()> {
    let Column { name, kind, values, .. } = order;
    let Some(keys) = values.to_numbers() else {
        return Err(Error::Input(format!(
            "`{name}` is read as {kind}, so it cannot order the steps\n\
             help: order them by a column of numbers or dates"
        )));
    };
    if let Some(row) = keys.iter().position(|key| key.is_nan()) {
        return Err(Error::Input(format!(
            "row {} has no place in its recording, because its `{name}` is missing\n\
             help: fill in the cell, or take out the row",
            row + 1
        )));
    }
    groups.iter_mut().for_each(|rows| rows.sort_by(|&a, &b| keys[a].total_cmp(&keys[b])));
    Ok(())
}

/// The target with a row for each recording, which is missing if it is so in all of its rows.
fn one_for_each(target: &Column, names: &[String], groups: &[Vec<usize>]) -> Result<Column> {
    let levels = target.values.to_levels();
    let mut picks = Vec::new();
    for (name, rows) in names.iter().zip(groups) {
        let mut present = rows.iter().filter_map(|&row| Some((row, levels.get(row)?)));
        let (row, label) = present.next().unwrap_or((rows[0], ""));
        if let Some((later, other)) = present.find(|&(_, other)| other != label) {
            return Err(Error::Input(format!(
                "recording `{name}` has two values of `{}`: {:?} in row {} and {:?} in row {}\n\
                 help: a recording has one target; give its parts different names",
                target.name,
                written(target, label),
                row + 1,
                written(target, other),
                later + 1
            )));
        }
        picks.push(row);
    }
    let labels = picks.iter().map(|&row| levels.get(row).unwrap_or_default());
    let values = match (&target.values, target.values.to_numbers()) {
        (_, Some(numbers)) => Values::Numbers(picks.iter().map(|&row| numbers[row]).collect()),
        (Values::Strings(_), _) => Values::Strings(labels.collect()),
        _ => Values::Levels(labels.collect()),
    };
    Ok(Column { name: target.name.clone(), values, ..*target })
}

//! Turns number columns into the channels of a recording.

use std::borrow::Cow;

use gumption_core::{Error, Result, ensure, words::counted};
use gumption_read::column_not_found;
use gumption_table::{Column, Kind, Table};

use crate::notes::{Remark, quoted};

/// The cells of a column that is to be a channel.
pub(crate) struct Channel<'a> {
    name: &'a str,
    cells: Cow<'a, [f64]>,
}

impl<'a> Channel<'a> {
    pub fn cells(&self) -> impl Iterator<Item = f64> {
        self.cells.iter().copied()
    }

    pub fn of(column: &'a Column) -> Result<Self> {
        let Column { name, kind, values, .. } = column;
        if let Some(cells) = values.to_numbers().filter(|_| *kind != Kind::Date) {
            return Ok(Self { name, cells });
        }
        Err(Error::Input(format!(
            "channel `{name}` is read as {kind}, not as numbers\n\
             help: correct its cells, or read the odd ones as missing with --kind \"{name}=number\""
        )))
    }
}

/// Whether a column would be chosen as a channel.
pub(crate) fn holds_numbers(column: &Column) -> bool {
    column.kind == Kind::Number && column.values.missing() < column.values.len()
}

pub(crate) fn find<'a>(table: &'a Table, name: &str) -> Result<&'a Column> {
    table.column(name).ok_or_else(|| {
        let present: Vec<_> = table.columns().iter().map(|column| column.name.as_str()).collect();
        Error::Input(column_not_found(name, &present))
    })
}

/// The note on columns that were not chosen as channels, if there are any.
pub(crate) fn set_aside(names: &[&str]) -> Option<String> {
    let list = quoted(names);
    (!names.is_empty()).then(|| {
        format!("only number columns are channels, and identifiers are not; set aside {list}")
    })
}

/// The given rows by step and channel, with their gaps filled.
pub(crate) fn interleave(
    channels: &[Channel],
    origins: &[f64],
    rows: impl ExactSizeIterator<Item = usize> + Clone,
) -> Result<(Vec<f32>, Option<Remark>)> {
    let mut cells = vec![0.0; rows.len() * channels.len()];
    let (mut track, mut filled) = (Vec::with_capacity(rows.len()), 0);
    for (at, channel) in channels.iter().enumerate() {
        let name = channel.name;
        track.clear();
        for row in rows.clone() {
            let cell = channel.cells[row];
            ensure!(
                !(cell as f32).is_infinite(),
                Input,
                "channel `{name}` is {cell:e} in row {}, beyond the limit of ±{:.1e}\n\
                 help: correct the cell, or empty it so that it is interpolated",
                row + 1,
                f32::MAX
            );
            track.push(cell);
        }
        let gaps = track.iter().filter(|cell| cell.is_nan()).count();
        ensure!(
            gaps < track.len(),
            Input,
            "channel `{name}` has no values\nhelp: take out the recording, or ignore the column"
        );
        if gaps > 0 {
            interpolate(&mut track);
            filled += gaps;
        }
        let places = cells[at..].iter_mut().step_by(channels.len());
        places.zip(&track).for_each(|(place, &cell)| *place = (cell - origins[at]) as f32);
    }
    let message = || format!("filled {} by interpolation", counted(filled, "missing cell"));
    Ok((cells, (filled > 0).then(|| Remark::new("gaps", message()))))
}

/// Fills gaps on the line between their neighbours, and those at an end with the nearest value.
fn interpolate(track: &mut [f64]) {
    let mut known = None;
    for step in 0..track.len() {
        let value = track[step];
        if value.is_nan() {
            continue;
        }
        match known.replace(step) {
            None => track[..step].fill(value),
            Some(before) => {
                let (start, span) = (track[before], (step - before) as f64);
                for (cell, offset) in track[before + 1..step].iter_mut().zip(1_u32..) {
                    *cell = start + (value - start) * f64::from(offset) / span;
                }
            }
        }
    }
    if let Some(last) = known {
        let value = track[last];
        track[last..].fill(value);
    }
}

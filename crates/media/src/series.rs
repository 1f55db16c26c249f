//! Reads CSV recordings: a file each, with a row for each step and a column for each channel.

use std::collections::HashSet;

use gumption_core::{Error, Result, Run, check_memory, ensure, words::counted};
use gumption_read::{ReadOptions, Source};
use gumption_table::{Column, Kind, Table, default_name};

use crate::{
    RecordingLayout, Recordings,
    channels::{Channel, find, holds_numbers, interleave, set_aside},
    files::{Item, batches, map_all},
    notes::{Notes, Remark, quoted},
};

/// Words in the name of a column that tells when a row was taken, besides any with `time`.
const CLOCK_WORDS: &str = "t ts index idx step steps sample samples frame tick ticks epoch \
                           elapsed s sec secs second seconds ms millis milliseconds unnamed";

struct Sheet<'a> {
    item: &'a Item,
    table: Table,
}

pub(crate) fn read(
    items: &[Item],
    layout: Option<&RecordingLayout>,
    options: &ReadOptions,
    run: &Run,
    notes: &mut Notes,
) -> Result<Recordings> {
    let holding = format!("holding {}", counted(items.len(), "recording"));
    let mut unread: f64 = items.iter().map(|item| item.bytes as f64).sum();
    let mut sheets = Vec::new();
    for batch in batches(items, |item| item.bytes) {
        // A cell takes about as many bytes in memory as in the file.
        check_memory(&holding, unread)?;
        let loaded = map_all(batch, run, |item| {
            let source = Source::file(item.path.display().to_string(), item.open()?);
            gumption_read::read(source, options, run)
        })?;
        for (item, loaded) in batch.iter().zip(loaded) {
            let (table, file) = (loaded.table, item.path.display());
            ensure!(table.rows() > 0, Input, "{file} has no rows\nhelp: take it out");
            let remark = |note: gumption_read::Note| {
                Remark::new(format!("{:?} {:?}", note.topic, note.column), note.message)
            };
            notes.tally(&item.name, loaded.notes.into_iter().map(remark));
            sheets.push(Sheet { item, table });
            unread -= item.bytes as f64;
        }
    }
    let layout = match layout {
        Some(layout) => layout.clone(),
        None => {
            let mut layout = choose_layout(&sheets, &options.unused, notes)?;
            let names = layout.channels.clone();
            let bound: Vec<_> = sheets.iter().filter_map(|sheet| sheet.bind(&names).ok()).collect();
            (0..names.len()).for_each(|at| {
                layout.settle_origin(at, bound.iter().flat_map(|own| own.0[at].cells()))
            });
            layout
        }
    };
    let steps: usize = sheets.iter().map(|sheet| sheet.table.rows()).sum();
    check_memory(&holding, 4.0 * steps as f64 * layout.channels.len() as f64)?;
    let mut recordings = Recordings::new(layout);
    recordings.cells.reserve_exact(steps * recordings.layout.channels.len());
    for sheet in sheets {
        run.check()?;
        let placed = |cause| Error::Input(format!("{}: {cause}", sheet.item.path.display()));
        let (channels, binding) = sheet.bind(&recordings.layout.channels).map_err(placed)?;
        let (cells, gaps) =
            interleave(&channels, &recordings.layout.origins, 0..sheet.table.rows())
                .map_err(placed)?;
        notes.tally(&sheet.item.name, binding.into_iter().chain(gaps));
        recordings.push(&cells);
    }
    Ok(recordings)
}

/// Takes as channels the columns that hold numbers in any file, less those that tell the time.
fn choose_layout(
    sheets: &[Sheet],
    unused: &[String],
    notes: &mut Notes,
) -> Result<RecordingLayout> {
    // Files without a header follow those with one.
    let any_named = sheets.iter().any(Sheet::has_header);
    let sheets = || sheets.iter().filter(|sheet| sheet.has_header() == any_named);
    let (mut names, mut seen) = (Vec::new(), HashSet::new());
    let (mut numeric, mut not_clocks) = (HashSet::new(), HashSet::new());
    for sheet in sheets() {
        let clocks = sheet.clocks();
        for (at, column) in sheet.table.columns().iter().enumerate() {
            let name = column.name.as_str();
            names.extend((seen.insert(name) && !unused.contains(&column.name)).then_some(name));
            numeric.extend(holds_numbers(column).then_some(name));
            not_clocks.extend((at >= clocks).then_some(name));
        }
    }
    let (rest, clocks): (Vec<_>, Vec<_>) = names.into_iter().partition(|n| not_clocks.contains(n));
    let (channels, others): (Vec<_>, Vec<_>) = rest.into_iter().partition(|n| numeric.contains(n));
    let first = sheets().next().map(|sheet| sheet.item.path.display().to_string());
    ensure!(
        !channels.is_empty(),
        Input,
        "{} has no number column to take as a channel\n\
         help: a CSV recording has a row for each step and a column for each channel",
        first.unwrap_or_default()
    );
    if !clocks.is_empty() {
        notes.say(format!("{} only tells the time or step, and is no channel", quoted(&clocks)));
    }
    let leading = channels.first().filter(|name| is_clock_name(name));
    let suspect = leading.or_else(|| channels.iter().find(|name| mentions_time(name)));
    if let Some(name) = suspect.filter(|_| channels.len() > 1) {
        notes.say(format!(
            "`{name}` is a channel, because it does not come first and rise in every file; \
             ignore it if it tells the time"
        ));
    }
    set_aside(&others).into_iter().for_each(|note| notes.say(note));
    let channels = channels.into_iter().map(String::from).collect();
    let layout = RecordingLayout::new(channels, None);
    layout.validate().map(|()| layout)
}

impl Sheet<'_> {
    fn has_header(&self) -> bool {
        !self.table.columns().iter().all(|column| is_unnamed(&column.name))
    }

    /// How many columns at the left tell the time or count the steps. The last never does.
    fn clocks(&self) -> usize {
        let rises = |column: &Column| {
            let cells = column.values.to_numbers().unwrap_or_default();
            let mut known = cells.iter().filter(|cell| !cell.is_nan()).peekable();
            known.peek().is_some() && known.is_sorted_by(|a, b| a < b)
        };
        let is_clock = |column: &&Column| {
            let is_named_so = is_clock_name(&column.name) || column.name == default_name(0);
            column.kind == Kind::Date || (is_named_so && rises(column))
        };
        let leading = self.table.columns().split_last().map_or(&[][..], |(_, leading)| leading);
        leading.iter().take_while(is_clock).count()
    }

    /// The columns of these names or, if only the file lacks names, those in the same order.
    fn bind(&self, names: &[String]) -> Result<(Vec<Channel<'_>>, Option<Remark>)> {
        if self.has_header() || names.iter().all(|name| is_unnamed(name)) {
            let channels = names.iter().map(|name| Channel::of(find(&self.table, name)?));
            return Ok((channels.collect::<Result<_>>()?, None));
        }
        let columns = self.table.columns();
        let clocks = if columns.len() > names.len() { self.clocks() } else { 0 };
        let numbers: Vec<_> = columns[clocks..]
            .iter()
            .filter(|column| column.values.to_numbers().is_some())
            .collect();
        let (list, found) = (quoted(names), counted(numbers.len(), "number column"));
        ensure!(
            numbers.len() == names.len(),
            Input,
            "there is no header, and {found} cannot stand for {list}\nhelp: add a header"
        );
        let remark = Remark::new("position", format!("the columns are taken in order as {list}"));
        Ok((numbers.into_iter().map(Channel::of).collect::<Result<_>>()?, Some(remark)))
    }
}

fn is_unnamed(name: &str) -> bool {
    let number = name.rsplit(' ').next().and_then(|number| number.parse::<usize>().ok());
    number.is_some_and(|number| number > 0 && name == default_name(number - 1))
}

fn mentions_time(name: &str) -> bool {
    name.to_lowercase().contains("time")
}

fn is_clock_name(name: &str) -> bool {
    let lower = name.to_lowercase();
    let is_clock = |word: &str| CLOCK_WORDS.split(' ').any(|clock| word == clock);
    let mut words = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    // A later word may be a unit, as in `speed (m/s)`.
    mentions_time(name) || words.next().is_some_and(is_clock)
}

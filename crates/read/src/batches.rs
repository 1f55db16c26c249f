//! Reads new data for a model, a few megabytes at a time.

use foldhash::{HashMap, HashSet};
use gumption_core::{Error, Result, Run, ensure};
use gumption_table::{Kind, Schema, Strings, Table};

use crate::{
    Note, ReadOptions, Source, Topic,
    block::{Block, Mode},
    documents,
    formats::{self, Header, Job, Reader},
    names::{columns_not_found, loose},
    note::counted,
    typing::{Setting, Typist, type_columns},
};

/// The columns that a model needs from new data.
#[derive(Debug, Clone, Copy)]
pub struct Wanted<'a> {
    /// Every training column, in training order, the target included.
    pub schema: &'a Schema,
    /// The columns to parse, each as the schema's kind. All must be present.
    pub columns: &'a [String],
    /// The columns to return as text, as written but for padding.
    pub keep: &'a [String],
    /// The column that is taken to be absent from a file with no header and one column too few.
    pub target: Option<&'a str>,
    /// Whether that column is parsed too, after the others, if the file has it.
    pub parses_target: bool,
    /// The column, wherever it is asked for, that a document's class fills.
    pub label: Option<&'a str>,
}

/// Some consecutive rows of new data.
#[derive(Debug, Clone)]
pub struct Batch {
    /// [`Wanted::columns`], in that order. The levels of a category differ from batch to batch.
    pub table: Table,
    /// [`Wanted::keep`], in that order.
    pub kept: Vec<Strings>,
}

/// Calls `each` on the batches of a file in order, and once even if the file has no rows.
///
/// A cell that does not fit its column's kind is missing, and is counted in the notes returned.
pub fn read_batches(
    mut source: Source,
    wanted: &Wanted,
    options: &ReadOptions,
    each: &mut dyn FnMut(Batch) -> Result<()>,
) -> Result<Vec<Note>> {
    let (file, run) = (source.name.clone(), &Run::default());
    let job = Job { file: &file, options, run, expected: Some(wanted.schema) };
    if let Some(format) = documents::sniff(&mut source, job)? {
        let (mut waiting, mut bytes) = (Vec::new(), 0);
        documents::each_in(source, format, job, &mut |document| {
            if bytes >= documents::BATCH_BYTES {
                each(documents::batch(&std::mem::take(&mut waiting), wanted, &file)?)?;
                bytes = 0;
            }
            bytes += document.body.len() + size_of_val(&document);
            waiting.push(document);
            Ok(())
        })?;
        return each(documents::batch(&waiting, wanted, &file)?).map(|()| Vec::new());
    }
    let mut reader = formats::open(source, job)?;
    let mut notes = Vec::new();
    let (mut parsed, target) = bind(&mut *reader, wanted, &file, &mut notes)?;
    let kept = parsed.split_off(wanted.columns.len());
    parsed.extend(target);

    let schema: HashMap<_, _> = wanted.schema.columns.iter().map(|c| (&c.name, c)).collect();
    let mut modes = vec![Mode::Skip; reader.header().names.len()];
    let mut typists = Vec::new();
    let names = wanted.columns.iter().cloned().chain(wanted.target.map(String::from));
    for (name, &place) in names.zip(&parsed) {
        let known = schema.get(&name);
        let known =
            known.ok_or_else(|| Error::Usage(format!("the model has no column `{name}`")))?;
        let is_verbatim = known.kind == Kind::Text || known.spelling.as_written;
        modes[place] = if is_verbatim { Mode::Verbatim } else { Mode::Parse };
        typists.push(Typist::new(name, Some(known.kind), Some(known.spelling)));
    }
    kept.iter().for_each(|&place| modes[place] = Mode::Verbatim);
    let missing = [&wanted.schema.missing[..], &options.missing].concat();
    let not_missing = &[&wanted.schema.not_missing[..], &options.not_missing].concat();
    let Header { unit, custom, .. } = *reader.header();

    let (mut more, mut delivered) = (true, false);
    while more {
        let mut block = Block::new(modes.iter().copied(), Mode::Skip);
        more = reader.fill(&mut block)?;
        let rows = block.rows();
        if rows == 0 && (more || delivered) {
            continue;
        }
        let kept = kept.iter().map(|&place| {
            let mut raw = block.columns[place].clone();
            raw.make_dense(rows);
            raw.cells.iter().map(|&cell| raw.text(cell)).collect()
        });
        let kept = kept.collect();
        let raws = parsed.iter().map(|&place| std::mem::take(&mut block.columns[place])).collect();
        let (lines, told) = (&block.lines, options.spelling);
        let setting =
            Setting { file: &file, unit, lines, custom, told, missing: &missing, not_missing, run };
        let table = match type_columns(&mut typists, raws, &setting)? {
            columns if columns.is_empty() => Table::without_columns(rows),
            columns => Table::new(columns).map_err(Error::Usage)?,
        };
        each(Batch { table, kept })?;
        delivered = true;
    }
    notes.extend(reader.notes());
    notes.extend(typists.into_iter().flat_map(|typist| typist.into_notes(unit)));
    Ok(notes)
}

/// The position in the file of each column to parse, then of each to keep; and of the target.
fn bind(
    reader: &mut dyn Reader,
    wanted: &Wanted,
    file: &str,
    notes: &mut Vec<Note>,
) -> Result<(Vec<usize>, Option<usize>)> {
    let header = &reader.header().clone();
    let (own_names, is_named) = (header.distinct_names(), header.named);
    let in_order = !header.open && (!is_named || has_no_names(wanted.schema));
    let present = match in_order {
        true => names_by_position(header, wanted, file, notes)?,
        false => own_names.iter().map(String::as_str).collect(),
    };
    let mut exact: HashMap<&str, usize> = present.iter().copied().zip(0..).collect();
    for (place, name) in own_names.iter().enumerate().filter(|_| in_order && is_named) {
        exact.entry(name).or_insert(place);
    }
    let needed = || wanted.columns.iter().chain(wanted.keep);
    let similar = match needed().all(|name| exact.contains_key(name.as_str())) {
        true => HashMap::default(),
        false => similar_names(&present, wanted.schema),
    };
    let (mut places, mut absent, mut renamed) = (Vec::new(), Vec::new(), Vec::new());
    for name in needed() {
        let place = exact.get(name.as_str()).copied().or_else(|| {
            let place = (*similar.get(&loose(name))?)?;
            renamed.push(format!("`{}` is taken as `{name}`", present[place]));
            Some(place)
        });
        match place.or_else(|| reader.expect(name)) {
            Some(place) => places.push(place),
            None => absent.push(name.as_str()),
        }
    }
    if let Some(first) = renamed.first() {
        let message = match renamed.len() - 1 {
            0 => format!("column {first}"),
            others => format!("column {first}, and likewise {}", counted(others, "other")),
        };
        notes.push(Note::new(Topic::Names, message));
    }
    if absent.is_empty() {
        let target = wanted.target.filter(|_| wanted.parses_target).and_then(|name| {
            let similar = || *similar_names(&present, wanted.schema).get(&loose(name))?;
            exact.get(name).copied().or_else(similar).filter(|place| !places.contains(place))
        });
        return Ok((places, target));
    }
    let mut named = HashSet::default();
    absent.retain(|&name| named.insert(name));
    let mut message = columns_not_found(&absent, &present);
    if places.is_empty() && is_named {
        message += "\nhelp: if the first row is data in the training file's order, add --no-header";
    }
    Err(Error::Input(format!("{file}: {message}")))
}

/// Whether a model was trained on a file without a header.
pub(crate) fn has_no_names(schema: &Schema) -> bool {
    schema
        .columns
        .iter()
        .enumerate()
        .all(|(at, column)| column.name == gumption_table::default_name(at))
}

/// The file's columns by their loose names, where these could only stand for one model column.
fn similar_names(present: &[&str], schema: &Schema) -> HashMap<String, Option<usize>> {
    let mut similar = HashMap::default();
    for (place, name) in present.iter().enumerate() {
        similar.entry(loose(name)).and_modify(|twice| *twice = None).or_insert(Some(place));
    }
    let mut seen = HashSet::default();
    for name in schema.columns.iter().map(|column| loose(&column.name)) {
        if let Some(twice) = seen.replace(name) {
            similar.remove(&twice);
        }
    }
    similar
}

/// The training names of a file's columns, going by their order.
fn names_by_position<'a>(
    header: &'a Header,
    wanted: &Wanted<'a>,
    file: &str,
    notes: &mut Vec<Note>,
) -> Result<Vec<&'a str>> {
    let mut names: Vec<&str> = wanted.schema.columns.iter().map(|c| c.name.as_str()).collect();
    let known: HashSet<_> = names.iter().copied().collect();
    if header.named && header.names.iter().any(|name| known.contains(name.as_str())) {
        return Ok(header.names.iter().map(String::as_str).collect());
    }
    let (trained, widths) = (names.len(), header.names.len() - header.margin..=header.names.len());
    // With `1,2,` for three columns, the blank is the target only if the target comes last.
    if !widths.contains(&trained) {
        names.retain(|&name| Some(name) != wanted.target);
    }
    ensure!(
        widths.contains(&names.len()),
        Input,
        "{file} has {} that can only be matched by position, \
         but the model was trained on {trained}\n\
         help: give the columns in the training file's order, with or without the target, \
         or add a header with the model's names",
        counted(*widths.end(), "column"),
    );
    let without = if names.len() < trained { ", without the target" } else { "" };
    let message = format!("the columns are taken in the training file's order{without}");
    notes.push(Note::new(Topic::Names, message));
    Ok(names)
}

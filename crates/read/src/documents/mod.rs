//! Files that are each one text or some mail, as the rows of a table.

mod html;
mod mail;

use std::io::{BufReader, Cursor, Read};

use gumption_core::{Error, Result, Run, ensure};
use gumption_table::{Column, Kind, Schema, Strings, Table, Values};

use crate::{
    Batch, Format, ReadOptions, Source, Wanted,
    decode::Decoded,
    formats::Job,
    source::{Stream, peek},
};

/// The column that has each document's place.
pub const FILE: &str = "file";
/// The column that has the folder in which each lies.
pub const CLASS: &str = "class";
const TEXT: &str = "text";
const OF_MAIL: [&str; 3] = ["subject", "sender", "body"];
const HEAD_BYTES: usize = 4096;
/// No document may be longer. Mail servers stop at a third of this.
const MOST_BYTES: usize = 128 << 20;
/// About how much text makes a batch.
pub const BATCH_BYTES: usize = 4 << 20;

/// One text or message.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Document {
    /// Its file, and its number if that is a mailbox.
    pub name: String,
    /// Its class, or nothing.
    pub class: String,
    /// A message's subject.
    pub subject: String,
    /// The name and address that a message is from.
    pub sender: String,
    /// Its text.
    pub body: String,
    /// Whether it is a message.
    pub is_mail: bool,
}

impl Document {
    fn cell(&self, column: &str) -> Option<String> {
        Some(match column {
            FILE => self.name.clone(),
            CLASS => self.class.clone(),
            "subject" => self.subject.clone(),
            "sender" => self.sender.clone(),
            "body" => self.body.clone(),
            TEXT if self.subject.is_empty() => self.body.clone(),
            TEXT => format!("{}\n{}", self.subject, self.body),
            _ => return None,
        })
    }
}

fn column(documents: &[Document], name: &str, part: &str) -> Column {
    let cells = documents.iter().map(|own| own.cell(part).unwrap_or_default());
    match part {
        CLASS => Column::categories(name, cells),
        FILE => Column::new(name, Kind::Identifier, Values::Strings(cells.collect())),
        _ => Column::texts(name, cells),
    }
}

/// A row for each document: its file, its text or a message's three fields, and its class.
pub fn table(documents: &[Document]) -> Table {
    let is_mail = 2 * documents.iter().filter(|own| own.is_mail).count() > documents.len();
    let names = [&[FILE][..], if is_mail { &OF_MAIL[..] } else { &[TEXT] }, &[CLASS]].concat();
    Table::new(names.iter().map(|name| column(documents, name, name)).collect()).unwrap_or_default()
}

/// The columns that a model wants. Its only column of text, whatever its name, is the whole text.
pub fn batch(documents: &[Document], wanted: &Wanted, place: &str) -> Result<Batch> {
    let kind =
        |name: &str| wanted.schema.columns.iter().find(|own| own.name == name).map(|own| own.kind);
    let texts = wanted.columns.iter().filter(|name| kind(name) == Some(Kind::Text)).count();
    let part = |name: &'_ str| -> Result<String> {
        let is_known = Document::default().cell(name).is_some();
        ensure!(
            is_known
                || wanted.label == Some(name)
                || (texts == 1 && kind(name) == Some(Kind::Text)),
            Input,
            "{place} holds texts or mail, which have no `{name}`\nhelp: give a table with that column"
        );
        Ok(if is_known {
            name
        } else if wanted.label == Some(name) {
            CLASS
        } else {
            TEXT
        }
        .into())
    };
    let target = wanted.target.filter(|_| wanted.parses_target);
    let names = wanted.columns.iter().map(String::as_str).chain(target);
    let columns = names.map(|name| Ok(column(documents, name, &part(name)?)));
    let kept = wanted.keep.iter().map(|name| {
        let part = part(name)?;
        Ok(documents.iter().map(|own| own.cell(&part).unwrap_or_default()).collect::<Strings>())
    });
    let table = Table::new(columns.collect::<Result<_>>()?).map_err(Error::Usage)?;
    Ok(Batch { table, kept: kept.collect::<Result<_>>()? })
}

fn extension(name: &str) -> String {
    let name = name.trim_end_matches(".gz").trim_end_matches(".zst");
    name.rsplit_once('.').map_or(String::new(), |own| own.1.to_ascii_lowercase())
}

/// A file's first bytes as text, unless they are of no text.
fn beginning(head: &[u8]) -> Option<String> {
    let is_wide = encoding_rs::Encoding::for_bom(head).is_some_and(|own| own.1 == 2);
    let is_binary = 50 * head.iter().filter(|byte| matches!(byte, 0..=6)).count() > head.len()
        || [&b"%PDF-"[..], b"PAR1", b"PK\x03\x04"].iter().any(|magic| head.starts_with(magic));
    (is_wide || !is_binary)
        .then(|| encoding_rs::UTF_8.decode(head).0.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Whether a source, once unpacked, begins as a text does.
pub fn is_text(mut source: Source) -> bool {
    source.unpack().is_ok_and(|head| beginning(&head).is_some())
}

/// The format of a source that is not a table, given the schema of any model that it is for.
pub(crate) fn sniff(source: &mut Source, job: Job) -> Result<Option<Format>> {
    source.unpack().map_err(|cause| job.unreadable(cause))?;
    if let Some(format) = job.options.format {
        return Ok(matches!(format, Format::Eml | Format::Mbox | Format::Text).then_some(format));
    }
    let head = peek(&mut source.reader, HEAD_BYTES).map_err(|cause| job.unreadable(cause))?;
    let Some(head) = beginning(&head) else { return Ok(None) };
    let (extension, columns) =
        (extension(job.file), job.expected.map_or(&[][..], |own| &own.columns));
    let texts = Vec::from_iter(columns.iter().filter(|own| own.kind == Kind::Text));
    let first_line = head.lines().next().unwrap_or_default().to_lowercase();
    let is_header = first_line.split([',', ';', '\t', '|', '{', ':']).any(|cell| {
        texts.iter().any(|own| cell.trim_matches([' ', '"', '[']) == own.name.to_lowercase())
    });
    let is_table = extension != "text" && extension.parse::<Format>().is_ok();
    Ok(match &*extension {
        "eml" => Some(Format::Eml),
        "mbox" | "mbx" => Some(Format::Mbox),
        _ if is_table => None,
        _ if mail::resembles(&head, !texts.is_empty()) => Some(Format::Mbox),
        _ => (job.expected.is_some_and(are_of_a_folder) && !is_header).then_some(Format::Text),
    })
}

/// Whether a schema is that of a [`table`].
pub fn are_of_a_folder(schema: &Schema) -> bool {
    let names = Vec::from_iter(schema.columns.iter().map(|own| own.name.as_str()));
    matches!(names[..], [FILE, TEXT, CLASS] | [FILE, "subject", "sender", "body", CLASS])
}

fn whole(stream: Stream, job: Job) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = stream.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes);
    let is_short = read.map_err(|cause| job.unreadable(cause))? <= MOST_BYTES;
    ensure!(is_short, Unsupported, "{} is one text of over {} MB", job.file, MOST_BYTES >> 20);
    Ok(bytes)
}

fn tidy(text: &mut String) {
    *text = text.trim().replace("\r\n", "\n");
}

/// Gives `each` the documents of a source that has been unpacked.
pub(crate) fn each_in(
    mut source: Source,
    format: Format,
    job: Job,
    each: &mut dyn FnMut(Document) -> Result<()>,
) -> Result<()> {
    let mut give = |mut own: Document, name: String| {
        [&mut own.subject, &mut own.body].into_iter().for_each(tidy);
        job.run.check().and_then(|()| each(Document { name, ..own }))
    };
    if format == Format::Text {
        let bytes = whole(Box::new(Decoded::new(source.reader, job)?), job)?;
        let text = String::from_utf8_lossy(&bytes);
        let is_page = matches!(&*extension(job.file), "html" | "htm");
        let body = if is_page { html::shown(&text) } else { text.into() };
        if bytes.is_empty() {
            return Err(job.empty());
        }
        return give(Document { body, ..Document::default() }, source.name);
    }
    let head = peek(&mut source.reader, HEAD_BYTES).map_err(|cause| job.unreadable(cause))?;
    if encoding_rs::Encoding::for_bom(&head).is_some() {
        source.reader = Box::new(Decoded::new(source.reader, job)?);
    }
    if head.contains(&b'\r') && !head.contains(&b'\n') {
        let lines = whole(source.reader, job)?
            .into_iter()
            .map(|byte| if byte == b'\r' { b'\n' } else { byte });
        source.reader = Box::new(Cursor::new(Vec::from_iter(lines)));
    }
    let mut messages = mail::Messages::new(BufReader::new(source.reader), format == Format::Mbox);
    let mut next = || messages.next().map_err(|cause| job.unreadable(cause));
    let (mut waiting, mut number) = (Some(next()?.ok_or_else(|| job.empty())?), 0);
    while let Some(mut message) = waiting {
        (waiting, number) = (next()?, number + 1);
        // A message that does not name its character set is guessed at as any other file is.
        if !message.is_ascii()
            && memchr::memmem::find(&message.to_ascii_lowercase(), b"charset").is_none()
        {
            message = whole(Box::new(Decoded::new(Box::new(Cursor::new(message)), job)?), job)?;
        }
        let is_alone = number == 1 && waiting.is_none();
        give(
            mail::parse(&message),
            if is_alone { job.file.into() } else { format!("{}#{number}", job.file) },
        )?;
    }
    Ok(())
}

/// The documents in one of a folder's files, which may be a text or mail; none if it is neither.
pub fn in_file(mut source: Source, options: &ReadOptions, run: &Run) -> Result<Vec<Document>> {
    let (file, mut documents) = (source.name.clone(), Vec::new());
    let job = Job { file: &file, options, run, expected: None };
    source.unpack().map_err(|cause| job.unreadable(cause))?;
    let head = peek(&mut source.reader, HEAD_BYTES).map_err(|cause| job.unreadable(cause))?;
    let Some(head) = beginning(&head).filter(|head| !head.trim().is_empty()) else {
        return Ok(documents);
    };
    let format = options.format.unwrap_or(match &*extension(&file) {
        "eml" => Format::Eml,
        _ if mail::resembles(&head, true) => Format::Mbox,
        _ => Format::Text,
    });
    let is_known = matches!(format, Format::Eml | Format::Mbox | Format::Text);
    ensure!(is_known, Usage, "a folder's files are text, eml or mbox, not {format}");
    each_in(source, format, job, &mut |own| {
        documents.push(own);
        Ok(())
    })?;
    Ok(documents)
}

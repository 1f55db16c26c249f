//! `gumption predict`: answers as CSV or JSON, written batch by batch.

use std::{borrow::Cow, ops::Range};

use gumption::{
    AnyModel, Cancel, Collection, Error, Predictions, Reach, Remarks, Result, Strings, Target,
    Threads,
};
use rayon::prelude::*;
use serde_json::{Map, Value};

use crate::{
    args::Predict,
    evaluate::remark,
    net, no_labels,
    show::counted,
    sink::{Sink, say},
};

/// The rows that one thread turns into text at a time.
const STRETCH: usize = 4096;

type Each<'a> = &'a mut dyn FnMut(&Predictions, &[Strings]) -> Result<()>;

pub fn run(args: &Predict, cancel: &Cancel) -> Result<()> {
    let (run, data) = (args.common.start(cancel), &args.data);
    Threads::joined(args.common.threads)?.install(|| match AnyModel::load(&args.model)? {
        AnyModel::Table(model) => {
            let reach = args.coverage.map(|coverage| model.reach(coverage)).transpose()?;
            // Nothing else would tell a folder's answers apart.
            let keep = if data.is_dir() && args.keep.is_empty() { vec!["file".into()] } else { args.keep.clone() };
            write(args, model.target(), &keep, reach, |each| model.predict_file(data, &keep, &args.reading.options(&[]), &run, each))
        }
        AnyModel::Media(model) => {
            let (reach, name) = (args.coverage.map(|coverage| model.reach(coverage)).transpose()?, model.name_column(data));
            if args.keep.iter().any(|kept| kept != name) {
                return Err(Error::Usage("--keep does not apply to pictures and recordings, whose names are always given".into()));
            }
            write(args, model.target(), &[name.into()], reach, |each| {
                let mut answer = |own: Collection| each(&model.predict(&own.content, &run)?, &[own.names.iter().collect()]);
                Ok(Remarks { notes: model.read(data, &args.reading.for_media(), &run, &mut answer)?, unseen: Vec::new() })
            })
        }
        AnyModel::Chat(_) => Err(crate::chat::misplaced()),
        AnyModel::Hmm(_) | AnyModel::Monitor(_) => Err(crate::hmm::misplaced()),
        AnyModel::Clusters(model) => no_labels::predict_clusters(args, &model, &run),
        AnyModel::Anomalies(model) => no_labels::predict_anomalies(args, &model, &run),
        AnyModel::Net(model) => net::encode(args, &model, &run),
    })
}

/// Writes the batches that `predict` passes on, each with its columns to `keep`.
fn write(
    args: &Predict,
    target: &Target,
    keep: &[String],
    reach: Option<Reach>,
    predict: impl FnOnce(Each) -> Result<Remarks>,
) -> Result<()> {
    let mut sink = Sink::open(args.common.out.as_deref(), &[&args.model, &args.data])?;
    let answers = ["prediction".into()]
        .into_iter()
        .chain(target.classes.iter().map(|class| format!("p_{class}")));
    let extent: &[&str] = if target.classes.is_empty() { &["lower", "upper"] } else { &["set"] };
    let answers: Vec<String> =
        answers.chain(extent.iter().filter(|_| reach.is_some()).map(|&name| name.into())).collect();
    if let Some(name) = keep.iter().find(|name| answers.contains(name)) {
        return Err(Error::Usage(format!(
            "--keep {name:?} would repeat the name of a column of answers"
        )));
    }
    let layout = Layout {
        header: [keep.into(), answers].concat(),
        reach,
        json: args.common.json,
        verbatim: args.verbatim,
    };

    // The opening waits for the first batch, so that an unusable file prints nothing.
    let (mut opening, mut rows, mut guarded) = (Some(layout.opening()), 0, 0);
    let mut write = |predictions: &Predictions, kept: &[Strings]| {
        let stretches = (0..predictions.rows()).into_par_iter().step_by(STRETCH).map(|start| {
            layout.rows(
                predictions,
                kept,
                start..predictions.rows().min(start + STRETCH),
                rows + start == 0,
            )
        });
        for (bytes, count) in opening.take().into_iter().chain(stretches.collect::<Vec<_>>()) {
            guarded += count;
            sink.write(&bytes)?;
        }
        rows += predictions.rows();
        Ok(())
    };
    let remarks = predict(&mut write)?;
    if layout.json {
        sink.write(
            format!("\n],\n\"unseen\": {}}}\n", serde_json::json!(remarks.unseen)).as_bytes(),
        )?;
    }
    remark(&remarks);
    note_guarded(guarded);
    sink.finish()
}

pub fn note_guarded(guarded: usize) {
    if guarded > 0 {
        let cells = counted(guarded, "cell");
        say(
            "note",
            &format!(
                "put an apostrophe before {cells} that a spreadsheet would run as a formula; --verbatim does not"
            ),
        );
    }
}

struct Layout {
    header: Vec<String>,
    reach: Option<Reach>,
    json: bool,
    verbatim: bool,
}

/// Some text, and the number of its cells that were given an apostrophe.
type Written = (Vec<u8>, usize);

impl Layout {
    fn opening(&self) -> Written {
        if self.json {
            return (b"{\"predictions\": [".to_vec(), 0);
        }
        let mut csv = Csv::new(self.verbatim);
        self.header.iter().for_each(|name| csv.text(name));
        csv.end_row();
        csv.finish()
    }

    fn rows(
        &self,
        predictions: &Predictions,
        kept: &[Strings],
        rows: Range<usize>,
        is_first: bool,
    ) -> Written {
        let texts = |row: usize| {
            kept.iter().map(move |column| column.get(row)).chain(predictions.label(row))
        };
        let numbers = |row: usize| {
            let interval = self.reach.as_ref().and_then(|reach| predictions.interval(row, reach));
            predictions.row(row).iter().copied().chain(interval.into_iter().flatten())
        };
        let set = |row: usize| {
            let classes = predictions.set(row, self.reach.as_ref()?)?;
            Some(Value::from_iter(classes.into_iter().map(|at| &*predictions.classes[at as usize])))
        };
        if self.json {
            let objects = rows.clone().map(|row| {
                let cells = texts(row)
                    .map(Value::from)
                    .chain(numbers(row).map(Value::from))
                    .chain(set(row));
                let object: Map<_, _> = self.header.iter().cloned().zip(cells).collect();
                format!(
                    "{}\n{}",
                    if is_first && row == rows.start { "" } else { "," },
                    Value::from(object)
                )
            });
            return (objects.collect::<String>().into_bytes(), 0);
        }
        let mut csv = Csv::new(self.verbatim);
        for row in rows {
            texts(row).for_each(|text| csv.text(text));
            csv.numbers(numbers(row));
            set(row).inspect(|set| csv.text(&set.to_string()));
            csv.end_row();
        }
        csv.finish()
    }
}

/// CSV in memory, where writing cannot fail.
pub struct Csv {
    writer: csv::Writer<Vec<u8>>,
    verbatim: bool,
    guarded: usize,
}

impl Csv {
    pub fn new(verbatim: bool) -> Self {
        Self { writer: csv::Writer::from_writer(Vec::new()), verbatim, guarded: 0 }
    }

    pub fn text(&mut self, cell: &str) {
        let is_guarded = !self.verbatim && could_run(cell);
        self.guarded += usize::from(is_guarded);
        let cell = if is_guarded { Cow::Owned(format!("'{cell}")) } else { Cow::Borrowed(cell) };
        let _ = self.writer.write_field(cell.as_bytes());
    }

    pub fn numbers(&mut self, numbers: impl Iterator<Item = f64>) {
        let mut digits = zmij::Buffer::new();
        numbers.for_each(|number| _ = self.writer.write_field(digits.format(number)));
    }

    pub fn end_row(&mut self) {
        let _ = self.writer.write_record(None::<&[u8]>);
    }

    pub fn finish(self) -> Written {
        (self.writer.into_inner().unwrap_or_default(), self.guarded)
    }
}

/// Whether a spreadsheet would compute this cell. Labels such as `-1`, `+ve` and `@home` call
/// nothing and reach nothing, and must stay as they are to match the data they came from.
fn could_run(cell: &str) -> bool {
    let cell = cell.trim_start();
    let calls = cell.contains(['(', '|', '!', '[']);
    let is_reference =
        |pair: &[u8]| pair[0].is_ascii_alphabetic() && matches!(pair[1], b'0'..=b'9' | b'$');
    let reaches = cell.as_bytes().windows(2).any(is_reference) && cell.parse::<f64>().is_err();
    (cell.starts_with('=') && cell.len() > 1)
        || (cell.starts_with(['+', '-', '@']) && (calls || reaches))
}

//! `gumption update`.

use std::path::{Path, PathBuf};

use clap::Args;
use gumption::{Cancel, Lock, Metric, Model, Result, Threads, Updated};
use gumption_core::words::percent;
use serde_json::json;

use crate::{
    args::{Common, Reading},
    evaluate::remark,
    saving::model_output,
    show::{self, counted, figure},
    sink::{Sink, say},
};

#[derive(Debug, Args)]
pub struct Update {
    /// A model from `learn --updatable`; it is replaced unless --out is given
    model: PathBuf,
    /// More rows with their targets, or - for standard input; or texts or mail
    data: PathBuf,
    /// The class of every row, as for a message or a mailbox
    #[arg(long, value_name = "CLASS", allow_hyphen_values = true)]
    label: Option<String>,
    /// A column that says how much each row counts
    #[arg(long, value_name = "COL")]
    weight: Option<String>,
    /// Learn nothing, but measure any model's errors on these rows, for `predict --coverage`, and check its cap
    #[arg(long, conflicts_with_all = ["weight", "label"])]
    calibrate: bool,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    reading: Reading,
}

/// Puts a model's bytes in a file, in one step.
pub fn replace(path: &Path, bytes: &[u8], inputs: &[&Path]) -> Result<String> {
    let mut sink = Sink::open(Some(path), inputs)?;
    sink.write(bytes)?;
    sink.finish().map(|()| format!("Saved {} ({}).", path.display(), show::size(bytes.len())))
}

pub fn run(args: &Update, cancel: &Cancel) -> Result<()> {
    let (run, path) = (args.common.start(cancel), args.common.out.as_ref().unwrap_or(&args.model));
    let _turn = Lock::wait(&args.model, &run)?;
    drop(model_output(path, &[&args.data])?);
    let (mut model, reading) = (Model::load(&args.model)?, args.reading.options(&[]));
    let (mut result, lines) = Threads::new(args.common.threads)?.install(|| -> Result<_> {
        if args.calibrate {
            let sample = model.sample_file(&args.data, &[], &reading, &run)?;
            let (rows, cap) = (model.calibrate(&sample)?, model.check_cap(&sample));
            remark(&sample.remarks);
            let checked = cap.map_or(String::new(), |cap| format!("\n{cap}"));
            let lines = format!("Measured its errors on {}.{checked}", counted(rows, "row"));
            return Ok((json!({ "rows": rows, "cap": cap }), lines));
        }
        let update = gumption::Update { weight: args.weight.clone(), label: args.label.clone() };
        let updated = update.file(&model, &args.data, &reading, &run)?;
        updated.notes.iter().for_each(|note| say("note", note));
        let told = (json!(updated), text(&updated));
        model = updated.model;
        Ok(told)
    })?;
    let bytes = model.to_bytes();
    let saved = replace(path, &bytes, &[&args.data])?;
    (result["model"], result["model_bytes"]) =
        (path.display().to_string().into(), bytes.len().into());
    Sink::open(None, &[])?.deliver(args.common.json, &result, || format!("{lines}\n{saved}"))
}

/// What `gumption update` prints.
pub fn text(Updated { rows, before, drift, cap, new_words, .. }: &Updated) -> String {
    let shown = [Metric::Accuracy, Metric::LogLoss, Metric::Rmse, Metric::Mae];
    let scores =
        shown.iter().filter_map(|&own| Some(format!("{own} {}", figure(before.score(own)?))));
    let mut lines = vec![format!(
        "Learned from {}. Before that it scored {} on {}.",
        counted(*rows, "more row"),
        scores.collect::<Vec<_>>().join(" and "),
        if *rows == 1 { "it" } else { "them" }
    )];
    lines.extend(new_words.iter().filter(|own| own.new > 0).map(|own| {
        let fate = if own.learned {
            ""
        } else {
            "; only a model from `learn --updatable` has room for them"
        };
        format!(
            "{} of the words in `{}` were not in its first rows{fate}.",
            percent(own.new as f64 / own.words as f64),
            own.column
        )
    }));
    lines.extend(drift.iter().map(|own| format!("Drift: {}.", own.message)));
    lines.extend(cap.iter().map(ToString::to_string));
    lines.join("\n")
}

//! `gumption update`.

use std::path::PathBuf;

use clap::Args;
use gumption::{Cancel, Error, Model, Result, Threads};

use crate::{
    args::{Common, Reading},
    evaluate::remark,
    show::{self, counted},
    sink::Sink,
};

#[derive(Debug, Args)]
pub struct Update {
    /// A model of incremental_tree, hoeffding_tree or exception_rules; it is replaced unless --out is given
    model: PathBuf,
    /// More rows, with their targets, or - for standard input
    data: PathBuf,
    /// A column that says how much each row counts
    #[arg(long, value_name = "COL")]
    weight: Option<String>,
    /// Learn nothing, but measure any model's errors on these rows, for `predict --coverage`
    #[arg(long, conflicts_with = "weight")]
    calibrate: bool,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(args: &Update, cancel: &Cancel) -> Result<()> {
    let (run, path) = (args.common.start(cancel), args.common.out.as_ref().unwrap_or(&args.model));
    if path == "-" {
        return Err(Error::Usage("a model needs a file; give --out a name".into()));
    }
    let (mut model, mut sink) = (Model::load(&args.model)?, Sink::open(Some(path), &[&args.data])?);
    let reading = args.reading.options(&[]);
    let update = || {
        if !args.calibrate {
            return model.update_file(&args.data, args.weight.as_deref(), &reading, &run);
        }
        let sample = model.sample_file(&args.data, &[], &reading, &run)?;
        Ok((model.calibrate(&sample)?, sample.remarks))
    };
    let (rows, remarks) = Threads::new(args.common.threads)?.install(update)?;
    remark(&remarks);
    let (bytes, path) = (model.to_bytes(), path.display().to_string());
    sink.write(&bytes)?;
    sink.finish()?;
    let saved = serde_json::json!({ "rows": rows, "model": path, "model_bytes": bytes.len() });
    let done = match args.calibrate {
        true => format!("Measured its errors on {}.", counted(rows, "row")),
        false => format!(
            "Learned from {}; for --coverage, --calibrate it on others.",
            counted(rows, "more row")
        ),
    };
    let text = || format!("{done} Saved {path} ({}).", show::size(bytes.len()));
    Sink::open(None, &[])?.deliver(args.common.json, &saved, text)
}

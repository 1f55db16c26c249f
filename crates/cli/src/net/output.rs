//! What a trained autoencoder or GAN gives: `net generate`, and `predict`.

use std::path::{Path, PathBuf};

use clap::Args;
use gumption::{
    Cancel, Column, Error, Items, NetModel, OutputFolder, Result, Run, Strings, Threads,
};
use serde_json::json;

use crate::{
    args::{Common, Predict, Reading},
    rows::Rows,
    show::counted,
    sink::{Sink, say},
};

/// The cells that are generated at a time.
const BATCH_CELLS: usize = 1 << 22;

#[derive(Debug, Args)]
pub struct Generate {
    /// A model saved by `net train`
    model: PathBuf,
    /// For an autoencoder, the data to rebuild
    data: Option<PathBuf>,
    /// For a GAN, how many to make [default: 100]
    #[arg(long, value_name = "N", conflicts_with = "data")]
    count: Option<usize>,
    /// Copy this column of the data to the output; may be repeated
    #[arg(long, value_name = "COL", requires = "data")]
    keep: Vec<String>,
    /// Do not put an apostrophe before text that a spreadsheet would run as a formula
    #[arg(long)]
    verbatim: bool,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    reading: Reading,
}

type Each<'a> = &'a mut dyn FnMut(Items, Vec<Strings>) -> Result<()>;

/// Passes on each batch of new or rebuilt items, with any names or kept columns.
fn produce(args: &Generate, model: &NetModel, run: &Run, each: Each) -> Result<()> {
    let Some(data) = &args.data else {
        let (count, most) =
            (args.count.unwrap_or(100), BATCH_CELLS.div_ceil(model.network.network().outputs()));
        for (batch, first) in (0..count.max(1)).step_by(most).enumerate() {
            let run = run.with_seed(gumption_core::random::mix(run.seed(), batch as u64));
            let numbers = (first..count.min(first + most))
                .map(|at| format!("{:0width$}", at + 1, width = count.to_string().len()));
            each(model.network.generate(numbers.len(), &run)?, vec![numbers.collect()])?;
        }
        return Ok(());
    };
    let options = args.reading.for_media();
    let notes = model.read(data, &args.keep, &options, run, &mut |items, kept| {
        each(model.network.reconstruct(&items, run)?, kept)
    })?;
    notes.iter().for_each(|note| say("note", note));
    Ok(())
}

pub fn generate(args: &Generate, cancel: &Cancel) -> Result<()> {
    let (run, model, threads) = (
        args.common.start(cancel),
        NetModel::load(&args.model)?,
        Threads::new(args.common.threads)?,
    );
    if model.network.layout().is_none() {
        let inputs: Vec<&Path> =
            [&args.model].into_iter().chain(&args.data).map(PathBuf::as_path).collect();
        let mut rows = Rows::open("rows", &args.common, args.verbatim, &inputs)?;
        threads.install(|| {
            produce(args, &model, &run, &mut |items, kept| match items {
                Items::Rows(table) => rows.write(&args.keep, kept, table.into_columns()),
                Items::Pictures(_) => Ok(()),
            })
        })?;
        return rows.finish();
    }
    let path = args.common.out.as_deref().filter(|&path| path != "-");
    let path = path
        .ok_or_else(|| Error::Usage("pictures need a folder; name a new one with --out".into()))?;
    let (folder, mut count) = (OutputFolder::create(path)?, 0);
    threads.install(|| {
        produce(args, &model, &run, &mut |items, names| {
            let Items::Pictures(pictures) = items else { return Ok(()) };
            count += pictures.len();
            names[0].iter().enumerate().try_for_each(|(at, name)| {
                let name = if name.ends_with(".png") { name.into() } else { format!("{name}.png") };
                folder.write(&name, &gumption::png(pictures.layout, pictures.get(at)))
            })
        })
    })?;
    folder.finish()?;
    let done = json!({ "pictures": count, "folder": path.display().to_string() });
    Sink::open(None, &[])?.deliver(args.common.json, &done, || {
        format!("Wrote {} to {}.", counted(count, "picture"), path.display())
    })
}

/// An autoencoder's anomaly score and code for each item.
pub fn encode(args: &Predict, model: &NetModel, run: &Run) -> Result<()> {
    if args.coverage.is_some() {
        return Err(Error::Usage("--coverage needs a model that `learn` saved".into()));
    }
    let mut rows =
        Rows::open("predictions", &args.common, args.verbatim, &[&args.model, &args.data])?;
    let names =
        if model.network.layout().is_some() { vec!["item".into()] } else { args.keep.clone() };
    let options = args.reading.for_media();
    let length = model.network.code_length();
    let notes = model.read(&args.data, &args.keep, &options, run, &mut |items, kept| {
        let found = model.network.encode(&items, run)?;
        let code = |at: usize| {
            Column::numbers(
                format!("code_{}", at + 1),
                found.codes.iter().skip(at).step_by(length).map(|&own| own.into()).collect(),
            )
        };
        let scores = [
            Column::numbers("anomaly_score", found.scores.clone()),
            Column::numbers("anomaly_rank", found.ranks.clone()),
        ];
        rows.write(&names, kept, scores.into_iter().chain((0..length).map(code)).collect())
    })?;
    notes.iter().for_each(|note| say("note", note));
    rows.finish()
}

//! `gumption net train`.

use std::{
    path::{Path, PathBuf},
    time::Instant,
};

use clap::Args;
use gumption::{
    Cancel, Device, MediaOptions, NetMethod, NetOptions, NetReport, NetSettings, Result, Run,
    Threads,
    nn::{Ending, History},
};

use crate::{
    args::{Common, Kinds, Reading},
    saving::{Saved, Saving, progress_bar},
    show::{self, counted, figure, listed},
    sink::{self, Sink, say},
};

#[derive(Debug, Args)]
pub struct Train {
    /// A table, a folder of pictures, or an IDX file
    data: PathBuf,
    /// autoencoder, for codes, rebuilding and anomaly scores; or gan, for new examples
    #[arg(long, default_value = "autoencoder")]
    method: NetMethod,
    /// The length of the code [default: by the data]
    #[arg(long, value_name = "N")]
    code: Option<usize>,
    /// Take exactly this many passes, so that the result does not depend on the clock [default: what fits in 60s]
    #[arg(long, value_name = "N")]
    epochs: Option<u32>,
    /// The learning rate [default: 0.003, or 0.001 for a GAN of pictures]
    #[arg(long)]
    rate: Option<f32>,
    /// A column to leave out; may be repeated
    #[arg(long, value_name = "COL")]
    ignore: Vec<String>,
    /// Shrink pictures until no side is longer than this [default: 32]
    #[arg(long, value_name = "PIXELS")]
    side: Option<usize>,
    /// Go on from this file if it exists, and keep it up to date
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// Where to train: cpu or cuda
    #[arg(long, default_value = "cpu")]
    device: Device,
    /// Write a page with samples and loss curves to this HTML file
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    kinds: Kinds,
}

pub fn run(args: &Train, cancel: &Cancel) -> Result<()> {
    let (start, Train { method, code, epochs, rate, device, .. }) = (Instant::now(), args);
    let options = NetOptions {
        network: NetSettings {
            method: *method,
            code: *code,
            epochs: *epochs,
            rate: *rate,
            ignore: args.ignore.clone(),
            device: *device,
        },
        reading: MediaOptions {
            labels: None,
            most_side: args.side,
            reading: args.reading.options(&args.kinds.given),
        },
        checkpoint: args.checkpoint.clone(),
        time: args.common.time,
        threads: args.common.threads,
        seed: args.common.seed,
        cancel: cancel.clone(),
    };
    device.check()?;
    let inputs: Vec<&Path> =
        [&args.data].into_iter().chain(&args.checkpoint).map(PathBuf::as_path).collect();
    let saving =
        Saving::new(&args.data, args.common.out.as_deref(), args.report.as_deref(), inputs)?;
    for other in [&args.common.out, &args.report] {
        sink::require_apart("--checkpoint", args.checkpoint.as_deref(), other.as_deref())?;
    }

    let bar = progress_bar(options.start().remaining());
    let trained =
        gumption::train_net_file(&args.data, &options, &|history| bar.set_message(losses(history)));
    bar.finish_and_clear();
    let trained = trained?;
    let page =
        || Threads::new(options.threads)?.install(|| trained.page(&Run::seeded(options.seed)));
    let saved = saving.finish(&trained.model.to_bytes(), page, &trained.report, start)?;
    trained.report.notes.iter().for_each(|note| say("note", note));
    trained.report.warnings.iter().for_each(|warning| say("warning", warning));
    Sink::open(None, &[])?.deliver(args.common.json, &saved, || text(args, &saved))
}

/// Where training stands, in a few words.
pub fn losses(History { epochs, steps, .. }: &History) -> String {
    let Some(last) = epochs.last() else { return counted(*steps as usize, "step") };
    let held_out = epochs.iter().filter_map(|epoch| epoch.validation_loss).min_by(f64::total_cmp);
    let other = [
        ("at best", held_out, " on held-out examples"),
        ("and", last.critic_loss, " for the critic"),
    ];
    let other: String = other
        .iter()
        .filter_map(|(before, loss, after)| Some(format!(", {before} {}{after}", figure((*loss)?))))
        .collect();
    format!("{}: loss {}{other}", counted(epochs.len(), "epoch"), figure(last.loss))
}

fn text(args: &Train, saved: &Saved<NetReport>) -> String {
    let (NetReport { items, code, weights, history, set_aside, .. }, model) =
        (saved.report, &saved.model);
    let (kind, next) = match args.method {
        NetMethod::Gan => ("a GAN", format!("`gumption net generate {model}` makes new examples.")),
        NetMethod::Autoencoder => (
            "an autoencoder (--method gan makes new examples)",
            format!(
                "`gumption predict {model} DATA` gives codes and anomaly scores.\n`gumption net generate {model} DATA` rebuilds the data."
            ),
        ),
    };
    let mut lines = vec![
        format!("Trained {kind} on {items}."),
        format!("It has {weights} weights and a code of {}.", counted(*code, "number")),
    ];
    let columns = set_aside.iter().map(|aside| format!("`{}` ({})", aside.column, aside.reason));
    lines.extend((!set_aside.is_empty()).then(|| format!("Set aside: {}.", listed(columns))));
    let resumed = if saved.report.resumed { ", from the checkpoint on" } else { "" };
    let ending = if history.ending == Some(Ending::Stopped) {
        " It was stopped before its schedule had ended."
    } else {
        ""
    };
    lines.push(format!("Took {:.1} s{resumed}. After {}.{ending}", saved.seconds, losses(history)));
    lines.push(format!("\n{}\n{next}", show::saved(saved, args.report.as_deref())));
    lines.join("\n")
}

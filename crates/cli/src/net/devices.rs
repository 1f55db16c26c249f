//! `gumption net devices`.

use clap::Args;
use gumption::{
    Cancel, Device, Error, Result, Threads,
    nn::devices::{Comparison, Sample, compile_kernels},
};
use serde_json::json;

use crate::{args::Common, show, sink::Sink};

/// One batch is smaller than any block of GPU threads, and the other larger.
const BATCHES: [usize; 2] = [7, 1100];

#[derive(Debug, Args)]
pub struct Devices {
    /// Only compile the GPU's kernels, which needs NVRTC and no GPU
    #[arg(long)]
    compile_only: bool,
    #[command(flatten)]
    common: Common,
}

pub fn run(args: &Devices, cancel: &Cancel) -> Result<()> {
    let (sink, run) = (Sink::open(args.common.out.as_deref(), &[])?, args.common.start(cancel));
    if args.compile_only {
        let kernels = compile_kernels()?;
        return sink.deliver(args.common.json, &json!({ "kernels": kernels }), || {
            format!("All {kernels} kernels compile.")
        });
    }
    let (gpu, threads) = (Device::Cuda.describe()?, Threads::new(args.common.threads)?);
    let found = threads.install(|| -> Result<Vec<Comparison>> {
        let [small, large] = BATCHES.map(Sample::of_every_part);
        let both = |(small, large): (&Sample, &Sample)| {
            let (small, large) = (small.compare(&run)?, large.compare(&run)?);
            Ok(Comparison {
                difference: small.difference.max(large.difference),
                agrees: small.agrees && large.agrees,
                ..large
            })
        };
        small
            .iter()
            .zip(&large)
            .map(both)
            .chain(Sample::of_usual_networks().iter().map(|own| own.compare(&run)))
            .collect()
    })?;
    let row = |own: &Comparison| {
        let [cpu, gpu] = own.microseconds.map(|time| format!("{time:.0}"));
        vec![
            own.name.clone(),
            format!("{:.1e}", own.difference),
            cpu,
            gpu,
            if own.agrees { "" } else { "differs" }.into(),
        ]
    };
    let table = show::table(
        &["network", "difference", "CPU µs", "GPU µs", ""],
        1..4,
        found.iter().map(row),
    );
    let text = || {
        format!(
            "{gpu} against {}. Times are for a training step.\n\n{table}",
            show::counted(threads.count(), "CPU thread")
        )
    };
    sink.deliver(args.common.json, &json!({ "gpu": gpu, "networks": found }), text)?;
    match found.iter().filter(|own| !own.agrees).count() {
        0 => Ok(()),
        count => Err(Error::Unsupported(format!(
            "the devices differ on {}",
            show::counted(count, "network")
        ))),
    }
}

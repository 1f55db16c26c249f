//! `gumption export` and `gumption serve`.

use std::{io::IsTerminal, net::IpAddr, path::PathBuf, time::Duration};

use clap::Args;
use gumption::{Cancel, Error, ExportFormat, ExportOptions, Model, Result};
use gumption_serve::{Options, Server};

use crate::{
    args::{Common, duration},
    show,
    sink::{Sink, say},
};

#[derive(Debug, Args)]
pub struct Export {
    /// A model saved by `learn`
    model: PathBuf,
    /// onnx, sql or prolog
    #[arg(long, value_name = "FORMAT")]
    to: ExportFormat,
    /// For sql, the table or view to read [default: data]
    #[arg(long, value_name = "NAME")]
    table: Option<String>,
    /// For sql, a column to copy to the result; may be repeated
    #[arg(long, value_name = "COL")]
    keep: Vec<String>,
    #[command(flatten)]
    common: Common,
}

#[derive(Debug, Args)]
pub struct Serve {
    /// A model saved by `learn`; it is read again whenever it is replaced
    model: PathBuf,
    /// The address to listen on. There is no authentication, so think before you widen it
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1")]
    host: IpAddr,
    /// The port; 0 takes any free one
    #[arg(long, value_name = "N", default_value_t = 8000)]
    port: u16,
    /// The most bytes in a request's body
    #[arg(long, value_name = "BYTES", default_value_t = 10_000_000)]
    body_limit: usize,
    /// Rows for explanations to compare with; clients get to see them
    #[arg(long, value_name = "FILE")]
    cases: Option<PathBuf>,
    /// The most time for one request's explanations
    #[arg(long, value_parser = duration, default_value = "30s")]
    time: Duration,
    /// The number of threads [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// Print the address as a JSON document
    #[arg(long)]
    json: bool,
}

pub fn export(args: &Export, cancel: &Cancel) -> Result<()> {
    let (run, out) =
        (args.common.start(cancel), args.common.out.as_deref().filter(|&path| path != "-"));
    if args.to != ExportFormat::Sql && (args.table.is_some() || !args.keep.is_empty()) {
        return Err(Error::Usage("--table and --keep are for sql".into()));
    }
    if out.is_none()
        && (args.common.json || (args.to == ExportFormat::Onnx && std::io::stdout().is_terminal()))
    {
        return Err(Error::Usage("name a file with --out".into()));
    }
    let mut sink = Sink::open(out, &[&args.model])?;
    let table = args.table.clone().unwrap_or(ExportOptions::default().table);
    let bytes = Model::load(&args.model)?.export(
        args.to,
        &ExportOptions { table, keep: args.keep.clone() },
        &run,
    )?;
    sink.write(&bytes)?;
    sink.finish()?;
    let Some(path) = out.map(|path| path.display().to_string()) else { return Ok(()) };
    let saved = serde_json::json!({ "format": args.to, "file": path, "bytes": bytes.len() });
    Sink::open(None, &[])?.deliver(args.common.json, &saved, || {
        format!("Saved {path} ({}).", show::size(bytes.len()))
    })
}

pub fn serve(args: &Serve, cancel: &Cancel) -> Result<()> {
    let server = Server::bind(Options {
        model: args.model.clone(),
        cases: args.cases.clone(),
        address: (args.host, args.port).into(),
        body_limit: args.body_limit,
        time: args.time,
        threads: args.threads,
    })?;
    let (url, name) = (format!("http://{}", server.address()), args.model.display());
    let text = || format!("Serving {name} at {url}; see {url}/openapi.json. Ctrl-C stops it.");
    Sink::open(None, &[])?.deliver(args.json, &serde_json::json!({ "url": url }), text)?;
    server.run(cancel, &|reload| match reload {
        Ok(()) => say("note", &format!("now serving the new {name}")),
        Err(cause) => say("warning", &format!("still serving the old model: {cause}")),
    })
}

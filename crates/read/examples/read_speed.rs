//! Times the reading and typing of one file: `read_speed FILE [THREADS] [--kinds | --dump]`.
//!
//! `--kinds` prints each column's kind in place of the time, and `--dump` its cells as well.

use std::{error::Error, fs::File, process::ExitCode, time::Instant};

use gumption_core::{Run, Threads};
use gumption_read::{Loaded, ReadOptions, Source, read};

fn run() -> Result<(), Box<dyn Error>> {
    let (flags, words): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|word| word.starts_with("--"));
    let path = words.first().ok_or("usage: read_speed FILE [THREADS] [--kinds | --dump]")?;
    let threads = Threads::new(words.get(1).map(|count| count.parse()).transpose()?)?;
    let start = Instant::now();
    let source = Source::file(path, File::open(path)?);
    let Loaded { table, notes } =
        threads.install(|| read(source, &ReadOptions::default(), &Run::default()))?;
    let Some(flag) = flags.first() else {
        println!("{:.4}", start.elapsed().as_secs_f64());
        return Ok(());
    };
    notes.iter().for_each(|note| eprintln!("note: {note}"));
    println!("{} rows", table.rows());
    for column in table.columns() {
        println!("{}: {}, {} missing", column.name, column.kind, column.values.missing());
        if flag == "--dump" {
            let labels = column.values.to_levels();
            let cells: Vec<_> =
                (0..table.rows()).map(|row| labels.get(row).unwrap_or("")).collect();
            println!("  {cells:?}");
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    run()
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

//! `gumption solve`.

mod args;
mod register;

use std::{
    path::Path,
    sync::{Mutex, PoisonError},
    time::Duration,
};

pub use args::Solve;
use gumption::{
    Cancel, Error, Result, Threads,
    solve::{self, Answer, Options, Problem, Status, Step},
};
use gumption_core::ensure;

use crate::{
    rows::Rows,
    saving::progress_bar,
    show::printable,
    sink::{Report, Sink, say},
};

pub fn run(args: &Solve, cancel: &Cancel) -> Result<()> {
    let Some(file) = &args.file else {
        return register::run(args.register.clone().flatten().as_deref(), args.common.json);
    };
    match Threads::joined(args.common.threads)?.install(|| answer(args, file, cancel)) {
        // MiniZinc takes any other exit status for a crash.
        Err(Error::Stopped) if args.zinc.for_minizinc => Ok(()),
        ended => ended,
    }
}

fn answer(args: &Solve, file: &Path, cancel: &Cancel) -> Result<()> {
    let (common, zinc) = (&args.common, &args.zinc);
    let limit = common.time.or(zinc.milliseconds.filter(|&own| own > 0).map(Duration::from_millis));
    let run = common.start(cancel).within(limit.unwrap_or(Duration::MAX));
    let report = Report::open(args.report.as_deref(), common.out.as_deref(), &[file])?;
    let (problem, notes) = solve::read(file, &args.input(), &run)?;
    notes.iter().for_each(|note| say("note", note));
    let limit = limit.or(problem.usual_time());
    let run = run.within(limit.unwrap_or(Duration::MAX));

    let ends_in = |ending| {
        common
            .out
            .as_deref()
            .and_then(Path::extension)
            .is_some_and(|own| own.eq_ignore_ascii_case(ending))
    };
    let is_json = common.json || !args.csv && ends_in("json");
    let is_csv = args.csv || !is_json && ends_in("csv");
    ensure!(
        !is_csv || matches!(problem, Problem::Plan(_) | Problem::Colouring(_)),
        Usage,
        "only a schedule or a colouring can be written as CSV"
    );
    let sink = Mutex::new(Sink::open(common.out.as_deref(), &[file])?);
    let print = |text: &str| {
        sink.lock().unwrap_or_else(PoisonError::into_inner).write(printable(text).as_bytes())
    };
    let options = Options { printer: if is_json { None } else { Some(&print) }, ..args.options() };
    let answer = watched(args, limit, |improved| problem.solve(&options, &run, improved))?;

    if !is_csv && !is_json {
        print(&answer.to_string())?;
    }
    let sink = sink.into_inner().unwrap_or_else(PoisonError::into_inner);
    match (is_csv, is_json) {
        (true, _) => write_csv(args, file, &answer)?,
        (_, true) => sink.deliver(true, &answer, String::new)?,
        _ => sink.finish()?,
    }
    report.write(|| Ok(answer.page(&file.file_name().unwrap_or_default().to_string_lossy())))?;
    if answer.status() == Status::Stopped { Err(Error::Stopped) } else { Ok(()) }
}

/// Shows each gain on standard error: in one place on a terminal, and otherwise line by line.
fn watched<T>(
    args: &Solve,
    limit: Option<Duration>,
    work: impl FnOnce(&(dyn Fn(&Step) + Sync)) -> T,
) -> T {
    let (zinc, is_verbose) = (&args.zinc, args.zinc.verbose);
    if args.quiet || zinc.for_minizinc && !is_verbose {
        return work(&|_| {});
    }
    // Solutions that are printed as they come would be drawn over.
    let is_listed = zinc.all || zinc.intermediate || zinc.most.is_some();
    let bar = (!is_verbose && !is_listed)
        .then(|| progress_bar(limit).with_message("searching"))
        .filter(|bar| !bar.is_hidden());
    let ended = work(&|step| match &bar {
        Some(bar) => bar.set_message(step.to_string()),
        None => say(&format!("{:.2} s", step.seconds), &step.to_string()),
    });
    bar.inspect(|bar| bar.finish_and_clear());
    ended
}

/// The table goes where results go, and the verdict beside it. With no table, no file is touched.
fn write_csv(args: &Solve, file: &Path, answer: &Answer) -> Result<()> {
    let remark = match answer.columns() {
        Some(columns) => {
            let mut rows = Rows::open("rows", &args.common, args.verbatim, &[file])?;
            rows.write(&[], Vec::new(), columns).and_then(|()| rows.finish())?;
            answer.verdict()
        }
        None => answer.to_string().trim_end().into(),
    };
    match args.common.out.as_deref().filter(|&out| out != "-") {
        Some(_) => Sink::open(None, &[])?.deliver(false, &(), || remark),
        None => {
            say("note", &remark);
            Ok(())
        }
    }
}

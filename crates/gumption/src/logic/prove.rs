//! Theorem proving on TPTP files.

use std::{
    env,
    path::{Path, PathBuf},
};

use gumption_core::{Error, Result, Run};
use gumption_prove::{Included, Options, Outcome, Problem};

use super::Input;
use crate::{files::name_of, read_text};

/// The folders in which an included file may be, in order.
fn folders(includer: &Path, problem: &Path) -> Vec<PathBuf> {
    let folder = |file: &Path| Some(std::path::absolute(file).ok()?.parent()?.to_owned());
    // The library keeps its axioms beside `Problems`, which has a folder for each domain.
    let library = folder(problem).and_then(|own| {
        Some(own.parent().filter(|own| own.ends_with("Problems"))?.parent()?.to_owned())
    });
    let named = env::var_os("TPTP").filter(|own| !own.is_empty()).map(PathBuf::from);
    let mut folders: Vec<_> =
        [folder(includer), folder(problem), named, library].into_iter().flatten().collect();
    folders.dedup();
    folders
}

fn included(path: &str, folders: &[PathBuf], run: &Run) -> Result<Included> {
    let Some(file) = folders.iter().map(|own| own.join(path)).find(|own| own.is_file()) else {
        let folders: Vec<_> = folders.iter().map(|own| name_of(own)).collect();
        return Err(Error::Input(format!(
            "there is no such file in {}\nhelp: set the variable TPTP to the folder that holds it",
            folders.join(" or ")
        )));
    };
    let file = file.canonicalize().unwrap_or(file);
    Ok(Included { name: name_of(&file), text: read_text(&file, run)? })
}

/// Reads a problem in TPTP's FOF or CNF, with the files that it includes, and tries to prove it.
///
/// ```
/// use gumption::{Run, logic::{self, Input, prover::{Options, Szs}}};
///
/// let drinker = Input::text("fof(drinker, conjecture, ? [X] : (d(X) => ! [Y] : d(Y))).");
/// assert_eq!(logic::prove(&drinker, &Options::default(), &Run::default())?.szs, Szs::Theorem);
/// # Ok::<(), gumption::Error>(())
/// ```
pub fn prove(problem: &Input, options: &Options, run: &Run) -> Result<Outcome> {
    let name = match problem {
        Input::Text { name, .. } => name.clone(),
        other => other.path().map(name_of).unwrap_or_default(),
    };
    let mut fetch = |path: &str, includer: &str| {
        included(path, &folders(Path::new(includer), Path::new(&name)), run)
    };
    match problem.with_source(run, |own| Problem::read(own.name, own.text, &mut fetch, run)) {
        Err(Error::Stopped) => Ok(Outcome::stopped(&name, run)),
        problem => problem?.prove(options, run),
    }
}

//! `gumption solve --register`.

use std::{env, path::Path};

use gumption::{Error, Result, solve::register_with_minizinc};
use serde_json::json;

use crate::sink::Sink;

pub fn run(folder: Option<&Path>, is_json: bool) -> Result<()> {
    let rest = ["solve", "--format", "flatzinc", "--for-minizinc"].map(String::from);
    let path = register_with_minizinc(folder, &[program()?, rest.into()].concat())?;
    Sink::open(None, &[])?.deliver(is_json, &json!({ "configuration": path }), || {
        let help = if folder.is_some() { "With its folder in MZN_SOLVER_PATH, try" } else { "Try" };
        format!("Wrote {}. {help}: minizinc --solver gumption model.mzn", path.display())
    })
}

/// The words that start this program from any folder.
///
/// Installed with pip it is a script, and the running file is a Python outside the environment.
fn program() -> Result<Vec<String>> {
    let mut words = Vec::from_iter(env::args_os().take_while(|word| word != "solve"));
    if words.len() < 2 {
        let own = env::current_exe()
            .map_err(|cause| Error::Input(format!("cannot find this program: {cause}")))?;
        words = vec![own.into()];
    }
    let whole = |word: std::ffi::OsString| {
        let is_path = Path::new(&word).components().count() > 1;
        let path = is_path.then(|| std::path::absolute(&word).ok()).flatten();
        path.unwrap_or(word.into()).to_string_lossy().into_owned()
    };
    Ok(words.into_iter().map(whole).collect())
}

//! Makes gumption known to MiniZinc.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use gumption_constraint::flatzinc::LIBRARY;
use gumption_core::{Error, Result};
use serde_json::json;

use crate::files::{cannot, save};

/// The library's folder, beside the configuration.
const FOLDER: &str = "gumption";

/// Writes a solver configuration and its library, and returns the path of the first.
///
/// They go in `folder`, or else where MiniZinc looks for a user's solvers. `command` is the program
/// and the arguments to which MiniZinc will add its flags and a FlatZinc file.
pub fn register_with_minizinc(folder: Option<&Path>, command: &[String]) -> Result<PathBuf> {
    let usual = || Some(env::home_dir()?.join(".minizinc").join("solvers"));
    let folder = folder.map(Into::into).or_else(usual);
    let folder =
        folder.ok_or_else(|| Error::Usage("there is no home folder; name a folder".into()))?;
    let library = folder.join(FOLDER);
    fs::create_dir_all(&library).map_err(|cause| cannot("write", &library, &cause))?;
    LIBRARY.iter().try_for_each(|(name, text)| save(&library.join(name), text.as_bytes()))?;
    let configuration = json!({
        "id": "org.gumption.gumption",
        "name": "gumption",
        "description": "Lazy clause generation with large-neighbourhood search",
        "version": env!("CARGO_PKG_VERSION"),
        "mznlib": FOLDER,
        "executable": command,
        "tags": ["cp", "lcg", "int"],
        "stdFlags": ["-a", "-n", "-i", "-f", "-s", "-v", "-p", "-r", "-t"],
        "supportsMzn": false,
        "supportsFzn": true,
        "needsSolns2Out": true,
    });
    let path = folder.join("gumption.msc");
    save(&path, format!("{configuration:#}\n").as_bytes()).map(|()| path)
}

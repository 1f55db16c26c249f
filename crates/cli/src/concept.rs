//! `gumption concept`.

use std::path::{Path, PathBuf};

use clap::Args;
use gumption::{Boundaries, Cancel, ConceptOptions, Requirements, Result, Threads};

use crate::{
    args::{Common, Reading},
    show::{self, counted},
    sink::{Sink, say},
};

/// The hypotheses of a boundary that a terminal shows.
const MOST_HYPOTHESES: usize = 30;

#[derive(Debug, Args)]
pub struct Concept {
    /// The examples, or - for standard input; a row with no target is a question
    data: PathBuf,
    /// The column that says whether a row is a member
    #[arg(long, value_name = "COL", allow_hyphen_values = true)]
    target: String,
    /// The label of members [default: yes, true, 1 or +]
    #[arg(long, value_name = "LABEL", allow_hyphen_values = true)]
    positive: Option<String>,
    /// A column that is not an attribute; may be repeated
    #[arg(long, value_name = "COL")]
    ignore: Vec<String>,
    /// A table with the columns `column`, `value` and `group`; a group may belong to another
    #[arg(long, value_name = "FILE")]
    hierarchy: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(args: &Concept, cancel: &Cancel) -> Result<()> {
    let inputs: Vec<&Path> =
        [&args.data].into_iter().chain(&args.hierarchy).map(|path| &**path).collect();
    let (run, sink) = (args.common.start(cancel), Sink::open(args.common.out.as_deref(), &inputs)?);
    let found = Threads::new(args.common.threads)?.install(|| {
        let loaded = gumption::read_table(&args.data, &args.reading.options(&[]), &run)?;
        loaded.notes.iter().for_each(|note| say("note", &note.to_string()));
        let hierarchy = args
            .hierarchy
            .as_deref()
            .map(gumption::read_hierarchy)
            .transpose()?
            .unwrap_or_default();
        let (target, positive, ignore) =
            (args.target.clone(), args.positive.clone(), args.ignore.clone());
        gumption::concept(&loaded.table, &ConceptOptions { target, positive, ignore, hierarchy })
    })?;
    found.notes.iter().for_each(|note| say("note", note));
    sink.deliver(args.common.json, &found, || text(&found))
}

fn phrase(requirements: &Requirements) -> String {
    let Some(all) = requirements else { return "nothing".into() };
    let parts = Vec::from_iter(
        all.iter().map(|(name, value)| format!("{name} is {}", value.as_str().unwrap_or_default())),
    );
    if parts.is_empty() { "anything".into() } else { parts.join(" and ") }
}

fn boundary(title: &str, hypotheses: &[Requirements]) -> String {
    let lines = hypotheses.iter().take(MOST_HYPOTHESES).map(|own| format!("\n  {}", phrase(own)));
    let more = (hypotheses.len() > MOST_HYPOTHESES)
        .then(|| format!("\n  and {} more in --json", hypotheses.len() - MOST_HYPOTHESES));
    format!("{title}:{}", lines.chain(more).collect::<String>())
}

fn text(
    gumption::Concept { examples, boundaries, answers, ask_next, .. }: &gumption::Concept,
) -> String {
    let Boundaries { specific, general, hypotheses, suggestion, conflict } = boundaries;
    let examples =
        format!("{} and {}", counted(examples[0], "member"), counted(examples[1], "other"));
    if !conflict.is_empty() {
        let rows: Vec<String> = conflict.iter().map(ToString::to_string).collect();
        return format!(
            "No conjunction fits the {examples}.\nData rows {} conflict: whatever covers the members among them covers the other too.",
            rows.join(", ")
        );
    }
    let mut paragraphs = match hypotheses {
        Some(1) => {
            vec![format!("One conjunction fits the {examples}:\n  {}", phrase(&specific[0]))]
        }
        _ => vec![
            format!(
                "{} conjunctions fit the {examples}.",
                hypotheses.map_or("Very many".into(), |count| count.to_string())
            ),
            boundary("The most specific", specific),
            general.as_ref().map_or("The most general are too many to list.".into(), |all| {
                boundary("The most general", all)
            }),
        ],
    };
    if !answers.is_empty() {
        let rows = answers
            .iter()
            .map(|(row, verdict)| vec![row.to_string(), format!("{verdict:?}").to_lowercase()]);
        paragraphs.push(show::table(&["data row", "member"], [0], rows));
    }
    paragraphs
        .extend(ask_next.map(|row| format!("Of those, the answer for row {row} would say most.")));
    paragraphs.extend(
        suggestion.as_ref().map(|_| {
            format!("The most informative example to get next:\n  {}", phrase(suggestion))
        }),
    );
    paragraphs.join("\n\n")
}

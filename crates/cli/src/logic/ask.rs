//! `gumption logic ask`.

use clap::Args;
use gumption::{
    Error, Result, Run,
    logic::{Answer, Prolog, Syntax, Term, pages},
};
use serde_json::{Map, Value, json};

use super::{
    Knowledge, Outputs,
    console::{Engine, Output},
};
use crate::sink::{Report, say};

/// The answers that a page could show.
const MOST_KEPT: usize = 1000;

#[derive(Debug, Args)]
pub struct Ask {
    /// What to prove; without it, the files are only loaded and their directives run
    #[arg(long, short, allow_hyphen_values = true)]
    goal: Option<String>,
    /// Give each answer's proof
    #[arg(long, requires = "goal")]
    why: bool,
    /// Show where the goal fails
    #[arg(long, requires = "goal", conflicts_with = "why")]
    why_not: bool,
    /// Ask about each goal that nothing defines, as an expert system does
    #[arg(long, visible_alias = "interactive")]
    ask: bool,
    /// Stop after this many answers
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    limit: Option<u64>,
    #[command(flatten)]
    pub outputs: Outputs,
    #[command(flatten)]
    engine: Engine,
    #[command(flatten)]
    knowledge: Knowledge,
}

pub fn run(args: &Ask, run: &Run) -> Result<()> {
    let ((sink, report), common) =
        (args.outputs.open(&args.knowledge.inputs())?, &args.outputs.common);
    let output = Output::new(sink);
    let mut prolog = args.engine.start((!common.json).then(|| output.clone()), common.seed);
    if args.ask {
        prolog.ask_about_unknowns();
    }
    let result = args.knowledge.load(&mut prolog, run).and_then(|()| match &args.goal {
        Some(goal) if prolog.halted().is_none() => {
            answer(args, goal, &mut prolog, (&output, report), run)
        }
        _ if common.json => output.line(&json!({ "status": "solved", "answers": [] }).to_string()),
        _ => Ok(()),
    });
    let sink = output.end();
    match result.map(|()| prolog.halted())? {
        Some(status) if status != 0 => {
            Err(Error::Input(format!("the program halted with status {status}")))
        }
        _ => sink?.map_or(Ok(()), |own| own.finish()),
    }
}

/// A number as itself, and any other term as Prolog text.
fn as_json(answer: &Answer, syntax: &Syntax) -> Value {
    let cells = answer.written(syntax).into_iter().zip(&answer.bindings).map(
        |((name, text), (_, term))| match *term {
            Term::Int(value) => (name.to_string(), value.into()),
            Term::Float(value) if value.is_finite() => (name.to_string(), value.into()),
            _ => (name.to_string(), text.into()),
        },
    );
    // No variable's name starts with a small letter.
    let conditions = Some(answer.written_conditions(syntax)).filter(|own| !own.is_empty());
    Map::from_iter(cells.chain(conditions.map(|own| ("conditions".into(), own.into())))).into()
}

fn answer(
    args: &Ask,
    goal: &str,
    prolog: &mut Prolog,
    (output, report): (&Output, Report),
    run: &Run,
) -> Result<()> {
    let is_json = args.outputs.common.json;
    if args.why_not {
        let proof = prolog.why_not(goal, run)?;
        prolog.end_line();
        output.line(&if is_json { format!("{:#}", json!(proof)) } else { proof.to_string() })?;
        return report.write(|| Ok(pages::proof(goal, &proof)));
    }
    // A question can say why it is asked only while the proof is kept.
    let query = prolog.begin(&prolog.syntax().read_goal(goal)?, args.why || args.ask);
    let (mut count, mut status, mut rows, mut kept, mut proofs) =
        (0, "solved", Vec::new(), Vec::new(), Vec::new());
    while Some(count) != args.limit {
        let found = prolog.next_answer(query, run);
        prolog.end_line();
        let answer = match found {
            Ok(Some(answer)) => answer,
            Ok(None) => break,
            Err(Error::Stopped) if count > 0 => {
                status = "stopped";
                say("note", "stopped before the end; there may be more answers");
                break;
            }
            Err(error) => return Err(error),
        };
        let (text, proof) =
            (answer.show(prolog.syntax()), answer.proof.clone().filter(|_| args.why));
        if is_json {
            rows.push(as_json(&answer, prolog.syntax()));
            gumption_core::check_memory(
                "holding the answers",
                if rows.len().is_power_of_two() { 1000.0 * rows.len() as f64 } else { 0.0 },
            )?;
        } else {
            output.line(&proof.as_ref().map_or_else(
                || text.clone(),
                |own| format!("{text}\n  {}", own.to_string().replace('\n', "\n  ")),
            ))?;
        }
        count += 1;
        proofs.extend(
            proof.filter(|_| is_json || kept.len() < MOST_KEPT).map(|own| (text.clone(), own)),
        );
        kept.extend((kept.len() < MOST_KEPT).then_some(text));
        // A goal without variables has said all that it can.
        if answer.bindings.is_empty() && answer.conditions.is_empty() && !args.why {
            break;
        }
    }
    let has_halted = prolog.halted().is_some();
    if is_json {
        let mut whole = json!({ "status": if count == 0 && !has_halted { "impossible" } else { status }, "answers": rows });
        if args.why {
            whole["proofs"] = json!(Vec::from_iter(proofs.iter().map(|own| &own.1)));
        }
        output.line(&format!("{whole:#}"))?;
    } else if count == 0 && !has_halted {
        output.line("false")?;
    }
    prolog.close(query);
    report.write(|| Ok(pages::answers(goal, &kept, &proofs)))
}

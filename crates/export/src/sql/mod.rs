//! One query that SQLite and DuckDB both run: a chain of steps from a table's columns to answers.
//!
//! Every step is materialised, or an optimiser would copy a model's sum into each use of it.

mod bodies;
mod features;

use gumption_automl::{Decision, Pipeline};
use gumption_core::{Result, ensure};
use gumption_model::form::Step;

use crate::{Forms, text};
use bodies::Bodies;

/// SQLite's limit on the columns of one step.
const MOST_COLUMNS: usize = 2000;
/// Databases take many minutes and gigabytes to plan a longer query.
const MOST_BYTES: usize = 100_000_000;

/// What a query reads, and what it passes on.
#[derive(Debug, Clone)]
pub struct SqlOptions {
    /// The table or view that has the model's columns.
    pub table: String,
    /// Columns to copy to the result, such as a key.
    pub keep: Vec<String>,
    /// Cells that count as missing.
    pub missing: Vec<String>,
    /// More of those, in lower case, that do so in any case.
    pub placeholders: Vec<String>,
}

fn double(value: f64) -> String {
    let text = text::double(value, true);
    if value < 0.0 { format!("({text})") } else { text }
}

fn quoted(text: &str, mark: char) -> String {
    format!("{mark}{}{mark}", text.replace(mark, &format!("{mark}{mark}")))
}

/// A sum in nested groups, since databases plan a deep expression slowly, or refuse it.
fn sum(mut parts: Vec<String>) -> String {
    const GROUP: usize = 4;
    while parts.len() > GROUP {
        parts = parts.chunks(GROUP).map(|group| format!("({})", group.join("\n    + "))).collect();
    }
    parts.join("\n    + ")
}

/// The steps so far.
struct Chain {
    text: String,
    steps: usize,
    /// The names of the columns to keep.
    kept: Vec<String>,
}

impl Chain {
    /// Adds a step with these named columns.
    fn push(&mut self, columns: &[(String, String)]) -> Result<()> {
        let count = columns.len() + self.kept.len();
        ensure!(
            count <= MOST_COLUMNS,
            Unsupported,
            "the query needs {count} columns at once, and SQLite allows {MOST_COLUMNS}\n\
             help: learn with --single or --readable, or export to onnx"
        );
        let named = columns.iter().map(|(name, value)| {
            if name == value { name.clone() } else { format!("{value} AS {name}") }
        });
        let list = self.kept.iter().cloned().chain(named).collect::<Vec<_>>().join(",\n  ");
        self.steps += 1;
        self.text += &format!(
            ", gumption_{} AS MATERIALIZED (SELECT\n  {list}\nFROM gumption_{})\n",
            self.steps,
            self.steps - 1
        );
        Ok(())
    }

    /// Works out each model's expressions, and then applies its link.
    fn link(&mut self, mut models: Vec<(Vec<String>, &[Step])>) -> Result<Vec<Vec<String>>> {
        loop {
            let mut columns = Vec::new();
            for own in models.iter_mut().flat_map(|model| &mut model.0) {
                let name = format!("s{}_{}", self.steps, columns.len());
                columns.push((name.clone(), std::mem::replace(own, name)));
            }
            self.push(&columns)?;
            if models.iter().all(|model| model.1.is_empty()) {
                return Ok(models.into_iter().map(|model| model.0).collect());
            }
            for (scores, link) in &mut models {
                link.split_off_first().inspect(|&&step| *scores = apply(step, scores));
            }
        }
    }
}

fn apply(step: Step, scores: &[String]) -> Vec<String> {
    let each = |write: &dyn Fn(&str) -> String| scores.iter().map(|score| write(score)).collect();
    let bounded = |op: &str, limit: f64| {
        each(&|s| format!("CASE WHEN {s} {op} {0} THEN {0} ELSE {s} END", double(limit)))
    };
    // DuckDB refuses a result that overflows.
    let odds = |gap: String| format!("exp(CASE WHEN {gap} > 700 THEN 700 ELSE {gap} END)");
    match step {
        Step::Logistic => ["", "-"]
            .map(|sign| format!("1 / (1 + {})", odds(format!("{sign}{}", scores[0]))))
            .into(),
        Step::Complement => vec![format!("1 - {}", scores[0]), scores[0].clone()],
        Step::Softmax => {
            each(&|s| format!("1 / ({})", sum(each(&|other| odds(format!("{other} - {s}"))))))
        }
        Step::Exp => each(&|s| format!("exp({s})")),
        Step::Add(amount) => each(&|s| format!("{s} + {}", double(amount))),
        Step::Power(power) => each(&|s| format!("power(abs({s}), {})", double(power))),
        Step::AtLeast(least) => bounded("<", least),
        Step::AtMost(most) => bounded(">", most),
        Step::Normalise => each(&|s| format!("{s} / ({})", sum(scores.to_vec()))),
    }
}

/// The label that a decision gives. Ties go to the first class.
fn decide(decision: &Decision, p: &[String], labels: &[String]) -> String {
    let times = |p: &String, factor: f64| format!("{p} * {}", double(factor));
    let merits: Vec<String> = match decision {
        Decision::Likeliest => p.to_vec(),
        Decision::Weighted(factors) => {
            p.iter().zip(factors).map(|(p, &factor)| times(p, factor)).collect()
        }
        Decision::Cheapest(costs) => {
            let merit = |answer: usize| {
                sum(p.iter().zip(costs).map(|(p, row)| times(p, -row[answer])).collect())
            };
            (0..p.len()).map(merit).collect()
        }
        Decision::Threshold { class, at_least } => {
            let (yes, no) = (&labels[*class], &labels[1 - class]);
            return format!(
                "CASE WHEN {} >= {} THEN {yes} ELSE {no} END",
                p[*class],
                double(*at_least)
            );
        }
    };
    let cases = (0..p.len() - 1).map(|at| {
        let beats: Vec<String> =
            merits[at + 1..].iter().map(|later| format!("{} >= {later}", merits[at])).collect();
        format!("WHEN {} THEN {} ", beats.join(" AND "), labels[at])
    });
    format!("CASE {}ELSE {} END", cases.collect::<String>(), labels[p.len() - 1])
}

pub fn write(pipeline: Pipeline, forms: &mut Forms, options: &SqlOptions) -> Result<String> {
    let (mut bodies, mut models, mut bytes) = (Bodies::default(), Vec::new(), 0);
    for form in forms {
        let (share, form) = form?;
        let scores = bodies.scores(&form);
        bytes += scores.iter().map(String::len).sum::<usize>();
        ensure!(
            bytes <= MOST_BYTES,
            Unsupported,
            "the query would be over 100 MB, which no database plans in reasonable time\n\
             help: learn with --exportable sql"
        );
        models.push((share, scores, form.link));
    }
    let kept = (0..options.keep.len()).map(|at| format!("k{at}")).collect();
    let mut chain = Chain {
        text: features::first_step(pipeline.encoder, &bodies.features, options)?,
        steps: 0,
        kept,
    };
    chain.push(&features::encoded(pipeline.encoder, &bodies.features))?;
    if !bodies.lookups.is_empty() {
        let features =
            bodies.features.iter().map(|feature| (format!("f{feature}"), format!("f{feature}")));
        chain.push(&features.chain(bodies.lookups).collect::<Vec<_>>())?;
    }
    let outputs = chain
        .link(models.iter_mut().map(|own| (std::mem::take(&mut own.1), &own.2[..])).collect())?;
    let mean = |at: usize| {
        sum(models
            .iter()
            .zip(&outputs)
            .map(|(model, own)| format!("{} * {}", double(model.0), own[at]))
            .collect())
    };
    let outputs =
        chain.link(vec![((0..outputs[0].len()).map(mean).collect(), &pipeline.link())])?.concat();

    let classes = &pipeline.target.classes;
    let labels: Vec<String> = classes.iter().map(|class| quoted(class, '\'')).collect();
    let prediction = if classes.is_empty() {
        outputs[0].clone()
    } else {
        decide(pipeline.decision, &outputs, &labels)
    };
    let columns = chain
        .kept
        .iter()
        .cloned()
        .zip(options.keep.clone())
        .chain([(prediction, "prediction".into())]);
    let columns =
        columns.chain(outputs.into_iter().zip(classes.iter().map(|class| format!("p_{class}"))));
    let list: Vec<String> =
        columns.map(|(value, name)| format!("{value} AS {}", quoted(&name, '"'))).collect();
    let query =
        format!("{}SELECT\n  {}\nFROM gumption_{}\n", chain.text, list.join(",\n  "), chain.steps);
    ensure!(
        !query.contains('\0'),
        Unsupported,
        "a name or label holds a null character, which SQL cannot write"
    );
    Ok(query)
}

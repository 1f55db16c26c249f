//! A graph in double precision, from the table's own columns to the answer.

mod bodies;
mod features;
mod graph;
mod proto;

use std::collections::HashSet;

use gumption_automl::{Decision, Pipeline};
use gumption_core::{Result, ensure};
use gumption_model::form::{Body, Form, Step};
use prost::Message;

use crate::Forms;
use features::Features;
use graph::{Graph, ML, Value};
use proto::{Attribute, DOUBLE, Entry, INT64, Model, OperatorSet, STRING, Tensor, ValueInfo};

/// The first versions in which trees and lookups are in double precision.
const IR_VERSION: i64 = 10;
const OPERATOR_SETS: [(&str, i64); 2] = [("", 21), (ML, 5)];
/// Protocol Buffers reads no larger message.
const MOST_BYTES: usize = i32::MAX as usize;

pub fn write(pipeline: Pipeline, forms: &mut Forms) -> Result<Vec<u8>> {
    let Pipeline { encoder, target, decision, .. } = pipeline;
    let unlike_columns = |mut name: String, clashes: fn(&str, &str) -> bool| {
        while encoder.sources().any(|column| clashes(column, &name)) {
            name.push('_');
        }
        name
    };
    let graph = Graph::new(unlike_columns("/".into(), |column, prefix| column.starts_with(prefix)));
    let (features, mut mean) = (Features::new(&graph, encoder), None);
    for form in forms {
        let (share, form) = form?;
        let own = linked(&form.link, scores(&features, &form)) * share;
        mean = Some(mean.map_or(own, |mean: Value| mean + own));
    }
    let outputs = linked(&pipeline.link(), mean.unwrap_or_else(|| features.zeros()));
    let give = |name: &str, value: Value, kind, width| {
        let name = unlike_columns(name.into(), |column, name| column == name);
        graph.write("Identity", &[value], Vec::new(), graph.named(&name));
        graph.proto.borrow_mut().output.push(ValueInfo::rows(&name, kind, width));
    };
    if target.classes.is_empty() {
        give("prediction", outputs.shaped(&[-1]), DOUBLE, None);
    } else {
        let labels = graph.constant(Tensor::strings(&target.classes));
        give(
            "prediction",
            labels.with("Gather", decide(decision, outputs).shaped(&[-1])),
            STRING,
            None,
        );
        give("probabilities", outputs, DOUBLE, Some(target.classes.len()));
    }
    let mut graph = graph.proto.take();
    // ONNX Runtime warns of a constant that nothing reads.
    let read: HashSet<&String> = graph.node.iter().flat_map(|node| &node.input).collect();
    graph.initializer.retain(|constant| read.contains(&constant.name));
    let model = Model {
        ir_version: IR_VERSION,
        producer_name: "gumption".into(),
        graph: Some(proto::Graph { name: "gumption".into(), ..graph }),
        opset_import: OPERATOR_SETS
            .map(|(domain, version)| OperatorSet { domain: domain.into(), version })
            .into(),
        metadata_props: vec![Entry {
            key: "classes".into(),
            value: serde_json::json!(target.classes).to_string(),
        }],
    };
    ensure!(
        model.encoded_len() <= MOST_BYTES,
        Unsupported,
        "the model is over ONNX's limit of 2 GB"
    );
    Ok(model.encode_to_vec())
}

fn scores<'a>(features: &Features<'a>, form: &Form) -> Value<'a> {
    let (graph, mut base) = (features.graph, form.base.clone());
    let parts = match &form.body {
        Body::Trees(trees) => Vec::from_iter(features.trees(trees, &mut base)),
        Body::Rules(rules) => vec![features.rules(rules, graph.numbers(&[0.0]))],
        Body::Terms(terms) => features.terms(terms, form),
    };
    parts.into_iter().fold(features.zeros() + graph.numbers(&base), |sum, part| sum + part)
}

fn linked<'a>(link: &[Step], scores: Value<'a>) -> Value<'a> {
    let graph = scores.graph;
    link.iter().fold(scores, |scores, step| match *step {
        Step::Logistic => graph.side_by_side(&[scores * 0.0, scores]).apply("Softmax"),
        Step::Complement => graph.side_by_side(&[graph.numbers(&[1.0]) - scores, scores]),
        Step::Softmax => scores.apply("Softmax"),
        Step::Exp => scores.apply("Exp"),
        Step::Add(amount) => scores + amount,
        Step::Power(power) => scores.with_number("Max", 0.0).with_number("Pow", power),
        Step::AtLeast(least) => scores.with_number("Max", least),
        Step::AtMost(most) => scores.with_number("Min", most),
        Step::Normalise => scores / scores.with("ReduceSum", graph.integers(&[1])),
    })
}

/// A column of each row's class.
fn decide<'a>(decision: &Decision, probabilities: Value<'a>) -> Value<'a> {
    let graph = probabilities.graph;
    let merits = match decision {
        Decision::Likeliest => probabilities,
        Decision::Weighted(factors) => probabilities * graph.numbers(factors),
        Decision::Cheapest(costs) => {
            probabilities.with("MatMul", graph.matrix(&costs.concat(), costs.len())).apply("Neg")
        }
        Decision::Threshold { class, at_least } => {
            let is_met =
                probabilities.columns(&[*class as i64]).with_number("GreaterOrEqual", *at_least);
            return if *class == 1 { is_met } else { is_met.apply("Not") }.cast(INT64);
        }
    };
    graph.node("ArgMax", &[merits], vec![Attribute::int("axis", 1)])
}

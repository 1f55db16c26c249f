//! What trees, rules and terms add to the scores.

use gumption_model::form::{
    Axis, Cells, Condition, Form, Lookup, Rule, Scaling, Term, Test, Trees,
};

use super::{
    features::Features,
    graph::Value,
    proto::{Attribute, DOUBLE, Tensor, UINT8},
};
use crate::slice::{Part, Slice};

const BRANCH_LEQ: u8 = 0;
const BRANCH_EQ: u8 = 4;

/// The value for each key, then for a missing cell, then for any other.
fn look_up<'a>(cells: Value<'a>, keys: &[f64], values: &[f64]) -> Value<'a> {
    let [missing, other] = [0, 1].map(|at| values[keys.len() + at]);
    let known = match keys.is_empty() {
        true => cells.graph.numbers(&[other]),
        false => cells.look_up(Tensor::doubles(keys), &values[..keys.len()], other),
    };
    cells.apply("IsNaN").choose(cells.graph.numbers(&[missing]), known)
}

/// The attributes of a `TreeEnsemble`. Each branch is whether it ends, and its leaf or node.
#[derive(Default)]
struct Nodes {
    roots: Vec<i64>,
    inputs: Vec<i64>,
    thresholds: Vec<f64>,
    modes: Vec<u8>,
    missing_goes_left: Vec<i64>,
    ends: [Vec<i64>; 2],
    next: [Vec<i64>; 2],
    scores: Vec<i64>,
    values: Vec<f64>,
}

impl<'a> Features<'a> {
    /// The sum of the trees, unless none has a split. Those that have none add to `base`.
    pub fn trees(&self, Trees { inputs, trees }: &Trees, base: &mut [f64]) -> Option<Value<'a>> {
        let (mut nodes, mut used, mut places) =
            (Nodes::default(), Vec::new(), vec![None; inputs.len()]);
        for slice in trees.iter().flat_map(Slice::all) {
            let mut splits = match slice.part(0) {
                Part::Fork(split) => vec![split],
                Part::Value(value) => {
                    base[slice.score] += value;
                    continue;
                }
            };
            let root = nodes.inputs.len();
            nodes.roots.push(root as i64);
            while let Some(&split) = splits.get(nodes.inputs.len() - root) {
                nodes.inputs.push(*places[split.input as usize].get_or_insert_with(|| {
                    used.push(&inputs[split.input as usize]);
                    used.len() as i64 - 1
                }));
                nodes.thresholds.push(split.threshold);
                nodes.modes.push(if split.is_equality { BRANCH_EQ } else { BRANCH_LEQ });
                nodes.missing_goes_left.push(split.missing_goes_left.into());
                for side in 0..2 {
                    let (ends, next) = match slice.part(split.left as usize + side) {
                        Part::Fork(child) => {
                            splits.push(child);
                            (0, root + splits.len() - 1)
                        }
                        Part::Value(value) => {
                            nodes.scores.push(slice.score as i64);
                            nodes.values.push(value);
                            (1, nodes.values.len() - 1)
                        }
                    };
                    nodes.ends[side].push(ends);
                    nodes.next[side].push(next as i64);
                }
            }
        }
        let columns = used.iter().map(|input| match &input.lookup {
            Some(Lookup { keys, values }) => look_up(self.get(input.feature), keys, values),
            None => self.get(input.feature),
        });
        let columns = Some(columns.collect::<Vec<_>>()).filter(|columns| !columns.is_empty())?;
        let Nodes { ends: [left_ends, right_ends], next: [left, right], .. } = nodes;
        let attributes = vec![
            Attribute::int("n_targets", base.len() as i64),
            Attribute::ints("tree_roots", nodes.roots),
            Attribute::ints("nodes_featureids", nodes.inputs),
            Attribute::tensor("nodes_splits", Tensor::doubles(&nodes.thresholds)),
            Attribute::tensor("nodes_modes", Tensor::of(UINT8, &nodes.modes)),
            Attribute::ints("nodes_missing_value_tracks_true", nodes.missing_goes_left),
            Attribute::ints("nodes_trueleafs", left_ends),
            Attribute::ints("nodes_truenodeids", left),
            Attribute::ints("nodes_falseleafs", right_ends),
            Attribute::ints("nodes_falsenodeids", right),
            Attribute::ints("leaf_targetids", nodes.scores),
            Attribute::tensor("leaf_weights", Tensor::doubles(&nodes.values)),
        ];
        Some(self.graph.node("TreeEnsemble", &[self.graph.side_by_side(&columns)], attributes))
    }

    fn holds(&self, condition @ Condition { feature, test, missing }: &Condition) -> Value<'a> {
        let cells = self.get(*feature);
        let known = match test {
            Test::AtMost(limit) => cells.with_number("LessOrEqual", *limit),
            Test::Above(limit) => cells.with_number("Greater", *limit),
            Test::OneOf(keys) | Test::NoneOf(keys) => {
                let truths = keys
                    .iter()
                    .chain(&[f64::NAN, f64::INFINITY])
                    .map(|&key| f64::from(condition.holds(key)));
                return look_up(cells, keys, &truths.collect::<Vec<_>>())
                    .with_number("Greater", 0.5);
            }
        };
        if *missing { known.with("Or", cells.apply("IsNaN")) } else { known }
    }

    /// The outputs of the rule that fires, or else `otherwise`.
    pub fn rules(&self, rules: &[Rule], otherwise: Value<'a>) -> Value<'a> {
        rules.iter().rev().fold(otherwise, |later, rule| {
            let own = self.rules(&rule.exceptions, self.graph.numbers(&rule.outputs));
            let takes =
                rule.conditions.iter().map(|own| self.holds(own)).reduce(|a, b| a.with("And", b));
            takes.map_or(own, |takes| takes.choose(own, later))
        })
    }

    /// The values of the terms, of which all straight ones are taken together.
    pub fn terms(&self, terms: &[Term], form: &Form) -> Vec<Value<'a>> {
        let (width, zero) = (form.base.len(), self.graph.numbers(&[0.0]));
        let (mut parts, mut lines) = (Vec::new(), [Vec::new(), Vec::new()]);
        for term in terms {
            match term {
                Term::Line { feature, scaling, slopes } => {
                    lines[usize::from(scaling.tails.is_some())].push((
                        *feature,
                        scaling,
                        &slopes[..],
                    ));
                }
                Term::Curve { feature, knots, heights } => {
                    let cells = self.get(*feature);
                    let piece = cells.count_below(&knots[1..knots.len() - 1]);
                    let (low, high) = (piece.pick(knots, 1), piece.pick(&knots[1..], 1));
                    let share =
                        ((cells - low) / (high - low)).with("Max", zero).with_number("Min", 1.0);
                    let (from, to) =
                        (piece.pick(heights, width), piece.pick(&heights[width..], width));
                    parts.push(cells.apply("IsNaN").choose(zero, from + (to - from) * share));
                }
                Term::Table { axes, values } => {
                    let place = axes.iter().fold(zero, |place, axis| {
                        place * axis.cells.count() as f64 + self.cell(axis)
                    });
                    parts.push(place.pick(values, width));
                }
            }
        }
        parts.extend(
            lines.iter().filter(|lines| !lines.is_empty()).map(|lines| self.lines(lines, width)),
        );
        parts
    }

    fn cell(&self, Axis { feature, cells }: &Axis) -> Value<'a> {
        let values = self.get(*feature);
        match cells {
            Cells::Edges(edges) => {
                values.count_below(edges) + values.apply("IsNaN").apply("Not").cast(DOUBLE)
            }
            Cells::Keys { keys, cells } => {
                look_up(values, keys, &Vec::from_iter(cells.iter().map(|&cell| f64::from(cell))))
            }
        }
    }

    /// The sum of lines that all have tails, or all have none.
    fn lines(&self, lines: &[(usize, &Scaling, &[f64])], width: usize) -> Value<'a> {
        let each = |part: &dyn Fn(&Scaling) -> f64| {
            self.graph.numbers(&Vec::from_iter(lines.iter().map(|line| part(line.1))))
        };
        let cells = self.several(&Vec::from_iter(lines.iter().map(|line| line.0)));
        let mut tamed =
            cells.with_number("Max", -Scaling::LARGEST).with_number("Min", Scaling::LARGEST);
        if lines[0].1.tails.is_some() {
            let tails = |own: &Scaling| own.tails.unwrap_or_default();
            let distance = (tamed - each(&|own| tails(own).0)) / each(&|own| tails(own).1);
            tamed = (distance.apply("Abs") + 1.0).with_number("Min", Scaling::LARGEST).apply("Log")
                * distance.apply("Sign");
        }
        let scaled = (tamed - each(&|own| own.centre)) * each(&|own| own.factor);
        let limited =
            scaled.with("Max", each(&|own| own.limits[0])).with("Min", each(&|own| own.limits[1]));
        let slopes: Vec<f64> = lines.iter().flat_map(|line| line.2).copied().collect();
        let known = cells.apply("IsNaN").choose(self.graph.numbers(&[0.0]), limited);
        known.with("MatMul", self.graph.matrix(&slopes, width))
    }
}

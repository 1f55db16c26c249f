//! Trees, rules and terms as expressions over the features.

use std::collections::BTreeSet;

use gumption_model::form::{
    Axis, Body, Cells, Condition, Form, Lookup, Rule, Scaling, Term, Test, Trees,
};

use super::{double, sum};
use crate::slice::{Part, Slice};

/// A lookup with more keys than this gets a column, in place of a list at every split on it.
const FEW_KEYS: usize = 32;
/// The ranges that one `CASE` chooses among.
const RANGES: usize = 12;

/// Writes expressions, and notes what they need from earlier steps.
#[derive(Default)]
pub struct Bodies {
    pub features: BTreeSet<usize>,
    /// Each one's name and expression.
    pub lookups: Vec<(String, String)>,
}

/// DuckDB plans a join for each list of five or more, which only pays for a long one.
fn one_of(cell: &str, values: &[f64]) -> String {
    let list = |values: &[f64]| {
        format!("{cell} IN ({})", Vec::from_iter(values.iter().map(f64::to_string)).join(", "))
    };
    match values.len() {
        5..=FEW_KEYS => format!("({})", Vec::from_iter(values.chunks(4).map(list)).join(" OR ")),
        _ => list(values),
    }
}

fn holds(cell: &str, test: &Test, missing: bool) -> String {
    let known = match test {
        Test::AtMost(limit) => format!("{cell} <= {}", double(*limit)),
        Test::Above(limit) => format!("{cell} > {}", double(*limit)),
        Test::OneOf(values) if values.is_empty() => "0 = 1".into(),
        Test::NoneOf(values) if values.is_empty() => format!("{cell} IS NOT NULL"),
        Test::OneOf(values) => one_of(cell, values),
        Test::NoneOf(values) => format!("(NOT {})", one_of(cell, values)),
    };
    if missing { format!("({known} OR {cell} IS NULL)") } else { known }
}

fn case(cases: impl Iterator<Item = (String, String)>, otherwise: String) -> String {
    let cases: String = cases.map(|(when, then)| format!("WHEN {when} THEN {then} ")).collect();
    if cases.is_empty() { otherwise } else { format!("CASE {cases}ELSE {otherwise} END") }
}

/// The value for the number of ascending edges that are below a cell, plus `first`.
fn by_range(cell: &str, edges: &[f64], first: usize, value: &dyn Fn(usize) -> String) -> String {
    if edges.is_empty() {
        return value(first);
    }
    let size = (edges.len() + 1).div_ceil(RANGES);
    let part = |start: usize| {
        by_range(cell, &edges[start..edges.len().min(start + size - 1)], first + start, value)
    };
    let last = edges.len() / size * size;
    let cases = (0..last)
        .step_by(size)
        .map(|start| (format!("{cell} <= {}", double(edges[start + size - 1])), part(start)));
    case(cases, part(last))
}

/// The value for the class of each key, of a missing cell, or of any other.
fn by_key(cell: &str, keys: &[f64], classes: &[u64], value: &dyn Fn(u64) -> String) -> String {
    let [missing, other] = [0, 1].map(|at| classes[keys.len() + at]);
    let mut unusual: Vec<(u64, f64)> =
        classes.iter().copied().zip(keys.iter().copied()).filter(|own| own.0 != other).collect();
    unusual.sort_by_key(|own| own.0);
    let cases = unusual
        .chunk_by(|a, b| a.0 == b.0)
        .map(|run| (one_of(cell, &Vec::from_iter(run.iter().map(|own| own.1))), value(run[0].0)));
    case([(format!("{cell} IS NULL"), value(missing))].into_iter().chain(cases), value(other))
}

impl Bodies {
    fn feature(&mut self, feature: usize) -> String {
        self.features.insert(feature);
        format!("f{feature}")
    }

    fn condition(&mut self, Condition { feature, test, missing }: &Condition) -> String {
        holds(&self.feature(*feature), test, *missing)
    }

    /// An expression for each score.
    pub fn scores(&mut self, form: &Form) -> Vec<String> {
        let mut parts: Vec<Vec<String>> =
            form.base.iter().map(|&base| vec![double(base)]).collect();
        let width = parts.len();
        match &form.body {
            Body::Trees(trees) => {
                let mut columns = vec![None; trees.inputs.len()];
                for slice in trees.trees.iter().flat_map(Slice::all) {
                    parts[slice.score].push(self.branch(trees, &mut columns, &slice, 0));
                }
            }
            Body::Rules(rules) => {
                parts
                    .iter_mut()
                    .enumerate()
                    .for_each(|(score, parts)| parts.push(self.rules(rules, score, 0.0)));
            }
            Body::Terms(terms) => {
                for (score, parts) in parts.iter_mut().enumerate() {
                    parts.extend(terms.iter().map(|term| self.term(term, score, width)));
                }
            }
        }
        parts.into_iter().map(sum).collect()
    }

    /// Only the smaller side of a split is nested, so no tree overflows a parser's stack.
    fn branch(
        &mut self,
        trees: &Trees,
        columns: &mut [Option<String>],
        slice: &Slice,
        mut node: usize,
    ) -> String {
        let mut cases = Vec::new();
        loop {
            let split = match slice.part(node) {
                Part::Value(value) => return case(cases.into_iter(), double(value)),
                Part::Fork(split) => split,
            };
            let (left, input) = (split.left as usize, &trees.inputs[split.input as usize]);
            let is_left = slice.size(left) <= slice.size(left + 1);
            let side = |condition: Condition| if is_left { condition } else { condition.negated() };
            let when = match input.lookup.as_ref().filter(|lookup| lookup.keys.len() > FEW_KEYS) {
                None => self.condition(&side(trees.condition(split))),
                Some(lookup) => {
                    let column = columns[split.input as usize]
                        .get_or_insert_with(|| self.lookup(input.feature, lookup));
                    let Condition { test, missing, .. } = side(split.condition(0));
                    holds(column, &test, missing)
                }
            };
            cases.push((when, self.branch(trees, columns, slice, left + usize::from(!is_left))));
            node = left + usize::from(is_left);
        }
    }

    fn lookup(&mut self, feature: usize, Lookup { keys, values }: &Lookup) -> String {
        let classes: Vec<u64> = values.iter().map(|value| value.to_bits()).collect();
        let value = |bits| {
            Some(f64::from_bits(bits)).filter(|own| !own.is_nan()).map_or("NULL".into(), double)
        };
        let (name, cell) = (format!("l{}", self.lookups.len()), self.feature(feature));
        self.lookups.push((name.clone(), by_key(&cell, keys, &classes, &value)));
        name
    }

    fn rules(&mut self, rules: &[Rule], score: usize, otherwise: f64) -> String {
        let mut cases = Vec::new();
        for Rule { conditions, outputs, exceptions, .. } in rules {
            let own = self.rules(exceptions, score, outputs[score]);
            if conditions.is_empty() {
                return case(cases.into_iter(), own);
            }
            cases.push((
                conditions.iter().map(|own| self.condition(own)).collect::<Vec<_>>().join(" AND "),
                own,
            ));
        }
        case(cases.into_iter(), double(otherwise))
    }

    fn term(&mut self, term: &Term, score: usize, width: usize) -> String {
        let cell = self.feature(term.features()[0]);
        let known = match term {
            Term::Line { scaling: Scaling { tails, centre, factor, limits }, slopes, .. } => {
                let tamed = tails.map_or(cell.clone(), |(middle, spread)| {
                    let distance = format!("({cell} - {}) / {}", double(middle), double(spread));
                    format!("sign({distance}) * ln(1 + abs({distance}))")
                });
                let (scaled, [low, high]) = (
                    format!("({tamed} - {}) * {}", double(*centre), double(*factor)),
                    limits.map(double),
                );
                let cases =
                    [(format!("{scaled} < {low}"), low), (format!("{scaled} > {high}"), high)];
                format!("{} * {}", double(slopes[score]), case(cases.into_iter(), scaled))
            }
            Term::Curve { knots, heights, .. } => by_range(&cell, knots, 0, &|below| {
                let height = |at: usize| heights[at.min(knots.len() - 1) * width + score];
                if below == 0 || below == knots.len() {
                    return double(height(below));
                }
                let (low, from) = (knots[below - 1], height(below - 1));
                let slope = (height(below) - from) / (knots[below] - low);
                format!("{} + {} * ({cell} - {})", double(from), double(slope), double(low))
            }),
            Term::Table { axes, values } => {
                self.features.extend(term.features());
                return table(axes, 0, &|place| double(values[place * width + score]));
            }
        };
        format!("COALESCE(CASE WHEN {cell} IS NOT NULL THEN {known} END, 0)")
    }
}

fn table(axes: &[Axis], place: usize, value: &dyn Fn(usize) -> String) -> String {
    let Some((Axis { feature, cells }, rest)) = axes.split_first() else { return value(place) };
    let (name, count) = (format!("f{feature}"), cells.count());
    let inner = |cell: usize| table(rest, place * count + cell, value);
    match cells {
        Cells::Edges(edges) => case(
            [(format!("{name} IS NULL"), inner(0))].into_iter(),
            by_range(&name, edges, 1, &inner),
        ),
        Cells::Keys { keys, cells } => {
            let classes: Vec<u64> = cells.iter().map(|&cell| cell.into()).collect();
            by_key(&name, keys, &classes, &|cell| inner(cell as usize))
        }
    }
}

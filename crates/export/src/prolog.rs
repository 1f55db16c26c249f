//! Rules and trees as a Prolog program: a clause for each rule, or for each leaf.

use std::collections::BTreeSet;

use gumption_automl::{Decision, Pipeline};
use gumption_core::{Result, ensure};
use gumption_model::{
    Encoding, Input,
    form::{Body, Condition, Node, Rule, Step, Test, Tree, Trees},
};

use crate::{Forms, text};

const MOST_BYTES: usize = 100_000_000;
/// What every program needs.
const RUNTIME: &str = include_str!("runtime.pl");

fn double(value: f64) -> String {
    text::double(value, false)
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", items.into_iter().collect::<Vec<_>>().join(", "))
}

fn doubles(values: &[f64]) -> String {
    list(values.iter().map(|&value| double(value)))
}

/// Characters beyond ASCII are escaped, so the file reads the same under any encoding.
fn atom(text: &str) -> String {
    let escape = |c: char| match c {
        '\'' | '\\' => format!("\\{c}"),
        ' '..='~' => c.into(),
        _ => format!("\\x{:x}\\", u32::from(c)),
    };
    format!("'{}'", text.chars().map(escape).collect::<String>())
}

fn steps(link: &[Step]) -> String {
    list(link.iter().map(|step| match *step {
        Step::Logistic => "logistic".into(),
        Step::Complement => "complement".into(),
        Step::Softmax => "softmax".into(),
        Step::Exp => "exp".into(),
        Step::Add(amount) => format!("add({})", double(amount)),
        Step::Power(power) => format!("power({})", double(power)),
        Step::AtLeast(least) => format!("at_least({})", double(least)),
        Step::AtMost(most) => format!("at_most({})", double(most)),
        Step::Normalise => "normalise".into(),
    }))
}

struct Program<'a> {
    inputs: &'a [Input],
    used: BTreeSet<usize>,
    clauses: String,
    /// The trees and lists of rules so far.
    parts: usize,
}

impl Program<'_> {
    /// What the program calls a feature.
    fn name(&self, feature: usize) -> String {
        let Input { column, encoding } = &self.inputs[feature];
        match encoding {
            Encoding::Date(part) => format!(
                "{}({})",
                serde_json::json!(part).as_str().unwrap_or_default(),
                atom(column)
            ),
            _ => atom(column),
        }
    }

    fn goal(&mut self, condition @ Condition { feature, test, missing }: &Condition) -> String {
        self.used.insert(*feature);
        let (input, name) = (&self.inputs[*feature], self.name(*feature));
        let (op, argument) =
            match (test, input.level_count().filter(|_| input.label(0.0).is_some())) {
                (_, Some(levels)) => {
                    let (inside, outside): (Vec<f64>, Vec<f64>) =
                        (0..levels).map(|at| at as f64).partition(|&at| condition.holds(at));
                    let (op, named) = if inside.len() <= outside.len() {
                        ("one_of", inside)
                    } else {
                        ("none_of", outside)
                    };
                    (
                        op,
                        list(
                            named.into_iter().map(|at| atom(&input.label(at).unwrap_or_default())),
                        ),
                    )
                }
                (Test::AtMost(limit), _) => ("at_most", double(*limit)),
                (Test::Above(limit), _) => ("above", double(*limit)),
                (Test::OneOf(values), _) => ("one_of", doubles(values)),
                (Test::NoneOf(values), _) => ("none_of", doubles(values)),
            };
        let known = format!("{op}(Row, {name}, {argument})");
        if *missing { format!("({known} ; missing(Row, {name}))") } else { known }
    }

    fn clause(&mut self, goals: &[String], outputs: &[f64]) -> Result<()> {
        let row = if goals.is_empty() { "_" } else { "Row" };
        let body = if goals.is_empty() {
            String::new()
        } else {
            format!(" :-\n    {}", goals.join(",\n    "))
        };
        self.clauses += &format!("rule({}, {row}, {}){body}.\n", self.parts, doubles(outputs));
        ensure!(
            self.clauses.len() <= MOST_BYTES,
            Unsupported,
            "the program would be over 100 MB\nhelp: learn with --readable or --single"
        );
        Ok(())
    }

    /// Exceptions go before their rule, and repeat its conditions.
    fn rules(&mut self, rules: &[Rule], outer: &[String]) -> Result<()> {
        rules.iter().try_for_each(|rule| {
            let goals: Vec<String> = outer
                .iter()
                .cloned()
                .chain(rule.conditions.iter().map(|own| self.goal(own)))
                .collect();
            self.rules(&rule.exceptions, &goals)?;
            self.clause(&goals, &rule.outputs)
        })
    }

    fn tree(&mut self, trees: &Trees, tree: &Tree, scores: usize) -> Result<()> {
        let (mut goals, mut waiting) = (Vec::new(), vec![(0, 0, None)]);
        while let Some((node, depth, goal)) = waiting.pop() {
            goals.truncate(depth);
            goals.extend(goal);
            if let Node::Split(split) = tree.nodes[node] {
                let (left, depth) = (trees.condition(split), goals.len());
                waiting.push((
                    split.left as usize + 1,
                    depth,
                    Some(self.goal(&left.clone().negated())),
                ));
                waiting.push((split.left as usize, depth, Some(self.goal(&left))));
            } else {
                let mut outputs = vec![0.0; scores];
                tree.amounts_of(node)
                    .iter()
                    .for_each(|&(score, amount)| outputs[score as usize] = amount);
                self.clause(&goals, &outputs)?;
            }
        }
        Ok(())
    }

    /// The clause that gives a feature's value, and fails if it is missing.
    fn value(&self, feature: usize) -> String {
        let (Input { column, encoding }, name) = (&self.inputs[feature], self.name(feature));
        let cell = format!("cell(Row, {}, Cell)", atom(column));
        let body = match encoding {
            Encoding::Plain | Encoding::Required | Encoding::Code(_) | Encoding::Number(_) => {
                "quantity(Cell, Value)".into()
            }
            Encoding::Word(_) | Encoding::Piece(_) | Encoding::Hashed(_) | Encoding::Has(_) => {
                unreachable!("a form that reads text is refused")
            }
            Encoding::Boolean => "truth(Cell, Value)".into(),
            Encoding::Category(levels) | Encoding::Labels(levels) => {
                format!("label(Cell, {}, Value)", list(levels.iter().map(|level| atom(level))))
            }
            Encoding::Date(part) => {
                let value = text::date_part(*part, ["Year", "Month", "Day", "Seconds"]);
                let variables = ["Year", "Month", "Day", "Seconds"]
                    .map(|own| if value.contains(own) { own } else { "_" });
                format!("moment(Cell, {}),\n    Value is float({value})", variables.join(", "))
            }
        };
        format!("value({name}, Row, Value) :-\n    {cell},\n    {body}.\n")
    }
}

pub fn write(pipeline: Pipeline, forms: &mut Forms) -> Result<String> {
    let mut program = Program {
        inputs: pipeline.encoder.inputs(),
        used: BTreeSet::new(),
        clauses: String::new(),
        parts: 0,
    };
    let mut models = Vec::new();
    for form in forms {
        let ((share, form), first) = (form?, program.parts + 1);
        match &form.body {
            Body::Trees(trees) => trees.trees.iter().try_for_each(|tree| {
                program.parts += 1;
                program.tree(trees, tree, form.base.len())
            })?,
            Body::Rules(rules) => {
                program.parts += 1;
                program.rules(rules, &[])?;
            }
            Body::Terms(_) => {}
        }
        let (share, base, link) = (double(share), doubles(&form.base), steps(&form.link));
        models.push(format!("model({share}, {base}, {first}, {}, {link})", program.parts));
    }
    let decision = match pipeline.decision {
        _ if pipeline.target.classes.is_empty() => "value".into(),
        Decision::Likeliest => "likeliest".into(),
        Decision::Weighted(factors) => format!("weighted({})", doubles(factors)),
        Decision::Threshold { class, at_least } => {
            format!("threshold({}, {})", atom(&pipeline.target.classes[*class]), double(*at_least))
        }
        Decision::Cheapest(costs) => {
            format!("cheapest({})", list(costs.iter().map(|row| doubles(row))))
        }
    };
    let classes = list(pipeline.target.classes.iter().map(|class| atom(class)));
    let values: String = program.used.iter().map(|&feature| program.value(feature)).collect();
    let (usage, runtime) = RUNTIME.split_once("\n\n").unwrap_or_default();
    Ok(format!(
        "{usage}\n\nclasses({classes}).\ndecision({decision}).\nmodels([{}]).\nlink({}).\n\n{}\n{values}\n{runtime}",
        models.join(",\n        "),
        steps(&pipeline.link()),
        program.clauses,
    ))
}

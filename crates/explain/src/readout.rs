//! A whole model as lines that a person can read and apply.

use std::fmt;

use gumption_automl::Fitted;
use gumption_core::words::{figure, number, percent};
use gumption_formula::{FormulaModel, Names, Notation};
use gumption_model::{
    Predictor, Row, Task,
    form::{Body, Condition, Form, Node, Rule, Tree, Trees, fired, linked},
};
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::Explainer;

/// One line of a [`Readout`].
#[derive(Debug, Clone, Serialize)]
pub struct Line {
    /// How many of the lines above it belongs to.
    pub depth: usize,
    /// Its conditions.
    pub text: String,
    /// What follows from them, under each of the header's columns; empty for a heading.
    pub cells: Vec<String>,
}

/// A model written out whole. Thresholds are shown to seven digits.
#[derive(Debug, Clone, Serialize)]
pub struct Readout {
    /// The learner.
    pub learner: &'static str,
    /// How to read the lines.
    pub caption: String,
    /// What each line's cells are.
    pub header: Vec<String>,
    /// The lines.
    pub lines: Vec<Line>,
}

impl fmt::Display for Readout {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let widest = |at: usize| {
            let cells = self.lines.iter().filter_map(|line| line.cells.get(at));
            cells.chain([&self.header[at]]).map(|cell| cell.width()).max().unwrap_or(0)
        };
        let widths: Vec<usize> = (0..self.header.len()).map(widest).collect();
        write!(f, "{}\n\n", self.caption)?;
        let header = Line { depth: 0, text: String::new(), cells: self.header.clone() };
        // Conditions can be of any length, so they come last.
        let header = Some(&header).filter(|own| !own.cells.is_empty());
        let lines = header.into_iter().chain(&self.lines).map(|Line { depth, text, cells }| {
            let cells = cells.iter().map(String::as_str).chain(std::iter::repeat(""));
            let cells = widths
                .iter()
                .zip(cells)
                .map(|(width, cell)| format!("{}{cell}  ", " ".repeat(width - cell.width())));
            format!("{}{}{text}", cells.collect::<String>(), "  ".repeat(*depth))
                .trim_end()
                .replace('\n', "\\n")
        });
        f.write_str(&lines.collect::<Vec<_>>().join("\n"))
    }
}

impl Explainer<'_> {
    /// The model, if it is one tree, one list of rules, one sum of terms or one formula.
    pub fn readout(&self) -> Option<Readout> {
        let model = self.pipeline.only_model()?;
        if let Fitted::Formula(formula) = model {
            return Some(self.write_formula(formula));
        }
        let (form, name) = (model.form()?, &self.pipeline.target.column);
        let (mut lines, mut header) =
            (Vec::new(), vec![name.clone(), "probability".into(), "rows".into()]);
        if self.task() == Task::Regression {
            header.remove(1);
        }
        let caption = match &form.body {
            Body::Rules(rules) => {
                self.write_rules(rules, 0, &mut lines);
                let has_exceptions = rules.iter().any(|rule| !rule.exceptions.is_empty());
                format!(
                    "The first rule that holds decides{}.",
                    if has_exceptions { ", unless one of its exceptions holds" } else { "" }
                )
            }
            Body::Trees(trees @ Trees { trees: all, .. }) => {
                let [tree] = &all[..] else { return None };
                lines = self.write_tree(&form, trees, tree);
                "Follow the conditions that hold, each to those indented below it.".into()
            }
            Body::Terms(terms) if terms.is_empty() => {
                let mut cells = self.outcome(&linked(&form.link, form.base.clone()), 0.0);
                cells.pop();
                header.pop();
                lines.push(Line { depth: 0, text: "always".into(), cells });
                "Every row gets the same answer.".into()
            }
            Body::Terms(terms) => return self.write_sum(model.learner().name(), &form, terms),
        };
        Some(Readout { learner: model.learner().name(), caption, header, lines })
    }

    fn write_formula(&self, model: &FormulaModel) -> Readout {
        let names = Names::new(model, self.pipeline.encoder.ordinary());
        let formula = &model.front()[model.chosen()].formula;
        let line = |depth, text| Line { depth, text, cells: Vec::new() };
        let written = names.write(formula, Notation::Python);
        let mut lines = vec![line(0, format!("{} = {written}", self.pipeline.target.column))];
        for at in formula.inputs() {
            let ([name, meaning], own) = (&names.meanings[at], &model.variables()[at]);
            let renaming = (name != meaning).then(|| format!("{name} is `{meaning}`"));
            let filling = (own.level.is_none() && self.background.has_gaps(own.feature))
                .then(|| format!("a missing {name} is taken as {}", number(own.fill)));
            for text in renaming.into_iter().chain(filling) {
                if lines.iter().all(|own| own.text != text) {
                    lines.push(line(1, text));
                }
            }
        }
        let limits = model.limits().map_or(String::new(), |[low, high]| {
            format!(" Its value is kept between {} and {}.", figure(low), figure(high))
        });
        let caption = format!("A formula, in Python's syntax.{limits}");
        Readout { learner: "formula", caption, header: Vec::new(), lines }
    }

    pub(crate) fn usual_phrase(&self, conditions: &[Condition]) -> String {
        self.phrase(conditions, &|feature| self.background.has_gaps(feature))
    }

    fn outcome(&self, outputs: &[f64], rows: f64) -> Vec<String> {
        let rows = if rows.fract() == 0.0 { number(rows) } else { figure(rows) };
        match self.pipeline.decide(outputs) {
            Some(class) => {
                vec![self.pipeline.target.classes[class].clone(), percent(outputs[class]), rows]
            }
            None => vec![figure(outputs[0]), rows],
        }
    }

    fn write_rules(&self, rules: &[Rule], depth: usize, lines: &mut Vec<Line>) {
        for (at, Rule { conditions, outputs, coverage, exceptions }) in rules.iter().enumerate() {
            let opening = match (depth, at, conditions.is_empty()) {
                (0, 0, true) => "always",
                (_, _, true) => "otherwise",
                (0, 0, false) => "if ",
                (_, 0, false) => "except if ",
                (_, _, false) => "else if ",
            };
            let text = format!("{opening}{}", self.usual_phrase(conditions));
            lines.push(Line { depth, text, cells: self.outcome(outputs, *coverage) });
            self.write_rules(exceptions, depth + 1, lines);
        }
    }

    fn write_tree(&self, form: &Form, trees: &Trees, tree: &Tree) -> Vec<Line> {
        let (mut lines, mut waiting) = (Vec::new(), vec![(0, 0, Vec::new())]);
        while let Some((at, depth, path)) = waiting.pop() {
            // Earlier tests of the same category leave only some of its levels to be named.
            let last: Option<&Condition> = path.last();
            let is_nominal =
                |own: &&Condition| self.pipeline.encoder.inputs()[own.feature].is_nominal();
            let same = |own: &&Condition| {
                last.filter(is_nominal).is_some_and(|last| last.feature == own.feature)
            };
            let shown: Vec<Condition> = path.iter().filter(same).chain(last).cloned().collect();
            let missing_reaches =
                |feature| path.iter().all(|own| own.feature != feature || own.missing);
            let text = self.phrase(&shown, &|feature| {
                self.background.has_gaps(feature) && missing_reaches(feature)
            });
            let Node::Split(split) = tree.nodes[at] else {
                let mut scores = form.base.clone();
                tree.amounts_of(at)
                    .iter()
                    .for_each(|&(score, amount)| scores[score as usize] += amount);
                let cells = self.outcome(&linked(&form.link, scores), tree.covers[at]);
                lines.push(Line {
                    depth: depth.max(1) - 1,
                    text: if at == 0 { "always".into() } else { text },
                    cells,
                });
                continue;
            };
            lines.extend((at > 0).then(|| Line { depth: depth - 1, text, cells: Vec::new() }));
            let left = trees.condition(split);
            for (side, condition) in [(1, left.clone().negated()), (0, left)] {
                waiting.push((
                    split.left as usize + side,
                    depth + 1,
                    [&path[..], &[condition]].concat(),
                ));
            }
        }
        lines
    }

    /// The conditions that decide a row, if the model is one tree or one list of rules.
    pub(crate) fn deciding_rule(&self, row: Row) -> Option<String> {
        let form = self.pipeline.only_model()?.form()?;
        let phrase = |conditions: &[Condition]| {
            self.phrase(conditions, &|feature| row.get(feature).is_nan())
        };
        match &form.body {
            Body::Rules(rules) => {
                let steps = fired(rules, row).enumerate().map(|(depth, (at, rule))| {
                    let kind = if depth == 0 { "rule" } else { "its exception" };
                    let why = if rule.conditions.is_empty() {
                        "no earlier rule holds".into()
                    } else {
                        phrase(&rule.conditions)
                    };
                    format!("{kind} {}: {why}", at + 1)
                });
                Some(steps.collect::<Vec<_>>().join("; "))
            }
            Body::Trees(trees) if trees.trees.len() == 1 => {
                let path: Vec<usize> = trees.trees[0].path(&trees.inputs, row).collect();
                let conditions = path.windows(2).filter_map(|step| {
                    let Node::Split(split) = trees.trees[0].nodes[step[0]] else { return None };
                    let left = trees.condition(split);
                    Some(if step[1] == split.left as usize { left } else { left.negated() })
                });
                Some(phrase(&conditions.collect::<Vec<_>>())).filter(|text| !text.is_empty())
            }
            _ => None,
        }
    }
}

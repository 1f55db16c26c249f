//! A fitted model written out as plain mathematics, for those who print, explain or export it.
//!
//! Models store themselves in whatever way predicts fastest. Their forms share three shapes, so
//! that each printer and exporter is written once for all of them.

mod rules;
mod terms;
mod trees;

pub use rules::{Condition, Rule, Test, fired};
pub use terms::{Axis, Cells, Scaling, Term, place};
pub use trees::{Input, Lookup, Node, Split, Tree, Trees};

use crate::Row;

/// Scores that start at `base` and gain what `body` gives, and the steps from them to the outputs.
#[derive(Debug, Clone)]
pub struct Form {
    /// The scores of every row, before the body adds to them.
    pub base: Vec<f64>,
    /// What depends on the row.
    pub body: Body,
    /// What is then done to the scores, in order.
    pub link: Vec<Step>,
}

/// The part of a [`Form`] that reads the row.
#[derive(Debug, Clone)]
pub enum Body {
    /// Each tree adds one leaf.
    Trees(Trees),
    /// The rule that fires adds its outputs. The last rule has no conditions.
    Rules(Vec<Rule>),
    /// Each term adds a function of one feature, or of two.
    Terms(Vec<Term>),
}

/// One operation on all of a row's scores.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Step {
    /// From the log odds of the second class to both probabilities.
    Logistic,
    /// From the probability of the second class to both.
    Complement,
    /// From log odds to probabilities.
    Softmax,
    /// The exponential.
    Exp,
    /// Adds this.
    Add(f64),
    /// Raises to this power.
    Power(f64),
    /// Raises to at least this.
    AtLeast(f64),
    /// Lowers to at most this.
    AtMost(f64),
    /// Divides by the sum.
    Normalise,
}

impl Step {
    /// The step from so many scores, which are log odds, to probabilities.
    pub fn to_probabilities(scores: usize) -> Self {
        if scores == 1 { Self::Logistic } else { Self::Softmax }
    }

    /// Replaces a row's scores.
    pub fn apply(self, scores: &mut Vec<f64>) {
        let mut map = |f: &dyn Fn(f64) -> f64| scores.iter_mut().for_each(|s| *s = f(*s));
        match self {
            Self::Logistic => {
                scores.insert(0, 0.0);
                Self::Softmax.apply(scores);
            }
            Self::Complement => scores.insert(0, 1.0 - scores[0]),
            Self::Softmax => {
                let top = scores.iter().copied().fold(f64::MIN, f64::max);
                [Self::Add(-top), Self::Exp, Self::Normalise].iter().for_each(|s| s.apply(scores));
            }
            Self::Exp => map(&f64::exp),
            Self::Add(amount) => map(&|score| score + amount),
            Self::Power(power) => map(&|score| score.max(0.0).powf(power)),
            Self::AtLeast(least) => map(&|score| score.max(least)),
            Self::AtMost(most) => map(&|score| score.min(most)),
            Self::Normalise => {
                let total: f64 = scores.iter().sum();
                scores.iter_mut().for_each(|score| *score /= total);
            }
        }
    }
}

/// The outputs that some steps make of a row's scores.
pub fn linked(link: &[Step], mut scores: Vec<f64>) -> Vec<f64> {
    link.iter().for_each(|step| step.apply(&mut scores));
    scores
}

impl Form {
    /// A list of rules that give this many outputs as they are.
    pub fn of_rules(rules: Vec<Rule>, outputs: usize) -> Self {
        Self { base: vec![0.0; outputs], body: Body::Rules(rules), link: Vec::new() }
    }

    /// The same function of other features: each one's place is looked up in `places`.
    pub fn renumbered(mut self, places: &[u32]) -> Self {
        self.for_each_feature(&mut |feature| *feature = places[*feature] as usize);
        self
    }

    /// The highest feature that it reads, or 0.
    pub fn last_feature(&mut self) -> usize {
        let mut last = 0;
        match &self.body {
            Body::Trees(Trees { inputs, trees }) => {
                for node in trees.iter().flat_map(|tree| &tree.nodes) {
                    if let Node::Split(split) = node {
                        last = last.max(inputs[split.input as usize].feature);
                    }
                }
            }
            _ => self.for_each_feature(&mut |feature| last = last.max(*feature)),
        }
        last
    }

    fn for_each_feature(&mut self, visit: &mut dyn FnMut(&mut usize)) {
        fn in_rules(rules: &mut [Rule], visit: &mut dyn FnMut(&mut usize)) {
            for rule in rules {
                rule.conditions.iter_mut().for_each(|own| visit(&mut own.feature));
                in_rules(&mut rule.exceptions, visit);
            }
        }
        match &mut self.body {
            Body::Trees(own) => own.inputs.iter_mut().for_each(|own| visit(&mut own.feature)),
            Body::Rules(rules) => in_rules(rules, visit),
            Body::Terms(terms) => terms.iter_mut().for_each(|term| match term {
                Term::Line { feature, .. } | Term::Curve { feature, .. } => visit(feature),
                Term::Table { axes, .. } => axes.iter_mut().for_each(|own| visit(&mut own.feature)),
            }),
        }
    }

    /// About how many numbers it takes to write out, with each score written apart.
    pub fn parts(&self) -> usize {
        fn of_rules(rules: &[Rule]) -> usize {
            rules.iter().map(|rule| 1 + rule.conditions.len() + of_rules(&rule.exceptions)).sum()
        }
        let of_term = |term: &Term| match term {
            Term::Line { slopes, .. } => 4 * slopes.len(),
            Term::Curve { heights, .. } => 2 * heights.len(),
            Term::Table { values, .. } => values.len(),
        };
        match &self.body {
            Body::Trees(Trees { trees, .. }) => trees.iter().map(|tree| tree.amounts.len()).sum(),
            Body::Rules(rules) => self.base.len() * of_rules(rules),
            Body::Terms(terms) => terms.iter().map(of_term).sum(),
        }
    }

    /// A row's scores, the slow and obvious way.
    pub fn scores(&self, row: Row) -> Vec<f64> {
        let mut scores = self.base.clone();
        match &self.body {
            Body::Trees(trees) => trees.add(row, &mut scores),
            Body::Rules(rules) => {
                let outputs = fired(rules, row).last().map_or(&[][..], |rule| &rule.1.outputs);
                scores.iter_mut().zip(outputs).for_each(|(score, output)| *score += output);
            }
            Body::Terms(terms) => {
                terms.iter().for_each(|term| term.add(|feature| row.get(feature), &mut scores));
            }
        }
        scores
    }

    /// A row's outputs, the slow and obvious way.
    pub fn outputs(&self, row: Row) -> Vec<f64> {
        linked(&self.link, self.scores(row))
    }
}

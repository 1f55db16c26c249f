//! Each cluster in words: a rule, the words that tell it apart, and its typical numbers.

use std::ops::Range;

use gumption_cluster::{Chosen, Part, draw, sizes};
use gumption_core::{Cancel, Error, Result, Run};
use gumption_model::{
    Dataset, Encoding, Feature, Fold, Matrix, Row, Signature, Task,
    form::{Condition, Test},
};
use rayon::prelude::*;
use serde::Serialize;

use super::{Unlabelled, cluster_name};

/// The rows that rules are found on. In a large table, as many others check them.
const ROWS: usize = 5000;
const MOST_CONDITIONS: usize = 3;
const MOST_WORDS: usize = 7;
const MOST_PROFILED: usize = 12;

/// One cluster.
#[derive(Debug, Clone, Serialize)]
pub struct Portrait {
    /// What it is called in files.
    pub name: String,
    /// How many rows it has.
    pub rows: usize,
    /// What most of them satisfy and few others do, if there was time to find it.
    pub rule: Option<String>,
    /// The share of the rows that satisfy the rule that are in it.
    pub precision: Option<f64>,
    /// The share of its rows that satisfy the rule.
    pub recall: Option<f64>,
    /// The words that are common in it and rare elsewhere.
    pub words: Vec<String>,
}

#[derive(Clone)]
struct Rule {
    conditions: Vec<Condition>,
    /// Otherwise any one will do.
    needs_all: bool,
}

impl Rule {
    fn takes(&self, row: Row) -> bool {
        let holds = |own: &Condition| own.holds(row.get(own.feature));
        if self.needs_all {
            !self.conditions.is_empty() && self.conditions.iter().all(holds)
        } else {
            self.conditions.iter().any(holds)
        }
    }
}

/// A sample of the rows, with their clusters.
pub struct Sitting<'a> {
    data: &'a Unlabelled,
    chosen: &'a Chosen,
    sizes: Vec<usize>,
    x: Matrix<'static>,
    labels: Vec<u32>,
}

impl<'a> Sitting<'a> {
    pub fn new(data: &'a Unlabelled, chosen: &'a Chosen) -> Self {
        let rows = draw(data.x.rows(), 2 * ROWS, &mut Run::default().rng(0));
        let labels = rows.iter().map(|&row| chosen.labels[row as usize]).collect();
        Self { data, chosen, sizes: sizes(&chosen.labels), x: data.x.select(&rows), labels }
    }

    fn parts(&self) -> impl Iterator<Item = &Part> {
        self.chosen.grouping.space().parts().map(|own| own.0)
    }

    fn members(&self, cluster: usize) -> impl Iterator<Item = Row<'_>> {
        self.x
            .iter()
            .zip(&self.labels)
            .filter(move |own| *own.1 as usize == cluster)
            .map(|own| own.0)
    }

    fn word(&self, feature: usize) -> &str {
        let input = &self.data.encoder.inputs()[feature];
        if let Encoding::Has(term) = &input.encoding { term } else { &input.column }
    }

    /// For each cluster, the features of texts and counts that add most to its divergence from the other rows.
    fn telling(&self) -> Vec<Vec<usize>> {
        let bags = self.parts().filter(|own| matches!(own, Part::Bag(_)));
        let is_worded =
            |&at: &usize| self.word(at).split(' ').all(|own| own.contains(char::is_alphanumeric));
        let terms: Vec<usize> = bags.flat_map(Part::features).filter(is_worded).collect();
        let count = |rows: &mut dyn Iterator<Item = Row>| {
            let (mut counts, mut total) = (vec![0.0; self.x.columns()], 0.0);
            for row in rows.take_while(|_| !terms.is_empty()) {
                row.for_each(|at, cell| counts[at] += f64::from(cell.abs() > 0.0));
                total += 1.0;
            }
            (counts, total)
        };
        let (everywhere, total) = count(&mut self.x.iter());
        let of_cluster = |cluster: usize| {
            let (inside, size) = count(&mut self.members(cluster));
            let gain = |&at: &usize| {
                let (own, other) =
                    (inside[at] / size, (everywhere[at] - inside[at]) / (total - size).max(1.0));
                (inside[at] > 1.0 && own > 2.0 * other)
                    .then(|| (own * ((own + 0.01) / (other + 0.01)).ln(), at))
            };
            let mut gains: Vec<(f64, usize)> = terms.iter().filter_map(gain).collect();
            gains.sort_by(|a, b| b.0.total_cmp(&a.0));
            let mut kept: Vec<usize> = Vec::new();
            for (_, at) in gains {
                let is_repeated = |&earlier: &usize| {
                    let (own, earlier) = (self.word(at), self.word(earlier));
                    self.data.encoder.inputs()[at].is_term()
                        && own.split(' ').any(|word| earlier.split(' ').any(|own| own == word))
                };
                kept.extend((!kept.iter().any(is_repeated)).then_some(at));
                if kept.len() == MOST_WORDS {
                    break;
                }
            }
            kept
        };
        (0..self.sizes.len()).map(of_cluster).collect()
    }

    /// Each cluster's conditions, on the features that are not of a text.
    fn conjunctions(&self, run: &Run) -> Result<Vec<Vec<Condition>>> {
        run.check()?;
        let ordinary =
            self.parts().filter(|own| !matches!(own, Part::Bag(_))).flat_map(Part::features);
        let used: Vec<usize> = ordinary.collect();
        let (rows, classes, all) =
            (self.x.rows().min(ROWS), self.sizes.len(), self.data.encoder.features());
        if used.is_empty() {
            return Ok(vec![Vec::new(); classes]);
        }
        let cells =
            self.x.iter().take(rows).flat_map(|row| used.iter().map(move |&at| row.get(at)));
        let x = Matrix::dense(rows, used.len(), Vec::from_iter(cells))?;
        let y = self.labels[..rows].iter().map(|&own| f64::from(own.min(classes as u32))).collect();
        let features: Vec<Feature> = used.iter().map(|&at| all[at]).collect();
        let data = Dataset::new(x, y, Signature { features, task: Task::Classes(classes + 1) })?;
        let train = data.weighty_rows();
        let mut rules = gumption_rules::portraits(
            &Fold::new(&data, &train, &[]),
            classes,
            MOST_CONDITIONS,
            run,
        )?;
        rules.iter_mut().flatten().for_each(|own| own.feature = used[own.feature]);
        Ok(rules)
    }

    /// A rule's right answers, the rows that it takes, and the cluster's rows.
    fn tally(&self, rule: &Rule, cluster: usize, rows: Range<usize>) -> [f64; 3] {
        rows.fold([0.0; 3], |[right, taken, members], row| {
            let (takes, is_member) =
                (rule.takes(self.x.row(row)), self.labels[row] as usize == cluster);
            [
                right + f64::from(takes && is_member),
                taken + f64::from(takes),
                members + f64::from(is_member),
            ]
        })
    }

    /// The conjunction, or else any of a few telling words if that has the higher F1.
    fn best_rule(&self, cluster: usize, conditions: Vec<Condition>, telling: &[usize]) -> Rule {
        let value = |rule: &Rule| {
            let [right, taken, members] = self.tally(rule, cluster, 0..self.x.rows().min(ROWS));
            2.0 * right / (taken + members).max(1.0)
        };
        let (mut words, mut best) = (Rule { conditions: Vec::new(), needs_all: false }, 0.0);
        for _ in 0..MOST_CONDITIONS {
            let with = |&feature: &usize| {
                let mut longer = words.clone();
                longer.conditions.push(Condition {
                    feature,
                    test: Test::Above(0.0),
                    missing: false,
                });
                (value(&longer), longer)
            };
            match telling.iter().map(with).max_by(|a, b| a.0.total_cmp(&b.0)) {
                Some(found) if found.0 > best + 0.01 => (best, words) = found,
                _ => break,
            }
        }
        let all = Rule { conditions, needs_all: true };
        if value(&all) >= best { all } else { words }
    }

    pub fn portraits(&self, run: &Run) -> Result<Vec<Portrait>> {
        // Ctrl-C ends the search, and should not cost the rules too.
        let conjunctions = match self.conjunctions(&run.cancelled_by(Cancel::default())) {
            Err(Error::Stopped) => vec![Vec::new(); self.sizes.len()],
            found => found?,
        };
        let checked = if self.x.rows() == 2 * ROWS { ROWS } else { 0 }..self.x.rows();
        let has_gaps = |feature: usize| self.x.iter().any(|row| row.get(feature).is_nan());
        let phrase = |own: &[Condition]| {
            gumption_explain::phrase(self.data.encoder.inputs(), own, &has_gaps)
        };
        let portrait = |(cluster, (conditions, telling)): (usize, (Vec<Condition>, Vec<usize>))| {
            let rule = self.best_rule(cluster, conditions, &telling);
            let [right, taken, members] = self.tally(&rule, cluster, checked.clone());
            let phrases =
                rule.conditions.chunks(if rule.needs_all { usize::MAX } else { 1 }).map(phrase);
            let rule = phrases.reduce(|first, next| format!("{first} or {next}"));
            let of = |whole: f64| (whole > 0.0 && rule.is_some()).then_some(right / whole);
            Portrait {
                name: cluster_name(cluster as u32),
                rows: self.sizes[cluster],
                precision: of(taken),
                recall: of(members),
                rule,
                words: telling.iter().map(|&at| self.word(at).into()).collect(),
            }
        };
        Ok(conjunctions.into_par_iter().zip(self.telling()).enumerate().map(portrait).collect())
    }

    /// The numbers whose medians differ most between clusters.
    pub fn profile(&self) -> Vec<(String, Vec<[f64; 2]>)> {
        let rows: Vec<Vec<Row>> =
            (0..self.sizes.len()).map(|own| self.members(own).take(500).collect()).collect();
        let of_part = |part: &Part| {
            let &Part::Number { feature, centre, scale } = part else { return None };
            let median = |rows: &Vec<Row>| {
                let mut cells: Vec<f64> =
                    rows.iter().map(|row| row.get(feature)).filter(|own| !own.is_nan()).collect();
                cells.sort_unstable_by(f64::total_cmp);
                cells.get(cells.len() / 2).map_or([f64::NAN, 0.0], |&own| {
                    [own, ((own - centre) / scale).clamp(-3.0, 3.0)]
                })
            };
            Some((
                self.data.encoder.ordinary()[feature].quantity(),
                rows.iter().map(median).collect::<Vec<_>>(),
            ))
        };
        let mut profile: Vec<_> = self.parts().filter_map(of_part).collect();
        let contrast = |own: &[[f64; 2]]| own.iter().map(|own| own[1].abs()).sum::<f64>();
        profile.sort_by(|a, b| contrast(&b.1).total_cmp(&contrast(&a.1)));
        profile.truncate(MOST_PROFILED);
        profile
    }
}

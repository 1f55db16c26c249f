//! Each cluster in words: a rule, the words that tell it apart, and its typical numbers.

use gumption_cluster::{Chosen, Part, draw, sizes};
use gumption_core::{Cancel, Error, Result, Run};
use gumption_model::{
    Dataset, Encoding, Feature, Fold, Matrix, Row, Signature, Task, form::Condition,
};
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

    /// Each cluster's conditions, on its ordinary features and the telling ones.
    fn rules(&self, telling: &[Vec<usize>], run: &Run) -> Result<Vec<Vec<Condition>>> {
        run.check()?;
        let ordinary =
            self.parts().filter(|own| !matches!(own, Part::Bag(_))).flat_map(Part::features);
        let mut used: Vec<usize> = ordinary.chain(telling.concat()).collect();
        used.sort_unstable();
        used.dedup();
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

    pub fn portraits(&self, run: &Run) -> Result<Vec<Portrait>> {
        let telling = self.telling();
        // Ctrl-C ends the search, and should not cost the rules too.
        let rules = match self.rules(&telling, &run.cancelled_by(Cancel::default())) {
            Err(Error::Stopped) => vec![Vec::new(); self.sizes.len()],
            rules => rules?,
        };
        let checked = if self.x.rows() == 2 * ROWS { ROWS } else { 0 }..self.x.rows();
        let has_gaps = |feature: usize| self.x.iter().any(|row| row.get(feature).is_nan());
        let portrait = |(cluster, (rule, telling)): (usize, (Vec<Condition>, Vec<usize>))| {
            let passes =
                |&row: &usize| rule.iter().all(|own| own.holds(self.x.row(row).get(own.feature)));
            let is_member = |row: &usize| self.labels[*row] as usize == cluster;
            let right = checked.clone().filter(is_member).filter(passes).count() as f64;
            let of = |whole: usize| (whole > 0 && !rule.is_empty()).then_some(right / whole as f64);
            Portrait {
                name: cluster_name(cluster as u32),
                rows: self.sizes[cluster],
                rule: (!rule.is_empty()).then(|| {
                    gumption_explain::phrase(self.data.encoder.inputs(), &rule, &has_gaps)
                }),
                precision: of(checked.clone().filter(passes).count()),
                recall: of(checked.clone().filter(is_member).count()),
                words: telling.iter().map(|&at| self.word(at).into()).collect(),
            }
        };
        Ok(rules.into_iter().zip(telling).enumerate().map(portrait).collect())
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

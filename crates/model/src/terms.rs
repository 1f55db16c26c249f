//! The features that come from text, and the choice of a few for learners that cannot take them all.
//!
//! The scores are those of Yang and Pedersen (1997), "A comparative study on feature selection in
//! text categorization", from whether a row has a term. Time O(cells), whatever the classes.

use std::{collections::HashSet, ops::Range, str::FromStr, sync::OnceLock};

use gumption_core::{
    Result, Run,
    random::{self, Rng},
};
use serde::{Deserialize, Serialize};

use crate::{
    Dataset, Feature, Fold, Matrix, Row, Signature, Task, bins::Binning, file::intact, packed,
};

/// The terms that most learners get, at most.
pub const FEW_TERMS: usize = 400;
/// They get so many however little those seem to say.
const FEWEST_TERMS: usize = 16;
/// A model of counts gets as many terms as make so many numbers, at one for each class.
const COUNTED_CELLS: usize = 1 << 16;
/// It gets the features for new words too, if they make no more than this.
const RESERVED_CELLS: usize = 1 << 20;
/// A number to predict is cut into so many bands.
const BANDS: usize = 6;

/// What some terms are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum TermSort {
    /// Words and pairs of them.
    Words,
    /// Runs of characters.
    Pieces,
    /// Hashes of words that are yet to be met.
    Reserved,
}

/// A run of like features from one column of text. They follow all the ordinary features.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    /// Their places.
    pub features: Range<usize>,
    /// What they are.
    pub sort: TermSort,
    /// A fit leaves out a term that fewer of its rows have, as the vocabulary did.
    pub fewest_rows: u32,
}

/// How many of the terms a learner can use.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Appetite {
    /// The few that say most, beside the ordinary features.
    Few,
    /// Thousands, beside any categories: it would take other numbers for counts.
    Counts,
    /// All.
    All,
}

/// What makes a term worth keeping.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Criterion {
    /// The number of rows that have it.
    Frequency,
    /// Pearson's statistic of it against the target.
    ChiSquared,
    /// What it tells of the target.
    MutualInformation,
}

impl Criterion {
    /// Every one.
    pub const ALL: [Self; 3] = [Self::Frequency, Self::ChiSquared, Self::MutualInformation];
}

impl FromStr for Criterion {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let names = ["frequency", "chi_squared", "mutual_information"];
        let found = names.iter().position(|name| *name == word.replace('-', "_"));
        found.map(|at| Self::ALL[at]).ok_or_else(|| format!("choose from {}", names.join(", ")))
    }
}

/// How the terms of one fit are chosen.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    /// What they are ranked by.
    pub by: Criterion,
    /// How many are kept, if that is not left to the learner's appetite.
    pub most: Option<usize>,
}

/// For each feature, the number of these rows that have it.
pub fn rows_with(x: &Matrix, rows: &[u32]) -> Vec<u32> {
    let mut counts = vec![0; x.columns()];
    for &row in rows {
        x.row(row as usize).for_each(|feature, cell| counts[feature] += u32::from(cell != 0.0));
    }
    counts
}

/// Each feature's chi-squared, and twice its mutual information times the rows, and their freedom.
fn statistics(Fold { data, train, .. }: &Fold, run: &Run) -> Result<(Vec<[f64; 2]>, f64)> {
    let y = |&row: &u32| data.y[row as usize];
    let bands = (data.task() == Task::Regression)
        .then(|| Binning::quantiles(train.iter().map(y).collect(), 0, BANDS));
    let class = |row: &u32| bands.as_ref().map_or(y(row) as u32, |own| own.code(y(row)).into());
    let mut rows = train.to_vec();
    rows.sort_by_cached_key(class);
    let all = train.len() as f64;
    let unit = all / train.iter().map(|&row| data.weight(row)).sum::<f64>();
    let spread = |count: f64| if count > 0.0 { count * count.ln() } else { 0.0 };
    let gain = |with: f64, of: f64| spread(with) + spread(of - with) - spread(of);

    // A class in which a term is absent adds nothing to any of these sums.
    let (mut sums, mut here) = (vec![[0.0; 3]; data.x.columns()], vec![0.0; data.x.columns()]);
    let (mut met, mut classes) = (Vec::new(), 0.0);
    for rows in rows.chunk_by(|a, b| class(a) == class(b)) {
        let mut size = 0.0;
        for &row in rows {
            run.check()?;
            let weight = unit * data.weight(row);
            size += weight;
            data.x.row(row as usize).for_each(|feature, cell| {
                if here[feature] == 0.0 && cell != 0.0 {
                    met.push(feature);
                }
                here[feature] += if cell != 0.0 { weight } else { 0.0 };
            });
        }
        for feature in met.drain(..) {
            let (with, [total, squares, gains]) =
                (std::mem::take(&mut here[feature]), sums[feature]);
            sums[feature] = [total + with, squares + with * with / size, gains + gain(with, size)];
        }
        classes += 1.0;
    }
    let both = sums.into_iter().map(|[with, squares, gains]| match with * (all - with) {
        product if product > 1e-9 => {
            [all * (all * squares - with * with) / product, 2.0 * (gains - gain(with, all))]
        }
        _ => [0.0; 2],
    });
    Ok((both.collect(), classes - 1.0))
}

/// Keeps the first of any terms that the same rows have, as a word and its pieces often are.
fn drop_twins(terms: &mut Vec<usize>, Fold { data, train, .. }: &Fold) {
    let (mut prints, mut rng) = (vec![0u64; data.x.columns()], random::generator(0));
    for &row in *train {
        let mark: u64 = rng.random();
        data.x.row(row as usize).for_each(|at, cell| prints[at] ^= mark * u64::from(cell != 0.0));
    }
    let mut met =
        HashSet::with_capacity_and_hasher(terms.len(), foldhash::fast::FixedState::default());
    terms.retain(|&at| met.insert(prints[at]));
}

impl Selection {
    /// The features for one fit, judged on its training rows alone.
    pub fn choose(self, appetite: Appetite, fold: &Fold, run: &Run) -> Result<Narrowing> {
        let (data, outputs) = (fold.data, fold.data.task().outputs());
        let ((statistics, freedom), rows) =
            (statistics(fold, run)?, rows_with(&data.x, fold.train));
        let (reserved, known): (Vec<&Terms>, Vec<&Terms>) =
            data.terms.iter().partition(|run| run.sort == TermSort::Reserved);
        let common = |run: &Terms| {
            run.features.clone().filter(|&at| rows[at] >= run.fewest_rows).collect::<Vec<_>>()
        };
        let merit = |at: usize| match self.by {
            Criterion::Frequency => rows[at].into(),
            Criterion::ChiSquared => statistics[at][0],
            Criterion::MutualInformation => statistics[at][1],
        };
        let mut terms: Vec<usize> = known.into_iter().flat_map(common).collect();
        if appetite == Appetite::Few || self.most.is_some() {
            drop_twins(&mut terms, fold);
        }
        let most = self.most.unwrap_or(match appetite {
            Appetite::Few => {
                // About one useless term in a thousand passes this.
                let least = freedom + 3.0 * (2.0 * freedom).sqrt() + 6.0;
                let telling = terms.iter().filter(|&&at| statistics[at][1] > least);
                telling.count().clamp(FEWEST_TERMS, FEW_TERMS)
            }
            Appetite::Counts => (COUNTED_CELLS / outputs).max(10 * FEW_TERMS),
            Appetite::All => usize::MAX,
        });
        if most < terms.len() {
            terms.select_nth_unstable_by(most, |&a, &b| {
                merit(b).total_cmp(&merit(a)).then(a.cmp(&b))
            });
            terms.truncate(most);
        }
        let reserved = reserved.into_iter().flat_map(|run| run.features.clone());
        let has_room = reserved.clone().count() * outputs <= RESERVED_CELLS;
        terms.extend(
            reserved.filter(|_| {
                appetite == Appetite::All || (appetite == Appetite::Counts && has_room)
            }),
        );
        terms.sort_unstable();
        let is_wanted = |&at: &usize| {
            appetite != Appetite::Counts || data.signature.features[at] != Feature::Number
        };
        let mut features: Vec<usize> =
            (0..data.ordinary()).filter(is_wanted).chain(terms).collect();
        // A learner needs some column, if only one that says nothing.
        features.extend(features.is_empty().then(|| data.ordinary()));
        let cells: usize = features.iter().map(|&at| rows[at] as usize).sum();
        Ok(Narrowing {
            dense: appetite == Appetite::Few && 5 * cells >= features.len() * fold.train.len(),
            features: features.into_iter().map(|at| at as u32).collect(),
            places: OnceLock::new(),
        })
    }
}

/// The features that a model was given.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Narrowing {
    #[serde(with = "packed")]
    features: Vec<u32>,
    dense: bool,
    /// For each of all the features, one more than its place among these, or 0.
    #[serde(skip)]
    places: OnceLock<Vec<u32>>,
}

impl Narrowing {
    /// Their places among all the features, ascending.
    pub fn features(&self) -> &[u32] {
        &self.features
    }

    /// Some rows with only these features.
    pub fn rows<'a>(&self, rows: impl Iterator<Item = Row<'a>>) -> Matrix<'static> {
        // One row is not worth an index.
        let places = (rows.size_hint().0 > 1).then(|| {
            self.places.get_or_init(|| {
                let mut places =
                    vec![0u32; self.features.last().map_or(0, |&last| last as usize + 1)];
                self.features.iter().zip(1..).for_each(|(&at, place)| places[at as usize] = place);
                places
            })
        });
        let place_of = |feature: usize| match places {
            Some(places) => places.get(feature)?.checked_sub(1),
            None => self.features.binary_search(&(feature as u32)).ok().map(|at| at as u32),
        };
        let mut narrow = Matrix::empty(self.features.len(), !self.dense);
        let (mut features, mut cells) = (Vec::new(), Vec::new());
        for row in rows {
            row.for_each(|feature, cell| {
                if let Some(place) = place_of(feature) {
                    features.push(place);
                    cells.push(cell);
                }
            });
            narrow.push(Row::Sparse(&features, &cells));
            features.clear();
            cells.clear();
        }
        narrow
    }

    /// A signature with only these features.
    pub fn signature(&self, whole: &Signature) -> Signature {
        let features = self.features.iter().map(|&at| whole.features[at as usize]);
        Signature { features: features.collect(), task: whole.task }
    }

    /// Does `work` on a fold that has only these features, and only its own rows.
    pub fn within<T>(&self, fold: &Fold, work: impl FnOnce(&Fold) -> Result<T>) -> Result<T> {
        let (whole, rows) = (fold.data, [fold.train, fold.validation].concat());
        let x = self.rows(rows.iter().map(|&row| whole.x.row(row as usize)));
        let mut data: Dataset = whole.reshaped(x, self.signature(&whole.signature), &rows)?;
        let before = |end: usize| self.features.partition_point(|&at| (at as usize) < end);
        for Terms { features, .. } in &mut data.terms {
            *features = before(features.start)..before(features.end);
        }
        if !whole.monotone.is_empty() {
            data.monotone = self.features.iter().map(|&at| whole.monotone[at as usize]).collect();
        }
        let places = Vec::from_iter(0..rows.len() as u32);
        let (train, validation) = places.split_at(fold.train.len());
        work(&Fold { data: &data, train, validation, step_limit: fold.step_limit })
    }

    /// Checks one that came from a file.
    pub fn validate(&self, whole: &Signature) -> Result<()> {
        let is_within =
            self.features.last().is_some_and(|&at| (at as usize) < whole.features.len());
        intact(is_within && self.features.is_sorted_by(|a, b| a < b), "its terms do not fit")
    }
}

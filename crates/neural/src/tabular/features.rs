//! From a row's features to a network's inputs.

use gumption_core::{Result, Run, check_memory};
use gumption_model::{Feature, Fold, Row, file};
use serde::{Deserialize, Serialize};

/// A category with more levels than this is given by its code, for an embedding.
const MOST_ONE_HOT: u32 = 9;
/// Centres and scales are taken from about this many cells in all, and at least 500 rows.
const SAMPLED_CELLS: usize = 1 << 20;
/// Scaled numbers are bent so that they never pass this.
const LIMIT: f64 = 3.0;
/// Raw numbers are cut off here, so that their squares fit single precision.
const RAW_LIMIT: f64 = 1e18;

/// What is made of one feature, and at which input.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Making {
    Nothing,
    Raw {
        at: usize,
    },
    /// A missing cell gives zero, and sets any `flag`.
    Scaled {
        at: usize,
        centre: f64,
        scale: f64,
        flag: Option<usize>,
    },
    OneHot {
        at: usize,
        levels: u32,
    },
    /// A missing cell has the code after the levels'.
    Code {
        at: usize,
        first: u32,
        levels: u32,
    },
}

/// The inputs are the plain ones, then the numbers that have many values, then the codes.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Features {
    makings: Vec<Making>,
    pub counts: [usize; 3],
    /// The codes of all categories together.
    pub codes: usize,
}

impl Features {
    /// Every cell as it is.
    pub fn raw(features: usize) -> Self {
        Self {
            makings: (0..features).map(|at| Making::Raw { at }).collect(),
            counts: [features, 0, 0],
            codes: 0,
        }
    }

    /// Robust scaling, with codes for large categories if it `embeds`.
    pub fn fit(fold: &Fold, embeds: bool, run: &Run) -> Result<Self> {
        let (x, kinds) = (&fold.data.x, &fold.data.signature.features);
        let every = fold.train.len().div_ceil((SAMPLED_CELLS / kinds.len().max(1)).max(500));
        let mut own = Self { makings: Vec::new(), counts: [0; 3], codes: 0 };
        let mut parts = Vec::new();
        for (column, kind) in kinds.iter().enumerate() {
            run.check()?;
            let mut take = |part: usize, count: usize| {
                own.counts[part] += count;
                own.counts[part] - count
            };
            let (part, making) = match *kind {
                Feature::Category(levels) if levels <= MOST_ONE_HOT || !embeds => {
                    (0, Making::OneHot { at: take(0, levels as usize), levels })
                }
                Feature::Category(levels) => {
                    let (at, first) = (take(2, 1), own.codes as u32);
                    own.codes += levels as usize + 1;
                    (2, Making::Code { at, first, levels })
                }
                Feature::Number => {
                    let cells = |every| {
                        fold.train.iter().step_by(every).map(|&row| x.row(row as usize).get(column))
                    };
                    let mut summary = Summary::of(cells(every));
                    if summary.scale == 0.0 && every > 1 && !x.is_sparse() {
                        summary = Summary::of(cells(1));
                    }
                    let Summary { centre, scale, has_many_values, has_gaps } = summary;
                    let part = usize::from(has_many_values);
                    match scale > 0.0 || has_gaps {
                        true => (
                            part,
                            Making::Scaled {
                                at: take(part, 1),
                                centre,
                                scale,
                                flag: has_gaps.then(|| take(0, 1)),
                            },
                        ),
                        false => (0, Making::Nothing),
                    }
                }
            };
            own.makings.push(making);
            parts.push(part);
        }
        own.counts[0] += usize::from(own.width() == 0);
        for (making, part) in own.makings.iter_mut().zip(parts) {
            if let Making::Scaled { at, .. } | Making::Code { at, .. } = making {
                *at += own.counts[..part].iter().sum::<usize>();
            }
        }
        Ok(own)
    }

    pub fn width(&self) -> usize {
        self.counts.iter().sum()
    }

    pub fn is_raw(&self) -> bool {
        self.makings.iter().all(|own| matches!(own, Making::Raw { .. }))
    }

    pub fn write(&self, row: Row, out: &mut [f32]) {
        out.fill(0.0);
        for (column, making) in self.makings.iter().enumerate() {
            let cell = row.get(column);
            let level =
                |levels: u32| (cell >= 0.0 && cell < f64::from(levels)).then_some(cell as u32);
            match *making {
                Making::Nothing => {}
                Making::Raw { at } => {
                    out[at] =
                        if cell.is_nan() { 0.0 } else { cell.clamp(-RAW_LIMIT, RAW_LIMIT) as f32 }
                }
                Making::Scaled { flag, .. } if cell.is_nan() => {
                    flag.into_iter().for_each(|at| out[at] = 1.0)
                }
                Making::Scaled { at, centre, scale, .. } => {
                    let scaled =
                        ((cell.clamp(f64::MIN, f64::MAX) / 2.0 - centre / 2.0) * scale * 2.0)
                            .clamp(-RAW_LIMIT, RAW_LIMIT);
                    out[at] = (scaled / (1.0 + (scaled / LIMIT).powi(2)).sqrt()) as f32;
                }
                Making::OneHot { at, levels } => {
                    level(levels).into_iter().for_each(|level| out[at + level as usize] = 1.0)
                }
                Making::Code { at, first, levels } => {
                    out[at] = first.saturating_add(level(levels).unwrap_or(levels)) as f32
                }
            }
        }
    }

    /// The inputs of a fold's training rows, then of its validation rows.
    pub fn of_fold(&self, fold: &Fold, run: &Run) -> Result<Vec<f32>> {
        const ROWS_BETWEEN_CHECKS: usize = 1024;
        let cells = (fold.train.len() + fold.validation.len()) * self.width();
        check_memory("the network's copy of the table", 4.0 * cells as f64)?;
        let mut inputs = vec![0.0; cells];
        for (at, (&row, out)) in fold
            .train
            .iter()
            .chain(fold.validation)
            .zip(inputs.chunks_mut(self.width()))
            .enumerate()
        {
            if at.is_multiple_of(ROWS_BETWEEN_CHECKS) {
                run.check()?;
            }
            self.write(fold.data.x.row(row as usize), out);
        }
        Ok(inputs)
    }

    pub fn validate(&self, features: usize, width: usize) -> Result<()> {
        let fits = |making: &Making| match *making {
            Making::Nothing => true,
            Making::Raw { at } | Making::Code { at, .. } => at < width,
            Making::Scaled { at, flag, .. } => at.max(flag.unwrap_or(0)) < width,
            Making::OneHot { at, levels } => at.saturating_add(levels as usize) <= width,
        };
        file::intact(
            self.makings.len() == features && self.makings.iter().all(fits),
            "a network's inputs do not fit its features",
        )
    }
}

struct Summary {
    centre: f64,
    /// One over the interquartile range, or over half the whole range; zero for a constant.
    scale: f64,
    has_many_values: bool,
    has_gaps: bool,
}

impl Summary {
    fn of(cells: impl ExactSizeIterator<Item = f64>) -> Self {
        let count = cells.len();
        let mut values: Vec<f64> = cells.filter(|cell| cell.is_finite()).collect();
        values.sort_unstable_by(f64::total_cmp);
        let quantile = |share: f64| {
            values
                .get((share * values.len().saturating_sub(1) as f64).round() as usize)
                .copied()
                .unwrap_or(0.0)
        };
        let spreads = [quantile(0.75) - quantile(0.25), quantile(1.0) / 2.0 - quantile(0.0) / 2.0];
        let scale =
            spreads.into_iter().map(f64::recip).find(|scale| scale.is_normal()).unwrap_or(0.0);
        let has_many_values = values.chunk_by(|a, b| a == b).nth(2).is_some();
        Self { centre: quantile(0.5), scale, has_many_values, has_gaps: values.len() < count }
    }
}

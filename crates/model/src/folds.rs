//! Splits of the rows into training and validation that respect classes, groups and time.

use gumption_core::{
    Result, ensure,
    random::{Generator, SliceRandom},
};

use crate::{Dataset, Task};

/// One split. Both parts ascend, and neither is empty.
#[derive(Debug, Clone, PartialEq)]
pub struct Split {
    /// The rows to learn from.
    pub train: Vec<u32>,
    /// The rows to score.
    pub validation: Vec<u32>,
}

/// What a split must respect.
#[derive(Debug, Clone, Copy)]
pub struct Structure<'a> {
    /// What is predicted.
    pub task: Task,
    /// Each row's value or class.
    pub y: &'a [f64],
    /// As [`Dataset::groups`].
    pub groups: Option<&'a [u32]>,
    /// As [`Dataset::times`].
    pub times: Option<&'a [f64]>,
}

impl<'a> From<&'a Dataset<'_>> for Structure<'a> {
    fn from(data: &'a Dataset) -> Self {
        Self {
            task: data.task(),
            y: &data.y,
            groups: data.groups.as_deref(),
            times: data.times.as_deref(),
        }
    }
}

impl Structure<'_> {
    /// Up to `used` splits of `rows`, each validating on one of `parts` parts.
    ///
    /// Parts match each other in the target. A class with a single row always trains. With times,
    /// the parts are the latest half of the rows, in order, and each trains on what came before.
    pub fn cross_validation(
        self,
        rows: &[u32],
        parts: usize,
        used: usize,
        rng: &mut Generator,
    ) -> Result<Vec<Split>> {
        let used = used.min(parts);
        let part_of = match self.times {
            Some(times) => {
                let cuts = (parts - used..parts).map(|at| 0.5 + 0.5 * at as f64 / parts as f64);
                by_time(rows, times, &cuts.collect::<Vec<_>>())
            }
            None => {
                // The parts that never validate need not be told apart.
                let rest = (parts > used).then_some((parts - used) as f64);
                self.deal(
                    rows,
                    &Vec::from_iter(vec![1.0; used].into_iter().chain(rest)),
                    false,
                    rng,
                )
            }
        };
        let splits = (0..used).filter_map(|part| self.split(rows, &part_of, part).transpose());
        let splits: Vec<Split> = splits.collect::<Result<_>>()?;
        ensure!(splits.len() >= 2, Input, "{}", self.too_few("to compare learners on"));
        Ok(splits)
    }

    /// One split that validates on about `share` of the rows: the latest, if there are times.
    pub fn holdout(self, rows: &[u32], share: f64, rng: &mut Generator) -> Result<Split> {
        let part_of = match self.times {
            Some(times) => by_time(rows, times, &[1.0 - share]),
            None => self.deal(rows, &[share, 1.0 - share], true, rng),
        };
        let split = self.split(rows, &part_of, 0)?;
        split.ok_or_else(|| gumption_core::Error::Input(self.too_few("to hold some out")))
    }

    fn too_few(self, purpose: &str) -> String {
        let what = match (self.times, self.groups) {
            (Some(_), Some(_)) => "groups that start after others",
            (Some(_), None) => "distinct times",
            (None, Some(_)) => "groups",
            (None, None) if self.task == Task::Regression => "rows",
            (None, None) => "rows in each class",
        };
        format!("there are too few {what} {purpose}")
    }

    /// The rows of one part against the rows that may train for it.
    fn split(self, rows: &[u32], part_of: &[Option<usize>], part: usize) -> Result<Option<Split>> {
        let rows_where = |keep: &dyn Fn(Option<usize>) -> bool| -> Vec<u32> {
            rows.iter().zip(part_of).filter(|(_, own)| keep(**own)).map(|(&row, _)| row).collect()
        };
        let validation = rows_where(&|own| own == Some(part));
        let mut train = rows_where(&|own| {
            if self.times.is_some() { own < Some(part) } else { own != Some(part) }
        });
        if let (Some(groups), Some(_)) = (self.groups, self.times) {
            let mut validated = vec![false; group_count(groups)];
            validation.iter().for_each(|&row| validated[groups[row as usize] as usize] = true);
            let earlier = train.len();
            train.retain(|&row| !validated[groups[row as usize] as usize]);
            ensure!(
                2 * train.len() >= earlier,
                Input,
                "{} of {earlier} earlier rows are in groups that go on later, and could not be learned from\n\
                 help: to forecast for known groups use --order-by alone; for new groups, --group alone",
                earlier - train.len()
            );
        }
        Ok((!train.is_empty() && !validation.is_empty()).then_some(Split { train, validation }))
    }

    /// Gives each row, or each whole group, to the part that most lacks such rows.
    ///
    /// The rows of classes that have only one get no part, unless `deals_lone_rows`.
    fn deal(
        self,
        rows: &[u32],
        shares: &[f64],
        deals_lone_rows: bool,
        rng: &mut Generator,
    ) -> Vec<Option<usize>> {
        let (strata, stratum_sizes) = self.strata(rows);
        let unit_of =
            |at: usize| self.groups.map_or(at, |groups| groups[rows[at] as usize] as usize);
        // The size of each unit, and the rarest stratum in it.
        let mut units = vec![(0u32, 0u32); self.groups.map_or(rows.len(), group_count)];
        for (at, &stratum) in strata.iter().enumerate() {
            let (size, rarest) = &mut units[unit_of(at)];
            if *size == 0 || stratum_sizes[stratum as usize] < stratum_sizes[*rarest as usize] {
                *rarest = stratum;
            }
            *size += 1;
        }
        let mut order: Vec<u32> =
            (0..units.len() as u32).filter(|&unit| units[unit as usize].0 > 0).collect();
        order.shuffle(rng);
        if self.groups.is_some() {
            // Large groups go first, so that small ones can even the parts out.
            order.sort_by_key(|&unit| std::cmp::Reverse(units[unit as usize].0.ilog2()));
        }

        // Lone rows share one more stratum.
        let mut filled = vec![vec![0.0; shares.len()]; stratum_sizes.len() + 1];
        let mut totals = vec![0.0; shares.len()];
        let mut part_of_unit = vec![None; units.len()];
        for unit in order {
            let (size, stratum) = units[unit as usize];
            let is_lone =
                self.task != Task::Regression && size == 1 && stratum_sizes[stratum as usize] == 1;
            if is_lone && !deals_lone_rows {
                continue;
            }
            let filled = &mut filled[if is_lone { stratum_sizes.len() } else { stratum as usize }];
            let fullness = |part: usize| (filled[part] + 0.5 + 1e-9 * totals[part]) / shares[part];
            let part =
                (0..shares.len()).min_by(|&a, &b| fullness(a).total_cmp(&fullness(b))).unwrap_or(0);
            filled[part] += f64::from(size);
            totals[part] += f64::from(size);
            part_of_unit[unit as usize] = Some(part);
        }
        (0..rows.len()).map(|at| part_of_unit[unit_of(at)]).collect()
    }

    /// Each row's class or band of the target, and the number of rows in each.
    fn strata(self, rows: &[u32]) -> (Vec<u32>, Vec<usize>) {
        const SAMPLE: usize = 10_000;
        let y = rows.iter().map(|&row| self.y[row as usize]);
        let (strata, count): (Vec<u32>, usize) = match self.task {
            Task::Classes(classes) => (y.map(|y| y as u32).collect(), classes),
            Task::Regression => {
                let sample = y.clone().step_by(rows.len().div_ceil(SAMPLE).max(1)).collect();
                let bands = if self.groups.is_some() { 1 } else { (rows.len() / 40).clamp(1, 20) };
                let bands = crate::bins::Binning::quantiles(sample, 0, bands);
                (y.map(|y| bands.code(y).into()).collect(), bands.code_count())
            }
        };
        let mut sizes = vec![0; count];
        strata.iter().for_each(|&stratum| sizes[stratum as usize] += 1);
        (strata, sizes)
    }
}

fn group_count(groups: &[u32]) -> usize {
    groups.iter().max().map_or(0, |&group| group as usize + 1)
}

/// Each row's part, where part k starts at the time that is the share `cuts[k]` of the way through.
fn by_time(rows: &[u32], times: &[f64], cuts: &[f64]) -> Vec<Option<usize>> {
    let times = rows.iter().map(|&row| times[row as usize]);
    let mut sorted: Vec<f64> = times.clone().collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let starts =
        cuts.iter().filter_map(|cut| sorted.get((cut * sorted.len() as f64) as usize).copied());
    let starts: Vec<f64> = starts.collect();
    times.map(|time| starts.partition_point(|&start| start <= time).checked_sub(1)).collect()
}

//! EM from a start by k-means. Each pass weighs the points and sums their moments in one trip.

use gumption_core::{Error, Result, Run, check_memory, ensure};
use gumption_numeric::vector::add_scaled;
use rayon::prelude::*;
use serde::Deserialize;

use super::{
    Covariance, Mixture,
    gaussian::{BLOCK, Block},
    moments::{self, Moments},
};
use crate::{KMeans, Partition, Points, centres::best_of};

/// Sums are taken over at most so many fixed stripes of the points, whatever the threads.
const STRIPES: usize = 64;

/// The settings of EM.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Em {
    /// The number of Gaussians.
    pub components: usize,
    /// What their covariances may be.
    pub covariance: Covariance,
    /// What is added to every variance, so that no component shrinks to a point.
    pub floor: f64,
    /// It ends once the mean log-likelihood changes by less.
    pub tolerance: f64,
    /// The most passes over the points.
    pub passes: usize,
    /// The starts, of which the best is kept.
    pub tries: usize,
    /// The means to start from, in place of those of k-means.
    pub means: Option<Vec<f64>>,
}

/// A fitted mixture.
#[derive(Debug, Clone)]
pub struct Estimate {
    /// The mixture.
    pub mixture: Mixture,
    /// The mean log-likelihood before its last change.
    pub likelihood: f64,
    /// The passes that it took.
    pub passes: usize,
    /// Whether it met the tolerance, and did not run out of passes or time.
    pub has_converged: bool,
}

impl Em {
    /// The usual settings for so many components.
    pub fn new(components: usize) -> Self {
        let covariance = Covariance::Full;
        Self {
            components,
            covariance,
            floor: 1e-6,
            tolerance: 1e-3,
            passes: 100,
            tries: 1,
            means: None,
        }
    }

    /// Fits a mixture. If the run ends after the first pass, the mixture so far is kept.
    pub fn fit(&self, points: Points, run: &Run) -> Result<Estimate> {
        let Self { components, floor, tolerance, passes, tries, .. } = *self;
        points.require_room_for(components)?;
        ensure!(tries > 0 && passes > 0, Usage, "the starts and the passes must be 1 or more");
        ensure!(
            floor >= 0.0 && tolerance >= 0.0,
            Usage,
            "the floor and the tolerance must be zero or more"
        );
        let copies = (4 + self.stripes(points)) * tries.min(rayon::current_num_threads());
        check_memory("the mixture", 8.0 * copies as f64 * self.cells(points) as f64)?;
        best_of(
            tries,
            run,
            |own: &Estimate| -own.likelihood,
            |run| {
                let start = match &self.means {
                    None => KMeans::new(components).fit(points, None, run)?,
                    Some(means) => {
                        let columns = points.dimensions();
                        let is_whole = means.len() == components * columns;
                        ensure!(
                            is_whole,
                            Usage,
                            "the means must be {components} rows of {columns}"
                        );
                        Partition::around(Points::new(means, columns)?, points, None, run)?
                    }
                };
                self.climb(points, &start, run)
            },
        )
    }

    pub(crate) fn climb(&self, points: Points, start: &Partition, run: &Run) -> Result<Estimate> {
        let by_label = |block: &mut Block, first: usize| {
            for (label, shares) in (0..).zip(&mut block.shares) {
                let labels = shares.iter_mut().zip(&start.labels[first..]);
                labels.for_each(|(share, &own)| *share = f64::from(own == label));
            }
        };
        let mixture = self.pass(points, &start.centres, by_label, run)?.0;
        let mut found = Estimate { mixture, likelihood: f64::MIN, passes: 0, has_converged: false };
        while found.passes < self.passes && !found.has_converged {
            let next = found.mixture.gaussians(run).and_then(|gaussians| {
                self.pass(points, &found.mixture.means, |block, _| block.weigh(&gaussians), run)
            });
            let (mixture, likelihood) = match next {
                Err(Error::Stopped) if found.passes > 0 => break,
                next => next?,
            };
            let has_converged = (likelihood - found.likelihood).abs() < self.tolerance;
            found = Estimate { mixture, likelihood, passes: found.passes + 1, has_converged };
        }
        Ok(found)
    }

    fn cells(&self, points: Points) -> usize {
        self.components * self.covariance.cells(points.dimensions())
    }

    fn stripes(&self, points: Points) -> usize {
        (4_000_000 / self.cells(points)).clamp(4, STRIPES).min(points.count().div_ceil(2 * BLOCK))
    }

    /// The mixture that suits the shares that `weigh` gives, and the mean of its densities.
    fn pass(
        &self,
        points: Points,
        means: &[f64],
        weigh: impl Fn(&mut Block, usize) + Sync,
        run: &Run,
    ) -> Result<(Mixture, f64)> {
        let (dimensions, means) = (points.dimensions(), points.among(means));
        let empty =
            vec![Moments::new(dimensions, self.covariance.cells(dimensions)); self.components];
        let height = points.count().div_ceil(self.stripes(points)).next_multiple_of(BLOCK);
        let room = || (Block::new(dimensions, self.components), vec![[0.0; BLOCK]; dimensions]);
        let stripes = points.cells().par_chunks(height * dimensions).enumerate();
        let stripes = stripes.map_init(room, |(block, room), (stripe, cells)| {
            let (mut sums, mut likelihood) = (empty.clone(), 0.0);
            for (at, cells) in cells.chunks(BLOCK * dimensions).enumerate() {
                run.check()?;
                block.load(points.among(cells));
                weigh(block, stripe * height + at * BLOCK);
                likelihood += block.densities[..block.count].iter().sum::<f64>();
                for ((own, mean), shares) in sums.iter_mut().zip(means.rows()).zip(&block.shares) {
                    moments::add(own, mean, &block.columns, &shares[..block.count], room);
                }
            }
            Ok((sums, likelihood))
        });
        let stripes = stripes.collect::<Result<Vec<_>>>()?;
        let (mut sums, mut likelihood) = (empty, 0.0);
        for (own, part) in stripes {
            sums.iter_mut().zip(&own).for_each(|(sum, own)| sum.merge(own));
            likelihood += part;
        }
        Ok((self.maximise(&sums, means), likelihood / points.count() as f64))
    }

    fn maximise(&self, sums: &[Moments], about: Points) -> Mixture {
        let total: f64 = sums.iter().map(|own| own.weight).sum();
        let weights: Vec<f64> = sums.iter().map(|own| own.weight / total).collect();
        let (means, mut spreads): (Vec<_>, Vec<_>) =
            sums.iter().zip(about.rows()).map(|(own, about)| own.estimate(about)).unzip();
        if self.covariance == Covariance::Tied {
            let mut shared = vec![0.0; spreads[0].len()];
            spreads
                .iter()
                .zip(&weights)
                .for_each(|(own, &weight)| add_scaled(&mut shared, weight, own));
            spreads.fill(shared);
        }
        let dimensions = about.dimensions();
        for spread in &mut spreads {
            if self.covariance == Covariance::Spherical {
                let mean = spread.iter().sum::<f64>() / dimensions as f64;
                spread.fill(mean);
            }
            let step = if spread.len() == dimensions { 1 } else { dimensions + 1 };
            spread.iter_mut().step_by(step).for_each(|own| *own = own.max(0.0) + self.floor);
        }
        Mixture {
            covariance: self.covariance,
            weights,
            means: means.concat(),
            covariances: spreads.concat(),
        }
    }
}

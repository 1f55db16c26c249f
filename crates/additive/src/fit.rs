//! The stages of a fit: choose columns, shape them, perhaps simplify, then add pairs.

use gumption_core::{Result, Run};
use gumption_model::{Fold, Task};
use rayon::prelude::*;

use crate::{
    Additive, AdditiveModel,
    bag::{Bag, Rows},
    grid::Grid,
    merge,
    model::Table,
    steps::{Visit, best_quarters},
};

/// The rounds of random cuts with which every shape begins.
const SMOOTHING_ROUNDS: usize = 25;
/// One round in so many visits every table; the others visit whichever have most to gain.
const ROUNDS_A_SURVEY: usize = 5;
/// A fall in loss of less than this share is no reason to go on.
const LEAST_PROGRESS: f64 = 2e-4;
/// Pairs are sought among this many of the columns that matter most.
const PAIRED_COLUMNS: usize = 24;
/// The cells along each side of a pair: in a free shape, and in one that will be printed.
const PAIR_SIDES: [usize; 2] = [64, 3];
/// The levels of a category that get a cell of their own, likewise.
const LEVELS: [usize; 2] = [4096, 24];
/// The share of the rows that a printed level must have.
const LEAST_LEVEL_SHARE: [f64; 2] = [0.0, 0.01];
/// A printed step must matter by this share of the variance of all the shapes together.
const LEAST_STEP_SHARE: f64 = 5e-4;

struct Boosting<'a> {
    settings: &'a Additive,
    rows: &'a Rows,
    grids: Vec<Grid>,
    bags: Vec<Bag>,
    run: &'a Run,
}

pub fn fit(settings: &Additive, fold: &Fold, run: &Run) -> Result<AdditiveModel> {
    run.check()?;
    let (rows, is_printed) = (&Rows::new(fold), usize::from(settings.max_steps.is_some()));
    let start = |grids: Vec<Grid>, bags| {
        let mut boosting =
            Boosting { settings, rows, grids: Vec::new(), bags: Bag::all(rows, bags, run), run };
        boosting.extend(grids);
        boosting
    };
    let mut grids = Grid::of_columns(
        fold,
        settings.bins,
        (LEVELS[is_printed], LEAST_LEVEL_SHARE[is_printed]),
        &rows.weights,
        run,
    )?;
    if let Some(most) = settings.max_columns.filter(|&most| most < grids.len()) {
        grids = start(grids, 1).screened(most)?;
    }
    let mut boosting = start(grids, settings.bags);
    boosting.boost(SMOOTHING_ROUNDS)?;
    if let Some(most) = settings.max_steps {
        boosting = start(boosting.simplified(most), settings.bags);
        boosting.boost(0)?;
    }
    let pairs = boosting.best_pairs(PAIR_SIDES[is_printed])?;
    if !pairs.is_empty() {
        boosting.extend(pairs);
        boosting.boost(0)?;
    }
    Ok(boosting.model())
}

/// The place of the highest gain.
fn most_promising(gains: &[f64]) -> usize {
    (0..gains.len()).rev().max_by(|&a, &b| gains[a].total_cmp(&gains[b])).unwrap_or(0)
}

impl Boosting<'_> {
    fn extend(&mut self, grids: Vec<Grid>) {
        self.grids.extend(grids);
        self.bags.iter_mut().for_each(|bag| bag.extend_to(&self.grids));
    }

    fn visit(&self, cuts_at_random: bool) -> Visit {
        let is_regression = self.rows.task == Task::Regression;
        Visit { rate: self.settings.rate, cuts_at_random, is_regression }
    }

    /// The first `most` columns that greedy boosting finds a use for.
    fn screened(mut self, most: usize) -> Result<Vec<Grid>> {
        let (how, mut is_used) =
            (Visit { rate: 0.25, ..self.visit(false) }, vec![false; self.grids.len()]);
        let (bag, mut used) = (&mut self.bags[0], 0);
        for visit in 0..40 * most {
            if visit % (10 * most) == 0 {
                for at in 0..is_used.len() {
                    bag.visit(self.rows, &self.grids, at, Visit { rate: 0.0, ..how }, self.run)?;
                }
            }
            // A gain goes stale as other columns explain the same thing, so it is checked first.
            let mut at = most_promising(&bag.gains);
            while !is_used[at] {
                bag.visit(self.rows, &self.grids, at, Visit { rate: 0.0, ..how }, self.run)?;
                if std::mem::replace(&mut at, most_promising(&bag.gains)) == at {
                    break;
                }
            }
            bag.visit(self.rows, &self.grids, at, how, self.run)?;
            used += usize::from(!std::mem::replace(&mut is_used[at], true));
            if used == most {
                break;
            }
        }
        Ok(self
            .grids
            .into_iter()
            .zip(is_used)
            .filter_map(|(grid, keep)| keep.then_some(grid))
            .collect())
    }

    /// Boosts every bag until the loss on the rows that they hold out has turned.
    fn boost(&mut self, smoothing_rounds: usize) -> Result<()> {
        let (rows, run, visits) =
            (self.rows, self.run, [false, true].map(|random| self.visit(random)));
        let Self { bags, grids, settings, .. } = self;
        let snapshot = |bags: &[Bag]| Vec::from_iter(bags.iter().map(|bag| bag.tables.clone()));
        let (mut best, mut lowest) =
            (snapshot(bags), bags.iter().map(|bag| bag.loss(rows)).sum::<f64>());
        let (mut last_progress, mut to_beat) = (0, lowest);
        for round in 0..settings.rounds {
            let is_smoothing = round < smoothing_rounds;
            let is_survey = is_smoothing || round % ROUNDS_A_SURVEY == 0;
            let losses = bags.par_iter_mut().map(|bag| {
                for turn in 0..grids.len() {
                    let at = if is_survey { turn } else { most_promising(&bag.gains) };
                    bag.visit(rows, grids, at, visits[usize::from(is_smoothing)], run)?;
                }
                Ok(bag.loss(rows))
            });
            let loss: f64 = losses.collect::<Result<Vec<_>>>()?.iter().sum();
            if loss < lowest {
                (best, lowest) = (snapshot(bags), loss);
            }
            if loss < to_beat {
                (last_progress, to_beat) = (round, loss * (1.0 - LEAST_PROGRESS));
            } else if round - last_progress >= settings.patience {
                break;
            }
        }
        bags.par_iter_mut().zip(best).for_each(|(bag, tables)| bag.restore(grids, &tables));
        Ok(())
    }

    /// The mean of the bags' tables for a grid, less its mean over the rows, which comes second.
    fn table(&self, at: usize) -> (Vec<f32>, Vec<f64>) {
        let (weights, scores) = (&self.grids[at].weights, self.rows.base.len());
        let mean = |cell: usize| self.bags.iter().map(|bag| bag.tables[at][cell]).sum::<f32>();
        let table = (0..weights.len() * scores).map(|cell| mean(cell) / self.bags.len() as f32);
        let (mut table, mut means): (Vec<f32>, _) = (table.collect(), vec![0.0; scores]);
        for (cell, &value) in table.iter().enumerate() {
            means[cell % scores] +=
                weights[cell / scores] * f64::from(value) / self.rows.weights.len() as f64;
        }
        let is_column = self.grids[at].axes.len() == 1;
        for (cell, value) in table.iter_mut().enumerate() {
            // A column's cell that no row fell in, such as its missing one, has no effect.
            let is_empty = is_column && weights[cell / scores] == 0.0;
            *value = if is_empty { 0.0 } else { *value - means[cell % scores] as f32 };
        }
        (table, means)
    }

    /// The weighted sum of a table's squares.
    fn size(&self, at: usize) -> f64 {
        let (table, scores) = (self.table(at).0, self.rows.base.len());
        let squares = table
            .iter()
            .enumerate()
            .map(|(cell, &value)| (cell / scores, f64::from(value).powi(2)));
        squares.map(|(cell, square)| self.grids[at].weights[cell] * square).sum()
    }

    /// The grids that have any effect, or enough to be worth printing, the largest first.
    fn ranked(&self) -> Vec<usize> {
        let sizes: Vec<f64> = (0..self.grids.len()).map(|at| self.size(at)).collect();
        let least = self
            .settings
            .max_steps
            .map_or(0.0, |_| 2.0 * LEAST_STEP_SHARE * sizes.iter().sum::<f64>());
        let mut ranked: Vec<usize> = (0..sizes.len()).filter(|&at| sizes[at] > least).collect();
        ranked.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
        ranked
    }

    /// The columns in at most `most` steps each, less those that then have only one.
    fn simplified(&self, most: usize) -> Vec<Grid> {
        let total: f64 = (0..self.grids.len()).map(|at| self.size(at)).sum();
        let simplify = |(at, grid): (usize, &Grid)| {
            let places = merge::by_shape(grid, &self.table(at).0, most, LEAST_STEP_SHARE * total);
            grid.regrouped(&places, &self.rows.weights)
        };
        self.grids.par_iter().enumerate().map(simplify).filter(Grid::varies).collect()
    }

    /// The pairs on which a few cuts explain most of what the columns alone leave.
    fn best_pairs(&self, side: usize) -> Result<Vec<Grid>> {
        if self.settings.pairs == 0 || self.rows.base.len() > 1 {
            return Ok(Vec::new());
        }
        let weights = &self.rows.weights;
        let sides = self.ranked().into_iter().take(PAIRED_COLUMNS).map(|at| {
            self.grids[at]
                .regrouped(&merge::by_weight(&self.grids[at], &self.table(at).0, side), weights)
        });
        let sides: Vec<Grid> = sides.filter(Grid::varies).collect();
        let pairs: Vec<[usize; 2]> =
            (0..sides.len()).flat_map(|b| (0..b).map(move |a| [a, b])).collect();
        let gains = pairs.into_par_iter().map(|pair| {
            let [a, b] = pair.map(|at| &sides[at]);
            let (sums, _) = self.bags[0].sums(self.rows, &a.crossed(b, weights), self.run)?;
            Ok((best_quarters(&sums, [a, b].map(|side| side.weights.len())).1, pair))
        });
        let mut gains: Vec<(f64, [usize; 2])> = gains.collect::<Result<_>>()?;
        gains.sort_by(|a, b| b.0.total_cmp(&a.0));
        let best = gains.iter().take(self.settings.pairs);
        Ok(best.map(|&(_, [a, b])| sides[a].crossed(&sides[b], weights)).collect())
    }

    fn model(&self) -> AdditiveModel {
        let Rows { task, scale, .. } = *self.rows;
        let mut base = self.rows.base.clone();
        for at in 0..self.grids.len() {
            base.iter_mut().zip(self.table(at).1).for_each(|(base, mean)| *base += scale * mean);
        }
        let table =
            |at: usize| Table { axes: self.grids[at].axes.clone(), values: self.table(at).0 };
        AdditiveModel { task, base, scale, tables: self.ranked().into_iter().map(table).collect() }
    }
}

//! Fits a pruned tree or a forest, and measures its dial on the validation rows.
//!
//! Breiman (2001), "Random forests". Each tree has its own random stream and votes are added in
//! tree order, so the result does not depend on the threads.

use std::{
    ops::Range,
    sync::atomic::{AtomicUsize, Ordering},
};

use gumption_core::{Error, Result, Run};
use gumption_model::{Fit, Fold, Matrix, Task, step_loss};
use rayon::prelude::*;

use crate::{
    calibration::Calibration,
    grow::Grower,
    grown::Harvest,
    model::{BLOCK_ROWS, Dial, Grove, TreeModel, add_votes, average},
    problem::Problem,
    settings::Plan,
    tree::Tree,
};

/// The prices of a leaf on the dial start at this many times the impurity of an average row.
const HIGHEST_PRICE: f64 = 1024.0;
const PRICE_RATIO: f64 = 0.625;
const PRICES: i32 = 28;
/// The trees that each thread grows between two rounds of validation.
const TREES_A_ROUND: usize = 16;

impl Grove {
    fn add(&mut self, Harvest { tree, gains }: Harvest, problem: &Problem, sources: &[usize]) {
        self.importances.resize(problem.inputs.columns, 0.0);
        let total = gains.iter().map(|gain| gain.1).sum::<f64>().max(f64::MIN_POSITIVE);
        for (slot, gain) in gains {
            self.importances[sources[slot as usize]] += gain / total;
        }
        self.trees.push(tree);
    }
}

fn add_votes_in_parallel(trees: &[Tree], problem: &Problem, x: &Matrix, sums: &mut [f64]) {
    let outputs = problem.fold.data.task().outputs();
    sums.par_chunks_mut(BLOCK_ROWS * outputs).enumerate().for_each(|(block, sums)| {
        let rows = block * BLOCK_ROWS..block * BLOCK_ROWS + sums.len() / outputs;
        add_votes(trees, &problem.inputs, &x.slice(rows), sums);
    });
}

/// One tree. With validation rows, it is pruned at every price on the dial, highest first.
pub fn tree(plan: &Plan, fold: &Fold, run: &Run) -> Result<Fit<TreeModel>> {
    let problem = Problem::new(fold, plan, run)?;
    let mut grower = Grower::new(&problem, run);
    let grown = grower.grow(0)?;
    let (task, rows) = (fold.data.task(), fold.train.len());
    let is_smoothed = plan.calibrate && task != Task::Regression;
    let smoothed = is_smoothed.then(|| grown.smoothed_shares(task.outputs()));
    // The chance of a class that no nearby row has falls slowly as rows are added.
    let calibration = is_smoothed.then(|| Calibration::mild(8 * rows.isqrt()));

    let lowest = problem.price(plan.ccp_alpha, grown.weight());
    let highest = HIGHEST_PRICE * grown.nodes[0].summary.impurity / rows as f64;
    let steps = if fold.validation.is_empty() { 0 } else { PRICES };
    let prices = (0..steps).map(|step| lowest.max(highest * PRICE_RATIO.powi(step)));
    let (x, sources) =
        (fold.data.x.select(fold.validation), Vec::from_iter(problem.inputs.sources()));
    let (mut groves, mut curve) = (Vec::new(), Vec::new());
    for price in prices.chain([lowest]) {
        run.check()?;
        let mut grove = Grove::default();
        grove.add(grown.harvest(&problem, price, smoothed.as_deref()), &problem, &sources);
        if steps > 0 {
            let mut predictions = vec![0.0; x.rows() * task.outputs()];
            add_votes_in_parallel(&grove.trees, &problem, &x, &mut predictions);
            average(&mut predictions, 1, task.outputs());
            calibration.inspect(|mild| mild.apply(&mut predictions, task.outputs()));
            curve.push(step_loss(fold, &predictions));
        }
        groves.push(grove);
    }
    let grove = groves.pop().expect("there is a lowest price");
    let dial = if groves.is_empty() { Dial::Settled } else { Dial::Pruning(groves) };
    let model = TreeModel { inputs: problem.inputs.clone(), grove, calibration, dial };
    Ok(Fit { model, curve, cut_short: None })
}

/// Grows the numbered trees, and returns those before the first that the deadline stopped.
fn grow_round(problem: &Problem, numbers: Range<usize>, run: &Run) -> Vec<Harvest> {
    let next = AtomicUsize::new(numbers.start);
    let workers = (0..rayon::current_num_threads().min(numbers.len())).into_par_iter();
    let finished = workers.with_max_len(1).flat_map_iter(|_| {
        let (mut grower, next, end) = (Grower::new(problem, run), &next, numbers.end);
        std::iter::from_fn(move || {
            let number = Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&n| n < end)?;
            let grown = grower.grow(number).ok()?;
            let price = problem.price(problem.plan.ccp_alpha, grown.weight());
            Some((number, grown.harvest(problem, price, None)))
        })
    });
    let mut finished: Vec<_> = finished.collect();
    finished.sort_unstable_by_key(|tree| tree.0);
    let unbroken = finished.into_iter().zip(numbers).take_while(|(tree, number)| tree.0 == *number);
    unbroken.map(|(tree, _)| tree.1).collect()
}

/// A forest. With validation rows and classes, every calibration on the dial is measured.
pub fn forest(plan: &Plan, fold: &Fold, run: &Run) -> Result<Fit<TreeModel>> {
    let problem = Problem::new(fold, plan, run)?;
    let (task, planned) = (fold.data.task(), plan.method.trees);
    let wanted = fold.step_limit.map_or(planned, |limit| planned.min(limit as usize));
    let is_calibrated = plan.calibrate && task != Task::Regression;
    let x = fold.data.x.select(if is_calibrated { fold.validation } else { &[] });
    let mut votes = vec![0.0; x.rows() * task.outputs()];
    let (mut grove, sources) = (Grove::default(), Vec::from_iter(problem.inputs.sources()));

    // Validating as the trees come leaves little to do after the deadline.
    let round = if votes.is_empty() { 8 } else { 1 } * TREES_A_ROUND * rayon::current_num_threads();
    for first in (0..wanted).step_by(round) {
        let numbers = first..wanted.min(first + round);
        for harvest in grow_round(&problem, numbers.clone(), run) {
            grove.add(harvest, &problem, &sources);
        }
        add_votes_in_parallel(&grove.trees[first..], &problem, &x, &mut votes);
        if grove.trees.len() < numbers.end {
            break;
        }
    }
    let trees = grove.trees.len();
    if trees == 0 {
        return Err(Error::Stopped);
    }
    average(&mut votes, trees, task.outputs());
    let steps = if votes.is_empty() { 0 } else { Calibration::STEPS };
    let curve = (0..steps).into_par_iter().map(|step| {
        let mut probabilities = votes.clone();
        Calibration::at(step).apply(&mut probabilities, task.outputs());
        step_loss(fold, &probabilities)
    });
    let curve = curve.collect();
    let calibration = is_calibrated.then(|| Calibration::mild(trees));
    let dial = if steps > 0 { Dial::Calibration } else { Dial::Settled };
    let model = TreeModel { inputs: problem.inputs, grove, calibration, dial };
    Ok(Fit { model, curve, cut_short: (trees < planned).then_some(trees as u32) })
}

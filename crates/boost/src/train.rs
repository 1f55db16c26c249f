//! Rounds of boosting, until the validation loss turns or the time is up.

use gumption_core::{Error, Result, Run, with_threads_awake};
use gumption_model::{Fit, Fold, Predictor, Task};

use crate::{
    BoostedTrees, Settings,
    grow::Grower,
    inputs,
    loss::{Link, Objective},
    model::{Input, code_inputs},
    nodes::Nodes,
    tree::{Codes, Tree, add_tree},
};

/// A fall in loss of less than this share is no reason to go on.
const LEAST_PROGRESS: f64 = 1e-5;
/// Classes that part cleanly would go on for ever, so their progress is a share of the first loss.
const LEAST_CLASS_PROGRESS: f64 = 5e-5;

/// An earlier model's link, and each of its scores for every training row.
pub struct Start {
    pub link: Link,
    pub scores: Vec<Vec<f32>>,
}

/// Boosts from the best constant, or else from a `start`, with which there is no validation.
pub fn train(
    settings: &Settings,
    oblivious: bool,
    fold: &Fold,
    start: Option<Start>,
    run: &Run,
) -> Result<Fit<BoostedTrees>> {
    let mut objective = Objective::new(settings.loss, fold.data, fold.train)?;
    objective.link = start.as_ref().map_or(objective.link, |start| start.link);
    let prepared =
        inputs::prepare(fold, settings, if oblivious { 1 } else { settings.leaf_rows }, run)?;
    run.check()?;
    let (mut nodes, inputs) = Nodes::new(fold, prepared, &objective);
    for (score, all) in start.iter().flat_map(|start| start.scores.iter().enumerate()) {
        for shard in &mut nodes.shards {
            let own = &mut shard.rows.scores[score];
            own.iter_mut().zip(&all[shard.first_row as usize..]).for_each(|(own, old)| *own = *old);
        }
    }
    let validation_codes = code_validation_rows(fold, &inputs, run)?;
    let mut validation = objective.rows(fold.data, fold.validation);
    let mut model = BoostedTrees::new(oblivious, objective.link, inputs, objective.base.clone());
    (model.loss, model.monotone) = (settings.loss, fold.data.monotone.clone());

    let is_validated = !fold.validation.is_empty();
    let mut curve = Vec::from_iter(is_validated.then(|| objective.total_loss(&mut validation)));
    let (mut rng, mut best_round, mut cut_short) = (run.rng(1), 0, None);
    for round in 0..settings.rounds {
        let helpers = nodes.shards.len() - 1;
        let boost = || -> Result<()> {
            if fold.step_limit == Some(round) {
                return Err(Error::Stopped);
            }
            nodes.start_round(settings, &mut rng);
            for score in 0..objective.base.len() {
                run.check()?;
                let grower = Grower::new(&mut nodes, settings, &objective, score, &mut rng, run);
                let (splits, values) = grower.grow(oblivious)?;
                let tree = Tree { oblivious, splits: &splits, values: &values };
                let covers = nodes.add(tree, score);
                add_tree(tree, &validation_codes, &mut validation.scores[score]);
                model.push(tree, &covers);
            }
            Ok(())
        };
        if let Err(stopped) = with_threads_awake(helpers, boost) {
            if round == 0 {
                return Err(stopped);
            }
            cut_short = Some(round);
            break;
        }
        if is_validated {
            let (loss, best) = (objective.total_loss(&mut validation), curve[best_round as usize]);
            curve.push(loss);
            let least = match fold.data.task() {
                Task::Regression => LEAST_PROGRESS * best.abs(),
                Task::Classes(_) => LEAST_CLASS_PROGRESS * curve[0],
            };
            if best - loss > least {
                best_round = round + 1;
            } else if round + 1 - best_round >= settings.patience {
                break;
            }
        }
    }
    // This drops the trees of an unfinished round.
    model.settle(model.rounds());
    Ok(Fit { model, curve, cut_short })
}

fn code_validation_rows(fold: &Fold, inputs: &[Input], run: &Run) -> Result<Codes> {
    const STRETCH: usize = 1024;
    let mut codes = Codes::new(inputs.len(), fold.validation.len());
    for (stretch, rows) in fold.validation.chunks(STRETCH).enumerate() {
        run.check()?;
        code_inputs(inputs, &fold.data.x.select(rows), &mut codes, stretch * STRETCH);
    }
    Ok(codes)
}

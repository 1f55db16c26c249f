//! The two orders in which a tree can grow, and the values of its leaves.

use gumption_core::{Result, Run, random::Generator};

use crate::{
    Settings,
    gain::{Judge, add_gains, choose},
    histogram::unpack,
    loss::{Link, Objective, weighted_quantile},
    nodes::{Node, Nodes, Units},
    tree::{BLOCK, Split, Tree, on_grid},
};

/// As in LightGBM: a leaf with less hessian than this has no trustworthy Newton step.
const LEAST_HESSIAN: f64 = 1e-3;
/// A Newton step on a logarithmic scale overshoots where the hessian vanishes.
const LONGEST_LOG_STEP: f64 = 10.0;
/// The same for a Poisson rate, whose step grows exponentially as the rate is underestimated.
const LONGEST_RATE_STEP: f64 = 3.0;
/// Only nodes with this many rows take long enough to be worth a look at the clock.
const SLOW_ROWS: usize = 10_000;
const UNBOUNDED: (f32, f32) = (f32::NEG_INFINITY, f32::INFINITY);

#[derive(Debug, Default)]
struct Leaf {
    node: Node,
    depth: usize,
    bounds: (f32, f32),
    /// The best slot and its gain.
    best: Option<(usize, f32)>,
    /// The split that made it, and its side.
    origin: Option<(usize, usize)>,
}

/// Grows one tree.
pub struct Grower<'a> {
    nodes: &'a mut Nodes,
    settings: &'a Settings,
    objective: &'a Objective,
    rng: &'a mut Generator,
    run: &'a Run,
    score: usize,
    units: Units,
    gains: Vec<f32>,
    leaves: Vec<Leaf>,
    splits: Vec<Split>,
    /// The direction that each split obeys.
    directions: Vec<i8>,
}

impl<'a> Grower<'a> {
    pub fn new(
        nodes: &'a mut Nodes,
        settings: &'a Settings,
        objective: &'a Objective,
        score: usize,
        rng: &'a mut Generator,
        run: &'a Run,
    ) -> Self {
        let (node, units) = nodes.plant(objective, score);
        let leaves = vec![Leaf { node, bounds: UNBOUNDED, ..Leaf::default() }];
        let (gains, splits, directions) = (vec![0.0; nodes.layout.slots()], Vec::new(), Vec::new());
        Self {
            nodes,
            settings,
            objective,
            rng,
            run,
            score,
            units,
            gains,
            leaves,
            splits,
            directions,
        }
    }

    /// The tree's splits and leaf values.
    pub fn grow(mut self, oblivious: bool) -> Result<(Vec<Split>, Vec<f32>)> {
        if oblivious {
            self.grow_levels()?
        } else {
            self.grow_best_first()?
        }
        let mut values = match self.objective.quantile {
            Some(level) => self.residual_quantiles(oblivious, level),
            None => self.newton_steps(),
        };
        if oblivious {
            let weights: Vec<f32> =
                self.leaves.iter().map(|leaf| unpack(leaf.node.total).1).collect();
            order_cube(&mut values, &weights, &self.directions);
        }
        for value in &mut values {
            *value = on_grid((*value * self.settings.rate as f32).clamp(-1e20, 1e20));
        }
        self.leaves.into_iter().for_each(|leaf| self.nodes.recycle(leaf.node.slots));
        Ok((self.splits, values))
    }

    /// Splits whichever leaf gains most, until there are enough.
    fn grow_best_first(&mut self) -> Result<()> {
        self.leaves[0].best = self.best_of(0);
        while self.leaves.len() < self.settings.leaves {
            let offers =
                self.leaves.iter().enumerate().filter_map(|(at, leaf)| Some((at, leaf.best?)));
            let Some((at, (slot, _))) = offers.max_by_key(|(_, (_, gain))| gain.to_bits()) else {
                break;
            };
            let (new, index) = (self.leaves.len(), self.splits.len());
            let (split, direction) = self.nodes.layout.split(slot);
            self.splits.push(Split { leaf: at as u8, ..split });
            if let Some((parent, side)) = self.leaves[at].origin {
                self.splits[parent].next[side] = index as u8;
            }

            let judge = self.judge(at, false);
            let Leaf { node, depth, bounds, .. } = std::mem::take(&mut self.leaves[at]);
            let fewest_rows = self.settings.leaf_rows.saturating_mul(2);
            let goes_on = new + 1 < self.settings.leaves
                && self.settings.depth.is_none_or(|deepest| depth + 1 < deepest)
                && node.rows > fewest_rows;
            let children = self.split(node, slot, [at, new], goes_on.then_some(fewest_rows))?;
            let middle = (judge.value(children[0].total) + judge.value(children[1].total)) / 2.0;
            let bounds = match direction {
                0 => [bounds, bounds],
                1 => [(bounds.0, middle), (middle, bounds.1)],
                _ => [(middle, bounds.1), (bounds.0, middle)],
            };
            self.leaves.push(Leaf::default());
            for (side, (node, leaf)) in children.into_iter().zip([at, new]).enumerate() {
                let (depth, bounds, origin) = (depth + 1, bounds[side], Some((index, side)));
                self.leaves[leaf] = Leaf { node, depth, bounds, origin, best: None };
                self.leaves[leaf].best = self.best_of(leaf);
            }
        }
        Ok(())
    }

    fn best_of(&mut self, leaf: usize) -> Option<(usize, f32)> {
        let node = &self.leaves[leaf].node;
        if node.slots.is_empty() || node.rows / 2 < self.settings.leaf_rows {
            return None;
        }
        self.gains.fill(0.0);
        add_gains(
            self.judge(leaf, false),
            &node.slots,
            &self.nodes.layout.directions,
            &mut self.gains,
        );
        choose(&mut self.gains, &self.nodes.layout, self.settings, self.rng)
    }

    /// Splits every leaf by the one question that gains most over all of them, level after level.
    fn grow_levels(&mut self) -> Result<()> {
        let depth = self.settings.oblivious_depth();
        for level in 0..depth {
            let layout = &self.nodes.layout;
            self.gains.fill(0.0);
            for (at, leaf) in self.leaves.iter().enumerate().filter(|(_, leaf)| leaf.node.rows > 1)
            {
                add_gains(
                    self.judge(at, true),
                    &leaf.node.slots,
                    &layout.directions,
                    &mut self.gains,
                );
            }
            let Some((slot, _)) = choose(&mut self.gains, layout, self.settings, self.rng) else {
                break;
            };
            let (split, direction) = layout.split(slot);
            self.splits.push(split);
            self.directions.push(direction);
            for at in 0..self.leaves.len() {
                let node = std::mem::take(&mut self.leaves[at].node);
                let goes_on = (level + 1 < depth).then_some(1);
                let [left, right] = self.split(node, slot, [at, self.leaves.len()], goes_on)?;
                self.leaves[at].node = left;
                self.leaves.push(Leaf { node: right, bounds: UNBOUNDED, ..Leaf::default() });
            }
        }
        Ok(())
    }

    fn split(
        &mut self,
        node: Node,
        slot: usize,
        leaves: [usize; 2],
        goes_on: Option<usize>,
    ) -> Result<[Node; 2]> {
        if node.rows >= SLOW_ROWS {
            self.run.check()?;
        }
        Ok(self.nodes.split(node, slot, leaves, goes_on))
    }

    fn judge(&self, leaf: usize, oblivious: bool) -> Judge {
        let Leaf { node, bounds, .. } = &self.leaves[leaf];
        let least = (LEAST_HESSIAN / self.units.hessian).clamp(1.0, 1e15) as f32;
        let row_hessian = unpack(node.total).1 / node.rows.max(1) as f32;
        let by_rows =
            if oblivious { 0.0 } else { (self.settings.leaf_rows as f32 - 0.5) * row_hessian };
        let l2 = (self.settings.l2 / self.units.hessian).clamp(1e-3, 1e15) as f32;
        Judge { total: node.total, l2, least_hessian: least.max(by_rows), bounds: *bounds }
    }

    fn newton_steps(&self) -> Vec<f32> {
        let longest = match self.objective.link {
            Link::Identity { .. } => f64::INFINITY,
            Link::Exponential { .. } => LONGEST_RATE_STEP,
            Link::Logistic | Link::Softmax => LONGEST_LOG_STEP,
        };
        let steps = (0..self.leaves.len()).map(|leaf| {
            let judge = self.judge(leaf, true);
            let step =
                f64::from(judge.value(judge.total)) * self.units.gradient / self.units.hessian;
            step.clamp(-longest, longest) as f32
        });
        steps.collect()
    }

    /// The loss has no curvature, so each leaf moves to the best constant for its rows.
    fn residual_quantiles(&self, oblivious: bool, level: f32) -> Vec<f32> {
        let tree = Tree { oblivious, splits: &self.splits, values: &[] };
        let mut residuals = vec![Vec::new(); self.leaves.len()];
        for shard in &self.nodes.shards {
            let leaves =
                (0..shard.len().div_ceil(BLOCK)).flat_map(|block| tree.leaves(&shard.codes, block));
            for (row, leaf) in leaves.take(shard.len()).enumerate() {
                let residual = shard.rows.targets[row] - shard.rows.scores[self.score][row];
                residuals[usize::from(leaf)]
                    .push((residual.into(), shard.rows.weights[row].into()));
            }
        }
        let unit = (self.units.gradient / self.units.hessian) as f32;
        let quantiles = residuals.iter_mut().zip(&self.leaves).map(|(residuals, leaf)| {
            let quantile = weighted_quantile(residuals, level) as f32;
            quantile.max(leaf.bounds.0 * unit).min(leaf.bounds.1 * unit)
        });
        quantiles.collect()
    }
}

/// Makes an oblivious tree's values obey the direction of each level.
///
/// Pooling pairs that are out of order comes close to the best such values; raising each leaf to
/// the highest of those that must not exceed it then makes the order exact.
fn order_cube(values: &mut [f32], weights: &[f32], directions: &[i8]) {
    const POOLING_PASSES: usize = 8;
    let constrained = directions.iter().enumerate().filter(|(_, direction)| **direction != 0);
    let leaves = values.len();
    let pairs =
        constrained.flat_map(|(level, &direction)| {
            let lefts = (0..leaves).filter(move |leaf| leaf >> level & 1 == 0);
            lefts.map(move |left| {
                if direction > 0 { (left, left | 1 << level) } else { (left | 1 << level, left) }
            })
        });
    for pass in 0..=POOLING_PASSES {
        for (low, high) in pairs.clone() {
            if values[low] > values[high] {
                if pass < POOLING_PASSES {
                    let share = (weights[high] + 1.0) / (weights[low] + weights[high] + 2.0);
                    values[low] += share * (values[high] - values[low]);
                }
                values[high] = values[low];
            }
        }
    }
}

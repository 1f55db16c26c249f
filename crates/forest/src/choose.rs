//! Chooses a node's split among randomly drawn features.

use gumption_core::{
    Result, Run,
    random::{self, Generator, Rng},
};

use crate::{
    cells::{Cells, Members, Stored},
    keys::{Keys, MISSING},
    panel::Survey,
    problem::Problem,
    search::{Column, Cut, Goal, Impurity, LANES, Search},
    settings::Thresholds,
};

/// The cells handled between two looks at the clock.
pub const WORK_BETWEEN_CHECKS: usize = 200_000;
/// In a node of at most this many rows, the panels are in the cache and the columns are not.
const CACHED_ROWS: usize = 4096;

/// In a larger node, a feature seldom orders the rows as their targets do.
const TINY_NODE: usize = 8;

/// A feature's cut, with the key that missing cells were given if the node has any.
#[derive(Debug, Clone, Copy)]
pub struct Choice {
    /// A place in [`Problem::slots`].
    pub feature: usize,
    pub cut: Cut,
    pub missing_key: Option<i32>,
}

/// The node in hand, and working memory.
#[derive(Debug, Default)]
pub struct Chooser {
    pub members: Members,
    pub cells: Cells,
    pub keys: Vec<i32>,
    features: Vec<u32>,
    /// The places from which features were drawn for the last node.
    swaps: Vec<u32>,
    merged_cells: Cells,
    stored: Vec<Stored>,
    surveys: Vec<Survey>,
    search: Search,
    /// A sparse column with fewer cells in the node cannot beat the best cut so far.
    fewest_stored: usize,
    work: usize,
}

/// A number below `limit`, from 32 random bits.
#[inline(always)]
pub fn below(chance: u32, limit: usize) -> usize {
    ((u64::from(chance) * limit as u64) >> 32) as usize
}

#[inline(always)]
fn replace(keys: &mut [i32], old: i32, new: i32) {
    for key in keys {
        *key = if *key == old { new } else { *key };
    }
}

impl Chooser {
    /// Forgets the last tree.
    pub fn reset(&mut self, problem: &Problem) {
        self.swaps.clear();
        self.features.clear();
        self.features.extend(0..problem.slots.len() as u32);
    }

    #[inline(always)]
    fn pace(&mut self, work: usize, run: &Run) -> Result<()> {
        self.work += work + 32;
        if self.work > WORK_BETWEEN_CHECKS {
            self.work = 0;
            run.check()?;
        }
        Ok(())
    }

    /// The best allowed cut. Ties go to the feature drawn first.
    #[inline(always)]
    pub fn choose(
        &mut self,
        problem: &Problem,
        goal: &Goal,
        rng: &mut Generator,
        run: &Run,
    ) -> Result<Option<Choice>> {
        let (rows, features) = (self.members.rows.len(), self.features.len());
        // However soon the search ends, the next node starts from the same state.
        let seed: u32 = rng.random();
        self.swaps.drain(..).enumerate().rev().for_each(|(a, b)| self.features.swap(a, b as usize));
        self.surveys.clear();
        if let Some(panels) = &problem.panels
            && rows > 2
            && (rows <= CACHED_ROWS || 3 * problem.features_a_split >= features)
        {
            for group in 0..features.div_ceil(LANES) {
                self.pace(2 * rows, run)?;
                self.surveys.push(panels.survey(
                    group,
                    goal,
                    &self.members.rows,
                    &self.cells,
                    seed,
                ));
            }
        }
        let mut best =
            Choice { feature: 0, cut: Cut { score: f32::MIN, key: 0 }, missing_key: None };
        let mut any_varies = false;
        let scored = self.cells.channels.len() - usize::from(goal.min_rows > 1);
        let reach =
            if problem.has_sparse_keys { self.cells.reach(goal.impurity, scored) } else { None };
        self.fewest_stored = 0;
        let unbeatable = self.unbeatable(problem, goal);
        for drawn in 0..features {
            if (drawn >= problem.features_a_split && any_varies) || best.cut.score >= unbeatable {
                break;
            }
            let place = drawn + below(random::hash(!seed, drawn as u32), features - drawn);
            self.features.swap(drawn, place);
            self.swaps.push(place as u32);
            let feature = self.features[drawn] as usize;
            if let Some(survey) = self.surveys.get(feature / LANES)
                && let lane = feature % LANES
                && survey.lows[lane] != MISSING
            {
                any_varies |= survey.lows[lane] < survey.highs[lane];
                let cut = Cut { score: survey.scores[lane], key: survey.cuts[lane] };
                let choice = Choice { feature, cut, missing_key: None };
                best = std::hint::select_unpredictable(cut.score > best.cut.score, choice, best);
            } else if problem.stored_cells[feature] as usize >= self.fewest_stored {
                self.pace(rows.min(problem.stored_cells[feature] as usize), run)?;
                let to_beat = best.cut.score;
                any_varies |= self.try_feature(
                    problem,
                    goal,
                    feature,
                    random::hash(seed, feature as u32),
                    &mut best,
                );
                if let Some(reach) = reach
                    && best.cut.score > to_beat
                {
                    self.fewest_stored = reach.fewest_rows(best.cut.score);
                }
            }
        }
        Ok((best.cut.score > f32::MIN).then_some(best))
    }

    /// A score that no later feature could improve on, where that is cheap to know.
    ///
    /// Most nodes of a full tree are tiny, and one of their first few features is as good as any.
    #[inline(always)]
    fn unbeatable(&mut self, problem: &Problem, goal: &Goal) -> f32 {
        let (rows, y) = (&self.members.rows, &problem.fold.data.y);
        if rows.len() == 2 {
            return f32::MIN.next_up();
        }
        let is_worth = rows.len() <= TINY_NODE && self.surveys.is_empty() && goal.min_rows == 1;
        if goal.impurity != Impurity::Variance || !is_worth {
            return f32::INFINITY;
        }
        // No cut of any feature is better than the best cut of the targets themselves.
        let rank = |&row: &u32| rows.iter().filter(|&&r| y[r as usize] < y[row as usize]).count();
        self.keys.clear();
        self.keys.extend(rows.iter().map(|row| rank(row) as i32));
        let column =
            Column { cells: &self.cells, keys: &self.keys, low: 0, high: rows.len() as i32 };
        let free = Goal { thresholds: Thresholds::Exact, min_weight: 1, ..*goal };
        self.search.best(&free, column, 0, f32::MIN).map_or(f32::INFINITY, |cut| cut.score)
    }

    /// Improves on `best` if the feature can, and returns whether it varies in the node.
    #[inline(always)]
    fn try_feature(
        &mut self,
        problem: &Problem,
        goal: &Goal,
        feature: usize,
        chance: u32,
        best: &mut Choice,
    ) -> bool {
        let cells = if let Keys::Sparse(column) = problem.keys(problem.slots[feature]) {
            self.members.find(column, &mut self.stored);
            if self.stored.len() < self.fewest_stored.max(1) {
                return false;
            }
            // Where no row is zero, the cells that stand for zeros must not widen the range.
            let has_zeros = self.stored.len() < self.members.rows.len();
            let zero = if has_zeros { column.zero as i32 } else { self.stored[0].1 };
            self.merged_cells.merge_zeros(&self.cells, &self.stored, zero, &mut self.keys);
            &self.merged_cells
        } else {
            self.gather(problem, feature, None);
            &self.cells
        };
        let (mut low, mut high) = (i32::MAX, MISSING);
        for &key in &self.keys {
            (low, high) = (low.min(key), high.max(key));
        }
        if low == high {
            return false;
        }
        // Missing cells are tried below all the others, then above them, in a bucket of their own.
        let mut missing_keys = [None, None];
        if low == MISSING {
            low = high;
            for &key in &self.keys {
                low = low.min(if key == MISSING { high } else { key });
            }
            let gap = if goal.thresholds == Thresholds::Exact { 1 } else { (high - low) / 24 + 1 };
            missing_keys = [Some(low - gap), Some(high + gap)];
        }
        let mut current = MISSING;
        for missing_key in missing_keys {
            let (mut low, mut high) = (low, high);
            if let Some(key) = missing_key {
                replace(&mut self.keys, current, key);
                (current, low, high) = (key, low.min(key), high.max(key));
            }
            let column = Column { cells, keys: &self.keys, low, high };
            if let Some(cut) = self.search.best(goal, column, chance, best.cut.score) {
                *best = Choice { feature, cut, missing_key };
            }
            if missing_key.is_none() {
                break;
            }
        }
        true
    }

    /// Fills `keys` with a feature's key in each row of the node.
    #[inline(always)]
    pub fn gather(&mut self, problem: &Problem, feature: usize, missing_key: Option<i32>) {
        match &problem.panels {
            Some(panels) if self.members.rows.len() <= CACHED_ROWS => {
                panels.gather(feature, &self.members.rows, &mut self.keys);
            }
            _ => {
                let column = problem.keys(problem.slots[feature]);
                self.members.gather(column, &mut self.stored, &mut self.keys);
            }
        }
        if let Some(key) = missing_key {
            replace(&mut self.keys, MISSING, key);
        }
    }
}

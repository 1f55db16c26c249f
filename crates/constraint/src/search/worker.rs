//! One thread's search: restarts of a complete search, and neighbourhoods of the best solution.
//!
//! The first thread keeps to the complete search, unless it is alone; the others turn to
//! neighbourhoods once there is a solution. Turns are shared by counts of steps, never by the
//! clock, so that one thread repeats itself exactly.

use std::sync::Arc;

use gumption_core::{Result, Run};

use super::{
    board::{Board, Standing},
    neighbourhood::Neighbourhoods,
};
use crate::{
    Branch, Pick, Search, Var,
    engine::{Engine, Plan, Step},
    program::{Program, Stage},
    view::{Int, Store},
};

/// Conflicts in the shortest run between restarts.
const RESTART: u64 = 50;
/// Conflicts allowed in completing a hint.
const HINT_CONFLICTS: u64 = 1_000;
/// Conflicts allowed in trying to refute one bound.
const PROBE_CONFLICTS: u64 = 10;
/// With more variables than this, looking at all of them for every decision is too slow.
const MOST_COMPARED: usize = 5_000;

/// The `index`th term, from 1, of 1, 1, 2, 1, 1, 2, 4, …: Luby, Sinclair and Zuckerman (1993).
fn luby(mut index: u64) -> u64 {
    while !(index + 1).is_power_of_two() {
        index -= (1 << index.ilog2()) - 1;
    }
    index.div_ceil(2)
}

/// A complete search that restarts, with the model's stages in a share of its runs.
pub(super) struct Restarts {
    stages: Arc<[Stage]>,
    /// One run in this many follows the stages.
    period: u64,
    count: u64,
}

impl Restarts {
    pub fn new(program: &Program, search: Search) -> Self {
        let is_own = search != Search::Free && !program.stages.is_empty();
        let period = match search {
            Search::Fixed if is_own => 1,
            _ if is_own => 3,
            _ => 8,
        };
        Self {
            stages: if is_own { program.stages.clone() } else { usual_stages(program) },
            period,
            count: 0,
        }
    }

    pub fn plan(&mut self) -> Plan {
        let (round, turn) = (self.count / self.period, self.count % self.period);
        self.count += 1;
        let stages = if turn == 0 { self.stages.clone() } else { Arc::default() };
        Plan { stages, conflicts: RESTART * luby(round + 1), ..Plan::default() }
    }
}

/// For a model with no search of its own: the earliest task first, or else the tightest variable.
fn usual_stages(program: &Program) -> Arc<[Stage]> {
    let starts = program.starts();
    let (variables, pick) = if starts.is_empty() {
        (
            program
                .choices
                .iter()
                .map(|&id| Int::from(id))
                .filter(|&x| program.size(x) > 2 && program.low(x) >= 0)
                .collect(),
            Pick::FewestValues,
        )
    } else {
        (starts, Pick::Smallest)
    };
    let pick = if variables.len() > MOST_COMPARED { Pick::InOrder } else { pick };
    let presences =
        program.resources.iter().flatten().map(|task| Int::from(task.present.get_domain()));
    [
        Stage { variables: presences.collect(), pick: Pick::InOrder, branch: Branch::Random },
        Stage { variables, pick, branch: Branch::Min },
    ]
    .into()
}

pub(super) struct Worker<'a, 'b> {
    program: &'a Arc<Program>,
    board: &'a Board<'b>,
    run: Run,
    is_first: bool,
    is_alone: bool,
    is_fixed: bool,
    engine: Engine,
    restarts: Restarts,
    neighbourhoods: Option<Neighbourhoods<'a>>,
    /// The cost of the solution that the engine follows.
    followed: Option<i64>,
    /// How much better than the best the next solution is first asked to be.
    stride: i64,
    /// The steps after which to probe the bound again.
    next_probe: u64,
}

impl<'a, 'b> Worker<'a, 'b> {
    pub fn new(
        program: &'a Arc<Program>,
        board: &'a Board<'b>,
        search: Search,
        rank: usize,
        threads: usize,
        run: &Run,
    ) -> Result<Self> {
        let run = if rank == 0 {
            run.clone()
        } else {
            run.with_seed(gumption_core::random::mix(run.seed(), rank as u64))
        };
        let mut restarts = Restarts::new(program, search);
        if rank > 0 && search != Search::Fixed {
            // Helpers differ from the first thread: in turn they lean on the stages, or drop them.
            restarts.period = if rank % 2 == 1 { 2 } else { u64::MAX };
            restarts.count = 1;
        }
        Ok(Self {
            program,
            board,
            is_first: rank == 0,
            is_alone: threads == 1,
            is_fixed: search == Search::Fixed && rank == 0,
            engine: Engine::new(program, &run, &board.done)?,
            run,
            restarts,
            neighbourhoods: None,
            followed: None,
            stride: 0,
            next_probe: 0,
        })
    }

    pub fn work(mut self) -> Result<()> {
        let result = self.take_turns();
        self.board.count(self.engine.statistics());
        self.neighbourhoods.iter().for_each(|own| self.board.count(own.statistics));
        result
    }

    fn take_turns(&mut self) -> Result<()> {
        if self.is_first && !self.board.model.hints.is_empty() {
            self.complete(&self.board.model.hints)?;
        }
        while !self.board.done.is_cancelled() {
            if self.is_first
                && let Some(values) = self.board.take_suggestion()
            {
                self.complete(&values)?;
            }
            let standing = self.board.standing();
            if !self.catch_up(&standing)? {
                break;
            }
            if !self.search_nearby(&standing)? {
                self.restart(&standing)?;
            }
        }
        Ok(())
    }

    /// Looks for a solution near some values.
    fn complete(&mut self, values: &[(Var, i64)]) -> Result<()> {
        let wish = |&(variable, value): &(Var, i64)| {
            Some(self.program.values.get(variable.index())?.equals(value))
        };
        let preferred = values.iter().filter_map(wish).collect();
        self.search(Plan { preferred, conflicts: HINT_CONFLICTS, ..Plan::default() }).map(drop)
    }

    fn search(&mut self, plan: Plan) -> Result<Step> {
        let step = self.engine.search(plan)?;
        match &step {
            Step::Found(assignment) => self.board.offer(self.program, assignment.clone())?,
            Step::Exhausted => {
                self.board.exhaust();
                self.board.done.cancel();
            }
            _ => {}
        }
        Ok(step)
    }

    /// Takes in what others have found, and says whether anything is left to do.
    fn catch_up(&mut self, standing: &Standing) -> Result<bool> {
        let Some(cost) = self.program.cost else { return Ok(standing.cost.is_none()) };
        if self.engine.is_bloated() {
            self.board.count(self.engine.statistics());
            self.engine = Engine::new(self.program, &self.run, &self.board.done)?;
            (self.followed, self.next_probe, self.neighbourhoods) = (None, 0, None);
        }
        if let Some((guide, cost)) = &standing.guide
            && self.followed.replace(*cost) != Some(*cost)
        {
            self.engine.follow(guide.clone());
        }
        if let Some(best) = standing.cost {
            self.engine.require(&[!cost.at_least(best)]);
        }
        if !self.engine.settle()? {
            self.board.exhaust();
            return Ok(false);
        }
        self.board.raise_bound(self.engine.low(cost));
        Ok(standing.cost.is_none() || standing.bound < standing.cost)
    }

    /// Searches one neighbourhood, if it is their turn.
    fn search_nearby(&mut self, standing: &Standing) -> Result<bool> {
        let (Some((guide, cost)), Some(best)) = (&standing.guide, standing.cost) else {
            return Ok(false);
        };
        if self.is_first && (!self.is_alone || self.is_fixed) {
            return Ok(false);
        }
        let nearby =
            self.neighbourhoods.get_or_insert_with(|| Neighbourhoods::new(self.program, &self.run));
        // Their share of the work shrinks while they find nothing.
        let share = if self.is_alone { 1.0 } else { 8.0 } / (1.0 + nearby.failures as f64 / 40.0);
        let earned =
            share * (self.engine.steps() - nearby.other_steps.min(self.engine.steps())) as f64;
        nearby.other_steps = self.engine.steps();
        nearby.credit = (nearby.credit + earned).min(1e8);
        if nearby.credit <= 0.0 {
            return Ok(false);
        }
        if let Some(assignment) = nearby.search(guide, *cost, best, &self.board.done)? {
            self.board.offer(self.program, assignment)?;
        }
        Ok(true)
    }

    fn restart(&mut self, standing: &Standing) -> Result<()> {
        let mut plan = self.restarts.plan();
        let (Some(cost), Some(best), false) = (self.program.cost, standing.cost, self.is_fixed)
        else {
            return self.search(plan).map(drop);
        };
        if self.is_first && self.engine.steps() >= self.next_probe {
            self.probe(cost, best)?;
            self.next_probe = 4 * self.engine.steps();
            return Ok(());
        }
        let stride = self.stride.min((best - self.engine.low(cost)) / 2);
        if stride > 1 {
            plan.preferred.push(cost.at_most(best - stride));
            plan.conflicts = RESTART;
        }
        plan.is_unguided = !self.is_first && self.restarts.count.is_multiple_of(4);
        self.stride = match self.search(plan)? {
            Step::Found(assignment) => 2 * (best - assignment.low(cost)),
            _ => stride / 8,
        };
        Ok(())
    }

    /// Raises the bound, by bisection, as far as a few conflicts can.
    fn probe(&mut self, cost: Int, best: i64) -> Result<()> {
        let (mut low, mut high) = (self.engine.low(cost), best - 1);
        while low <= high {
            let middle = low + (high - low) / 2;
            let plan = Plan {
                assumed: vec![cost.at_most(middle)],
                conflicts: PROBE_CONFLICTS,
                ..Plan::default()
            };
            match self.search(plan)? {
                Step::Refuted(_) => low = middle + 1,
                Step::Paused => high = middle - 1,
                Step::Found(assignment) => high = assignment.low(cost) - 1,
                Step::Exhausted => break,
            }
        }
        Ok(())
    }
}

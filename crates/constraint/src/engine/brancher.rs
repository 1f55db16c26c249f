//! The choice of the next decision: assumptions, preferences, a model's stages, then activity.
//!
//! Values follow the best solution, as in Demirović, Chu and Stuckey (2018), "Solution-based phase
//! saving for CP", and before there is one, the value that each variable had last.

use std::{rc::Rc, sync::Arc};

use gumption_core::random::Generator;
use pumpkin_core::branching::{Brancher, BrancherEvent, SelectionContext};

use super::{Plan, activity::Activity, inference::Signals};
use crate::{
    program::Program,
    view::{Id, Int, Lit, Store, holds_at, slot},
};

impl Store for SelectionContext<'_> {
    fn range(&self, id: Id) -> (i32, i32) {
        (self.lower_bound(id), self.upper_bound(id))
    }

    fn lacks(&self, id: Id, value: i32) -> bool {
        !self.contains(id, value)
    }
}

/// Why there is no next decision.
#[derive(Debug, Clone, Copy)]
pub(super) enum End {
    Complete,
    Refuted(usize),
    Paused,
}

/// How far each source of decisions has been used up.
#[derive(Debug, Clone, Copy, Default)]
struct Progress {
    assumed: usize,
    preferred: usize,
    stage: usize,
    in_stage: usize,
    rest: usize,
    activity: usize,
}

#[derive(Debug)]
pub(super) struct Decider {
    signals: Rc<Signals>,
    rng: Generator,
    plan: Plan,
    activity: Activity,
    progress: Progress,
    /// Each decision in force, with the progress when it was made.
    path: Vec<(Lit, Progress)>,
    /// The order in which inactive variables are fixed, and whether each goes to its least value.
    rest: Vec<(Int, bool)>,
    /// Where the starts of tasks lie in `rest`.
    starts: std::ops::Range<usize>,
    guide: Option<Arc<[i32]>>,
    /// Each variable's last value, and the backtrack that saved it.
    saved: Vec<(i32, u64)>,
    backtracks: u64,
    pub end: End,
    /// The decisions that led to the last complete assignment.
    pub taken: Vec<Lit>,
    pub decisions: u64,
    pub conflicts: u64,
    /// How many literals conflict analysis has met.
    pub analysed: u64,
}

impl Decider {
    pub fn new(program: &Program, signals: Rc<Signals>, rng: Generator) -> Self {
        let mut saved = vec![(0, 0); program.domains.len()];
        for &(id, weight) in &program.cost_terms {
            saved[slot(id)].0 = if weight > 0 { i32::MIN } else { i32::MAX };
        }
        let plain = |id: Id| (Int::from(id), false);
        let mut rest: Vec<_> = program.sequencing.iter().map(|pair| plain(pair.choice)).collect();
        rest.extend(program.starts().into_iter().map(|start| (start, true)));
        let starts = program.sequencing.len()..rest.len();
        rest.extend(program.choices.iter().copied().map(plain));
        rest.extend(program.cost.map(|cost| (cost, true)));
        rest.extend(program.ids().map(plain));
        Self {
            signals,
            rng,
            plan: Plan::default(),
            activity: Activity::new(),
            progress: Progress::default(),
            path: Vec::new(),
            rest,
            starts,
            guide: None,
            saved,
            backtracks: 0,
            end: End::Paused,
            taken: Vec::new(),
            decisions: 0,
            conflicts: 0,
            analysed: 0,
        }
    }

    pub fn begin(&mut self, plan: Plan) {
        self.signals.level.set(0);
        self.unwind();
        self.progress = Progress::default();
        self.plan = Plan { conflicts: self.conflicts.saturating_add(plan.conflicts), ..plan };
    }

    pub fn follow(&mut self, guide: Arc<[i32]>) {
        self.rest[self.starts.clone()].sort_by_key(|&(start, _)| guide.low(start));
        self.guide = Some(guide);
    }

    fn unwind(&mut self) {
        if let Some(&(_, progress)) = self.path.get(self.signals.level.get()) {
            self.path.truncate(self.signals.level.get());
            self.activity.reopen(progress.activity);
            self.progress = progress;
        }
    }

    fn target(&self, id: Id) -> i32 {
        let guide = self.guide.as_ref().filter(|_| !self.plan.is_unguided);
        guide.map_or(self.saved[slot(id)].0, |guide| guide[slot(id)])
    }

    fn decide(&mut self, store: &impl Store) -> Result<Lit, End> {
        let Self { plan, progress, signals, .. } = self;
        if signals.is_spent.get() || signals.is_refuted.get() || signals.is_over() {
            return Err(End::Paused);
        }
        while let Some(&lit) = plan.assumed.get(progress.assumed) {
            match store.decides(lit) {
                None => return Ok(lit),
                Some(false) => return Err(End::Refuted(progress.assumed)),
                Some(true) => progress.assumed += 1,
            }
        }
        if self.conflicts >= plan.conflicts {
            return Err(End::Paused);
        }
        while let Some(&lit) = plan.preferred.get(progress.preferred) {
            if store.decides(lit).is_none() {
                return Ok(lit);
            }
            progress.preferred += 1;
        }
        while let Some(stage) = plan.stages.get(progress.stage) {
            if let Some(lit) = stage.decide(store, &mut progress.in_stage, &mut self.rng) {
                return Ok(lit);
            }
            (progress.stage, progress.in_stage) = (progress.stage + 1, 0);
        }
        if let Some(lit) = self.activity.best(store) {
            return Ok(if holds_at(lit, self.target(lit.get_domain())) { lit } else { !lit });
        }
        while let Some(&(x, to_least)) = self.rest.get(self.progress.rest) {
            let (low, high) = store.bounds(x);
            if low < high {
                let target =
                    if to_least { low } else { i64::from(self.target(x.id)).clamp(low, high) };
                return Ok(if target < high { x.at_most(target) } else { x.at_least(high) });
            }
            self.progress.rest += 1;
        }
        self.taken = self.path.iter().map(|&(lit, _)| lit).collect();
        Err(End::Complete)
    }
}

impl Brancher for Decider {
    fn next_decision(&mut self, context: &mut SelectionContext) -> Option<Lit> {
        self.unwind();
        let decision = self.decide(context).map_err(|end| self.end = end).ok()?;
        self.path.push((decision, Progress { activity: self.activity.mark(), ..self.progress }));
        self.signals.level.set(self.path.len());
        self.signals.inferences_since_decision.set(0);
        self.decisions += 1;
        Some(decision)
    }

    fn on_conflict(&mut self) {
        self.conflicts += 1;
        self.activity.decay();
    }

    fn on_backtrack(&mut self) {
        self.backtracks += 1;
    }

    /// Called for each change undone, latest first, with the lower bound before undoing it.
    fn on_unassign_integer(&mut self, id: Id, low: i32) {
        self.signals.steps.update(|steps| steps + 4);
        let saved = &mut self.saved[slot(id)];
        if saved.1 != self.backtracks {
            *saved = (low, self.backtracks);
        }
    }

    fn on_appearance_in_conflict_predicate(&mut self, lit: Lit) {
        self.signals.steps.update(|steps| steps + 30);
        self.analysed += 1;
        self.activity.bump(lit);
    }

    fn subscribe_to_events(&self) -> Vec<BrancherEvent> {
        use BrancherEvent::*;
        vec![Conflict, Backtrack, UnassignInteger, AppearanceInConflictPredicate]
    }
}

//! One Pumpkin solver loaded with a [`Program`]. Pumpkin keeps the domains and the trail, learns
//! clauses and propagates them; we bring propagators and a brancher.
//!
//! A search is paused by the brancher declining to decide, since Pumpkin cannot be resumed after
//! its own time-out at the root. Each pause is a restart.

mod activity;
mod brancher;
mod group;
mod inference;
mod row;
mod rows;
mod stage;

use std::{rc::Rc, sync::Arc};

use gumption_core::{Cancel, Error, Result, Run, ensure};
use pumpkin_conflict_resolvers::resolvers::{AnalysisMode, ResolutionResolver};
use pumpkin_core::{
    Solver,
    conflict_resolving::{ConflictAnalysisContext, ConflictResolver},
    options::{LearningOptions, RestartOptions, SolverOptions},
    proof::InferenceCode,
    propagation::ReadDomains,
    results::SatisfactionResult,
    termination::Indefinite,
};

pub(crate) use self::inference::{Inference, Propagation};
use self::{
    brancher::{Decider, End},
    group::NewGroup,
    inference::Signals,
    row::{Inequality, Reduced},
    rows::NewRows,
};
use crate::{
    Domain, Statistics,
    program::{Program, Row, Stage},
    rules::Cost,
    view::{Id, Int, Lit, Store, slot},
};

/// A gap in a domain is a clause on the bounds, unless it has at most this many values.
pub(crate) const NARROW_GAP: i64 = 16;

/// What one search from the root is to do.
#[derive(Debug, Clone, Default)]
pub(crate) struct Plan {
    /// Decided first; the search ends if one is refuted.
    pub assumed: Vec<Lit>,
    /// Decided next, unless refuted.
    pub preferred: Vec<Lit>,
    pub stages: Arc<[Stage]>,
    /// Whether to ignore the best solution in choosing values.
    pub is_unguided: bool,
    /// How many conflicts to allow.
    pub conflicts: u64,
}

/// How one search from the root ended.
pub(crate) enum Step {
    Found(Arc<[i32]>),
    /// The assumptions up to and including this one have no solution.
    Refuted(usize),
    /// There is no solution at all.
    Exhausted,
    Paused,
}

/// Pumpkin's conflict analysis, which needs a conflict to be new at the current level.
#[derive(Debug, Clone)]
struct Resolver(ResolutionResolver, Rc<Signals>);

impl ConflictResolver for Resolver {
    fn resolve_conflict(&mut self, context: &mut ConflictAnalysisContext) {
        let Self(analysis, signals) = self;
        let late = signals.late.take();
        late.into_iter().for_each(|level| context.restore_to(level));
        if late == Some(0) {
            signals.is_refuted.set(true);
        } else {
            analysis.resolve_conflict(context);
        }
        signals.level.set(context.get_checkpoint());
    }
}

pub(crate) struct Engine {
    solver: Solver,
    decider: Decider,
    resolver: Resolver,
    signals: Rc<Signals>,
    program: Arc<Program>,
}

/// The domains between searches.
impl Store for Engine {
    fn range(&self, id: Id) -> (i32, i32) {
        (self.solver.lower_bound(&id), self.solver.upper_bound(&id))
    }

    fn lacks(&self, id: Id, value: i32) -> bool {
        !self.solver.contains(&id, value)
    }
}

impl Engine {
    pub fn new(program: &Arc<Program>, run: &Run, done: &Cancel) -> Result<Self> {
        Self::restricted(program, &program.ranges(), &[], run, done)
    }

    /// The same with narrower bounds and more rows.
    pub fn restricted(
        program: &Arc<Program>,
        ranges: &[(i32, i32)],
        more: &[Row],
        run: &Run,
        done: &Cancel,
    ) -> Result<Self> {
        let mut solver = Solver::with_options(SolverOptions {
            restart_options: RestartOptions { no_restarts: true, ..Default::default() },
            // A fifth of Pumpkin's default: weak clauses cost more to propagate than they prune.
            learning_options: LearningOptions {
                max_num_high_lbd_nogoods: 4000,
                ..Default::default()
            },
            memory_preallocated: 0,
            ..Default::default()
        });
        let signals = Rc::new(Signals {
            // Pumpkin's own labels are counted references that all threads would contend for.
            code: InferenceCode::new(solver.new_constraint_tag(), Arc::<str>::from("gumption")),
            run: run.clone().into(),
            done: done.clone(),
            steps: 0.into(),
            inferences_since_decision: 0.into(),
            is_spent: false.into(),
            level: 0.into(),
            late: None.into(),
            is_refuted: program.is_impossible.into(),
        });
        let (recursive_minimisation, iterative_minimisation) = (false, true);
        let analysis = ResolutionResolver::new(
            AnalysisMode::OneUIP,
            recursive_minimisation,
            iterative_minimisation,
        );
        let mut engine = Self {
            solver,
            decider: Decider::new(program, signals.clone(), run.rng(0)),
            resolver: Resolver(analysis, signals.clone()),
            signals,
            program: program.clone(),
        };
        engine.load(ranges, more)?;
        Ok(engine)
    }

    fn load(&mut self, ranges: &[(i32, i32)], more: &[Row]) -> Result<()> {
        let (program, signals) = (self.program.clone(), self.signals.clone());
        let spend = |steps| if signals.allow(steps) { Ok(()) } else { Err(Error::Stopped) };
        for &(low, high) in &ranges[1..] {
            spend(30)?;
            self.solver.new_bounded_integer(low, high);
        }
        let mut rows = Vec::new();
        for row in program.rows.iter().chain(more) {
            spend(4 * row.terms.len() as u64)?;
            match Inequality::reduce(row, ranges) {
                Reduced::Satisfied => {}
                Reduced::Broken => self.require(&[!row.guard]),
                Reduced::Open(row) => rows.push(row),
            }
        }
        for x in program.ids().map(Int::from).filter(|&x| ranges.fixed(x).is_none()) {
            for (low, high) in program.domains[slot(x.id)].gaps() {
                spend(60)?;
                if high - low < NARROW_GAP {
                    (low..=high).for_each(|hole| self.require(&[!x.equals(hole)]));
                } else {
                    self.require(&[!x.at_least(low), !x.at_most(high)]);
                }
            }
        }
        for clause in &program.clauses {
            spend(20 * clause.len() as u64)?;
            self.require(clause);
        }
        self.solver.add_propagator(NewRows(rows, signals.clone()));
        for cost in [Cost::Low, Cost::High, Cost::Redundant] {
            if program.rules.iter().any(|(_, rule)| rule.cost() == cost) {
                self.solver.add_propagator(NewGroup(program.clone(), signals.clone(), cost));
            }
        }
        Ok(())
    }

    /// Adds a clause for good.
    pub fn require(&mut self, clause: &[Lit]) {
        if clause.iter().any(|&lit| self.holds(lit)) || self.signals.is_refuted.get() {
            return;
        }
        let open: Vec<Lit> =
            clause.iter().copied().filter(|&lit| self.decides(lit).is_none()).collect();
        if open.is_empty() {
            self.signals.is_refuted.set(true);
        } else {
            self.solver.add_clause(open, self.signals.code.tag());
        }
    }

    /// Makes the search prefer the values of this assignment.
    pub fn follow(&mut self, guide: Arc<[i32]>) {
        self.decider.follow(guide);
    }

    /// Puts later searches under another run.
    pub fn obey(&mut self, run: &Run) {
        self.signals.run.replace(run.clone());
    }

    /// Searches from the root. After an error the engine must not be used again.
    pub fn search(&mut self, plan: Plan) -> Result<Step> {
        let Self { solver, decider, resolver, signals, program } = self;
        if signals.is_refuted.get() {
            return Ok(Step::Exhausted);
        }
        decider.begin(plan);
        let step = match solver.satisfy(decider, &mut Indefinite, resolver) {
            SatisfactionResult::Satisfiable(state) => match state.brancher().end {
                _ if signals.is_refuted.get() => Step::Exhausted,
                End::Complete => {
                    Step::Found(program.ids().map(|id| state.solver().lower_bound(&id)).collect())
                }
                End::Refuted(index) => Step::Refuted(index),
                End::Paused => Step::Paused,
            },
            SatisfactionResult::Unsatisfiable(..) => Step::Exhausted,
            SatisfactionResult::Unknown(..) => Step::Paused,
        };
        if let Step::Exhausted = step {
            signals.is_refuted.set(true);
        } else if signals.is_spent.get() || matches!(step, Step::Paused) && signals.is_over() {
            ensure!(
                !signals.is_creeping(),
                Unsupported,
                "the bounds of some variables close in by millions of small steps\n\
                 help: give the variables smaller domains"
            );
            return Err(Error::Stopped);
        }
        Ok(step)
    }

    /// Propagates at the root, and says whether a solution may still exist.
    pub fn settle(&mut self) -> Result<bool> {
        Ok(!matches!(self.search(Plan::default())?, Step::Exhausted))
    }

    /// The values that a variable has left at the root.
    pub fn domain(&self, id: Id) -> Domain {
        let (low, high) = self.bounds(id.into());
        let holes: Domain =
            self.solver.get_solution_reference().get_holes(&id).map(i64::from).collect();
        let between = holes.complement().intersection(&(low..=high).into());
        between.intersection(&self.program.domains[slot(id)])
    }

    /// The decisions that led to the last solution.
    pub fn decisions(&self) -> &[Lit] {
        &self.decider.taken
    }

    /// The work done so far, in steps of very roughly ten nanoseconds.
    pub fn steps(&self) -> u64 {
        self.signals.steps.get()
    }

    /// Pumpkin never frees a learned clause. Whether they may by now fill a gigabyte or so.
    pub fn is_bloated(&self) -> bool {
        self.decider.analysed + 20 * self.decider.conflicts > 150_000_000
    }

    pub fn statistics(&self) -> Statistics {
        let Decider { decisions, conflicts, .. } = self.decider;
        Statistics { decisions, conflicts, ..Statistics::default() }
    }
}

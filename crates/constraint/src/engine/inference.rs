//! How our propagators read domains, and hand inferences and their reasons to Pumpkin.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use gumption_core::{Cancel, Run};
use pumpkin_core::{
    proof::InferenceCode,
    propagation::{LazyExplanation, PropagationContext, ReadDomains, TrailedInteger},
    state::{Conflict, PropagatorConflict},
};

use crate::view::{Id, Int, Lit, Store, truth};

/// Bounds that move this often with no decision between are creeping, and would fill memory.
const MOST_INFERENCES: u64 = 8_000_000;

/// What the propagators, the brancher and the resolver of one solver tell each other.
#[derive(Debug)]
pub(super) struct Signals {
    pub code: InferenceCode,
    pub run: RefCell<Run>,
    /// Set when another thread has finished the job.
    pub done: Cancel,
    /// A count of work that does not depend on the clock.
    pub steps: Cell<u64>,
    pub inferences_since_decision: Cell<u64>,
    /// Pumpkin never interrupts propagation, so ours gives up, after which the solver is spent.
    pub is_spent: Cell<bool>,
    /// The number of decisions in force.
    pub level: Cell<usize>,
    /// The earlier level at which the conflict just reported already held, if any.
    pub late: Cell<Option<usize>>,
    /// Whether such a conflict held before any decision.
    pub is_refuted: Cell<bool>,
}

impl Signals {
    pub fn is_over(&self) -> bool {
        self.done.is_cancelled() || self.run.borrow().is_over()
    }

    pub fn is_creeping(&self) -> bool {
        self.inferences_since_decision.get() > MOST_INFERENCES
    }

    /// Counts some work, and says whether propagation may go on.
    pub fn allow(&self, steps: u64) -> bool {
        let before = self.steps.replace(self.steps.get() + steps);
        if before >> 12 != (before + steps) >> 12 && (self.is_creeping() || self.is_over()) {
            self.is_spent.set(true);
        }
        !self.is_spent.get()
    }

    pub fn count_inference(&self) {
        self.inferences_since_decision.update(|count| count + 1);
    }

    /// The conflict of literals that all hold.
    pub fn conflict(&self, context: &PropagationContext, reason: Vec<Lit>) -> Conflict {
        let levels = reason.iter().filter_map(|&lit| context.get_checkpoint_for_predicate(lit));
        let level = levels.max().unwrap_or(0);
        self.late.set((level < self.level.get()).then_some(level));
        PropagatorConflict {
            conjunction: reason.into_iter().collect(),
            inference_code: self.code.clone(),
        }
        .into()
    }

    pub fn explanation<'a>(&self, predicates: &'a [Lit]) -> LazyExplanation<'a> {
        LazyExplanation { predicates, inference_code: self.code.clone() }
    }
}

impl Store for PropagationContext<'_> {
    fn range(&self, id: Id) -> (i32, i32) {
        (self.lower_bound(&id), self.upper_bound(&id))
    }

    fn lacks(&self, id: Id, value: i32) -> bool {
        !self.contains(&id, value)
    }
}

/// The reasons of the inferences in force, end to end, so that none costs an allocation.
#[derive(Debug, Clone)]
pub(super) struct Reasons {
    pub literals: Vec<Lit>,
    pub used: TrailedInteger,
}

impl Reasons {
    pub fn get(&self, code: u64) -> &[Lit] {
        &self.literals[(code >> 32) as usize..code as u32 as usize]
    }
}

/// Why a rule's turn ends early.
pub(crate) enum Halt {
    Conflict(Conflict),
    /// The rule cannot hold, and its guard has been made false.
    SwitchedOff,
}

pub(crate) type Propagation = Result<(), Halt>;

/// One rule's turn.
pub(crate) struct Inference<'a, 'b> {
    pub(super) context: &'a mut PropagationContext<'b>,
    pub(super) reasons: &'a mut Reasons,
    pub(super) signals: &'a Rc<Signals>,
    pub(super) guard: Lit,
    /// While the guard is open, nothing follows from the rule except by its failing.
    pub is_on_trial: bool,
}

impl Store for Inference<'_, '_> {
    fn range(&self, id: Id) -> (i32, i32) {
        self.context.range(id)
    }

    fn lacks(&self, id: Id, value: i32) -> bool {
        self.context.lacks(id, value)
    }
}

impl Inference<'_, '_> {
    /// Concludes `lit` from literals that hold.
    pub fn infer(&mut self, lit: Lit, reason: impl IntoIterator<Item = Lit>) -> Propagation {
        match self.decides(lit) {
            Some(false) => self.fail(reason.into_iter().chain([!lit])),
            None if !self.is_on_trial => self.post(lit, reason.into_iter().chain([self.guard])),
            _ => Ok(()),
        }
    }

    /// Reports that literals which hold break the rule.
    pub fn fail(&mut self, reason: impl IntoIterator<Item = Lit>) -> Propagation {
        if self.is_on_trial {
            return self.post(!self.guard, reason).and(Err(Halt::SwitchedOff));
        }
        let reason = reason.into_iter().chain([self.guard]).filter(is_informative).collect();
        Err(Halt::Conflict(self.signals.conflict(self.context, reason)))
    }

    /// The values that have been removed from between the bounds.
    pub fn holes(&self, x: Int) -> Vec<i64> {
        let (low, high) = self.range(x.id);
        let inside = self.context.get_holes(&x.id).filter(|raw| (low..high).contains(raw));
        inside.map(|raw| x.at(raw.into())).collect()
    }

    fn post(&mut self, lit: Lit, reason: impl IntoIterator<Item = Lit>) -> Propagation {
        let Reasons { literals, used } = self.reasons;
        let start = self.context.read_trailed_integer(*used) as usize;
        literals.truncate(start);
        if self.signals.level.get() > 0 {
            literals.extend(reason.into_iter().filter(is_informative));
        }
        self.context.write_trailed_integer(*used, literals.len() as i64);
        self.signals.count_inference();
        let code = (start as u64) << 32 | literals.len() as u64;
        self.context.post(lit, code).map_err(|empty| Halt::Conflict(empty.into()))
    }
}

fn is_informative(lit: &Lit) -> bool {
    lit.get_domain() != truth(true).get_domain()
}

//! All the rules of one cost, as one Pumpkin propagator.
//!
//! Pumpkin visits every propagator at every backtrack, so thousands of small ones are slow.

use std::{collections::VecDeque, rc::Rc, sync::Arc};

use pumpkin_core::{
    predicates::PredicateType,
    propagation::{
        DomainEvent, DomainEvents, EnqueueDecision, EventsToRegister, ExplanationContext,
        LazyExplanation, LocalId, NotificationContext, OpaqueDomainEvent, Priority,
        PropagationContext, Propagator, PropagatorConstructor, PropagatorConstructorContext,
        PropagatorSpec, ReadDomains, RuntimeCheckers,
    },
    state::PropagationStatusCP,
};

use super::inference::{Halt, Inference, Reasons, Signals};
use crate::{
    program::Program,
    rules::{Cost, Wake},
    view::{Id, Store, slot},
};

/// The most turns in a row that a redundant rule sits out after finding nothing.
const LONGEST_REST: u32 = 200;

/// A first-in, first-out queue of small numbers that holds each at most once.
#[derive(Debug, Clone)]
pub(super) struct Queue {
    waiting: VecDeque<u32>,
    is_waiting: Vec<bool>,
}

impl Queue {
    pub fn new(size: usize) -> Self {
        Self { waiting: VecDeque::new(), is_waiting: vec![false; size] }
    }

    pub fn push(&mut self, item: usize) {
        if !std::mem::replace(&mut self.is_waiting[item], true) {
            self.waiting.push_back(item as u32);
        }
    }

    pub fn pop(&mut self) -> Option<usize> {
        let item = self.waiting.pop_front()? as usize;
        self.is_waiting[item] = false;
        Some(item)
    }

    pub fn clear(&mut self) {
        while self.pop().is_some() {}
    }
}

#[derive(Debug, Clone, Copy, Default)]
struct Record {
    fruitless: u32,
    rest: u32,
}

#[derive(Clone)]
pub(super) struct Group {
    program: Arc<Program>,
    signals: Rc<Signals>,
    cost: Cost,
    /// The rules to wake, for each variable and each kind of change.
    watchers: Vec<Vec<u32>>,
    queue: Queue,
    records: Vec<Record>,
    reasons: Reasons,
}

pub(super) struct NewGroup(pub Arc<Program>, pub Rc<Signals>, pub Cost);

impl PropagatorConstructor for NewGroup {
    type PropagatorImpl = Group;

    fn create(self, mut context: PropagatorConstructorContext) -> PropagatorSpec<Group> {
        let Self(program, signals, cost) = self;
        let mut watchers = vec![Vec::new(); 3 * program.domains.len()];
        let mut queue = Queue::new(program.rules.len());
        let mut registration = EventsToRegister::empty();
        for (index, (guard, rule)) in program.rules.iter().enumerate() {
            if rule.cost() != cost || context.evaluate_predicate(*guard) == Some(false) {
                continue;
            }
            queue.push(index);
            let mut watch = |id: Id, wake: Wake| {
                if context.is_fixed(&id) {
                    return;
                }
                let place = 3 * slot(id) + wake as usize;
                if watchers[place].is_empty() {
                    let events = match wake {
                        Wake::Bounds => DomainEvents::BOUNDS,
                        Wake::Fixed => DomainEvents::ASSIGN,
                        Wake::Holes => DomainEvents::new(DomainEvent::Removal.into()),
                    };
                    registration.add(&id, events, LocalId::from(place as u32));
                }
                watchers[place].push(index as u32);
            };
            rule.watch(&mut |x, wake| watch(x.id, wake));
            match guard.get_predicate_type() {
                PredicateType::Equal => watch(guard.get_domain(), Wake::Fixed),
                PredicateType::NotEqual => {
                    watch(guard.get_domain(), Wake::Bounds);
                    watch(guard.get_domain(), Wake::Holes);
                }
                _ => watch(guard.get_domain(), Wake::Bounds),
            }
        }
        let reasons = Reasons { literals: Vec::new(), used: context.new_trailed_integer(0) };
        let records = vec![Record::default(); program.rules.len()];
        let propagator = Group { program, signals, cost, watchers, queue, records, reasons };
        PropagatorSpec { registration, checkers: RuntimeCheckers::empty(), propagator }
    }
}

impl Propagator for Group {
    fn name(&self) -> &str {
        "Rules"
    }

    fn priority(&self) -> Priority {
        match self.cost {
            Cost::Low => Priority::Medium,
            Cost::High => Priority::Low,
            Cost::Redundant => Priority::VeryLow,
        }
    }

    fn notify(
        &mut self,
        _: NotificationContext,
        place: LocalId,
        _: OpaqueDomainEvent,
    ) -> EnqueueDecision {
        for &index in &self.watchers[place.unpack() as usize] {
            self.queue.push(index as usize);
        }
        EnqueueDecision::Enqueue
    }

    fn synchronise(&mut self, _: NotificationContext) {
        self.queue.clear();
    }

    fn propagate(&mut self, mut context: PropagationContext) -> PropagationStatusCP {
        let Self { program, signals, reasons, .. } = self;
        while let Some(index) = self.queue.pop() {
            let (guard, ref rule) = program.rules[index];
            let is_on_trial = match context.decides(guard) {
                Some(true) => false,
                None if self.cost == Cost::Low => true,
                _ => continue,
            };
            let record = &mut self.records[index];
            if record.rest > 0 && signals.level.get() > 0 {
                record.rest -= 1;
                continue;
            }
            if !signals.allow(rule.steps()) {
                break;
            }
            let before = signals.inferences_since_decision.get();
            let mut turn =
                Inference { context: &mut context, reasons, signals, guard, is_on_trial };
            if let Err(Halt::Conflict(conflict)) = rule.propagate(&mut turn) {
                record.fruitless /= 4;
                return Err(conflict);
            }
            let is_fruitful = signals.inferences_since_decision.get() > before;
            if self.cost == Cost::Redundant {
                record.fruitless = if is_fruitful {
                    record.fruitless / 2
                } else {
                    record.fruitless.saturating_add(1)
                };
                record.rest = (record.fruitless / 2).min(LONGEST_REST);
            }
            // Cheaper propagators go next. A costly rule watches all that it changes, so this
            // group is called again.
            if is_fruitful && self.cost != Cost::Low {
                break;
            }
        }
        Ok(())
    }

    fn propagate_from_scratch(&self, context: PropagationContext) -> PropagationStatusCP {
        self.clone().propagate(context)
    }

    fn lazy_explanation(&mut self, code: u64, _: ExplanationContext) -> LazyExplanation<'_> {
        self.signals.explanation(self.reasons.get(code))
    }
}

//! Every linear inequality, as one Pumpkin propagator that computes in 64 bits.
//!
//! Long rows keep their slack up to date. Reasons are made only when asked for, and are as weak
//! as the slack allows. A cycle such as `x < y < x` is recognised, and not followed step by step.

use std::rc::Rc;

use foldhash::HashSet;
use pumpkin_core::{
    propagation::{
        DomainEvents, EnqueueDecision, EventsToRegister, ExplanationContext, LazyExplanation,
        LocalId, NotificationContext, OpaqueDomainEvent, Priority, PropagationContext, Propagator,
        PropagatorConstructor, PropagatorConstructorContext, PropagatorSpec, ReadDomains,
        RuntimeCheckers, TrailedInteger,
    },
    state::PropagationStatusCP,
};

use super::{
    group::Queue,
    inference::Signals,
    row::{Inequality, Side},
};
use crate::view::{Lit, Store, ceiling};

/// Rows with more terms than this keep their slack.
const SHORT: usize = 3;
/// The code of an inference that needs no reason, and the term that stands for a row's guard.
const NONE: u32 = u32::MAX;

/// How a side was last raised.
#[derive(Debug, Clone, Copy)]
struct Push {
    row: u32,
    source: Side,
}

#[derive(Debug, Clone)]
pub(super) struct Rows {
    signals: Rc<Signals>,
    rows: Vec<Inequality>,
    /// The slack of each long row, as of the bounds in `seen`, and the side that last reduced it.
    slacks: Vec<Option<(TrailedInteger, Side)>>,
    /// For each side, the rows that it is in, with its weight; a guard weighs nothing.
    watchers: Vec<Vec<(u32, i64)>>,
    seen: Vec<Option<TrailedInteger>>,
    risen: Queue,
    tightened: Queue,
    pushes: Vec<Option<Push>>,
    /// For each side, the last call in which it rose, and how many times.
    rises: Vec<(u64, u32)>,
    calls: u64,
    reason: Vec<Lit>,
}

pub(super) struct NewRows(pub Vec<Inequality>, pub Rc<Signals>);

impl PropagatorConstructor for NewRows {
    type PropagatorImpl = Rows;

    fn create(self, mut context: PropagatorConstructorContext) -> PropagatorSpec<Rows> {
        let Self(rows, signals) = self;
        let sides = 2 * context.number_of_domains() as usize;
        let (mut watchers, mut seen) = (vec![Vec::new(); sides], vec![None; sides]);
        let (mut slacks, mut tightened) = (Vec::new(), Queue::new(rows.len()));
        let mut registration = EventsToRegister::empty();
        for (index, row) in rows.iter().enumerate() {
            let terms = row.terms.iter().map(|term| (term.side, term.weight));
            for (side, weight) in terms.chain(row.guard.map(|(side, _)| (side, 0))) {
                watchers[side.index()].push((index as u32, weight));
                seen[side.index()].get_or_insert_with(|| {
                    let events = if side.is_negated() {
                        DomainEvents::UPPER_BOUND
                    } else {
                        DomainEvents::LOWER_BOUND
                    };
                    registration.add(&side.id(), events, LocalId::from(side.index() as u32));
                    context.new_trailed_integer(side.low(&context))
                });
            }
            let is_long = row.terms.len() > SHORT;
            slacks
                .push(is_long.then(|| {
                    (context.new_trailed_integer(row.slack(&context)), row.terms[0].side)
                }));
            tightened.push(index);
        }
        let propagator = Rows {
            signals,
            rows,
            slacks,
            watchers,
            seen,
            risen: Queue::new(sides),
            tightened,
            pushes: vec![None; sides],
            rises: vec![(0, 0); sides],
            calls: 0,
            reason: Vec::new(),
        };
        PropagatorSpec { registration, checkers: RuntimeCheckers::empty(), propagator }
    }
}

impl Rows {
    fn follow(&mut self, context: &mut PropagationContext, side: Side) -> PropagationStatusCP {
        let Some(seen) = self.seen[side.index()] else { return Ok(()) };
        let low = side.low(context);
        let rise = low - context.read_trailed_integer(seen);
        if rise == 0 {
            return Ok(());
        }
        context.write_trailed_integer(seen, low);
        let (call, count) = &mut self.rises[side.index()];
        *count = if std::mem::replace(call, self.calls) == self.calls { *count + 1 } else { 1 };
        if *count >= 8
            && count.is_power_of_two()
            && let Some(reason) = self.cycle(context, side)
        {
            return Err(self.signals.conflict(context, reason));
        }
        for place in 0..self.watchers[side.index()].len() {
            let (index, weight) = self.watchers[side.index()][place];
            let index = index as usize;
            let Some((slack, source)) = &mut self.slacks[index] else {
                self.tighten(context, index, side)?;
                continue;
            };
            let left = context.read_trailed_integer(*slack) - weight * rise;
            context.write_trailed_integer(*slack, left);
            if left < self.rows[index].terms[0].reach {
                *source = side;
                self.tightened.push(index);
            }
        }
        Ok(())
    }

    fn tighten(
        &mut self,
        context: &mut PropagationContext,
        index: usize,
        source: Side,
    ) -> PropagationStatusCP {
        let row = &self.rows[index];
        let open_guard = match row.guard {
            Some((side, least)) if side.high(context) < least => return Ok(()),
            guard => guard.filter(|&(side, least)| side.low(context) < least),
        };
        let slack = match self.slacks[index] {
            Some((slack, _)) => context.read_trailed_integer(slack),
            None => row.slack(context),
        };
        let is_root = self.signals.level.get() == 0;
        let code =
            |term: u32| if is_root { u64::MAX } else { (index as u64) << 32 | u64::from(term) };
        if let Some((side, least)) = open_guard {
            if slack < 0 {
                context.post(!side.at_least(least), code(NONE))?;
                self.risen.push(side.opposite().index());
            }
            return Ok(());
        }
        if slack < 0 {
            let mut reason: Vec<Lit> = row.guard_literal().into_iter().collect();
            row.explain(None, |side| side.low(context), &mut reason);
            return Err(self.signals.conflict(context, reason));
        }
        for (place, term) in row.terms.iter().enumerate().take_while(|(_, term)| term.reach > slack)
        {
            let low = term.side.low(context);
            if term.weight * (term.side.high(context) - low) > slack {
                let room = if term.weight == 1 { slack } else { slack / term.weight };
                context.post(!term.side.at_least(low + room + 1), code(place as u32))?;
                self.signals.count_inference();
                let raised = term.side.opposite().index();
                self.pushes[raised] = Some(Push { row: index as u32, source });
                self.risen.push(raised);
            }
        }
        Ok(())
    }

    /// The reason why the rows that keep raising `side` add up to `0 > 0`, if they do.
    fn cycle(&self, context: &PropagationContext, mut side: Side) -> Option<Vec<Lit>> {
        let mut visited = HashSet::default();
        while visited.insert(side) {
            side = self.pushes[side.index()]?.source;
        }
        let (first, mut gain, mut reason) = (side, 0_i64, Vec::new());
        loop {
            let Push { row, source } = self.pushes[side.index()]?;
            let row = &self.rows[row as usize];
            let weight =
                |side| row.terms.iter().find(|term| term.side == side).map(|term| term.weight);
            let shared = weight(source).filter(|&own| Some(own) == weight(side.opposite()))?;
            if source == side.opposite()
                || row.guard_literal().is_some_and(|guard| !context.holds(guard))
            {
                return None;
            }
            reason.extend(row.guard_literal());
            let mut rest = -row.limit;
            for term in
                row.terms.iter().filter(|term| ![source, side.opposite()].contains(&term.side))
            {
                rest += term.weight * term.side.low(context);
                reason.push(term.side.at_least(term.side.low(context)));
            }
            gain = gain.checked_add(ceiling(rest, shared))?;
            side = source;
            if side == first {
                return (gain > 0).then_some(reason);
            }
        }
    }
}

impl Propagator for Rows {
    fn name(&self) -> &str {
        "Rows"
    }

    fn priority(&self) -> Priority {
        Priority::Medium
    }

    fn notify(
        &mut self,
        context: NotificationContext,
        side: LocalId,
        _: OpaqueDomainEvent,
    ) -> EnqueueDecision {
        let side = Side::numbered(side.unpack() as usize);
        let seen = self.seen[side.index()].map(|seen| context.read_trailed_integer(seen));
        if seen == Some(side.low(&context)) {
            return EnqueueDecision::Skip;
        }
        self.risen.push(side.index());
        EnqueueDecision::Enqueue
    }

    fn synchronise(&mut self, _: NotificationContext) {
        self.risen.clear();
        self.tightened.clear();
    }

    fn propagate(&mut self, mut context: PropagationContext) -> PropagationStatusCP {
        self.calls += 1;
        let mut steps = 1;
        while self.signals.allow(steps) {
            if let Some(side) = self.risen.pop() {
                self.follow(&mut context, Side::numbered(side))?;
                steps = 1 + self.watchers[side].len() as u64 / 4;
            } else if let Some(index) = self.tightened.pop() {
                let source =
                    self.slacks[index].map_or(self.rows[index].terms[0].side, |slack| slack.1);
                self.tighten(&mut context, index, source)?;
                steps = 1 + self.rows[index].terms.len() as u64 / 16;
            } else {
                break;
            }
        }
        Ok(())
    }

    fn propagate_from_scratch(&self, context: PropagationContext) -> PropagationStatusCP {
        self.clone().propagate(context)
    }

    fn lazy_explanation(&mut self, code: u64, context: ExplanationContext) -> LazyExplanation<'_> {
        self.reason.clear();
        if let Some(row) = self.rows.get((code >> 32) as usize) {
            let bounded = row.terms.get(code as u32 as usize).map(|term| {
                self.reason.extend(row.guard_literal());
                (term.side, Side::of(!context.get_predicate_to_be_explained()).1)
            });
            let position = context.get_trail_position();
            row.explain(bounded, |side| side.low_at(&context, position), &mut self.reason);
        }
        self.signals.explanation(&self.reason)
    }
}

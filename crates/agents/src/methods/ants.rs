//! Plan costs reinforced by ant trails.
//!
//! After the MAX-MIN ant system of Stützle and Hoos (2000). An ant takes each action with odds of
//! its trail times its cheapness. On its way back it notes, at each state, the cheapest plan to the
//! goal that is known from there; the trails evaporate, and that plan's action is laid afresh.
//! A step costs O(actions). Luck would pass for merit, so actions should have one outcome each.

use gumption_core::{Result, check_memory};

use super::Learner;
use crate::{End, Options, Spec, policy::Brain, process::pick, session::Session};

pub struct Colony {
    actions: usize,
    discount: f64,
    evaporation: f64,
    least_trail: f64,
    /// For each state and action.
    trails: Vec<f64>,
    costs: Vec<f64>,
    /// The least cost of a step, by which the others are measured.
    unit: f64,
    /// For each state, the reward of the best plan from it, and that plan's first action.
    plans: Vec<Option<(f64, usize)>>,
}

impl Colony {
    pub fn new(spec: &Spec, options: &Options) -> Result<Self> {
        let (states, actions) = (spec.states().unwrap_or(0), spec.actions.len());
        check_memory("the trails", 48.0 * states as f64 * actions as f64)?;
        Ok(Self {
            actions,
            discount: options.discount_in(spec),
            evaporation: options.rate.unwrap_or(0.3).into(),
            least_trail: f64::from(options.exploration.unwrap_or(0.5)).max(1e-6) / actions as f64,
            trails: vec![1.0; states * actions],
            costs: vec![0.0; states * actions],
            unit: f64::MAX,
            plans: vec![None; states],
        })
    }

    fn lay_trail(&mut self, walk: &[(usize, usize, f64)], mut ahead: Option<f64>) {
        for &(state, action, reward) in walk.iter().rev() {
            let (plan, found) =
                (&mut self.plans[state], ahead.map(|own| reward + self.discount * own));
            if found > plan.map(|own| own.0) {
                *plan = found.map(|own| (own, action));
            }
            // Going on from the best plan, and not the ant's own, cuts out its loops.
            ahead = plan.map(|own| own.0);
            let Some((_, best)) = *plan else { continue };
            for (own, trail) in
                self.trails[state * self.actions..][..self.actions].iter_mut().enumerate()
            {
                let laid = self.evaporation * f64::from(own == best);
                *trail = ((1.0 - self.evaporation) * *trail + laid).max(self.least_trail);
            }
        }
    }
}

impl Learner for Colony {
    fn practise(&mut self, session: &mut Session) -> Result<()> {
        let mut walk = Vec::new();
        session.reset()?;
        let mut state = session.spec().state_of(&session.seen);
        loop {
            let pairs = state * self.actions..(state + 1) * self.actions;
            let odds = pairs.map(|own| self.trails[own] / (self.costs[own] / self.unit).max(1.0));
            let action = pick(odds.clone(), odds.sum(), &mut session.rng);
            let step = session.step(action)?;
            self.costs[state * self.actions + action] = -step.reward;
            if step.reward < 0.0 {
                self.unit = self.unit.min(-step.reward);
            }
            walk.push((state, action, step.reward));
            state = session.spec().state_of(&session.seen);
            let ahead = match step.end {
                None => continue,
                Some(End::Terminated) => Some(0.0),
                Some(End::Truncated) => self.plans[state].map(|own| own.0),
            };
            self.lay_trail(&walk, ahead);
            return Ok(());
        }
    }

    fn brain(&self) -> Result<Brain> {
        Ok(Brain::Table(self.trails.clone()))
    }
}

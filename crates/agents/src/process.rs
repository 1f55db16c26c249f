//! A Markov decision process whose transitions are all known.

use gumption_core::{
    Result, check_memory, ensure,
    random::{Generator, Rng},
    words::number,
};
use serde::{Deserialize, Serialize};

use crate::spec::MOST_LEVELS;

/// Chances that add up to within this of 1 were rounded, as three times 0.33 is.
const ROUNDING: f64 = 0.0101;
const MOST_PAIRS: usize = 1 << 27;
/// Sums of larger rewards would overflow the learners' single precision.
pub(crate) const LARGEST_REWARD: f64 = 1e15;

/// One thing that can come of an action.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// Its probability.
    pub chance: f64,
    /// The state that it leads to.
    pub next: u32,
    /// Its reward.
    pub reward: f64,
    /// Whether it ends the episode.
    pub ends: bool,
}

impl Outcome {
    /// One that does not end the episode, unless it leads to a state with no actions.
    pub fn new(chance: f64, next: usize, reward: f64) -> Self {
        Self { chance, next: next as u32, reward, ends: false }
    }

    #[inline]
    pub(crate) fn next(&self) -> usize {
        self.next as usize
    }
}

/// A process as it is written down. A state with no rows is final.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Transitions {
    /// The names of the states.
    pub states: Vec<String>,
    /// The names of the actions.
    pub actions: Vec<String>,
    /// A state, an action, and something that can come of it.
    pub rows: Vec<(u32, u32, Outcome)>,
    /// The states in which an episode may begin, each as likely as the next.
    pub starts: Vec<u32>,
}

impl Transitions {
    pub(crate) fn push(&mut self, state: usize, action: usize, outcome: Outcome) {
        self.rows.push((state as u32, action as u32, outcome));
    }
}

/// Transitions that have been checked and indexed.
#[derive(Debug, Clone)]
pub struct Process {
    /// The names of the states.
    pub(crate) states: Vec<String>,
    pub(crate) actions: Vec<String>,
    pub(crate) starts: Vec<u32>,
    /// For each state and action, where its outcomes lie.
    spans: Vec<[u32; 2]>,
    outcomes: Vec<Outcome>,
    is_final: Vec<bool>,
    /// See [`crate::Spec::substitutes`].
    pub(crate) substitutes: Vec<u32>,
}

impl Process {
    /// Checks the transitions. An action that a state lacks is replaced by the first that it has.
    pub fn new(transitions: Transitions) -> Result<Self> {
        check(&transitions)?;
        let Transitions { states, actions, mut rows, starts } = transitions;
        let (width, mut is_final) = (actions.len(), vec![true; states.len()]);
        rows.sort_by_key(|own| (own.0, own.1));
        rows.iter().for_each(|own| is_final[own.0 as usize] = false);
        let (mut spans, mut outcomes) = (vec![[0; 2]; states.len() * width], Vec::new());
        for group in rows.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let (state, action) = (group[0].0 as usize, group[0].1 as usize);
            let (total, first) =
                (group.iter().map(|own| own.2.chance).sum::<f64>(), outcomes.len());
            ensure!(
                (total - 1.0).abs() <= ROUNDING,
                Input,
                "the probabilities of `{}` in state `{}` add up to {}, not 1",
                actions[action],
                states[state],
                number(total)
            );
            outcomes.extend(group.iter().map(|own| own.2).filter(|own| own.chance > 0.0).map(
                |own| Outcome {
                    chance: own.chance / total,
                    ends: own.ends || is_final[own.next()],
                    ..own
                },
            ));
            spans[state * width + action] = [first, outcomes.len()].map(|own| own as u32);
        }
        let (mut substitutes, mut has_gaps) = (Vec::with_capacity(spans.len()), false);
        for (state, spans) in spans.chunks_mut(width).enumerate() {
            if is_final[state] {
                spans.fill([outcomes.len() as u32, outcomes.len() as u32 + 1]);
                outcomes.push(Outcome { ends: true, ..Outcome::new(1.0, state, 0.0) });
            }
            let first = spans.iter().position(|own| own[1] > 0).unwrap_or(0);
            for action in 0..width {
                let taken = if spans[action][1] > 0 { action } else { first };
                (spans[action], has_gaps) = (spans[taken], has_gaps || taken != action);
                substitutes.push(taken as u32);
            }
        }
        if let Some(&start) = starts.iter().find(|&&own| is_final[own as usize]) {
            ensure!(false, Input, "the start, `{}`, has no actions", states[start as usize]);
        }
        substitutes.truncate(if has_gaps { usize::MAX } else { 0 });
        Ok(Self { states, actions, starts, spans, outcomes, is_final, substitutes })
    }

    /// The names of the states.
    pub fn states(&self) -> &[String] {
        &self.states
    }

    /// The names of the actions.
    pub fn actions(&self) -> &[String] {
        &self.actions
    }

    /// Whether nothing can be done in a state.
    pub fn is_final(&self, state: usize) -> bool {
        self.is_final[state]
    }

    /// What can come of an action.
    #[inline]
    pub fn outcomes(&self, state: usize, action: usize) -> &[Outcome] {
        let [first, last] = self.spans[state * self.actions.len() + action];
        &self.outcomes[first as usize..last as usize]
    }

    /// Whether each action has one outcome.
    pub fn is_deterministic(&self) -> bool {
        self.spans.iter().all(|own| own[1] - own[0] == 1)
    }

    /// Whether anything ends an episode.
    pub(crate) fn can_end(&self) -> bool {
        self.outcomes.iter().any(|own| own.ends)
    }

    /// The states that an episode can be in, nearest to a start first.
    pub fn reachable(&self) -> Vec<usize> {
        self.reachable_by(|_, _| true)
    }

    /// The same, if only some actions are taken in each state.
    pub(crate) fn reachable_by(&self, is_taken: impl Fn(usize, usize) -> bool) -> Vec<usize> {
        let mut is_seen = vec![false; self.states.len()];
        let mut is_new = |own: &usize| !std::mem::replace(&mut is_seen[*own], true);
        let mut found =
            Vec::from_iter(self.starts.iter().map(|&own| own as usize).filter(&mut is_new));
        let mut done = 0;
        while let Some(&state) = found.get(done) {
            let outcomes = (0..self.actions.len())
                .filter(|&own| is_taken(state, own))
                .flat_map(|own| self.outcomes(state, own));
            found.extend(outcomes.filter(|own| !own.ends).map(Outcome::next).filter(&mut is_new));
            done += 1;
        }
        found
    }

    pub(crate) fn start(&self, rng: &mut Generator) -> usize {
        self.starts[rng.random_range(0..self.starts.len())] as usize
    }

    #[inline]
    pub(crate) fn sample(&self, state: usize, action: usize, rng: &mut Generator) -> Outcome {
        match self.outcomes(state, action) {
            [only] => *only,
            all => all[pick(all.iter().map(|own| own.chance), 1.0, rng)],
        }
    }
}

/// A place, drawn in proportion to weights that add up to `total`.
#[inline]
pub(crate) fn pick(weights: impl Iterator<Item = f64>, total: f64, rng: &mut Generator) -> usize {
    let (mut left, mut last) = (total * rng.random::<f64>(), 0);
    for (at, weight) in weights.enumerate().filter(|own| own.1 > 0.0) {
        (left, last) = (left - weight, at);
        if left < 0.0 {
            break;
        }
    }
    last
}

fn check(Transitions { states, actions, rows, starts }: &Transitions) -> Result<()> {
    ensure!(!rows.is_empty() && !starts.is_empty(), Input, "there are no transitions, or no start");
    let pairs = states.len().saturating_mul(actions.len());
    ensure!(
        states.len() <= MOST_LEVELS && pairs.max(rows.len()) <= MOST_PAIRS,
        Unsupported,
        "{} states with {} actions are too many; the limit is {MOST_PAIRS} pairs",
        states.len(),
        actions.len()
    );
    check_memory("the decision process", 32.0 * (pairs + rows.len()) as f64)?;
    let is_state = |own: u32| (own as usize) < states.len();
    ensure!(starts.iter().all(|&own| is_state(own)), Input, "a start is not a state");
    for (row, &(state, action, Outcome { chance, next, reward, .. })) in (1..).zip(rows) {
        let is_known = is_state(state) && is_state(next) && (action as usize) < actions.len();
        ensure!(is_known, Input, "transition {row} has an unknown state or action");
        ensure!(
            (0.0..=1.0 + ROUNDING).contains(&chance),
            Input,
            "transition {row} has the probability {chance}, which is not from 0 to 1"
        );
        ensure!(
            reward.abs() <= LARGEST_REWARD,
            Input,
            "transition {row} has the reward {reward:e}, which is not within ±{LARGEST_REWARD:e}"
        );
    }
    Ok(())
}

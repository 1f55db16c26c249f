//! Learning during life: Hebbian changes, modulated by reward, under a rule that evolves.
//!
//! A link from activity `x` to activity `y` changes by `rate · (reward − expected) · (Axy + Bx +
//! Cy + D)`, the rule of Niv, Joel, Meilijson and Ruppin (2002), and drifts back to its weight
//! at birth. Each link has its own rate. Nothing learned is inherited.

use serde::{Deserialize, Serialize};

use crate::network::{MOST_WEIGHT, Network, State};

/// A, B, C, D, the reward that is expected, and the drift.
pub(crate) type Rule = [f32; 6];

/// Plain Hebbian learning, where evolution starts.
pub(crate) const HEBB: Rule = [1.0, 0.0, 0.0, 0.0, 0.0, 0.0];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Plasticity {
    pub rule: Rule,
    /// One for each weight.
    pub rates: Vec<f32>,
}

impl Network {
    /// Tells the network the reward for its last step. It is ignored unless the network is plastic.
    pub fn learn(&self, state: &mut State, reward: f32) {
        let Some(Plasticity { rule: [a, b, c, d, expected, drift], rates }) = &self.plasticity
        else {
            return;
        };
        if !reward.is_finite() {
            return;
        }
        let (surprise, drift) = ((reward - expected).clamp(-1e6, 1e6), (drift * drift).min(1.0));
        let mut links = state.weights.iter_mut().zip(self.weights.iter().zip(rates));
        let (mut heard, mut first) = (state.heard.iter(), 1 + self.inputs);
        for group in &self.groups {
            let fired = &state.values[first..first + group.width as usize];
            first += fired.len();
            for x in heard.by_ref().take(group.fan_in as usize) {
                let (slope, offset) = (surprise * (a * x + c), surprise * (b * x + d));
                for (y, (weight, (innate, rate))) in fired.iter().zip(links.by_ref()) {
                    let change = rate * (slope * y + offset) + drift * (innate - *weight);
                    *weight = (*weight + change).clamp(-MOST_WEIGHT, MOST_WEIGHT);
                }
            }
        }
    }
}

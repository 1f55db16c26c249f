//! What training leaves: a table of probabilities, or a network.

use std::fmt;

use foldhash::fast::FixedState;
use gumption_core::Result;
use gumption_model::file;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::Mind;

/// How often to make each move, by its name.
pub type Mixture = IndexMap<String, f64, FixedState>;

/// For each player, the mixture to play at each view.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Strategy(pub [IndexMap<String, Mixture, FixedState>; 2]);

impl Strategy {
    /// How often a player with this view makes this move.
    pub fn probability(&self, player: usize, view: &str, name: &str) -> f64 {
        self.0[player].get(view).and_then(|own| own.get(name)).copied().unwrap_or(0.0)
    }
}

impl fmt::Display for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let views = self.0.iter().flat_map(|own| own.keys());
        let width = views.map(|own| own.chars().count()).max().unwrap_or(0);
        let mut lines = Vec::new();
        for (views, who) in self.0.iter().zip(["first player", "second player"]) {
            lines.push(who.to_owned());
            for (view, mixture) in views {
                let parts = mixture.iter().map(|(name, own)| format!("{name} {:.1}%", 100.0 * own));
                lines.push(format!("  {view:width$}  {}", Vec::from_iter(parts).join(", ")));
            }
        }
        f.write_str(&lines.join("\n"))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Knowledge {
    Strategy(Strategy),
    Network(Mind),
}

/// A trained way to play one game.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Policy {
    pub(crate) game: String,
    pub(crate) knowledge: Knowledge,
}

impl Policy {
    /// What its file says that it holds.
    pub const KIND: &str = "game policy";

    /// The name of its game.
    pub fn game(&self) -> &str {
        &self.game
    }

    /// Its probabilities, if its game has hidden information.
    pub fn strategy(&self) -> Option<&Strategy> {
        if let Knowledge::Strategy(strategy) = &self.knowledge { Some(strategy) } else { None }
    }

    /// The bytes of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        file::seal_as(Self::KIND, self)
    }

    /// Reads what [`Policy::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let policy: Self = file::unseal_as(Self::KIND, bytes)?;
        let is_sound = |mixture: &Mixture| {
            mixture.values().all(|&own| own >= 0.0)
                && (mixture.values().sum::<f64>() - 1.0).abs() < 1e-6
        };
        let views = policy.strategy().into_iter().flat_map(|own| &own.0);
        let are_sound = views.flat_map(|own| own.values()).all(is_sound);
        file::intact(are_sound, "some probabilities do not add up to 1").map(|()| policy)
    }
}

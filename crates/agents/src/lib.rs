//! Environments, and agents that learn by trial.

//! Train agents by trial and reward, and replay them.

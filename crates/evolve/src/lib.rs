//! Optimisers that ask and are told, and tours.

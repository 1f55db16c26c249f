//! Tune any program's parameters, or find a short tour.

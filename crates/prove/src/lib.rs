//! A prover for first-order logic with equality.

//! Propositional satisfiability, with checked answers.

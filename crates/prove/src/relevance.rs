//! Leaving out the axioms that cannot help, or probably will not.

use crate::{
    clausify::{Clauses, InputClause},
    syntax::Symbol,
};

/// How far from the goal axioms are taken.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Reach {
    /// A symbol brings in an axiom if it is at most this many times as common as its rarest.
    pub tolerance: f32,
    /// The most rounds of bringing in.
    pub depth: usize,
}

/// The clauses of the goal, and of the axioms that its symbols lead to.
///
/// Hoder and Voronkov (2011), "Sine qua non for large theory reasoning".
pub(crate) fn relevant(input: &Clauses, reach: Option<Reach>) -> Vec<InputClause> {
    let Some(Reach { tolerance, depth }) = reach else { return input.clauses.clone() };
    let axioms: Vec<&[InputClause]> = input
        .clauses
        .chunk_by(|a, b| a.statement == b.statement && a.is_goal == b.is_goal)
        .collect();
    let symbols_of = |axiom: &&[InputClause]| {
        let all = axiom.iter().flat_map(|own| input.derivation.steps[own.step].formula.symbols());
        let mut symbols: Vec<usize> =
            all.map(|own| own as usize).filter(|&own| own < input.given_symbols).collect();
        symbols.sort_unstable();
        symbols.dedup();
        symbols
    };
    let symbols: Vec<Vec<usize>> = axioms.iter().map(symbols_of).collect();
    let mut counts = vec![0f32; input.given_symbols];
    symbols.iter().flatten().for_each(|&own| counts[own] += 1.0);
    let mut triggered = vec![Vec::new(); input.given_symbols];
    for (axiom, own) in symbols.iter().enumerate() {
        let limit = tolerance * own.iter().map(|&own| counts[own]).fold(f32::MAX, f32::min);
        own.iter().filter(|&&own| counts[own] <= limit).for_each(|&own| triggered[own].push(axiom));
    }
    let is_seed = |axiom: usize| axioms[axiom][0].is_near_goal || symbols[axiom].is_empty();
    let mut is_taken: Vec<bool> = (0..axioms.len()).map(is_seed).collect();
    let mut latest: Vec<usize> = (0..axioms.len()).filter(|&own| is_taken[own]).collect();
    for _ in 0..depth.min(axioms.len()) {
        let reached = latest.iter().flat_map(|&own| &symbols[own]);
        let brought = reached.flat_map(|&own| std::mem::take(&mut triggered[own]));
        latest = brought.filter(|&own| !std::mem::replace(&mut is_taken[own], true)).collect();
    }
    axioms.into_iter().zip(is_taken).filter(|own| own.1).flat_map(|own| own.0).copied().collect()
}

/// Leaves out the clauses with a predicate that has only one sign, since a model can make them true.
pub(crate) fn without_pure(input: &Clauses, clauses: Vec<InputClause>) -> Vec<InputClause> {
    let slot = |symbol: Symbol, positive| 2 * symbol as usize + usize::from(positive);
    let slots_of = |clause| {
        let atoms =
            input.literals(clause).into_iter().filter_map(|(positive, atom)| match atom.terms() {
                [atom] => atom
                    .symbol()
                    .filter(|&own| input.answer != Some(own))
                    .map(|own| slot(own, positive)),
                _ => None,
            });
        atoms.collect()
    };
    let slots: Vec<Vec<usize>> = clauses.iter().map(slots_of).collect();
    let mut holders = vec![Vec::new(); 2 * input.derivation.symbols.len()];
    for (clause, own) in slots.iter().enumerate() {
        own.iter().for_each(|&own| holders[own].push(clause));
    }
    let mut counts: Vec<usize> = holders.iter().map(Vec::len).collect();
    let mut absent: Vec<usize> = (0..counts.len()).filter(|&own| counts[own] == 0).collect();
    let mut is_kept = vec![true; clauses.len()];
    while let Some(slot) = absent.pop() {
        for &clause in holders[slot ^ 1].iter().filter(|&&own| std::mem::take(&mut is_kept[own])) {
            for &own in &slots[clause] {
                counts[own] -= 1;
                absent.extend((counts[own] == 0).then_some(own));
            }
        }
    }
    clauses.into_iter().zip(is_kept).filter(|own| own.1).map(|own| own.0).collect()
}

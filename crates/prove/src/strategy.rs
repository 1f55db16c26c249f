//! The ways in which a search may go, and which of them suit which kind of problem.

use gumption_core::random::{Generator, IndexedRandom, Rng};

use crate::{clausify::Clauses, relevance::Reach};

/// Theories with more axioms than this are also tried in part.
const LARGE_THEORY: usize = 64;

/// Which symbols are greater. Predicates are above functions, and ties go to the rarer.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Precedence {
    Rare,
    RareAboveConstants,
    RareAboveGoal,
    Arity,
    UnaryFirst,
    /// A symbol is above those by which the axioms define it.
    Defined,
    Shuffled(u64),
}

/// The weights of the Knuth-Bendix ordering, or the path ordering instead.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Weighting {
    Even,
    Arity,
    Rare,
    Path,
}

/// Which negative literal is selected.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Selection {
    Never,
    /// A maximal one if possible.
    Maximal,
    /// The same, but none if the clause has a greatest literal.
    WhenUnordered,
    /// The smallest ground one, or else the largest.
    Ground,
    Largest,
    /// The one with the fewest inferences at the time.
    Fewest,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Strategy {
    pub precedence: Precedence,
    pub weighting: Weighting,
    /// Whether the greatest function weighs nothing, if it is unary.
    pub has_free_unary: bool,
    /// Whether atoms compare by their predicates first.
    pub has_layers: bool,
    pub selection: Selection,
    /// The turns that go to the lightest clause, the lightest with the goal's symbols discounted,
    /// the lightest that descends from the goal, and the oldest.
    pub shares: [u32; 4],
    /// What a symbol costs, and one of the goal, where a variable costs 4.
    pub symbol_cost: u32,
    pub goal_cost: u32,
    /// Factors on the cost of a literal's larger side, and of a positive literal.
    pub larger_side: f32,
    pub positive: f32,
    /// What each literal costs besides.
    pub length: f32,
    /// Whether the input clauses all go first.
    pub is_eager: bool,
    pub names_goal_terms: bool,
    pub drops_permutations: bool,
    /// Whether the independent parts of input clauses are named.
    pub splits: bool,
    pub relevance: Option<Reach>,
}

pub(crate) const BASE: Strategy = Strategy {
    precedence: Precedence::RareAboveConstants,
    weighting: Weighting::Even,
    has_free_unary: true,
    has_layers: false,
    selection: Selection::Maximal,
    shares: [2, 4, 3, 1],
    symbol_cost: 6,
    goal_cost: 2,
    larger_side: 1.5,
    positive: 1.0,
    length: 0.0,
    is_eager: true,
    names_goal_terms: false,
    drops_permutations: true,
    splits: false,
    relevance: None,
};

/// Small clauses first, with little regard for the goal.
const LIGHTEST: Strategy =
    Strategy { shares: [20, 0, 0, 1], symbol_cost: 3, larger_side: 3.0, length: 12.0, ..BASE };
/// Mostly what descends from the goal, whose terms get names.
const SUPPORTED: Strategy = Strategy {
    precedence: Precedence::Arity,
    weighting: Weighting::Arity,
    shares: [1, 1, 6, 1],
    names_goal_terms: true,
    ..BASE
};
/// Definitions are unfolded, and products multiplied out.
const UNFOLDING: Strategy = Strategy {
    precedence: Precedence::Defined,
    weighting: Weighting::Path,
    has_layers: true,
    selection: Selection::WhenUnordered,
    ..BASE
};
/// Mostly what is made of the goal's symbols.
const ALIKE: Strategy = Strategy {
    shares: [0, 10, 0, 1],
    symbol_cost: 8,
    goal_cost: 1,
    larger_side: 1.0,
    has_free_unary: false,
    ..BASE
};

const GENERAL: [Strategy; 8] = [
    Strategy {
        selection: Selection::WhenUnordered,
        has_layers: true,
        shares: [2, 4, 3, 1],
        symbol_cost: 8,
        splits: true,
        ..SUPPORTED
    },
    BASE,
    Strategy {
        selection: Selection::Fewest,
        shares: [8, 8, 8, 1],
        symbol_cost: 8,
        positive: 1.5,
        names_goal_terms: true,
        ..BASE
    },
    Strategy {
        precedence: Precedence::Rare,
        selection: Selection::WhenUnordered,
        has_layers: true,
        symbol_cost: 4,
        larger_side: 1.0,
        names_goal_terms: false,
        splits: true,
        ..SUPPORTED
    },
    Strategy { precedence: Precedence::RareAboveGoal, selection: Selection::Never, ..LIGHTEST },
    Strategy { splits: true, ..UNFOLDING },
    Strategy { selection: Selection::Largest, length: 12.0, is_eager: false, ..SUPPORTED },
    Strategy {
        precedence: Precedence::RareAboveGoal,
        selection: Selection::Ground,
        splits: true,
        ..ALIKE
    },
];

const EQUATIONAL: [Strategy; 6] = [
    Strategy {
        weighting: Weighting::Rare,
        has_free_unary: false,
        names_goal_terms: true,
        ..LIGHTEST
    },
    Strategy {
        symbol_cost: 8,
        goal_cost: 1,
        larger_side: 3.0,
        shares: [8, 8, 8, 1],
        names_goal_terms: false,
        ..SUPPORTED
    },
    UNFOLDING,
    Strategy { symbol_cost: 8, larger_side: 3.0, ..SUPPORTED },
    Strategy { precedence: Precedence::RareAboveGoal, ..LIGHTEST },
    Strategy { precedence: Precedence::UnaryFirst, names_goal_terms: true, ..ALIKE },
];

impl Strategy {
    /// One of very many. Which strategy suits a problem is largely luck, so many get a short try.
    pub fn random(rng: &mut Generator) -> Self {
        use {Precedence::*, Selection::*};
        fn any<T: Copy>(rng: &mut Generator, options: &[T]) -> T {
            options.choose(rng).copied().unwrap_or(options[0])
        }
        let shuffled = Shuffled(rng.random_range(0..1000));
        Self {
            precedence: any(
                rng,
                &[Rare, RareAboveConstants, RareAboveGoal, Arity, UnaryFirst, Defined, shuffled],
            ),
            weighting: any(
                rng,
                &[Weighting::Even, Weighting::Arity, Weighting::Rare, Weighting::Path],
            ),
            has_free_unary: rng.random(),
            has_layers: rng.random(),
            selection: any(rng, &[Never, Maximal, WhenUnordered, Ground, Largest, Fewest]),
            shares: any(
                rng,
                &[
                    [2, 4, 3, 1],
                    [5, 0, 0, 1],
                    [20, 0, 0, 1],
                    [0, 10, 0, 1],
                    [1, 1, 6, 1],
                    [1, 0, 1, 1],
                    [8, 8, 8, 1],
                ],
            ),
            symbol_cost: any(rng, &[3, 4, 6, 8]),
            goal_cost: any(rng, &[1, 2, 3]),
            larger_side: any(rng, &[1.0, 1.5, 3.0]),
            positive: any(rng, &[0.7, 1.0, 1.5]),
            length: any(rng, &[0.0, 0.0, 12.0]),
            is_eager: rng.random_bool(0.7),
            names_goal_terms: rng.random(),
            drops_permutations: rng.random_bool(0.8),
            splits: rng.random_bool(0.3),
            relevance: None,
        }
    }

    /// The same, on some part of the axioms if they are many.
    pub fn random_for(input: &Clauses, rng: &mut Generator) -> Self {
        let reach = Reach { tolerance: rng.random_range(1.0..4.0), depth: rng.random_range(1..7) };
        let relevance = (is_large(input) && rng.random_bool(0.7)).then_some(reach);
        Self { relevance, ..Self::random(rng) }
    }

    /// The strategies that go on for as long as there is time, likeliest first.
    pub fn schedule(input: &Clauses) -> Vec<Self> {
        let is_unit = |own| input.literals(own).len() == 1;
        let usual = if input.has_equality && input.clauses.iter().all(is_unit) {
            &EQUATIONAL[..]
        } else {
            &GENERAL
        };
        let reaches = [(1.5, 3), (1.0, 2), (2.0, usize::MAX), (5.0, 2)]
            .into_iter()
            .filter(|_| is_large(input));
        let partial = reaches.zip(usual).map(|((tolerance, depth), own)| Self {
            relevance: Some(Reach { tolerance, depth }),
            ..*own
        });
        partial.chain(usual.iter().copied()).collect()
    }
}

fn is_large(input: &Clauses) -> bool {
    input.clauses.chunk_by(|a, b| a.statement == b.statement).count() > LARGE_THEORY
        && input.clauses.iter().any(|own| own.is_goal)
}

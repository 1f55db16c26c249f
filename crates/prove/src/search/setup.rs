//! The ordering, the weights and the first clauses of a search.

use std::sync::Arc;

use foldhash::HashMap;
use gumption_core::{Race, Result, random::mix};

use super::{
    FIRST_COLLECTION, Search,
    bank::{Bank, Id, Measures},
    clause::{Literal, Origin, Recipe},
    order::{Order, level},
    passive::Passive,
};
use crate::{
    clausify::{Clauses, InputClause},
    derivation::Rule,
    relevance,
    strategy::{Precedence, Strategy, Weighting},
    syntax::{Formula, Mode, Sort, Symbol, Term},
};

/// What a variable costs in the choice of clauses.
const VARIABLE_COST: u32 = 4;
/// About what a waiting clause takes, with its places in the queues and their spare room.
const BYTES_PER_RECIPE: usize = 100;
/// About what it takes to look over an input clause, in steps of work.
const WORK_PER_INPUT: usize = 100;
/// Up to this many input clauses may all go first.
const MOST_EAGER: usize = 1000;
/// The rounds in which heights spread. Definitions may go in circles.
const MOST_HEIGHT: usize = 6;
const MOST_NAMED_TERMS: usize = 64;

/// What the ordering and the weights go by.
#[derive(Clone, Copy)]
struct Usage {
    sort: Sort,
    arity: usize,
    occurrences: usize,
    is_in_goal: bool,
    /// Whether it stands for a formula or a term, and so should be less than that.
    is_name: bool,
    /// The length of the longest chain of definitions below it.
    height: usize,
}

/// The compound ground terms of the goal, inner ones first.
fn goal_terms<'a>(input: &'a Clauses, clauses: &[InputClause]) -> Vec<&'a Term> {
    fn gather<'a>(term: &'a Term, found: &mut Vec<&'a Term>) -> bool {
        let Term::App(_, arguments) = term else { return false };
        let is_ground = arguments.iter().filter(|own| !gather(own, found)).count() == 0;
        if is_ground
            && !arguments.is_empty()
            && found.len() < MOST_NAMED_TERMS
            && !found.contains(&term)
        {
            found.push(term);
        }
        is_ground
    }
    let mut found = Vec::new();
    for (_, atom) in clauses.iter().filter(|own| own.is_goal).flat_map(|own| input.literals(own)) {
        let terms = match atom.terms() {
            [Term::App(_, arguments)] => arguments,
            sides => sides,
        };
        terms.iter().for_each(|own| _ = gather(own, &mut found));
    }
    found
}

fn usages(input: &Clauses, clauses: &[InputClause], named_terms: usize) -> Vec<Usage> {
    let symbols = input.derivation.symbols.iter().enumerate().map(|(index, own)| {
        let is_name = index >= input.given_symbols && own.sort == Sort::Predicate;
        Usage {
            sort: own.sort,
            arity: own.arity,
            occurrences: 0,
            is_in_goal: false,
            is_name,
            height: 0,
        }
    });
    let name = Usage {
        sort: Sort::Function,
        arity: 0,
        occurrences: 0,
        is_in_goal: true,
        is_name: true,
        height: 0,
    };
    let mut usages: Vec<Usage> = symbols.chain(std::iter::repeat_n(name, named_terms)).collect();
    for clause in clauses {
        for symbol in input.derivation.steps[clause.step].formula.symbols() {
            usages[symbol as usize].occurrences += 1;
            usages[symbol as usize].is_in_goal |= clause.is_goal;
        }
    }
    let inputs = input.derivation.steps.iter().filter(|own| matches!(own.rule, Rule::Input(_)));
    let definitions: Vec<_> = inputs.filter_map(|own| defined_by(&own.formula)).collect();
    for (defined, others) in std::iter::repeat_n(&definitions, MOST_HEIGHT).flatten() {
        let below =
            others.iter().filter(|&own| own != defined).map(|&own| usages[own as usize].height + 1);
        let height = below.max().unwrap_or(0).max(usages[*defined as usize].height);
        usages[*defined as usize].height = height;
    }
    usages
}

/// The symbol that an axiom seems to define, as the head of its shorter side, and those it uses.
fn defined_by(axiom: &Formula) -> Option<(Symbol, Vec<Symbol>)> {
    let mut sides = match axiom.prefix(Mode::All).1 {
        Formula::Iff(sides) if matches!(sides[0], Formula::Atom(_)) => {
            sides.each_ref().map(Formula::symbols)
        }
        Formula::Equal(sides) => sides.clone().map(|own| Formula::Atom(own).symbols()),
        _ => return None,
    };
    sides.sort_by_key(Vec::len);
    let [short, long] = sides;
    Some((*short.first()?, long))
}

/// Each symbol's place in the precedence.
fn ranks(usages: &[Usage], strategy: &Strategy) -> Vec<u32> {
    let mut symbols: Vec<usize> = (0..usages.len()).collect();
    symbols.sort_by_cached_key(|&symbol| {
        let Usage { sort, arity, occurrences, is_in_goal, is_name, height } = usages[symbol];
        let class = match strategy.precedence {
            Precedence::Rare => 0,
            Precedence::RareAboveConstants => arity.min(1),
            Precedence::RareAboveGoal => usize::from(!is_in_goal),
            Precedence::Arity => arity,
            Precedence::Defined => 2 * height + arity.min(1),
            Precedence::UnaryFirst if arity == 1 => usize::MAX,
            Precedence::UnaryFirst => arity,
            Precedence::Shuffled(seed) => {
                arity.min(1) * (1 + mix(seed, symbol as u64) as usize / 2)
            }
        };
        let is_low = sort == Sort::Object || is_name;
        (sort == Sort::Predicate, !is_low, class, std::cmp::Reverse(occurrences), arity)
    });
    let mut ranks = vec![0; usages.len()];
    symbols.into_iter().zip(0..).for_each(|(symbol, rank)| ranks[symbol] = rank);
    ranks
}

fn measures(usages: &[Usage], ranks: &[u32], strategy: &Strategy) -> Vec<Measures> {
    let mut counts: Vec<usize> = usages.iter().map(|own| own.occurrences).collect();
    counts.sort_unstable();
    counts.dedup();
    let functions = (0..usages.len()).filter(|&own| usages[own].sort != Sort::Predicate);
    let greatest = functions.max_by_key(|&own| ranks[own]);
    let measure = |(symbol, own): (usize, &Usage)| {
        let weight = match strategy.weighting {
            // Only the greatest function may weigh nothing, and only if it is unary.
            _ if own.arity == 1 && greatest == Some(symbol) && strategy.has_free_unary => 0,
            _ if own.arity == 0 => 1,
            Weighting::Even | Weighting::Path => 1,
            Weighting::Arity => own.arity + 1,
            Weighting::Rare => {
                counts.len() - counts.partition_point(|&count| count < own.occurrences)
            }
        };
        let cost = if own.is_in_goal { strategy.goal_cost } else { strategy.symbol_cost };
        [1, weight.min(10_000) as u32, strategy.symbol_cost, cost]
    };
    usages.iter().enumerate().map(measure).collect()
}

impl Search {
    /// A search that will take at most about `most_bytes` of memory.
    pub fn new(
        input: Arc<Clauses>,
        strategy: Strategy,
        most_bytes: usize,
        race: &Race,
    ) -> Result<Self> {
        Self::among(
            relevance::relevant(&input, strategy.relevance),
            input,
            strategy,
            most_bytes,
            race,
        )
    }

    /// The same, on some of the clauses.
    pub fn among(
        clauses: Vec<InputClause>,
        input: Arc<Clauses>,
        strategy: Strategy,
        most_bytes: usize,
        race: &Race,
    ) -> Result<Self> {
        let is_complete = clauses.len() == input.clauses.len();
        let clauses = relevance::without_pure(&input, clauses);
        let named = if strategy.names_goal_terms && input.has_equality && input.answer.is_none() {
            goal_terms(&input, &clauses)
        } else {
            Vec::new()
        };
        let usages = usages(&input, &clauses, named.len());
        let ranks = ranks(&usages, &strategy);
        let levels = usages.iter().zip(&ranks).zip(0..).map(|((own, rank), symbol)| match own {
            _ if input.answer == Some(symbol) => level::ANSWER,
            Usage { is_name: true, arity: 0, .. } => level::NAME,
            _ => level::PREDICATE + if strategy.has_layers { *rank } else { 0 },
        });
        let (levels, measures) = (levels.collect(), measures(&usages, &ranks, &strategy));
        let mut search = Self {
            input: input.clone(),
            strategy,
            sorts: usages.iter().map(|own| own.sort).collect(),
            has_equality: input.has_equality,
            bank: Bank::new(measures, [1, 1, VARIABLE_COST, VARIABLE_COST]),
            order: Order::new(strategy.weighting == Weighting::Path, ranks, levels),
            clauses: Vec::new(),
            states: Vec::new(),
            summaries: Vec::new(),
            tried: Vec::new(),
            trial: 0,
            active: Default::default(),
            indexed: Vec::new(),
            retired: 0,
            passive: Passive::new(strategy.shares, most_bytes / 2 / BYTES_PER_RECIPE),
            urgent: Vec::new(),
            queue: 0,
            laws: Default::default(),
            unifier: Default::default(),
            subsumer: Default::default(),
            cursor: Default::default(),
            is_complete,
            next_collection: FIRST_COLLECTION,
            bytes: 0,
            most_bytes: most_bytes / 2,
        };
        search.bank.tick(WORK_PER_INPUT * input.clauses.len());
        search.load(&input, &clauses, race)?;
        search.name_terms(&named);
        Ok(search)
    }

    fn load(&mut self, input: &Clauses, clauses: &[InputClause], race: &Race) -> Result<()> {
        let mut first = Vec::new();
        for clause in clauses {
            race.check()?;
            let mut names = Vec::new();
            let literals = input.literals(clause).into_iter().map(|(positive, atom)| {
                let mut sides = atom.terms().iter().map(|own| self.bank.import(own, &mut names));
                let [left, right] = [(); 2].map(|()| sides.next().unwrap_or(Id::TRUE));
                Literal::new(positive, left, right)
            });
            let literals: Vec<Literal> = literals.collect();
            let (variables, weights) = (names.len(), self.weigh(&literals, clause.is_goal));
            let number = self.record(
                &literals,
                Origin::Input(clause.step, names),
                variables,
                clause.is_goal,
            );
            if self.strategy.is_eager && clauses.len() <= MOST_EAGER {
                first.push((weights[0], number));
            } else {
                self.passive.push(Recipe::revision(number), weights);
            }
        }
        first.sort_unstable();
        self.urgent.extend(first.into_iter().rev().map(|own| Recipe::revision(own.1)));
        Ok(())
    }

    /// Gives each term a constant, so that whatever mentions it becomes light.
    ///
    /// Smallbone (2021), "Twee: an equational theorem prover".
    fn name_terms(&mut self, terms: &[&Term]) {
        let (mut names, first) = (HashMap::<Id, Id>::default(), self.sorts.len() - terms.len());
        for (term, symbol) in terms.iter().zip(first as u32..) {
            let [term, name] =
                [term, &Term::over(symbol, &[])].map(|own| self.bank.import(own, &mut Vec::new()));
            let flat = self.bank.map(term, |_, own| names.get(&own).copied().unwrap_or(own));
            names.insert(term, name);
            let number =
                self.record(&[Literal::new(true, name, flat)], Origin::Definition, 0, true);
            self.urgent.push(Recipe::revision(number));
        }
    }
}

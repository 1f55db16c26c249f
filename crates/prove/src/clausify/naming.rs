//! New predicates for subformulas, so that a formula's clauses stay few or short.

use crate::{
    derivation::{Derivation, Rule, introduce},
    syntax::{Formula, Mode, Sort, Term},
};

/// Multiplying out may give this many clauses before a part is named.
const MOST_CLAUSES: f64 = 24.0;

/// Whether a subformula occurs positively, and whether negatively.
pub(super) type Polarity = [bool; 2];
/// The clauses that a formula gives, and that its negation gives.
type Counts = [f64; 2];

fn reversed<T: Copy>([first, second]: [T; 2]) -> [T; 2] {
    [second, first]
}

pub(super) struct Namer<'a> {
    pub derivation: &'a mut Derivation,
    /// The step that defines each name, and how the name occurs.
    pub definitions: Vec<(usize, Polarity)>,
}

impl Namer<'_> {
    fn name(&mut self, part: &mut Formula, polarity: Polarity) {
        let free = part.free_variables();
        let symbol = introduce(&mut self.derivation.symbols, "def", free.len(), Sort::Predicate);
        let atom = Formula::Atom(Term::over(symbol, &free));
        let body = std::mem::replace(part, atom.clone());
        let definition = Formula::Iff(Box::new([atom, body])).bound(Mode::All, &free);
        self.definitions.push((self.derivation.push(definition, Rule::Define, &[]), polarity));
    }

    /// Names the parts that would multiply into too many clauses, innermost first.
    pub fn shorten(&mut self, formula: &mut Formula, polarity: Polarity) -> Counts {
        match formula {
            Formula::Atom(_) | Formula::Equal(_) => [1.0; 2],
            Formula::Not(body) => reversed(self.shorten(body, reversed(polarity))),
            Formula::Bind(_, _, body) => self.shorten(body, polarity),
            Formula::Join(Mode::Any, parts) => self.disjunction(parts, |_| false, polarity),
            Formula::Join(Mode::All, parts) => {
                reversed(self.disjunction(parts, |_| true, reversed(polarity)))
            }
            Formula::Implies(parts) => self.disjunction(&mut parts[..], |own| own == 0, polarity),
            Formula::Iff(parts) => {
                let mut counts = parts.each_mut().map(|part| self.shorten(part, [true; 2]));
                loop {
                    let [a, b] = counts;
                    let whole = [a[1] * b[0] + a[0] * b[1], a[0] * b[0] + a[1] * b[1]];
                    if (0..2).all(|sign| !polarity[sign] || whole[sign] <= MOST_CLAUSES) {
                        return whole;
                    }
                    let larger = usize::from(b[0] + b[1] > a[0] + a[1]);
                    self.name(&mut parts[larger], [true; 2]);
                    counts[larger] = [1.0; 2];
                }
            }
        }
    }

    fn disjunction(
        &mut self,
        parts: &mut [Formula],
        is_negated: fn(usize) -> bool,
        polarity: Polarity,
    ) -> Counts {
        let inner = |index| if is_negated(index) { reversed(polarity) } else { polarity };
        let mut counts: Vec<(Counts, usize)> = (parts.iter_mut().enumerate())
            .map(|(index, part)| (self.shorten(part, inner(index)), index))
            .map(|(own, index)| (if is_negated(index) { reversed(own) } else { own }, index))
            .collect();
        counts.sort_by(|a, b| a.0[0].total_cmp(&b.0[0]));
        let (mut product, mut sum) = (1.0, 0.0);
        for (mut own, index) in counts {
            // Copying a few literals into each clause of one long conjunction is harmless.
            let multiplies = product > 1.0 || parts.len() > 8;
            if polarity[0] && multiplies && own[0] > 1.0 && product * own[0] > MOST_CLAUSES {
                self.name(&mut parts[index], inner(index));
                own = [1.0; 2];
            }
            (product, sum) = (product * own[0], sum + own[1]);
        }
        [product, sum.max(1.0)]
    }

    /// Names disjuncts with variables of their own, in a Skolemised formula, so that each clause
    /// has fewer variables. Says whether a quantifier is left.
    pub fn split(&mut self, formula: &mut Formula) -> bool {
        let is_quantified = matches!(formula, Formula::Bind(..));
        let is_disjunction = matches!(formula, Formula::Join(Mode::Any, _));
        let quantified: Vec<&mut Formula> = (formula.parts_mut().iter_mut())
            .filter_map(|part| self.split(part).then_some(part))
            .collect();
        if is_disjunction && quantified.len() > 1 {
            quantified.into_iter().for_each(|part| self.name(part, [true, false]));
            return false;
        }
        is_quantified || !quantified.is_empty()
    }
}

//! Other spellings of the same function: common factors taken out, and brackets multiplied out.

use super::{Base, Domain, Factor, Number, Sum, Term};

/// A product of brackets is not multiplied out into more terms than this.
const MOST_TERMS: usize = 12;

impl Sum {
    /// Every spelling that is one step away.
    pub(crate) fn spellings(&self, domains: &[Domain]) -> Vec<Self> {
        let mut all = Vec::new();
        for (place, site) in self.sums().into_iter().enumerate() {
            let mut offer = |other: Self| {
                let mut whole = self.clone();
                *whole.site(place) = other;
                all.push(whole.tidy(domains));
            };
            let mut tried: Vec<&Factor> = Vec::new();
            for (at, term) in site.terms.iter().enumerate() {
                for (which, factor) in term.factors.iter().enumerate() {
                    site.expanded(at, which).map(&mut offer);
                    if site.terms.len() < 2 || tried.contains(&factor) || factor.power.is_free {
                        continue;
                    }
                    tried.push(factor);
                    let has = |own: &Term| own.factors.iter().any(|f| f.base.is_like(&factor.base));
                    let sharers = site.terms.iter().filter(|own| has(own)).count();
                    if sharers > 1 {
                        offer(site.factored(factor, &has));
                    }
                    let can_divide = factor.power.value < 0.0
                        || matches!(factor.base, Base::Input(input) if matches!(domains[input], Domain::Positive(_)));
                    if sharers < site.terms.len() && can_divide {
                        offer(site.factored(factor, &|_| true));
                    }
                }
            }
        }
        all
    }

    /// With a factor taken out of some terms.
    fn factored(&self, factor: &Factor, is_taken: &dyn Fn(&Term) -> bool) -> Self {
        let (mut taken, mut terms): (Vec<_>, Vec<_>) =
            self.terms.iter().cloned().partition(is_taken);
        let inverse = factor.base.clone().to(-factor.power.value);
        taken.iter_mut().for_each(|term| term.factors.push(inverse.clone()));
        let factors = vec![factor.clone(), Base::Group(Self { terms: taken }).to(1.0)];
        terms.push(Term { weight: Number::fixed(1.0), factors });
        Self { terms }
    }

    /// With one power of one pair of brackets multiplied out.
    fn expanded(&self, at: usize, which: usize) -> Option<Self> {
        let Factor { base: Base::Group(inner), power } = &self.terms[at].factors[which] else {
            return None;
        };
        let is_short = self.terms.len() + inner.terms.len() <= MOST_TERMS;
        (is_short && power.is_multiple_of(1.0) && power.value > 0.0).then(|| {
            let mut terms = self.terms.clone();
            let mut rest = terms.remove(at);
            rest.factors[which].power.value -= 1.0;
            terms.extend(inner.terms.iter().map(|own| Term {
                weight: own.weight * rest.weight,
                factors: [&own.factors[..], &rest.factors].concat(),
            }));
            Self { terms }
        })
    }
}

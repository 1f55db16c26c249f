//! Other spellings of the same function: factors taken out, brackets multiplied out, angles doubled.

use super::{Base, Domain, Factor, Function, Number, Sum, Term};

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
                    site.expanded(at, which).or_else(|| site.doubled(at, which)).map(&mut offer);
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

    /// With roots of squares undone, which is the same function only where no sign changes.
    pub(crate) fn unrooted(&self, domains: &[Domain]) -> Self {
        let mut other = self.clone();
        other.each_term(&mut |term| {
            for Factor { base, power } in &mut term.factors {
                if let Base::Group(Self { terms }) = base
                    && let [only] = &mut terms[..]
                    && only.weight.is(1.0)
                {
                    only.factors.iter_mut().for_each(|own| own.power = own.power * *power);
                    *power = Number::fixed(1.0);
                }
            }
        });
        other.tidy(domains)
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

    /// With a squared wave as one of twice the angle, or a cosine as a squared sine of half of it.
    fn doubled(&self, at: usize, which: usize) -> Option<Self> {
        let Factor { base: Base::Call(function, angle), power } = &self.terms[at].factors[which]
        else {
            return None;
        };
        let (level, height, wave, turns, power) = match function {
            Function::Sin if power.is(2.0) => (0.5, -0.5, Function::Cos, 2.0, 1.0),
            Function::Cos if power.is(2.0) => (0.5, 0.5, Function::Cos, 2.0, 1.0),
            Function::Cos if power.is(1.0) => (1.0, -2.0, Function::Sin, 0.5, 2.0),
            _ => return None,
        };
        let (mut terms, mut angle) = (self.terms.clone(), angle.clone());
        angle.scale(Number::fixed(turns));
        let mut flat = terms[at].clone();
        flat.factors.remove(which);
        flat.weight.value *= level;
        terms[at].factors[which] = Base::Call(wave, angle).to(power);
        terms[at].weight.value *= height;
        terms.push(flat);
        Some(Self { terms })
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

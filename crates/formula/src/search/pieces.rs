//! Random parts of formulas, scaled to suit the data.

use gumption_core::random::{Generator, IndexedRandom, Rng, normal};

use crate::{
    algebra::{Base, Domain, Factor, Function, Number, Operator, Sum, Term},
    fit::Points,
};

/// The rows on which a product's usual size is taken.
const PROBES: usize = 5;

pub(crate) struct Pieces {
    pub rng: Generator,
    pub domains: Vec<Domain>,
    pub operators: Vec<Operator>,
    pub functions: Vec<Function>,
    /// Monomials that good formulas have as arguments, such as a problem's dimensionless numbers.
    pub words: Vec<Vec<Factor>>,
    probes: Points,
}

impl Pieces {
    pub fn new(
        rng: Generator,
        points: &Points,
        domains: &[Domain],
        operators: &[Operator],
    ) -> Self {
        let functions = operators.iter().filter_map(|own| match own {
            Operator::Call(function) => Some(*function),
            _ => None,
        });
        Self {
            rng,
            domains: domains.to_vec(),
            operators: operators.to_vec(),
            functions: functions.collect(),
            words: Vec::new(),
            probes: points.select(0..points.len().min(PROBES)),
        }
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.rng.random_bool(probability)
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.rng.random_range(0..count)
    }

    pub fn one_of<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }

    pub fn sign(&mut self) -> f64 {
        self.one_of(&[1.0, -1.0])
    }

    pub fn function(&mut self) -> Option<Function> {
        self.functions.choose(&mut self.rng).copied()
    }

    /// One of these powers that the operators can write, or else 1.
    pub fn power(&mut self, options: &[f64]) -> f64 {
        let power = self.one_of(options);
        let power = if self.operators.contains(&Operator::Div) { power } else { power.abs() };
        let has_roots =
            [Operator::Sqrt, Operator::Pow].iter().any(|own| self.operators.contains(own));
        if has_roots || power.fract() == 0.0 { power } else { 1.0 }
    }

    /// The mean magnitude of a term without its weight, or 1.
    pub fn usual(&self, term: &Term) -> f64 {
        let values = (0..self.probes.len()).map(|row| term.product(self.probes.row(row)).abs());
        Some(values.sum::<f64>() / self.probes.len() as f64)
            .filter(|own| own.is_normal())
            .unwrap_or(1.0)
    }

    pub fn input(&mut self) -> Base {
        Base::Input(self.below(self.domains.len()))
    }

    /// Takes as words the monomials within a formula's brackets and functions, and its shortest sums.
    pub fn learn_words(&mut self, formula: &Sum) {
        const MOST_WORDS: usize = 12;
        for term in formula.sums().into_iter().skip(1).flat_map(|sum| &sum.terms) {
            let is_plain =
                |own: &&Factor| own.base.inner().is_none() && own.power.is_multiple_of(0.5);
            let mut word = Vec::from_iter(term.factors.iter().filter(is_plain).cloned());
            let least = word.iter().map(|own| own.power.value.abs()).fold(f64::MAX, f64::min);
            if word.iter().all(|own| own.power.is_multiple_of(least)) {
                word.iter_mut().for_each(|own| own.power.value /= least);
            }
            self.words.extend((word.len() > 1).then_some(word));
        }
        let is_pair = |own: &&Factor| matches!(&own.base, Base::Group(inner) if inner.terms.len() == 2 && inner.inputs().len() == 2 && inner.size() <= 5);
        self.words
            .extend(formula.factors().filter(is_pair).map(|own| vec![own.base.clone().to(1.0)]));
        self.words.drain(..self.words.len().saturating_sub(MOST_WORDS));
    }

    /// A power of one of the words.
    pub fn word(&mut self) -> Option<Vec<Factor>> {
        let power = self.power(&[1., 1., 1., 1., -1., -1., 2., -2.]);
        let word = self.words.choose(&mut self.rng)?;
        Some(word.iter().map(|own| own.base.clone().to(own.power.value * power)).collect())
    }

    /// A product of a few powers of inputs, more often a short one, or a word.
    pub fn monomial(&mut self) -> Vec<Factor> {
        if self.chance(0.35)
            && let Some(word) = self.word()
        {
            return word;
        }
        let count = self.one_of(&[1, 1, 1, 2, 2, 2, 3, 3, 4]).min(self.domains.len());
        let mut factors: Vec<Factor> = Vec::with_capacity(count);
        let is_squared = self.chance(0.15);
        while factors.len() < count {
            let (base, power) =
                (self.input(), self.power(&[1., 1., 1., 1., 1., 1., -1., -1., -1., 2., -2.]));
            let power = if is_squared { 2f64.copysign(power) } else { power };
            if factors.iter().all(|own| own.base != base) {
                factors.push(base.to(power));
            }
        }
        factors
    }

    /// A term that is about `size` on the data. If a weight of 1 would do, it often has that.
    pub fn sized(&mut self, factors: Vec<Factor>, size: f64) -> Term {
        let mut term = Term::new(1.0, factors);
        let natural = size / self.usual(&term);
        if !(0.1..10.0).contains(&natural) || self.chance(0.5) {
            term.weight.value = natural * (0.5 * normal(&mut self.rng)).exp();
        }
        term
    }

    /// The sum or difference of two inputs.
    fn pair(&mut self) -> Sum {
        let [first, mut second] = [(); 2].map(|()| Term::new(1.0, vec![self.input().to(1.0)]));
        let ratio = self.usual(&first) / self.usual(&second);
        second.weight.value = self.one_of(&[-1.0, -1.0, 1.0])
            * if (0.1..10.0).contains(&ratio) { 1.0 } else { ratio };
        Sum { terms: vec![first, second] }
    }

    /// A function of these factors, with a weight that puts them where the function bends.
    pub fn call(&mut self, function: Function, factors: Vec<Factor>) -> Factor {
        let mut term = self.sized(factors, 1.0);
        term.weight.is_free = term.weight.value != 1.0 || self.chance(0.5);
        let mut terms = Vec::new();
        match function {
            Function::Exp => term.weight.value *= self.one_of(&[-1.0, -1.0, 1.0]),
            Function::Asin => term.weight.value = self.one_of(&[0.05, 0.2]) / self.usual(&term),
            Function::Log if self.chance(0.5) => terms.push(Term::constant(1.0)),
            Function::Abs => terms.push(Term::constant(-1.0)),
            _ => {}
        }
        terms.push(term);
        Base::Call(function, Sum { terms }).to(1.0)
    }

    /// A power of one plus or minus a term.
    pub fn binomial(&mut self, term: Term) -> Factor {
        let one = Term { weight: Number::fixed(1.0), factors: Vec::new() };
        let power = self.power(&[1.0, 1.0, -1.0, -1.0, -1.0, 2.0, -2.0, 0.5, -0.5, -0.5]);
        Base::Group(Sum { terms: vec![one, term] }).to(power)
    }

    /// A power of one plus or minus a function of these factors.
    pub fn shifted(&mut self, function: Function, factors: Vec<Factor>) -> Factor {
        let weight = Number::fixed(self.one_of(&[1.0, -1.0, -1.0]));
        let factors = vec![self.call(function, factors)];
        self.binomial(Term { weight, factors })
    }

    /// A factor that is more than a power of an input, most often a function of these factors.
    pub fn curve(&mut self, factors: Vec<Factor>) -> Factor {
        let (kind, function) = (self.below(10), self.function());
        match (kind, function) {
            (0..5, Some(function)) => {
                let power = self.power(&[1., 1., 1., 1., 1., 1., 2., -1.]);
                self.call(function, factors).base.to(power)
            }
            (5, Some(function)) => {
                let inner = self.pair();
                match function {
                    Function::Sin | Function::Cos => Base::Call(function, inner).to(1.0),
                    _ => self.call(function, vec![Base::Group(inner).to(2.0)]),
                }
            }
            (6, _) => Base::Group(self.pair()).to(self.power(&[2.0, 2.0, 2.0, 1.0, -1.0, -2.0])),
            (7, Some(function)) => {
                let function = if self.chance(0.4) { Function::Exp } else { function };
                self.shifted(function, factors)
            }
            _ => {
                let size = self.one_of(&[0.1, 1.0, 1.0]);
                let mut term = self.sized(factors, size);
                term.weight.value *= if size < 1.0 { -1.0 } else { 1.0 };
                self.binomial(term)
            }
        }
    }
}

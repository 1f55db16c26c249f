use gumption_core::random::{self, Rng};

use crate::{
    Operator,
    algebra::{Base, Domain, Function, Sum, Term},
    fit::{Fitter, Points, Sample},
    search::pieces::Pieces,
};

const DOMAINS: [Domain; 3] = [Domain::Positive(0.3), Domain::Positive(0.0), Domain::Any];

fn points() -> Points {
    let mut rng = random::generator(1);
    let cells = (0..30).map(|at| rng.random_range(if at % 3 == 2 { -2.0..2.0 } else { 0.5..2.0 }));
    Points { width: 3, cells: cells.collect(), y: [1.0, -1.0].repeat(5), weights: vec![1.0; 10] }
}

/// Untidy formulas as mutation makes them, each with tame values on every point.
fn formulas(points: &Points) -> Vec<Sum> {
    let operators =
        [Operator::usual(), vec![Operator::Call(Function::Atan), Operator::Call(Function::Abs)]];
    let mut pieces = Pieces::new(random::generator(2), points, &DOMAINS, &operators.concat());
    let mut one = |turn: usize| {
        let mut formula = Sum::from(Base::Input(turn % 3).to(1.0));
        for _ in 0..1 + turn % 6 {
            pieces.mutate(&mut formula)?;
            formula.each_term(&mut |own| {
                own.weight.value += if own.weight.value == 0.0 { 0.7 } else { 0.0 }
            });
        }
        if turn.is_multiple_of(5) {
            pieces.relax(&mut formula, 0.5);
        }
        let is_tame =
            |sum: &&Sum| (0..10).all(|row| (1e-3..1e3).contains(&sum.value(points.row(row)).abs()));
        // An exponent that may move needs a positive base.
        let mut bases =
            formula.factors().filter(|own| own.power.is_free).filter_map(|own| own.base.inner());
        let is_defined = bases.all(|sum| (0..10).all(|row| sum.value(points.row(row)) > 0.0));
        drop(bases);
        (is_defined && formula.sums().iter().all(is_tame)).then_some(formula)
    };
    let all = Vec::from_iter((0..3000).filter_map(&mut one));
    assert!(all.len() > 1000, "only {}", all.len());
    all
}

#[test]
fn tidying_and_respelling_keep_the_value() {
    let points = points();
    for formula in formulas(&points) {
        let tidy = formula.clone().tidy(&DOMAINS);
        for other in tidy.spellings(&DOMAINS).iter().chain([&tidy]) {
            for row in (0..10).map(|row| points.row(row)) {
                let (before, after) = (formula.value(row), other.value(row));
                assert!((before - after).abs() < 1e-6 * before.abs(), "{formula:?}\n{other:?}");
            }
        }
    }
}

#[test]
fn the_tape_matches_plain_arithmetic_and_finite_differences() {
    let (points, mut fitter) = (points(), Fitter::default());
    let sample = Sample::new(&points, &[Domain::Any; 3]);
    let centred = Sample::new(&points, &DOMAINS);
    for formula in formulas(&points) {
        let plain =
            |formula: &Sum| Vec::from_iter((0..10).map(|row| formula.value(points.row(row))));
        for (found, exact) in fitter.values(&formula, &centred).iter().zip(plain(&formula)) {
            assert!((found - exact).abs() < 1e-8 * exact.abs(), "{formula:?}");
        }
        // Without centres, a free exponent's slope is the plain one.
        let Some((_, slopes)) = fitter.tangent(&formula, &sample) else { continue };
        for (place, slopes) in slopes.chunks(12).enumerate() {
            let [below, above] = [-1e-7, 1e-7].map(|step| {
                let (mut moved, mut count) = (formula.clone(), 0);
                moved.each_number(&mut |own| {
                    own.value += if own.is_free && count == place { step } else { 0.0 };
                    count += usize::from(own.is_free);
                });
                plain(&moved)
            });
            for row in 0..10 {
                let (found, near) =
                    (slopes[row] / sample.batches[0].scales[row], (above[row] - below[row]) / 2e-7);
                assert!(
                    (found - near).abs() < 1e-3 * (1.0 + near.abs()),
                    "{found} {near} {formula:?}"
                );
            }
        }
    }
}

#[test]
fn many_spellings_of_a_product_are_one_formula() {
    let [x, y] = [0, 1].map(Base::Input);
    let root =
        Base::Group(Term::new(4.0, vec![y.clone().to(2.0), x.clone().to(4.0)]).into()).to(0.5);
    let long = Sum::from(Term::new(1.0, vec![root, x.clone().to(-1.0)]));
    assert_eq!(long.tidy(&DOMAINS), Term::new(2.0, vec![x.to(1.0), y.to(1.0)]).into());
}

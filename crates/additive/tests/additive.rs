//! The contract, and recovery of shapes that are known.

use gumption_additive::{Additive, Scorecard};
use gumption_core::{
    Run,
    random::{self, Rng},
};
use gumption_model::{
    Dataset, Feature, Fold, Learner, Matrix, Predictor, Signature, Task, contract,
    form::{Body, Term},
};

#[test]
fn both_learners_keep_the_contract() {
    contract::check::<Additive>();
    contract::check::<Scorecard>();
}

/// Columns uniform between -2 and 2, and a noisy function of them.
fn table(columns: usize, truth: impl Fn(&[f64]) -> f64) -> Dataset<'static> {
    let mut rng = random::generator(3);
    let cells: Vec<f64> = (0..4000 * columns).map(|_| rng.random_range(-2.0..2.0)).collect();
    let y = cells.chunks(columns).map(|x| truth(x) + 0.3 * random::normal(&mut rng)).collect();
    let signature = Signature { features: vec![Feature::Number; columns], task: Task::Regression };
    Dataset::new(Matrix::dense(4000, columns, cells).unwrap(), y, signature).unwrap()
}

fn terms(learner: impl Learner, data: &Dataset) -> Vec<Term> {
    let fit = learner.fit(&Fold::new(data, &data.weighty_rows(), &[]), &Run::seeded(1)).unwrap();
    let Body::Terms(terms) = fit.model.form().unwrap().body else { panic!("not additive") };
    terms
}

#[test]
fn shapes_are_the_true_ones() {
    let shapes = [|x: f64| (2.0 * x).sin(), |x: f64| (x - 0.5).signum() + 0.25, |_| 0.0];
    let data = table(3, |x| shapes.iter().zip(x).map(|(shape, &x)| shape(x)).sum());
    for term in terms(Additive { pairs: 0, ..Additive::default() }, &data) {
        for x in [-1.7, -0.8, 0.0, 0.4, 0.6, 1.5] {
            let mut found = [0.0];
            term.add(|_| x, &mut found);
            let truth = shapes[term.features()[0]](x);
            assert!((found[0] - truth).abs() < 0.12, "{:?} at {x}: {found:?}", term.features());
        }
    }
}

#[test]
fn the_pair_that_interacts_is_found() {
    let data = table(6, |x| x.iter().sum::<f64>() + x[1] * x[4]);
    let terms = terms(Additive { pairs: 1, bags: 2, ..Additive::default() }, &data);
    let mut pair = terms.iter().map(Term::features).find(|features| features.len() == 2).unwrap();
    pair.sort_unstable();
    assert_eq!(pair, [1, 4]);
}

#[test]
fn a_scorecard_keeps_the_few_columns_and_steps_that_matter() {
    let data = table(40, |x| 2.0 * x[7].signum() + x[31]);
    let mut terms = terms(Scorecard { pairs: 0, ..Scorecard::default() }, &data).into_iter();
    for (feature, steps) in [(7, 2..=3), (31, 5..=7)] {
        let Some(Term::Table { axes, .. }) = terms.next() else { panic!("no shape of {feature}") };
        assert_eq!(axes[0].feature, feature);
        assert!(steps.contains(&(axes[0].cells.count() - 1)), "{axes:?}");
    }
    assert_eq!(terms.next(), None);
}

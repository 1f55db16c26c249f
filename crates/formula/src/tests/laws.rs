use gumption_core::{
    Run, Threads,
    random::{self, Rng},
};
use gumption_model::{
    Dataset, Encoder, Feature, Fold, Learner, Matrix, Predictor, Signature, Task, contract,
    predict_all,
};

use crate::{Formula, FormulaModel, Names, Notation};

/// Columns `a`, `b` and `c`, each from 1 to 3 times `scale`.
fn table(rows: usize, scale: f64, noise: f64, law: impl Fn([f64; 3]) -> f64) -> Dataset<'static> {
    let mut rng = random::generator(3);
    let x = Vec::from_iter((0..rows).map(|_| [(); 3].map(|()| scale * rng.random_range(1.0..3.0))));
    let y = x.iter().map(|&row| law(row) + noise * random::normal(&mut rng)).collect();
    let signature = Signature { features: vec![Feature::Number; 3], task: Task::Regression };
    Dataset::new(Matrix::dense(rows, 3, x.concat()).unwrap(), y, signature).unwrap()
}

fn found(data: &Dataset, generations: u32) -> FormulaModel {
    let settings = Formula { generations, ..Formula::default() };
    settings.discover(data, &data.weighty_rows(), &[], &Run::seeded(1), &|_| {}).unwrap().model
}

fn text(model: &FormulaModel, notation: Notation) -> String {
    let names = Names::new(model, Encoder::plain(["a", "b", "c"].map(String::from)).inputs());
    names.write(&model.front()[model.chosen()].formula, notation)
}

#[test]
fn it_keeps_the_contract() {
    contract::check_settings(
        &Formula { generations: 1, islands: 2, ..Formula::default() },
        Task::Regression,
    );
    contract::check::<Formula>();
}

#[test]
fn exact_laws_come_out_as_people_write_them() {
    type Law = fn([f64; 3]) -> f64;
    let laws: [(&str, Law); 5] = [
        ("a*b/(4*pi*c**2)", |[a, b, c]| a * b / (4.0 * std::f64::consts::PI * c * c)),
        ("a/(b + c)", |[a, b, c]| a / (b + c)),
        ("c*exp(-a/b)", |[a, b, c]| c * (-a / b).exp()),
        ("2.5*a**1.37", |[a, ..]| 2.5 * a.powf(1.37)),
        ("b*sin(7*a)", |[a, b, _]| b * (7.0 * a).sin()),
    ];
    for (expected, law) in laws {
        let model = found(&table(200, 1.0, 0.0, law), 40);
        assert_eq!(text(&model, Notation::Python), expected);
        assert_eq!(model.limits(), None);
    }
}

#[test]
fn scales_do_not_matter() {
    let model = found(&table(200, 1e24, 0.0, |[a, b, c]| 6.674e-11 * a * b / (c * c)), 5);
    assert_eq!(text(&model, Notation::Python), "6.674e-11*a*b/c**2");
    assert_eq!(text(&model, Notation::Latex), r"\frac{6.674 \cdot 10^{-11} \, a \, b}{c^{2}}");
    let model = found(&table(200, 1e-30, 0.0, |[a, b, _]| a * (-b / 2e-30).exp()), 40);
    assert_eq!(text(&model, Notation::Python), "a*exp(-5e29*b)");
}

#[test]
fn noise_is_not_taken_for_a_law() {
    assert_eq!(
        text(&found(&table(300, 1.0, 0.1, |[a, b, _]| a * a / b), 6), Notation::Python),
        "a**2/b"
    );
    for rows in [12, 300] {
        let model = found(&table(rows, 1.0, 1.0, |_| 5.0), 6);
        assert!(
            model.front()[model.chosen()].formula.inputs().is_empty(),
            "{}",
            text(&model, Notation::Python)
        );
    }
}

#[test]
fn an_approximation_stays_sane_far_from_its_rows() {
    let model = found(&table(200, 1.0, 0.1, |[a, b, _]| a.powi(3) / b.sqrt()), 3);
    let far = [1e90, 1.0, 1.0, 2.0, -4.0, 1.0, 2.0, 0.0, 1.0, f64::NAN, 2.0, 2.0];
    let out = predict_all(&model, &Matrix::dense(4, 3, &far[..]).unwrap(), 1);
    assert!(out[0] > 27.0 && out[0] < 300.0, "{out:?}");
    assert!(
        (out[1] - 8.0).abs() < 0.2 && (out[2] - 8.0).abs() < 0.2 && (out[3] - 5.7).abs() < 1.5,
        "{out:?}"
    );
}

#[test]
fn rows_held_out_score_the_front_and_choose_nothing() {
    let (honest, mut wrong) = [(); 2].map(|()| table(250, 1.0, 0.05, |[a, b, _]| a + b * b)).into();
    wrong.y[200..].reverse();
    let [train, test] = [0..200, 200..250].map(Vec::from_iter);
    let [honest, wrong] = [honest, wrong].map(|data| {
        let model = Formula::default()
            .discover(&data, &train, &test, &Run::seeded(1), &|_| {})
            .unwrap()
            .model;
        model.front()[model.chosen()].clone()
    });
    assert_eq!(honest.formula.shape(), wrong.formula.shape());
    assert!(
        (honest.held_out_error.unwrap() - 0.05).abs() < 0.02 && wrong.held_out_error.unwrap() > 2.0
    );
}

#[test]
fn a_step_limit_repeats_a_shorter_search_on_any_threads() {
    let data = table(150, 1.0, 0.1, |[a, b, c]| (a * b).sin() + c);
    let rows = data.weighty_rows();
    let fold = Fold { step_limit: Some(2), ..Fold::new(&data, &rows, &[]) };
    let cut = Threads::new(Some(3))
        .unwrap()
        .install(|| Formula::default().fit(&fold, &Run::seeded(1)))
        .unwrap();
    assert_eq!((cut.cut_short, &cut.model), (Some(2), &found(&data, 2)));
    cut.model.validate(&data.signature).unwrap();
}

#[test]
fn a_wide_table_is_screened() {
    let mut rng = random::generator(5);
    let cells = Vec::from_iter((0..400 * 150).map(|_| rng.random_range(1.0..3.0)));
    let y = cells.chunks(150).map(|row| row[17] * row[101] + row[149]).collect();
    let signature = Signature { features: vec![Feature::Number; 150], task: Task::Regression };
    let model =
        found(&Dataset::new(Matrix::dense(400, 150, cells).unwrap(), y, signature).unwrap(), 20);
    let best = &model.front()[model.chosen()];
    let read =
        Vec::from_iter(best.formula.inputs().into_iter().map(|at| model.variables()[at].feature));
    assert_eq!((read, best.is_exact), (vec![17, 101, 149], true));
}

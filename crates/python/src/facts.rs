//! What a single learner's model can show of itself.

use gumption::{Fitted, Matrix, Model, nn::TableModel};
use gumption_classic::{BayesModel, KernelModel, LinearModel};
use gumption_forest::TreeModel;
use numpy::PyArray1;
use pyo3::{prelude::*, types::PyDict};

enum Form<'a> {
    Linear(&'a LinearModel),
    Kernel(&'a KernelModel),
    Bayes(&'a BayesModel),
    Trees(&'a TreeModel),
    Rounds(usize),
    Network(&'a TableModel),
}

fn form(model: &Model) -> Option<Form<'_>> {
    use Fitted::*;
    Some(match model.fitted()? {
        Linear(own) | Ridge(own) | ElasticNet(own) | Logistic(own) | LinearSvm(own) => {
            Form::Linear(own)
        }
        RbfSvm(own) => Form::Kernel(own),
        GaussianNb(own) | CategoricalNb(own) | MultinomialNb(own) | ComplementNb(own) => {
            Form::Bayes(own)
        }
        Tree(own) | RandomForest(own) | ExtraTrees(own) => Form::Trees(own),
        Boosting(own) | ObliviousBoosting(own) => Form::Rounds(own.rounds()),
        Network(own) | Mlp(own) => Form::Network(own),
        _ => return None,
    })
}

type Score<'a> = Box<dyn Fn(&Matrix, &mut [f64]) + Sync + 'a>;

/// The number of scores for a row, and the function that writes them.
pub fn scorer(model: &Model) -> Option<(usize, Score<'_>)> {
    let task = model.target().task();
    Some(match form(model)? {
        Form::Linear(own) => (task.scores(), Box::new(|x, out| own.decision_values(x, out))),
        Form::Kernel(own) if task.scores() == 1 => {
            (1, Box::new(|x, out| own.decision_values(x, out)))
        }
        Form::Kernel(own) => (task.outputs(), Box::new(|x, out| own.class_votes(x, out))),
        Form::Bayes(own) => (task.outputs(), Box::new(|x, out| own.joint_log_likelihoods(x, out))),
        _ => return None,
    })
}

pub fn converged(model: &Model) -> bool {
    match form(model) {
        Some(Form::Linear(own)) => own.converged(),
        Some(Form::Kernel(own)) => own.machines().iter().all(|machine| machine.converged),
        _ => true,
    }
}

/// Flat arrays by name. Whatever is listed by column is left out unless features are columns.
pub fn of<'py>(py: Python<'py>, model: &Model) -> PyResult<Bound<'py, PyDict>> {
    let facts = PyDict::new(py);
    let put = |name: &str, values: &[f64]| facts.set_item(name, PyArray1::from_slice(py, values));
    let is_prepared = model.recipe().is_some_and(|recipe| {
        recipe.settings().get("preprocess").is_some_and(|preprocess| preprocess != "off")
    });
    let by_column = model.encoder().is_plain() && !is_prepared;
    let put_by_column = |name, values: &[f64]| if by_column { put(name, values) } else { Ok(()) };
    match form(model) {
        Some(Form::Linear(own)) => {
            put_by_column("coefficients", own.coefficients())?;
            put_by_column("intercepts", own.intercepts())?;
            facts.set_item("iterations", own.iterations())?;
        }
        Some(Form::Kernel(own)) => {
            facts.set_item("support", PyArray1::from_slice(py, own.support_rows()))?;
            put_by_column("support_vectors", &own.support_vectors())?;
            let iterations = own.machines().iter().map(|machine| machine.iterations);
            facts.set_item("iterations", PyArray1::from_iter(py, iterations))?;
        }
        Some(Form::Bayes(own)) => {
            put("class_counts", own.class_counts())?;
            put("class_log_priors", own.class_log_priors())?;
            put_by_column("count_log_probabilities", own.count_log_probabilities())?;
            if let Some((means, variances)) = own.means_and_variances() {
                put_by_column("means", means)?;
                put_by_column("variances", variances)?;
            }
        }
        Some(Form::Trees(own)) => {
            put("importances", &own.feature_importances())?;
            facts.set_item("sources", Vec::from_iter(model.encoder().sources()))?;
            facts.set_item("depth", own.depth())?;
            facts.set_item("leaves", own.leaf_count())?;
        }
        Some(Form::Rounds(rounds)) => facts.set_item("iterations", rounds)?,
        Some(Form::Network(own)) => {
            facts.set_item("history", serde_json::to_string(own.history()).unwrap_or_default())?;
            facts.set_item("warning", own.history().warning())?;
            if let Some(network) = own.network().filter(|_| by_column) {
                facts.set_item("network", crate::network::Network(network.clone()))?;
            }
        }
        None => {}
    }
    Ok(facts)
}

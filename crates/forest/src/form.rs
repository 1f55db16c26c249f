//! Trees and their calibration as plain mathematics.

use gumption_model::form::{self, Body, Form, Step, Trees};

use crate::{NodeView, Tree, TreeModel};

impl Tree {
    /// The tree with its outputs times `share`. Of two classes, only the second has a score.
    fn form(&self, share: f64) -> form::Tree {
        let mut tree = form::Tree::default();
        for node in self.nodes() {
            match node {
                NodeView::Split { slot, threshold, missing_goes_right, left } => {
                    tree.push_split(form::Split {
                        input: slot as u32,
                        threshold,
                        is_equality: false,
                        missing_goes_left: !missing_goes_right,
                        left: left as u32,
                    });
                }
                NodeView::Leaf { outputs, rows } => {
                    let scores = outputs.iter().skip(usize::from(outputs.len() == 2));
                    tree.push_leaf(rows.into(), (0..).zip(scores.map(|output| share * output)));
                }
            }
        }
        tree.finished()
    }
}

pub(crate) fn form(model: &TreeModel) -> Form {
    let (outputs, share) = (model.trees()[0].outputs(), 1.0 / model.trees().len() as f64);
    let trees = model.trees().iter().map(|tree| tree.form(share)).collect();
    let mut link = Vec::from_iter((outputs == 2).then_some(Step::Complement));
    link.extend(model.calibration.iter().flat_map(|calibration| calibration.steps(outputs)));
    let base = vec![0.0; if outputs == 2 { 1 } else { outputs }];
    Form { base, body: Body::Trees(Trees { inputs: model.inputs.form(), trees }), link }
}

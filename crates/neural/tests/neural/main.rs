//! The engine against finite differences and its own promises. PyTorch is the oracle in `python/tests`.

mod gradients;
mod training;

#[test]
fn both_table_learners_keep_the_contract() {
    gumption_model::contract::check::<gumption_neural::TableNetwork>();
    gumption_model::contract::check::<gumption_neural::Mlp>();
}

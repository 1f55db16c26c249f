//! The learners against the shared contract, and against answers found another way.

mod concept;
mod hoeffding;
mod list;
mod online;
mod tables;

use gumption_model::contract;
use gumption_rules::{ExceptionRules, HoeffdingTree, IncrementalTree, RuleList};

#[test]
fn the_rule_list_keeps_the_contract() {
    contract::check::<RuleList>();
}

#[test]
fn the_incremental_tree_keeps_the_contract() {
    contract::check::<IncrementalTree>();
}

#[test]
fn the_hoeffding_tree_keeps_the_contract() {
    contract::check::<HoeffdingTree>();
}

#[test]
fn the_exception_rules_keep_the_contract() {
    contract::check::<ExceptionRules>();
}

//! The engine against the standard, against itself, and against bottom-up evaluation.

mod agreement;
mod constraints;
mod embedding;
mod limits;
mod standard;

use gumption_core::Run;
use gumption_prolog::Machine;
use gumption_term::Source;

fn consult(machine: &mut Machine, text: &str) {
    machine.consult(Source { name: "test.pl", text }, &Run::default()).unwrap();
}

fn program(text: &str) -> Machine {
    let mut machine = Machine::default();
    consult(&mut machine, text);
    machine
}

/// Each answer as text, and then any error.
fn answers(machine: &mut Machine, goal: &str) -> Vec<String> {
    let found = Vec::from_iter(machine.ask(goal, &Run::default()).unwrap());
    found
        .into_iter()
        .map(|own| own.map_or_else(|error| error.to_string(), |own| own.show(machine.syntax())))
        .collect()
}

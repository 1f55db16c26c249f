//! Searches by the solver. Each has a thread, which keeps its place between one answer and the next.

use std::{
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    thread,
    time::Duration,
};

use gumption_constraint::{Model, Options, Order, Var};
use gumption_core::{Cancel, Result, Run};

use crate::{
    cell::*,
    errors::{Outcome, Thrown},
    machine::Machine,
};

const BETWEEN_POLLS: Duration = Duration::from_millis(20);
/// How many solutions a search may find before they are asked for.
const MOST_AHEAD: usize = 256;

/// Dropping it ends its thread.
#[derive(Debug)]
pub struct Search {
    /// The values of each solution, or why the solver refuses the model.
    found: Receiver<Result<Vec<i64>>>,
    cancel: Cancel,
}

impl Drop for Search {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

/// Passes on the values of `wanted` in each solution. Without an order, only in one where the first is least.
fn search(
    mut model: Model,
    wanted: &[Var],
    order: Option<Order>,
    run: &Run,
    pass_on: impl Fn(Vec<i64>) -> bool,
) -> Result<()> {
    let values =
        |solution: gumption_constraint::Solution| solution.values()[..wanted.len()].to_vec();
    let Some(order) = order else {
        model.minimise(wanted[0]);
        let options = Options { threads: Some(1), ..Options::default() };
        model.solve_with(&options, run, |_| {})?.solution.map(values).map(pass_on);
        return Ok(());
    };
    let mut all = model.solutions(wanted, order, run)?;
    while all.next(run)?.map(values).is_some_and(&pass_on) {}
    Ok(())
}

/// `'$fd_begin'(Variables, How, Search)`, where `How` is `up`, `down`, `any` or `least`.
pub fn begin(m: &mut Machine, [variables, how, number, ..]: [Cell; 5]) -> Outcome<bool> {
    let variables = m.items(variables)?;
    let order = match m.signature(how).0 {
        "up" => Some(Order::Ascending),
        "down" => Some(Order::Descending),
        "any" => Some(Order::Any),
        _ => None,
    };
    let Some(model) = m.translated(&variables)? else {
        return Ok(m.heap.unify(number, m.atoms.atom("refused")));
    };
    let (cancel, (sender, found)) = (Cancel::default(), mpsc::sync_channel(MOST_AHEAD));
    let run = Run::seeded(m.run.seed()).cancelled_by(cancel.clone());
    let wanted = Vec::from_iter(model.vars().take(variables.len()));
    let work = move || {
        let ended = search(model, &wanted, order, &run, |values| sender.send(Ok(values)).is_ok());
        ended.map_err(|refusal| sender.send(Err(refusal)))
    };
    thread::Builder::new().spawn(work).map_err(|_| m.resource_error("threads"))?;
    let at = m.searches.last_key_value().map_or(0, |last| last.0 + 1);
    m.searches.insert(at, Search { found, cancel });
    Ok(m.heap.unify(number, Cell::count(at)))
}

/// `'$fd_next'(Search, Found)`: a list of values, `none`, or `refused` if the solver cannot take the model.
pub fn next(m: &mut Machine, [number, found, ..]: [Cell; 5]) -> Outcome<bool> {
    let own = loop {
        let search = m.searches.get(&number.index()).filter(|_| number.tag() == INTEGER);
        match search.map(|own| own.found.recv_timeout(BETWEEN_POLLS)) {
            Some(Ok(Ok(values))) => break m.heap.list(values.into_iter().map(Cell::small)),
            Some(Ok(Err(_))) | None => break m.atoms.atom("refused"),
            Some(Err(RecvTimeoutError::Disconnected)) => break m.atoms.atom("none"),
            Some(Err(_)) if m.run.is_over() || m.host.is_interrupted() => return Err(Thrown::Stop),
            Some(Err(_)) => {}
        }
    };
    Ok(m.heap.unify(found, own))
}

pub fn end(m: &mut Machine, [number, ..]: [Cell; 5]) -> Outcome<bool> {
    m.searches.retain(|&at, _| Cell::count(at) != number);
    Ok(true)
}

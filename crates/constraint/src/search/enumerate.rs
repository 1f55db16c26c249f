//! Every solution, once, in memory that does not grow with their number.
//!
//! The decisions on the chosen variables are walked depth first, as assumptions, so no clause is
//! needed to block a solution: Gebser, Kaufmann and Schaub (2009), "Solution enumeration for
//! projected Boolean search problems".

use std::sync::Arc;

use gumption_core::{Cancel, Result, Run};

use super::{conflict::decide, guarded, internal};
use crate::{
    Branch, Model, Pick, Solution, Var,
    engine::{Engine, Plan, Step},
    program::{Program, Stage},
    translate::{Request, translate},
    view::{Lit, Store, slot},
};

/// Conflicts allowed to the plain search before the solver's own is tried.
const PLAIN_CONFLICTS: u64 = 200;

/// The order in which [`Model::solutions`] lists them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// Whichever is quickest to find.
    Any,
    /// Lexicographic, over the chosen variables, least values first.
    Ascending,
    /// Lexicographic, greatest values first.
    Descending,
}

/// The solutions of a model, found one at a time. It owns all it needs, but is not `Send`.
pub struct Solutions {
    model: Model,
    names: Arc<[String]>,
    program: Arc<Program>,
    engine: Option<Engine>,
    order: Order,
    stages: Arc<[Stage]>,
    is_chosen: Vec<bool>,
    /// The branch being searched: each decision, and whether its opposite is already done.
    /// Absent once all are done.
    path: Option<Vec<(Lit, bool)>>,
}

impl Model {
    /// Lists one solution for each assignment of the `distinct` variables that has any. The
    /// objective plays no part.
    pub fn solutions(&self, distinct: &[Var], order: Order, run: &Run) -> Result<Solutions> {
        let program = translate(self, Request { wanted: distinct, ..Request::default() }, run)?;
        let mut is_chosen = vec![false; program.domains.len()];
        program.wanted.iter().for_each(|x| is_chosen[slot(x.id)] = true);
        let pick = if order == Order::Any && distinct.len() <= 1_000 {
            Pick::FewestValues
        } else {
            Pick::InOrder
        };
        let branch = if order == Order::Descending { Branch::Max } else { Branch::Min };
        Ok(Solutions {
            model: Self { objective: None, ..self.clone() },
            names: self.names(),
            stages: [Stage { variables: program.wanted.clone(), pick, branch }].into(),
            program,
            engine: None,
            order,
            is_chosen,
            path: Some(Vec::new()),
        })
    }
}

impl Solutions {
    /// The next solution, or `None` once all have been given. If the run ends first it fails with
    /// [`Error::Stopped`](gumption_core::Error::Stopped), and can be asked again.
    pub fn next(&mut self, run: &Run) -> Result<Option<Solution>> {
        let mut engine = match self.engine.take().filter(|engine| !engine.is_bloated()) {
            Some(engine) => engine,
            None => Engine::new(&self.program, run, &Cancel::default())?,
        };
        engine.obey(run);
        let found = guarded(|| self.advance(&mut engine))?;
        self.engine = Some(engine);
        let Some(values) = found.map(|assignment| self.program.read(&assignment)) else {
            return Ok(None);
        };
        self.model.check(&values).map_err(|broken| internal(format!("in its answer, {broken}")))?;
        Ok(Some(Solution { values, names: self.names.clone() }))
    }

    fn advance(&mut self, engine: &mut Engine) -> Result<Option<Arc<[i32]>>> {
        while let Some(path) = &self.path {
            let step = self.descend(engine, path.iter().map(|&(lit, _)| lit).collect())?;
            let mut path = self.path.take().unwrap_or_default();
            match step {
                Step::Found(assignment) => {
                    let assumed: foldhash::HashSet<Lit> =
                        path.iter().map(|&(lit, _)| lit).collect();
                    let chosen = engine
                        .decisions()
                        .iter()
                        .take_while(|lit| self.is_chosen[slot(lit.get_domain())]);
                    path.extend(
                        chosen.skip_while(|lit| assumed.contains(lit)).map(|&lit| (lit, false)),
                    );
                    self.path = next_branch(path);
                    return Ok(Some(assignment));
                }
                Step::Refuted(index) => {
                    path.truncate(index + 1);
                    self.path = next_branch(path);
                }
                Step::Exhausted | Step::Paused => {}
            }
        }
        Ok(None)
    }

    /// Finds a solution on the branch, deciding the chosen variables before any others.
    fn descend(&self, engine: &mut Engine, assumed: Vec<Lit>) -> Result<Step> {
        let conflicts = if self.order == Order::Any { PLAIN_CONFLICTS } else { u64::MAX };
        let plan = Plan { assumed, stages: self.stages.clone(), conflicts, ..Plan::default() };
        let step = match engine.search(plan.clone())? {
            Step::Paused => decide(&self.program, engine, plan.clone())?,
            settled => return Ok(settled),
        };
        let Step::Found(assignment) = step else { return Ok(step) };
        let preferred = self.program.wanted.iter().map(|&x| x.equals(assignment.low(x))).collect();
        engine.search(Plan { preferred, conflicts: u64::MAX, ..plan })
    }
}

/// Turns the last decision whose opposite has not been searched.
fn next_branch(mut path: Vec<(Lit, bool)>) -> Option<Vec<(Lit, bool)>> {
    let last = path.iter().rposition(|&(_, is_turned)| !is_turned)?;
    let turned = !path[last].0;
    path.truncate(last);
    // Without this the path would grow by one for each value of a variable.
    path.pop_if(|&mut (earlier, is_turned)| is_turned && turned.implies(earlier));
    path.push((turned, true));
    Some(path)
}

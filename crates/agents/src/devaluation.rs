//! Outcome devaluation: the experiment that tells a habit from a goal-directed action.
//!
//! After Adams (1982). A rat learns to press a lever for food, which it eats by reflex. The food is
//! then made distasteful, away from the lever. Asked again, a briefly trained rat stops pressing
//! and an overtrained one goes on, until bad meals have taught it otherwise.

use gumption_core::{Result, Run, ensure, random::Rng};
use serde::Serialize;

use crate::{
    Environment, Options, Outcome, Simulation, Transitions, World,
    decider::{Decider, System, Turn},
};

/// The names of the states.
pub const STATES: [&str; 4] = ["at the lever", "food in the tray", "fed", "unfed"];
/// The names of the actions.
pub const ACTIONS: [&str; 4] = ["rest", "press", "leave", "eat"];
const LEVER: usize = 0;
const TRAY: usize = 1;
const FED: usize = 2;
const UNFED: usize = 3;
const PRESS: usize = 1;
/// What a meal is worth, before and after.
const MEAL: [f64; 2] = [1.0, -1.0];
const EFFORT: f64 = -0.1;
const CHANCE_OF_FOOD: f64 = 0.9;
/// The trials with distasteful food that follow the test.
const RELEARNING: usize = 60;

/// What became of the rats that had the same training. All figures are shares of the rats.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Group {
    /// The trials of training.
    pub trials: u32,
    /// Those that would press before the food is devalued.
    pub pressing_before: f64,
    /// Those that would press after it, before any further meal.
    pub pressing_after: f64,
    /// Those in which the habit then decides.
    pub decided_by_habit: f64,
    /// Those whose habit would press.
    pub habit_presses: f64,
    /// Those whose goal-directed system would.
    pub goal_directed_presses: f64,
    /// Those that would press at each later trial, with distasteful food.
    pub relearning: Vec<f64>,
    /// The first rat's turns in those trials.
    pub trace: Vec<Turn>,
}

fn chamber(meal: f64) -> Result<Simulation> {
    let mut all = Transitions {
        states: STATES.map(Into::into).into(),
        actions: ACTIONS.map(Into::into).into(),
        rows: Vec::new(),
        starts: vec![LEVER as u32],
    };
    all.push(LEVER, 0, Outcome::new(1.0, UNFED, 0.0));
    all.push(LEVER, PRESS, Outcome::new(CHANCE_OF_FOOD, TRAY, EFFORT));
    all.push(LEVER, PRESS, Outcome::new(1.0 - CHANCE_OF_FOOD, UNFED, EFFORT));
    all.push(TRAY, 2, Outcome::new(1.0, UNFED, 0.0));
    all.push(TRAY, 3, Outcome::new(1.0, FED, meal));
    World::Table(all).open()
}

/// Trains so many rats for so many trials, devalues the food, and tests them.
pub fn experiment(trials: u32, rats: u32, run: &Run) -> Result<Group> {
    ensure!(trials > 0 && rats > 0, Usage, "there must be at least 1 trial and 1 rat");
    let (mut tasty, mut foul) = (chamber(MEAL[0])?, chamber(MEAL[1])?);
    let options =
        Options { reflexes: vec![(STATES[TRAY].into(), "eat".into())], ..Options::default() };
    let mut group = Group { trials, relearning: vec![0.0; RELEARNING], ..Group::default() };
    for number in 0..rats {
        let (mut rat, mut rng) = (Decider::new(&tasty, &options)?, run.rng(number.into()));
        let mut trial = |rat: &mut Decider, chamber: &mut Simulation| {
            let (mut seen, mut turns) = ([0.0], Vec::new());
            run.check()?;
            chamber.reset(rng.random(), &mut seen)?;
            loop {
                let (turn, step) = rat.turn(chamber, &mut seen, &mut rng)?;
                turns.push(Turn { action: chamber.spec().taken(turn.state, turn.action), ..turn });
                if step.end.is_some() {
                    return Ok::<_, gumption_core::Error>(turns);
                }
            }
        };
        (0..trials).try_for_each(|_| trial(&mut rat, &mut tasty).map(drop))?;
        group.pressing_before += f64::from(rat.value(LEVER).action() == PRESS);
        rat.revalue(FED, MEAL[1] - MEAL[0]);
        let verdict = rat.value(LEVER);
        let presses =
            |system: System| f64::from(verdict.wishes[system as usize] == Some(PRESS as u32));
        group.pressing_after += presses(verdict.by);
        group.decided_by_habit += f64::from(verdict.by == System::Habit);
        group.habit_presses += presses(System::Habit);
        group.goal_directed_presses += presses(System::GoalDirected);
        for pressing in &mut group.relearning {
            *pressing += f64::from(rat.value(LEVER).action() == PRESS);
            group.trace.extend(trial(&mut rat, &mut foul)?.into_iter().filter(|_| number == 0));
        }
    }
    let counts = [
        &mut group.pressing_before,
        &mut group.pressing_after,
        &mut group.decided_by_habit,
        &mut group.habit_presses,
        &mut group.goal_directed_presses,
    ];
    counts.into_iter().chain(&mut group.relearning).for_each(|own| *own /= f64::from(rats));
    Ok(group)
}

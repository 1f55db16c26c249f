//! A game that is written in Python, as `gumption.games._own.Referee` presents it.

use std::sync::{Arc, Mutex, PoisonError};

use gumption::{
    Cancel,
    games::{Game, Hidden, Learnable, Move, Perfect, Position, Turn},
};
use pyo3::{call::PyCallArgs, conversion::FromPyObjectOwned, prelude::*};

/// The codes of turns, after those of the two players.
pub const CHANCE: usize = 2;
pub const OVER: usize = 3;

/// The referee's handle, the turn, the payoff, the moves and the weights of chance.
type Facts = (Py<PyAny>, usize, f64, Vec<Move>, Vec<f64>);

/// The first exception in the user's code. It cancels the work, whose result is then dropped.
#[derive(Default)]
pub struct Fault {
    pub raised: Mutex<Option<PyErr>>,
    pub cancel: Cancel,
}

struct Referee {
    object: Py<PyAny>,
    stakes: f64,
    move_codes: usize,
    fault: Arc<Fault>,
}

#[derive(Clone)]
struct OwnGame {
    referee: Arc<Referee>,
    /// Absent after a fault, which ends the game.
    facts: Option<Arc<Facts>>,
}

/// The position that a referee starts from.
pub fn position(referee: &Bound<PyAny>, fault: Arc<Fault>) -> PyResult<Position> {
    let (name, is_hidden, has_features, stakes, move_codes): (String, bool, bool, f64, usize) =
        referee.getattr("about")?.extract()?;
    let facts = Some(Arc::new(referee.call_method0("start")?.extract()?));
    let referee = Arc::new(Referee { object: referee.clone().unbind(), stakes, move_codes, fault });
    let game = OwnGame { referee, facts };
    Ok(match (is_hidden, has_features) {
        (true, _) => Position::hidden(&name, game),
        (_, false) => Position::perfect(&name, game),
        _ => Position::learnable(&name, game),
    })
}

impl OwnGame {
    fn ask<T, A>(&self, method: &str, argument: A) -> Option<T>
    where
        T: for<'py> FromPyObjectOwned<'py>,
        for<'a, 'py> (&'a Py<PyAny>, A): PyCallArgs<'py>,
    {
        let (handle, Referee { object, fault, .. }) = (&self.facts.as_ref()?.0, &*self.referee);
        Python::attach(|py| {
            let answer = object.bind(py).call_method1(method, (handle, argument));
            let answer = answer.and_then(|own| own.extract().map_err(Into::into));
            answer
                .map_err(|raised| {
                    fault.cancel.cancel();
                    fault
                        .raised
                        .lock()
                        .unwrap_or_else(PoisonError::into_inner)
                        .get_or_insert(raised);
                })
                .ok()
        })
    }

    fn tell<T: for<'py> FromPyObjectOwned<'py> + Default>(&self, what: &str) -> T {
        self.ask("tell", what).unwrap_or_default()
    }
}

impl Game for OwnGame {
    fn turn(&self) -> Turn {
        match self.facts.as_ref().map_or((OVER, 0.0), |own| (own.1, own.2)) {
            (OVER, payoff) => Turn::Over(payoff),
            (CHANCE, _) => Turn::Chance,
            (player, _) => Turn::Player(player),
        }
    }

    fn moves(&self, list: &mut Vec<Move>) {
        list.extend(self.facts.iter().flat_map(|own| &own.3));
    }

    fn weight(&self, outcome: Move) -> f64 {
        self.facts.as_ref().and_then(|own| own.4.get(outcome as usize).copied()).unwrap_or(1.0)
    }

    fn play(&mut self, choice: Move) {
        self.facts = self.ask("play", choice).map(Arc::new);
    }

    fn name_of(&self, choice: Move) -> String {
        self.ask("name", choice).unwrap_or_default()
    }

    fn picture(&self) -> String {
        self.tell("picture")
    }
}

impl Perfect for OwnGame {
    fn stakes(&self) -> f64 {
        self.referee.stakes
    }

    fn key(&self) -> u64 {
        self.tell("key")
    }

    fn guess(&self) -> f64 {
        self.tell("guess")
    }
}

impl Hidden for OwnGame {
    fn view(&self, player: usize) -> String {
        self.ask("view", player).unwrap_or_default()
    }
}

impl Learnable for OwnGame {
    fn move_codes(&self) -> usize {
        self.referee.move_codes
    }

    fn features(&self, list: &mut Vec<f32>) {
        list.extend(self.tell::<Vec<f32>>("features"));
    }
}

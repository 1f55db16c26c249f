//! The taxi of Dietterich (2000), and a shop's inventory.

use crate::{Outcome, Transitions};

/// The taxi's row and column, where the passenger is, and where they are going.
pub const TAXI_DIGITS: [u32; 4] = [5, 5, 5, 4];
const STANDS: [(usize, usize); 4] = [(0, 0), (0, 4), (4, 0), (4, 3)];
const PLACES: [&str; 5] = ["at red", "at green", "at yellow", "at blue", "aboard"];
const ABOARD: usize = 4;
/// The cells with a wall to their east.
const WALLS: [(usize, usize); 6] = [(0, 1), (1, 1), (3, 0), (4, 0), (3, 2), (4, 2)];

pub fn taxi() -> Transitions {
    let actions = ["south", "north", "east", "west", "pick up", "drop off"];
    let mut all = Transitions { actions: actions.map(Into::into).into(), ..Transitions::default() };
    for state in 0..500 {
        let (row, column, rider, goal) = (state / 100, state / 20 % 5, state / 4 % 5, state % 4);
        let to = |row: usize, column: usize, rider: usize, reward: f64| {
            Outcome::new(1.0, ((row * 5 + column) * 5 + rider) * 4 + goal, reward)
        };
        let is_open = |west: usize| west < 4 && !WALLS.contains(&(row, west));
        let stand = STANDS.iter().position(|&own| own == (row, column));
        let refused = to(row, column, rider, -10.0);
        let outcomes = [
            to((row + 1).min(4), column, rider, -1.0),
            to(row.saturating_sub(1), column, rider, -1.0),
            to(row, column + usize::from(is_open(column)), rider, -1.0),
            to(row, column - usize::from(is_open(column.wrapping_sub(1))), rider, -1.0),
            if stand == Some(rider) { to(row, column, ABOARD, -1.0) } else { refused },
            match stand.filter(|_| rider == ABOARD) {
                Some(own) if own == goal => Outcome { ends: true, ..to(row, column, own, 20.0) },
                Some(own) => to(row, column, own, -1.0),
                None => refused,
            },
        ];
        (0..).zip(outcomes).for_each(|(action, own)| all.push(state, action, own));
        all.states.push(format!(
            "{column},{row} rider {} for {}",
            PLACES[rider],
            &PLACES[goal][3..]
        ));
        all.starts.extend((rider != ABOARD && rider != goal).then_some(state as u32));
    }
    all
}

/// An order comes at once. Then the day's demand is met from stock, and what cannot be is lost.
pub fn inventory() -> Transitions {
    const SHELF: usize = 20;
    const MEAN_DEMAND: f64 = 4.0;
    const PRICE: f64 = 5.0;
    /// For a delivery, for each item in it, and for each item that is kept overnight.
    const COSTS: [f64; 3] = [6.0, 2.0, 0.25];
    let named = |word: &str| (0..=SHELF).map(|own| format!("{word} {own}")).collect();
    let mut all = Transitions {
        states: named("stock"),
        actions: named("order"),
        rows: vec![],
        starts: vec![0],
    };
    for stock in 0..=SHELF {
        for order in 0..=SHELF - stock {
            let bill = if order > 0 { COSTS[0] + COSTS[1] * order as f64 } else { 0.0 };
            // Demand is Poisson's.
            let (mut exactly, mut at_least) = ((-MEAN_DEMAND).exp(), 1.0);
            for sold in 0..=stock + order {
                let left = stock + order - sold;
                let reward = PRICE * sold as f64 - bill - COSTS[2] * left as f64;
                all.push(
                    stock,
                    order,
                    Outcome::new(if left > 0 { exactly } else { at_least }, left, reward),
                );
                (at_least, exactly) =
                    (at_least - exactly, exactly * MEAN_DEMAND / (sold + 1) as f64);
            }
        }
    }
    all
}

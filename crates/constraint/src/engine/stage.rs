//! Branching as a model's own search asks.

use gumption_core::random::{Generator, Rng};

use crate::{
    Branch, Pick,
    program::Stage,
    view::{Int, Lit, Store},
};

/// Domains wider than this are sized by their bounds alone.
const COUNTED: i32 = 1024;

impl Stage {
    /// The next decision, if any variable is open. All before `first` are fixed; it is moved on.
    pub fn decide(
        &self,
        store: &impl Store,
        first: &mut usize,
        rng: &mut Generator,
    ) -> Option<Lit> {
        let is_open = |x: &Int| store.fixed(*x).is_none();
        *first += self.variables[*first..].iter().take_while(|x| !is_open(x)).count();
        let mut open = self.variables[*first..].iter().copied().filter(is_open);
        let x = match self.pick {
            Pick::InOrder => open.next(),
            Pick::FewestValues => {
                let mut fewest = (u64::MAX, None);
                for x in open {
                    let count = size(store, x, fewest.0);
                    if count < fewest.0 {
                        fewest = (count, Some(x));
                    }
                    if count == 2 {
                        break;
                    }
                }
                fewest.1
            }
            Pick::MostValues => open.min_by_key(|&x| !size(store, x, u64::MAX)),
            Pick::Smallest => open.min_by_key(|&x| store.low(x)),
            Pick::Largest => open.min_by_key(|&x| -store.high(x)),
        }?;
        let (low, high) = store.bounds(x);
        let middle = (low + high).div_euclid(2);
        let (raw_low, raw_high) = store.range(x.id);
        let from = |raw: i32| {
            let present = (raw..raw_high).find(|&raw| !store.lacks(x.id, raw)).unwrap_or(raw_high);
            Int::from(x.id).equals(present.into())
        };
        Some(match self.branch {
            Branch::Min => x.at_most(low),
            Branch::Max => x.at_least(high),
            Branch::Middle => from(raw_low.midpoint(raw_high)),
            Branch::Random => from(rng.random_range(raw_low..=raw_high)),
            Branch::LowerHalf => x.at_most(middle),
            Branch::UpperHalf => !x.at_most(middle),
        })
    }
}

/// How many values are left, or any number from `enough` up if there are that many.
fn size(store: &impl Store, x: Int, enough: u64) -> u64 {
    let (low, high) = store.range(x.id);
    if high.saturating_sub(low) > COUNTED {
        return u64::from(high.abs_diff(low)) + 1;
    }
    let inside = (low + 1..high).filter(|&raw| !store.lacks(x.id, raw));
    2 + inside.take(enough.saturating_sub(2) as usize).count() as u64
}

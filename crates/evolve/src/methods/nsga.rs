//! NSGA-II: Deb, Pratap, Agarwal and Meyarivan (2002), with its rule for constraints.
//!
//! The population is kept in order of front and then of crowding, so a tournament compares places.

use gumption_core::random::{Generator, Rng};
use serde::{Deserialize, Serialize};

use super::{Context, Points, Strategy};
use crate::{Scored, Space, pareto, vary};

const CROSSOVER: f64 = 0.9;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Nsga {
    members: Vec<Scored>,
}

impl Strategy for Nsga {
    fn propose(&mut self, context: Context, rng: &mut Generator) -> Points {
        let (space, count) = (context.space, context.population(100));
        if self.members.is_empty() {
            return context.scatter(count, rng);
        }
        let mut children = Points::with_capacity(count + 1);
        while children.len() < count {
            let parents = [(); 2]
                .map(|()| &self.members[vary::tournament(self.members.len(), rng)].point[..]);
            let [mut a, mut b] = parents.map(<[f64]>::to_vec);
            if rng.random_bool(CROSSOVER) {
                vary::cross(space, [&mut a, &mut b], rng);
            }
            for mut child in [a, b] {
                vary::mutate(space, &mut child, 1.0 / space.width() as f64, rng);
                vary::make_new(space, &mut child, parents, rng);
                children.push(child);
            }
        }
        children.truncate(count);
        children
    }

    fn learn(&mut self, _: Context, mut scored: Vec<Scored>, _: &mut Generator) {
        let count = scored.len();
        scored.append(&mut self.members);
        self.members = pareto::survivors(scored, count);
    }

    fn is_sound(&self, _: &Space, is_sound: &dyn Fn(&Scored) -> bool) -> bool {
        self.members.iter().all(is_sound)
    }
}

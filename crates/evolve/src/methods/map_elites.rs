//! MAP-Elites: Mouret and Clune (2015), "Illuminating search spaces by mapping elites".
//!
//! Numbers vary along the line between two elites (Vassiliades and Mouret 2018). Half the parents are
//! the latest children to have found a new cell or beaten an elite, since surprises lead to more.

use gumption_core::random::{Generator, IndexedRandom, Rng, normal};
use serde::{Deserialize, Serialize};

use super::{Context, Points, Strategy};
use crate::{Scored, Space, vary};

const ALONG: f64 = 0.3;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct MapElites {
    /// The latest to have entered the archive, or while that is empty the least infeasible.
    surprises: Vec<Scored>,
}

impl Strategy for MapElites {
    fn propose(&mut self, context: Context, rng: &mut Generator) -> Points {
        let (space, count) = (context.space, context.population(64));
        let elites = &context.record.archive.elites;
        let children = (0..count).map(|_| {
            let pool = if elites.is_empty() || rng.random() { &self.surprises } else { elites };
            let parent = &pool.choose(rng)?.point;
            let mut mate = elites.choose(rng).map_or(parent, |own| &own.point).clone();
            let (along, around) = (ALONG * normal(rng), 10f64.powf(rng.random_range(-2.5..-1.0)));
            let numbers = Vec::from_iter(space.genes.iter().zip(parent).zip(&mate).map(
                |((gene, &own), &other)| {
                    let (x, y) = (gene.unit(own), gene.unit(other));
                    gene.is_numeric()
                        .then(|| gene.value(x + along * (y - x) + around * normal(rng)))
                },
            ));
            let mut child = parent.clone();
            if numbers.contains(&None) && rng.random_bool(0.3) {
                vary::cross(space, [&mut child, &mut mate], rng);
            }
            child.iter_mut().zip(numbers).for_each(|(own, number)| *own = number.unwrap_or(*own));
            vary::mutate(space, &mut child, 0.5 / space.width() as f64, rng);
            vary::make_new(space, &mut child, [parent, parent], rng);
            Some(child)
        });
        children.collect::<Option<_>>().unwrap_or_else(|| context.scatter(count, rng))
    }

    fn learn(
        &mut self,
        Context { settings, record, .. }: Context,
        mut scored: Vec<Scored>,
        _: &mut Generator,
    ) {
        let (count, archive) = (scored.len(), &record.archive);
        if archive.elites.is_empty() {
            self.surprises.extend(scored.into_iter().filter(|own| !own.score.is_failed()));
            return super::keep_best(&mut self.surprises, count.div_ceil(4));
        }
        scored.retain(|own| {
            archive.holder(&own.score, &settings.axes).is_some_and(|elite| elite.id == own.id)
        });
        scored.append(&mut self.surprises);
        scored.truncate(count);
        self.surprises = scored;
    }

    fn is_sound(&self, _: &Space, is_sound: &dyn Fn(&Scored) -> bool) -> bool {
        self.surprises.iter().all(is_sound)
    }
}

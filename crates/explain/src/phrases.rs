//! Conditions in the words of the table.

use gumption_model::{
    Encoding, Input,
    form::{Cells, Condition, Test},
};

use crate::{Cell, Explainer};

/// The values of one feature that pass some conditions.
struct Passing {
    feature: usize,
    above: Option<f64>,
    at_most: Option<f64>,
    /// A set of values, if one is asked for.
    set: Option<Condition>,
    missing: bool,
}

/// All of some conditions, with those on one feature joined. `has_gaps` says of a feature
/// whether missing cells are worth a mention.
pub fn phrase(
    inputs: &[Input],
    conditions: &[Condition],
    has_gaps: &dyn Fn(usize) -> bool,
) -> String {
    let mut features: Vec<Passing> = Vec::new();
    for condition @ Condition { feature, test, missing } in conditions {
        if features.iter().all(|own| own.feature != *feature) {
            features.push(Passing {
                feature: *feature,
                above: None,
                at_most: None,
                set: None,
                missing: true,
            });
        }
        let Some(own) = features.iter_mut().find(|own| own.feature == *feature) else {
            continue;
        };
        own.missing &= missing;
        match test {
            Test::Above(limit) => own.above = Some(own.above.map_or(*limit, |old| old.max(*limit))),
            Test::AtMost(limit) => {
                own.at_most = Some(own.at_most.map_or(*limit, |old| old.min(*limit)))
            }
            _ => {
                own.set = Some(own.set.take().map_or(condition.clone(), |old| both(old, condition)))
            }
        }
    }
    let phrases = features.iter().map(|passing| {
        let input = &inputs[passing.feature];
        match (passing.known(input), passing.missing) {
            (Known::None, _) => format!("{} is missing", input.name()),
            (Known::All, false) => format!("{} is known", input.name()),
            (Known::All, true) => format!("{} is anything", input.name()),
            (Known::Some(text), true) if has_gaps(passing.feature) => {
                format!("{text} (or missing)")
            }
            (Known::Some(text), _) => text,
        }
    });
    phrases.collect::<Vec<_>>().join(" and ")
}

impl Explainer<'_> {
    pub(crate) fn phrase(
        &self,
        conditions: &[Condition],
        has_gaps: &dyn Fn(usize) -> bool,
    ) -> String {
        phrase(self.pipeline.encoder.inputs(), conditions, has_gaps)
    }

    /// The condition for each cell of a feature.
    pub(crate) fn cell_conditions(feature: usize, cells: &Cells) -> Vec<Vec<Condition>> {
        let condition = |test, missing| Condition { feature, test, missing };
        match cells {
            Cells::Edges(edges) => {
                let bounded = (0..=edges.len()).map(|at| {
                    let low = at.checked_sub(1).map_or(f64::NEG_INFINITY, |before| edges[before]);
                    let high = edges.get(at).copied().unwrap_or(f64::INFINITY);
                    vec![condition(Test::Above(low), false), condition(Test::AtMost(high), false)]
                });
                [vec![condition(Test::OneOf(Vec::new()), true)]]
                    .into_iter()
                    .chain(bounded)
                    .collect()
            }
            Cells::Keys { keys, cells: places } => {
                let mut members = vec![Vec::new(); cells.count()];
                keys.iter()
                    .zip(places)
                    .for_each(|(&key, &place)| members[place as usize].push(key));
                let [missing, other] = [0, 1].map(|at| places[keys.len() + at] as usize);
                let outsiders = keys.iter().zip(places).filter(|own| *own.1 as usize != other);
                let outsiders: Vec<f64> = outsiders.map(|own| *own.0).collect();
                let cell = |(at, members)| {
                    let test = if at == other {
                        Test::NoneOf(outsiders.clone())
                    } else {
                        Test::OneOf(members)
                    };
                    vec![condition(test, at == missing)]
                };
                members.into_iter().enumerate().map(cell).collect()
            }
        }
    }

    /// Whether a row like those of training could pass one feature's conditions.
    pub(crate) fn can_happen(&self, conditions: &[Condition]) -> bool {
        let feature = conditions[0].feature;
        let passes = |value: f64| conditions.iter().all(|condition| condition.holds(value));
        let known =
            match (&conditions[0].test, self.pipeline.encoder.inputs()[feature].level_count()) {
                (_, Some(levels)) => (0..levels).any(|level| passes(level as f64)),
                (Test::OneOf(values), None) => !values.is_empty(),
                _ => true,
            };
        known || (passes(f64::NAN) && self.background.has_gaps(feature))
    }
}

/// The set that passes two conditions on sets.
fn both(old: Condition, new: &Condition) -> Condition {
    let among = |values: &[f64], other: &Condition| {
        values.iter().copied().filter(|&v| other.holds(v)).collect()
    };
    let test = match (&old.test, &new.test) {
        (Test::OneOf(values), _) => Test::OneOf(among(values, new)),
        (_, Test::OneOf(values)) => Test::OneOf(among(values, &old)),
        (Test::NoneOf(first), Test::NoneOf(second)) => {
            let mut all: Vec<f64> = [first.clone(), among(second, &old)].concat();
            all.sort_by(f64::total_cmp);
            Test::NoneOf(all)
        }
        _ => old.test.clone(),
    };
    Condition { test, ..old }
}

/// Which of the values that are not missing pass.
enum Known {
    None,
    Some(String),
    All,
}

impl Passing {
    fn known(&self, input: &Input) -> Known {
        let (name, word) = (input.name(), |value: f64| Cell::of(input, value).to_string());
        let (above, at_most) =
            (self.above.unwrap_or(f64::NEG_INFINITY), self.at_most.unwrap_or(f64::INFINITY));
        let passes = |v: &f64| {
            *v > above && *v <= at_most && self.set.as_ref().is_none_or(|set| set.holds(*v))
        };
        let listed = |verb: &str, values: &[f64]| {
            let mut words: Vec<String> = values.iter().map(|&value| word(value)).collect();
            let last = words.pop().unwrap_or_default();
            let before =
                if words.is_empty() { String::new() } else { format!("{} or ", words.join(", ")) };
            format!("{name} {verb} {before}{last}")
        };
        if let (Encoding::Has(term), [lacks, has]) =
            (&input.encoding, [0.0, 1.0].each_ref().map(passes))
            && lacks != has
        {
            return Known::Some(format!(
                "{} {} {term:?}",
                input.column,
                if has { "has" } else { "lacks" }
            ));
        }
        if let Some(levels) = input.level_count() {
            let (inside, outside): (Vec<f64>, Vec<f64>) =
                (0..levels).map(|at| at as f64).partition(passes);
            return match (inside.len(), outside.len()) {
                (0, _) => Known::None,
                (_, 0) => Known::All,
                (many, few) if many > few + 1 => Known::Some(listed("is not", &outside)),
                _ => Known::Some(listed("is", &inside)),
            };
        }
        let range = match (above > f64::MIN, at_most < f64::MAX) {
            _ if above >= at_most || above >= f64::MAX || at_most <= f64::MIN => {
                return Known::None;
            }
            (true, true) => Some(format!("{} < {name} ≤ {}", word(above), word(at_most))),
            (true, false) => Some(format!("{name} > {}", word(above))),
            (false, true) => Some(format!("{name} ≤ {}", word(at_most))),
            (false, false) => None,
        };
        match self.set.as_ref().map(|set| &set.test) {
            Some(Test::OneOf(values)) => {
                let values: Vec<f64> = values.iter().copied().filter(passes).collect();
                if values.is_empty() { Known::None } else { Known::Some(listed("is", &values)) }
            }
            Some(Test::NoneOf(values)) if !values.is_empty() => {
                let parts = range.into_iter().chain([listed("is not", values)]);
                Known::Some(parts.collect::<Vec<_>>().join(" and "))
            }
            _ => range.map_or(Known::All, Known::Some),
        }
    }
}

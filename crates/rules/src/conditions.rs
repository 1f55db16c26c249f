//! Conditions made fit to read: round thresholds, and no test that another implies.

use gumption_model::{
    Signature,
    form::{Condition, Test},
};

/// The decimal with the fewest digits from `low` up to but not including `high`; of several, the
/// nearest to the middle.
pub fn round_between(low: f64, high: f64) -> f64 {
    let (middle, size) = (low / 2.0 + high / 2.0, low.abs().max(high.abs()));
    let coarsest = size.log10().ceil().clamp(-300.0, 300.0) as i32 + 1;
    let multiples = (coarsest - 17..=coarsest).rev().map(|exponent| {
        // Powers of ten are exact and their reciprocals are not.
        let power = (0..exponent.abs()).fold(1.0, |power, _| power * 10.0);
        let steps = if exponent < 0 { middle * power } else { middle / power };
        let [below, above] = [steps.floor(), steps.ceil()];
        let nearest_first = if steps - below <= 0.5 { [below, above] } else { [above, below] };
        nearest_first.map(|steps| if exponent < 0 { steps / power } else { steps * power })
    });
    multiples.flatten().find(|value| (low..high).contains(value)).unwrap_or(low) + 0.0
}

/// The one test that passes what both pass, if there is one.
fn both(first: &Test, second: &Test) -> Option<Test> {
    let passing = |values: &[f64], test: &Test| {
        let other = Condition { feature: 0, test: test.clone(), missing: false };
        Test::OneOf(values.iter().copied().filter(|&value| other.holds(value)).collect())
    };
    Some(match (first, second) {
        (Test::AtMost(a), Test::AtMost(b)) => Test::AtMost(a.min(*b)),
        (Test::Above(a), Test::Above(b)) => Test::Above(a.max(*b)),
        (Test::OneOf(values), other) | (other, Test::OneOf(values)) => passing(values, other),
        (Test::NoneOf(a), Test::NoneOf(b)) => {
            let mut values = [&a[..], b].concat();
            values.sort_by(f64::total_cmp);
            values.dedup();
            Test::NoneOf(values)
        }
        (Test::NoneOf(none), other) | (other, Test::NoneOf(none)) if none.is_empty() => {
            other.clone()
        }
        _ => return None,
    })
}

/// The same conjunction with each feature's tests merged, or side by side where they cannot be.
pub fn merged(conditions: impl IntoIterator<Item = Condition>) -> Vec<Condition> {
    let mut kept: Vec<Condition> = Vec::new();
    for mut new in conditions {
        let mut place = kept.len();
        for at in (0..kept.len()).rev() {
            if kept[at].feature != new.feature {
                continue;
            }
            new.missing &= kept[at].missing;
            kept[at].missing = new.missing;
            place = at + 1;
            if let Some(test) = both(&kept[at].test, &new.test) {
                (new.test, place) = (test, at);
                kept.remove(at);
            }
        }
        kept.insert(place, new);
    }
    kept
}

/// Whether conditions from a file name real features and hold finite numbers.
pub fn are_valid(conditions: &[Condition], signature: &Signature) -> bool {
    conditions.iter().all(|Condition { feature, test, .. }| {
        *feature < signature.features.len()
            && match test {
                Test::AtMost(limit) | Test::Above(limit) => limit.is_finite(),
                Test::OneOf(values) | Test::NoneOf(values) => {
                    values.iter().all(|value| value.is_finite()) && values.is_sorted()
                }
            }
    })
}

#[cfg(test)]
mod tests {
    use gumption_core::random::{self, Rng};

    use super::*;

    #[test]
    fn thresholds_are_short_and_lie_in_the_gap() {
        for (low, high, round) in
            [(3.0, 4.0, 3.0), (0.2871, 0.3112, 0.3), (-7.3, 2.0, 0.0), (1234.0, 1890.0, 1600.0)]
        {
            assert_eq!(round_between(low, high), round);
        }
        for low in [f64::MIN, -1.0, -5e-324, 0.0, 1e-310, 0.1, 1e22, f64::MAX.next_down()] {
            for high in [low.next_up(), f64::MAX] {
                assert!((low..high).contains(&round_between(low, high)), "{low} to {high}");
            }
        }
    }

    #[test]
    fn merging_keeps_the_meaning() {
        let mut rng = random::generator(1);
        for _ in 0..5000 {
            let conditions = [(); 4].map(|()| {
                let value = f64::from(rng.random_range(0..4));
                let values = vec![value; rng.random_range(0..2)];
                let tests = [Test::AtMost(value), Test::OneOf(values)];
                let test = tests[rng.random_range(0..2)].clone();
                let condition = Condition { feature: 0, test, missing: rng.random() };
                if rng.random() { condition } else { condition.negated() }
            });
            let fewer = merged(conditions.clone());
            assert!(fewer.len() <= 3);
            for cell in [f64::NAN, -1.0, 0.0, 0.5, 1.0, 2.0, 3.0, 4.0] {
                let hold = |all: &[Condition]| all.iter().all(|condition| condition.holds(cell));
                assert_eq!(hold(&conditions), hold(&fewer), "{conditions:?} on {cell}");
            }
        }
    }
}

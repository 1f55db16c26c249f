use std::f64::consts::{PI, TAU};

use gumption_evolve::{Axis, Method, Score, Settings, Space, Variable::*, hypervolume};

use crate::{by, least, searched};

const GENERAL: [Method; 6] = {
    use Method::*;
    [CmaEs, Genetic, CrossEntropy, Annealing, Swarm, Ants]
};

/// Its axes are not those of the space, and its condition number is a million.
fn ellipsoid(x: &[f64]) -> f64 {
    let mean = x.iter().sum::<f64>() / x.len() as f64;
    let weight = |at: usize| 1e6f64.powf(at as f64 / (x.len() - 1) as f64);
    x.iter().enumerate().map(|(at, x)| weight(at) * (x - 2.0 * mean + 1.0).powi(2)).sum()
}

#[test]
fn each_method_solves_each_kind_of_space() {
    let squares = |x: &[f64]| x.iter().map(|x| (x - 1.0).powi(2)).sum::<f64>();
    let steps = |x: &[f64]| x.windows(2).map(|own| (own[1] - own[0]).abs() - 1.0).sum::<f64>();
    let kinds =
        [vec![Real(-5.0, 5.0); 5], vec![Integer(-20, 20); 5], vec![Bits(40)], vec![Category(5); 6]];
    for method in GENERAL {
        for variables in &kinds {
            let space = Space::new(variables.clone()).unwrap();
            let found = least(&searched(&space, by(method, 1), 6000, squares));
            assert!(found < 1e-3, "{method} on {variables:?}: {found}");
        }
        let order = Space::new(vec![Permutation(9)]).unwrap();
        assert_eq!(least(&searched(&order, by(method, 1), 12_000, steps)), 0.0, "{method}");
    }
}

#[test]
fn cma_es_learns_a_shape_and_restarts() {
    let rastrigin = |x: &[f64]| {
        x.iter().map(|x| (x - 1.0).powi(2) + 10.0 * (1.0 - (TAU * x).cos())).sum::<f64>()
    };
    let space = |width| Space::reals(width, -5.0, 5.0).unwrap();
    for seed in 0..3 {
        assert!(least(&searched(&space(10), by(Method::CmaEs, seed), 4500, ellipsoid)) < 1e-8);
        assert!(least(&searched(&space(4), by(Method::CmaEs, seed), 50_000, rastrigin)) < 1e-8);
    }
    let scaled =
        |x: &[f64]| x.iter().zip(1..).map(|(x, k)| f64::from(k) * (x - 9.0).powi(2)).sum::<f64>();
    let wide =
        searched(&Space::unbounded(400, -1.0, 1.0).unwrap(), by(Method::Auto, 0), 60_000, scaled);
    assert!(wide.method() == Method::DiagonalCmaEs && least(&wide) < 1e-3, "{}", least(&wide));
}

#[test]
fn cma_es_reaches_bounds_integers_and_constraints() {
    let space = Space::new([[Real(0.0, 1.0); 4], [Integer(-50, 50); 4]].concat()).unwrap();
    let beyond = |x: &[f64]| x.iter().map(|x| (x - 3.0).powi(2)).sum::<f64>();
    assert!(least(&searched(&space, by(Method::CmaEs, 0), 3000, beyond)) < 16.0 + 1e-8);
    // The lightest spring of Arora (1989) weighs 0.012665.
    let spring = |x: &[f64]| {
        let [d, c, n] = [x[0], x[1], x[2]];
        let shear = (4.0 * c * c - d * c) / (12566.0 * (c * d.powi(3) - d.powi(4)))
            + 1.0 / (5108.0 * d * d);
        let limits = [
            1.0 - c.powi(3) * n / (71785.0 * d.powi(4)),
            shear - 1.0,
            1.0 - 140.45 * d / (c * c * n),
            (c + d) / 1.5 - 1.0,
        ];
        Score::from((n + 2.0) * c * d * d).subject_to(&limits)
    };
    let space = Space::new(vec![Real(0.05, 2.0), Real(0.25, 1.3), Real(2.0, 15.0)]).unwrap();
    let excesses = [0, 1, 2, 3, 4].map(|seed| {
        let best = searched(&space, by(Method::CmaEs, seed), 30_000, spring).best().unwrap().score;
        assert!(best.is_feasible(), "{best:?}");
        (best.loss() - 0.012_665).abs()
    });
    assert!(excesses.iter().all(|&own| own < 2e-5), "{excesses:?}");
    assert!(excesses.iter().filter(|&&own| own < 1e-6).count() >= 2, "{excesses:?}");
}

#[test]
fn the_surrogate_needs_few_trials() {
    let branin = |x: &[f64]| {
        let valley = x[1] - 5.1 / (4.0 * PI * PI) * x[0] * x[0] + 5.0 / PI * x[0] - 6.0;
        valley * valley + 10.0 * (1.0 - 1.0 / (8.0 * PI)) * x[0].cos() + 10.0 + (x[2] - 1.0).abs()
    };
    let space = Space::new(vec![Real(-5.0, 10.0), Real(0.0, 15.0), Category(3)]).unwrap();
    let square = Space::reals(2, -2.0, 2.0).unwrap();
    let in_disc = |x: &[f64]| Score::from(x[0] + x[1]).subject_to(&[x[0].hypot(x[1]) - 1.0]);
    for seed in 0..3 {
        assert!(least(&searched(&space, by(Method::Auto, seed), 60, branin)) < 0.397_887 + 0.05);
        assert!(least(&searched(&square, by(Method::Auto, seed), 40, in_disc)) < -1.39);
    }
}

#[test]
fn fronts_approach_the_true_one() {
    let zdt1 = |x: &[f64]| {
        let g =
            1.0 + 9.0 * x[1..].iter().map(|x| (x - 0.3).abs()).sum::<f64>() / (x.len() - 1) as f64;
        Score::of(vec![x[0], g - (x[0] * g).sqrt()])
    };
    for (width, trials, share) in [(10, 15_000, 0.98), (3, 80, 0.75)] {
        let settings = Settings { objectives: 2, ..Settings::default() };
        let front =
            searched(&Space::reals(width, 0.0, 1.0).unwrap(), settings, trials, zdt1).front();
        let losses = Vec::from_iter(front.iter().map(|own| &own.score.losses[..]));
        let found = hypervolume(&losses, &[1.0, 1.0]) / (2.0 / 3.0);
        assert!((share..1.0).contains(&found), "{found} in {trials}");
    }
}

#[test]
fn map_elites_reaches_what_chance_does_not() {
    let arm = |angles: &[f64]| {
        let mut heading = 0.0;
        let tip = angles.iter().fold([0.0; 2], |[x, y], angle| {
            heading += angle;
            [x + heading.cos() / 12.0, y + heading.sin() / 12.0]
        });
        Score::from(angles.iter().map(|own| own * own).sum::<f64>()).behaving(tip.into())
    };
    let [elites, chance] = [Method::Auto, Method::Random].map(|method| {
        let axes = vec![Axis { low: -1.0, high: 1.0, cells: 20 }; 2];
        let space = Space::reals(12, -PI, PI).unwrap();
        searched(&space, Settings { axes, ..by(method, 0) }, 20_000, arm).archive()
    });
    assert!(elites.len() > chance.len() + 30, "{} and {}", elites.len(), chance.len());
    let beaten = chance.iter().filter(|(cell, own)| {
        elites.iter().any(|other| other.0 == *cell && other.1.score.loss() < own.score.loss())
    });
    assert!(beaten.count() > chance.len() * 9 / 10);
}

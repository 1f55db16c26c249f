//! Random playouts that test any environment.

use gumption_core::{
    Result, ensure,
    random::{self, Rng},
};

use crate::{End, Environment, Extent, Step};

/// Checks on so many random episodes that an environment keeps to its spec and to any
/// transitions that it declares, ends by its horizon, and repeats itself from a seed.
pub fn check(environment: &mut dyn Environment, episodes: u64) -> Result<()> {
    environment.spec().check()?;
    let first: Vec<_> =
        (0..episodes).map(|seed| playout(environment, seed)).collect::<Result<_>>()?;
    for (seed, first) in (0..).zip(first) {
        let again = playout(environment, seed)?;
        ensure!(first == again, Input, "the seed {seed} gave two different episodes");
    }
    Ok(())
}

fn playout(environment: &mut dyn Environment, seed: u64) -> Result<Vec<(Vec<f32>, Step)>> {
    let (spec, mut rng) = (environment.spec().clone(), random::generator(!seed));
    let (mut seen, mut history) = (vec![f32::NAN; spec.axes.len()], Vec::new());
    environment.reset(seed, &mut seen)?;
    spec.check_observation(&seen)?;
    let steers = spec.actions.is_empty() || (!spec.controls.is_empty() && seed % 2 == 1);
    while history.last().is_none_or(|own: &(_, Step)| own.1.end.is_none()) {
        ensure!(history.len() < spec.horizon as usize, Input, "an episode outlived the horizon");
        let (state, action) =
            (spec.state_of(&seen), rng.random_range(0..spec.actions.len().max(1)));
        let controls = spec.controls.iter().map(|&[low, high]| rng.random_range(low..=high));
        seen.fill(f32::NAN);
        let step = match steers {
            true => environment.steer(&Vec::from_iter(controls), &mut seen)?,
            false => environment.step(action, &mut seen)?,
        };
        spec.check_observation(&seen)?;
        ensure!(step.reward.is_finite(), Input, "a reward is {}", step.reward);
        for ((name, extent), value) in spec.axes.iter().zip(&seen) {
            if let Extent::Range(low, high) = extent {
                ensure!((low..=high).contains(&value), Input, "`{name}` left its range: {value}");
            }
        }
        if let Some(process) = environment.process() {
            let found = (spec.state_of(&seen), step.reward, step.end == Some(End::Terminated));
            let outcomes = process.outcomes(state, action);
            let is_known = outcomes.iter().any(|own| (own.next(), own.reward, own.ends) == found);
            ensure!(is_known, Input, "a step from state {state} is not among the transitions");
        }
        history.push((seen.clone(), step));
    }
    Ok(history)
}

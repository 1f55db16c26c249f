//! Generative adversarial training, with the non-saturating loss of Goodfellow and others (2014).
//!
//! A critic whose input holds several examples judges them together, as in PacGAN (Lin and others,
//! 2018). It then notices a generator that lacks variety.

use gumption_core::{Result, ensure};

use super::{Examples, Loss, Trainer, Training, examples::Feed, optimise::Store, trainer::Setup};
use crate::{
    Network,
    engine::{Grid, Plan, Product},
    formula::{ADD_NOISE, formulas},
};

/// The critic's target for real examples. Below one, it keeps the critic from growing certain.
const REAL: f32 = 0.9;

/// Adds to the `gradient` of the fakes, which stand below as many real examples.
fn match_moments(plan: &mut Plan, both: Grid, gradient: Grid, weight: f32) {
    let Grid { rows, columns, .. } = gradient;
    let ([real, fakes], [gaps, real_products]) = (
        [0, rows].map(|first| both.rows(first..first + rows)),
        [(); 2].map(|()| plan.grid(columns, columns)),
    );
    plan.product(Product::new(real, real, real_products).turning_left());
    plan.product(Product::new(fakes, fakes, gaps).turning_left());
    let factor = plan.scalars([weight / (rows * rows * columns) as f32]);
    plan.map(SCALED_GAP, [gaps, real_products], factor, [gaps.into()]);
    plan.product(Product::new(fakes, gaps, gradient).adding(true));
}

formulas! {
    SCALED_GAP(a, b; factor) -> (gap) { [(a - b) * factor] }
}

impl<'a> Trainer<'a> {
    /// Gets ready to train a generator, which turns standard normal numbers into examples, against
    /// a critic, which gives the log odds that examples are real. Targets and the loss are not used.
    ///
    /// `matching` weighs a second loss for the generator: the squared gaps between the mean products of
    /// its outputs and of the real ones. It teaches how columns go together long before a critic can.
    pub fn adversarial(
        generator: &'a Network,
        critic: &'a Network,
        examples: Examples<'a>,
        training: &Training,
        matching: f32,
        seed: u64,
    ) -> Result<Self> {
        let training = &Training { loss: Loss::Logistic, patience: None, ..training.clone() };
        training.check()?;
        let (width, mut plan) = (generator.outputs(), Plan::new(training.device.into()));
        ensure!(
            critic.inputs().is_multiple_of(width) && critic.outputs() == 1,
            Usage,
            "the critic must take one or more of the generator's outputs, {:?}, and give one number",
            generator.output()
        );
        let (pack, count) = (
            critic.inputs() / width,
            examples.train.map_or(examples.inputs.cells() / width, <[_]>::len),
        );
        ensure!(count >= pack, Input, "there must be at least {pack} examples to learn from");
        let packs = (training.batch.min(count) / pack).max(1);
        let (batch, examples) =
            (packs * pack, Examples { targets: &[], validation: &[], ..examples });
        let feed = Feed::new(&mut plan, examples, [generator.output(); 2], Loss::Squared, batch)?;
        let unaveraged = &Training { averaging: None, ..training.clone() };
        let (maker, judge) = (
            Store::new(&mut plan, generator, training, feed.controls()),
            Store::new(&mut plan, critic, unaveraged, feed.controls()),
        );

        let [first, second] =
            [(); 2].map(|()| plan.noise(feed.controls().seed, batch, generator.inputs()));
        let (zeros, ones) = (plan.like(first), plan.scalars([1.0; 2]));
        plan.map(ADD_NOISE, [zeros, first, second], ones, [first.into()]);
        let mut pass = maker.pass(&mut plan, batch);
        let fakes =
            pass.through(&generator.architecture().layers, generator.input_in(first, None))?;
        let back_through_generator = pass.into_backward();

        let judged = |plan: &mut Plan, x, verdicts: Vec<f32>| -> Result<_> {
            let mut pass = judge.pass(plan, verdicts.len());
            let y = pass.through(&critic.architecture().layers, x)?;
            let (backward, weights) =
                (pass.into_backward(), vec![(verdicts.len() as f32).recip(); verdicts.len()]);
            let [targets, weights] = [verdicts, weights].map(|own| plan.constants(own));
            let loss = Loss::Logistic.measure(plan, &y, targets, weights);
            plan.extend(backward);
            Ok(loss)
        };
        let both = plan.grid(2 * batch, width);
        feed.gather_inputs(&mut plan, both.rows(0..batch));
        plan.copy(fakes.cells.with_width(width), both.rows(batch..2 * batch));
        let critic_loss = judged(
            &mut plan,
            critic.input_in(both, None),
            [vec![REAL; packs], vec![0.0; packs]].concat(),
        )?;
        judge.descend(&mut plan, critic, unaveraged)?;
        let loss =
            judged(&mut plan, critic.input_in(fakes.cells, fakes.gradient), vec![1.0; packs])?;
        if let Some(gradient) = fakes.gradient.filter(|_| matching > 0.0) {
            match_moments(&mut plan, both, gradient.with_width(width), matching);
        }
        plan.extend(back_through_generator);
        maker.descend(&mut plan, generator, training)?;

        let (step, stores) = (plan.finish(), vec![(maker, generator), (judge, critic)]);
        Self::start(
            Setup { plan, feed, stores, step, losses: vec![loss, critic_loss], validation: None },
            training,
            seed,
        )
    }
}

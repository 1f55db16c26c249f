//! Training an autoencoder or a GAN, with checkpoints.

use gumption_core::{Error, Result, Run, ensure, random::SliceRandom};
use gumption_media::Layout;
use gumption_neural::{
    Device, Ending, Examples, History, Loss, Network, Optimiser, Pace, Schedule, Trainer, Training,
    Watcher,
};

use super::{
    Generative, Items, Material, Method,
    codec::Codec,
    designs::{self, Stack},
    rounded,
};

const CALIBRATION_ROWS: usize = 10_000;
const FEWEST_ITEMS: usize = 10;
const MOST_SIDE: usize = 128;
/// The pixels in a batch of pictures, so that the clock is read often enough.
const BATCH_PIXELS: usize = 1 << 17;
const MOST_HELD_OUT: usize = 2000;
/// The weight of a generator's loss on moments, and the most outputs for which that is worth its cost.
const MATCHING: f32 = 10.0;
const MOST_MATCHED: usize = 1024;

/// The choices in training. The layers depend on these and the data alone, so a checkpoint suits any budget.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The kind of network.
    pub method: Method,
    /// The length of an autoencoder's code, or of the noise that a generator starts from.
    pub code: Option<usize>,
    /// The passes over the data. Without it, the schedule is fitted to the deadline.
    pub epochs: Option<u32>,
    /// The learning rate.
    pub rate: Option<f32>,
    /// Columns to leave out.
    pub ignore: Vec<String>,
    /// Where it is trained.
    pub device: Device,
}

/// What training came to.
#[derive(Debug, Clone)]
pub struct Trained {
    /// The model.
    pub model: Generative,
    /// Its losses.
    pub history: History,
    /// The items that an autoencoder did not learn from, ascending.
    pub held_out: Vec<u32>,
    /// The columns that are left out, each with what it is.
    pub set_aside: Vec<(String, &'static str)>,
}

fn training(options: &Options, material: &Material, count: usize) -> Training {
    let are_pictures = matches!(material, Material::Pictures(_));
    let is_gan = options.method == Method::Gan;
    let batch = match material {
        Material::Pictures(own) => (BATCH_PIXELS / (own.height * own.width)).min(64),
        Material::Rows(_) => {
            (count / 4).next_power_of_two().clamp(16, if is_gan { 128 } else { 256 })
        }
    };
    let steps = match (is_gan, are_pictures) {
        (true, true) => 100_000.min(400 * count),
        (true, false) => (1000 * count / batch).clamp(4000, 20_000),
        (false, _) => (200 * count / batch).clamp(2000, 50_000),
    };
    let common = Training {
        batch,
        epochs: options.epochs.unwrap_or(steps.div_ceil(count.div_ceil(batch)) as u32),
        pace: if options.epochs.is_some() { Pace::Fixed } else { Pace::Timed },
        schedule: Schedule::Linear,
        device: options.device,
        ..Training::default()
    };
    match is_gan {
        true => {
            let optimiser = Optimiser::adam(if are_pictures { 0.5 } else { 0.0 }, 0.99);
            Training {
                optimiser,
                rate: options.rate.unwrap_or(if are_pictures { 1e-3 } else { 3e-3 }),
                averaging: Some(0.02),

                ..common
            }
        }
        // Its patience never runs out, and only makes it keep the best epoch.
        false => Training {
            loss: Loss::Squared,
            rate: options.rate.unwrap_or(3e-3),
            warm_up: 0.03,
            weight_decay: 0.01,
            patience: Some(u32::MAX),
            ..common
        },
    }
}

/// Trains on the current thread pool. At the deadline or on cancelling, the model so far is returned.
pub fn train(items: &Items, options: &Options, watcher: &Watcher, run: &Run) -> Result<Trained> {
    let (count, is_gan) = (items.count(), options.method == Method::Gan);
    options.device.check()?;
    ensure!(options.code != Some(0), Usage, "the code must have at least one number");
    ensure!(
        count >= FEWEST_ITEMS,
        Input,
        "there are {count} examples, and training needs at least {FEWEST_ITEMS}"
    );
    let (material, set_aside) = match items {
        Items::Pictures(own) => {
            crate::check_side(&Layout::Pictures(own.layout), MOST_SIDE)?;
            (Material::Pictures(own.layout), Vec::new())
        }
        Items::Rows(table) => Codec::fit(table, &options.ignore, is_gan)
            .map(|(codec, set_aside)| (Material::Rows(codec), set_aside))?,
    };
    let code = options.code.unwrap_or(match &material {
        Material::Rows(codec) if !is_gan => codec.columns().len().div_ceil(4).min(32),
        Material::Rows(codec) => (2 * codec.columns().len()).clamp(16, 128),
        Material::Pictures(_) => {
            if is_gan {
                64
            } else {
                32
            }
        }
    });
    let (stacks, encoder_layers): (Vec<Stack>, _) = match &material {
        Material::Rows(codec) if is_gan => (designs::row_pair(codec, code).into(), 0),
        Material::Pictures(layout) if is_gan => {
            (designs::picture_pair(rounded(*layout), code).into(), 0)
        }
        Material::Rows(codec) => designs::row_autoencoder(codec, code),
        Material::Pictures(layout) => designs::picture_autoencoder(rounded(*layout), code),
    };
    let networks: Vec<Network> = (0..)
        .zip(stacks)
        .map(|(at, (input, layers))| Network::new(&input, layers, run.seed().wrapping_add(at)))
        .collect::<Result<_>>()?;

    let mut places = Vec::from_iter(0..count as u32);
    places.shuffle(&mut run.rng(2));
    let (held_out, train) =
        places.split_at_mut(if is_gan { 0 } else { (count / 8).min(MOST_HELD_OUT) });
    held_out.sort_unstable();
    let (coded, training) =
        (material.encode(items, run)?, training(options, &material, train.len()));
    let examples =
        Examples { train: Some(train), validation: held_out, ..Examples::new(coded.inputs(), &[]) };
    let matches_moments = matches!(items, Items::Rows(_)) && material.width() <= MOST_MATCHED;
    let matching = if matches_moments { MATCHING } else { 0.0 };
    let mut trainer = match &networks[..] {
        [generator, critic] => {
            Trainer::adversarial(generator, critic, examples, &training, matching, run.seed())?
        }
        _ => Trainer::new(&networks[0], examples, &training, run.seed())?,
    };
    let ending = trainer.finish_watched(watcher, run)?;
    let (history, network) = (trainer.history().clone(), trainer.network()?);
    let has_learned = ending != Ending::Diverged || !history.epochs.is_empty();
    ensure!(
        has_learned,
        Unsupported,
        "the loss diverged in the first epoch\nhelp: lower the learning rate"
    );
    if history.steps == 0 {
        return Err(Error::Stopped);
    }
    let mut model = Generative {
        method: options.method,
        material,
        network,
        encoder_layers,
        usual_scores: Vec::new(),
    };
    if is_gan && matches!(items, Items::Rows(_)) {
        let run = Run::seeded(!run.seed());
        let outputs = model.draw(CALIBRATION_ROWS, &run)?;
        if let Material::Rows(codec) = &mut model.material {
            codec.calibrate(&outputs, &mut run.rng(0));
        }
    } else if !is_gan {
        model.usual_scores = model.encode(&items.select(held_out), &Run::default())?.scores;
        model.usual_scores.sort_unstable_by(f64::total_cmp);
    }
    Ok(Trained { model, history, held_out: held_out.to_vec(), set_aside })
}

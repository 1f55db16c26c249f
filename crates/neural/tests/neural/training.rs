use std::time::Duration;

use gumption_core::{Run, random};
use gumption_neural::{
    Activation, Device, Ending, Examples, Inputs, Layer, Loss, Network, Optimiser, Pace, Schedule,
    Trainer, Training, Window,
};

/// Points, and a noisy product of their coordinates.
fn products(count: usize) -> (Vec<f32>, Vec<f32>) {
    let rng = &mut random::generator(1);
    let x: Vec<f32> = (0..2 * count).map(|_| random::normal(rng) as f32).collect();
    let y = x.chunks(2).map(|own| own[0] * own[1] + 0.3 * random::normal(rng) as f32).collect();
    (x, y)
}

fn network() -> Network {
    let layers = vec![
        Layer::dense(32),
        Layer::BatchNorm,
        Activation::Gelu.into(),
        Layer::Dropout(0.02),
        Layer::dense(1),
    ];
    Network::new(&[2], layers, 0).unwrap()
}

fn regression() -> Training {
    Training {
        loss: Loss::Squared,
        rate: 0.02,
        schedule: Schedule::Cosine,
        batch: 32,
        epochs: 20,
        ..Training::default()
    }
}

#[test]
fn a_checkpoint_from_any_step_resumes_exactly() {
    let ((x, y), network, run) = (products(200), network(), Run::default());
    let examples = Examples { validation: &[0, 1, 2], ..Examples::new(Inputs::Numbers(&x), &y) };
    let training = Training { averaging: Some(0.1), clip: Some(1.0), ..regression() };
    let mut whole = Trainer::new(&network, examples.clone(), &training, 5).unwrap();
    assert_eq!(whole.finish(&run), Ok(Ending::Finished));
    assert!(whole.history().epochs[19].loss < whole.history().epochs[0].loss / 2.0);
    for step in [0, 7, 10, 139] {
        let mut first = Trainer::new(
            &network,
            examples.clone(),
            &Training { step_limit: Some(step), ..training.clone() },
            5,
        )
        .unwrap();
        assert_eq!(first.finish(&run), Ok(Ending::Stopped));
        let (checkpoint, mut second) = (
            first.checkpoint().unwrap(),
            Trainer::new(&network, examples.clone(), &training, 5).unwrap(),
        );
        second.resume(&checkpoint).unwrap();
        second.finish(&run).unwrap();
        assert!(
            second.network() == whole.network() && second.history() == whole.history(),
            "from step {step}"
        );
        let error = Trainer::new(&network, examples.clone(), &training, 6)
            .unwrap()
            .resume(&checkpoint)
            .unwrap_err();
        assert!(error.to_string().contains("another seed"));
    }
}

#[test]
fn divergence_is_reported_and_the_last_good_weights_are_kept() {
    let ((x, y), run) = (products(64), Run::default());
    let network = Network::new(&[2], vec![Layer::dense(8), Layer::dense(1)], 0).unwrap();
    // The rate rises through the whole run, until it is too high.
    let optimiser = Optimiser::Sgd { momentum: 0.0, nesterov: false };
    let training = Training { optimiser, rate: 3.0, warm_up: 0.99, epochs: 50, ..regression() };
    let (mut trainer, mut good) = (
        Trainer::new(&network, Examples::new(Inputs::Numbers(&x), &y), &training, 0).unwrap(),
        None,
    );
    while trainer.epoch(&run).unwrap().is_none() {
        good = trainer.network().ok();
    }
    assert_eq!(trainer.history().ending, Some(Ending::Diverged));
    assert!(trainer.history().warning().unwrap().contains("last good weights"));
    assert!(good.is_some() && trainer.network().ok() == good);
}

#[test]
fn early_stopping_returns_the_epoch_with_the_least_validation_loss() {
    let ((x, y), network, rows) = (products(240), network(), Vec::from_iter(0..240));
    let examples = Examples {
        train: Some(&rows[..30]),
        validation: &rows[30..],
        ..Examples::new(Inputs::Numbers(&x), &y)
    };
    let mut trainer = Trainer::new(
        &network,
        examples,
        &Training { patience: Some(5), epochs: 2000, ..regression() },
        0,
    )
    .unwrap();
    assert_eq!(trainer.finish(&Run::default()), Ok(Ending::Converged));
    let losses: Vec<f64> =
        trainer.history().epochs.iter().filter_map(|epoch| epoch.validation_loss).collect();
    let predicted =
        trainer.network().unwrap().predict(&x[60..], Device::Cpu, &Run::default()).unwrap();
    let loss =
        predicted.iter().zip(&y[30..]).map(|(a, b)| f64::from(a - b).powi(2)).sum::<f64>() / 210.0;
    assert!(
        (loss - losses[losses.len() - 6]).abs() < 1e-5
            && losses.iter().all(|own| *own > loss - 1e-5),
        "{loss}, {losses:?}"
    );
}

#[test]
fn a_schedule_fitted_to_the_clock_can_be_repeated_without_it() {
    let ((x, y), network) = (products(200), network());
    let (examples, endless) =
        (Examples::new(Inputs::Numbers(&x), &y), Training { epochs: u32::MAX, ..regression() });
    let mut timed = Trainer::new(
        &network,
        examples.clone(),
        &Training { pace: Pace::Timed, ..endless.clone() },
        0,
    )
    .unwrap();
    timed.finish(&Run::default().within(Duration::from_millis(300))).unwrap();
    let history = timed.history().clone();
    let recorded =
        Training { pace: Pace::Recorded(history.pace), step_limit: Some(history.steps), ..endless };
    let mut again = Trainer::new(&network, examples, &recorded, 0).unwrap();
    again.finish(&Run::default()).unwrap();
    assert!(again.network() == timed.network());
}

#[test]
fn windows_and_bytes_feed_the_same_examples_as_numbers() {
    let bytes: Vec<u8> = (0..60u32).map(|at| (at * 37 % 256) as u8).collect();
    let windows: Vec<Window> = (0..9).map(|at| Window { start: 3 * at, slack: 0 }).collect();
    let numbers: Vec<f32> = windows
        .iter()
        .flat_map(|own| &bytes[2 * own.start as usize..][..8])
        .map(|&own| f32::from(own) / 255.0)
        .collect();
    let network = Network::new(&[4, 2], vec![Layer::dense(2)], 0).unwrap();
    let cut = Examples { windows: Some(&windows), ..Examples::new(Inputs::Bytes(&bytes), &[]) };
    let [first, second] = [cut, Examples::new(Inputs::Numbers(&numbers), &[])].map(|examples| {
        let mut trainer =
            Trainer::new(&network, examples, &Training { batch: 4, ..regression() }, 0).unwrap();
        trainer.finish(&Run::default()).and_then(|_| trainer.network()).unwrap()
    });
    assert!(first == second && first != network);
}

#[test]
fn bad_examples_are_refused_by_place() {
    let network = Network::new(&[2], vec![Layer::dense(3)], 0).unwrap();
    let error = |x: &[f32], y: &[f32]| {
        Trainer::new(&network, Examples::new(Inputs::Numbers(x), y), &Training::default(), 0)
            .err()
            .unwrap()
            .to_string()
    };
    assert_eq!(
        error(&[0.0, 0.0, f32::NAN, 0.0], &[0.0; 2]),
        "an input in row 2 is missing or infinite"
    );
    assert!(error(&[0.0; 4], &[0.0, 3.0]).starts_with("the class in row 2 is 3"));
    assert_eq!(error(&[0.0; 4], &[0.0]), "2 examples need 2 targets, and there are 1");
}

#[test]
fn safetensors_hold_the_whole_network() {
    let (network, mut other) = (network(), Network::new(&[2], vec![Layer::dense(32)], 0).unwrap());
    let bytes = network.to_safetensors();
    assert!(Network::from_safetensors(&bytes).unwrap() == network);
    assert!(
        other
            .load_safetensors(&bytes)
            .unwrap_err()
            .to_string()
            .contains("no layer has a place for tensor `1.bias`")
    );
    assert!(Network::from_safetensors(&bytes[..bytes.len() - 1]).is_err());
}

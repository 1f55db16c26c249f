use gumption_core::{Run, Threads, random};
use gumption_neural::{
    Activation, Device, Layer, Loss, Network,
    devices::{Sample, relative_difference},
};

fn loss(sample: &Sample, network: &Network, inputs: &[f32]) -> f64 {
    network.gradients(inputs, &sample.targets, sample.training.loss, Device::Cpu).unwrap().loss
}

/// Compares the slope along a direction near the gradient with central differences. One of several
/// step sizes must agree, as a long step may cross a kink and a short one drowns in rounding.
fn assert_slope(what: &str, cells: &[f32], gradient: &[f32], loss_at: impl Fn(Vec<f32>) -> f64) {
    let (rng, length) =
        (&mut random::generator(3), |own: &[f32]| own.iter().map(|a| a * a).sum::<f32>().sqrt());
    let noise: Vec<f32> = cells.iter().map(|_| random::normal(rng) as f32).collect();
    let (size, spread) = (length(gradient).max(1e-4), length(&noise));
    let direction: Vec<f32> =
        gradient.iter().zip(&noise).map(|(own, noise)| own / size + 0.7 * noise / spread).collect();
    let expected: f64 = direction.iter().zip(gradient).map(|(a, b)| f64::from(a * b)).sum();
    let slopes = [0.03, 0.01, 0.003, 0.001].map(|step: f32| {
        let moved = |by: f32| {
            loss_at(cells.iter().zip(&direction).map(|(cell, along)| cell + by * along).collect())
        };
        (moved(step) - moved(-step)) / f64::from(2.0 * step)
    });
    let agrees = |slope: &f64| (slope - expected).abs() <= 2e-3 * f64::from(size) + 4e-6;
    assert!(
        slopes.iter().any(agrees),
        "{what}: {expected} by backpropagation, {slopes:?} by differences"
    );
}

#[test]
fn every_layer_and_loss_agrees_with_finite_differences() {
    for sample in [2, 37].into_iter().flat_map(Sample::of_every_part) {
        let Sample { name, network, inputs, targets, training } = &sample;
        let found = network.gradients(inputs, targets, training.loss, Device::Cpu).unwrap();
        if name != "embedding" {
            assert_slope(&format!("{name}, inputs"), inputs, &found.inputs, |moved| {
                loss(&sample, network, &moved)
            });
        }
        for (tensor, (_, cells)) in network.weights() {
            assert_slope(
                &format!("{name}, {tensor}"),
                &cells,
                &found.weights[&tensor].1,
                |moved| {
                    let (mut network, mut weights) = (network.clone(), network.weights());
                    weights.get_mut(&tensor).unwrap().1 = moved;
                    network.set_weights(&weights).unwrap();
                    loss(&sample, &network, inputs)
                },
            );
        }
    }
}

#[test]
fn work_dealt_into_lanes_gives_the_mean_of_its_examples_on_any_threads() {
    let is_by_example = |own: &Sample| {
        !["batch norm", "Gumbel softmax", "dropout", "noise", "jitter"].contains(&&*own.name)
    };
    for sample in Sample::of_every_part(3100).into_iter().chain(Sample::of_usual_networks()) {
        let Sample { name, network, inputs, targets, training } = &sample;
        let of = |inputs: &[f32], targets: &[f32]| -> Vec<f32> {
            let found = network.gradients(inputs, targets, training.loss, Device::Cpu).unwrap();
            found.weights.into_values().flat_map(|own| own.1).collect()
        };
        let [whole, again] = [1, 3]
            .map(|threads| Threads::new(Some(threads)).unwrap().install(|| of(inputs, targets)));
        assert!(whole == again, "{name} depends on the threads");
        if is_by_example(&sample) {
            let (parts, mut mean) = (training.batch / 4, vec![0.0; whole.len()]);
            for (inputs, targets) in
                inputs.chunks(inputs.len() / parts).zip(targets.chunks(targets.len() / parts))
            {
                mean.iter_mut()
                    .zip(of(inputs, targets))
                    .for_each(|(mean, own)| *mean += own / parts as f32);
            }
            assert!(relative_difference(&mean, &whole) < 1e-4, "{name}");
        }
    }
}

#[test]
fn random_layers_draw_what_they_say_and_only_in_training() {
    let through = |input: &[usize], layer: Layer, inputs: &[f32]| {
        let network = Network::new(input, vec![layer], 0).unwrap();
        assert_eq!(network.predict(inputs, Device::Cpu, &Run::default()).unwrap(), inputs);
        network.gradients(inputs, inputs, Loss::Squared, Device::Cpu).unwrap().outputs
    };
    let mean = |cells: &[f32], term: fn(f32) -> f32| {
        cells.iter().map(|&own| term(own)).sum::<f32>() / cells.len() as f32
    };
    let dropped = through(&[100], Layer::Dropout(0.25), &[1.0; 40_000]);
    assert!(
        (mean(&dropped, |own| f32::from(own == 0.0)) - 0.25).abs() < 0.01
            && (mean(&dropped, |own| own) - 1.0).abs() < 0.01
    );
    let noise = through(&[100], Layer::Noise(2.0), &[0.0; 40_000]);
    assert!(
        mean(&noise, |own| own).abs() < 0.03 && (mean(&noise, |own| own * own) - 4.0).abs() < 0.1
    );

    let dot: Vec<f32> = (0..45).map(|at| f32::from(at == 2 * 9 + 2)).collect();
    let moved = through(&[5, 9, 1], Layer::Jitter { shift: 1, mirror: true }, &dot.repeat(500));
    let places: std::collections::BTreeSet<_> =
        (0..moved.len()).filter(|&at| moved[at] == 1.0).map(|at| (at % 45 / 9, at % 9)).collect();
    assert_eq!(
        Vec::from_iter(places),
        Vec::from_iter((1..4).flat_map(|row| [1, 2, 3, 5, 6, 7].map(|column| (row, column))))
    );
}

#[test]
fn activations_stay_finite_far_from_zero() {
    let inputs = [-1e30, -200.0, -0.0, 1e-30, 200.0, 1e18];
    for activation in Activation::ALL {
        let found = Network::new(&[6], vec![activation.into()], 0)
            .unwrap()
            .gradients(&inputs, &[1.0; 6], Loss::Linear, Device::Cpu)
            .unwrap();
        assert!(
            found.outputs.iter().chain(&found.inputs).all(|own| own.is_finite()),
            "{activation:?}: {found:?}"
        );
    }
}

#[test]
fn a_layer_that_cannot_take_its_input_is_named() {
    let error = |input: &[usize], layers| Network::new(input, layers, 0).unwrap_err().to_string();
    assert_eq!(
        error(&[4], vec![Layer::dense(3), Layer::residual(vec![Layer::max_pool(2)])]),
        "layer 1.0 (max_pool), given [3]: it needs [steps, channels] or [height, width, channels]"
    );
    assert!(
        error(&[4], vec![Layer::residual(vec![Layer::dense(5)])])
            .contains("its layers give [5] and its shortcut [4]")
    );
    assert!(error(&[4], vec![Layer::dense(0)]).contains("zero"));
    assert!(error(&[1 << 20], vec![Layer::dense(1 << 20)]).contains("limit"));
    assert!(error(&[2, 2, 1], vec![Layer::Upsample(usize::MAX)]).contains("limit"));
}

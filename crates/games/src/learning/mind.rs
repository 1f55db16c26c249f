//! A network laid out to judge one position after another.
//!
//! Positions that a search meets in turn differ in a few features, so the first layer's sums are
//! updated and not made anew, as in Nasu's NNUE. Later layers skip the units that are at zero.

use gumption_core::{Error, Result, ensure, vectorized};
use gumption_model::file;
use gumption_neural::{Activation, Layer, Network};
use serde::{Deserialize, Serialize, Serializer};

use crate::{Learnable, game::sign};

const LANES: usize = 16;
/// After so many updates the sums are made anew, before rounding can add up.
const MOST_UPDATES: u32 = 256;

type Block = [f32; LANES];

/// Dense layers with ReLU between them. The last output is the log odds of winning, and any
/// others are those of each move.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(try_from = "Network")]
pub struct Mind {
    network: Network,
    layers: Vec<Dense>,
}

#[derive(Debug, Clone, PartialEq)]
struct Dense {
    biases: Vec<Block>,
    /// For each input, as many blocks as `biases` has.
    weights: Vec<Block>,
}

impl Mind {
    pub(super) fn blank(
        inputs: usize,
        hidden: &[usize],
        outputs: usize,
        seed: u64,
    ) -> Result<Self> {
        Network::new(&[inputs], layers(hidden.iter().copied().chain([outputs])), seed)?.try_into()
    }

    /// The network itself.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// Whether it rates moves as well as positions.
    pub fn rates_moves(&self) -> bool {
        self.network.outputs() > 1
    }
}

fn layers(widths: impl Iterator<Item = usize>) -> Vec<Layer> {
    widths.flat_map(|width| [Activation::Relu.into(), Layer::dense(width)]).skip(1).collect()
}

impl TryFrom<Network> for Mind {
    type Error = Error;

    fn try_from(network: Network) -> Result<Self> {
        let (own, tensors) = (network.architecture(), network.weights());
        let widths = own.layers.iter().filter_map(|layer| match layer {
            Layer::Dense { units, .. } => Some(*units),
            _ => None,
        });
        let is_plain =
            own.input.len() == 1 && !own.layers.is_empty() && own.layers == layers(widths);
        ensure!(is_plain, Input, "a game's network must be dense layers with ReLU between them");
        let dense = |at: usize| {
            let [weights, biases] =
                ["weight", "bias"].map(|own| &tensors[&format!("{at}.{own}")].1);
            let (blocks, inputs) = (biases.len().div_ceil(LANES), weights.len() / biases.len());
            let blank = |rows| vec![[0.0; LANES]; rows * blocks];
            let mut dense = Dense { biases: blank(1), weights: blank(inputs) };
            dense.biases.as_flattened_mut()[..biases.len()].copy_from_slice(biases);
            for (unit, row) in weights.chunks(inputs).enumerate() {
                let column = dense.weights.as_flattened_mut()[unit..].iter_mut();
                column.step_by(blocks * LANES).zip(row).for_each(|(own, weight)| *own = *weight);
            }
            dense
        };
        Ok(Self { layers: (0..own.layers.len()).step_by(2).map(dense).collect(), network })
    }
}

impl Serialize for Mind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.network.serialize(serializer)
    }
}

/// A [`Mind`] at work, which remembers the last position that it saw.
pub struct Adviser<'a> {
    mind: &'a Mind,
    features: Vec<f32>,
    last: Vec<f32>,
    updates: u32,
    /// For each layer, before ReLU.
    sums: Vec<Vec<Block>>,
    terms: Vec<(u32, f32)>,
}

impl<'a> Adviser<'a> {
    /// Fails unless the network has the shape that the game needs.
    pub fn new(mind: &'a Mind, game: &impl Learnable) -> Result<Self> {
        let (inputs, outputs) = (mind.network.inputs(), mind.network.outputs());
        let fits = inputs == width(game) && [0, game.move_codes()].contains(&(outputs - 1));
        ensure!(fits, Input, "the network was trained on other features or moves");
        let sums = Vec::from_iter(mind.layers.iter().map(|own| own.biases.clone()));
        let widest = sums.iter().map(|own| own.len() * LANES).fold(inputs, usize::max);
        let (last, terms) = (vec![0.0; inputs], vec![(0, 0.0); widest + LANES]);
        Ok(Self { mind, features: Vec::new(), last, updates: 0, sums, terms })
    }

    /// Player 0's share of the stakes, from -1 to 1.
    pub fn prospects(&mut self, game: &impl Learnable) -> Result<f64> {
        let odds = self.think(game)?;
        Ok(sign(game.viewer()) * f64::from(2.0 * chance(odds[odds.len() - 1]) - 1.0))
    }

    /// The network's outputs.
    pub(super) fn think(&mut self, game: &impl Learnable) -> Result<&[f32]> {
        self.features.clear();
        game.features(&mut self.features);
        self.respond()
    }

    fn respond(&mut self) -> Result<&[f32]> {
        ensure!(self.features.len() == self.last.len(), Input, "the number of features varies");
        self.updates += 1;
        if self.updates.is_multiple_of(MOST_UPDATES) {
            self.last.fill(0.0);
            self.sums[0].copy_from_slice(&self.mind.layers[0].biases);
        }
        forward(&self.mind.layers, &self.features, &self.last, &mut self.sums, &mut self.terms);
        std::mem::swap(&mut self.features, &mut self.last);
        let outputs = &self.sums[self.sums.len() - 1].as_flattened()[..self.mind.network.outputs()];
        file::intact(outputs.iter().all(|own| own.is_finite()), "its network overflows")?;
        Ok(outputs)
    }
}

pub(super) fn chance(log_odds: f32) -> f32 {
    1.0 / (1.0 + gumption_core::simd::exp(-log_odds.max(-20.0)))
}

/// The number of a game's features.
pub(super) fn width(game: &impl Learnable) -> usize {
    let mut features = Vec::new();
    game.features(&mut features);
    features.len()
}

vectorized! {
    fn forward(
        layers: &[Dense],
        features: &[f32],
        last: &[f32],
        sums: &mut [Vec<Block>],
        terms: &mut [(u32, f32)],
    ) {
        let mut count = 0;
        for (chunk, (now, before)) in features.chunks(64).zip(last.chunks(64)).enumerate() {
            let differences = now.iter().zip(before).enumerate();
            let mut changed = differences.fold(0u64, |all, (at, (a, b))| all | u64::from(a != b) << at);
            while changed != 0 {
                let at = changed.trailing_zeros() as usize;
                terms[count] = ((64 * chunk + at) as u32, now[at] - before[at]);
                (count, changed) = (count + 1, changed & (changed - 1));
            }
        }
        add_rows(&layers[0].weights, &terms[..count], &mut sums[0]);
        for (at, layer) in layers.iter().enumerate().skip(1) {
            count = 0;
            for (unit, &sum) in sums[at - 1].as_flattened().iter().enumerate() {
                terms[count] = (unit as u32, sum);
                count += usize::from(sum > 0.0);
            }
            sums[at].copy_from_slice(&layer.biases);
            add_rows(&layer.weights, &terms[..count], &mut sums[at]);
        }
    }
}

/// Adds multiples of some rows, to four blocks at a time so that the sums stay in registers.
#[inline(always)]
fn add_rows(weights: &[Block], terms: &[(u32, f32)], sums: &mut [Block]) {
    #[inline(always)]
    fn add<const N: usize>(
        weights: &[Block],
        stride: usize,
        terms: &[(u32, f32)],
        sums: &mut [Block; N],
    ) {
        let mut held = *sums;
        for &(row, factor) in terms {
            let row = &weights[row as usize * stride..][..N];
            for (sum, weight) in held.as_flattened_mut().iter_mut().zip(row.as_flattened()) {
                *sum += factor * weight;
            }
        }
        *sums = held;
    }
    let stride = sums.len();
    let (fours, rest) = sums.as_chunks_mut::<4>();
    for (at, four) in fours.iter_mut().enumerate() {
        add(&weights[4 * at..], stride, terms, four);
    }
    for (at, one) in rest.iter_mut().enumerate() {
        add(&weights[4 * fours.len() + at..], stride, terms, std::array::from_mut(one));
    }
}

#[cfg(test)]
mod tests {
    use gumption_core::random::generator;
    use gumption_neural::Device;

    use super::*;
    use crate::{Backgammon, Game, Turn, random_move};

    #[test]
    fn updated_sums_give_the_outputs_of_the_network() {
        let (start, mut rng) = (Backgammon::default(), generator(1));
        for hidden in [&[][..], &[80], &[128, 37]] {
            let mind = Mind::blank(width(&start), hidden, 1, 3).unwrap();
            let mut adviser = Adviser::new(&mind, &start).unwrap();
            let (mut runner, mut game) = (mind.network.runner(1, Device::Cpu).unwrap(), start);
            for _ in 0..3 * MOST_UPDATES {
                let (mut features, mut wanted) = (Vec::new(), [0.0]);
                game.features(&mut features);
                runner.run(&features, &mut wanted).unwrap();
                assert!((adviser.think(&game).unwrap()[0] - wanted[0]).abs() < 1e-4);
                game.play(random_move(&game, &mut rng, &mut Vec::new()));
                game = if matches!(game.turn(), Turn::Over(_)) { start } else { game };
            }
        }
    }

    #[test]
    fn other_layers_are_refused() {
        let layers = vec![Layer::dense(3), Activation::Tanh.into(), Layer::dense(1)];
        assert!(Mind::try_from(Network::new(&[2], layers, 0).unwrap()).is_err());
    }
}

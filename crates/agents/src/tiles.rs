//! Tile coding: an observation as one cell in each of several shifted grids.
//!
//! Sutton and Barto (2018), section 9.5.4, with odd displacements. Half the tilings cut up to six
//! axes at once, and the rest cut two or three, which generalises faster. Too many cells are
//! hashed. A table is the case of one tiling. All the tilings are worked out as one vector.

use gumption_core::{
    Error, Result, ensure,
    random::{self, Rng, SliceRandom},
    vectorized,
};
use serde::{Deserialize, Serialize};

use crate::{Extent, spec::MOST_LEVELS};

/// A tile is 2 to this power units wide.
const FINE: u32 = 10;
const HASHED_BITS: u32 = 17;
const MOST_JOINT: usize = 6;
/// A tiling of more axes than this has tiles twice as wide, or few would be visited twice.
const MOST_FINE: usize = 4;

/// How observations are cut up.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tiling {
    pub extents: Vec<Extent>,
    pub tilings: u32,
    /// The tiles along a range.
    pub tiles: u32,
}

/// A [`Tiling`] that is ready for use.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Tiling", into = "Tiling")]
pub(crate) struct Coder {
    pub tiling: Tiling,
    /// The number of cells.
    pub size: usize,
    /// For each axis: its least value, the units in 1, and the most units.
    rulers: Vec<[f32; 3]>,
    /// For each axis and tiling.
    offsets: Vec<u32>,
    /// As powers of two.
    widths: Vec<u32>,
    strides: Vec<u32>,
    bases: Vec<u32>,
    shift: u32,
}

impl From<Coder> for Tiling {
    fn from(coder: Coder) -> Self {
        coder.tiling
    }
}

impl TryFrom<Tiling> for Coder {
    type Error = Error;

    fn try_from(tiling: Tiling) -> Result<Self> {
        let Tiling { ref extents, tilings, tiles } = tiling;
        ensure!((1..=256).contains(&tilings), Usage, "there may be 1 to 256 tilings");
        ensure!((1..=1024).contains(&tiles), Usage, "there may be 1 to 1024 tiles");
        ensure!(
            (1..=1024).contains(&extents.len()),
            Unsupported,
            "tiles suit a few numbers, and an observation has {}\nhelp: use the method dqn",
            extents.len()
        );
        ensure!(extents.iter().all(|own| own.is_sound()), Input, "an axis has no extent");
        let (count, mut rng) = (tilings as usize, random::generator(0));
        let [mut offsets, mut widths, mut strides] =
            [0; 3].map(|own| vec![own; extents.len() * count]);
        let (mut bases, mut size, mut deck) = (Vec::new(), 0usize, Vec::new());
        for layer in 0..count {
            let joint = match layer % 4 {
                _ if count == 1 => extents.len(),
                0 | 2 => MOST_JOINT,
                1 => 3,
                _ => 2,
            };
            // Axes are dealt from a deck, so that each is used about as often as the next.
            let mut axes = Vec::new();
            while axes.len() < joint.min(extents.len()) {
                if deck.is_empty() {
                    deck.extend(0..extents.len());
                    deck.shuffle(&mut rng);
                }
                axes.extend(deck.pop().filter(|own| !axes.contains(own)));
            }
            axes.sort_unstable();
            let (mut cells, coarse) = (1usize, u32::from(count > 1 && axes.len() > MOST_FINE));
            for &axis in axes.iter().rev() {
                let turn = (layer * (2 * axis + 1)) % count;
                let (fine, offset, along) = match extents[axis] {
                    Extent::Levels(levels) => (0, 0, levels),
                    Extent::Range(..) => (
                        FINE + coarse,
                        (turn << (FINE + coarse)) / count,
                        tiles.div_ceil(1 << coarse) + u32::from(count > 1),
                    ),
                };
                offsets[axis * count + layer] = offset as u32;
                widths[axis * count + layer] = fine;
                strides[axis * count + layer] = cells.min(MOST_LEVELS) as u32;
                cells = cells.saturating_mul(along as usize);
            }
            bases.push(size as u32);
            size = size.saturating_add(cells);
        }
        let mut shift = 0;
        if size > if count == 1 { MOST_LEVELS } else { 1 << HASHED_BITS } {
            let used = strides.iter_mut().filter(|own| **own > 0);
            used.chain(&mut bases).for_each(|own| *own = rng.random::<u32>() | 1);
            (size, shift) = (1 << HASHED_BITS, 32 - HASHED_BITS);
        }
        let ruler = |own: &Extent| match *own {
            Extent::Levels(levels) => [0.0, 1.0, (levels - 1) as f32],
            Extent::Range(low, high) => {
                let units = (tiles << FINE) as f32;
                [low, units / (high - low).max(1e-30), units - 1.0]
            }
        };
        let rulers = extents.iter().map(ruler).collect();
        Ok(Self { tiling, size, rulers, offsets, widths, strides, bases, shift })
    }
}

impl Coder {
    /// Room for the cells of one observation.
    pub fn blank(&self) -> Vec<u32> {
        vec![0; self.bases.len()]
    }

    /// Writes an observation's cell in each tiling.
    #[inline]
    pub fn code(&self, observation: &[f32], cells: &mut [u32]) {
        match (&self.tiling.extents[..], &mut *cells) {
            ([Extent::Levels(levels)], [cell]) => *cell = (observation[0] as u32).min(levels - 1),
            _ => code_all(self, observation, cells),
        }
    }
}

vectorized! {
    fn code_all(coder: &Coder, observation: &[f32], cells: &mut [u32]) {
        cells.copy_from_slice(&coder.bases);
        let count = cells.len();
        for (axis, (&value, &[low, scale, most])) in observation.iter().zip(&coder.rulers).enumerate() {
            let units = ((value - low) * scale).min(most) as u32;
            let [offsets, widths, strides] = [&coder.offsets, &coder.widths, &coder.strides]
                .map(|own| &own[axis * count..][..count]);
            for at in 0..count {
                let place = (units + offsets[at]) >> widths[at];
                cells[at] = cells[at].wrapping_add(place.wrapping_mul(strides[at]));
            }
        }
        cells.iter_mut().for_each(|own| *own >>= coder.shift);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn near_observations_share_more_cells_and_none_leaves_the_table() {
        for axes in [1, 2, 4, 9] {
            let extents = vec![Extent::within(1.0); axes];
            let coder = Coder::try_from(Tiling { extents, tilings: 16, tiles: 8 }).unwrap();
            let cells = |value: f32| {
                let mut cells = coder.blank();
                coder.code(&vec![value; axes], &mut cells);
                assert!(cells.iter().all(|&own| (own as usize) < coder.size));
                cells
            };
            let shared =
                |value| cells(0.1).iter().zip(cells(value)).filter(|own| *own.0 == own.1).count();
            assert!(shared(0.11) > shared(0.2) && shared(0.7) == 0, "{axes}");
            assert_eq!((cells(1.0), cells(-1.0)), (cells(1e30), cells(-1e30)));
        }
    }
}

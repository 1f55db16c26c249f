//! An observation as the inputs of a network.

use gumption_core::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::{Extent, Spec};

const MOST_INPUTS: usize = 4096;
/// An input stays within this, however far the observation strays from its range.
const REACH: f32 = 10.0;

/// A range becomes -1 to 1, and each level an input of its own.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scale {
    extents: Vec<Extent>,
    /// Whether the extents are the digits of a single number.
    is_packed: bool,
}

impl Scale {
    /// `extents` are those of the spec, with limits.
    pub fn new(spec: &Spec, extents: Vec<Extent>) -> Result<Self> {
        let (is_packed, digits) = (!spec.digits.is_empty(), spec.digits.iter().copied());
        let extents = if is_packed { digits.map(Extent::Levels).collect() } else { extents };
        let scale = Self { extents, is_packed };
        ensure!(
            scale.width() <= MOST_INPUTS,
            Unsupported,
            "a network would need {} inputs, and may have {MOST_INPUTS}",
            scale.width()
        );
        Ok(scale)
    }

    pub fn width(&self) -> usize {
        let width =
            |own: &Extent| if let Extent::Levels(count) = *own { count as usize } else { 1 };
        self.extents.iter().map(width).sum()
    }

    pub fn fits(&self, spec: &Spec) -> bool {
        (self.is_packed || self.extents.len() == spec.axes.len())
            && self.extents.iter().all(|own| own.is_sound() && own.is_bounded())
    }

    /// Fills the first [`Scale::width`] inputs.
    #[inline]
    pub fn write(&self, observation: &[f32], inputs: &mut [f32]) {
        let (mut at, mut rest) = (0, observation[0] as u32);
        for (axis, &extent) in self.extents.iter().enumerate().rev() {
            let value = observation[if self.is_packed { 0 } else { axis }];
            match extent {
                Extent::Range(low, high) => {
                    let scaled = (2.0 * value - low - high) / (high - low).max(1e-30);
                    (inputs[at], at) = (scaled.clamp(-REACH, REACH), at + 1);
                }
                Extent::Levels(count) => {
                    let level = if self.is_packed { rest } else { value as u32 } % count;
                    inputs[at..][..count as usize].fill(0.0);
                    inputs[at + level as usize] = 1.0;
                    (at, rest) = (at + count as usize, rest / count);
                }
            }
        }
    }
}

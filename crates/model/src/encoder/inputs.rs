//! An encoder's list of inputs, which for a matrix without names is written out only on demand:
//! naming twenty thousand columns can take longer than learning from them.

use std::{
    ops::{Deref, DerefMut},
    sync::OnceLock,
};

use gumption_table::default_name;

use super::{Encoding, Input};

#[derive(Debug, Clone, Default)]
pub struct Inputs {
    /// How many there are and their one encoding, if they have the default names.
    numbered: Option<(usize, Encoding)>,
    listed: OnceLock<Vec<Input>>,
}

impl Inputs {
    pub fn numbered(count: usize, encoding: Encoding) -> Self {
        Self { numbered: Some((count, encoding)), listed: OnceLock::new() }
    }

    pub fn numbered_count(&self) -> Option<usize> {
        self.numbered.as_ref().map(|numbered| numbered.0)
    }
}

impl Deref for Inputs {
    type Target = Vec<Input>;

    fn deref(&self) -> &Vec<Input> {
        self.listed.get_or_init(|| {
            let Some((count, encoding)) = &self.numbered else { return Vec::new() };
            let input = |at| Input { column: default_name(at), encoding: encoding.clone() };
            (0..*count).map(input).collect()
        })
    }
}

impl DerefMut for Inputs {
    fn deref_mut(&mut self) -> &mut Vec<Input> {
        let _ = Self::deref(self);
        self.numbered = None;
        self.listed.get_mut().expect("they have just been listed")
    }
}

impl From<Vec<Input>> for Inputs {
    fn from(inputs: Vec<Input>) -> Self {
        Self { numbered: None, listed: inputs.into() }
    }
}

impl PartialEq for Inputs {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

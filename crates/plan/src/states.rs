//! Packed states, each kept once and known by its number.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use hashbrown::HashTable;

use crate::model::{Fact, Model};

pub(crate) struct States<'a> {
    model: &'a Model,
    words: Vec<u64>,
    numbers: HashTable<u32>,
    /// The state that was last loaded, and its facts.
    loaded: u32,
    pub facts: Vec<Fact>,
    waiting: Vec<usize>,
}

fn hash(packed: &[u64]) -> u64 {
    FixedState::default().hash_one(packed)
}

impl<'a> States<'a> {
    /// With the initial state, which is 0.
    pub fn new(model: &'a Model) -> Self {
        let (mut numbers, mut facts) = (HashTable::new(), Vec::new());
        numbers.insert_unique(hash(&model.start), 0, |_| 0);
        model.unpack(&model.start, &mut facts);
        Self { model, words: model.start.clone(), numbers, loaded: 0, facts, waiting: Vec::new() }
    }

    pub fn load(&mut self, state: u32) -> &[Fact] {
        let width = self.model.start.len();
        if std::mem::replace(&mut self.loaded, state) != state {
            self.model.unpack(&self.words[state as usize * width..][..width], &mut self.facts);
        }
        &self.facts
    }

    pub fn is_goal(&mut self, state: u32) -> bool {
        self.load(state);
        self.model.all_hold(&self.facts, &self.model.goal)
    }

    /// Replaces `found` with the operators that apply in a state.
    pub fn applicable(&mut self, state: u32, found: &mut Vec<u32>) {
        self.load(state);
        self.model.successors.applicable(&self.facts, &mut self.waiting, found);
    }

    /// The number of the state that an operator leads to.
    pub fn after(&mut self, state: u32, operator: u32) -> u32 {
        let (width, end) = (self.model.start.len(), self.words.len());
        // Only a conditional effect looks at the facts.
        if !self.model.conditional[operator as usize].is_empty() {
            self.load(state);
        }
        self.words.extend_from_within(state as usize * width..(state as usize + 1) * width);
        self.model.apply(operator, &self.facts, &mut self.words[end..]);
        let (packed, new) =
            (|&own: &u32| &self.words[own as usize * width..][..width], self.numbers.len() as u32);
        let entry = self.numbers.entry(
            hash(packed(&new)),
            |own| packed(own) == packed(&new),
            |own| hash(packed(own)),
        );
        let number = *entry.or_insert(new).get();
        self.words.truncate(self.numbers.len() * width);
        number
    }
}

//! The known terms, each with its place.

use std::sync::OnceLock;

use foldhash::HashMap;
use gumption_core::{Result, Run};
use rayon::prelude::*;

use crate::{Analyzer, Counts, Document, Scratch, counts::shares};

/// What stands for a term: its XXH3, which model files rely on never to change.
///
/// Among a million terms, two share a key about once in forty million vocabularies.
#[inline]
pub fn key(term: &str) -> u64 {
    twox_hash::XxHash3_64::oneshot(term.as_bytes())
}

/// Terms in one buffer.
#[derive(Debug, Clone, Default)]
pub struct Vocabulary {
    text: String,
    ends: Vec<u32>,
    places: OnceLock<HashMap<u64, u32>>,
    /// As [`Vocabulary::tags`] gives them, if it came from a file.
    tags: Vec<u16>,
    was_asked: OnceLock<()>,
}

impl PartialEq for Vocabulary {
    fn eq(&self, other: &Self) -> bool {
        self.parts() == other.parts()
    }
}

impl<S: AsRef<str>> FromIterator<S> for Vocabulary {
    fn from_iter<I: IntoIterator<Item = S>>(terms: I) -> Self {
        let mut vocabulary = Self::default();
        terms.into_iter().for_each(|term| vocabulary.push(term.as_ref()));
        vocabulary
    }
}

impl Vocabulary {
    /// The reverse of [`Vocabulary::parts`] and [`Vocabulary::tags`], unless they do not fit each other.
    pub fn from_parts(text: String, ends: Vec<u32>, tags: Vec<u16>) -> Option<Self> {
        let fit = ends.is_sorted() && ends.iter().all(|&end| text.is_char_boundary(end as usize));
        (fit && tags.len() == ends.len()).then_some(Self { text, ends, tags, ..Self::default() })
    }

    /// The terms one after another, and where each ends.
    pub fn parts(&self) -> (&str, &[u32]) {
        (&self.text, &self.ends)
    }

    /// The low bits of each term's key, with which [`Vocabulary::look_up`] passes over most terms.
    pub fn tags(&self) -> Vec<u16> {
        self.terms().map(|term| key(term) as u16).collect()
    }

    pub(crate) fn push(&mut self, term: &str) {
        self.text.push_str(term);
        self.ends.push(self.text.len() as u32);
    }

    /// The number of terms.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there is no term.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The term at a place.
    #[inline]
    pub fn term(&self, place: usize) -> &str {
        let start = place.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start as usize..self.ends[place] as usize]
    }

    /// The terms in order.
    pub fn terms(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.len()).map(|place| self.term(place))
    }

    /// Finds a term's place by its [`key`]. The index is built at the first call.
    pub fn finder(&self) -> impl Fn(u64) -> Option<u32> + Sync {
        let places = self.places.get_or_init(|| self.terms().map(key).zip(0..).collect());
        |key| places.get(&key).copied()
    }

    /// Gives `each` every one of some keys, with its term's place if it has one.
    ///
    /// A mail filter asks once and ends, and one pass over the tags costs a fraction of an index.
    #[inline]
    pub fn look_up(&self, keys: &[u64], mut each: impl FnMut(u64, Option<u32>)) {
        if self.tags.is_empty() || self.was_asked.set(()).is_err() {
            let find = self.finder();
            return keys.iter().for_each(|&key| each(key, find(key)));
        }
        let mut places: HashMap<u64, Option<u32>> = keys.iter().map(|&key| (key, None)).collect();
        let mut is_wanted = vec![false; 1 << u16::BITS];
        keys.iter().for_each(|&key| is_wanted[usize::from(key as u16)] = true);
        for (place, _) in self.tags.iter().enumerate().filter(|own| is_wanted[usize::from(*own.1)])
        {
            places.entry(key(self.term(place))).and_modify(|own| *own = Some(place as u32));
        }
        keys.iter().for_each(|key| each(*key, places[key]));
    }

    /// Counts the known terms of some documents, on the current thread pool.
    pub fn count(&self, documents: &[Document], analyzer: &Analyzer, run: &Run) -> Result<Counts> {
        let find = self.finder();
        let parts = shares(documents).into_par_iter().map(|share| {
            let (mut counts, mut scratch, mut found) =
                (Counts::default(), Scratch::default(), Vec::new());
            for &document in &documents[share] {
                run.check()?;
                found.clear();
                analyzer.terms(document, &mut scratch, |term| found.extend(find(key(term))));
                counts.push(&mut found);
            }
            Ok(counts)
        });
        parts.collect::<Result<_>>().map(Counts::joined)
    }
}

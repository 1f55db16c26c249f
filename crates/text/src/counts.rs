//! How often each term occurs in each document.

use std::ops::Range;

use crate::Document;

/// Compressed rows: document `d` has the terms and counts at `starts[d]..starts[d + 1]`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Counts {
    /// Where each document begins, and where the last ends.
    pub starts: Vec<usize>,
    /// Places in the vocabulary, ascending within a document.
    pub terms: Vec<u32>,
    /// How often each occurs.
    pub counts: Vec<u32>,
}

impl Default for Counts {
    fn default() -> Self {
        Self { starts: vec![0], terms: Vec::new(), counts: Vec::new() }
    }
}

impl Counts {
    /// The number of documents.
    pub fn documents(&self) -> usize {
        self.starts.len() - 1
    }

    /// For each of so many terms, the number of documents that have it.
    pub fn frequencies(&self, terms: usize) -> Vec<u32> {
        let mut frequencies = vec![0; terms];
        self.terms.iter().for_each(|&term| frequencies[term as usize] += 1);
        frequencies
    }

    /// Adds a document, given a place for every occurrence of a term. They are left in order.
    pub fn push(&mut self, occurrences: &mut [u32]) {
        occurrences.sort_unstable();
        for run in occurrences.chunk_by(|a, b| a == b) {
            self.terms.push(run[0]);
            self.counts.push(run.len() as u32);
        }
        self.starts.push(self.terms.len());
    }

    pub(crate) fn joined(parts: Vec<Self>) -> Self {
        let cells: usize = parts.iter().map(|part| part.terms.len()).sum();
        let mut parts = parts.into_iter();
        let mut all = parts.next().unwrap_or_default();
        all.terms.reserve_exact(cells - all.terms.len());
        all.counts.reserve_exact(cells - all.counts.len());
        for part in parts {
            all.starts.extend(part.starts[1..].iter().map(|start| start + all.terms.len()));
            all.terms.extend(part.terms);
            all.counts.extend(part.counts);
        }
        all
    }
}

/// The documents in runs of about equal bytes, one for each thread that is worth waking.
pub(crate) fn shares(documents: &[Document]) -> Vec<Range<usize>> {
    const FEW_BYTES: usize = 1 << 15;
    let total: usize = documents.iter().map(Document::bytes).sum();
    let share = total.div_ceil(rayon::current_num_threads()).max(FEW_BYTES);
    let (mut shares, mut start, mut bytes) = (Vec::new(), 0, 0);
    for (end, document) in (1..).zip(documents) {
        bytes += document.bytes();
        if bytes >= share || end == documents.len() {
            shares.push(start..end);
            (start, bytes) = (end, 0);
        }
    }
    shares
}

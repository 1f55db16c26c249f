//! Strings. A character takes one byte if all are ASCII, and otherwise four, so any is found at once.

use std::ops::Range;

use super::{Heap, blob};
use crate::cell::*;

/// The bit of a header that says that characters take four bytes.
const WIDE: u64 = 1 << 5;

fn width(header: Cell) -> usize {
    if header.0 & WIDE == 0 { 1 } else { 4 }
}

impl Heap {
    pub fn string(&mut self, text: &str) -> Cell {
        if text.is_ascii() {
            return self.boxed(Blob::Text, text.as_bytes());
        }
        let bytes = Vec::from_iter(text.chars().flat_map(|c| u32::from(c).to_le_bytes()));
        let term = self.boxed(Blob::Text, &bytes);
        self.cells[term.index()].0 |= WIDE;
        term
    }

    pub fn as_string(&self, term: Cell) -> Option<String> {
        (self.kind(term)? == Blob::Text).then(|| match width(self.cells[term.index()]) {
            1 => String::from_utf8(self.bytes(term)).ok(),
            _ => Some(self.substring(term, 0..self.string_length(term))),
        })?
    }

    pub fn string_length(&self, string: Cell) -> usize {
        let header = self.cells[string.index()];
        header.bytes() / width(header)
    }

    pub fn substring(&self, string: Cell, range: Range<usize>) -> String {
        let whole = blob(&self.cells, string);
        let bits = 8 * width(whole[0]);
        let code = |at: usize| whole[1 + at * bits / 64].0 >> (at * bits % 64) & ((1 << bits) - 1);
        let mut text = String::with_capacity(range.len());
        text.extend(range.filter_map(|at| char::from_u32(code(at) as u32)));
        text
    }
}

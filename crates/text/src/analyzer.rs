//! From a document to its terms.
//!
//! Words are first joined by single spaces, so that every term is a slice of one buffer.

use std::collections::HashSet;

use serde::Deserialize;
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};
use unicode_segmentation::UnicodeSegmentation;

use crate::{Folding, clean::clean};

/// What a term is a run of.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    /// Words.
    #[default]
    Word,
    /// Characters, across spaces.
    Char,
    /// Characters of one stretch between spaces, with a space on each side.
    CharWb,
}

/// Where a word begins and ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Words {
    /// A word is at least so many letters, digits and underscores.
    Runs(usize),
    /// As in Unicode's annex 29. A sign, and a character of a script without spaces, is a word.
    Unicode,
}

/// One text.
#[derive(Debug, Clone, Copy)]
pub enum Document<'a> {
    /// As it was written.
    Text(&'a str),
    /// Already cleaned and cut into words.
    Words(&'a [String]),
}

impl Document<'_> {
    pub(crate) fn bytes(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Words(words) => 6 * words.len(),
        }
    }
}

/// How documents become terms. The defaults are scikit-learn's.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Analyzer {
    /// What a term is a run of.
    pub unit: Unit,
    /// The shortest and the longest run.
    pub sizes: [usize; 2],
    /// Where a word begins and ends.
    pub words: Words,
    /// Whether capitals are lowered.
    pub lowercase: bool,
    /// Which spellings count as the same.
    pub folding: Folding,
    /// Words that are dropped before runs are made.
    pub stop_words: HashSet<String, foldhash::fast::RandomState>,
}

impl Default for Analyzer {
    fn default() -> Self {
        let (unit, folding, stop_words) = Default::default();
        Self { unit, sizes: [1, 1], words: Words::Runs(2), lowercase: true, folding, stop_words }
    }
}

/// Memory that serves one document after another.
#[derive(Debug, Default)]
pub struct Scratch {
    clean: String,
    joined: String,
    starts: Vec<usize>,
}

/// As Python has it, which counts the four separators too.
fn is_space(c: char) -> bool {
    c.is_whitespace() || ('\x1c'..='\x1f').contains(&c)
}

/// As `\w` in Python, which leaves out the marks.
fn is_of_word(c: char) -> bool {
    use GeneralCategoryGroup::{Letter, Number};
    match c.is_ascii() {
        true => IS_OF_WORD[c as usize],
        false => matches!(c.general_category_group(), Letter | Number),
    }
}

const IS_OF_WORD: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

/// The runs of word characters in ASCII, found 64 bytes at a time to spare a branch for each.
fn ascii_runs<'a>(text: &'a str, mut each: impl FnMut(&'a str)) {
    let mut open = None;
    for (base, block) in (0..).step_by(64).zip(text.as_bytes().chunks(64)) {
        let bits = block.iter().rev();
        let inside = bits.fold(0u64, |bits, &own| bits << 1 | u64::from(IS_OF_WORD[own as usize]));
        let mut edges = inside ^ (inside << 1 | u64::from(open.is_some()));
        while edges != 0 {
            let at = base + edges.trailing_zeros() as usize;
            match open.take() {
                Some(start) => each(&text[start..at]),
                None => open = Some(at),
            }
            edges &= edges - 1;
        }
    }
    open.into_iter().for_each(|start| each(&text[start..]));
}

impl Words {
    fn cut<'a>(self, text: &'a str, mut each: impl FnMut(&'a str)) {
        match self {
            Self::Runs(shortest) if text.is_ascii() => ascii_runs(text, |word| {
                if word.len() >= shortest {
                    each(word);
                }
            }),
            Self::Runs(shortest) => {
                let runs = text.split(|c| !is_of_word(c));
                runs.filter(|run| run.chars().nth(shortest.max(1) - 1).is_some()).for_each(each);
            }
            Self::Unicode => {
                for stretch in text.split_whitespace() {
                    match stretch.len() == 1 || stretch.bytes().all(|own| IS_OF_WORD[own as usize])
                    {
                        true => each(stretch),
                        false => stretch.split_word_bounds().for_each(&mut each),
                    }
                }
            }
        }
    }
}

impl Analyzer {
    /// Gives `each` every term of a document, as often as it occurs and in no set order.
    #[inline]
    pub fn terms(&self, document: Document, scratch: &mut Scratch, mut each: impl FnMut(&str)) {
        let Scratch { clean: text, joined, starts } = scratch;
        joined.clear();
        starts.clear();
        let mut word = |word: &str| match self.sizes {
            _ if !self.stop_words.is_empty() && self.stop_words.contains(word) => {}
            [1, 1] => each(word),
            _ => {
                starts.push(joined.len());
                joined.push_str(word);
                joined.push(' ');
            }
        };
        match document {
            Document::Words(words) => words.iter().for_each(|own| word(own)),
            Document::Text(written) => {
                clean(written, self.lowercase, self.folding, text);
                match self.unit {
                    Unit::Word => self.words.cut(text, word),
                    Unit::Char => return self.characters(text, joined, starts, each),
                    Unit::CharWb => return self.pieces(text, joined, starts, each),
                }
            }
        }
        starts.push(joined.len());
        self.runs(starts, |start, end| each(&joined[start..end - 1]));
    }

    /// Every run of the units that begin at `starts`, the last of which is the end.
    #[inline]
    fn runs(&self, starts: &[usize], mut each: impl FnMut(usize, usize)) {
        for size in self.sizes[0].max(1)..=self.sizes[1].min(starts.len() - 1) {
            starts.iter().zip(&starts[size..]).for_each(|(&start, &end)| each(start, end));
        }
    }

    fn characters(
        &self,
        text: &str,
        joined: &mut String,
        starts: &mut Vec<usize>,
        mut each: impl FnMut(&str),
    ) {
        let mut characters = text.chars().peekable();
        while let Some(mut c) = characters.next() {
            while is_space(c) && characters.next_if(|&next| is_space(next)).is_some() {
                c = ' ';
            }
            starts.push(joined.len());
            joined.push(c);
        }
        starts.push(joined.len());
        self.runs(starts, |start, end| each(&joined[start..end]));
    }

    fn pieces(
        &self,
        text: &str,
        padded: &mut String,
        starts: &mut Vec<usize>,
        mut each: impl FnMut(&str),
    ) {
        for stretch in text.split(is_space).filter(|stretch| !stretch.is_empty()) {
            padded.clear();
            padded.extend([" ", stretch, " "]);
            starts.clear();
            starts.extend(padded.char_indices().map(|own| own.0).chain([padded.len()]));
            if starts.len() <= self.sizes[0] {
                each(padded);
            }
            self.runs(starts, |start, end| each(&padded[start..end]));
        }
    }
}

//! A column of free text as sparse features: TF-IDF weights of its words and of pieces of words.

use std::{borrow::Cow, ops::Range};

use gumption_core::{Result, Run, check_memory};
use gumption_table::{Column, Strings, Values};
use gumption_text::{
    Analyzer, Counts, Document, Folding, Limits, Scratch, Unit, Vocabulary, Weighting, Words,
    inverse_frequency, key,
};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Encoding, Input};
use crate::{
    Matrix, Row, packed,
    terms::{TermSort, Terms},
};

/// The vocabulary of a longer column is that of a sample, and its other words are hashed.
const SAMPLE_BYTES: usize = 16 << 20;
const MOST_TERMS: usize = 200_000;
/// A larger vocabulary leaves out the terms that only one row has.
const FEW_TERMS: usize = 10_000;
/// The features that share the words outside a vocabulary: for later rows, and for a sample's rest.
const SPARE_FOR_NEW_WORDS: [u32; 2] = [1 << 13, 1 << 15];
const SPARE_FOR_THE_REST: u32 = 1 << 18;
const MOST_SPARE: u32 = 1 << 22;
/// The shortest and longest pieces, for a column of up to so many bytes. They multiply the work.
const PIECE_SIZES: [(usize, [usize; 2]); 3] =
    [(1 << 20, [2, 5]), (4 << 20, [3, 4]), (SAMPLE_BYTES, [4, 4])];
const BLOCK_ROWS: usize = 64;

/// What is made of free text.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum TextUse {
    /// Weights of words, pairs of words and pieces of words.
    #[default]
    Weights,
    /// The same, with room for words that are not yet known.
    Growing,
    /// Whether it has each word and pair, which a rule can say.
    Presence,
    /// Nothing.
    Unused,
}

/// One way of cutting a text, and the terms that it knows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Part {
    pieces: bool,
    sizes: [usize; 2],
    #[serde(with = "stored")]
    vocabulary: Vocabulary,
    /// Each term's inverse frequency, and then that of any other.
    #[serde(with = "packed")]
    factors: Vec<f32>,
    /// The number of features after the vocabulary's, among which other terms are hashed.
    spare: u32,
    /// The fewest rows that a term of the vocabulary is in.
    fewest_rows: u32,
    is_sampled: bool,
}

/// How one column's texts become features.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Text {
    parts: Vec<Part>,
    presence: bool,
}

/// A column's cells as text, whatever they were read as.
pub fn texts_of(column: &Column) -> Cow<'_, Strings> {
    match &column.values {
        Values::Strings(strings) => Cow::Borrowed(strings),
        _ => Cow::Owned(column.written(|number| number.to_string()).into_iter().collect()),
    }
}

fn analyzer(pieces: bool, sizes: [usize; 2]) -> Analyzer {
    let (unit, folding) =
        if pieces { (Unit::CharWb, Folding::Shapes) } else { (Unit::Word, Folding::Lookalikes) };
    Analyzer { unit, sizes, folding, words: Words::Unicode, ..Analyzer::default() }
}

impl Part {
    fn fit(
        sample: &[Document],
        pieces: bool,
        sizes: [usize; 2],
        is_alone: bool,
        run: &Run,
    ) -> Result<Self> {
        let limits = Limits { most: Some(MOST_TERMS), by_documents: true, ..Limits::NONE };
        let (all, counts) = Vocabulary::learn(sample, &analyzer(pieces, sizes), limits, run)?;
        let frequencies = counts.frequencies(all.len());
        // Beside other columns, a term that only one row has is most often someone's name.
        let fewest_rows = if is_alone && all.len() <= FEW_TERMS { 1 } else { 2 };
        let kept = all.terms().zip(frequencies).filter(|own| own.1 >= fewest_rows);
        let (terms, frequencies): (Vec<&str>, Vec<u32>) = kept.unzip();
        let factor = |frequency| inverse_frequency(frequency, sample.len(), true) as f32;
        Ok(Self {
            pieces,
            sizes,
            vocabulary: terms.into_iter().collect(),
            factors: frequencies.into_iter().chain([1]).map(factor).collect(),
            spare: 0,
            fewest_rows,
            is_sampled: false,
        })
    }

    fn width(&self) -> usize {
        self.vocabulary.len() + self.spare as usize
    }
}

/// Some rows' features, and the memory that it takes to find them.
#[derive(Default)]
struct Writer {
    ends: Vec<usize>,
    features: Vec<u32>,
    values: Vec<f64>,
    scratch: Scratch,
    keys: Vec<u64>,
    found: Vec<u32>,
}

impl Text {
    /// `None` if no term is of use, or the run is over.
    ///
    /// It `is_alone` if there is nothing but text to learn from.
    pub(super) fn fit(texts: &Strings, usage: TextUse, is_alone: bool, run: &Run) -> Option<Self> {
        let bytes: usize = texts.iter().map(str::len).sum();
        let stride = bytes.div_ceil(SAMPLE_BYTES).max(1);
        let sample: Vec<Document> = texts.iter().step_by(stride).map(Document::Text).collect();
        let presence = usage == TextUse::Presence;
        let mut words = Part::fit(&sample, false, [1, 2], is_alone, run).ok()?;
        words.is_sampled = stride > 1;
        words.spare = match usage {
            TextUse::Weights | TextUse::Growing if stride > 1 => SPARE_FOR_THE_REST,
            TextUse::Growing => (words.vocabulary.len() as u32)
                .clamp(SPARE_FOR_NEW_WORDS[0], SPARE_FOR_NEW_WORDS[1]),
            _ => 0,
        };
        let sizes = PIECE_SIZES.into_iter().find(|own| bytes <= own.0 && !presence);
        let pieces = sizes.and_then(|own| Part::fit(&sample, true, own.1, is_alone, run).ok());
        let parts: Vec<Part> = [words].into_iter().chain(pieces).collect();
        parts.iter().any(|part| !part.vocabulary.is_empty()).then_some(Self { parts, presence })
    }

    /// The number of its features.
    pub fn width(&self) -> usize {
        self.parts.iter().map(Part::width).sum()
    }

    /// Whether it has features for words outside its vocabulary.
    pub fn takes_new_words(&self) -> bool {
        self.parts[0].spare > 0
    }

    /// Its single words, each with its inverse frequency, which is 1 for a word in every row.
    pub fn words(&self) -> impl Iterator<Item = (&str, f64)> {
        let known = |part: &'_ Part| !part.pieces;
        let terms = self.parts.iter().filter(move |own| known(own));
        let terms = terms.flat_map(|own| own.vocabulary.terms().zip(&own.factors));
        terms.filter(|own| !own.0.contains(' ')).map(|own| (own.0, f64::from(*own.1)))
    }

    /// How many words some texts have, and how many of those are not in its vocabulary.
    pub fn strangers(&self, texts: &Strings) -> [usize; 2] {
        let (find, words) = (self.parts[0].vocabulary.finder(), analyzer(false, [1, 1]));
        let (mut counts, mut scratch) = ([0; 2], Scratch::default());
        for text in texts.iter() {
            words.terms(Document::Text(text), &mut scratch, |word| {
                counts = [counts[0] + 1, counts[1] + usize::from(find(key(word)).is_none())];
            });
        }
        counts
    }

    /// Its runs of like features, if the first is at `start`.
    pub(super) fn terms(&self, mut start: usize) -> Vec<Terms> {
        let mut take = |count: usize| -> Range<usize> {
            start += count;
            start - count..start
        };
        let runs = self.parts.iter().flat_map(|part| {
            let sort = if part.pieces { TermSort::Pieces } else { TermSort::Words };
            let spare = if part.is_sampled { TermSort::Words } else { TermSort::Reserved };
            let run = |features, sort| Terms { features, sort, fewest_rows: part.fewest_rows };
            [run(take(part.vocabulary.len()), sort), run(take(part.spare as usize), spare)]
        });
        runs.filter(|run| !run.features.is_empty()).collect()
    }

    /// An input for each of its features.
    pub(super) fn inputs<'a>(&'a self, column: &'a str) -> impl Iterator<Item = Input> + 'a {
        self.parts.iter().flat_map(move |part| {
            let named = part.vocabulary.terms().map(move |term| match self.presence {
                true => Encoding::Has(term.into()),
                false if part.pieces => Encoding::Piece(term.into()),
                false => Encoding::Word(term.into()),
            });
            let all = named.chain((0..part.spare).map(Encoding::Hashed));
            all.map(move |encoding| Input { column: column.into(), encoding })
        })
    }

    /// Appends the features of one text, of which the first is at `start`.
    fn write(&self, text: &str, mut start: u32, out: &mut Writer) {
        let weighting = Weighting { sublinear: true, ..Weighting::default() };
        for part in &self.parts {
            let known = part.vocabulary.len() as u32;
            let Writer { scratch, keys, found, .. } = out;
            keys.clear();
            analyzer(part.pieces, part.sizes)
                .terms(Document::Text(text), scratch, |term| keys.push(key(term)));
            let hashed = |key: u64| Some(known + key.checked_rem(part.spare.into())? as u32);
            found.clear();
            part.vocabulary.look_up(keys, |key, place| found.extend(place.or_else(|| hashed(key))));
            let mut counts = Counts::default();
            counts.push(found);
            let factor = |term: u32| f64::from(part.factors[term.min(known) as usize]);
            let weights = counts.terms.iter().zip(&counts.counts);
            let first = out.values.len();
            out.values.extend(weights.map(|(&term, &own)| factor(term) * weighting.of_count(own)));
            out.features.extend(counts.terms.iter().map(|term| start + term));
            // Unknown terms count towards the length, or one familiar word would speak for them all.
            let unknown = (keys.len() - found.len()) as f64 * factor(known).powi(2);
            let squares = out.values[first..].iter().fold(unknown, |sum, own| sum + own * own);
            let scale = (squares * self.parts.len() as f64).sqrt().recip();
            for value in &mut out.values[first..] {
                *value = if self.presence { 1.0 } else { *value * scale };
            }
            start += part.width() as u32;
        }
    }

    pub(super) fn is_valid(&self) -> bool {
        let is_valid = |part: &Part| {
            part.factors.len() == part.vocabulary.len() + 1
                && part.factors.iter().all(|factor| (0.5..100.0).contains(factor))
                && part.spare <= MOST_SPARE
                && part.sizes[1] <= 8
        };
        (1..=2).contains(&self.parts.len()) && self.parts.iter().all(is_valid)
    }
}

/// Some rows of features, with those of their texts after them.
pub(super) fn append(
    ordinary: &Matrix,
    texts: &[(&Text, Cow<Strings>)],
    run: &Run,
) -> Result<Matrix<'static>> {
    let cells = |(text, cells): &(&Text, Cow<Strings>)| {
        let pieces = text.parts.iter().filter(|own| own.pieces);
        let pieces: usize = pieces.map(|own| (own.sizes[1] + 1).saturating_sub(own.sizes[0])).sum();
        cells.iter().map(str::len).sum::<usize>() as f64 * (0.3 + 0.6 * pieces as f64)
    };
    check_memory("the features of the text", 24.0 * texts.iter().map(cells).sum::<f64>())?;
    let blocks = (0..ordinary.rows()).into_par_iter().step_by(BLOCK_ROWS).map(|first| {
        let mut out = Writer::default();
        for row in first..ordinary.rows().min(first + BLOCK_ROWS) {
            run.check()?;
            Row::for_each(ordinary.row(row), |feature, cell| {
                if cell != 0.0 {
                    out.features.push(feature as u32);
                    out.values.push(cell);
                }
            });
            let mut start = ordinary.columns();
            for (text, cells) in texts {
                text.write(cells.get(row), start as u32, &mut out);
                start += text.width();
            }
            out.ends.push(out.values.len());
        }
        Ok((out.ends, out.features, out.values))
    });
    let blocks: Vec<_> = blocks.collect::<Result<_>>()?;
    let cells = blocks.iter().map(|block| block.1.len()).sum();
    let (mut starts, mut features, mut values) =
        (vec![0], Vec::with_capacity(cells), Vec::with_capacity(cells));
    for (ends, own_features, own_values) in blocks {
        starts.extend(ends.iter().map(|end| end + values.len()));
        features.extend(own_features);
        values.extend(own_values);
    }
    let width = ordinary.columns() + texts.iter().map(|own| own.0.width()).sum::<usize>();
    Matrix::sparse(width, starts, features, values)
}

/// A vocabulary in a model file: its terms as one string, where each ends, and their tags.
mod stored {
    use gumption_text::Vocabulary;
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

    use crate::packed;

    #[derive(Serialize, Deserialize)]
    struct Stored {
        text: String,
        #[serde(with = "packed")]
        ends: Vec<u32>,
        #[serde(with = "packed")]
        tags: Vec<u16>,
    }

    pub fn serialize<S: Serializer>(own: &Vocabulary, serializer: S) -> Result<S::Ok, S::Error> {
        Stored { text: own.parts().0.into(), ends: own.parts().1.into(), tags: own.tags() }
            .serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(source: D) -> Result<Vocabulary, D::Error> {
        let Stored { text, ends, tags } = Stored::deserialize(source)?;
        Vocabulary::from_parts(text, ends, tags)
            .ok_or(D::Error::custom("a vocabulary makes no sense"))
    }
}

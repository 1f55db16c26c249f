//! Splits a message into phrases, and gathers what those say for each reply.

use foldhash::HashMap;
use gumption_core::random::mix;
use gumption_text::{Analyzer, Document, Folding, Scratch, Unit, Words, key};

/// Words, runs of two or three words, and pieces of words, which outlast a slip in spelling.
const KINDS: usize = 3;
const CLAUSE_ENDS: [char; 11] = ['.', ',', ';', ':', '!', '?', '\n', '。', '，', '？', '！'];

/// The number of signs.
pub const SIGNS: usize = 10;
/// How like the message are the reply's nearest text and its nearest three; how much more often
/// it has the message's phrases of each kind; how nearly it owns those of each kind, and the most
/// telling one; and how many of the words it has at all. Each is 0 if nothing is shared.
pub type Signs = [f32; SIGNS];

#[derive(Debug, Clone, Default)]
struct Phrase {
    texts: Vec<u32>,
    /// Each reply that has it, and in how many texts.
    replies: Vec<(u32, u32)>,
}

/// Where each phrase occurs in some texts, each of which belongs to a reply.
#[derive(Debug, Clone)]
pub struct Index {
    phrases: HashMap<u64, Phrase>,
    /// Each text's reply, and the inverse of its length in each kind.
    texts: Vec<(u32, [f32; KINDS])>,
    /// The number of each reply's texts.
    sizes: Vec<u32>,
}

/// Each different phrase, with its kind. None runs on from one clause to the next.
fn split(text: &str) -> Vec<(usize, u64)> {
    let (mut phrases, mut scratch) = (Vec::new(), Scratch::default());
    let kinds = [(Unit::Word, [1, 1]), (Unit::Word, [2, 3]), (Unit::CharWb, [4, 4])];
    // A reply is often a name such as `lost_card`.
    let text = text.replace('_', " ");
    for (kind, (unit, sizes)) in kinds.into_iter().enumerate() {
        let (words, folding) = (Words::Unicode, Folding::Lookalikes);
        let analyzer = Analyzer { unit, sizes, words, folding, ..Analyzer::default() };
        for clause in text.split(CLAUSE_ENDS) {
            let note = |term: &str| phrases.push((kind, mix(key(term), kind as u64)));
            analyzer.terms(Document::Text(clause), &mut scratch, note);
        }
    }
    phrases.sort_unstable();
    phrases.dedup();
    phrases
}

impl Index {
    pub fn new(texts: &[(&str, usize)], replies: usize) -> Self {
        let mut index =
            Self { phrases: HashMap::default(), texts: vec![], sizes: vec![0; replies] };
        let all = Vec::from_iter(texts.iter().map(|text| split(text.0)));
        let mut order = Vec::from_iter(0..texts.len());
        order.sort_by_key(|&at| texts[at].1);
        for at in order {
            let reply = texts[at].1 as u32;
            index.sizes[reply as usize] += 1;
            for (_, key) in &all[at] {
                let phrase = index.phrases.entry(*key).or_default();
                phrase.texts.push(at as u32);
                match phrase.replies.last_mut() {
                    Some((last, count)) if *last == reply => *count += 1,
                    _ => phrase.replies.push((reply, 1)),
                }
            }
        }
        for (phrases, text) in all.iter().zip(texts) {
            let mut squares = [f32::EPSILON; KINDS];
            for (kind, key) in phrases {
                squares[*kind] += rarity(index.phrases[key].texts.len(), texts.len()).powi(2);
            }
            index.texts.push((text.1 as u32, squares.map(|own| own.sqrt().recip())));
        }
        index
    }

    pub fn is_empty(&self) -> bool {
        self.phrases.is_empty()
    }

    /// The signs for each reply.
    pub fn signs(&self, message: &str) -> Vec<Signs> {
        let count = self.texts.len();
        let (mut shared, mut all) =
            (vec![[0.0; KINDS]; count], vec![[0.0; SIGNS]; self.sizes.len()]);
        let (mut weights, mut squares) = ([f32::EPSILON; KINDS], [f32::EPSILON; KINDS]);
        for (kind, key) in split(message) {
            let phrase = self.phrases.get(&key);
            let found = phrase.map_or(0, |phrase| phrase.texts.len());
            let weight = rarity(found, count);
            (weights[kind], squares[kind]) =
                (weights[kind] + weight, squares[kind] + weight * weight);
            let Some(phrase) = phrase else { continue };
            phrase.texts.iter().for_each(|&text| shared[text as usize][kind] += weight * weight);
            for &(reply, times) in &phrase.replies {
                let (times, size) = (times as f32, self.sizes[reply as usize] as f32);
                let (signs, share) = (&mut all[reply as usize], times / (found + 1) as f32);
                signs[2 + kind] += weight * (share * count as f32 / size).ln_1p();
                signs[5 + kind] += weight * share;
                signs[8] = share.max(signs[8]);
                signs[9] += if kind == 0 { weight } else { 0.0 };
            }
        }
        let mut nearest = vec![[0.0f32; 3]; all.len()];
        let scales = squares.map(|own| own.sqrt().recip() / KINDS as f32);
        for (shared, (reply, lengths)) in shared.iter().zip(&self.texts) {
            let likeness = (0..KINDS).map(|kind| shared[kind] * lengths[kind] * scales[kind]).sum();
            let three = &mut nearest[*reply as usize];
            if likeness > three[0] {
                three[0] = likeness;
                three.sort_by(f32::total_cmp);
            }
        }
        for (signs, three) in all.iter_mut().zip(nearest) {
            (signs[0], signs[1]) = (three[2], three.iter().sum::<f32>() / 3.0);
            for kind in 0..KINDS {
                signs[2 + kind] /= 2.0 * weights[kind];
                signs[5 + kind] *= 3.0 / weights[kind];
            }
            signs[9] /= weights[0];
        }
        all
    }
}

fn rarity(found: usize, texts: usize) -> f32 {
    gumption_text::inverse_frequency(found as u32, texts, true) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_has_signs_only_if_it_shares_a_phrase() {
        let texts = [("lost my card", 0), ("where is my parcel", 1), ("parcel is late", 1)];
        let index = Index::new(&texts, 2);
        assert!((index.signs("Lost my card!")[0][0] - 1.0).abs() < 1e-4);
        let signs = index.signs("late parcel");
        assert!(signs[0] == [0.0; SIGNS] && signs[1][0] > 0.0);
    }

    #[test]
    fn phrases_end_with_their_clause() {
        let runs = |text| split(text).iter().filter(|own| own.0 == 1).count();
        assert_eq!((runs("no thank you"), runs("no, thank you")), (3, 1));
    }
}

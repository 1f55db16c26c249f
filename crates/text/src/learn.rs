//! Finds the vocabulary of some documents, and counts it in the same pass.
//!
//! Each thread numbers the terms of its own share. Sorting all of those by their text then joins
//! the equal ones, and makes the result independent of the number of threads.

use foldhash::HashMap;
use gumption_core::{Result, Run, ensure};
use rayon::prelude::*;
use serde::Deserialize;

use crate::{Analyzer, Counts, Document, Scratch, Vocabulary, counts::shares, key};

/// Places in a vocabulary's text are 32 bits wide.
const MOST_TERM_BYTES: usize = 1 << 31;
const DROPPED: u32 = u32::MAX;

/// Which terms are kept.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    /// The fewest and the most documents that a term may be in.
    pub documents: [usize; 2],
    /// Of those, only so many of the commonest. Ties go to the earlier in the alphabet.
    pub most: Option<usize>,
    /// Whether the commonest are those in most documents, however often they occur there.
    pub by_documents: bool,
}

impl Limits {
    /// Every term is kept.
    pub const NONE: Self = Self { documents: [0, usize::MAX], most: None, by_documents: false };
}

/// How common a term is.
#[derive(Debug, Clone, Copy, Default)]
struct Tally {
    documents: u32,
    occurrences: u32,
}

/// Some documents in terms of their own.
#[derive(Default)]
struct Share {
    vocabulary: Vocabulary,
    tallies: Vec<Tally>,
    /// Unlike others, its terms do not ascend.
    counts: Counts,
}

impl Share {
    fn read(documents: &[Document], analyzer: &Analyzer, run: &Run) -> Result<Self> {
        let (mut share, mut scratch) = (Self::default(), Scratch::default());
        let Self { vocabulary, tallies, counts } = &mut share;
        let (mut places, mut found, mut here) = (HashMap::default(), Vec::new(), Vec::new());
        for &document in documents {
            run.check()?;
            analyzer.terms(document, &mut scratch, |term| {
                found.push(*places.entry(key(term)).or_insert_with(|| {
                    vocabulary.push(term);
                    vocabulary.len() as u32 - 1
                }));
            });
            check_size(vocabulary.parts().0.len())?;
            here.resize(vocabulary.len(), 0u32);
            tallies.resize(vocabulary.len(), Tally::default());
            // A term stays in the list only where it first occurs. A branch would be guessed wrong.
            let mut distinct = 0;
            for at in 0..found.len() {
                let term = found[at];
                here[term as usize] += 1;
                found[distinct] = term;
                distinct += usize::from(here[term as usize] == 1);
            }
            counts.terms.extend_from_slice(&found[..distinct]);
            counts.counts.extend(found[..distinct].iter().map(|&term| {
                let (count, tally) =
                    (std::mem::take(&mut here[term as usize]), &mut tallies[term as usize]);
                tally.documents += 1;
                tally.occurrences = tally.occurrences.saturating_add(count);
                count
            }));
            counts.starts.push(counts.terms.len());
            found.clear();
        }
        Ok(share)
    }

    /// Its counts, with each term at the place given.
    fn renumbered(self, places: &[u32], run: &Run) -> Result<Counts> {
        let (mut counts, mut cells, mut kept) = (self.counts, Vec::new(), 0);
        let mut start = 0;
        for end in &mut counts.starts[1..] {
            run.check()?;
            let own = counts.terms[start..*end].iter().zip(&counts.counts[start..*end]);
            cells.clear();
            cells.extend(
                own.map(|(&term, &count)| {
                    u64::from(places[term as usize]) << 32 | u64::from(count)
                }),
            );
            cells.retain(|cell| (cell >> 32) as u32 != DROPPED);
            cells.sort_unstable();
            for &cell in &cells {
                (counts.terms[kept], counts.counts[kept]) = ((cell >> 32) as u32, cell as u32);
                kept += 1;
            }
            start = std::mem::replace(end, kept);
        }
        counts.terms.truncate(kept);
        counts.counts.truncate(kept);
        Ok(counts)
    }
}

fn check_size(bytes: usize) -> Result<()> {
    ensure!(bytes < MOST_TERM_BYTES, Unsupported, "the different terms take more than 2 GB");
    Ok(())
}

/// One share's term, behind enough of its text to settle nearly every comparison.
#[derive(Clone, Copy)]
struct Entry {
    head: [u64; 2],
    share: u32,
    place: u32,
}

fn head(term: &str) -> [u64; 2] {
    let (mut bytes, length) = ([0; 16], term.len().min(16));
    bytes[..length].copy_from_slice(&term.as_bytes()[..length]);
    let head = u128::from_be_bytes(bytes);
    [(head >> 64) as u64, head as u64]
}

impl Vocabulary {
    /// The terms of some documents in the order of their code points, and their counts.
    ///
    /// It runs on the current thread pool.
    pub fn learn(
        documents: &[Document],
        analyzer: &Analyzer,
        limits: Limits,
        run: &Run,
    ) -> Result<(Self, Counts)> {
        let read = |share| Share::read(&documents[share], analyzer, run);
        let shares: Vec<Share> =
            shares(documents).into_par_iter().map(read).collect::<Result<_>>()?;
        check_size(shares.iter().map(|share| share.vocabulary.parts().0.len()).sum())?;
        let term = |own: &Entry| shares[own.share as usize].vocabulary.term(own.place as usize);
        let mut entries = Vec::new();
        for (share, Share { vocabulary, .. }) in (0..).zip(&shares) {
            entries.par_extend((0..vocabulary.len() as u32).into_par_iter().map(|place| Entry {
                head: head(vocabulary.term(place as usize)),
                share,
                place,
            }));
        }
        entries.par_sort_unstable_by_key(|own| {
            u128::from(own.head[0]) << 64 | u128::from(own.head[1])
        });
        entries.par_chunk_by_mut(|a, b| a.head == b.head).for_each(|alike| {
            alike.sort_unstable_by_key(term);
        });
        run.check()?;

        let [fewest, most] = limits.documents;
        let kept = entries.par_chunk_by(|a, b| a.head == b.head && term(a) == term(b));
        let kept = kept.filter_map(|same| {
            let tallies =
                same.iter().map(|own| shares[own.share as usize].tallies[own.place as usize]);
            let documents: usize = tallies.clone().map(|own| own.documents as usize).sum();
            let occurrences: usize = tallies.map(|own| own.occurrences as usize).sum();
            let commonness = if limits.by_documents { documents } else { occurrences };
            (fewest..=most).contains(&documents).then_some((same, commonness))
        });
        let mut kept: Vec<(&[Entry], usize)> = kept.collect();
        if let Some(most) = limits.most {
            keep_commonest(&mut kept, most);
        }
        let number = || {
            let mut places: Vec<Vec<u32>> =
                shares.iter().map(|share| vec![DROPPED; share.vocabulary.len()]).collect();
            for (place, (same, _)) in (0..).zip(&kept) {
                same.iter().for_each(|own| places[own.share as usize][own.place as usize] = place);
            }
            places
        };
        let (vocabulary, places) =
            rayon::join(|| kept.iter().map(|own| term(&own.0[0])).collect(), number);
        let parts = shares.into_par_iter().zip(places);
        let parts = parts.map(|(share, places)| share.renumbered(&places, run));
        Ok((vocabulary, Counts::joined(parts.collect::<Result<_>>()?)))
    }
}

/// Keeps the `most` items with the highest numbers, in their order, and of equals the first.
fn keep_commonest<T>(items: &mut Vec<(T, usize)>, most: usize) {
    if items.len() > most {
        let mut numbers: Vec<usize> = items.iter().map(|item| item.1).collect();
        let (higher, &mut limit, _) = numbers.select_nth_unstable_by(most, |a, b| b.cmp(a));
        let mut ties = 0..higher.iter().filter(|&&own| own == limit).count();
        items.retain(|item| item.1 > limit || (item.1 == limit && ties.next().is_some()));
    }
}

//! Terms and counts against the slow and obvious way.

use std::collections::BTreeMap;

use gumption_core::{Run, Threads};
use gumption_text::{
    Analyzer, Counts, Document, Folding, Limits, Scratch, Unit, Vocabulary, Words, key, word_places,
};
use proptest::{prelude::*, test_runner::RngSeed};

fn terms(analyzer: &Analyzer, text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    analyzer.terms(Document::Text(text), &mut Scratch::default(), |term| terms.push(term.into()));
    terms
}

fn tallied(vocabulary: &Vocabulary, counts: &Counts) -> Vec<Vec<(String, u32)>> {
    let cell = |at: usize| (vocabulary.term(counts.terms[at] as usize).into(), counts.counts[at]);
    counts.starts.windows(2).map(|ends| (ends[0]..ends[1]).map(cell).collect()).collect()
}

#[test]
fn keys_are_those_that_xxh3_publishes() {
    assert_eq!([key(""), key("abc")], [0x2d06_8005_38d3_94c2, 0x78af_5f94_892f_3950]);
}

#[test]
fn disguised_words_are_the_plain_ones() {
    let analyzer =
        Analyzer { words: Words::Unicode, folding: Folding::Lookalikes, ..Analyzer::default() };
    let found = terms(&analyzer, "ＦＲＥＥ 𝐜𝐚𝐬𝐡, vi\u{200b}agra! Don’t wait: 免费 cafe\u{301}");
    assert_eq!(found.join("|"), "free|cash|,|viagra|!|don't|wait|:|免|费|café");
    assert_eq!(word_places("Win, win")["win"], [0..3, 5..8]);
}

#[test]
fn pieces_keep_within_words_and_a_short_word_counts_once() {
    let analyzer = Analyzer { unit: Unit::CharWb, sizes: [4, 5], ..Analyzer::default() };
    assert_eq!(terms(&analyzer, "a née"), [" a ", " née", "née ", " née "]);
}

#[test]
fn the_result_does_not_depend_on_threads() {
    let texts: Vec<String> = (0..9000)
        .map(|at| format!("a_long_common_start_{} w{} w{}", at % 700, at % 13, at * at % 101))
        .collect();
    let documents: Vec<Document> = texts.iter().map(|text| Document::Text(text)).collect();
    let analyzer = Analyzer { sizes: [1, 2], ..Analyzer::default() };
    let limits = Limits { most: Some(1500), ..Limits::NONE };
    let [one, five] = [1, 5].map(|threads| {
        let learn = || Vocabulary::learn(&documents, &analyzer, limits, &Run::default()).unwrap();
        Threads::new(Some(threads)).unwrap().install(learn)
    });
    assert!(one == five && one.0.len() == 1500 && one.0.terms().is_sorted());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn counts_are_those_of_splitting_and_joining(
        texts in prop::collection::vec("[abA_ .]{0,150}|[aé ]{0,20}", 1..8),
        longest in 1..4usize,
        fewest in 1..3usize,
    ) {
        let mut expected: Vec<BTreeMap<String, u32>> = Vec::new();
        for text in &texts {
            let text = text.to_lowercase();
            let words: Vec<&str> = text.split([' ', '.']).filter(|own| own.chars().count() > 1).collect();
            let mut own = BTreeMap::new();
            for run in (1..=longest).flat_map(|size| words.windows(size)) {
                *own.entry(run.join(" ")).or_default() += 1;
            }
            expected.push(own);
        }
        let is_kept = |term: &String| expected.iter().filter(|own| own.contains_key(term)).count() >= fewest;
        let expected: Vec<Vec<(String, u32)>> =
            expected.iter().map(|own| own.clone().into_iter().filter(|cell| is_kept(&cell.0)).collect()).collect();

        let documents: Vec<Document> = texts.iter().map(|text| Document::Text(text)).collect();
        let (analyzer, run) = (Analyzer { sizes: [1, longest], ..Analyzer::default() }, Run::default());
        let limits = Limits { documents: [fewest, usize::MAX], ..Limits::NONE };
        let (vocabulary, counts) = Vocabulary::learn(&documents, &analyzer, limits, &run).unwrap();
        prop_assert_eq!(tallied(&vocabulary, &counts), expected);
        prop_assert_eq!(vocabulary.count(&documents, &analyzer, &run).unwrap(), counts);
    }
}

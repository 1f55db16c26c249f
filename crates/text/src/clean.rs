//! Text in one spelling, before it is cut.

use std::{collections::BTreeMap, ops::Range};

use serde::Deserialize;
use unicode_normalization::{UnicodeNormalization, char::canonical_combining_class};
use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};
use unicode_segmentation::UnicodeSegmentation;

/// Which other spellings of a character count as the same.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Folding {
    /// None.
    #[default]
    Off,
    /// Accents are dropped.
    Accents,
    /// Accents are dropped, and so is whatever is then not ASCII.
    Ascii,
    /// Wide, bold and composed forms become plain ones, and invisible characters are dropped.
    Lookalikes,
    /// As `Lookalikes`, and every digit is a zero, so that numbers of one shape are alike.
    Shapes,
}

/// Replaces `out` with the text as it is to be cut.
pub(crate) fn clean(text: &str, lowercase: bool, folding: Folding, out: &mut String) {
    let lowered = |text: &str| if lowercase { text.to_lowercase() } else { text.into() };
    out.clear();
    match folding {
        _ if text.is_ascii() => {
            out.push_str(text);
            if lowercase {
                out.make_ascii_lowercase();
            }
        }
        Folding::Off => *out = lowered(text),
        Folding::Accents => {
            out.extend(lowered(text).nfkd().filter(|&c| canonical_combining_class(c) == 0));
        }
        Folding::Ascii => out.extend(lowered(text).nfkd().filter(char::is_ascii)),
        Folding::Lookalikes | Folding::Shapes => {
            // Most words of most texts are ASCII, which has no other forms.
            for part in text.split_inclusive([' ', '\n']) {
                if part.is_ascii() {
                    out.push_str(part);
                    continue;
                }
                let seen = part.chars().filter(|c| c.general_category() != GeneralCategory::Format);
                out.extend(seen.nfkc().map(|c| if c == '’' { '\'' } else { c }));
            }
            *out = lowered(out);
        }
    }
    if folding == Folding::Shapes {
        *out = out.replace(|c: char| matches!(c, '1'..='9'), "0");
    }
}

/// Each different word of a text, in lower case, with the places where it stands.
pub fn word_places(text: &str) -> BTreeMap<String, Vec<Range<usize>>> {
    let (mut places, mut plain) = (BTreeMap::<String, Vec<_>>::new(), String::new());
    for (start, word) in text.split_word_bound_indices() {
        clean(word, true, Folding::Lookalikes, &mut plain);
        if !plain.trim().is_empty() {
            places.entry(plain.clone()).or_default().push(start..start + word.len());
        }
    }
    places
}

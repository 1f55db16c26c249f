//! What planners type in a cell: lists, numbers and lengths of time.

use crate::schedule::{Unit, Week};

/// No length of time may be more units than this.
const LONGEST: f64 = 1e9;

/// A cell on one line with single spaces. The lines of a cell are items of a list.
pub fn tidy(cell: &str) -> String {
    let lines =
        cell.split(['\n', '\r']).map(|line| Vec::from_iter(line.split_whitespace()).join(" "));
    Vec::from_iter(lines.filter(|line| !line.is_empty())).join("; ")
}

/// A name as it is compared: without case, wide letters or a full stop, and `3.0` as `3`, which is
/// how data frames spoil IDs.
pub fn plain(name: &str) -> String {
    let whole = name.strip_suffix(".0").filter(|own| own.bytes().all(|own| own.is_ascii_digit()));
    let narrow = |letter: char| match letter {
        '！'..='～' => char::from((u32::from(letter) - 0xFEE0) as u8),
        _ => letter,
    };
    whole
        .unwrap_or(name)
        .trim()
        .trim_end_matches('.')
        .chars()
        .map(narrow)
        .flat_map(char::to_lowercase)
        .collect()
}

pub fn is_blank(cell: &str) -> bool {
    cell.chars().all(|own| "-–—".contains(own))
        || ["none", "nil", "n/a", "[]"].iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// Whether a spreadsheet left this in place of a formula's value, as `#REF!`.
pub fn is_spreadsheet_error(cell: &str) -> bool {
    let Some(word) = cell.strip_prefix('#') else { return false };
    let is_shouted = word.starts_with(char::is_uppercase) && !word.contains(char::is_lowercase);
    is_shouted && (word.ends_with(['!', '?']) || ["N/A", "NA"].contains(&word))
}

/// Where each item of a list begins and ends. Commas inside brackets separate nothing.
pub fn items(cell: &str) -> Vec<std::ops::Range<usize>> {
    items_parted(cell, true)
}

/// The same, for a list whose commas may belong to its items.
pub fn items_parted(cell: &str, by_commas: bool) -> Vec<std::ops::Range<usize>> {
    let is_wrapped = cell.len() > 1 && cell.starts_with('[') && cell.ends_with(']');
    let (mut start, end) = (usize::from(is_wrapped), cell.len() - usize::from(is_wrapped));
    let (mut ranges, mut depth, first) = (Vec::new(), 0u32, start);
    for (at, letter) in cell[first..end].char_indices().chain([(end - first, '|')]) {
        match letter {
            '(' | '[' => depth += 1,
            ')' | ']' => depth = depth.saturating_sub(1),
            ',' if !by_commas => {}
            ',' | ';' | '|' | '，' | '；' | '、' if depth == 0 || first + at == end => {
                let is_margin = |c: char| c == ' ' || is_wrapped && matches!(c, '"' | '\'');
                let item = cell[start..first + at].trim_start_matches(is_margin);
                let from = first + at - item.len();
                ranges.push(from..from + item.trim_end_matches(is_margin).len());
                start = first + at + letter.len_utf8();
            }
            _ => {}
        }
    }
    ranges.retain(|range| !range.is_empty());
    ranges
}

/// A number with a point or a comma, or a fraction. `1,500` needs to be told which the comma is.
pub fn number(text: &str, decimal_comma: Option<bool>) -> Option<f64> {
    let text = text.trim();
    for (sign, fraction) in [('¼', 0.25), ('½', 0.5), ('¾', 0.75)] {
        if let Some(whole) = text.strip_suffix(sign) {
            return Some(
                fraction
                    + if whole.is_empty() {
                        0.0
                    } else {
                        f64::from(whole.trim().parse::<u32>().ok()?)
                    },
            );
        }
    }
    if let Some((above, below)) = text.split_once('/') {
        let (whole, above) = above.rsplit_once(' ').unwrap_or(("0", above));
        let [whole, above, below] =
            [whole, above, below].map(|own| own.parse::<u16>().ok().map(f64::from));
        return Some(whole? + above? / below?).filter(|_| above < below);
    }
    let is_grouped =
        text.rsplit_once(',').is_some_and(|(whole, rest)| rest.len() == 3 && whole != "0");
    let has_comma = match (decimal_comma, text.rfind(['.', ',']).map(|at| &text[at..=at])) {
        (Some(told), _) => told,
        (None, Some(",")) if is_grouped => return None,
        (None, last) => last == Some(","),
    };
    let (group, point) = if has_comma { ('.', ',') } else { (',', '.') };
    let is_in_threes = text.split(point).next()?.split(group).skip(1).all(|own| own.len() == 3);
    let written = if is_in_threes { text.replace(group, "") } else { text.into() };
    written.replace(',', ".").parse().ok().filter(|own: &f64| own.is_finite())
}

/// A length of time.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Span {
    pub amount: f64,
    pub unit: Option<Unit>,
}

/// `2.5`, `3d`, `1 h 30 min` or `1:30`. A question mark or a tilde may mark it as an estimate.
pub fn span(text: &str, decimal_comma: Option<bool>, week: Week) -> Option<Span> {
    let text =
        text.trim().trim_start_matches('~').trim_end_matches(['?', '.']).replace("working ", "");
    let (sign, text) = match text.strip_prefix(['-', '−']) {
        Some(rest) => (-1.0, rest.trim()),
        None => (1.0, text.strip_prefix('+').unwrap_or(&text).trim()),
    };
    let Span { amount, unit } = match number(text, decimal_comma) {
        Some(amount) => Span { amount, unit: None },
        None if text.contains(':') => clock(text)?,
        None => with_units(text, decimal_comma, week)?,
    };
    (0.0..=LONGEST).contains(&amount).then_some(Span { amount: sign * amount, unit })
}

fn clock(text: &str) -> Option<Span> {
    let parts: Vec<u32> = text.split(':').map(|own| own.parse().ok()).collect::<Option<_>>()?;
    let hours = parts.iter().rev().fold(0.0, |rest, &own| f64::from(own) + rest / 60.0);
    (parts.len() <= 3).then_some(Span { amount: hours, unit: Some(Unit::Hours) })
}

fn with_units(mut text: &str, decimal_comma: Option<bool>, week: Week) -> Option<Span> {
    let (mut seconds, mut largest) = (0.0, None);
    while !text.is_empty() {
        let (amount, rest) = text.split_at(text.find(|c: char| c.is_ascii_alphabetic())?);
        let (word, rest) =
            rest.split_at(rest.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(rest.len()));
        let unit = Some(word.parse().ok()?);
        seconds += number(amount, decimal_comma).filter(|&own| own >= 0.0)? * week.seconds(unit);
        (text, largest) = (rest.trim_start(), largest.max(unit));
    }
    largest.map(|_| Span { amount: seconds / week.seconds(largest), unit: largest })
}

pub fn greatest_divisor(numbers: impl IntoIterator<Item = i64>) -> i64 {
    numbers.into_iter().fold(0, |mut a, mut b| {
        while b != 0 {
            (a, b) = (b, a % b);
        }
        a.abs()
    })
}

//! `gumption explain` for pictures and recordings.

use gumption::{Content, Highlight};

/// From no effect to the largest.
const SHADES: [char; 5] = ['·', '░', '▒', '▓', '█'];

/// Each item's answer, and a map of the parts that speak for it.
pub fn text(highlights: &[Highlight]) -> String {
    Vec::from_iter(highlights.iter().map(one)).join("\n\n")
}

fn one(highlight: &Highlight) -> String {
    let (map, is_number) = (&highlight.saliency, highlight.prediction.is_none());
    let worth = |effect: f64| if is_number { effect.abs() } else { effect.max(0.0) };
    let largest = map.effects.iter().map(|&effect| worth(effect)).fold(f64::MIN_POSITIVE, f64::max);
    // Two characters side by side are about square.
    let copies = if matches!(highlight.content, Content::Pictures(_)) { 2 } else { 1 };
    let shade = |&effect: &f64| {
        std::iter::repeat_n(SHADES[(worth(effect) / largest * 4.0).round() as usize], copies)
    };
    let rows: String = map
        .effects
        .chunks(map.columns.len() - 1)
        .map(|row| format!("\n  {}", String::from_iter(row.iter().flat_map(shade))))
        .collect();
    format!(
        "{}: {}\nWhat matters most: {}.{rows}",
        highlight.item,
        highlight.answer(),
        highlight.place()
    )
}

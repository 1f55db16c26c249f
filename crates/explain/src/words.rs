//! The words that decide: in one row's text, and for the model as a whole.
//!
//! The model is asked about edited texts, so this holds whatever it makes of pairs, pieces and
//! hashes. For the change that gives another answer see Martens and Provost (2014), "Explaining
//! data-driven document classifications".

use std::ops::Range;

use gumption_core::{Result, Run};
use gumption_model::{Matrix, Row, Task};
use gumption_table::Strings;
use gumption_text::word_places;
use serde::Serialize;

use crate::{Cell, Explainer, contributions::Blend, explainer::Edit};

/// A long text is tried without only so many of its words that this much is read in all.
const MOST_BYTES: usize = 12 << 20;
/// The commonest words of each column, among which the telling ones are sought.
const COMMON_WORDS: usize = 2000;
/// A common word is in one row out of so many times the classes, at least.
const ROWS_A_USE: f64 = 50.0;
const TELLING_WORDS: usize = 12;
const MOST_REMOVED: usize = 25;

/// What one word does to an answer.
#[derive(Debug, Clone, Serialize)]
pub struct Word {
    /// The column of text.
    pub column: String,
    /// The word, in lower case.
    pub word: String,
    /// What it adds to the log odds of the class, or to the value.
    pub effect: f64,
}

/// The words that speak most for one answer.
#[derive(Debug, Clone, Serialize)]
pub struct Telling {
    /// A class, or else `higher` or `lower`.
    pub answer: String,
    /// The strongest first. Each one's effect is that of a text of it alone, against an empty one.
    pub words: Vec<Word>,
}

/// The fewest of a row's leading words without which it gets another class.
#[derive(Debug, Clone, Serialize)]
pub struct Without {
    /// The words.
    pub words: Vec<String>,
    /// The class that it would get.
    pub prediction: Cell,
}

/// A text with some stretches blanked out.
fn without<'a>(text: &str, places: impl Iterator<Item = &'a Range<usize>>) -> String {
    let mut places: Vec<_> = places.collect();
    places.sort_by_key(|place| place.start);
    let starts = [0].into_iter().chain(places.iter().map(|place| place.end));
    let ends = places.iter().map(|place| place.start).chain([text.len()]);
    starts.zip(ends).map(|(start, end)| &text[start..end]).collect::<Vec<_>>().join(" ")
}

impl Explainer<'_> {
    /// The columns of text, each with its place among them.
    fn text_columns(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.columns.len()).filter(|&column| self.is_text(column)).enumerate()
    }

    /// For a row with each of some texts in one column: each class's log odds, or the value.
    fn heights(
        &self,
        row: Row,
        (text, column): (usize, usize),
        texts: Strings,
        run: &Run,
    ) -> Result<Vec<f64>> {
        let x = self.pipeline.encoder.encode_text(text, texts, run)?;
        let edits =
            Vec::from_iter(x.iter().map(|donor| Edit { row, donors: vec![(column, donor)] }));
        // The finished probabilities stop short of certainty, where every word would seem idle.
        let blend = Blend(self.pipeline.ensemble.models().map(|own| (own.1, own.2)).collect());
        let mut heights = self.ask(&|x, out| blend.predict(x, out), &edits, run)?;
        if let Task::Classes(classes) = self.task() {
            for row in heights.chunks_mut(classes) {
                let top = row.iter().copied().fold(0.0, f64::max);
                let rest: f64 = row.iter().filter(|&&own| own < top).sum();
                let others = |own: f64| if own > 0.6 { rest } else { 1.0 - own }.max(1e-300);
                row.iter_mut().for_each(|own| *own = (own.max(1e-300) / others(*own)).ln());
                row.iter_mut().for_each(|own| *own *= self.pipeline.ensemble.sharpness);
            }
        }
        Ok(heights)
    }

    /// What each of some words adds to every output, as the whole of a row's text.
    fn alone(
        &self,
        row: Row,
        place: (usize, usize),
        words: &[&str],
        run: &Run,
    ) -> Result<Vec<f64>> {
        let heights = self.heights(row, place, [""].iter().chain(words).collect(), run)?;
        let (empty, heights) = heights.split_at(self.task().outputs());
        Ok(heights.iter().zip(empty.iter().cycle()).map(|(own, empty)| own - empty).collect())
    }

    /// For each class, or for higher and for lower values, the common words that speak most for it.
    pub fn telling_words(&self, run: &Run) -> Result<Vec<Telling>> {
        let (outputs, classes) = (self.task().outputs(), &self.pipeline.target.classes);
        let rarest = 1.0 + (ROWS_A_USE * outputs.max(2) as f64).ln();
        let answers = if classes.is_empty() {
            vec!["higher".into(), "lower".into()]
        } else {
            classes.clone()
        };
        let mut all =
            Vec::from_iter(answers.into_iter().map(|answer| Telling { answer, words: Vec::new() }));
        for (place, (column, text, _)) in self.text_columns().zip(self.pipeline.encoder.texts()) {
            let mut words: Vec<(&str, f64)> = text.words().filter(|own| own.1 <= rarest).collect();
            words.sort_by(|a, b| a.1.total_cmp(&b.1));
            let words: Vec<&str> = words.into_iter().take(COMMON_WORDS).map(|own| own.0).collect();
            let effects = self.alone(self.background.rows.row(0), place, &words, run)?;
            for (at, Telling { words: best, .. }) in all.iter_mut().enumerate() {
                let sign = if at < outputs { 1.0 } else { -1.0 };
                let effects = words.iter().zip(effects[at % outputs..].iter().step_by(outputs));
                let helpful = effects.filter(|own| sign * own.1 > 1e-9);
                best.extend(helpful.map(|(&word, &effect)| Word {
                    column: column.into(),
                    word: word.into(),
                    effect,
                }));
                best.sort_by(|a, b| b.effect.abs().total_cmp(&a.effect.abs()));
                best.truncate(TELLING_WORDS);
            }
        }
        all.retain(|own| !own.words.is_empty());
        Ok(all)
    }

    /// What each word of the only row of `x` adds to its answer, by leaving it out; the largest first.
    ///
    /// `texts` has the row's cell of each column of text.
    pub fn row_words(
        &self,
        x: &Matrix,
        texts: &[&str],
        run: &Run,
    ) -> Result<(Vec<Word>, Option<Without>)> {
        let (row, outputs) = (x.row(0), self.task().outputs());
        let (decided, mut found) = (self.pipeline.decide(&self.pipeline.outputs(x)), Vec::new());
        let (wanted, places) =
            (decided.unwrap_or(0), Vec::from_iter(texts.iter().map(|own| word_places(own))));
        for (place, (text, places)) in self.text_columns().zip(texts.iter().zip(&places)) {
            let mut words: Vec<&str> = places.keys().map(String::as_str).collect();
            if words.len() * text.len() > MOST_BYTES {
                let effects = self.alone(row, place, &words, run)?;
                let mut ranked =
                    Vec::from_iter(words.iter().zip(effects[wanted..].iter().step_by(outputs)));
                ranked.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
                words = ranked
                    .iter()
                    .take((MOST_BYTES / text.len()).max(TELLING_WORDS))
                    .map(|own| *own.0)
                    .collect();
            }
            let edited = words.iter().map(|&word| without(text, places[word].iter()));
            let heights = self.heights(
                row,
                place,
                [text.to_string()].into_iter().chain(edited).collect(),
                run,
            )?;
            let lower = heights[wanted..].iter().step_by(outputs).skip(1);
            found.extend(words.iter().zip(lower).map(|(&word, lower)| {
                let column = self.input(place.1).column.clone();
                (place.0, Word { column, word: word.into(), effect: heights[wanted] - lower })
            }));
        }
        found.retain(|own| own.1.effect.abs() > 1e-9);
        found.sort_by(|a, b| b.1.effect.abs().total_cmp(&a.1.effect.abs()));

        let leading = found.iter().filter(|own| own.1.effect > 0.0 && decided.is_some());
        let leading = Vec::from_iter(leading.take(MOST_REMOVED));
        let shorter = self.text_columns().zip(texts).map(|((at, column), text)| {
            let gone = |count| leading[..count].iter().filter(move |own| own.0 == at);
            let edited =
                |count| without(text, gone(count).flat_map(|own| &places[at][&own.1.word]));
            Ok((
                column,
                self.pipeline.encoder.encode_text(
                    at,
                    (1..=leading.len()).map(edited).collect(),
                    run,
                )?,
            ))
        });
        let shorter: Vec<(usize, Matrix)> = shorter.collect::<Result<_>>()?;
        let edit =
            |at| Edit { row, donors: shorter.iter().map(|own| (own.0, own.1.row(at))).collect() };
        let answers = self.answers(&Vec::from_iter((0..leading.len()).map(edit)), run)?;
        let turned =
            (1..).zip(answers.chunks(outputs)).find(|own| self.pipeline.decide(own.1) != decided);
        let without = turned.map(|(count, outputs)| Without {
            words: leading[..count].iter().map(|own| own.1.word.clone()).collect(),
            prediction: self.answer(outputs),
        });
        Ok((found.into_iter().map(|own| own.1).collect(), without))
    }
}

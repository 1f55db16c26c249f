//! Why a picture or a recording gets its answer.

use std::path::Path;

use gumption_core::{
    Result, Run, ensure,
    words::{figure, percent},
};
use gumption_deep::recognise::Saliency;
use gumption_media::{Collection, Content, MediaOptions, Pictures, Recordings};
use serde::Serialize;

use super::MediaModel;

/// One item's answer, and what each part of it does for that.
#[derive(Debug, Clone, Serialize)]
pub struct Highlight {
    /// Its name.
    pub item: String,
    /// Its class, unless the task is regression.
    pub prediction: Option<String>,
    /// That class's probability, or the value.
    pub output: f64,
    /// The map.
    #[serde(flatten)]
    pub saliency: Saliency,
    /// The item alone, as the model saw it.
    #[serde(skip)]
    pub content: Content,
}

impl Highlight {
    /// The answer in a few words.
    pub fn answer(&self) -> String {
        self.prediction.as_ref().map_or_else(
            || figure(self.output),
            |class| format!("{class} ({})", percent(self.output)),
        )
    }

    /// Where the part that matters most is.
    pub fn place(&self) -> String {
        let [rows, columns] = self.saliency.peak(self.prediction.is_none());
        match &self.content {
            Content::Pictures(Pictures { layout, .. }) => {
                format!(
                    "rows {}–{} and columns {}–{} of {}×{}",
                    rows.start + 1,
                    rows.end,
                    columns.start + 1,
                    columns.end,
                    layout.width,
                    layout.height
                )
            }
            Content::Recordings(Recordings { layout, .. }) => match layout.rate.map(f64::from) {
                Some(rate) => {
                    format!(
                        "{}–{} s",
                        figure(columns.start as f64 / rate),
                        figure(columns.end as f64 / rate)
                    )
                }
                None => format!("steps {}–{}", columns.start + 1, columns.end),
            },
        }
    }
}

fn alone(content: &Content, item: usize) -> Content {
    match content {
        Content::Pictures(own) => {
            Content::Pictures(Pictures { layout: own.layout, cells: own.get(item).into() })
        }
        Content::Recordings(own) => {
            let mut alone = Recordings::new(own.layout.clone());
            alone.push(own.get(item));
            Content::Recordings(alone)
        }
    }
}

impl MediaModel {
    fn highlight(&self, item: String, content: Content, run: &Run) -> Result<Highlight> {
        let answer = self.predict(&content, run)?;
        let output = answer.decisions.first().map_or(0, |&class| class as usize);
        let saliency = self.recogniser.saliency(&content, 0, output, run)?;
        Ok(Highlight {
            item,
            prediction: answer.label(0).map(Into::into),
            output: answer.outputs[output],
            saliency,
            content,
        })
    }

    /// Explains the items at some places, counted from 0, or with none given a few from all over.
    pub fn explain(
        &self,
        collection: &Collection,
        places: &[usize],
        run: &Run,
    ) -> Result<Vec<Highlight>> {
        let mut choice = Choice::of(places);
        choice.offer(collection);
        self.highlights(choice, run)
    }

    /// The same for a folder or a file, with what the user should know of how it was read.
    pub fn explain_file(
        &self,
        path: &Path,
        places: &[usize],
        options: &MediaOptions,
        run: &Run,
    ) -> Result<(Vec<Highlight>, Vec<String>)> {
        let mut choice = Choice::of(places);
        let notes = self.read(path, options, run, &mut |own| {
            choice.offer(&own);
            Ok(())
        })?;
        Ok((self.highlights(choice, run)?, notes))
    }

    fn highlights(
        &self,
        Choice { places, chosen, count, .. }: Choice,
        run: &Run,
    ) -> Result<Vec<Highlight>> {
        ensure!(places.iter().all(|&place| place < count), Usage, "there are only {count} items");
        chosen.into_iter().map(|(_, name, content)| self.highlight(name, content, run)).collect()
    }
}

/// Picks items as they stream past.
struct Choice<'a> {
    places: &'a [usize],
    chosen: Vec<(usize, String, Content)>,
    count: usize,
    /// With no places named, the distance between those chosen.
    every: usize,
}

impl<'a> Choice<'a> {
    const FEW: usize = 12;

    fn of(places: &'a [usize]) -> Self {
        Self { places, chosen: Vec::new(), count: 0, every: 1 }
    }

    fn offer(&mut self, Collection { names, content, .. }: &Collection) {
        for (at, name) in names.iter().enumerate().take(content.len()) {
            if self.places.contains(&self.count)
                || (self.places.is_empty() && self.count.is_multiple_of(self.every))
            {
                self.chosen.push((self.count, name.clone(), alone(content, at)));
            }
            if self.places.is_empty() && self.chosen.len() > Self::FEW {
                self.every *= 2;
                self.chosen.retain(|own| own.0.is_multiple_of(self.every));
            }
            self.count += 1;
        }
    }
}

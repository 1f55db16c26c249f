//! Gathers remarks on many items, so that a thousand alike make one note.

use gumption_core::words::{counted, listed};

/// Something that was done to one item.
pub(crate) struct Remark {
    /// Remarks on the same topic are counted, and the first speaks for all.
    topic: String,
    message: String,
}

impl Remark {
    pub fn new(topic: impl Into<String>, message: String) -> Self {
        Self { topic: topic.into(), message }
    }
}

#[derive(Default)]
pub(crate) struct Notes {
    general: Vec<String>,
    /// The first remark on each topic, and the number of later ones.
    tallies: Vec<(Remark, usize)>,
}

impl Notes {
    /// Adds a note on the collection as a whole.
    pub fn say(&mut self, note: String) {
        self.general.push(note);
    }

    /// Counts the remarks on one recording.
    pub fn tally(&mut self, item: &str, remarks: impl IntoIterator<Item = Remark>) {
        for Remark { topic, message } in remarks {
            match self.tallies.iter_mut().find(|(first, _)| first.topic == topic) {
                Some((_, others)) => *others += 1,
                None => self.tallies.push((Remark::new(topic, format!("{item}: {message}")), 0)),
            }
        }
    }

    pub fn into_vec(self) -> Vec<String> {
        let tallies = self.tallies.into_iter().map(|(first, others)| match others {
            0 => first.message,
            _ => format!("{}; likewise in {}", first.message, counted(others, "other recording")),
        });
        self.general.into_iter().chain(tallies).collect()
    }
}

/// The first few names, in backticks.
pub(crate) fn quoted(names: &[impl AsRef<str>]) -> String {
    listed(names.iter().map(|name| format!("`{}`", name.as_ref())))
}

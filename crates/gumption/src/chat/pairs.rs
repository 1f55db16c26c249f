//! A table of questions and their replies.

use std::path::Path;

use gumption_core::{Error, Result, Run, ensure};
use gumption_model::texts_of;
use gumption_read::ReadOptions;
use gumption_table::{Column, Kind};

use crate::{
    files::{name_of, placed, read_table},
    problem::find,
};

/// Questions, each with its reply.
#[derive(Debug, Clone, Default)]
pub struct Pairs {
    /// In order.
    pub pairs: Vec<[String; 2]>,
    /// How they were read.
    pub notes: Vec<String>,
}

impl Pairs {
    /// Reads two columns of a table: those named, or else those with the usual names, or else the first two.
    pub fn read(
        path: &Path,
        names: [Option<&str>; 2],
        reading: &ReadOptions,
        run: &Run,
    ) -> Result<Self> {
        const USUAL: [&[&str]; 2] = [
            &["question", "questions", "q", "query", "message", "text", "utterance", "prompt"],
            &[
                "reply", "replies", "answer", "answers", "a", "response", "intent", "category",
                "label",
            ],
        ];
        let loaded = read_table(path, reading, run)?;
        let table = &loaded.table;
        ensure!(table.rows() > 0, Input, "{} has no pairs", name_of(path));
        let all = Vec::from_iter(
            table.columns().iter().filter(|own| own.values.missing() < table.rows()),
        );
        let named = |side: usize| match names[side] {
            Some(name) => find(table, name).map(Some).map_err(|cause| placed(path, cause)),
            None => Ok(USUAL[side].iter().find_map(|usual| {
                all.iter().copied().find(|own| own.name.eq_ignore_ascii_case(usual))
            })),
        };
        let other = |own: &Column| {
            all.iter().copied().find(|other| other.name != own.name && all.len() == 2)
        };
        let found = match (named(0)?, named(1)?) {
            (Some(question), reply) => {
                reply.or_else(|| other(question)).map(|reply| [question, reply])
            }
            (None, Some(reply)) => other(reply).map(|question| [question, reply]),
            (None, None) => all.first().and_then(|&first| Some([first, other(first)?])),
        };
        let unclear = || {
            placed(path, Error::Input("it is not clear which columns hold the pairs\nhelp: name them with --question and --reply".into()))
        };
        let [questions, replies] = found
            .filter(|own| own[0].name != own[1].name && own[0].kind != Kind::Number)
            .ok_or_else(unclear)?
            .map(texts_of);
        let pairs = questions.iter().zip(replies.iter()).map(|own| [own.0.into(), own.1.into()]);
        Ok(Self {
            pairs: pairs.collect(),
            notes: loaded.notes.iter().map(ToString::to_string).collect(),
        })
    }
}

//! Loading programs. Plain clauses are added here, and `library/loading.pl` handles the rest.

use gumption_core::{Result, Run, words::listed};
use gumption_term::{Reader, Sentence, Source, Syntax, Term};

use crate::{
    cell::Cell,
    database::{Addition, Definition, Place},
    errors::{Outcome, Thrown},
    machine::Machine,
    natives,
    streams::Stream,
};

const LIBRARY: &[&str] = &[
    include_str!("library/control.pl"),
    include_str!("library/solutions.pl"),
    include_str!("library/text.pl"),
    include_str!("library/lists.pl"),
    include_str!("library/assoc.pl"),
    include_str!("library/graphs.pl"),
    include_str!("library/grammars.pl"),
    include_str!("library/classics.pl"),
    include_str!("library/loading.pl"),
    include_str!("library/proofs.pl"),
];

impl Machine {
    pub(crate) fn load_library(&mut self) {
        let routines = natives::ROUTINES
            .iter()
            .map(|&(name, arity, own)| (name, arity, Definition::Routine(own)));
        let plain = natives::all()
            .zip(0..)
            .map(|(&(name, arity, _), id)| (name, arity, Definition::Native(id)));
        let mut functions = natives::all();
        for (name, arity, definition) in plain.chain(routines) {
            let functor = self.functor_named(name, arity);
            self.database.natives.extend(functions.next().map(|own| (functor, own.2)));
            let id = self.procedure(functor, true);
            self.database[id].definition = definition;
        }
        LIBRARY.iter().for_each(|text| self.add_to_library(text));
        let lemma = self.functor_named("$lemma", 2);
        let id = self.procedure(lemma, true);
        self.database[id].tabling = Some(Default::default());
        self.protect_standard();
    }

    pub(crate) fn add_to_library(&mut self, text: &str) {
        let (mut reader, top) = (Reader::new(text), self.heap.cells.len());
        while let Some(Sentence { term, .. }) =
            reader.read(Syntax::standard()).expect("the library is well formed")
        {
            let clause = self.build(&term);
            self.add_clause(clause, Addition::Library).expect("the library's clauses are callable");
            self.heap.cells.truncate(top);
        }
    }

    /// An atom, if the arity is 0.
    pub(crate) fn functor_named(&mut self, name: &str, arity: usize) -> Cell {
        let name = self.atoms.pinned(name);
        if arity == 0 { Cell::atom(name) } else { Cell::functor(name, arity) }
    }

    /// Adds a program's clauses to those that it has, and runs its directives.
    ///
    /// The first syntax error, or error in a directive, ends the load; see [`Machine::keep_going`].
    pub fn consult(&mut self, source: Source, run: &Run) -> Result<()> {
        let stream = self.streams.open(Stream::of_text(source.name, source.text.into()));
        let loaded =
            self.once(&Term::new("$load", [Term::new("$stream", [Term::Int(stream as i64)])]), run);
        self.streams.remove(stream);
        self.loading = Place::NOWHERE;
        self.forget_tables();
        loaded.map(drop)
    }

    /// Adds a stream's clauses up to one that needs expanding or running, which it gives.
    pub(crate) fn load_until(&mut self, stream: usize) -> Outcome<Option<Cell>> {
        let expansion = self.functor_named("term_expansion", 2);
        let name = self.streams[stream].name.clone().unwrap_or_default();
        let file = self.database.file(&name);
        loop {
            if self.run.is_over() || self.host.is_interrupted() {
                return Err(Thrown::Stop);
            }
            let sentence = match self.read_sentence(stream) {
                Ok(Some(sentence)) => sentence,
                Ok(None) => return Ok(None),
                Err(error) => {
                    let message =
                        Source { name: &name, text: self.streams[stream].text() }.describe(&error);
                    return Err(self.worded_error("load_error", &message));
                }
            };
            self.loading = Place { file, line: sentence.line as u32 };
            self.warn_of_singletons(&sentence);
            // Plain facts are many, and call nothing.
            if !sentence.names.is_empty() || matches!(sentence.term.parts(), Some((":-", _))) {
                self.notice_waiting(&sentence.term);
            }
            let (top, clause) = (self.heap.cells.len(), self.build(&sentence.term));
            match sentence.term.parts() {
                Some(("end_of_file", [])) => return Ok(None),
                Some((":-" | "?-", [_]) | ("-->", [_, _])) => return Ok(Some(clause)),
                _ if self.database.resolved(expansion).is_some() => return Ok(Some(clause)),
                _ => self.add_clause(clause, Addition::Loaded)?,
            }
            self.heap.cells.truncate(top);
            self.check_program_size()?;
        }
    }

    /// A name that occurs once is usually misspelt, or an atom with a capital.
    fn warn_of_singletons(&mut self, Sentence { term, names, .. }: &Sentence) {
        if names.is_empty() || matches!(term.parts(), Some((":-" | "?-", [_]))) {
            return;
        }
        let mut counts = vec![0; names.len()];
        term.variables().for_each(|at| counts[at] += 1);
        let single =
            names.iter().zip(counts).filter(|(name, count)| *count == 1 && !name.starts_with('_'));
        let single = Vec::from_iter(single.map(|own| own.0.to_string()));
        if !single.is_empty() {
            self.warn_here(&format!("a variable occurs only once: {}", listed(single.into_iter())));
        }
    }

    pub(crate) fn warn_here(&mut self, message: &str) {
        let place = self.database.place(self.loading).map_or(String::new(), |place| place + ": ");
        _ = self.flush_streams();
        self.host.warn(&(place + message));
    }

    /// A stream of a program that another names. Any earlier load's clauses go, if it `replaces` them.
    pub(crate) fn open_program(&mut self, path: Cell, replaces: bool) -> Outcome<usize> {
        let (wanted, from) = (
            self.text(path)?,
            self.database.files.get((self.loading.file as usize).wrapping_sub(1)),
        );
        let (name, text) = self
            .host
            .read_program(&wanted, from.map(|own| &**own))
            .map_err(|cause| self.file_error(&cause, path))?;
        let file = self.database.file(&name);
        for id in (0..self.database.procedures.len() as u32).filter(|_| replaces) {
            self.remove_clauses(id, |clause| clause.place.file == file);
        }
        self.forget_tables();
        Ok(self.streams.open(Stream::of_text(&name, text)))
    }
}

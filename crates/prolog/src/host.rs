//! All that a program can reach outside the machine.

use std::{
    borrow::Borrow,
    io::{self, ErrorKind, Write},
};

use gumption_core::{Error, Result, Run, ensure};
use gumption_term::{Syntax, Term};

use crate::{
    database::{Addition, Place},
    errors::Thrown,
    machine::{MOST_ARITY, Machine},
};

/// A goal that only the user can settle.
#[derive(Debug, Clone, Copy)]
pub struct Question<'a> {
    /// The goal. If it has variables, their values are wanted.
    pub goal: &'a Term,
    /// The goals that it would help to prove, the nearest first, while a proof is being kept.
    pub because: &'a [Term],
    /// How to show them, and to read replies.
    pub syntax: &'a Syntax,
}

impl Question<'_> {
    /// The goal, with `_` for each value that is wanted.
    pub fn text(&self) -> String {
        self.syntax.show_clause(self.goal).trim_end_matches(['.', ' ']).into()
    }

    /// The instances that a typed reply stands for, if it is understood.
    ///
    /// That is yes or no; or the values of the variables, with `;` between alternatives.
    pub fn understand(&self, reply: &str) -> Option<Vec<Term>> {
        let wanted = self.goal.variables().max().map_or(0, |last| last + 1);
        match &*reply.trim().trim_end_matches('.').to_lowercase() {
            "yes" | "y" | "true" if wanted == 0 => return Some(vec![self.goal.clone()]),
            "no" | "n" | "false" if wanted == 0 => return Some(Vec::new()),
            "no" | "none" => return Some(Vec::new()),
            _ => {}
        }
        let read = self.syntax.read_goal(reply).ok().filter(|own| own.term.is_ground())?;
        let instance = |values: Vec<&Term>| {
            (values.len() == wanted).then(|| self.goal.substituted(|at| Some(values[at].clone())))
        };
        read.term.operands(";").into_iter().map(|own| instance(own.operands(","))).collect()
    }
}

/// The program that embeds a [`Machine`]. By default it allows nothing, and discards all output.
pub trait Host: Send {
    /// Takes text for `user_output`, or for `user_error`.
    fn write(&mut self, _text: &str, _is_error: bool) -> io::Result<()> {
        Ok(())
    }

    /// The next line of `user_input` with its ending, or nothing at the end.
    fn read_line(&mut self) -> Option<String> {
        None
    }

    /// Asked every few microseconds of a query, which is stopped if it says so.
    fn is_interrupted(&mut self) -> bool {
        false
    }

    /// Takes a remark on the program, such as a variable that occurs once.
    fn warn(&mut self, _message: &str) {}

    /// The name and text of a program that another, if it is named, loads or includes.
    fn read_program(&mut self, _path: &str, _from: Option<&str>) -> io::Result<(String, String)> {
        Err(ErrorKind::PermissionDenied.into())
    }

    /// A whole file, for `open/3`.
    fn read_file(&mut self, _path: &str) -> io::Result<Vec<u8>> {
        Err(ErrorKind::PermissionDenied.into())
    }

    /// A file to write, for `open/3`.
    fn write_file(&mut self, _path: &str, _appends: bool) -> io::Result<Box<dyn Write + Send>> {
        Err(ErrorKind::PermissionDenied.into())
    }

    /// The instances of a goal that the user says are true; or why nobody can be asked.
    fn ask(&mut self, question: Question) -> Result<Vec<Term>, String> {
        Err(format!("there is nobody to ask about {}", question.text()))
    }
}

/// A host that allows nothing.
#[derive(Debug, Clone, Copy, Default)]
pub struct Sandbox;

impl Host for Sandbox {}

pub type HostPredicate = Box<dyn FnMut(&[Term]) -> Result<Vec<Vec<Term>>, String> + Send>;

impl Machine {
    /// Defines a predicate by a function from a call's arguments to those of each solution.
    ///
    /// A message that it returns is thrown as `error(host_error(Message), _)`.
    pub fn register(
        &mut self,
        name: &str,
        arity: usize,
        solve: impl FnMut(&[Term]) -> Result<Vec<Vec<Term>>, String> + Send + 'static,
    ) -> Result<()> {
        ensure!(arity <= MOST_ARITY, Usage, "a predicate cannot have {arity} arguments");
        let head = Term::new(name, Vec::from_iter((0..arity).map(Term::Var)));
        let body = Term::new("$host", [Term::Int(self.host_predicates.len() as i64), head.clone()]);
        self.host_predicates.push(Box::new(solve));
        self.add(&Term::new(":-", [head, body]))
    }

    /// Adds a clause after those of its predicate, which is dynamic if it is new.
    pub fn add(&mut self, clause: &Term) -> Result<()> {
        clause.head_and_body().1.inspect(|body| self.notice_waiting(body));
        let (top, cell) = (self.heap.cells.len(), self.build(clause));
        let head = self.head_and_body(cell).0;
        let is_known = self
            .database
            .user
            .get(&self.heap.root(head))
            .is_some_and(|&id| self.database[id].is_defined());
        let added =
            self.add_clause(cell, if is_known { Addition::Loaded } else { Addition::AssertedLast });
        self.culprit = Default::default();
        let result =
            added.and_then(|()| self.check_program_size()).map_err(|thrown| self.failure(thrown));
        self.heap.cells.truncate(top);
        self.forget_tables();
        result
    }

    /// Adds a fact for each row, whose place in a proof is `name:row`. Declares the predicate even if there are none.
    pub fn add_facts<Row: Borrow<[Term]>>(
        &mut self,
        name: &str,
        arity: usize,
        rows: impl IntoIterator<Item = Row>,
        run: &Run,
    ) -> Result<()> {
        ensure!(
            arity <= MOST_ARITY,
            Input,
            "{name} has {arity} columns, and a predicate may have {MOST_ARITY} arguments"
        );
        let functor = self.functor_named(name, arity);
        let is_known =
            self.database.user.get(&functor).is_some_and(|&id| self.database[id].is_defined());
        self.define(functor, !is_known).map_err(|thrown| self.failure(thrown))?;
        let file = self.database.file(name);
        let added = rows.into_iter().zip(1..).try_for_each(|(row, line)| {
            let row = row.borrow();
            ensure!(
                row.len() == arity,
                Input,
                "row {line} of {name}/{arity} has {} cells",
                row.len()
            );
            self.loading = Place { file, line };
            run.check().and_then(|()| self.add(&Term::new(name, row)))
        });
        self.loading = Place::NOWHERE;
        added
    }

    /// What the host is told of an exception.
    pub(crate) fn failure(&mut self, thrown: Thrown) -> Error {
        let ball = match thrown {
            Thrown::Stop => return Error::Stopped,
            Thrown::Ball(ball) => ball,
            Thrown::Error(formal) => self.with_context(formal, None),
        };
        Error::Input(self.describe(ball))
    }
}

//! The best colouring and the best bound so far, shared by the searches.

use std::sync::{Mutex, MutexGuard, PoisonError};

use gumption_core::{Cancel, Error, Result, Run};

use super::{Colouring, Graph, Status, clique, greedy::Peeled};

type Listener<'a> = &'a mut (dyn FnMut(&Colouring) + Send);

/// Vertices are numbered as in the peeled graph, and colours from 0, except in what is reported.
pub struct Board<'a> {
    pub peeled: &'a Peeled,
    original: &'a Graph,
    is_done: Cancel,
    state: Mutex<State<'a>>,
}

struct State<'a> {
    colours: Vec<u32>,
    clique: Vec<u32>,
    report: Colouring,
    /// Numbers of colours that are being tried, each with a switch for when it is settled.
    questions: Vec<(usize, Cancel)>,
    listener: Listener<'a>,
}

impl<'a> Board<'a> {
    /// Starts from a greedy colouring and a greedy clique.
    pub fn new(original: &'a Graph, peeled: &'a Peeled, listener: Listener<'a>) -> Result<Self> {
        let report = Colouring {
            status: Status::Solved,
            objective: usize::MAX,
            bound: 0,
            colours: vec![],
            clique: vec![],
            loops: original.loops,
        };
        let clique = clique::greedy(&peeled.graph);
        let state = State { colours: vec![], clique, report, questions: vec![], listener };
        let board = Self { peeled, original, is_done: Cancel::default(), state: Mutex::new(state) };
        board.offer(vec![])?;
        Ok(board)
    }

    fn state(&self) -> MutexGuard<'_, State<'a>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_over(&self, run: &Run) -> bool {
        self.is_done.is_cancelled() || run.is_over()
    }

    /// Ends all searches, because one has failed.
    pub fn abandon(&self) {
        self.is_done.cancel();
        self.state().questions.iter().for_each(|(_, settled)| settled.cancel());
    }

    /// The numbers of colours that are neither ruled out nor known to be enough.
    pub fn open(&self) -> std::ops::Range<usize> {
        let report = &self.state().report;
        report.bound..report.objective
    }

    /// A switch that is thrown once it is known whether this many colours are enough.
    pub fn question(&self, colours: usize) -> Cancel {
        let (mut state, settled) = (self.state(), Cancel::default());
        state.questions.push((colours, settled.clone()));
        state.settle_questions();
        settled
    }

    pub fn colours(&self) -> Vec<u32> {
        self.state().colours.clone()
    }

    pub fn clique(&self) -> Vec<u32> {
        self.state().clique.clone()
    }

    pub fn result(&self) -> Colouring {
        self.state().report.clone()
    }

    /// Completes a colouring of a core, and keeps it if it is the best so far.
    pub fn offer(&self, colours: Vec<u32>) -> Result<()> {
        let mut colours = self.peeled.complete(colours);
        let mut used = colours.clone();
        used.sort_unstable();
        used.dedup();
        colours.iter_mut().for_each(|own| *own = used.partition_point(|other| other < own) as u32);
        let mut state = self.state();
        if used.len() >= state.report.objective {
            return Ok(());
        }
        state.report.objective = used.len();
        state.report.colours =
            self.peeled.places.iter().map(|&at| colours[at as usize] + 1).collect();
        state.colours = colours;
        self.announce(&mut state)
    }

    /// Records a clique that is larger than the last.
    pub fn offer_clique(&self, clique: Vec<u32>) -> Result<()> {
        let mut state = self.state();
        state.clique = clique;
        self.announce(&mut state)
    }

    /// Records that this many colours are too few.
    pub fn rule_out(&self, colours: usize) -> Result<()> {
        let mut state = self.state();
        state.report.bound = state.report.bound.max(colours + 1);
        self.announce(&mut state)
    }

    fn announce(&self, state: &mut State) -> Result<()> {
        state.clique.sort_unstable();
        let members = (1..).zip(&self.peeled.places);
        let members = members.filter(|(_, place)| state.clique.binary_search(place).is_ok());
        let report = &mut state.report;
        report.clique = members.map(|(vertex, _)| vertex).collect();
        report.bound = report.bound.max(report.clique.len());
        let fault = |cause| Error::Unsupported(format!("{cause}, which is a fault in gumption"));
        report.check(self.original).map_err(|cause| fault(cause.to_string()))?;
        if report.bound > report.objective {
            return Err(fault("a colouring beats the bound".into()));
        }
        if report.bound == report.objective {
            report.status = Status::Optimal;
            self.is_done.cancel();
        }
        (state.listener)(report);
        state.settle_questions();
        Ok(())
    }
}

impl State<'_> {
    fn settle_questions(&mut self) {
        let open = self.report.bound..self.report.objective;
        let settled = self.questions.extract_if(.., |(colours, _)| !open.contains(colours));
        settled.for_each(|(_, switch)| switch.cancel());
    }
}

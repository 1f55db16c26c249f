//! One population, which evolves on a few rows and one view of the target until it stalls.
//!
//! It keeps the best few formulas of each size, so large ones never crowd out small ones.

use std::collections::HashMap;

use gumption_core::{Run, random::Generator};

use super::{
    Task,
    front::{Front, Scored},
    graft::Grafter,
    pieces::Pieces,
    polynomial::polynomial,
    view::View,
};
use crate::{
    algebra::{Base, Function, Operator, Sum, Term},
    fit::{Effort, Fitter, Sample},
    simplify::weakest_dropped,
};

const KEPT_OF_A_SIZE: usize = 3;
const TOURNAMENT: usize = 5;
const MOST_DEPTH: usize = 3;

struct Member {
    scored: Scored,
    shape: u64,
    children: u32,
    is_reported: bool,
}

pub(super) struct Island<'a> {
    task: &'a Task,
    view: View,
    sample: Sample,
    most_size: usize,
    /// What a unit of size must gain, in the logarithm of the loss.
    parsimony: f64,
    pieces: Pieces,
    fitter: Fitter,
    grafter: Grafter,
    members: Vec<Member>,
    front: Front,
    /// How often each shape has been fitted.
    tries: HashMap<u64, u32>,
    /// The least loss so far, with a penalty for size, and the children since it last fell by much.
    record: f64,
    pub idle: usize,
    pub fits: u64,
}

impl<'a> Island<'a> {
    pub fn new(
        task: &'a Task,
        view: View,
        rows: usize,
        (most_size, parsimony): (usize, f64),
        mut rng: Generator,
    ) -> Self {
        let points = view.apply(&task.some_points(rows, &mut rng), task.sign);
        Self {
            task,
            view,
            sample: Sample::new(&points, &task.domains),
            most_size,
            parsimony,
            pieces: Pieces::new(rng, &points, &task.domains, &task.operators),
            fitter: Fitter::default(),
            grafter: Grafter::new(view == View::Log),
            members: Vec::new(),
            front: Front::default(),
            tries: HashMap::new(),
            record: f64::INFINITY,
            idle: 0,
            fits: 0,
        }
    }

    /// Starts with a constant, a power law, a plane, and any formulas from elsewhere.
    ///
    /// Of the `models` it takes only words.
    pub fn settle(&mut self, migrants: &[Scored], models: &[Scored], run: &Run) {
        models.iter().for_each(|own| self.pieces.learn_words(&own.formula));
        let inputs = (0..self.task.domains.len()).map(|own| Base::Input(own).to(1.0));
        let plane = |terms: Vec<Term>| Sum { terms: [vec![Term::constant(0.0)], terms].concat() };
        self.adopt(Term::constant(1.0).into());
        if self.view == View::Log {
            let positive = inputs.clone().filter(|own| self.task.is_positive(&own.base));
            let logs = positive.map(|own| Base::Call(Function::Log, own.into()).to(1.0));
            self.adopt(plane(logs.map(|own| Term::new(0.0, vec![own])).collect()));
        } else {
            self.adopt_relaxed(Term::constant(1.0).into(), 1.0);
        }
        self.adopt(plane(inputs.map(|own| Term::new(0.0, vec![own])).collect()));
        for migrant in migrants.iter().take_while(|_| !run.is_over()) {
            self.adopt(migrant.formula.clone());
        }
    }

    pub fn is_exact(&self) -> bool {
        self.front.loss_at(usize::MAX) <= self.task.floor
    }

    /// Makes, fits and perhaps keeps one child.
    pub fn breed(&mut self) -> Option<()> {
        self.idle += 1;
        let mut child = self.parent()?;
        let has_laws =
            (0..self.task.domains.len()).any(|own| self.task.is_positive(&Base::Input(own)));
        match self.pieces.below(106) {
            0..30 => {
                self.grafter.graft(&mut child, &mut self.pieces, &self.sample, &mut self.fitter)?
            }
            30..40 => {
                let mate = self.parent()?;
                self.pieces.cross(&mut child, &mate)?;
            }
            40..44 if has_laws => return self.adopt_relaxed(child, 0.7),
            44..56 if has_laws => {
                self.pieces.template(&mut child)?;
                return self.adopt_relaxed(child, 1.0);
            }
            56..58 => {
                let bar = self.front.loss_at(usize::MAX);
                child = polynomial(&child, bar, &mut self.pieces, &self.sample, &mut self.fitter)?;
            }
            _ => {
                self.pieces.mutate(&mut child)?;
                if self.pieces.chance(0.2) {
                    self.pieces.mutate(&mut child)?;
                }
            }
        }
        self.adopt(child)
    }

    /// Favours those that are near the front, small, and have had few children.
    fn parent(&mut self) -> Option<Sum> {
        let count = Some(self.members.len()).filter(|&own| own > 0)?;
        let drawn = [(); TOURNAMENT].map(|()| self.pieces.below(count));
        let demerit = |&at: &usize| {
            let Member { scored: Scored { size, loss, .. }, children, .. } = self.members[at];
            let regret = (loss / self.front.loss_at(size)).ln();
            let merit = loss.ln() + self.parsimony * size as f64;
            regret + 0.15 * merit + 0.3 * f64::from(1 + children).ln()
        };
        let best =
            drawn.map(|at| (at, demerit(&at))).into_iter().min_by(|a, b| a.1.total_cmp(&b.1))?.0;
        self.members[best].children += 1;
        Some(self.members[best].scored.formula.clone())
    }

    /// Fits with the exponents free, and then rounds them in stages.
    fn adopt_relaxed(&mut self, child: Sum, share: f64) -> Option<()> {
        let mut child = child.loosened(true, &self.task.domains);
        if self.pieces.chance(0.5) {
            // The outer power law goes first, or inner constants would be bent to do its work.
            child.each_term(&mut |term| term.weight.is_free &= term.weight.value.abs() == 1.0);
            child.terms.iter_mut().for_each(|term| term.weight.is_free = true);
            self.pieces.relax(&mut child, share);
        }
        self.fitter.fit(&mut child, &self.sample, Effort { steps: 2, ..Effort::QUICK })?;
        child = child.loosened(self.pieces.chance(0.7), &self.task.domains);
        self.pieces.relax(&mut child, share);
        (child.freedom() <= 36.min(self.sample.rows)).then_some(())?;
        self.fits += 1;
        self.fitter.fit(&mut child, &self.sample, Effort::PATIENT)?;
        if self.pieces.round(&mut child, 1.0, 0.15) > 0 {
            child = child.tidy(&self.task.domains);
            let loss = self.fitter.fit(&mut child, &self.sample, Effort::QUICK)?.loss;
            if loss < self.front.loss_at(child.size()) {
                self.adopt(child.clone());
            }
            let step = self.pieces.power(&[0.5, 0.5, 1.0]);
            self.pieces.round(&mut child, step, 0.5);
        }
        self.adopt(child)
    }

    /// Fits a child, and keeps it if it is good. Then does the same without its weakest term.
    fn adopt(&mut self, child: Sum) -> Option<()> {
        let mut child = child.loosened(self.pieces.chance(0.6), &self.task.domains);
        let (shape, size) = (child.shape(), self.view.size(&child));
        let is_allowed = child.depth() <= MOST_DEPTH && child.keeps_to(&self.task.operators);
        (is_allowed && size <= 3 * self.most_size && !child.terms.is_empty()).then_some(())?;
        // Where all constants are linear, a second fit could only repeat the first.
        let tries = self.tries.entry(shape).or_default();
        let again = if child.freedom() == child.terms.len() {
            0.0
        } else {
            0.5 / f64::from(*tries).sqrt().max(1.0)
        };
        (*tries == 0 || self.pieces.chance(again)).then_some(())?;
        *tries += 1;
        self.fits += 1;
        let mut bowl = self.fitter.fit(&mut child, &self.sample, Effort::QUICK)?;
        let bar = self.front.loss_at(size);
        if bowl.loss < 0.5 * bar {
            bowl = self.fitter.fit(&mut child, &self.sample, Effort::PATIENT)?;
        }
        let loss = bowl.loss.max(self.task.floor);
        let smaller = (loss <= 1.2 * bar).then(|| weakest_dropped(&child, &bowl, 0));
        if size <= self.most_size && child.freedom() <= self.task.most_freedom {
            self.keep(Scored { formula: child, size, loss }, shape);
        }
        let smaller = self.fitter.best(smaller?, &self.sample)?;
        self.adopt(smaller)
    }

    fn keep(&mut self, scored: Scored, shape: u64) {
        let Scored { size, loss, .. } = scored;
        let peers = || self.members.iter().enumerate().filter(|own| own.1.scored.size == size);
        let twin = peers().find(|own| own.1.shape == shape);
        let worst = peers().max_by(|a, b| a.1.scored.loss.total_cmp(&b.1.scored.loss));
        match twin.or(worst.filter(|_| peers().count() >= KEPT_OF_A_SIZE)) {
            Some((_, rival)) if rival.scored.loss <= 1.001 * loss => return,
            Some((at, _)) => _ = self.members.swap_remove(at),
            None => {}
        }
        let merit = loss.ln() + self.parsimony * size as f64;
        if merit < self.record - self.parsimony {
            (self.record, self.idle) = (merit, 0);
            self.pieces.learn_words(&scored.formula);
        }
        let is_reported = !self.front.offer(scored.clone());
        self.members.push(Member { scored, shape, children: 0, is_reported });
    }

    /// Its new champions that may belong on the `shared` front, fitted on the judge's rows.
    pub fn report(&mut self, shared: &Front, run: &Run) -> Vec<Scored> {
        let (task, mut shared, mut news) = (self.task, shared.clone(), Vec::new());
        self.members.sort_by_key(|own| own.scored.size);
        for Member { scored, is_reported, .. } in &mut self.members {
            let is_new = !std::mem::replace(is_reported, true);
            let is_exact = scored.loss <= task.floor;
            if !is_new
                || scored.loss > self.front.loss_at(scored.size)
                || (run.is_over() && !is_exact)
            {
                continue;
            }
            let mut formula =
                self.view.undo(scored.formula.clone(), task.sign).loosened(true, &task.domains);
            if self.view == View::Log {
                let step = if task.operators.contains(&Operator::Sqrt) { 0.5 } else { 1.0 };
                self.pieces.round(&mut formula, step, 0.1);
                formula = formula.tidy(&task.domains);
            }
            let (size, slack) = (formula.size(), if self.view == View::Plain { 1.3 } else { 2.0 });
            if size <= task.most_size
                && formula.keeps_to(&task.operators)
                && (is_exact
                    || self.fitter.loss(&formula, &task.judge) < slack * shared.loss_at(size))
                && let Some(bowl) = self.fitter.fit(&mut formula, &task.judge, Effort::QUICK)
            {
                let new = Scored { loss: task.with_hazard(&formula, bowl.loss), formula, size };
                news.extend(shared.offer(new.clone()).then_some(new));
            }
        }
        news
    }
}

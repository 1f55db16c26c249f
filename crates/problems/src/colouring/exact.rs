//! Raises the bound: with larger cliques, and by asking the SAT engine about numbers of colours.

use std::collections::BinaryHeap;

use gumption_core::{Result, Run};
use gumption_sat::{Cnf, Literal, Outcome, Solver};

use super::{Graph, board::Board, clique::Cliques};

/// A formula with more clauses than this would be slow to build and hopeless to decide.
const MOST_CLAUSES: usize = 4_000_000;
/// The steps of other searches that take as long as one propagation, or as stating one clause.
const STEPS_IN_PROPAGATION: u64 = 150;

pub struct Prover<'a, 'b> {
    board: &'a Board<'b>,
    run: &'a Run,
    cliques: Cliques<'a>,
    questions: Vec<Question>,
}

/// Are so many colours enough for the core?
struct Question {
    colours: usize,
    core: usize,
    solver: Solver,
    conflicts: u64,
    allowance: u64,
}

impl<'a, 'b> Prover<'a, 'b> {
    pub fn new(board: &'a Board<'b>, run: &'a Run) -> Self {
        let cliques = Cliques::new(&board.peeled.graph, board.clique().len() + 1, true, run);
        Self { board, run, cliques, questions: vec![] }
    }

    /// Works for about this many steps on each open question, and says whether there was any.
    pub fn turn(&mut self, work: u64) -> Result<bool> {
        let mut is_busy = !self.cliques.is_complete();
        self.cliques.search(work);
        if let Some(largest) = std::mem::take(&mut self.cliques.found).pop() {
            self.board.offer_clique(largest)?;
        }
        // To refute the most colours ends the search; to refute the fewest is easiest.
        let open = self.board.open();
        let wanted = [open.start, open.end - 1];
        self.questions.retain(|question| wanted.contains(&question.colours));
        for colours in wanted {
            if !self.board.is_over(self.run) && self.board.open().contains(&colours) {
                is_busy |= self.ask(colours, work / 2 / STEPS_IN_PROPAGATION)?;
            }
        }
        Ok(is_busy)
    }

    fn ask(&mut self, colours: usize, propagations: u64) -> Result<bool> {
        if self.questions.iter().all(|question| question.colours != colours) {
            self.pose(colours, propagations)?;
        }
        let Some(question) = self.questions.iter_mut().find(|own| own.colours == colours) else {
            return Ok(false);
        };
        question.allowance += propagations;
        let left = question.allowance.saturating_sub(question.solver.work());
        let rate = (question.solver.work() + 1000) as f64 / (question.conflicts + 10) as f64;
        let conflicts = (left as f64 / rate) as u64;
        question.conflicts += conflicts;
        match question.solver.search(conflicts)? {
            Outcome::Solved(model) => {
                let colour = |vertex| {
                    (0..colours).take_while(|&own| !model.holds(has(vertex, own, colours))).count()
                };
                self.board
                    .offer((0..question.core as u32).map(|own| colour(own) as u32).collect())?;
            }
            Outcome::Impossible(_) => self.board.rule_out(colours)?,
            Outcome::Stopped => {}
        }
        Ok(true)
    }

    /// Adds a question, once turns are long enough to be worth the cost of stating it.
    fn pose(&mut self, colours: usize, propagations: u64) -> Result<()> {
        let (graph, core) = (&self.board.peeled.graph, self.board.peeled.core(colours));
        let edges = (0..core).map(|own| graph.neighbours_below(own as u32, own).len());
        if edges.sum::<usize>() * colours > MOST_CLAUSES.min(4 * propagations as usize) {
            return Ok(());
        }
        let mut clique = self.board.clique();
        clique.retain(|&member| (member as usize) < core);
        let mut formula = encode(graph, core, colours);
        break_symmetry(&mut formula, &connected_order(graph, core, &clique), clique.len(), colours);
        if clique.len() == colours {
            self.fill_cliques(&mut formula, core, colours);
        }
        let solver = Solver::new(formula, &self.run.or_cancelled_by(self.board.question(colours)))?;
        self.questions.push(Question { colours, core, solver, conflicts: 0, allowance: 0 });
        Ok(())
    }

    /// A clique with as many vertices as there are colours has every colour. This follows from the
    /// rest, but only by a pigeonhole argument, which clause learning finds very hard.
    fn fill_cliques(&self, formula: &mut Cnf, core: usize, colours: usize) {
        let mut cliques = Cliques::new(&self.board.peeled.graph, colours, false, self.run);
        cliques.search(50 * formula.len() as u64);
        let in_core = cliques.found.iter().filter(|clique| (clique[0] as usize) < core);
        for clique in in_core.take(4 * core) {
            for colour in 0..colours {
                formula.add_clause(clique.iter().map(|&member| has(member, colour, colours)));
            }
        }
    }
}

/// The variable that says that a vertex has a colour.
fn has(vertex: u32, colour: usize, colours: usize) -> Literal {
    (vertex as usize * colours + colour + 1) as Literal
}

/// Each vertex has some colour, and no edge has the same at both ends.
fn encode(graph: &Graph, core: usize, colours: usize) -> Cnf {
    let mut formula = Cnf::with_variables(core * colours);
    for vertex in 0..core as u32 {
        formula.add_clause((0..colours).map(|colour| has(vertex, colour, colours)));
        for &other in graph.neighbours_below(vertex, vertex as usize) {
            for colour in 0..colours {
                formula.add_clause([vertex, other].map(|end| -has(end, colour, colours)));
            }
        }
    }
    formula
}

/// The clique, then again and again the vertex with the most neighbours among those so far.
fn connected_order(graph: &Graph, core: usize, clique: &[u32]) -> Vec<u32> {
    let (mut order, mut is_placed, mut links) = (vec![], vec![false; core], vec![0; core]);
    let entry = |vertex, links| (links, graph.neighbours_below(vertex, core).len(), vertex);
    let mut queue = BinaryHeap::from_iter((0..core as u32).map(|vertex| entry(vertex, 0)));
    queue.extend(clique.iter().map(|&member| entry(member, usize::MAX)));
    while let Some((.., vertex)) = queue.pop() {
        if !std::mem::replace(&mut is_placed[vertex as usize], true) {
            order.push(vertex);
            for &other in graph.neighbours_below(vertex, core) {
                links[other as usize] += 1;
                queue.push(entry(other, links[other as usize]));
            }
        }
    }
    order
}

/// Colours are interchangeable, so the clique that begins `order` takes the first, and each of the
/// rest may appear only after the one before it has.
fn break_symmetry(formula: &mut Cnf, order: &[u32], clique: usize, colours: usize) {
    for (colour, &member) in order[..clique].iter().enumerate() {
        formula.add_clause([has(member, colour, colours)]);
    }
    for colour in clique + 1..colours {
        let mut has_appeared = None;
        for &vertex in &order[clique..] {
            formula.add_clause([-has(vertex, colour, colours)].into_iter().chain(has_appeared));
            let by_now = formula.new_variable();
            let causes = [-by_now, has(vertex, colour - 1, colours)];
            formula.add_clause(causes.into_iter().chain(has_appeared));
            has_appeared = Some(by_now);
        }
    }
}

//! The algorithms that suit a game, compiled for its type and then kept behind one interface.

use std::sync::Arc;

use gumption_core::{Result, Run};

use crate::{
    Choice, Game, Hidden, Learnable, Method, Mind, Move, Perfect, Turn, advised, alpha_beta, cfr,
    check, self_play, temporal_difference, uct,
};

pub(crate) type Progress<'a> = &'a (dyn Fn(u64) + Sync);
type Search<G> = fn(&G, Option<u64>, &Run) -> Result<Choice>;
type Guided<G> = fn(&G, &Mind, Option<u64>, &Run) -> Result<Choice>;
type Learn<G> = fn(&G, Option<u64>, &Run, Progress) -> Result<(Mind, u64)>;
type Solve<G> = Box<dyn Fn(&G, &Run) -> Result<Choice> + Send + Sync>;
type Flatten<G> = fn(&G, &Run) -> Result<cfr::Tree>;
type View<G> = fn(&G, usize) -> String;

/// The algorithms that a game's traits allow.
pub(crate) struct Skills<G> {
    pub name: String,
    /// The best first.
    pub methods: Vec<Method>,
    pub check: fn(&G, u64, &Run) -> Result<()>,
    pub searches: Option<[Search<G>; 2]>,
    pub solver: Option<Solve<G>>,
    /// How a network plays, and how it learns by tree search and by temporal differences.
    pub learning: Option<(Guided<G>, [Learn<G>; 2])>,
    pub numbers_moves: fn(&G) -> bool,
    pub secrets: Option<(View<G>, Flatten<G>)>,
}

impl<G: Perfect> Skills<G> {
    pub fn perfect(name: &str) -> Self {
        let deepen: Search<G> = |game, depth, run| alpha_beta(game, depth.map(|own| own as _), run);
        Self {
            name: name.into(),
            methods: vec![Method::AlphaBeta, Method::Mcts],
            check: check::perfect,
            searches: Some([deepen, uct]),
            solver: None,
            learning: None,
            numbers_moves: |_| false,
            secrets: None,
        }
    }
}

impl<G: Learnable> Skills<G> {
    pub fn learnable(name: &str) -> Self {
        let learning =
            Some((advised as Guided<G>, [self_play, temporal_difference] as [Learn<G>; 2]));
        let numbers_moves = |game: &G| game.move_codes() > 0;
        Self { check: check::learnable, learning, numbers_moves, ..Self::perfect(name) }
    }
}

impl<G: Hidden> Skills<G> {
    pub fn hidden(name: &str) -> Self {
        use cfr::Variant::{Discounted, MonteCarlo, Plain, Plus};
        Self {
            name: name.into(),
            methods: [Discounted, Plus, Plain, MonteCarlo].map(Method::Cfr).into(),
            check: check::hidden,
            searches: None,
            solver: None,
            learning: None,
            numbers_moves: |_| false,
            secrets: Some((G::view, cfr::Tree::new)),
        }
    }
}

/// What a [`crate::Position`] asks of a game. Each `None` means that the game lacks a trait.
pub(crate) trait Erased: Send + Sync {
    fn copy(&self) -> Box<dyn Erased>;
    fn turn(&self) -> Turn;
    fn moves(&self, list: &mut Vec<Move>);
    fn weight(&self, outcome: Move) -> f64;
    fn play(&mut self, choice: Move);
    fn name_of(&self, choice: Move) -> String;
    fn is_also_named(&self, choice: Move, name: &str) -> bool;
    fn picture(&self) -> String;
    fn about(&self) -> (&str, &[Method]);
    fn check(&self, games: u64, run: &Run) -> Result<()>;
    fn search(&self, method: Method, limit: Option<u64>, run: &Run) -> Option<Result<Choice>>;
    fn guided(&self, mind: &Mind, limit: Option<u64>, run: &Run) -> Option<Result<Choice>>;
    fn learn(
        &self,
        method: Option<Method>,
        rounds: Option<u64>,
        run: &Run,
        tell: Progress,
    ) -> Option<Result<(Mind, u64)>>;
    fn view(&self, player: usize) -> Option<String>;
    fn flatten(&self, run: &Run) -> Option<Result<cfr::Tree>>;
}

impl<G: Game + 'static> Erased for (G, Arc<Skills<G>>) {
    fn copy(&self) -> Box<dyn Erased> {
        Box::new(self.clone())
    }

    fn turn(&self) -> Turn {
        self.0.turn()
    }

    fn moves(&self, list: &mut Vec<Move>) {
        self.0.moves(list);
    }

    fn weight(&self, outcome: Move) -> f64 {
        self.0.weight(outcome)
    }

    fn play(&mut self, choice: Move) {
        self.0.play(choice);
    }

    fn name_of(&self, choice: Move) -> String {
        self.0.name_of(choice)
    }

    fn is_also_named(&self, choice: Move, name: &str) -> bool {
        self.0.is_also_named(choice, name)
    }

    fn picture(&self) -> String {
        self.0.picture()
    }

    fn about(&self) -> (&str, &[Method]) {
        (&self.1.name, &self.1.methods)
    }

    fn check(&self, games: u64, run: &Run) -> Result<()> {
        (self.1.check)(&self.0, games, run)
    }

    fn search(&self, method: Method, limit: Option<u64>, run: &Run) -> Option<Result<Choice>> {
        Some(match method {
            Method::Solver => self.1.solver.as_ref()?(&self.0, run),
            Method::AlphaBeta => self.1.searches?[0](&self.0, limit, run),
            Method::Mcts => self.1.searches?[1](&self.0, limit, run),
            Method::Cfr(_) | Method::Td => return None,
        })
    }

    fn guided(&self, mind: &Mind, limit: Option<u64>, run: &Run) -> Option<Result<Choice>> {
        Some(self.1.learning?.0(&self.0, mind, limit, run))
    }

    fn learn(
        &self,
        method: Option<Method>,
        rounds: Option<u64>,
        run: &Run,
        tell: Progress,
    ) -> Option<Result<(Mind, u64)>> {
        let is_td = method.map_or(!(self.1.numbers_moves)(&self.0), |own| own == Method::Td);
        Some(self.1.learning?.1[usize::from(is_td)](&self.0, rounds, run, tell))
    }

    fn view(&self, player: usize) -> Option<String> {
        Some(self.1.secrets?.0(&self.0, player))
    }

    fn flatten(&self, run: &Run) -> Option<Result<cfr::Tree>> {
        Some(self.1.secrets?.1(&self.0, run))
    }
}

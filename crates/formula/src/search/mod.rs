//! The search for a formula: islands that evolve apart, and share one front of loss against size.
//!
//! Each generation is a fixed amount of work for each island, and their news is taken in order, so
//! threads change nothing. An island that stalls starts again on other rows and another [`View`].

mod front;
mod graft;
mod island;
mod library;
pub(crate) mod pieces;
mod polynomial;
mod vary;
mod view;

pub(crate) use front::{Front, Scored};
use gumption_core::{
    Run,
    random::{Generator, Rng, mix},
};
use island::Island;
use rayon::prelude::*;
use view::View;

use crate::{
    Formula,
    algebra::{Base, Domain, Operator, Sum, Term},
    fit::{Fitter, Points, Sample},
};

/// The rows on which formulas from different islands are compared.
const JUDGE_ROWS: usize = 2048;
/// The points between rows at which a formula must stay sane.
const BETWEEN: usize = 128;
/// The children of one island in one generation.
const BROOD: usize = 40;

/// What all islands share.
pub(crate) struct Task {
    /// In random order.
    pub points: Points,
    pub domains: Vec<Domain>,
    pub operators: Vec<Operator>,
    pub most_size: usize,
    pub most_freedom: usize,
    /// The loss that the rounding of the data could explain. A formula that reaches it is exact.
    pub floor: f64,
    pub judge: Sample,
    /// The least and the greatest target.
    pub range: [f64; 2],
    between: Points,
    spread: f64,
    views: Vec<View>,
    sign: f64,
}

/// The least and the greatest.
pub(crate) fn range(values: impl Iterator<Item = f64>) -> [f64; 2] {
    values.fold([f64::MAX, f64::MIN], |[low, high], own| [low.min(own), high.max(own)])
}

/// The loss that rounding would leave, to judge by the digits that the target is written with.
fn floor_of(points: &Points) -> f64 {
    let digits = |&y: &f64| {
        let written = format!("{:e}", y.abs()).find('e').unwrap_or(1).saturating_sub(1);
        if f64::from(y as f32) == y { written.min(7) } else { written }
    };
    let mut digits = Vec::from_iter(points.y.iter().take(200).map(digits));
    digits.sort_unstable();
    let [mean, spread] = points.moments();
    let rounding = 10f64.powi(3 - 2 * digits[digits.len() * 3 / 4] as i32);
    let share = rounding * (1.0 + (mean / spread).powi(2));
    if share.is_nan() { 1e-22 } else { share.clamp(1e-22, 1e-9) }
}

impl Task {
    pub fn new(points: Points, settings: &Formula) -> Self {
        let domain = |input: usize| {
            let cells = (0..points.len()).map(|row| points.row(row)[input]);
            if cells.clone().all(|cell| cell > 0.0) {
                let some = cells.take(JUDGE_ROWS);
                Domain::Positive(some.clone().map(f64::ln).sum::<f64>() / some.len() as f64)
            } else if cells.clone().all(|cell| cell == 0.0 || cell == 1.0) {
                Domain::Flag
            } else {
                Domain::Any
            }
        };
        let domains = Vec::from_iter((0..points.width).map(domain));
        let judged = points.select(0..points.len().min(JUDGE_ROWS));
        let mut between = judged.select((0..BETWEEN).map(|row| row % judged.len()));
        for (at, cell) in between.cells.iter_mut().enumerate() {
            let (row, input) = (at / points.width, at % points.width);
            let other = judged.row(mix(0, row as u64) as usize % judged.len())[input];
            *cell += if domains[input] == Domain::Flag { 0.0 } else { 0.382 * (other - *cell) };
        }
        let (views, sign) = View::all(&judged, &settings.operators);
        Self {
            operators: settings.operators.clone(),
            most_size: settings.max_size,
            most_freedom: ((points.len() - 1) / 2).max(1),
            floor: floor_of(&judged),
            judge: Sample::new(&judged, &domains),
            range: range(points.y.iter().copied()),
            between,
            spread: judged.moments()[1],
            views,
            sign,
            domains,
            points,
        }
    }

    fn is_positive(&self, base: &Base) -> bool {
        matches!(base, &Base::Input(input) if matches!(self.domains[input], Domain::Positive(_)))
    }

    fn some_points(&self, rows: usize, rng: &mut Generator) -> Points {
        let (all, start) = (self.points.len(), rng.random_range(0..self.points.len()));
        self.points.select((start..start + rows.min(all)).map(|row| row % all))
    }

    /// A loss, raised if the formula has a pole or a gap between the rows. An exact one is trusted.
    pub fn with_hazard(&self, formula: &Sum, loss: f64) -> f64 {
        if loss <= self.floor {
            return self.floor;
        }
        let [low, high] = self.range;
        let is_wild = |&row: &usize| {
            let value = formula.value(self.between.row(row));
            !(low - (high - low) - self.spread..=high + (high - low) + self.spread).contains(&value)
        };
        loss * (1.0 + 0.1 * (0..BETWEEN).filter(is_wild).count() as f64)
    }

    /// The island that stands at `place` in the order of starts.
    fn island(&self, place: usize, front: &Front, run: &Run) -> Island<'_> {
        let mut rng = run.rng(100 + place as u64);
        let best = front.loss_at(usize::MAX);
        let is_late = place >= 16;
        // Where noise dominates, only more rows and the loss itself tell formulas apart.
        let is_noisy = is_late && best > 0.005;
        let migrates = place >= 8 && rng.random_bool(if is_noisy { 0.4 } else { 0.2 });
        let is_plain = migrates || (is_noisy && rng.random_bool(0.5));
        let view = if is_plain { View::Plain } else { self.views[place % self.views.len()] };
        let rows = match (is_noisy, migrates) {
            (true, true) => 1024,
            (true, false) => [128, 256, 512][place % 3],
            (false, true) => 256,
            (false, false) => [80, 80, 256][if is_late { place % 3 } else { 0 }],
        };
        let (most_size, parsimony) = match (is_noisy, migrates) {
            (true, true) => (self.most_size, 0.005),
            (false, true) => (self.most_size, 0.1),
            _ => [(20, 0.4), (26, 0.3), (36, 0.3), (self.most_size, 0.15)][rng.random_range(0..4)],
        };
        let models = &front.0[..rng.random_range(front.0.len() / 2..=front.0.len())];
        let mut island =
            Island::new(self, view, rows, (most_size.min(self.most_size), parsimony), rng);
        island.settle(if migrates { &front.0 } else { &[] }, models, run);
        island
    }
}

/// How far a search has come.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Progress {
    /// The generations that are complete.
    pub generations: u32,
    /// The formulas whose constants were fitted.
    pub fits: u64,
    /// The share of the target's variance that the most accurate formula leaves.
    pub unexplained: f64,
}

impl std::fmt::Display for Progress {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            f,
            "{} formulas tried; the best leaves {:.2e} of the variance",
            self.fits, self.unexplained
        )
    }
}

/// Evolves until a formula is exact, the generations are used up or the run is over, which it then says.
pub(crate) fn search(
    task: &Task,
    islands: usize,
    generations: u32,
    run: &Run,
    tell: &(dyn Fn(Progress) + Sync),
) -> (Front, Progress, bool) {
    let (mut front, mut progress) = (Front::default(), Progress::default());
    let mean = Sum::from(Term::constant(task.points.moments()[0]));
    let loss = Fitter::default().loss(&mean, &task.judge);
    front.0.push(Scored::new(mean, loss.max(task.floor)));
    let mut islands = Vec::from_iter((0..islands).map(|place| (place, None)));
    let (mut starts, mut last) = (islands.len(), generations);
    let exact_size =
        |front: &Front| front.0.last().filter(|own| own.loss <= task.floor).map(|own| own.size);
    while progress.generations < last && task.points.width > 0 && exact_size(&front) != Some(1) {
        let turn = |(place, island): &mut (usize, Option<_>)| {
            if run.is_over() {
                return (0, Vec::new());
            }
            let island: &mut Island =
                island.get_or_insert_with(|| task.island(*place, &front, run));
            for _ in 0..BROOD {
                if run.is_over() || (island.is_exact() && progress.generations == 0) {
                    break;
                }
                island.breed();
            }
            (std::mem::take(&mut island.fits), island.report(&front, run))
        };
        let news: Vec<_> = islands.par_iter_mut().with_max_len(1).map(turn).collect();
        // A generation that was cut could not be repeated, so it counts only if there is no other.
        let (is_cut, before) = (run.is_over(), exact_size(&front));
        for (fits, news) in news.into_iter().filter(|_| !is_cut || progress.generations == 0) {
            progress.fits += fits;
            news.into_iter().for_each(|own| _ = front.offer(own));
        }
        progress.unexplained = front.loss_at(usize::MAX);
        if is_cut {
            return (front, progress, true);
        }
        progress.generations += 1;
        tell(progress);
        // The longer an exact formula is, the likelier it is that a shorter one exists.
        if let Some(size) = exact_size(&front).filter(|&own| Some(own) != before) {
            last = generations.min(progress.generations + (size * size / 120) as u32);
        }
        let count = islands.len();
        for (place, island) in &mut islands {
            let patience = 80 + 15 * (*place / count).min(40) * (1 + *place % 3);
            if island.as_ref().is_some_and(|own| own.idle > patience) {
                (*place, *island, starts) = (starts, None, starts + 1);
            }
        }
    }
    (front, progress, false)
}

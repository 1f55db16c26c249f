//! Alpha-beta search, which is expectiminimax with Ballard's Star1 pruning where chance moves.

use std::cmp::Reverse;

use gumption_core::{
    Result, Run, ensure,
    random::{SliceRandom, mix},
};

use crate::{Choice, Move, Perfect, Turn, game::sign};

/// The stack must hold this many moves, chance's included.
const DEEPEST: usize = 400;
const MOST_ENTRIES: usize = 1 << 22;
const HISTORY: usize = 1 << 10;

/// A value for player 0, or a bound on it if it lies outside the window that was searched.
#[derive(Clone, Copy)]
struct Found {
    value: f64,
    /// Whether it rests on no guess.
    is_proved: bool,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    key: u64,
    value: f64,
    best: Move,
    /// Zero in an empty entry.
    depth: u16,
    is_proved: bool,
    is_floor: bool,
    is_ceiling: bool,
}

struct Search<'a, G> {
    guess: &'a mut dyn FnMut(&G) -> f64,
    table: Vec<Entry>,
    /// How much each player's moves have lately cut off.
    history: [[u32; HISTORY]; 2],
    /// The moves of every position on the path.
    moves: Vec<Move>,
    root_best: Option<Move>,
    stakes: f64,
    nodes: u64,
    run: &'a Run,
}

/// Searches ever deeper, until the value is proved, `depth` is reached or the run is over.
///
/// The seed decides between equal moves. One move ahead is searched however late it is.
pub fn alpha_beta<G: Perfect>(game: &G, depth: Option<usize>, run: &Run) -> Result<Choice> {
    alpha_beta_by(game, &mut G::guess, depth, run)
}

/// As [`alpha_beta`], with another `guess` than the game's own.
pub(crate) fn alpha_beta_by<G: Perfect>(
    game: &G,
    guess: &mut dyn FnMut(&G) -> f64,
    depth: Option<usize>,
    run: &Run,
) -> Result<Choice> {
    ensure!(!matches!(game.turn(), Turn::Over(_)), Input, "the game is over");
    let (stakes, unhurried) = (game.stakes(), Run::seeded(run.seed()));
    let mut search = Search {
        guess,
        table: vec![Entry::default(); 1 << 8],
        history: [[0; HISTORY]; 2],
        moves: Vec::new(),
        root_best: None,
        stakes,
        nodes: 0,
        run: &unhurried,
    };
    let side = if game.turn() == Turn::Player(1) { -1.0 } else { 1.0 };
    let mut choice = Choice::default();
    for depth in 1..=depth.unwrap_or(DEEPEST).clamp(1, DEEPEST) {
        let Some(found) = search.value(game, depth, 0, [-stakes, stakes]) else { break };
        // When all is lost, the move that held out at the last depth resists longest.
        if side * found.value <= -stakes && depth > 1 {
            search.root_best = choice.best;
        }
        choice = Choice {
            value: Some(side * found.value + 0.0),
            exact: found.is_proved,
            depth,
            ..Choice::along(game, &search.line(game, depth), "alphabeta")
        };
        if found.is_proved || run.is_over() {
            break;
        }
        search.run = run;
        search.make_room();
    }
    Ok(Choice { work: search.nodes, ..choice })
}

impl<G: Perfect> Search<'_, G> {
    /// Nothing if the run ends first.
    fn value(&mut self, game: &G, depth: usize, ply: usize, window: [f64; 2]) -> Option<Found> {
        self.nodes += 1;
        if self.nodes.is_multiple_of(64) && self.run.is_over() {
            return None;
        }
        let first = self.moves.len();
        let found = match game.turn() {
            Turn::Over(value) => Some(Found { value, is_proved: true }),
            _ if depth == 0 || ply >= DEEPEST => {
                // No guess may pass for a win.
                let limit = 0.999 * self.stakes;
                Some(Found { value: (self.guess)(game).clamp(-limit, limit), is_proved: false })
            }
            Turn::Chance => self.average(game, depth, ply, window),
            Turn::Player(player) => self.best(game, player, depth, ply, window),
        };
        self.moves.truncate(first);
        found
    }

    fn best(
        &mut self,
        game: &G,
        player: usize,
        depth: usize,
        ply: usize,
        [alpha, beta]: [f64; 2],
    ) -> Option<Found> {
        let key = game.key();
        let known = self.entry(key);
        if let Some(own) = known.filter(|own| ply > 0 && own.settles(depth, alpha, beta)) {
            return Some(Found { value: own.value, is_proved: own.is_proved });
        }
        let first = self.moves.len();
        game.moves(&mut self.moves);
        let hint = if ply == 0 { self.root_best } else { known.map(|own| own.best) };
        self.order(first, player, hint, ply);

        let (side, mut window, mut is_proved) = (sign(player), [alpha, beta], true);
        let (mut value, mut best) = (-side * f64::INFINITY, self.moves[first]);
        for at in first..self.moves.len() {
            let (choice, mut next) = (self.moves[at], game.clone());
            next.play(choice);
            let found = self.value(&next, depth - 1, ply + 1, window)?;
            is_proved &= found.is_proved;
            if side * found.value > side * value {
                (value, best) = (found.value, choice);
            }
            if side * value >= side * window[1 - player] {
                is_proved = found.is_proved;
                let count = &mut self.history[player][history_slot(choice)];
                *count = count.saturating_add((depth * depth) as u32);
                break;
            }
            if side * value > side * window[player] {
                window[player] = value;
            }
        }
        if ply == 0 {
            self.root_best = Some(best);
        }
        let (is_floor, is_ceiling) = (value > alpha, value < beta);
        self.store(Entry {
            key,
            value,
            best,
            depth: depth as u16,
            is_proved,
            is_floor,
            is_ceiling,
        });
        Some(Found { value, is_proved })
    }

    fn average(
        &mut self,
        game: &G,
        depth: usize,
        ply: usize,
        [alpha, beta]: [f64; 2],
    ) -> Option<Found> {
        let (first, stakes) = (self.moves.len(), self.stakes);
        game.moves(&mut self.moves);
        let total: f64 = self.moves[first..].iter().map(|&own| game.weight(own)).sum();
        let (mut sum, mut rest, mut is_proved) = (0.0, total, true);
        for at in first..self.moves.len() {
            let (weight, mut next) = (game.weight(self.moves[at]), game.clone());
            next.play(self.moves[at]);
            rest -= weight;
            // Beyond these, the outcomes that are left cannot bring the mean back into the window.
            let low = (alpha * total - sum - rest * stakes) / weight;
            let high = (beta * total - sum + rest * stakes) / weight;
            let found = self.value(&next, depth, ply + 1, [low.max(-stakes), high.min(stakes)])?;
            (sum, is_proved) = (sum + weight * found.value, is_proved && found.is_proved);
            if found.value <= low {
                return Some(Found { value: alpha.min((sum + rest * stakes) / total), is_proved });
            } else if found.value >= high {
                return Some(Found { value: beta.max((sum - rest * stakes) / total), is_proved });
            }
        }
        Some(Found { value: sum / total, is_proved })
    }

    fn order(&mut self, first: usize, player: usize, hint: Option<Move>, ply: usize) {
        let (moves, history) = (&mut self.moves[first..], &self.history[player]);
        if ply == 0 {
            moves.shuffle(&mut self.run.rng(0));
        }
        moves.sort_by_key(|&own| Reverse((Some(own) == hint, history[history_slot(own)])));
    }

    /// The first of a pair of slots, which keeps the deeper entry. The second keeps the latest.
    fn slot(&self, key: u64) -> usize {
        mix(key, 0) as usize & (self.table.len() - 2)
    }

    fn entry(&self, key: u64) -> Option<Entry> {
        let pair = &self.table[self.slot(key)..][..2];
        pair.iter().copied().find(|own| own.depth > 0 && own.key == key)
    }

    fn store(&mut self, entry: Entry) {
        let slot = self.slot(entry.key);
        let is_kept = self.table[slot].depth > entry.depth && self.table[slot].key != entry.key;
        self.table[slot + usize::from(is_kept)] = entry;
    }

    /// Grows the table with the search, so that a brief one pays for no large table.
    fn make_room(&mut self) {
        let size = (2 * self.nodes as usize).next_power_of_two().min(MOST_ENTRIES);
        if size > self.table.len() {
            let old = std::mem::replace(&mut self.table, vec![Entry::default(); size]);
            old.into_iter().rev().filter(|own| own.depth > 0).for_each(|own| self.store(own));
        }
    }

    fn line(&self, game: &G, depth: usize) -> Vec<Move> {
        let (mut game, mut line, mut next) = (game.clone(), Vec::new(), self.root_best);
        while let Some(choice) = next.filter(|_| line.len() < depth) {
            line.push(choice);
            game.play(choice);
            let Turn::Player(_) = game.turn() else { break };
            let legal = crate::legal_moves(&game);
            next = self.entry(game.key()).map(|own| own.best).filter(|own| legal.contains(own));
        }
        line
    }
}

impl Entry {
    fn settles(&self, depth: usize, alpha: f64, beta: f64) -> bool {
        (self.is_proved || usize::from(self.depth) >= depth)
            && (self.is_floor || self.value <= alpha)
            && (self.is_ceiling || self.value >= beta)
    }
}

fn history_slot(choice: Move) -> usize {
    (choice.wrapping_mul(0x9E37_79B1) >> 22) as usize % HISTORY
}

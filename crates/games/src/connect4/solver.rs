//! Exact scores, by bisection with searches of a null window.

use std::{
    sync::{
        Mutex, OnceLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use gumption_core::{Error, Race, Result, Run, available_memory, random::mix, vectorized};
use rayon::prelude::*;

use super::{
    CENTRE_FIRST, ConnectFour,
    bits::{CELLS, column, mirrored, playable, safe_moves, threats, win_after},
    prospects::Prospects,
    table::{Facts, Table},
};
use crate::{Choice, Game, Move, Turn, game::mover, legal_moves};

/// The bits of each table, and the positions searched before it is worth its making.
const TIERS: [(u32, u64); 4] = [(14, 0), (18, 100_000), (21, 3_000_000), (24, 60_000_000)];
/// Nor is it made unless this much time is left for each bucket, a few times what one takes.
const BUCKET_TIME: Duration = Duration::from_nanos(250);
/// Positions with so many stones are cheap and many, and stay in the table that fits the cache.
const LATE: i32 = 28;
/// What a move's rank gains if it was the best last time.
const HINT: u32 = 100;
/// How many positions pass between looks at the clock.
const STRIDE: u64 = 4096;

/// Scores positions exactly, and remembers what it learns for the next.
///
/// A draw scores 0. A win scores 22 less the stones that the winner will have played, and a loss
/// the negative of that. Its memory grows with the work, to 620 MB.
#[derive(Default)]
pub struct Solver {
    tables: [OnceLock<Table>; TIERS.len()],
    growing: Mutex<()>,
    nodes: AtomicU64,
}

struct Search<'a> {
    solver: &'a Solver,
    /// For early positions and for late ones.
    tables: [&'a Table; 2],
    nodes: u64,
    /// Unless zero, it makes this search take another way than its rivals.
    noise: u64,
    run: &'a Run,
}

impl Solver {
    /// The positions searched so far.
    pub fn nodes(&self) -> u64 {
        self.nodes.load(Relaxed)
    }

    /// The mover's score, on this thread.
    pub fn score(&self, game: &ConnectFour, run: &Run) -> Result<i32> {
        self.with_search(0, run, |search| search.score(game))
    }

    /// The score of each position that the run has time for, on all threads.
    pub fn scores(&self, games: &[ConnectFour], run: &Run) -> Vec<Option<i32>> {
        if let [game] = games {
            return vec![self.race(run, |search| search.score(game)).ok()];
        }
        games.par_iter().with_max_len(1).map(|game| self.score(game, run).ok()).collect()
    }

    /// The quickest win or the slowest loss, with the play that follows, on all threads.
    pub fn choose(&self, game: &ConnectFour, run: &Run) -> Result<Choice> {
        mover(game)?;
        let before = self.nodes();
        let (score, best) = self.race(run, |search| {
            let score = search.score(game)?;
            Some((score, search.best(game, score)?))
        })?;
        let (mut line, mut next) = (vec![best], *game);
        next.play(best);
        while let Turn::Player(_) = next.turn() {
            let score = if line.len() % 2 == 0 { score } else { -score };
            let Ok(best) = self.race(run, |search| search.best(&next, score)) else { break };
            line.push(best);
            next.play(best);
        }
        Ok(Choice {
            value: Some(score.signum().into()),
            exact: true,
            work: self.nodes() - before,
            depth: line.len(),
            score: Some(score),
            ..Choice::along(game, &line, "solver")
        })
    }

    /// The threads do the same job in different orders, and help each other through the table.
    fn race<T: Send>(&self, run: &Run, job: impl Fn(&mut Search) -> Option<T> + Sync) -> Result<T> {
        let race = Race::new(run);
        let runner = |noise| self.with_search(noise, &race, &job).ok().inspect(|_| race.win());
        let runners = (0..rayon::current_num_threads() as u64).into_par_iter();
        runners.find_map_any(runner).ok_or(Error::Stopped)
    }

    fn with_search<T>(
        &self,
        noise: u64,
        run: &Run,
        job: impl FnOnce(&mut Search) -> Option<T>,
    ) -> Result<T> {
        run.check()?;
        let tables = [self.largest_table(run), self.smallest_table()];
        let mut search = Search { solver: self, tables, nodes: 0, noise, run };
        let found = job(&mut search);
        self.nodes.fetch_add(search.nodes % STRIDE, Relaxed);
        found.ok_or(Error::Stopped)
    }

    fn smallest_table(&self) -> &Table {
        self.tables[0].get_or_init(|| Table::new(TIERS[0].0, &|| false).expect("nothing stops it"))
    }

    /// One thread makes a larger table when it is due, while the others go on with the old one.
    fn largest_table(&self, run: &Run) -> &Table {
        let is_due = |&(bits, nodes): &(u32, u64)| {
            self.nodes() >= nodes
                && run.remaining().is_none_or(|left| left > BUCKET_TIME * (1 << bits))
        };
        if let Some(tier) = TIERS.iter().rposition(is_due).filter(|&tier| tier > 0)
            && self.tables[tier..].iter().all(|own| own.get().is_none())
            && let Ok(_alone) = self.growing.try_lock()
        {
            let room = (available_memory() / 128).max(1 << TIERS[0].0).ilog2();
            if let Some(table) = Table::new(TIERS[tier].0.min(room), &|| run.is_over()) {
                self.tables[tier].get_or_init(|| table);
            }
        }
        self.tables.iter().rev().find_map(OnceLock::get).unwrap_or_else(|| self.smallest_table())
    }
}

/// The same key for a position and its mirror image, and whether it is the image's.
#[inline(always)]
fn folded_key(game: &ConnectFour) -> (u64, bool) {
    let key = game.own + game.all;
    (key.min(mirrored(key)), mirrored(key) < key)
}

impl Search<'_> {
    fn score(&mut self, game: &ConnectFour) -> Option<i32> {
        let (mut floor, mut ceiling) = (-win_after(game.stones - 1), win_after(game.stones));
        while floor < ceiling {
            // Quick wins and losses are cheap to rule out, so the bisection leans away from zero.
            let middle = match floor + (ceiling - floor) / 2 {
                middle @ ..=0 => middle.min(floor / 2),
                middle => middle.max(ceiling / 2),
            };
            match self.probe(game, middle + 1)? {
                found if found > middle => floor = found,
                found => ceiling = found,
            }
        }
        Some(floor)
    }

    /// The most central move that keeps the score.
    fn best(&mut self, game: &ConnectFour, score: i32) -> Option<Move> {
        for choice in legal_moves(game) {
            let mut next = *game;
            next.play(choice);
            if self.probe(&next, 1 - score)? <= -score {
                return Some(choice);
            }
        }
        None
    }

    /// As [`bound`], for any position.
    fn probe(&mut self, game: &ConnectFour, goal: i32) -> Option<i32> {
        match game.turn() {
            Turn::Over(0.0) => Some(0),
            Turn::Over(_) => Some(-win_after(game.stones - 1)),
            _ if threats(game.own) & playable(game.all) != 0 => Some(win_after(game.stones)),
            _ => bound(self, game, threats(game.theirs()) & !game.all, goal),
        }
    }

    #[cold]
    fn report(&mut self) -> Option<()> {
        self.solver.nodes.fetch_add(STRIDE, Relaxed);
        self.tables[0] = self.solver.largest_table(self.run);
        self.run.check().ok()
    }
}

vectorized! {
/// A floor under the score that reaches `goal`, or else a ceiling that falls short of it.
///
/// The mover cannot win at once, and the opponent's threats are `danger`.
fn bound(search: &mut Search, game: &ConnectFour, danger: u64, goal: i32) -> Option<i32> {
    search.nodes += 1;
    if search.nodes.is_multiple_of(STRIDE) {
        search.report()?;
    }
    let (moves, stones) = (safe_moves(game.all, danger), game.stones);
    if moves == 0 {
        return Some(-win_after(stones + 1));
    }
    let (floor, ceiling) = (-win_after(stones + 3), win_after(stones + 2));
    if floor >= goal || stones >= CELLS - 2 {
        return Some(floor.min(0));
    } else if ceiling < goal {
        return Some(ceiling);
    }

    let [table, next_table] = [stones, stones + 1].map(|own| search.tables[usize::from(own >= LATE)]);
    let (key, is_mirrored) = folded_key(game);
    let reflect = |at: u32| if is_mirrored && at < 7 { 6 - at } else { at };
    let (mut columns, mut count) = ([0; 8], 0);
    for at in CENTRE_FIRST {
        columns[count] = at;
        count += usize::from(moves & column(at) != 0);
    }
    let after = |at: Move| game.with(moves & column(at));
    columns[..count].iter().for_each(|&at| next_table.prefetch(folded_key(&after(at)).0));
    let mut facts = table.get(key);
    if facts.floor >= goal {
        return Some(facts.floor);
    } else if facts.ceiling < goal {
        return Some(facts.ceiling);
    }

    let prospects = Prospects::of(game, moves, danger);
    if prospects.floor >= goal {
        return Some(prospects.floor);
    }
    // What the table knows of the moves may settle the matter, or at least rule some out.
    let (mut best, mut queue, before) = (Facts::NONE.floor, [0; 8], search.nodes);
    for (place, &at) in columns[..count].iter().enumerate() {
        let known = next_table.get(folded_key(&after(at)).0);
        if -known.ceiling >= goal {
            return Some(-known.ceiling);
        } else if -known.floor < goal {
            best = best.max(-known.floor);
        } else {
            let mut rank = prospects.ranks[at as usize % 8] as u32 + HINT * u32::from(at == reflect(facts.best));
            if search.noise != 0 {
                rank += mix(key + u64::from(at), search.noise) as u32 % 8;
            }
            queue[place] = (rank + 1) << 6 | (7 - place as u32) << 3 | at;
        }
    }
    while let Some(next) = queue.iter().copied().max().filter(|&own| own != 0) {
        let at = next % 8;
        queue[7 - (next >> 3) as usize % 8] = 0;
        best = best.max(-bound(search, &after(at), prospects.threats[at as usize], 1 - goal)?);
        if best >= goal {
            facts.best = reflect(at);
            break;
        }
    }
    *(if best >= goal { &mut facts.floor } else { &mut facts.ceiling }) = best;
    table.put(key, facts, search.nodes - before);
    Some(best)
}
}

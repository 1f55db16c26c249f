//! Backgammon without the doubling cube.

use gumption_core::random::mix;

use crate::{Game, Learnable, Move, Perfect, Turn, game::sign};

const OFF: usize = 0;
const BAR: usize = 25;
const HOME: usize = 6;
const CHECKERS: u8 = 15;
/// Of the 36 throws, those that move a checker exactly so far on an open board.
const SHOTS: [u8; 13] = [0, 11, 12, 14, 15, 15, 17, 6, 6, 5, 3, 2, 3];

/// A player's checkers on each point, counted from that player's own home.
type Side = [u8; 26];

/// A win is worth 1, a gammon 2 and a backgammon 3.
///
/// A move is a whole turn, named as in `24/18 13/11`. Of the turns that lead to one position only
/// one is listed. The first throw also decides who starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Backgammon {
    sides: [Side; 2],
    /// Nobody before the first throw.
    mover: Option<usize>,
    /// The higher first.
    dice: Option<[usize; 2]>,
}

impl Default for Backgammon {
    fn default() -> Self {
        let mut side = [0; 26];
        (side[24], side[13], side[8], side[6]) = (2, 5, 3, 5);
        Self { sides: [side; 2], mover: None, dice: None }
    }
}

fn rearmost(side: &Side) -> usize {
    side.iter().rposition(|&count| count > 0).unwrap_or(OFF)
}

fn pips(side: &Side) -> u16 {
    side.iter().zip(0..).map(|(&count, at)| at * u16::from(count)).sum()
}

/// A turn has a byte for each step: the point that it leaves, and its die.
fn steps(turn: Move) -> impl Iterator<Item = (usize, usize)> {
    let bytes = turn.to_le_bytes().into_iter().take_while(|&byte| byte != 0);
    bytes.map(|byte| (usize::from(byte >> 3), usize::from(byte & 7)))
}

/// The outcome of a throw holds both dice. In the first, player 0 threw the first.
fn dice_of(outcome: Move) -> [usize; 2] {
    [outcome as usize / 6 + 1, outcome as usize % 6 + 1]
}

impl Backgammon {
    /// A player's checkers: borne off, on each point from that player's 1 to 24, and on the bar.
    pub fn checkers(&self, player: usize) -> [u8; 26] {
        self.sides[player]
    }

    fn player(&self) -> usize {
        self.mover.unwrap_or(0)
    }

    /// Moves a checker, and says whether it hit.
    fn step(&mut self, from: usize, die: usize) -> bool {
        let (player, to) = (self.player(), from.saturating_sub(die));
        self.sides[player][from] -= 1;
        self.sides[player][to] += 1;
        let theirs = &mut self.sides[1 - player];
        let is_hit = to != OFF && theirs[BAR - to] == 1;
        if is_hit {
            (theirs[BAR - to], theirs[BAR]) = (0, theirs[BAR] + 1);
        }
        is_hit
    }

    /// Finds every way to go on with the `dice`, and where it leads.
    ///
    /// Steps are taken from the rear forwards, which loses no position.
    fn extend(&self, dice: &[usize], turn: Move, top: usize, found: &mut Vec<([Side; 2], Move)>) {
        let (own, theirs) = (&self.sides[self.player()], &self.sides[1 - self.player()]);
        let (last, before) = (rearmost(own), found.len());
        if let [die, rest @ ..] = dice {
            let first = if last == BAR { BAR } else { 1 };
            for from in (first..=top).rev().filter(|&from| own[from] > 0) {
                let is_open = match from > *die {
                    true => theirs[BAR - (from - die)] < 2,
                    false => last <= HOME && (from == *die || from == last),
                };
                if is_open {
                    let (mut next, shift) = (*self, 8 * steps(turn).count());
                    next.step(from, *die);
                    next.extend(rest, turn | ((from << 3 | die) as Move) << shift, from, found);
                }
            }
        }
        if found.len() == before {
            found.push((self.sides, turn));
        }
    }

    /// The board after steps in any order, which may be written as `24/13`, `24/18/13` or `8/5(2)`.
    fn moved_as(mut self, text: &str) -> Option<Self> {
        let point = |word: &str| match word {
            "bar" => Some(BAR),
            "off" => Some(OFF),
            _ => word.parse().ok().filter(|&at| at <= BAR),
        };
        let mut hops = Vec::new();
        for word in text.to_lowercase().replace(['*', ')'], "").replace(',', " ").split_whitespace()
        {
            let (path, times) = word.split_once('(').unwrap_or((word, "1"));
            let path: Vec<_> = path.split('/').map(point).collect::<Option<_>>()?;
            for _ in 0..times.parse::<u8>().ok().filter(|_| path.len() > 1)? {
                hops.extend(path.windows(2).map(|pair| (pair[0], pair[1])));
            }
        }
        hops.sort();
        for (from, to) in hops.into_iter().rev() {
            (from > to && self.sides[self.player()][from] > 0)
                .then(|| self.step(from, from - to))?;
        }
        (!text.is_empty()).then_some(self)
    }

    /// How well a player stands, in pips.
    fn standing(&self, player: usize) -> f64 {
        let (own, theirs) = (&self.sides[player], &self.sides[1 - player]);
        let mut worth = 1.5 * f64::from(own[OFF]) - f64::from(pips(own));
        worth += if self.mover == Some(player) { 4.0 } else { 0.0 };
        if rearmost(own) + rearmost(theirs) <= BAR {
            return worth - f64::from(own[HOME + 1..].iter().sum::<u8>());
        }
        let closed = theirs[1..=HOME].iter().filter(|&&count| count >= 2).count() as f64;
        worth -= f64::from(own[BAR]) * (2.0 + closed * closed);
        let mut prime = 0.0;
        for (at, &count) in own.iter().enumerate().take(BAR).skip(1) {
            prime = if count >= 2 && at <= 11 { prime + 1.0 } else { 0.0 };
            worth -= 0.5 * f64::from(count.saturating_sub(3));
            if count >= 2 {
                worth += 1.5 * prime
                    + match at {
                        4..=6 => 7.0,
                        3 | 7 | 20 | 21 => 4.5,
                        1 | 2 => 0.0,
                        _ => 2.0,
                    };
            } else if count == 1 {
                let shooters = (1..=at.min(12)).filter(|gap| theirs[BAR - at + gap] > 0);
                let missed: f64 = shooters.map(|gap| 1.0 - f64::from(SHOTS[gap]) / 36.0).product();
                let urgency = if self.mover == Some(player) { 0.2 } else { 1.0 };
                worth -= urgency * (1.0 - missed) * ((BAR - at) as f64 + 2.0 + closed * closed);
            }
            // Stragglers may be shut in, and checkers deep at home are out of play.
            worth -= f64::from(count) * if (3..22).contains(&at) { 0.0 } else { 2.5 };
        }
        worth
    }
}

impl Game for Backgammon {
    fn turn(&self) -> Turn {
        let Some(winner) = self.sides.iter().position(|own| own[OFF] == CHECKERS) else {
            return if self.dice.is_some() { Turn::Player(self.player()) } else { Turn::Chance };
        };
        let loser = &self.sides[1 - winner];
        let extra = if rearmost(loser) >= BAR - HOME { 2.0 } else { 1.0 };
        Turn::Over(sign(winner) * if loser[OFF] > 0 { 1.0 } else { 1.0 + extra })
    }

    fn moves(&self, list: &mut Vec<Move>) {
        let Some([high, low]) = self.dice else {
            let is_listed = |[a, b]: [usize; 2]| if self.mover.is_some() { a >= b } else { a != b };
            return list.extend((0..36).filter(|&own| is_listed(dice_of(own))));
        };
        let mut found = Vec::with_capacity(64);
        if high == low {
            self.extend(&[high; 4], 0, BAR, &mut found);
        } else {
            self.extend(&[high, low], 0, BAR, &mut found);
            self.extend(&[low, high], 0, BAR, &mut found);
        }
        // As many dice as possible must be used, and the higher if only one can be.
        let used = |turn: Move| steps(turn).map(|step| step.1).sum::<usize>();
        let most = found.iter().map(|own| used(own.1)).max();
        found.retain(|own| Some(used(own.1)) == most);
        found.sort_by(|a, b| a.0.as_flattened().cmp(b.0.as_flattened()));
        found.dedup_by_key(|own| own.0);
        list.extend(found.iter().map(|own| own.1));
    }

    fn weight(&self, outcome: Move) -> f64 {
        if outcome.is_multiple_of(7) { 1.0 } else { 2.0 }
    }

    fn play(&mut self, choice: Move) {
        if self.dice.take().is_some() {
            steps(choice).for_each(|(from, die)| _ = self.step(from, die));
            self.mover = Some(1 - self.player());
        } else {
            let [a, b] = dice_of(choice);
            self.dice = Some([a.max(b), a.min(b)]);
            self.mover = self.mover.or(Some(usize::from(b > a)));
        }
    }

    fn name_of(&self, choice: Move) -> String {
        if self.dice.is_none() {
            return dice_of(choice).map(|die| die.to_string()).join("-");
        }
        let point = |at: usize| match at {
            OFF => "off".into(),
            BAR => "bar".into(),
            _ => at.to_string(),
        };
        let mut after = *self;
        let words = Vec::from_iter(steps(choice).map(|(from, die)| {
            let star = if after.step(from, die) { "*" } else { "" };
            format!("{}/{}{star}", point(from), point(from.saturating_sub(die)))
        }));
        if words.is_empty() { "pass".into() } else { words.join(" ") }
    }

    fn is_also_named(&self, choice: Move, name: &str) -> bool {
        let mut after = *self;
        after.play(choice);
        match self.dice {
            Some(_) => self.moved_as(name).is_some_and(|own| own.sides == after.sides),
            None => self.mover.is_some() && name.chars().rev().eq(self.name_of(choice).chars()),
        }
    }

    /// The points are numbered for the mover.
    fn picture(&self) -> String {
        let (player, marks) = (self.player(), ["X", "O"]);
        let cell = |at: usize, height: u8| {
            let (own, theirs) = (self.sides[player][at], self.sides[1 - player][BAR - at]);
            match own + theirs {
                count if height == 5 && count > 5 => count.to_string(),
                count if count >= height => marks[player ^ usize::from(theirs > 0)].into(),
                _ => if height == 1 { "." } else { "" }.into(),
            }
        };
        let row = |is_top: bool, height: u8| {
            let text = String::from_iter((0..12).map(|place| {
                let at = if is_top { 13 + place } else { 12 - place };
                let text = if height == 0 { at.to_string() } else { cell(at, height) };
                format!("{}{text:>3}", if place == 6 { " |" } else { "" })
            }));
            text.trim_end().to_owned()
        };
        let mut lines = Vec::from_iter((0..=5).map(|height| row(true, height)));
        lines.push(String::new());
        lines.extend((0..=5).rev().map(|height| row(false, height)));
        for (side, mark) in self.sides.iter().zip(marks) {
            lines.push(format!("{mark}: {} on the bar, {} off", side[BAR], side[OFF]));
        }
        lines.extend(self.dice.map(|[a, b]| format!("{} to play {a}-{b}", marks[player])));
        lines.join("\n")
    }
}

impl Perfect for Backgammon {
    fn stakes(&self) -> f64 {
        3.0
    }

    fn key(&self) -> u64 {
        let [high, low] = self.dice.unwrap_or_default();
        let start = (self.mover.unwrap_or(2) << 6 | high << 3 | low) as u64;
        let word = |counts: &[u8]| counts.iter().fold(0, |all, &own| all << 4 | u64::from(own));
        self.sides.as_flattened().chunks(13).fold(mix(start, 0), |key, own| mix(key, word(own)))
    }

    fn guess(&self) -> f64 {
        ((self.standing(0) - self.standing(1)) / 50.0).tanh()
    }
}

impl Learnable for Backgammon {
    /// Tesauro's four units for each point and player, and then the bar, the checkers that are
    /// off, and the pips that are left.
    fn features(&self, list: &mut Vec<f32>) {
        const UNITS: [[f32; 4]; 16] = {
            let (mut units, mut count) = ([[0.0; 4]; 16], 1);
            while count < 16 {
                units[count] = units[count - 1];
                units[count][if count < 4 { count - 1 } else { 3 }] +=
                    if count < 4 { 1.0 } else { 0.5 };
                count += 1;
            }
            units
        };
        for side in [&self.sides[self.player()], &self.sides[1 - self.player()]] {
            let mut units = [[0.0; 4]; BAR];
            for (own, &count) in units.iter_mut().zip(side).skip(1) {
                *own = UNITS[usize::from(count & 15)];
            }
            let (bar, off) = (f32::from(side[BAR]), f32::from(side[OFF]));
            units[0] = [bar / 2.0, off / 5.0, off.min(1.0), f32::from(pips(side)) / 100.0];
            list.extend_from_slice(units.as_flattened());
        }
    }

    fn viewer(&self) -> usize {
        self.player()
    }
}

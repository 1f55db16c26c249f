//! The two small games of limit poker on which solvers are compared.

use crate::{Game, Hidden, Move, Turn, game::sign};

const FOLD: Move = 0;
const CALL: Move = 1;
const RAISE: Move = 2;

#[derive(Debug, PartialEq, Eq)]
struct Variant {
    /// From the lowest, with the rank first.
    deck: &'static [&'static str],
    suits: u32,
    /// The size of a bet in each round.
    bets: &'static [u32],
    raises: u32,
}

/// Kuhn poker or Leduc poker, with an ante of one chip.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Poker {
    variant: &'static Variant,
    /// One for each player, and then the board's.
    cards: Vec<Move>,
    staked: [u32; 2],
    round: usize,
    /// The moves and the raises in this round.
    acted: usize,
    raised: u32,
    folded: Option<usize>,
    /// What both players have seen.
    story: String,
}

impl Poker {
    /// Three cards, and one bet of one chip.
    pub fn kuhn() -> Self {
        Self::new(&Variant { deck: &["J", "Q", "K"], suits: 1, bets: &[1], raises: 1 })
    }

    /// Six cards, and a round with up to two bets of 2, then a shared card and one with bets of 4.
    pub fn leduc() -> Self {
        const DECK: &[&str] = &["Jh", "Js", "Qh", "Qs", "Kh", "Ks"];
        Self::new(&Variant { deck: DECK, suits: 2, bets: &[2, 4], raises: 2 })
    }

    fn new(variant: &'static Variant) -> Self {
        let (cards, story) = Default::default();
        Self { variant, cards, staked: [1; 2], round: 0, acted: 0, raised: 0, folded: None, story }
    }

    fn card(&self, at: usize) -> &'static str {
        self.cards.get(at).map_or("-", |&own| self.variant.deck[own as usize])
    }

    fn word(&self, choice: Move) -> &'static str {
        match (choice, self.raised) {
            _ if self.turn() == Turn::Chance => self.variant.deck[choice as usize],
            (FOLD, _) => "fold",
            (CALL, 0) => "check",
            (CALL, _) => "call",
            (_, 0) => "bet",
            _ => "raise",
        }
    }

    fn showdown(&self) -> f64 {
        let rank = |at: usize| self.cards.get(at).map(|card| card / self.variant.suits);
        let hand = |player| (rank(player) == rank(2), rank(player));
        f64::from(hand(0).cmp(&hand(1)) as i8) * f64::from(self.staked[0])
    }
}

impl Game for Poker {
    fn turn(&self) -> Turn {
        match self.folded {
            Some(player) => Turn::Over(-sign(player) * f64::from(self.staked[player])),
            None if self.round == self.variant.bets.len() => Turn::Over(self.showdown()),
            None if self.cards.len() < 2 + self.round => Turn::Chance,
            None => Turn::Player(self.acted % 2),
        }
    }

    fn moves(&self, list: &mut Vec<Move>) {
        if self.turn() == Turn::Chance {
            let deck = 0..self.variant.deck.len() as Move;
            return list.extend(deck.filter(|card| !self.cards.contains(card)));
        }
        let first = if self.raised > 0 { FOLD } else { CALL };
        list.extend(first..=if self.raised < self.variant.raises { RAISE } else { CALL });
    }

    fn play(&mut self, choice: Move) {
        if self.cards.len() >= 2 {
            self.story.extend([" ", self.word(choice)]);
        }
        let Turn::Player(player) = self.turn() else { return self.cards.push(choice) };
        self.acted += 1;
        match choice {
            FOLD => self.folded = Some(player),
            CALL if self.acted == 1 => {}
            CALL => {
                self.staked[player] = self.staked[1 - player];
                (self.round, self.acted, self.raised) = (self.round + 1, 0, 0);
            }
            _ => {
                self.staked[player] = self.staked[1 - player] + self.variant.bets[self.round];
                self.raised += 1;
            }
        }
    }

    fn name_of(&self, choice: Move) -> String {
        self.word(choice).into()
    }

    fn picture(&self) -> String {
        let pot = self.staked[0] + self.staked[1];
        format!("{} against {}:{} (pot {pot})", self.card(0), self.card(1), self.story)
    }
}

impl Hidden for Poker {
    fn view(&self, player: usize) -> String {
        [self.card(player), ":", &self.story].concat()
    }
}

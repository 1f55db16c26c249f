//! What each move would bring, worked out for all the columns at once, in one vector.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Shl, Shr, Sub};

use super::{
    ConnectFour,
    bits::{BOARD, BOTTOM, Cells, ODD_ROWS, column, fours, threats, win_after},
};

const EVEN_ROWS: u64 = ODD_ROWS << 1;
const CENTRALITY: Lanes = Lanes([0, 1, 2, 3, 2, 1, 0, 0]);

pub struct Prospects {
    /// The mover's, after each move.
    pub threats: [u64; 8],
    /// Higher for moves to try sooner.
    pub ranks: [u64; 8],
    /// The score that some move makes certain.
    pub floor: i32,
}

impl Prospects {
    /// For the safe `moves` against the opponent's threats, which are `danger`.
    #[inline(always)]
    pub fn of(game: &ConnectFour, moves: u64, danger: u64) -> Self {
        let is_first_player = game.stones % 2 == 0;
        let cell = Lanes(std::array::from_fn(|at| column(at as u32))) & moves;
        let (own, all) = (cell | game.own, cell | game.all);
        let (made, open) = (threats(own) & !all, (all + BOTTOM) & BOARD);

        // A threat just above the opponent's never counts, and playing under one's own wastes it.
        let live = made & !(danger << 1);
        let well_placed = live & !open & if is_first_player { ODD_ROWS } else { EVEN_ROWS };
        let spoilt = cell << 1 & threats(game.own);
        let ranks = live.count() * 16
            + well_placed.count() * 8
            + ((live & live << 1).any() & 16)
            + (!spoilt.any() & 16)
            + CENTRALITY * 3;

        let forced = made & open;
        let wins_next = (forced ^ forced.lowest() | forced & made >> 1).any();
        let certain = wins_next & (win_after(game.stones + 2) as u64 + 1)
            | !wins_next & follow_up(own, all, made, is_first_player);
        let floor = match (certain & cell.any()).0.into_iter().fold(0, u64::max) {
            0 => i32::MIN,
            best => best as i32 - 1,
        };
        Self { threats: made.0, ranks: ranks.0, floor }
    }
}

/// One more than the score that the last mover is sure of by following the other, or else 0.
///
/// The follower answers each move on top of it, and so claims the even rows (Allis 1988). Columns
/// of odd height are paired off: a move in one is answered in the other. If the second player is to
/// move, one is left over, and the follower needs a threat in an odd row to make up for it.
#[inline(always)]
fn follow_up(follower: Lanes, all: Lanes, threats: Lanes, is_first_player: bool) -> Lanes {
    let (open, empty) = ((all + BOTTOM) & BOARD, !all & BOARD);
    let odd_threat = (threats & !open & if is_first_player { ODD_ROWS } else { 0 }).lowest();
    let foot = odd_threat.upwards() >> 5 & BOTTOM;
    let claimable = ((foot << 6) - foot) ^ EVEN_ROWS;
    let (paired, claimed) = (open & claimable, empty & claimable & !open);

    // The game ends at the first threat that the follower claims.
    let wins = threats & claimed;
    let reachable = (all ^ follower) | (empty & !claimed & !wins.upwards());
    let (one, other) = (paired.lowest(), (paired ^ paired.lowest()).lowest());
    let is_safe = !(fours(reachable & !one) | fours(reachable & !other)).any();
    let applies = odd_threat.any() | if is_first_player { 0 } else { u64::MAX };

    let unplayed = (wins >> 1).upwards().count();
    let score = unplayed >> 1 | (!wins.any() & fours(follower | claimed).any() & 1);
    (score + 1) & is_safe & applies
}

/// A set of cells, or a number, for each column's move.
#[derive(Clone, Copy)]
struct Lanes([u64; 8]);

impl Lanes {
    #[inline(always)]
    fn each(mut self, change: impl Fn(usize, u64) -> u64) -> Self {
        for at in 0..8 {
            self.0[at] = change(at, self.0[at]);
        }
        self
    }

    /// All bits where there is any.
    #[inline(always)]
    fn any(self) -> Self {
        self.each(|_, own| if own == 0 { 0 } else { u64::MAX })
    }

    #[inline(always)]
    fn count(self) -> Self {
        self.each(|_, own| own.count_ones().into())
    }

    #[inline(always)]
    fn lowest(self) -> Self {
        self.each(|_, own| own & own.wrapping_neg())
    }

    /// The cells and all above them.
    #[inline(always)]
    fn upwards(self) -> Self {
        self.each(|_, own| ((BOTTOM << 7).wrapping_sub(own) | own) & BOARD)
    }
}

macro_rules! operators {
    ($($operator:ident<$other:ty>::$name:ident by $plain:ident;)+) => {$(
        impl $operator<$other> for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $name(self, other: $other) -> Self {
                self.each(|at, own| own.$plain(other.lane(at)))
            }
        }
    )+};
}

operators! {
    BitAnd<Lanes>::bitand by bitand;
    BitAnd<u64>::bitand by bitand;
    BitOr<Lanes>::bitor by bitor;
    BitOr<u64>::bitor by bitor;
    BitXor<Lanes>::bitxor by bitxor;
    BitXor<u64>::bitxor by bitxor;
    Add<Lanes>::add by wrapping_add;
    Add<u64>::add by wrapping_add;
    Sub<Lanes>::sub by wrapping_sub;
    Mul<u64>::mul by wrapping_mul;
    Shl<u32>::shl by wrapping_shl;
    Shr<u32>::shr by wrapping_shr;
}

/// One number stands for the same in every lane.
trait Operand: Sized {
    #[inline(always)]
    fn lane(self, _: usize) -> Self {
        self
    }
}

impl Operand for u32 {}
impl Operand for u64 {}

impl Lanes {
    #[inline(always)]
    fn lane(self, at: usize) -> u64 {
        self.0[at]
    }
}

impl Not for Lanes {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self ^ u64::MAX
    }
}

impl Cells for Lanes {}

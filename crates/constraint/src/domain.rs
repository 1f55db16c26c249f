//! Sets of integers.

use std::{fmt, ops::RangeInclusive};

/// The largest magnitude that a variable may take.
pub const LIMIT: i64 = 2_000_000_000;

/// A set of integers, kept as sorted ranges with gaps between them.
///
/// Make one from a range (`1..=9`), an array or a vector of values, or [`Domain::of_ranges`].
#[derive(Debug, Clone, PartialEq, Eq, Hash, Default, serde::Serialize)]
pub struct Domain(Vec<(i64, i64)>);

impl Domain {
    /// Every value that a variable may take: those within [`LIMIT`] of zero.
    pub fn widest() -> Self {
        (-LIMIT..=LIMIT).into()
    }

    /// The union of inclusive ranges, given in any order.
    pub fn of_ranges(ranges: impl IntoIterator<Item = (i64, i64)>) -> Self {
        let mut ranges: Vec<_> = ranges.into_iter().filter(|(low, high)| low <= high).collect();
        ranges.sort_unstable();
        ranges.dedup_by(|next, kept| {
            let touches = next.0 <= kept.1.saturating_add(1);
            if touches {
                kept.1 = kept.1.max(next.1);
            }
            touches
        });
        Self(ranges)
    }

    /// The inclusive ranges, in rising order.
    pub fn ranges(&self) -> &[(i64, i64)] {
        &self.0
    }

    /// The values, in rising order.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = i64> + '_ {
        self.0.iter().flat_map(|&(low, high)| low..=high)
    }

    /// The least and greatest values, unless the set is empty.
    pub fn bounds(&self) -> Option<(i64, i64)> {
        Some((self.0.first()?.0, self.0.last()?.1))
    }

    /// How many values there are.
    pub fn size(&self) -> u64 {
        let sizes = self.0.iter().map(|&(low, high)| high.abs_diff(low).saturating_add(1));
        sizes.fold(0, u64::saturating_add)
    }

    /// Whether `value` is in the set.
    pub fn contains(&self, value: i64) -> bool {
        let after = self.0.partition_point(|range| range.0 <= value);
        after > 0 && value <= self.0[after - 1].1
    }

    /// The values that are in both sets.
    pub fn intersection(&self, other: &Self) -> Self {
        Self::of_ranges(self.0.iter().flat_map(|&(low, high)| {
            let first = other.0.partition_point(|range| range.1 < low);
            let overlapping = other.0[first..].iter().take_while(move |range| range.0 <= high);
            overlapping.map(move |range| (low.max(range.0), high.min(range.1)))
        }))
    }

    /// The values that are not in the set.
    pub fn complement(&self) -> Self {
        let Some((low, high)) = self.bounds() else { return (i64::MIN..=i64::MAX).into() };
        let below = low.checked_sub(1).map(|end| (i64::MIN, end));
        let above = high.checked_add(1).map(|start| (start, i64::MAX));
        Self(below.into_iter().chain(self.gaps()).chain(above).collect())
    }

    /// The inclusive ranges that are missing between the least and greatest values.
    pub(crate) fn gaps(&self) -> impl Iterator<Item = (i64, i64)> + '_ {
        self.0.windows(2).map(|pair| (pair[0].1 + 1, pair[1].0 - 1))
    }
}

impl From<RangeInclusive<i64>> for Domain {
    fn from(range: RangeInclusive<i64>) -> Self {
        Self::of_ranges([range.into_inner()])
    }
}

impl FromIterator<i64> for Domain {
    fn from_iter<I: IntoIterator<Item = i64>>(values: I) -> Self {
        Self::of_ranges(values.into_iter().map(|value| (value, value)))
    }
}

impl From<Vec<i64>> for Domain {
    fn from(values: Vec<i64>) -> Self {
        values.into_iter().collect()
    }
}

impl<const N: usize> From<[i64; N]> for Domain {
    fn from(values: [i64; N]) -> Self {
        values.into_iter().collect()
    }
}

impl fmt::Display for Domain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |&(low, high): &(i64, i64)| {
            if low == high { low.to_string() } else { format!("{low}..{high}") }
        };
        write!(f, "{{{}}}", self.0.iter().map(show).collect::<Vec<_>>().join(", "))
    }
}

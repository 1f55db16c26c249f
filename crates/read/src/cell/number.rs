//! Numbers as programs write them, and as people do.

use std::hash::BuildHasher;

use super::{Class, Reading, Trait};

/// Every integer up to this one is a float.
pub(crate) const LARGEST_EXACT: u64 = 1 << 53;
const POWERS_OF_TEN: [f64; 16] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
const LONGEST: usize = 96;
const CURRENCIES: [&str; 19] = [
    "US$", "R$", "A$", "C$", "$", "€", "£", "¥", "₹", "₩", "₽", "₺", "USD", "EUR", "GBP", "CHF",
    "JPY", "zł", "kr",
];
/// Units that are taken as such with no space before them. `12A` is more likely a seat.
const CLOSE_UNITS: [&str; 16] =
    ["kg", "g", "mg", "lb", "lbs", "km", "m", "cm", "mm", "ml", "ms", "s", "min", "°", "°C", "°F"];

/// The part that a point plays in a plain number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Point {
    Absent,
    Decimal,
    /// As in `1.234`, where it could also mark thousands.
    Doubtful,
}

impl Point {
    #[inline]
    fn of(has_point: bool, whole: usize, decimals: usize, first: u8) -> Self {
        let is_doubtful = (decimals == 3) & (1..=3).contains(&whole) & (first != b'0');
        [Self::Absent, Self::Decimal, Self::Doubtful]
            [usize::from(has_point) + usize::from(is_doubtful)]
    }
}

/// [`plain`] for the first `length` bytes, where a sign is followed by at most eight of them.
///
/// The digits are checked and summed side by side in one register, since a loop over them would
/// mispredict its end on most cells.
#[inline]
pub(crate) fn short_plain(bytes: &[u8], length: usize) -> Option<(f64, Point)> {
    const ONES: u64 = u64::MAX / 255;
    let bytes: &[u8; 9] = bytes.first_chunk()?;
    let sign = usize::from(bytes[0] == b'-');
    let (length, body) = (length.wrapping_sub(sign), bytes[sign..].first_chunk::<8>()?);
    if !(1..=8).contains(&length) {
        return None;
    }
    // Each byte is now a digit's value, the last digit highest, after leading zeros.
    let word = (u64::from_le_bytes(*body) ^ (ONES * u64::from(b'0'))) << (8 * (8 - length));
    let others = ((word.wrapping_add(ONES * 0x76) | word) >> 7) & ONES;
    let has_point = others != 0;
    let decimals = others.leading_zeros() as usize / 8 % 8;
    let whole = length - decimals - usize::from(has_point);
    let is_plain = (others & others.wrapping_sub(1) == 0)
        & (word & others.wrapping_mul(0xff) == others.wrapping_mul(u64::from(b'.' ^ b'0')))
        & (whole + decimals > 0)
        & ((whole <= 1) | (body[0] != b'0'));
    if !is_plain {
        return None;
    }
    let before = others.saturating_sub(1);
    let digits = (word & before) << 8 | word & !(before | (others * 0xff));
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    let mantissa = (fours as u32 * 10_000 + (fours >> 32) as u32) as f64;
    let number =
        f64::from_bits((mantissa / POWERS_OF_TEN[decimals]).to_bits() | (sign as u64) << 63);
    Some((number, Point::of(has_point, whole, decimals, body[0])))
}

/// A number that loses nothing by being stored as a float: not `007`, `12E3` or a 20-digit key.
///
/// Up to 15 digits, one division of two exact floats is correctly rounded (Clinger, 1990).
#[inline]
pub(crate) fn plain(text: &[u8]) -> Option<(f64, Point)> {
    let (negative, body) = match text {
        [sign @ (b'-' | b'+'), body @ ..] => (*sign == b'-', body),
        _ => (false, text),
    };
    let (mut mantissa, mut at) = (0_u64, 0);
    let mut digits = |at: &mut usize| {
        while let Some(digit @ b'0'..=b'9') = body.get(*at) {
            mantissa = mantissa.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
            *at += 1;
        }
    };
    digits(&mut at);
    let whole = at;
    let has_point = body.get(at) == Some(&b'.');
    if has_point {
        at += 1;
        digits(&mut at);
    }
    let decimals = at - whole - usize::from(has_point);
    if whole + decimals == 0 || (whole > 1 && body[0] == b'0') {
        return None;
    }
    let point = Point::of(has_point, whole, decimals, body[0]);
    let number = match &body[at..] {
        [] if whole + decimals <= 15 => mantissa as i64 as f64 / POWERS_OF_TEN[decimals],
        [] if !has_point => {
            (whole == 16 && mantissa <= LARGEST_EXACT).then_some(mantissa as f64)?
        }
        [] => fast_float2::parse(body).ok()?,
        [b'e' | b'E', next, ..] if has_point || matches!(next, b'+' | b'-') => {
            let point = if has_point { Point::Decimal } else { Point::Absent };
            return Some((fast_float2::parse(text).ok()?, point));
        }
        _ => return None,
    };
    Some((if negative { -number } else { number }, point))
}

/// Reads prices, percentages, grouped digits, decimal commas, and numbers with a unit.
pub(super) fn read(text: &str) -> Option<Reading> {
    if text.len() > LONGEST {
        return None;
    }
    if !text.is_ascii() && text.chars().any(|c| ordinary(c) != c) {
        return read(&text.chars().map(ordinary).collect::<String>());
    }
    let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let mut rest = bracketed.map_or(text, str::trim);
    let (mut sign, mut unit) = (bracketed.map(|_| -1.0), "");
    while !rest.starts_with(|c: char| c.is_ascii_digit() || c == '.' || c == ',') {
        if let (None, Some(after)) = (sign, rest.strip_prefix(['-', '+'])) {
            (sign, rest) = (Some(if rest.starts_with('-') { -1.0 } else { 1.0 }), after);
        } else if ["inf", "infinity", "∞"].iter().any(|word| word.eq_ignore_ascii_case(rest)) {
            let values = [sign.unwrap_or(1.0) * f64::INFINITY; 2];
            return Some(Reading { values, ..Reading::of_class(Class::Number) });
        } else if let ("", Some(currency)) =
            (unit, CURRENCIES.iter().find(|c| rest.starts_with(*c)))
        {
            (unit, rest) = (currency, &rest[currency.len()..]);
            // `USD100` is as likely a product as a price.
            if currency.bytes().all(|b| b.is_ascii_alphabetic()) && !rest.starts_with(' ') {
                return None;
            }
            rest = rest.trim_start();
        } else {
            return None;
        }
    }
    let end = rest.bytes().position(|b| !b.is_ascii_digit() && !b"., '".contains(&b));
    let digits = rest[..end.unwrap_or(rest.len())].trim_end();
    let (exponent, mut suffix) = split_exponent(&rest[digits.len()..]);
    if let (None, "-") = (sign, suffix) {
        (sign, suffix) = (Some(-1.0), "");
    }
    let mut power = exponent.unwrap_or(0);
    match suffix.trim_start() {
        "" => {}
        "%" if unit.is_empty() => power -= 2,
        word if unit.is_empty() && is_unit(word, word.len() < suffix.len()) => unit = word,
        _ => return None,
    }
    let mut values = [b'.', b','].map(|decimal| {
        value(digits.as_bytes(), decimal, power).map_or(f64::NAN, |v| v * sign.unwrap_or(1.0))
    });
    let comma = digits.contains(',');
    if comma && matches!(unit, "$" | "£" | "US$") && !values[0].is_nan() {
        values[1] = f64::NAN;
    }
    let padded = digits.len() > 2 && digits.starts_with('0');
    let is_code = text.bytes().all(|b| b.is_ascii_digit())
        && (padded || !text.parse().is_ok_and(|integer: u64| integer <= LARGEST_EXACT));
    let detail = match unit {
        "" if is_code => Trait::Code,
        _ if CURRENCIES.contains(&unit) => Trait::Money,
        _ => Trait::None,
    };
    let unit = match unit {
        "" => 0,
        _ => foldhash::fast::FixedState::default().hash_one(unit) as u32 | 1,
    };
    let reading = Reading { class: Class::Number, values, unit, detail, comma };
    values.iter().any(|value| !value.is_nan()).then_some(reading)
}

/// The ASCII character that a typographic or full-width one stands for.
fn ordinary(c: char) -> char {
    match c {
        '\u{2212}' | '\u{2013}' => '-',
        '\u{a0}' | '\u{202f}' | '\u{2009}' => ' ',
        '\u{2019}' => '\'',
        '\u{ff01}'..='\u{ff5e}' => char::from((c as u32 - 0xfee0) as u8),
        _ => c,
    }
}

fn split_exponent(text: &str) -> (Option<i32>, &str) {
    let exponent = text.strip_prefix(['e', 'E']).and_then(|rest| rest.parse::<i16>().ok());
    exponent.map_or((None, text), |exponent| (Some(exponent.into()), ""))
}

fn is_unit(word: &str, spaced: bool) -> bool {
    let is_letter = |c: char| c.is_alphabetic() || "°/²³".contains(c);
    let is_date = || super::date::month(word).is_some();
    CURRENCIES.contains(&word)
        || CLOSE_UNITS.contains(&word)
        || (spaced && word.len() <= 8 && word.chars().all(is_letter) && !is_date())
}

/// The value of `digits` times ten to the `power`, if it is well formed with this decimal mark.
fn value(digits: &[u8], decimal: u8, power: i32) -> Option<f64> {
    let (whole, fraction) = match digits.iter().position(|&b| b == decimal) {
        Some(at) => (&digits[..at], &digits[at + 1..]),
        None => (digits, &[][..]),
    };
    if !fraction.iter().all(u8::is_ascii_digit) || !is_grouped_well(whole) {
        return None;
    }
    let figures = || whole.iter().chain(fraction).filter(|b| b.is_ascii_digit());
    let places = fraction.len() as i32 - power;
    match (figures().count(), POWERS_OF_TEN.get(places as usize)) {
        (0, _) => None,
        (..=15, Some(scale)) => {
            Some(figures().fold(0, |sum, digit| 10 * sum + i64::from(digit - b'0')) as f64 / scale)
        }
        _ => {
            let figures: String = figures().copied().map(char::from).collect();
            fast_float2::parse(format!("{figures}e{}", -places)).ok()
        }
    }
}

/// Whether digits are ungrouped, in threes, or in the Indian manner (`12,34,567`).
fn is_grouped_well(whole: &[u8]) -> bool {
    let Some(first) = whole.iter().position(|b| !b.is_ascii_digit()) else { return true };
    let mark = whole[first];
    let groups = || whole[first + 1..].rsplit(move |&b| b == mark);
    let later_all = |size| groups().skip(1).all(|group| group.len() == size);
    (1..=3).contains(&first)
        && whole[0] != b'0'
        && groups().flatten().all(u8::is_ascii_digit)
        && groups().next().is_some_and(|last| last.len() == 3)
        && (later_all(3) || (mark == b',' && first <= 2 && later_all(2)))
}

#[cfg(test)]
mod tests {
    use rand::{Rng, seq::IndexedRandom};

    use super::*;

    #[test]
    fn the_short_way_agrees_with_the_plain_one() {
        let rng = &mut gumption_core::random::generator(0);
        for _ in 0..300_000 {
            let bytes = [(); 12].map(|()| *b"000123456789..-/:\xff".choose(rng).unwrap());
            let length = rng.random_range(0..=10);
            let is_short = length <= 8 + usize::from(bytes[0] == b'-');
            assert_eq!(short_plain(&bytes, length), plain(&bytes[..length]).filter(|_| is_short));
        }
    }
}

//! `format/2`, as SWI-Prolog has it.

use gumption_term::{Number, Style};

use super::{
    text::Form,
    writing::{CANONICAL, QUOTED},
};
use crate::{
    atoms::NIL,
    cell::*,
    errors::{Outcome, Thrown},
    machine::Machine,
};

/// Rust's formatting takes no larger precision.
const MOST_DIGITS: usize = u16::MAX as usize;
/// How many goals of `~@` may be running, each inside the last.
const DEEPEST_GOAL: usize = 500;

/// The text so far, and the column that is being filled.
struct Layout {
    text: String,
    /// The byte at which the column starts, and its position in the line.
    start: (usize, usize),
    /// The bytes at which to pad, and with what.
    fills: Vec<(usize, char)>,
}

impl Layout {
    /// Moves the column's start past any line that has ended in it.
    fn settle(&mut self) {
        if let Some(at) = self.text[self.start.0..].rfind('\n') {
            self.start = (self.start.0 + at + 1, 0);
            self.fills.retain(|fill| fill.0 >= self.start.0);
        }
    }

    fn position(&self) -> usize {
        self.start.1 + self.text[self.start.0..].chars().count()
    }

    fn pad_to(&mut self, stop: usize) {
        let room = stop.saturating_sub(self.position());
        self.fills.extend(self.fills.is_empty().then_some((self.text.len(), ' ')));
        let count = self.fills.len();
        for (rank, (at, fill)) in self.fills.drain(..).rev().enumerate() {
            let share = room / count + usize::from(rank < room % count);
            self.text.insert_str(at, &fill.to_string().repeat(share));
        }
        self.start = (self.text.len(), self.position());
    }
}

/// An integer's digits with a point before the last few, and perhaps in groups of three.
fn decimal(number: &str, places: usize, is_grouped: bool) -> String {
    let (sign, digits) = number.split_at(usize::from(number.starts_with('-')));
    let digits = "0".repeat((places + 1).saturating_sub(digits.len())) + digits;
    let (whole, fraction) = digits.split_at(digits.len() - places);
    let grouped = whole.char_indices().flat_map(|(at, c)| {
        (is_grouped && at > 0 && (whole.len() - at) % 3 == 0).then_some(',').into_iter().chain([c])
    });
    format!("{sign}{}{}{fraction}", String::from_iter(grouped), if places > 0 { "." } else { "" })
}

/// As C's `%e`, and the exponent.
fn scientific(value: f64, places: usize) -> (String, i32) {
    let text = format!("{value:.places$e}");
    let Some((digits, exponent)) = text.split_once('e') else { return (text, 0) };
    let exponent: i32 = exponent.parse().unwrap_or_default();
    (format!("{digits}e{exponent:+03}"), exponent)
}

/// As C's `%g`.
fn general(value: f64, digits: usize) -> String {
    let (text, exponent) = scientific(value, digits - 1);
    let is_plain = (-4..digits as i32).contains(&exponent);
    let text = if is_plain {
        format!("{value:.*}", (digits as i32 - 1 - exponent) as usize)
    } else {
        text
    };
    let (digits, rest) = text.split_at(text.find('e').unwrap_or(text.len()));
    format!(
        "{}{rest}",
        if digits.contains('.') {
            digits.trim_end_matches('0').trim_end_matches('.')
        } else {
            digits
        }
    )
}

impl Machine {
    fn bad_format(&mut self, message: &str) -> Thrown {
        self.worded_error("format", message)
    }

    pub(super) fn format(&mut self, to: Option<Cell>, pattern: Cell, args: Cell) -> Outcome<bool> {
        let id = self.stream_for(to, false, Some(false))?;
        let pattern = if pattern.tag() == STRUCTURE || pattern == NIL {
            self.any_list_text(pattern)?
        } else {
            self.text(pattern)?
        };
        let is_list = self.heap.each_item(args, |_| {}) == NIL;
        let mut args = if is_list { self.items(args)? } else { vec![args] }.into_iter();
        let mut next =
            |machine: &mut Self| args.next().ok_or_else(|| machine.bad_format("too few arguments"));
        let mut layout =
            Layout { text: String::new(), start: (0, self.streams[id].offset), fills: Vec::new() };
        let mut chars = pattern.chars().peekable();
        while let Some(c) = chars.next() {
            if c != '~' {
                layout.text.push(c);
                continue;
            }
            let count = match chars.next_if(|c| matches!(c, '*' | '`')) {
                Some('*') => Some(next(self).and_then(|own| self.natural(own))?),
                Some(_) => chars.next().map(|fill| fill as usize),
                None => {
                    String::from_iter(std::iter::from_fn(|| chars.next_if(char::is_ascii_digit)))
                        .parse()
                        .ok()
                }
            };
            self.reserve(count.unwrap_or(0).saturating_add(layout.text.len() / 4))?;
            layout.settle();
            match chars.next() {
                Some('~') => layout.text.push('~'),
                Some('n') => layout.text += &"\n".repeat(count.unwrap_or(1)),
                Some('N') => layout.text.extend((layout.position() > 0).then_some('\n')),
                Some('t') => layout.fills.push((
                    layout.text.len(),
                    count.and_then(|own| char::from_u32(own as u32)).unwrap_or(' '),
                )),
                Some('|') => layout.pad_to(count.unwrap_or(layout.position())),
                Some('+') => layout.pad_to(layout.start.1 + count.unwrap_or(8)),
                Some('@') => match next(self).and_then(|goal| self.output_of(goal))? {
                    Some(output) => layout.text += &output,
                    None => return Ok(false),
                },
                Some('W') => {
                    let (term, options) = (next(self)?, next(self)?);
                    layout.text += &self.written_with(term, options)?;
                }
                Some(directive) => {
                    layout.text +=
                        &next(self).and_then(|arg| self.formatted(directive, count, arg))?
                }
                None => return Err(self.bad_format("the pattern ends in ~")),
            }
        }
        if args.next().is_some() {
            return Err(self.bad_format("too many arguments"));
        }
        // The goal of a `~@` may have closed the stream.
        let id = self.stream_for(to, false, Some(false))?;
        self.write_text(id, &layout.text).map(|()| true)
    }

    /// What a goal writes, if it succeeds.
    fn output_of(&mut self, goal: Cell) -> Outcome<Option<String>> {
        if self.nesting >= DEEPEST_GOAL {
            return Err(self.resource_error("nested_format_goals"));
        }
        let result = self.heap.variable();
        let wrapped = self.term("$output_of", &[goal, result]);
        self.run_aside(wrapped);
        let result = self.heap.resolve(result);
        match result.tag() {
            REFERENCE => Err(Thrown::Stop),
            STRUCTURE => Err(Thrown::Ball(self.heap.arg(result, 0))),
            _ => Ok(self.heap.as_string(result)),
        }
    }

    /// A list of characters or of codes, even under ISO.
    fn any_list_text(&mut self, list: Cell) -> Outcome<gumption_term::Name> {
        let has_chars =
            self.heap.args(list).first().is_some_and(|&own| self.heap.resolve(own).tag() == ATOM);
        self.list_text(list, if has_chars { Form::Chars } else { Form::Codes })
    }

    fn formatted(&mut self, directive: char, count: Option<usize>, arg: Cell) -> Outcome<String> {
        let whole = self.heap.as_number(arg).and_then(|own| own.to_big());
        let places = count.unwrap_or(6).min(MOST_DIGITS - 8);
        Ok(match directive {
            'w' => self.written(arg, Style::PLAIN)?,
            'p' | 'q' => self.written(arg, QUOTED)?,
            'k' => self.written(arg, CANONICAL)?,
            'a' => self.text(arg)?.to_string(),
            's' => self.any_list_text(arg)?.to_string(),
            'i' => String::new(),
            'c' => self.code(arg)?.to_string().repeat(count.unwrap_or(1)),
            'd' | 'D' | 'r' | 'R' => {
                match (whole.ok_or_else(|| self.type_error("integer", arg))?, directive, count) {
                    (own, 'd' | 'D', _) => {
                        decimal(&own.to_string(), count.unwrap_or(0), directive == 'D')
                    }
                    (own, 'r', Some(radix @ 2..=36)) => own.to_str_radix(radix as u32),
                    (own, _, Some(radix @ 2..=36)) => own.to_str_radix(radix as u32).to_uppercase(),
                    _ => return Err(self.bad_format("~r needs a radix from 2 to 36")),
                }
            }
            'e' | 'f' | 'g' => match (self.evaluate(arg)?, directive) {
                (own, 'e') => scientific(own.to_f64(), places).0,
                (own, 'g') => general(own.to_f64(), places.max(1)),
                (Number::Float(own), _) => format!("{own:.places$}"),
                (own, _) => decimal(&(own.to_string() + &"0".repeat(places)), places, false),
            },
            _ => return Err(self.bad_format(&format!("~{directive} is no directive"))),
        })
    }
}

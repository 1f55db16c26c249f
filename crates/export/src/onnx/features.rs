//! The graph's inputs, and the features that are made of them.

use std::{cell::OnceCell, collections::HashMap};

use gumption_model::{DatePart, Encoder, Encoding, Input};
use gumption_table::default_name;

use super::{
    graph::{Graph, Value},
    proto::{DOUBLE, STRING, Tensor, ValueInfo},
};

/// The one input of a model that learned from a matrix without names.
const MATRIX: &str = "X";

/// Makes each feature, as a column, when it is first asked for.
pub struct Features<'a> {
    pub graph: &'a Graph,
    inputs: &'a [Input],
    is_matrix: bool,
    sources: HashMap<&'a str, Value<'a>>,
    made: Vec<OnceCell<Value<'a>>>,
}

impl<'a> Features<'a> {
    pub fn new(graph: &'a Graph, encoder: &'a Encoder) -> Self {
        let inputs = encoder.inputs();
        let is_matrix = encoder.is_plain()
            && encoder.sources().enumerate().all(|(at, name)| name == default_name(at));
        let mut sources = HashMap::new();
        let mut declare = |name, kind, width| {
            graph.proto.borrow_mut().input.push(ValueInfo::rows(name, kind, width));
            sources.insert(name, graph.named(name));
        };
        if is_matrix {
            declare(MATRIX, DOUBLE, Some(inputs.len()));
        } else {
            for input in encoder.groups().into_iter().map(|group| &inputs[group.start]) {
                declare(
                    &input.column,
                    if input.levels().is_some() { STRING } else { DOUBLE },
                    None,
                );
            }
        }
        Self { graph, inputs, is_matrix, sources, made: vec![OnceCell::new(); inputs.len()] }
    }

    pub fn get(&self, feature: usize) -> Value<'a> {
        *self.made[feature].get_or_init(|| {
            if self.is_matrix {
                return self.several(&[feature]);
            }
            let Input { column, encoding } = &self.inputs[feature];
            let cells = self.sources[&**column].shaped(&[-1, 1]);
            match encoding {
                Encoding::Category(levels) | Encoding::Labels(levels) => {
                    let places: Vec<f64> = (0..levels.len()).map(|at| at as f64).collect();
                    cells.look_up(Tensor::strings(levels), &places, f64::NAN)
                }
                Encoding::Number(limits) => {
                    let [low, high] = limits.map(|limit| self.graph.numbers(&[limit]));
                    let is_infinite = cells.apply("Abs").with_number("Greater", f64::MAX);
                    is_infinite.choose(cells.with_number("Less", 0.0).choose(low, high), cells)
                }
                Encoding::Word(_) | Encoding::Piece(_) | Encoding::Hashed(_) | Encoding::Has(_) => {
                    unreachable!("a form that reads text is refused")
                }
                Encoding::Date(part) => date_part(*part, cells),
                Encoding::Boolean | Encoding::Plain | Encoding::Required | Encoding::Code(_) => {
                    cells
                }
            }
        })
    }

    /// Some features side by side.
    pub fn several(&self, features: &[usize]) -> Value<'a> {
        match self.is_matrix {
            true => {
                self.sources[MATRIX].columns(&Vec::from_iter(features.iter().map(|&at| at as i64)))
            }
            false => {
                self.graph.side_by_side(&Vec::from_iter(features.iter().map(|&at| self.get(at))))
            }
        }
    }

    /// A column of zeros.
    pub fn zeros(&self) -> Value<'a> {
        self.get(0).apply("IsNaN").cast(DOUBLE) * 0.0
    }
}

/// Hinnant's `civil_from_days`, whose years start in March and whose eras last four centuries.
fn date_part(part: DatePart, seconds: Value) -> Value {
    let days = (seconds / 86_400.0).floor();
    match part {
        DatePart::Days => return seconds / 86_400.0,
        DatePart::Hour => return (seconds - days * 86_400.0) / 3600.0,
        DatePart::Weekday => return days + 3.0 - ((days + 3.0) / 7.0).floor() * 7.0,
        _ => {}
    }
    fn over(value: Value, divisor: f64) -> Value {
        (value / divisor).floor()
    }
    fn days_before(year: Value) -> Value {
        year * 365.0 + over(year, 4.0) - over(year, 100.0) + over(year, 400.0)
    }
    let days = days + 719_468.0;
    let era = over(days, 146_097.0);
    let of_era = days - era * 146_097.0;
    let leap_days = over(of_era, 1460.0) - over(of_era, 36_524.0) + over(of_era, 146_096.0);
    let year = over(of_era - leap_days, 365.0) + era * 400.0;
    let of_year = days - days_before(year);
    let month = over(of_year * 5.0 + 2.0, 153.0);
    match part {
        DatePart::Year => year + over(month, 10.0),
        DatePart::Month => month + 3.0 - over(month, 10.0) * 12.0,
        DatePart::Day => of_year - over(month * 153.0 + 2.0, 5.0) + 1.0,
        _ => days - days_before(year + over(month, 10.0) - 1.0) - 305.0,
    }
}

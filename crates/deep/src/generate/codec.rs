//! From a table's rows to numbers that a network can take and give, and back.

use std::collections::HashMap;

use gumption_core::{
    Error, Result, check_memory, ensure,
    random::{Generator, Rng},
};
use gumption_model::file;
use gumption_table::{Column, Kind, Table, Values};
use serde::{Deserialize, Serialize};

use crate::recognise::mean_and_spread;

const MOST_LEVELS: usize = 500;
const QUANTILES: usize = 1001;
/// A column with so few different numbers is never given another.
const FEW_VALUES: usize = 30;
/// Ranks between 0 and 1, stretched by this about their middle, have a spread of one.
const STRETCH: f64 = 3.464_101_615_137_754;
/// The steps that all of a column's numbers may be multiples of: days, then decimals.
const UNITS: [f64; 8] = [86_400.0, 1.0, 0.1, 0.01, 1e-3, 1e-4, 1e-5, 1e-6];

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Coding {
    /// By mean and spread, which keeps an outlier far out.
    Standard([f64; 2]),
    /// By rank among these quantiles, which gives any distribution the same easy shape.
    Ranked(Vec<f64>),
    /// One input for each label. The empty label is a missing cell.
    Levels(Vec<String>),
}

/// Evenly spaced members of some sorted values.
fn quantiles(values: &[f64]) -> Vec<f64> {
    let count = values.len().min(QUANTILES);
    (0..count).map(|at| values[at * (values.len() - 1) / (count - 1).max(1)]).collect()
}

/// The share of some quantiles that are below a value, counting this share of any that equal it.
fn rank(quantiles: &[f64], value: f64, of_ties: f64) -> f64 {
    let (low, high) = (
        quantiles.partition_point(|&own| own < value),
        quantiles.partition_point(|&own| own <= value),
    );
    let place = match high.saturating_sub(low) {
        0 if low == 0 || low == quantiles.len() => low as f64,
        0 => {
            low as f64 - 0.5 + (value - quantiles[low - 1]) / (quantiles[low] - quantiles[low - 1])
        }
        ties => low as f64 + ties as f64 * of_ties,
    };
    place / quantiles.len().max(1) as f64
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Field {
    name: String,
    kind: Kind,
    coding: Coding,
    /// What its numbers are multiples of, or zero.
    unit: f64,
    /// Whether it has two more inputs, for whether its number is there or missing.
    has_gaps: bool,
    /// Quantiles of what a generator gives for it, among which an output is ranked.
    made: Vec<f64>,
}

impl Field {
    /// The width of each choice that it makes.
    fn choice(&self) -> Option<usize> {
        if let Coding::Levels(labels) = &self.coding {
            Some(labels.len())
        } else {
            self.has_gaps.then_some(2)
        }
    }

    fn is_number(&self) -> bool {
        !matches!(self.coding, Coding::Levels(_))
    }

    fn of(column: &Column, by_rank: bool) -> Result<Self, &'static str> {
        let own = |coding, unit, has_gaps| Self {
            name: column.name.clone(),
            kind: column.kind,
            coding,
            unit,
            has_gaps,
            made: Vec::new(),
        };
        match (column.kind, column.values.to_numbers()) {
            (Kind::Identifier, _) => Err("an identifier"),
            (Kind::Text, _) => Err("free text"),
            _ if column.values.missing() == column.values.len() => Err("empty"),
            (Kind::Number | Kind::Date, Some(cells)) => {
                let mut values: Vec<f64> =
                    cells.iter().copied().filter(|cell| cell.is_finite()).collect();
                values.sort_unstable_by(f64::total_cmp);
                let divides = |unit: &&f64| {
                    values.iter().all(|value| {
                        (value / **unit - (value / **unit).round()).abs()
                            <= 1e-15 * (value / **unit).abs()
                    })
                };
                let unit = UNITS[usize::from(column.kind != Kind::Date)..]
                    .iter()
                    .find(divides)
                    .copied()
                    .unwrap_or(0.0);
                values.first().ok_or("empty")?;
                let coding = match by_rank {
                    true => Coding::Ranked(quantiles(&values)),
                    false => Coding::Standard(mean_and_spread(values.iter().copied())),
                };
                Ok(own(coding, unit, values.len() < cells.len()))
            }
            _ => {
                let levels = column.values.to_levels();
                let used = levels
                    .names
                    .iter()
                    .zip(levels.counts())
                    .filter(|own| own.1 > 0)
                    .map(|own| own.0.clone());
                let mut labels: Vec<String> =
                    used.chain((column.values.missing() > 0).then(String::new)).collect();
                labels.sort_unstable();
                if labels.len() > MOST_LEVELS {
                    Err("a category with over 500 labels")
                } else {
                    Ok(own(Coding::Levels(labels), 0.0, false))
                }
            }
        }
    }

    fn encode(&self, value: f64, rng: &mut Generator) -> f64 {
        match &self.coding {
            Coding::Standard([mean, spread]) => ((value - mean) / spread).clamp(-1e6, 1e6),
            // Equal values are spread over their ranks, or the critic would know them by their ties.
            Coding::Ranked(quantiles) => (rank(quantiles, value, rng.random()) - 0.5) * STRETCH,
            Coding::Levels(_) => 0.0,
        }
    }

    fn decode(&self, coded: f64, snaps: bool) -> f64 {
        let value = match &self.coding {
            Coding::Standard([mean, spread]) => mean + coded * spread,
            Coding::Ranked(quantiles) => {
                let place = (rank(&self.made, coded, 0.5) * quantiles.len() as f64 - 0.5)
                    .max(0.0)
                    .min((quantiles.len() - 1) as f64);
                let (below, above) = (quantiles[place as usize], quantiles[place.ceil() as usize]);
                if snaps {
                    quantiles[place.round() as usize]
                } else {
                    below + place.fract() * (above - below)
                }
            }
            Coding::Levels(_) => 0.0,
        };
        match self.unit {
            unit if unit >= 1.0 => (value / unit).round() * unit + 0.0,
            unit if unit > 0.0 => (value / unit).round() / unit.recip().round() + 0.0,
            _ => value,
        }
    }
}

/// A row's inputs are its numbers, and then a one among zeros for each of its choices.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Codec(Vec<Field>);

impl Codec {
    /// Codes the columns that it can, and says what each of the others is.
    pub fn fit(
        table: &Table,
        ignore: &[String],
        by_rank: bool,
    ) -> Result<(Self, Vec<(String, &'static str)>)> {
        let (mut fields, mut set_aside) = (Vec::new(), Vec::new());
        for column in table.columns() {
            match if ignore.contains(&column.name) {
                Err("ignored")
            } else {
                Field::of(column, by_rank)
            } {
                Ok(field) => fields.push(field),
                Err(reason) => set_aside.push((column.name.clone(), reason)),
            }
        }
        ensure!(
            !fields.is_empty(),
            Input,
            "there is no column of numbers, dates or categories to learn from"
        );
        Ok((Self(fields), set_aside))
    }

    pub fn columns(&self) -> Vec<String> {
        self.0.iter().map(|field| field.name.clone()).collect()
    }

    pub fn numbers(&self) -> usize {
        self.0.iter().filter(|field| field.is_number()).count()
    }

    pub fn choices(&self) -> impl Iterator<Item = usize> {
        self.0.iter().filter_map(Field::choice)
    }

    pub fn width(&self) -> usize {
        self.numbers() + self.choices().sum::<usize>()
    }

    /// Each field, with the places of its number and of its choice.
    fn places(&self) -> impl Iterator<Item = (&Field, usize, usize)> {
        self.0.iter().scan((0, self.numbers()), |next, field| {
            let (number, choice) = *next;
            *next = (number + usize::from(field.is_number()), choice + field.choice().unwrap_or(0));
            Some((field, number, choice))
        })
    }

    /// How many of a row's labels training never saw.
    pub fn unseen(&self, inputs: &[f32]) -> usize {
        self.choices().count() - inputs[self.numbers()..].iter().filter(|&&own| own > 0.0).count()
    }

    /// A label that training never saw sets no input.
    pub fn encode(&self, table: &Table, rng: &mut Generator) -> Result<Vec<f32>> {
        check_memory(
            "the network's copy of the table",
            4.0 * (table.rows() * self.width()) as f64,
        )?;
        let mut inputs = vec![0.0; table.rows() * self.width()];
        for (field, number, choice) in self.places() {
            let (name, rows) = (&field.name, inputs.chunks_mut(self.width()));
            let values = &table
                .column(name)
                .ok_or_else(|| Error::Input(format!("there is no column `{name}`")))?
                .values;
            if let Coding::Levels(labels) = &field.coding {
                let (levels, places) = (
                    values.to_levels(),
                    HashMap::<&str, usize>::from_iter(
                        labels.iter().map(|own| &**own).zip(choice..),
                    ),
                );
                for (at, row) in rows.enumerate() {
                    places.get(levels.get(at).unwrap_or("")).inspect(|&&place| row[place] = 1.0);
                }
                continue;
            }
            let numbers = values
                .to_numbers()
                .ok_or_else(|| Error::Input(format!("column `{name}` must hold numbers")))?;
            for (row, &value) in rows.zip(numbers.iter()) {
                let stand_in = if matches!(field.coding, Coding::Ranked(_)) && value.is_nan() {
                    (rng.random::<f64>() - 0.5) * STRETCH
                } else {
                    0.0
                };
                row[number] =
                    if value.is_nan() { stand_in } else { field.encode(value, rng) } as f32;
                if field.has_gaps {
                    row[choice + usize::from(value.is_nan())] = 1.0;
                }
            }
        }
        Ok(inputs)
    }

    /// Notes how a generator's outputs are spread, so that each column will be spread as the real one is.
    /// Outputs beyond the real ranks would otherwise pile up on the extremes.
    pub fn calibrate(&mut self, outputs: &[f32], rng: &mut Generator) {
        let made = |(field, number, choice): (&Field, usize, usize)| {
            let present = outputs.chunks(self.width()).filter(|row| {
                field.is_number() && (!field.has_gaps || rng.random::<f32>() < row[choice])
            });
            let mut values: Vec<f64> = present.map(|row| row[number].into()).collect();
            values.sort_unstable_by(f64::total_cmp);
            quantiles(&values)
        };
        let made: Vec<_> = self.places().map(made).collect();
        self.0.iter_mut().zip(made).for_each(|(field, made)| field.made = made);
    }

    /// Each choice is drawn by its shares if there is a generator, and is otherwise the largest.
    pub fn decode(&self, outputs: &[f32], mut rng: Option<&mut Generator>) -> Result<Table> {
        let mut choose = |shares: &[f32]| {
            match &mut rng {
                Some(rng) => {
                    let mut left = rng.random::<f32>();
                    shares.iter().position(|share| {
                        left -= share;
                        left < 0.0
                    })
                }
                None => (0..shares.len()).max_by(|&a, &b| shares[a].total_cmp(&shares[b])),
            }
            .unwrap_or(shares.len() - 1)
        };
        let column = |(field, number, choice): (&Field, usize, usize)| {
            let rows = outputs.chunks(self.width());
            let values = match &field.coding {
                Coding::Levels(labels) => Values::Levels(
                    rows.map(|row| &labels[choose(&row[choice..][..labels.len()])]).collect(),
                ),
                coding => {
                    let snaps = matches!(coding, Coding::Ranked(own) if own.chunk_by(|a, b| a == b).count() <= FEW_VALUES.min(own.len() / 2));
                    let mut value =
                        |row: &[f32]| match field.has_gaps && choose(&row[choice..][..2]) == 1 {
                            true => f64::NAN,
                            false => field.decode(row[number].into(), snaps),
                        };
                    Values::Numbers(rows.map(&mut value).collect())
                }
            };
            Column::new(&field.name, field.kind, values)
        };
        Table::new(self.places().map(column).collect()).map_err(|cause| file::damaged(&cause))
    }

    pub fn validate(&self) -> Result<()> {
        let is_sound = |field: &Field| match &field.coding {
            Coding::Standard(_) => true,
            Coding::Ranked(quantiles) => !quantiles.is_empty(),
            Coding::Levels(labels) => !labels.is_empty(),
        };
        file::intact(self.0.iter().all(is_sound), "a column has no values")
    }
}

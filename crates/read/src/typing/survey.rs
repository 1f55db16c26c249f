//! One look at each distinct text of a column, and a count of what is there.

use foldhash::HashMap;
use gumption_core::Result;
use rayon::prelude::*;

use super::Setting;
use crate::{
    block::{Raw, label_of},
    cell::{self, Class, Reading, Trait},
};

const LABELS_PER_TASK: usize = 8192;

pub(super) struct Survey {
    /// For each label, what it could mean.
    pub readings: Vec<Reading>,
    /// For each label, its number of cells.
    pub counts: Vec<u32>,
    /// The number of plain numbers.
    pub plain: usize,
    /// Whether numbers count as such only because most of them share a unit, as in `12 kg`.
    pub has_unit: bool,
}

impl Survey {
    pub fn of(raw: &mut Raw, setting: &Setting) -> Result<Self> {
        setting.run.check()?;
        blank_declared_numbers(raw, setting);
        let labels = &raw.labels;
        let mut readings = vec![Reading::of_class(Class::Missing); labels.iter().len()];
        readings.par_chunks_mut(LABELS_PER_TASK).enumerate().try_for_each(|(task, readings)| {
            for (label, reading) in (task * LABELS_PER_TASK..).zip(readings) {
                let text = labels.get(label);
                let number = |text: &str| cell::plain(text.as_bytes()).map(|plain| plain.0);
                let is_text = |marker: &str| {
                    marker == text || number(marker).is_some_and(|n| Some(n) == number(text))
                };
                let is_among =
                    |all: &[String]| all.iter().any(|marker| is_text(cell::trim(marker)));
                if is_among(setting.not_missing) {
                    *reading = Reading::of_class(Class::Word);
                } else if !is_among(setting.missing) {
                    *reading = Reading::of(text);
                }
            }
            setting.run.check()
        })?;
        let mut counts = vec![0; readings.len()];
        if !counts.is_empty() {
            raw.cells
                .iter()
                .filter_map(|&cell| label_of(cell))
                .for_each(|label| counts[label] += 1);
        }
        let plain = raw.cells.iter().filter(|cell| !cell.is_nan()).count();
        let mut survey = Self { readings, counts, plain, has_unit: false };
        survey.keep_one_unit();
        Ok(survey)
    }

    /// The number of labelled cells whose reading passes a test.
    pub fn cells(&self, test: impl Fn(&Reading) -> bool) -> usize {
        let labels = self.readings.iter().zip(&self.counts);
        labels.filter(|(reading, _)| test(reading)).map(|(_, &count)| count as usize).sum()
    }

    pub fn of_class(&self, class: Class) -> usize {
        self.cells(|reading| reading.class == class)
    }

    /// Numbers in different units cannot be compared, so all but the usual one become words.
    fn keep_one_unit(&mut self) {
        let mut units = HashMap::<(u32, bool), usize>::default();
        for (reading, &count) in self.readings.iter().zip(&self.counts) {
            if reading.unit != 0 {
                let key = (reading.unit, reading.detail == Trait::Money);
                *units.entry(key).or_default() += count as usize;
            }
        }
        let Some(((unit, money), count)) = units.into_iter().max_by_key(|&(key, n)| (n, key))
        else {
            return;
        };
        self.has_unit = !money && 2 * count > self.plain + self.of_class(Class::Number);
        for reading in &mut self.readings {
            if reading.unit != 0 && !(reading.unit == unit && (money || self.has_unit)) {
                *reading = Reading::of_class(Class::Word);
            }
        }
    }
}

/// `--missing -999` also covers `-999.0`, and the number in a workbook.
fn blank_declared_numbers(raw: &mut Raw, setting: &Setting) {
    for (marker, _) in setting.missing.iter().filter_map(|m| cell::plain(m.trim().as_bytes())) {
        if marker == 0.0 {
            raw.make_dense(setting.lines.rows());
        }
        raw.cells.iter_mut().filter(|cell| **cell == marker).for_each(|cell| *cell = f64::NAN);
        raw.doubtful.retain(|&row| !raw.cells[row as usize].is_nan());
    }
}

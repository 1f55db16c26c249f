//! The column to predict: guessing the task, and numbering the classes.

use std::str::FromStr;

use gumption_core::{Error, Result, ensure};
use gumption_table::{Column, Kind, Levels, truth};
use serde::{Deserialize, Serialize};

use crate::{Task, file::intact};

/// Whole numbers with more distinct values than this are taken to be quantities.
const MOST_NUMBERED_CLASSES: usize = 12;
/// Below this many rows a value, whole numbers are taken to be quantities.
const FEWEST_ROWS_A_CLASS: usize = 4;
const MOST_CLASSES: usize = 1000;

/// A task as the user names it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskKind {
    /// Exactly two classes.
    Binary,
    /// Two or more classes.
    Multiclass,
    /// A number.
    Regression,
}

impl FromStr for TaskKind {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        match word {
            "binary" => Ok(Self::Binary),
            "multiclass" => Ok(Self::Multiclass),
            "regression" => Ok(Self::Regression),
            _ => Err(format!("`{word}` is not a task; choose from binary, multiclass, regression")),
        }
    }
}

/// What a model predicts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Target {
    /// The column's name.
    pub column: String,
    /// The classes in ascending order, false before true; empty for regression.
    pub classes: Vec<String>,
    /// Of two classes, the one whose precision and recall are reported.
    pub positive: usize,
}

impl Target {
    /// Describes a column, guessing the task unless it is given.
    ///
    /// The positive class is `positive`, else the true or higher one, else the rarer one.
    pub fn of(column: &Column, task: Option<TaskKind>, positive: Option<&str>) -> Result<Self> {
        let name = &column.name;
        let labelled = column.values.len() - column.values.missing();
        ensure!(labelled > 0, Input, "the target `{name}` is missing in every row");
        ensure!(
            column.kind != Kind::Date,
            Input,
            "the target `{name}` holds dates\nhelp: predict a number of days, or use --kind {name}=category"
        );
        let numbers = column.values.to_numbers();
        let is_regression = match task {
            Some(task) => task == TaskKind::Regression,
            None => numbers.as_deref().is_some_and(are_quantities),
        };
        if is_regression {
            ensure!(
                numbers.is_some(),
                Input,
                "regression needs numbers, but the target `{name}` is of kind {}\n\
                 help: if most of its cells are numbers, --kind {name}=number reads the rest as missing",
                column.kind
            );
            ensure!(positive.is_none(), Usage, "--positive needs a target with two classes");
            return Ok(Self { column: name.clone(), classes: Vec::new(), positive: 0 });
        }

        let classes = sorted_classes(&column.values.to_levels(), column.kind);
        let count = classes.len();
        ensure!(
            count > 1,
            Input,
            "the target `{name}` is always {:?}: there is nothing to learn{}",
            classes[0].0,
            if labelled < column.values.len() {
                format!(
                    "\nhelp: if its missing cells are a class, use --kind {name}=category or --not-missing"
                )
            } else {
                String::new()
            }
        );
        ensure!(
            count <= MOST_CLASSES && (count <= 20 || 2 * count <= labelled),
            Input,
            "the target `{name}` has {count} classes in {labelled} rows; the limits are \
             {MOST_CLASSES}, and one for every two rows\n\
             help: if it is a quantity, use --task regression --kind {name}=number"
        );
        ensure!(
            count == 2 || task != Some(TaskKind::Binary),
            Input,
            "the target `{name}` has {count} classes, not two"
        );
        let is_ordered = numbers.is_some() || classes.iter().all(|class| truth(&class.0).is_some());
        let default = usize::from(is_ordered || classes[1].1 <= classes[0].1);
        let classes = classes.into_iter().map(|class| class.0).collect();
        let mut target = Self { column: name.clone(), classes, positive: default };
        if let Some(label) = positive {
            ensure!(count == 2, Usage, "--positive needs a target with two classes");
            let unknown = |cause| Error::Usage(format!("--positive {cause}"));
            target.positive = target.class_named(label).map_err(unknown)?;
        }
        Ok(target)
    }

    /// What is predicted.
    pub fn task(&self) -> Task {
        if self.classes.is_empty() { Task::Regression } else { Task::Classes(self.classes.len()) }
    }

    /// The label of the positive class, if there are exactly two.
    pub fn positive_class(&self) -> Option<&str> {
        (self.classes.len() == 2).then(|| self.classes[self.positive].as_str())
    }

    /// Each row's value or class: NaN if it is missing, infinite if it is an unknown class.
    pub fn encode(&self, column: &Column) -> Result<Vec<f64>> {
        if self.task() == Task::Regression {
            let not_numbers =
                || Error::Input(format!("the target `{}` must hold numbers", column.name));
            return Ok(column.values.to_numbers().ok_or_else(not_numbers)?.into_owned());
        }
        let levels = column.values.to_levels();
        let class = |name: &String| self.class_of(name).map_or(f64::INFINITY, |class| class as f64);
        let classes: Vec<f64> = levels.names.iter().map(class).collect();
        Ok(levels
            .codes
            .iter()
            .map(|&code| classes.get(code as usize).copied().unwrap_or(f64::NAN))
            .collect())
    }

    /// The class that a user means by a label.
    pub fn class_named(&self, label: &str) -> Result<usize> {
        let classes = &self.classes[..self.classes.len().min(20)];
        self.class_of(label)
            .ok_or_else(|| Error::Usage(format!("{label:?} is not one of {classes:?}")))
    }

    /// The class with this label, or with another spelling of its number or truth.
    fn class_of(&self, label: &str) -> Option<usize> {
        let find =
            |is_same: &dyn Fn(&str) -> bool| self.classes.iter().position(|class| is_same(class));
        find(&|class| class == label)
            .or_else(|| {
                label.parse::<f64>().ok().and_then(|n| find(&|class| class.parse() == Ok(n)))
            })
            .or_else(|| {
                truth(label)
                    .filter(|_| self.classes.len() == 2)
                    .and_then(|t| find(&|class| truth(class) == Some(t)))
            })
    }

    /// Checks one that came from a file.
    pub fn validate(&self) -> Result<()> {
        intact(self.classes.len() != 1 && self.positive < 2, "its classes make no sense")
    }
}

fn are_quantities(numbers: &[f64]) -> bool {
    let mut distinct = Vec::new();
    let present = numbers.iter().filter(|number| !number.is_nan());
    for number in present.clone() {
        if !distinct.contains(number) {
            distinct.push(*number);
            if distinct.len() > MOST_NUMBERED_CLASSES {
                return true;
            }
        }
    }
    let repeat = present.count() >= FEWEST_ROWS_A_CLASS * distinct.len();
    distinct.len() > 2 && !(repeat && distinct.iter().all(|number| number.fract() == 0.0))
}

/// The labels that occur, with their counts.
fn sorted_classes(levels: &Levels, kind: Kind) -> Vec<(String, usize)> {
    let mut classes: Vec<_> = levels.names.iter().cloned().zip(levels.counts()).collect();
    classes.retain(|class| class.1 > 0);
    classes.sort();
    let number = |class: &(String, usize)| class.0.parse::<f64>().ok();
    if classes.iter().all(|class| number(class).is_some()) {
        classes.sort_by(|a, b| number(a).unwrap_or(0.0).total_cmp(&number(b).unwrap_or(0.0)));
    } else if kind == Kind::Boolean {
        classes.sort_by_key(|class| truth(&class.0));
    }
    classes
}

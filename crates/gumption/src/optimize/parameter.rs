//! Named variables, as people write and read them.

use std::str::FromStr;

use gumption_core::{Error, Result, ensure};
use gumption_evolve::Variable;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const FORMS: &str = "help: write NAME=0.0..1.0, NAME=1..8, NAME=log:1e-5..1, NAME=a,b,c, NAME=bits:8 or NAME=order:5";

/// A variable with a name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    /// Its name.
    pub name: String,
    /// Its kind and range.
    pub variable: Variable,
    /// What a category's choices, or a permutation's items, are called. Without these they are numbers.
    #[serde(default)]
    pub labels: Vec<String>,
}

fn labels(list: &str) -> Option<Vec<String>> {
    let labels = Vec::from_iter(list.split(',').map(|own| own.trim().to_owned()));
    let is_new = |(at, own)| !labels[..at].contains(own);
    (labels.len() > 1 && labels.iter().enumerate().all(is_new)).then_some(labels)
}

fn range(kind: &str, low: &str, high: &str) -> Option<Variable> {
    // `0...5` could be up to 5 or up to .5.
    let [low, high] = [low.trim(), Some(high).filter(|own| !own.starts_with('.'))?.trim()];
    Some(match (kind, low.parse().ok().zip(high.parse().ok())) {
        ("" | "int", Some((low, high))) => Variable::Integer(low, high),
        ("log", Some((low, high))) => Variable::LogInteger(low, high),
        ("" | "real", _) => Variable::Real(low.parse().ok()?, high.parse().ok()?),
        ("log", _) => Variable::LogReal(low.parse().ok()?, high.parse().ok()?),
        _ => return None,
    })
}

fn domain(text: &str) -> Option<(Variable, Vec<String>)> {
    const KINDS: [&str; 6] = ["real", "int", "log", "bits", "order", "choice"];
    let kind = text.split_once(':').map(|(kind, rest)| (kind.trim().to_lowercase(), rest.trim()));
    let (kind, rest) = kind.filter(|own| KINDS.contains(&&*own.0)).unwrap_or((String::new(), text));
    match (&*kind, rest.split_once("..")) {
        ("bits", _) => Some((Variable::Bits(rest.parse().ok()?), Vec::new())),
        ("order", _) => match rest.parse() {
            Ok(length) => Some((Variable::Permutation(length), Vec::new())),
            Err(_) => labels(rest).map(|own| (Variable::Permutation(own.len()), own)),
        },
        ("choice", _) | ("", None) => labels(rest).map(|own| (Variable::Category(own.len()), own)),
        (kind, ends) => Some((range(kind, ends?.0, ends?.1)?, Vec::new())),
    }
}

impl FromStr for Parameter {
    type Err = Error;

    /// A range is of whole numbers if both its ends are written as such.
    fn from_str(text: &str) -> Result<Self> {
        let wrong = || Error::Usage(format!("`{text}` is not a parameter\n{FORMS}"));
        let (name, rest) = text.split_once('=').ok_or_else(wrong)?;
        let (name, (variable, labels)) = (name.trim(), domain(rest.trim()).ok_or_else(wrong)?);
        ensure!(is_name(name), Usage, "a parameter's name has only letters, digits, - and _");
        variable.check().map_err(|cause| Error::Usage(format!("`{name}`: {cause}")))?;
        Ok(Self { name: name.into(), variable, labels })
    }
}

pub(super) fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|own| own.is_alphanumeric() || "-_".contains(own))
}

impl Parameter {
    /// Its value as JSON, from its numbers in a point.
    pub fn value(&self, numbers: &[f64]) -> Value {
        let item = |&x: &f64| self.labels.get(x as usize).map_or(json!(x as i64), |own| json!(own));
        match self.variable {
            Variable::Real(..) | Variable::LogReal(..) | Variable::Unbounded(..) => {
                json!(numbers[0])
            }
            Variable::Bits(_) | Variable::Permutation(_) => numbers.iter().map(item).collect(),
            _ => item(&numbers[0]),
        }
    }

    /// The same as a program is given it: bits run together, and an order has commas.
    pub fn written(&self, numbers: &[f64]) -> String {
        let plain = |own: &Value| own.as_str().map_or_else(|| own.to_string(), String::from);
        let between = if matches!(self.variable, Variable::Bits(_)) { "" } else { "," };
        match self.value(numbers) {
            Value::Array(items) => Vec::from_iter(items.iter().map(plain)).join(between),
            single => plain(&single),
        }
    }

    /// The numbers for a value as [`Parameter::written`] gives it.
    pub fn read(&self, text: &str) -> Result<Vec<f64>> {
        let item = |own: &str| match self.labels.is_empty() {
            true => own.trim().parse().ok(),
            false => self.labels.iter().position(|label| label == own.trim()).map(|at| at as f64),
        };
        let numbers: Option<Vec<f64>> = match self.variable {
            Variable::Bits(_) => text.matches(|_| true).map(item).collect(),
            _ => text.split(',').map(item).collect(),
        };
        let space = gumption_evolve::Space::new(vec![self.variable])?;
        let wrong = || Error::Usage(format!("`{text}` is not a value of `{}`", self.name));
        numbers.filter(|own| space.contains(own)).ok_or_else(wrong)
    }
}

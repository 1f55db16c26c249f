//! Additive utility profiles in the XML of Genius, the platform of the ANAC competitions.
//!
//! As there, an item counts for its issue's weight times its evaluation over the highest one, and
//! an integer counts for a line from the lower bound, cut off at 0 and 1. A profile names its own
//! issues and items, so the domain's file is not needed.

use std::collections::HashMap;

use gumption_core::{Error, Result, ensure};
use roxmltree::{Document, Node};

use crate::{Dispute, Issue, Party, parties::MOST_OPTIONS};

fn fault(node: Node, cause: &str) -> Error {
    Error::Input(format!("line {}: {cause}", node.document().text_pos_at(node.range().start).row))
}

fn text<'a>(node: Node<'a, '_>, name: &str) -> Result<&'a str> {
    node.attribute(name)
        .map(str::trim)
        .ok_or_else(|| fault(node, &format!("<{}> has no `{name}`", node.tag_name().name())))
}

fn number(node: Node, name: &str) -> Result<f64> {
    let text = text(node, name)?;
    text.parse()
        .ok()
        .filter(|own: &f64| own.is_finite())
        .ok_or_else(|| fault(node, &format!("`{name}` is `{text}`, which is not a number")))
}

fn tagged<'a, 'b>(node: Node<'a, 'b>, tag: &'static str) -> impl Iterator<Item = Node<'a, 'b>> {
    node.descendants().filter(move |own| own.has_tag_name(tag))
}

/// Each option, with its evaluation from 0 to 1.
fn options(issue: Node) -> Result<Vec<(String, f64)>> {
    match issue.attribute("type").unwrap_or("discrete") {
        "discrete" => {
            let item = |own| Ok((text(own, "value")?.to_owned(), number(own, "evaluation")?));
            let items = tagged(issue, "item").map(item).collect::<Result<Vec<_>>>()?;
            let highest = items.iter().map(|own| own.1).fold(0.0, f64::max);
            Ok(items
                .into_iter()
                .map(|(name, own)| (name, if highest < 1e-5 { 0.0 } else { own / highest }))
                .collect())
        }
        "integer" => {
            let (low, high) = (number(issue, "lowerbound")?, number(issue, "upperbound")?);
            let line = tagged(issue, "evaluator")
                .next()
                .ok_or_else(|| fault(issue, "the issue has no <evaluator>"))?;
            let (slope, offset) = (number(line, "slope")?, number(line, "offset")?);
            if !(0.0..MOST_OPTIONS as f64).contains(&(high - low)) {
                return Err(fault(
                    issue,
                    &format!("an integer issue needs 1 to {MOST_OPTIONS} values"),
                ));
            }
            let above = (0..=(high - low) as u32).map(f64::from);
            Ok(above
                .map(|own| ((low + own).to_string(), (offset + slope * own).clamp(0.0, 1.0)))
                .collect())
        }
        other => Err(fault(
            issue,
            &format!(
                "issues of type `{other}` are not read\nhelp: list its values as a discrete issue"
            ),
        )),
    }
}

impl Dispute {
    /// Adds a party from a profile. A domain's file adds none, and gives `false`.
    pub fn add_profile(&mut self, name: &str, xml: &str) -> Result<bool> {
        let document = Document::parse(xml.trim_start())
            .map_err(|cause| Error::Input(format!("this is not well-formed XML: {cause}")))?;
        let root = document.root_element();
        if root.has_tag_name("negotiation_template") {
            return Ok(false);
        }
        ensure!(
            root.has_tag_name("utility_space"),
            Input,
            "a Genius profile begins with <utility_space>, not <{}>",
            root.tag_name().name()
        );
        let is_additive =
            tagged(root, "hyperRectangle").chain(tagged(root, "ufun")).next().is_none();
        ensure!(is_additive, Input, "only additive profiles are read, and this has constraints");
        let weight = |own| Ok((text(own, "index")?, number(own, "value")?));
        let weights = tagged(root, "weight").map(weight).collect::<Result<HashMap<_, _>>>()?;
        let (mut points, mut issues) = (HashMap::new(), Vec::new());
        for node in tagged(root, "issue") {
            let (name, options) = (text(node, "name")?, options(node)?);
            let weight = weights
                .get(text(node, "index")?)
                .ok_or_else(|| fault(node, &format!("the issue `{name}` has no <weight>")))?;
            for (option, evaluation) in &options {
                if points.insert((name.to_owned(), option.clone()), weight * evaluation).is_some() {
                    return Err(fault(node, &format!("the issue `{name}` has `{option}` twice")));
                }
            }
            ensure!(
                points.len() <= MOST_OPTIONS,
                Input,
                "the issues may have {MOST_OPTIONS} options in all"
            );
            issues.push(Issue {
                name: name.into(),
                options: options.into_iter().map(|own| own.0).collect(),
            });
        }
        if self.parties.is_empty() {
            self.issues = issues;
        }
        let mut matched = |issue: &Issue| -> Result<Vec<f64>> {
            let find = |option: &String| {
                let key = (issue.name.clone(), option.clone());
                points.remove(&key).ok_or_else(|| {
                    Error::Input(format!(
                        "the first profile has `{option}` for `{}`, and this one does not",
                        issue.name
                    ))
                })
            };
            issue.options.iter().map(find).collect()
        };
        let matched = self.issues.iter().map(&mut matched).collect::<Result<_>>()?;
        if let Some((issue, option)) = points.keys().min() {
            return Err(Error::Input(format!(
                "this profile has `{option}` for `{issue}`, and the first one does not"
            )));
        }
        let setting = |tag| tagged(root, tag).next().map(|own| number(own, "value")).transpose();
        // Genius takes a factor that is out of range as no discounting.
        let discount = setting("discount_factor")?.filter(|&own| own > 0.0 && own <= 1.0);
        let reservation = Some(setting("reservation")?.unwrap_or(0.0));
        self.parties.push(Party {
            name: name.into(),
            points: matched,
            reservation,
            discount,
            ..Party::default()
        });
        Ok(true)
    }
}

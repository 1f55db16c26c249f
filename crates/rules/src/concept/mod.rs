//! Concept learning by candidate elimination: every conjunction that fits the examples.
//!
//! Mitchell (1982), "Generalization as search". Only the specific boundary and the negative
//! examples are kept, as in Hirsh (1992), "Polynomial-time learning with version spaces", so adding
//! and classifying take O(negatives × attributes × depth). The general boundary can be exponentially
//! large and counting is #P-hard, so both are worked out on request, within limits.

mod count;
mod general;
mod suggest;
mod taxonomy;

use std::collections::BTreeMap;

use gumption_core::{Result, ensure};
use serde::{Deserialize, Serialize};

pub use general::MOST_GENERAL;
pub use suggest::Suggestion;
use taxonomy::{ANY, Node, Taxonomy};

/// One property of the examples.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Attribute {
    /// Its name.
    pub name: String,
    /// Its values. Examples may bring more.
    #[serde(default)]
    pub values: Vec<String>,
    /// Pairs of a value or group, and the group to which it belongs.
    #[serde(default)]
    pub hierarchy: Vec<(String, String)>,
}

impl Attribute {
    /// One with no hierarchy.
    pub fn new(name: &str, values: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let values = values.into_iter().map(Into::into).collect();
        Self { name: name.into(), values, hierarchy: Vec::new() }
    }
}

/// A concept. In JSON it is the list, or `null` for [`Hypothesis::Nothing`].
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Hypothesis {
    /// The concept with no members.
    Nothing,
    /// For each attribute, the value or group that a member must have, or `None` if any will do.
    AllOf(Vec<Option<String>>),
}

/// What the hypotheses that are left say about an example.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// They all cover it.
    Yes,
    /// None does.
    No,
    /// They disagree, or none is left.
    Undecided,
}

/// A node of each attribute's taxonomy: an example, or a hypothesis.
type Point = Vec<Node>;

/// The conjunctive concepts that fit some examples, whatever their order.
///
/// An example has one cell for each attribute. A value never seen before belongs to no group, and
/// [`VersionSpace::add`] makes it known. A missing cell (`None`) meets no requirement, and a cell
/// that names a group meets those for that group and the groups above it.
///
/// ```
/// use gumption_rules::concept::{Attribute, Verdict, VersionSpace};
///
/// let mut space = VersionSpace::new(&[
///     Attribute::new("size", ["small", "large"]),
///     Attribute::new("colour", ["red", "blue"]),
/// ])?;
/// space.add(&[Some("small"), Some("red")], true)?;
/// space.add(&[Some("small"), Some("blue")], false)?;
/// assert_eq!(space.count(), Some(2));
/// assert_eq!(space.classify(&[Some("large"), Some("blue")])?, Verdict::No);
/// assert_eq!(space.classify(&[Some("large"), Some("red")])?, Verdict::Undecided);
/// # Ok::<(), gumption_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct VersionSpace {
    attributes: Vec<Taxonomy>,
    /// The least general conjunction that covers the positive examples, if there are any.
    specific: Option<Point>,
    /// The positive examples that changed it, with their numbers.
    positives: Vec<(usize, Point)>,
    /// The distinct negative examples, each with the number of its first occurrence.
    negatives: BTreeMap<Point, usize>,
    examples: usize,
}

impl VersionSpace {
    /// Every concept over these attributes. Fails on a cycle, two parents, or a repeated name.
    pub fn new(attributes: &[Attribute]) -> Result<Self> {
        let mut names = std::collections::BTreeSet::new();
        for Attribute { name, .. } in attributes {
            ensure!(names.insert(name), Input, "two attributes are named `{name}`");
        }
        let attributes = attributes.iter().map(Taxonomy::new).collect::<Result<_>>()?;
        let (specific, positives, negatives, examples) = Default::default();
        Ok(Self { attributes, specific, positives, negatives, examples })
    }

    /// The names of the attributes, in the order of the cells of examples and hypotheses.
    pub fn attributes(&self) -> impl Iterator<Item = &str> {
        self.attributes.iter().map(|attribute| attribute.name.as_str())
    }

    /// Drops the hypotheses that are wrong about an example. Examples are numbered from 0.
    pub fn add(&mut self, example: &[Option<impl AsRef<str>>], is_positive: bool) -> Result<()> {
        self.check_width(example.len())?;
        let cells = self.attributes.iter_mut().zip(example);
        let point: Point = cells
            .map(|(attribute, cell)| cell.as_ref().map_or(ANY, |v| attribute.admit(v.as_ref())))
            .collect();
        if !is_positive {
            self.negatives.entry(point).or_insert(self.examples);
        } else if !self.specific.as_ref().is_some_and(|specific| self.covers(specific, &point)) {
            self.specific = Some(self.widened(self.specific.as_ref(), &point));
            self.positives.push((self.examples, point));
        }
        self.examples += 1;
        Ok(())
    }

    /// Whether no hypothesis is left.
    pub fn is_collapsed(&self) -> bool {
        self.specific.as_ref().is_some_and(|specific| !self.is_consistent(specific))
    }

    /// The most specific hypothesis, of which there is one unless the space has collapsed.
    pub fn specific(&self) -> Option<Hypothesis> {
        let specific = self.specific.as_ref().map(|point| Hypothesis::AllOf(self.named(point)));
        (!self.is_collapsed()).then(|| specific.unwrap_or(Hypothesis::Nothing))
    }

    /// The hypothesis, if just one is left.
    pub fn concept(&self) -> Option<Hypothesis> {
        let is_alone = match &self.specific {
            Some(specific) => self.steps_up(specific).all(|wider| !self.is_consistent(&wider)),
            None => self.count() == Some(1),
        };
        self.specific().filter(|_| is_alone)
    }

    /// Whether all the hypotheses, none of them, or only some cover an example.
    pub fn classify(&self, example: &[Option<impl AsRef<str>>]) -> Result<Verdict> {
        let (point, is_new) = self.locate(example)?;
        Ok(match &self.specific {
            _ if self.is_collapsed() => Verdict::Undecided,
            // A hypothesis could name the new value, and no negative example has it.
            None if is_new => Verdict::Undecided,
            _ => self.verdict(&point),
        })
    }

    /// Once the space has collapsed, the ascending numbers of examples that no hypothesis fits
    /// together, and of which none can be left out. Just one of them is negative.
    pub fn conflict(&self) -> Option<Vec<usize>> {
        let specific = self.specific.as_ref()?;
        let covered = self.negatives.iter().filter(|negative| self.covers(specific, negative.0));
        let (negative, &number) = covered.min_by_key(|negative| negative.1)?;
        let mut needed: Vec<&(usize, Point)> = self.positives.iter().collect();
        for at in (0..needed.len()).rev() {
            let spared = needed.remove(at);
            let rest = needed.iter().fold(None, |all, p| Some(self.widened(all.as_ref(), &p.1)));
            if !rest.is_some_and(|rest| self.covers(&rest, negative)) {
                needed.insert(at, spared);
            }
        }
        let mut numbers: Vec<usize> = needed.iter().map(|p| p.0).chain([number]).collect();
        numbers.sort_unstable();
        Some(numbers)
    }

    fn verdict(&self, point: &Point) -> Verdict {
        let widened = self.widened(self.specific.as_ref(), point);
        if self.specific.as_ref() == Some(&widened) {
            Verdict::Yes
        } else if self.is_consistent(&widened) {
            Verdict::Undecided
        } else {
            Verdict::No
        }
    }

    fn check_width(&self, cells: usize) -> Result<()> {
        let width = self.attributes.len();
        ensure!(cells == width, Input, "the example has {cells} values for {width} attributes");
        Ok(())
    }

    /// An example's nodes, with new values as if missing, and whether it has any new value.
    fn locate(&self, example: &[Option<impl AsRef<str>>]) -> Result<(Point, bool)> {
        self.check_width(example.len())?;
        let cells = self.attributes.iter().zip(example);
        let nodes =
            cells.map(|(tree, cell)| cell.as_ref().map_or(Some(ANY), |v| tree.find(v.as_ref())));
        Ok((
            nodes.clone().map(|node| node.unwrap_or(ANY)).collect(),
            nodes.clone().any(|n| n.is_none()),
        ))
    }

    fn named(&self, point: &Point) -> Vec<Option<String>> {
        let nodes = self.attributes.iter().zip(point);
        nodes.map(|(tree, &node)| tree.name_of(node).map(String::from)).collect()
    }

    fn covers(&self, hypothesis: &Point, point: &Point) -> bool {
        let pairs = hypothesis.iter().zip(point);
        self.attributes.iter().zip(pairs).all(|(tree, (&group, &node))| tree.covers(group, node))
    }

    fn is_consistent(&self, hypothesis: &Point) -> bool {
        !self.negatives.keys().any(|negative| self.covers(hypothesis, negative))
    }

    /// The least general conjunction that covers a hypothesis, if there is one, and a point.
    fn widened(&self, hypothesis: Option<&Point>, point: &Point) -> Point {
        let pairs = hypothesis.unwrap_or(point).iter().zip(point);
        self.attributes.iter().zip(pairs).map(|(tree, (&a, &b))| tree.join(a, b)).collect()
    }

    /// The hypotheses that are one step more general.
    fn steps_up(&self, hypothesis: &Point) -> impl Iterator<Item = Point> {
        (0..hypothesis.len()).filter_map(move |at| {
            let parent = self.attributes[at].upwards(hypothesis[at]).nth(1)?;
            Some(with(hypothesis, at, parent))
        })
    }
}

/// The same point with another node for one attribute.
fn with(point: &Point, at: usize, node: Node) -> Point {
    let mut changed = point.clone();
    changed[at] = node;
    changed
}

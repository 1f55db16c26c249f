//! One attribute's values and groups as a tree, whose root stands for any value.

use std::collections::BTreeMap;

use gumption_core::{Error, Result, ensure};

use super::Attribute;

pub type Node = u32;

/// The root. It is also the node of a missing cell.
pub const ANY: Node = 0;
/// The most groups above a value. Every walk up the tree is then short.
const DEEPEST: usize = 100;

#[derive(Debug, Clone)]
pub struct Taxonomy {
    pub name: String,
    nodes: BTreeMap<String, Node>,
    names: Vec<String>,
    parents: Vec<Node>,
}

impl Taxonomy {
    pub fn new(Attribute { name, values, hierarchy }: &Attribute) -> Result<Self> {
        let (names, parents) = (vec![String::new()], vec![ANY]);
        let mut tree = Self { name: name.clone(), nodes: BTreeMap::new(), names, parents };
        values.iter().for_each(|value| _ = tree.admit(value));
        for (child, parent) in hierarchy {
            let (below, above) = (tree.admit(child), tree.admit(parent));
            let earlier = std::mem::replace(&mut tree.parents[below as usize], above);
            ensure!(
                earlier == ANY || earlier == above,
                Input,
                "in the hierarchy of `{name}`, `{child}` has two parents: `{}` and `{parent}`",
                tree.names[earlier as usize]
            );
        }
        if let Some(deep) = tree.all().find(|&node| tree.upwards(node).nth(DEEPEST + 2).is_some()) {
            // A walk of as many steps as there are nodes can only be going round.
            let cause = match tree.upwards(deep).nth(tree.names.len()) {
                Some(looping) => format!("a cycle through `{}`", tree.names[looping as usize]),
                None => format!("over {DEEPEST} groups above `{}`", tree.names[deep as usize]),
            };
            return Err(Error::Input(format!("the hierarchy of `{name}` has {cause}")));
        }
        Ok(tree)
    }

    /// The node of a value, which goes under the root if it is new.
    pub fn admit(&mut self, value: &str) -> Node {
        self.find(value).unwrap_or_else(|| {
            let node = self.names.len() as Node;
            self.nodes.insert(value.into(), node);
            self.names.push(value.into());
            self.parents.push(ANY);
            node
        })
    }

    pub fn find(&self, value: &str) -> Option<Node> {
        self.nodes.get(value).copied()
    }

    pub fn name_of(&self, node: Node) -> Option<&str> {
        (node != ANY).then(|| self.names[node as usize].as_str())
    }

    /// The root and then the rest by name, an order that does not depend on the examples'.
    pub fn all(&self) -> impl Iterator<Item = Node> {
        [ANY].into_iter().chain(self.nodes.values().copied())
    }

    /// The nodes with nothing under them, by name.
    pub fn leaves(&self) -> Vec<Node> {
        let mut is_leaf = vec![true; self.names.len()];
        self.parents[1..].iter().for_each(|&parent| is_leaf[parent as usize] = false);
        self.all().filter(|&node| is_leaf[node as usize]).collect()
    }

    /// A node and those above it, ending with the root.
    pub fn upwards(&self, node: Node) -> impl Iterator<Item = Node> {
        std::iter::successors(Some(node), |&at| (at != ANY).then(|| self.parents[at as usize]))
    }

    #[inline]
    pub fn covers(&self, group: Node, node: Node) -> bool {
        group == ANY || self.upwards(node).any(|above| above == group)
    }

    /// The lowest node that covers both.
    pub fn join(&self, first: Node, second: Node) -> Node {
        self.upwards(first).find(|&above| self.covers(above, second)).unwrap_or(ANY)
    }

    /// The highest nodes under `group` that leave out `node`, and that cover `kept` if it is given.
    pub fn narrowings(&self, group: Node, node: Node, kept: Option<Node>) -> Vec<Node> {
        let is_highest = |&at: &Node| {
            let parent = self.parents[at as usize];
            !self.covers(at, node) && self.covers(parent, node) && self.covers(group, parent)
        };
        match kept {
            Some(kept) => self.upwards(kept).filter(is_highest).collect(),
            None => self.all().filter(is_highest).collect(),
        }
    }
}

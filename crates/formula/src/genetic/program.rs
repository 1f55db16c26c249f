//! A typed tree, stored in prefix order so that each subtree is a slice.

use std::ops::Range;

use super::Grammar;

/// One use of a primitive.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Node {
    /// Its place in the grammar.
    pub primitive: usize,
    /// Its value, if it is a random constant.
    pub value: f64,
    /// The nodes in its subtree, itself included.
    pub size: usize,
}

/// A tree in which every argument has the type that its function takes.
#[derive(Debug, Clone, PartialEq)]
pub struct Program {
    pub(super) nodes: Vec<Node>,
}

/// The subtrees that are the arguments of the first node.
pub(super) fn arguments(nodes: &[Node]) -> impl Iterator<Item = &[Node]> {
    let mut rest = &nodes[1..nodes[0].size];
    std::iter::from_fn(move || rest.split_off(..rest.first()?.size))
}

impl Program {
    /// Each function, and then its arguments.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The number of nodes.
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    /// The most functions on a path from the root.
    pub fn depth(&self) -> usize {
        fn of(nodes: &[Node]) -> usize {
            arguments(nodes).map(|own| 1 + of(own)).max().unwrap_or(0)
        }
        of(&self.nodes)
    }

    /// As nested calls, such as `add(x, mul(2, y))`.
    pub fn written(&self, grammar: &Grammar) -> String {
        fn of(nodes: &[Node], grammar: &Grammar) -> String {
            let primitive = &grammar.primitives[nodes[0].primitive];
            match Vec::from_iter(arguments(nodes).map(|own| of(own, grammar))) {
                _ if primitive.constant.is_some() => nodes[0].value.to_string(),
                none if none.is_empty() => primitive.name.clone(),
                all => format!("{}({})", primitive.name, all.join(", ")),
            }
        }
        of(&self.nodes, grammar)
    }

    pub(super) fn subtree(&self, at: usize) -> Range<usize> {
        at..at + self.nodes[at].size
    }

    /// A copy in which `graft` stands in place of the subtree at `at`.
    pub(super) fn spliced(&self, at: usize, graft: &[Node]) -> Self {
        let cut = self.subtree(at);
        let mut nodes = [&self.nodes[..at], graft, &self.nodes[cut.end..]].concat();
        for (place, node) in nodes[..at].iter_mut().enumerate() {
            if place + node.size > at {
                node.size = node.size + graft.len() - cut.len();
            }
        }
        Self { nodes }
    }

    /// What tells it from every other program.
    pub(super) fn key(&self) -> Vec<(usize, u64)> {
        self.nodes.iter().map(|own| (own.primitive, own.value.to_bits())).collect()
    }
}

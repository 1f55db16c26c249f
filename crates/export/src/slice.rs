//! What one tree adds to one score, for formats whose leaves hold a single number.

use gumption_model::form::{Node, Split, Tree};

/// A tree without the branches that add nothing to a score.
pub struct Slice<'a> {
    tree: &'a Tree,
    pub score: usize,
    /// The splits left at or below each node, if anything below it adds to the score.
    splits: Vec<Option<usize>>,
}

/// One node of a [`Slice`].
pub enum Part {
    Fork(Split),
    Value(f64),
}

impl<'a> Slice<'a> {
    /// One for each score to which the tree adds.
    pub fn all(tree: &'a Tree) -> impl Iterator<Item = Self> {
        let mut scores: Vec<u32> = tree.amounts.iter().map(|amount| amount.0).collect();
        scores.sort_unstable();
        scores.dedup();
        scores.into_iter().map(move |score| {
            let mut splits = vec![None; tree.nodes.len()];
            for (at, node) in tree.nodes.iter().enumerate().rev() {
                splits[at] = match node {
                    Node::Leaf(_) => {
                        tree.amounts_of(at).iter().any(|own| own.0 == score).then_some(0)
                    }
                    Node::Split(split) => {
                        let below = splits[split.left as usize..][..2].iter().flatten();
                        below.copied().reduce(|a, b| a + b).map(|count| count + 1)
                    }
                };
            }
            Self { tree, score: score as usize, splits }
        })
    }

    pub fn part(&self, node: usize) -> Part {
        match self.tree.nodes[node] {
            Node::Split(split) if self.splits[node].is_some() => Part::Fork(split),
            _ => {
                let own =
                    self.tree.amounts_of(node).iter().find(|own| own.0 as usize == self.score);
                Part::Value(own.map_or(0.0, |own| own.1))
            }
        }
    }

    /// The splits at or below a node.
    pub fn size(&self, node: usize) -> usize {
        self.splits[node].unwrap_or(0)
    }
}

//! A booster's splits on codes, rewritten as splits on the features themselves.

use std::collections::VecDeque;

use gumption_model::{
    bins::{Binning, MISSING},
    form::{self, Lookup},
};

use crate::{
    model::Input,
    tree::{Split, Tree},
};

impl Input {
    pub fn form(&self) -> form::Input {
        let number = |&code: &u8| if code == MISSING { f64::NAN } else { code.into() };
        let lookup = match &self.binning {
            Binning::Edges(_) => None,
            Binning::Lookup { keys, codes } => {
                Some(Lookup { keys: keys.clone(), values: codes.iter().map(number).collect() })
            }
        };
        form::Input { feature: self.column, lookup }
    }
}

impl Split {
    fn form(self, inputs: &[Input], left: usize) -> form::Split {
        let highest = self.low.saturating_add(self.width);
        let threshold = match (&inputs[usize::from(self.input)].binning, highest) {
            (Binning::Lookup { .. }, code) => code.into(),
            (Binning::Edges(_), MISSING) => f64::NEG_INFINITY,
            (Binning::Edges(edges), code) => {
                edges.get(usize::from(code) - 1).copied().unwrap_or(f64::INFINITY)
            }
        };
        form::Split {
            input: self.input.into(),
            threshold,
            is_equality: self.low > 1,
            missing_goes_left: self.low == MISSING,
            left: left as u32,
        }
    }
}

impl Tree<'_> {
    /// The tree node by node, with its values times `scale` added to one score.
    pub fn form(self, inputs: &[Input], covers: &[u16], score: usize, scale: f64) -> form::Tree {
        let mut tree = form::Tree::default();
        // A node is the split that it asks, if any, and the leaf that its rows are in so far.
        let mut waiting = VecDeque::from([((!self.splits.is_empty()).then_some(0), 0)]);
        while let Some((at, leaf)) = waiting.pop_front() {
            let Some(at) = at else {
                let amount = (score as u32, scale * f64::from(self.values[leaf]));
                tree.push_leaf(covers[leaf].into(), [amount]);
                continue;
            };
            let split = self.splits[at];
            tree.push_split(split.form(inputs, tree.nodes.len() + 1 + waiting.len()));
            waiting.extend(if self.oblivious {
                let next = (at + 1 < self.splits.len()).then_some(at + 1);
                [(next, leaf), (next, leaf | 1 << at)]
            } else {
                let next = split.next.map(|next| (next > 0).then_some(usize::from(next)));
                [(next[0], usize::from(split.leaf)), (next[1], at + 1)]
            });
        }
        tree.finished()
    }
}

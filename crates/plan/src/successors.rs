//! Finds the operators that apply in a state, through a trie of their preconditions.

use std::ops::Range;

use crate::{lists::Lists, model::Fact};

#[derive(Debug, Clone, Default)]
struct Node {
    /// The operators that need nothing more.
    operators: Range<usize>,
    switches: Range<usize>,
}

#[derive(Debug, Default)]
pub(crate) struct Successors {
    /// In the order of their preconditions.
    operators: Vec<u32>,
    nodes: Vec<Node>,
    /// A variable, and the nodes for its facts.
    switches: Vec<(usize, Range<usize>)>,
    /// The fact that leads to each node.
    facts: Vec<Fact>,
}

impl Successors {
    pub fn new(needs: &Lists, variable_of: &[u32]) -> Self {
        let mut operators = Vec::from_iter(0..needs.iter().count() as u32);
        operators.sort_by_key(|&own| &needs[own]);
        let mut trie = Self { facts: vec![0], ..Self::default() };
        // For each node, the operators beneath it and its depth.
        let mut spans = vec![(0..operators.len(), 0)];
        while let Some((span, depth)) = spans.get(trie.nodes.len()).cloned() {
            let fact = |&operator: &u32| needs[operator][depth];
            let variable = |operator: &u32| variable_of[fact(operator) as usize] as usize;
            let mut next = span.start
                + operators[span.clone()].partition_point(|&own| needs[own].len() == depth);
            let (ended, switches) = (span.start..next, trie.switches.len());
            for switch in operators[next..span.end].chunk_by(|a, b| variable(a) == variable(b)) {
                let first = spans.len();
                for branch in switch.chunk_by(|a, b| fact(a) == fact(b)) {
                    trie.facts.push(fact(&branch[0]));
                    spans.push((next..next + branch.len(), depth + 1));
                    next += branch.len();
                }
                trie.switches.push((variable(&switch[0]), first..spans.len()));
            }
            trie.nodes.push(Node { operators: ended, switches: switches..trie.switches.len() });
        }
        Self { operators, ..trie }
    }

    /// Replaces `found`. `waiting` is room to work in.
    pub fn applicable(&self, state: &[Fact], waiting: &mut Vec<usize>, found: &mut Vec<u32>) {
        found.clear();
        waiting.push(0);
        while let Some(node) = waiting.pop() {
            let Node { operators, switches } = self.nodes[node].clone();
            found.extend(&self.operators[operators]);
            for (variable, nodes) in &self.switches[switches] {
                let branch = self.facts[nodes.clone()].binary_search(&state[*variable]);
                waiting.extend(branch.map(|own| nodes.start + own));
            }
        }
    }
}

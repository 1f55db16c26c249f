//! A perfect discrimination tree, which finds the patterns that match given terms.
//!
//! McCune (1992), "Experiments with discrimination-tree indexing and path indexing". As in E,
//! each branch knows its newest pattern, so that a term is never tried twice on the same rules.

use super::{
    bank::{Bank, Id},
    clause::Number,
};

#[derive(Clone, Copy)]
struct Edge {
    /// A symbol, or a variable numbered by its first occurrence.
    key: u32,
    node: u32,
    /// One more than the newest clause below.
    newest: Number,
}

struct Node<T> {
    /// In order of their keys, which puts variables last.
    edges: Vec<Edge>,
    entries: Vec<T>,
}

pub(super) struct Patterns<T> {
    nodes: Vec<Node<T>>,
}

/// The state of a search of the tree, kept between searches to save allocation.
#[derive(Default)]
pub(super) struct Cursor {
    /// The terms that are yet to be matched, last first.
    ahead: Vec<Id>,
    /// What the pattern's variables match, in order of their first occurrence.
    images: Vec<Id>,
}

impl<T> Default for Node<T> {
    fn default() -> Self {
        Self { edges: Vec::new(), entries: Vec::new() }
    }
}

impl<T> Default for Patterns<T> {
    fn default() -> Self {
        Self { nodes: vec![Node::default()] }
    }
}

impl<T> Patterns<T> {
    pub fn bytes(&self) -> usize {
        128 * self.nodes.len()
    }

    /// Adds an entry for a sequence of patterns. All in one tree must be of the same length.
    pub fn insert(&mut self, bank: &Bank, patterns: &[Id], clause: Number, entry: T) {
        let (mut ahead, mut variables, mut node) = (patterns.to_vec(), Vec::new(), 0);
        ahead.reverse();
        while let Some(term) = ahead.pop() {
            bank.tick(4);
            ahead.extend(bank.arguments(term).iter().rev());
            let key = bank.symbol(term).unwrap_or_else(|| {
                let known = variables.iter().position(|&own| own == term);
                variables.extend(known.is_none().then_some(term));
                Id::variable(known.unwrap_or(variables.len() - 1)).0
            });
            let at = self.nodes[node]
                .edges
                .binary_search_by_key(&key, |own| own.key)
                .unwrap_or_else(|at| {
                    let edge = Edge { key, node: self.nodes.len() as u32, newest: 0 };
                    self.nodes[node].edges.insert(at, edge);
                    self.nodes.push(Node::default());
                    at
                });
            let edge = &mut self.nodes[node].edges[at];
            edge.newest = edge.newest.max(clause + 1);
            node = edge.node as usize;
        }
        self.nodes[node].entries.push(entry);
    }

    /// Offers each entry whose patterns match `terms`, and what its variables match, until one
    /// gives a result. Those of clauses before `since` may be left out.
    pub fn find<R>(
        &self,
        bank: &mut Bank,
        cursor: &mut Cursor,
        terms: &[Id],
        since: Number,
        mut accept: impl FnMut(&mut Bank, &T, &[Id]) -> Option<R>,
    ) -> Option<R> {
        if self.nodes.len() == 1 {
            return None;
        }
        cursor.images.clear();
        cursor.ahead.clear();
        cursor.ahead.extend(terms.iter().rev());
        self.descend(0, bank, cursor, since, &mut accept)
    }

    fn descend<R>(
        &self,
        node: u32,
        bank: &mut Bank,
        cursor: &mut Cursor,
        since: Number,
        accept: &mut impl FnMut(&mut Bank, &T, &[Id]) -> Option<R>,
    ) -> Option<R> {
        let Node { edges, entries } = &self.nodes[node as usize];
        let Some(term) = cursor.ahead.pop() else {
            bank.tick(entries.len());
            return entries.iter().find_map(|entry| accept(bank, entry, &cursor.images));
        };
        bank.tick(2);
        let mut symbols = edges.len();
        for edge in edges.iter().rev() {
            let Some(variable) = Id(edge.key).as_variable() else { break };
            symbols -= 1;
            let bound = cursor.images.len();
            if edge.newest > since && (variable == bound || cursor.images[variable] == term) {
                cursor.images.extend((variable == bound).then_some(term));
                if let found @ Some(_) = self.descend(edge.node, bank, cursor, since, accept) {
                    return found;
                }
                cursor.images.truncate(bound);
            }
        }
        if let Some(head) = bank.symbol(term)
            && let Ok(at) = edges[..symbols].binary_search_by_key(&head, |own| own.key)
            && edges[at].newest > since
        {
            let depth = cursor.ahead.len();
            cursor.ahead.extend(bank.arguments(term).iter().rev());
            if let found @ Some(_) = self.descend(edges[at].node, bank, cursor, since, accept) {
                return found;
            }
            cursor.ahead.truncate(depth);
        }
        cursor.ahead.push(term);
        None
    }
}

//! An index that finds the terms which may unify with a term, or be instances of it.
//!
//! Schulz (2012), "Fingerprint indexing for paramodulation and rewriting".

use super::bank::{Bank, Id};

/// The sampled positions after the top, each as an earlier position and an argument of it.
const POSITIONS: [(usize, usize); 11] =
    [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (2, 0), (2, 1), (4, 0), (4, 1), (5, 0), (5, 1)];

// What may stand at a position other than a symbol. They sort after all symbols.
const ABSENT: u32 = u32::MAX - 2;
const VARIABLE: u32 = u32::MAX - 1;
const BELOW_VARIABLE: u32 = u32::MAX;

type Fingerprint = [u32; POSITIONS.len() + 1];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Relation {
    Unifiable,
    Instance,
}

pub(super) struct Fingerprints<T> {
    /// Each node's features in order, with the node or, at the last level, the leaf below.
    nodes: Vec<Vec<(u32, u32)>>,
    leaves: Vec<Vec<(Id, T)>>,
    entries: usize,
}

fn fingerprint(bank: &Bank, term: Id) -> Fingerprint {
    let (mut terms, mut features) = ([term; POSITIONS.len() + 1], Fingerprint::default());
    features[0] = bank.symbol(term).unwrap_or(VARIABLE);
    for (at, &(parent, argument)) in (1..).zip(&POSITIONS) {
        features[at] = match features[parent] {
            ABSENT => ABSENT,
            VARIABLE | BELOW_VARIABLE => BELOW_VARIABLE,
            _ => bank.arguments(terms[parent]).get(argument).map_or(ABSENT, |&own| {
                terms[at] = own;
                bank.symbol(own).unwrap_or(VARIABLE)
            }),
        };
    }
    features
}

impl Relation {
    fn allows(self, query: u32, stored: u32) -> bool {
        let unifies = self == Self::Unifiable;
        match (query, stored) {
            (BELOW_VARIABLE, _) => true,
            (_, BELOW_VARIABLE) => unifies,
            (VARIABLE, _) => stored != ABSENT,
            (_, VARIABLE) => unifies && query != ABSENT,
            _ => query == stored,
        }
    }
}

impl<T> Default for Fingerprints<T> {
    fn default() -> Self {
        Self { nodes: vec![Vec::new()], leaves: Vec::new(), entries: 0 }
    }
}

impl<T: Copy> Fingerprints<T> {
    pub fn bytes(&self) -> usize {
        64 * self.nodes.len() + 24 * self.entries
    }

    pub fn insert(&mut self, bank: &Bank, term: Id, entry: T) {
        bank.tick(20);
        let mut node = 0;
        for (depth, feature) in fingerprint(bank, term).into_iter().enumerate() {
            let at =
                self.nodes[node].binary_search_by_key(&feature, |own| own.0).unwrap_or_else(|at| {
                    let is_last = depth == POSITIONS.len();
                    let below = if is_last { self.leaves.len() } else { self.nodes.len() };
                    if is_last {
                        self.leaves.push(Vec::new())
                    } else {
                        self.nodes.push(Vec::new())
                    }
                    self.nodes[node].insert(at, (feature, below as u32));
                    at
                });
            node = self.nodes[node][at].1 as usize;
        }
        self.leaves[node].push((term, entry));
        self.entries += 1;
    }

    /// Visits, in groups, all the entries whose terms are so related to `term`, and some others.
    pub fn visit(
        &self,
        bank: &Bank,
        term: Id,
        relation: Relation,
        mut visitor: impl FnMut(&[(Id, T)]),
    ) {
        self.descend(bank, 0, &fingerprint(bank, term), relation, &mut visitor);
    }

    pub fn candidates(&self, bank: &Bank, term: Id, relation: Relation) -> Vec<(Id, T)> {
        let mut found = Vec::new();
        self.visit(bank, term, relation, |group| found.extend(group));
        bank.tick(found.len());
        found
    }

    fn descend(
        &self,
        bank: &Bank,
        node: u32,
        features: &[u32],
        relation: Relation,
        visitor: &mut impl FnMut(&[(Id, T)]),
    ) {
        let Some((&query, rest)) = features.split_first() else {
            return visitor(&self.leaves[node as usize]);
        };
        bank.tick(2);
        let mut edges = &self.nodes[node as usize][..];
        if query < ABSENT && edges.len() > 4 {
            if let Ok(at) = edges.binary_search_by_key(&query, |own| own.0) {
                self.descend(bank, edges[at].1, rest, relation, visitor);
            }
            edges = &edges[edges.partition_point(|own| own.0 < ABSENT)..];
        }
        for edge in edges.iter().filter(|own| relation.allows(query, own.0)) {
            self.descend(bank, edge.1, rest, relation, visitor);
        }
    }
}

//! Cliques of a peeled graph, by branch and bound.
//!
//! San Segundo, Rodríguez-Losada and Jiménez (2011), "An exact bit-parallel algorithm for the
//! maximum clique problem", applied to the earlier neighbours of each vertex, which are few.

use gumption_core::Run;

use super::Graph;

/// The best of a few cliques that are grown from the densest part of the graph.
pub fn greedy(graph: &Graph) -> Vec<u32> {
    let grow = |first: u32| {
        let mut clique = vec![first];
        for &next in graph.neighbours(first) {
            if clique.iter().rev().all(|&member| graph.joins(member, next)) {
                clique.push(next);
            }
        }
        clique
    };
    (0..graph.vertices().min(16) as u32).map(grow).max_by_key(Vec::len).unwrap_or_default()
}

/// A search that can be taken up again.
pub struct Cliques<'a> {
    graph: &'a Graph,
    run: &'a Run,
    /// The size that is looked for.
    pub size: usize,
    /// Whether each find raises `size`.
    is_maximising: bool,
    pub found: Vec<Vec<u32>>,
    /// The last vertex of the cliques that are now being sought.
    last: u32,
    /// Its earlier neighbours, and a row of bits for the neighbours of each among them.
    members: &'a [u32],
    rows: Vec<Vec<u64>>,
    chosen: Vec<u32>,
    work_left: i64,
}

impl<'a> Cliques<'a> {
    /// A search for all cliques of this size or, if it is maximising, for ever larger ones.
    pub fn new(graph: &'a Graph, size: usize, is_maximising: bool, run: &'a Run) -> Self {
        let (found, rows, chosen) = Default::default();
        Self {
            graph,
            run,
            size,
            is_maximising,
            found,
            last: 0,
            members: &[],
            rows,
            chosen,
            work_left: 0,
        }
    }

    pub fn is_complete(&self) -> bool {
        self.last as usize == self.graph.vertices()
    }

    /// Searches for about this many steps. A vertex that is left unfinished starts afresh.
    pub fn search(&mut self, work: u64) {
        self.work_left = work.min(i64::MAX as u64) as i64;
        let mut places = vec![usize::MAX; self.graph.vertices()];
        while !self.is_complete() {
            self.members = self.graph.neighbours_below(self.last, self.last as usize);
            if self.members.len() + 1 >= self.size {
                let all = self.fill_rows(&mut places);
                self.chosen = vec![self.last];
                if self.expand(all).is_none() {
                    return;
                }
            }
            self.last += 1;
        }
    }

    /// Returns the set of all members.
    fn fill_rows(&mut self, places: &mut [usize]) -> Vec<u64> {
        let mut all = vec![0; self.members.len().div_ceil(64)];
        self.rows = vec![all.clone(); self.members.len()];
        for (place, &member) in self.members.iter().enumerate() {
            places[member as usize] = place;
            flip(&mut all, place);
            let earlier = self.graph.neighbours_below(member, member as usize);
            self.work_left -= 20 + earlier.len() as i64;
            for other in earlier.iter().map(|&own| places[own as usize]).filter(|&at| at < place) {
                flip(&mut self.rows[place], other);
                flip(&mut self.rows[other], place);
            }
        }
        self.members.iter().for_each(|&member| places[member as usize] = usize::MAX);
        all
    }

    /// Extends the chosen vertices in all ways that could be large enough, unless work runs out.
    fn expand(&mut self, mut candidates: Vec<u64>) -> Option<()> {
        if self.chosen.len() >= self.size {
            self.found.push(self.chosen.clone());
            if !self.is_maximising {
                return Some(());
            }
            self.size += 1;
        }
        if self.work_left < 0 || self.run.is_over() {
            return None;
        }
        for (place, colours) in self.colour(&candidates).into_iter().rev() {
            if self.chosen.len() + colours < self.size {
                break;
            }
            self.chosen.push(self.members[place]);
            self.expand(candidates.iter().zip(&self.rows[place]).map(|(a, b)| a & b).collect())?;
            self.chosen.pop();
            flip(&mut candidates, place);
        }
        Some(())
    }

    /// The candidates in order of a greedy colouring, each with the number of colours so far,
    /// which bounds the size of a clique among it and those before it.
    fn colour(&mut self, candidates: &[u64]) -> Vec<(usize, usize)> {
        let (mut left, mut free, mut order) = (candidates.to_vec(), vec![], vec![]);
        for colours in 1.. {
            if left.iter().all(|&word| word == 0) {
                break;
            }
            free.clone_from(&left);
            while let Some(word) = free.iter().position(|&word| word != 0) {
                let place = 64 * word + free[word].trailing_zeros() as usize;
                flip(&mut left, place);
                flip(&mut free, place);
                free.iter_mut().zip(&self.rows[place]).for_each(|(free, row)| *free &= !row);
                order.push((place, colours));
            }
        }
        self.work_left -= 100 + (order.len() * (5 + left.len())) as i64;
        order
    }
}

fn flip(bits: &mut [u64], place: usize) {
    bits[place / 64] ^= 1 << (place % 64);
}

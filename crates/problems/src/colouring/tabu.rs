//! Tabu search for a colouring with a given number of colours and no clash.
//!
//! Galinier and Hao's (1999) form of Hertz and de Werra's TabuCol. A move recolours a vertex that
//! clashes, and costs the number of such vertices times the number of colours, plus its degree.

use gumption_core::random::{Generator, IndexedRandom, Rng};

use super::Graph;

pub struct Tabu<'a> {
    neighbours: Vec<&'a [u32]>,
    palette: usize,
    colours: Vec<u32>,
    /// By vertex and colour: the neighbours of that colour, and the move until which it is barred.
    seen: Vec<i32>,
    barred_until: Vec<u32>,
    clashing: Vec<u32>,
    /// Where each vertex stands in `clashing`, if it does.
    places: Vec<Option<u32>>,
    clashes: i32,
    ties: Vec<(u32, u32)>,
    /// The vertices that have moved since `best` was last brought up to date.
    moved: Vec<usize>,
    pub moves: u32,
    pub best: Vec<u32>,
    pub fewest_clashes: i32,
}

impl<'a> Tabu<'a> {
    /// Starts from colours, all below `palette`, for the first vertices of the graph.
    pub fn new(graph: &'a Graph, palette: usize, colours: Vec<u32>) -> Self {
        let count = colours.len();
        let mut tabu = Self {
            neighbours: (0..count as u32).map(|own| graph.neighbours_below(own, count)).collect(),
            palette,
            best: colours.clone(),
            colours,
            seen: vec![0; count * palette],
            barred_until: vec![0; count * palette],
            clashing: vec![],
            places: vec![None; count],
            clashes: 0,
            ties: vec![],
            moved: vec![],
            moves: 0,
            fewest_clashes: 0,
        };
        for vertex in 0..count {
            for &other in tabu.neighbours[vertex] {
                tabu.seen[vertex * palette + tabu.colours[other as usize] as usize] += 1;
            }
            tabu.clashes += tabu.clashes_of(vertex);
            tabu.review(vertex);
        }
        tabu.clashes /= 2;
        tabu.fewest_clashes = tabu.clashes;
        tabu
    }

    fn clashes_of(&self, vertex: usize) -> i32 {
        self.seen[vertex * self.palette + self.colours[vertex] as usize]
    }

    /// Lists a vertex as clashing just if it does.
    fn review(&mut self, vertex: usize) {
        match (self.places[vertex], self.clashes_of(vertex) > 0) {
            (None, true) => {
                self.places[vertex] = Some(self.clashing.len() as u32);
                self.clashing.push(vertex as u32);
            }
            (Some(place), false) => {
                self.places[self.clashing[self.clashing.len() - 1] as usize] = Some(place);
                self.places[vertex] = None;
                self.clashing.swap_remove(place as usize);
            }
            _ => {}
        }
    }

    /// Makes one move, and returns the steps that it took.
    pub fn step(&mut self, rng: &mut Generator) -> u64 {
        self.moves += 1;
        let change = self.find_best_moves();
        let steps = 40 + self.clashing.len() * (4 + self.palette / 2);
        let Some(&(vertex, new)) = self.ties.choose(rng) else { return steps as u64 };
        let (vertex, palette) = (vertex as usize, self.palette);
        let old = std::mem::replace(&mut self.colours[vertex], new);
        for &other in self.neighbours[vertex] {
            let other = other as usize;
            self.seen[other * palette + old as usize] -= 1;
            self.seen[other * palette + new as usize] += 1;
            if self.colours[other] == old || self.colours[other] == new {
                self.review(other);
            }
        }
        self.review(vertex);
        let tenure = rng.random_range(0..10) + self.clashing.len() as u32 * 6 / 10;
        self.barred_until[vertex * palette + old as usize] = self.moves + 1 + tenure;
        self.clashes += change;
        self.moved.push(vertex);
        if self.clashes < self.fewest_clashes {
            self.fewest_clashes = self.clashes;
            self.moved.drain(..).for_each(|own| self.best[own] = self.colours[own]);
        }
        (steps + 2 * self.neighbours[vertex].len()) as u64
    }

    /// Fills `ties` with the best moves that are allowed, and returns their change in clashes.
    fn find_best_moves(&mut self) -> i32 {
        let mut least = i32::MAX / 2;
        self.ties.clear();
        for &vertex in &self.clashing {
            let (own, now) = (self.colours[vertex as usize], self.clashes_of(vertex as usize));
            let start = vertex as usize * self.palette;
            for (colour, &seen) in (0..).zip(&self.seen[start..start + self.palette]) {
                let change = seen - now;
                if change > least || colour == own {
                    continue;
                }
                let is_record = self.clashes + change < self.fewest_clashes;
                if is_record || self.barred_until[start + colour as usize] <= self.moves {
                    if change < least {
                        least = change;
                        self.ties.clear();
                    }
                    self.ties.push((vertex, colour));
                }
            }
        }
        least
    }
}

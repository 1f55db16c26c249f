//! Takes one colour after another away from the best colouring.
//!
//! Culberson's iterated greedy (1992) makes the easy gains. The hard ones come from Moalic and
//! Gondran (2018), "Variations on memetic algorithms for graph coloring problems" (HEAD): two
//! colourings with clashes are crossed, and tabu search mends their two children.

use gumption_core::{
    Cancel, Result, Run,
    random::{Generator, Rng, SliceRandom},
};

use super::{
    board::Board,
    greedy::{BLANK, first_fit},
    tabu::Tabu,
};

/// After so many generations an old champion takes a parent's place, to keep the two apart.
const GENERATIONS_IN_CYCLE: usize = 10;
/// The share of a turn that goes to iterated greedy is one in this many.
const GREEDY_SHARE: u64 = 16;

pub struct Improver<'a, 'b> {
    board: &'a Board<'b>,
    run: &'a Run,
    rng: Generator,
    /// The colouring that iterated greedy has reached.
    shuffled: Vec<u32>,
    attempt: Option<Attempt<'a>>,
}

/// The search for one number of colours.
struct Attempt<'a> {
    palette: usize,
    settled: Cancel,
    tabu: Tabu<'a>,
    parents: [Vec<u32>; 2],
    /// The first child, while the second is being mended.
    sibling: Option<Vec<u32>>,
    /// The best of this cycle with its clashes, and the best of the one before.
    champion: Option<(i32, Vec<u32>)>,
    old_champion: Vec<u32>,
    generation: usize,
}

fn count_colours(colours: &[u32]) -> usize {
    colours.iter().max().map_or(0, |&last| last as usize + 1)
}

/// The vertices of each colour.
fn classes(colours: &[u32], palette: usize) -> Vec<Vec<u32>> {
    let mut classes = vec![vec![]; palette];
    (0..).zip(colours).for_each(|(vertex, &colour)| classes[colour as usize].push(vertex));
    classes
}

impl<'a, 'b> Improver<'a, 'b> {
    pub fn new(board: &'a Board<'b>, run: &'a Run, stream: u64) -> Self {
        Self { board, run, rng: run.rng(stream), shuffled: board.colours(), attempt: None }
    }

    /// Works for about this many steps.
    pub fn turn(&mut self, work: u64) -> Result<()> {
        self.recolour_greedily(work / GREEDY_SHARE)?;
        let mut spent = 0;
        while spent < work && !self.board.is_over(self.run) {
            let under_way = self.attempt.take().filter(|own| !own.settled.is_cancelled());
            let mut attempt = under_way.unwrap_or_else(|| self.begin());
            let pause = spent + 100_000;
            while spent < pause && attempt.tabu.fewest_clashes > 0 {
                spent += attempt.tabu.step(&mut self.rng);
            }
            if attempt.tabu.fewest_clashes == 0 {
                self.board.offer(attempt.tabu.best)?;
                continue;
            }
            if attempt.tabu.moves as usize >= 5000 + 20 * attempt.tabu.best.len() {
                let child = attempt.next_child(&mut self.rng);
                attempt.tabu = Tabu::new(&self.board.peeled.graph, attempt.palette, child);
            }
            self.attempt = Some(attempt);
        }
        Ok(())
    }

    /// Colouring the classes one after another, in any order, never takes more colours than before.
    fn recolour_greedily(&mut self, work: u64) -> Result<()> {
        let graph = &self.board.peeled.graph;
        let degrees = (0..graph.vertices() as u32).map(|own| 20 + 2 * graph.neighbours(own).len());
        for round in 0..work / degrees.sum::<usize>() as u64 {
            if self.board.is_over(self.run) {
                break;
            }
            let mut classes = classes(&self.shuffled, count_colours(&self.shuffled));
            match round % 4 {
                1 => classes.sort_by_key(|class| std::cmp::Reverse(class.len())),
                3 => classes.shuffle(&mut self.rng),
                _ => classes.reverse(),
            }
            self.shuffled.fill(BLANK);
            first_fit(graph, classes.into_iter().flatten(), &mut self.shuffled);
            if count_colours(&self.shuffled) < self.board.open().end {
                self.board.offer(self.shuffled.clone())?;
            }
        }
        Ok(())
    }

    /// Starts from the best colouring of the core, with its smallest class scattered.
    fn begin(&mut self) -> Attempt<'a> {
        let mut colours = self.board.colours();
        let (peeled, palette) = (self.board.peeled, count_colours(&colours) - 1);
        colours.truncate(peeled.core(palette));
        let mut classes = classes(&colours, palette + 1);
        classes.sort_by_key(|class| std::cmp::Reverse(class.len()));
        for (colour, class) in (0..).zip(classes) {
            for vertex in class {
                let is_kept = colour < palette as u32;
                colours[vertex as usize] =
                    if is_kept { colour } else { self.rng.random_range(0..palette as u32) };
            }
        }
        let mut random = || random_colours(colours.len(), palette, &mut self.rng);
        Attempt {
            palette,
            settled: self.board.question(palette),
            parents: [random(), random()],
            old_champion: random(),
            tabu: Tabu::new(&peeled.graph, palette, colours),
            sibling: None,
            champion: None,
            generation: 0,
        }
    }
}

fn random_colours(count: usize, palette: usize, rng: &mut Generator) -> Vec<u32> {
    (0..count).map(|_| rng.random_range(0..palette as u32)).collect()
}

impl Attempt<'_> {
    /// Takes in the child that has been mended, and breeds the next.
    fn next_child(&mut self, rng: &mut Generator) -> Vec<u32> {
        let (clashes, child) = (self.tabu.fewest_clashes, std::mem::take(&mut self.tabu.best));
        if self.champion.as_ref().is_none_or(|champion| clashes < champion.0) {
            self.champion = Some((clashes, child.clone()));
        }
        let Some(sibling) = self.sibling.take() else {
            self.sibling = Some(child);
            return cross([&self.parents[1], &self.parents[0]], self.palette, rng).0;
        };
        self.parents = [sibling, child];
        self.generation += 1;
        if self.generation.is_multiple_of(GENERATIONS_IN_CYCLE)
            && let Some((_, champion)) = self.champion.take()
        {
            self.parents[0] = std::mem::replace(&mut self.old_champion, champion);
        }
        let (child, strays) = cross([&self.parents[0], &self.parents[1]], self.palette, rng);
        if strays == 0 {
            // The parents have become alike, and would breed nothing new.
            self.parents[1] = random_colours(child.len(), self.palette, rng);
        }
        child
    }
}

/// Takes the largest remaining class from each parent in turn. Also returns the number of vertices
/// that were left over, which get random colours.
fn cross(parents: [&[u32]; 2], palette: usize, rng: &mut Generator) -> (Vec<u32>, usize) {
    let mut child = vec![BLANK; parents[0].len()];
    let classes = parents.map(|parent| classes(parent, palette));
    let mut sizes = classes.each_ref().map(|own| Vec::from_iter(own.iter().map(Vec::len)));
    for colour in 0..palette {
        let (side, first) = (colour % 2, rng.random_range(0..palette));
        let largest = (first..palette).chain(0..first).max_by_key(|&class| sizes[side][class]);
        for vertex in largest.iter().flat_map(|&own| &classes[side][own]).map(|&own| own as usize) {
            if child[vertex] == BLANK {
                child[vertex] = colour as u32;
                (0..2).for_each(|side| sizes[side][parents[side][vertex] as usize] -= 1);
            }
        }
    }
    for stray in child.iter_mut().filter(|colour| **colour == BLANK) {
        *stray = rng.random_range(0..palette as u32);
    }
    (child, sizes[0].iter().sum())
}

//! Every method against Floyd and Warshall's algorithm, and the puzzle against published lengths.

use std::time::Duration;

use gumption_core::{
    Run, Status,
    random::{Rng, generator},
};
use gumption_search::*;

#[derive(Clone)]
struct Graph {
    arcs: Vec<(usize, usize, f64)>,
    goals: Vec<usize>,
    estimates: Vec<f64>,
    is_admissible: bool,
}

impl Problem for Graph {
    type State = usize;
    type Move = usize;

    fn start(&self) -> usize {
        0
    }

    fn is_goal(&self, state: &usize) -> bool {
        self.goals.contains(state)
    }

    fn moves(&self, state: &usize, found: &mut Vec<(usize, usize, f64)>) {
        let arcs = self.arcs.iter().enumerate().filter(|(_, arc)| arc.0 == *state);
        found.extend(arcs.map(|(index, arc)| (index, arc.1, arc.2)));
    }

    fn estimate(&self, state: &usize) -> f64 {
        self.estimates[*state]
    }

    fn is_admissible(&self) -> bool {
        self.is_admissible
    }

    fn goals(&self) -> Vec<usize> {
        self.goals.clone()
    }

    fn moves_into(&self, state: &usize, found: &mut Vec<(usize, f64)>) {
        found.extend(self.arcs.iter().filter(|arc| arc.1 == *state).map(|arc| (arc.0, arc.2)));
    }
}

/// A graph with inconsistent estimates, and the cost of its cheapest path.
fn random_graph(seed: u64) -> (Graph, f64) {
    const SIZE: usize = 9;
    let mut rng = generator(seed);
    let costs = if seed.is_multiple_of(3) { 2..3 } else { 0..6 };
    let mut arc = |_| {
        let cost = f64::from(rng.random_range(costs.clone()));
        (rng.random_range(0..SIZE), rng.random_range(0..SIZE), cost)
    };
    let arcs = Vec::from_iter((0..20).map(&mut arc));
    let goals = vec![SIZE - 1, rng.random_range(0..SIZE)];
    let mut between = [[f64::INFINITY; SIZE]; SIZE];
    (0..SIZE).for_each(|own| between[own][own] = 0.0);
    arcs.iter().for_each(|&(from, to, cost)| between[from][to] = between[from][to].min(cost));
    for (via, from, to) in (0..SIZE.pow(3)).map(|n| (n / SIZE / SIZE, n / SIZE % SIZE, n % SIZE)) {
        between[from][to] = between[from][to].min(between[from][via] + between[via][to]);
    }
    let left = between.map(|row| goals.iter().map(|&goal| row[goal]).fold(f64::INFINITY, f64::min));
    let is_admissible = seed.is_multiple_of(2);
    let most = if is_admissible { 1.0 } else { 4.0 };
    let estimates = left.map(|own| (own * rng.random_range(0.1..most)).floor()).into();
    (Graph { arcs, goals, estimates, is_admissible }, left[0])
}

#[test]
fn every_method_keeps_its_promise_on_random_graphs() {
    use Method::*;
    let mut dearer = 0;
    for seed in 0..1500 {
        let (graph, least) = random_graph(seed);
        let options = Options { width: 1 + seed as usize % 2 * 20, ..Options::default() };
        let outcomes = compare(&graph, &options, &Run::default()).unwrap().outcomes;
        assert_eq!(outcomes.len(), Method::ALL.len());
        for Outcome { method, status, cost, moves, states, .. } in outcomes {
            let Some(cost) = cost else {
                let is_narrow = (method, status, options.width) == (Beam, Status::Stopped, 1);
                assert!(is_narrow || (status, least) == (Status::Impossible, f64::INFINITY));
                continue;
            };
            let arcs = Vec::from_iter(moves.iter().map(|&own| graph.arcs[own]));
            assert!(states[0] == 0 && graph.is_goal(&states[arcs.len()]));
            assert!(arcs.iter().zip(states.windows(2)).all(|(arc, ends)| [arc.0, arc.1] == ends));
            assert_eq!(cost, arcs.iter().map(|arc| arc.2).sum::<f64>());
            assert!(status == Status::Solved || cost == least, "{method} on {seed}");
            let must_prove = match method {
                UniformCost | Bidirectional => true,
                BreadthFirst | IterativeDeepening => seed.is_multiple_of(3),
                AStar | Anytime | IdaStar | BranchAndBound => graph.is_admissible,
                _ => false,
            };
            assert!(status == Status::Optimal || !must_prove, "{method} on {seed}");
            assert!(method != Weighted || !graph.is_admissible || cost <= 2.0 * least);
            dearer += usize::from(method == AStar && cost > least);
        }
    }
    assert!(dearer > 10);
}

#[test]
fn bad_numbers_are_errors() {
    let graph = Graph {
        arcs: vec![(0, 1, 1.0)],
        goals: vec![1],
        estimates: vec![0.0; 2],
        is_admissible: true,
    };
    let negative = Graph { arcs: vec![(0, 1, -1.0)], ..graph.clone() };
    for method in Method::ALL {
        let error = search(&negative, &Options { method, ..Options::default() }, &Run::default());
        assert!(error.unwrap_err().to_string().ends_with("at least 0, not -1"));
    }
    let vague = Graph { estimates: vec![0.0, f64::NAN], ..graph };
    assert!(search(&vague, &Options::default(), &Run::default()).is_err());
}

/// One of the two hardest, which take 31 moves (Reinefeld, 1993).
const HARDEST: [u8; 9] = [8, 6, 7, 2, 5, 4, 3, 0, 1];

#[test]
fn puzzles_take_their_published_numbers_of_moves() {
    let solve = |tiles: &[u8], method| {
        let options = Options { method, ..Options::default() };
        let outcome = search(&Puzzle::new(tiles).unwrap(), &options, &Run::default()).unwrap();
        (outcome.status, outcome.cost)
    };
    for method in [Method::BreadthFirst, Method::AStar, Method::IdaStar, Method::Bidirectional] {
        assert_eq!(solve(&HARDEST, method), (Status::Optimal, Some(31.0)));
        let swapped = Vec::from_iter((1..=13).chain([15, 14, 0]));
        assert_eq!(solve(&swapped, method), (Status::Impossible, None));
    }
    // Korf's twelfth, turned round so that the gap ends last.
    let korf = [14, 1, 9, 6, 4, 8, 12, 5, 7, 2, 3, 0, 10, 11, 13, 15];
    let turned = Vec::from_iter(korf.iter().rev().map(|tile| (16 - tile) % 16));
    assert_eq!(solve(&turned, Method::IdaStar), (Status::Optimal, Some(45.0)));
}

#[test]
fn a_budget_stops_every_method() {
    let puzzle = Puzzle::new(&HARDEST).unwrap();
    let few = Options { most_expansions: Some(20), ..Options::default() };
    for outcome in compare(&puzzle, &few, &Run::default()).unwrap().outcomes {
        assert_eq!((outcome.status, outcome.statistics.expanded), (Status::Stopped, 20));
    }
    let late = compare(&puzzle, &Options::default(), &Run::default().within(Duration::ZERO));
    assert!(late.unwrap().outcomes.iter().all(|own| own.status == Status::Stopped));
}

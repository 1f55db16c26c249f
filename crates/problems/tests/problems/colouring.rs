//! Colouring against brute force and published chromatic numbers, and its reader.

use std::{fs, io::Read, path::Path, time::Duration};

use gumption_core::{
    Run, Threads,
    random::{Generator, Rng, generator},
};
use gumption_problems::{
    Status,
    colouring::{Colouring, Graph},
};

fn graph_where(count: u32, mut is_edge: impl FnMut(u32, u32) -> bool) -> Graph {
    let pairs = (0..count).flat_map(|one| (0..one).map(move |other| [one, other]));
    Graph::new(count as usize, pairs.filter(|&[one, other]| is_edge(one, other))).unwrap()
}

fn random_graph(count: u32, density: f64, rng: &mut Generator) -> Graph {
    graph_where(count, |_, _| rng.random_bool(density))
}

fn colour_on(threads: usize, graph: &Graph, run: &Run) -> Colouring {
    Threads::new(Some(threads)).unwrap().install(|| graph.colour(run, |_| ()).unwrap())
}

fn can_finish(earlier: &[Vec<usize>], palette: usize, colours: &mut Vec<usize>) -> bool {
    let Some(neighbours) = earlier.get(colours.len()) else { return true };
    let unused = colours.iter().max().map_or(0, |last| last + 1);
    (0..palette.min(unused + 1)).any(|colour| {
        let is_free = neighbours.iter().all(|&other| colours[other] != colour);
        colours.push(colour);
        let is_done = is_free && can_finish(earlier, palette, colours);
        colours.pop();
        is_done
    })
}

#[test]
fn small_graphs_agree_with_brute_force() {
    let (mut rng, mut beyond_clique) = (generator(1), 0);
    for seed in 0..400 {
        let graph = random_graph(rng.random_range(0..20), rng.random(), &mut rng);
        let mut earlier = vec![vec![]; graph.vertices()];
        graph.edges().for_each(|[one, other]| earlier[one as usize].push(other as usize));
        let least = (0..).find(|&palette| can_finish(&earlier, palette, &mut vec![])).unwrap();
        let found = colour_on(1 + seed as usize % 2, &graph, &Run::seeded(seed));
        assert_eq!((found.status, found.objective, found.bound), (Status::Optimal, least, least));
        assert!(graph.edges().all(|[a, b]| found.colours[a as usize] != found.colours[b as usize]));
        beyond_clique += usize::from(found.clique.len() < least);
    }
    assert!(beyond_clique > 15, "{beyond_clique}");
}

#[test]
fn the_queens_of_a_board_of_six_need_seven_colours_and_one_thread_repeats_itself() {
    let queens = graph_where(36, |one, other| {
        let (rows, columns) = ((one / 6).abs_diff(other / 6), (one % 6).abs_diff(other % 6));
        rows == 0 || columns == 0 || rows == columns
    });
    let found = colour_on(1, &queens, &Run::seeded(3));
    assert_eq!((found.status, found.objective, found.clique.len()), (Status::Optimal, 7, 6));
    assert_eq!(found, colour_on(1, &queens, &Run::seeded(3)));
    let start = "7 colours, which is optimal: a complete search found no colouring with 6.\n";
    assert!(found.to_string().starts_with(start));
}

#[test]
fn a_hidden_colouring_is_found_and_progress_is_streamed() {
    let mut rng = generator(2);
    let graph = graph_where(200, |one, other| one % 8 != other % 8 && rng.random_bool(0.5));
    let mut gaps = vec![];
    let found = graph.colour(&Run::seeded(0), |own| gaps.push(own.objective - own.bound)).unwrap();
    assert_eq!((found.status, found.objective), (Status::Optimal, 8));
    assert!(gaps.len() > 2 && gaps.is_sorted_by(|a, b| a >= b) && gaps.ends_with(&[0]));
}

#[test]
fn a_search_that_runs_out_of_time_claims_no_optimum() {
    let graph = random_graph(300, 0.5, &mut generator(3));
    let mut found = colour_on(2, &graph, &Run::seeded(0).within(Duration::from_millis(100)));
    assert!(found.status == Status::Solved && found.bound < found.objective);
    assert_eq!(found.check(&graph), Ok(()));
    let [one, other] = graph.edges().next().unwrap();
    found.colours[one as usize] = found.colours[other as usize];
    assert!(found.check(&graph).is_err());
}

#[test]
fn untidy_files_read_like_clean_ones() {
    for text in [
        "p edge 4 2\ne 1 2\ne 2 3\n",
        "\u{feff}c note\r\n\r\n p  col\t4 4\r\ne 1 2\r\ne 2 1\r\nn 1 7\r\ne 2 3\r\ne 3 2",
        "p edge 4 2\re 1 2\re 2 1\re 3 2\r",
    ] {
        assert_eq!(Graph::parse(text, "f", &Run::default()), Graph::new(4, [[0, 1], [1, 2]]));
    }
    let looped = Graph::parse("p edge 2 2\ne 1 1\ne 1 2", "f", &Run::default()).unwrap();
    assert!(colour_on(1, &looped, &Run::default()).to_string().contains("Ignored 1 edge from"));
}

#[test]
fn faults_name_their_line() {
    for (text, start) in [
        ("c\n", "f:1: the file holds no graph"),
        ("e 1 2\n", "f:1: expected the header"),
        ("p edge 3 3\ne 1 2\ne 2 3\n", "f:3: the header declares 3 edges, but there are 2"),
        ("p edge 3 1\n\ne 1\n", "f:3: expected an edge"),
        ("p edge 3 1\ne 0 1\n", "f:2: \"0\" is not a vertex from 1 to 3"),
    ] {
        let message = Graph::parse(text, "f", &Run::default()).unwrap_err().to_string();
        assert!(message.starts_with(start), "{message}");
    }
}

#[test]
fn conformance_with_the_published_chromatic_numbers() {
    let Some(data) = std::env::var_os("GUMPTION_DATA") else { return };
    let folder = Path::new(&data).join("constraints");
    let index = fs::read_to_string(folder.join("index.tsv")).unwrap();
    for line in index.lines().filter(|line| line.starts_with("colouring/")) {
        let cells: Vec<_> = line.split('\t').collect();
        let (mut file, mut text) = (fs::File::open(folder.join(cells[0])).unwrap(), String::new());
        match cells[0].ends_with(".gz") {
            true => flate2::read::GzDecoder::new(file).read_to_string(&mut text).unwrap(),
            false => file.read_to_string(&mut text).unwrap(),
        };
        let run = Run::seeded(0).within(Duration::from_secs(30));
        let found = colour_on(2, &Graph::parse(&text, cells[0], &run).unwrap(), &run);
        assert_eq!(format!("chromatic number {}", found.objective), cells[1], "{}", cells[0]);
    }
}

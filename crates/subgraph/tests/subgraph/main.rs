//! Matching against brute force, formulas and published counts; and the readers.

mod brute_force;
mod formats;
mod scale;

use gumption_core::Run;
use gumption_subgraph::{Builder, Graph, Matches, Options};

const ALL: Options = Options { induced: false, distinct: false, limit: None };
const DISTINCT: Options = Options { distinct: true, ..ALL };
const LABELS: [&str; 4] = ["", "a", "b", "c"];

/// A graph in plain form. Labels are places in [`LABELS`].
#[derive(Debug, Clone)]
struct Plain {
    labels: Vec<usize>,
    edges: Vec<[usize; 3]>,
    is_directed: bool,
}

impl Plain {
    fn build(&self) -> Graph {
        let mut builder = Builder::default();
        for (name, &label) in self.labels.iter().enumerate() {
            let vertex = builder.vertex(&name.to_string());
            builder.label(vertex, LABELS[label]);
        }
        for &[source, target, label] in &self.edges {
            builder.edge(source as u32, target as u32, LABELS[label]);
        }
        builder.build(self.is_directed, &Run::default()).unwrap()
    }
}

fn unlabelled(size: usize, edges: impl IntoIterator<Item = [usize; 2]>) -> Graph {
    let edges = edges.into_iter().map(|[source, target]| [source, target, 0]).collect();
    Plain { labels: vec![0; size], edges, is_directed: false }.build()
}

fn count(pattern: &Graph, graph: &Graph, options: Options) -> String {
    gumption_subgraph::count(pattern, graph, &options, &Run::default()).unwrap().to_string()
}

fn list(pattern: &Graph, graph: &Graph, options: Options) -> Vec<Vec<u32>> {
    let (run, mut all) = (Run::default(), vec![]);
    let mut matches = Matches::new(pattern, graph, &options, &run).unwrap();
    loop {
        let batch = matches.next_batch(&run).unwrap();
        if batch.is_empty() {
            assert_eq!(matches.count().count, all.len().into());
            return all;
        }
        all.extend(batch.chunks(pattern.names().len()).map(<[_]>::to_vec));
    }
}

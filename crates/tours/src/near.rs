//! Each city's likely neighbours in a tour, and a greedy tour made of them.
//!
//! The candidates are the nearest cities, and the nearest in each quadrant, which join clusters
//! (Johnson and McGeoch 1997). A k-d tree finds them in O(n log n); a matrix takes O(n²).

use gumption_core::{Result, Run};
use rayon::prelude::*;

use crate::Cities;

const NEAREST: usize = 6;
const NEAREST_IN_MATRIX: usize = 12;
const IN_EACH_QUADRANT: usize = 2;
const LEAF: usize = 8;

/// For each city, some others with their costs, the nearest first.
pub type Near = Vec<Vec<(u32, i64)>>;

/// A range of `items` has its halves as children, and its corners at the index of its middle.
struct Tree {
    items: Vec<([f64; 3], u32)>,
    corners: Vec<[[f64; 3]; 2]>,
}

/// The nearest so far to one item, among those that are on given sides of it along two axes.
struct Query<'a> {
    at: usize,
    sides: &'a [(usize, bool)],
    count: usize,
    found: Vec<(f64, u32)>,
}

fn by_extent([low, high]: [[f64; 3]; 2]) -> [usize; 3] {
    let mut axes = [0, 1, 2];
    axes.sort_by(|&a, &b| (high[b] - low[b]).total_cmp(&(high[a] - low[a])));
    axes
}

impl Tree {
    fn split(&mut self, start: usize, end: usize) {
        let (items, half) = (&mut self.items[start..end], (end - start) / 2);
        let corner = |pick: fn(f64, f64) -> f64| {
            [0, 1, 2].map(|axis| items.iter().map(|own| own.0[axis]).fold(items[0].0[axis], pick))
        };
        self.corners[start + half] = [corner(f64::min), corner(f64::max)];
        if items.len() > LEAF {
            let axis = by_extent(self.corners[start + half])[0];
            items.select_nth_unstable_by(half, |a, b| {
                a.0[axis].total_cmp(&b.0[axis]).then(a.1.cmp(&b.1))
            });
            self.split(start, start + half);
            self.split(start + half, end);
        }
    }

    fn search(&self, start: usize, end: usize, query: &mut Query) {
        let (middle, own) = (start + (end - start) / 2, self.items[query.at].0);
        // The squared distance to a box, if it could hold something nearer than what is found.
        let reach = |[low, high]: [[f64; 3]; 2], query: &Query| {
            let gap = |axis: usize| (low[axis] - own[axis]).max(own[axis] - high[axis]).max(0.0);
            let square = gap(0).powi(2) + gap(1).powi(2) + gap(2).powi(2);
            let is_met = |&(axis, is_above): &(usize, bool)| {
                if is_above { high[axis] > own[axis] } else { low[axis] < own[axis] }
            };
            let is_nearer = query.found.get(query.count - 1).is_none_or(|worst| square < worst.0);
            (is_nearer && query.sides.iter().all(is_met)).then_some(square)
        };
        if reach(self.corners[middle], query).is_none() {
            return;
        }
        if end - start > LEAF {
            let halves = [[start, middle], [middle, end]];
            let order = if query.at < middle { [0, 1] } else { [1, 0] };
            return order
                .into_iter()
                .for_each(|at| self.search(halves[at][0], halves[at][1], query));
        }
        for (at, &(point, city)) in (start..).zip(&self.items[start..end]) {
            if let Some(square) = reach([point; 2], query).filter(|_| at != query.at) {
                query
                    .found
                    .insert(query.found.partition_point(|own| own.0 <= square), (square, city));
                query.found.truncate(query.count);
            }
        }
    }
}

/// The candidates of `some` cities among themselves.
pub fn near(cities: &Cities, some: &[u32], run: &Run) -> Result<Near> {
    let ranked = |city: u32, others: &mut dyn Iterator<Item = u32>, most: usize| {
        let mut list = Vec::from_iter(
            others.filter(|&own| own != city).map(|own| (own, cities.cost(city, own))),
        );
        // Ties go to different cities from each, or equal distances would all lead to the same few.
        list.sort_unstable_by_key(|own| (own.1, own.0.wrapping_sub(city)));
        list.dedup();
        run.check().map(|()| (city, list[..most.min(list.len())].to_vec()))
    };
    let lists: Result<Vec<_>> = if cities.points.is_empty() {
        some.par_iter()
            .map(|&own| ranked(own, &mut some.iter().copied(), NEAREST_IN_MATRIX))
            .collect()
    } else {
        let items = some.iter().map(|&own| (cities.points[own as usize], own)).collect();
        let mut tree = Tree { items, corners: vec![Default::default(); some.len()] };
        tree.split(0, some.len());
        let [x, y, _] = by_extent(tree.corners[some.len() / 2]);
        let quadrants = [0, 1, 2, 3].map(|own| [(x, own < 2), (y, own % 2 == 0)]);
        let lists = (0..some.len()).into_par_iter().map(|at| {
            let wanted = quadrants.iter().map(|own| (&own[..], IN_EACH_QUADRANT));
            let mut found = wanted.chain([(&[][..], NEAREST)]).flat_map(|(sides, count)| {
                let mut query = Query { at, sides, count, found: Vec::with_capacity(count + 1) };
                tree.search(0, some.len(), &mut query);
                query.found.into_iter().map(|own| own.1)
            });
            ranked(tree.items[at].1, &mut found, usize::MAX)
        });
        lists.collect()
    };
    let mut near = vec![Vec::new(); cities.count()];
    lists?.into_iter().for_each(|(city, list)| near[city as usize] = list);
    Ok(near)
}

/// Takes the shortest candidates that keep to paths, and then does the same among the paths' ends.
pub fn greedy(cities: &Cities, first: &Near, run: &Run) -> Result<Vec<u32>> {
    const NONE: u32 = u32::MAX;
    let mut ends = Vec::from_iter(0..cities.count() as u32);
    let (mut links, mut far_end) = (vec![[NONE; 2]; ends.len()], ends.clone());
    let mut later = None;
    loop {
        let lists = (0u32..).zip(later.as_ref().unwrap_or(first));
        let mut edges = Vec::from_iter(
            lists.flat_map(|(a, list)| list.iter().map(move |&(b, cost)| (cost, a, b))),
        );
        edges.par_sort_unstable();
        for (_, a, b) in edges {
            let [i, j] = [a, b].map(|own| own as usize);
            if links[i][1] == NONE && links[j][1] == NONE && far_end[i] != b {
                (links[i], links[j]) = ([b, links[i][0]], [a, links[j][0]]);
                let [p, q] = [far_end[i], far_end[j]];
                (far_end[p as usize], far_end[q as usize]) = (q, p);
            }
        }
        ends.retain(|&own| links[own as usize][1] == NONE);
        if ends.len() <= 2 && far_end[ends[0] as usize] == ends[ends.len() - 1] {
            break;
        }
        later = Some(near(cities, &ends, run)?);
    }
    let walk = std::iter::successors(Some([NONE, ends[0]]), |&[before, at]| {
        links[at as usize]
            .into_iter()
            .find(|&own| own != before && own != NONE)
            .map(|next| [at, next])
    });
    Ok(walk.map(|own| own[1]).collect())
}

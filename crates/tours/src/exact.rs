//! Held and Karp's (1962) dynamic programme over sets of cities. Time O(2ⁿ·n²), memory O(2ⁿ·n).

use crate::Cities;

pub const MOST_EXACT: usize = 17;

pub fn shortest(cities: &Cities) -> Vec<u32> {
    let home = cities.count() - 1;
    let costs = Vec::from_iter(cities.all_distances().map(|own| (own * cities.scale) as i64));
    // For each set and each of its cities, the shortest path from home through the set that ends there.
    let mut least = vec![0; home << home];
    let arrival = |least: &[i64], set: usize, to: usize| {
        let members = (0..home).filter(|own| set >> own & 1 == 1);
        let ways =
            members.map(|from| (least[set * home + from] + costs[to * (home + 1) + from], from));
        ways.min().unwrap_or((costs[to * (home + 1) + home], home))
    };
    for set in 1..1usize << home {
        for to in (0..home).filter(|own| set >> own & 1 == 1) {
            least[set * home + to] = arrival(&least, set ^ 1 << to, to).0;
        }
    }
    let (mut order, mut set) = (vec![home as u32], (1 << home) - 1);
    while set != 0 {
        let from = arrival(&least, set, order[order.len() - 1] as usize).1;
        order.push(from as u32);
        set ^= 1 << from;
    }
    order
}

use gumption_core::{
    Threads,
    random::{Rng, generator},
};

use crate::{
    index::{Search, leaf},
    lanes::LANES,
    steering::look,
    *,
};

/// Half are spread over the field, and the rest are within `width` of one point.
fn bunched(count: usize, width: f32, settings: &Settings) -> Swarm {
    let mut rng = generator(count as u64);
    let point = |at: usize| [(); 2].map(|()| 10.0 + rng.random::<f32>() * [width, 80.0][at % 2]);
    let settings = Settings { field: Some([100.0; 2]), ..settings.clone() };
    Swarm::placed(&settings, &Vec::from_iter((0..count).map(point)), None, 0).unwrap()
}

#[test]
fn the_index_finds_the_neighbours_that_brute_force_does() {
    for (count, width, neighbours, sight) in [
        (1, 1.0, 7, 9.0),
        (5, 1.0, 7, 99.0),
        (17, 5.0, 1, 99.0),
        (333, 0.5, 32, 6.0),
        (600, 80.0, 7, 5.0),
    ] {
        let mut swarm =
            bunched(count, width, &Settings { neighbours, sight, ..Settings::default() });
        for _ in 0..8 {
            let (scene, mut search) = (swarm.scene(), Search::default());
            for at in 0..count.div_ceil(LANES) {
                let seen = look(&scene, at, &mut search);
                for (lane, own) in leaf(scene.agents, at).iter().enumerate() {
                    let distance = |other: &Agent| {
                        (0..2)
                            .map(|axis| (other.position[axis] - own.position[axis]).powi(2))
                            .sum::<f32>()
                    };
                    let is_seen =
                        |other: &&Agent| other.id != own.id && distance(other) <= sight * sight;
                    let mut others = Vec::from_iter(scene.agents.iter().filter(is_seen));
                    others.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
                    others.truncate(neighbours);
                    assert_eq!(seen.count.0[lane], others.len() as f32);
                    assert_eq!(
                        seen.nearest.0[lane],
                        others.first().map_or(sight, |own| distance(own).sqrt())
                    );
                    let velocity: f32 = others.iter().map(|other| other.velocity[0]).sum();
                    let offset: f32 =
                        others.iter().map(|other| other.position[1] - own.position[1]).sum();
                    assert!((seen.velocity.lane(lane)[0] - velocity).abs() < 1e-3);
                    assert!((seen.offset.lane(lane)[1] - offset).abs() < 1e-3);
                }
            }
            swarm.step();
        }
    }
}

#[test]
fn a_search_meets_few_leaves_however_many_bunch_up() {
    for (count, width) in [(1000, 80.0), (40_000, 80.0), (40_000, 0.01), (40_000, 0.0)] {
        let mut swarm = bunched(count, width, &Settings::default());
        for _ in 0..4 {
            let (scene, mut search) = (swarm.scene(), Search::default());
            let met = |at: usize| {
                look(&scene, at, &mut search);
                search.leaves.len()
            };
            let mean = (0..count / LANES).map(met).sum::<usize>() * LANES / count;
            assert!(mean < 16, "{count} within {width}: {mean}");
            swarm.step();
        }
    }
}

fn rocky(dogs: usize) -> Settings {
    let rock = |x, y, radius| Circle { centre: [x, y], radius };
    let obstacles = vec![
        rock(90.0, 55.0, 9.0),
        rock(100.0, 50.0, 6.0),
        rock(40.0, 40.0, 5.0),
        rock(110.0, 80.0, 2.0),
    ];
    Settings { agents: 100, dogs, obstacles, ..Settings::default() }
}

#[test]
fn birds_align_only_if_they_wish_to_and_stay_out_of_obstacles() {
    let [aligned, wild] = [1.0, 0.0].map(|alignment| {
        let settings = Settings { alignment, noise: 2.0, ..rocky(0) };
        let (mut swarm, [width, height]) = (Swarm::new(&settings, 3).unwrap(), settings.field());
        for _ in 0..400 {
            swarm.step();
            for Agent { position, .. } in swarm.agents(usize::MAX) {
                assert!(
                    (0.0..=width).contains(&position[0]) && (0.0..=height).contains(&position[1])
                );
                assert!(!settings.obstacles.iter().any(|own| own.holds(position)));
            }
        }
        swarm.order().alignment
    });
    assert!(aligned > 0.75 && wild < 0.5, "{aligned} and {wild}");
}

#[test]
fn dogs_pen_the_whole_herd_past_obstacles() {
    for seed in 0..12 {
        let settings = rocky(1 + seed as usize % 3);
        let mut swarm = Swarm::new(&settings, seed).unwrap();
        assert_eq!(swarm.order().penned, Some(0.0));
        while !swarm.is_penned() {
            assert!(swarm.steps() < 1500, "seed {seed}: {:?}", swarm.order());
            swarm.step();
        }
        assert!(swarm.agents(100).iter().all(|own| settings.pen().unwrap().holds(own.position)));
    }
}

#[test]
fn the_measures_know_a_ring_from_a_stream() {
    let angles = (0..40).map(|at| (at as f32 * std::f32::consts::TAU / 40.0).sin_cos());
    let (ring, tangents): (Vec<_>, Vec<_>) =
        angles.map(|(sin, cos)| ([30.0 + 20.0 * cos, 30.0 + 20.0 * sin], [-sin, cos])).unzip();
    let [mill, stream] = [tangents, vec![[0.3, 0.4]; 40]].map(|velocities| {
        Swarm::placed(&Settings::default(), &ring, Some(&velocities), 0).unwrap().order()
    });
    let chord = 40.0 * (std::f64::consts::PI / 40.0).sin();
    let found = [
        mill.milling,
        mill.polarisation,
        stream.milling,
        stream.polarisation,
        stream.alignment,
        mill.spread,
        mill.spacing,
    ];
    for (found, exact) in found.into_iter().zip([1.0, 0.0, 0.0, 1.0, 1.0, 20.0, chord]) {
        assert!((found - exact).abs() < 1e-4, "{found} for {exact}");
    }
}

#[test]
fn threads_change_nothing() {
    let [one, three] = [1, 3].map(|threads| {
        Threads::new(Some(threads)).unwrap().install(|| {
            let mut swarm = Swarm::new(&Settings { agents: 5000, ..rocky(3) }, 1).unwrap();
            (0..20).for_each(|_| swarm.step());
            (swarm.agents(5000), swarm.dogs().to_vec(), swarm.order())
        })
    });
    assert_eq!(one, three);
}

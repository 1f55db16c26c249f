use gumption_core::{
    Run, Status,
    random::{Rng, generator},
};

use crate::{near::near, polish::Polisher, *};

fn scattered(count: usize, side: u32, seed: u64) -> Cities {
    let mut rng = generator(seed);
    let point = |_| [side, side, 1].map(|own| f64::from(rng.random_range(0..own)));
    Cities::from_points((0..count).map(point).collect()).unwrap()
}

fn solved(cities: &Cities, options: &Options) -> Tour {
    let tour = solve(cities, options, &Run::seeded(1), &|_| ()).unwrap();
    let mut sorted = tour.order.clone();
    sorted.sort_unstable();
    assert!(sorted.into_iter().eq(0..cities.count() as u32));
    tour
}

fn brute_force(cities: &Cities, order: &mut [u32], from: usize) -> f64 {
    let with = |at| {
        order.swap(from, at);
        let length = brute_force(cities, order, from + 1);
        order.swap(from, at);
        length
    };
    (from..cities.count()).map(with).reduce(f64::min).unwrap_or_else(|| cities.length(order))
}

#[test]
fn every_method_matches_brute_force() {
    for count in 1..=9 {
        let cities = scattered(count, 50, count as u64);
        let least = brute_force(&cities, &mut Vec::from_iter(0..count as u32), 1);
        for method in GENERAL.map(Some).into_iter().chain([None]) {
            let tour = solved(&cities, &Options { method, ..Options::default() });
            assert!((tour.length - least).abs() < 1e-6, "{method:?} on {count}");
            assert_eq!(tour.status == Status::Optimal, method.is_none() || count < 4);
        }
    }
}

#[test]
fn gains_and_kicks_are_what_they_claim() {
    for (count, side) in [(5, 9), (20, 3), (60, 1000), (300, 40)] {
        let (cities, all, run) =
            (scattered(count, side, 2), Vec::from_iter(0..count as u32), Run::default());
        let near = near(&cities, &all, &run).unwrap();
        let (mut polisher, mut rng) = (Polisher::new(&cities, &near, all), generator(0));
        for _ in 0..100 {
            let before = cities.length(&polisher.ring.order);
            let change = (polisher.kick(&mut rng) - polisher.descend(&run)) as f64 / cities.scale;
            assert!((cities.length(&polisher.ring.order) - before - change).abs() < 1e-4);
        }
    }
}

#[test]
fn grids_lines_and_heaps_of_points_get_their_known_optima() {
    type Placing = fn(u32) -> [u32; 3];
    let shapes: [(Placing, f64); 3] = [
        (|at| [at % 20, at / 20, 0], 400.0),
        (|at| [at * 7 % 400, 0, 0], 798.0),
        (|at| [at % 2, at / 2 % 2, 0], 4.0),
    ];
    for (point, least) in shapes {
        let cities = Cities::from_points((0..400).map(|at| point(at).map(f64::from)).collect());
        assert_eq!(
            solved(&cities.unwrap(), &Options { trials: Some(1500), ..Options::default() }).length,
            least
        );
    }
    let equator = Cities::on_earth(&[[0.0, 0.0], [0.0, 180.0], [0.0, 90.0], [0.0, -90.0]]).unwrap();
    assert_eq!(solved(&equator, &Options::default()).length.round(), 40_030.0);
}

#[test]
fn every_form_of_distance_is_read() {
    let read = |text: String| read_tsplib(&text).map(|own| own.0);
    let forms = [
        ("FULL_MATRIX", "0 1 2 3 1 0 4 5 2 4 0 6 3 5 6 0"),
        ("UPPER_ROW LOWER_COL", "1 2 3\n4 5 6"),
        ("LOWER_ROW UPPER_COL", "1 2 4 3 5 6"),
        ("UPPER_DIAG_ROW LOWER_DIAG_COL", "0 1 2 3 0 4 5 0 6 0"),
        ("LOWER_DIAG_ROW UPPER_DIAG_COL", "0 1 0 2 4 0 3 5 6 0"),
    ];
    for (form, cells) in forms.iter().flat_map(|own| own.0.split(' ').map(|form| (form, own.1))) {
        let text = format!(
            "DIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {form}\nEDGE_WEIGHT_SECTION\n{cells}"
        );
        assert!(read(text.clone() + " 7").is_err());
        assert!(
            read(text)
                .unwrap()
                .all_distances()
                .eq(forms[0].1.split(' ').map(|own| own.parse::<f64>().unwrap()))
        );
    }
    let rules = [
        ("EUC_2D", 5),
        ("CEIL_2D", 6),
        ("MAN_2D", 7),
        ("MAX_2D", 4),
        ("ATT", 2),
        ("EUC_3D", 13),
        ("MAN_3D", 19),
        ("MAX_3D", 12),
    ];
    for (rule, distance) in rules {
        let [a, b] = if rule.ends_with("3D") { ["0", "12"] } else { ["", ""] };
        let text = format!(
            "dimension : 2\r\nedge_weight_type : {rule}\r\nNODE_COORD_SECTION\r\n2 3 4.2 {b}\r\n1 0 0 {a}\r\nEOF"
        );
        assert_eq!(read(text).unwrap().distance(0, 1), f64::from(distance), "{rule}");
    }
}

#[test]
fn conformance_with_the_published_optima() {
    let Some(data) = std::env::var_os("GUMPTION_DATA") else { return };
    let read = |name: &str| {
        std::fs::read_to_string(std::path::Path::new(&data).join("routes").join(name)).unwrap()
    };
    for line in read("index.tsv").lines().filter(|own| own.starts_with("tsp/")) {
        let words = Vec::from_iter(line.split_whitespace());
        let cities = read_tsplib(&read(words[0])).unwrap().0;
        let length = solved(&cities, &Options { trials: Some(2500), ..Options::default() }).length;
        let excess = length / words[3].parse::<f64>().unwrap() - 1.0;
        assert!(
            (0.0..=if cities.count() < 50 { 0.0 } else { 0.01 }).contains(&excess),
            "{}: {excess}",
            words[0]
        );
    }
}

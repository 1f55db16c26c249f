//! Seeded random tables and random damage.

use gumption_core::{Threads, random};
use gumption_read::{Format, ReadOptions};
use rand::{Rng, seq::IndexedRandom};

use crate::{dumped, formats, load, try_with, workbooks};

const LABELS: [&str; 9] =
    ["plain", "two words", "a,b", "a;b", "say \"hi\"", "\"", "two\nlines", "é|ß", "#x\r\ny,z\n1"];

/// A random table in a random dialect, and what it must read as.
fn random_file(seed: u64, rows: usize) -> (String, String) {
    let rng = &mut random::generator(seed);
    let delimiter = *[",", ";", "\t", "|"].choose(rng).unwrap();
    let line_end = *["\n", "\r\n", "\r"].choose(rng).unwrap();
    let [comma, quote_all, padded, titled, trailing] = [(); 5].map(|()| rng.random_bool(0.3));
    let marker = *["", "NA", "?", "null"].choose(rng).unwrap();
    let line = |cells: [String; 4]| {
        let cells = cells.map(|cell| {
            let quoted = quote_all || cell.contains(delimiter) || cell.contains(['"', '\n']);
            let cell = if quoted { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell };
            if padded { format!(" {cell} ") } else { cell }
        });
        cells.join(delimiter) + if trailing { delimiter } else { "" } + line_end
    };
    let mut file =
        if titled { format!("Yearly report{line_end}{line_end}") } else { String::new() };
    file += &line(["label", "size", "count", "day"].map(str::to_owned));
    let mut meant: [Vec<String>; 4] = Default::default();
    for row in 0..rows {
        let label = LABELS.choose(rng).unwrap().to_string();
        let size = (f64::from(rng.random_range(-9_999_999..9_999_999)) / 100.0).to_string();
        let count =
            (row == 0 || rng.random_bool(0.8)).then(|| rng.random_range(0..500).to_string());
        let day = rng.random_range(1..=31);
        file += &line([
            label.clone(),
            if comma { size.replace('.', ",") } else { size.clone() },
            count.clone().unwrap_or(marker.to_owned()),
            format!("1970-01-{day:02}"),
        ]);
        let cells = [label, size, count.unwrap_or_default(), (86_400 * (day - 1)).to_string()];
        meant.iter_mut().zip(cells).for_each(|(column, cell)| column.push(cell));
    }
    let [label, size, count, day] = meant.map(|column| column.join("|"));
    (file, format!("label:category={label} size:number={size} count:number={count} day:date={day}"))
}

#[test]
fn any_dialect_gives_the_same_table() {
    for seed in 0..600 {
        let (file, meant) = random_file(seed, 1 + seed as usize % 30);
        assert_eq!(dumped(&file), meant, "{file:?}");
    }
}

#[test]
fn chunks_and_threads_change_nothing() {
    for seed in 0..8 {
        let (file, meant) = random_file(seed, if seed == 0 { 140_000 } else { 25_000 });
        let threads = Threads::new(Some(1 + seed as usize % 3)).unwrap();
        assert!(threads.install(|| dumped(&file)) == meant, "seed {seed}");
    }
}

#[test]
fn numbers_round_as_the_standard_library_does() {
    let rng = &mut random::generator(1);
    let texts: Vec<_> = (0..30_000)
        .map(|at| match at % 3 {
            0 => format!("{:e}", rng.random::<f64>() * 10_f64.powi(rng.random_range(-300..300))),
            _ => {
                let places = rng.random_range(1..20);
                format!("{:.places$}", rng.random_range(-1e4..1e4))
            }
        })
        .collect();
    let meant: Vec<f64> = texts.iter().map(|text| text.parse().unwrap()).collect();
    let file = format!("a;b\n{};\n", texts.join(";\n"));
    for file in [file.replace('.', ","), file] {
        assert!(*load(file).table.columns()[0].values.to_numbers().unwrap() == meant);
    }
}

#[test]
fn damage_is_an_error_or_a_table_and_never_a_panic() {
    let (csv, workbook) = (random_file(3, 8).0, workbooks::shops());
    let prices = "a\tb\n($1,234.50)\tWed, 31 Jan 2024 1:05:09.5 PM +01:00\n１ 234,5 €\t1/31/24\n";
    let texts =
        [&csv, prices, formats::ARFF, formats::SPARSE_ARFF, formats::LIBSVM, formats::JSONL];
    let samples = [&texts.map(str::as_bytes)[..], &[formats::PARQUET, &workbook]].concat();
    let pieces = [
        "\"", "'", "\\", ",", ";", "\t", " ", "\n", "\r", "{", "}", ":", "%", "#", "é", "€", "9",
        "-",
    ];
    let rounds = std::env::var("GUMPTION_FUZZ_ROUNDS").map_or(4000, |n| n.parse().unwrap());
    let mut refused = 0;
    for seed in 0..rounds {
        let rng = &mut random::generator(seed);
        let mut file = samples.choose(rng).unwrap().to_vec();
        let is_binary = file.len() > 1000;
        for _ in 0..rng.random_range(1..6) {
            let at = rng.random_range(0..=file.len());
            match rng.random_range(0..20) {
                0 => file.truncate(at),
                1 => file = (0..at).map(|_| rng.random()).collect(),
                way if (way == 2 || is_binary) && at < file.len() => file[at] = rng.random(),
                3..8 => _ = file.drain(at..file.len().min(at + rng.random_range(1..9))),
                _ => _ = file.splice(at..at, pieces.choose(rng).unwrap().bytes()),
            }
        }
        let forced =
            [Format::Csv, Format::Arff, Format::Libsvm, Format::Jsonl].choose(rng).copied();
        let format = forced.filter(|_| rng.random_bool(0.1));
        let options = ReadOptions { format, unused: vec!["tags".into()], ..ReadOptions::default() };
        if let Err(error) = try_with(&file, &options) {
            assert!(error.to_string().starts_with("data"), "seed {seed}: {error}");
            refused += 1;
        }
    }
    assert!((rounds / 10..rounds * 9 / 10).contains(&refused));
}

//! The page about an autoencoder or a GAN.

use gumption_core::{
    Result, Run,
    words::{counted, number},
};
use gumption_deep::generate::{Items, Method};
use gumption_media::png;
use gumption_neural::Epoch;
use gumption_report::{Block, Chart, Gallery, Mark, Page, Series, Table};
use gumption_table::{Column, Kind, written_date};

use super::media::curves;
use crate::NetTrained;

const GENERATED_PICTURES: usize = 44;
const SHOWN_ROWS: usize = 10;
const MOST_COLUMNS: usize = 24;
const BINS: usize = 20;

/// How one column's values are spread among the real rows and among the network's.
fn spread(real: &Column, made: &Column, name: &str) -> Block {
    let series = |shares: [Vec<[f64; 2]>; 2], mark| {
        ["real", name]
            .into_iter()
            .zip(shares)
            .map(|(name, points)| Series::new(name, mark, points))
            .collect()
    };
    let mut chart =
        Chart { reach: vec![0.0], ..Chart::new(&real.name, "", "share of rows", Vec::new()) };
    if let (Kind::Number | Kind::Date, Some([low, high])) = (real.kind, real.values.finite_range())
    {
        let width = ((high - low) / BINS as f64).max(f64::MIN_POSITIVE);
        let histogram = |column: &Column| {
            let mut points =
                Vec::from_iter((0..BINS).map(|bin| [low + (bin as f64 + 0.5) * width, 0.0]));
            for value in column
                .values
                .to_numbers()
                .unwrap_or_default()
                .iter()
                .filter(|value| value.is_finite())
            {
                points[(((value - low) / width) as usize).min(BINS - 1)][1] +=
                    (column.values.len() as f64).recip();
            }
            points
        };
        chart.series = series([real, made].map(histogram), Mark::Line);
        chart.ticks.extend(
            [low, high]
                .into_iter()
                .filter(|_| real.kind == Kind::Date)
                .map(|at| (at, written_date(at).chars().take(10).collect())),
        );
    } else {
        let levels = [real, made].map(|column| column.values.to_levels());
        let mut labels = Vec::from_iter(
            levels[0].counts().into_iter().zip(&levels[0].names).filter(|own| own.0 > 0),
        );
        labels.sort_by_key(|own| std::cmp::Reverse(own.0));
        labels.truncate(BINS / 2);
        let shares = levels.each_ref().map(|own| {
            let share = |label: &str| {
                (0..own.codes.len()).filter(|&row| own.get(row) == Some(label)).count() as f64
                    / own.codes.len() as f64
            };
            labels.iter().enumerate().map(|(at, label)| [at as f64, share(label.1)]).collect()
        });
        chart.series = series(shares, Mark::DottedLine);
        chart.ticks = labels
            .iter()
            .enumerate()
            .map(|(at, label)| (at as f64, label.1.chars().take(12).collect()))
            .collect();
    }
    Block::Chart(chart)
}

fn first_rows(table: &gumption_table::Table) -> Block {
    let (table, mut shown) =
        (table.select(&Vec::from_iter(0..table.rows().min(SHOWN_ROWS) as u32)), Table::default());
    shown.rows = vec![Vec::new(); table.rows()];
    for (at, column) in table.columns().iter().take(MOST_COLUMNS).enumerate() {
        shown.header.push(column.name.clone());
        shown.figures.extend((column.kind == Kind::Number).then_some(at));
        shown.rows.iter_mut().zip(column.written(number)).for_each(|(row, cell)| row.push(cell));
    }
    Block::Table(shown)
}

impl NetTrained {
    /// The loss curves, and a sheet of what the network makes beside what is real.
    pub fn page(&self, run: &Run) -> Result<Page> {
        let (Self { report, sample, .. }, network) = (self, &self.model.network);
        let is_gan = report.method == Method::Gan;
        let mut page = Page::new(format!(
            "{} of {}",
            if is_gan { "A GAN" } else { "An autoencoder" },
            report.items
        ));
        let facts = vec![
            [
                "Epochs".into(),
                report.history.epochs.len().to_string(),
                counted(report.history.steps as usize, "step"),
            ],
            ["Code".into(), report.code.to_string(), "numbers".into()],
            ["Weights".into(), report.weights.to_string(), String::new()],
        ];
        page.section(
            "",
            "",
            [Block::Facts(facts)]
                .into_iter()
                .chain(report.warnings.iter().cloned().map(Block::Warning))
                .collect(),
        );

        let (made, name) = match sample {
            Items::Pictures(_) if is_gan => {
                (network.generate(GENERATED_PICTURES, run)?, "generated")
            }
            Items::Rows(real) if is_gan => {
                (network.generate(real.rows().max(1000), run)?, "generated")
            }
            _ => (network.reconstruct(sample, run)?, "rebuilt"),
        };
        let gallery = |title: &str, places| {
            Block::Gallery(Gallery { title: title.into(), places, note: String::new() })
        };
        let blocks = match (sample, &made) {
            (Items::Pictures(real), Items::Pictures(made)) => {
                let [real, made] =
                    [real, made].map(|own| (0..own.len()).map(|at| png(own.layout, own.get(at))));
                let alone = |picture| (vec![picture], Vec::new());
                match is_gan {
                    true => vec![
                        gallery("Generated", made.map(alone).collect()),
                        gallery("Real", real.map(alone).collect()),
                    ],
                    false => vec![gallery(
                        "Held-out pictures, each beside its rebuilding",
                        real.zip(made).map(|(a, b)| (vec![a, b], Vec::new())).collect(),
                    )],
                }
            }
            (Items::Rows(real), Items::Rows(made)) => {
                let spreads = made
                    .columns()
                    .iter()
                    .take(MOST_COLUMNS)
                    .filter_map(|own| Some(spread(real.column(&own.name)?, own, name)));
                [first_rows(made)].into_iter().chain(spreads).collect()
            }
            _ => Vec::new(),
        };
        page.section(&format!("What it has {name}"), "", blocks);

        let losses = |loss: fn(&Epoch) -> Option<f64>| {
            report.history.epochs.iter().filter_map(loss).collect()
        };
        let lines = [
            (if is_gan { "generator" } else { "training" }, losses(|own| Some(own.loss))),
            ("held out", losses(|own| own.validation_loss)),
            ("critic", losses(|own| own.critic_loss)),
        ];
        let about = if is_gan {
            "A critic's loss near 0.69 means that it cannot tell generated from real."
        } else {
            ""
        };
        page.section(
            "Training",
            about,
            [curves("Loss", &lines)]
                .into_iter()
                .chain(report.notes.iter().cloned().map(Block::Text))
                .collect(),
        );
        Ok(page)
    }
}

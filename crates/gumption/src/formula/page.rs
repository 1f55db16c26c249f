//! The report of a formula: its front, and its fit.

use gumption_core::words::{counted, figure};
use gumption_report::{Block, Chart, Mark, Page, Series, Table};

use super::{Entry, Found};

impl Found {
    /// The chosen formula, how it fits, and the others of the front.
    pub fn page(&self) -> Page {
        let report = self.report();
        let (target, shown) =
            (&report.target, |value: Option<f64>| value.map_or("-".into(), figure));
        let facts = vec![
            [
                "R²".into(),
                shown(report.r2),
                format!("on {} held out", counted(report.held_out_rows, "row")),
            ],
            ["RMSE".into(), shown(report.rmse), "on the same rows".into()],
            ["size".into(), report.size.to_string(), "inputs, constants and operators".into()],
            [
                "tried".into(),
                report.fits.to_string(),
                format!("formulas, in {}", counted(report.generations as usize, "generation")),
            ],
        ];
        let mut page = Page::new(format!("A formula for {target}"));
        let rows = vec![
            vec!["Python".into(), report.formula.clone()],
            vec!["LaTeX".into(), report.latex.clone()],
        ];
        let spellings = Table {
            header: vec![String::new(), target.clone()],
            rows,
            prose: vec![1],
            strong: vec![0],
            ..Table::default()
        };
        let mut blocks = vec![Block::Table(spellings), Block::Facts(facts)];
        blocks.extend(report.legend().into_iter().chain(report.notes.clone()).map(Block::Text));
        page.section("", &report.verdict(), blocks);

        // An exact fit has no place on a logarithmic axis, so errors stop at a millionth of the largest.
        let least = 1e-6 * report.front[0].fitted_rmse.max(f64::MIN_POSITIVE);
        let series =
            |name: &str, mark, entries: &[Entry], error: fn(&Entry) -> Option<f64>| Series {
                tips: entries.iter().map(|own| own.formula.clone()).collect(),
                ..Series::new(
                    name,
                    mark,
                    entries
                        .iter()
                        .filter_map(|own| Some([own.size as f64, error(own)?.max(least)]))
                        .collect(),
                )
            };
        let mut lines = vec![
            series("fitted rows", Mark::DottedLine, &report.front, |own| Some(own.fitted_rmse)),
            series("held out", Mark::DottedLine, &report.front, |own| own.rmse),
            series("chosen", Mark::Dots, &report.front[report.chosen..][..1], |own| {
                Some(own.fitted_rmse)
            }),
        ];
        lines.retain(|own| !own.points.is_empty());
        let mut charts = vec![Chart {
            is_logarithmic: [false, true],
            ..Chart::new("Error against size", "size", "RMSE", lines)
        }];
        let ends = self.drawn.iter().map(|own| own[1]);
        if let (Some(low), Some(high)) = (ends.clone().reduce(f64::min), ends.reduce(f64::max)) {
            let mark = if self.drawn.len() > 100 { Mark::Cloud } else { Mark::Dots };
            let scatter = |title: &str, up: &str, height: fn([f64; 2]) -> f64| {
                let guide = Series::new(
                    "",
                    Mark::Guide,
                    [low, high].map(|own| [own, height([own; 2])]).into(),
                );
                let dots = Series::new(
                    "rows",
                    mark,
                    self.drawn.iter().map(|&own| [own[1], height(own)]).collect(),
                );
                Chart::new(title, "formula", up, vec![guide, dots])
            };
            charts.push(scatter("The fit", target, |[y, _]| y));
            charts.extend(
                (!report.exact).then(|| scatter("What is left", "error", |[y, own]| y - own)),
            );
        }
        page.section("How it fits", "", charts.into_iter().map(Block::Chart).collect());

        let row = |own: &Entry| {
            vec![
                own.size.to_string(),
                figure(own.fitted_rmse),
                shown(own.rmse),
                own.formula.clone(),
            ]
        };
        let front = Table {
            header: ["size", "fitted RMSE", "held-out RMSE", "formula"].map(String::from).into(),
            rows: report.front.iter().map(row).collect(),
            figures: vec![0, 1, 2],
            prose: vec![3],
            strong: vec![report.chosen],
            depths: Vec::new(),
        };
        let about = "Each is the most accurate that was found for its size. The one in bold describes the data most briefly, errors included.";
        page.section("The front", about, vec![Block::Table(front)]);
        page
    }
}

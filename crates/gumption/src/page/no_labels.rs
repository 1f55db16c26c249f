//! The pages of `cluster` and `anomalies`.

use std::collections::BTreeMap;

use gumption_cluster::{Dendrogram, Map, NOISE, sizes};
use gumption_core::{
    Result,
    words::{counted, figure, listed, number, percent},
};
use gumption_report::{
    Bars, Block, Branch, Chart, Grid, Group, Mark, Page, Scatter, Series, Table, Tree,
};

use crate::{Anomalies, Clusters, Intake, Unlabelled, cluster_name};

/// The lowest branches that a dendrogram shows, unless there are more clusters.
const LEAVES: usize = 40;
/// The rows that are named on a map.
const NAMED_ROWS: usize = 12;

fn table(
    (header, rows): (Vec<String>, Vec<Vec<String>>),
    figures: impl IntoIterator<Item = usize>,
    first_prose: usize,
) -> Table {
    Table {
        prose: (first_prose..header.len()).collect(),
        header,
        rows,
        figures: figures.into_iter().collect(),
        ..Table::default()
    }
}

fn scatter(map: &Map, groups: Vec<Group>) -> Block {
    let axis = |at: usize| {
        format!(
            "component {} ({} of the variance)",
            at + 1,
            percent(map.shares.get(at).copied().unwrap_or(0.0))
        )
    };
    let note = format!(
        "{}. Rows that look close here may differ in other directions.",
        counted(map.rows.len(), "row")
    );
    Block::Scatter(Scatter {
        title: "The first two principal components".into(),
        axes: [axis(0), axis(1)],
        groups,
        note,
    })
}

fn data(page: &mut Page, intake: &Intake) {
    let mut lines =
        vec![format!("Rows are compared by {}.", listed(intake.columns.iter().cloned()))];
    let aside = intake.set_aside.iter().map(|own| format!("{} ({})", own.column, own.reason));
    lines.extend((aside.len() > 0).then(|| format!("Set aside: {}.", listed(aside))));
    page.section(
        "The data",
        "",
        lines.into_iter().chain(intake.notes.clone()).map(Block::Text).collect(),
    );
}

fn fact(name: &str, value: impl ToString, remark: &str) -> [String; 3] {
    [name.into(), value.to_string(), remark.into()]
}

impl Clusters {
    /// The clusters and their rules, a map, a dendrogram and the leaderboard.
    pub fn page(&self) -> Page {
        let (report, best) = (&self.report, &self.report.leaderboard[0]);
        let mut page = Page::new(format!(
            "{} in {}",
            counted(report.clusters.len(), "cluster"),
            counted(report.intake.rows, "row")
        ));
        let facts = Block::Facts(vec![
            fact("method", best.method, &best.setting),
            fact(
                "silhouette",
                format!("{:.2}", best.quality.silhouette),
                "1 is tight and far apart",
            ),
            fact(
                "separation",
                format!("{:.2}", best.quality.separation),
                "0 or less: no gap between them",
            ),
            fact("noise", report.noise, "rows in no cluster"),
        ]);
        page.section(
            "",
            "",
            [facts]
                .into_iter()
                .chain(report.warnings.iter().cloned().map(Block::Warning))
                .collect(),
        );
        let about = "Of the rows that satisfy a rule, precision is the share in its cluster; recall is the share of the cluster that does.";
        page.section(
            "The clusters",
            about,
            vec![Block::Table(table(report.clusters_table(), 1..5, 5))],
        );

        let group = |label: u32| {
            let own = self
                .map
                .rows
                .iter()
                .zip(&self.map.places)
                .filter(|own| self.labels[*own.0 as usize] == label);
            Group {
                name: cluster_name(label),
                colour: (label != NOISE).then_some(label as usize),
                points: own.map(|own| *own.1).collect(),
            }
        };
        let groups = [NOISE].into_iter().chain(0..report.clusters.len() as u32).map(group);
        page.section(
            "Map",
            "",
            [scatter(&self.map, groups.collect())].into_iter().chain(self.profile()).collect(),
        );
        let tree = self.tree.as_ref().map(|(method, tree)| {
            let title = format!("{}; linkage: {method}", counted(tree.merges.len() + 1, "row"));
            let note = "Each branch ends in its number of rows and their commonest cluster, and is grey if it joins several.".into();
            Block::Tree(Tree { title, root: self.branch(tree, 2 * tree.merges.len() as u32, &self.leaves(tree)), note })
        });
        page.section(
            "Dendrogram",
            "",
            vec![tree.unwrap_or(Block::Text("The time ran out before it was drawn.".into()))],
        );
        let board = Table { strong: vec![0], ..table(report.leaderboard_table(false), 2..8, 8) };
        let skipped = report
            .skipped
            .iter()
            .map(|own| Block::Text(format!("Skipped {}: {}.", own.method, own.reason)));
        let about = format!(
            "Each method's best on {}. Of scores within 0.02, the simpler method is chosen.",
            counted(report.sample, "row")
        );
        page.section(
            "The methods",
            &about,
            [Block::Table(board)].into_iter().chain(self.curves()).chain(skipped).collect(),
        );
        data(&mut page, &report.intake);
        page
    }

    fn profile(&self) -> Option<Block> {
        // The figures of more clusters would run into each other, so they get only colours.
        let has_room = self.report.clusters.len() <= 6;
        let short = |value: f64| figure(value).parse().map_or(String::new(), number);
        let cell = |&[median, score]: &[f64; 2]| {
            (score, if median.is_nan() || !has_room { String::new() } else { short(median) })
        };
        (!self.profile.is_empty()).then(|| {
            Block::Grid(Grid {
                title: "Each cluster's medians".into(),
                axes: ["cluster".into(), String::new()],
                labels: [
                    self.report.clusters.iter().map(|own| own.name.clone()).collect(),
                    self.profile.iter().map(|own| own.0.clone()).collect(),
                ],
                cells: self.profile.iter().flat_map(|own| own.1.iter().map(cell)).collect(),
                note: "Blue is above the median of all rows, and orange below.".into(),
            })
        })
    }

    /// The score by the number of clusters, for the best few methods that were told it.
    fn curves(&self) -> Option<Block> {
        let mut series: Vec<Series> = Vec::new();
        for own in &self.report.leaderboard {
            let name = own.method.to_string();
            if series.len() < 4 && series.iter().all(|own| own.name != name) {
                let mut best = BTreeMap::new();
                for other in
                    self.report.leaderboard.iter().filter(|other| other.method == own.method)
                {
                    best.entry(other.clusters).or_insert(other.quality.score);
                }
                series.push(Series::new(
                    name,
                    Mark::DottedLine,
                    best.iter().map(|(&count, &score)| [count as f64, score]).collect(),
                ));
            }
        }
        let is_curve = series.iter().any(|own| own.points.len() > 1);
        is_curve.then(|| {
            Block::Chart(Chart::new(
                "The best four, by number of clusters",
                "clusters",
                "score",
                series,
            ))
        })
    }

    /// The clusters of the tree's points, lined up as its branches are, and where each branch starts.
    fn leaves(&self, tree: &Dendrogram) -> (Vec<u32>, Vec<usize>) {
        let (starts, mut labels) = (tree.starts(), vec![NOISE; tree.merges.len() + 1]);
        (0..labels.len())
            .for_each(|point| labels[starts[point]] = self.labels[self.sample[point] as usize]);
        (labels, starts)
    }

    fn branch(&self, tree: &Dendrogram, node: u32, leaves: &(Vec<u32>, Vec<usize>)) -> Branch {
        let (count, size) = (tree.merges.len() + 1, tree.size(node));
        let shown = LEAVES.max(self.report.clusters.len()).min(2 * LEAVES);
        let merge = (node as usize)
            .checked_sub(count)
            .filter(|at| at + shown >= count)
            .map(|at| tree.merges[at]);
        if let Some(merge) = merge {
            let parts: Vec<Branch> =
                merge.parts.iter().map(|&part| self.branch(tree, part, leaves)).collect();
            let colour = parts[0].colour.filter(|_| parts[0].colour == parts[1].colour);
            return Branch { height: merge.height, colour, parts, label: String::new() };
        }
        let sizes = sizes(&leaves.0[leaves.1[node as usize]..][..size]);
        let noise = size - sizes.iter().sum::<usize>();
        let colour = (0..sizes.len()).max_by_key(|&at| sizes[at]).filter(|&at| sizes[at] >= noise);
        let name = cluster_name(colour.map_or(NOISE, |own| own as u32));
        Branch { height: 0.0, colour, parts: Vec::new(), label: format!("{name} · {size}") }
    }
}

impl Anomalies {
    /// The oddest rows and their reasons, a map, and how the scores are spread. `found_in` is their data.
    pub fn page(&self, found_in: &Unlabelled) -> Result<Page> {
        let (report, map) = (&self.report, found_in.map_of(self)?);
        let mut page = Page::new(format!("The oddest of {}", counted(report.intake.rows, "row")));
        let oddest = table(report.top_table(), 0..2, 2);
        let about = "A score is about how many deviations a row is odder than the average row.";
        page.section(
            "",
            about,
            report
                .warnings
                .iter()
                .cloned()
                .map(Block::Warning)
                .chain([Block::Table(oddest)])
                .collect(),
        );

        let named = report.top.len().min(NAMED_ROWS);
        let rest = Group { name: String::new(), colour: None, points: map.places[named..].into() };
        let rows = report.top.iter().zip(&map.places[..named]);
        let groups = rows.map(|(own, &place)| Group {
            name: format!("row {}", own.row),
            colour: Some(1),
            points: vec![place],
        });
        let shares = (0..=60)
            .map(|step| (1.0 / report.intake.rows as f64).max(5e-4).powf(f64::from(step) / 60.0));
        let curve = shares.map(|share| [100.0 * share, self.model.quantile(1.0 - share)]).collect();
        let spread = Chart {
            is_logarithmic: [true, false],
            note: "A sharp rise on the left shows rows that stand apart from the rest.".into(),
            ..Chart::new(
                "The score that a share of the rows exceed",
                "% of the rows",
                "score",
                vec![Series::new("", Mark::Line, curve)],
            )
        };
        page.section(
            "Where they lie",
            "",
            vec![scatter(&map, [rest].into_iter().chain(groups).collect()), Block::Chart(spread)],
        );

        let mut blame: BTreeMap<&str, f64> = BTreeMap::new();
        for reason in report.top.iter().flat_map(|own| &own.reasons) {
            *blame.entry(&reason.column).or_default() += reason.share / report.top.len() as f64;
        }
        let mut bars: Vec<(String, f64)> =
            blame.into_iter().map(|(column, share)| (column.into(), share)).collect();
        bars.sort_by(|a, b| b.1.total_cmp(&a.1));
        bars.truncate(NAMED_ROWS);
        let title = "Each column's mean share in the listed rows' oddness".into();
        page.section(
            "The columns",
            "",
            Vec::from_iter(
                (named > 0)
                    .then(|| Block::Bars(Bars { title, bars, is_wide: true, ..Bars::default() })),
            ),
        );
        let about = "Agreement is the share of the oddest 1% of rows, or oddest ten, that a method alone would list too.";
        page.section(
            "The methods",
            about,
            vec![Block::Table(table(report.methods_table(), [1], 2))],
        );
        data(&mut page, &report.intake);
        Ok(page)
    }
}

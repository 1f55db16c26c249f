//! What is reported of a contract net.

use gumption_core::{
    Status,
    words::{counted, number, percent},
};
use gumption_negotiate::{Allocation, Awards, Market};
use gumption_report::{Bars, Block, Page, Table};
use serde_json::{Value, json};

/// The most rows of a table on the page.
const MOST_ROWS: usize = 500;

/// A market, and its contracts.
#[derive(Debug, Clone)]
pub struct Sharing {
    /// The tasks and the agents.
    pub market: Market,
    /// And who got what.
    pub awards: Awards,
}

impl Sharing {
    fn noun(&self) -> &str {
        if self.market.maximise { "gain" } else { "cost" }
    }

    /// How much worse than the optimum the allocation is, as a share of it, if they do as many tasks.
    pub fn gap(&self) -> Option<f64> {
        let (last, best) = (&self.awards.last, self.awards.optimum.as_ref()?);
        let gap = if self.awards.status == Status::Optimal {
            0.0
        } else {
            ((last.cost - best.cost) / best.cost).abs()
        };
        (last.undone == best.undone && gap.is_finite()).then_some(gap)
    }

    fn stated(&self, allocation: &Allocation) -> String {
        let undone = format!(" with {} left undone", counted(allocation.undone, "task"));
        number(allocation.cost) + if allocation.undone > 0 { &undone } else { "" }
    }

    pub(super) fn summary(&self) -> String {
        let Awards { status, first, last, contracts, optimum } = &self.awards;
        let mut text = format!("The total {} is {}.", self.noun(), self.stated(last));
        text += &match (optimum, self.gap()) {
            _ if *status == Status::Optimal => " No assignment is better.".into(),
            (Some(best), Some(gap)) => {
                format!(" That is {} from the optimum, {}.", percent(gap), number(best.cost))
            }
            (Some(best), None) => format!(" The optimum is {}.", self.stated(best)),
            (None, _) => " The time ran out before the optimum was known.".into(),
        };
        if *contracts > 0 {
            text += &format!(
                " The first bids came to {}, before {}.",
                self.stated(first),
                counted(*contracts, "re-contract")
            );
        }
        text
    }

    pub(super) fn tables(&self, most: usize) -> [Table; 2] {
        let (market, last) = (&self.market, &self.awards.last);
        let better = self.awards.optimum.as_ref().filter(|_| self.awards.status != Status::Optimal);
        let agent = |owner: Option<usize>| owner.map_or("-".into(), |at| market.agents[at].clone());
        let tasks = last.owners.iter().enumerate().take(most).map(|(task, &owner)| {
            let mut row = vec![
                market.tasks[task].clone(),
                agent(owner),
                owner.map_or("-".into(), |at| number(market.cost(task, at))),
            ];
            row.extend(better.map(|own| agent(own.owners[task])));
            row
        });
        let mut loads = vec![(0, 0.0); market.agents.len()];
        for (task, at) in
            last.owners.iter().enumerate().filter_map(|(task, &owner)| Some((task, owner?)))
        {
            loads[at] = (loads[at].0 + 1, loads[at].1 + market.cost(task, at));
        }
        let agents = loads.iter().enumerate().take(most).map(|(at, (count, cost))| {
            vec![
                market.agents[at].clone(),
                count.to_string(),
                market.capacities[at].to_string(),
                number(*cost),
            ]
        });
        let header =
            ["task", "agent", self.noun()].into_iter().chain(better.map(|_| "optimal agent"));
        [
            Table {
                header: header.map(String::from).collect(),
                rows: tasks.collect(),
                figures: vec![2],
                ..Table::default()
            },
            Table {
                header: ["agent", "tasks", "capacity", self.noun()].map(String::from).into(),
                rows: agents.collect(),
                figures: vec![1, 2, 3],
                ..Table::default()
            },
        ]
    }

    pub(super) fn document(&self) -> Value {
        let Awards { status, first, last, contracts, optimum } = &self.awards;
        let described = |own: &Allocation| {
            let agents = own.owners.iter().map(|owner| owner.map(|at| &*self.market.agents[at]));
            let assignment =
                Value::from_iter(self.market.tasks.iter().map(String::as_str).zip(agents));
            json!({ "total": own.cost, "undone": own.undone, "assignment": assignment })
        };
        json!({
            "status": status,
            "objective": last.cost,
            "gap": self.gap(),
            "contracts": contracts,
            "allocation": described(last),
            "first": described(first),
            "optimum": optimum.as_ref().map(described),
        })
    }

    pub(super) fn page(&self) -> Page {
        let Awards { first, last, contracts, optimum, .. } = &self.awards;
        let (tasks, noun) = (self.market.tasks.len(), self.noun());
        let facts = vec![
            [
                format!("total {noun}"),
                number(last.cost),
                format!("after {}", counted(*contracts, "re-contract")),
            ],
            [
                "from the optimum".into(),
                self.gap().map_or("-".into(), percent),
                "which a central planner would find".into(),
            ],
            ["tasks done".into(), (tasks - last.undone).to_string(), format!("of {tasks}")],
        ];
        let stages = [
            ("first bids", Some(first)),
            ("re-contracted", Some(last)),
            ("optimum", optimum.as_ref()),
        ];
        let bar = |(name, own): (&str, Option<&Allocation>)| {
            own.map(|own| (format!("{name}: {}", counted(tasks - own.undone, "task")), own.cost))
        };
        let bars = Bars {
            title: format!("Total {noun}"),
            bars: stages.into_iter().filter_map(bar).collect(),
            is_wide: true,
            ..Bars::default()
        };
        let mut page = Page::new("A contract net");
        page.section("", &self.summary(), vec![Block::Facts(facts), Block::Bars(bars)]);
        let sections = [("Tasks", tasks), ("Agents", self.market.agents.len())];
        for ((heading, count), table) in sections.into_iter().zip(self.tables(MOST_ROWS)) {
            let about = if count > MOST_ROWS {
                format!("The first {MOST_ROWS} of {count}.")
            } else {
                String::new()
            };
            page.section(heading, &about, vec![Block::Table(table)]);
        }
        page
    }
}

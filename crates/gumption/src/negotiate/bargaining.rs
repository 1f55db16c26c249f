//! What is reported of alternating offers.

use gumption_core::{
    Status,
    words::{counted, number, percent},
};
use gumption_negotiate::{Dispute, Party, Protocol, Talks};
use gumption_report::{Block, Chart, Mark, Page, Series, Table};
use serde_json::{Value, json};

/// The most points of one series.
const MOST_DRAWN: usize = 400;

/// A dispute, and its talks.
#[derive(Debug, Clone)]
pub struct Bargaining {
    /// Who bargained over what.
    pub dispute: Dispute,
    /// Under which rules.
    pub protocol: Protocol,
    /// And what came of it.
    pub talks: Talks,
}

fn thinned<T>(all: Vec<T>) -> impl Iterator<Item = T> {
    let stride = all.len().div_ceil(MOST_DRAWN).max(1);
    all.into_iter().step_by(stride)
}

impl Bargaining {
    /// The points that a party ends with, once delay has taken its share of the gain.
    fn discounted(&self, party: &Party) -> f64 {
        let (fallback, deadline) =
            (reservation(party), party.deadline.unwrap_or(self.protocol.rounds));
        let time = (self.talks.rounds - 1) as f64 / (deadline - 1).max(1) as f64;
        let gain = self.talks.deal.as_ref().map_or(0.0, |deal| party.worth(deal) - fallback);
        fallback + gain * party.discount.unwrap_or(1.0).powf(time)
    }

    pub(super) fn summary(&self) -> String {
        let Talks { status, deal, rounds, front, pareto_distance, nash_distance, .. } = &self.talks;
        let rounds = counted(*rounds, "round");
        let verdict = match (status, pareto_distance) {
            (Status::Impossible, _) => "No deal gives every party its reservation value.".into(),
            (Status::Optimal, _) => format!(
                "A deal in {rounds}, on the Pareto front: none is better for one party and as good for the rest."
            ),
            (_, Some(distance)) => {
                format!("A deal in {rounds}, {} from the Pareto front.", percent(*distance))
            }
            _ if deal.is_some() => format!("A deal in {rounds}."),
            _ => format!("No deal in {rounds}."),
        };
        verdict
            + &match nash_distance {
                _ if front.is_none() => {
                    " The Pareto front is too large to work out, or the time ran out.".into()
                }
                Some(0.0) => " It is the Nash solution.".into(),
                Some(distance) => format!(" It is {} from the Nash solution.", percent(*distance)),
                None if *status == Status::Stopped => {
                    " There was one that suits every party.".into()
                }
                None => String::new(),
            }
    }

    pub(super) fn tables(&self) -> [Table; 2] {
        let both = |cell: &dyn Fn(&[u32]) -> String| {
            [&self.talks.deal, &self.talks.nash].map(|own| own.as_deref().map_or("-".into(), cell))
        };
        let terms = self.dispute.issues.iter().enumerate().map(|(at, issue)| {
            [&[issue.name.clone()][..], &both(&|deal| issue.options[deal[at] as usize].clone())]
                .concat()
        });
        let is_discounted =
            self.dispute.parties.iter().any(|own| own.discount.is_some_and(|own| own < 1.0));
        let parties = self.dispute.parties.iter().map(|party| {
            let mut row =
                vec![party.name.clone(), party.tactic.unwrap_or(self.protocol.tactic).to_string()];
            row.extend(both(&|deal| number(party.worth(deal))));
            row.extend([reservation(party), party.range()[1]].map(number));
            row.extend(is_discounted.then(|| gumption_core::words::figure(self.discounted(party))));
            row
        });
        let mut header = ["party", "tactic", "deal", "Nash solution", "reservation", "best"]
            .map(String::from)
            .to_vec();
        header.extend(is_discounted.then(|| "after delay".into()));
        [
            Table {
                header: ["issue", "deal", "Nash solution"].map(String::from).into(),
                rows: terms.collect(),
                ..Table::default()
            },
            Table {
                figures: (2..header.len()).collect(),
                header,
                rows: parties.collect(),
                ..Table::default()
            },
        ]
    }

    fn described(&self, deal: &[u32]) -> Value {
        let (issues, parties) = (self.dispute.issues.iter(), self.dispute.parties.iter());
        json!({
            "terms": Value::from_iter(issues.zip(deal).map(|(issue, &at)| (&*issue.name, &*issue.options[at as usize]))),
            "points": Value::from_iter(parties.clone().map(|own| (&*own.name, own.worth(deal)))),
            "utilities": Value::from_iter(parties.map(|own| &*own.name).zip(self.dispute.utilities(deal))),
        })
    }

    pub(super) fn document(&self, in_full: bool) -> Value {
        let (talks, parties) = (&self.talks, &self.dispute.parties);
        let mut document = json!({
            "status": talks.status,
            "rounds": talks.rounds,
            "deal": talks.deal.as_ref().map(|own| self.described(own)),
            "nash": talks.nash.as_ref().map(|own| self.described(own)),
            "pareto_distance": talks.pareto_distance,
            "nash_distance": talks.nash_distance,
            "front_size": talks.front.as_ref().map(|own| own.points().len()),
            "discounted": Value::from_iter(parties.iter().map(|own| (&*own.name, self.discounted(own)))),
        });
        if in_full {
            let front =
                talks.front.iter().flat_map(|own| (0..own.points().len()).map(|at| own.deal(at)));
            document["front"] = front.map(|deal| self.described(&deal)).collect();
            let offers = talks.offers.iter().map(|own| json!({ "round": own.round, "party": parties[own.party].name, "deal": self.described(&own.deal) }));
            document["offers"] = offers.collect();
        }
        document
    }

    pub(super) fn page(&self) -> Page {
        let (talks, parties) = (&self.talks, &self.dispute.parties);
        let share = |own: Option<f64>| own.map_or("-".into(), percent);
        let deals: f64 = self.dispute.issues.iter().map(|own| own.options.len() as f64).product();
        let facts = vec![
            ["rounds".into(), talks.rounds.to_string(), counted(talks.offers.len(), "offer")],
            [
                "from the Pareto front".into(),
                share(talks.pareto_distance),
                "of the range of utility".into(),
            ],
            [
                "from the Nash solution".into(),
                share(talks.nash_distance),
                "of the range of utility".into(),
            ],
            [
                "deals on the front".into(),
                talks.front.as_ref().map_or("-".into(), |own| own.points().len().to_string()),
                format!("of {}", number(deals)),
            ],
        ];
        let mut page = Page::new("Alternating offers");
        page.section("", &self.summary(), vec![Block::Facts(facts)]);
        page.section(
            "The deal",
            "The figures are each party's own points.",
            self.tables().map(Block::Table).into(),
        );
        let offers = |party: usize| {
            thinned(Vec::from_iter(talks.offers.iter().filter(|own| own.party == party)))
        };
        let mut charts = Vec::from_iter((1..parties.len()).map(|other| {
            let point =
                |deal: &[u32]| [0, other].map(|at| parties[at].utility(parties[at].worth(deal)));
            let front =
                talks.front.iter().flat_map(|own| own.points().map(|own| [own[0], own[other]]));
            let mark = if parties.len() == 2 { Mark::Line } else { Mark::Cloud };
            let mut series =
                vec![Series::new("Pareto front", mark, thinned(front.collect()).collect())];
            series.extend([0, other].map(|at| {
                Series::new(
                    format!("offers of {}", parties[at].name),
                    Mark::Cloud,
                    offers(at).map(|own| point(&own.deal)).collect(),
                )
            }));
            let marked = [("Nash solution", &talks.nash), ("deal", &talks.deal)];
            series.extend(marked.iter().filter_map(|(name, deal)| {
                Some(Series::new(*name, Mark::Dots, vec![point(deal.as_ref()?)]))
            }));
            let [x, y] = [0, other].map(|at| parties[at].fallback().clamp(0.0, 1.0));
            series.push(Series::new("", Mark::Guide, vec![[x, 1.0], [x, y], [1.0, y]]));
            Chart {
                note: "The dashes are the reservation values.".into(),
                ..Chart::new("Utilities", &parties[0].name, &parties[other].name, series)
            }
        }));
        charts.extend(parties.iter().enumerate().map(|(at, party)| {
            let seen_by = |own: &Party| {
                let points = offers(at)
                    .map(|offer| [offer.round as f64, own.utility(own.worth(&offer.deal))]);
                Series::new(format!("to {}", own.name), Mark::Cloud, points.collect())
            };
            Chart {
                reach: vec![0.0, 1.0],
                ..Chart::new(
                    format!("Offers of {}", party.name),
                    "round",
                    "utility",
                    parties.iter().map(seen_by).collect(),
                )
            }
        }));
        let about = "A party's worst deal has utility 0 and its best has 1. No party saw another's preferences.";
        page.section("The talks", about, charts.into_iter().map(Block::Chart).collect());
        page
    }
}

fn reservation(party: &Party) -> f64 {
    party.reservation.unwrap_or(party.range()[0])
}

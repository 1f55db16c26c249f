//! Alternating offers (Rubinstein 1982), stacked for more than two parties (Aydoğan et al. 2017).
//!
//! In its turn a party backs the offer on the table or puts its own in that place. An offer that
//! all back is the deal. Only the judging of the outcome sees everyone's preferences.

use gumption_core::{Result, Run, Status, check_memory, ensure};

use crate::{
    Dispute, Front, Tactic, front::distance, negotiator::Negotiator, parties::check_rounds,
};

/// What holds for a party that does not say otherwise.
#[derive(Debug, Clone, Copy)]
pub struct Protocol {
    /// The deadline. In a round each party has one turn.
    pub rounds: usize,
    /// How to concede.
    pub tactic: Tactic,
}

impl Default for Protocol {
    fn default() -> Self {
        Self { rounds: 1000, tactic: Tactic::default() }
    }
}

/// A deal that was put on the table.
#[derive(Debug, Clone, PartialEq)]
pub struct Offer {
    /// Counted from 1.
    pub round: usize,
    /// The place of its proposer.
    pub party: usize,
    /// The place of an option for each issue.
    pub deal: Vec<u32>,
}

/// How the talks went, and what they could have reached.
#[derive(Debug, Clone)]
pub struct Talks {
    /// `Optimal` for a deal on the front and `Solved` for any other. With no deal, `Impossible`
    /// if none suits every party, and `Stopped` if one may.
    pub status: Status,
    /// What all agreed to.
    pub deal: Option<Vec<u32>>,
    /// The rounds that were begun.
    pub rounds: usize,
    /// Every offer.
    pub offers: Vec<Offer>,
    /// The exact front, unless it is too large or the time ran out.
    pub front: Option<Front>,
    /// The deal with the largest product of gains over walking away.
    pub nash: Option<Vec<u32>>,
    /// From the deal to the nearest one on the front, in utilities.
    pub pareto_distance: Option<f64>,
    /// And to the Nash solution.
    pub nash_distance: Option<f64>,
}

impl Dispute {
    /// Each party's utility for a deal, where its worst is 0 and its best is 1.
    pub fn utilities(&self, deal: &[u32]) -> Vec<f64> {
        self.parties.iter().map(|party| party.utility(party.worth(deal))).collect()
    }

    /// Lets the parties bargain, and judges the outcome.
    pub fn bargain(&self, protocol: Protocol, run: &Run) -> Result<Talks> {
        self.check()?;
        ensure!(check_rounds(protocol.rounds), Usage, "there must be 1 to 100000 rounds");
        let seats = self.parties.len();
        let seat = |(at, party): (usize, &crate::Party)| {
            let (deadline, tactic) = (
                party.deadline.unwrap_or(protocol.rounds),
                party.tactic.unwrap_or(protocol.tactic),
            );
            Negotiator::new(party, deadline, tactic, seats, run.rng(at as u64))
        };
        let mut table = Vec::from_iter(self.parties.iter().enumerate().map(seat));
        let last = table.iter().map(|own| own.deadline).min().unwrap_or(0);
        check_memory(
            "the record of offers",
            (last * seats) as f64 * (8.0 * self.issues.len() as f64 + 100.0),
        )?;
        let (mut offers, mut backers, mut rounds) = (Vec::<Offer>::new(), 0, 0);
        // An offer of the last round still gets its answers.
        for turn in 0..(last + 1) * seats - 1 {
            run.check()?;
            let (round, party) = ((turn / seats).min(last - 1), turn % seats);
            rounds = round + 1;
            if offers
                .last()
                .is_some_and(|own| table[party].accepts(&own.deal, round, backers + 1 == seats))
            {
                backers += 1;
                if backers == seats {
                    break;
                }
                continue;
            }
            let Some(deal) = (turn < last * seats).then(|| table[party].offer(round)).flatten()
            else {
                break;
            };
            for (_, other) in table.iter_mut().enumerate().filter(|own| own.0 != party) {
                other.hear(party, &deal, round);
            }
            offers.push(Offer { round: rounds, party, deal });
            backers = 1;
        }
        let deal = offers.last().filter(|_| backers == seats).map(|own| own.deal.clone());
        Ok(self.judge(deal, rounds, offers, run))
    }

    fn judge(&self, deal: Option<Vec<u32>>, rounds: usize, offers: Vec<Offer>, run: &Run) -> Talks {
        let (front, fallbacks) =
            (Front::of(self, run), Vec::from_iter(self.parties.iter().map(|own| own.fallback())));
        let nash = front.as_ref().and_then(|front| Some(front.deal(front.nash(&fallbacks)?)));
        let reached = deal.as_ref().map(|deal| self.utilities(deal));
        let pareto_distance =
            reached.as_ref().zip(front.as_ref()).map(|(own, front)| front.distance(own));
        let nash_distance =
            reached.zip(nash.as_ref()).map(|(own, nash)| distance(&own, &self.utilities(nash)));
        let status = match deal {
            Some(_) if pareto_distance == Some(0.0) => Status::Optimal,
            Some(_) => Status::Solved,
            None if front.is_some() && nash.is_none() => Status::Impossible,
            None => Status::Stopped,
        };
        Talks { status, deal, rounds, offers, front, nash, pareto_distance, nash_distance }
    }
}

//! The rules of one class: RIPPER's covering, optimisation and deletion.

use gumption_core::{Result, random::Generator};

use super::{
    RuleList,
    grow::Aim,
    search::{Counts, Search},
    table::Clause,
};
use crate::{rows::Rows, tally::largest};

/// Covering ends once the description is this many bits longer than the shortest so far.
const SURPLUS_BITS: f64 = 64.0;
/// Or once this many rules in a row, each from another split of the rows, have not shortened it.
const PATIENCE: usize = 3;
/// The bits that give the length of a rule.
const RULE_BITS: f64 = 4.0;
pub type Conjunction = Vec<Clause>;

/// Those of `rows` on which all the clauses hold.
pub fn covered<'a>(rule: impl IntoIterator<Item = &'a Clause>, rows: &Rows) -> Rows {
    rule.into_iter().fold(rows.clone(), |rows, clause| rows.and(&clause.rows))
}

/// The bits that pick out the errors of rules that cover `covered` of `all`.
///
/// Both kinds of error share one code, so a shorter description never comes from trading one for
/// more of the other.
pub fn error_bits(all: Counts, covered: Counts) -> f64 {
    let (rows, errors) = (all.total(), all.right - covered.profit());
    // Being wrong about most rows must not look like a short description.
    let listed = errors.min(rows / 2.0);
    let part = |some: f64| if some > 0.0 { some * (rows / some).log2() } else { 0.0 };
    part(listed) + part(rows - listed) + (errors - listed)
}

pub struct Coverer<'a> {
    pub search: Search<'a>,
    pub settings: &'a RuleList,
    /// The rows that no earlier class's rule takes.
    rows: &'a Rows,
    pub all: Counts,
    pub rng: Generator,
}

impl<'a> Coverer<'a> {
    pub fn new(search: Search<'a>, settings: &'a RuleList, rows: &'a Rows, rng: Generator) -> Self {
        Self { all: search.count(rows), search, settings, rows, rng }
    }

    /// At most `quota` rules, and the errors saved by the best one, by the best to add to that, and
    /// so on.
    pub fn learn(mut self, quota: usize) -> Result<(Vec<Conjunction>, Vec<f64>)> {
        let (broad, precise) = (self.ripper(Aim::Broad, quota)?, self.ripper(Aim::Precise, quota)?);
        let is_shorter = self.total_bits(&precise) < self.total_bits(&broad);
        let mut rules = if is_shorter { precise } else { broad };
        let profits = self.order(&mut rules, Counts::profit)?;
        // The order within a class changes no verdict, but the surest first sharpens probabilities.
        self.order(&mut rules, Counts::precision)?;
        Ok((rules, profits))
    }

    fn ripper(&mut self, start: Aim, quota: usize) -> Result<Vec<Conjunction>> {
        let mut rules = Vec::new();
        self.cover(&mut rules, start, quota)?;
        for _ in 0..self.settings.passes {
            self.optimise(&mut rules)?;
            self.delete(&mut rules, quota)?;
            self.cover(&mut rules, Aim::Broad, quota)?;
        }
        self.delete(&mut rules, quota)?;
        Ok(rules)
    }

    /// Adds rules, up to one more than the quota, so that a newcomer can oust a weaker rule.
    fn cover(&mut self, rules: &mut Vec<Conjunction>, aim: Aim, quota: usize) -> Result<()> {
        let mut open = self.uncovered(rules.iter());
        let mut theory: f64 = rules.iter().map(|rule| self.rule_bits(rule)).sum();
        let (mut shortest, mut misses) = (self.total_bits(rules), 0);
        while rules.len() <= quota && misses < PATIENCE && self.search.count(&open).right > 0.0 {
            let rule = self.propose(Vec::new(), aim, &open)?;
            let taken = covered(&rule, &open);
            let bits = theory + self.bits_with(&rule, &open);
            if bits > shortest + SURPLUS_BITS {
                break;
            }
            misses += 1;
            if !rule.is_empty() && self.search.count(&taken).profit() > 0.0 {
                if bits < shortest {
                    (shortest, misses) = (bits, 0);
                }
                (open, theory) = (open.without(&taken), theory + self.rule_bits(&rule));
                rules.push(rule);
            }
        }
        Ok(())
    }

    /// Sets each rule against a replacement and a revision, on the rows that the others leave.
    fn optimise(&mut self, rules: &mut [Conjunction]) -> Result<()> {
        for at in 0..rules.len() {
            let open = self.uncovered(rules[..at].iter().chain(&rules[at + 1..]));
            let original = self.polish(rules[at].clone(), &open)?;
            let replacement = self.propose(Vec::new(), Aim::Broad, &open)?;
            let revision = self.propose(original.clone(), Aim::Broad, &open)?;
            let variants = [original, replacement, revision].into_iter();
            let variants = variants.filter(|rule| !rule.is_empty());
            let measured = variants.map(|rule| (self.bits_with(&rule, &open), rule));
            if let Some((_, best)) = measured.min_by(|a, b| a.0.total_cmp(&b.0)) {
                rules[at] = best;
            }
        }
        Ok(())
    }

    /// What each rule alone covers, and what they all do.
    fn own_counts(&self, rules: &[Conjunction]) -> Result<(Vec<Counts>, Counts)> {
        let (mut untouched, mut unshared) = (self.rows.clone(), self.rows.clone());
        for rule in rules {
            self.search.run.check()?;
            let taken = covered(rule, self.rows);
            unshared = unshared.without(&taken.clone().without(&untouched));
            untouched = untouched.without(&taken);
        }
        let own = rules.iter().map(|rule| self.search.count(&covered(rule, &unshared)));
        Ok((own.collect(), self.all - self.search.count(&untouched)))
    }

    /// Deletes the least useful rule while that shortens the description, or there are too many.
    fn delete(&self, rules: &mut Vec<Conjunction>, quota: usize) -> Result<()> {
        loop {
            let (own, by_all) = self.own_counts(rules)?;
            let savings = rules.iter().zip(own).map(|(rule, own)| {
                error_bits(self.all, by_all - own)
                    - error_bits(self.all, by_all)
                    - self.rule_bits(rule)
            });
            match savings.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)) {
                Some((at, saving)) if saving <= 0.0 || rules.len() > quota => rules.remove(at),
                _ => return Ok(()),
            };
        }
    }

    /// Puts next the rule with most merit on the rows that are left, and returns those merits.
    fn order(&self, rules: &mut [Conjunction], merit: fn(Counts) -> f64) -> Result<Vec<f64>> {
        let (mut open, mut chosen) = (self.rows.clone(), Vec::new());
        for at in 0..rules.len() {
            self.search.run.check()?;
            let counts = rules[at..].iter().map(|rule| self.search.count(&covered(rule, &open)));
            let merits: Vec<f64> = counts.map(merit).collect();
            let best = largest(&merits);
            rules.swap(at, at + best);
            chosen.push(merits[best]);
            open = open.clone().without(&covered(&rules[at], &open));
        }
        Ok(chosen)
    }

    fn uncovered<'r>(&self, rules: impl Iterator<Item = &'r Conjunction>) -> Rows {
        rules.fold(self.rows.clone(), |open, rule| open.without(&covered(rule, self.rows)))
    }

    pub fn rule_bits(&self, rule: &Conjunction) -> f64 {
        let bits = rule.iter().map(|clause| self.search.table.column(clause.literal).bits);
        self.settings.penalty * (RULE_BITS + bits.sum::<f64>())
    }

    fn total_bits(&self, rules: &[Conjunction]) -> f64 {
        let by_all = self.all - self.search.count(&self.uncovered(rules.iter()));
        rules.iter().map(|rule| self.rule_bits(rule)).sum::<f64>() + error_bits(self.all, by_all)
    }

    /// The bits of a rule and of all the errors, when the other rules leave it the `open` rows.
    pub fn bits_with(&self, rule: &Conjunction, open: &Rows) -> f64 {
        let by_others = self.all - self.search.count(open);

        let taken = self.search.count(&covered(rule, open));
        self.rule_bits(rule) + error_bits(self.all, by_others + taken)
    }
}

//! Guided mutation: adds to one of a formula's sums the terms that a scan says are best there.

use super::{library::Library, pieces::Pieces};
use crate::{
    algebra::{Base, Factor, Function, Sum, Term},
    fit::{Effort, Fitter, Sample},
};

/// The values in each library, which then fits the second-level cache.
const LIBRARY_CELLS: usize = 64_000;
/// The scans after which the library of curves is drawn anew.
const FRESH_SCANS: usize = 40;

pub(super) struct Grafter {
    monomials: Option<Library>,
    curves: Option<Library>,
    scans: usize,
    /// Whether the target is a logarithm, so that its terms are likely to be too.
    wants_logs: bool,
}

/// Gives the sum at `place` a term with no weight, and says where that is among the free numbers.
///
/// The slope in that weight is what any product added there would be multiplied by.
fn probe(child: &mut Sum, place: usize, carrier: Vec<Factor>) -> usize {
    child.site(place).terms.push(Term::new(f64::NAN, carrier));
    let (mut count, mut found) = (0, 0);
    child.each_number(&mut |own| {
        if own.value.is_nan() {
            (found, own.value) = (count, 0.0);
        }
        count += usize::from(own.is_free);
    });
    found
}

impl Grafter {
    pub fn new(wants_logs: bool) -> Self {
        Self { monomials: None, curves: None, scans: 0, wants_logs }
    }

    pub fn graft(
        &mut self,
        child: &mut Sum,
        pieces: &mut Pieces,
        sample: &Sample,
        fitter: &mut Fitter,
    ) -> Option<()> {
        let (place, lent, argument) =
            (pieces.place(child), pieces.borrowed(child), pieces.borrowed(child));
        let (site, mut host) = (child.site(place), None);
        // The new terms stand alone, share some factors, replace a term, or correct one.
        let carrier = match pieces.below(10) {
            0..3 => Vec::new(),
            3..5 => lent,
            5..8 if site.terms.len() > usize::from(place > 0) => {
                let mut factors = site.terms.remove(pieces.below(site.terms.len())).factors;
                match pieces.below(3) {
                    0 => factors.retain(|own| own.base.inner().is_none()),
                    1 => factors.retain(|own| own.power.is_unit()),
                    _ => factors.retain(|_| pieces.chance(0.75)),
                }
                factors
            }
            _ => {
                let factors = pieces.term(site).factors.clone();
                host = site.terms.iter().position(|own| own.factors == factors);
                factors
            }
        };
        let rows = sample.batches[0].y.len();
        let (count, kind) = ((LIBRARY_CELLS / rows).clamp(200, 600), pieces.below(100));
        let library = match kind {
            0..6 => {
                let is_own = !argument.is_empty() && pieces.chance(0.3);
                &Library::of_waves(
                    if is_own { argument } else { pieces.monomial() },
                    pieces,
                    sample,
                    fitter,
                )
            }
            6..52 => {
                self.scans += 1;
                self.curves.take_if(|_| self.scans.is_multiple_of(FRESH_SCANS));
                let logs = if self.wants_logs { 0.6 } else { 0.0 };
                self.curves
                    .get_or_insert_with(|| Library::of_curves(count, logs, pieces, sample, fitter))
            }
            _ => self
                .monomials
                .get_or_insert_with(|| Library::of_monomials(count, pieces, sample, fitter)),
        };
        // Several terms may be needed before any of them pays.
        let terms =
            if host.is_some() || kind < 52 { 1 } else { pieces.one_of(&[1, 1, 1, 2, 3, 5]) };
        for turn in 0..terms {
            if turn > 0 {
                fitter.fit(child, sample, Effort { steps: 1, ..Effort::QUICK })?;
            }
            let keeps_probe = host.is_none() && turn == 0 && pieces.chance(0.3);
            let probe = probe(child, place, carrier.clone());
            let (errors, slopes) = fitter.tangent(child, sample)?;
            let mut slopes = Vec::from_iter(slopes.chunks(rows));
            let carried = if keeps_probe { slopes[probe] } else { slopes.remove(probe) };
            let found = library.best(
                carried,
                &slopes,
                errors,
                pieces.one_of(&[0, 0, 0, 0, 0, 1, 1, 2, 4]),
            )?;

            let (site, new) = (child.site(place), Term::new(0.0, found.to_vec()));
            site.terms.truncate(site.terms.len() - usize::from(!keeps_probe));
            match (host, pieces.below(4)) {
                (Some(host), 0..2) => site.terms[host].factors.push(pieces.binomial(new)),
                (Some(host), 2) => {
                    site.terms[host].factors.push(Base::Call(Function::Exp, new.into()).to(1.0))
                }
                _ => site.terms.push(Term::new(0.0, [&carrier, found].concat())),
            }
        }
        Some(())
    }
}

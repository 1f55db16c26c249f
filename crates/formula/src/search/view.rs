//! Other targets with the same law. `1/y` makes a ratio a sum, and `log y` does so for a product.

use crate::{
    algebra::{Base, Factor, Function, Operator, Sum, Term},
    fit::Points,
};

/// What an island fits in place of the target.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum View {
    Plain,
    /// This power of the target, by its relative error.
    Power(f64),
    Log,
    Exp,
    Sine,
}

impl View {
    /// Those that suit the target, the more promising ones more than once, and the target's sign.
    pub fn all(points: &Points, operators: &[Operator]) -> (Vec<Self>, f64) {
        let has = |operator| operators.contains(&operator);
        // Noise may carry a few small values across zero.
        let positives = points.y.iter().filter(|&&y| y > 0.0).count() as f64 / points.len() as f64;
        let (sign, is_signed) =
            (if positives < 0.5 { -1.0 } else { 1.0 }, (positives - 0.5).abs() > 0.48);
        let is_within = |limit: f64| points.y.iter().all(|y| y.abs() <= limit);
        let offers = [
            (Self::Power(1.0), true),
            (Self::Plain, true),
            (Self::Log, is_signed && has(Operator::Call(Function::Exp))),
            (Self::Power(-1.0), is_signed && has(Operator::Div)),
            (Self::Power(2.0), is_signed && has(Operator::Sqrt)),
            (Self::Power(1.0), true),
            (Self::Plain, true),
            (Self::Power(-2.0), is_signed && has(Operator::Sqrt) && has(Operator::Div)),
            (
                Self::Sine,
                is_within(std::f64::consts::FRAC_PI_2) && has(Operator::Call(Function::Asin)),
            ),
            (Self::Exp, is_within(12.0) && has(Operator::Call(Function::Log))),
        ];
        (offers.into_iter().filter(|own| own.1).map(|own| own.0).collect(), sign)
    }

    /// The rows with this view's target. Each is weighed so that its error is much like a relative one.
    pub fn apply(self, points: &Points, sign: f64) -> Points {
        let mut sizes = Vec::from_iter(points.y.iter().map(|y| y.abs()));
        sizes.sort_unstable_by(f64::total_cmp);
        let usual = Some(sizes[sizes.len() / 2]).filter(|own| own.is_normal()).unwrap_or(1.0);
        let mut viewed = points.clone();
        for (y, weight) in viewed.y.iter_mut().zip(&mut viewed.weights) {
            let (signed, relative) = (sign * *y, (0.2 + y.abs() / usual).recip());
            let (value, slope) = match self {
                Self::Plain => continue,
                Self::Power(1.0) => (signed, relative),
                Self::Power(_) | Self::Log if signed <= 0.0 => (1.0, 0.0),
                Self::Power(power) => {
                    (signed.powf(power), relative * (signed / usual).powf(1.0 - power))
                }
                Self::Log => (signed.ln(), relative * signed / usual),
                Self::Exp => (y.exp(), (-*y).exp()),
                Self::Sine => (y.sin(), 1.0),
            };
            (*y, *weight) = (value, *weight * slope * slope);
        }
        viewed
    }

    /// About the size that a formula will have once it is undone.
    pub fn size(self, formula: &Sum) -> usize {
        let is_log = |term: &&Term| {
            matches!(&term.factors[..], [Factor { base: Base::Call(Function::Log, _), .. }])
        };
        let logs = if self == Self::Log { formula.terms.iter().filter(is_log).count() } else { 0 };
        formula.size().saturating_sub(3 * logs).max(1)
    }

    /// The formula for the target itself.
    pub fn undo(self, formula: Sum, sign: f64) -> Sum {
        let (weight, factor) = match self {
            Self::Plain => return formula,
            Self::Power(power) => (sign, Base::Group(formula).to(power.recip())),
            Self::Log => (sign, Base::Call(Function::Exp, formula).to(1.0)),
            Self::Exp => (1.0, Base::Call(Function::Log, formula).to(1.0)),
            Self::Sine => (1.0, Base::Call(Function::Asin, formula).to(1.0)),
        };
        Term::new(weight, vec![factor]).into()
    }
}

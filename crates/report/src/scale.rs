//! An axis: where values fall along it, and which are labelled.

use gumption_core::words::number;

#[derive(Debug, Clone, Copy)]
pub struct Scale {
    low: f64,
    high: f64,
    is_logarithmic: bool,
}

impl Scale {
    /// One that holds all these values, with a little room at each end.
    pub fn around(values: impl Iterator<Item = f64>, is_logarithmic: bool) -> Self {
        let values = values.map(|value| if is_logarithmic { value.log10() } else { value });
        let finite = values.filter(|value| value.abs() < 1e300);
        let [low, high] =
            finite.fold([f64::MAX, f64::MIN], |[low, high], v| [low.min(v), high.max(v)]);
        let [low, high] = if low <= high { [low, high] } else { [0.0, 1.0] };
        let is_flat = high - low <= 1e-9 * high.abs();
        let room = if is_flat { (0.05 * high.abs()).max(0.5) } else { 0.04 * (high - low) };
        // A logarithmic axis needs a whole decade, or it might have no label.
        let room = if is_logarithmic { room.max((1.1 - (high - low)) / 2.0) } else { room };
        Self { low: low - room, high: high + room, is_logarithmic }
    }

    /// How far along a value is, from 0 to 1.
    pub fn place(self, value: f64) -> f64 {
        let value = if self.is_logarithmic { value.max(f64::MIN_POSITIVE).log10() } else { value };
        ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0)
    }

    /// Up to about six round values, with their labels.
    pub fn ticks(self) -> Vec<(f64, String)> {
        let least = (self.high - self.low) / 6.0;
        let unit = 10f64.powf(least.log10().floor());
        let step = [1.0, 2.0, 5.0]
            .map(|own| own * unit)
            .into_iter()
            .find(|&step| step >= least)
            .unwrap_or(10.0 * unit);
        // Over few decades, half of one is about a factor of three.
        let step = match self.is_logarithmic {
            true if self.high - self.low < 3.0 => 0.5,
            true => step.ceil(),
            false => step,
        };
        let power =
            |place: f64| 10f64.powf(place.floor()) * if place.fract() == 0.0 { 1.0 } else { 3.0 };
        let places = ((self.low / step).ceil() as i64..=(self.high / step).floor() as i64)
            .take(12)
            .map(|at| at as f64 * step);
        let values = places.map(|place| if self.is_logarithmic { power(place) } else { place });
        let label = |value: f64| {
            let units = [(1e9, "G"), (1e6, "M"), (1e3, "k")].into_iter();
            let is_round = |unit: f64| {
                value.abs() >= unit
                    && (self.is_logarithmic || step >= unit / 2.0)
                    && value.abs() < 1e12
            };
            let (unit, suffix) = units.into_iter().find(|own| is_round(own.0)).unwrap_or((1.0, ""));
            format!("{}{suffix}", number(value / unit))
        };
        values.map(|value| (value, label(value))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(values: [f64; 2], is_logarithmic: bool) -> String {
        let ticks = Scale::around(values.into_iter(), is_logarithmic).ticks();
        ticks.into_iter().map(|tick| tick.1).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn labels_are_round_and_short() {
        assert_eq!(labels([0.0, 1.0], false), "0 0.2 0.4 0.6 0.8 1");
        assert_eq!(labels([2007.0, 2009.0], false), "2007 2007.5 2008 2008.5 2009");
        assert_eq!(labels([3e4, 4.6e5], false), "100k 200k 300k 400k");
        assert_eq!(labels([0.02, 3e3], true), "0.1 1 10 100 1k");
        assert_eq!(labels([0.02, 2.0], true), "0.03 0.1 0.3 1");
        assert_eq!(labels([f64::NAN, f64::INFINITY], false), labels([0.0, 1.0], false));
    }
}

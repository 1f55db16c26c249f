//! Cities, and the distances between them.
//!
//! Searches add whole numbers, so that no rounding can make them cycle. TSPLIB's distances are whole
//! already; any others are counted in units of about a million millionth of the longest.

use gumption_core::{Result, ensure};

pub(crate) const MOST_CITIES: usize = 2_000_000;
pub(crate) const LARGEST: f64 = 1e12;
/// The mean radius of the Earth, and the one that TSPLIB uses, in kilometres.
const RADIUS: f64 = 6371.0088;
const TSPLIB_RADIUS: f64 = 6378.388;
/// Up to this many cities, distances on a sphere are worked out once.
const MOST_TABULATED: usize = 1500;

/// The rules in capitals in TSPLIB's manual, and two that do not round.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Metric {
    Rounded,
    Ceiling,
    Manhattan,
    Maximum,
    Att,
    Geo,
    Straight,
    GreatCircle,
    Explicit,
}

/// A symmetric travelling salesman problem.
#[derive(Debug, Clone)]
pub struct Cities {
    pub(crate) metric: Metric,
    count: usize,
    /// Where each city is in space; empty for a matrix.
    pub(crate) points: Vec<[f64; 3]>,
    pub(crate) matrix: Vec<f64>,
    /// How many whole units make a distance of 1.
    pub(crate) scale: f64,
    /// Where each city is drawn, with `y` upwards; empty if that is not known.
    pub places: Vec<[f64; 2]>,
}

fn on_sphere([latitude, longitude]: [f64; 2]) -> [f64; 3] {
    [latitude.cos() * longitude.cos(), latitude.cos() * longitude.sin(), latitude.sin()]
}

/// A power of two, so that whole distances stay exact.
fn scale_for(longest: f64) -> f64 {
    (LARGEST / longest.max(1e-200)).log2().floor().exp2()
}

impl Cities {
    /// Points on a plane or in space, with straight distances.
    pub fn from_points(points: Vec<[f64; 3]>) -> Result<Self> {
        Self::new(Metric::Straight, points)
    }

    /// Latitudes and longitudes in degrees, with great-circle distances in kilometres.
    pub fn on_earth(degrees: &[[f64; 2]]) -> Result<Self> {
        for (number, [latitude, longitude]) in (1..).zip(degrees) {
            ensure!(
                latitude.abs() <= 90.0 && longitude.abs() <= 360.0,
                Input,
                "point {number} has latitude {latitude} and longitude {longitude}, which is not on Earth"
            );
        }
        Self::new(Metric::GreatCircle, degrees.iter().map(|&[a, b]| [a, b, 0.0]).collect())
    }

    /// The distance from each of `count` cities to each, row by row. The diagonal is ignored.
    pub fn from_matrix(count: usize, mut matrix: Vec<f64>) -> Result<Self> {
        ensure!(count > 0, Input, "there are no cities");
        ensure!(count.checked_mul(count) == Some(matrix.len()), Input, "the matrix is not square");
        matrix.iter_mut().step_by(count + 1).for_each(|own| *own = 0.0);
        for (a, b) in (0..count).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let [there, back] = [matrix[a * count + b], matrix[b * count + a]];
            let pair = || format!("the distance between cities {} and {}", b + 1, a + 1);
            ensure!(there.abs() <= LARGEST, Input, "{} is not a number within ±1e12", pair());
            ensure!(
                (there - back).abs() <= 1e-9 * there.abs(),
                Input,
                "{} is {back} one way and {there} the other; only symmetric problems are solved",
                pair()
            );
            matrix[b * count + a] = there;
        }
        let scale = scale_for(matrix.iter().fold(0.0, |most, own| own.abs().max(most)));
        Ok(Self {
            metric: Metric::Explicit,
            count,
            points: Vec::new(),
            matrix,
            scale,
            places: Vec::new(),
        })
    }

    pub(crate) fn new(metric: Metric, mut points: Vec<[f64; 3]>) -> Result<Self> {
        let count = points.len();
        ensure!(
            (1..=MOST_CITIES).contains(&count),
            Input,
            "there must be 1 to {MOST_CITIES} cities, and there are {count}"
        );
        let is_wild = |own: &[f64; 3]| !own.iter().all(|x| x.abs() <= LARGEST / 2.0);
        let wild = points.iter().position(is_wild).map_or(0, |at| at + 1);
        ensure!(
            wild == 0,
            Input,
            "point {wild} has a coordinate that is not a number within ±5e11"
        );
        let mut places = Vec::from_iter(points.iter().map(|&[x, y, _]| [x, y]));
        let is_round = matches!(metric, Metric::Geo | Metric::GreatCircle);
        if is_round {
            // TSPLIB writes degrees and minutes, and its published optima rest on its value of pi.
            #[allow(clippy::approx_constant)]
            let radians = |x: f64| match metric {
                Metric::Geo => 3.141_592 * (x.trunc() + 5.0 * x.fract() / 3.0) / 180.0,
                _ => x.to_radians(),
            };
            points = places.iter().map(|own| on_sphere(own.map(radians))).collect();
            let middle = places.iter().map(|own| own[0]).sum::<f64>() / count as f64;
            places.iter_mut().for_each(|own| *own = [own[1] * middle.to_radians().cos(), own[0]]);
        }
        let mut cities = Self { metric, count, points, matrix: Vec::new(), scale: 1.0, places };
        if matches!(metric, Metric::Straight | Metric::GreatCircle) {
            let reach = (0..count as u32).map(|own| cities.distance(0, own)).fold(0.0, f64::max);
            cities.scale = scale_for(2.0 * reach);
        }
        if is_round && count <= MOST_TABULATED {
            cities.matrix = cities.all_distances().collect();
        }
        Ok(cities)
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The distance between two cities, which are numbered from 0.
    #[inline]
    pub fn distance(&self, a: u32, b: u32) -> f64 {
        if !self.matrix.is_empty() {
            return self.matrix[a as usize * self.count + b as usize];
        }
        let (p, q) = (self.points[a as usize], self.points[b as usize]);
        let [x, y, z] = [p[0] - q[0], p[1] - q[1], p[2] - q[2]];
        let square = x * x + y * y + z * z;
        let whole = |x: f64| x as i64 as f64;
        let up = |x: f64| whole(x) + f64::from(whole(x) < x);
        let angle = || 2.0 * (0.5 * square.sqrt()).min(1.0).asin();
        match self.metric {
            Metric::Rounded => whole(square.sqrt() + 0.5),
            Metric::Ceiling => up(square.sqrt()),
            Metric::Manhattan => whole(x.abs() + y.abs() + z.abs() + 0.5),
            Metric::Maximum => whole(x.abs().max(y.abs()).max(z.abs()) + 0.5),
            Metric::Att => up((square / 10.0).sqrt()),
            Metric::Geo => whole(TSPLIB_RADIUS * angle() + f64::from(a != b)),
            Metric::GreatCircle => RADIUS * angle(),
            Metric::Straight | Metric::Explicit => square.sqrt(),
        }
    }

    pub(crate) fn all_distances(&self) -> impl Iterator<Item = f64> {
        let all = 0..self.count as u32;
        all.clone().flat_map(move |a| all.clone().map(move |b| self.distance(a, b)))
    }

    #[inline]
    pub(crate) fn cost(&self, a: u32, b: u32) -> i64 {
        (self.distance(a, b) * self.scale) as i64
    }

    /// The length of the closed tour through some cities.
    pub fn length(&self, order: &[u32]) -> f64 {
        order.iter().zip(order.iter().cycle().skip(1)).map(|(&a, &b)| self.distance(a, b)).sum()
    }
}

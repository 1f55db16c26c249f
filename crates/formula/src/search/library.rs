//! Candidate terms with their values, among which one scan finds those that would help most.
//!
//! This is a step of orthogonal matching pursuit (Pati and others, 1993) on the tangent of a
//! formula, so it serves inside brackets and functions too. Time O(terms · rows · constants).

use std::{collections::HashSet, hint::black_box};

use gumption_core::vectorized;
use gumption_numeric::vector::{add_scaled, dot, largest};

use super::pieces::Pieces;
use crate::{
    algebra::{Base, Factor, Function, Sum, Term},
    fit::{Fitter, Sample},
};

const LANES: usize = 16;
/// The vectors that are multiplied with a block of terms at once.
const AT_ONCE: usize = 4;
/// What a unit of size must gain, in the logarithm of the loss.
const PARSIMONY: f32 = 0.01;

#[derive(Default)]
pub(super) struct Library {
    products: Vec<Vec<Factor>>,
    /// The penalty on each for its size.
    handicaps: Vec<f32>,
    /// For each block of terms, row after row.
    cells: Vec<[f32; LANES]>,
    known: HashSet<[i32; 4]>,
}

impl Library {
    /// Powers of inputs, their products, and their squared differences.
    pub fn of_monomials(
        count: usize,
        pieces: &mut Pieces,
        sample: &Sample,
        fitter: &mut Fitter,
    ) -> Self {
        let (mut library, inputs) = (Self::default(), pieces.domains.len());
        let single = |input, power| Base::Input(input).to(power);
        let powers: &[f64] =
            if inputs > 8 { &[1., 2., -1.] } else { &[1., 2., -1., -2., 3., 0.5, 4., 5.] };
        let singles =
            powers.iter().flat_map(|&power| (0..inputs).map(move |own| vec![single(own, power)]));
        let pairs =
            (0..inputs).flat_map(|a| (0..a).map(move |b| vec![single(b, 1.0), single(a, 1.0)]));
        let gaps = pairs.clone().take(count / 4).map(|pair| {
            let terms =
                pair.into_iter().zip([1.0, -1.0]).map(|(own, sign)| Term::new(sign, vec![own]));
            vec![Base::Group(Sum { terms: terms.collect() }).to(2.0)]
        });
        for factors in
            [Vec::new()].into_iter().chain(singles).chain(pairs.take(count / 2)).chain(gaps)
        {
            library.add(factors, pieces, sample, fitter);
        }
        for _ in 0..(2 * count).min(12 * inputs.pow(3)) {
            if library.products.len() < count {
                library.add(pieces.monomial(), pieces, sample, fitter);
            }
        }
        library
    }

    /// Functions and brackets, some of them times a monomial. A share are logarithms of such.
    pub fn of_curves(
        count: usize,
        logs: f64,
        pieces: &mut Pieces,
        sample: &Sample,
        fitter: &mut Fitter,
    ) -> Self {
        let mut library = Self::default();
        for _ in 0..count.min(100 * pieces.domains.len().pow(2)) {
            let argument = pieces.monomial();
            let mut factors = vec![pieces.curve(argument)];
            if pieces.chance(logs) {
                let mut term = Term::new(1.0, factors);
                term.weight.value = fitter.values(&term.clone().into(), sample)[0].signum();
                factors = vec![Base::Call(Function::Log, term.into()).to(1.0)];
            } else if pieces.chance(0.2) {
                factors.extend(pieces.monomial());
            }
            library.add(factors, pieces, sample, fitter);
        }
        library
    }

    /// Waves of one argument over a range of frequencies, which least squares could not cross.
    pub fn of_waves(
        argument: Vec<Factor>,
        pieces: &mut Pieces,
        sample: &Sample,
        fitter: &mut Fitter,
    ) -> Self {
        let (mut library, mut term) = (Self::default(), Term::new(1.0, argument));
        let values = fitter.values(&term.clone().into(), sample);
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        let spread = values.iter().map(|own| (own - mean).abs()).sum::<f64>() / values.len() as f64;
        let step = pieces.one_of(&[0.2, 0.25, 0.4, 0.5]) / (spread + 0.3 * mean.abs());
        for turn in 1..=32 {
            term.weight.value = step * f64::from(turn);
            for function in [Function::Sin, Function::Cos] {
                library.add(
                    vec![Base::Call(function, term.clone().into()).to(1.0)],
                    pieces,
                    sample,
                    fitter,
                );
            }
        }
        library
    }

    fn add(&mut self, factors: Vec<Factor>, pieces: &Pieces, sample: &Sample, fitter: &mut Fitter) {
        let mut formula = Sum::from(Term::new(1.0, factors));
        let values = fitter.values(&formula, sample);
        let (scale, rows) = (largest(values).recip(), values.len());
        let print = [0, 1, 2, 3].map(|at| (values[at * rows / 4] * scale * 1e8) as i32);
        // Terms that are mostly zero cannot be told apart by a few rows.
        let is_new = print.contains(&0) || self.known.insert(print);
        if !scale.is_normal() || !is_new || !formula.keeps_to(&pieces.operators) {
            return;
        }
        let (block, lane) = (self.products.len() / LANES, self.products.len() % LANES);
        self.cells.resize((block + 1) * rows, [0.0; LANES]);
        for (cells, value) in self.cells[block * rows..].iter_mut().zip(values) {
            cells[lane] = (value * scale) as f32;
        }
        self.handicaps.push((PARSIMONY * formula.size() as f32).exp());
        self.products.push(formula.terms.swap_remove(0).factors);
    }

    /// The product that, times `carrier`, best explains what `slopes` cannot of `errors`.
    ///
    /// So many better ones are passed over as `rank` says.
    pub fn best(
        &self,
        carrier: &[f64],
        slopes: &[&[f64]],
        errors: &[f64],
        rank: usize,
    ) -> Option<&[Factor]> {
        let mut basis: Vec<Vec<f64>> = Vec::new();
        for slope in slopes {
            basis.extend(orthogonal(slope, &basis));
        }
        let (errors, carrier) = (orthogonal(errors, &basis)?, orthogonal(carrier, &[])?);
        let weighed =
            |own: &Vec<f64>| Vec::from_iter(own.iter().zip(&carrier).map(|(a, b)| (a * b) as f32));
        let mut vectors = Vec::from_iter([&errors].into_iter().chain(&basis).map(weighed));
        vectors.resize(vectors.len().next_multiple_of(AT_ONCE), vec![0.0; errors.len()]);
        let mut left = scan(&self.cells, &weighed(&carrier), &vectors);
        left.truncate(self.products.len());
        let mut order =
            Vec::from_iter(left.iter().zip(&self.handicaps).map(|(a, b)| a * b).enumerate());
        let rank = rank.min(order.len().checked_sub(1)?);
        let (_, (at, _), _) = order.select_nth_unstable_by(rank, |a, b| a.1.total_cmp(&b.1));
        Some(&self.products[*at])
    }
}

#[inline(always)]
fn added(mut sums: [f32; LANES], factor: f32, cells: &[f32; LANES]) -> [f32; LANES] {
    for lane in 0..LANES {
        sums[lane] += factor * cells[lane];
    }
    sums
}

vectorized! {
    /// The unit vector along what is left of `vector` beside an orthonormal basis.
    fn orthogonal(vector: &[f64], basis: &[Vec<f64>]) -> Option<Vec<f64>> {
        let (mut left, whole) = (vector.to_vec(), dot(vector, vector));
        for own in basis {
            let along = dot(own, &left);
            add_scaled(&mut left, -along, own);
        }
        let square = dot(&left, &left);
        left.iter_mut().for_each(|own| *own *= square.sqrt().recip());
        (square.is_normal() && square > 1e-14 * whole).then_some(left)
    }

    /// For each term, the share of the first vector that would remain. The others are the basis.
    fn scan(cells: &[[f32; LANES]], squares: &[f32], vectors: &[Vec<f32>]) -> Vec<f32> {
        let (rows, mut shares) = (squares.len(), Vec::new());
        for block in cells.chunks_exact(rows) {
            let (mut whole, mut along, mut explained) = ([0.0f32; LANES], [0.0; LANES], [0.0; LANES]);
            for (cells, &square) in block.iter().zip(squares) {
                whole = added(whole, square, &std::array::from_fn(|lane| cells[lane] * cells[lane]));
            }
            let whole = black_box(whole);
            for (turn, [a, b, c, d]) in vectors.as_chunks::<AT_ONCE>().0.iter().enumerate() {
                let [mut p, mut q, mut r, mut s] = [[0.0f32; LANES]; AT_ONCE];
                for ((((cells, &a), &b), &c), &d) in block.iter().zip(a).zip(b).zip(c).zip(d) {
                    (p, q) = (added(p, a, cells), added(q, b, cells));
                    (r, s) = (added(r, c, cells), added(s, d, cells));
                }
                // Hiding the sums keeps what follows from narrowing their loop.
                let sums = black_box([p, q, r, s]);
                if turn == 0 {
                    along = sums[0];
                }
                for sums in &sums[usize::from(turn == 0)..] {
                    for lane in 0..LANES {
                        explained[lane] += sums[lane] * sums[lane];
                    }
                }
            }
            shares.extend((0..LANES).map(|lane| {
                let new = whole[lane] - explained[lane];
                let share = (1.0 - along[lane] * along[lane] / new).max(1e-4);
                if new > 1e-5 * whole[lane] { share } else { f32::INFINITY }
            }));
        }
        shares
    }
}

//! The tables of an additive model, ready to be drawn.

use gumption_model::{
    Predictor,
    form::{Axis, Body, Cells, Term},
};
use serde::Serialize;

use crate::{Cell, Explainer};

/// One side of a [`Shape`]. Cells that no row like those of training falls in are left out.
#[derive(Debug, Clone, Serialize)]
pub struct Side {
    /// The column, or the part of a date.
    pub name: String,
    /// Each cell in short.
    pub labels: Vec<String>,
    /// For a number, the edges between the cells that follow any missing one.
    pub edges: Option<Vec<f64>>,
    /// Some usual values with their labels, from the lowest to the highest.
    #[serde(skip)]
    pub landmarks: Vec<(f64, Cell)>,
}

/// What one column, or one pair, adds to the scores.
#[derive(Debug, Clone, Serialize)]
pub struct Shape {
    /// Its one or two sides.
    pub sides: Vec<Side>,
    /// Each cell's points for each score; the last side's cells change fastest. Of two classes,
    /// they favour the positive one.
    pub points: Vec<Vec<f64>>,
}

impl Explainer<'_> {
    /// The one score of two classes favours the second, which need not be the positive one.
    pub(crate) fn sign(&self) -> f64 {
        let target = self.pipeline.target;
        if target.positive_class().is_some() && target.positive == 0 { -1.0 } else { 1.0 }
    }

    /// The shapes, the largest first, if the model is one of the additive family.
    pub fn shapes(&self) -> Vec<Shape> {
        let model =
            self.pipeline.only_model().filter(|model| model.learner().family() == "additive");
        let Some(Body::Terms(terms)) = model.and_then(|model| model.form()).map(|form| form.body)
        else {
            return Vec::new();
        };
        let shape = |term: &Term| {
            let Term::Table { axes, values } = term else { return None };
            let (sides, cells): (Vec<Side>, Vec<Vec<usize>>) =
                axes.iter().map(|axis| self.side(axis)).unzip();
            let places = axes.iter().zip(cells).fold(vec![0], |places, (axis, cells)| {
                let count = axis.cells.count();
                places
                    .iter()
                    .flat_map(|place| cells.iter().map(move |cell| place * count + cell))
                    .collect()
            });
            let scores = self.task().scores();
            let points = |place: usize| {
                values[place * scores..][..scores].iter().map(|own| self.sign() * own).collect()
            };
            Some(Shape { sides, points: places.into_iter().map(points).collect() })
        };
        terms.iter().filter_map(shape).collect()
    }

    fn side(&self, Axis { feature, cells }: &Axis) -> (Side, Vec<usize>) {
        let (input, conditions) =
            (&self.pipeline.encoder.inputs()[*feature], Self::cell_conditions(*feature, cells));
        let kept: Vec<usize> =
            (0..conditions.len()).filter(|&at| self.can_happen(&conditions[at])).collect();
        let edges = match cells {
            Cells::Edges(edges) if !input.is_nominal() => Some(edges.clone()),
            _ => None,
        };
        let label = |&at: &usize| match &edges {
            Some(_) if at == 0 => "missing".into(),
            Some(edges) if at <= edges.len() => format!("≤ {}", Cell::of(input, edges[at - 1])),
            Some(edges) => {
                edges.last().map_or("known".into(), |&edge| format!("> {}", Cell::of(input, edge)))
            }
            None => {
                self.usual_phrase(&conditions[at]).replacen(&format!("{} is ", input.name()), "", 1)
            }
        };
        let mut usual = Vec::from_iter(
            self.background.rows.iter().map(|row| row.get(*feature)).filter(|v| !v.is_nan()),
        );
        usual.sort_by(f64::total_cmp);
        let ends = usual.first().zip(usual.last());
        let landmarks =
            ends.iter().flat_map(|&(low, high)| [*low, low.midpoint(*high).round(), *high]);
        let landmarks = landmarks.map(|value| (value, Cell::of(input, value))).collect();
        (
            Side { name: input.name(), labels: kept.iter().map(label).collect(), edges, landmarks },
            kept,
        )
    }
}

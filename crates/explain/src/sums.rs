//! A sum of terms as lines of points.

use gumption_automl::Decision;
use gumption_core::words::{figure, number, signed};
use gumption_model::form::{Axis, Form, Scaling, Step, Term, linked};

use crate::{Explainer, Line, Readout};

/// A column whose centre is this many spreads from zero is measured from its centre.
const FAR: f64 = 10.0;

impl Explainer<'_> {
    pub(crate) fn write_sum(
        &self,
        learner: &'static str,
        form: &Form,
        terms: &[Term],
    ) -> Option<Readout> {
        let (target, width) = (self.pipeline.target, form.base.len());
        let sign = self.sign();
        let points = |values: &[f64]| Vec::from_iter(values.iter().map(|own| signed(sign * own)));
        let (mut base, mut lines) = (form.base.clone(), Vec::new());
        for term in terms {
            match term {
                Term::Line {
                    feature,
                    scaling: Scaling { tails: None, centre, factor, limits },
                    slopes,
                } if limits[1] >= 1e12 => {
                    let input = &self.pipeline.encoder.inputs()[*feature];
                    let slopes: Vec<f64> = slopes.iter().map(|slope| slope * factor).collect();
                    // Far from zero, a slope's four digits would not cancel against the start's.
                    let quantity = match centre * factor {
                        spreads if spreads < -FAR => {
                            format!("({} + {})", input.quantity(), number(-centre))
                        }
                        FAR.. => format!("({} − {})", input.quantity(), number(*centre)),
                        _ => {
                            base.iter_mut()
                                .zip(&slopes)
                                .for_each(|(base, slope)| *base -= slope * centre);
                            input.quantity()
                        }
                    };
                    let filled = self
                        .background
                        .has_gaps(*feature)
                        .then(|| format!(" (if missing, {})", number(*centre)));
                    let text = format!("× {quantity}{}", filled.unwrap_or_default());
                    lines.push(Line { depth: 0, text, cells: points(&slopes) });
                }
                Term::Table { axes, values } => {
                    let cells = self.cells_of(axes).into_iter().zip(values.chunks(width));
                    let cells = cells.filter(|own| own.1.iter().any(|&value| value != 0.0));
                    let cells = cells.filter_map(|(text, values)| {
                        Some(Line { depth: 1, text: text?, cells: points(values) })
                    });
                    let cells: Vec<Line> = cells.collect();
                    let names =
                        axes.iter().map(|axis| self.pipeline.encoder.inputs()[axis.feature].name());
                    let heading = Line {
                        depth: 0,
                        text: names.collect::<Vec<_>>().join(" with "),
                        cells: Vec::new(),
                    };
                    match &cells[..] {
                        [] => {}
                        [only] => lines.push(Line {
                            depth: 0,
                            text: format!("if {}", only.text),
                            ..only.clone()
                        }),
                        _ => lines.extend([heading].into_iter().chain(cells)),
                    }
                }
                // Bent lines are a design's inner working, and no easier to read than the data.
                Term::Line { .. } | Term::Curve { .. } => return None,
            }
        }
        lines.insert(0, Line { depth: 0, text: "to start with".into(), cells: points(&base) });
        let is_likeliest = *self.pipeline.decision == Decision::Likeliest;
        let (header, meaning) = match (form.link.first(), target.positive_class()) {
            (Some(Step::Softmax), _) => {
                let answer = match self.pipeline.decision {
                    Decision::Likeliest => "",
                    Decision::Cheapest(_) => " The answer is that of least expected cost.",
                    _ => " The answer favours the rarer classes.",
                };
                let meaning = "The class with most is the likeliest; they are log odds.";
                (target.classes.clone(), format!("{meaning}{answer}"))
            }
            (_, Some(class)) => {
                let rule = match is_likeliest {
                    true => "above 0, it is the likelier class".into(),
                    false => self.cut_off(&form.link),
                };
                (vec!["points".into()], format!("Their sum is the log odds of {class:?}: {rule}."))
            }
            _ => {
                (vec!["points".into()], format!("Their sum is the predicted `{}`.", target.column))
            }
        };
        Some(Readout {
            learner,
            caption: format!("Add up the points that apply. {meaning}"),
            header,
            lines,
        })
    }

    /// Where a threshold or costs turn the answer, in points for the positive class.
    fn cut_off(&self, link: &[Step]) -> String {
        let is_positive = |points: f64| {
            self.pipeline.decide(&linked(link, vec![self.sign() * points]))
                == Some(self.pipeline.target.positive)
        };
        let [mut low, mut high] = [-30.0, 30.0];
        let side = match (is_positive(low), is_positive(high)) {
            (false, false) => return "it is never the answer".into(),
            (true, true) => return "it is always the answer".into(),
            (false, true) => "above",
            (true, false) => "below",
        };
        while high - low > 1e-9 {
            let middle = f64::midpoint(low, high);
            *if is_positive(middle) == is_positive(high) { &mut high } else { &mut low } = middle;
        }
        format!("{side} {}, it is the answer", figure((low * 1e6).round() / 1e6))
    }

    /// The phrase for each cell of a table, unless no row like those of training falls there.
    fn cells_of(&self, axes: &[Axis]) -> Vec<Option<String>> {
        axes.iter().fold(vec![Some(String::new())], |before, Axis { feature, cells }| {
            let own = Self::cell_conditions(*feature, cells).into_iter();
            let own = Vec::from_iter(
                own.map(|own| self.can_happen(&own).then(|| self.usual_phrase(&own))),
            );
            let join = |before: &String, own: &String| {
                if before.is_empty() { own.clone() } else { format!("{before} and {own}") }
            };
            before
                .iter()
                .flat_map(|before| {
                    own.iter().map(move |own| Some(join(before.as_ref()?, own.as_ref()?)))
                })
                .collect()
        })
    }
}

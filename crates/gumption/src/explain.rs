//! A model's explanations: of itself, of one row, and of every row.

use std::borrow::Cow;

use gumption_automl::Validation;
use gumption_core::{
    Error, Result, Run, ensure,
    words::{counted, excerpt},
};
use gumption_explain::{
    Background, Cell, Contributions, Dependence, Explainer, GroupScores, Importance, Membership,
    Question, Readout, RowExplanation, Scale, Shape, Telling, Word,
};
use gumption_model::{Matrix, Readability, Target, metrics::Truth};
use serde::Serialize;

use crate::{Model, Predictions, Sample};

/// Fewer rows than this say too little about what is usual.
const FEWEST_TYPICAL_ROWS: usize = 10;
/// The columns whose partial dependence is given unless others are named.
const USUAL_DEPENDENCES: usize = 6;
const MOST_GROUPS: usize = 1000;

/// What a model as a whole does.
#[derive(Debug, Clone, Serialize)]
pub struct Explanation {
    /// What it predicts.
    pub target: Target,
    /// The rows that it was questioned on. If none, they were made up from each column's percentiles.
    pub rows: usize,
    /// Every column, the most important first. Made-up rows have no text, so they leave it out.
    pub importances: Vec<Importance>,
    /// How the mean prediction follows some columns.
    pub dependence: Vec<Dependence>,
    /// The words that speak most for each answer, if it reads text.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub words: Vec<Telling>,
    /// Its errors by groups.
    pub by: Vec<GroupScores>,
    /// The model itself, if it can be read whole.
    pub model: Option<Readout>,
    /// Its shapes, if it is an additive model.
    pub shapes: Vec<Shape>,
}

impl Explanation {
    /// Whether its importances are worth showing, as that of a lone text is not.
    pub fn ranks_columns(&self) -> bool {
        self.importances.len() > 1 || (self.words.is_empty() && !self.importances.is_empty())
    }

    /// What the importances mean.
    pub fn about_importances(&self) -> String {
        let unit =
            if self.target.classes.is_empty() { "the prediction" } else { "the probability" };
        let rows = if self.rows > 0 {
            "the rows"
        } else {
            "made-up rows, drawn from each column's percentiles"
        };
        format!("How far {unit} moves, on average, when a column is shuffled among {rows}.")
    }

    /// What its words are, and a row of text for each answer's.
    pub fn words_table(&self) -> (&'static str, Vec<Vec<String>>) {
        let row = |own: &Telling| {
            vec![own.answer.clone(), Word::labels(&own.words).collect::<Vec<_>>().join(", ")]
        };
        (
            "The common words that, each alone, speak most for an answer; the strongest first.",
            self.words.iter().map(row).collect(),
        )
    }
}

impl Model {
    /// What is usual in each column: as in training, or else as in some `typical` rows.
    fn background(&self, typical: Option<&Matrix>) -> Result<Cow<'_, Background>> {
        match (&self.0.background, typical) {
            (Some(own), _) => Ok(Cow::Borrowed(own)),
            (None, Some(x)) if x.rows() >= FEWEST_TYPICAL_ROWS => {
                Ok(Cow::Owned(Background::of(x, self.encoder())))
            }
            _ => Err(Error::Input(format!(
                "this model keeps no summary of its training data\n\
                 help: give it {FEWEST_TYPICAL_ROWS} or more typical rows, as the data or as the cases"
            ))),
        }
    }

    /// The same where the answer hardly depends on it.
    fn any_background(&self) -> Cow<'_, Background> {
        self.background(None).unwrap_or_else(|_| Cow::Owned(Background::unknown(self.encoder())))
    }

    /// Whether it is made of trees alone, whose contributions need no typical rows.
    pub fn is_trees(&self) -> bool {
        self.0.ensemble.models().all(|(.., model)| {
            model.has_form() && matches!(model.learner().family(), "boosting" | "forest" | "tree")
        })
    }

    /// Whether a person can read it whole; see [`Model::readout`].
    pub fn is_readable(&self) -> bool {
        self.pipeline()
            .only_model()
            .is_some_and(|model| model.learner().readability() == Readability::High)
    }

    /// The model written out, however long, if it is one tree, list of rules or sum of terms.
    pub fn readout(&self) -> Result<Readout> {
        Explainer::new(self.pipeline(), &self.any_background()).readout().ok_or_else(|| {
            Error::Input("this model is not one tree, list of rules or plain sum\nhelp: learn with --readable".into())
        })
    }

    /// Its shapes, the largest first, if it is an additive model.
    pub fn shapes(&self) -> Vec<Shape> {
        Explainer::new(self.pipeline(), &self.any_background()).shapes()
    }

    /// Importances, partial dependence on some `columns` or else the most important, and error rates
    /// by the sample's groups. If the run ends after the importances, dependences are left out.
    pub fn explain(
        &self,
        sample: Option<&Sample>,
        columns: &[String],
        run: &Run,
    ) -> Result<Explanation> {
        ensure!(
            sample.is_none_or(|sample| sample.rows() > 0),
            Input,
            "there are no rows to explain"
        );
        let background = self.background(sample.map(|sample| &sample.cases.x))?;
        let explainer = Explainer::new(self.pipeline(), &background);
        let mut wanted: Vec<usize> =
            columns.iter().map(|name| explainer.column(name)).collect::<Result<_>>()?;
        let by =
            sample.map(|sample| self.scores_by_groups(sample)).transpose()?.unwrap_or_default();
        let (x, y) =
            sample.map_or((background.rows(), &[][..]), |own| (&own.cases.x, &own.cases.y));
        let words = explainer.telling_words(run)?;
        let mut importances = explainer.importances(x, y, &run.share(0.6))?;
        let is_text = |name: &str| self.encoder().texts().any(|text| text.0 == name);
        importances.retain(|own| sample.is_some() || !is_text(&own.column));
        if wanted.is_empty() {
            let leading =
                importances.iter().take(USUAL_DEPENDENCES).filter(|own| own.importance > 0.0);
            wanted = leading.map(|own| explainer.column(&own.column)).collect::<Result<_>>()?;
        }
        Ok(Explanation {
            target: self.target().clone(),
            rows: sample.map_or(0, Sample::rows),
            importances,
            words,
            dependence: wanted
                .into_iter()
                .map_while(|column| explainer.dependences(x, column, run).ok())
                .flatten()
                .collect(),
            by,
            model: self.is_readable().then(|| explainer.readout()).flatten(),
            shapes: explainer.shapes(),
        })
    }

    fn scores_by_groups(
        &self,
        Sample { cases, by, ruled, .. }: &Sample,
    ) -> Result<Vec<GroupScores>> {
        if by.is_empty() {
            return Ok(Vec::new());
        }
        let (target, known) =
            (self.target(), || (0..cases.y.len()).filter(|&row| cases.y[row].is_finite()));
        let rows: Vec<u32> = known().map(|row| row as u32).collect();
        ensure!(!rows.is_empty(), Input, "error rates need rows with a known `{}`", target.column);
        let outputs = self.pipeline().outputs(&cases.x.select(&rows));
        let cells = Vec::from_iter(known().filter_map(|row| ruled.get(row).cloned()));
        let Predictions { outputs, decisions, .. } =
            self.obey(Predictions::new(target, self.decision(), outputs)?, &cells)?;
        let y = known().map(|row| cases.y[row]).collect();
        let truth = Truth::new(target.task(), target.positive, y, vec![1.0; rows.len()], None);
        let answers = Validation { truth, outputs, decisions };
        let scores = |(name, membership): &(String, Membership)| {
            let membership = match membership {
                Membership::Labels(all) => {
                    Membership::Labels(known().map(|row| all[row].clone()).collect())
                }
                Membership::Numbers(all) => {
                    Membership::Numbers(known().map(|row| all[row]).collect())
                }
            };
            let scores = GroupScores::new(name, &membership, &answers);
            let groups = scores.groups.len();
            ensure!(
                groups <= MOST_GROUPS,
                Input,
                "`{name}` has {groups} groups; the limit is {MOST_GROUPS}"
            );
            Ok(scores)
        };
        by.iter().map(scores).collect()
    }

    /// Why one row of a sample, counted from 0, gets its answer.
    ///
    /// It is compared with `cases`, or else those that the model keeps, or else the sample's others.
    pub fn explain_row(
        &self,
        sample: &Sample,
        row: usize,
        question: &Question,
        cases: Option<&Sample>,
        run: &Run,
    ) -> Result<RowExplanation> {
        let count = sample.rows();
        ensure!(
            row < count,
            Input,
            "there is no row {}: the data has {}",
            row as u128 + 1,
            counted(count, "row")
        );
        let source = cases.or(self.0.cases.is_none().then_some(sample));
        let given = cases.map(|cases| &cases.cases).or(self.0.cases.as_ref());
        let (cases, itself) = given.map_or((&sample.cases, Some(row)), |cases| (cases, None));
        let (background, x) =
            (self.background(Some(&cases.x))?, sample.cases.x.slice(row..row + 1));
        let cases = Some(cases).filter(|cases| cases.x.rows() > usize::from(itself.is_some()));
        let explainer = Explainer::new(self.pipeline(), &background).remembering(&self.0.memo);
        let mut found = explainer.row(&x, question, cases, itself, run)?;
        if !sample.texts.is_empty() {
            let texts = Vec::from_iter(sample.texts.iter().map(|own| own.get(row)));
            (found.words, found.without) = explainer.row_words(&x, &texts, run)?;
        }
        if let Some(judge) = &self.0.rules {
            let (cells, target) = (sample.ruled.get(row..=row).unwrap_or_default(), self.target());
            let learned = Predictions::new(target, self.decision(), self.pipeline().outputs(&x))?;
            if let Some((answer, own)) = self.overruling(learned, cells)? {
                (found.prediction, found.overruled) = (answer, Some(own));
            }
            // The search for another answer knows nothing of the rules.
            let is_free = judge.allowed(cells, target)?.iter().all(crate::Allowed::is_everything);
            let is_read = |name: &str| judge.columns.iter().any(|own| own.0 == name);
            found
                .counterfactual
                .take_if(|own| !is_free || own.changes.iter().any(|own| is_read(&own.column)));
            found.without.take_if(|_| !is_free || self.encoder().texts().any(|own| is_read(own.0)));
        }
        // Features keep too little of a text to show it.
        let show = |cell: &mut Cell, column: &str, sample: &Sample, row: usize| {
            let mut texts = self.encoder().texts().zip(&sample.texts);
            if let Some((_, texts)) = texts.find(|own| own.0.0 == column) {
                *cell = Cell::Label(excerpt(texts.get(row)));
            }
        };
        found
            .contributions
            .iter_mut()
            .for_each(|own| show(&mut own.value, &own.column, sample, row));
        for (case, source) in found.cases.iter_mut().filter_map(|case| Some((case, source?))) {
            case.cells
                .iter_mut()
                .for_each(|(column, cell)| show(cell, column, source, case.row - 1));
        }
        Ok(found)
    }

    /// What each of its encoder's columns adds to one output of every row: a class, or 0 for a value.
    ///
    /// Without one named, that is the positive class of two, or else each row's predicted class.
    /// Those are returned too. `cases` are as in [`Model::explain_row`].
    pub fn contributions(
        &self,
        sample: &Sample,
        output: Option<usize>,
        scale: Scale,
        cases: Option<&Sample>,
        run: &Run,
    ) -> Result<(Vec<usize>, Contributions)> {
        let (x, target) = (&sample.cases.x, self.target());
        let outputs = target.task().outputs();
        ensure!(
            output.is_none_or(|at| at < outputs),
            Usage,
            "the model has {}",
            counted(outputs, "output")
        );
        let wanted = match output.or((outputs <= 2).then_some(target.positive.min(outputs - 1))) {
            Some(output) => vec![output; x.rows()],
            None => self
                .decision()
                .decide(&self.pipeline().outputs(x), target.task())
                .into_iter()
                .map(|at| at as usize)
                .collect(),
        };
        let background = match self.is_trees() {
            true => self.any_background(),
            false => self.background(Some(&cases.unwrap_or(sample).cases.x))?,
        };
        let found = Explainer::new(self.pipeline(), &background)
            .remembering(&self.0.memo)
            .contributions(x, &wanted, scale, run)?;
        Ok((wanted, found))
    }
}

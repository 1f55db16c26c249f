//! Each reply is a class of a text machine.

use gumption_automl::{Fitted, Recipe};
use gumption_core::{Error, Result, Run, ensure};
use gumption_model::{
    Dataset, Encoder, Fold, Predictor, Signature, Task, TextUse, best_step, file,
};
use gumption_table::{Column, Table};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Example, USUAL_SLOPE};

const COLUMN: &str = "question";
/// What a reply's own words count for beside a question.
const REPLY_WEIGHT: f64 = 0.5;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Machine {
    encoder: Encoder,
    model: Fitted,
}

impl Machine {
    /// Learns from the examples but those `held` out, and returns the slope that suits those.
    pub fn fit(
        replies: &[String],
        examples: &[Example],
        held: &[u32],
        run: &Run,
    ) -> Result<(Self, f64)> {
        let own = examples.iter().map(|own| (&*own.question, own.reply, own.weight));
        let rows = Vec::from_iter(
            own.chain(replies.iter().zip(0..).map(|(text, at)| (&**text, at, REPLY_WEIGHT))),
        );
        // A reply is often a name such as `lost_card`.
        let texts = Column::texts(COLUMN, rows.iter().map(|row| row.0.replace('_', " ")));
        let encoder = Encoder::fit_with(&[&texts], TextUse::Weights, run).0;
        run.check()?;
        ensure!(encoder.has_text(), Input, "the questions have no words to learn from");
        let x = encoder.encode_within(&Table::new(vec![texts]).map_err(Error::Input)?, run)?.0;
        let signature =
            Signature { features: encoder.features(), task: Task::Classes(replies.len()) };
        let mut data = Dataset::new(x, rows.iter().map(|row| row.1 as f64).collect(), signature)?;
        (data.weights, data.terms) =
            (Some(rows.iter().map(|row| row.2).collect()), encoder.terms());
        // In a short list, a word that one question has is the best sign of it.
        data.terms.iter_mut().for_each(|terms| terms.fewest_rows = 1);
        let train =
            Vec::from_iter((0..rows.len() as u32).filter(|row| held.binary_search(row).is_err()));
        let mut fit =
            Recipe::TextSvm(Default::default()).fit(&Fold::new(&data, &train, held), run)?;
        if !held.is_empty() {
            fit.model.settle(best_step(&[&fit.curve]));
        }
        let slope =
            if let Fitted::TextSvm(model) = &fit.model { model.slope() } else { USUAL_SLOPE };
        Ok((Self { encoder, model: fit.model }, slope))
    }

    /// Each message's margin for each reply.
    pub fn margins(&self, messages: &[&str], run: &Run) -> Result<Vec<Vec<f64>>> {
        let Fitted::TextSvm(model) = &self.model else {
            return Err(file::damaged("it has no text machine"));
        };
        let x = self.encoder.encode_text(
            0,
            messages.iter().map(|own| own.replace('_', " ")).collect(),
            run,
        )?;
        let margins = (0..x.rows()).into_par_iter().map(|row| {
            match &model.scores(&x.slice(row..row + 1))[..] {
                &[second] => vec![-second, second],
                all => all.into(),
            }
        });
        Ok(margins.collect())
    }

    pub fn validate(&self, replies: usize) -> Result<()> {
        self.encoder.validate()?;
        let features = self.encoder.features();
        self.model.validate(&Signature { features, task: Task::Classes(replies) })
    }
}

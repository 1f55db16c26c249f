//! Learning from a table whose parts never meet: one search for each part, and the mean of them all.
//!
//! The parts agree on a schema ([`PartSchema::agree`]), then on an encoding ([`fit_part_encoder`],
//! [`Encoder::merge`]). Each is then a [`crate::Problem::with`] that encoding, and [`Model::bag`]
//! joins the results. Breiman (1999), "Pasting small votes for classification in large databases
//! and on-line".

use gumption_automl::{Choice, Decision, Member, Policy, Record};
use gumption_core::{Error, Result, Run, ensure};
use gumption_model::Encoder;
use gumption_table::{Kind, Schema, Table};
use serde::{Deserialize, Serialize};

use crate::{LearnOptions, Model, problem::fit_encoder};

/// What one part takes its columns to hold, and on how many cells it judges each.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PartSchema {
    schema: Schema,
    filled: Vec<usize>,
}

impl PartSchema {
    /// The view from one part.
    pub fn of(table: &Table) -> Self {
        let filled = table.columns().iter().map(|column| table.rows() - column.values.missing());
        Self { schema: Schema::of(table), filled: filled.collect() }
    }

    /// For each column, the meaning for which the most cells speak.
    pub fn agree(parts: &[Self]) -> Result<Schema> {
        let first = parts.first().ok_or_else(|| Error::Input("the table has no rows".into()))?;
        let names =
            |part: &'_ Self| Vec::from_iter(part.schema.columns.iter().map(|c| c.name.clone()));
        let are_alike = parts.iter().all(|part| names(part) == names(first));
        ensure!(are_alike, Input, "the parts of the table have different columns");
        let mut schema = first.schema.clone();
        for (at, column) in schema.columns.iter_mut().enumerate() {
            let views = parts.iter().map(|part| (&part.schema.columns[at], part.filled[at]));
            let support = |kind: Kind| -> usize {
                views.clone().filter(|view| view.0.kind == kind).map(|view| view.1).sum()
            };
            let best = views.clone().max_by_key(|view| (support(view.0.kind), view.1));
            *column = best.map_or_else(|| column.clone(), |view| view.0.clone());
        }
        Ok(schema)
    }
}

/// The encoding that one part would choose for itself.
pub fn fit_part_encoder(table: &Table, options: &LearnOptions) -> Result<Encoder> {
    Ok(fit_encoder(table, None, options, &Run::default())?.0)
}

impl Model {
    /// The weighted mean of models that share an encoding and a target.
    ///
    /// Temperatures and thresholds are averaged too.
    pub fn bag(parts: Vec<(Self, f64)>) -> Result<Self> {
        let total: f64 = parts.iter().map(|part| part.1).sum();
        ensure!(parts.iter().all(|part| part.1 > 0.0), Input, "every part needs some weight");
        let mut parts = parts.into_iter().map(|(model, weight)| (model.0, weight / total));
        let (mut bag, mut so_far) =
            parts.next().ok_or_else(|| Error::Input("there is no model to bag".into()))?;
        // Each part promised this of its own answers, and nothing was measured of their mean.
        let is_capped = |record: Record| matches!(record.policy, Policy::MaxFalsePositiveRate(_));
        let is_plain = |record: Record| record.choice == Choice::Ensemble && !is_capped(record);
        ensure!(
            serde_json::from_str(&bag.record).map_or(true, is_plain),
            Usage,
            "a bag of partitions cannot be a single model, or keep a cap on false positives"
        );
        bag.ensemble.members.iter_mut().for_each(|member| member.weight *= so_far);
        for (part, share) in parts {
            let is_alike = part.encoder == bag.encoder && part.target == bag.target;
            ensure!(is_alike, Input, "models to be bagged must share their encoding and target");
            so_far += share;
            bag.history = bag.history.zip(part.history).map(|(all, own)| all.joined(&own));
            let average = |mean: &mut f64, own: f64| *mean += share / so_far * (own - *mean);
            average(&mut bag.ensemble.sharpness, part.ensemble.sharpness);
            match (&mut bag.decision, part.decision) {
                (Decision::Weighted(means), Decision::Weighted(own)) => {
                    means.iter_mut().zip(own).for_each(|(mean, own)| average(mean, own));
                }
                (
                    Decision::Threshold { at_least: mean, .. },
                    Decision::Threshold { at_least, .. },
                ) => {
                    average(mean, at_least);
                }
                _ => {}
            }
            let scaled = |member: Member| Member { weight: member.weight * share, ..member };
            bag.ensemble.members.extend(part.ensemble.members.into_iter().map(scaled));
        }
        bag.ensemble.members.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        (bag.record, bag.recipe) = Default::default();
        Ok(Self(bag))
    }
}

#[cfg(test)]
mod tests {
    use gumption_automl::search;
    use gumption_model::Target;
    use gumption_table::Column;

    use super::*;
    use crate::Problem;

    fn part(towns: [&str; 2], offset: f64) -> Table {
        let x = Vec::from_iter((0..60).map(|row| offset + f64::from(row)));
        let y = x.iter().enumerate().map(|(row, x)| x + 20.0 * (row % 2) as f64).collect();
        let towns = Column::categories("town", (0..60).map(|row| towns[row % 2]));
        Table::new(vec![Column::numbers("x", x), towns, Column::numbers("y", y)]).unwrap()
    }

    #[test]
    fn a_bag_is_the_weighted_mean_of_its_parts() -> Result<()> {
        let parts = [part(["Gent", "Spa"], 0.0), part(["Mons", "Spa"], 30.0)];
        let options = LearnOptions { trials: Some(1), ..LearnOptions::new("y") };
        let schema = PartSchema::agree(&parts.each_ref().map(PartSchema::of))?;
        let encoders = parts.iter().map(|part| fit_part_encoder(part, &options));
        let encoder = Encoder::merge(encoders.collect::<Result<_>>()?, &schema);
        let learn = |part: &Table, encoder: Option<Encoder>| {
            let target = Target { column: "y".into(), classes: Vec::new(), positive: 0 };
            let problem = Problem::with(part.clone(), target, encoder, &options, &options.start())?;
            let mut planner = problem.planner(1, &options.start())?;
            search(&mut planner, &|_| {})?;
            Ok::<_, Error>(problem.finish(planner)?.model)
        };
        let (first, second) =
            (learn(&parts[0], Some(encoder.clone()))?, learn(&parts[1], Some(encoder))?);
        let bag = Model::bag(vec![(first.clone(), 1.0), (second.clone(), 3.0)])?;
        let bag = Model::from_bytes(&bag.to_bytes())?;
        for rows in &parts {
            let [a, b, mean] = [&first, &second, &bag].map(|model| model.predict(rows).unwrap());
            assert!(mean.unseen.is_empty());
            for (row, mean) in mean.outputs.iter().enumerate() {
                assert!((0.25 * a.outputs[row] + 0.75 * b.outputs[row] - mean).abs() < 1e-9);
            }
        }
        assert!(Model::bag(vec![(first, 1.0), (learn(&parts[1], None)?, 1.0)]).is_err());
        Ok(())
    }
}

//! A table made ready to learn from: its roles assigned, its rows chosen, its columns encoded.

mod columns;
mod finish;

use std::{sync::Arc, time::Duration};

use gumption_automl::{Limits, Planner, Policy, Request};
use gumption_core::{Error, Result, Run, ensure};
use gumption_explain::{Background, Cases};
use gumption_model::{
    Dataset, Encoder, Signature, Target, Task, TaskKind, folds::Structure, metrics::Metric, pick,
};
use gumption_read::column_not_found;
use gumption_table::{Column, ColumnSchema, Kind, Levels, Schema, Table};

use crate::{
    Breaches, Description, ExportFormat, LearnOptions, SetAside, describe, rules::Judge,
    suspects::Places, warnings::warnings,
};
pub(crate) use columns::{directions, fit_encoder, with_short_texts};

/// The most time that is set aside for a report.
const PAGE_TIME: Duration = Duration::from_secs(4);
/// DuckDB takes some seconds to plan a query with this many leaves and cells.
const MOST_SQL_PARTS: usize = 24_000;
/// Self-training takes up to so many rows, or as many as have a target.
const MOST_UNLABELLED: usize = 50_000;

/// What [`crate::learn`] does before and after the search, for those who run the trials themselves.
#[derive(Debug)]
pub struct Problem {
    options: LearnOptions,
    pub(crate) schema: Schema,
    pub(crate) encoder: Encoder,
    pub(crate) target: Target,
    data: Arc<Dataset<'static>>,
    description: Description,
    background: Background,
    cases: Option<Cases>,
    policy: Policy,
    /// Rows that take no part in the search.
    pub(crate) test: Vec<Table>,
    rows_without_target: usize,
    pub(crate) set_aside: Vec<SetAside>,
    places: Option<Places>,
    pub(crate) rules: Option<(Judge, Breaches)>,
    pub(crate) notes: Vec<String>,
    warnings: Vec<String>,
}

/// The column of this name, or an error that suggests a near one.
pub(crate) fn find<'a>(table: &'a Table, name: &str) -> Result<&'a Column> {
    table.column(name).ok_or_else(|| {
        let names: Vec<&str> = table.columns().iter().map(|column| column.name.as_str()).collect();
        Error::Input(column_not_found(name, &names))
    })
}

fn find_in<'a>(schema: &'a Schema, name: &str) -> Result<&'a ColumnSchema> {
    schema.columns.iter().find(|column| column.name == name).ok_or_else(|| {
        let names: Vec<&str> = schema.columns.iter().map(|column| column.name.as_str()).collect();
        Error::Input(column_not_found(name, &names))
    })
}

/// The cells at `rows` of a column that plays a `role`, each of which must be a valid number.
///
/// The file has `above` rows before this table.
pub(crate) fn numbers_at(
    table: &Table,
    above: usize,
    name: &str,
    role: &str,
    rows: &[u32],
    least: f64,
) -> Result<Vec<f64>> {
    let column = find(table, name)?;
    let not_numbers = || {
        Error::Input(format!(
            "the {role} column `{name}` must hold numbers, but is of kind {}\n\
             help: --kind \"{name}=number\" reads it as numbers",
            column.kind
        ))
    };
    let numbers = column.values.to_numbers().ok_or_else(not_numbers)?;
    let check = |&row: &u32| match numbers[row as usize] {
        number if number.is_finite() && number >= least => Ok(number),
        number => {
            let found = match number {
                _ if number.is_nan() => "missing".into(),
                _ if number.is_finite() => format!("{number}, and must be {least} or more"),
                _ => number.to_string(),
            };
            Err(Error::Input(format!(
                "the {role} in data row {} of `{name}` is {found}",
                above + row as usize + 1
            )))
        }
    };
    rows.iter().map(check).collect()
}

/// A number for each row's group. A row with no label is a group of its own.
fn group_numbers(levels: &Levels) -> Vec<u32> {
    let mut unlabelled = levels.names.len() as u32..;
    let number =
        |&code: &u32| if code == Levels::MISSING { unlabelled.next().unwrap_or(0) } else { code };
    levels.codes.iter().map(number).collect()
}

/// An even sample of the rows that have no class.
fn unlabelled_rows(table: &Table, y: &[f64], target: &Target) -> Option<Table> {
    let rows = Vec::from_iter((0..y.len() as u32).filter(|&row| y[row as usize].is_nan()));
    let stride = rows.len().div_ceil(MOST_UNLABELLED.max(y.len() - rows.len()));
    (stride > 0 && target.task() != Task::Regression)
        .then(|| table.select(&Vec::from_iter(rows.into_iter().step_by(stride))))
}

impl Problem {
    /// Checks the options against the table, and encodes it.
    pub fn new(table: Table, options: &LearnOptions, run: &Run) -> Result<Self> {
        ensure!(table.rows() > 0, Input, "the table has no rows");
        let metric = options.replay.as_ref().map(|record| record.metric).or(options.metric);
        let column = find(&table, &options.target)?;
        let implied = implied_task(metric, column);
        let target = Target::of(column, options.task.or(implied), options.positive.as_deref())?;
        Self::with(table, target, None, options, run)
    }

    /// As [`Problem::new`], with the classes, and perhaps the encoding, settled by the caller.
    pub fn with(
        table: Table,
        target: Target,
        shared: Option<Encoder>,
        options: &LearnOptions,
        run: &Run,
    ) -> Result<Self> {
        let table = with_short_texts(table, options)?;
        let y = target.encode(find(&table, &options.target)?)?;
        let (mut rules, mut doubts) = (None, Vec::new());
        if let Some(own) = &options.rules {
            ensure!(
                options.exportable.is_none(),
                Usage,
                "no export can carry rules; give --rules or --exportable"
            );
            let judge: Judge;
            (judge, doubts) = Judge::checked(own, &table, &target, run)?;
            let breaches = judge.breaches(&table, &y, &target, run)?;
            let is_capped = options.max_false_positive_rate.is_some();
            doubts.extend(is_capped.then(|| "the rules come first, so rows that they flag may break the cap on false positives".into()));
            rules = Some((judge, breaches));
        }
        let unlabelled = unlabelled_rows(&table, &y, &target);
        let labelled: Vec<u32> =
            (0..table.rows() as u32).filter(|&row| !y[row as usize].is_nan()).collect();
        if target.task() == Task::Regression {
            numbers_at(&table, 0, &options.target, "target", &labelled, f64::MIN)?;
        }
        let role = |name: &Option<String>, role, least| {
            name.as_ref()
                .map(|name| numbers_at(&table, 0, name, role, &labelled, least))
                .transpose()
        };
        let (weights, times) =
            (role(&options.weight, "weight", 0.0)?, role(&options.order_by, "order", f64::MIN)?);
        let groups = options.group.as_ref().map(|name| find(&table, name)).transpose()?;
        let ungrouped = groups.map_or(0, |column| column.values.missing());
        let mut notes =
            Vec::from_iter((ungrouped > 0).then(|| {
                format!("rows with no group, each taken as a group of its own: {ungrouped}")
            }));
        let groups =
            groups.map(|column| pick(&group_numbers(&column.values.to_levels()), &labelled));
        let y = pick(&y, &labelled);

        // From here on, a row is a place among the labelled rows.
        let (mut rows, mut test): (Vec<u32>, _) =
            ((0..labelled.len() as u32).collect(), Vec::new());
        if let Some(share) = options.holdout {
            ensure!(
                share > 0.0 && share < 1.0,
                Usage,
                "--holdout must be between 0 and 1, as in 0.2"
            );
            let structure = Structure {
                task: target.task(),
                y: &y,
                groups: groups.as_deref(),
                times: times.as_deref(),
            };
            let split = structure.holdout(&rows, share, &mut run.rng(2))?;
            test.push(table.select(&pick(&labelled, &split.validation)));
            let unused = rows.len() - split.train.len() - split.validation.len();
            notes.extend((unused > 0).then(|| format!("earlier rows left out because their groups go on into the rows held out: {unused}")));
            rows = split.train;
        }
        let (description, policy) = (describe(&table), policy(options, &target)?);
        let (mut schema, rows_without_target) = (Schema::of(&table), table.rows() - labelled.len());
        for column in &mut schema.columns {
            let mut read = rules.iter().flat_map(|own| &own.0.columns);
            column.spelling.is_ruled = read.any(|own| own.0 == column.name);
        }
        let table =
            if rows.len() == table.rows() { table } else { table.select(&pick(&labelled, &rows)) };

        let (encoder, set_aside) = fit_encoder(&table, unlabelled.as_ref(), options, run)?;
        let encoder = shared.unwrap_or(encoder);
        let signature = Signature { features: encoder.features(), task: target.task() };
        let mut data =
            Dataset::new(encoder.encode_within(&table, run)?.0, pick(&y, &rows), signature)?;
        if let Some(weights) = weights {
            data = data.weighted(pick(&weights, &rows))?;
        }
        data.groups = groups.map(|groups| pick(&groups, &rows));
        data.times = times.map(|times| pick(&times, &rows));
        data.monotone = directions(&schema, &encoder, &target, &options.monotone)?;
        data.terms = encoder.terms();
        if let Some(unlabelled) = &unlabelled {
            data.unlabelled = Some(encoder.encode_within(unlabelled, run)?.0);
            // The vocabulary has already counted its terms over more rows than a fit sees.
            data.terms.iter_mut().for_each(|terms| terms.fewest_rows = 1);
        }
        let places = (options.mislabelled > 0).then(|| Places::of(&table, pick(&labelled, &rows)));
        let warnings = [doubts, warnings(&table, &encoder, &target, &data, run)].concat();
        // Drift is measured against these rows, which takes all of them.
        let room =
            options.max_size.filter(|_| !options.updatable).map_or(usize::MAX, |most| most / 8);
        let background = Background::of(&data.x, &encoder).within(room);
        let cases = (options.keep_cases > 0)
            .then(|| Cases::sample(&data.x, &data.y, &pick(&labelled, &rows), options.keep_cases));
        run.check()?;
        let (options, data) = (options.clone(), Arc::new(data));
        Ok(Self {
            options,
            schema,
            encoder,
            target,
            data,
            description,
            background,
            cases,
            policy,
            test,
            rows_without_target,
            set_aside,
            places,
            rules,
            notes,
            warnings,
        })
    }

    /// What will be predicted.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// Keeps a column that the caller added, such as weights, out of the model's schema.
    pub fn leave_out(&mut self, name: &str) {
        self.schema.columns.retain(|column| column.name != name);
        self.set_aside.retain(|aside| aside.column != name);
        self.description.columns.retain(|column| column.name != name);
    }

    /// Adds rows on which to test the finished model.
    pub fn test_on(&mut self, table: Table) {
        self.test.push(table);
    }

    fn metric(&self) -> Metric {
        let replayed = self.options.replay.as_ref().map(|record| record.metric);
        replayed.or(self.options.metric).unwrap_or(Metric::usual(self.target.task())[0])
    }

    /// A planner for a search on this many threads.
    pub fn planner(&self, threads: usize, run: &Run) -> Result<Planner> {
        let LearnOptions { learners, settings, folds, trials, replay, .. } = self.options.clone();
        let (metric, positive) = (self.metric(), self.target.positive);
        let rows_to_predict = self.test.iter().map(Table::rows).sum();
        let for_sql =
            (self.options.exportable == Some(ExportFormat::Sql)).then_some(MOST_SQL_PARTS);
        let request = Request {
            metric,
            positive,
            choice: replay.as_ref().map_or(self.options.choice, |record| record.choice),
            policy: self.policy.clone(),
            needs_form: replay
                .as_ref()
                .map_or(self.options.exportable.is_some(), |record| record.needs_form),
            updatable: replay.as_ref().map_or(self.options.updatable, |record| record.updatable),
            terms_by: self.options.select_by,
            most_terms: self.options.terms,
            limits: Limits {
                parts: replay.as_ref().map_or(for_sql, |record| record.most_parts),
                bytes: self.options.max_size.map(|most| self.room_for_members(most)).transpose()?,
                seconds: self.options.max_latency.map(|own| own.as_secs_f64()),
            },
            learners,
            settings,
            folds,
            trials,
            replay,
            device: self.options.device,
            threads,
            rows_to_predict,
        };
        let for_page = |left: Duration| {
            if self.options.report { PAGE_TIME.min(left / 6) } else { Duration::ZERO }
        };
        let run = run.remaining().map_or(run.clone(), |left| run.within(left - for_page(left)));
        Planner::new(self.data.clone(), request, &run)
    }
}

/// The task that a metric shows a column of numbers to be for.
pub(crate) fn implied_task(metric: Option<Metric>, column: &Column) -> Option<TaskKind> {
    let is_for_numbers =
        metric.filter(|_| column.kind == Kind::Number)?.check(Task::Regression).is_ok();
    Some(if is_for_numbers { TaskKind::Regression } else { TaskKind::Multiclass })
}

pub(crate) fn policy(options: &LearnOptions, target: &Target) -> Result<Policy> {
    ensure!(
        options.exportable != Some(ExportFormat::Prolog),
        Usage,
        "--exportable takes onnx or sql\nhelp: for prolog, use --learners rules,tree"
    );
    Ok(match (options.max_false_positive_rate, &options.costs) {
        (Some(_), Some(_)) => {
            return Err(Error::Usage("give a cap on false positives or costs, not both".into()));
        }
        (Some(rate), None) => Policy::MaxFalsePositiveRate(rate),
        (None, Some(costs)) => Policy::Costs(costs.matrix(target)?),
        (None, None) => {
            options.replay.as_ref().map(|record| record.policy.clone()).unwrap_or_default()
        }
    })
}

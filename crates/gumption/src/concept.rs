//! Candidate elimination on a table: rows with a target are examples, and the rest are questions.

use std::path::Path;

use gumption_core::{Error, Result, Run, ensure};
use gumption_read::ReadOptions;
use gumption_rules::concept::{Attribute, Hypothesis, Verdict, VersionSpace};
use gumption_table::{Table, truth};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::{files::name_of, problem::find, read_table};

/// What a concept is learned from.
#[derive(Debug, Clone, Default)]
pub struct ConceptOptions {
    /// The column that says whether a row is a member.
    pub target: String,
    /// The label of members, unless it is a word for true.
    pub positive: Option<String>,
    /// Columns that are not attributes.
    pub ignore: Vec<String>,
    /// A column, one of its values or groups, and the group to which that belongs.
    pub hierarchy: Vec<[String; 3]>,
}

/// What a hypothesis asks of each attribute that it asks anything of; `None` has no members.
pub type Requirements = Option<Map<String, Value>>;

/// The state of a version space.
#[derive(Debug, Clone, Serialize)]
pub struct Boundaries {
    /// The most specific hypothesis, unless the space has collapsed.
    pub specific: Vec<Requirements>,
    /// The most general ones, unless they are too many to list.
    pub general: Option<Vec<Requirements>>,
    /// The number of hypotheses, if it can be counted.
    pub hypotheses: Option<u64>,
    /// The example whose answer would say most, if any would say anything.
    pub suggestion: Requirements,
    /// After a collapse, examples that contradict each other, counted from 0.
    pub conflict: Vec<usize>,
}

/// What a table's examples say.
#[derive(Debug, Clone, Serialize)]
pub struct Concept {
    /// The number of members, and of others, among the examples.
    pub examples: [usize; 2],
    /// The version space, with any conflict as rows counted from 1.
    #[serde(flatten)]
    pub boundaries: Boundaries,
    /// Each row without a target, counted from 1, and what the hypotheses say of it.
    pub answers: Vec<(usize, Verdict)>,
    /// The one of those rows whose answer would say most.
    pub ask_next: Option<usize>,
    /// Values of the hierarchy that no row has, which may be mistyped.
    pub notes: Vec<String>,
}

impl Boundaries {
    /// Works out all that can be said of a version space.
    pub fn of(space: &VersionSpace) -> Self {
        let named = |cells: Vec<Option<String>>| {
            let cells = space.attributes().zip(cells);
            Some(cells.filter_map(|(name, cell)| Some((name.into(), cell?.into()))).collect())
        };
        let requirements = |hypothesis| match hypothesis {
            Hypothesis::Nothing => None,
            Hypothesis::AllOf(cells) => named(cells),
        };
        Self {
            specific: space.specific().into_iter().map(requirements).collect(),
            general: space.general().ok().map(|all| all.into_iter().map(requirements).collect()),
            hypotheses: space.count().and_then(|count| count.try_into().ok()),
            suggestion: space.suggest().and_then(|suggestion| named(suggestion.example)),
            conflict: space.conflict().unwrap_or_default(),
        }
    }
}

/// Reads [`ConceptOptions::hierarchy`] from a table's `column`, `value` and `group`.
pub fn read_hierarchy(path: &Path) -> Result<Vec<[String; 3]>> {
    let table = read_table(
        path,
        &ReadOptions { header: Some(true), ..ReadOptions::default() },
        &Run::default(),
    )?
    .table;
    let wrong = |cause: &str| Error::Input(format!("{}: {cause}", name_of(path)));
    let levels = |name: &str| {
        let found = table.columns().iter().find(|own| own.name.eq_ignore_ascii_case(name));
        let absent =
            || wrong(&format!("it needs the columns column, value and group, and has no `{name}`"));
        found.map(|own| own.values.to_levels()).ok_or_else(absent)
    };
    let (a, b, c) = (levels("column")?, levels("value")?, levels("group")?);
    let row = |row: usize| Some([a.get(row)?, b.get(row)?, c.get(row)?].map(String::from));
    (0..table.rows())
        .map(|at| row(at).ok_or_else(|| wrong(&format!("data row {} has an empty cell", at + 1))))
        .collect()
}

/// Finds every conjunction of a table's columns that fits its examples.
pub fn concept(table: &Table, options: &ConceptOptions) -> Result<Concept> {
    let ConceptOptions { target, positive, ignore, hierarchy } = options;
    let labels = find(table, target)?.values.to_levels();
    ignore
        .iter()
        .chain(hierarchy.iter().map(|entry| &entry[0]))
        .try_for_each(|name| find(table, name).map(drop))?;
    let is_member = |label: &str| match positive {
        Some(positive) => {
            Some(label == positive || truth(label).is_some_and(|own| Some(own) == truth(positive)))
        }
        None => {
            truth(label).or(["-", "+"].iter().position(|&sign| sign == label).map(|at| at == 1))
        }
    };
    let is_known = positive.is_none()
        || labels.names.len() < 2
        || labels.names.iter().any(|label| is_member(label) == Some(true));
    ensure!(
        is_known,
        Usage,
        "no row of `{target}` is {:?}",
        positive.as_deref().unwrap_or_default()
    );

    let columns =
        table.columns().iter().filter(|own| own.name != *target && !ignore.contains(&own.name));
    let columns: Vec<_> = columns.map(|column| (&column.name, column.values.to_levels())).collect();
    ensure!(!columns.is_empty(), Input, "there is no column to learn from");
    let attributes = columns.iter().map(|(name, levels)| {
        let own = hierarchy.iter().filter(|entry| entry[0] == **name);
        let hierarchy = own.map(|[_, value, group]| (value.clone(), group.clone())).collect();
        Attribute { hierarchy, ..Attribute::new(name, &levels.names) }
    });
    let mut space = VersionSpace::new(&attributes.collect::<Vec<_>>())?;
    let cells = |row: usize| Vec::from_iter(columns.iter().map(|column| column.1.get(row)));
    let (mut examples, mut rows, mut questions) = ([0; 2], Vec::new(), Vec::new());
    for row in 0..table.rows() {
        let Some(label) = labels.get(row) else {
            questions.push(row);
            continue;
        };
        let unclear = || {
            Error::Usage(format!(
                "`{target}` holds {label:?}, which is neither yes nor no\nhelp: name the members' label with --positive"
            ))
        };
        let is_member = is_member(label).ok_or_else(unclear)?;
        space.add(&cells(row), is_member)?;
        examples[usize::from(!is_member)] += 1;
        rows.push(row + 1);
    }
    let mut boundaries = Boundaries::of(&space);
    boundaries.conflict.iter_mut().for_each(|example| *example = rows[*example]);
    let answers = questions.iter().map(|&row| Ok((row + 1, space.classify(&cells(row))?)));
    let best = space.choose(&Vec::from_iter(questions.iter().map(|&row| cells(row))))?;
    let is_known = |column: &String, value: &String| {
        columns.iter().any(|own| own.0 == column && own.1.names.contains(value))
            || hierarchy.iter().any(|[other, _, group]| other == column && group == value)
    };
    let unseen = hierarchy.iter().filter(|[column, value, _]| !is_known(column, value));
    let notes = unseen.map(|[column, value, _]| {
        format!("the hierarchy has {value:?}, which no row has in `{column}`")
    });
    Ok(Concept {
        notes: notes.collect(),
        examples,
        boundaries,
        answers: answers.collect::<Result<_>>()?,
        ask_next: best.map(|best| questions[best.0] + 1),
    })
}

//! Which column of a planner's table says what.

use std::{collections::HashSet, str::FromStr};

use gumption_core::{
    Error, Result,
    words::{choices, listed},
};
use gumption_table::Table;

use super::{TableOptions, cells, mentions};
use crate::schedule::Unit;

/// What a column says of each task.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A short name by which other rows can refer to it.
    Id,
    /// Its name.
    Task,
    /// The job whose steps, of which it is one, follow one another.
    Job,
    /// Its place among the steps of its job.
    Step,
    /// Its outline level or its dotted code, which shows the summary that it belongs to.
    Outline,
    /// How long it takes.
    Duration,
    /// The unit of its duration.
    Unit,
    /// Whether it takes no time.
    Milestone,
    /// The tasks that it waits for.
    Predecessors,
    /// The tasks that wait for it.
    Successors,
    /// How long it waits after its predecessors.
    Lag,
    /// Which ends its links join, as `SS`.
    Link,
    /// Who and what it needs.
    Resources,
    /// How much it needs of each resource.
    Amount,
    /// How much there is of each of its resources.
    Capacity,
    /// Its earliest start.
    Earliest,
    /// Its latest finish.
    Deadline,
}

/// The role's own name, and then the headers that have it, best first, without spaces or plurals.
/// Roles are given out in this order.
const HEADERS: [(Role, &str, &str); 17] = [
    (
        Role::Predecessors,
        "predecessors",
        "predecessor immediatepredecessor predecessorid predecessortask predecessoractivity pred dependson dependentupon dependenton dependency dependencie depend dep after prerequisite prereq precedence precededby precedingtask precedingactivity blockedby follow waitsfor",
    ),
    (
        Role::Successors,
        "successors",
        "successor immediatesuccessor succ before block followedby precede",
    ),
    (Role::Job, "job", "job jobid jobno jobnumber jobname workorder"),
    (
        Role::Id,
        "id",
        "id taskid activityid # no nr number taskno tasknumber code activitycode key ref wbs uniqueid",
    ),
    (
        Role::Task,
        "task",
        "taskname task activityname activity name operation step title job item workitem description taskdescription activitydescription summary",
    ),
    (
        Role::Step,
        "step",
        "seq sequence seqno sequenceno sequencenumber step stepno stepnumber opno operationno operationnumber order",
    ),
    (Role::Outline, "outline", "outlinelevel indentlevel outlinenumber outline wbs wbscode"),
    (
        Role::Duration,
        "duration",
        "duration dur taskduration estimatedduration estduration plannedduration expectedduration originalduration processingtime length time estimatedtime expectedtime timerequired estimate estimated est _ effort",
    ),
    (Role::Unit, "unit", "unit timeunit durationunit"),
    (Role::Milestone, "milestone", "milestone ismilestone"),
    (Role::Lag, "lag", "lag"),
    (
        Role::Link,
        "link",
        "linktype dependencytype predecessortype relationshiptype relationtype relationship relation link type",
    ),
    (
        Role::Resources,
        "resources",
        "resource resourcename resourcesneeded resourceneeded resourcesrequired resourcerequired requiredresource machine equipment room crew worker operator people staff assignedto assigned assignee who person",
    ),
    (Role::Amount, "amount", "amount resourceamount demand usage unit quantity qty"),
    (Role::Capacity, "capacity", "capacity capacitie resourcecapacity maxunit"),
    (
        Role::Earliest,
        "earliest",
        "earlieststart earliest earlieststartdate earlieststarttime notbefore startnoearlierthan startafter release releasedate releasetime availablefrom ready readydate",
    ),
    (
        Role::Deadline,
        "deadline",
        "deadline deadlinedate due duedate duetime dueby latestfinish latestfinishdate latestend finishby mustfinishby finishnolaterthan",
    ),
];

/// These name someone who does the work only if no other column does.
const OWNERS: &str = "owner taskowner responsible team";

impl FromStr for Role {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let found = HEADERS.iter().find(|own| own.1.eq_ignore_ascii_case(word));
        let names = || HEADERS.map(|own| own.1).join(", ");
        found.map(|own| own.0).ok_or_else(|| format!("`{word}` is not one of {}", names()))
    }
}

/// A column as text.
#[derive(Debug)]
pub struct Field {
    pub name: String,
    /// The name without case, spaces, units or plural.
    pub stem: String,
    /// The unit that its header names.
    pub unit: Option<Unit>,
    pub role: Option<Role>,
    pub cells: Vec<String>,
}

impl Field {
    fn new(name: &str, cells: Vec<String>) -> Self {
        let mut spaced = String::new();
        for (letter, before) in name.chars().zip([' '].into_iter().chain(name.chars())) {
            spaced.extend((letter.is_uppercase() && before.is_lowercase()).then_some(' '));
            spaced.extend(letter.to_lowercase());
        }
        let spaced = spaced.replace("(s)", if spaced.contains(" (s)") { "(sec)" } else { "s" });
        let words = |text: &str| {
            let all = text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
            Vec::from_iter(all.map(str::to_owned))
        };
        let unit = words(&spaced).iter().find_map(|word| word.parse().ok());
        let is_aside = |word: &String| {
            word.parse::<Unit>().is_ok() || ["in", "of", "working"].contains(&&**word)
        };
        let outside = words(spaced.split(['(', '[']).next().unwrap_or_default());
        let stem = String::from_iter(outside.into_iter().filter(|word| !is_aside(word)));
        let stem = match &*stem {
            "" if name.trim() == "#" => "#",
            "" | "no" | "number" | "work" if unit.is_some() => "_",
            "wbs" => "wbs",
            stem => stem.strip_suffix('s').unwrap_or(stem),
        };
        let cells = cells.iter().map(|cell| cells::tidy(cell)).collect();
        Self { name: name.into(), stem: stem.into(), unit, role: None, cells }
    }

    pub fn filled(&self) -> impl Iterator<Item = (usize, &str)> {
        self.cells.iter().map(String::as_str).enumerate().filter(|cell| !cells::is_blank(cell.1))
    }
}

/// The table, with a role for each column that has one.
#[derive(Debug)]
pub struct Sheet<'a> {
    pub file: &'a str,
    /// Where each row was below the header, from 1, before any were dropped.
    pub numbers: Vec<usize>,
    pub fields: Vec<Field>,
}

impl<'a> Sheet<'a> {
    pub fn new(table: &Table, file: &'a str, options: &TableOptions) -> Result<Self> {
        let field = |own: &gumption_table::Column| {
            Field::new(&own.name, own.written(|number| number.to_string()))
        };
        let mut sheet = Self {
            file,
            numbers: (1..=table.rows()).collect(),
            fields: table.columns().iter().map(field).collect(),
        };
        sheet.drop_empty_rows();
        let repeated = sheet.resolve_dittos();
        for (role, name) in options.columns.iter().filter(|told| !told.1.is_empty()) {
            let at = sheet.position(name).ok_or_else(|| {
                let names = Vec::from_iter(sheet.fields.iter().map(|own| &*own.name));
                Error::Input(format!("{file} has no column `{name}`\n{}", choices(name, &names)))
            })?;
            sheet.fields[at].role = Some(*role);
        }
        for (role, _, headers) in HEADERS {
            if options.columns.iter().all(|told| told.0 != role) {
                sheet.assign(role, headers);
                if role == Role::Resources && sheet.field(role).is_none() {
                    sheet.assign(role, OWNERS);
                }
            }
        }
        for (name, _) in &options.capacities {
            if let Some(at) = sheet.position(name) {
                sheet.fields[at].role.get_or_insert(Role::Resources);
            }
        }
        let absent =
            match [Role::Duration, Role::Task, Role::Id, Role::Job].map(|role| sheet.field(role)) {
                [None, ..] => "duration",
                [_, None, None, None] => "task",
                _ => return sheet.check_cells(&repeated).map(|()| sheet),
            };
        let names = listed(sheet.fields.iter().map(|own| format!("`{}`", own.name)));
        Err(Error::Input(format!(
            "{file} has no {absent} column among {names}\nhelp: name it, as in --column {absent}=NAME"
        )))
    }

    fn position(&self, name: &str) -> Option<usize> {
        let exact = self.fields.iter().position(|own| own.name == name);
        exact.or_else(|| {
            self.fields.iter().position(|own| cells::plain(&own.name) == cells::plain(name))
        })
    }

    fn assign(&mut self, role: Role, headers: &str) {
        let has_links = self.field(Role::Predecessors).or(self.field(Role::Successors)).is_some();
        let has_jobs = self.field(Role::Job).is_some();
        let suits = |field: &Field| match role {
            _ if field.role.is_some() => false,
            Role::Unit => field.filled().all(|cell| cell.1.parse::<Unit>().is_ok()),
            Role::Job => {
                let mut seen = HashSet::new();
                !has_links
                    && (field.filled().any(|cell| !seen.insert(cell.1)) || field.heads_groups())
            }
            Role::Step => {
                has_jobs
                    && field.filled().next().is_some()
                    && field.filled().all(|cell| cell.1.parse::<f64>().is_ok())
            }
            Role::Link => {
                has_links
                    && field.filled().any(|(_, cell)| {
                        cells::items(cell)
                            .into_iter()
                            .any(|item| mentions::kind(&cell[item]).is_some())
                    })
            }
            _ => true,
        };
        for header in headers.split(' ') {
            for field in self.fields.iter_mut().filter(|own| own.stem == header && suits(own)) {
                field.role = Some(role);
                if !matches!(role, Role::Predecessors | Role::Successors | Role::Resources) {
                    return;
                }
            }
        }
    }

    pub fn rows(&self) -> usize {
        self.numbers.len()
    }

    pub fn all(&self, role: Role) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(move |own| own.role == Some(role))
    }

    pub fn field(&self, role: Role) -> Option<&Field> {
        self.all(role).next()
    }

    /// A row's cell, unless there is no such column or the cell says nothing.
    pub fn cell(&self, role: Role, row: usize) -> Option<&str> {
        self.field(role).map(|own| &*own.cells[row]).filter(|cell| !cells::is_blank(cell))
    }

    pub fn name(&self, row: usize) -> Option<String> {
        let written =
            |role| self.field(role).map(|own| &*own.cells[row]).filter(|own| !own.is_empty());
        let own = written(Role::Task).or_else(|| written(Role::Id));
        match (written(Role::Job), own) {
            (Some(job), Some(own)) => Some(format!("{job}: {own}")),
            (job, own) => job.or(own).map(Into::into),
        }
    }

    pub fn error(&self, row: usize, cause: impl std::fmt::Display) -> Error {
        let name = self.name(row).map_or(String::new(), |name| format!(" (`{name}`)"));
        Error::Input(format!(
            "{}: row {} below the header{name}: {cause}",
            self.file, self.numbers[row]
        ))
    }

    /// Names the columns that play no part, in case one was meant to.
    pub fn note(&self) -> Option<String> {
        let unused =
            self.fields.iter().filter(|own| own.role.is_none() && own.filled().next().is_some());
        let names = Vec::from_iter(unused.map(|own| format!("`{}`", own.name)));
        (!names.is_empty()).then(|| {
            format!(
                "not used: {}; --column ROLE=NAME or --capacity NAME=N brings a column in",
                listed(names.into_iter())
            )
        })
    }
}

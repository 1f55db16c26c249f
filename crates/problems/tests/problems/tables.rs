//! Tables as planners write them.

use gumption_core::Run;
use gumption_problems::schedule::{Role, Schedule, TableOptions, Unit, Week};

use crate::{read_table, solved, starts};

pub fn schedule(text: &str, options: &TableOptions) -> Schedule {
    solved(
        &read_table(text, options).unwrap_or_else(|error| panic!("{text}: {error}")).0,
        1,
        &Run::default(),
    )
}

pub fn plain(text: &str) -> Schedule {
    schedule(text, &TableOptions::default())
}

fn with_capacity(name: &str, capacity: f64) -> TableOptions {
    TableOptions { capacities: vec![(name.into(), capacity)], ..TableOptions::default() }
}

#[test]
fn predecessors_may_be_written_in_many_ways() {
    for text in [
        "Task | Duration | Predecessors\nDig | 2\nOrder | 3\nPour | 1 | Dig, Order",
        "ACTIVITY | Days | Depends on\nDig | 2 | -\nOrder | 3 | none\nPour | 1 | dig;ORDER;",
        "# | taskName | Est. duration | Immediate predecessor(s)\n1 | a | 2 | 0\n2 | a | 3\n3 | b | 1 | 1.0 2",
        "name | time | after\nDig, level | 2\nCut and bend | 3\nPour | 1 | Cut and bend, Dig, level",
        "name | time | after\nDig | 2\nOrder | 3\nPour | 1 | Dig and Order",
        "name | time | deps\nDig | 2 | []\nOrder | 3 | []\nPour | 1 | [\"Dig\", \"Order\"]",
        "id | duration | successors\nA | 2 | C\nB | 3 | C\nC | 1",
        "id | duration | Pred 1 | Pred 2\nA | 2\nB | 3\nC | 1 | A | B",
        "id | duration | after\n1.1 | 2\n1.10 | 3\n2 | 1 | 1.10",
        "id | duration | after\n1 | 2\n2 | 3\n3 | 1 | 1FS+1, 2SS+2, 2FF",
        "id | duration | after\n1 | 2\n2 | 3\n3 | 1 | 1FS+50%",
        "id | duration | after\n甲 | 2\n乙 | 3\n丙 | 1 | 甲、乙",
        "job | machine | time\nA | 1 | 2\nB | 2 | 3\nB | 3 | 1",
        "id | duration | after | lag\n1 | 2\n2 | 3\n3 | 1 | 1 | 1",
    ] {
        assert_eq!(starts(&plain(text)), [0.0, 0.0, 3.0], "{text}");
    }
}

#[test]
fn amounts_may_be_written_in_many_ways() {
    let makespan =
        |text: &str, options: &TableOptions| schedule(text, options).objective.unwrap().0;
    for two in [
        "2 fitters",
        "Fitters: 2",
        "fitter x2",
        "2x fitter",
        "fitter*2",
        "fitter (2)",
        "fitter[200%]",
        "fitter, fitter",
    ] {
        let text =
            format!("task | duration | resources\na | 4 | {two}\nb | 4 | fitter\nc | 4 | fitter");
        assert_eq!(
            [3.0, 4.0].map(|most| makespan(&text, &with_capacity("fitter", most))),
            [8.0, 4.0],
            "{two}"
        );
    }
    for (text, expected) in [
        ("task | duration | crew | amount | capacity\na | 4 | x | 2 | 3\nb | 4 | x | 2", 8.0),
        ("task | duration | who\na | 4 | Ann[50%]\nb | 4 | ann 50%", 4.0),
        ("task | duration | who\na | 4 | Ann and Bo\nb | 4 | Bo", 8.0),
        (
            "task | duration | who\na | 4 | William\nb | 4 | Williams\nc | 4 | Health and Safety",
            4.0,
        ),
        (
            "task | duration | machine | operator\na | 4 | 1 | Ann\nb | 4 | 2 | Bo\nc | 4 | 2 | Ann",
            8.0,
        ),
        ("task | duration | resource | owner\na | 4 | Saw 1 | Ann\nb | 4 | Saw 2 | Ann", 4.0),
    ] {
        assert_eq!(makespan(text, &TableOptions::default()), expected, "{text}");
    }
    assert_eq!(
        makespan("task | duration | Cranes\na | 4 | 2\nb | 4 | 1", &with_capacity("cranes", 2.0)),
        8.0
    );
}

#[test]
fn fractions_and_units_add_up_exactly() {
    let chain = |header: &str, cells: &[&str], options: &TableOptions| {
        let rows = cells.iter().enumerate().map(|(at, cell)| format!("\nt{at} | {cell} | Ann"));
        let found = schedule(&format!("task | {header} | who{}", String::from_iter(rows)), options);
        (found.objective.unwrap().0, found.unit)
    };
    let usual = &TableOptions::default();
    assert_eq!(chain("duration", &["0.1", "0,2", "1 1/2", "½"], usual), (2.3, None));
    assert_eq!(chain("duration", &["0.333333333333"; 3], usual), (1.0, None));
    assert_eq!(
        chain("duration", &["1w", "2 days?", "1 d", "4 hrs", "milestone", "0"], usual),
        (8.5, Some("days"))
    );
    assert_eq!(chain("Duration (min)", &["30", "1h 15m", "0:45"], usual), (150.0, Some("minutes")));
    let shifts = TableOptions {
        unit: Some(Unit::Hours),
        week: Week { hours_per_day: 24.0, days_per_week: 7 },
        ..usual.clone()
    };
    assert_eq!(chain("duration", &["2", "1 week"], &shifts), (170.0, Some("hours")));
    let (_, notes) = read_table("task | duration\na | 0.12345678\nb | 50000", usual).unwrap();
    assert!(notes[0].starts_with("times are rounded"), "{notes:?}");
}

#[test]
fn dates_skip_weekends_and_deadlines_include_their_day() {
    // The 7th is a Thursday.
    let text = "task | days | after | not before | due\na | 2 | | Mar 7\nb | 3 | a | | Mar 13\nend | 0 | b";
    let dates = |found: Schedule| {
        Vec::from_iter(
            found
                .tasks
                .into_iter()
                .flat_map(|own| [own.start_date, own.finish_date])
                .map(|own| own.unwrap()[8..].to_owned()),
        )
    };
    assert_eq!(dates(plain(text)), ["07", "08", "11", "13", "13", "13"]);
    let daily = TableOptions {
        week: Week { days_per_week: 7, ..Week::default() },
        ..TableOptions::default()
    };
    assert_eq!(dates(schedule(text, &daily))[2..4], ["09", "11"]);
    assert_eq!(
        dates(plain(&text.replace("a | 2", "a | 1.5")))[1..4],
        ["08 13:00", "08 13:00", "13 13:00"]
    );
    let conflict = plain(&text.replace("Mar 13", "Mar 12")).conflict.unwrap();
    assert_eq!(
        conflict.requirements,
        [
            "`b` cannot start until `a` (takes 2 days) finishes.",
            "`b` (takes 3 days) must finish by 2030-03-12; work begins on 2030-03-07."
        ]
    );
}

#[test]
fn columns_can_be_named_and_unused_ones_are_noted() {
    let text = "Was | Dauer | Team | Notes\na | 2 | x | first\nb | 3 | x";
    let columns = vec![
        (Role::Task, "was".into()),
        (Role::Duration, "Dauer".into()),
        (Role::Resources, String::new()),
    ];
    let options = TableOptions { columns, ..TableOptions::default() };
    assert_eq!(starts(&schedule(text, &options)), [0.0, 0.0]);
    assert!(read_table(text, &options).unwrap().1[0].starts_with("not used: `Team`, `Notes`"));
}

#[test]
fn the_steps_of_a_job_follow_their_numbers() {
    let found = plain(
        "Job | Operation | Machine | Time\nA | 20 | M2 | 2\nA | 10 | M1 | 3\nB | 10 | M2 | 4",
    );
    assert_eq!((&*found.tasks[0].task, starts(&found)), ("A: 20", vec![4.0, 0.0, 0.0]));
}

#[test]
fn critical_tasks_lead_to_the_end_by_links_and_resources() {
    let found =
        plain("task | duration | after | who\na | 2\nb | 3 | a | Ann\nc | 1 | a | Ann\nd | 1");
    assert_eq!(
        Vec::from_iter(found.tasks.iter().map(|own| own.critical)),
        [true, true, true, false]
    );
}

#[test]
fn faults_name_their_row() {
    for (text, cause) in [
        (
            "task | duration | after\nDig | 2\nPour | 1 | Digg",
            "plan.csv: row 2 below the header (`Pour`): `Digg` in column `after` is no task of the table\nhelp: did you mean `Dig`?",
        ),
        ("task | duration | after\na | 2\nb | 1 | 7", "add an ID column"),
        (
            "id | duration | after\n1 | 2\n2 | 1\n3 | 1\n4 | 1 | 1-3",
            "`1-3` in column `after` is no task",
        ),
        ("task | duration | after\na | 2\na | 1\nb | 1 | a", "could be row 1 or row 2"),
        ("task | duration | after\na | 2 | a", "is this task itself"),
        ("task | duration\na | soon", "(`a`): `soon` is not a length of time"),
        ("task | duration\na | 1,500", "--decimal"),
        ("task | duration\na | inf", "`inf` is not a length of time"),
        ("task | duration\na | -1", "cannot be negative"),
        ("task | duration\na | 1\nb", "row 2 below the header (`b`): it has no duration"),
        ("task | duration\na | 4h\nb | 2", "(`b`): a time here has no unit"),
        ("task | duration\n | 1", "the task has no name"),
        ("task | cost\na | 1", "no duration column among `task`, `cost`"),
        ("task | duration | due\na | 1 | TBD", "`TBD` in column `due` is neither a date nor"),
        ("task | duration | due\na | 1 | Mar 4", "--start"),
        ("task | duration | workers\na | 1 | 3", "--capacity \"workers=6\""),
        ("task | duration | who\na | 1 | Ann or Bo", "looks like a choice"),
        (
            "task | duration | who | capacity\na | 1 | x | 2\nb | 1 | x | 3",
            "capacity of 3 here, but of 2 in row 1",
        ),
    ] {
        let message = read_table(text, &TableOptions::default()).unwrap_err().to_string();
        assert!(message.contains(cause), "{text}: {message}");
    }
    let misspelt =
        read_table("task | duration | who\na | 1 | fitter", &with_capacity("fiter", 2.0));
    assert!(misspelt.unwrap_err().to_string().contains("did you mean `fitter`?"));
}

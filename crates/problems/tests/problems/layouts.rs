//! Tables as spreadsheets and planning programs lay them out.

use gumption_problems::schedule::{Plan, Role, TableOptions, is_job_shop};

use crate::{
    read_table, starts,
    tables::{plain, schedule},
};

fn notes(text: &str) -> String {
    read_table(text, &TableOptions::default()).unwrap().1.join("\n")
}

fn starting(start: &str) -> TableOptions {
    TableOptions { start: Some(start.into()), ..TableOptions::default() }
}

#[test]
fn summaries_pass_links_and_dates_to_their_tasks() {
    for text in [
        "WBS | task | days | after | release\n1 | P | 9\n1.1 | a | 5\n1.2 | b | 2\n2 | Q | | 1\n2.1 | R | 4 | | 6\n2.1.1 | c | 4\n2.2 | d | 1",
        "ID | task | days | after | release | Outline Level\n1 | P | 9 | | | 1\n2 | a | 5 | | | 2\n3 | b | 2 | | | 2\n4 | Q | 4 | 1 | | 1\n5 | R | 4 | | 6 | 2\n6 | c | 4 | | | 3\n7 | d | 1 | | | 2",
    ] {
        assert_eq!(starts(&plain(text)), [0.0, 0.0, 6.0, 5.0], "{text}");
        assert!(notes(text).contains("taken as summaries"));
    }
    let due = "WBS | days | due\n1 | 1 | 4\n1.1 | 5";
    assert!(plain(due).conflict.is_some());
    let flat =
        TableOptions { columns: vec![(Role::Outline, String::new())], ..TableOptions::default() };
    assert_eq!(starts(&schedule(due, &flat)), [0.0, 0.0]);
}

#[test]
fn totals_are_not_tasks() {
    for (rows, tasks) in [
        ("a | 2\nb | 3\nTotal days | 5", 2),
        ("a | 2\nb | 3\nProject total: | 5", 2),
        ("Total | 5\na | 2\nb | 3", 2),
        ("a | 2\nb | 3\nSubtotal | 5\nc | 1\nSubtotal | 1\nGrand total | 6", 3),
        ("a | 2\nb | 3\nTotal station survey | 5", 3),
        ("a | 2\nb | 3\nCheck total | 1", 3),
    ] {
        assert_eq!(plain(&format!("task | days\n{rows}")).tasks.len(), tasks, "{rows}");
    }
}

#[test]
fn links_may_be_spread_over_columns_and_rows() {
    for (text, last) in [
        ("job | operation | time\nJ | a | 3\n | b | 2\nK | c | 1\n | d | 1", 1.0),
        ("job | operation | time\nJ | a | 3\n〃 | b | 2", 3.0),
        ("job | seq | operation | time\nJ | 10 | a | 3\nJ | 9 | b | 2", 0.0),
        ("id | days | predecessor | type | lag\n1 | 5\n2 | 5 | 1 | SS | 1", 1.0),
        ("id | days | after | link type\n1 | 5\n2 | 2 | 1 | Finish-to-Finish", 3.0),
        ("id | days | after | lag\n1 | 2\n2 | 4\n3 | 1 | 1,2 | 1,2", 6.0),
        ("id | days | after | lag\n1 | 2\n2 | 4\n3 | 1 | 1;2 | 1,5", 5.5),
        ("id | duration | after\nA-1 | 5d\nA-2 | 3d | A-1: SS 2", 2.0),
        ("id | duration | after\nA1 | 5d\nA2 | 3d | A1: FS -1 d", 4.0),
        ("task | duration | after\na | 2d\n\nb | 3d | 1\nc | ~1d | 3FS +1d", 6.0),
    ] {
        assert_eq!(starts(&plain(text)).last(), Some(&last), "{text}");
    }
    assert!(notes("task | days | after\na | 2\nb | 3 | 1").contains("numbers refer to rows"));
}

#[test]
fn only_real_people_are_shared() {
    for (people, makespan) in [
        (["TBD", "tbd"], 2.0),
        (["Unassigned", "Unassigned"], 2.0),
        (["Ann, none", "Bo, none"], 2.0),
        (["Smith, John; Crane", "Smith, Mary"], 2.0),
        (["Ann; Crane", "Ann, Bo"], 4.0),
    ] {
        let text = format!("task | days | who\na | 2 | {}\nb | 2 | {}", people[0], people[1]);
        assert_eq!(plain(&text).objective.unwrap().0, makespan, "{text}");
    }
    assert!(notes("task | days | who\na | 2 | Smith, John").contains("are `Smith`, `John`"));
}

#[test]
fn times_are_those_of_the_clock_on_the_wall() {
    let begins = |cell: &str, start| {
        let found = schedule(&format!("task | hours | release\na | 2 | {cell}"), &starting(start));
        found.tasks[0].start_date.clone().unwrap()
    };
    assert_eq!(begins("11:30", "Mar 4"), "2030-03-04 11:30");
    assert_eq!(begins("Mar 4 13:00+02:00", "Mar 4"), "2030-03-04 13:00");
    assert_eq!(begins("0", "Mar 4 06:00"), "2030-03-04 06:00");
    let conflict = |cell: &str| {
        let found = schedule(&format!("task | hours | due\na | 4 | {cell}"), &starting("Mar 4"));
        found.conflict.unwrap().requirements.concat()
    };
    assert!(conflict("11:00").contains("by 2030-03-04 11:00; work"));
    assert!(conflict("Mar 4 08:30").contains("the last working time before `Mar 4 08:30`"));
    assert_eq!(starts(&plain("task | hours | release\na | 1 | 2:30\nb | 1 | 36:00")), [2.5, 36.0]);
}

#[test]
fn what_cannot_be_carried_is_refused_by_name() {
    for (text, cause) in [
        (
            "task | days | due\na | 1\n\nb | 3 | #REF!",
            "row 3 below the header (`b`): column `due` holds the spreadsheet error `#REF!`",
        ),
        ("task | days | who\na | 1 | #N/A", "spreadsheet error `#N/A`"),
        ("task | hours | due\na | 4 | 11:00", "a time of day, but the plan has no dates"),
        ("task | hours | release | due\na | 4 | Mar 4 10:00+01:00 | Mar 5 10:00Z", "two zones"),
        ("WBS | days | who\n1 | 5 | Ann\n1.1 | 5", "a summary cannot hold resources"),
        ("WBS | days | after\n1 | 5\n1.1 | 5\n2 | 1 | 1SS", "from a summary's finish"),
        ("WBS | days | after\n1 | 5\n1.1 | 5 | 1", "one of its own tasks"),
        (
            "id | days | after\n1 | 5\n2 | 1 | 1FS+2 edays",
            "`+2 edays` in column `after` is not a lag",
        ),
        ("task | days | who\na | 2 | Ann\n〃 | 〃 | Bo", "give each task one row"),
    ] {
        let message = read_table(text, &TableOptions::default()).unwrap_err().to_string();
        assert!(message.contains(cause), "{text}: {message}");
    }
    for (text, kind) in [
        ("2 2 1.5\n2 1 1 3 2 1 2 2 4\n2 1 2 2 1 1 4", "is a flexible job shop"),
        ("jobs, machines :\n3 2 87 12 12\nprocessing times :\n5 8 1\n7 3 2", "is a flow shop"),
    ] {
        assert!(is_job_shop(text));
        assert!(Plan::from_job_shop(text, "f", None).unwrap_err().to_string().contains(kind));
    }
}

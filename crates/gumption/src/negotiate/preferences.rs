//! A scoring sheet: a row for each option of each issue, and a column of points for each party.

use foldhash::{HashMap, HashSet};
use gumption_core::{Error, Result, ensure};
use gumption_negotiate::{Dispute, Issue, Party};

use super::sheet::{Sheet, key, plain, whole};

const ISSUES: [&str; 2] = ["issue", "topic"];
const OPTIONS: [&str; 6] = ["option", "alternative", "choice", "level", "outcome", "value"];
const WEIGHTS: [&str; 2] = ["weight", "importance"];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Setting {
    Reservation,
    Discount,
    Deadline,
    Tactic,
}

/// A row with no option may be a setting. With one, `discount` or `deadline` is an issue like any other.
fn setting(row: &[String]) -> Option<Setting> {
    match &*plain(&row[0]) {
        _ if !row[1].is_empty() => None,
        "reservation" | "reservationvalue" | "batna" | "walkaway" => Some(Setting::Reservation),
        "discount" | "discountfactor" => Some(Setting::Discount),
        "deadline" | "round" => Some(Setting::Deadline),
        "tactic" | "strategy" => Some(Setting::Tactic),
        _ => None,
    }
}

pub(super) fn describes(sheet: &Sheet) -> bool {
    sheet.find(&ISSUES).is_some()
}

pub(super) fn dispute(sheet: Sheet, notes: &mut Vec<String>) -> Result<Dispute> {
    let option = OPTIONS.iter().find_map(|&name| sheet.find(&[name]));
    let keys = sheet
        .find(&ISSUES)
        .zip(option)
        .ok_or_else(|| Error::Input("a table of issues needs a column `option`".into()))?;
    let sheet = sheet.keyed(&<[usize; 2]>::from(keys))?;
    ensure!(
        sheet.find(&WEIGHTS).is_none(),
        Input,
        "weights are each party's own\nhelp: give each issue a row whose option is `weight`"
    );
    let numbers = sheet.numbers(2, |row, _| setting(row) == Some(Setting::Tactic), notes)?;
    let party = |name: &String| Party { name: name.clone(), ..Party::default() };
    let (mut issues, mut parties) =
        (Vec::<Issue>::new(), Vec::from_iter(sheet.header[2..].iter().map(party)));
    ensure!(!parties.is_empty(), Input, "there is no column of points\nhelp: give each party one");
    let (mut places, mut seen, mut settings) =
        (HashMap::default(), HashSet::default(), HashSet::default());
    let (mut current, mut weights) = (None, Vec::new());
    for (at, (row, numbers)) in sheet.rows.iter().zip(numbers.chunks(parties.len())).enumerate() {
        let (cells, option) = (&row[2..], &row[1]);
        let is_heading = cells.iter().all(String::is_empty)
            && sheet.rows.get(at + 1).is_some_and(|next| next[0].is_empty() && !next[1].is_empty());
        if let Some(setting) = setting(row).filter(|_| !is_heading) {
            ensure!(settings.insert(setting), Input, "`{}` is given twice", row[0]);
            for ((party, cell), &number) in
                parties.iter_mut().zip(cells).zip(numbers).filter(|own| !own.0.1.is_empty())
            {
                match setting {
                    Setting::Reservation => party.reservation = Some(number),
                    Setting::Discount => party.discount = Some(number),
                    Setting::Deadline => {
                        party.deadline = Some(whole(number, "deadline", &party.name)?)
                    }
                    Setting::Tactic => party.tactic = Some(cell.parse()?),
                }
            }
            current = None;
            continue;
        }
        // An issue is often written only beside its first option, or above it.
        if !row[0].is_empty() {
            current = Some(*places.entry(key(&row[0])).or_insert_with(|| {
                issues.push(Issue { name: row[0].clone(), options: Vec::new() });
                parties.iter_mut().for_each(|party| party.points.push(Vec::new()));
                issues.len() - 1
            }));
        }
        if option.is_empty() && cells.iter().all(String::is_empty) {
            continue;
        }
        let at =
            current.ok_or_else(|| Error::Input(format!("the option `{option}` has no issue")))?;
        let issue = &mut issues[at];
        ensure!(
            !option.is_empty(),
            Input,
            "a row of `{}` has no option\nhelp: the rows that need none are reservation, discount, deadline and tactic",
            issue.name
        );
        ensure!(
            seen.insert((at, key(option))),
            Input,
            "`{}` has the option `{option}` twice",
            issue.name
        );
        if let Some(lacking) = numbers.iter().position(|own| own.is_nan()) {
            return Err(Error::Input(format!(
                "`{}` has no number for `{}`, `{option}`",
                parties[lacking].name, issue.name
            )));
        }
        if WEIGHTS.contains(&&*key(option)) {
            weights.push((at, numbers));
        } else {
            issue.options.push(option.clone());
            parties
                .iter_mut()
                .zip(numbers)
                .for_each(|(party, &points)| party.points[at].push(points));
        }
    }
    if let Some(at) =
        (0..issues.len()).find(|&at| !weights.is_empty() && !weights.iter().any(|own| own.0 == at))
    {
        return Err(Error::Input(format!(
            "`{}` has no weight, and other issues have",
            issues[at].name
        )));
    }
    for (at, weights) in weights {
        for (party, weight) in parties.iter_mut().zip(weights) {
            party.points[at].iter_mut().for_each(|points| *points *= weight);
        }
    }
    let dispute = Dispute { issues, parties };
    dispute.check().map(|()| dispute)
}

//! Who and what each task needs: `Ann`, `2 fitters`, `fitters: 2` or `Ann[50%]`.

use std::collections::{HashMap, HashSet};

use gumption_core::{
    Error, Result, ensure,
    words::{choices, listed, number},
};

use super::{
    Role, TableOptions, cells,
    columns::{Field, Sheet},
};
use crate::schedule::plan::{Plan, Resource};

/// Amounts are first counted in these parts of a unit.
const PARTS: f64 = 6000.0;
const MOST: f64 = 100_000.0;
const NOBODY: [&str; 8] =
    ["unassigned", "not assigned", "tbd", "tba", "tbc", "nobody", "no one", "?"];

#[derive(Debug)]
struct Need {
    row: usize,
    name: String,
    amount: Option<f64>,
    capacity: Option<f64>,
}

fn amount(text: &str, options: &TableOptions) -> Option<f64> {
    let (text, whole) = text.trim().strip_suffix('%').map_or((text, 1.0), |own| (own, 100.0));
    cells::number(text, options.decimal_comma).map(|own| own / whole)
}

/// An item's name, and its amount if it gives one. A number after a mere space is part of the name.
fn split<'a>(item: &'a str, options: &TableOptions) -> (&'a str, Option<f64>) {
    let leading = item.split_once(' ').map(|(count, name)| {
        (
            name.strip_prefix("x ").or(name.strip_prefix("× ")).unwrap_or(name),
            count.trim_end_matches(['x', '×']),
        )
    });
    let forms = [
        item.strip_suffix([']', ')']).and_then(|own| own.rsplit_once(['[', '('])),
        item.rsplit_once([':', '=', '*', '×']),
        item.rsplit_once(" x"),
        item.rsplit_once(' ').filter(|_| item.ends_with('%')),
        item.split_once(['*', '×']).map(|(count, name)| (name, count)),
        leading,
    ];
    let named = forms.into_iter().flatten().filter(|own| !own.0.trim().is_empty());
    let mut counted =
        named.filter_map(|(name, count)| Some((name.trim(), Some(amount(count, options)?))));
    counted.next().unwrap_or((item, None))
}

/// Whether a column is itself a resource, and its cells are amounts.
fn holds_amounts(field: &Field, options: &TableOptions) -> bool {
    let has_capacity =
        options.capacities.iter().any(|told| cells::plain(&told.0) == cells::plain(&field.name));
    let is_numbers = field.filled().all(|cell| amount(cell.1, options).is_some());
    has_capacity
        || is_numbers
            && ["resource", "crew", "worker", "people", "staff"]
                .iter()
                .any(|own| field.stem.contains(own))
}

fn needs(sheet: &Sheet, options: &TableOptions) -> Result<Vec<Need>> {
    let figure = |row: usize, text: &str| {
        amount(text, options).ok_or_else(|| sheet.error(row, format!("`{text}` is not an amount")))
    };
    // One figure for all of a row's resources, or one for each.
    let beside = |role: Role, row: usize, at: usize, count: usize| {
        let Some(cell) = sheet.cell(role, row) else { return Ok(None) };
        match &cells::items(cell)[..] {
            items if items.len() == count && count > 1 => figure(row, &cell[items[at].clone()]),
            _ => figure(row, cell),
        }
        .map(Some)
    };
    let mut needs = Vec::new();
    for field in sheet.all(Role::Resources) {
        let is_amounts = holds_amounts(field, options);
        let by_commas = field.filled().all(|cell| !cell.1.contains(';'));
        for (row, cell) in field.filled() {
            let items = match is_amounts {
                true => vec![(&*field.name, Some(figure(row, cell)?))],
                false => Vec::from_iter(
                    cells::items_parted(cell, by_commas)
                        .into_iter()
                        .map(|own| split(&cell[own], options)),
                ),
            };
            for (at, &(name, own)) in items.iter().enumerate() {
                if cells::is_blank(name) || NOBODY.contains(&&*cells::plain(name)) {
                    continue;
                }
                let amount =
                    if own.is_some() { own } else { beside(Role::Amount, row, at, items.len())? };
                let capacity = beside(Role::Capacity, row, at, items.len())?;
                if let Some(odd) =
                    amount.into_iter().chain(capacity).find(|own| !(0.0..=MOST).contains(own))
                {
                    return Err(
                        sheet.error(row, format!("an amount must be 0 to {MOST}, not {odd}"))
                    );
                }
                let is_number = name.parse::<f64>().is_ok_and(f64::is_finite);
                let name = if is_number {
                    format!("{} {}", field.name, cells::plain(name))
                } else {
                    name.into()
                };
                needs.push(Need { row, name, amount, capacity });
            }
        }
    }
    Ok(needs)
}

/// Parts `Ann and Bo` or `Ann, Bo` where either is also named alone, and refuses `Ann or Bo`.
fn parted(needs: Vec<Need>, sheet: &Sheet) -> Result<Vec<Need>> {
    let names = HashSet::<String>::from_iter(needs.iter().map(|need| cells::plain(&need.name)));
    let mut all = Vec::new();
    for need in needs {
        let joins = |gap: &&str| {
            need.name.contains(gap)
                && need.name.split(gap).any(|own| names.contains(&cells::plain(own)))
        };
        if need.name.contains(" or ") || joins(&"/") {
            let help = "help: part those that are all needed with commas; for a choice, name a group and give its --capacity";
            return Err(sheet.error(
                need.row,
                format!("`{}` looks like a choice of resources\n{help}", need.name),
            ));
        }
        match [",", " and ", "&", "+"].into_iter().find(joins) {
            Some(gap) => {
                all.extend(need.name.split(gap).map(|own| Need { name: own.trim().into(), ..need }))
            }
            None => all.push(need),
        }
    }
    Ok(all)
}

/// Gives the plan its resources, and each task its needs.
pub fn read(sheet: &Sheet, options: &TableOptions, plan: &mut Plan) -> Result<()> {
    let needs = parted(needs(sheet, options)?, sheet)?;
    // `2 fitters` and `fitter` are the same people; `Williams` and `William` are not.
    let counted =
        needs.iter().filter(|need| need.amount.is_some_and(|own| own > 1.0)).map(|need| &need.name);
    let plurals = HashSet::<String>::from_iter(
        counted.chain(options.capacities.iter().map(|told| &told.0)).map(|own| cells::plain(own)),
    );
    let key = |name: &str| {
        let name = cells::plain(name);
        let is_group = name
            .strip_suffix('s')
            .is_some_and(|one| plurals.contains(one) || plurals.contains(&name));
        if is_group { name[..name.len() - 1].into() } else { name }
    };
    let (mut places, mut groups) = (HashMap::new(), Vec::<Vec<&Need>>::new());
    for need in &needs {
        let place = *places.entry(key(&need.name)).or_insert(groups.len());
        groups.resize(groups.len().max(place + 1), Vec::new());
        groups[place].push(need);
    }
    let mut told = vec![None; groups.len()];
    for (name, capacity) in &options.capacities {
        let &place = places.get(&key(name)).ok_or_else(|| {
            let names = Vec::from_iter(groups.iter().map(|group| &*group[0].name));
            Error::Usage(format!(
                "no task of {} needs `{name}`\n{}",
                sheet.file,
                choices(name, &names)
            ))
        })?;
        ensure!(
            (0.0..=MOST).contains(capacity),
            Usage,
            "a capacity must be 0 to {MOST}, not {capacity}"
        );
        told[place] = Some(*capacity);
    }
    for (place, (group, told)) in groups.iter().zip(told).enumerate() {
        let parts = |amount: f64| (amount * PARTS).round() as i64;
        let capacity = parts(told.map_or_else(|| written_capacity(group, sheet), Ok)?);
        let amounts = Vec::from_iter(group.iter().map(|need| parts(need.amount.unwrap_or(1.0))));
        let portion = cells::greatest_divisor(amounts.iter().copied().chain([capacity])).max(1);
        for (need, amount) in group.iter().zip(amounts).filter(|own| own.1 > 0) {
            match plan.tasks[need.row].needs.last_mut().filter(|own| own.0 == place) {
                Some(earlier) => earlier.1 += amount / portion,
                None => plan.tasks[need.row].needs.push((place, amount / portion)),
            }
        }
        let name = group[0].name.clone();
        plan.resources.push(Resource {
            name,
            capacity: capacity / portion,
            portion: portion as f64 / PARTS,
        });
    }
    Ok(())
}

/// Lists the resources if commas had a say, since `Smith, John` could be one person or two.
pub fn note(sheet: &Sheet, options: &TableOptions, plan: &Plan) -> Option<String> {
    let has_commas = |cell: &str| cells::items(cell) != cells::items_parted(cell, false);
    let mut lists = sheet.all(Role::Resources).filter(|own| !holds_amounts(own, options));
    lists.any(|own| own.filled().any(|cell| has_commas(cell.1))).then(|| {
        let names = listed(plan.resources.iter().map(|own| format!("`{}`", own.name)));
        format!("the resources are {names}; commas part them, unless a cell of their column has a semicolon")
    })
}

/// The capacity that the table gives, or else 1 if that is enough for each task.
fn written_capacity(group: &[&Need], sheet: &Sheet) -> Result<f64> {
    let (name, mut given) =
        (&group[0].name, group.iter().filter_map(|need| Some((need.row, need.capacity?))));
    if let Some((first, capacity)) = given.next() {
        let Some((row, other)) = given.find(|own| own.1 != capacity) else { return Ok(capacity) };
        return Err(sheet.error(
            row,
            format!(
                "`{name}` has a capacity of {other} here, but of {capacity} in row {}",
                sheet.numbers[first]
            ),
        ));
    }
    let Some((row, amount)) =
        group.iter().find_map(|need| Some((need.row, need.amount.filter(|&own| own > 1.0)?)))
    else {
        return Ok(1.0);
    };
    Err(sheet.error(row, format!(
        "it needs {} of `{name}`, but nothing says how many there are\nhelp: add a Capacity column, or say so, as in --capacity \"{name}={}\"",
        number(amount),
        number(2.0 * amount),
    )))
}

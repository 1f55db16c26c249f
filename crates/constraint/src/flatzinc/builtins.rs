//! What FlatZinc's constraints mean. A result is put first, so that its constraint defines it.

use super::syntax::Item;
use crate::{
    Domain, Expr, Interval, Term, Var, all, all_different, any, circuit, cumulative, element, max,
    min, no_overlap, table, weighted_sum,
};

pub(super) enum Fault {
    /// There is no constraint of this name and number of arguments.
    Unknown,
    Argument(String),
}

impl From<String> for Fault {
    fn from(cause: String) -> Self {
        Self::Argument(cause)
    }
}

fn mismatch(item: &Item, wanted: &str) -> String {
    let found = match item {
        Item::Call(name, _) => return format!("`{name}` has not been declared"),
        Item::Number(_) => "a number",
        Item::Variable(_) => "a variable",
        Item::Set(_) => "a set",
        Item::Array(_) => "an array",
        Item::Float => "a float",
        Item::Text => "a string",
    };
    format!("there is {found} where {wanted} should be")
}

pub(super) fn term(item: &Item) -> Result<Expr, String> {
    match *item {
        Item::Variable(variable) => Ok(variable.into()),
        Item::Number(value) => Ok(value.into()),
        _ => Err(mismatch(item, "an integer or Boolean")),
    }
}

fn number(item: &Item) -> Result<i64, String> {
    if let Item::Number(value) = item { Ok(*value) } else { Err(mismatch(item, "a fixed integer")) }
}

fn set(item: &Item) -> Result<Domain, String> {
    if let Item::Set(values) = item {
        Ok(values.clone())
    } else {
        Err(mismatch(item, "a fixed set"))
    }
}

fn each<T>(item: &Item, convert: fn(&Item) -> Result<T, String>) -> Result<Vec<T>, String> {
    if let Item::Array(entries) = item {
        entries.iter().map(convert).collect()
    } else {
        Err(mismatch(item, "an array"))
    }
}

fn terms(item: &Item) -> Result<Vec<Expr>, String> {
    each(item, term)
}

/// The entries of arrays of one length, side by side.
fn side_by_side<const N: usize>(arrays: [&Item; N]) -> Result<Vec<[Expr; N]>, String> {
    let arrays = arrays.into_iter().map(terms).collect::<Result<Vec<_>, _>>()?;
    if let Some(odd) = arrays.iter().find(|array| array.len() != arrays[0].len()) {
        return Err(format!(
            "one array has {} entries and another has {}",
            arrays[0].len(),
            odd.len()
        ));
    }
    Ok((0..arrays[0].len())
        .map(|place| std::array::from_fn(|array| arrays[array][place].clone()))
        .collect())
}

fn weighted(weights: &Item, parts: &Item) -> Result<Vec<(i64, Expr)>, String> {
    let parts = side_by_side([weights, parts])?.into_iter().map(|[_, part]| part);
    Ok(each(weights, number)?.into_iter().zip(parts).collect())
}

/// A linear equation, solved for the variable that it defines, or for one of just two.
fn equation(mut parts: Vec<(i64, Expr)>, total: Expr, defined: Option<Var>) -> Expr {
    let is_unit =
        |(weight, part): &(i64, Expr)| weight.unsigned_abs() == 1 && part.as_variable().is_some();
    let named = parts.iter().position(|part| is_unit(part) && part.1.as_variable() == defined);
    let Some(place) =
        named.or_else(|| parts.iter().rposition(is_unit).filter(|_| parts.len() <= 2))
    else {
        return weighted_sum(parts).equals(total);
    };
    let (sign, result) = parts.swap_remove(place);
    result.equals(sign * (total - weighted_sum(parts)))
}

pub(super) fn condition(name: &str, args: &[Item], defined: Option<Var>) -> Result<Expr, Fault> {
    let is_connective = |name| {
        matches!(name, "bool_and" | "bool_or" | "bool_xor" | "array_bool_and" | "array_bool_or")
    };
    let has_result =
        is_connective(name) && args.len() == if name.starts_with("array") { 2 } else { 3 };
    let reified = name.strip_suffix("_reif").or(Some(name).filter(|_| has_result));
    let (Some(base), [rest @ .., last]) = (reified.or(name.strip_suffix("_imp")), args) else {
        return plain(name, args, defined);
    };
    let (inner, flag) = (plain(base, rest, None)?, term(last)?);
    Ok(match flag.as_constant() {
        Some(1) => inner,
        Some(0) if reified.is_some() => !inner,
        _ if reified.is_some() => flag.equals(inner),
        _ => flag.implies(inner),
    })
}

fn plain(name: &str, args: &[Item], defined: Option<Var>) -> Result<Expr, Fault> {
    Ok(match (name, args) {
        ("int_eq" | "bool_eq" | "bool2int", [a, b]) => term(b)?.equals(term(a)?),
        ("int_ne" | "bool_ne", [a, b]) => term(a)?.differs_from(term(b)?),
        ("int_le", [a, b]) | ("int_ge", [b, a]) => term(a)?.at_most(term(b)?),
        ("int_lt", [a, b]) | ("int_gt", [b, a]) => term(a)?.below(term(b)?),
        ("int_lin_eq" | "bool_lin_eq", [w, x, c]) => equation(weighted(w, x)?, term(c)?, defined),
        ("int_lin_ne" | "bool_lin_ne", [w, x, c]) => {
            weighted_sum(weighted(w, x)?).differs_from(term(c)?)
        }
        ("int_lin_le" | "bool_lin_le", [w, x, c]) => {
            weighted_sum(weighted(w, x)?).at_most(term(c)?)
        }
        ("int_abs", [a, c]) => term(c)?.equals(term(a)?.abs()),
        ("int_plus", [a, b, c]) => term(c)?.equals(term(a)? + term(b)?),
        ("int_times", [a, b, c]) => term(c)?.equals(term(a)? * term(b)?),
        ("int_div", [a, b, c]) => term(c)?.equals(term(a)? / term(b)?),
        ("int_mod", [a, b, c]) => term(c)?.equals(term(a)? % term(b)?),
        ("int_pow" | "int_pow_fixed", [a, b, c]) => term(c)?.equals(term(a)?.pow(term(b)?)),
        ("int_max", [a, b, c]) => term(c)?.equals(max([term(a)?, term(b)?])),
        ("int_min", [a, b, c]) => term(c)?.equals(min([term(a)?, term(b)?])),
        ("array_int_maximum", [c, x]) => term(c)?.equals(max(terms(x)?)),
        ("array_int_minimum", [c, x]) => term(c)?.equals(min(terms(x)?)),
        (
            "array_int_element"
            | "array_bool_element"
            | "array_var_int_element"
            | "array_var_bool_element",
            [i, x, c],
        ) => term(c)?.equals(element(terms(x)?, term(i)? - 1)),
        ("set_in", [a, values]) => term(a)?.within(set(values)?),
        ("bool_not", [a, b]) => term(b)?.equals(!term(a)?),
        ("bool_and", [a, b]) => term(a)? & term(b)?,
        ("bool_or", [a, b]) => term(a)? | term(b)?,
        ("bool_xor", [a, b]) => term(a)? ^ term(b)?,
        ("bool_le", [a, b]) => term(a)?.implies(term(b)?),
        ("bool_lt", [a, b]) => !term(a)? & term(b)?,
        ("bool_clause", [yes, no]) => {
            any(terms(yes)?.into_iter().chain(terms(no)?.into_iter().map(|own| !own)))
        }
        ("array_bool_and", [x]) => all(terms(x)?),
        ("array_bool_or", [x]) => any(terms(x)?),
        ("array_bool_xor", [x]) => {
            terms(x)?.into_iter().fold(false.into(), |odd: Expr, own| odd ^ own)
        }
        _ => return global(name, args),
    })
}

fn global(name: &str, args: &[Item]) -> Result<Expr, Fault> {
    Ok(match (name, args) {
        ("fzn_all_different_int" | "all_different_int", [x]) => all_different(terms(x)?),
        ("fzn_table_int" | "fzn_table_bool" | "gumption_table", [x, cells]) => {
            let x = terms(x)?;
            table(&x, each(cells, number)?.chunks(x.len().max(1)))
        }
        ("gumption_circuit", [x, first]) => {
            let (x, first) = (terms(x)?, term(first)?);
            // In MiniZinc no place may follow itself, even if it is the only one.
            circuit(x.iter().map(|next| next - &first)) & (x.len() != 1)
        }
        ("gumption_inverse", [f, f_first, g, g_first]) => {
            inverse(&terms(f)?, &term(f_first)?, &terms(g)?, &term(g_first)?)
        }
        ("fzn_disjunctive_strict", [s, d]) => {
            no_overlap(side_by_side([s, d])?.into_iter().map(|[s, d]| Interval::new(s, d)))
        }
        ("fzn_disjunctive", [s, d]) => disjunctive(
            side_by_side([s, d])?.into_iter().map(|[s, d]| [s, d, true.into()]).collect(),
        ),
        ("gumption_disjunctive_opt", [s, d, present]) => {
            disjunctive(side_by_side([s, d, present])?)
        }
        ("fzn_cumulative", [s, d, r, capacity]) => cumulative(
            side_by_side([s, d, r])?.into_iter().map(|[s, d, r]| (Interval::new(s, d), r)),
            term(capacity)?,
        ),
        ("gumption_cumulative_opt", [s, d, r, present, capacity]) => {
            let task = |[s, d, r, present]: [Expr; 4]| (Interval::new(s, d).only_if(present), r);
            cumulative(side_by_side([s, d, r, present])?.into_iter().map(task), term(capacity)?)
        }
        (
            "fzn_if_then_else_int"
            | "fzn_if_then_else_var_int"
            | "fzn_if_then_else_bool"
            | "fzn_if_then_else_var_bool",
            [tests, x, y],
        ) => first_that_holds(&side_by_side([tests, x])?, &term(y)?),
        _ => return Err(Fault::Unknown),
    })
}

/// MiniZinc's `disjunctive`, in which a task that takes no time may go anywhere.
fn disjunctive(tasks: Vec<[Expr; 3]>) -> Expr {
    let lasting = |[start, duration, present]: &[Expr; 3]| {
        Interval::new(start, max([duration.clone(), 1.into()])).only_if(present & duration.above(0))
    };
    all(tasks.iter().map(|[_, duration, _]| duration.at_least(0)))
        & no_overlap(tasks.iter().map(lasting))
}

/// `f[i] = j` exactly when `g[j] = i`, where each array's indices begin at its `first`.
fn inverse(f: &[Expr], f_first: &Expr, g: &[Expr], g_first: &Expr) -> Expr {
    let inside = |values: &[Expr], first: &Expr| {
        all(values.iter().map(|own| (own - first).within(0..=f.len() as i64 - 1)))
    };
    let pairs = (0..).zip(f).flat_map(|(i, x)| (0..).zip(g).map(move |(j, y)| (x, j, y, i)));
    let linked = pairs
        .map(|(x, j, y, i): (_, i64, _, i64)| x.equals(g_first + j).equals(y.equals(f_first + i)));
    all([
        (f.len() == g.len()).into(),
        inside(f, g_first),
        inside(g, f_first),
        all(linked),
        all_different(f),
    ])
}

fn first_that_holds(branches: &[[Expr; 2]], result: &Expr) -> Expr {
    if let [[test, then], [otherwise, other]] = branches
        && otherwise.as_constant() == Some(1)
    {
        return result.equals(element([other, then], test));
    }
    let mut is_reached = Expr::from(true);
    all(branches.iter().map(|[test, value]| {
        let next = &is_reached & !test;
        (std::mem::replace(&mut is_reached, next) & test).implies(result.equals(value))
    }))
}

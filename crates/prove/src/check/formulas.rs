//! Checks of the steps that turn formulas into clauses.
//!
//! Each takes formulas that are closed and never bind a variable within its own scope.

use foldhash::{HashMap, HashSet};
use gumption_core::Run;

use crate::syntax::{Formula, Mode, Symbol, Term, Variable};

/// Whether each variable is bound, and by only one of the quantifiers around it.
pub(super) fn is_well_scoped(formula: &Formula, scope: &mut HashSet<Variable>) -> bool {
    if let Formula::Bind(_, variable, body) = formula {
        return scope.insert(*variable) && is_well_scoped(body, scope) && scope.remove(variable);
    }
    let mut is_closed = true;
    for term in formula.terms() {
        term.visit(&mut |own| {
            is_closed &= !matches!(own, Term::Var(free) if !scope.contains(free))
        });
    }
    is_closed && formula.parts().iter().all(|part| is_well_scoped(part, scope))
}

/// The symbol that a formula defines, and what it stands for.
pub(super) fn definition(formula: &Formula) -> Option<(Symbol, Vec<Symbol>)> {
    let (variables, body) = formula.prefix(Mode::All);
    let name = match body {
        Formula::Iff(sides) if matches!(sides[0], Formula::Atom(_)) => &sides[0].terms()[0],
        Formula::Equal(sides) => &sides[0],
        _ => return None,
    };
    let symbol = name.symbol().filter(|&own| *name == Term::over(own, &variables))?;
    Some((symbol, body.symbols().split_off(1)))
}

pub(super) fn is_direction(after: &Formula, before: &Formula) -> bool {
    match (after.prefix(Mode::All), before.prefix(Mode::All)) {
        ((new, Formula::Implies(half)), (old, Formula::Iff(both))) => {
            new == old && (half == both || (half[0] == both[1] && half[1] == both[0]))
        }
        _ => false,
    }
}

/// Whether putting back what the names stand for gives the formula as it was.
pub(super) fn unfolds(
    after: &Formula,
    before: &Formula,
    names: &HashMap<&Formula, &Formula>,
) -> bool {
    let same_top = match (after, before) {
        (Formula::Atom(_) | Formula::Equal(_), _) => {
            return after == before
                || names.get(after).is_some_and(|own| unfolds(own, before, names));
        }
        (Formula::Join(a, new), Formula::Join(b, old)) => a == b && new.len() == old.len(),
        (Formula::Bind(a, x, _), Formula::Bind(b, y, _)) => (a, x) == (b, y),
        _ => std::mem::discriminant(after) == std::mem::discriminant(before),
    };
    same_top && after.parts().iter().zip(before.parts()).all(|(new, old)| unfolds(new, old, names))
}

/// Whether `after` says what `before` says, or denies it, connective by connective.
pub(super) fn is_normal_form(
    after: &Formula,
    before: &Formula,
    affirms: bool,
    renamed: &mut HashMap<Variable, Term>,
) -> bool {
    let mut joins = |after: &Formula, conjoins: bool, signs: &dyn Fn(usize) -> bool| {
        let (new, old) = (after.parts(), before.parts());
        matches!(after, Formula::Join(mode, _) if (*mode == Mode::All) == conjoins)
            && new.len() == old.len()
            && (0..old.len()).all(|at| is_normal_form(&new[at], &old[at], signs(at), renamed))
    };
    match (before, after) {
        (Formula::Not(body), _) => is_normal_form(after, body, !affirms, renamed),
        (Formula::Join(mode, _), _) => joins(after, (*mode == Mode::All) == affirms, &|_| affirms),
        (Formula::Implies(_), _) => joins(after, !affirms, &|at| (at == 1) == affirms),
        (Formula::Iff(_), Formula::Join(Mode::All, halves)) if halves.len() == 2 => {
            joins(&halves[0], false, &|at| at == 1 && affirms)
                && joins(&halves[1], false, &|at| at == 0 || !affirms)
        }
        (Formula::Bind(old, x, inner), Formula::Bind(new, y, body)) => {
            renamed.insert(*x, Term::Var(*y));
            (old == new) == affirms && is_normal_form(body, inner, affirms, renamed)
        }
        _ => (before.substituted(&|own| renamed.get(&own).cloned()))
            .is_some_and(|atom| *after == atom.signed(affirms)),
    }
}

/// Whether both formulas have one prenex form, but for the order and grouping of parts.
pub(super) fn has_same_prenex_form(after: &Formula, before: &Formula, run: &Run) -> bool {
    fn quantifiers(formula: &Formula, found: &mut Vec<(Mode, Variable)>) {
        if let Formula::Bind(mode, variable, _) = formula {
            found.push((*mode, *variable));
        }
        formula.parts().iter().for_each(|part| quantifiers(part, found));
    }
    let (mut prefix, mut pulled) = (Vec::new(), HashSet::default());
    quantifiers(before, &mut prefix);
    let mut matrices = [after.clone(), before.clone()];
    prefix.into_iter().all(|(mode, variable)| {
        !run.is_over()
            && pulled.insert(variable)
            && matrices.iter_mut().all(|own| pull(own, mode, variable).is_some())
    }) && {
        let [after, before] = matrices.map(sorted);
        after == before
    }
}

/// Takes out a variable's quantifiers, if they may all move to the front. Says if there were any.
fn pull(formula: &mut Formula, mode: Mode, variable: Variable) -> Option<bool> {
    match formula {
        Formula::Bind(own, bound, body) if *bound == variable => {
            let is_right = *own == mode;
            *formula = std::mem::take(body);
            is_right.then_some(true)
        }
        Formula::Bind(own, _, body) => {
            pull(body, mode, variable).filter(|found| !found || *own == mode)
        }
        Formula::Join(own, parts) => {
            let found = parts.iter_mut().map(|part| pull(part, mode, variable).map(usize::from));
            let count = found.sum::<Option<usize>>()?;
            (count <= 1 || *own == mode).then_some(count > 0)
        }
        _ => Some(false),
    }
}

fn sorted(formula: Formula) -> Formula {
    let Formula::Join(mode, parts) = formula else { return formula };
    let pieces = parts.into_iter().map(sorted).flat_map(|part| match part {
        Formula::Join(own, inner) if own == mode => inner,
        other => vec![other],
    });
    let mut pieces: Vec<_> = pieces.collect();
    pieces.sort_unstable();
    Formula::join(mode, pieces)
}

/// Whether each witness in turn stands for an existential variable, and depends on enough.
pub(super) fn is_skolem_form<'a>(
    after: &Formula,
    before: &Formula,
    witnesses: &mut impl Iterator<Item = &'a Term>,
    scope: &mut HashMap<Variable, Term>,
) -> bool {
    match (before, after) {
        (Formula::Bind(Mode::Any, variable, body), _) => {
            let Some(witness @ Term::App(_, arguments)) = witnesses.next() else { return false };
            let is_universal =
                |own: &Term| matches!(own, Term::Var(x) if scope.get(x) == Some(own));
            let is_covered = |free: &Variable| match scope.get(free) {
                Some(Term::App(_, inner)) => inner.iter().all(|own| arguments.contains(own)),
                other => other.is_some_and(|own| arguments.contains(own)),
            };
            arguments.iter().all(is_universal)
                && before.free_variables().iter().all(is_covered)
                && scope.insert(*variable, witness.clone()).is_none()
                && is_skolem_form(after, body, witnesses, scope)
                && scope.remove(variable).is_some()
        }
        (Formula::Bind(_, x, old), Formula::Bind(Mode::All, y, new)) if x == y => {
            scope.insert(*x, Term::Var(*x));
            is_skolem_form(new, old, witnesses, scope) && scope.remove(x).is_some()
        }
        (Formula::Join(a, old), Formula::Join(b, new)) if a == b && old.len() == new.len() => {
            new.iter().zip(old).all(|(new, old)| is_skolem_form(new, old, witnesses, scope))
        }
        _ => before.literal().is_some_and(|(positive, atom)| {
            let image = atom.substituted(&|own| scope.get(&own).cloned());
            image.is_some_and(|own| *after == own.signed(positive))
        }),
    }
}

/// Whether a formula is false whenever all these literals are.
pub(super) fn is_falsified(formula: &Formula, literals: &HashSet<(bool, &Formula)>) -> bool {
    match formula {
        Formula::Bind(Mode::All, _, body) => is_falsified(body, literals),
        Formula::Join(Mode::All, parts) => parts.iter().any(|own| is_falsified(own, literals)),
        Formula::Join(Mode::Any, parts) => parts.iter().all(|own| is_falsified(own, literals)),
        _ => formula.literal().is_some_and(|own| literals.contains(&own)),
    }
}

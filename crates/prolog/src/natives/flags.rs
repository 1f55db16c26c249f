//! Flags, operators and statistics.

use std::time::SystemTime;

use gumption_term::{Fixity, Operator, Quotes, Term};

use super::{Table, terms::MOST_ARGUMENTS};
use crate::{cell::*, errors::Outcome, machine::Machine};

/// What a call of an undefined predicate does.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Unknown {
    #[default]
    Error,
    Fail,
    Warning,
    Ask,
}

#[derive(Debug, Default)]
pub struct Flags {
    pub unknown: Unknown,
    pub keeps_going: bool,
    pub is_sealed: bool,
    is_debugging: bool,
}

const UNKNOWN: [(&str, Unknown); 4] = [
    ("error", Unknown::Error),
    ("fail", Unknown::Fail),
    ("warning", Unknown::Warning),
    ("ask", Unknown::Ask),
];
const QUOTES: [(&str, Quotes); 4] = [
    ("string", Quotes::String),
    ("codes", Quotes::Codes),
    ("chars", Quotes::Chars),
    ("atom", Quotes::Atom),
];
const TRUTH: [(&str, bool); 2] = [("true", true), ("false", false)];
const SWITCH: [(&str, bool); 4] = [("on", true), ("off", false), ("true", true), ("false", false)];
/// Flags of other systems that only tune them, or their toplevels.
const HARMLESS: [&str; 6] = [
    "optimise",
    "verbose",
    "gc",
    "generate_debug_info",
    "answer_write_options",
    "toplevel_print_options",
];

fn name_of<T: PartialEq>(names: &[(&str, T)], value: T) -> Term {
    names.iter().find(|own| own.1 == value).map_or("", |own| own.0).into()
}

fn named<T: Copy>(names: &[(&str, T)], value: &Term) -> Option<T> {
    names.iter().find(|own| Some(own.0) == value.as_atom()).map(|own| own.1)
}

pub const NATIVES: Table = &[
    ("set_prolog_flag", 2, set_flag),
    ("$flags", 1, |m, [list, ..]| {
        let pairs = m.current_flags().map(|(name, value)| Term::new("-", [name.into(), value]));
        m.unify_tree(list, &Term::list(pairs))
    }),
    ("$is_iso", 0, |m, _| Ok(m.syntax.is_iso)),
    ("char_conversion", 2, char_conversion),
    ("$conversions", 1, |m, [list, ..]| {
        let pair = |(from, to): (&char, &char)| {
            Term::new("-", [from, to].map(|c| Term::atom(c.to_string())))
        };
        m.unify_tree(list, &Term::list(m.syntax.conversions.iter().map(pair)))
    }),
    ("op", 3, op),
    ("$operators", 1, |m, [list, ..]| {
        let each = m.syntax.operators.all().into_iter().map(|(name, own)| {
            Term::new(
                "op",
                [Term::Int(own.priority.into()), own.specifier.into(), Term::Atom(name)],
            )
        });
        m.unify_tree(list, &Term::list(each))
    }),
    ("$usage", 3, |m, [seconds, steps, bytes, ..]| {
        let own = (m.born.elapsed().as_secs_f64(), m.steps() as i64, m.stack_bytes() as i64);
        Ok(m.unify_tree(seconds, &own.0.into())?
            && m.unify_tree(steps, &own.1.into())?
            && m.unify_tree(bytes, &own.2.into())?)
    }),
    ("get_time", 1, |m, [time, ..]| {
        m.unify_tree(
            time,
            &SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64().into(),
        )
    }),
    ("$seed", 1, |m, [seed, ..]| m.integer(seed).map(|seed| m.seed(seed as u64)).map(|()| true)),
];

impl Machine {
    /// Keeps to ISO where SWI-Prolog does not: double quotes give codes, and `/` and `**` floats.
    pub fn keep_to_iso(&mut self) {
        (self.syntax.is_iso, self.syntax.double_quotes) = (true, Quotes::Codes);
        self.syntax.converts = true;
        self.syntax.operators.set("|", Operator { priority: 0, specifier: "xfy" });
        self.functions.clear();
        self.forget_code();
    }

    /// Makes an error in a clause or a directive a warning, after which the load goes on.
    pub fn keep_going(&mut self) {
        self.flags.keeps_going = true;
    }

    /// Has the host asked about every goal whose predicate is not defined.
    pub fn ask_about_unknowns(&mut self) {
        self.flags.unknown = Unknown::Ask;
    }

    /// From now on nothing may change the program or draw random numbers, so no query affects another.
    pub fn seal(&mut self) {
        self.flags.is_sealed = true;
    }

    fn current_flags(&self) -> [(&'static str, Term); 12] {
        [
            ("bounded", "false".into()),
            ("max_integer", i64::MAX.into()),
            ("min_integer", i64::MIN.into()),
            ("integer_rounding_function", "toward_zero".into()),
            (
                "max_arity",
                if self.syntax.is_iso {
                    Term::Int(MOST_ARGUMENTS as i64)
                } else {
                    "unbounded".into()
                },
            ),
            ("char_conversion", name_of(&SWITCH, self.syntax.converts)),
            ("dialect", "gumption".into()),
            ("debug", name_of(&SWITCH, self.flags.is_debugging)),
            ("unknown", name_of(&UNKNOWN, self.flags.unknown)),
            ("double_quotes", name_of(&QUOTES, self.syntax.double_quotes)),
            ("iso", name_of(&TRUTH, self.syntax.is_iso)),
            ("stack_limit", (self.limits.stack_bytes as i64).into()),
        ]
    }
}

fn set_flag(m: &mut Machine, [flag, value, ..]: [Cell; 5]) -> Outcome<bool> {
    m.check_unsealed()?;
    let (name, wanted) =
        (m.atom_name(if value.is_variable() { value } else { flag })?, m.tree(value));
    let is_set = match &*name {
        "unknown" => named(&UNKNOWN, &wanted).map(|own| m.flags.unknown = own),
        "double_quotes" => named(&QUOTES, &wanted).map(|own| m.syntax.double_quotes = own),
        "debug" => named(&SWITCH, &wanted).map(|own| m.flags.is_debugging = own),
        "iso" => named(&TRUTH, &wanted).map(|own| {
            m.syntax.is_iso = own;
            m.functions.clear();
            m.forget_code();
        }),
        // A program may lower the host's limit, and never raise it.
        "stack_limit" => {
            m.limits.stack_bytes = m.limits.stack_bytes.min(m.natural(value)?.max(1 << 20));
            Some(())
        }
        "char_conversion" => named(&SWITCH, &wanted).map(|own| m.syntax.converts = own),
        name if HARMLESS.contains(&name) => Some(()),
        name if m.current_flags().iter().any(|own| own.0 == name) => {
            return Err(m.permission_error("modify", "flag", flag));
        }
        _ => return Err(m.domain_error("prolog_flag", flag)),
    };
    is_set.map(|()| true).ok_or_else(|| {
        let both = m.term("+", &[flag, value]);
        m.domain_error("flag_value", both)
    })
}

fn char_conversion(m: &mut Machine, [from, to, ..]: [Cell; 5]) -> Outcome<bool> {
    m.check_unsealed()?;
    match (m.character(from), m.character(to)) {
        (Ok(from), Ok(to)) if from == to => m.syntax.conversions.remove(&from),
        (Ok(from), Ok(to)) => m.syntax.conversions.insert(from, to),
        _ if from.is_variable() || to.is_variable() => return Err(m.instantiation_error()),
        _ => return Err(m.representation_error("character")),
    };
    Ok(true)
}

fn op(m: &mut Machine, [priority, specifier, names, ..]: [Cell; 5]) -> Outcome<bool> {
    m.check_unsealed()?;
    let (level, kind) = (m.integer(priority)?, m.atom_name(specifier)?);
    let names = if names.tag() == ATOM && names != crate::atoms::NIL {
        vec![names]
    } else {
        m.items(names)?
    };
    if !(0..=1200).contains(&level) {
        return Err(m.domain_error("operator_priority", priority));
    }
    let operator = Operator::new(level as u16, &kind)
        .ok_or_else(|| m.domain_error("operator_specifier", specifier))?;
    for &atom in &names {
        let name = m.atom_name(atom)?;
        let clashes = |fixity| level > 0 && m.syntax.operators.get(&name, fixity).is_some();
        let is_refused = match (&*name, operator.fixity()) {
            (",", _) => return Err(m.permission_error("modify", "operator", atom)),
            ("[]" | "{}", _) => true,
            ("|", fixity) => fixity != Fixity::Infix || (1..=1000).contains(&level),
            (_, Fixity::Infix) => clashes(Fixity::Postfix),
            (_, fixity) => fixity == Fixity::Postfix && clashes(Fixity::Infix),
        };
        if is_refused {
            return Err(m.permission_error("create", "operator", atom));
        }
    }
    names.into_iter().for_each(|atom| m.syntax.operators.set(m.atoms.name(atom), operator));
    Ok(true)
}

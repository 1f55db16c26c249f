//! The table of operators.

use foldhash::HashMap;

use crate::Name;

/// The table of ISO Prolog.
const STANDARD: &[(u16, &str, &str)] = &[
    (1200, "xfx", ":- -->"),
    (1200, "fx", ":- ?-"),
    (1100, "xfy", ";"),
    (1050, "xfy", "->"),
    (1000, "xfy", ","),
    (900, "fy", "\\+"),
    (700, "xfx", "= \\= == \\== @< @> @=< @>= =.. is =:= =\\= < > =< >="),
    (500, "yfx", "+ - /\\ \\/"),
    (400, "yfx", "* / // rem mod div << >>"),
    (200, "xfx", "**"),
    (200, "xfy", "^"),
    (200, "fy", "- + \\"),
];

/// The further operators of SWI-Prolog.
const FURTHER: &[(u16, &str, &str)] = &[
    (1150, "fx", "dynamic discontiguous initialization multifile table"),
    (1150, "fx", "meta_predicate public"),
    (1105, "xfy", "|"),
    (1050, "xfy", "*->"),
    (990, "xfx", ":="),
    (900, "fy", "tnot"),
    (700, "xfx", "=@= \\=@= as"),
    (500, "yfx", "xor"),
    (200, "xfy", ":"),
    (200, "xfx", "^^ @"),
];

/// Where an operator stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fixity {
    /// Before its operand.
    Prefix,
    /// Between two.
    Infix,
    /// After one.
    Postfix,
}

/// How tightly an operator binds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Operator {
    /// From 1 to 1200. Zero removes an operator.
    pub priority: u16,
    /// Such as `xfy`.
    pub specifier: &'static str,
}

impl Operator {
    /// An operator, if the specifier is one of the seven.
    pub fn new(priority: u16, specifier: &str) -> Option<Self> {
        let mut known = ["fy", "fx", "xfx", "xfy", "yfx", "xf", "yf"].into_iter();
        Some(Self { priority, specifier: known.find(|own| *own == specifier)? })
    }

    /// Where it stands.
    pub fn fixity(self) -> Fixity {
        match self.specifier.as_bytes() {
            [b'f', _] => Fixity::Prefix,
            [_, b'f'] => Fixity::Postfix,
            _ => Fixity::Infix,
        }
    }

    pub(crate) fn left(self) -> u16 {
        self.priority - u16::from(self.specifier.starts_with('x'))
    }

    pub(crate) fn right(self) -> u16 {
        self.priority - u16::from(self.specifier.ends_with('x'))
    }
}

/// The operators in force.
#[derive(Debug, Clone)]
pub struct Operators(HashMap<Name, [Option<Operator>; 3]>);

impl Default for Operators {
    fn default() -> Self {
        let mut all = Self(HashMap::default());
        for &(priority, specifier, names) in STANDARD.iter().chain(FURTHER) {
            names.split(' ').for_each(|name| all.set(name, Operator { priority, specifier }));
        }
        all
    }
}

impl Operators {
    /// Adds, changes or removes an operator.
    pub fn set(&mut self, name: &str, operator: Operator) {
        self.0.entry(name.into()).or_default()[operator.fixity() as usize] =
            Some(operator).filter(|own| own.priority > 0);
    }

    /// The operator of this name and kind.
    pub fn get(&self, name: &str, fixity: Fixity) -> Option<Operator> {
        self.0.get(name)?[fixity as usize]
    }

    /// Whether the name is an operator of any kind.
    pub fn has(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|own| own.iter().any(Option::is_some))
    }

    /// Whether ISO wants this atom in brackets as an operand. A program that keeps to ISO cannot know
    /// that `table` and the like are operators here.
    pub(crate) fn bars_operand(&self, name: &str) -> bool {
        let is_further = || FURTHER.iter().any(|own| own.2.split(' ').any(|own| own == name));
        self.has(name) && name != "," && !is_further()
    }

    /// Every operator, by name.
    pub fn all(&self) -> Vec<(Name, Operator)> {
        let each = self.0.iter().flat_map(|(name, own)| own.map(|own| Some((name.clone(), own?))));
        let mut all = Vec::from_iter(each.flatten());
        all.sort();
        all
    }
}

//! Formulas in the syntax of TPTP.

use super::{Declaration, Formula, Mode, Term};

/// Text in single quotes, on one line.
pub(crate) fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'").replace(['\n', '\r'], " "))
}

pub(crate) struct Printer<'a> {
    symbols: &'a [Declaration],
    text: String,
}

impl<'a> Printer<'a> {
    pub fn term(symbols: &'a [Declaration], term: &Term) -> String {
        let mut printer = Self { symbols, text: String::new() };
        printer.write_term(term);
        printer.text
    }

    pub fn formula(symbols: &'a [Declaration], formula: &Formula) -> String {
        let mut printer = Self { symbols, text: String::new() };
        printer.write(formula);
        printer.text
    }

    fn separated<T>(&mut self, items: &[T], separator: &str, write: fn(&mut Self, &T)) {
        for (index, item) in items.iter().enumerate() {
            self.text += if index > 0 { separator } else { "" };
            write(self, item);
        }
    }

    fn write_term(&mut self, term: &Term) {
        match term {
            Term::Var(variable) => self.text += &format!("X{}", variable + 1),
            Term::App(symbol, arguments) => {
                self.text += &self.symbols[*symbol as usize].name;
                if !arguments.is_empty() {
                    self.text.push('(');
                    self.separated(arguments, ",", Self::write_term);
                    self.text.push(')');
                }
            }
        }
    }

    fn write(&mut self, formula: &Formula) {
        let (parts, all) = (formula.parts(), Mode::All);
        match formula {
            Formula::Atom(_) | Formula::Equal(_) => {
                self.separated(formula.terms(), " = ", Self::write_term);
            }
            Formula::Not(body) if matches!(**body, Formula::Equal(_)) => {
                self.separated(body.terms(), " != ", Self::write_term);
            }
            Formula::Not(body) => {
                self.text.push('~');
                self.write_unit(body);
            }
            Formula::Join(mode, _) if parts.is_empty() => {
                self.text += if *mode == all { "$true" } else { "$false" };
            }
            Formula::Join(Mode::All, _) => self.separated(parts, " & ", Self::write_operand),
            Formula::Join(Mode::Any, _) => self.separated(parts, " | ", Self::write_operand),
            Formula::Implies(_) => self.separated(parts, " => ", Self::write_operand),
            Formula::Iff(_) => self.separated(parts, " <=> ", Self::write_operand),
            Formula::Bind(mode, ..) => {
                let (variables, body) = formula.prefix(*mode);
                self.text += if *mode == all { "![" } else { "?[" };
                self.separated(&variables, ",", |own, &name| own.write_term(&Term::Var(name)));
                self.text += "]: ";
                self.write_unit(body);
            }
        }
    }

    fn write_unit(&mut self, formula: &Formula) {
        self.write_enclosed(formula, formula.parts().len() > 1);
    }

    /// A quantifier beside a connective gets parentheses, which TPTP does not need but readers do.
    fn write_operand(&mut self, formula: &Formula) {
        self.write_enclosed(
            formula,
            formula.parts().len() > 1 || matches!(formula, Formula::Bind(..)),
        );
    }

    fn write_enclosed(&mut self, formula: &Formula, is_enclosed: bool) {
        self.text += if is_enclosed { "(" } else { "" };
        self.write(formula);
        self.text += if is_enclosed { ")" } else { "" };
    }
}

//! The DIMACS CNF format.

use gumption_core::{
    Error, Result, Run,
    words::{counted, excerpt, line_at},
};

use crate::cnf::{Cnf, Literal, variable};

const HEADER_HELP: &str = "help: the clauses follow a line `p cnf VARIABLES CLAUSES`";
const MOST_VARIABLES: usize = 1 << 30;

impl Cnf {
    /// Reads DIMACS CNF. `file` is the name that errors give.
    ///
    /// The header's counts must be right and the last clause must end with 0, so that a file that
    /// was cut short is never taken for an easier problem. A line `%` ends the file, as in SATLIB.
    pub fn parse(text: &str, file: &str, run: &Run) -> Result<Self> {
        let fault = |place: &str, cause: String| {
            let line = line_at(text, place.as_ptr().addr() - text.as_ptr().addr());
            Error::Input(format!("{file}:{line}: {cause}"))
        };
        let mut lines = (text.trim_start_matches('\u{feff}').split(['\n', '\r']).map(str::trim))
            .filter(|line| !line.is_empty() && !line.starts_with('c'))
            .take_while(|&line| line != "%");
        let Some(first) = lines.next() else {
            return Err(fault(text, format!("the file holds no formula\n{HEADER_HELP}")));
        };
        let (variables, clauses) = header(first).map_err(|cause| fault(first, cause))?;

        let (mut formula, mut clause, mut last) = (Self::with_variables(variables), vec![], first);
        for (index, word) in lines.flat_map(str::split_whitespace).enumerate() {
            if index % 65_536 == 65_535 {
                run.check()?;
            }
            let literal = literal(word, variables).map_err(|cause| fault(word, cause))?;
            if formula.len() == clauses {
                let declared = counted(clauses, "clause");
                let cause = format!("the header declares {declared}, but here is another");
                return Err(fault(word, cause + "\nhelp: correct the header"));
            }
            match literal {
                0 => formula.add_clause(clause.drain(..)),
                _ => clause.push(literal),
            }
            last = word;
        }
        let cause = match (formula.len(), clause.is_empty()) {
            (found, true) if found == clauses => return Ok(formula),
            (found, true) => format!("the file ends after {found} of its {clauses} clauses"),
            (_, false) => "the last clause does not end with 0".into(),
        };
        Err(fault(last, cause + "\nhelp: the file may have been cut short; if not, correct it"))
    }
}

/// The numbers of variables and clauses.
fn header(line: &str) -> Result<(usize, usize), String> {
    let counts = match line.split_whitespace().collect::<Vec<_>>()[..] {
        ["p", "cnf", variables, clauses] => variables.parse().ok().zip(clauses.parse().ok()),
        _ => None,
    };
    match counts {
        Some(counts @ (0..=MOST_VARIABLES, _)) => Ok(counts),
        Some(_) => Err(format!("a formula may have at most {MOST_VARIABLES} variables")),
        None => Err(format!("expected the header, but found {:?}\n{HEADER_HELP}", excerpt(line))),
    }
}

fn literal(word: &str, variables: usize) -> Result<Literal, String> {
    match word.parse() {
        Ok(literal) if variable(literal) <= variables => Ok(literal),
        Ok(literal) => Err(format!(
            "the header declares {}, but here is {literal}\nhelp: correct the header",
            counted(variables, "variable")
        )),
        Err(_) => Err(format!(
            "{:?} is not a literal\nhelp: a clause is whole numbers and a final 0, as in `1 -3 0`",
            excerpt(word)
        )),
    }
}

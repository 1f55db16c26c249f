//! A TPTP problem: annotated formulas, and the files that they include.

use std::sync::Arc;

use foldhash::HashSet;
use gumption_core::{
    Error, Result, Run,
    words::{choices, excerpt},
};

use super::{
    Declaration, Formula,
    lexer::{Kind, Lexer},
    parser::{Names, Parser, canonical},
};
use crate::with_stack;

/// The deepest that a formula may nest, counting terms, connectives and variables.
pub const MOST_NESTING: usize = 5000;
const MOST_INCLUDE_DEPTH: usize = 64;

const ROLES: [(&str, Role); 11] = [
    ("axiom", Role::Axiom),
    ("conjecture", Role::Conjecture),
    ("negated_conjecture", Role::NegatedConjecture),
    ("question", Role::Question),
    ("hypothesis", Role::Hypothesis),
    ("definition", Role::Axiom),
    ("assumption", Role::Hypothesis),
    ("lemma", Role::Axiom),
    ("theorem", Role::Axiom),
    ("corollary", Role::Axiom),
    ("plain", Role::Axiom),
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Axiom,
    Hypothesis,
    NegatedConjecture,
    Conjecture,
    Question,
}

#[derive(Debug, Clone)]
pub(crate) struct Statement {
    pub name: String,
    pub file: Arc<str>,
    pub role: Role,
    /// The role as it was written.
    pub role_name: &'static str,
    /// Closed, and with a variable of its own for each quantifier.
    pub formula: Formula,
}

impl Statement {
    /// Whether it is to be proved, and so may not be assumed.
    pub fn is_claim(&self) -> bool {
        matches!(self.role, Role::Conjecture | Role::Question)
    }
}

/// The file that an `include` names.
#[derive(Debug, Clone)]
pub struct Included {
    /// What to call it. One file should always get one name, so that cycles are seen.
    pub name: String,
    /// Its text.
    pub text: String,
}

/// Axioms, and perhaps conjectures, in first-order logic with equality.
#[derive(Debug, Clone)]
pub struct Problem {
    pub(crate) name: String,
    pub(crate) symbols: Vec<Declaration>,
    pub(crate) statements: Vec<Statement>,
    pub(crate) notes: Vec<String>,
}

type Fetch<'a> = &'a mut dyn FnMut(&str, &str) -> Result<Included>;

struct Reader<'a> {
    names: Names,
    statements: Vec<Statement>,
    /// The files that are being read, outermost first.
    open: Vec<String>,
    /// The files of which every formula has been taken.
    whole: HashSet<String>,
    fetch: Fetch<'a>,
    run: &'a Run,
}

impl Problem {
    /// Reads TPTP FOF or CNF that includes no other file. `name` is for messages.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let mut refuse = |_: &str, _: &str| Err(Error::Input("only text was given".into()));
        Self::read(name, text, &mut refuse, &Run::default())
    }

    /// Reads TPTP FOF or CNF. `fetch` gets the path in an `include` and the name of its file.
    pub fn read(name: &str, text: &str, fetch: Fetch, run: &Run) -> Result<Self> {
        let (names, statements, open, whole) = Default::default();
        let mut reader = Reader { names, statements, open, whole, fetch, run };
        with_stack(|| reader.file(name, text))?;
        if reader.statements.is_empty() {
            return Err(Error::Input(format!(
                "{name}: there are no formulas\nhelp: write them as `fof(name, axiom, formula).`"
            )));
        }
        let Names { declarations: symbols, notes, .. } = reader.names;
        Ok(Self { name: name.into(), symbols, statements: reader.statements, notes })
    }
}

fn formula_name(parser: &mut Parser) -> Result<String> {
    match parser.lexer.next.kind {
        Kind::Word | Kind::Number => Ok(canonical(parser.lexer.take()?.text).into()),
        _ => Err(parser.unexpected("a formula's name, which starts with a small letter")),
    }
}

/// Passes over a formula's source and other annotations, and the parenthesis that ends them.
fn skip_annotations(parser: &mut Parser) -> Result<()> {
    let mut depth = 1;
    while depth > 0 {
        match parser.lexer.next.text {
            "(" => depth += 1,
            ")" => depth -= 1,
            "" | "." => return Err(parser.unexpected("`)`")),
            _ => {}
        }
        parser.lexer.take()?;
    }
    Ok(())
}

impl Reader<'_> {
    fn file(&mut self, name: &str, text: &str) -> Result<()> {
        let (mut parser, file) = (Parser::new(Lexer::new(name, text)?, self.run), name.into());
        self.open.push(name.into());
        while parser.lexer.next.kind != Kind::End {
            match parser.lexer.next.text {
                "include" => self.include(&mut parser)?,
                "fof" | "cnf" => self.statement(&mut parser, &file)?,
                dialect @ ("tff" | "thf" | "tcf" | "tpi" | "input_formula" | "input_clause") => {
                    return Err(Error::Unsupported(format!(
                        "{}: the `{dialect}` dialect of TPTP is not supported\n\
                         help: state the problem with `fof` or `cnf`",
                        parser.lexer.place(parser.lexer.next.offset)
                    )));
                }
                _ => return Err(parser.unexpected("`fof`, `cnf` or `include`")),
            }
            parser.expect(".")?;
        }
        self.open.pop();
        Ok(())
    }

    fn statement(&mut self, parser: &mut Parser, file: &Arc<str>) -> Result<()> {
        let is_clause = parser.lexer.take()?.text == "cnf";
        parser.expect("(")?;
        let name = formula_name(parser)?;
        parser.expect(",")?;
        let written = parser.lexer.take()?;
        let Some(&(role_name, role)) = ROLES.iter().find(|own| own.0 == written.text) else {
            let (role, help) =
                (excerpt(written.text), choices(written.text, &ROLES.map(|own| own.0)));
            let message = format!("`{role}` is not a role that can be used\n{help}");
            return Err(parser.lexer.error(written.offset, message));
        };
        if is_clause && role == Role::Question {
            let message = "a clause cannot be a question, since its variables mean \"for all\"\n\
                           help: write it as `fof(name, question, ?[X]: p(X)).`";
            return Err(parser.lexer.error(written.offset, message.to_owned()));
        }
        parser.expect(",")?;
        let formula = parser.sentence(is_clause, &mut self.names)?;
        if parser.accept(",")? { skip_annotations(parser) } else { parser.expect(")") }?;
        self.statements.push(Statement { name, file: file.clone(), role, role_name, formula });
        Ok(())
    }

    fn include(&mut self, parser: &mut Parser) -> Result<()> {
        self.run.check()?;
        let offset = parser.lexer.take()?.offset;
        parser.expect("(")?;
        let quoted = parser.lexer.next.text;
        let Some(path) = quoted.strip_prefix('\'').and_then(|own| own.strip_suffix('\'')) else {
            return Err(parser.unexpected("a file's name in single quotes"));
        };
        let path = path.replace("\\'", "'").replace("\\\\", "\\");
        parser.lexer.take()?;
        let mut selection = None;
        if parser.accept(",")? && !parser.accept("*")? {
            parser.expect("[")?;
            selection = Some(parser.list("]", formula_name)?);
        }
        parser.expect(")")?;
        let refuse =
            |cause: &str| parser.lexer.error(offset, format!("cannot include {quoted}: {cause}"));
        let Included { name, text } = match (self.fetch)(&path, parser.lexer.file) {
            Err(Error::Input(cause)) => return Err(refuse(&cause)),
            other => other?,
        };
        if self.open.contains(&name) {
            return Err(refuse(&format!("it includes itself: {} > {name}", self.open.join(" > "))));
        } else if self.open.len() > MOST_INCLUDE_DEPTH {
            return Err(refuse(&format!("includes nest more than {MOST_INCLUDE_DEPTH} deep")));
        }
        let Some(wanted) = selection else {
            return if self.whole.insert(name.clone()) { self.file(&name, &text) } else { Ok(()) };
        };
        // What is read for a selection may be left out, and so must not count as taken.
        let (start, whole) = (self.statements.len(), std::mem::take(&mut self.whole));
        self.file(&name, &text)?;
        self.whole = whole;
        let offered = self.statements.split_off(start);
        let present: HashSet<&str> = offered.iter().map(|own| &*own.name).collect();
        if let Some(missing) = wanted.iter().find(|own| !present.contains(own.as_str())) {
            let names: Vec<&str> = offered.iter().map(|own| &*own.name).collect();
            let help = choices(missing, &names);
            return Err(refuse(&format!("it has no formula called `{missing}`\n{help}")));
        }
        let wanted: HashSet<String> = wanted.into_iter().collect();
        self.statements.extend(offered.into_iter().filter(|own| wanted.contains(&own.name)));
        Ok(())
    }
}

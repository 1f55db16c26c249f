//! The grammar of FOF and CNF formulas, by recursive descent.

use foldhash::HashMap;
use gumption_core::{Error, Result, Run, words::excerpt};

use super::{
    Declaration, Formula, MOST_NESTING, Mode, Sort, Symbol, Term, Variable,
    lexer::{Kind, Lexer, Token, is_plain},
};

const CONNECTIVES: [&str; 8] = ["&", "|", "=>", "<=", "<=>", "<~>", "~|", "~&"];

/// The symbols met so far.
#[derive(Default)]
pub(super) struct Names {
    pub declarations: Vec<Declaration>,
    uses: HashMap<String, Vec<Symbol>>,
    pub notes: Vec<String>,
}

pub(super) struct Parser<'a, 'b> {
    pub lexer: Lexer<'a>,
    run: &'b Run,
    /// The bound variables of each name, innermost last.
    scope: HashMap<&'a str, Vec<Variable>>,
    /// The free variables, in a clause. Other formulas may have none.
    free: Option<Vec<Variable>>,
    variables: Variable,
    depth: usize,
    steps: usize,
}

/// A name without the quotes that it does not need.
pub(super) fn canonical(name: &str) -> &str {
    let inner = name.strip_prefix('\'').and_then(|own| own.strip_suffix('\''));
    inner.filter(|own| is_plain(own)).unwrap_or(name)
}

/// An integer without a plus sign or leading zeros.
fn integer(text: &str) -> Option<String> {
    let digits = text.trim_start_matches(['+', '-']).trim_start_matches('0');
    digits.bytes().all(|own| own.is_ascii_digit()).then(|| match digits {
        "" => "0".into(),
        _ if text.starts_with('-') => format!("-{digits}"),
        _ => digits.into(),
    })
}

impl<'a, 'b> Parser<'a, 'b> {
    pub fn new(lexer: Lexer<'a>, run: &'b Run) -> Self {
        Self { lexer, run, scope: HashMap::default(), free: None, variables: 0, depth: 0, steps: 0 }
    }

    pub fn accept(&mut self, mark: &str) -> Result<bool> {
        Ok(self.lexer.next.text == mark && self.lexer.take().map(|_| true)?)
    }

    pub fn expect(&mut self, mark: &str) -> Result<()> {
        if self.accept(mark)? { Ok(()) } else { Err(self.unexpected(&format!("`{mark}`"))) }
    }

    pub fn unexpected(&self, wanted: &str) -> Error {
        let Token { kind, text, offset } = self.lexer.next;
        let found = match kind {
            Kind::End => "the file ends".into(),
            _ => format!("found `{}`", excerpt(text)),
        };
        let help = match text {
            _ if text.is_ascii() || kind != Kind::Mark => "",
            _ => "\nhelp: TPTP is written in ASCII; put other names in single quotes",
        };
        self.lexer.error(offset, format!("expected {wanted}, but {found}{help}"))
    }

    /// One or more items with commas between them, and then `closer`.
    pub fn list<T>(
        &mut self,
        closer: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.accept(",")? {
            items.push(item(self)?);
        }
        self.expect(closer).map(|()| items)
    }

    /// A whole formula. The variables of a clause are closed universally.
    pub fn sentence(&mut self, is_clause: bool, names: &mut Names) -> Result<Formula> {
        self.scope.clear();
        (self.free, self.variables, self.depth) = (is_clause.then(Vec::new), 0, 0);
        let formula = self.formula(names)?;
        let free = self.free.take().unwrap_or_default();
        self.descend(free.len())?;
        Ok(formula.bound(Mode::All, &free))
    }

    fn descend(&mut self, levels: usize) -> Result<()> {
        (self.depth, self.steps) = (self.depth + levels, self.steps + 1);
        if self.depth > MOST_NESTING {
            let message = format!(
                "this formula is nested more than {MOST_NESTING} deep, counting each variable\n\
                 help: name its parts in formulas of their own"
            );
            return Err(self.lexer.error(self.lexer.next.offset, message));
        }
        if self.steps.is_multiple_of(1024) { self.run.check() } else { Ok(()) }
    }

    fn formula(&mut self, names: &mut Names) -> Result<Formula> {
        let (first, connective) = (self.unit(names)?, self.lexer.next.text);
        if !CONNECTIVES.contains(&connective) {
            return Ok(first);
        }
        let mut parts = vec![first];
        while (parts.len() == 1 || matches!(connective, "&" | "|")) && self.accept(connective)? {
            parts.push(self.unit(names)?);
        }
        let Token { text, offset, .. } = self.lexer.next;
        if CONNECTIVES.contains(&text) {
            let message = format!(
                "`{text}` follows `{connective}`, and TPTP gives neither precedence\n\
                 help: add parentheses"
            );
            return Err(self.lexer.error(offset, message));
        }
        let mut pair = |first: usize| Box::new([parts.remove(first), parts.remove(0)]);
        Ok(match connective {
            "=>" => Formula::Implies(pair(0)),
            "<=" => Formula::Implies(pair(1)),
            "<=>" | "<~>" => Formula::Iff(pair(0)).signed(connective == "<=>"),
            "&" | "~&" => Formula::Join(Mode::All, parts).signed(connective == "&"),
            _ => Formula::Join(Mode::Any, parts).signed(connective == "|"),
        })
    }

    fn unit(&mut self, names: &mut Names) -> Result<Formula> {
        self.descend(1)?;
        let formula = match self.lexer.next.text {
            mark @ ("(" | "~" | "!" | "?" | "$true" | "$false") => {
                self.lexer.take()?;
                match mark {
                    "(" => self.formula(names).and_then(|own| self.expect(")").map(|()| own))?,
                    "~" => self.unit(names)?.signed(false),
                    "!" => self.quantified(Mode::All, names)?,
                    "?" => self.quantified(Mode::Any, names)?,
                    "$true" => Formula::Join(Mode::All, Vec::new()),
                    _ => Formula::Join(Mode::Any, Vec::new()),
                }
            }
            _ => self.atom(names)?,
        };
        self.depth -= 1;
        Ok(formula)
    }

    fn quantified(&mut self, mode: Mode, names: &mut Names) -> Result<Formula> {
        self.expect("[")?;
        let bound = self.list("]", |parser| match parser.lexer.next.kind {
            Kind::Variable => parser.lexer.take().map(|token| token.text),
            _ => Err(parser.unexpected("a variable, which starts with a capital")),
        })?;
        self.expect(":")?;
        self.descend(bound.len())?;
        let variables: Vec<_> = bound.iter().map(|name| self.declare(name)).collect();
        let body = self.unit(names)?;
        for name in &bound {
            self.scope.get_mut(name).and_then(Vec::pop);
        }
        self.depth -= bound.len();
        Ok(body.bound(mode, &variables))
    }

    fn declare(&mut self, name: &'a str) -> Variable {
        self.scope.entry(name).or_default().push(self.variables);
        self.variables += 1;
        self.variables - 1
    }

    fn atom(&mut self, names: &mut Names) -> Result<Formula> {
        let (head, arguments) = self.application("a formula", names)?;
        if let sign @ ("=" | "!=") = self.lexer.next.text {
            self.lexer.take()?;
            let left = self.finish_term(head, arguments, names)?;
            return Ok(Formula::equal(left, self.term(names)?).signed(sign == "="));
        }
        if head.kind != Kind::Word {
            let message = format!(
                "`{}` is a term, and a formula is needed here\n\
                 help: predicates start with a small letter",
                excerpt(head.text)
            );
            return Err(self.lexer.error(head.offset, message));
        }
        let symbol = self.symbol(canonical(head.text), arguments.len(), Sort::Predicate, names);
        Ok(Formula::Atom(Term::App(symbol, arguments)))
    }

    fn term(&mut self, names: &mut Names) -> Result<Term> {
        self.descend(1)?;
        let (head, arguments) = self.application("a term", names)?;
        self.depth -= 1;
        self.finish_term(head, arguments, names)
    }

    fn application(&mut self, wanted: &str, names: &mut Names) -> Result<(Token<'a>, Vec<Term>)> {
        let head = self.lexer.next;
        match head.kind {
            Kind::Mark | Kind::End => return Err(self.unexpected(wanted)),
            Kind::Defined => {
                let help = match head.text {
                    "$distinct" => "write \"distinct objects\" in double quotes, and they differ",
                    _ => "use a symbol of your own, and state its axioms",
                };
                return Err(Error::Unsupported(format!(
                    "{}: `{}` is not supported: there is no arithmetic or other built-in theory\n\
                     help: {help}",
                    self.lexer.place(head.offset),
                    excerpt(head.text)
                )));
            }
            _ => self.lexer.take()?,
        };
        let has_arguments = head.kind == Kind::Word && self.accept("(")?;
        Ok((head, if has_arguments { self.list(")", |own| own.term(names))? } else { Vec::new() }))
    }

    fn finish_term(
        &mut self,
        head: Token<'a>,
        parts: Vec<Term>,
        names: &mut Names,
    ) -> Result<Term> {
        let symbol = match head.kind {
            Kind::Variable => return self.variable(head).map(Term::Var),
            Kind::Word => self.symbol(canonical(head.text), parts.len(), Sort::Function, names),
            Kind::Number => match integer(head.text) {
                Some(name) => self.symbol(&name, 0, Sort::Object, names),
                None => self.symbol(head.text, 0, Sort::Fraction, names),
            },
            _ => self.symbol(head.text, 0, Sort::Object, names),
        };
        Ok(Term::App(symbol, parts))
    }

    fn variable(&mut self, token: Token<'a>) -> Result<Variable> {
        if let Some(&variable) = self.scope.get(token.text).and_then(|own| own.last()) {
            return Ok(variable);
        }
        let Some(free) = &mut self.free else {
            let message = format!(
                "no quantifier binds the variable `{0}`\n\
                 help: write `! [{0}] : ( ... )`, with parentheses round all that it binds",
                excerpt(token.text)
            );
            return Err(self.lexer.error(token.offset, message));
        };
        free.push(self.variables);
        Ok(self.declare(token.text))
    }

    fn symbol(&self, name: &str, arity: usize, sort: Sort, names: &mut Names) -> Symbol {
        const MOST_NOTES: usize = 8;
        let earlier = names.uses.get(name).map_or(&[][..], Vec::as_slice);
        let is_same = |own: &Declaration| (own.arity, own.sort) == (arity, sort);
        if let Some(&own) = earlier.iter().find(|&&own| is_same(&names.declarations[own as usize]))
        {
            return own;
        }
        if earlier.len() == 1 && names.notes.len() < MOST_NOTES {
            names.notes.push(format!(
                "{}: `{}` was used before with other arguments or in another position, \
                 and counts here as another symbol",
                self.lexer.place(self.lexer.next.offset),
                excerpt(name)
            ));
        }
        let symbol = names.declarations.len() as Symbol;
        names.declarations.push(Declaration { name: name.into(), arity, sort });
        names.uses.entry(name.into()).or_default().push(symbol);
        symbol
    }
}

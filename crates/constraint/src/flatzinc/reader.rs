//! FlatZinc's declarations, constraints and solve item.

use gumption_core::{Error, Result, Run, check_memory};

use super::{
    FlatZinc, Output,
    builtins::{self, Fault},
    syntax::{Item, Scanner},
};
use crate::{Branch, Domain, Expr, LIMIT, Model, Pick, Term, Var};

/// The type of a declaration, or of the entries of an array.
struct Type {
    is_variable: bool,
    is_boolean: bool,
    /// The declared values, if they are integers and are given.
    domain: Option<Domain>,
    /// What it is, if that cannot be a variable here.
    foreign: Option<&'static str>,
}

struct Reader<'a> {
    scanner: Scanner<'a>,
    /// The line on which the current item began.
    line: usize,
    model: Model,
    lines: Vec<usize>,
    outputs: Vec<Output>,
}

pub(super) fn read(text: &str, file: &str, run: &Run) -> Result<FlatZinc> {
    let mut reader = Reader {
        scanner: Scanner::new(text, file),
        line: 1,
        model: Model::new(),
        lines: Vec::new(),
        outputs: Vec::new(),
    };
    let mut has_goal = false;
    while !reader.scanner.is_at_end() {
        run.check()?;
        reader.line = reader.scanner.line;
        if has_goal {
            return Err(reader.scanner.expected("nothing after the solve item"));
        } else if reader.scanner.accept_word("predicate") {
            reader.scanner.skip_past_semicolon()?;
        } else if reader.scanner.accept_word("constraint") {
            reader.constraint()?;
        } else if reader.scanner.accept_word("solve") {
            reader.goal()?;
            has_goal = true;
        } else {
            reader.declaration()?;
        }
    }
    if !has_goal {
        return Err(reader.fault("the file ends with no solve item\nhelp: add `solve satisfy;`"));
    }
    let Reader { model, lines, outputs, .. } = reader;
    Ok(FlatZinc { model: Model { source: Some((file.into(), lines)), ..model }, outputs })
}

impl<'a> Reader<'a> {
    fn fault(&self, cause: impl std::fmt::Display) -> Error {
        self.scanner.fault(self.line, cause)
    }

    fn refusal(&self, cause: impl std::fmt::Display) -> Error {
        Error::Unsupported(self.fault(cause).to_string())
    }

    fn require(&mut self, condition: Expr) {
        self.model.require(condition);
        self.lines.push(self.line);
    }

    fn term(&self, item: &Item) -> Result<Expr> {
        builtins::term(item).map_err(|cause| self.fault(cause))
    }

    fn entry_type(&mut self) -> Result<Type> {
        let is_variable = self.scanner.accept_word("var");
        let mut found = Type { is_variable, is_boolean: false, domain: None, foreign: None };
        if self.scanner.accept_word("set") {
            self.scanner.expect("of")?;
            found.foreign = Some("set");
        }
        if self.scanner.accept_word("bool") {
            (found.is_boolean, found.domain) = (true, Some((0..=1).into()));
        } else if !self.scanner.accept_word("int") {
            match self.scanner.item(0)? {
                Item::Set(domain) => found.domain = Some(domain),
                Item::Float | Item::Call("float", _) => found.foreign = Some("float"),
                _ => return Err(self.fault("expected a declaration, a constraint or a solve item\nhelp: if this is MiniZinc, flatten it first with `minizinc -c`")),
            }
        }
        Ok(found)
    }

    fn declaration(&mut self) -> Result<()> {
        let mut length = None;
        if self.scanner.accept_word("array") {
            self.scanner.expect("[")?;
            let [Item::Set(indices)] = &self.scanner.list("]", 0)?[..] else {
                return Err(self.fault("an array's indices must be `1..n`"));
            };
            length = Some(indices.size());
            self.scanner.expect("of")?;
        }
        let kind = self.entry_type()?;
        self.scanner.expect(":")?;
        let name = self.scanner.word("a name")?;
        if let Some(foreign) = kind.foreign.filter(|_| kind.is_variable) {
            let help = if foreign == "set" {
                "add `include \"nosets.mzn\";` to the model"
            } else {
                "scale it to an integer"
            };
            return Err(self.refusal(format!("`{name}` is a {foreign} variable, and only integers and Booleans are supported\nhelp: {help}")));
        }
        let annotations = self.scanner.annotations()?;
        let given = self.scanner.accept("=").then(|| self.scanner.item(0)).transpose()?;
        self.scanner.expect(";")?;
        let meaning = match (given, length) {
            (Some(Item::Array(entries)), Some(length)) if entries.len() as u64 == length => {
                for entry in entries.iter().filter(|_| kind.is_variable) {
                    let term = self.term(entry)?;
                    kind.domain
                        .iter()
                        .filter(|_| !kind.is_boolean)
                        .for_each(|domain| self.require(term.within(domain.clone())));
                }
                Item::Array(entries)
            }
            (Some(_), Some(length)) => {
                return Err(
                    self.fault(format!("`{name}` must be given an array of length {length}"))
                );
            }
            (Some(value), None) if !kind.is_variable => value,
            (None, _) if !kind.is_variable => {
                return Err(self.fault(format!("`{name}` is given no value")));
            }
            (None, Some(length)) => {
                check_memory(&self.fault(format!("`{name}`")).to_string(), length as f64 * 1e3)?;
                let entry =
                    |place| self.variable(&format!("{name}[{place}]"), &kind).map(Item::Variable);
                Item::Array((1..=length).map(entry).collect::<Result<_>>()?)
            }
            (given, None) => {
                let variable = self.variable(name, &kind)?;
                if let Some(value) = given {
                    self.require(variable.equals(self.term(&value)?));
                }
                Item::Variable(variable)
            }
        };
        for annotation in &annotations {
            self.note_output(name, kind.is_boolean, &meaning, annotation)?;
        }
        match self.scanner.names.insert(name, meaning) {
            Some(_) => Err(self.fault(format!("`{name}` is declared twice"))),
            None => Ok(()),
        }
    }

    fn variable(&mut self, name: &str, kind: &Type) -> Result<Var> {
        let domain = kind.domain.clone().unwrap_or_else(Domain::widest);
        if let Some((low, high)) =
            domain.bounds().filter(|&(low, high)| low < -LIMIT || high > LIMIT)
        {
            return Err(self.refusal(format!(
                "`{name}` ranges from {low} to {high}, but the solver takes only values within ±{LIMIT}\nhelp: narrow its domain"
            )));
        }
        Ok(self.model.int(name, domain))
    }

    fn note_output(
        &mut self,
        name: &str,
        is_boolean: bool,
        meaning: &Item,
        annotation: &Item,
    ) -> Result<()> {
        let (shape, entries) = match (annotation, meaning) {
            (Item::Call("output_var", _), _) => (None, std::slice::from_ref(meaning)),
            (Item::Call("output_array", args), Item::Array(entries)) => {
                let range = |item: &Item| {
                    if let Item::Set(own) = item {
                        Some(own.bounds().unwrap_or((1, 0)))
                    } else {
                        None
                    }
                };
                let shape = if let [Item::Array(ranges)] = &args[..] {
                    ranges.iter().map(range).collect()
                } else {
                    None
                };
                (
                    Some(shape.ok_or_else(|| self.fault("`output_array` takes a list of ranges"))?),
                    &entries[..],
                )
            }
            _ => return Ok(()),
        };
        let terms = entries.iter().map(|entry| self.term(entry)).collect::<Result<_>>()?;
        self.outputs.push(Output { name: name.into(), is_boolean, shape, terms });
        Ok(())
    }

    fn constraint(&mut self) -> Result<()> {
        let name = self.scanner.word("the name of a constraint")?;
        self.scanner.expect("(")?;
        let args = self.scanner.list(")", 0)?;
        let annotations = self.scanner.annotations()?;
        self.scanner.expect(";")?;
        let defined = annotations.iter().find_map(|annotation| match annotation {
            Item::Call("defines_var", args) => builtins::term(args.first()?).ok()?.as_variable(),
            _ => None,
        });
        let condition = builtins::condition(name, &args, defined).map_err(|fault| match fault {
            Fault::Argument(cause) => self.fault(format!("in `{name}`, {cause}")),
            Fault::Unknown => self.refusal(format!(
                "there is no constraint `{name}` with {}\nhelp: flatten the model for this solver, with `minizinc -c --solver gumption`",
                gumption_core::words::counted(args.len(), "argument")
            )),
        })?;
        self.require(condition);
        Ok(())
    }

    fn goal(&mut self) -> Result<()> {
        self.scanner.annotations()?.iter().for_each(|annotation| self.advise(annotation));
        let maximise = self.scanner.accept_word("maximize");
        if maximise || self.scanner.accept_word("minimize") {
            let objective = self.scanner.item(0)?;
            self.model.objective =
                Some(crate::Objective { expression: self.term(&objective)?, maximise });
        } else if !self.scanner.accept_word("satisfy") {
            return Err(self.scanner.expected("`satisfy`, `minimize` or `maximize`"));
        }
        self.scanner.expect(";")
    }

    /// Takes in a search annotation. As the standard allows, unknown ones are ignored.
    fn advise(&mut self, annotation: &Item) {
        let Item::Call(name, args) = annotation else { return };
        let variable = |item: &Item| if let Item::Variable(own) = item { Some(*own) } else { None };
        match (*name, &args[..]) {
            ("seq_search" | "warm_start_array", [Item::Array(parts)]) => {
                parts.iter().for_each(|part| self.advise(part))
            }
            ("warm_start", [Item::Array(variables), Item::Array(values)]) => {
                for pair in variables.iter().zip(values.iter()) {
                    if let (&Item::Variable(variable), &Item::Number(value)) = pair {
                        self.model.hint(variable, value);
                    }
                }
            }
            ("int_search" | "bool_search", [Item::Array(variables), pick, branch, ..]) => {
                let pick = match pick {
                    Item::Call("first_fail" | "most_constrained" | "dom_w_deg", _) => {
                        Pick::FewestValues
                    }
                    Item::Call("anti_first_fail", _) => Pick::MostValues,
                    Item::Call("smallest", _) => Pick::Smallest,
                    Item::Call("largest", _) => Pick::Largest,
                    _ => Pick::InOrder,
                };
                let branch = match branch {
                    Item::Call("indomain_max" | "outdomain_min", _) => Branch::Max,
                    Item::Call("indomain_middle" | "indomain_median", _) => Branch::Middle,
                    Item::Call("indomain_random" | "indomain_split_random", _) => Branch::Random,
                    Item::Call("indomain_split" | "indomain_interval", _) => Branch::LowerHalf,
                    Item::Call("indomain_reverse_split", _) => Branch::UpperHalf,
                    _ => Branch::Min,
                };
                self.model.search(
                    variables.iter().filter_map(variable).collect::<Vec<_>>(),
                    pick,
                    branch,
                );
            }
            _ => {}
        }
    }
}

//! Conditions, effects, actions and the rules of derived predicates.

use gumption_core::{Result, words::counted};

use super::{
    Atom, Effect, Formula, Object, Schema, Term, Variable,
    reader::{Reader, amount, unknown},
    syntax::Node,
};

impl<'a> Reader<'a> {
    fn term(&self, node: &Node) -> Result<Term> {
        let name = node.name()?;
        if name.starts_with('?') {
            let known = self.scope.iter().map(|own| &*own.name);
            let found = self.scope.iter().rfind(|own| own.name == name);
            found
                .map(|own| Term::Slot(own.slot))
                .ok_or_else(|| unknown(node, "variable", name, known))
        } else {
            let known = self.task.objects.iter().map(|own| &**own);
            let found = self.task.objects.get_index_of(name);
            found
                .map(|own| Term::Object(own as Object))
                .ok_or_else(|| unknown(node, "object", name, known))
        }
    }

    pub fn atom(&mut self, node: &Node, is_function: bool) -> Result<Atom> {
        let (name, symbols) = (node.list()?.first().unwrap_or(node).name()?, &self.task.symbols);
        let Some((index, _, symbol)) =
            symbols.get_full(name).filter(|own| own.2.is_function == is_function)
        else {
            let known =
                symbols.iter().filter(|own| own.1.is_function == is_function).map(|own| &**own.0);
            return Err(unknown(
                node,
                if is_function { "function" } else { "predicate" },
                name,
                known,
            ));
        };
        if symbol.parameters.len() != node.rest().len() {
            let wanted = counted(symbol.parameters.len(), "argument");
            return Err(
                node.fault(format!("`{name}` takes {wanted}, and is given {}", node.rest().len()))
            );
        }
        let terms = node.rest().iter().map(|own| self.term(own)).collect::<Result<Vec<_>>>()?;
        let is_wrong = |&(term, place): &(&Term, &Variable)| matches!(*term, Term::Object(own) if !place.admits(own));
        // Published problems have such slips, so they are let pass; but the first is worth knowing.
        if let Some((term, place)) = terms.iter().zip(&symbol.parameters).find(is_wrong)
            && self.task.notes.len() < 3
        {
            let object = &self.task.objects[term.value(&[]) as usize];
            let note = node
                .fault(format!("in `{node}`, `{object}` is not of the type `{}`", place.kind.name));
            self.task.notes.push(note.to_string());
        }
        Ok(Atom { symbol: index as u32, terms })
    }

    /// An atom that is set, and so cannot be derived.
    pub fn basic_atom(&mut self, node: &Node) -> Result<Atom> {
        let atom = self.atom(node, false)?;
        match self.task.symbols[atom.symbol as usize].layer {
            0 => Ok(atom),
            _ => Err(node.fault(format!(
                "`{}` is derived, so only its rules can make it true",
                node.head()
            ))),
        }
    }

    /// Does `work` with more variables in scope.
    fn within<T>(
        &mut self,
        list: &Node<'a>,
        work: impl FnOnce(&mut Self, Vec<Variable>) -> Result<T>,
    ) -> Result<T> {
        let (outer, variables) = (self.scope.len(), self.declare(list.list()?)?);
        let result = work(self, variables);
        self.scope.truncate(outer);
        result
    }

    /// The condition, or with a false `sign` its negation.
    pub fn formula(&mut self, node: &Node<'a>, sign: bool) -> Result<Formula> {
        Ok(match (node.head(), node.rest()) {
            _ if node.list()?.is_empty() => Formula::Join(sign, Vec::new()),
            (head @ ("and" | "or"), parts) => {
                let parts = parts.iter().map(|own| self.formula(own, sign));
                Formula::Join((head == "and") == sign, parts.collect::<Result<_>>()?)
            }
            ("not", [inner]) => self.formula(inner, !sign)?,
            ("imply", [cause, result]) => {
                Formula::Join(!sign, vec![self.formula(cause, !sign)?, self.formula(result, sign)?])
            }
            (head @ ("forall" | "exists"), [list, body]) => {
                self.within(list, |reader, variables| {
                    let wrap =
                        |body, own| Formula::Each((head == "forall") == sign, own, Box::new(body));
                    Ok(variables.into_iter().rfold(reader.formula(body, sign)?, wrap))
                })?
            }
            ("=", [a, b]) if !a.word.is_empty() && !b.word.is_empty() => {
                Formula::Equal(sign, [self.term(a)?, self.term(b)?])
            }
            ("=" | "<" | ">" | "<=" | ">=", [_, _]) => {
                return Err(node.refusal("numeric conditions"));
            }
            ("preference", _) => return Err(node.refusal("preferences")),
            ("not", _) => return Err(node.expected("one condition after `not`")),
            (head @ ("imply" | "forall" | "exists" | "="), _) => {
                return Err(node.expected(&format!("two parts after `{head}`")));
            }
            _ => Formula::Atom(sign, self.atom(node, false)?),
        })
    }

    /// Adds to the effect at `place`, or to new ones beneath it.
    fn effect(&mut self, node: &Node<'a>, schema: &mut Schema, place: usize) -> Result<()> {
        let beneath = |schema: &mut Schema, more: Vec<Variable>, condition| {
            let outer = &schema.effects[place];
            let variables = [outer.variables.clone(), more].concat();
            let condition = Formula::Join(true, vec![outer.condition.clone(), condition]);
            schema.effects.push(Effect { variables, condition, changes: Vec::new() });
            schema.effects.len() - 1
        };
        let is_declared = self.task.symbols.get(node.head()).is_some_and(|own| !own.is_function);
        match (node.head(), node.rest()) {
            _ if node.list()?.is_empty() => {}
            ("and", parts) => parts.iter().try_for_each(|own| self.effect(own, schema, place))?,
            ("forall", [list, body]) => self.within(list, |reader, variables| {
                let place = beneath(schema, variables, Formula::TRUE);
                reader.effect(body, schema, place)
            })?,
            ("when", [condition, body]) => {
                let place = beneath(schema, Vec::new(), self.formula(condition, true)?);
                self.effect(body, schema, place)?;
            }
            ("increase", [total, value]) if [total.head(), total.word].contains(&"total-cost") => {
                match value.head() {
                    _ if place > 0 => return Err(node.refusal("costs under `when` or `forall`")),
                    "+" | "-" | "*" | "/" | "total-cost" => {
                        return Err(node.refusal("costs that are calculated"));
                    }
                    "" => schema.cost.0 += amount(value)?,
                    _ => schema.cost.1.push(self.atom(value, true)?),
                }
            }
            ("increase" | "decrease" | "assign" | "scale-up" | "scale-down", _) if !is_declared => {
                return Err(node.refusal("numeric effects other than `increase (total-cost)`"));
            }
            ("oneof" | "probabilistic", _) if !is_declared => {
                return Err(node.refusal("uncertain effects"));
            }
            (head @ ("or" | "exists" | "imply"), _) => {
                return Err(node.fault(format!("`{head}` cannot be an effect")));
            }
            (head @ ("forall" | "when"), _) => {
                return Err(node.expected(&format!("two parts after `{head}`")));
            }
            (head, rest) => {
                let (sign, node) =
                    if let ("not", [own]) = (head, rest) { (false, own) } else { (true, node) };
                let atom = self.basic_atom(node)?;
                self.task.symbols[atom.symbol as usize].is_static = false;
                schema.effects[place].changes.push((sign, atom));
            }
        }
        Ok(())
    }

    fn schema(&mut self, name: &str, parameters: &[Node<'a>]) -> Result<Schema> {
        (self.scope, self.slots) = (Vec::new(), 0);
        let declared = self.declare(parameters)?;
        let is_repeated =
            |at: &usize| declared[..*at].iter().any(|own| own.name == declared[*at].name);
        if let Some(at) = (0..declared.len()).find(is_repeated) {
            return Err(
                parameters[0].fault(format!("`{name}` has two parameters `{}`", declared[at].name))
            );
        }
        Ok(Schema {
            name: name.into(),
            parameters: declared,
            slots: 0,
            precondition: Formula::TRUE,
            effects: vec![Effect {
                variables: Vec::new(),
                condition: Formula::TRUE,
                changes: Vec::new(),
            }],
            cost: (0.0, Vec::new()),
            layer: 0,
        })
    }

    pub fn action(&mut self, node: &Node<'a>) -> Result<()> {
        const KEYS: [&str; 3] = [":parameters", ":precondition", ":effect"];
        let (name, mut parts) = (node.rest().first().unwrap_or(node).name()?, [None; 3]);
        for pair in node.rest()[1..].chunks(2) {
            if pair[0].word == ":vars" {
                return Err(pair[0].refusal("variables that are not parameters"));
            }
            let key =
                KEYS.iter().position(|own| *own == pair[0].word).filter(|&at| parts[at].is_none());
            let wanted =
                "one each of `:parameters`, `:precondition` and `:effect`, with a list after it";
            let (key, value) = key.zip(pair.get(1)).ok_or_else(|| pair[0].expected(wanted))?;
            parts[key] = Some(value);
        }
        if self.task.schemas.iter().any(|own| own.layer == 0 && own.name == name) {
            return Err(node.fault(format!("there are two actions `{name}`")));
        }
        let mut schema = self.schema(name, parts[0].map_or(Ok(&[][..]), Node::list)?)?;
        schema.precondition = parts[1].map_or(Ok(Formula::TRUE), |own| self.formula(own, true))?;
        parts[2].map_or(Ok(()), |own| self.effect(own, &mut schema, 0))?;
        schema.effects.retain(|own| !own.changes.is_empty());
        self.task.schemas.push(Schema { slots: self.slots, ..schema });
        Ok(())
    }

    pub fn rule(&mut self, node: &Node<'a>) -> Result<()> {
        let [head, body] = node.rest() else {
            return Err(node.expected("`(:derived (NAME ?x …) CONDITION)`"));
        };
        let mut schema = self.schema(head.head(), head.rest())?;
        let is_variable = |own: &&Node| own.word.starts_with('?');
        let words = head.parts.iter().take(1).chain(head.rest().iter().filter(is_variable));
        let parts = words.map(|own| Node { parts: Vec::new(), ..*own }).collect();
        let atom = self.atom(&Node { parts, ..*head }, false)?;
        let symbol = &mut self.task.symbols[atom.symbol as usize];
        (symbol.is_static, symbol.layer) = (false, 1);
        schema.effects[0].changes.push((true, atom));
        schema.precondition = self.formula(body, true)?;
        self.task.schemas.push(Schema { slots: self.slots, ..schema });
        Ok(())
    }

    /// Puts each derived predicate above those that it denies.
    pub fn stratify(&mut self, rules: &[&Node]) -> Result<()> {
        let (symbols, mut is_settled) = (&mut self.task.symbols, false);
        while !std::mem::replace(&mut is_settled, true) {
            for (schema, node) in self.task.schemas.iter_mut().zip(rules) {
                let head = schema.effects[0].changes[0].1.symbol as usize;
                let mut layer = symbols[head].layer;
                schema.precondition.visit(&mut |sign, atom| {
                    layer = layer.max(symbols[atom.symbol as usize].layer + u32::from(!sign));
                });
                if layer as usize > rules.len() + 1 {
                    return Err(node.fault(format!(
                        "`{}` rests on a predicate that is derived from its own negation",
                        schema.name
                    )));
                }
                is_settled &= layer == schema.layer;
                (symbols[head].layer, schema.layer) = (layer, layer);
            }
        }
        Ok(())
    }
}

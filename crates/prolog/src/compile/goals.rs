//! A clause's body as the few kinds of goal that have code of their own.

use gumption_term::{Term, arithmetic::Comparison, deeper};

use crate::{code::Type, database::Definition, machine::Machine};

/// A bit for each variable of a clause.
pub type Variables = u128;
/// The number of a variable that occurs once, and so needs no register.
pub const VOID: usize = usize::MAX;

pub fn variables(term: &Term) -> Variables {
    term.variables().filter(|&at| at != VOID).fold(0, |set, at| set | 1 << at)
}

#[derive(Debug)]
pub enum Test<'a> {
    Type(Type, &'a Term),
    /// No goal has woken.
    Quiet,
    Identical(bool, &'a [Term]),
    Compare(Comparison, &'a [Term]),
}

#[derive(Debug)]
pub enum Kind<'a> {
    Call(u32, &'a [Term]),
    Native(u16, &'a [Term]),
    Unify(&'a Term, &'a Term),
    Is(&'a Term, &'a Term),
    Test(Test<'a>),
    Fail,
    /// Notes the current level in a variable.
    Mark(usize),
    Cut(usize),
    SoftCut(usize),
    NeckCut,
    Either(Vec<Goal<'a>>, Vec<Goal<'a>>),
    /// An if-then-else whose condition is only tests, and so needs no choice.
    Choose(Vec<Goal<'a>>, Vec<Goal<'a>>, Vec<Goal<'a>>),
}

#[derive(Debug)]
pub struct Goal<'a> {
    pub kind: Kind<'a>,
    pub variables: Variables,
}

pub fn all_variables(goals: &[Goal]) -> Variables {
    goals.iter().fold(0, |set, goal| set | goal.variables)
}

impl<'a> From<Kind<'a>> for Goal<'a> {
    fn from(kind: Kind<'a>) -> Self {
        let of = |terms: &[Term]| terms.iter().fold(0, |set, term| set | variables(term));
        let variables = match &kind {
            Kind::Call(_, args) | Kind::Native(_, args) => of(args),
            Kind::Test(Test::Identical(_, args) | Test::Compare(_, args)) => of(args),
            Kind::Test(Test::Type(_, term)) => variables(term),
            Kind::Unify(a, b) | Kind::Is(a, b) => variables(a) | variables(b),
            Kind::Mark(at) | Kind::Cut(at) | Kind::SoftCut(at) => 1 << at,
            Kind::Fail | Kind::NeckCut | Kind::Test(Test::Quiet) => 0,
            Kind::Either(a, b) => all_variables(a) | all_variables(b),
            Kind::Choose(a, b, c) => all_variables(a) | all_variables(b) | all_variables(c),
        };
        Self { kind, variables }
    }
}

/// Whether a term could be a clause's body.
fn is_body(term: &Term) -> bool {
    match term.parts() {
        Some(("," | ";" | "->" | "*->", args @ [_, _])) => deeper(|| args.iter().all(is_body)),
        parts => parts.is_some() || matches!(term, Term::Var(_)),
    }
}

/// Its methods give nothing if the clause needs too many variables.
pub struct Reader<'m, 'a> {
    pub machine: &'m mut Machine,
    pub is_library: bool,
    /// The variables so far, those that hold levels included.
    pub count: usize,
    /// The arguments of each call, in order.
    pub calls: Vec<&'a [Term]>,
    /// Whether a goal could have woken since the last look.
    pub may_have_bound: bool,
}

impl<'a> Reader<'_, 'a> {
    pub fn level(&mut self) -> Option<usize> {
        self.count += 1;
        (self.count <= Variables::BITS as usize).then_some(self.count - 1)
    }

    /// `cut` is the variable that holds the level which a cut goes to.
    pub fn body(&mut self, term: &'a Term, cut: usize) -> Option<Vec<Goal<'a>>> {
        let mut goals = Vec::new();
        term.operands(",")
            .into_iter()
            .try_for_each(|own| deeper(|| self.goal(own, cut, &mut goals)))?;
        Some(goals)
    }

    fn procedure(&mut self, name: &str, arity: usize) -> u32 {
        let functor = self.machine.functor_named(name, arity);
        let id = self.machine.procedure(functor, self.is_library);
        self.machine.database.resolved(functor).filter(|_| !self.is_library).unwrap_or(id)
    }

    fn wake(&mut self, goals: &mut Vec<Goal<'a>>) {
        if std::mem::take(&mut self.may_have_bound) && self.machine.heap.is_attentive() {
            let wake = vec![Kind::Call(self.procedure("$wake", 0), &[]).into()];
            self.calls.push(&[]);
            goals.push(Kind::Choose(vec![Kind::Test(Test::Quiet).into()], Vec::new(), wake).into());
        }
    }

    fn goal(&mut self, term: &'a Term, cut: usize, goals: &mut Vec<Goal<'a>>) -> Option<()> {
        if !matches!(term.parts(), Some(("true" | "fail", []) | ("=", [_, _]))) {
            self.wake(goals);
        }
        let before = goals.len();
        self.plain_goal(term, cut, goals)?;
        self.may_have_bound |= goals[before..].iter().any(|own| !matches!(own.kind, Kind::Test(_)));
        Some(())
    }

    fn plain_goal(&mut self, term: &'a Term, cut: usize, goals: &mut Vec<Goal<'a>>) -> Option<()> {
        let (name, args) = term.parts().unwrap_or(("call", std::slice::from_ref(term)));
        let kind = match (name, args) {
            ("true", []) => return Some(()),
            ("fail" | "false", []) => Kind::Fail,
            ("!", []) => Kind::Cut(cut),
            (";", [left, right]) => match left.parts() {
                Some((arrow @ ("->" | "*->"), [test, then])) => {
                    let (test, then) = (self.condition(test)?, self.body(then, cut)?);
                    let otherwise = self.body(right, cut)?;
                    return self.conditional([test, then, otherwise], arrow == "*->", goals);
                }
                _ => Kind::Either(self.body(left, cut)?, self.body(right, cut)?),
            },
            ("->" | "*->", [test, then]) => {
                let parts = [self.condition(test)?, self.body(then, cut)?, vec![Kind::Fail.into()]];
                return self.conditional(parts, name == "*->", goals);
            }
            ("\\+", [test]) if is_body(test) => {
                let parts = [self.condition(test)?, vec![Kind::Fail.into()], Vec::new()];
                return self.conditional(parts, false, goals);
            }
            ("=", [a, b]) => Kind::Unify(a, b),
            ("is", [a, b]) => Kind::Is(a, b),
            ("==" | "\\==", [_, _]) => Kind::Test(Test::Identical(name == "==", args)),
            (_, [_, _]) if let Some(by) = Comparison::named(name) => {
                Kind::Test(Test::Compare(by, args))
            }
            (_, [arg]) if let Some(kind) = Type::named(name) => Kind::Test(Test::Type(kind, arg)),
            _ => {
                (args.len() <= super::MOST_ARGUMENTS).then_some(())?;
                let id = self.procedure(name, args.len());
                match self.machine.database[id].definition {
                    Definition::Native(native) => Kind::Native(native, args),
                    _ => {
                        self.calls.push(args);
                        Kind::Call(id, args)
                    }
                }
            }
        };
        goals.push(kind.into());
        Some(())
    }

    /// A cut in a condition goes no further than the condition.
    fn condition(&mut self, term: &'a Term) -> Option<Vec<Goal<'a>>> {
        let has_cut = term.subterms().any(|own| own.as_atom() == Some("!"));
        let level = if has_cut { Some(self.level()?) } else { None };
        let mut goals = Vec::from_iter(level.map(|level| Kind::Mark(level).into()));
        goals.extend(self.body(term, level.unwrap_or(0))?);
        self.wake(&mut goals);
        Some(goals)
    }

    fn conditional(
        &mut self,
        parts: [Vec<Goal<'a>>; 3],
        is_soft: bool,
        goals: &mut Vec<Goal<'a>>,
    ) -> Option<()> {
        let [mut test, then, otherwise] = parts;
        if test.iter().all(|goal| matches!(goal.kind, Kind::Test(_))) {
            goals.push(Kind::Choose(test, then, otherwise).into());
        } else {
            let level = self.level()?;
            test.push(if is_soft { Kind::SoftCut(level) } else { Kind::Cut(level) }.into());
            test.extend(then);
            goals.extend([Kind::Mark(level).into(), Kind::Either(test, otherwise).into()]);
        }
        Some(())
    }
}

//! Abduction: the minimal sets of assumptions under which an observation holds and no constraint does.
//!
//! A set is tried by running the program with just its members true. If that fails, any larger set
//! that succeeds must hold a goal which the run asked for in vain, or it would run the same way.
//! So sets grow by those goals, smallest first, as in Reiter's (1987) tree of hitting sets. This is
//! complete for any Prolog program, with negation, cuts and tables.

use std::{collections::BTreeSet, fmt};

use foldhash::{HashMap, HashSet};
use gumption_core::{Error, Result, Run, check_memory, ensure};
use gumption_prolog::Machine;
use gumption_term::{Proof, Source, Term};
use indexmap::IndexSet;
use serde::Serialize;

use crate::all;

/// The options of [`abduce`].
#[derive(Debug, Clone, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AbduceOptions {
    /// The most assumptions in one explanation.
    pub max_size: Option<usize>,
    /// The most explanations.
    pub limit: Option<usize>,
    /// Whether each comes with the observation's proof.
    pub why: bool,
}

/// What [`abduce`] found.
#[derive(Debug, Clone, Serialize)]
pub struct Explanations {
    /// `solved`; `impossible` if nothing explains it; or `stopped` if there may be more.
    pub status: &'static str,
    /// Each one's assumptions, the fewest first.
    pub explanations: Vec<Vec<String>>,
    /// A proof under each, if they were asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub proofs: Vec<Proof>,
    /// Every explanation of up to this many assumptions is listed.
    pub complete_to_size: Option<usize>,
    /// The sets that were tried.
    pub tried: usize,
}

impl fmt::Display for Explanations {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let lines = self.explanations.iter().enumerate().map(|(at, own)| {
            let set = if own.is_empty() { "true".into() } else { own.join(", ") };
            self.proofs.get(at).map_or_else(|| set.clone(), |proof| format!("{set}\n{proof}\n"))
        });
        let ending = match (self.status, self.complete_to_size) {
            ("impossible", _) => Some("false".into()),
            ("stopped", Some(size)) => {
                Some(format!("% There may be more, with over {size} assumptions."))
            }
            ("stopped", None) => Some("% There may be more.".into()),
            _ => None,
        };
        f.write_str(Vec::from_iter(lines.chain(ending)).join("\n").trim_end())
    }
}

/// Lets the programs that are consulted next declare abducibles and constraints.
pub fn prepare_for_abduction(machine: &mut Machine, run: &Run) -> Result<()> {
    machine.consult(Source { name: "", text: include_str!("abduce.pl") }, run)
}

/// Whether more assumptions can only violate more constraints: none is reached through a negation or a cut.
fn are_constraints_monotone(machine: &mut Machine, run: &Run) -> Result<bool> {
    let rules = "t(H-B, ((current_predicate(_, H) ; H = '$violated'), clause(H, B), B \\== true))";
    let mut bodies: HashMap<_, Vec<Term>> = HashMap::default();
    let key = |goal: &Term| goal.parts().map(|(name, args)| (name.to_owned(), args.len()));
    for rule in all(machine, rules, run)? {
        bodies.entry(key(&rule.args()[0])).or_default().push(rule.args()[1].clone());
    }
    let defined =
        HashSet::from_iter(all(machine, "t(H, current_predicate(_, H))", run)?.iter().map(key));
    let mut waiting = bodies.remove(&key(&"$violated".into())).unwrap_or_default();
    while let Some(goal) = waiting.pop() {
        match goal.parts().unwrap_or_default() {
            ("," | ";", [a, b]) => waiting.extend([a.clone(), b.clone()]),
            (
                "$assume" | "true" | "fail" | "=" | "\\=" | "==" | "\\==" | "@<" | "@>" | "@=<"
                | "@>=",
                _,
            ) => {}
            ("is" | "<" | ">" | "=<" | ">=" | "=:=" | "=\\=", _) => {}
            _ if defined.contains(&key(&goal)) => {
                waiting.extend(bodies.remove(&key(&goal)).unwrap_or_default())
            }
            ("member" | "between", _) => {}
            _ => return Ok(false),
        }
    }
    Ok(true)
}

/// The minimal explanations of a goal, by a program that was consulted after [`prepare_for_abduction`].
pub fn abduce(
    machine: &mut Machine,
    observation: &str,
    options: &AbduceOptions,
    run: &Run,
) -> Result<Explanations> {
    let goal = machine.syntax().read_goal(observation)?;
    let has_any = machine.once(&"$declare_abducibles".into(), run)?.is_some();
    ensure!(
        has_any,
        Input,
        "nothing may be assumed\nhelp: declare what may, as in abducible(broken/1)."
    );
    let are_monotone = Term::atom(are_constraints_monotone(machine, run)?.to_string());
    let attempt = |machine: &mut Machine, set: Vec<Term>| {
        let args =
            [Term::list(set), goal.term.clone(), are_monotone.clone(), Term::Var(goal.names.len())];
        Ok(machine
            .once(&Term::new("$try", args), run)?
            .map_or("[]".into(), |own| own.args()[3].clone()))
    };
    let mut result = Explanations {
        status: "stopped",
        explanations: Vec::new(),
        proofs: Vec::new(),
        complete_to_size: None,
        tried: 0,
    };
    let (mut goals, mut found) = (IndexSet::<Term>::new(), Vec::<Vec<u32>>::new());
    let (mut level, mut by_first) =
        (BTreeSet::from([Vec::<u32>::new()]), HashMap::<u32, Vec<usize>>::default());
    'search: for size in 0.. {
        let mut next = BTreeSet::new();
        for set in level {
            let mut smaller = set.iter().filter_map(|first| by_first.get(first)).flatten();
            if smaller.any(|&at| found[at].iter().all(|own| set.contains(own))) {
                continue;
            } else if options.max_size.is_some_and(|most| size > most)
                || options.limit == Some(found.len())
            {
                break 'search;
            }
            let outcome: Term = match attempt(
                machine,
                set.iter().map(|&at| goals[at as usize].clone()).collect(),
            ) {
                Err(Error::Stopped) if result.tried > 0 => break 'search,
                other => other?,
            };
            result.tried += 1;
            if let Some(("open", [open])) = outcome.parts() {
                let open = machine.syntax().show_clause(open);
                return Err(Error::Input(format!(
                    "{} would be assumed while it has a variable\nhelp: list its instances, as in abducible(broken(G)) :- gate(G).",
                    open.trim_end_matches('.')
                )));
            } else if outcome.as_atom() == Some("explains") {
                set.first().inspect(|&&first| by_first.entry(first).or_default().push(found.len()));
                found.push(set);
                continue;
            }
            for wanted in outcome.unlisted().0 {
                let mut larger = [&set[..], &[goals.insert_full(wanted.clone()).0 as u32]].concat();
                larger.sort_unstable();
                next.insert(larger);
            }
            if result.tried.is_multiple_of(4096)
                && check_memory("the search", 200.0 * next.len() as f64).is_err()
            {
                break 'search;
            }
        }
        (result.complete_to_size, level) = (Some(size), next);
        if level.is_empty() {
            result.status = if found.is_empty() { "impossible" } else { "solved" };
            break;
        }
    }
    let mut sets = Vec::from_iter(
        found
            .iter()
            .map(|set| BTreeSet::from_iter(set.iter().map(|&at| goals[at as usize].clone()))),
    );
    sets.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
    for set in sets {
        let shown = Vec::from_iter(set.iter().map(|own| machine.syntax().show(own, &[])));
        if options.why && attempt(machine, set.into_iter().collect()).is_ok() {
            let proof = machine
                .why(observation, run)?
                .next()
                .transpose()
                .ok()
                .flatten()
                .and_then(|own| own.proof);
            result.proofs.extend(proof);
        }
        result.explanations.push(shown);
    }
    Ok(result)
}

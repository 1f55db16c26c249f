//! Random tasks, from STRIPS to ADL with derived predicates, against a search of all their states.

use std::collections::BTreeMap;

use gumption_core::{
    Status,
    random::{Generator, Rng, generator},
};
use gumption_plan::Aim;

use crate::{solved, task};

const OBJECTS: usize = 3;
/// Predicates 0 to 2 change, 3 is static, and 4 and 5 are derived. Each takes one object.
const BASIC: usize = 4;

/// A predicate, and a variable's depth or, from 10, an object.
type Atom = (usize, usize);

#[derive(Clone)]
enum Formula {
    Atom(Atom),
    Equal(usize, usize),
    Not(Box<Formula>),
    Join(bool, Vec<Formula>),
    Each(bool, usize, Box<Formula>),
}

fn term(own: usize) -> String {
    if own < 10 { format!("?v{own}") } else { format!("o{}", own - 10) }
}

fn value(term: usize, binding: &[usize]) -> usize {
    if term < 10 { binding[term] } else { term - 10 }
}

fn bit((predicate, term): Atom, binding: &[usize]) -> u32 {
    1 << (predicate * OBJECTS + value(term, binding))
}

fn any_term(rng: &mut Generator, variables: usize) -> usize {
    if variables > 0 && rng.random_bool(0.85) {
        rng.random_range(0..variables)
    } else {
        10 + rng.random_range(0..OBJECTS)
    }
}

impl Formula {
    fn random(rng: &mut Generator, variables: usize, predicates: usize, depth: usize) -> Self {
        let (kind, all) = (rng.random_range(0..if depth == 0 { 6 } else { 16 }), rng.random());
        let mut inner =
            |variables| Self::random(rng, variables, predicates, depth.saturating_sub(1));
        match kind {
            0 | 6 => Self::Not(inner(variables).into()),
            7..=12 => Self::Join(all, vec![inner(variables), inner(variables), inner(variables)]),
            13.. => Self::Each(all, variables, inner(variables + 1).into()),
            1 if all => Self::Equal(any_term(rng, variables), any_term(rng, variables)),
            _ => Self::Atom((rng.random_range(0..predicates), any_term(rng, variables))),
        }
    }

    fn text(&self) -> String {
        match self {
            Self::Atom((predicate, own)) => format!("(p{predicate} {})", term(*own)),
            Self::Equal(a, b) => format!("(= {} {})", term(*a), term(*b)),
            Self::Not(own) => format!("(not {})", own.text()),
            Self::Join(all, parts) => format!(
                "({} {})",
                ["or", "and"][*all as usize],
                String::from_iter(parts.iter().map(Self::text))
            ),
            Self::Each(all, own, body) => {
                format!("({} (?v{own}) {})", ["exists", "forall"][*all as usize], body.text())
            }
        }
    }

    fn holds(&self, state: u32, binding: &[usize]) -> bool {
        match self {
            Self::Atom(atom) => state & bit(*atom, binding) != 0,
            Self::Equal(a, b) => value(*a, binding) == value(*b, binding),
            Self::Not(own) => !own.holds(state, binding),
            Self::Join(all, parts) => {
                parts.iter().any(|own| own.holds(state, binding) != *all) != *all
            }
            Self::Each(all, _, body) => {
                (0..OBJECTS).any(|own| body.holds(state, &[binding, &[own]].concat()) != *all)
                    != *all
            }
        }
    }
}

/// It has two parameters. An effect is under a third variable, with a condition, a sign and an atom.
struct Action {
    precondition: Formula,
    effects: Vec<(Formula, bool, Atom)>,
    cost: u32,
}

impl Action {
    fn random(rng: &mut Generator, is_adl: bool) -> Self {
        let (always, mut needs, mut effects) =
            (Formula::Join(true, Vec::new()), Vec::new(), Vec::new());
        for _ in 0..rng.random_range(1..=2) {
            // Moves of a token make mutex groups, which other effects may spoil.
            let (moved, sign) = (rng.random_range(0..3), rng.random());
            match rng.random_range(0..5) {
                0 => effects.push((always.clone(), sign, (moved, any_term(rng, 2)))),
                1 | 2 if is_adl => {
                    effects.push((Formula::random(rng, 3, 6, 1), sign, (moved, any_term(rng, 3))))
                }
                _ => {
                    needs.push(Formula::Atom((moved, 0)));
                    let target = if sign { (moved, 1) } else { (rng.random_range(0..3), 0) };
                    effects.extend([
                        (always.clone(), false, (moved, 0)),
                        (always.clone(), true, target),
                    ]);
                }
            }
        }
        needs.push(if is_adl {
            Formula::random(rng, 2, 6, 2)
        } else {
            Formula::random(rng, 2, BASIC, 0)
        });
        Self { precondition: Formula::Join(true, needs), effects, cost: rng.random_range(0..5) }
    }

    fn text(&self, index: usize) -> String {
        let effect = |(condition, sign, atom): &(Formula, bool, Atom)| {
            let atom = Formula::Atom(*atom);
            let literal = if *sign { atom } else { Formula::Not(atom.into()) };
            format!("(forall (?v2) (when {} {}))", condition.text(), literal.text())
        };
        let (needs, effects, cost) = (
            self.precondition.text(),
            String::from_iter(self.effects.iter().map(effect)),
            self.cost,
        );
        format!("(:action a{index} :parameters (?v0 ?v1) :precondition {needs} :effect (and {effects} (increase (total-cost) {cost}.5)))\n")
            .replace(" 0.5)", " 0)")
    }

    fn after(&self, state: u32, [a, b]: [usize; 2]) -> u32 {
        let changed = |sign| {
            let all =
                self.effects.iter().flat_map(|own| (0..OBJECTS).map(move |c| (own, [a, b, c])));
            all.filter(|(own, binding)| own.1 == sign && own.0.holds(state, binding))
                .fold(0, |bits, (own, binding)| bits | bit(own.2, &binding))
        };
        (state & !changed(false) | changed(true)) % (1 << (BASIC * OBJECTS))
    }
}

fn cheapest(start: u32, rules: &[Formula; 2], actions: &[Action], goal: &Formula) -> Option<f64> {
    let (mut known, mut waiting, mut best) = (BTreeMap::from([(start, 0.0)]), vec![start], None);
    while let Some(basic) = waiting.pop() {
        let (mut state, cost) = (basic, known[&basic]);
        for (predicate, rule) in (BASIC..).zip(rules) {
            for object in (0..OBJECTS * OBJECTS).map(|own| own % OBJECTS) {
                state |= bit((predicate, 0), &[object]) * u32::from(rule.holds(state, &[object]));
            }
        }
        best = best
            .filter(|&own| own < cost || !goal.holds(state, &[]))
            .or(goal.holds(state, &[]).then_some(cost));
        for (action, pair) in
            actions.iter().flat_map(|own| (0..9).map(move |n| (own, [n / 3, n % 3])))
        {
            let step = if action.cost == 0 { 0.0 } else { f64::from(action.cost) + 0.5 };
            let next = action.precondition.holds(state, &pair).then(|| action.after(state, pair));
            if let Some(next) =
                next.filter(|own| known.get(own).is_none_or(|&old| cost + step < old))
            {
                known.insert(next, cost + step);
                waiting.insert(0, next);
            }
        }
    }
    best
}

#[test]
fn every_aim_agrees_with_brute_force() {
    let mut long = 0;
    for seed in 0..1500 {
        let (rng, is_adl) = (&mut generator(seed), seed % 2 == 1);
        let step =
            Formula::Join(true, vec![Formula::Atom((4, 1)), Formula::random(rng, 2, BASIC, 1)]);
        let recursive = Formula::Join(
            false,
            vec![Formula::random(rng, 1, BASIC, 0), Formula::Each(false, 1, step.into())],
        );
        let rules = [recursive, Formula::random(rng, 1, 5, 2)];
        let actions = Vec::from_iter((0..6).map(|_| Action::random(rng, is_adl)));
        let start = (0..BASIC).fold(0, |bits, own| {
            bits | bit((own, any_term(rng, 0)), &[])
                | (bit((own, 10), &[]) * u32::from(rng.random_bool(0.2)))
        });
        let part = |_| {
            if is_adl {
                Formula::random(rng, 0, 6, 1)
            } else {
                Formula::Atom((rng.random_range(0..3), any_term(rng, 0)))
            }
        };
        let goal = Formula::Join(true, (0..2).map(part).collect());

        let facts = (0..BASIC * OBJECTS)
            .filter(|own| start >> own & 1 == 1)
            .map(|own| format!("(p{} o{})", own / OBJECTS, own % OBJECTS));
        let domain = format!(
            "(define (domain d) (:constants o0 o1 o2) (:predicates {}) (:derived (p4 ?v0) {}) (:derived (p5 ?v0) {})\n{})",
            String::from_iter((0..6).map(|own| format!("(p{own} ?x)"))),
            rules[0].text(),
            rules[1].text(),
            String::from_iter(actions.iter().enumerate().map(|(index, own)| own.text(index)))
        );
        let problem = format!(
            "(define (problem p) (:init {}) (:goal {}) (:metric minimize (total-cost)))",
            String::from_iter(facts),
            goal.text()
        );
        let (task, least) = (task(&domain, &problem), cheapest(start, &rules, &actions, &goal));
        for (aim, threads) in
            [(Aim::Optimal, 1), (Aim::Optimal, 2), (Aim::Anytime, 1), (Aim::First, 2)]
        {
            let outcome = solved(&task, aim, threads);
            let status = least.map_or(Status::Impossible, |_| Status::Optimal);
            let is_any = aim == Aim::First && outcome.status == Status::Solved;
            assert!(
                is_any || (outcome.status, outcome.cost) == (status, least),
                "{aim:?}: {outcome}\nnot {least:?}\n{domain}\n{problem}"
            );
            long +=
                usize::from(aim == Aim::Anytime && outcome.plan.is_some_and(|own| own.len() > 2));
        }
    }
    assert!(long > 50, "{long}");
}

//! Mutex groups: sets of atoms of which at most one is ever true.
//!
//! Candidates are lifted and grow as in Helmert (2009), "Concise finite-domain representations for
//! PDDL planning tasks"; but each is proved on the ground operators, which needs no unification.

use foldhash::{HashMap, fast::RandomState};
use gumption_core::{Result, Run};
use indexmap::IndexSet;

use super::{Change, Ground, Literal, Operator, atom_of, is_positive};

const MOST_CANDIDATES: usize = 2000;
const MOST_MAPPINGS: usize = 24;
const NONE: u32 = u32::MAX;

/// Predicates, each with the places that name a group. Any other place ranges within the group.
type Candidate = Vec<(u32, Vec<usize>)>;

struct Prover<'a> {
    ground: &'a Ground,
    /// By predicate, its atoms that change, and the operators that add any.
    atoms: HashMap<u32, Vec<usize>>,
    adders: HashMap<u32, Vec<usize>>,
    /// Each atom's group under the candidate at hand.
    group_of: Vec<u32>,
}

impl Ground {
    /// Drops operators that need two atoms of a group, and gives any two goals that clash.
    pub(super) fn find_groups(&mut self, run: &Run) -> Result<Option<[(Literal, usize); 2]>> {
        let (atoms, adders, group_of) =
            (HashMap::default(), HashMap::default(), vec![NONE; self.layers.len()]);
        let (mut prover, mut changes) =
            (Prover { ground: self, atoms, adders, group_of }, vec![false; self.layers.len()]);
        let mut candidates = IndexSet::<Candidate, RandomState>::default();
        for (index, operator) in self.operators.iter().enumerate() {
            for effect in &operator.effects {
                let key = &self.atoms[atom_of(effect.result)];
                if !std::mem::replace(&mut changes[atom_of(effect.result)], true) {
                    prover.atoms.entry(key[0]).or_default().push(atom_of(effect.result));
                    let without =
                        |free| vec![(key[0], (1..key.len()).filter(|&own| own != free).collect())];
                    candidates.extend((0..key.len()).map(without));
                }
                let adders = prover.adders.entry(key[0]).or_default();
                adders.extend(
                    (is_positive(effect.result) && adders.last() != Some(&index)).then_some(index),
                );
            }
        }
        let mut groups = Vec::new();
        for next in 0..MOST_CANDIDATES {
            run.check()?;
            let Some(candidate) = candidates.get_index(next) else { break };
            match prover.prove(candidate) {
                Ok(found) => groups.extend(found),
                Err(larger) => candidates.extend(larger),
            }
        }
        let mut groups_of = vec![Vec::new(); self.layers.len()];
        for (index, group) in groups.iter().enumerate() {
            group.iter().for_each(|&atom| groups_of[atom].push(index));
        }
        let mut holders = Vec::new();
        let mut clash = |literals: &[Literal]| {
            holders.clear();
            for (at, &own) in literals.iter().enumerate().filter(|own| is_positive(*own.1)) {
                holders.extend(groups_of[atom_of(own)].iter().map(|&group| (group, own, at)));
            }
            holders.sort_unstable();
            holders
                .windows(2)
                .find(|pair| pair[0].0 == pair[1].0 && pair[0].1 != pair[1].1)
                .map(|pair| [pair[0].2, pair[1].2])
        };
        self.operators.retain(|own| clash(&own.needs).is_none());
        self.groups = groups;
        Ok(clash(&Vec::from_iter(self.goal.iter().map(|own| own.0)))
            .map(|pair| pair.map(|at| self.goal[at])))
    }
}

/// The atoms that an operator is sure to take from true to false whenever it has this effect.
fn consumed<'a>(operator: &'a Operator, add: &'a Change) -> impl Iterator<Item = usize> {
    let is_sure = |own: &&Change| {
        let before = own.result ^ 1;
        is_positive(before)
            && (own.conditions.is_empty() || own.conditions == add.conditions)
            && (operator.needs.contains(&before) || add.conditions.contains(&before))
    };
    operator.effects.iter().filter(is_sure).map(|own| atom_of(own.result))
}

impl Prover<'_> {
    /// The candidate's groups, or else larger candidates that might mend its first flaw.
    fn prove(&mut self, candidate: &Candidate) -> Result<Vec<Vec<usize>>, Vec<Candidate>> {
        let (ground, mut names) = (self.ground, IndexSet::<Vec<u32>, RandomState>::default());
        let mut groups = Vec::<Vec<usize>>::new();
        for (symbol, places) in candidate {
            for &atom in &self.atoms[symbol] {
                let group = names
                    .insert_full(places.iter().map(|&own| ground.atoms[atom][own]).collect())
                    .0;
                groups.resize_with(names.len(), Vec::new);
                groups[group].push(atom);
                self.group_of[atom] = group as u32;
            }
        }
        let mut operators = candidate
            .iter()
            .flat_map(|own| &self.adders[&own.0])
            .map(|&own| &ground.operators[own]);
        let flaw = operators.find_map(|operator| Some((operator, self.flaw(operator)?)));
        let larger = flaw.map(|(operator, (add, can_mend))| {
            let name = &names[self.group_of[atom_of(add.result)] as usize];
            let keys = consumed(operator, add).filter(|_| can_mend).map(|own| &ground.atoms[own]);
            keys.flat_map(|key| extensions(candidate, name, key)).collect()
        });
        groups.iter().flatten().for_each(|&atom| self.group_of[atom] = NONE);
        groups.retain(|group| {
            group.len() > 1 && group.iter().filter(|&&own| own < ground.start).count() <= 1
        });
        larger.map_or(Ok(groups), Err)
    }

    /// An add that may make two atoms of a group true, and whether more atoms could balance it.
    fn flaw<'a>(&self, operator: &'a Operator) -> Option<(&'a Change, bool)> {
        let group_of =
            |own: Literal| if is_positive(own) { self.group_of[atom_of(own)] } else { NONE };
        operator.effects.iter().filter(|add| group_of(add.result) != NONE).find_map(|add| {
            let group = group_of(add.result);
            let is_rival = |own: &Change| own.result != add.result && group_of(own.result) == group;
            let is_impossible =
                operator.needs.iter().filter(|&&own| group_of(own) == group).count() > 1;
            let is_heavy = operator.effects.iter().any(is_rival);
            let is_balanced = consumed(operator, add).any(|own| self.group_of[own] == group);
            (!is_impossible && (is_heavy || !is_balanced)).then_some((add, !is_balanced))
        })
    }
}

/// The candidate with one more predicate, in each way that puts this atom in the named group.
fn extensions(candidate: &Candidate, name: &[u32], key: &[u32]) -> Vec<Candidate> {
    if candidate.iter().any(|own| own.0 == key[0]) || key.len() > name.len() + 2 {
        return Vec::new();
    }
    let mut mappings = vec![Vec::new()];
    for object in name {
        let longer = |places: &Vec<usize>| {
            let fitting =
                (1..key.len()).filter(|own| key[*own] == *object && !places.contains(own));
            Vec::from_iter(fitting.map(|own| [&places[..], &[own]].concat()))
        };
        mappings = mappings.iter().flat_map(longer).take(MOST_MAPPINGS).collect();
    }
    let with = |places| {
        let mut larger = [&candidate[..], &[(key[0], places)]].concat();
        larger.sort();
        larger
    };
    mappings.into_iter().map(with).collect()
}

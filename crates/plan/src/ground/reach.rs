//! The atoms and actions that can be reached if nothing is ever deleted, by joins over the positive
//! preconditions. Other conditions count only as far as static facts refute them.

use foldhash::HashMap;
use gumption_core::{Result, check_memory};

use crate::pddl::{Atom, Atoms, Formula, Object, Schema, Task, Term, UNBOUND};

/// About what a ground action takes through all the stages.
const BYTES_AN_ACTION: f64 = 1500.0;

/// A schema's index, and its arguments.
pub(crate) type Instance = (usize, Box<[Object]>);

struct Join<'a> {
    task: &'a Task,
    tick: &'a dyn Fn() -> Result<()>,
    atoms: Atoms,
    /// The atoms that have had their turn, by symbol, place and object. Place 0 holds all.
    index: HashMap<[u32; 3], Vec<u32>>,
    /// For each schema, the atoms that it needs, and the rest of its precondition.
    bodies: Vec<(Vec<&'a Atom>, Formula)>,
}

/// The initial atoms come first.
pub(super) fn reach(task: &Task, tick: &dyn Fn() -> Result<()>) -> Result<(Atoms, Vec<Instance>)> {
    let bodies = Vec::from_iter(task.schemas.iter().map(body));
    let mut triggers = vec![Vec::new(); task.symbols.len()];
    for (schema, (atoms, _)) in bodies.iter().enumerate() {
        atoms
            .iter()
            .enumerate()
            .for_each(|(at, own)| triggers[own.symbol as usize].push((schema, at)));
    }
    let mut join =
        Join { task, tick, atoms: task.start.clone(), index: HashMap::default(), bodies };
    let (mut found, mut applied, mut binding) = (Vec::new(), 0, Vec::new());
    for (index, schema) in
        task.schemas.iter().enumerate().filter(|own| join.bodies[own.0].0.is_empty())
    {
        join.complete(index, &mut vec![UNBOUND; schema.slots], &mut found)?;
    }
    for turn in 0.. {
        found[applied..].iter().try_for_each(|own| join.apply(own, &mut binding))?;
        applied = found.len();
        let Some(key) = join.atoms.get_index(turn as usize) else { break };
        for (place, &object) in (0..).zip(key) {
            join.index.entry([key[0], place, object]).or_default().push(turn);
        }
        for &(schema, trigger) in &triggers[key[0] as usize] {
            binding.clear();
            binding.resize(task.schemas[schema].slots, UNBOUND);
            let mut left = Vec::from_iter(0..join.bodies[schema].0.len());
            left.swap_remove(trigger);
            join.try_atom(
                (schema, trigger, turn),
                trigger,
                turn,
                &mut left,
                &mut binding,
                &mut found,
            )?;
        }
    }
    Ok((join.atoms, found))
}

fn body(schema: &Schema) -> (Vec<&Atom>, Formula) {
    let (mut atoms, mut rest) = (Vec::new(), Vec::new());
    for part in schema.precondition.conjuncts() {
        match part {
            // The join recurses once for each atom.
            Formula::Atom(true, atom) if atoms.len() < 200 => atoms.push(atom),
            other => rest.push(other.clone()),
        }
    }
    (atoms, Formula::Join(true, rest))
}

/// The truth of an atom that nothing changes.
fn static_truth(task: &Task) -> impl Fn(&[u32]) -> Option<bool> {
    |key| task.symbols[key[0] as usize].is_static.then(|| task.start.contains(key))
}

/// A schema, the place in its body of the atom whose turn it is, and that atom.
type Turn = (usize, usize, u32);

impl Join<'_> {
    /// Matches a place in the body with an atom, and goes on to those that are left.
    fn try_atom(
        &self,
        turn @ (schema, trigger, newest): Turn,
        place: usize,
        atom: u32,
        left: &mut Vec<usize>,
        binding: &mut [Object],
        found: &mut Vec<Instance>,
    ) -> Result<()> {
        // An instance is found in the turn of its last atom, and at the first place of that.
        let mut fits = atom < newest || atom == newest && place >= trigger;
        let (parameters, mut bound) = (&self.task.schemas[schema].parameters, 0_u32);
        for (term, &object) in
            self.bodies[schema].0[place].terms.iter().zip(&self.atoms[atom as usize][1..])
        {
            match (*term, term.value(binding)) {
                _ if !fits => break,
                (Term::Slot(slot), UNBOUND) => {
                    (binding[slot], bound, fits) =
                        (object, bound | 1 << slot, parameters[slot].admits(object));
                }
                (_, value) => fits = value == object,
            }
        }
        if fits {
            self.extend(turn, left, binding, found)?;
        }
        while bound != 0 {
            binding[bound.trailing_zeros() as usize] = UNBOUND;
            bound &= bound - 1;
        }
        Ok(())
    }

    /// Takes next the place with the fewest atoms that could match.
    fn extend(
        &self,
        turn: Turn,
        left: &mut Vec<usize>,
        binding: &mut [Object],
        found: &mut Vec<Instance>,
    ) -> Result<()> {
        (self.tick)()?;
        let (mut best, only): (Option<(usize, &[u32])>, _) = (None, &mut [0]);
        for (at, &place) in left.iter().enumerate() {
            let key = self.bodies[turn.0].0[place].key(binding);
            if !key.contains(&UNBOUND) {
                let Some(atom) = self.atoms.get_index_of(&*key) else { return Ok(()) };
                only[0] = atom as u32;
                best = Some((at, only));
                break;
            }
            for (place, &object) in (0..).zip(&*key).filter(|own| *own.1 != UNBOUND) {
                let Some(atoms) = self.index.get(&[key[0], place, object]) else { return Ok(()) };
                best = best.filter(|own| own.1.len() <= atoms.len()).or(Some((at, atoms)));
            }
        }
        let Some((at, atoms)) = best else { return self.complete(turn.0, binding, found) };
        let place = left.remove(at);
        atoms
            .iter()
            .try_for_each(|&atom| self.try_atom(turn, place, atom, left, binding, found))?;
        left.insert(at, place);
        Ok(())
    }

    /// Tries every object for the parameters that no atom binds.
    fn complete(
        &self,
        schema: usize,
        binding: &mut [Object],
        found: &mut Vec<Instance>,
    ) -> Result<()> {
        let (parameters, oracle) = (&self.task.schemas[schema].parameters, static_truth(self.task));
        self.bodies[schema].1.bindings(parameters, binding, (&oracle, self.tick), &mut |binding| {
            found.push((schema, binding[..parameters.len()].into()));
            match found.len() % (1 << 18) {
                0 => check_memory(
                    &format!("a task of over {} ground actions", found.len()),
                    found.len() as f64 * BYTES_AN_ACTION,
                ),
                _ => Ok(()),
            }
        })
    }

    fn apply(&mut self, (schema, arguments): &Instance, binding: &mut Vec<Object>) -> Result<()> {
        let (schema, oracle) = (&self.task.schemas[*schema], static_truth(self.task));
        bind(schema, arguments, binding);
        for effect in &schema.effects {
            effect.condition.bindings(
                &effect.variables,
                binding,
                (&oracle, self.tick),
                &mut |binding| {
                    for key in
                        effect.changes.iter().filter(|own| own.0).map(|own| own.1.key(binding))
                    {
                        if !self.atoms.contains(&*key) {
                            self.atoms.insert(Box::from(&*key));
                        }
                    }
                    Ok(())
                },
            )?;
        }
        Ok(())
    }
}

pub(super) fn bind(schema: &Schema, arguments: &[Object], binding: &mut Vec<Object>) {
    binding.clear();
    binding.extend(arguments);
    binding.resize(schema.slots, UNBOUND);
}

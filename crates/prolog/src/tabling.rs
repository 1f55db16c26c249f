//! Tabling, by SLG resolution with local scheduling and copied continuations.
//!
//! After Desouter, van Dooren and Schrijvers (2015), "Tabling as a library with delimited control".
//! The first call of a variant runs its clauses, and their frames end in one that adds an answer.
//! A later call, while the table is incomplete, stores its frames and fails; they are resumed once
//! for each answer. Tables that depend on each other are completed together, and only then answer.

use std::{collections::VecDeque, hash::BuildHasher};

use foldhash::{HashMap, fast::FixedState};
use hashbrown::HashTable;

use crate::{
    atoms::{NIL, TUPLE},
    cell::*,
    code::{ADD_ANSWER, Address, COMPLETE, CONSUME, FAILURE, NEXT_ANSWER, PROCEED},
    errors::Outcome,
    machine::Machine,
};

/// What a table, and an answer, cost beyond their cells.
const TABLE_BYTES: usize = 320;
const ANSWER_BYTES: usize = 24;

/// Which of an argument's values a table keeps.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Keep {
    Min,
    Max,
    First,
    Last,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Tabling {
    /// The argument, if any, of which only one value is kept for each choice of the others.
    pub moded: Option<(usize, Keep)>,
}

#[derive(Debug, Default)]
struct Consumer {
    /// Of the variables of its call, and of its frame.
    record: Vec<Cell>,
    consumed: usize,
}

#[derive(Debug, Default)]
struct Table {
    /// The record of each answer's values. One that is moded is followed by that of its last value.
    answers: Vec<Cell>,
    ends: Vec<usize>,
    /// Present until the table is complete.
    work: Option<Box<Work>>,
    /// For each answer of a moded table: where its last value starts, and whether a better came.
    moded: Vec<(usize, bool)>,
}

#[derive(Debug, Default)]
struct Work {
    procedure: u32,
    call: Box<[Cell]>,
    keep: Option<Keep>,
    /// Its place among the incomplete tables.
    depth: usize,
    /// Each answer's hash, and its number.
    known: HashTable<(u32, u32)>,
    consumers: Vec<Consumer>,
    is_queued: bool,
}

/// A table, and one of its consumers or else all.
type Task = (u32, Option<u32>);

#[derive(Debug, Default)]
pub struct Tables {
    tables: Vec<Table>,
    by_call: HashMap<Box<[Cell]>, u32>,
    incomplete: Vec<u32>,
    /// The depth at which each group of mutually dependent tables starts, and its agenda.
    groups: Vec<(usize, VecDeque<Task>)>,
    pub bytes: usize,
}

fn spread(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

impl Table {
    /// An answer's values, and any moded one.
    #[inline]
    fn answer(&self, at: usize) -> (&[Cell], &[Cell]) {
        let (start, end) = (at.checked_sub(1).map_or(0, |before| self.ends[before]), self.ends[at]);
        self.answers[start..end].split_at(self.moded.get(at).map_or(end, |own| own.0) - start)
    }
}

impl Tables {
    pub fn records(&self) -> impl Iterator<Item = &[Cell]> {
        let consumers = self.tables.iter().flat_map(|own| &own.work).flat_map(|own| &own.consumers);
        (self.by_call.keys().map(|own| &own[..]))
            .chain(self.tables.iter().map(|own| &own.answers[..]))
            .chain(consumers.map(|own| &own.record[..]))
    }

    fn queue(&mut self, task: Task) {
        self.groups.last_mut().into_iter().for_each(|group| group.1.push_back(task));
    }
}

/// The call of a tabled procedure.
pub fn call(machine: &mut Machine) -> Outcome<Address> {
    let own = &machine.database[machine.callee];
    let (functor, moded, body) = (own.functor, own.tabling.and_then(|own| own.moded), own.body);
    let mut terms = Vec::from_iter(
        machine.x[..functor.arity()].iter().copied().chain([Cell::count(machine.callee as usize)]),
    );
    let wanted = moded.map(|(at, _)| std::mem::replace(&mut terms[at], NIL));
    let (mut key, mut variables) = (Vec::with_capacity(terms.len()), Vec::new());
    machine.record_tree(&terms, &mut key, |own| variables.push(own))?;
    variables.iter().try_for_each(|&own| machine.check_unattended(own))?;
    variables.extend(wanted);
    let mut tuple = machine.heap.compound(TUPLE, &variables);
    let tables = &mut machine.tables;
    if let Some(&id) = tables.by_call.get(&key[..]) {
        return machine.answer_from(id, tuple);
    }
    let (id, depth, call) =
        (tables.tables.len(), tables.incomplete.len(), Box::<[Cell]>::from(key));
    tables.bytes += TABLE_BYTES + 16 * call.len();
    tables.by_call.insert(call.clone(), id as u32);
    let work = Work {
        procedure: machine.callee,
        call,
        keep: moded.map(|own| own.1),
        depth,
        ..Work::default()
    };
    tables.tables.push(Table { work: Some(Box::new(work)), ..Table::default() });
    tables.incomplete.push(id as u32);
    tables.groups.push((depth, VecDeque::new()));
    machine.push_choice(COMPLETE, &[Cell::count(id), tuple]);
    if let Some(((at, _), last)) = moded.zip(variables.last_mut()) {
        *last = machine.heap.variable();
        machine.x[at] = *last;
        tuple = machine.heap.compound(TUPLE, &variables);
    }
    machine.frame = NIL;
    machine.push_frame(ADD_ANSWER, &[Cell::count(id), tuple]);
    machine.entry_level = machine.choices.len();
    Ok(body)
}

pub fn add_answer(machine: &mut Machine) -> Outcome<Address> {
    let [id, tuple] = machine.pop_frame();
    let Some(keep) = machine.tables.tables[id.index()].work.as_ref().map(|work| work.keep) else {
        return Ok(FAILURE);
    };
    let (values, mut record) = (machine.heap.args(tuple), std::mem::take(&mut machine.scratch));
    let (width, value) =
        (values.len() - usize::from(keep.is_some()), values.last().copied().unwrap_or(NIL));
    record.clear();
    record.extend(values[..width].iter().map(|&own| machine.heap.resolve(own)));
    if record.iter().any(|own| own.is_pointer()) {
        let terms = std::mem::take(&mut record);
        let mut variables = Vec::new();
        machine.record_tree(&terms, &mut record, |own| variables.push(own))?;
        variables.into_iter().try_for_each(|own| machine.check_unattended(own))?;
    }
    let outcome = machine.insert_answer(id.index(), &record, keep.map(|keep| (keep, value)));
    machine.scratch = record;
    outcome.map(|()| FAILURE)
}

/// A table's clauses, or one of its group's consumers, have no more to give.
pub fn complete(machine: &mut Machine) -> Outcome<Address> {
    let (id, tuple, tables) = (machine.x[0], machine.x[1], &mut machine.tables);
    let depth = tables.tables[id.index()].work.as_ref().map(|work| work.depth);
    while let Some((start, agenda)) =
        tables.groups.last_mut().filter(|group| Some(group.0) == depth)
    {
        let Some((source, consumer)) = agenda.pop_front() else {
            for done in tables.incomplete.drain(*start..) {
                tables.tables[done as usize].work = None;
            }
            tables.groups.pop();
            break;
        };
        let Table { work: Some(work), ends, .. } = &mut tables.tables[source as usize] else {
            continue;
        };
        let is_behind = |at: &u32| work.consumers[*at as usize].consumed < ends.len();
        match consumer {
            None => {
                agenda.extend(
                    (0..work.consumers.len() as u32).filter(is_behind).map(|at| (source, Some(at))),
                );
                work.is_queued = false;
            }
            Some(at) if is_behind(&at) => {
                machine.push_choice(COMPLETE, &[id, tuple]);
                let work = machine.tables.tables[source as usize].work.get_or_insert_default();
                let start = machine.heap.restore(&work.consumers[at as usize].record);
                machine.x[..3].copy_from_slice(&[
                    Cell::count(source as usize),
                    machine.heap.cells[start],
                    Cell::count(at as usize),
                ]);
                machine.frame = machine.heap.cells[start + 1];
                return consume(machine);
            }
            Some(_) => {}
        }
    }
    machine.answer_from(id.index() as u32, tuple)
}

/// Gives a resumed consumer its next answer.
pub fn consume(machine: &mut Machine) -> Outcome<Address> {
    // Resumed frames may call nothing, and a table may grow for ever.
    machine.tick(3)?;
    let [id, tuple, consumer] = [0, 1, 2].map(|at| machine.x[at]);
    let Table { work: Some(work), ends, .. } = &mut machine.tables.tables[id.index()] else {
        return Ok(FAILURE);
    };
    let consumed = &mut work.consumers[consumer.index()].consumed;
    if *consumed == ends.len() {
        return Ok(FAILURE);
    }
    let at = std::mem::replace(consumed, *consumed + 1);
    // This choice stays even for the last answer: variables live inside the copied frames.
    machine.push_choice(CONSUME, &[id, tuple, consumer]);
    Ok(machine.give_answer(id.index(), at, tuple))
}

/// Gives the next answer of a complete table.
pub fn next_answer(machine: &mut Machine) -> Outcome<Address> {
    let [id, tuple, at] = [0, 1, 2].map(|at| machine.x[at]);
    let left = machine.tables.tables[id.index()].ends.len() - at.index();
    if left > 1 {
        machine.push_choice(NEXT_ANSWER, &[id, tuple, Cell::count(at.index() + 1)]);
    }
    Ok(if left == 0 { FAILURE } else { machine.give_answer(id.index(), at.index(), tuple) })
}

impl Machine {
    #[inline]
    fn give_answer(&mut self, id: usize, at: usize, tuple: Cell) -> Address {
        let table = &self.tables.tables[id];
        let ((values, last), moded) = (table.answer(at), table.moded.get(at));
        self.scratch.clear();
        self.scratch.extend(self.heap.args(tuple));
        let (own, rest) = self.scratch.split_at(self.scratch.len() - usize::from(moded.is_some()));
        let holds = moded.is_none_or(|own| !own.1)
            && self.heap.unify_record(own, values, own.len()).is_some()
            && (rest.is_empty() || self.heap.unify_record(rest, last, 1).is_some());
        if holds { PROCEED } else { FAILURE }
    }

    fn insert_answer(
        &mut self,
        id: usize,
        record: &[Cell],
        moded: Option<(Keep, Cell)>,
    ) -> Outcome<()> {
        let (hash, table) =
            (FixedState::default().hash_one(record) as u32, &self.tables.tables[id]);
        let is_same = |own: &(u32, u32)| own.0 == hash && table.answer(own.1 as usize).0 == record;
        let old =
            table.work.as_ref().and_then(|work| work.known.find(spread(hash), is_same)).copied();
        let mut last = Vec::new();
        if let Some((_, value)) = moded {
            self.record_tree(&[value], &mut last, |_| {})?;
        }
        if let Some((_, at)) = old {
            let Some((keep, value)) = moded else { return Ok(()) };
            let held = self.tables.tables[id].answer(at as usize).1;
            let (is_new, held) = (*held != *last, self.heap.restored(held));
            let order = self.heap.compare(value, held, &self.atoms, false);
            let is_better = match keep {
                Keep::Min => order.is_lt(),
                Keep::Max => order.is_gt(),
                Keep::First => false,
                Keep::Last => is_new,
            };
            if !is_better {
                return Ok(());
            }
            self.tables.tables[id].moded[at as usize].1 = true;
        }
        self.tables.bytes += ANSWER_BYTES + 8 * (record.len() + last.len());
        let Table { answers, ends, work: Some(work), moded: marks } = &mut self.tables.tables[id]
        else {
            return Ok(());
        };
        match old.and_then(|old| work.known.find_mut(spread(hash), |own| *own == old)) {
            Some(entry) => entry.1 = ends.len() as u32,
            None => {
                _ = work
                    .known
                    .insert_unique(spread(hash), (hash, ends.len() as u32), |own| spread(own.0))
            }
        }
        answers.extend_from_slice(record);
        marks.extend(moded.map(|_| (answers.len(), false)));
        answers.extend(last);
        ends.push(answers.len());
        if !work.consumers.is_empty() && !std::mem::replace(&mut work.is_queued, true) {
            self.tables.queue((id as u32, None));
        }
        Ok(())
    }

    /// Answers a call from a complete table, or else makes it wait for answers.
    fn answer_from(&mut self, id: u32, tuple: Cell) -> Outcome<Address> {
        let Tables { tables, groups, bytes, .. } = &mut self.tables;
        let Some(work) = &mut tables[id as usize].work else {
            self.x[..3].copy_from_slice(&[Cell::count(id as usize), tuple, Cell::count(0)]);
            return next_answer(self);
        };
        let mut record = Vec::new();
        self.heap.record(&[tuple, self.frame], &mut record);
        // A cut or a negation would act on some of the answers as if they were all.
        if tagged_cells(&record).any(|cell| cell.tag() == LEVEL) {
            let functor = self.database[work.procedure].functor;
            return Err(self.protected("cut", "incomplete_table", functor));
        }
        while let Some((_, mut agenda)) = groups.pop_if(|group| group.0 > work.depth) {
            if let Some((_, below)) = groups.last_mut() {
                if agenda.len() > below.len() {
                    std::mem::swap(below, &mut agenda);
                }
                below.append(&mut agenda);
            }
        }
        *bytes += 8 * record.len();
        work.consumers.push(Consumer { record, consumed: 0 });
        let task = (id, Some(work.consumers.len() as u32 - 1));
        self.tables.queue(task);
        Ok(FAILURE)
    }

    /// Forgets the tables that the choices from a level up were filling.
    pub(crate) fn abandon_tables(&mut self, level: usize) {
        let Tables { tables, by_call, incomplete, groups, bytes } = &mut self.tables;
        let filling = self
            .choices
            .iter()
            .skip(level)
            .take_while(|_| !incomplete.is_empty())
            .find(|own| own.resume == COMPLETE);
        let Some(depth) = filling
            .and_then(|own| Some(tables[self.saved[own.saved].index()].work.as_ref()?.depth))
        else {
            return;
        };
        groups.retain(|group| group.0 < depth);
        for id in incomplete.drain(depth..) {
            let Table { work, answers, ends, .. } = std::mem::take(&mut tables[id as usize]);
            *bytes -= 8 * answers.len() + ANSWER_BYTES * ends.len();
            work.inspect(|work| _ = by_call.remove(&work.call));
        }
    }

    /// Forgets all complete tables, unless some table is being filled.
    pub(crate) fn forget_tables(&mut self) -> bool {
        if !self.tables.incomplete.is_empty() {
            return false;
        }
        self.tables.by_call.clear();
        if !self.tables.tables.is_empty()
            && self.choices.iter().all(|own| own.resume != NEXT_ANSWER)
        {
            self.tables = Tables::default();
        }
        true
    }
}

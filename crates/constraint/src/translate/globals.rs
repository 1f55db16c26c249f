//! Global constraints that are required, if a guard holds.

use std::{collections::BTreeMap, sync::Arc};

use gumption_core::{Result, check_memory, ensure};

use super::{
    Translator,
    linear::{Linear, Sign, modest},
};
use crate::{
    Domain, Expr,
    expr::{Node, Op},
    program::Sequencing,
    rules::{EdgeFinding, Excludes, HallSets, MOST_MATCHED, OneTour, Task, TimeTable},
    view::{Int, Lit, Store, slot, truth},
};

/// The most variables that a model gets for the order of pairs of tasks.
const MOST_PAIRS: usize = 60_000;
/// The most tasks on which a quadratic propagator runs.
const MOST_EDGE_FOUND: usize = 2_000;

pub(super) fn check_rows(rows: &[Vec<i64>], width: usize) -> Result<()> {
    let Some(odd) = rows.iter().position(|row| row.len() != width) else { return Ok(()) };
    ensure!(
        false,
        Input,
        "has a table over {width} terms whose row {} has {} values",
        odd + 1,
        rows[odd].len()
    );
    Ok(())
}

impl Translator<'_> {
    pub(super) fn enforce_global(&mut self, node: &Node, guard: Lit) -> Result<()> {
        let (mark, is_sure) = (self.needs.len(), self.program.holds(guard));
        match &node.op {
            Op::NoOverlap => {
                let tasks = self.tasks(&node.args, 3, guard)?;
                self.no_overlap(guard, tasks)?;
            }
            Op::Cumulative => {
                let capacity = self.ints(&node.args[..1], is_sure)?[0];
                let tasks = self.tasks(&node.args[1..], 4, guard)?;
                self.cumulative(guard, tasks, capacity)?;
            }
            op => {
                let args = self.ints(&node.args, is_sure)?;
                match op {
                    Op::Within(allowed) => self.confine(guard, args[0], allowed),
                    Op::Table(rows) => self.table(guard, &args, rows)?,
                    Op::Circuit => self.circuit(guard, args)?,
                    _ => self.all_different(guard, args)?,
                }
            }
        }
        self.require_needs(mark, guard);
        Ok(())
    }

    fn all_different(&mut self, guard: Lit, terms: Vec<Int>) -> Result<()> {
        let (count, shared) = (terms.len(), Arc::<[Int]>::from(&terms[..]));
        (0..count).for_each(|index| self.rule(guard, Excludes { terms: shared.clone(), index }));
        let domain = |x: &Int| self.program.domains[slot(x.id)].clone();
        let first_domains: Vec<_> = terms.iter().map(|x| (*x, domain(x))).collect();
        let images: Vec<_> = first_domains.iter().map(|(x, raw)| super::image(*x, raw)).collect();
        let values =
            Domain::of_ranges(images.iter().flat_map(|image| image.ranges().iter().copied()));
        if values.size() < count as u64 {
            self.clause([!guard]);
        } else if values.size() == count as u64 && count <= MOST_MATCHED {
            for value in values.values() {
                self.tick()?;
                self.clause(terms.iter().map(|x| x.equals(value)).chain([!guard]));
            }
        }
        if count > 2 {
            self.rule(guard, HallSets(first_domains));
        }
        if count > MOST_MATCHED {
            let one = Int::constant(1);
            let task =
                |&start: &Int| Task { start, duration: one, demand: one, present: truth(true) };
            self.find_edges(guard, terms.iter().map(task).collect(), one);
        }
        Ok(())
    }

    fn circuit(&mut self, guard: Lit, successors: Vec<Int>) -> Result<()> {
        let last = successors.len() as i64 - 1;
        for (place, &next) in (0..).zip(&successors) {
            self.confine(guard, next, &(0..=last).into());
            self.clause([!guard, truth(last == 0), !next.equals(place)]);
        }
        self.rule(guard, OneTour(successors.clone()));
        self.all_different(guard, successors)
    }

    /// A literal for each row, with clauses that keep every value supported.
    pub(super) fn table(&mut self, guard: Lit, terms: &[Int], rows: &[Vec<i64>]) -> Result<()> {
        check_rows(rows, terms.len())?;
        let mut supports = vec![BTreeMap::<i64, Vec<Lit>>::new(); terms.len()];
        let mut is_possible = false;
        for row in rows {
            self.tick()?;
            let cells: Vec<_> = terms.iter().zip(row).map(|(x, &value)| x.equals(value)).collect();
            if cells.iter().any(|&cell| self.program.holds(!cell)) {
                continue;
            }
            is_possible = true;
            // Of two columns, each value is its own witness for the other's.
            let chosen = (terms.len() > 2).then(|| self.fresh_literal());
            for (column, &value) in row.iter().enumerate() {
                chosen.into_iter().for_each(|chosen| self.clause([!chosen, cells[column]]));
                supports[column]
                    .entry(value)
                    .or_default()
                    .push(chosen.unwrap_or(cells[(column + 1) % cells.len()]));
            }
        }
        self.clause([!guard, truth(is_possible)]);
        for (&x, supports) in terms.iter().zip(supports) {
            self.confine(guard, x, &supports.keys().copied().collect());
            for (value, witnesses) in supports {
                self.tick()?;
                self.clause(witnesses.into_iter().chain([!guard, !x.equals(value)]));
            }
        }
        Ok(())
    }

    /// The tasks that may be present, from their start, duration, presence and perhaps demand.
    fn tasks(&mut self, parts: &[Expr], width: usize, guard: Lit) -> Result<Vec<Task>> {
        let mut tasks = Vec::new();
        for parts in parts.chunks(width) {
            let numbers = self.ints(parts, self.program.holds(guard))?;
            let present = self.literal(&parts[2]).map(|lit| self.as_bound(lit))?;
            let demand = numbers.get(3).copied().unwrap_or(Int::constant(1));
            for size in [numbers[1], demand] {
                self.clause([!guard, !present, size.at_least(0)]);
            }
            if !self.program.holds(!present) {
                tasks.push(Task { start: numbers[0], duration: numbers[1], demand, present });
            }
        }
        Ok(tasks)
    }

    fn no_overlap(&mut self, guard: Lit, tasks: Vec<Task>) -> Result<()> {
        let count = tasks.len();
        let is_paired = self.program.sequencing.len() + count * count.saturating_sub(1) / 2
            <= MOST_PAIRS.max(count);
        // A time-table does not see tasks that take no time.
        let may_be_instant: Vec<_> =
            tasks.iter().map(|task| self.program.low(task.duration) <= 0).collect();
        let instants = may_be_instant.iter().filter(|&&own| own).count();
        check_memory(
            "keeps apart tasks that may take no time, which",
            (instants * count) as f64 * 1e3,
        )?;
        for one in (0..count).filter(|&one| is_paired || may_be_instant[one]) {
            for other in (0..count)
                .filter(|&other| other > one || other < one && !is_paired && !may_be_instant[other])
            {
                self.keep_apart(guard, tasks[one], tasks[other])?;
            }
        }
        if !is_paired {
            self.rule(guard, TimeTable { tasks: tasks.clone(), capacity: Int::constant(1) });
        }
        self.find_edges(guard, tasks.clone(), Int::constant(1));
        self.program.resources.push(tasks);
        Ok(())
    }

    fn keep_apart(&mut self, guard: Lit, one: Task, other: Task) -> Result<()> {
        self.tick()?;
        let precedes = |one: Task, other: Task| {
            self.atom(Linear::of([one.start, one.duration, -other.start]), Sign::NotPositive)
        };
        let orders = [precedes(other, one)?, precedes(one, other)?];
        if orders.iter().any(|order| order.as_literal().is_some_and(|lit| self.program.holds(lit)))
        {
            return Ok(());
        }
        let (swapped, conditions) = (self.fresh_literal(), [guard, one.present, other.present]);
        let ways = if conditions.iter().all(|&lit| self.program.holds(lit)) {
            [swapped, !swapped]
        } else {
            let ways = [swapped, self.fresh_literal()];
            self.clause(conditions.map(|lit| !lit).into_iter().chain(ways));
            for condition in conditions {
                ways.into_iter().for_each(|way| self.clause([!way, condition]));
            }
            self.clause(ways.map(|way| !way));
            ways
        };
        ways.into_iter().zip(&orders).for_each(|(way, order)| self.post(way, order));
        self.program.sequencing.push(Sequencing {
            choice: swapped.get_domain(),
            starts: [one.start.id, other.start.id],
        });
        Ok(())
    }

    fn cumulative(&mut self, guard: Lit, mut tasks: Vec<Task>, capacity: Int) -> Result<()> {
        self.clause([!guard, capacity.at_least(0)]);
        tasks.retain(|task| {
            self.program.high(task.duration) > 0 && self.program.high(task.demand) > 0
        });
        modest(tasks.iter().map(|task| i128::from(self.program.high(task.demand))).sum())?;
        for task in &tasks {
            let is_running = self.all_of([guard, task.present, task.duration.at_least(1)]);
            self.relate(is_running, Linear::of([task.demand, -capacity]), Sign::NotPositive)?;
        }
        // Of the tasks that take over half the resource, no two run at once.
        let is_large = |task: &&Task| {
            self.program.fixed(capacity).is_some_and(|all| 2 * self.program.low(task.demand) > all)
        };
        let large =
            tasks.iter().filter(is_large).map(|task| Task { demand: Int::constant(1), ..*task });
        let large: Vec<_> = large.collect();
        if large.len() < tasks.len() {
            self.find_edges(guard, tasks.clone(), capacity);
        }
        self.find_edges(guard, large, Int::constant(1));
        self.rule(guard, TimeTable { tasks: tasks.clone(), capacity });
        self.program.resources.push(tasks);
        Ok(())
    }

    /// Adds reasoning about work, unless there are too many tasks or it could overflow.
    fn find_edges(&mut self, guard: Lit, tasks: Vec<Task>, capacity: Int) {
        let size = |x: Int| i128::from(self.program.high(x).max(-self.program.low(x)).max(1));
        let work = |task: &Task| {
            (size(task.start) + size(task.duration)) * size(capacity).max(size(task.demand))
        };
        if (3..=MOST_EDGE_FOUND).contains(&tasks.len())
            && modest(tasks.iter().map(work).sum()).is_ok()
        {
            self.rule(guard, EdgeFinding { tasks, capacity });
        }
    }
}

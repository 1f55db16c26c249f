//! Garbage collection. Live cells slide down and keep their order, on which choices depend.
//!
//! A bit for each cell marks it, and a cell's new address is the count of the bits before it.

use crate::{cell::*, heap::GLOBALS, machine::Machine};

struct Marks {
    bits: Vec<u64>,
    /// The set bits before each word.
    before: Vec<usize>,
}

impl Marks {
    fn has(&self, address: usize) -> bool {
        self.bits[address / 64] >> (address % 64) & 1 == 1
    }

    /// Gives whether the mark is new.
    #[inline(always)]
    fn set(&mut self, address: usize) -> bool {
        let (word, bit) = (&mut self.bits[address / 64], 1 << (address % 64));
        std::mem::replace(word, *word | bit) & bit == 0
    }

    fn trace(&mut self, cells: &[Cell], roots: impl Iterator<Item = Cell>) {
        let mut waiting = Vec::new();
        for root in roots.filter(|root| root.is_pointer()) {
            waiting.push(root);
            while let Some(pointer) = waiting.pop() {
                let start = pointer.index();
                if !self.set(start) {
                    continue;
                }
                match pointer.tag() {
                    REFERENCE => waiting.extend(Some(cells[start]).filter(|own| own.is_pointer())),
                    BOXED => (1..=cells[start].raw_words()).for_each(|at| _ = self.set(start + at)),
                    // The last argument waits longest, so a list needs no more room than an item.
                    _ => (start + 1..=start + cells[start].arity()).rev().for_each(|at| {
                        if self.set(at) && cells[at].is_pointer() {
                            waiting.push(cells[at]);
                        }
                    }),
                }
            }
        }
    }

    #[inline(always)]
    fn address(&self, old: usize) -> usize {
        self.before[old / 64]
            + (self.bits[old / 64] & ((1 << (old % 64)) - 1)).count_ones() as usize
    }

    #[inline(always)]
    fn moved(&self, cell: Cell) -> Cell {
        if cell.is_pointer() { Cell::tagged(cell.tag(), self.address(cell.index())) } else { cell }
    }
}

impl Machine {
    /// Only the first `live` registers matter.
    pub(crate) fn collect(&mut self, live: usize) {
        self.tidy_trail(|_| true);
        let mut marks = Marks { bits: vec![0; self.heap.cells.len() / 64 + 1], before: Vec::new() };
        let replaced = self.heap.trail.iter().filter(|own| own.1 != Cell::tagged(REFERENCE, own.0));
        let roots = (self.x[..live].iter().chain(&self.saved).copied())
            .chain([Cell::tagged(REFERENCE, GLOBALS), self.frame])
            .chain(self.choices.iter().map(|choice| choice.frame))
            .chain(replaced.map(|own| own.1));
        marks.trace(&self.heap.cells, roots);
        self.tidy_trail(|address| marks.has(address));
        self.heap.woken.retain(|&own| own < self.heap.cells.len() && marks.has(own));
        let counts = marks.bits.iter().map(|word| word.count_ones() as usize);
        marks.before =
            counts.scan(0, |sum, count| Some(std::mem::replace(sum, *sum + count))).collect();

        let (cells, mut length, mut raw) = (&mut self.heap.cells, 0, 0);
        for (at, mut word) in marks.bits.iter().copied().enumerate() {
            while word != 0 {
                let cell = cells[64 * at + word.trailing_zeros() as usize];
                (cells[length], raw) =
                    if raw > 0 { (cell, raw - 1) } else { (marks.moved(cell), cell.raw_words()) };
                (word, length) = (word & (word - 1), length + 1);
            }
        }
        cells.truncate(length);
        for root in self.x[..live].iter_mut().chain(&mut self.saved).chain([&mut self.frame]) {
            *root = marks.moved(*root);
        }
        for choice in &mut self.choices {
            (choice.frame, choice.heap) = (marks.moved(choice.frame), marks.address(choice.heap));
        }
        self.heap
            .trail
            .iter_mut()
            .for_each(|own| *own = (marks.address(own.0), marks.moved(own.1)));
        self.heap.woken.iter_mut().for_each(|own| *own = marks.address(*own));
        self.heap.set_boundary(self.choices.last().map_or(0, |last| last.heap));
    }

    /// Keeps the first change since each choice to each wanted cell that is older than that choice.
    fn tidy_trail(&mut self, is_wanted: impl Fn(usize) -> bool) {
        let (trail, mut kept) = (&mut self.heap.trail, 0);
        let mut assigned = foldhash::HashMap::default();
        for level in 0..self.choices.len() {
            let end = self.choices.get(level + 1).map_or(trail.len(), |next| next.trail);
            let choice = &mut self.choices[level];
            for at in std::mem::replace(&mut choice.trail, kept)..end {
                let (address, old) = trail[at];
                let is_binding = old == Cell::tagged(REFERENCE, address);
                if address < choice.heap
                    && is_wanted(address)
                    && (is_binding || assigned.insert(address, level) != Some(level))
                {
                    trail[kept] = trail[at];
                    kept += 1;
                }
            }
        }
        trail.truncate(kept);
    }

    /// Frees the atoms that nothing names. The heap must just have been collected.
    pub(crate) fn collect_atoms(&mut self, live: usize) {
        let mut is_used = self.atoms.marks();
        let records = [&self.heap.cells[..], &self.x[..live], &self.saved, &self.bags.cells]
            .into_iter()
            .chain(self.records.iter().chain(self.globals.values()).map(|own| &own[..]))
            .chain(self.database.records())
            .chain(self.tables.records())
            .chain(self.lemmas.records());
        let loose = self.heap.trail.iter().map(|own| own.1).chain(self.globals.keys().copied());
        for cell in records.flat_map(tagged_cells).chain(loose) {
            // A frame's name is no atom, but does no harm.
            if let (ATOM | FUNCTOR, Some(mark)) =
                (cell.tag(), is_used.get_mut(cell.name() as usize))
            {
                *mark = true;
            }
        }
        self.atoms.sweep(&is_used);
    }
}

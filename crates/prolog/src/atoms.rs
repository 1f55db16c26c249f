//! The table of atoms.

use foldhash::HashMap;
use gumption_term::Name;

use crate::cell::Cell;

/// Names the atoms and functors that the machine itself knows.
macro_rules! known {
    ($($constant:ident $text:literal $arity:literal),* $(,)?) => {
        const KNOWN: &[&str] = &[$($text),*];
        $(pub const $constant: Cell = match $arity {
            0 => Cell::atom(place($text)),
            arity => Cell::functor(place($text), arity),
        };)*
    };
}

known! {
    NIL "[]" 0, CONS "." 2, TRUE "true" 0, FAIL "fail" 0, CUT "!" 0, END_OF_FILE "end_of_file" 0,
    AND "," 2, OR ";" 2, IF "->" 2, SOFT_IF "*->" 2, NECK ":-" 2, QUALIFIED ":" 2, PAIR "-" 2,
    CALL "call" 1, CUT_TO "$cut" 1, TUPLE "$tuple" 0, ATTENDED "$attended" 5,
}

const fn place(text: &str) -> u32 {
    let mut at = 0;
    while !KNOWN[at].as_bytes().eq_ignore_ascii_case(text.as_bytes()) {
        at += 1;
    }
    at as u32
}

/// What an atom costs beyond its text.
const OVERHEAD: usize = 64;

#[derive(Debug, Clone)]
pub struct Atoms {
    names: Vec<Name>,
    numbers: HashMap<Name, u32>,
    /// Atoms that code or a procedure names, which are never freed.
    is_pinned: Vec<bool>,
    free: Vec<u32>,
    pub bytes: usize,
}

impl Default for Atoms {
    fn default() -> Self {
        let (names, numbers, is_pinned, free, bytes) = Default::default();
        let mut atoms = Self { names, numbers, is_pinned, free, bytes };
        KNOWN.iter().for_each(|name| _ = atoms.pinned(name));
        atoms
    }
}

impl Atoms {
    pub fn number(&mut self, name: &str) -> u32 {
        if let Some(&number) = self.numbers.get(name) {
            return number;
        }
        let name = Name::from(name);
        let number = self.free.pop().unwrap_or_else(|| {
            self.names.push(name.clone());
            self.is_pinned.push(false);
            self.names.len() as u32 - 1
        });
        self.bytes += OVERHEAD + name.len();
        self.names[number as usize] = name.clone();
        self.numbers.insert(name, number);
        number
    }

    pub fn atom(&mut self, name: &str) -> Cell {
        Cell::atom(self.number(name))
    }

    pub fn pin(&mut self, number: u32) -> u32 {
        self.is_pinned[number as usize] = true;
        number
    }

    pub fn pinned(&mut self, name: &str) -> u32 {
        let number = self.number(name);
        self.pin(number)
    }

    /// The text of an atom or a functor.
    pub fn name(&self, cell: Cell) -> &Name {
        &self.names[cell.name() as usize]
    }

    /// A mark for each atom, which the collector adds to.
    pub fn marks(&self) -> Vec<bool> {
        self.is_pinned.clone()
    }

    pub fn sweep(&mut self, is_used: &[bool]) {
        let blank = self.names[0].clone();
        self.numbers.retain(|name, &mut number| {
            if !is_used[number as usize] {
                self.bytes -= OVERHEAD + name.len();
                self.names[number as usize] = blank.clone();
                self.free.push(number);
            }
            is_used[number as usize]
        });
    }
}

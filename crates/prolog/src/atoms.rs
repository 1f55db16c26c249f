//! The table of atoms.

use std::ops::Range;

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

/// The characters between two milestones of a long atom.
const STRIDE: usize = 64;

/// What finds a character of a long atom without a walk from its start.
#[derive(Debug, Clone)]
struct Outline {
    length: usize,
    /// The byte of every [`STRIDE`]th character, and of the end if that is one.
    milestones: Vec<usize>,
}

/// The byte of each character, and of the end.
fn starts(text: &str) -> impl Iterator<Item = usize> {
    text.char_indices().map(|own| own.0).chain([text.len()])
}

#[derive(Debug, Clone)]
pub struct Atoms {
    names: Vec<Name>,
    numbers: HashMap<Name, u32>,
    /// Atoms that code or a procedure names, which are never freed.
    is_pinned: Vec<bool>,
    free: Vec<u32>,
    outlines: HashMap<u32, Outline>,
    pub bytes: usize,
}

impl Default for Atoms {
    fn default() -> Self {
        let (names, numbers, is_pinned, free, outlines, bytes) = Default::default();
        let mut atoms = Self { names, numbers, is_pinned, free, outlines, bytes };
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

    /// Only a long atom has one, from when it is first needed.
    fn outline(&mut self, atom: Cell) -> Option<&Outline> {
        let name = Some(&self.names[atom.name() as usize]).filter(|own| own.len() > STRIDE)?;
        Some(self.outlines.entry(atom.name()).or_insert_with(|| Outline {
            length: name.chars().count(),
            milestones: starts(name).step_by(STRIDE).collect(),
        }))
    }

    /// An atom's characters.
    pub fn length(&mut self, atom: Cell) -> usize {
        self.outline(atom).map(|own| own.length).unwrap_or_else(|| self.name(atom).chars().count())
    }

    /// Some characters, which the atom must have.
    pub fn slice(&mut self, atom: Cell, range: Range<usize>) -> &str {
        let [start, end] = [range.start, range.end].map(|at| {
            let near = self.outline(atom).map(|own| (own.milestones[at / STRIDE], at % STRIDE));
            let (byte, further) = near.unwrap_or((0, at));
            byte + starts(&self.name(atom)[byte..]).nth(further).unwrap_or_default()
        });
        &self.name(atom)[start..end]
    }

    /// A mark for each atom, which the collector adds to.
    pub fn marks(&self) -> Vec<bool> {
        self.is_pinned.clone()
    }

    pub fn sweep(&mut self, is_used: &[bool]) {
        let blank = self.names[0].clone();
        self.outlines.retain(|&number, _| is_used[number as usize]);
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

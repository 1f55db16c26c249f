//! A population of typed programs. They cross the border as Python expressions over numbered names.

use gumption::formula::genetic::{Constant, Evolution, Grammar, Individual, Primitive, Program};
use pyo3::prelude::*;

use crate::work::{Raise, parse};

/// A name, the types taken and given, and for random constants their range and whether they are whole.
type Declared = (String, Vec<String>, String, Option<([f64; 2], bool)>);
/// The text, the code, the size and the depth.
type Written = (String, String, usize, usize);

#[pyclass(module = "gumption._native")]
pub struct ProgramEvolution {
    evolution: Evolution,
    /// For each primitive, what stands before its arguments, before each of them, and after them all.
    spellings: Vec<[String; 3]>,
}

impl ProgramEvolution {
    fn written(&self, program: &Program) -> Written {
        let (grammar, mut code, mut open) = (self.evolution.grammar(), String::new(), Vec::new());
        for (at, node) in program.nodes().iter().enumerate() {
            if let Some(&(_, parent, start)) = open.last() {
                let [_, before, _]: &[String; 3] = &self.spellings[parent];
                code.extend([if at == start { "" } else { ", " }, before]);
            }
            code += &match grammar.primitives()[node.primitive].constant {
                Some(Constant { is_whole: true, .. }) => node.value.to_string(),
                Some(_) => format!("{:?}", node.value),
                None => self.spellings[node.primitive][0].clone(),
            };
            open.push((at + node.size, node.primitive, at + 1));
            while let Some((_, done, _)) = open.pop_if(|own| own.0 == at + 1) {
                code += &self.spellings[done][2];
            }
        }
        (program.written(grammar), code, program.size(), program.depth())
    }

    fn scored(&self, all: &[Individual]) -> Vec<(Written, f64)> {
        all.iter().map(|own| (self.written(&own.program), own.loss)).collect()
    }
}

#[pymethods]
impl ProgramEvolution {
    #[new]
    fn new(
        primitives: Vec<Declared>,
        spellings: Vec<[String; 3]>,
        root: &str,
        breeding: &str,
        seed: u64,
    ) -> PyResult<Self> {
        let primitives =
            primitives.into_iter().zip(&spellings).map(|((name, takes, gives, constant), _)| {
                Primitive {
                    name,
                    takes,
                    gives,
                    constant: constant.map(|(range, is_whole)| Constant { range, is_whole }),
                }
            });
        let grammar = Grammar::new(primitives.collect(), root).raise()?;
        Ok(Self { evolution: Evolution::new(grammar, parse(breeding)?, seed).raise()?, spellings })
    }

    fn ask(&mut self, py: Python) -> Vec<Written> {
        py.detach(|| self.evolution.ask().to_vec().iter().map(|own| self.written(own)).collect())
    }

    fn tell(&mut self, losses: Vec<f64>) -> PyResult<()> {
        self.evolution.tell(&losses).raise()
    }

    fn front(&self) -> Vec<(Written, f64)> {
        self.scored(self.evolution.front())
    }

    fn population(&self) -> Vec<(Written, f64)> {
        self.scored(self.evolution.population())
    }
}

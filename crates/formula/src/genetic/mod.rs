//! Strongly typed genetic programming (Koza, 1992; Montana, 1995).
//!
//! Children are copies, take a subtree of the right type from a second parent, or are mutated.
//! Bloat is held down by limits, and by double tournaments (Luke and Panait, 2002). A generation
//! takes time O(population · size), besides the fitness.
//!
//! ```
//! use gumption_core::Run;
//! use gumption_formula::genetic::{Breeding, Language};
//!
//! // Values are integers, of which the type `truth` uses only 0 and 1. The input is a pair.
//! let mut language = Language::<i32, [i32; 2]>::default();
//! language.function("x", &[], "number", |call| call.input[0]);
//! language.function("y", &[], "number", |call| call.input[1]);
//! language.function("less", &["number", "number"], "truth", |call| (call.get(0) < call.get(1)).into());
//! language.function("if", &["truth", "number", "number"], "number", |call| {
//!     if call.get(0) == 1 { call.get(1) } else { call.get(2) }
//! });
//! let cases = [[1, 5], [7, 2], [3, 3], [-4, 0]];
//! let evolved = language.evolve("number", Breeding::default(), 20, 0.0, &Run::seeded(1), |program| {
//!     cases.iter().filter(|case| language.run(program, case) != case[0].max(case[1])).count() as f64
//! })?;
//! let best = evolved.front().last().unwrap();
//! assert_eq!((best.loss, best.program.size()), (0.0, 6));
//! # Ok::<(), gumption_core::Error>(())
//! ```

mod evolution;
mod grammar;
mod program;

pub use evolution::{Breeding, Evolution, Individual};
pub use grammar::{Constant, Grammar, Primitive};
use gumption_core::{Error, Result, Run, ensure};
pub use program::{Node, Program};
use rayon::prelude::*;

type Body<V, I> = Box<dyn Fn(&Call<V, I>) -> V + Send + Sync>;

/// Primitives with their meanings, over values `V` and an input `I`.
pub struct Language<V, I: ?Sized> {
    primitives: Vec<Primitive>,
    bodies: Vec<Body<V, I>>,
}

/// What a function is called with.
pub struct Call<'a, V, I: ?Sized> {
    /// What the whole program was run on.
    pub input: &'a I,
    language: &'a Language<V, I>,
    nodes: &'a [Node],
}

impl<V, I: ?Sized> Call<'_, V, I> {
    /// Evaluates an argument. One that is not asked for is not run, so functions can branch and loop.
    ///
    /// # Panics
    /// If the function was not declared with so many arguments.
    pub fn get(&self, argument: usize) -> V {
        let nodes =
            program::arguments(self.nodes).nth(argument).expect("the argument was declared");
        self.language.value(nodes, self.input)
    }
}

impl<V, I: ?Sized> Default for Language<V, I> {
    fn default() -> Self {
        Self { primitives: Vec::new(), bodies: Vec::new() }
    }
}

impl<V, I: ?Sized> Language<V, I> {
    /// Adds a function, or a terminal if it takes nothing.
    pub fn function(
        &mut self,
        name: &str,
        takes: &[&str],
        gives: &str,
        body: impl Fn(&Call<V, I>) -> V + Send + Sync + 'static,
    ) {
        let takes = takes.iter().map(|&own| own.into()).collect();
        self.primitives.push(Primitive {
            name: name.into(),
            takes,
            gives: gives.into(),
            constant: None,
        });
        self.bodies.push(Box::new(body));
    }

    /// Adds random constants of a type. `value` makes one a value.
    pub fn constants(
        &mut self,
        gives: &str,
        constant: Constant,
        value: impl Fn(f64) -> V + Send + Sync + 'static,
    ) {
        self.primitives.push(Primitive {
            name: String::new(),
            takes: Vec::new(),
            gives: gives.into(),
            constant: Some(constant),
        });
        self.bodies.push(Box::new(move |call| value(call.nodes[0].value)));
    }

    /// The grammar of its programs that give the type `root`.
    pub fn grammar(&self, root: &str) -> Result<Grammar> {
        Grammar::new(self.primitives.clone(), root)
    }

    /// Runs a program that was made from its grammar.
    pub fn run(&self, program: &Program, input: &I) -> V {
        self.value(&program.nodes, input)
    }

    fn value(&self, nodes: &[Node], input: &I) -> V {
        self.bodies[nodes[0].primitive](&Call { input, language: self, nodes })
    }

    /// Evolves until a loss reaches `target`, the generations are used up or the run is over.
    ///
    /// Losses are measured on the current thread pool. The front is not empty.
    pub fn evolve(
        &self,
        root: &str,
        breeding: Breeding,
        generations: usize,
        target: f64,
        run: &Run,
        loss: impl Fn(&Program) -> f64 + Sync,
    ) -> Result<Evolution> {
        let mut evolution = Evolution::new(self.grammar(root)?, breeding, run.seed())?;
        for _ in 0..generations {
            let measured = |program| if run.is_over() { f64::NAN } else { loss(program) };
            let losses: Vec<f64> = evolution.ask().par_iter().map(measured).collect();
            evolution.tell(&losses)?;
            if run.is_over() || evolution.front().last().is_some_and(|own| own.loss <= target) {
                break;
            }
        }
        if evolution.front().is_empty() && run.is_over() {
            return Err(Error::Stopped);
        }
        ensure!(!evolution.front().is_empty(), Input, "no program had a finite loss");
        Ok(evolution)
    }
}
